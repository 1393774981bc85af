//! Tells which arrays are as long as they are declared.
//!
//! One that ends a struct or is in a union is often allocated longer or shorter. So a length counts
//! only for a variable, a row of another array, or a member that another follows.

use crate::llvm::{Function, Opcode, Step, Value};

const MARK: &str = "polyhex.true_length";

/// If an access subscripts such an array: the subscript, and the length.
pub fn subscript(function: Function, access: Value) -> Option<(Value, u64)> {
    let steps = |it: Value| it.is(Opcode::LLVMGetElementPtr).then(|| it.steps(function))?;
    let gep = access.address();
    let Ok([_, Step::Index { index, bytes, length: Some(length @ 2..), .. }]) =
        <[Step; 2]>::try_from(steps(gep)?)
    else {
        return None;
    };
    let is_true = match steps(gep.operand(0)).and_then(|mut it| it.pop()) {
        Some(Step::Member { closed_size, .. }) => closed_size == Some(bytes * length),
        Some(Step::Index { bytes: row, is_over_arrays, .. }) => {
            is_over_arrays && row == bytes * length
        }
        // A union's member has no step of its own, and so looks like `(*p)[i]`.
        None => gep.starts_at_variable(),
    };
    // If the marked subscript has become 0, this is an outer array, whose elements are larger.
    let is_marked =
        access.has_mark(MARK) && access.accessed_type().bytes().map(u64::from) == Some(bytes);
    (is_true || is_marked).then_some((index, length))
}

/// Keeps the answers, since simplification drops the step to a first member or to row 0.
pub fn mark(function: Function) {
    let accesses = function.instructions().into_iter().filter(|it| it.is_plain_access());
    accesses.filter(|&it| subscript(function, it).is_some()).for_each(|it| it.set_mark(MARK));
}
