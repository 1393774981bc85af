//! Selects, parallel loops and masks that give tensors.

use crate::shape::{Size, Slice};
use polyhex_ir::{deeper, prelude::*};
use std::iter::zip;

pub fn select<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    let chosen = |_, taken| vec![op.operand(if taken { 1 } else { 2 })];
    b.if_else(op.operand(0), &op.result_types(), chosen).results()
}

/// The lower bound, upper bound and step of a loop.
pub type Range<'c> = [Value<'c>; 3];

/// Nested loops that carry values. `body` gets the induction variables and those values.
pub fn nest<'c>(
    b: Builder<'c>,
    ranges: &[Range<'c>],
    inductions: &[Value<'c>],
    carried: &[Value<'c>],
    body: impl FnOnce(Builder<'c>, &[Value<'c>], &[Value<'c>]) -> Vec<Value<'c>>,
) -> Vec<Value<'c>> {
    let Some(&[lower, upper, step]) = ranges.get(inductions.len()) else {
        return body(b, inductions, carried);
    };
    let inner = |b, induction, carried: &[Value<'c>]| {
        deeper(|| nest(b, ranges, &[inductions, &[induction]].concat(), carried, body))
    };
    b.for_loop(lower, upper, step, carried, inner).results()
}

fn ranges<'c>([lower, upper, step]: [&[Value<'c>]; 3]) -> Vec<Range<'c>> {
    (0..lower.len()).map(|at| [lower[at], upper[at], step[at]]).collect()
}

/// Runs the iterations in order. The scheduler finds again that they are independent.
pub fn forall<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    let groups = op.operand_groups();
    let bounds = zip(["staticLowerBound", "staticUpperBound", "staticStep"], &groups);
    let values = |sizes: Vec<Size<'c>>| sizes.into_iter().map(|size| size.value(b)).collect();
    let bounds: Vec<Vec<_>> =
        bounds.map(|(name, group)| values(Size::list_of(op, name, group))).collect();
    let ranges = ranges([&bounds[0], &bounds[1], &bounds[2]]);
    nest(b, &ranges, &[], &groups[3], |b, inductions, shared| {
        let body = op.body();
        zip(body.arguments(), [inductions, shared].concat())
            .for_each(|(old, new)| old.replace_uses(new));
        body.body_ops().for_each(|inner| b.adopt(inner));
        let mut updated = shared.to_vec();
        for insert in body.terminator().into_iter().flat_map(Op::children) {
            let at = shared.iter().position(|&output| output == insert.operand(1));
            let output = &mut updated[at.expect("the destination is a shared output")];
            *output = Slice::of(insert).insert(b, insert.operand(0), *output);
        }
        updated
    })
}

/// Whether the `scf.reduce` of an `scf.parallel` combines or reads tensors.
pub fn reduces_with_tensors(op: Op) -> bool {
    let reduce = op.body().terminator().into_iter();
    let ops = reduce.flat_map(Op::subtree);
    ops.flat_map(Op::operands).any(|operand| operand.ty().is_tensor())
}

/// Runs the iterations of such a loop in order.
pub fn parallel<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    let groups = op.operand_groups();
    let ranges = ranges([&groups[0], &groups[1], &groups[2]]);
    nest(b, &ranges, &[], &groups[3], |b, inductions, totals| {
        let body = op.body();
        zip(body.arguments(), inductions).for_each(|(old, &new)| old.replace_uses(new));
        body.body_ops().for_each(|inner| b.adopt(inner));
        let reduce = body.terminator().expect("the body ends in scf.reduce");
        let combine =
            |at| b.inline(reduce.region(at).entry(), &[totals[at], reduce.operand(at)])[0];
        (0..totals.len()).map(combine).collect()
    })
}

/// A `vector.mask` that gives a tensor holds a `transfer_write`, which can take the mask itself.
pub fn unmask<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    for write in op.body().body_ops().filter(|inner| inner.is("vector.transfer_write")) {
        let groups = write.operand_groups();
        let masked = Builder::before(write).op_like(write);
        let masked = masked.operand_groups(&[&groups[0], &groups[1], &groups[2], &[op.operand(0)]]);
        write.replace(&[masked.value(write.result(0).ty())]);
    }
    b.inline(op.body(), &[])
}
