//! The C API. `include/polyhex.h` declares and documents it.
//!
//! The caller keeps all that it passes: a module is borrowed and never freed here, and a string that
//! a callback gets is valid only during that call.

use crate::{
    Diagnostic, Emit, Error, Options, Result, Target,
    ffi::{borrow_bytes, string_ref},
    isolated, register_passes, run_passes, with_large_stack,
};
use melior::ir::Module;
use mlir_sys::*;
use std::{
    ffi::{CStr, c_char, c_int, c_void},
    mem::ManuallyDrop,
    panic::{self, AssertUnwindSafe},
};

pub(crate) const VERSION: *const c_char = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();

#[repr(C)]
#[derive(Clone, Copy)]
struct PolyhexOptions {
    target: *const c_char,
    hvx_length: u32,
    threads: u32,
    fast_math: bool,
    optimize: bool,
    scratch: bool,
    emit: c_int,
}

#[unsafe(export_name = "polyhexVersion")]
extern "C" fn version() -> *const c_char {
    VERSION
}

/// # Safety
///
/// `registry` must be live, and not in use on another thread.
#[unsafe(export_name = "polyhexRegisterDialects")]
unsafe extern "C" fn register_dialects(registry: MlirDialectRegistry) {
    unsafe {
        mlirRegisterAllDialects(registry);
        crate::plugin::add_dialects(registry);
    }
}

#[unsafe(export_name = "polyhexRegisterPasses")]
extern "C" fn register_all_passes() {
    register_passes();
}

/// # Safety
///
/// That of [`enter`], and `passes` must be live.
#[unsafe(export_name = "polyhexRunPipeline")]
unsafe extern "C" fn run_pipeline(
    module: MlirModule,
    passes: MlirStringRef,
    report: MlirStringCallback,
    report_data: *mut c_void,
) -> MlirLogicalResult {
    unsafe {
        let passes = borrow_bytes(passes);
        enter(module, report, report_data, |module| {
            run_passes(module, &String::from_utf8_lossy(passes))
        })
    }
}

#[unsafe(export_name = "polyhexDefaultOptions")]
extern "C" fn default_options() -> PolyhexOptions {
    let Options { threads, fast_math, optimize, scratch, .. } = Options::default();
    PolyhexOptions {
        target: c"host".as_ptr(),
        hvx_length: 128,
        threads,
        fast_math,
        optimize,
        scratch,
        emit: 0,
    }
}

/// # Safety
///
/// That of [`enter`] and [`read_options`], and `output` must accept `output_data`.
#[unsafe(export_name = "polyhexCompile")]
unsafe extern "C" fn compile_module(
    module: MlirModule,
    options: PolyhexOptions,
    output: MlirStringCallback,
    output_data: *mut c_void,
    report: MlirStringCallback,
    report_data: *mut c_void,
) -> MlirLogicalResult {
    let work = |module: &mut Module| {
        let output = output.ok_or_else(|| Error::new("the output callback is null"))?;
        let (options, emit) = unsafe { read_options(options) }?;
        let compiled = isolated::compile(module, &options, emit)?;
        unsafe { output(string_ref(&compiled.bytes), output_data) };
        Ok(compiled.diagnostics)
    };
    unsafe { enter(module, report, report_data, work) }
}

/// # Safety
///
/// The target must be null or a C string.
unsafe fn read_options(given: PolyhexOptions) -> Result<(Options, Emit)> {
    let PolyhexOptions { target, hvx_length, threads, fast_math, optimize, scratch, emit } = given;
    if target.is_null() {
        return Err(Error::new("the target is null: start from polyhexDefaultOptions()"));
    }
    let name = unsafe { CStr::from_ptr(target) }.to_string_lossy();
    let target = Target::new(&name, hvx_length as usize).map_err(Error::new)?;
    let forms = [Emit::Object, Emit::Assembly, Emit::Llvm, Emit::Mlir, Emit::SharedLibrary];
    let form =
        forms.get(emit as usize).ok_or_else(|| Error::new(format!("{emit} is no PolyhexEmit")))?;
    Ok((Options { target, threads, fast_math, optimize, scratch }, *form))
}

/// Runs `work` on the caller's module, and reports what it said. No panic gets past this.
///
/// # Safety
///
/// `module` must be null, or live and left to this call. `report` must accept `report_data`.
unsafe fn enter(
    module: MlirModule,
    report: MlirStringCallback,
    report_data: *mut c_void,
    work: impl FnOnce(&mut Module) -> Result<Vec<Diagnostic>>,
) -> MlirLogicalResult {
    let outcome = match unsafe { Module::from_option_raw(module) }.map(ManuallyDrop::new) {
        None => Err(Error::new("the module is null")),
        Some(mut module) => {
            panic::catch_unwind(AssertUnwindSafe(|| with_large_stack(|| work(&mut module))))
                .unwrap_or_else(|_| Err(Error::new("internal error in polyhex")))
        }
    };
    let succeeded = outcome.is_ok();
    for diagnostic in outcome.unwrap_or_else(|error| error.diagnostics) {
        match report {
            Some(report) => unsafe {
                report(string_ref(format!("{diagnostic}\n").as_bytes()), report_data)
            },
            None => eprintln!("{diagnostic}"),
        }
    }
    MlirLogicalResult { value: succeeded.into() }
}
