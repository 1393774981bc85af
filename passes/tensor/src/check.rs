//! `--check-tensors`: refuses what another tool must lower first, and says which.

use crate::globals::is_plain_global;
use polyhex_ir::{ComplexTypeExt, ShapedExt, prelude::*};

/// The dialects whose ops may have tensors.
const KNOWN: [&str; 15] = [
    "affine",
    "arith",
    "bufferization",
    "builtin",
    "cf",
    "complex",
    "func",
    "linalg",
    "math",
    "memref",
    "ml_program",
    "scf",
    "tensor",
    "ub",
    "vector",
];

pub struct CheckTensors;

impl Pass for CheckTensors {
    const NAME: &str = "check-tensors";
    const SUMMARY: &str = "Refuse the tensor ops and types that another tool must lower first";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let ops = root.descendants();
        // An op names the cause better than the signature of its function.
        for &op in &ops {
            let is_known = KNOWN.contains(&op.dialect()) && !op.name().contains("winograd");
            if op.is("ml_program.global") && !is_plain_global(op) {
                return Err(op.error("must be a tensor of a static shape, with its first value"));
            }
            if !is_known && types(op).into_iter().any(TypeExt::is_tensor) {
                return Err(refuse(op));
            }
        }
        for op in ops {
            for of in types(op).into_iter().filter(|of| of.is_tensor()) {
                if let Some(problem) = problem_with(of) {
                    return Err(op.error(format_args!("uses {of}, {problem}")));
                }
            }
        }
        Ok(())
    }
}

/// The error for an op on tensors that this stage does not lower.
pub fn refuse(op: Op) -> Failed {
    let advice = match op.dialect() {
        "sparse_tensor" => "run mlir-opt --sparsification-and-bufferization",
        "shape" => "run mlir-opt --shape-to-shape-lowering --convert-shape-to-std",
        "linalg" => "rewrite it to linalg.generic",
        _ => "rewrite it to linalg and tensor ops on ranked tensors",
    };
    op.error(format_args!("has no lowering in polyhex: {advice} first"))
}

fn types(op: Op) -> Vec<Type> {
    match Function::of(op).map(Function::signature) {
        Some((inputs, results)) => [inputs, results].concat(),
        None => op.operands().into_iter().chain(op.results()).map(Value::ty).collect(),
    }
}

fn problem_with(tensor: Type) -> Option<&'static str> {
    let element = tensor.element();
    let is_number = element.is_int_or_index() || element.is_float() || element.is_vector();
    if tensor.has_encoding() {
        Some(
            "which has an encoding: for a sparse one, run mlir-opt --sparsification-and-bufferization first",
        )
    } else if is_number || element.complex_part().is_some() {
        None
    } else {
        Some("whose elements are no numbers")
    }
}
