//! Turns tensors into buffers, and `linalg` into loops. No step folds or canonicalizes, and none
//! changes what code on memrefs does.
#![forbid(unsafe_code)]

mod affine;
mod bufferize;
mod check;
mod decompose;
mod generic;
mod globals;
mod loops;
mod shape;

pub use bufferize::allocate_like;
use polyhex_analysis::Options;
use polyhex_ir::{Pass, Registrar};

pub fn register(registrar: &mut Registrar) {
    registrar.add::<check::CheckTensors>();
    registrar.add::<affine::LowerAffineOnTensors>();
    registrar.add::<decompose::DecomposeTensors>();
    registrar.add::<bufferize::BufferizeTensors>();
    registrar.add::<loops::GenericToLoops>();
}

/// The stage, in the syntax of `--pass-pipeline`. It leaves no tensor and no `linalg` op.
pub fn passes(_: &Options) -> Vec<String> {
    let passes = [
        "generalize-linalg",
        check::CheckTensors::NAME,
        affine::LowerAffineOnTensors::NAME,
        decompose::DecomposeTensors::NAME,
        bufferize::BufferizeTensors::NAME,
        loops::GenericToLoops::NAME,
    ];
    passes.map(String::from).into()
}
