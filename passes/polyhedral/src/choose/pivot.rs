//! A loop that is serial only because of one iteration becomes two parallel loops with that
//! iteration between them. The pivot is the iteration that overwrites what all iterations read.

use super::nest::{Loop, Nest};
use super::plan::Planner;
use crate::apply::accesses::access_name;
use crate::apply::splitting::{PIVOT_PHASES, round_pivot};
use polyhex_isl::{Result, Set};

/// A load, and the instances before, at and after the one that overwrites its element.
pub struct Pivot {
    load: String,
    phases: [Nest; 3],
}

impl Planner<'_, '_> {
    /// For the innermost loop `name`, so that both sides run in vectors.
    pub fn split_at_pivot(&mut self, nest: &Nest, only: &Loop, name: &str) -> Result<()> {
        let Some(pivot) = self.find_pivot(nest, only)? else { return Ok(()) };
        self.remark(nest, "split at the one iteration that the others depend on");
        for (name, _, is_side) in self.split(name, pivot)? {
            if is_side {
                self.run(format!("vectorize {name}"))?;
            }
        }
        Ok(())
    }

    /// For a loop over rows, so that threads can share the rows on either side.
    pub fn share_round_pivot(&mut self, nest: &Nest, outer: &Loop, name: &str) -> Result<bool> {
        if !self.wants_threads(nest) || nest.is_parallel(&outer.level)? {
            return Ok(false);
        }
        let Some(pivot) = self.find_pivot(nest, outer)? else { return Ok(false) };
        for (name, phase, is_side) in self.split(name, pivot)? {
            if is_side && self.takes_threads(&phase, &outer.level, self.trips(&outer.axis))? {
                self.share_among_threads(&name)?;
            }
            self.plan(&Nest { threaded: true, ..phase.inside(outer, &name)? })?;
        }
        Ok(true)
    }

    /// The loop of each phase that has instances, and whether it is a side rather than the pivot.
    fn split(&mut self, name: &str, pivot: Pivot) -> Result<Vec<(String, Nest, bool)>> {
        let names = PIVOT_PHASES.map(|suffix| self.copy_name(name, suffix));
        self.run(format!("pivot {name} {}", pivot.load))?;
        let phases = itertools::izip!(names, pivot.phases, [true, false, true]);
        Ok(phases.filter(|(name, ..)| self.draft.editor.find(name).is_ok()).collect())
    }

    pub fn find_pivot(&self, nest: &Nest, only: &Loop) -> Result<Option<Pivot>> {
        let [part] = &nest.parts[..] else { return Ok(None) };
        let (statement, iterator) =
            (&self.scop.statements[part.statement], only.axis[&part.statement]);
        let regular = self.profile(part).accesses.iter().enumerate().filter(|(_, own)| own.regular);
        let Some((_, write)) = regular.clone().find(|(_, own)| own.writes && own.varies(iterator))
        else {
            return Ok(None);
        };
        let time = [&part.outer[..], &[only.level.of(part.statement)?.clone()]].concat();
        for (read, _) in
            regular.filter(|(_, own)| own.array == write.array && !own.varies(iterator))
        {
            let Some([before, at, after]) = round_pivot(statement, read, &part.domain, &time)?
            else {
                continue;
            };
            let phase = |set: Set| nest.restricted(|_| Ok(set.clone()));
            let phases = [phase(before)?, phase(at)?, phase(after)?];
            let is_parallel = |phase: &Nest| phase.is_parallel(&only.level);
            if is_parallel(&phases[0])? && is_parallel(&phases[1])? && is_parallel(&phases[2])? {
                return Ok(Some(Pivot { load: access_name(statement, read), phases }));
            }
        }
        Ok(None)
    }
}
