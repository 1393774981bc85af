//! The walk over the ops, and what it knows of each vector.
//!
//! A vector that is not 1-D is held as a list of [`Lanes`] of other values. An op that moves lanes
//! only makes a new list, so a chain of such ops costs one shuffle, at the op that needs the result.

use super::pieces::{Lanes, Pieces, lanes_of};
use crate::common::lanes::{count, lane_count, positions, shape};
use crate::common::passing::{Passing, Progress};
use crate::common::{
    BOUNDARY, per_lane::PerLane, registers::in_registers, stack::Stack, touches_vectors,
};
use polyhex_analysis::Options;
use polyhex_ir::prelude::*;
use std::collections::{HashMap, HashSet};

pub struct Lowering<'c, 't> {
    pub options: &'t Options,
    pub per_lane: PerLane<'c, 't>,
    known: HashMap<Value<'c>, Lanes<'c>>,
    /// The vectors that will be erased.
    replaced: HashSet<Value<'c>>,
    progress: Progress<'c>,
}

/// An op to lower, with the place and the mask that a `vector.mask` round it gives.
#[derive(Clone, Copy)]
pub struct Site<'c> {
    pub op: Op<'c>,
    pub b: Builder<'c>,
    pub mask: Option<Value<'c>>,
}

/// The lanes of each result; `None` if the op is not a rule's, or stays as it is.
pub type Lowered<'c> = Option<Vec<Lanes<'c>>>;

/// Whether this is a vector of another rank than 1.
pub fn is_shaped(of: Type) -> bool {
    lane_count(of).is_some() && of.rank() != 1
}

/// Empty for a scalar.
pub fn sizes(of: Type) -> Vec<usize> {
    shape(of).unwrap_or_default()
}

impl<'c, 't> Lowering<'c, 't> {
    pub fn new(root: Op<'c>, options: &'t Options) -> Self {
        Self {
            options,
            per_lane: PerLane::new(&options.target),
            known: HashMap::new(),
            replaced: HashSet::new(),
            progress: Progress::new(root),
        }
    }

    /// The lanes of any vector or scalar.
    pub fn lanes(&mut self, value: Value<'c>) -> Lanes<'c> {
        if !is_shaped(value.ty()) {
            return lanes_of(&[value]);
        }
        self.known.entry(value).or_insert_with(|| lanes_of(&take_apart(value))).clone()
    }

    /// How many lanes of a vector one op should work on: a row, or as many short rows as fill a
    /// register where the target would have to pad one.
    pub fn piece_length(&self, of: Type<'c>) -> usize {
        let target = &self.options.target;
        let row = sizes(of).into_iter().rfind(|&size| size > 1).unwrap_or(1);
        let register = target.lanes(of.bits().unwrap_or(target.index_bits).max(8));
        if target.has_short_vectors || !in_registers(target, of) || 4 * row > register {
            return row;
        }
        let lengths = (1..=register / row).map(|rows| rows * row);
        lengths.filter(|&length| count(of).is_multiple_of(length)).max().unwrap_or(row)
    }

    fn define(&mut self, b: Builder<'c>, value: Value<'c>, lanes: Lanes<'c>) {
        if is_shaped(value.ty()) {
            self.known.insert(value, lanes);
            self.replaced.insert(value);
        } else if value.is_used() {
            let mut pieces = Pieces::new(b, value.ty());
            let is_vector = value.ty().is_vector();
            value.replace_uses(if is_vector {
                pieces.vector(&lanes)
            } else {
                pieces.piece(&lanes)
            });
        }
    }

    fn lower(&mut self, outer: Op<'c>) -> Lowered<'c> {
        let b = Builder::before(outer);
        let site = match outer.is("vector.mask") {
            true => Site { op: outer.body().first()?, b, mask: Some(outer.operand(0)) },
            false => Site { op: outer, b, mask: None },
        };
        let values = site.op.operands().into_iter().chain(site.op.results());
        values.map(Value::ty).all(|of| !of.is_scalable() && !of.is_tensor()).then_some(())?;
        let rules = [
            Self::lower_mask,
            Self::lower_movement,
            Self::lower_bitcast,
            Self::lower_elementwise,
            Self::lower_reduction,
            Self::lower_transfer,
            Self::lower_access,
            Self::lower_print,
        ];
        let mut results = rules.iter().find_map(|rule| rule(self, site))?;
        if let (Some(mask), Some(&rest)) = (site.mask, outer.operands().get(1)) {
            results[0] = self.pass_through(site, mask, &results[0], rest);
        }
        Some(results)
    }

    /// Gives an op that stays its operands in their own types.
    fn keep(&mut self, op: Op<'c>, b: Builder<'c>) {
        for (index, operand) in op.operands().into_iter().enumerate() {
            if self.replaced.contains(&operand) {
                op.set_operand(index, put_together(b, operand.ty(), &self.lanes(operand)));
            }
        }
    }
}

impl<'c> Passing<'c> for Lowering<'c, '_> {
    fn progress(&mut self) -> &mut Progress<'c> {
        &mut self.progress
    }

    fn split_op(&mut self, op: Op<'c>) {
        let b = Builder::before(op);
        if self.split_control(op).is_some() {
            self.progress.replaced.push(op);
        } else if let Some(results) = touches_vectors(op).then(|| self.lower(op)).flatten() {
            for (value, lanes) in op.results().into_iter().zip(results) {
                self.define(b, value, lanes);
            }
            // Or a long chain of inserts would keep a copy of the whole list for each.
            for operand in op.operands().into_iter().filter(|operand| operand.has_one_use()) {
                self.known.remove(&operand);
            }
            self.progress.replaced.push(op);
        } else if op.is("vector.mask") {
            op.children().chain([op]).for_each(|op| self.keep(op, b));
        } else {
            self.keep(op, b);
            op.regions().for_each(|region| self.split_region(region, false));
        }
    }

    fn piece_types(&self, of: Type<'c>) -> Option<Vec<Type<'c>>> {
        is_shaped(of).then(|| match self.piece_length(of) {
            1 => vec![of.element(); count(of)],
            length => vec![of.with_lanes(length); count(of) / length],
        })
    }

    fn send(&mut self, b: Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
        if !is_shaped(value.ty()) {
            return vec![value];
        }
        let (mut pieces, length) = (Pieces::new(b, value.ty()), self.piece_length(value.ty()));
        self.lanes(value).chunks(length).map(|lanes| pieces.piece(lanes)).collect()
    }

    fn receive(&mut self, b: Builder<'c>, value: Value<'c>, pieces: Vec<Value<'c>>) {
        self.define(b, value, lanes_of(&pieces));
    }
}

/// The position of each row of a vector, as `vector.extract` and `vector.insert` take it.
fn row_positions(of: Type) -> Vec<Attribute> {
    let outer = &sizes(of)[..of.rank().saturating_sub(1)];
    let numbers = |at: Vec<usize>| Vec::from_iter(at.into_iter().map(|at| at as i64));
    positions(outer).map(|at| of.ctx().dense_i64_attr(&numbers(at))).collect()
}

fn final_value(value: Value) -> Value {
    value.definer().inspect(|op| op.set_flag(BOUNDARY));
    value
}

/// The rows of a vector whose op stays, or the scalar of a 0-D one.
fn take_apart(vector: Value) -> Vec<Value> {
    let (b, of) = (Stack::builder_after(vector), vector.ty());
    let row = sizes(of).last().map_or(of.element(), |&length| of.with_lanes(length));
    let extract = |at| b.op("vector.extract").operands(&[vector]).attr("static_position", at);
    row_positions(of).into_iter().map(|at| final_value(extract(at).value(row))).collect()
}

fn put_together<'c>(b: Builder<'c>, of: Type<'c>, lanes: &Lanes<'c>) -> Value<'c> {
    let mut pieces = Pieces::new(b, of);
    let Some(&length) = sizes(of).last() else {
        return final_value(b.cast("vector.broadcast", pieces.piece(lanes), of));
    };
    lanes.chunks(length).zip(row_positions(of)).fold(b.poison(of), |whole, (row, at)| {
        let operands = [pieces.vector(row), whole];
        final_value(b.op("vector.insert").operands(&operands).attr("static_position", at).value(of))
    })
}
