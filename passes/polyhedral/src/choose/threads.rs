//! Which loops run on threads.

use super::nest::{Loop, Nest, Part};
use super::plan::Planner;
use crate::apply::hyperplane::Hyperplane;
use polyhex_isl::Result;
use polyhex_target::Cost;

/// The guess for one instance of a statement, most of which run in vectors.
const INSTANCE: Cost = Cost::cycles(0.5);
/// Iterations of a light innermost loop that a thread takes at a time.
const LIGHT_STRIP: i64 = 4096;
/// The vectorizer gives a loop at most so many lanes, unless they are narrow integers.
const MOST_LANES: i64 = 64;

impl Planner<'_, '_> {
    /// The loop is parallel, divides evenly enough and has the work to pay for threads. Remarks on it.
    pub fn takes_threads(&mut self, nest: &Nest, level: &Hyperplane, trips: i64) -> Result<bool> {
        let pays = self.wants_threads(nest)
            && self.machine.divides_evenly(trips)
            && nest.is_parallel(level)?;
        if pays {
            self.remark_on_loop(nest, level, "runs on several threads")?;
        }
        Ok(pays)
    }

    pub fn wants_threads(&self, nest: &Nest) -> bool {
        let weighted = |part| self.work(part).saturating_mul(self.profile(part).weight);
        let work = nest.parts.iter().map(weighted).fold(0, i64::saturating_add);
        !nest.threaded
            && !nest.tiled
            && self.machine.threads > 1
            && (self.is_open_ended(nest) || self.pays_for_threads(work))
    }

    pub fn pays_for_threads(&self, instances: i64) -> bool {
        self.machine.threads > 1 && INSTANCE * instances as f64 >= self.machine.target.costs.fork
    }

    /// Whether the nest runs once, at sizes that are not known. OpenMP's loops test their work at run time.
    fn is_open_ended(&self, nest: &Nest) -> bool {
        let is_open =
            |part: &Part| part.outer.is_empty() && self.profile(part).bounds.contains(&None);
        self.machine.target.has_threads && nest.parts.iter().any(is_open)
    }

    /// Gives strips of an innermost loop to threads, if that pays.
    pub fn share_innermost(&mut self, nest: &Nest, only: &Loop, name: &str) -> Result<()> {
        let weight: i64 = nest.parts.iter().map(|part| self.profile(part).weight).sum();
        let size = LIGHT_STRIP >> weight.ilog2().min(6);
        let strips = match self.is_open_ended(nest) {
            true => self.machine.threads,
            false => self.trips(&only.axis) / size,
        };
        match self.takes_threads(nest, &only.level.tile(size)?, strips)? {
            true => self.share_strips(name, size),
            false => Ok(()),
        }
    }

    /// Gives an outer loop to threads. OpenMP's loop cannot be in the lanes, so where the loops `inside`
    /// are short and serial, threads take strips that can.
    pub fn share_outer(&mut self, outer: &Loop, name: &str, inside: &Nest) -> Result<()> {
        let size = (self.trips(&outer.axis) / (16 * self.machine.threads)).min(LIGHT_STRIP);
        if self.machine.target.has_threads && size >= MOST_LANES && self.lacks_lanes(inside)? {
            self.share_strips(name, 1 << size.ilog2())
        } else {
            self.share_among_threads(name)
        }
    }

    fn lacks_lanes(&self, nest: &Nest) -> Result<bool> {
        let Some(part) = self.heaviest(nest) else { return Ok(false) };
        let alone = nest.only(&[part.statement]);
        let mut bounds = part.open.iter().map(|&iterator| self.profile(part).bounds[iterator]);
        let count = bounds.try_fold(1, |count, bound| i64::checked_mul(count, bound?));
        for inner in self.shared_loops(&alone) {
            if !self.is_short(&inner.axis) && alone.is_parallel(&inner.level)? {
                return Ok(false);
            }
        }
        Ok(count.is_some_and(|count| count <= LIGHT_STRIP))
    }

    pub fn share_strips(&mut self, name: &str, size: i64) -> Result<()> {
        let strips = self.strip_mine(name, size)?;
        self.share_among_threads(&strips)
    }
}
