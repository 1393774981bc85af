//! Turns tensors into buffers, and `linalg` into loops.
#![forbid(unsafe_code)]

mod affine;
mod bufferize;

use polyhex_common::Options;
use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<affine::LowerAffineOnTensors>();
    registrar.add::<bufferize::KeepManualBuffers>();
}

/// The stage, in the syntax of `--pass-pipeline`. It leaves no tensor and no `linalg` op.
pub fn passes(_: &Options) -> Vec<String> {
    vec!["lower-affine-on-tensors".into(), bufferize::bufferize(), "convert-linalg-to-loops".into()]
}
