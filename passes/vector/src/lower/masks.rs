//! The ops that make masks.

use super::pieces::lanes_of;
use super::values::{Lowered, Lowering, Site, sizes};
use crate::common::{lanes::positions, mask::Mask};
use polyhex_ir::prelude::*;

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_mask(&mut self, Site { op, b, .. }: Site<'c>) -> Lowered<'c> {
        matches!(op.name(), "vector.create_mask" | "vector.constant_mask").then_some(())?;
        let (of, bounds) = (op.result(0).ty(), op.operands());
        let exceeds = |bound, at: usize| b.cmpi(Predicate::Sgt, bound, b.index(at as i64));
        let lanes = match (Mask::of(op.result(0)), &sizes(of)[..]) {
            (Mask::Constant(on), _) if of.rank() == 1 => lanes_of(&[Mask::constant(b, on)]),
            (Mask::Constant(on), _) => self.constant(
                b,
                of,
                &Vec::from_iter(on.into_iter().map(|on| b.ctx().bool_attr(on))),
            ),
            (_, []) => lanes_of(&[exceeds(bounds[0], 0)]),
            (_, [_]) => return None,
            (_, &[ref outer @ .., length]) => {
                let row = |position: Vec<usize>| {
                    let inside = bounds.iter().zip(position).map(|(&bound, at)| exceeds(bound, at));
                    let all = bounds[outer.len()];
                    b.create_mask(
                        inside.fold(all, |on, inside| b.select(inside, on, b.index(0))),
                        length,
                    )
                };
                lanes_of(&Vec::from_iter(positions(outer).map(row)))
            }
        };
        Some(vec![lanes])
    }
}

/// Replaces a 1-D `vector.create_mask` by a comparison of each lane's number with the bound.
pub fn compare_lanes(op: Op, index_bits: u32) {
    let Some(lanes) = op.result(0).ty().lanes() else { return };
    let (b, word) = (Builder::before(op), op.ctx().int_type(index_bits));
    let numbers = b.ints(word.with_lanes(lanes), &Vec::from_iter(0..lanes as i64));
    let bound = b.broadcast(b.resize(op.operand(0), word, true), lanes);
    op.replace(&[b.cmpi(Predicate::Slt, numbers, bound)]);
}
