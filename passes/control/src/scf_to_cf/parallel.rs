//! `scf.parallel` and `scf.forall` run in order, as nests of `scf.for`.

use crate::parallel::sequentialize;
use polyhex_ir::prelude::*;

pub(super) fn check_bufferized(op: Op) -> Result<()> {
    if op.is("scf.forall") && op.result_count() > 0 {
        return Err(op.error("has shared outputs; bufferize it first, with --one-shot-bufferize"));
    }
    Ok(())
}

/// Replaces the op with loops, and returns them from the outside in. The innermost gets its attributes.
pub(super) fn to_loop_nest(op: Op) -> Vec<Op> {
    let (attrs, nest) = (op.discardable_attrs(), sequentialize(op));
    if let Some(innermost) = nest.last() {
        attrs.into_iter().for_each(|(name, value)| innermost.set_attr(name, value));
    }
    nest.into_iter().map(For::op).collect()
}
