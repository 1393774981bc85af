//! Serial loops that the vectorizer can run in lanes all the same: reductions, searches, scans,
//! and updates in place that only read ahead.
//!
//! This only steers the plan. The vectorizer decides for itself what is right.

use super::nest::{Edge, Loop, Nest, Part};
use super::plan::Planner;
use itertools::iproduct;
use polyhex_analysis::{Combiner, flags::has_fast_math};
use polyhex_ir::prelude::*;
use polyhex_isl::Result;
use std::collections::HashSet;

impl Planner<'_, '_> {
    /// The ops of the statement that use what it reads from the arrays that it writes.
    fn recurrence(&self, part: &Part) -> Vec<Op<'_>> {
        let statement = &self.scop.statements[part.statement];
        let is_written =
            |array| statement.accesses.iter().any(|it| it.is_write() && it.array == array);
        let loads = statement.accesses.iter().filter(|it| is_written(it.array));
        let mut carried: HashSet<Value> = loads.flat_map(|it| it.op.results()).collect();
        let mut ops = statement.op.descendants();
        ops.retain(|op| {
            let follows = op.operands().iter().any(|operand| carried.contains(operand));
            carried.extend(op.results().into_iter().filter(|_| follows));
            follows && op.result_count() > 0
        });
        ops
    }

    /// Whether the statement folds all iterations over `iterator` into a few results, in any order.
    pub fn reduces_in_lanes(&self, part: &Part, iterator: usize) -> bool {
        let writes = self.profile(part).accesses.iter().filter(|it| it.writes);
        let updated = |it: &&super::profile::Pattern| {
            self.profile(part).accesses.iter().any(|read| !read.writes && read.array == it.array)
        };
        let ops = self.recurrence(part);
        !writes.filter(updated).any(|it| it.varies(iterator))
            && !ops.is_empty()
            && ops.into_iter().all(|op| adds(op) || chooses(op))
    }

    /// Whether no iteration of `inner` reads what an earlier one wrote, as in `a[j] = a[j] + a[j + 1]`.
    pub fn only_reads_ahead(&self, row: &Nest, inner: &Loop) -> Result<bool> {
        let (backwards, accesses) =
            (inner.level.scaled(-1)?, |it: usize| &self.scop.statements[it].accesses);
        for edge in &row.edges {
            let writes = accesses(edge.from).iter().filter(|it| it.is_write());
            for (write, later) in
                iproduct!(writes, accesses(edge.to)).filter(|(a, b)| a.array == b.array)
            {
                let meet = write.relation.apply_range(&later.relation.reverse()?)?;
                let flow = Edge { relation: edge.relation.intersect(&meet)?, ..*edge };
                if !flow.relation.is_empty()? && flow.least_distance(&backwards)? != Some(0) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Whether each iteration of `inner` needs just the one before, and only adds to its result and
    /// chooses among such sums, as a prefix sum or a table of dynamic programming does.
    pub fn is_scan(&self, row: &Nest, inner: &Loop) -> Result<bool> {
        let [part] = &row.parts[..] else { return Ok(false) };
        let backwards = inner.level.scaled(-1)?;
        for edge in &row.edges {
            if edge.least_distance(&backwards)?.is_none_or(|distance| distance < -1) {
                return Ok(false);
            }
        }
        Ok(self
            .recurrence(part)
            .into_iter()
            .all(|op| adds(op) || chooses(op) && is_reorderable(op)))
    }
}

fn is_reorderable(op: Op) -> bool {
    !op.has_attr("fastmath") || has_fast_math(op, "reassoc")
}

fn adds(op: Op) -> bool {
    let is_sum = matches!(op.name(), "arith.addi" | "arith.subi" | "arith.addf" | "arith.subf");
    (is_sum || matches!(Combiner::of(op), Some(Combiner::And | Combiner::Or | Combiner::Xor)))
        && is_reorderable(op)
}

fn chooses(op: Op) -> bool {
    matches!(
        op.name(),
        "scf.if"
            | "arith.cmpi"
            | "arith.cmpf"
            | "arith.select"
            | "arith.extsi"
            | "arith.extui"
            | "arith.trunci"
    ) || Combiner::of(op).is_some_and(|it| it.is_extreme() && (it.is_exact() || is_reorderable(op)))
}
