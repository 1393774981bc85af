//! Lets a slice be computed where it is inserted.
//!
//! ```text
//! %p = generic outs(tensor.empty)       becomes   %p = generic outs(extract_slice %t[s])
//! insert_slice %p into %t[s]                      insert_slice %p into %t[s]
//! ```
//!
//! Any elements may stand for the undefined ones of `tensor.empty`.

use crate::{generic::Generic, shape::Slice};
use polyhex_ir::prelude::*;

pub fn compute_in_destination(insertion: Op) {
    let (mut part, whole) = (insertion.operand(0), insertion.operand(1));
    let is_local = |op: &Op| op.block() == insertion.block();
    while let Some(generic) =
        part.definer().filter(is_local).and_then(Generic::of).filter(|_| part.has_one_use())
    {
        let (op, output) = (generic.op, generic.inputs + part.number());
        part = op.operand(output);
        if part.defined_by("tensor.empty").is_some() {
            let is_ready =
                |value: &Value| value.definer().filter(is_local).is_none_or(|it| it.is_before(op));
            if whole.has_one_use() && insertion.operands()[1..].iter().all(is_ready) {
                let slice = Slice::of(insertion).build(
                    Builder::before(op),
                    "tensor.extract_slice",
                    &[whole],
                    part.ty(),
                );
                op.set_operand(output, slice);
            }
        }
    }
}
