//! `--hvx-fill-packets`: overlaps the iterations of HVX loops.
//!
//! A packet holds four instructions that do not depend on each other, and one iteration is mostly a
//! chain. LLVM's own pipeliner gives up on large bodies, and whenever an overlap check is all that
//! keeps loads and stores apart. So each innermost loop is cut into stages that run on different
//! iterations, unrolled until the values in flight need no copies, and left to LLVM to pack.
//! Before that, streams of unaligned loads become aligned ones.

mod body;
mod hardware;
mod memory;
mod pipeline;
mod realign;
mod unroll;

use std::collections::HashMap;

use polyhex_analysis::{TARGET_OPTIONS, Target, options_of};
use polyhex_dialect_hvx::Hvx;
use polyhex_ir::prelude::*;

use body::{Body, is_read_in_vectors};
pub(crate) use hardware::leave_rolled;

const MOST_STAGES: usize = 5;
const MOST_COPIES: usize = 4;
/// A row or a sum of unknown length is likely short, and its loop starts again and again. So it gets fewer
/// stages, and a second copy only if its body has at most so many packets.
const ROW_STAGES: usize = 3;
const SHORT_BODY: usize = 12;
/// Unrolling stops at a loop of this many packets.
const MOST_PACKETS: usize = 72;
/// A body of more packets has enough to fill them, and copies of it only add spills.
const LONG_BODY: usize = 28;
/// So do copies of a body that is not short, and keeps so many registers from one iteration to the next.
const CROWDED_REGISTERS: usize = 20;
/// The registers left for values that live within one stage.
const WORKING_REGISTERS: usize = 7;
/// The packets by which the nests of one block may grow: about 16 KB. Of several versions, one runs.
const GROWTH_BUDGET: usize = 1000;
/// A function may grow by so many budgets.
const MOST_VERSIONS: usize = 2;

pub struct FillPackets;

impl Pass for FillPackets {
    const NAME: &'static str = "hvx-fill-packets";
    const SUMMARY: &'static str = "Pipeline and unroll HVX loops, and make hardware loops of them";
    const OPTIONS: &'static [PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let target = options_of(root, given)?.target;
        if !target.is_hexagon() {
            return Ok(());
        }
        let (mut growth, mut totals) = (HashMap::new(), HashMap::new());
        for for_op in root.descendants().into_iter().filter_map(For::of) {
            if Body::of(for_op, target.vector_bytes).is_none() {
                continue;
            }
            let for_op = realign::realign(for_op, Hvx::new(target.vector_bytes));
            if let Some(body) = Body::of(for_op, target.vector_bytes) {
                let version = for_op.ancestors().filter_map(For::of).last().map(|it| it.block());
                let function = for_op.ancestors().find(|op| op.is_isolated_from_above());
                let grown: &mut usize = growth.entry(version).or_default();
                let in_all: &mut usize = totals.entry(function).or_default();
                let left = GROWTH_BUDGET.saturating_sub((*grown).max(*in_all / MOST_VERSIONS));
                let added = fill(for_op, &body, &target, left);
                *grown += added;
                *in_all += added;
            }
        }
        if !growth.is_empty() {
            root.erase_dead_ops();
        }
        Ok(())
    }
}

/// Returns the packets that it has added, which are at most about `budget`.
fn fill<'c>(mut for_op: For<'c>, body: &Body<'c>, target: &Target, budget: usize) -> usize {
    let trips = for_op.trip_count().map_or(usize::MAX, |trips| trips as usize);
    let affordable = budget / body.packets;
    // A recursive filter is bound by its chain, which LLVM shortens better than stages do.
    let (most_stages, most_copies) =
        if body.is_recursive_filter() { (2, 2) } else { (MOST_STAGES, MOST_COPIES) };
    let is_row = for_op.ancestors().skip(1).any(|outer| For::of(outer).is_some())
        && (for_op.step().constant_int() > Some(1) || !for_op.children().any(body::writes));
    let (most_stages, most_copies) = match trips == usize::MAX && is_row {
        true => (most_stages.min(ROW_STAGES), if body.packets > SHORT_BODY { 1 } else { 2 }),
        false => (most_stages, most_copies),
    };
    // Outside a loop, LLVM takes a word from an earlier load of it, be that a whole vector's or one
    // that it must spill. Its own pipeliner runs too late for that. And under the taps of a
    // convolution, it gives each copy of a word's load a pointer of its own.
    let has_taps = for_op.parent().and_then(For::of).is_some_and(|outer| outer.result_count() > 0);
    let (most_stages, most_copies) = match body.loaded_words() {
        Some(_) if has_taps => (1, 1),
        Some(memref) if is_read_in_vectors(memref) => (1, most_copies.min(trips / 2).max(1)),
        _ => (most_stages, most_copies),
    };
    let streams = memory::loads_may_run_ahead(for_op);
    let most_stages = match streams {
        true => {
            most_stages.min(body.depth).min(trips.div_ceil(2) + 1).min(trips).min(affordable / 2)
        }
        false => 1,
    };
    let fits =
        |&count: &usize| body.registers(count) + WORKING_REGISTERS <= target.vector_registers;
    let stages = (2..=most_stages).rev().find(fits).unwrap_or(1);
    let is_crowded = body.packets > SHORT_BODY && body.registers(1) >= CROWDED_REGISTERS;
    let most_copies = if body.packets > LONG_BODY || is_crowded { 1 } else { most_copies };
    let most_copies = most_copies.min(MOST_PACKETS / body.packets).min(affordable / 4);
    let copies = most_copies.min(trips - (stages - 1)).max(1);
    // Three copies leave a remainder of most trip counts, and take more packets than two.
    let copies = 1 << copies.ilog2();

    if stages > 1 {
        for_op = pipeline::pipeline(for_op, body.stages(stages), stages);
    }
    if copies > 1 {
        for_op = unroll::unroll(for_op, copies);
    }
    let done = [
        (stages, format!("pipelined in {stages} stages")),
        (copies, format!("unrolled by {copies}")),
    ];
    let done = Vec::from_iter(done.into_iter().filter(|it| it.0 > 1).map(|it| it.1));
    if !done.is_empty() {
        for_op.location().remark_done(done.join(" and "));
    }
    // LLVM's pipeliner can miss that a load needs the previous iteration's store.
    hardware::make_countable(for_op, streams && stages <= 2);
    body.packets * (stages + 2 * copies - 3)
}
