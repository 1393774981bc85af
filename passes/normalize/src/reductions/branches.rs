//! Turns the branch of a conditional update into a select (if-conversion).

use crate::is_marked;
use polyhex_analysis::{CountedLoop, ElementAccess, Range, Ranges, memory, memory::Origin};
use polyhex_ir::{AffineExpr, EffectKind, prelude::*};
use std::iter::successors;

/// How many ops are searched for an earlier access, in each block.
const LOOK_BACK: usize = 32;

fn earlier(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    successors(op.previous(), |op| op.previous()).take(LOOK_BACK)
}

fn only_reads(op: Op) -> bool {
    (op.region_count() == 0 || op.is("scf.if"))
        && op.effects().is_some_and(|all| all.iter().all(|it| it.kind == EffectKind::Read))
}

/// What an element holds at `op`, if it has just been loaded or stored.
fn known_before<'c>(op: Op<'c>, element: &ElementAccess<'c>) -> Option<Value<'c>> {
    let same = |op: Op<'c>| ElementAccess::of(op).filter(|it| it.is_same_element(element));
    let last = earlier(op).find(|&op| !only_reads(op) || same(op).is_some())?;
    Some(same(last)?.stored.unwrap_or_else(|| last.result(0)))
}

/// An arm need not load again what the condition has loaded.
pub fn reuse_loads(branch: If) {
    for arm in branch.regions().filter_map(Region::first) {
        for op in arm.body_ops().take(LOOK_BACK).take_while(|&op| only_reads(op)) {
            if let Some(known) = ElementAccess::of(op).and_then(|it| known_before(*branch, &it)) {
                op.replace(&[known]);
            }
        }
    }
}

/// A branch that at most changes the width of values, and yields them, is a select for each.
pub fn choose_results(branch: If) -> Option<()> {
    let is_cast = |op: Op| matches!(op.name(), "arith.extsi" | "arith.extui" | "arith.trunci");
    let arms = [branch.then_block(), branch.else_block()?];
    let is_scalar = |of: &Type| of.is_int_or_index() || of.is_float();
    (arms.iter().flat_map(|arm| arm.body_ops()).all(is_cast)
        && branch.result_types().iter().all(is_scalar))
    .then(|| {
        let b = Builder::before(*branch);
        let [then, otherwise] = arms.map(|arm| b.inline(arm, &[]));
        let chosen =
            then.into_iter().zip(otherwise).map(|(x, y)| b.select(branch.condition(), x, y));
        branch.replace(&chosen.collect::<Vec<_>>());
    })
}

/// `if (c) a[i] = x` is `a[i] = c ? x : a[i]`, if `a[i]` has just been loaded or stored.
pub fn store_always<'c>(branch: If<'c>, ranges: &Ranges<'c>) -> Option<()> {
    let mut ops = branch.then_block().body_ops();
    let store = ops.next_back().filter(|_| branch.else_block().is_none())?;
    let element = ElementAccess::of(store)?;
    let (new, old) = (element.stored?, known_before(*branch, &element)?);
    let is_cheap = ops.len() <= 2 && ops.all(|op| op.dialect() == "arith" && op.is_pure());
    (is_cheap && is_written_before(*branch, &element, ranges)).then(|| {
        Builder::before(*branch).inline(branch.then_block(), &[]);
        store.set_operand(0, Builder::before(store).select(branch.condition(), new, old));
        branch.erase();
    })
}

/// Whether the element is in a local buffer, or has been stored to on each way to `op`.
fn is_written_before<'c>(op: Op<'c>, element: &ElementAccess<'c>, ranges: &Ranges<'c>) -> bool {
    let writes = |op: Op<'c>| match ElementAccess::of(op) {
        Some(other) => other.stored.is_some() && other.is_same_element(element),
        None => fills(op, element.memref, &[], ranges),
    };
    let scopes = || op.ancestors().take_while(|outer| !outer.is_isolated_from_above());
    // Iterations that run at once would race, where the source only reads.
    scopes().all(|outer| !is_marked(outer))
        && (memory::origin(memory::root(element.memref)) == Origin::Allocation
            || scopes().flat_map(earlier).any(writes))
}

/// Whether `op`, in loops with these induction variables, stores to every element of `memref`.
fn fills<'c>(op: Op<'c>, memref: Value<'c>, inductions: &[Value<'c>], ranges: &Ranges<'c>) -> bool {
    let Some(store) = ElementAccess::of(op) else {
        let Some(nest) = CountedLoop::of(op).filter(|nest| nest.step == 1) else { return false };
        let inductions = [inductions, &[nest.induction()]].concat();
        return ranges.constant_bounds(&nest).is_some_and(|(lower, upper)| lower < upper)
            && inductions.len() <= memref.ty().rank()
            && op.body().body_ops().any(|inner| fills(inner, memref, &inductions, ranges));
    };
    let mut unused = inductions.to_vec();
    let covers = |(subscript, size): (&AffineExpr, Option<i64>)| match (subscript, size) {
        (_, Some(1)) => true,
        (AffineExpr::Operand(position), Some(size)) => {
            let index = store.subscripts.operands[*position];
            let found =
                unused.iter().position(|&induction| induction == index).map(|at| unused.remove(at));
            found.is_some() && ranges.of(index) == Range::new(0, i128::from(size) - 1)
        }
        _ => false,
    };
    store.stored.is_some()
        && store.memref == memref
        && store.subscripts.expressions.iter().zip(memref.ty().shape()).all(covers)
}
