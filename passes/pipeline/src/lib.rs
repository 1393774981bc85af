//! The order of the stages, from the input to the LLVM dialect, and the contract of each.
#![forbid(unsafe_code)]

mod contracts;
mod stages;

pub use stages::{bounds_check_passes, import_passes, passes, pipeline_flag, stages};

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
        polyhex_cpu::register(&mut registrar);
        polyhex_hexagon::register(&mut registrar);
        polyhex_upstream::register(&mut registrar);
        polyhex_llvm::register(&mut registrar);
        registrar.add::<contracts::CheckContract>();
        registrar.add_pipeline::<stages::Whole>();
        registrar
    });
    &REGISTERED
}
