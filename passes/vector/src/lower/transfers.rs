//! `vector.transfer_read` and `vector.transfer_write` on memrefs of scalars.
//!
//! A transfer is an access to a tile of the memref, and a shuffle between the tile's order and
//! the vector's. Its mask has the tile's shape.

use super::accesses::{Axis, Tile};
use super::elementwise::by_pieces;
use super::pieces::{Lanes, lanes_of, spread};
use super::values::{Lowered, Lowering, Site, sizes};
use polyhex_ir::{AffineExpr, prelude::*};

/// The parts of either transfer.
pub struct Transfer<'c> {
    pub memref: Value<'c>,
    pub indices: Vec<Value<'c>>,
    /// The vector that is written, or the padding.
    pub given: Value<'c>,
    pub vector: Type<'c>,
    pub mask: Option<Value<'c>>,
    /// The tile, in the order of the memref's dimensions, and the vector's dimension for each axis.
    pub axes: Vec<(Axis, usize)>,
}

impl<'c> Transfer<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        matches!(op.name(), "vector.transfer_read" | "vector.transfer_write").then_some(())?;
        let [first, second, third, mask] = op.operand_groups().try_into().ok()?;
        let (memref, indices, given, vector) = match op.is("vector.transfer_read") {
            true => (first[0], second, third[0], op.result(0).ty()),
            false => (second[0], third, first[0], first[0].ty()),
        };
        (memref.ty().is_memref() && !vector.is_scalable()).then_some(())?;
        let map = op.attr("permutation_map")?.as_affine_map()?.results;
        let (in_bounds, sizes) = (op.attr("in_bounds")?.as_list()?, sizes(vector));
        let axis = |dimension| {
            let own = map.iter().position(|result| *result == AffineExpr::Operand(dimension))?;
            let in_bounds = in_bounds[own].as_bool() == Some(true);
            Some((Axis { dimension, size: sizes[own], in_bounds }, own))
        };
        let axes = (0..indices.len()).filter_map(axis).collect();
        Some(Self { memref, indices, given, vector, mask: mask.first().copied(), axes })
    }

    /// The vector's dimensions in the tile's order.
    fn order(&self) -> Vec<usize> {
        self.axes.iter().map(|&(_, own)| own).collect()
    }

    /// Brings the lanes of the tile, or of the mask, to the vector's order and shape.
    fn arrange(&self, tile: &Lanes<'c>) -> Lanes<'c> {
        spread(tile, &self.order(), &sizes(self.vector), &Vec::from_iter(0..self.vector.rank()))
    }
}

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_transfer(&mut self, site: Site<'c>) -> Lowered<'c> {
        let transfer = Transfer::of(site.op)?;
        let (given, is_store) = (self.lanes(transfer.given), site.op.result_count() == 0);
        let own = Vec::from_iter(0..transfer.given.ty().rank());
        let tile = Tile {
            memref: transfer.memref,
            indices: transfer.indices.clone(),
            axes: transfer.axes.iter().map(|&(axis, _)| axis).collect(),
            masks: transfer
                .mask
                .into_iter()
                .chain(site.mask)
                .map(|mask| self.lanes(mask))
                .collect(),
            data: spread(&given, &own, &sizes(transfer.vector), &transfer.order()),
            is_store,
        };
        let loaded = self.access_tile(site, &tile);
        Some(Vec::from_iter((!is_store).then(|| transfer.arrange(&loaded))))
    }

    /// Takes the lanes that are off in the result of a `vector.mask` from `rest`.
    pub(super) fn pass_through(
        &mut self,
        Site { op, b, .. }: Site<'c>,
        mask: Value<'c>,
        result: &Lanes<'c>,
        rest: Value<'c>,
    ) -> Lanes<'c> {
        let on = self.lanes(mask);
        let on = Transfer::of(op).map_or(on.clone(), |transfer| transfer.arrange(&on));
        let operands = [(rest.ty(), result.clone()), self.operand(rest), (mask.ty(), on)];
        lanes_of(&by_pieces(b, &operands, self.piece_length(rest.ty()), |pieces| {
            b.select(pieces[2], pieces[0], pieces[1])
        }))
    }
}
