//! Replaces each carried integer that grows by a fixed step with its closed form.
//!
//! ```text
//! r = for i = 0 to n iter_args(p = q) { f(p); yield p + s }
//!     =>    for i = 0 to n { f(q + i * s) };  r = q + max(n, 0) * s
//! ```
//!
//! Sums and products agree modulo the type's size, so this holds where the value wraps.

use super::{hoist, lowered};
use crate::arithmetic;
use polyhex_analysis::{Linear, Ranges, flags::has_overflow};
use polyhex_ir::prelude::*;

/// An induction variable is advanced by a few additions, however it is spelled.
const MOST_ADDITIONS: usize = 64;
/// How many ops deep the computation of a step may be.
const DEEPEST_STEP: usize = 10;

/// How far a value is from a carried one.
pub struct Distance<'c> {
    /// Its terms are the same in all iterations.
    pub sum: Linear<'c>,
    /// Whether each addition on the way has `nsw`.
    pub is_nsw: bool,
}

/// Follows `value` back through additions to an argument of `block`, the first of a loop.
/// `resolve` gives the value that another one is known to equal.
pub fn trace<'c>(
    mut value: Value<'c>,
    block: Block<'c>,
    resolve: impl Fn(Value<'c>) -> Option<Value<'c>>,
    ranges: &Ranges<'c>,
) -> Option<(Value<'c>, Distance<'c>)> {
    let (nest, mut distance) = (block.parent()?, Distance { sum: Linear::default(), is_nsw: true });
    ranges.bits(value.ty())?;
    for _ in 0..MOST_ADDITIONS {
        if let Some(same) = resolve(value) {
            value = same;
            continue;
        }
        let Some(op) = value.definer() else {
            return (value.block() == block).then_some((value, distance));
        };
        let (rest, added, sign) = match op.name() {
            "arith.addi" if hoist(op.operand(0), nest) => (1, 0, 1),
            "arith.addi" => (0, 1, 1),
            "arith.subi" => (0, 1, -1),
            _ => return None,
        };
        let added = Some(op.operand(added)).filter(|&added| hoist(added, nest))?;
        let added = ranges.constant(added).map_or(Linear::term(added), Linear::constant);
        distance.sum = distance.sum + added * sign;
        distance.is_nsw &= has_overflow(op, "nsw");
        value = op.operand(rest);
    }
    None
}

pub fn remove<'c>(op: Op<'c>, ranges: &Ranges<'c>) {
    let is_counted = matches!(op.name(), "scf.for" | "affine.for") && !op.has_attr("unsignedCmp");
    if !is_counted || op.result_count() == 0 {
        return;
    }
    let (body, induction) = (op.body(), op.body().argument(0));
    if ranges.bits(induction.ty()).is_none() {
        return;
    }
    for position in 0..op.result_count() {
        let (carried, next) = (body.argument(position + 1), |end: Op<'c>| end.operand(position));
        let found = body.terminator().and_then(|end| trace(next(end), body, |_| None, ranges));
        let Some((_, step)) = found.filter(|(from, _)| *from == carried) else { continue };
        if step.sum.terms.keys().all(|&term| define(term, DEEPEST_STEP))
            && let Some(nest) = For::of_induction(induction).or_else(|| lowered(induction))
        {
            replace(nest, position, &step, ranges);
        }
    }
}

/// Keeps poison out of a step, which the closed form multiplies by zero where the source does not
/// add it. Returns whether that is possible.
fn define(step: Value, depth: usize) -> bool {
    let Some(op) = step.definer().filter(|op| op.is_effect_free() && op.region_count() == 0) else {
        return true;
    };
    match op.name() {
        "arith.constant" | "memref.dim" => true,
        "arith.addi" | "arith.subi" | "arith.muli" | "arith.minsi" | "arith.maxsi"
        | "arith.extsi" | "arith.trunci" | "arith.index_cast" | "arith.ceildivui"
            if depth > 0 =>
        {
            if op.has_attr("overflowFlags") {
                op.set_attr("overflowFlags", op.ctx().parse_attr("#arith.overflow<none>"));
            }
            op.operands().into_iter().all(|operand| define(operand, depth - 1))
        }
        _ => false,
    }
}

fn replace<'c>(nest: For<'c>, position: usize, step: &Distance<'c>, ranges: &Ranges<'c>) {
    let Some(stride) = ranges.constant(nest.step()).filter(|&stride| stride > 0) else { return };
    let (carried, first, lower) =
        (nest.carried()[position], nest.initial()[position], nest.lower());
    let (b, inside) = (Builder::before(*nest), Builder::at_start(nest.body(), nest.location()));
    let (of, growth) = (carried.ty(), build(b, &step.sum, carried.ty()));
    let after = |b: Builder<'c>, span: Value<'c>, division: &str| {
        let trips = if stride == 1 { span } else { b.binary(division, span, nest.step()) };
        let is_natural = ranges.of(trips).low >= 0;
        // A value that only moves away from zero without overflow has no greater part.
        let is_exact = step.is_nsw
            && is_natural
            && ranges.of(trips).within(ranges.of_type(of))
            && (ranges.constant(growth) == Some(1)
                || ranges.of(first).low >= 0 && ranges.of(growth).low >= 0);
        let gain = arithmetic(b, "arith.muli", [b.resize(trips, of, is_natural), growth], is_exact);
        arithmetic(b, "arith.addi", [first, gain], is_exact)
    };

    // The bound cancels out of a multiple of the induction variable, such as the one that a `while`
    // tested.
    let in_step = step.sum.as_constant().filter(|growth| growth % stride == 0 && of == lower.ty());
    let multiple = in_step.map(|growth| growth / stride).and_then(|factor| {
        let offset = (Linear::of(first) - Linear::of(lower) * factor).as_constant()?;
        let sum = Linear::term(nest.induction()) * factor + Linear::constant(offset);
        (lower.constant_int() != Some(0)).then(|| build(inside, &sum, of))
    });
    let elapsed = |b, induction| arithmetic(b, "arith.subi", [induction, lower], false);
    let now = || after(inside, elapsed(inside, nest.induction()), "arith.divui");
    carried.replace_uses(multiple.unwrap_or_else(now));
    if nest.result(position).is_used() {
        let span = elapsed(b, b.maxsi(nest.upper(), lower));
        nest.result(position).replace_uses(after(b, span, "arith.ceildivui"));
    }
    nest.body().terminator().into_iter().for_each(|end| end.set_operand(position, first));
}

/// Computes `sum` in the integer type `of`.
pub fn build<'c>(b: Builder<'c>, sum: &Linear<'c>, of: Type<'c>) -> Value<'c> {
    let terms = sum.terms.iter();
    let products =
        terms.map(|(&term, &by)| arithmetic(b, "arith.muli", [term, b.int(of, by)], false));
    let all = products.chain([b.int(of, sum.constant)]);
    all.reduce(|sum, next| arithmetic(b, "arith.addi", [sum, next], false)).unwrap_or(b.zero(of))
}
