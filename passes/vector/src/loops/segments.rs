//! Brings together the iterations whose gathers can be [transposed](super::widen).

use super::dependence::Dependences;
use super::model::{Block, Graph, Loop, Stmt, map_loops};
use super::unroll::{unroll, unroll_and_jam};
use super::widen::segment_trips;

/// For lanes along `across`: its innermost loops that walk along rows, unrolled.
pub fn unroll_to_segments(graph: &mut Graph, across: &Loop) -> Option<Loop> {
    let mut is_changed = false;
    let body = unroll_in(graph, across, &across.body, &mut is_changed);
    is_changed.then(|| Loop { body, ..across.clone() })
}

fn unroll_in(graph: &mut Graph, across: &Loop, block: &Block, is_changed: &mut bool) -> Block {
    map_loops(graph, block, &mut |graph, along| {
        if !along.is_innermost() {
            return Loop { body: unroll_in(graph, across, &along.body, is_changed), ..along }
                .into();
        }
        let trips =
            segment_trips(graph, &along.body, across, &along).filter(|_| !along.is_open(graph));
        let unrolled = trips.and_then(|trips| unroll(graph, &along, trips));
        *is_changed |= unrolled.is_some();
        unrolled.unwrap_or(along.into())
    })
}

/// A loop that walks along rows, jammed into its only child, which crosses them and may be in the lanes.
pub fn jam_to_segments(graph: &mut Graph, along: &Loop) -> Option<Block> {
    let [Stmt::For(across)] = &along.body.stmts[..] else { return None };
    let trips =
        segment_trips(graph, &across.body, across, along).filter(|_| across.is_innermost())?;
    (Dependences::of(graph, along).in_any_order(graph).iterations >= trips).then_some(())?;
    unroll_and_jam(graph, along, trips)
}
