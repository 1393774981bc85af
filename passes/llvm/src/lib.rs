//! The last stage: the C ABI, the stack and the heap, and what must be spelled out before upstream's
//! conversions to the LLVM dialect run.
#![forbid(unsafe_code)]

mod allocations;
mod c_abi;
mod check;
mod conditions;
mod dispatch;
mod large_loops;
pub mod layers;
pub mod library_names;
mod outline;
mod pointers;
mod powers;
mod scratch;
mod signed_zeros;
mod splats;
mod stack;
pub mod symbols;
mod views;
mod workarounds;

pub use c_abi::has_c_signature;
pub use dispatch::PARALLEL_FOR;
pub use scratch::{DESTRUCTOR, TypedEntries, scratch_entry_name, scratch_size_name};

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<allocations::CheckAllocations>();
    registrar.add::<allocations::CheckReturnedDescriptors>();
    registrar.add::<c_abi::ExportCAbi>();
    registrar.add::<check::CheckLowered>();
    registrar.add::<conditions::DefineConditions>();
    registrar.add::<dispatch::DispatchTasks>();
    registrar.add::<large_loops::KeepLargeLoops>();
    registrar.add::<layers::MarkLayers>();
    registrar.add::<library_names::FreeLibraryNames>();
    registrar.add::<outline::OutlineLongBlocks>();
    registrar.add::<powers::ExpandPowers>();
    registrar.add::<scratch::PassResultsIn>();
    registrar.add::<scratch::PlanScratch>();
    registrar.add::<signed_zeros::OrderSignedZeros>();
    registrar.add::<splats::FillSplatGlobals>();
    registrar.add::<stack::LimitStack>();
    registrar.add::<views::LowerViews>();
    registrar.add::<workarounds::AttachLoopAnnotations>();
    registrar.add::<workarounds::LegalizeVectorArguments>();
    registrar.add::<workarounds::PrepareForLlvm>();
}
