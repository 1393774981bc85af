//! Moves lanes between registers and scalars, and to and from the vectors of foreign ops.
//!
//! On a target without lane moves this goes through the stack. Left to itself there, LLVM builds a
//! register from scalars wrongly, and cannot shuffle odd lengths.

use super::forms::{as_element, free_definer, integers_to_mask};
use super::{Form, SCALARS, Splitter};
use crate::common::lanes::{all_lanes, assemble, count, from_elements, is_poison, slice};
use crate::common::{BOUNDARY, registers::is_mask};
use polyhex_ir::prelude::*;

fn marked(value: Value) -> Value {
    value.definer().inspect(|op| op.set_flag(BOUNDARY));
    value
}

impl<'c> Splitter<'c, '_> {
    /// A stack buffer of whole registers for `lanes` of `element`, if lanes must move through one.
    pub(super) fn scratch(
        &mut self,
        b: Builder<'c>,
        element: Type<'c>,
        lanes: usize,
    ) -> Option<Value<'c>> {
        (!self.target.has_lane_moves).then(|| self.stack.buffer(b, self.target, element, lanes, 0))
    }

    /// Stores vectors or scalars one after the other.
    pub(super) fn spill(&self, b: Builder<'c>, pieces: &[Value<'c>], buffer: Value<'c>) {
        for (number, &piece) in pieces.iter().enumerate().filter(|(_, piece)| !is_poison(**piece)) {
            b.store(piece, buffer, &[b.index((number * count(piece.ty())) as i64)])
                .set_flag(BOUNDARY);
        }
    }

    /// Loads `lanes` lanes from `start` on, as vectors or scalars of type `of`.
    pub(super) fn reload(
        &self,
        b: Builder<'c>,
        buffer: Value<'c>,
        of: Type<'c>,
        lanes: usize,
    ) -> Vec<Value<'c>> {
        (0..lanes)
            .step_by(count(of))
            .map(|start| marked(b.load(of, buffer, &[b.index(start as i64)])))
            .collect()
    }

    pub(super) fn scalars_of(
        &mut self,
        b: Builder<'c>,
        element: Type<'c>,
        registers: &[Value<'c>],
        lanes: usize,
    ) -> Vec<Value<'c>> {
        let stored = registers[0].ty().element();
        let scalars = match self.scratch(b, stored, lanes) {
            Some(buffer) => {
                self.spill(b, registers, buffer);
                self.reload(b, buffer, stored, lanes)
            }
            None => all_lanes(registers)
                .flatten()
                .take(lanes)
                .map(|lane| marked(b.extract(lane.vector, lane.index)))
                .collect(),
        };
        scalars.into_iter().map(|scalar| as_element(b, scalar, element)).collect()
    }

    pub(super) fn registers_of(
        &mut self,
        b: Builder<'c>,
        scalars: &[Value<'c>],
        form: Form,
    ) -> Vec<Value<'c>> {
        let of = self.piece_type(scalars[0].ty(), form);
        let mut scalars: Vec<_> =
            scalars.iter().map(|&scalar| as_element(b, scalar, of.element())).collect();
        if let Some(buffer) = self.scratch(b, of.element(), scalars.len()) {
            self.spill(b, &scalars, buffer);
            return self.reload(b, buffer, of, scalars.len());
        }
        scalars.resize(scalars.len().next_multiple_of(form), scalars[0]);
        scalars.chunks(form).map(|scalars| marked(from_elements(b, of, scalars))).collect()
    }

    /// Whether a 1-D vector of this type is two whole registers.
    fn is_pair(&self, of: Type<'c>) -> bool {
        of.lanes().is_some_and(|lanes| {
            lanes % 2 == 0 && !is_mask(of) && self.as_one_piece(of.with_lanes(lanes / 2)).is_some()
        })
    }

    /// The pieces of a foreign op's result, or of a block argument that was not split.
    pub(super) fn take_apart(
        &mut self,
        b: Builder<'c>,
        value: Value<'c>,
        form: Form,
    ) -> Vec<Value<'c>> {
        let (of, lanes) = (value.ty(), count(value.ty()));
        if self.as_one_piece(of) == Some(form) {
            return vec![value];
        }
        if form != SCALARS && self.is_pair(of) {
            return vec![slice(b, value, 0, form), slice(b, value, form, form)];
        }
        if form == SCALARS || is_mask(of) || of.element().is_index() {
            let scalars: Vec<_> = (0..lanes).map(|lane| marked(b.extract(value, lane))).collect();
            return match form {
                SCALARS => scalars,
                _ if is_mask(of) => {
                    let element = self.integers(b, form).element();
                    let integers: Vec<_> =
                        scalars.iter().map(|&on| b.resize(on, element, true)).collect();
                    integers_to_mask(b, &self.registers_of(b, &integers, form))
                }
                _ => self.registers_of(b, &scalars, form),
            };
        }
        match self.scratch(b, of.element(), lanes) {
            Some(buffer) => {
                self.spill(b, &[value], buffer);
                self.reload(b, buffer, of.with_lanes(form), lanes)
            }
            None => (0..lanes).step_by(form).map(|start| slice(b, value, start, form)).collect(),
        }
    }

    /// `value` in its own type, for a foreign op.
    pub(super) fn whole(&mut self, value: Value<'c>) -> Value<'c> {
        let (of, lanes) = (value.ty(), count(value.ty()));
        let is_replaced = self.values.get(&value).is_some_and(|split| split.is_replaced);
        let stays = |op: Op| {
            op.is("arith.constant")
                || op.is("ub.poison")
                || self.usual_form(of) == SCALARS && op.is("vector.broadcast")
        };
        if free_definer(value).map_or(!is_replaced, stays) {
            return value;
        }
        if let Some(form) = self.as_one_piece(of) {
            return self.pieces(value, form)[0];
        }
        let form =
            if is_mask(of) || of.element().is_index() { SCALARS } else { self.usual_form(of) };
        let (pieces, b) = (self.pieces(value, form), self.entry(value).builder);
        if form == SCALARS {
            return marked(from_elements(b, of, &pieces));
        }
        match (!self.is_pair(of)).then(|| self.scratch(b, of.element(), lanes)).flatten() {
            Some(buffer) => {
                self.spill(b, &pieces, buffer);
                self.reload(b, buffer, of.with_lanes(lanes), lanes)[0]
            }
            None => assemble(b, of.element(), &Vec::from_iter(all_lanes(&pieces).take(lanes))),
        }
    }
}
