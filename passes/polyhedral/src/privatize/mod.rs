//! `--poly-privatize`: gives each iteration of a loop its own copy of a scalar or scratch array.
//!
//! If every read of an array in a loop takes a value written in the same iteration, the loop's
//! accesses move to a temporary that is also indexed by the iterators. That removes the anti and
//! output dependences between iterations. The values that outlive the loop are copied back at the
//! end of the iteration that wrote them. `--poly-to-scf` later shrinks the temporary again.

mod search;

use crate::budget;
use crate::model::{Origin, Scop, Spelling, raised_scops, retarget};
use polyhex_analysis::{layout::doubtful_layout, memory, recorded_options};
use polyhex_ir::prelude::*;
use polyhex_isl::{self as isl, Dim, Map, MultiAff, Set};
use search::Private;
pub use search::affordable_dimensions;

pub struct PolyPrivatize;

impl Pass for PolyPrivatize {
    const NAME: &'static str = "poly-privatize";
    const SUMMARY: &'static str =
        "Expand scalars and scratch arrays that only serialize their loops";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        raised_scops(root).into_iter().try_for_each(|op| {
            privatize(op).map_err(|error| {
                op.location().error(format!("cannot privatize in this scop: {error}"))
            })
        })
    }
}

fn privatize(op: Op) -> isl::Result<()> {
    if !search::might_apply(op) {
        return Ok(());
    }
    let mut scop = Scop::read(op)?;
    if scop.origin != Origin::Raised {
        return Ok(());
    }
    let (mut found, for_threads) =
        (Vec::new(), recorded_options(op).is_ok_and(|it| it.threads != 1));
    for array in 0..scop.arrays.len() {
        match scop.ctx.with_budget(budget::PRIVATIZE, || search::search(&scop, array, for_threads))
        {
            Ok(private) => found.extend(private),
            Err(error) => {
                op.location().remark_missed(format!("a scratch array is not private: {error}"))
            }
        }
    }
    let frees_its_loop = |private: &Private| {
        scop.ctx.with_budget(budget::PRIVATIZE, || private.frees_its_loop(&scop, &found))
            == Ok(true)
    };
    let tied = found.iter().filter(|it| it.is_oversized && !frees_its_loop(it));
    let tied = Vec::from_iter(tied.map(|it| it.positions.clone()));
    found.retain(|it| !(it.is_oversized && tied.contains(&it.positions)));
    if found.is_empty() {
        return Ok(());
    }
    let may_overlap = |private: &Private| {
        let others = scop
            .arrays
            .iter()
            .enumerate()
            .filter(|&(other, array)| other != private.array && !array.temporary);
        others
            .into_iter()
            .any(|(_, other)| memory::may_alias(scop.arrays[private.array].memref, other.memref))
    };
    let may_fold = |private: &Private| doubtful_layout(scop.arrays[private.array].memref).is_some();
    if found.iter().any(|private| may_overlap(private) || may_fold(private)) {
        scop.guard();
    }
    found.iter().try_for_each(|private| expand(&mut scop, private))?;
    let mut scop = Scop::read(op)?;
    scop.write_tree(scop.source_tree()?, Origin::Raised, Spelling::Short);
    Ok(())
}

fn expand(scop: &mut Scop, private: &Private) -> isl::Result<()> {
    let (array, depth) = (scop.arrays[private.array].clone(), private.positions.len());
    let temporary =
        scop.declare_temporary(array.element, &[vec![None; depth], array.shape.clone()].concat());
    for statement in private.statements.iter().map(|&number| &scop.statements[number]) {
        let iterators = &statement.op.body().arguments()[..depth];
        for access in statement.accesses.iter().filter(|access| access.array == private.array) {
            retarget(access.op, scop.arrays[temporary].memref, iterators);
        }
    }
    let what =
        if array.shape.iter().all(|&size| size == Some(1)) { "scalar" } else { "scratch array" };
    let iterator = scop.statements[private.statements[0]].op.body().argument(depth - 1);
    iterator.location().remark_done(format!("a {what} is private to each iteration"));
    if private.survivors.is_empty()? { Ok(()) } else { copy_back(scop, private, temporary) }
}

/// Adds a statement for the surviving values, last in the loop's body.
fn copy_back(scop: &mut Scop, private: &Private, temporary: usize) -> isl::Result<()> {
    let depth = private.positions.len();
    let member = scop.statements[private.statements[0]].clone();
    let mut domain = private.survivors.set_tuple_name(&format!("S{}", scop.statements.len()))?;
    for position in 0..depth {
        domain = domain.set_dim_name(
            Dim::Set,
            position,
            &member.domain.get_dim_name(Dim::Set, position)?.unwrap_or_default(),
        )?;
    }
    let rank = domain.dim(Dim::Set)?;
    for position in depth..rank {
        domain =
            domain.set_dim_name(Dim::Set, position, &format!("element{}", position - depth))?;
    }
    let whole =
        MultiAff::identity_on_domain_space(&domain.get_space()?)?.reset_tuple_id(Dim::Out)?;
    let element = whole.drop_dims(Dim::Out, 0, depth)?;
    let copy =
        scop.declare_copy(member.op, &domain, (private.array, &element), (temporary, &whole))?;

    let mut order = Map::from_domain(&Set::universe(&domain.get_space()?)?)?
        .add_dims(Dim::Out, 2 * rank + 1)?;
    // Two copies at the end of one body must not share a position.
    let last = private.last_position + (scop.statements.len() as i32);
    let positions = private.positions.iter().copied().chain([last]).chain(std::iter::repeat(0));
    for (level, position) in positions.take(rank + 1).enumerate() {
        order = order.fix_si(Dim::Out, 2 * level, position)?;
        if level > 0 {
            order = order.equate(Dim::In, level - 1, Dim::Out, 2 * level - 1)?;
        }
    }
    scop.set_order(copy, order);
    scop.statements[copy].op.move_after(scop.statements[private.last_statement].op);
    Ok(())
}
