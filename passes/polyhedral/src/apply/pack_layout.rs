//! `pack LOOP LOAD`: the buffer for an operand of a microkernel, and the order in which it is filled.
//!
//! Within one iteration of the loop, no two values of the operand share a place in the buffer.

use super::accesses::{find_access, is_contiguous};
use super::editor::{Edit, Editor, Refusal};
use super::hyperplane::{Hyperplane, counted_iterator, point, range, tile, tuple};
use super::microkernel::{Dimension, Microkernel};
use super::operands::Operand;
use super::packing::Pack;
use crate::model::Scop;
use crate::tree::LoopMark;
use itertools::Itertools;
use polyhex_isl::{Aff, Map, Val};

/// A larger buffer would fit no cache.
const MAX_ELEMENTS: i64 = 1 << 24;

impl Editor {
    /// Packs the operands that `load` is part of, at the start of each iteration of the loop.
    pub fn pack(&mut self, scop: &Scop, name: &str, load: &str) -> Edit {
        let (path, (statement, access)) = (self.find(name)?, find_access(scop, load)?);
        let number = self.storage.microkernels.iter().position(|own| own.statement == statement);
        let number = number.ok_or_else(|| Refusal(format!("'{load}' is in no microkernel")))?;
        let kernel = self.storage.microkernels[number].clone();
        let (body, tile) = ([&path[..], &[0]].concat(), self.body(Some(&kernel.tile_loop))?);
        // Only the tiles refresh the buffer, so nothing else may run while it is in use.
        if !tile.starts_with(&body) || self.below_loops(&path).len() < tile.len() {
            let why = format!("'{name}' must hold nothing but the tiles of '{}'", kernel.tile_loop);
            return Err(Refusal(why));
        }
        let is_packed =
            |own: &Operand| kernel.packs.iter().any(|pack| pack.operand.position == own.position);
        let chosen =
            kernel.operands.iter().filter(|own| own.loads.contains(&access) && !is_packed(own));
        let mut packs = Vec::new();
        for operand in chosen {
            self.require_refreshable(scop, statement, operand, &body, &tile)?;
            packs.push(self.lay_out(scop, &kernel, operand, &path)?);
        }
        if packs.is_empty() {
            return Err(Refusal(format!(
                "'{load}' is not in an operand that is still to be packed"
            )));
        }
        self.storage.microkernels[number].packs.extend(packs);
        if self.below_loops(&body) != body {
            self.notes_at(&body).joined = false;
        }
        Ok(())
    }

    /// A tile copies again the values of `operand` that it changes. Two threads must not both do so.
    fn require_refreshable(
        &self,
        scop: &Scop,
        statement: usize,
        operand: &Operand,
        body: &[usize],
        tile: &[usize],
    ) -> Edit {
        let arrays =
            operand.loads.iter().map(|&load| scop.statements[statement].accesses[load].array);
        if arrays.clone().any(|array| self.storage.has_window(array)) {
            return Err(Refusal("'pack' must come before the 'window' of its array".into()));
        }
        let in_tile = self.statements_at(tile)?;
        let accesses = in_tile.iter().flat_map(|&own| &scop.statements[own].accesses);
        let written = accesses.filter(|own| own.is_write()).map(|own| own.array).collect_vec();
        let is_shared = |path: &Vec<usize>| {
            path.starts_with(body) && self.loop_mark(path) == Some(LoopMark::Threads)
        };
        match arrays.filter(|array| written.contains(array)).count() > 1
            && self.enclosing(tile).iter().any(is_shared)
        {
            true => Err(Refusal("several threads would change the packed operand".into())),
            false => Ok(()),
        }
    }

    /// The subscripts are in the order in which a tile reads them. The copy follows its source.
    fn lay_out(
        &self,
        scop: &Scop,
        kernel: &Microkernel,
        operand: &Operand,
        path: &[usize],
    ) -> Edit<Pack> {
        let (statement, body) = (&scop.statements[kernel.statement], [path, &[0]].concat());
        let (row, column) = (&kernel.dimensions[0], &kernel.dimensions[1]);
        let reductions =
            kernel.dimensions[2..].iter().filter(|own| operand.varies(own.iterator)).collect_vec();
        let is_vector = operand.varies(column.iterator);
        let Some(last) = reductions.last().filter(|_| is_vector != operand.varies(row.iterator))
        else {
            return Err(Refusal(
                "the operand must vary with a reduction, and with either the row or the column"
                    .into(),
            ));
        };
        let mut placed = kernel.dimensions.iter().map(|own| own.iterator).collect_vec();
        for value in self.outer_values(&body, kernel.statement)? {
            placed.extend(counted_iterator(&value)?);
        }
        if !operand.iterators.iter().all(|iterator| placed.contains(iterator)) {
            return Err(Refusal(
                "the operand varies with a loop between this one and the tile".into(),
            ));
        }

        let block = |own: &Dimension| {
            self.tile_size(
                &Hyperplane([(kernel.statement, own.value.clone())].into()),
                &own.tile_sizes,
                &body,
            )
        };
        let in_block = |own: &Dimension| {
            block(own)?.map_or(Ok(own.value.clone()), |size| point(&own.value, size))
        };
        let steps = reductions.iter().map(|own| in_block(own)).collect::<Edit<Vec<Aff>>>()?;
        let is_contiguous_in = |iterator| {
            operand.loads.iter().all(|&load| is_contiguous(&statement.accesses[load], iterator))
        };
        let is_contiguous = is_contiguous_in(if is_vector { column } else { last }.iterator);
        // The vectorizer transposes rows that are contiguous along the sum.
        let has_lanes = is_contiguous || is_vector && is_contiguous_in(last.iterator);
        let (layout, order, lanes) = if is_vector {
            let (width, mut panel) = (kernel.lanes, tile(&column.value, kernel.lanes)?);
            if let Some(size) = block(column)? {
                // A block that is no whole number of panels can start and end inside one.
                panel = point(&panel, size / width + if size % width == 0 { 0 } else { 2 })?;
            }
            let (panel, lane) = (vec![panel], vec![point(&column.value, width)?]);
            let order = if is_contiguous {
                [&steps[..], &panel, &lane]
            } else if has_lanes {
                [&panel[..], &steps, &lane]
            } else {
                [&panel[..], &lane, &steps]
            };
            ([&panel[..], &steps, &lane].concat(), order.concat(), width)
        } else {
            let row = vec![in_block(row)?];
            let layout = if is_contiguous { [row, steps] } else { [steps, row] }.concat();
            (layout.clone(), layout, 0)
        };

        let mut subscripts = tuple(&statement.domain, &layout)?;
        let (places, mut shape) =
            (kernel.instances.apply(&Map::from_multi_aff(&subscripts)?)?, Vec::new());
        for (position, value) in layout.iter().enumerate() {
            let (Some(low), Some(high)) = range(&places, position)? else {
                return Err(Refusal("the packed operand would have no bounded size".into()));
            };
            let start = Val::int_from_si(&scop.ctx, low)?.neg()?;
            subscripts = subscripts.set_at(position, &value.add_constant_val(&start)?)?;
            shape.push(high.saturating_sub(low).saturating_add(1));
        }
        if shape.iter().copied().fold(1, i64::saturating_mul) > MAX_ELEMENTS {
            return Err(Refusal(format!(
                "the packed operand would have more than {MAX_ELEMENTS} elements"
            )));
        }
        let (place, lanes) = (
            self.member(path).name.clone(),
            if is_contiguous { lanes as u32 } else { u32::from(!has_lanes) },
        );
        Ok(Pack { operand: operand.clone(), place, subscripts, shape, order, lanes })
    }
}
