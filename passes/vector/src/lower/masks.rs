//! The ops that make masks.

use super::pieces::lanes_of;
use super::values::{Lowered, Lowering, Site, sizes};
use crate::common::{lanes::positions, mask::Mask};
use polyhex_ir::prelude::*;
use polyhex_target::Target;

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
pub fn compare_lanes(op: Op, target: &Target) {
    let Some(lanes) = op.result(0).ty().lanes() else { return };
    let (b, mut bound) = (Builder::before(op), op.operand(0));
    // Where masks have registers of their own, the narrowest lanes take the fewest comparisons.
    let bits = match lanes {
        ..128 if target.has_masked_access(8) => 8,
        _ => 32,
    };
    if bits < target.index_bits {
        bound = b.minsi(b.maxsi(bound, b.index(0)), b.index(lanes as i64));
    }
    let word = op.ctx().int_type(bits);
    let numbers = b.ints(word.with_lanes(lanes), &Vec::from_iter(0..lanes as i64));
    op.replace(&[b.cmpi(Predicate::Slt, numbers, b.broadcast(b.resize(bound, word, true), lanes))]);
}
