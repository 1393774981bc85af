//! Blocks of rows round a contraction whose result is only a step on the way, as the distances of a
//! search for the nearest point are, or the scores of attention.
//!
//! ```text
//! for i: { for j, k: t[i, j] += ...; for j: use(t[i, j]) }
//!     =>    for block: { for i, j, k: t[i, j] += ...; for i, j: use(t[i, j]) }
//! ```
//!
//! The contraction then gets register tiles, and the temporary holds one block, not every row.

use super::contraction::{Kernel, ROWS_PER_PACKING};
use super::nest::{Nest, Part};
use super::plan::Planner;
use crate::apply::accesses::accesses_to;
use polyhex_isl::Result;

/// Each block packs the other operand again.
const FEWEST_ROWS: i64 = 2 * ROWS_PER_PACKING;
const MOST_ROWS: i64 = 8 * ROWS_PER_PACKING;
const SHARED_ROWS: i64 = 96 * ROWS_PER_PACKING;
const MOST_BLOCK_BYTES: i64 = 16 << 20;

impl Planner<'_, '_> {
    /// The temporary result of a contraction, if it crowds the cache and no array of the source has
    /// an element for each of its own.
    pub fn passing_result(&self, nest: &Nest, part: &Part) -> Option<usize> {
        let (profile, kernel) = (self.profile(part), Kernel::find(self, part)?);
        let result = profile.write()?;
        let loops = [kernel.row, kernel.column].map(|iterator| profile.loops[iterator]);
        let is_stored = |other: &Part| {
            let profile = self.profile(other);
            let iterators = loops.map(|own| profile.loops.iter().position(|&it| it == own));
            profile.accesses.iter().any(|access| {
                !self.scop.arrays[access.array].temporary
                    && iterators.iter().all(|it| it.is_some_and(|it| access.varies(it)))
            })
        };
        let bytes = result.footprint(&part.open, &profile.extents);
        let is_passing = self.scop.arrays[result.array].temporary
            && self.tiles[part.statement].is_none()
            && !self.order_only
            && !nest.tiled
            && part.open.first() == Some(&kernel.row)
            && profile.extents[kernel.row] >= 2 * FEWEST_ROWS
            && bytes > self.block_bytes.max(self.machine.cache_bytes(2) / 2)
            && accesses_to(self.scop, result.array).all(|(user, ..)| nest.part(user).is_some())
            && !nest.parts.iter().any(is_stored);
        is_passing.then_some(result.array)
    }

    /// Plans all of `nest`, if it has a [passing result](Self::passing_result).
    pub fn block_rows(&mut self, nest: &Nest) -> Result<bool> {
        let Some(outer) = self.shared_loops(nest).into_iter().next() else { return Ok(false) };
        let trips = self.trips(&outer.axis);
        let row_bytes = self.largest_temporary(nest) / trips;
        let cached = self.machine.cache_bytes(2) / 2 / row_bytes.max(1);
        let rows = cached.min(trips / 2).clamp(FEWEST_ROWS, MOST_ROWS) / ROWS_PER_PACKING
            * ROWS_PER_PACKING;
        let rows = self.ask("rows in a block", nest).size(rows, ROWS_PER_PACKING);
        if row_bytes > MOST_BLOCK_BYTES / rows || !nest.is_parallel(&outer.level)? {
            return Ok(false);
        }
        let name = self.make_outermost(nest, &outer)?;
        // Rows of unknown number may fill just one block. So threads share the inside of longer ones.
        let is_known = outer.axis.iter().all(|(&own, &it)| self.profiles[own].bounds[it].is_some());
        let rows = if is_known || !self.wants_threads(nest) { rows } else { SHARED_ROWS };
        let (blocks, level) = (self.strip_mine(&name, rows)?, outer.level.tile(rows)?);
        self.run(format!("option {blocks} atomic"))?;
        let is_shared = is_known && self.takes_threads(nest, &level, trips / rows)?;
        if is_shared {
            self.run(format!("parallel {blocks}"))?;
        }
        self.remark_on_loop(
            nest,
            &outer.level,
            &format!("runs in blocks of {rows} rows, so that a temporary holds only those"),
        )?;

        let mut profiles = self.profiles.to_vec();
        outer
            .axis
            .iter()
            .for_each(|(&statement, &iterator)| profiles[statement].extents[iterator] = rows);
        let mut inner = Planner { profiles: &profiles, draft: self.draft.clone(), ..*self };
        inner.block_bytes = inner.largest_temporary(nest);
        let threaded = nest.threaded || is_shared;
        inner.plan(&Nest { parent: Some(blocks), threaded, ..nest.within(&level)? })?;
        self.draft = inner.draft;
        Ok(true)
    }

    fn largest_temporary(&self, nest: &Nest) -> i64 {
        let bytes = nest.parts.iter().flat_map(|part| {
            let profile = self.profile(part);
            let own = profile.accesses.iter().filter(|it| self.scop.arrays[it.array].temporary);
            own.map(|access| access.footprint(&part.open, &profile.extents))
        });
        bytes.max().unwrap_or(0)
    }
}
