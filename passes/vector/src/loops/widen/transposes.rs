//! Gathers of neighbouring elements become a short load for each lane, and a transposition.
//!
//! ```text
//! for i { use(a[i, k], a[i, k + 1], a[i, k + 2], a[i, k + 3]) }
//!     =>    use(transpose(a[i, k..k + 4], a[i + 1, k..k + 4], ...))
//! ```
//!
//! The transposition stays within segments of 16 bytes, where every CPU has cheap shuffles. Each load
//! of a group builds all of it, and the copies are merged later.

use itertools::Itertools;

use super::{body::Widener, memory::has_window};
use crate::loops::model::{Access, Block, Graph, Id, Loop, Opcode, Spread};

const SEGMENT_BYTES: i64 = 16;

/// How many iterations of `along` must run together, for a load of `body` that is a gather in the lanes
/// of `across` to fill a segment.
pub fn segment_trips(graph: &mut Graph, body: &Block, across: &Loop, along: &Loop) -> Option<i64> {
    let loads = body.stmts.iter().filter_map(|it| it.access()).filter(|(_, stores)| !stores);
    let trips = |(access, _): (&Access, bool)| {
        let (&last, rows) = access.subscripts.split_last()?;
        let moves =
            |id, nest: &Loop| graph.linear(id).factor(nest.induction).wrapping_mul(nest.step);
        let is_crossed = moves(last, along) == 1
            && rows.iter().all(|&row| moves(row, along) == 0)
            && access.subscripts.iter().any(|&id| moves(id, across) != 0);
        (is_crossed && !has_window(graph, across, access))
            .then(|| SEGMENT_BYTES / graph.element_bytes(access.memory))
    };
    loads.filter_map(trips).max().filter(|&trips| trips > 1)
}

/// The lanes of `access`, if the loads at `gaps` from it complete a segment.
pub fn load(
    graph: &mut Graph,
    widener: &mut Widener,
    access: &Access,
    gaps: &[i64],
    out: &mut Block,
) -> Option<Id> {
    let (side, lanes) =
        (SEGMENT_BYTES / graph.element_bytes(access.memory), i64::from(widener.lanes));
    let phase = (1i64..).take_while(|back| gaps.contains(&-back)).count() as i64 % side.max(1);
    let is_complete =
        side > 1 && lanes % side == 0 && (-phase..side - phase).all(|gap| gaps.contains(&gap));
    if !is_complete || !widener.is_linear(graph, access) {
        return None;
    }
    let (back, spread) = (graph.index(-phase), Some(Spread::whole(graph, side as u32)));
    let first = Access { spread, ..widener.first_lane.access(graph, access).moved(graph, back) };
    let (nest, live, last_live) = (widener.nest, widener.live, graph.offset(widener.live.end, -1));
    let segment = |lane| {
        // An idle lane may have no row, so it reads that of a live one.
        let lane = graph.with_constant(Opcode::MAX, live.start, lane);
        let lane = graph.binary(Opcode::MIN, lane, last_live);
        let subscripts =
            std::iter::zip(&first.subscripts, &access.subscripts).map(|(&start, &own)| {
                graph.add_scaled(
                    start,
                    lane,
                    graph.linear(own).factor(nest.induction).wrapping_mul(nest.step),
                )
            });
        let subscripts = subscripts.collect();
        out.load(graph, Access { subscripts, ..first.clone() })
    };
    let segments = (0..lanes).map(segment).collect_vec();
    let row =
        |at| graph.concat(&segments.iter().skip(at).step_by(side as usize).copied().collect_vec());
    let rows = (0..side as usize).map(row).collect_vec();
    Some((0..side.ilog2()).fold(rows, |rows, _| zip_halves(graph, &rows))[phase as usize])
}

/// A perfect shuffle of square blocks, which has transposed them after one round for each bit of their side.
fn zip_halves(graph: &mut Graph, rows: &[Id]) -> Vec<Id> {
    let (side, lanes) = (rows.len() as i64, i64::from(graph.ty(rows[0]).lanes));
    let (upper, lower) = rows.split_at(rows.len() / 2);
    let zipped =
        std::iter::zip(upper, lower).cartesian_product([0, side / 2]).map(|((&a, &b), from)| {
            let pick = |lane: i64| lane % 2 * lanes + lane / side * side + from + lane % side / 2;
            graph.shuffle(a, b, (0..lanes).map(pick))
        });
    zipped.collect()
}
