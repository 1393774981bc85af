//! Parallel loops as nests of `scf.for`, which run their iterations in lexicographic order.

use itertools::izip;
use polyhex_ir::prelude::*;
use std::iter::zip;

/// Replaces an `scf.parallel`, or an `scf.forall` without results. Returns the loops, outermost first.
pub fn sequentialize(op: Op) -> Vec<For> {
    let (b, groups) = (Builder::before(op), op.operand_groups());
    let [lowers, uppers, steps] =
        [(0, "staticLowerBound"), (1, "staticUpperBound"), (2, "staticStep")].map(|(at, name)| {
            op.ints_attr(name)
                .map_or(groups[at].clone(), |list| b.mixed_indices(&list, &groups[at]))
        });
    let ranges: Vec<_> = izip!(lowers, uppers, steps).map(Into::into).collect();
    replace_with_nest(op, &ranges, groups[3].clone(), |b, reduce, carried| {
        izip!(reduce.regions(), carried, reduce.operands())
            .flat_map(|(combiner, total, next)| b.inline(combiner.entry(), &[total, next]))
            .collect()
    })
}

/// Replaces `op` with a loop round its body for each lower bound, upper bound and step. `combine`
/// gets the body's terminator with the values that are carried so far, and returns the next ones.
pub fn replace_with_nest<'c>(
    op: Op<'c>,
    ranges: &[[Value<'c>; 3]],
    initial: Vec<Value<'c>>,
    combine: impl FnOnce(Builder<'c>, Op<'c>, Vec<Value<'c>>) -> Vec<Value<'c>>,
) -> Vec<For<'c>> {
    let (mut b, mut carried, mut nest) = (Builder::before(op), initial, Vec::new());
    for &[lower, upper, step] in ranges {
        let level = b.empty_for(lower, upper, step, &carried);
        (b, carried) = (Builder::at_end(level.body(), op.location()), level.carried());
        nest.push(level);
    }
    zip(op.body().arguments(), &nest).for_each(|(old, new)| old.replace_uses(new.induction()));
    op.body().body_ops().for_each(|inner| b.adopt(inner));
    let mut results =
        op.body().terminator().map(|end| combine(b, end, carried)).unwrap_or_default();
    for level in nest.iter().rev() {
        Builder::at_end(level.body(), op.location()).scf_yield(&results);
        results = level.results();
    }
    op.replace(&results);
    nest
}
