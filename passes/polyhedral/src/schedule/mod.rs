//! `--poly-schedule`: chooses the order in which a scop's instances run.
//!
//! `plan` builds the tree and picks among the strategies in the other files. Each strategy keeps
//! the order of all dependent instances, so only fast math changes a result. The finished tree is checked
//! against the dependences once more, and only then are buffers packed and rolled.

mod band;
mod blocking;
mod chunks;
mod contraction;
mod fusion;
mod hyperplane;
mod interchange;
mod jam;
mod machine;
mod nest;
mod operands;
mod packing;
mod plan;
mod profile;
mod register_tile;
mod rolling;
mod split;
mod stencil;
mod tile_parts;
mod tile_sums;

use crate::dependences::{Dependences, Reductions};
use crate::legality;
use crate::model::{Origin, Scop, Spelling, scops};
use crate::tree::{Node, Tree};
use machine::Machine;
use nest::Nest;
use plan::{Effects, Planner};
use polyhex_common::{HVX_LENGTH_OPTION, Options, TARGET_OPTION, options_of};
use polyhex_ir::prelude::*;
use polyhex_isl as isl;
use profile::Profile;

pub struct PolySchedule;

impl Pass for PolySchedule {
    const NAME: &str = "poly-schedule";
    const SUMMARY: &str = "Reorder, tile and fuse the loops of each poly.scop for the target";
    const OPTIONS: &[PassOption] = &[
        TARGET_OPTION,
        HVX_LENGTH_OPTION,
        PassOption {
            name: "budget",
            default: "3000000",
            help: "The most isl operations for one attempt at one scop",
        },
    ];

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let (options, budget) = (options_of(root, given)?, given.get(root, "budget")?);
        for op in scops(root).into_iter().filter(|op| !op.has_attr("as_written")) {
            let mut scop = Scop::read(op).map_err(|error| op.error(error))?;
            if scop.origin != Origin::Raised
                || scop.statements.iter().any(|statement| statement.opaque)
            {
                continue;
            }
            match choose(&scop, &options, budget) {
                Ok((tree, effects)) => {
                    install(&mut scop, tree, &effects, budget).map_err(|error| op.error(error))?
                }
                Err(error) => op.location().remark(format!("loops left in source order: {error}")),
            }
        }
        Ok(())
    }
}

/// A legal tree. If the full plan costs too much, the loops are only split and interchanged.
fn choose(scop: &Scop, options: &Options, budget: u64) -> isl::Result<(Tree, Effects)> {
    let ctx = &scop.ctx;
    let dependences = ctx.with_budget(budget, || Dependences::of(scop, Reductions::InOrder))?;
    let attempt = |modest| ctx.with_budget(budget, || plan(scop, &dependences, options, modest));
    if options.target.is_hexagon() {
        return attempt(true);
    }
    attempt(false).or_else(|error| {
        scop.op.location().remark_missed(format!("loops not tiled: {error}"));
        attempt(true)
    })
}

fn plan(
    scop: &Scop,
    dependences: &Dependences,
    options: &Options,
    modest: bool,
) -> isl::Result<(Tree, Effects)> {
    let (mut source, instances) = (scop.source_tree()?, scop.source_instances()?);
    if options.target.is_hexagon() {
        // The vectorizer arranges the loops for HVX itself, once one of them is parallel.
        legality::check(&mut source, &instances, dependences)?;
        if can_be_vectorized(&source, false) {
            return Ok((source, Effects::default()));
        }
    }
    let domains: Vec<_> =
        scop.statements.iter().map(|statement| statement.domain.clone()).collect();
    let nest = Nest::new(&scop.ctx, &domains, &dependences.all()?)?;
    let (machine, profiles) = (&Machine::new(options), &Profile::of_each(scop, &source)?);
    let effects = Effects::default();
    let mut planner = Planner { scop, machine, profiles, source: &source, modest, effects };
    let mut tree = planner.plan(&nest)?;
    match legality::check(&mut tree, &instances, dependences)? {
        None => Ok((tree, planner.effects)),
        Some(violation) => {
            Err(isl::Error::Invalid(format!("the planned order is illegal: {violation}")))
        }
    }
}

/// Every statement in a loop has a parallel loop round it.
fn can_be_vectorized(tree: &Tree, in_loop: bool) -> bool {
    match &tree.node {
        Node::Band(band) if band.members.iter().any(|member| member.coincident) => true,
        Node::Leaf => !in_loop,
        node => {
            let in_loop = in_loop || matches!(node, Node::Band(_));
            tree.children.iter().all(|child| can_be_vectorized(child, in_loop))
        }
    }
}

fn install(scop: &mut Scop, mut tree: Tree, effects: &Effects, budget: u64) -> isl::Result<()> {
    for (statement, iterator, text) in &effects.remarks {
        let op = scop.statements[*statement].op;
        iterator.map_or(op.location(), |at| op.body().argument(at).location()).remark_done(text);
    }
    if effects.packings.is_empty() && effects.rollings.is_empty() {
        scop.write_tree(tree, Origin::Checked, Spelling::Short);
        return Ok(());
    }
    let mut packed = tree.clone();
    match scop
        .ctx
        .with_budget(budget, || packing::extend_tree(scop, &effects.packings, &mut packed))
    {
        Ok(edits) => {
            edits.iter().try_for_each(|edits| edits.apply(scop))?;
            tree = packed;
        }
        Err(error) => {
            scop.op.location().remark_missed(format!("operands not packed: {error}"));
            packing::remove_marks(&mut tree);
        }
    }
    effects.chunks.iter().try_for_each(|chunks| chunks.apply(scop, &mut tree))?;
    effects.rollings.iter().try_for_each(|rolling| rolling.apply(scop))?;
    scop.set_tree(tree);
    Ok(())
}
