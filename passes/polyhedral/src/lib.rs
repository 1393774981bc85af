//! Raises loop nests to the poly dialect, schedules them, and generates loops again.
#![forbid(unsafe_code)]

mod apply;
mod budget;
mod choose;
mod codegen;
mod delinearize;
pub mod dependences;
pub mod exchange;
mod expression;
mod guard;
pub mod index;
pub mod legality;
mod loop_bounds;
pub mod model;
mod privatize;
mod raise;
pub mod study;
mod threads;
pub mod tree;

use polyhex_ir::Registrar;

pub use apply::{applied_script, scheduled_scops};
pub use choose::{Answers, Decision, Proposal, Question, propose};

pub fn register(registrar: &mut Registrar) {
    registrar.add::<raise::AffineToPoly>();
    registrar.add::<delinearize::PolyDelinearize>();
    registrar.add::<privatize::PolyPrivatize>();
    registrar.add::<apply::PolyTransform>();
    registrar.add::<choose::PolySchedule>();
    registrar.add::<loop_bounds::SecureLoopBounds>();
    registrar.add::<threads::DealChunks>();
    registrar.add::<threads::OutlineTasks>();
    registrar.add::<threads::ThreadsToOmp>();
    registrar.add::<codegen::PolyToScf>();
}
