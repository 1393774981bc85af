//! `--drop-invariant-assumptions`. MLIR calls assumptions about memrefs pure, so code motion takes
//! them out of a loop that may never reach them. They then tell LLVM a falsehood about their operands.

use polyhex_ir::prelude::*;
use std::collections::HashSet;

pub struct DropInvariantAssumptions;

impl Pass for DropInvariantAssumptions {
    const NAME: &str = "drop-invariant-assumptions";
    const SUMMARY: &str = "Remove the assumptions about memrefs that could be moved out of a loop";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let assumes =
            |op: &Op| op.is("memref.assume_alignment") || op.is("memref.distinct_objects");
        for op in root.descendants().into_iter().filter(assumes) {
            let nearest = op.ancestors().find(|outer| outer.is_loop());
            if nearest.is_some_and(|repeat| !any_varies(op.operands(), repeat)) {
                op.location().remark_missed("assumption not used: make it before the loop");
                op.replace(&op.operands());
            }
        }
        Ok(())
    }
}

/// Whether one of the values is computed from a counter, a carried value or memory in `repeat`.
fn any_varies<'c>(mut pending: Vec<Value<'c>>, repeat: Op<'c>) -> bool {
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        match value.definer() {
            _ if !value.is_defined_in(repeat) || !seen.insert(value) => {}
            Some(op) if op.is_effect_free() => pending.extend(op.operands()),
            _ => return true,
        }
    }
    false
}
