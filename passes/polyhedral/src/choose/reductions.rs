//! Where the loops of a reduction go.
//!
//! A core that runs in order pays for each load and store of an accumulator. There the reduction
//! loops go innermost, and the vectorizer puts the loop round them in the lanes:
//!
//! ```text
//! for i, j: c[i, j] = 0                           for i, j:
//! for k, j, i: c[i, j] += a[i, k] * b[k, j]   =>    c[i, j] = 0
//!                                                   for k: c[i, j] += a[i, k] * b[k, j]
//! ```

use super::dot_products::FEWEST_COLUMNS;
use super::nest::{Loop, Nest, Part};
use super::plan::Planner;
use super::profile::Pattern;
use itertools::Itertools;
use polyhex_isl::Result;
use std::cmp::Reverse;

impl Planner<'_, '_> {
    /// The loops that choose a result, then those that update it, each in the order of memory.
    pub fn results_first(&self, nest: &Nest, loops: &[Loop]) -> Vec<Loop> {
        let accesses = nest
            .parts
            .iter()
            .flat_map(|part| self.profile(part).accesses.iter().map(move |own| (part, own)));
        let accesses = accesses.collect_vec();
        let stride = |&(part, access): &(&Part, &Pattern), along: &Loop| {
            access.strides[along.axis[&part.statement]]
        };
        let updates =
            |along: &Loop| accesses.iter().any(|own| own.1.writes && stride(own, along) == 0);
        let rank = |along: &Loop| {
            // An array that some of these loops use again and again is small, and matters little.
            let alike = || loops.iter().filter(|other| updates(other) == updates(along));
            let streams = accesses.iter().filter(|own| {
                !self.scop.arrays[own.1.array].temporary
                    && alike().all(|other| stride(own, other) != 0)
            });
            let least = streams.clone().map(|own| stride(own, along)).min();
            let written = streams.filter(|own| own.1.writes).map(|own| stride(own, along)).min();
            // A loop of one iteration must not stand between nests that could be fused.
            let is_unit = self.trips(&along.axis) == 1;
            // The planes of a colour image can share what they load, if they are innermost.
            let shares = |own: &(&Part, &Pattern)| {
                !own.1.writes && stride(own, along) == 0 && own.1.strides.contains(&1)
            };
            let is_plane = self.line_buffers
                && self.is_short(&along.axis)
                && accesses.iter().any(shares)
                && !accesses.iter().any(|own| stride(own, along) != 0 && self.is_row_factor(own));
            (
                updates(along),
                is_unit,
                is_plane,
                Reverse(least),
                self.is_short(&along.axis),
                Reverse(written),
            )
        };
        loops.iter().cloned().sorted_by_cached_key(rank).collect()
    }

    /// Whether the access is a factor of a sum that many neighbouring results share. The loops that
    /// move it are the rows of a product, however few, and stay outside its columns.
    fn is_row_factor(&self, &(part, access): &(&Part, &Pattern)) -> bool {
        let profile = self.profile(part);
        profile.write().is_some_and(|result| {
            let is_column = |&own: &usize| {
                result.varies(own) && !access.varies(own) && profile.extents[own] >= FEWEST_COLUMNS
            };
            let is_summed = |&own: &usize| !result.varies(own) && access.strides[own] == 1;
            part.open.iter().any(is_column) && part.open.iter().any(is_summed)
        })
    }

    /// Puts the loops of a reduction into one element in the order of memory, if its updates
    /// commute. Returns whether that changed anything.
    pub fn reorder_reduction(
        &mut self,
        nest: &Nest,
        loops: &[Loop],
        earlier: &[usize],
    ) -> Result<bool> {
        let [part] = &nest.parts[..] else { return Ok(false) };
        let is_one_element = |result: &Pattern| !part.open.iter().any(|&own| result.varies(own));
        if loops.len() < 2
            || loops.len() != part.open.len()
            || !self.is_reorderable_sum(part)
            || !self.profile(part).write().is_some_and(is_one_element)
        {
            return Ok(false);
        }
        let order = self
            .results_first(nest, loops)
            .iter()
            .map(|own| own.axis[&part.statement])
            .collect_vec();
        if order.is_sorted() {
            return Ok(false);
        }
        self.attempt_apart(nest, earlier, |this| {
            let names: Vec<_> =
                order.iter().map(|&own| this.loop_over(nest, part.statement, own)).try_collect()?;
            this.interchange(&names.iter().collect_vec()).map(|()| true)
        })
    }

    /// One nest starts or finishes, element by element, what the other accumulates in a register, and
    /// the two loops walk those elements alike.
    pub fn share_an_accumulator(&self, nests: [(&Nest, &Loop); 2]) -> bool {
        let serves = |(updating, along): (&Nest, &Loop), (other, other_along): (&Nest, &Loop)| {
            let updates_innermost = self.has_short_end(updating)
                || updating.parts.iter().any(|part| self.sums_in_registers(part.statement));
            updates_innermost
                && updating.parts.iter().cartesian_product(&other.parts).any(|(part, other)| {
                    let Some(result) =
                        self.profile(part).write().filter(|own| own.has_reuse(&part.open))
                    else {
                        return false;
                    };
                    let walked = result.driven_by(along.axis[&part.statement]).collect_vec();
                    let mut uses = self
                        .profile(other)
                        .accesses
                        .iter()
                        .filter(|own| own.array == result.array)
                        .peekable();
                    !walked.is_empty()
                        && uses.peek().is_some()
                        && uses.all(|own| {
                            !own.has_reuse(&other.open)
                                && own
                                    .driven_by(other_along.axis[&other.statement])
                                    .eq(walked.iter().copied())
                        })
                })
        };
        serves(nests[0], nests[1]) || serves(nests[1], nests[0])
    }
}
