//! `--poly-schedule`: chooses a script for each scop, and has `apply` carry it out.
//!
//! `plan` works from the outermost loop in, and picks among the strategies in the other files. They
//! transform nothing themselves: all they can do is write commands that a user could have written.

mod band;
mod blocking;
mod column_shares;
mod commands;
mod contraction;
mod dot_products;
mod fusion;
mod interchange;
mod jam;
mod line_buffers;
mod machine;
mod marks;
mod nest;
mod oracle;
mod pivot;
mod plan;
mod profile;
mod reductions;
mod register_tile;
mod row_blocks;
mod serial_lanes;
mod stencil;
mod sum_tiles;
mod threads;
mod tile_shapes;
mod windows;

use crate::apply::{self, editor::Editor};
use crate::dependences::Reductions;
use crate::model::{Origin, Scop};
use crate::tree::Tree;
use machine::Machine;
use nest::Nest;
use oracle::Oracle;
pub use oracle::{Answers, Question};
use plan::{Draft, Planner};
use polyhex_analysis::{HVX_LENGTH_OPTION, TARGET_OPTION, options_of};
use polyhex_ir::prelude::*;
use polyhex_isl as isl;
use polyhex_target::Options;
use profile::Profile;
use tile_shapes::SumTile;

const BUDGET: &str = "3000000";

pub struct PolySchedule;

impl Pass for PolySchedule {
    const NAME: &str = "poly-schedule";
    const SUMMARY: &str = "Reorder, tile and fuse the loops of each poly.scop for the target";
    const OPTIONS: &[PassOption] = &[
        TARGET_OPTION,
        HVX_LENGTH_OPTION,
        PassOption {
            name: "budget",
            default: BUDGET,
            help: "The most isl operations for one attempt at one scop",
        },
    ];

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let (machine, budget) =
            (Machine::new(&options_of(root, given)?), given.get(root, "budget")?);
        for op in apply::scheduled_scops(root) {
            let mut scop = Scop::read(op).map_err(|error| op.error(error))?;
            if !is_ours(&scop) {
                continue;
            }
            match choose(&scop, &machine, budget, &Oracle::default()) {
                Ok((draft, tree)) => {
                    for (statement, iterator, text) in &draft.remarks {
                        let op = scop.statements[*statement].op;
                        let place = iterator.map(|at| op.body().argument(at).location());
                        place.unwrap_or(op.location()).remark_done(text);
                    }
                    apply::install(&mut scop, &draft.editor, tree)?
                }
                Err(error) => op.location().remark(format!("loops left in source order: {error}")),
            }
        }
        Ok(())
    }
}

/// Whether the scheduler may choose the scop's order.
fn is_ours(scop: &Scop) -> bool {
    scop.origin == Origin::Raised && !scop.statements.iter().any(|statement| statement.opaque)
}

/// What the scheduler makes of a scop, given some [`Answers`].
pub struct Proposal {
    /// It has been checked against the dependences.
    pub script: Vec<String>,
    /// The questions that came up on the way.
    pub decisions: Vec<Decision>,
}

pub struct Decision {
    pub question: Question,
    pub alternatives: usize,
    /// The estimated work of the question's statement, as a part of the heaviest statement's.
    pub weight: f64,
}

/// Plans a scop as `--poly-schedule` would, but for `answers`, and leaves it as it is. `None` if the
/// scheduler leaves it alone, or finds no legal plan.
pub fn propose(op: Op, options: &Options, answers: &Answers) -> Option<Proposal> {
    let scop = Scop::read(op).ok().filter(is_ours)?;
    let oracle = Oracle::with(answers.clone());
    let (draft, _) = choose(&scop, &Machine::new(options), BUDGET.parse().ok()?, &oracle).ok()?;
    let profiles = Profile::of_each(&scop, &scop.tree).ok()?;
    let work = Vec::from_iter(profiles.iter().map(|it| it.work() as f64));
    let most = work.iter().copied().fold(1.0, f64::max);
    let decision = |(question, alternatives): (Question, usize)| {
        Some(Decision { question, alternatives, weight: work.get(question.statement)? / most })
    };
    let decisions = oracle.take_questions().into_iter().filter_map(decision).collect();
    Some(Proposal { script: draft.editor.script, decisions })
}

/// A script and its checked tree. If the full plan costs too much, the loops are only split and
/// interchanged.
fn choose(
    scop: &Scop,
    machine: &Machine,
    budget: u64,
    oracle: &Oracle,
) -> isl::Result<(Draft, Tree)> {
    let editor = Editor::new(scop)?;
    let dependences =
        scop.ctx.with_budget(budget, || editor.dependences(scop, Reductions::InOrder))?;
    let has_cache = machine.target.caches.vectors_use_first;
    let plan = |in_full: bool| {
        let domains: Vec<_> = scop.statements.iter().map(|own| own.domain.clone()).collect();
        let nest = Nest::new(&scop.ctx, &domains, &dependences.all()?)?;
        let (profiles, draft) = (&Profile::of_each(scop, &scop.tree)?, Draft::new(editor.clone()));
        let (order_only, line_buffers) = (!(in_full && has_cache), in_full && !has_cache);
        let tile = |own| match (!order_only)
            .then(|| SumTile::choose(scop, machine, oracle, profiles, own))
        {
            Some(Some(tile))
                if machine.threads > 1 && tile.has_serial_user(&nest, profiles, own)? =>
            {
                Ok(Some(SumTile { rows: Vec::new(), ..tile }))
            }
            tile => Ok(tile.flatten()),
        };
        let tiles = &(0..profiles.len()).map(tile).collect::<isl::Result<Vec<_>>>()?;
        let mut planner = Planner {
            scop,
            machine,
            oracle,
            profiles,
            tiles,
            order_only,
            line_buffers,
            block_bytes: 0,
            draft,
        };
        planner.plan(&nest)?;
        planner.pack_dot_products()?;
        let mut tree = planner.draft.editor.assemble()?;
        match editor.check(scop, &mut tree)? {
            None => Ok((planner.draft, tree)),
            Some(violation) => {
                Err(isl::Error::Invalid(format!("the planned order is illegal: {violation}")))
            }
        }
    };
    match scop.ctx.with_budget(budget, || plan(true)) {
        Err(error) => scop.op.location().remark_missed(format!("loops not tiled: {error}")),
        planned => return planned,
    }
    oracle.take_questions();
    scop.ctx.with_budget(budget, || plan(false))
}
