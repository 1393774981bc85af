//! Turns tensors into buffers, and `linalg` into loops. No step folds or canonicalizes, and none
//! changes what code on memrefs does.
#![forbid(unsafe_code)]

mod affine;
mod bufferize;
mod check;
mod decompose;
mod generic;
mod globals;
mod graph;
mod loops;
mod shape;
mod tosa;

pub use bufferize::allocate_like;
use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    tosa::register(registrar);
    registrar.add::<check::CheckTensors>();
    registrar.add::<affine::LowerAffineOnTensors>();
    registrar.add::<decompose::DecomposeTensors>();
    registrar.add::<graph::OptimizeGraphs>();
    registrar.add::<bufferize::BufferizeTensors>();
    registrar.add::<graph::FinishLayers>();
    registrar.add::<loops::GenericToLoops>();
}
