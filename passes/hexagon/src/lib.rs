//! Selects and lowers HVX instructions.
#![forbid(unsafe_code)]

mod boxes;
mod divide;
mod expand;
mod floats;
mod histogram;
mod legalize;
mod loops;
mod order_stores;
mod packets;
mod prefetch;
mod select;
mod slice;
mod to_llvm;
mod transpose;

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<floats::SelectFloats>();
    registrar.add::<select::Select>();
    registrar.add::<divide::Divide>();
    registrar.add::<expand::Expand>();
    polyhex_vector::legalize::register::<legalize::HvxBackend>(registrar);
    registrar.add::<order_stores::OrderStores>();
    registrar.add::<packets::FillPackets>();
    registrar.add::<to_llvm::ToLlvm>();
    registrar.add::<histogram::Histogram>();
    registrar.add::<prefetch::Prefetch>();
    registrar.add::<transpose::Transpose>();
}
