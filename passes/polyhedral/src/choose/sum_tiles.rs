//! Sums that stay in vector registers from their first term to their last.
//!
//! ```text
//! for i: for j: { s = bias[j]; for k: s += a[i, k] * b[k, j]; c[i, j] = relu(s) }
//!     =>    interleave i=6; vectorize j=64
//! ```
//!
//! What starts and finishes a sum then runs in the tile too. That suits filters, pairwise sums, and
//! products whose vectors need no [packing](super::register_tile), since they lie close together.

use super::nest::{Loop, Nest, Part};
use super::plan::Planner;
use super::profile::Profile;
use super::tile_shapes::SumTile;
use crate::apply::window::Window;
use itertools::Itertools;
use polyhex_isl::Result;

impl SumTile {
    /// Whether a statement that shares the sums of `statement` takes their columns one after the
    /// other, as the search for the least of them does. The vectorizer then finds lanes in a loop
    /// further out, which must not be the one on threads. So the rows stay outermost, for those.
    pub fn has_serial_user(
        &self,
        nest: &Nest,
        profiles: &[Profile],
        statement: usize,
    ) -> Result<bool> {
        let own = &profiles[statement];
        let is_sum = |array| own.accesses.iter().any(|it| it.writes && it.array == array);
        for part in &nest.parts {
            let profile = &profiles[part.statement];
            let column = profile.loops.iter().position(|&it| it == own.loops[self.column]);
            let Some(column) =
                column.filter(|_| profile.accesses.iter().any(|it| is_sum(it.array)))
            else {
                continue;
            };
            let level = |iterator| nest.hyperplane(&[(part.statement, iterator)].into());
            let alone = nest.only(&[part.statement]);
            let row = (0..column).try_fold(alone, |row, outer| row.within(&level(outer)))?;
            if part.statement != statement && !row.is_parallel(&level(column))? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Planner<'_, '_> {
    /// The statement that decides the order of the nest's loops, if it has a tile.
    pub fn tile_in<'n>(&self, nest: &'n Nest) -> Option<(&'n Part, &SumTile)> {
        let part = self.heaviest(nest)?;
        Some((part, self.tiles[part.statement].as_ref()?))
    }

    /// Whether the loops that update a result of `statement` go innermost.
    pub fn sums_in_registers(&self, statement: usize) -> bool {
        !self.machine.target.is_out_of_order || self.tiles[statement].is_some()
    }

    /// `loops` in the order that the nest's tile needs.
    pub fn tile_order(&self, nest: &Nest, loops: &[Loop]) -> Option<Vec<Loop>> {
        let (part, tile) = self.tile_in(nest)?;
        let rank = |along: &Loop| {
            let iterator = along.axis[&part.statement];
            let is_inside = self.is_short(&along.axis) && iterator > tile.column;
            match tile.rows.iter().position(|&(row, _)| row == iterator) {
                _ if tile.summed.contains(&iterator) => (5, iterator),
                _ if iterator == tile.column => (3, 0),
                Some(position) => (2, position),
                None if is_inside || self.trips(&along.axis) == 1 => (4, 0),
                None => (usize::from(!tile.panels.contains(&iterator)), 0),
            }
        };
        Some(self.results_first(nest, loops).into_iter().sorted_by_key(rank).collect())
    }

    /// Plans `outer`, which is called `name`, if it is a row or the column of the nest's tile.
    pub fn plan_tile_loop(
        &mut self,
        nest: &Nest,
        outer: &Loop,
        name: &str,
        windows: &[Window],
    ) -> Result<bool> {
        let Some((part, tile)) = self.tile_in(nest).map(|(part, tile)| (part, tile.clone())) else {
            return Ok(false);
        };
        let iterator = outer.axis[&part.statement];
        let is_column = iterator == tile.column;
        let row = tile.rows.iter().find(|&&(row, _)| row == iterator);
        let Some(size) = row.map(|&(_, copies)| copies).or(is_column.then_some(tile.lanes)) else {
            return Ok(false);
        };
        if !part.open.contains(&tile.column) || !nest.is_parallel(&outer.level)? {
            return Ok(false);
        }
        let strips = self.trips(&outer.axis) / size;
        let is_shared =
            !tile.packs && self.takes_threads(nest, &outer.level.tile(size)?, strips)?;
        if is_shared {
            self.share_strips(name, size)?;
        } else if !is_column && windows.iter().any(|window| !self.is_scalar(window.array)) {
            // The rows of a tile run together, so a window holds one strip of them.
            self.strip_mine(name, size)?;
        }
        let inside = Nest { threaded: nest.threaded || is_shared, ..nest.inside(outer, name)? };
        if !is_column {
            self.run(format!("interleave {name}={size}"))?;
            return self.plan(&inside).map(|()| true);
        }
        // The vectorizer splits borders off only where it may choose the lanes.
        let lanes = if tile.has_borders { String::new() } else { format!("={size}") };
        self.run(format!("vectorize {name}{lanes}"))?;
        let rows: i64 = tile.rows.iter().map(|&(_, copies)| copies).product();
        self.remark(nest, format!("its sums stay in registers, in tiles of {rows}x{size}"));
        self.plan_in_lanes(&inside).map(|()| true)
    }
}
