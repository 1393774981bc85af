//! `--affine-to-poly`: turns runs of `affine` and `scf` loop nests into scops.
//!
//! A scop in source order does exactly what its loops did, whatever overlaps. If its domains are right
//! only while no bound wraps, it stands under a test of the parameters, with the loops as the fallback.
//!
//! A nest is planned in full before its loops go. One that cannot be raised ends the run, and the
//! loops inside it are tried in their turn.

mod admit;
mod build;
mod loops;
mod plan;
mod split;

use admit::Obstacle;
use indexmap::IndexSet;
use loops::LoopNames;
use plan::ScopPlan;
use polyhex_control::affine_to_scf;
use polyhex_ir::{deeper, prelude::*};
use std::collections::HashSet;

/// A scop takes no more nests once it has this many statements: isl's work grows with their square.
const ENOUGH_STATEMENTS: usize = 24;

pub struct AffineToPoly;

impl Pass for AffineToPoly {
    const NAME: &'static str = "affine-to-poly";
    const SUMMARY: &'static str =
        "Raise affine and scf loop nests to statements and a schedule tree";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        Raiser::default().visit_regions(root)
    }
}

#[derive(Default)]
struct Raiser<'c> {
    names: LoopNames,
    /// What has had its remark, which the loops between it and the outermost do not repeat.
    explained: HashSet<Op<'c>>,
}

/// The nests of one block that will share a scop.
struct Run<'c> {
    plan: ScopPlan<'c>,
    /// The ops after the last nest, which join only if another nest follows.
    pending: IndexSet<Op<'c>>,
}

impl<'c> Raiser<'c> {
    fn visit_regions(&mut self, op: Op<'c>) -> Result<()> {
        if op.is("poly.scop") || admit::is_generated(op) {
            return Ok(());
        }
        if op.is_isolated_from_above() {
            self.names = LoopNames::default();
        }
        op.regions()
            .flat_map(Region::blocks)
            .try_for_each(|block| deeper(|| self.visit_block(block)))
    }

    fn visit_block(&mut self, block: Block<'c>) -> Result<()> {
        let mut run = None;
        for op in block.body_ops() {
            if admit::is_loop(op) && !admit::is_generated(op) {
                self.visit_nest(op, &mut run)?;
            } else {
                self.visit_other(op, &mut run)?;
            }
        }
        finish(&mut run)
    }

    fn visit_other(&mut self, op: Op<'c>, run: &mut Option<Run<'c>>) -> Result<()> {
        if let Some(open) = run {
            let is_free = op
                .operands()
                .iter()
                .all(|&operand| !open.plan.is_inside(operand) && !open.awaits(operand));
            if is_free && admit::can_run_early(op) {
                op.move_before(open.plan.first_op());
                return Ok(());
            } else if is_free && op.is("memref.dealloc") {
                // The scop stands where its first nest does, so later nests only go ahead of this.
                return Ok(());
            } else if admit::can_join(op) {
                open.pending.insert(op);
                return Ok(());
            }
        }
        finish(run)?;
        self.visit_regions(op)
    }

    fn visit_nest(&mut self, nest: Op<'c>, run: &mut Option<Run<'c>>) -> Result<()> {
        if let Err(obstacle) = admit::check_nest(nest) {
            return self.give_up(nest, obstacle, run);
        }
        if let Some(ops) = sequentialize(nest) {
            return ops.into_iter().try_for_each(|op| match admit::is_loop(op) {
                true => self.visit_nest(op, run),
                false => self.visit_other(op, run),
            });
        }
        for invariant in admit::hoist_invariants(nest) {
            self.visit_other(invariant, run)?;
        }
        if let Some(open) = run.as_mut().filter(|open| open.can_take(nest))
            && open
                .plan
                .add(&Vec::from_iter(open.pending.iter().copied()), nest, &mut self.names)
                .is_ok()
        {
            open.pending.clear();
            return Ok(());
        }
        finish(run)?;
        let mut plan = ScopPlan::new(nest);
        match plan.add(&[], nest, &mut self.names) {
            Ok(()) => *run = Some(Run { plan, pending: IndexSet::new() }),
            Err(obstacle) => self.give_up(nest, obstacle, run)?,
        }
        Ok(())
    }

    fn give_up(
        &mut self,
        nest: Op<'c>,
        obstacle: Obstacle<'c>,
        run: &mut Option<Run<'c>>,
    ) -> Result<()> {
        if self.explained.insert(obstacle.op) {
            obstacle.explain(nest);
        }
        finish(run)?;
        self.visit_regions(nest)
    }
}

impl<'c> Run<'c> {
    fn awaits(&self, value: Value<'c>) -> bool {
        value.definer().is_some_and(|op| self.pending.contains(&op))
    }

    /// An index that the run computes serves the nest better as a parameter of a new scop.
    fn can_take(&self, nest: Op<'c>) -> bool {
        let mut operands = nest.subtree().into_iter().flat_map(Op::operands);
        self.plan.pieces.len() < ENOUGH_STATEMENTS
            && !operands.any(|value| {
                value.ty().is_index() && (self.plan.is_inside(value) || self.awaits(value))
            })
    }
}

fn finish(run: &mut Option<Run>) -> Result<()> {
    let Some(Run { plan, .. }) = run.take() else { return Ok(()) };
    let location = plan.first_op().location();
    build::build(plan).map_err(|error| location.error(format!("cannot raise this loop: {error}")))
}

/// If `nest` holds parallel loops, rewrites it as `scf.for` loops and returns what replaces it.
fn sequentialize(nest: Op) -> Option<Vec<Op>> {
    let ops = nest.subtree();
    ops.iter().find(|&&op| admit::is_parallel(op))?;
    let (block, before, after) = (nest.block(), nest.previous(), nest.next());
    let parallel: Vec<_> =
        ops.iter().copied().filter(|&op| admit::is_parallel(op) && op.dialect() == "scf").collect();
    affine_to_scf::lower_all(&ops);
    parallel.into_iter().for_each(|op| _ = polyhex_control::parallel::sequentialize(op));
    let first = before.map_or(block.first(), Op::next);
    Some(std::iter::successors(first, |op| op.next()).take_while(|&op| Some(op) != after).collect())
}
