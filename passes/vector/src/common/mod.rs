//! What lowering and legalization both build on.

pub mod access;
pub mod bits;
pub mod lanes;
pub mod mask;
pub mod passing;
pub mod per_lane;
pub mod registers;
pub mod stack;

use polyhex_ir::prelude::*;

/// On the ops that move lanes through the stack, or to and from an op that keeps its types.
/// Splitting leaves them as they are.
pub const BOUNDARY: &str = "polyhex.boundary";

/// Erases the unused ops on vectors, and the unused ops that only they used.
pub fn erase_dead_vector_ops(root: Op) {
    let mut pending: Vec<_> =
        root.descendants().into_iter().filter(|&op| touches_vectors(op)).collect();
    while let Some(op) = pending.pop() {
        if !op.is_erased() && op.is_dead() {
            pending.extend(op.operands().into_iter().filter_map(Value::definer));
            op.erase();
        }
    }
}

pub fn touches_vectors(op: Op) -> bool {
    op.results().into_iter().chain(op.operands()).any(|value| value.ty().is_vector())
}
