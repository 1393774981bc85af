//! The whole way from loops to the LLVM dialect, and the passes at its two ends.
#![forbid(unsafe_code)]

mod allocations;
mod annotations;
mod assumptions;
mod bounds;
mod bytes;
mod c_abi;
mod check;
mod conditions;
mod configure;
mod expand;
mod floats;
mod inline;
mod invariants;
pub mod library_names;
mod outline;
mod pipeline;
mod powers;
mod prepare;
mod rounding;
mod signed_zeros;
mod simplify;
mod stack;
pub mod symbols;
mod types;
mod vector_arguments;
mod views;

pub use bounds::EXIT_OUT_OF_BOUNDS;
pub use c_abi::has_c_signature;
pub use pipeline::{bounds_check_passes, passes, pipeline_flag};

use polyhex_ir::{DialectHandle, Registrar};
use std::sync::LazyLock;

/// `poly`, `ctl` and `hvx`.
pub fn dialects() -> [DialectHandle; 3] {
    [
        polyhex_dialect_poly::dialect(),
        polyhex_dialect_ctl::dialect(),
        polyhex_dialect_hvx::dialect(),
    ]
}

/// Adds all of polyhex's passes to MLIR's process-wide registry, on the first call.
pub fn register_passes() -> &'static Registrar {
    static REGISTERED: LazyLock<Registrar> = LazyLock::new(|| {
        let mut registrar = Registrar::new(&dialects());
        polyhex_control::register(&mut registrar);
        polyhex_tensor::register(&mut registrar);
        polyhex_normalize::register(&mut registrar);
        polyhex_polyhedral::register(&mut registrar);
        polyhex_vector::register(&mut registrar);
        polyhex_hexagon::register(&mut registrar);
        polyhex_upstream::register(&mut registrar);
        registrar.add::<annotations::AttachLoopAnnotations>();
        registrar.add::<configure::Configure>();
        registrar.add::<types::CheckTypes>();
        registrar.add::<expand::ExpandSmallFloats>();
        registrar.add::<simplify::EraseUnreachableBlocks>();
        registrar.add::<simplify::Simplify>();
        registrar.add::<expand::LowerIndex>();
        registrar.add::<expand::ExpandOps>();
        registrar.add::<powers::ExpandPowers>();
        registrar.add::<views::LowerViews>();
        registrar.add::<library_names::FreeLibraryNames>();
        registrar.add::<inline::InlineIntoLoops>();
        registrar.add::<invariants::HoistInvariants>();
        registrar.add::<conditions::DefineConditions>();
        registrar.add::<rounding::PinRounding>();
        registrar.add::<signed_zeros::OrderSignedZeros>();
        registrar.add::<prepare::PrepareForLlvm>();
        registrar.add::<stack::LimitStack>();
        registrar.add::<allocations::CheckAllocations>();
        registrar.add::<allocations::CheckReturnedDescriptors>();
        registrar.add::<vector_arguments::LegalizeVectorArguments>();
        registrar.add::<outline::OutlineLongBlocks>();
        registrar.add::<c_abi::ExportCAbi>();
        registrar.add::<check::CheckLowered>();
        registrar.add::<assumptions::DropInvariantAssumptions>();
        registrar.add::<bounds::CheckBounds>();
        registrar.add_pipeline::<pipeline::Whole>();
        registrar
    });
    &REGISTERED
}
