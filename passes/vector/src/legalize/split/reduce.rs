//! Splits `vector.reduction`: a tree for integers in registers, and in lane order for the rest.

use super::forms::as_element;
use super::{SCALARS, Splitter};
use crate::common::lanes::{Lane, assemble, count};
use crate::common::{mask::Mask, registers::is_mask};
use polyhex_analysis::Combiner;
use polyhex_ir::prelude::*;

impl<'c> Splitter<'c, '_> {
    pub(super) fn split_reduction(&mut self, op: Op<'c>) -> Option<()> {
        op.is("vector.reduction").then_some(())?;
        let (b, vector, mut initial) =
            (Builder::before(op), op.operand(0), op.operands().get(1).copied());
        let element = vector.ty().element();
        let name = Combiner::of_kind(op, element)?.name();
        let form = self.own_form(vector).unwrap_or(self.usual_form(vector.ty()));
        let scalars = match form == SCALARS || element.is_float() {
            true => self.pieces(vector, SCALARS).to_vec(),
            false => vec![self.reduce_registers(op, form)?],
        };
        if name == "arith.addf" {
            initial = initial.or(Some(b.zero(element)));
        }
        op.result(0).replace_uses(
            initial.into_iter().chain(scalars).reduce(|total, lane| b.binary(name, total, lane))?,
        );
        Some(())
    }

    fn reduce_registers(&mut self, op: Op<'c>, form: usize) -> Option<Value<'c>> {
        let (b, vector) = (Builder::before(op), op.operand(0));
        let (lanes, of) = (count(vector.ty()), self.integers(b, form));
        // All ones stands for true: each kind then gives the right lowest bit.
        let kind = Combiner::of_kind(op, of.element())?;
        let name = kind.name();
        let mut registers = self.pieces(vector, form).to_vec();
        let mut identity = kind.neutral_integer(of.bits()?);
        if is_mask(vector.ty()) {
            registers = self.mask_to_integers(b, &registers, form);
            identity = kind.neutral_integer(1);
        }
        let mut live = lanes.next_power_of_two().min(form);
        if lanes % live != 0 {
            let last = registers.last_mut()?;
            let inside = Mask::constant(b, (0..form).map(|lane| lane < lanes % form));
            *last = b.select(inside, *last, b.int(of, identity));
        }
        let mut total =
            registers.into_iter().reduce(|total, register| b.binary(name, total, register))?;
        while live > 1 {
            live /= 2;
            let rotated: Vec<_> = (0..form)
                .map(|lane| Some(Lane { vector: total, index: (lane + live) % form }))
                .collect();
            total = b.binary(name, total, assemble(b, of.element(), &rotated));
        }
        Some(as_element(b, b.extract(total, 0), vector.ty().element()))
    }
}
