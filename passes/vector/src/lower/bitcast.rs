//! `vector.bitcast`. Lane 0 has the lowest bits.
//!
//! LLVM folds a cast wrongly if lanes straddle each other, and cannot select some casts of lanes such
//! as `i4`. So it only gets those of masks and of whole bytes.

use super::pieces::{Pieces, lanes_of};
use super::values::{Lowered, Lowering, Site, is_shaped, sizes};
use crate::common::access::is_whole_bytes;
use crate::common::bits::retype;
use crate::common::lanes::count;
use polyhex_ir::prelude::*;

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_bitcast(&mut self, Site { op, b, .. }: Site<'c>) -> Lowered<'c> {
        op.is("vector.bitcast").then_some(())?;
        let (from, to) = (op.operand(0).ty(), op.result(0).ty());
        let word = b.ctx().int_type(self.options.target.index_bits);
        let [source, result] = [from, to].map(|of| of.bits().map_or(word, |_| of.element()));
        let is_usual = |of: Type| of.bits() == Some(1) || is_whole_bytes(of);
        let is_direct = source.bits() == result.bits() || is_usual(source) && is_usual(result);
        let has_index = from.element().is_index() || to.element().is_index();
        (is_shaped(to) || !is_direct || has_index).then_some(())?;

        let operands = [self.operand(op.operand(0))];
        let (row, length) = (sizes(from).pop().unwrap_or(1), self.common_length(&operands));
        let length = if length.is_multiple_of(row) { length } else { row };
        let of = result.with_lanes(length * count(to) / count(from));
        let resized = |piece: Value<'c>, element| match piece.ty().element() == element {
            true => piece,
            false => b.resize(piece, piece.ty().with_element(element), true),
        };
        let mut pieces = Pieces::new(b, from);
        let cast = operands[0].1.chunks(length).map(|lanes| {
            let piece = resized(pieces.vector(lanes), source);
            let cast = if is_direct { b.bitcast(piece, of) } else { by_shifts(b, piece, of)? };
            Some(resized(cast, to.element()))
        });
        Some(vec![lanes_of(&cast.collect::<Option<Vec<_>>>()?)])
    }
}

/// Each lane of the result is the `or` of the shifted lanes that overlap it: first of the lowest of
/// them, then of the next. A lane that overlaps fewer than others repeats its last.
fn by_shifts<'c>(b: Builder<'c>, vector: Value<'c>, of: Type<'c>) -> Option<Value<'c>> {
    let (from, to) = (vector.ty().bits()?, of.bits()?);
    let bits = from.max(to).max(8).next_power_of_two();
    let integers = retype(b, vector, b.ctx().int_type(from));
    let (wide, work) =
        (b.resize(integers, integers.ty().with_bits(bits), false), of.with_bits(bits));
    let integer = of.with_bits(to);
    let (from, to) = (i64::from(from), i64::from(to));
    let starts = || (0..count(of) as i64).map(|lane| lane * to);
    let (first, last) = (|start| start / from, |start| (start + to - 1) / from);
    let parts = (0..=starts().map(|start| last(start) - first(start)).max()?).map(|part| {
        let picks: Vec<_> = starts().map(|start| last(start).min(first(start) + part)).collect();
        let amounts = |sign: i64| {
            let distances = starts().zip(&picks).map(|(start, pick)| sign * (start - pick * from));
            b.ints(work, &Vec::from_iter(distances.map(|distance| distance.max(0))))
        };
        b.shli(b.shrui(b.shuffle(wide, wide, &picks), amounts(1)), amounts(-1))
    });
    let joined = parts.reduce(|low, high| b.ori(low, high))?;
    Some(retype(b, b.resize(joined, integer, false), of.element()))
}
