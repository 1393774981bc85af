//! `--decompose-tensors`: writes the ops on tensors in terms of the few that bufferization knows.
//!
//! ```text
//! tensor.pad %t low[1] high[2] { yield %x }   becomes   tensor.insert_slice %t into (tensor.splat %x)[1]
//! ```
//!
//! Each rewrite looks at one op, and keeps value semantics. What is left is `linalg.generic`,
//! constants, `tensor.empty`, `splat`, accesses to elements, vectors and slices, casts and
//! reshapes, control flow, calls, and the ops between tensors and memrefs.

mod bufferization;
mod control;
mod elements;
mod layout;
mod placement;
mod softmax;

use crate::globals;
use polyhex_ir::{ShapedExt, prelude::*};

pub struct DecomposeTensors;

impl Pass for DecomposeTensors {
    const NAME: &str = "decompose-tensors";
    const SUMMARY: &str =
        "Write the ops on tensors as linalg.generic, slices, reshapes and scf ops";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        root.descendants_inside_out().into_iter().for_each(decompose);
        let insertions = root.descendants().into_iter().filter(|op| op.is("tensor.insert_slice"));
        insertions.for_each(placement::compute_in_destination);
        // The users of an op come before it here, so that a whole chain goes.
        for op in root.descendants().into_iter().rev() {
            if gives_tensor(op) && op.is_dead() {
                op.erase();
            }
        }
        Ok(())
    }
}

fn gives_tensor(op: Op) -> bool {
    op.result_types().into_iter().any(TypeExt::is_tensor)
}

fn decompose(op: Op) {
    let b = Builder::before(op);
    let results = match op.name() {
        "arith.constant" | "memref.global" => return globals::expand_resource(op).unwrap_or(()),
        "linalg.softmax" => softmax::softmax(b, op),
        "bufferization.clone" => vec![bufferization::clone(b, op)],
        "bufferization.dealloc" => bufferization::dealloc(b, op),
        "bufferization.dealloc_tensor" => vec![],
        "scf.parallel" if control::reduces_with_tensors(op) => control::parallel(b, op),
        _ if !gives_tensor(op) => return,
        "bufferization.alloc_tensor" => vec![bufferization::alloc_tensor(b, op)],
        "arith.select" if !op.operand(0).ty().is_tensor() => control::select(b, op),
        "scf.forall" => control::forall(b, op),
        "vector.mask" => control::unmask(b, op),
        "ub.poison" => vec![elements::poison(b, op)],
        _ if op.result_types().into_iter().any(ShapedExt::is_unranked) => return,
        "bufferization.materialize_in_destination" => vec![bufferization::materialize(b, op)],
        "linalg.pack" => vec![layout::pack(b, op)],
        "linalg.unpack" => vec![layout::unpack(b, op)],
        "tensor.concat" => vec![layout::concat(b, op)],
        "tensor.pad" => vec![layout::pad(b, op)],
        "tensor.from_elements" => vec![elements::from_elements(b, op)],
        "tensor.gather" => vec![elements::gather(b, op)],
        "tensor.generate" => vec![elements::generate(b, op)],
        "tensor.scatter" => vec![elements::scatter(b, op)],
        _ if elements::is_bitcast(op) => vec![elements::bitcast(b, op)],
        _ if elements::is_elementwise(op) => elements::elementwise(b, op),
        _ => return,
    };
    op.replace(&results);
}
