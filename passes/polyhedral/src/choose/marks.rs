//! Lanes, interleaving and unrolling for the loops that no strategy has planned.
//!
//! The first choice is to leave them to the vectorizer, which can price them. The others overrule it.

use super::nest::{Loop, Nest};
use super::plan::Planner;
use itertools::Itertools;
use polyhex_isl::Result;

/// A longer loop is unrolled only in part.
const MOST_UNROLLED: i64 = 32;

impl Planner<'_, '_> {
    /// `only` is the nest's one loop, and is called `name`. `best` is the command that it should get.
    pub fn mark_innermost(
        &mut self,
        nest: &Nest,
        only: &Loop,
        name: &str,
        best: Option<String>,
    ) -> Result<()> {
        let mut others = Vec::new();
        if self.oracle.is_searching() {
            let is_parallel = nest.is_parallel(&only.level)?;
            let reduces = |part| self.reduces_in_lanes(part, only.axis[&part.statement]);
            if !self.is_in_lanes(nest) && (is_parallel || nest.parts.iter().all(reduces)) {
                others = self.widths(nest, only, name);
            }
            let parts =
                [2, 4].into_iter().filter(|&by| !is_parallel && 2 * by <= self.trips(&only.axis));
            let unrolled = self.unrolled(only, name).into_iter();
            let unrolled = unrolled.chain(parts.map(|by| format!("unroll {name}={by}")));
            others = others.into_iter().interleave(unrolled).collect();
        }
        let ranked = [best].into_iter().chain(others.into_iter().map(Some)).unique();
        self.ask("inner loop", nest).among(ranked).flatten().map_or(Ok(()), |it| self.run(it))
    }

    /// Plans `inside`, which is the body of `outer`, and marks that loop, which is called `name`.
    pub fn plan_marked(
        &mut self,
        nest: &Nest,
        outer: &Loop,
        name: &str,
        inside: &Nest,
    ) -> Result<()> {
        let (mut widths, mut others) = (Vec::new(), Vec::from_iter(self.unrolled(outer, name)));
        if self.oracle.is_searching()
            && !self.is_in_lanes(nest)
            && nest.is_parallel(&outer.level)?
        {
            widths = self.widths(nest, outer, name);
            let copies = [2, 4, 8, 3, 6].into_iter().filter(|&it| it <= self.trips(&outer.axis));
            others.extend(copies.map(|copies| format!("interleave {name}={copies}")));
        }
        let or_none =
            |commands: Vec<String>| [None].into_iter().chain(commands.into_iter().map(Some));
        if let Some(command) =
            self.ask("lanes of an outer loop", nest).among(or_none(widths)).flatten()
        {
            self.run(command)?;
            return self.plan_in_lanes(inside);
        }
        self.plan(inside)?;
        self.ask("unrolling", nest)
            .among(or_none(others))
            .flatten()
            .map_or(Ok(()), |it| self.run(it))
    }

    /// Plans the body of a loop that has the lanes.
    pub fn plan_in_lanes(&mut self, inside: &Nest) -> Result<()> {
        let before = std::mem::replace(&mut self.order_only, true);
        let planned = self.plan(&Nest { tiled: true, ..inside.clone() });
        self.order_only = before;
        planned
    }

    fn is_in_lanes(&self, nest: &Nest) -> bool {
        self.order_only && nest.tiled
    }

    /// The commands that give the loop lanes: any number, or whole registers of the elements that it walks.
    fn widths(&self, nest: &Nest, along: &Loop, name: &str) -> Vec<String> {
        let strides = nest.parts.iter().flat_map(|part| {
            let iterator = along.axis[&part.statement];
            self.profile(part).accesses.iter().filter(move |it| it.strides[iterator] != 0)
        });
        let sizes = strides.map(|it| it.element_bytes).minmax().into_option();
        let Some((narrow, wide)) = sizes.filter(|_| !self.is_short(&along.axis)) else {
            return Vec::new();
        };
        let [most, fewest] = [narrow, wide].map(|bytes| self.machine.lanes(bytes));
        let widths = [2 * most, most, 4 * most, fewest, most / 2, 8 * fewest].into_iter().unique();
        let widths = widths.filter(|&lanes| lanes > 1 && lanes / 2 < self.trips(&along.axis));
        let fixed = widths.map(|lanes| format!("vectorize {name}={lanes}"));
        [format!("vectorize {name}")].into_iter().chain(fixed).collect()
    }

    fn unrolled(&self, along: &Loop, name: &str) -> Option<String> {
        let is_few = |(&statement, &iterator): (&usize, &usize)| {
            self.profiles[statement].bounds[iterator]
                .is_some_and(|it| (2..=MOST_UNROLLED).contains(&it))
        };
        along.axis.iter().all(is_few).then(|| format!("unroll {name}"))
    }
}
