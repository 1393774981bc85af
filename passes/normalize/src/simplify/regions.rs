//! Structured control flow: regions that always or never run, and values that they need not carry.

use super::{IndexWidth, arithmetic::negated, constants::evaluate_affine};
use polyhex_analysis::affine::{Bound, for_operands};
use polyhex_ir::prelude::*;
use std::iter::zip;

/// So many ops leave a branch, so that it can become a select.
const MOST_HOISTED: usize = 4;

/// Whether a rule applied.
pub fn simplify(op: Op, index: IndexWidth) -> bool {
    if let Some(branch) = If::of(op) {
        return simplify_if(branch);
    }
    if let Some(nest) = For::of(op) {
        return simplify_for(nest);
    }
    if let Some(nest) = While::of(op) {
        return simplify_while(nest);
    }
    match op.name() {
        "affine.for" => erase_if_empty(op, index),
        "scf.execute_region" if !op.has_attr("no_inline") => {
            let body = op.region(0).only_block().filter(|body| ends_with_yield(*body));
            body.map(|body| inline(op, body)).is_some()
        }
        "memref.alloca_scope" if !may_take_stack(op) => inline(op, op.body()),
        _ => false,
    }
}

fn ends_with_yield(block: Block) -> bool {
    block.last().is_some_and(|last| last.is("scf.yield"))
}

fn may_take_stack(scope: Op) -> bool {
    scope.descendants().into_iter().any(|op| op.name().ends_with(".alloca"))
}

fn inline<'c>(op: Op<'c>, block: Block<'c>) -> bool {
    op.replace(&Builder::before(op).inline(block, &[]));
    true
}

/// Whether `old` had a use.
fn forward<'c>(old: Value<'c>, new: Value<'c>) -> bool {
    let was_used = old.is_used();
    old.replace_uses(new);
    was_used
}

fn kept<T>(items: Vec<T>, keep: &[bool]) -> Vec<T> {
    zip(items, keep).filter(|(_, keep)| **keep).map(|(item, _)| item).collect()
}

fn keep_operands(op: Op, keep: &[bool]) {
    op.set_operands(&kept(op.operands(), keep));
}

fn keep_arguments(block: Block, keep: &[bool]) {
    let arguments = kept(block.arguments(), keep);
    let new = block.add_block_after(&Vec::from_iter(arguments.iter().map(|value| value.ty())));
    zip(arguments, new.arguments()).for_each(|(old, new)| old.replace_uses(new));
    block.ops().for_each(|op| op.move_to_end(new));
    block.erase();
}

fn keep_results(op: Op, keep: &[bool]) {
    let new = Builder::before(op).op_like(op).operands(&op.operands());
    let new = new.results(&kept(op.result_types(), keep)).regions(op.region_count()).build();
    zip(new.regions(), op.regions()).for_each(|(new, old)| new.take_blocks(old));
    zip(kept(op.results(), keep), new.results()).for_each(|(old, new)| old.replace_uses(new));
    op.erase();
}

fn simplify_if(branch: If) -> bool {
    let (op, condition, b) = (branch.op(), branch.condition(), Builder::before(branch.op()));
    let (then, otherwise) = (branch.then_block(), branch.else_block());
    if let Some(known) = condition.constant_int() {
        match if known != 0 { Some(then) } else { otherwise } {
            Some(taken) => drop(inline(op, taken)),
            None => op.erase(),
        }
        return true;
    }
    let Some(otherwise) = otherwise else { return join_nested(branch) };
    if op.result_count() == 0 && otherwise.body_ops().len() == 0 {
        otherwise.erase();
        return true;
    }
    if let Some(opposite) = negated(condition) {
        op.set_operand(0, opposite);
        then.move_to_end(op.region(1));
        otherwise.move_to_end(op.region(0));
        return true;
    }
    let inside = Vec::from_iter(then.body_ops().chain(otherwise.body_ops()));
    if inside.len() <= MOST_HOISTED && inside.iter().all(|&it| computes_a_place(it)) {
        inside.into_iter().for_each(|it| it.move_before(op));
    }
    // A choice between values from outside is a select.
    for (result, (x, y)) in zip(op.results(), zip(then.yielded(), otherwise.yielded())) {
        let is_outside = !x.is_defined_in(op) && !y.is_defined_in(op);
        if is_outside && result.is_used() && !result.ty().is_tensor() {
            result.replace_uses(b.select(condition, x, y));
        }
    }
    let keep: Vec<_> = op.results().into_iter().map(Value::is_used).collect();
    if !keep.contains(&false) {
        return false;
    }
    [then, otherwise]
        .into_iter()
        .filter_map(Block::terminator)
        .for_each(|end| keep_operands(end, &keep));
    keep_results(op, &keep);
    true
}

/// Such an op is cheap and cannot fault. A search computes with them where it found its best.
fn computes_a_place(op: Op) -> bool {
    matches!(op.name(), "arith.index_cast" | "arith.index_castui" | "arith.addi" | "arith.muli")
        && !op.result(0).ty().is_vector()
        || op.is("affine.apply") && op.is_pure()
}

/// `if a { if c { .. } }` = `if a && c { .. }`. The select hides a `c` that is poison when not `a`.
fn join_nested(outer: If) -> bool {
    let [only] = outer.then_block().body_ops().collect::<Vec<_>>()[..] else { return false };
    let Some(inner) = If::of(only).filter(|inner| inner.else_block().is_none()) else {
        return false;
    };
    let b = Builder::before(outer.op());
    outer.set_operand(0, b.select(outer.condition(), inner.condition(), b.bool(false)));
    inline(only, inner.then_block())
}

fn simplify_for(nest: For) -> bool {
    if nest.lower() == nest.upper() || nest.trip_count() == Some(0) {
        nest.replace(&nest.initial());
        return true;
    }
    let (mut keep, mut changed) = (Vec::new(), false);
    let ends = zip(nest.initial(), nest.results());
    for ((initial, result), (carried, next)) in zip(ends, zip(nest.carried(), nest.yielded())) {
        if next == carried || next == initial {
            changed |= forward(carried, initial) | forward(result, initial);
        }
        keep.push(carried.is_used() || result.is_used());
    }
    if !keep.contains(&false) {
        return changed;
    }
    nest.body().terminator().into_iter().for_each(|end| keep_operands(end, &keep));
    keep_operands(nest.op(), &[&[true; 3], &keep[..]].concat());
    keep_arguments(nest.body(), &[&[true], &keep[..]].concat());
    keep_results(nest.op(), &keep);
    true
}

/// Forwards the values that never change, and drops those that nothing uses.
fn simplify_while(nest: While) -> bool {
    let (op, before, after) = (nest.op(), nest.before(), nest.after());
    let (Some(test), Some(end)) = (before.terminator(), after.terminator()) else { return false };
    let mut changed = false;
    for (position, argument) in before.arguments().into_iter().enumerate() {
        let (initial, mut next) = (op.operand(position), end.operand(position));
        if next.definer().is_none() && next.block() == after {
            next = test.operand(next.number() + 1);
        }
        if next == argument || next == initial {
            changed |= forward(argument, initial);
        }
    }
    for (position, passed) in test.operands().into_iter().skip(1).enumerate() {
        if !passed.is_defined_in(op) {
            changed |=
                forward(after.argument(position), passed) | forward(op.result(position), passed);
        }
    }
    let carried: Vec<_> = before.arguments().into_iter().map(Value::is_used).collect();
    let is_needed = |(argument, result): (Value, Value)| argument.is_used() || result.is_used();
    let passed: Vec<_> = zip(after.arguments(), op.results()).map(is_needed).collect();
    if !carried.contains(&false) && !passed.contains(&false) {
        return changed;
    }
    keep_operands(op, &carried);
    keep_operands(end, &carried);
    keep_operands(test, &[&[true], &passed[..]].concat());
    keep_arguments(before, &carried);
    keep_arguments(after, &passed);
    keep_results(op, &passed);
    true
}

/// Erases an `affine.for` whose constant bounds leave it no iteration.
fn erase_if_empty(nest: Op, index: IndexWidth) -> bool {
    let (lower, upper, initial) = for_operands(nest);
    let constants = |bound: &Bound| -> Vec<_> {
        let evaluate = |expression| evaluate_affine(expression, &bound.operands, index);
        bound.expressions.iter().filter_map(evaluate).collect()
    };
    let (first, end) = (constants(&lower).into_iter().max(), constants(&upper).into_iter().min());
    first.zip(end).filter(|(first, end)| first >= end).map(|_| nest.replace(&initial)).is_some()
}
