//! Chooses the instructions of x86 and AArch64 that LLVM does not find by itself.
#![forbid(unsafe_code)]

mod carried;
mod dots;
mod library_calls;
mod lookups;
mod math;
mod prefetch;
mod registers;

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<carried::SplitCarried>();
    registrar.add::<dots::SelectDots>();
    registrar.add::<library_calls::LoopCalls>();
    registrar.add::<lookups::SelectLookups>();
    registrar.add::<math::InlineMath>();
    registrar.add::<prefetch::Prefetch>();
}
