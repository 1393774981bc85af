//! Splits `vector.bitcast`. A mask has one bit for each lane, lane 0 lowest, whatever its form.

use super::forms::every_other;
use super::{SCALARS, Splitter};
use crate::common::lanes::{Lane, assemble, count};
use crate::common::{bits::retype, registers::is_mask};
use polyhex_ir::prelude::*;

impl<'c> Splitter<'c, '_> {
    pub(super) fn split_bitcast(&mut self, op: Op<'c>) -> Option<()> {
        op.is("vector.bitcast").then_some(())?;
        let (b, source, result) = (Builder::before(op), op.operand(0), op.result(0));
        source.ty().bits().and(result.ty().bits())?;
        let (from, to) =
            (self.own_form(source).unwrap_or(self.usual_form(source.ty())), result.ty());
        let bytes = self.target.vector_bytes;
        let (form, pieces) = match (is_mask(source.ty()), self.register_form(to.element())) {
            (true, None) if is_mask(to) => (from, self.pieces(source, from).to_vec()),
            (true, Some(form)) if from != SCALARS => {
                let packed = self.pack_mask(b, source);
                (
                    form,
                    packed
                        .iter()
                        .map(|&register| b.bitcast(register, to.with_lanes(form)))
                        .collect(),
                )
            }
            (false, Some(form)) if from != SCALARS => {
                let registers = self.pieces(source, from);
                (
                    form,
                    registers
                        .iter()
                        .map(|&register| b.bitcast(register, to.with_lanes(form)))
                        .collect(),
                )
            }
            (false, None)
                if is_mask(to)
                    && self.usual_form(to) != SCALARS
                    && self.register_form(source.ty().element()).is_some() =>
            {
                (bytes, self.unpack_mask(b, source, count(to))?)
            }
            _ => (SCALARS, reslice(b, &self.pieces(source, SCALARS), to.element())?),
        };
        self.define(b, result, form, pieces);
        Some(())
    }

    /// The bit that each byte lane has in its packed byte.
    fn lane_bits(&self, b: Builder<'c>) -> Value<'c> {
        let bytes = self.target.vector_bytes;
        b.ints(self.integers(b, bytes), &Vec::from_iter((0..bytes).map(|lane| 1 << (lane % 8))))
    }

    fn pack_mask(&mut self, b: Builder<'c>, mask: Value<'c>) -> Vec<Value<'c>> {
        let bits = self.lane_bits(b);
        let masks = self.pieces(mask, self.target.vector_bytes);
        let mut registers: Vec<_> =
            masks.iter().map(|&on| b.select(on, bits, b.int(bits.ty(), 0))).collect();
        for _ in 0..u8::BITS.ilog2() {
            let (even, odd) = (every_other(b, &registers, 0), every_other(b, &registers, 1));
            registers = even.into_iter().zip(odd).map(|(even, odd)| b.ori(even, odd)).collect();
        }
        registers
    }

    fn unpack_mask(
        &mut self,
        b: Builder<'c>,
        packed: Value<'c>,
        lanes: usize,
    ) -> Option<Vec<Value<'c>>> {
        let (bits, bytes) = (self.lane_bits(b), self.target.vector_bytes);
        let registers = self.pieces(packed, self.register_form(packed.ty().element())?);
        let unpack = |start: usize| {
            let vector = b.bitcast(registers[start / 8 / bytes], bits.ty());
            let lanes: Vec<_> = (start..start + bytes)
                .map(|lane| Some(Lane { vector, index: lane / 8 % bytes }))
                .collect();
            b.cmpi(Predicate::Eq, b.andi(assemble(b, bits.ty().element(), &lanes), bits), bits)
        };
        Some((0..lanes).step_by(bytes).map(unpack).collect())
    }
}

/// The bits of some scalars, lowest first, cut into scalars of another type.
fn reslice<'c>(b: Builder<'c>, scalars: &[Value<'c>], element: Type<'c>) -> Option<Vec<Value<'c>>> {
    let (from, to) = (scalars[0].ty().bits()? as usize, element.bits()? as usize);
    let (narrow, wide) = (b.ctx().int_type(from as u32), b.ctx().int_type(to as u32));
    let integers: Vec<_> = scalars.iter().map(|&scalar| retype(b, scalar, narrow)).collect();
    let cut = |start: usize| {
        let parts = (start / from..(start + to).div_ceil(from)).map(|number| {
            let (integer, low) = (integers[number], number * from);
            match low.checked_sub(start) {
                Some(0) => b.resize(integer, wide, false),
                Some(up) => b.shli(b.resize(integer, wide, false), b.int(wide, up as i64)),
                None => {
                    b.resize(b.shrui(integer, b.int(narrow, (start - low) as i64)), wide, false)
                }
            }
        });
        Some(retype(b, parts.reduce(|low, high| b.ori(low, high))?, element))
    };
    (0..scalars.len() * from).step_by(to).map(cut).collect()
}
