//! `--drop-invariant-assumptions`: removes the assumptions about memrefs that could leave their loop.
//!
//! ```text
//! for i { %a = assume_alignment %m, 128; %a[i] }    =>    for i { %m[i] }
//! ```
//!
//! MLIR calls such assumptions pure, so code motion takes them out of a loop that may never reach them.
//! They then tell LLVM a falsehood. Afterwards, each one in a loop depends on the iteration.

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
            if nearest.is_some_and(|nest| !any_varies(op.operands(), nest)) {
                op.location().remark_missed("assumption not used: make it before the loop");
                op.replace(&op.operands());
            }
        }
        Ok(())
    }
}

/// Whether one of the values is computed from an induction variable, a carried value or memory in
/// `nest`.
fn any_varies<'c>(mut pending: Vec<Value<'c>>, nest: Op<'c>) -> bool {
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        match value.definer() {
            _ if !value.is_defined_in(nest) || !seen.insert(value) => {}
            Some(op) if op.is_effect_free() => pending.extend(op.operands()),
            _ => return true,
        }
    }
    false
}
