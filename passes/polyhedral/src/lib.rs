//! Raises loop nests to the poly dialect, schedules them, and generates loops again.
#![forbid(unsafe_code)]

pub mod affine_to_scf;
mod budget;
mod codegen;
mod delinearize;
pub mod dependences;
pub mod exchange;
mod guard;
pub mod index;
pub mod legality;
mod loop_bounds;
pub mod model;
mod privatize;
mod raise;
mod schedule;
pub mod study;
mod threads;
mod transform;
pub mod tree;

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<raise::AffineToPoly>();
    registrar.add::<delinearize::PolyDelinearize>();
    registrar.add::<privatize::PolyPrivatize>();
    registrar.add::<transform::PolyTransform>();
    registrar.add::<schedule::PolySchedule>();
    registrar.add::<loop_bounds::SecureLoopBounds>();
    registrar.add::<threads::ThreadsToOmp>();
    registrar.add::<codegen::PolyToScf>();
    registrar.add::<affine_to_scf::AffineToScf>();
}
