//! Plans the loops from the outside in.
//!
//! At each depth the statements are split as far as their dependences allow. Each group either has
//! a structure that is tiled as a whole, or offers one loop. Neighbours whose loops walk the same
//! data are fused again, and the same is done inside each loop.

use super::contraction::Contraction;
use super::machine::Machine;
use super::nest::{Axis, Loop, Nest, Part};
use super::oracle::Oracle;
use super::profile::Profile;
use super::tile_shapes::SumTile;
use crate::apply::editor::Editor;
use crate::apply::hyperplane::Hyperplane;
use crate::apply::window::Window;
use crate::model::Scop;
use itertools::Itertools;
use polyhex_isl::{Dim, Result};

pub struct Planner<'a, 'c> {
    pub scop: &'a Scop<'c>,
    pub machine: &'a Machine,
    pub oracle: &'a Oracle,
    pub profiles: &'a [Profile],
    /// By statement.
    pub tiles: &'a [Option<SumTile>],
    /// Only split, fuse and interchange loops, and leave all else to the vectorizer.
    pub order_only: bool,
    /// Even so, fuse the stages of a pipeline over windows of rows.
    pub line_buffers: bool,
    /// What a temporary may take in any case, inside a [block of rows](super::row_blocks).
    pub block_bytes: i64,
    pub draft: Draft,
}

/// What has been decided so far.
#[derive(Clone)]
pub struct Draft {
    /// It has the script, and the loops as the script leaves them.
    pub editor: Editor,
    /// The arrays that have been chosen for a window.
    pub windowed: Vec<usize>,
    /// Whether the stages of a pipeline have come to share a loop over rows.
    pub shares_rows: bool,
    /// What was done, by statement and, where it concerns one loop, by iterator.
    pub remarks: Vec<(usize, Option<usize>, String)>,
}

impl Draft {
    pub fn new(editor: Editor) -> Self {
        Self { editor, windowed: Vec::new(), shares_rows: false, remarks: Vec::new() }
    }
}

/// Statements that run together, before the next stage starts.
pub struct Stage {
    pub statements: Vec<usize>,
    /// Their outermost loop. `None` if nothing is left to plan.
    pub outer: Option<Loop>,
}

impl Planner<'_, '_> {
    /// `nest` is all that its parent holds.
    pub fn plan(&mut self, nest: &Nest) -> Result<()> {
        let stages = self.stages(nest)?;
        self.arrange(nest, &stages.iter().map(|stage| stage.statements.clone()).collect_vec())?;
        for Stage { statements, outer } in stages {
            if let Some(outer) = outer {
                let part = nest.only(&statements);
                let name = self.make_outermost(&part, &outer)?;
                self.plan_loop(&part, &outer, &name)?;
            }
        }
        Ok(())
    }

    pub fn stages(&mut self, nest: &Nest) -> Result<Vec<Stage>> {
        let (mut stages, mut earlier) = (Vec::<Stage>::new(), Vec::new());
        for statements in nest.components(&self.bonds(nest)) {
            let component = nest.only(&statements);
            if component.depth() == 0 {
                let alone = component.components(&[]).into_iter();
                stages.extend(alone.map(|statements| Stage { statements, outer: None }));
            } else {
                let stage = Stage { outer: self.outer_loop(&component, &earlier)?, statements };
                stages.push(stage);
                // A consumer may be all that links two producers. Threads meet after each stage.
                let goes_back = self.line_buffers || !self.order_only && self.wants_threads(nest);
                while let [.., last, next] = &mut stages[..]
                    && self.fuse(nest, last, next)?
                {
                    stages.pop();
                    if !goes_back {
                        break;
                    }
                }
            }
            earlier.extend(component.statements());
        }
        Ok(stages)
    }

    /// `None` if a strategy has planned the whole nest, or if it keeps its source order.
    fn outer_loop(&mut self, nest: &Nest, earlier: &[usize]) -> Result<Option<Loop>> {
        if !self.order_only && !nest.tiled && self.tile_in(nest).is_none() {
            if nest.parts.iter().any(|part| self.passing_result(nest, part).is_some())
                && self.ask("blocks of rows", nest).whether(true)
                && self.attempt_apart(nest, earlier, |this| this.block_rows(nest))?
            {
                return Ok(None);
            }
            if let Some(contraction) = Contraction::find(self, nest)
                && self.ask("cache blocks", nest).whether(true)
            {
                if let Some(spare) = self.spare_loop(nest, &contraction)? {
                    return Ok(Some(spare));
                }
                if let Some(blocking) = self.blocking(nest, &contraction)?
                    && self.attempt_apart(nest, earlier, |this| {
                        this.tile_registers(nest, &contraction, &blocking).map(|()| true)
                    })?
                {
                    return Ok(None);
                }
            }
            if self.is_repeated_stencil(nest)?
                && self.ask("time skewing", nest).whether(true)
                && self.attempt_apart(nest, earlier, |this| this.tile_time(nest))?
            {
                return Ok(None);
            }
        }
        self.order_loops(nest, earlier)
    }

    /// Attempts a strategy for all loops of `nest`, once it shares none with the statements that run
    /// `earlier` or later.
    pub fn attempt_apart(
        &mut self,
        nest: &Nest,
        earlier: &[usize],
        strategy: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        self.attempt(|this| {
            this.separate(nest, &[earlier.to_vec(), nest.statements()])?;
            strategy(this)
        })
    }

    /// `outer` is the nest's outermost loop, and is called `name`.
    fn plan_loop(&mut self, nest: &Nest, outer: &Loop, name: &str) -> Result<()> {
        let inside = nest.inside(outer, name)?;
        let has_windows = match self.order_only {
            true => self.has_line_buffers(nest),
            false => inside.depth() > 0,
        };
        let windows =
            if has_windows { self.choose_windows(nest, outer, name)? } else { Vec::new() };
        if inside.depth() == 0 {
            self.plan(&inside)?;
            self.plan_innermost(nest, outer, name)?;
            return self.slide(&windows, false);
        }
        if self.line_buffers && !windows.is_empty() {
            self.share_rows(name)?;
        }
        // A strip of rows would not fit a window that holds only the rows between two stages.
        if windows.iter().any(|window| window.rows > 1) {
            if self.attempt(|this| this.overlap_tiles(nest, outer, name, &windows))? {
                return Ok(());
            }
        } else if !self.order_only && self.plan_in_strips(nest, outer, name, &inside, &windows)? {
            return self.slide(&windows, false);
        }
        let is_shared = self.takes_threads(nest, &outer.level, self.trips(&outer.axis))?;
        if is_shared {
            self.share_outer(outer, name, &inside)?;
        }
        let inside = Nest { threaded: nest.threaded || is_shared, ..inside };
        // Iterations that run together cannot share a window.
        match is_shared || windows.iter().any(|window| !self.is_scalar(window.array)) {
            true => self.plan(&inside)?,
            false => self.plan_marked(nest, outer, name, &inside)?,
        }
        self.slide(&windows, false)
    }

    /// Whether several iterations of `outer` have come to run together: in a tile of sums, or jammed.
    fn plan_in_strips(
        &mut self,
        nest: &Nest,
        outer: &Loop,
        name: &str,
        inside: &Nest,
        windows: &[Window],
    ) -> Result<bool> {
        if self.plan_tile_loop(nest, outer, name, windows)? {
            return Ok(true);
        }
        let awaits_column =
            self.tile_in(nest).is_some_and(|(part, tile)| part.open.contains(&tile.column));
        Ok(!awaits_column
            && inside.depth() == 1
            && (self.attempt(|this| this.jam(nest, outer, name, inside))?
                || self.attempt(|this| this.share_round_pivot(nest, outer, name))?))
    }

    fn plan_innermost(&mut self, nest: &Nest, only: &Loop, name: &str) -> Result<()> {
        if !self.order_only && !nest.is_parallel(&only.level)? {
            let commands = self.draft.editor.script.len();
            self.split_at_pivot(nest, only, name)?;
            let is_split = self.draft.editor.script.len() > commands;
            return if is_split { Ok(()) } else { self.mark_innermost(nest, only, name, None) };
        }
        // A very short loop is better unrolled, with a loop further out in the lanes.
        if self.is_short(&only.axis) {
            return self.mark_innermost(nest, only, name, None);
        }
        self.share_innermost(nest, only, name)?;
        let best = (!self.order_only).then(|| format!("vectorize {name}"));
        self.mark_innermost(nest, only, name, best)
    }

    pub fn profile(&self, part: &Part) -> &Profile {
        &self.profiles[part.statement]
    }

    /// Roughly how many instances there are.
    pub fn work(&self, part: &Part) -> i64 {
        let extents = &self.profile(part).extents;
        part.open.iter().map(|&iterator| extents[iterator]).fold(1, i64::saturating_mul)
    }

    /// The first of the deepest statements with the most instances.
    pub fn heaviest<'n>(&self, nest: &'n Nest) -> Option<&'n Part> {
        nest.parts.iter().rev().max_by_key(|part| (part.open.len(), self.work(part)))
    }

    pub fn trips(&self, axis: &Axis) -> i64 {
        let extent =
            |(&statement, &iterator): (&usize, &usize)| self.profiles[statement].extents[iterator];
        axis.iter().map(extent).max().unwrap_or(1)
    }

    /// Known to have too few iterations to be worth a vector.
    pub fn is_short(&self, axis: &Axis) -> bool {
        self.trips(axis) <= 4
    }

    /// The bytes that the nest touches.
    pub fn footprint(&self, nest: &Nest) -> i64 {
        let mut by_array = vec![0; self.scop.arrays.len()];
        for part in &nest.parts {
            let profile = self.profile(part);
            for access in &profile.accesses {
                let bytes = access.footprint(&part.open, &profile.extents);
                by_array[access.array] = bytes.max(by_array[access.array]);
            }
        }
        by_array.into_iter().fold(0, i64::saturating_add)
    }

    pub fn remark(&mut self, nest: &Nest, text: impl Into<String>) {
        if let Some(part) = self.heaviest(nest) {
            self.draft.remarks.push((part.statement, None, text.into()));
        }
    }

    /// At the outermost source loop that `level` counts.
    pub fn remark_on_loop(&mut self, nest: &Nest, level: &Hyperplane, text: &str) -> Result<()> {
        if let Some(part) = self.heaviest(nest) {
            let value = level.of(part.statement)?;
            let counts = |&iterator: &usize| value.involves_dims(Dim::In, iterator, 1) == Ok(true);
            let iterator = part.open.iter().copied().find(counts);
            self.draft.remarks.push((part.statement, iterator, text.into()));
        }
        Ok(())
    }
}
