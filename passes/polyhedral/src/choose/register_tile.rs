//! Blocks a contraction for the caches and the registers.
//!
//! ```text
//! for each block of columns            its shared vectors stay in an outer cache
//!   for each block of the reduction
//!     pack the shared vectors
//!     for each strip of rows           its scalars stay in the first cache
//!       pack the scalars
//!       for each panel of columns
//!         microkernel
//! ```
//!
//! Every result still gets its updates in source order. `blocking` chooses the sizes.

use super::blocking::{Blocking, OuterLoop};
use super::contraction::{Contraction, Kernel, ROWS_PER_PACKING};
use super::machine::RegisterTile;
use super::nest::Nest;
use super::plan::Planner;
use crate::apply::accesses::access_name;
use crate::apply::operands::Operand;
use itertools::Itertools;
use polyhex_isl::Result;
use std::collections::BTreeMap;

/// The loop over each open iterator of the first kernel.
type Names = BTreeMap<usize, String>;

/// The loops in which operands are packed.
struct Places {
    block: String,
    strip: String,
}

impl Planner<'_, '_> {
    pub fn tile_registers(
        &mut self,
        nest: &Nest,
        contraction: &Contraction,
        blocking: &Blocking,
    ) -> Result<()> {
        let first = &contraction.kernels[0];
        let named = |&iterator| Ok((iterator, self.loop_over(nest, first.statement, iterator)?));
        let names: Names = blocking.levels.keys().map(named).collect::<Result<_>>()?;
        let small = self.version_for_small_sizes(first, blocking, &names)?;
        let has_free_rows = small.is_some() && nest.is_parallel(&blocking.levels[&first.row])?;
        let root = names.values().next().cloned().unwrap_or_default();
        let large = if small.is_some() { self.part_in(nest, &root)? } else { None };
        let nest = large.as_ref().unwrap_or(nest);

        if let [_] = blocking.statements[..] {
            names.iter().try_for_each(|(own, name)| self.count_as(name, &blocking.levels[own]))?;
        } else {
            let held = blocking.statements.iter().copied().filter(|&own| nest.part(own).is_some());
            let values =
                self.values(&held.collect_vec(), &blocking.levels.values().collect_vec())?;
            self.run(format!("embed {} {values}", names.values().join(" ")))?;
        }
        let inner =
            [first.row, first.column].into_iter().chain(first.reductions[blocking.cut..].to_vec());
        let inner = inner.map(|iterator| &names[&iterator]).collect_vec();
        let places = self.block(nest, first, blocking, &names, &inner)?;

        let scalar_loop = self.copy_name(inner[0], "scalar");
        self.run(format!("microkernel {}", inner.iter().join(" ")))?;
        for kernel in &contraction.kernels {
            self.pack_operands(nest, kernel, blocking, &places)?;
        }
        let has_scalars = self.draft.editor.find(&scalar_loop).is_ok();
        if let (Some(small), false, [_]) = (small, has_scalars, &blocking.statements[..]) {
            self.attempt(|this| this.small_product(first, blocking, &small, has_free_rows))?;
        }
        Ok(())
    }

    /// Sets apart the sizes without two strips of rows and more than half a panel, if the parameters
    /// decide that. Returns the loops for those sizes.
    fn version_for_small_sizes(
        &mut self,
        kernel: &Kernel,
        blocking: &Blocking,
        names: &Names,
    ) -> Result<Option<Names>> {
        let (statement, tile) = (&self.scop.statements[kernel.statement], blocking.tile);
        let mut command = format!("version {} {}", names.values().take(1).join(""), statement.name);
        for (iterator, least) in
            [(kernel.row, 2 * tile.rows - 1), (kernel.column, tile.columns / 2)]
        {
            let offset =
                blocking.levels[&iterator].of(kernel.statement)?.get_constant_val()?.to_i64();
            let name =
                statement.domain.get_dim_name(polyhex_isl::Dim::Set, iterator)?.unwrap_or_default();
            command += &format!(" {name}={}", least.saturating_sub(offset.unwrap_or(0)));
        }
        let small = names.iter().map(|(&own, name)| (own, self.copy_name(name, "small"))).collect();
        Ok((!self.scop.parameters.is_empty() && self.try_to(command)?).then_some(small))
    }

    /// Makes the loops round the `inner` ones of a register tile.
    fn block(
        &mut self,
        nest: &Nest,
        kernel: &Kernel,
        blocking: &Blocking,
        names: &Names,
        inner: &[&String],
    ) -> Result<Places> {
        let [blocks, strips] = blocking.outer_loops(
            kernel,
            &self.profiles[kernel.statement].extents,
            self.machine.threads,
        );
        let mut outer = Vec::new();
        for OuterLoop { iterator, tile_size, .. } in blocks.iter().chain(&strips) {
            let name = &names[iterator];
            outer.push(tile_size.map_or(Ok(name.clone()), |size| self.strip_mine(name, size))?);
        }
        let places = Places {
            block: outer[blocks.len() - 1].clone(),
            strip: outer[outer.len() - 1].clone(),
        };
        outer.push(self.strip_mine(&names[&kernel.column], blocking.tile.columns)?);
        self.interchange(&outer.iter().chain(inner.iter().copied()).collect_vec())?;
        if blocking.is_wavefront() {
            let front = kernel.batch.len();
            self.run(format!("skew {} {}=1", outer[front], outer[front + 1]))?;
        }
        self.run(format!("option {} atomic", outer.join(" ")))?;

        let mut inside = nest.clone();
        for (name, OuterLoop { trips, .. }) in outer.iter().zip(blocks.iter().chain(&strips)) {
            if !self.wants_threads(&inside) {
                break;
            }
            let editor = &self.draft.editor;
            let level = editor.hyperplane(&editor.find(name)?, &nest.statements())?;
            if self.takes_threads(&inside, &level, *trips)? {
                self.run(format!("parallel {name}"))?;
                break;
            }
            inside = inside.within(&level)?;
        }
        Ok(places)
    }

    fn pack_operands(
        &mut self,
        nest: &Nest,
        kernel: &Kernel,
        blocking: &Blocking,
        places: &Places,
    ) -> Result<()> {
        let mut packed = 0;
        for operand in &kernel.operands {
            if let (Some(place), Some(&load)) =
                (self.place_to_pack(kernel, operand, blocking, places), operand.loads.last())
            {
                let load = access_name(&self.scop.statements[kernel.statement], load);
                packed += usize::from(self.try_to(format!("pack {place} {load}"))?);
            }
        }
        let RegisterTile { rows, columns } = blocking.tile;
        let text = format!("register tiles of {rows}x{columns}; packed operands: {packed}");
        self.remark(&nest.only(&[kernel.statement]), text);
        Ok(())
    }

    /// `None` if the operand is read as cheaply where it is.
    fn place_to_pack<'p>(
        &self,
        kernel: &Kernel,
        operand: &Operand,
        blocking: &Blocking,
        places: &'p Places,
    ) -> Option<&'p str> {
        let profile = &self.profiles[kernel.statement];
        let rows = kernel.more_rows.iter().map(|&row| profile.extents[row]);
        let rows = rows.fold(profile.extents[kernel.row], i64::saturating_mul);
        let last = *kernel.reductions[blocking.cut..].iter().rfind(|&&own| operand.varies(own))?;
        let is_costly = |iterator: usize| {
            operand.is_computed
                || operand.loads.iter().any(|&load| profile.accesses[load].strides[iterator] > 1)
        };
        let (place, pays) = match (operand.varies(kernel.row), operand.varies(kernel.column)) {
            (false, true) => (&places.block, is_costly(kernel.column) || rows >= ROWS_PER_PACKING),
            (true, false) => (&places.strip, is_costly(last) && blocking.panels > 2),
            _ => return None,
        };
        let choice = self.oracle.ask("packing", kernel.statement, *operand.loads.last()?);
        choice.whether(pays).then_some(place)
    }

    /// Sizes at which blocking costs more than it saves: a tile of whole sums.
    fn small_product(
        &mut self,
        kernel: &Kernel,
        blocking: &Blocking,
        names: &Names,
        has_free_rows: bool,
    ) -> Result<bool> {
        if self.profiles[kernel.statement].accesses.iter().any(|own| own.strides[kernel.column] > 1)
        {
            return Ok(false);
        }
        names.iter().try_for_each(|(own, name)| self.count_as(name, &blocking.levels[own]))?;
        let order = kernel.roles().iter().map(|iterator| &names[iterator]).collect_vec();
        self.interchange(&order)?;
        self.run(format!("vectorize {}={}", names[&kernel.column], blocking.tile.columns))?;
        if has_free_rows {
            self.run(format!("interleave {}={}", names[&kernel.row], blocking.tile.rows))?;
        }
        let editor = &self.draft.editor;
        editor.keeps_order(self.scop, &editor.find(order[0])?)
    }
}
