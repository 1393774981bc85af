//! Which neighbouring stages share a loop.

use super::nest::{Loop, Nest, Part};
use super::plan::{Planner, Stage};
use crate::apply::hyperplane::Hyperplane;
use crate::apply::window::is_local;
use crate::privatize::affordable_dimensions;
use polyhex_isl::{Dim, Result};

/// The most iterations by which a consumer may trail its producer.
const MAX_SHIFT: i64 = 64;
/// Beyond this many statements from different loops, a fused loop costs more than it saves.
const MAX_STATEMENTS: usize = 24;

/// The most by which one stage may be finer than another, as in a pyramid of images.
const MAX_STEP: i64 = 16;

/// A loop that counts `scale` per iteration moves `step` elements along a dimension of an array.
#[derive(Clone, Copy)]
struct Walk {
    array: usize,
    dimension: usize,
    step: i64,
    scale: i64,
    bytes: i64,
}

/// Two loops walk the same dimension of one array.
struct Link {
    array: usize,
    /// By what to multiply the earlier and the later loop, so that they advance alike.
    steps: (i64, i64),
    bytes: i64,
    temporary: bool,
}

impl Planner<'_, '_> {
    /// Statements that must not be separated, because a temporary that they share would then need
    /// far more memory than the source uses.
    pub fn bonds(&self, nest: &Nest) -> Vec<Vec<usize>> {
        let arrays = &self.scop.arrays;
        let real_bytes = |part: &Part| {
            let profile = self.profile(part);
            let all: Vec<usize> = (0..profile.extents.len()).collect();
            let real = profile.accesses.iter().filter(|access| !arrays[access.array].temporary);
            real.map(|access| access.footprint(&all, &profile.extents)).max().unwrap_or(0)
        };
        let affordable = nest.parts.iter().map(real_bytes).max().unwrap_or(0).saturating_mul(2);
        let passing =
            Vec::from_iter(nest.parts.iter().filter_map(|part| self.passing_result(nest, part)));
        let bond = |array: usize| {
            let mut users = Vec::new();
            let (mut bytes, mut is_reused, mut is_updated) = (0, false, false);
            for part in &nest.parts {
                let profile = self.profile(part);
                for access in profile.accesses.iter().filter(|access| access.array == array) {
                    users.push(part.statement);
                    bytes = bytes.max(access.footprint(&part.open, &profile.extents));
                    is_reused |= access.has_reuse(&part.open);
                    is_updated |= access.writes
                        && access.has_reuse(&part.open)
                        && self.sums_in_registers(part.statement);
                }
            }
            users.dedup();
            let innermost = |&statement: &usize| self.profiles[statement].loops.last();
            let in_one_body =
                users.windows(2).all(|pair| innermost(&pair[0]) == innermost(&pair[1]));
            let is_large = bytes
                > affordable.max(self.machine.cache_bytes(2)).max(self.block_bytes)
                || self.is_oversized(array)
                || passing.contains(&array);
            // An accumulator stays in a register as long as its users have a loop in common.
            let is_accumulator = is_updated && !self.shared_loops(&nest.only(&users)).is_empty();
            (is_large || (in_one_body && !is_reused) || is_accumulator).then_some(users)
        };
        (0..arrays.len()).filter(|&array| arrays[array].temporary).filter_map(bond).collect()
    }

    /// Whether the array is a scratch array that was made private only so that threads can share its loop.
    fn is_oversized(&self, array: usize) -> bool {
        let shape = &self.scop.arrays[array].shape;
        let known = shape.iter().flatten().copied().reduce(i64::saturating_mul);
        shape.len() > affordable_dimensions(self.scop, known.or(self.is_scalar(array).then_some(1)))
    }

    /// Adds `next` to the loop of `stage`, if that is legal and pays.
    pub fn fuse(&self, nest: &Nest, stage: &mut Stage, next: &Stage) -> Result<bool> {
        let (Some(first), Some(second)) = (&stage.outer, &next.outer) else {
            return Ok(false);
        };
        let statements = [&stage.statements[..], &next.statements].concat();
        let (before, after) = (nest.only(&stage.statements), nest.only(&next.statements));
        let both = nest.only(&statements);
        let link = self.link(&before, first, &after, second);
        let in_one_loop = self.share_a_source_loop(first, second);
        let is_innermost = [before.depth() == 1, after.depth() == 1];

        let is_worth_it = |link: &Link| match is_innermost {
            _ if !self.order_only => {
                // Rows of a local array can stay in the first cache, and overlap the stages' traffic.
                let is_rows = is_innermost == [false; 2] && is_local(self.scop, link.array);
                let cached = if is_rows {
                    self.machine.cache_bytes(1)
                } else {
                    self.machine.cache_bytes(2) / 2
                };
                link.bytes > cached && (is_innermost[0] == is_innermost[1] || link.temporary)
            }
            [true, true] => self.has_line_buffers(nest) && self.feeds_directly(&before, &after),
            _ => self.wants_line_buffer(nest, link.array, link.bytes, self.trips(&second.axis)),
        };
        let saves_traffic = statements.len() <= MAX_STATEMENTS
            && !nest.tiled
            && link.as_ref().is_some_and(is_worth_it);
        let is_in_order = !self.machine.target.is_out_of_order;
        let stays_together = in_one_loop
            && (is_in_order || link.is_some() || is_innermost[0] == is_innermost[1])
            || self.share_an_accumulator([(&before, first), (&after, second)]);
        let is_wanted = saves_traffic || stays_together;
        let may_be_tried = self.oracle.is_searching() && (in_one_loop || link.is_some());
        if !is_wanted && !may_be_tried {
            return Ok(false);
        }
        let is_scaled = first.axis.keys().any(|&statement| scale(first, statement) != 1);
        let steps = link.filter(|_| !in_one_loop || is_scaled).map_or((1, 1), |link| link.steps);
        let Some((level, shift)) = align(&both, first, second, steps)? else { return Ok(false) };

        let was_parallel = || -> Result<_> {
            Ok([before.is_parallel(&first.level)?, after.is_parallel(&second.level)?])
        };
        let pays = if is_innermost == [true; 2] {
            shift == 0
                && steps == (1, 1)
                && (was_parallel()? == [false; 2] || both.is_parallel(&level)?)
        } else if is_in_order && is_innermost.contains(&true) {
            // A statement with no other loop must not lose its lanes.
            !was_parallel()?[usize::from(is_innermost[1])] || both.is_parallel(&level)?
        } else if self.wants_threads(&both) {
            was_parallel()? != [true; 2]
                || both.is_parallel(&level)?
                || self.shares_a_local_array(&before, &after)
        } else {
            true
        };
        let is_best = is_wanted && pays && (shift == 0 || saves_traffic);
        if !self.ask("fusion", &after).whether(is_best) {
            return Ok(false);
        }
        let axis = first.axis.iter().chain(&second.axis).map(|(&s, &i)| (s, i)).collect();
        *stage = Stage { statements, outer: Some(Loop { axis, level }) };
        Ok(true)
    }

    fn share_a_source_loop(&self, first: &Loop, second: &Loop) -> bool {
        let source =
            |(&statement, &iterator): (&usize, &usize)| self.profiles[statement].loops[iterator];
        second
            .axis
            .iter()
            .map(source)
            .any(|own| first.axis.iter().map(source).any(|other| other == own))
    }

    /// Such an array can become a window, and threads then take overlapped tiles.
    fn shares_a_local_array(&self, before: &Nest, after: &Nest) -> bool {
        let arrays = |nest: &Nest| -> Vec<usize> {
            let accesses = nest.parts.iter().flat_map(|part| &self.profile(part).accesses);
            accesses.map(|access| access.array).collect()
        };
        let later = arrays(after);
        arrays(before).into_iter().any(|array| later.contains(&array) && is_local(self.scop, array))
    }

    /// The largest array that both loops walk along the same dimension.
    fn link(&self, before: &Nest, first: &Loop, after: &Nest, second: &Loop) -> Option<Link> {
        let walks = |nest: &Nest, along: &Loop| {
            let mut found = Vec::new();
            for part in &nest.parts {
                let (profile, iterator) = (self.profile(part), along.axis[&part.statement]);
                for access in &profile.accesses {
                    let bytes = access.footprint(&part.open, &profile.extents);
                    for dimension in access.driven_by(iterator) {
                        let step = access.coefficients[dimension][iterator];
                        let (array, scale) = (access.array, scale(along, part.statement));
                        found.push(Walk { array, dimension, step, scale, bytes });
                    }
                }
            }
            found
        };
        let later = walks(after, second);
        // The stage's last statement is the likeliest producer, and so wins ties.
        let links = walks(before, first).into_iter().flat_map(|own| {
            let same = later
                .iter()
                .filter(move |other| (other.array, other.dimension) == (own.array, own.dimension));
            same.map(move |other| Link {
                array: own.array,
                steps: lowest_terms(
                    own.step.saturating_mul(other.scale),
                    other.step.saturating_mul(own.scale),
                ),
                bytes: own.bytes.min(other.bytes),
                temporary: self.scop.arrays[own.array].temporary,
            })
        });
        let is_usable = |link: &Link| {
            [link.steps.0, link.steps.1].iter().all(|step| (1..=MAX_STEP).contains(step))
        };
        let is_line_buffer = |link: &Link| self.line_buffers && is_local(self.scop, link.array);
        links.filter(is_usable).max_by_key(|link| (is_line_buffer(link), link.bytes))
    }
}

/// One loop for both, in which the second trails the first by as little as the dependences allow.
fn align(
    both: &Nest,
    first: &Loop,
    second: &Loop,
    steps: (i64, i64),
) -> Result<Option<(Hyperplane, i64)>> {
    let (earlier, later) = (first.level.scaled(steps.0)?, second.level.scaled(steps.1)?);
    let joined =
        |later: Hyperplane| Hyperplane(earlier.0.clone().into_iter().chain(later.0).collect());
    let unshifted = joined(later.clone());
    let mut shift = 0;
    for edge in &both.edges {
        if first.axis.contains_key(&edge.from) && second.axis.contains_key(&edge.to) {
            match edge.least_distance(&unshifted)? {
                Some(distance) if distance >= -MAX_SHIFT => shift = shift.max(-distance),
                _ => return Ok(None),
            }
        }
    }
    Ok(Some((joined(later.shifted(shift)?), shift)))
}

/// How far `along` counts when the statement's iterator advances by one.
fn scale(along: &Loop, statement: usize) -> i64 {
    let factor = along
        .level
        .of(statement)
        .and_then(|value| value.get_coefficient_val(Dim::In, along.axis[&statement]));
    factor.ok().and_then(|factor| factor.to_i64()).unwrap_or(1)
}

/// The ratio without the smaller side, where that divides the other.
fn lowest_terms(first: i64, second: i64) -> (i64, i64) {
    match (first.checked_rem(second), second.checked_rem(first)) {
        (Some(0), _) => (first / second, 1),
        (_, Some(0)) => (1, second / first),
        _ => (first, second),
    }
}
