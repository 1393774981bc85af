//! The entry points through which stock `mlir-opt` loads `libpolyhex.so`.

use crate::c_api::VERSION;
use mlir_sys::{MlirDialectRegistry, mlirDialectHandleInsertDialect};
use std::ffi::c_char;

/// `DialectPluginLibraryInfo` and `PassPluginLibraryInfo`, which differ only in the callback.
#[repr(C)]
struct PluginInfo<Callback> {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Callback,
}

fn describe<Callback>(register: Callback) -> PluginInfo<Callback> {
    PluginInfo { api_version: 1, name: c"polyhex".as_ptr(), version: VERSION, register }
}

#[unsafe(export_name = "mlirGetDialectPluginInfo")]
extern "C" fn dialect_plugin() -> PluginInfo<unsafe extern "C" fn(MlirDialectRegistry)> {
    describe(add_dialects)
}

#[unsafe(export_name = "mlirGetPassPluginInfo")]
extern "C" fn pass_plugin() -> PluginInfo<extern "C" fn()> {
    extern "C" fn add_passes() {
        polyhex_pipeline::register_passes();
    }
    describe(add_passes)
}

/// An `MlirDialectRegistry` is a `DialectRegistry *` in a struct, and is passed as one.
///
/// # Safety
///
/// `registry` must be live, and not in use on another thread.
pub(crate) unsafe extern "C" fn add_dialects(registry: MlirDialectRegistry) {
    for dialect in polyhex_pipeline::dialects() {
        unsafe { mlirDialectHandleInsertDialect(dialect.to_raw(), registry) }
    }
}
