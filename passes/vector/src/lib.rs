//! Vectorizes loops, and legalizes vectors for the target.
#![forbid(unsafe_code)]

mod common;
pub mod integer;
pub mod legalize;
mod loops;
mod lower;
mod narrow;

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    lower::register(registrar);
    registrar.add::<loops::VectorizeLoops>();
    registrar.add::<narrow::NarrowIntegers>();
}
