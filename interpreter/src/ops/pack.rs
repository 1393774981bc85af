//! `linalg.pack` and `linalg.unpack`, on tensors and on memrefs.

use super::shaped::Shaped;
use crate::{
    code::{Instruction, instruction},
    fault::require,
    shape::{self, for_each_point},
    translate::Translator,
    value::Lane,
};
use polyhex_ir::Op;

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let (operands, results, is_pack) = (t.operands(op), t.results(op), op.is("linalg.pack"));
    let padding = if is_pack { t.groups::<4>(op)?[2].first().copied() } else { None };
    let tiles =
        t.mixed(op, "static_inner_tiles", &operands[2 + usize::from(padding.is_some())..])?;
    let (tiled, permutation) = (op.ints_attr("inner_dims_pos")?, op.ints_attr("outer_dims_perm"));
    let (element, unpadded) = (t.element(op.operand(0).ty())?, Lane::poison(t.poison(op)));
    instruction(move |m| {
        let [source, mut target] = [0, 1].map(|at| Shaped::new(m.get(operands[at]), element));
        let (plain, packed) = if is_pack { (&source, &target) } else { (&target, &source) };
        let (plain, packed, tiles) =
            (plain.sizes().to_vec(), packed.sizes().to_vec(), tiles.get(m)?);
        let (rank, given) = (plain.len(), permutation.clone().filter(|order| !order.is_empty()));
        let order = given.unwrap_or_else(|| (0..rank as i64).collect());
        shape::check_same(&packed[rank..], &tiles)?;
        // How far a step along each dimension of the packed side goes along one of the plain side.
        let tile_of = |dim| tiled.iter().position(|&tiled| tiled == dim).map_or(1, |at| tiles[at]);
        let outer = order.iter().map(|&dim| (dim as usize, tile_of(dim)));
        let steps: Vec<_> = outer.chain(tiled.iter().map(|&dim| (dim as usize, 1))).collect();
        for (&(dim, tile), count) in steps[..rank].iter().zip(&packed) {
            let size = plain[dim];
            require!(
                tile > 0 && count * tile >= size,
                "{count} tiles of {tile} do not cover {size}"
            );
        }
        m.spend(shape::count(&packed))?;
        let mut at = vec![0; rank];
        for_each_point(&packed, |point| {
            at.fill(0);
            steps.iter().zip(point).for_each(|(&(dim, step), index)| at[dim] += index * step);
            let is_inside = at.iter().zip(&plain).all(|(at, size)| at < size);
            let (from, to) = if is_pack { (&at[..], point) } else { (point, &at[..]) };
            let lane = match padding {
                _ if is_inside => source.read(m, source.unchecked_position(from))?,
                _ if !is_pack => return Ok(()),
                Some(padding) => m.lane(padding),
                None => unpadded,
            };
            target.write(m, target.unchecked_position(to), lane)
        })?;
        m.set_all(&results, vec![target.value]);
        Ok(())
    })
}
