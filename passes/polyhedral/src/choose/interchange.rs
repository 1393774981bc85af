//! Loop order: the loop with the cheapest strides goes innermost, and the rest keep their order.
//! Where two arrays want different innermost loops, those two loops are tiled.

use super::nest::{Axis, Loop, Nest, Part};
use super::plan::Planner;
use super::profile::Pattern;
use crate::apply::accesses::accesses_to;
use itertools::Itertools;
use polyhex_isl::Result;
use polyhex_target::Cost;

/// An access that takes each lane from another cache line costs as much as so many contiguous ones.
const SCATTERED_READ: f64 = 8.0;
const SCATTERED_WRITE: f64 = 10.0;
/// A serial loop runs several rows side by side, in scalars. That costs as much as so many contiguous
/// accesses, and strides then matter little.
const SERIAL: f64 = 5.0;
const SCATTERED_SCALAR: f64 = 3.0;
/// Strides up to this many elements are shuffles of contiguous loads.
const DENSE_STRIDE: i64 = 4;
const MAX_TAPS: i64 = 32;

impl Planner<'_, '_> {
    /// The source loops that are still open and that all statements are in, outermost first.
    pub fn shared_loops(&self, nest: &Nest) -> Vec<Loop> {
        let Some(first) = nest.parts.first() else { return Vec::new() };
        let shared = |&iterator: &usize| {
            let source_loop = self.profile(first).loops[iterator]?;
            let iterator_of = |part: &Part| {
                let counts = |&&own: &&usize| self.profile(part).loops[own] == Some(source_loop);
                Some((part.statement, *part.open.iter().find(counts)?))
            };
            nest.parts.iter().map(iterator_of).collect::<Option<Axis>>()
        };
        let with_level = |axis| Loop { level: nest.hyperplane(&axis), axis };
        first.open.iter().filter_map(shared).map(with_level).collect()
    }

    /// Chooses the outermost loop of statements that cannot be separated. `None` if they keep their
    /// source order, or have been planned as a whole.
    pub fn order_loops(&mut self, nest: &Nest, earlier: &[usize]) -> Result<Option<Loop>> {
        let mut candidates = self.shared_loops(nest);
        if self.reorder_reduction(nest, &candidates, earlier)? {
            return Ok(None);
        }
        let is_perfect = nest.parts.iter().all(|part| part.open.len() == candidates.len());
        let is_filter = is_perfect && nest.parts.iter().any(|part| self.is_filter(part));
        if let Some(order) = self.tile_order(nest, &candidates) {
            candidates = order;
        } else if !self.machine.target.is_out_of_order || is_filter {
            candidates.splice(..0, self.results_first(nest, &candidates).into_iter().take(1));
        } else if is_perfect && candidates.len() > 1 && !self.has_short_end(nest) {
            let mut best = (Cost::MAX, 0);
            for position in (0..candidates.len()).rev() {
                let cost = self.innermost_cost(nest, &candidates, position, best.0)?;
                if cost < best.0 {
                    best = (cost, position);
                }
            }
            let innermost = candidates.remove(best.1);
            if self.share_columns(nest, &candidates, &innermost, earlier)? {
                return Ok(None);
            }
            if let Some(position) = self.crossing_loop(nest, &innermost, &candidates) {
                let across = candidates.remove(position);
                if candidates.is_empty()
                    && self.ask("square tiles", nest).whether(true)
                    && self.attempt_apart(nest, earlier, |this| {
                        this.tile_transposition(nest, &across, &innermost)
                    })?
                {
                    return Ok(None);
                }
                candidates.push(across);
            }
            candidates.push(innermost);
        }
        let legal = candidates.into_iter().unique_by(|it| it.axis.clone()).filter_map(|it| {
            nest.permits(&it.level).map(|permits| permits.then_some(it)).transpose()
        });
        self.ask("loop order", nest).among(legal).transpose()
    }

    /// The innermost loops are few iterations, which the vectorizer unrolls where they are.
    pub fn has_short_end(&self, nest: &Nest) -> bool {
        self.shared_loops(nest).last().is_some_and(|last| self.is_short(&last.axis))
            || nest.parts.iter().any(|part| self.sums_a_window(part))
    }

    /// The statement is a filter, or its innermost loops are one.
    pub fn sums_a_window(&self, part: &Part) -> bool {
        let Some(result) = self.profile(part).write() else { return false };
        let last = part.open.iter().rposition(|&iterator| result.varies(iterator));
        self.is_filter(part)
            || last.is_some_and(|at| self.slides(part, part.open[at], &part.open[at + 1..]))
    }

    /// All its reduction dimensions, wherever their loops stand, make one small window.
    fn is_filter(&self, part: &Part) -> bool {
        let Some(result) = self.profile(part).write() else { return false };
        let window = part.open.iter().copied().filter(|&own| !result.varies(own)).collect_vec();
        let column = part.open.iter().find(|&&own| result.strides[own] == 1);
        column.is_some_and(|&column| self.slides(part, column, &window))
    }

    /// The iterators of `window` sum a few neighbours in rows that are dense along `column`.
    fn slides(&self, part: &Part, column: usize, window: &[usize]) -> bool {
        let profile = self.profile(part);
        let taps =
            window.iter().try_fold(1i64, |taps, &sum| taps.checked_mul(profile.bounds[sum]?));
        let is_dense = profile.accesses.iter().all(|access| access.strides[column] <= DENSE_STRIDE);
        let slides = |access: &Pattern| {
            let moves =
                |subscript: &Vec<i64>| part.open.iter().filter(|&&i| subscript[i] != 0).count();
            access.varies(column)
                && access.coefficients.iter().any(|subscript| moves(subscript) > 1)
        };
        taps.is_some_and(|taps| (2..=MAX_TAPS).contains(&taps))
            && is_dense
            && profile.accesses.iter().any(slides)
    }

    /// Dependences are looked at only if the strides cost less than `to_beat`.
    fn innermost_cost(
        &self,
        nest: &Nest,
        all: &[Loop],
        chosen: usize,
        to_beat: Cost,
    ) -> Result<Cost> {
        if self.is_short(&all[chosen].axis) {
            return Ok(Cost::MAX);
        }
        let contiguous = self.machine.target.costs.whole_access.unaligned;
        let (mut cost, mut serial_cost) = (Cost::ZERO, contiguous * SERIAL);
        for (&statement, &iterator) in &all[chosen].axis {
            for access in &self.profiles[statement].accesses {
                let own = match access.strides[iterator] {
                    _ if self.lays_out(nest, access.array) => 0.0,
                    stride if stride <= DENSE_STRIDE => stride as f64,
                    _ if access.writes => SCATTERED_WRITE,
                    _ => SCATTERED_READ,
                };
                cost += contiguous * own;
                serial_cost += contiguous * own.min(SCATTERED_SCALAR);
            }
        }
        if cost.min(serial_cost) >= to_beat {
            return Ok(cost);
        }
        let reduces = |part: &Part| self.reduces_in_lanes(part, all[chosen].axis[&part.statement]);
        if nest.parts.iter().all(reduces) {
            return Ok(cost + contiguous);
        }
        let mut others = all.iter().enumerate().filter(|&(position, _)| position != chosen);
        let row = others.try_fold(nest.clone(), |nest, (_, other)| nest.within(&other.level))?;
        Ok(if row.is_parallel(&all[chosen].level)? { cost } else { serial_cost })
    }

    /// Whether `array` is a temporary whose layout follows from the nest's loops: the nest is the
    /// first to fill it, or keeps only a few of its elements at a time.
    fn lays_out(&self, nest: &Nest, array: usize) -> bool {
        let first = accesses_to(self.scop, array).next().map(|(statement, ..)| statement);
        let is_small = |part: &Part| {
            let mut own = self.profile(part).accesses.iter().filter(|it| it.array == array);
            own.all(|it| it.has_reuse(&part.open))
        };
        self.scop.arrays[array].temporary
            && (first.is_some_and(|it| nest.part(it).is_some()) || nest.parts.iter().all(is_small))
    }

    /// The loop along which an access is contiguous that `innermost` takes across cache lines.
    fn crossing_loop(&self, nest: &Nest, innermost: &Loop, others: &[Loop]) -> Option<usize> {
        if self.order_only || nest.tiled || self.footprint(nest) <= self.machine.cache_bytes(1) {
            return None;
        }
        others.iter().position(|other| {
            let crosses = |(statement, &along): (&usize, &usize)| {
                self.profiles[*statement].accesses.iter().any(|access| {
                    let step = access.strides[innermost.axis[statement]];
                    let is_real = !self.scop.arrays[access.array].temporary;
                    is_real
                        && access.strides[along] == 1
                        && step >= self.machine.line(access.element_bytes)
                })
            };
            !self.is_short(&other.axis) && other.axis.iter().any(crosses)
        })
    }

    fn tile_transposition(&mut self, nest: &Nest, across: &Loop, along: &Loop) -> Result<bool> {
        if !nest.within(&across.level)?.is_parallel(&along.level)?
            || !nest.permits(&across.level)?
            || !nest.permits(&along.level)?
        {
            return Ok(false);
        }
        let accesses = nest.parts.iter().flat_map(|part| &self.profile(part).accesses);
        let bytes = accesses.map(|access| access.element_bytes).max().unwrap_or(1);
        // A strip crosses no more lines than a cache set holds, whatever the stride.
        let strip = self.ask("columns in a strip", nest).size(8, 2);
        let block = 4 * self.machine.line(bytes).max(strip);
        let block = self.ask("side of a tile", nest).size(block, strip);
        let rows = self.make_outermost(nest, across)?;
        let row = nest.inside(across, &rows)?;
        let columns = self.make_outermost(&row, along)?;
        self.plan(&row.inside(along, &columns)?)?;
        let [blocks, row_blocks, strips] = [
            self.strip_mine(&columns, block)?,
            self.strip_mine(&rows, block)?,
            self.strip_mine(&columns, strip)?,
        ];
        self.interchange(&[&blocks, &row_blocks, &strips, &rows, &columns])?;
        self.run(format!("rebase {columns}"))?;
        self.run(format!("vectorize {columns}={strip}"))?;
        if self.takes_threads(nest, &along.level.tile(block)?, self.trips(&along.axis) / block)? {
            self.share_among_threads(&blocks)?;
        }
        self.remark(
            nest,
            format!("tiled {block}x{block}: its arrays are walked in different orders"),
        );
        Ok(true)
    }
}
