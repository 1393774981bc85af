//! Simplifies shuffles for a target whose back end chooses their instructions itself.

use crate::common::erase_dead_vector_ops;
use crate::common::lanes::{Lane, assemble, lane_count, origins, sources};
use indexmap::IndexMap;
use polyhex_ir::prelude::*;

pub fn simplify(root: Op) {
    for op in root.descendants() {
        for result in op.results() {
            if let Some(lanes) = shuffled(result) {
                result.replace_uses(rebuild(Builder::before(op), result.ty(), trace(op, lanes)));
            }
        }
    }
    erase_dead_vector_ops(root);
}

/// The origins of a shuffle.
fn shuffled(value: Value) -> Option<Vec<Option<Lane>>> {
    value.defined_by("vector.shuffle").filter(|_| value.ty().lanes().is_some())?;
    origins(value)
}

/// Looks through the shuffles that feed `op`, where that saves one or needs fewer sources. Those
/// were simplified before, so one step reaches the start of a chain.
fn trace<'c>(op: Op<'c>, mut lanes: Vec<Option<Lane<'c>>>) -> Vec<Option<Lane<'c>>> {
    let inner: IndexMap<_, _> = sources(&lanes)
        .into_iter()
        .filter_map(|source| Some((source, shuffled(source)?)))
        .collect();
    let through = |lanes: &[Option<Lane<'c>>], chosen: &dyn Fn(Value<'c>) -> bool| -> Vec<_> {
        let origin = |lane: Lane<'c>| match inner.get(&lane.vector) {
            Some(origins) if chosen(lane.vector) => origins[lane.index],
            _ => Some(lane),
        };
        lanes.iter().map(|lane| lane.and_then(origin)).collect()
    };
    let only_feeds_op = |source: Value| source.users().iter().all(|&user| user == op);
    let direct = sources(&lanes).len();
    let all = through(&lanes, &|_| true);
    let remaining = sources(&all).len();
    if remaining < direct
        || is_run(&all)
        || remaining <= 2 && inner.keys().all(|&source| only_feeds_op(source))
    {
        return all;
    }
    for &source in inner.keys().filter(|&&source| only_feeds_op(source)) {
        let traced = through(&lanes, &|other| other == source);
        if sources(&traced).len() <= 2 {
            lanes = traced;
        }
    }
    lanes
}

/// Whether the lanes are the first ones of one vector, in order.
fn is_run(lanes: &[Option<Lane>]) -> bool {
    sources(lanes).len() == 1
        && lanes.iter().enumerate().all(|(index, lane)| lane.is_none_or(|lane| lane.index == index))
}

fn rebuild<'c>(b: Builder<'c>, of: Type<'c>, lanes: Vec<Option<Lane<'c>>>) -> Value<'c> {
    match splatted(b, &lanes) {
        Some(scalar) => b.cast("vector.broadcast", scalar, of),
        None => assemble(b, of.element(), &lanes),
    }
}

/// The scalar that all lanes hold, unless the result is better left to [`assemble`].
fn splatted<'c>(b: Builder<'c>, lanes: &[Option<Lane<'c>>]) -> Option<Value<'c>> {
    let first = *lanes.iter().flatten().next().filter(|_| sources(lanes).len() == 1)?;
    let broadcast = first.vector.defined_by("vector.broadcast").map(|op| op.operand(0));
    broadcast.filter(|&source| lane_count(source.ty()).is_none()).or_else(|| {
        let repeats =
            lanes.iter().flatten().count() > 1 && lanes.iter().flatten().all(|&lane| lane == first);
        (repeats && first.vector.constant().is_none()).then(|| b.extract(first.vector, first.index))
    })
}
