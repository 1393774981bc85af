//! Loads and stores of every kind, row by row.
//!
//! A row stays a vector access only if memory holds it as a register does. Elements such as `i1` and
//! `i24` are packed in a vector and padded in a memref, so they go lane by lane, as strided rows do.

use super::pieces::{Lanes, Pieces, lanes_of};
use super::values::{Lowered, Lowering, Site, sizes};
use crate::common::access::{Contiguous, advance, holds_vectors};
use crate::common::bits::{retype, signless};
use crate::common::lanes::{count, positions};
use crate::common::{mask::Mask, per_lane::Addressing};
use polyhex_ir::prelude::*;

/// A side of a [`Tile`].
#[derive(Clone, Copy)]
pub struct Axis {
    /// Of the memref.
    pub dimension: usize,
    pub size: usize,
    /// If not, the lanes past the memref's end are off.
    pub in_bounds: bool,
}

impl Axis {
    /// Builds the number of elements from `indices` to the memref's end, unless it is surely enough.
    pub fn room<'c>(
        self,
        b: Builder<'c>,
        memref: Value<'c>,
        indices: &[Value<'c>],
    ) -> Option<Value<'c>> {
        let index = indices[self.dimension];
        let known = memref.ty().shape()[self.dimension].zip(index.constant_int());
        match known.map(|(size, index)| size.saturating_sub(index)) {
            _ if self.in_bounds => None,
            Some(room) => (room < self.size as i64).then(|| b.index(room)),
            None => Some(b.subi(b.dim(memref, self.dimension), index)),
        }
    }
}

/// An access to a box of elements.
pub struct Tile<'c> {
    pub memref: Value<'c>,
    pub indices: Vec<Value<'c>>,
    /// In the order of the memref's dimensions.
    pub axes: Vec<Axis>,
    /// A lane is on if it is on in all of them.
    pub masks: Vec<Lanes<'c>>,
    /// What is stored, or what is loaded into the lanes that are off.
    pub data: Lanes<'c>,
    pub is_store: bool,
}

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_access(&mut self, site: Site<'c>) -> Lowered<'c> {
        let loaded = match site.op.name() {
            "vector.gather" | "vector.scatter" => self.indexed(site)?,
            "vector.expandload" | "vector.compressstore" => self.packed(site)?,
            _ => self.contiguous(site)?,
        };
        Some(Vec::from_iter((site.op.result_count() > 0).then_some(loaded)))
    }

    fn contiguous(&mut self, site: Site<'c>) -> Option<Lanes<'c>> {
        let Contiguous { memref, indices, ty, is_store, mask, data, .. } = Contiguous::of(site.op)?;
        (ty.rank() != 1 || !holds_vectors(memref.ty())).then_some(())?;
        let sides = (0..indices.len()).rev().zip(sizes(ty).into_iter().rev());
        let axes = sides.map(|(dimension, size)| Axis { dimension, size, in_bounds: true });
        let (axes, masks) = (axes.rev().collect(), mask.iter().map(|&on| self.lanes(on)).collect());
        let data = data.map_or_else(|| vec![None; count(ty)], |data| self.lanes(data));
        Some(self.access_tile(site, &Tile { memref, indices, axes, masks, data, is_store }))
    }

    /// Returns what it loads.
    pub(super) fn access_tile(
        &mut self,
        Site { op, b, .. }: Site<'c>,
        tile: &Tile<'c>,
    ) -> Lanes<'c> {
        let Tile { memref, ref axes, is_store, .. } = *tile;
        let rooms: Vec<_> = axes.iter().map(|axis| axis.room(b, memref, &tile.indices)).collect();
        let along = axes.iter().rposition(|axis| axis.size > 1);
        let (dimension, length) = along.map_or((0, 1), |at| (axes[at].dimension, axes[at].size));
        let within = along.and_then(|at| rooms[at]).map(|room| b.create_mask(room, length));
        let starts: Vec<_> =
            (0..axes.len()).map(|at| if Some(at) == along { 1 } else { axes[at].size }).collect();
        let is_whole =
            length > 1 && dimension + 1 == tile.indices.len() && holds_vectors(memref.ty());
        let (mut masks, mut pieces) =
            (Pieces::new(b, b.ctx().int_type(1)), Pieces::new(b, memref.ty()));
        let mut loaded = Vec::new();
        for (row, position) in positions(&starts).enumerate() {
            let lanes = row * length..(row + 1) * length;
            let (data, mut indices) =
                (pieces.vector(&tile.data[lanes.clone()]), tile.indices.clone());
            let mut tests = Vec::new();
            for (at, step) in position.into_iter().enumerate() {
                indices[axes[at].dimension] = advance(b, indices[axes[at].dimension], step);
                let room = rooms[at].filter(|_| Some(at) != along);
                tests.extend(room.map(|room| (room, step as i64)));
            }
            tests.retain(|&(room, step)| room.constant_int() <= Some(step));
            let given = tile.masks.iter().map(|mask| masks.vector(&mask[lanes.clone()]));
            let mask = given.chain(within).reduce(|left, right| Mask::both(b, left, right));
            let mask = mask.unwrap_or_else(|| Mask::constant(b, vec![true; length]));
            if Mask::of(mask).is_all(false) || tests.iter().any(|test| test.0.constant().is_some())
            {
                loaded.push(data);
                continue;
            }
            let access = Contiguous {
                alignment: op.int_attr("alignment").filter(|_| row == 0).map(|bytes| bytes as u64),
                is_nontemporal: op.attr("nontemporal").and_then(AttributeExt::as_bool)
                    == Some(true),
                ..Contiguous::masked(memref, &indices, mask, data, is_store)
            };
            let mut build = |b| match is_whole {
                true if Mask::of(mask).is_all(true) => access.unmasked().build(b),
                true => access.build(b),
                false => self.per_lane.access(b, &access, Addressing::Along(dimension)),
            };
            let tests =
                tests.into_iter().map(|(room, step)| b.cmpi(Predicate::Sgt, room, b.index(step)));
            match tests.reduce(|left, right| b.andi(left, right)) {
                None => loaded.extend(build(b)),
                Some(inside) if is_store => _ = b.if_then(inside, |b| _ = build(b)),
                Some(inside) => {
                    let branch =
                        |b, inside| if inside { Vec::from_iter(build(b)) } else { vec![data] };
                    loaded.push(b.if_else(inside, &[data.ty()], branch).result(0));
                }
            }
        }
        lanes_of(&loaded)
    }

    /// The offsets count elements along the last dimension.
    fn indexed(&mut self, site: Site<'c>) -> Option<Lanes<'c>> {
        let Site { op, b, .. } = site;
        let [memref, ref indices @ .., offsets, mask, data] = op.operands()[..] else {
            return None;
        };
        let (offset, is_whole) = (offsets.ty().element(), holds_vectors(memref.ty()));
        let is_plain =
            offset == signless(offset) && matches!(offset.bits(), None | Some(8 | 16 | 32 | 64));
        (data.ty().rank() != 1 || !is_whole || !is_plain || site.mask.is_some()).then_some(())?;
        let length = self.piece_length(data.ty());
        let rows = [offsets, mask, data, site.mask.unwrap_or(mask)].map(|value| {
            let mut pieces = Pieces::new(b, value.ty());
            Vec::from_iter(self.lanes(value).chunks(length).map(|lanes| pieces.vector(lanes)))
        });
        let mut loaded = Vec::new();
        for row in 0..count(data.ty()) / length {
            let [mut offsets, mask, data, outer] = rows.each_ref().map(|rows| rows[row]);
            let mask = if site.mask.is_some() { Mask::both(b, mask, outer) } else { mask };
            if !is_plain {
                let index = b.ctx().index_type().with_lanes(length);
                offsets =
                    b.resize(retype(b, offsets, signless(offset)), index, !offset.is_unsigned());
            }
            let access = Contiguous::masked(memref, indices, mask, data, op.is("vector.scatter"));
            loaded.extend(match is_whole {
                true => rebuild(site, &access, &[offsets]),
                false => self.per_lane.access(b, &access, Addressing::Indexed(offsets)),
            });
        }
        Some(lanes_of(&loaded))
    }

    fn packed(&mut self, site: Site<'c>) -> Option<Lanes<'c>> {
        let Site { op, b, .. } = site;
        let [memref, ref indices @ .., mask, data] = op.operands()[..] else { return None };
        let is_whole = holds_vectors(memref.ty());
        (data.ty().rank() != 1 || !is_whole).then_some(())?;
        let [mask, data] =
            [mask, data].map(|value| Pieces::new(b, value.ty()).vector(&self.lanes(value)));
        let access = Contiguous::masked(memref, indices, mask, data, op.result_count() == 0);
        let loaded = match is_whole {
            true => rebuild(site, &access, &[]),
            false => self.per_lane.access(b, &access, Addressing::Packed),
        };
        Some(lanes_of(loaded.as_slice()))
    }
}

/// An indexed or packed access like that of `site`, on other vectors.
fn rebuild<'c>(
    site: Site<'c>,
    access: &Contiguous<'c>,
    offsets: &[Value<'c>],
) -> Option<Value<'c>> {
    let like = site.b.op_like(site.op).operands(&[access.memref]).operands(&access.indices);
    let like = like.operands(offsets).operands(&[access.mask?, access.data?]);
    like.results(access.pass_through().map(Value::ty).as_slice()).build().results().pop()
}
