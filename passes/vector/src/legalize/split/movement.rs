//! Splits the ops that move lanes: shuffles of every kind, and accesses to single lanes.

use super::forms::{as_element, integers_to_mask};
use super::{Form, SCALARS, Splitter};
use crate::common::lanes::{Lane, assemble, count, dynamic_start, origins, sources, static_start};
use crate::common::{BOUNDARY, mask::Mask, registers::is_mask};
use indexmap::IndexMap;
use polyhex_ir::prelude::*;

/// So many lanes of a vector are read one by one; more are read from a copy on the stack.
const FEW_EXTRACTS: usize = 2;

impl<'c> Splitter<'c, '_> {
    pub(super) fn split_movement(&mut self, op: Op<'c>) -> Option<()> {
        let b = Builder::before(op);
        (op.result_count() > 0).then_some(())?;
        for result in op.results() {
            let lanes = origins(result)?;
            let sources = sources(&lanes);
            let own = sources.iter().filter_map(|&source| self.own_form(source)).max();
            let form = match (self.usual_form(result.ty()), own) {
                (SCALARS, _) => SCALARS,
                (_, Some(SCALARS))
                    if sources.iter().map(|source| count(source.ty())).sum::<usize>()
                        >= lanes.len() =>
                {
                    SCALARS
                }
                (_, Some(own)) if own != SCALARS && is_mask(result.ty()) => own,
                (usual, _) => usual,
            };
            let split: IndexMap<_, _> =
                sources.into_iter().map(|source| (source, self.pieces(source, form))).collect();
            let in_piece = |lane: Lane<'c>| Lane {
                vector: split[&lane.vector][lane.index / form],
                index: lane.index % form,
            };
            let of = self.piece_type(result.ty().element(), form);
            let piece = |lanes: &[Option<Lane<'c>>]| {
                let mut lanes: Vec<_> = lanes.iter().map(|lane| lane.map(in_piece)).collect();
                lanes.resize(form, None);
                self.move_lanes(b, of, form, lanes)
            };
            let pieces: Vec<_> = lanes.chunks(form).map(piece).collect();
            self.define(b, result, form, pieces);
        }
        Some(())
    }

    fn move_lanes(
        &self,
        b: Builder<'c>,
        of: Type<'c>,
        form: Form,
        mut lanes: Vec<Option<Lane<'c>>>,
    ) -> Value<'c> {
        if form == SCALARS {
            return lanes[0].map_or_else(|| b.poison(of), |lane| lane.vector);
        }
        let sources = Vec::from_iter(sources(&lanes));
        let in_place = lanes
            .iter()
            .enumerate()
            .all(|(index, lane)| lane.is_none_or(|lane| lane.index == index));
        if !is_mask(of) || sources.len() <= 1 && in_place {
            return assemble(b, of.element(), &lanes);
        }
        let integers: IndexMap<_, _> =
            sources.iter().zip(self.mask_to_integers(b, &sources, form)).collect();
        lanes.iter_mut().flatten().for_each(|lane| lane.vector = integers[&lane.vector]);
        integers_to_mask(b, &[assemble(b, self.integers(b, form).element(), &lanes)])[0]
    }

    pub(super) fn split_lane_access(&mut self, op: Op<'c>) -> Option<()> {
        let b = Builder::before(op);
        match op.name() {
            "vector.from_elements" => self.define(b, op.result(0), SCALARS, op.operands()),
            "vector.extract" => match static_start(op, op.operand(0)) {
                Some(lane) => op.result(0).replace_uses(self.extract(b, op.operand(0), lane)),
                None => self.access_dynamically(op, op.operand(0), None)?,
            },
            "vector.insert" => match static_start(op, op.operand(1)) {
                Some(lane) => self.insert(op, lane),
                None => self.access_dynamically(op, op.operand(1), Some(op.operand(0)))?,
            },
            _ => return None,
        }
        Some(())
    }

    fn extract(&mut self, b: Builder<'c>, vector: Value<'c>, lane: usize) -> Value<'c> {
        let has_scalars = self.entry(vector).forms.iter().any(|(form, _)| *form == SCALARS);
        let is_rare = || {
            vector.users().iter().filter(|user| user.is("vector.extract")).count() <= FEW_EXTRACTS
        };
        match self.own_form(vector) {
            Some(form) if form != SCALARS && !has_scalars && !is_mask(vector.ty()) && is_rare() => {
                as_element(
                    b,
                    b.extract(self.pieces(vector, form)[lane / form], lane % form),
                    vector.ty().element(),
                )
            }
            _ => self.pieces(vector, SCALARS)[lane],
        }
    }

    fn insert(&mut self, op: Op<'c>, lane: usize) {
        let (b, scalar, vector, result) =
            (Builder::before(op), op.operand(0), op.operand(1), op.result(0));
        let starts_chain = || result.users().iter().all(|user| user.is("vector.insert"));
        let form = match self.own_form(vector) {
            _ if is_mask(vector.ty()) => SCALARS,
            None if starts_chain() => SCALARS,
            own => own.unwrap_or(self.usual_form(vector.ty())),
        };
        let mut pieces = self.pieces(vector, form).to_vec();
        let piece = &mut pieces[lane / form];
        *piece = match form {
            SCALARS => scalar,
            _ => {
                let everywhere = b.broadcast(as_element(b, scalar, piece.ty().element()), form);
                b.select(
                    Mask::constant(b, (0..form).map(|other| other == lane % form)),
                    everywhere,
                    *piece,
                )
            }
        };
        self.define(b, result, form, pieces);
    }

    /// An extract or insert at a position known only at run time, through the stack.
    fn access_dynamically(
        &mut self,
        op: Op<'c>,
        vector: Value<'c>,
        inserted: Option<Value<'c>>,
    ) -> Option<()> {
        let (b, of, result) = (Builder::before(op), vector.ty(), op.result(0));
        let form = if is_mask(of) { SCALARS } else { self.usual_form(of) };
        let piece_type = self.piece_type(of.element(), form);
        let buffer = self.scratch(b, piece_type.element(), count(of))?;
        let start = dynamic_start(b, op, vector)?;
        let pieces = self.pieces(vector, form);
        self.spill(b, &pieces, buffer);
        if let Some(scalar) = inserted {
            let scalar = as_element(b, scalar, piece_type.element());
            b.store(scalar, buffer, &[start]).set_flag(BOUNDARY);
            self.define(b, result, form, self.reload(b, buffer, piece_type, count(of)));
        } else {
            let loaded = b.load(piece_type.element(), buffer, &[start]);
            result.replace_uses(as_element(b, loaded, of.element()));
        }
        Some(())
    }
}
