//! `affine.parallel`, with its reductions, as a nest of `scf.for`.

use crate::parallel::replace_with_nest;
use polyhex_analysis::{Combiner, affine::Bound};
use polyhex_ir::prelude::*;
use std::iter::zip;

pub(super) fn lower_affine_parallel(op: Op) {
    let b = Builder::before(op);
    let mut lower_operands = op.operands();
    let lower_map = op.attr("lowerBoundsMap");
    let count =
        lower_map.and_then(AttributeExt::as_affine_map).map_or(0, |map| map.operand_count());
    let upper_operands = lower_operands.split_off(count);
    let lower = split(Bound::of(lower_map, lower_operands), op.ints_attr("lowerBoundsGroups"));
    let upper = split(
        Bound::of(op.attr("upperBoundsMap"), upper_operands),
        op.ints_attr("upperBoundsGroups"),
    );
    let ranges: Vec<_> = zip(zip(lower, upper), op.ints_attr("steps").unwrap_or_default())
        .map(|((lower, upper), step)| [lower.greatest(b), upper.least(b), b.index(step)])
        .collect();

    let kinds = op.ints_attr("reductions").unwrap_or_default();
    let reductions: Vec<_> = kinds.into_iter().map(Combiner::of_atomic_kind).collect();
    let start = |(combiner, of): (&Option<Combiner>, _)| match combiner {
        // A sum of floats starts from +0, as upstream has it.
        None | Some(Combiner::AddF) => b.zero(signless(of)),
        Some(combiner) => combiner.neutral(b, signless(of)),
    };
    let initial = zip(&reductions, op.result_types()).map(start).collect();
    // Minima and maxima come with signed or unsigned types, which `arith` does not take.
    for result in op.results().into_iter().filter(|result| result.ty() != signless(result.ty())) {
        let original = result.ty();
        result.set_type(signless(original));
        let cast = retype(Builder::after(op), result, original);
        result.replace_uses_if(cast, |found| Some(found.user) != cast.definer());
    }
    replace_with_nest(op, &ranges, initial, |b, end, carried| {
        let terms: Vec<_> =
            end.operands().into_iter().map(|term| retype(b, term, signless(term.ty()))).collect();
        let combine = |(combiner, (total, next)): (&Option<Combiner>, _)| {
            combiner.map_or(next, |combiner| b.binary(combiner.name(), total, next))
        };
        zip(&reductions, zip(carried, terms)).map(combine).collect()
    });
}

fn signless(of: Type) -> Type {
    of.bits().filter(|_| of.is_int()).map_or(of, |bits| of.ctx().int_type(bits))
}

fn retype<'c>(b: Builder<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    if value.ty() == to { value } else { b.cast("builtin.unrealized_conversion_cast", value, to) }
}

fn split(all: Bound, group_sizes: Option<Vec<i64>>) -> Vec<Bound> {
    let mut expressions = all.expressions.into_iter();
    let group = |size: i64| Bound {
        expressions: expressions.by_ref().take(size as usize).collect(),
        operands: all.operands.clone(),
    };
    group_sizes.unwrap_or_default().into_iter().map(group).collect()
}
