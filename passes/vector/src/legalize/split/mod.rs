//! Splits every vector into *pieces*: whole registers, the last one padded, or scalars.
//!
//! The *form* of a vector is the number of lanes in a piece, 1 for
//! scalars. An op produces the form that suits it and asks for the form that it needs; a
//! conversion is built once, beside the value's definition. So a mask has a form for each element
//! width that it is used with, and an op that the target lacks is simply done in scalars.
//!
//! An op that this module does not know is *foreign*: it keeps its types, and gets its operands
//! put together again.

mod access;
mod bits;
mod boundary;
mod elementwise;
mod forms;
mod movement;
mod reduce;

use super::memory;
use crate::common::lanes::count;
use crate::common::passing::{Passing, Progress};
use crate::common::per_lane::remark_scalarized;
use crate::common::{
    BOUNDARY, erase_dead_vector_ops, registers::is_mask, stack::Stack, touches_vectors,
};
use forms::integers_to_mask;
use polyhex_analysis::Target;
use polyhex_ir::prelude::*;
use std::collections::HashMap;
use std::rc::Rc;

/// The lanes in each piece of a vector.
type Form = usize;
type Pieces<'c> = Rc<[Value<'c>]>;

const SCALARS: Form = 1;

pub fn split(root: Op, target: &Target) {
    if !root.descendants().into_iter().any(touches_vectors) {
        return;
    }
    memory::normalize(root, target);
    let (values, progress) = (HashMap::new(), Progress::new(root));
    Splitter { target, values, progress, stack: Stack::default() }.split_all(root);
    erase_dead_vector_ops(root);
}

/// What is known of one of the input's vectors.
struct Split<'c> {
    /// Where its conversions go.
    builder: Builder<'c>,
    /// The first is the one that its op produced.
    forms: Vec<(Form, Pieces<'c>)>,
    /// Whether the value itself will be erased.
    is_replaced: bool,
}

struct Splitter<'c, 't> {
    target: &'t Target,
    values: HashMap<Value<'c>, Split<'c>>,
    progress: Progress<'c>,
    stack: Stack<'c>,
}

impl<'c> Passing<'c> for Splitter<'c, '_> {
    fn progress(&mut self) -> &mut Progress<'c> {
        &mut self.progress
    }

    fn split_op(&mut self, op: Op<'c>) {
        let values = || op.operands().into_iter().chain(op.results());
        let is_fixed = !op.has_attr(BOUNDARY) && !values().any(|value| value.ty().is_scalable());
        if is_fixed && self.split_control(op).is_some() {
            return self.progress.replaced.push(op);
        }
        if is_fixed && touches_vectors(op) && !self.is_for_scalar_core(op) {
            if forms::is_free(op) {
                return;
            }
            let rules = [
                Self::split_access,
                Self::split_movement,
                Self::split_lane_access,
                Self::split_bitcast,
                Self::split_reduction,
                Self::split_elementwise,
            ];
            if rules.iter().any(|rule| rule(self, op).is_some()) {
                return self.progress.replaced.push(op);
            }
        }
        for (index, operand) in op.operands().into_iter().enumerate() {
            if operand.ty().lanes().is_some() {
                op.set_operand(index, self.whole(operand));
            }
        }
        op.regions().for_each(|region| self.split_region(region, false));
    }

    /// A mask travels as bytes, since there are few predicate registers and no way to copy them.
    fn piece_types(&self, of: Type<'c>) -> Option<Vec<Type<'c>>> {
        (of.lanes().is_some() && (is_mask(of) || self.as_one_piece(of).is_none())).then(|| {
            let form = self.usual_form(of);
            let element =
                if is_mask(of) && form != SCALARS { of.ctx().int_type(8) } else { of.element() };
            vec![self.piece_type(element, form); count(of).div_ceil(form)]
        })
    }

    fn send(&mut self, b: Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
        if value.ty().lanes().is_none() {
            return vec![value];
        }
        let form = self.usual_form(value.ty());
        let pieces = self.pieces(value, form);
        if is_mask(value.ty()) && form != SCALARS {
            self.mask_to_integers(b, &pieces, form)
        } else {
            pieces.to_vec()
        }
    }

    fn receive(&mut self, b: Builder<'c>, value: Value<'c>, pieces: Vec<Value<'c>>) {
        let form = self.usual_form(value.ty());
        let is_bytes = is_mask(value.ty()) && form != SCALARS;
        self.define(b, value, form, if is_bytes { integers_to_mask(b, &pieces) } else { pieces });
    }
}

impl<'c> Splitter<'c, '_> {
    /// Whether `op` only fills a packed operand of a multiplication, which is in a scalar register.
    fn is_for_scalar_core(&self, op: Op<'c>) -> bool {
        let packed_bits = 8 * self.target.packed_operand_bytes;
        let is_word = |of: Type| {
            of.bits().is_some_and(|bits| {
                bits >= 8
                    && of.element().is_int()
                    && of.lanes().is_some_and(|lanes| lanes * bits as usize <= packed_bits)
            })
        };
        let mut vectors = op
            .operands()
            .into_iter()
            .chain(op.results())
            .map(Value::ty)
            .filter(|of| of.is_vector());
        matches!(op.name(), "vector.load" | "vector.bitcast") && vectors.all(is_word)
    }

    /// Says why `op` is split into scalars, unless its vectors are masks, or too short to matter.
    fn remark_scalars(&self, op: Op<'c>) {
        let types = op.operands().into_iter().chain(op.results()).map(Value::ty);
        let vectors: Vec<_> =
            types.filter(|&of| of.is_vector() && !is_mask(of) && count(of) > 1).collect();
        let mut elements = vectors.iter().map(|of| of.element());
        let cause = match elements.find(|&element| self.register_form(element).is_none()) {
            Some(element) => format!("the vector unit has no lanes of {element}"),
            None if vectors.iter().any(|&of| self.usual_form(of) != SCALARS) => {
                "the vector unit has no instruction for it".to_owned()
            }
            None => return,
        };
        remark_scalarized(op.location(), op.name(), cause);
    }

    /// Records the pieces that replace `value`, which were built before `b`.
    fn define(
        &mut self,
        b: Builder<'c>,
        value: Value<'c>,
        form: Form,
        pieces: impl Into<Pieces<'c>>,
    ) {
        self.values.insert(
            value,
            Split { builder: b, forms: vec![(form, pieces.into())], is_replaced: true },
        );
    }
}
