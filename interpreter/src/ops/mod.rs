//! What each op means. A function here gives `None` for an op that the interpreter lacks.

mod access;
mod affine;
mod arith;
mod bufferization;
mod call;
mod complex;
mod constant;
mod control;
mod linalg;
mod llvm;
mod memref;
mod pack;
mod parallel;
mod runner;
mod shaped;
mod slice;
mod tensor;
mod vector;
mod view;

use crate::{code::Instruction, translate::Translator};
pub use call::function;
pub use constant::{Global, preset_constant};
use polyhex_ir::{Op, Type, TypeExt};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let is_unknown = |of: Type| of.is_scalable() || of.is_tensor() && of.element().is_vector();
    if op.operands().into_iter().chain(op.results()).any(|value| is_unknown(value.ty())) {
        return None;
    }
    let (dialect, name) = op.name().split_once('.')?;
    match (dialect, name) {
        ("arith" | "complex", "constant") | ("ub", "poison") => constant::translate(t, op),
        ("arith" | "index" | "math", _) => arith::translate(t, op, name),
        ("complex", _) => complex::translate(t, op, name),
        ("func", _) | ("llvm", "call") => call::translate(t, op, name),
        ("scf", "parallel" | "forall") | ("affine", "parallel") => parallel::translate(t, op),
        ("cf" | "scf" | "ctl" | "ub", _) => control::translate(t, op),
        ("affine", _) => affine::translate(t, op, name),
        ("memref", _) => memref::translate(t, op, name),
        ("vector", _) => vector::translate(t, op, name),
        ("tensor", _) => tensor::translate(t, op, name),
        ("bufferization", _) => bufferization::translate(t, op, name),
        ("linalg", "pack" | "unpack") => pack::translate(t, op),
        ("linalg", _) => linalg::translate(t, op, name),
        ("ml_program", "global_load" | "global_load_const") => Global::getter(t, op, "global"),
        ("ml_program", "global_store") => Global::setter(t, op),
        ("builtin", _) if changes_signedness(op) => tensor::translate(t, op, "bitcast"),
        ("llvm", _) => llvm::translate(t, op, name),
        _ => None,
    }
}

/// Importers, and the lowering of `tosa`, do so with an unrealized cast.
fn changes_signedness(op: Op) -> bool {
    let ([from], [to]) = (&op.operands()[..], &op.results()[..]) else { return false };
    let (from, to) = (from.ty(), to.ty());
    op.is("builtin.unrealized_conversion_cast")
        && [from, to].iter().all(|of| of.element().is_int() && !of.is_memref())
        && from.bits() == to.bits()
        && from.is_tensor() == to.is_tensor()
        && from.shape() == to.shape()
}

/// Whether the op is a terminator that just hands its operands to the op around it.
pub fn only_yields(op: Op) -> bool {
    let name = op.name();
    op.is_terminator()
        && (name.ends_with("yield")
            || name.ends_with(".return")
            || matches!(name, "scf.condition" | "scf.reduce" | "scf.forall.in_parallel"))
}
