//! Vectorizes loops, and legalizes vectors for the target.
#![forbid(unsafe_code)]

mod common;
mod halves;
pub mod integer;
pub mod legalize;
mod loops;
mod lower;
mod narrow;

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    lower::register(registrar);
    registrar.add::<loops::VectorizeLoops>();
    registrar.add::<halves::InlineHalves>();
    registrar.add::<halves::WidenHalfProducts>();
    registrar.add::<narrow::NarrowIntegers>();
}
