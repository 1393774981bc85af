//! Splits loads and stores. The padding of the last register is masked off.

use super::{SCALARS, Splitter};
use crate::common::access::{Contiguous, is_whole_bytes};
use crate::common::{lanes::count, mask::Mask};
use polyhex_ir::prelude::*;

impl<'c> Splitter<'c, '_> {
    pub(super) fn split_access(&mut self, op: Op<'c>) -> Option<()> {
        let access = Contiguous::of(op).filter(|access| access.ty.rank() <= 1)?;
        let (b, element, lanes) = (Builder::before(op), access.ty.element(), count(access.ty));
        is_whole_bytes(element).then_some(())?;
        let form = if element.is_index() { SCALARS } else { self.usual_form(access.ty) };
        (form != SCALARS || access.mask.is_none()).then_some(())?;
        if form == SCALARS {
            self.remark_scalars(op);
        }
        let ty = self.piece_type(element, form);
        let masks = access.mask.map(|mask| self.pieces(mask, form));
        let data = access.data.map(|data| self.pieces(data, form));
        let is_padded_off = access.mask.is_some_and(|mask| Mask::of(mask) != Mask::Unknown);
        let mut loaded = Vec::new();
        for (number, start) in (0..lanes).step_by(form).enumerate() {
            let (given, data) =
                (masks.as_ref().map(|masks| masks[number]), data.as_ref().map(|data| data[number]));
            let is_partial = start + form > lanes;
            let inside = (is_partial && !is_padded_off)
                .then(|| Mask::constant(b, (start..start + form).map(|lane| lane < lanes)));
            let mask =
                given.into_iter().chain(inside).reduce(|given, inside| b.andi(given, inside));
            let piece = Contiguous {
                indices: access.indices_at(b, b.index(start as i64)),
                ty,
                mask,
                data: data.or_else(|| mask.map(|_| b.poison(ty))),
                alignment: access
                    .alignment
                    .filter(|_| form != SCALARS)
                    .map(|bytes| bytes.min(self.target.vector_bytes as u64)),
                in_bounds: access.in_bounds && !is_partial,
                ..access.clone()
            };
            loaded.extend(match mask.map(Mask::of) {
                Some(known) if known.is_all(false) => piece.pass_through(),
                Some(known) if known.is_all(true) => piece.unmasked().build(b),
                _ => piece.build(b),
            });
        }
        if !access.is_store {
            self.define(b, op.result(0), form, loaded);
        }
        Some(())
    }
}
