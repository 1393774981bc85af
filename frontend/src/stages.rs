//! Unrolls a short loop in which the length of an inner loop doubles or halves, as in an FFT.
//!
//! ```text
//! for (span = 1; span < 256; span *= 2) for (g = 0; g < 256; g += 2 * span) for (j = 0; j < span; j++)
//! ```
//!
//! Its subscripts cannot be bounded as they stand. In each copy they are affine.

use crate::{
    flow::{Flow, LoopId},
    llvm::{Opcode::*, Value},
    region::{MOST_INSTRUCTIONS, Region},
};

const MOST_STAGES: u32 = 12;

/// Returns those of `candidates` that it has unrolled. After that, `flow` is out of date.
pub fn unroll(flow: &Flow, candidates: impl Iterator<Item = LoopId>) -> Vec<LoopId> {
    let mut found = Vec::from_iter(candidates.filter(|&it| has_stages(flow, it)));
    // Inner loops come first, since they leave the header of an outer one as it is.
    found.reverse();
    // The header of a `for` runs once more than its body.
    found.retain(|&it| flow.nodes[it].block.unroll_loop(MOST_STAGES + 1, MOST_INSTRUCTIONS));
    found
}

fn has_stages(flow: &Flow, looped: LoopId) -> bool {
    let inner = flow.loops().filter(|&it| it != looped && flow.holds(looped, it));
    let tests = inner.flat_map(|it| flow.exits(it));
    let tests = tests.filter_map(|(from, _)| flow.terminator(from).condition());
    let counters = flow.nodes[looped].block.phis();
    let is_shift = |it: Value| matches!(it.opcode(), Some(LLVMShl | LLVMAShr | LLVMLShr));
    let is_geometric = |value: Value| match counters.contains(&value) {
        true => value.operands().into_iter().any(|next| {
            (is_shift(next) || matches!(next.opcode(), Some(LLVMMul | LLVMSDiv | LLVMUDiv)))
                && next.operands().contains(&value)
        }),
        false if is_shift(value) => {
            flow.inputs(looped, [value.operand(1)]).iter().any(|it| counters.contains(it))
        }
        false => false,
    };
    flow.inputs(looped, tests).into_iter().any(is_geometric)
        && !flow.back_edge(looped).has_loop_property(c"llvm.loop.unroll")
        && Region::new(flow, looped, looped).is_ok()
}
