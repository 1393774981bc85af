//! `--vectorize-loops`.
//!
//! Each nest is lifted into a [`model`] of plain data. The [`plan`] step builds the ways to run it,
//! from the transformations in the other modules, and prices them. Only the cheapest is written
//! back, so a nest that cannot be improved is left exactly as it was.

mod borders;
mod bridge;
mod butterflies;
mod cost;
mod delays;
mod dependence;
mod distribute;
mod dot_products;
mod model;
mod plan;
mod ranges;
mod recurrences;
mod reshape;
mod reuse;
mod reverse;
mod searches;
mod segments;
mod short_rows;
mod shuffles;
mod speculate;
mod stages;
mod taps;
mod tidy;
mod unroll;
mod versions;
mod widen;

use std::collections::HashSet;

use itertools::Itertools;
use polyhex_analysis::{Options, TARGET_OPTIONS, attributes, options_of};
use polyhex_ir::prelude::*;
use polyhex_target::Cost;

use bridge::{Lifter, Obstacle, Paddings, admit, emit, keep_scalar, pad_buffers};
use plan::Planner;

/// So many consecutive nests are planned together, as the stages of one pipeline.
const MOST_STAGES: usize = 12;

pub struct VectorizeLoops;

impl Pass for VectorizeLoops {
    const NAME: &'static str = "vectorize-loops";
    const SUMMARY: &'static str = "Vectorize scf.for nests, and keep what they reuse in registers";
    const OPTIONS: &'static [PassOption] = TARGET_OPTIONS;

    fn run<'c>(root: Op<'c>, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        let runs = runs_of_nests(root, options.target.index_bits);
        let lifted: HashSet<Op> = runs.iter().flatten().map(|nest| nest.op()).collect();
        let is_lifted = |op: Op<'c>| op.ancestors().any(|outer| lifted.contains(&outer));
        let paddings = pad_buffers(root, &options, is_lifted);
        for nests in runs {
            vectorize(&options, &nests, &paddings);
        }
        Ok(())
    }
}

/// The outermost loops that can be lifted, in runs with no access to memory between them.
fn runs_of_nests(root: Op, index_bits: u32) -> Vec<Vec<For>> {
    let (mut runs, mut pending) = (Vec::new(), vec![root]);
    while let Some(parent) = pending.pop() {
        let mut inner = Vec::new();
        for block in parent.regions().flat_map(Region::blocks) {
            let mut run = Vec::new();
            for op in block.ops() {
                let nest = For::of(op).filter(|&nest| {
                    admit(nest, index_bits).map_err(|why| explain_refusal(nest, why)).is_ok()
                });
                let allocates = op.is("memref.alloc") || op.is("memref.alloca");
                let between = op.region_count() == 0 && (allocates || op.is_pure());
                if run.len() == MOST_STAGES || nest.is_none() && !between {
                    runs.push(std::mem::take(&mut run));
                }
                run.extend(nest);
                if nest.is_none() && op.region_count() > 0 && !op.has_attr(attributes::AS_WRITTEN) {
                    inner.push(op);
                }
            }
            runs.push(run);
        }
        runs.retain(|run| !run.is_empty());
        pending.extend(inner.into_iter().rev());
    }
    runs
}

/// An outer loop is spoken for by the counted loops in it, and vector code needs no excuse.
fn explain_refusal(nest: For, obstacle: Obstacle) {
    let uses_vectors =
        |op: Op| op.operands().into_iter().chain(op.results()).any(|value| value.ty().is_vector());
    let is_silent = |op: Op| op.is("scf.for") || uses_vectors(op);
    if !nest.has_attr(attributes::AS_WRITTEN) && !nest.descendants().into_iter().any(is_silent) {
        nest.location().remark_missed(format!("not vectorized: {obstacle}"));
    }
}

fn vectorize<'c>(options: &Options, nests: &[For<'c>], paddings: &Paddings<'c>) {
    let mut lifter = Lifter::new(options, nests, paddings);
    let lifted: Vec<model::Block> = nests.iter().map(|&nest| lifter.nest(nest)).collect();
    let Lifter { mut graph, tables, to_align, ragged, .. } = lifter;
    let mut distributed = Vec::new();
    let mut prepare = |nest| {
        let nest = distribute::distribute(&mut graph, nest, &mut distributed);
        let nest = delays::recompute_delays(&mut graph, &nest);
        let nest = tidy::tidy(&mut graph, &nest, Default::default());
        let nest = taps::guess_taps(&mut graph, &nest);
        reverse::reverse_loops(&mut graph, &nest)
    };
    let promoted: Vec<_> = lifted.iter().map(&mut prepare).collect();
    let pruned = tidy::prune_scratch(&graph, &promoted.iter().collect::<Vec<_>>());
    let bounded = ranges::follow_ranges(&mut graph, pruned);
    let plans = stages::plan_stages(&mut graph, &Planner::new(&options.target), bounded);
    for source in &distributed {
        tables.sources[source.0].remark_done("its long body is distributed over several loops");
    }

    // A loop that was split is planned several times, and its bulk is what counts.
    let notes = || plans.iter().flat_map(|plan| &plan.notes);
    let succeeded = |source| notes().any(|note| note.done && note.source == source);
    let telling = notes().filter(|note| note.done || !succeeded(note.source));
    for note in telling.unique_by(|note| (note.source.0, &note.text)) {
        let location = tables.sources[note.source.0];
        if note.done {
            location.remark_done(&note.text)
        } else {
            location.remark_missed(&note.text)
        }
    }
    let before: Cost =
        lifted.iter().map(|nest| cost::cost(&mut graph, &options.target, nest)).sum();
    let saves = plans.iter().map(|plan| plan.cost).sum::<Cost>() < before * 0.9;
    if !saves && distributed.is_empty() && !plans.iter().any(plan::Plan::changes_loops) {
        return ragged.into_iter().for_each(keep_scalar);
    }
    let vector_bytes = options.target.vector_bytes as i64;
    for allocation in to_align {
        allocation.set_attr("alignment", allocation.ctx().i64_attr(vector_bytes));
    }
    // A nest may use the results of an earlier one, so nothing is replaced until all are built.
    let built: Vec<Vec<Value<'c>>> = (nests.iter().zip(&plans))
        .map(|(nest, plan)| emit(&mut graph, &tables, &plan.block, nest.op(), vector_bytes))
        .collect();
    for (nest, results) in nests.iter().zip(built).rev() {
        nest.replace(&results);
    }
    // An inlined stage leaves its buffer unused.
    for allocation in graph
        .memories
        .iter()
        .filter(|it| it.scratch)
        .filter_map(|it| tables.values[it.memref].definer())
    {
        if !allocation.is_erased()
            && allocation.result(0).users().iter().all(|user| user.is("memref.dealloc"))
        {
            allocation.result(0).users().into_iter().chain([allocation]).for_each(Op::erase);
        }
    }
}
