//! Which stages of a pipeline pass their rows through line buffers, where no cache serves vectors.
//!
//! Such a target does best to keep a light pipeline in registers, which the vectorizer does by
//! inlining its stages into each other. A heavier one shares one loop over rows, so that each local
//! array shrinks to a [window](super::windows).

use super::nest::Nest;
use super::plan::Planner;
use super::profile::Pattern;
use crate::apply::accesses::{accesses_to, coefficients};
use crate::apply::window::is_local;
use itertools::Itertools;
use polyhex_isl::Result;

/// The most operations that one element may take once all stages before it are inlined.
const MOST_INLINED_OPS: i64 = 600;
/// A shorter row does not repay starting each stage's loop.
const LEAST_ROW_BYTES: i64 = 512;

impl Planner<'_, '_> {
    /// Whether `nest` is, or is part of, a pipeline whose stages pass rows.
    pub fn has_line_buffers(&self, nest: &Nest) -> bool {
        self.line_buffers && (self.draft.shares_rows || !self.is_inlined(nest))
    }

    /// Stages take turns in the loop `name`. Each appears once, under a test, and not again for the
    /// first and last rows.
    pub fn share_rows(&mut self, name: &str) -> Result<()> {
        self.draft.shares_rows = true;
        self.run(format!("option {name} atomic"))
    }

    /// Whether `array`, of which `nest` uses `bytes` in `rows` iterations, should be a line buffer.
    pub fn wants_line_buffer(&self, nest: &Nest, array: usize, bytes: i64, rows: i64) -> bool {
        self.line_buffers
            && self.lives_in(nest, array)
            && bytes > self.machine.cache_bytes(1)
            && bytes / rows >= LEAST_ROW_BYTES
            && !self.is_inlined(nest)
    }

    /// Whether the stages are left to the vectorizer. All nests of a scop share the question.
    fn is_inlined(&self, nest: &Nest) -> bool {
        let heaviest = self.profiles.iter().position_max_by_key(|it| it.work());
        let choice = self.oracle.ask("line buffers", heaviest.unwrap_or(0), 0);
        choice.whether(self.is_light_pipeline(nest))
    }

    /// Whether `after` reads, element by element, a local array that `before` writes.
    pub fn feeds_directly(&self, before: &Nest, after: &Nest) -> bool {
        let arrays = |nest: &Nest, writes: bool| {
            let accesses = nest.parts.iter().flat_map(|part| &self.profile(part).accesses);
            accesses.filter(|own| own.writes == writes).map(|own| own.array).collect_vec()
        };
        let is_pointwise = |array: usize| {
            let mut shapes = accesses_to(self.scop, array).map(|(_, _, access)| {
                let steps = coefficients(access)?
                    .into_iter()
                    .map(|by| by.into_iter().filter(|&by| by != 0).collect_vec());
                let subscripts = access.affine_subscripts().ok()?.get_list().ok()?;
                let offsets = subscripts.iter().map(|own| own.get_constant_val().ok()?.to_i64());
                Some((steps.collect_vec(), offsets.collect_vec()))
            });
            matches!(shapes.all_equal_value(), Ok(Some(_)))
        };
        let read = arrays(after, false);
        let shared =
            arrays(before, true).into_iter().filter(|array| read.contains(array)).collect_vec();
        !shared.is_empty()
            && shared.into_iter().all(|array| is_local(self.scop, array) && is_pointwise(array))
    }

    fn lives_in(&self, nest: &Nest, array: usize) -> bool {
        is_local(self.scop, array)
            && accesses_to(self.scop, array).all(|own| nest.part(own.0).is_some())
    }

    /// Whether each array between the stages of `nest` is filled element by element, by a nest of its
    /// own, and inlining them all leaves few operations.
    fn is_light_pipeline(&self, nest: &Nest) -> bool {
        let is_between = |array: usize| self.lives_in(nest, array);
        let is_plain = |own: &Pattern| {
            own.regular && (!own.writes || own.coefficients.iter().flatten().all(|&by| by <= 1))
        };
        // By array, the operations that each of its elements has taken so far.
        let mut inlined = vec![0i64; self.scop.arrays.len()];
        let mut filled = Vec::new();
        for part in &nest.parts {
            let (statement, profile) = (&self.scop.statements[part.statement], self.profile(part));
            let (writes, reads): (Vec<_>, Vec<_>) =
                profile.accesses.iter().partition(|own| own.writes);
            let reads =
                reads.iter().filter(|read| writes.iter().all(|own| own.array != read.array));
            let own = reads.fold(statement.op.descendants().len() as i64, |sum, read| {
                sum.saturating_add(inlined[read.array])
            });
            let sums = part
                .open
                .iter()
                .filter(|&&iterator| !writes.iter().any(|own| own.varies(iterator)));
            let total = sums.fold(own, |ops, &sum| ops.saturating_mul(profile.extents[sum]));
            if total > MOST_INLINED_OPS
                || profile.accesses.iter().any(|own| is_between(own.array) && !is_plain(own))
            {
                return false;
            }
            for array in writes.iter().map(|own| own.array).filter(|&array| is_between(array)) {
                inlined[array] += total;
                let outermost = part.open.first().map(|&iterator| profile.loops[iterator]);
                filled.extend((!self.is_scalar(array)).then_some((outermost, array)));
            }
        }
        filled.iter().unique().map(|(nest, _)| nest).all_unique()
    }

    /// A value of the source, which has an element for each iteration that it lives in.
    pub fn is_scalar(&self, array: usize) -> bool {
        let shape = &self.scop.arrays[array].shape;
        let loops =
            accesses_to(self.scop, array).map(|own| self.profiles[own.0].loops.get(..shape.len()));
        self.scop.arrays[array].temporary
            && matches!(loops.collect_vec().into_iter().all_equal_value(), Ok(Some(_)))
    }
}
