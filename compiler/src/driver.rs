//! The `main` of an opt-like tool, and of the language server.
//!
//! `glue/Driver.cpp` calls back into this file. It lends each argument for that call only, and copies
//! what it is handed through `append`.

use crate::{
    Error, Result, Source, complain, dialect_registry,
    ffi::{borrow_bytes, string_ref},
    llvm, register_passes, write_output,
};
use melior::ir::Module;
use mlir_sys::{MlirDialectRegistry, MlirOperation, MlirStringRef, mlirModuleFromOperation};
use polyhex_ir::with_module;
use std::{
    env,
    ffi::{CString, OsStr, c_char, c_int, c_void},
    mem::ManuallyDrop,
    os::unix::ffi::{OsStrExt, OsStringExt},
    process::ExitCode,
    ptr,
};

type Append = unsafe extern "C" fn(MlirStringRef, *mut c_void);

unsafe extern "C" {
    fn polyhexOptMain(
        argc: c_int,
        argv: *mut *const c_char,
        dialects: MlirDialectRegistry,
        translate: unsafe extern "C" fn(MlirOperation, Append, *mut c_void) -> bool,
        read: unsafe extern "C" fn(MlirStringRef, Append, *mut c_void) -> bool,
        advise: unsafe extern "C" fn(MlirStringRef),
        write: unsafe extern "C" fn(MlirStringRef, MlirStringRef) -> bool,
    ) -> c_int;
    fn polyhexLspMain(
        argc: c_int,
        argv: *mut *const c_char,
        dialects: MlirDialectRegistry,
    ) -> c_int;
}

/// Runs `mlir-opt` on the process's arguments, with polyhex's dialects and passes and `--emit-llvm`.
/// Passes that the caller has registered get flags too.
pub fn opt_main() -> ExitCode {
    register_passes();
    call_main(|argc, argv, dialects| unsafe {
        polyhexOptMain(argc, argv, dialects, translate, read, advise, write)
    })
}

/// Runs `mlir-lsp-server` on the process's arguments and standard streams, with polyhex's dialects.
pub fn lsp_main() -> ExitCode {
    call_main(|argc, argv, dialects| unsafe { polyhexLspMain(argc, argv, dialects) })
}

/// Runs `work` on a stack that holds MLIR's recursion through IR of [`crate::DEEPEST_NESTING`].
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::grow(256 << 20, work)
}

/// Calls a C `main` with the process's arguments and all dialects, which live until it returns.
fn call_main(
    main: impl FnOnce(c_int, *mut *const c_char, MlirDialectRegistry) -> c_int,
) -> ExitCode {
    let registry = dialect_registry();
    let arguments: Vec<_> =
        env::args_os().filter_map(|word| CString::new(word.into_vec()).ok()).collect();
    let mut pointers: Vec<_> =
        arguments.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    let count = arguments.len() as c_int;
    ExitCode::from(with_large_stack(|| main(count, pointers.as_mut_ptr(), registry.to_raw())) as u8)
}

/// # Safety
///
/// `op` must be live and left to this call, and `append` must accept `to`.
unsafe extern "C" fn translate(op: MlirOperation, append: Append, to: *mut c_void) -> bool {
    let module =
        unsafe { Module::from_option_raw(mlirModuleFromOperation(op)) }.map(ManuallyDrop::new);
    let text = module
        .ok_or_else(|| Error::new("--emit-llvm needs a module"))
        .and_then(|mut module| llvm_text(&mut module));
    text.map(|text| unsafe { append(string_ref(text.as_bytes()), to) })
        .inspect_err(|error| complain(error))
        .is_ok()
}

fn llvm_text(module: &mut Module) -> Result<String> {
    let options = with_module(module, |module| Ok(polyhex_analysis::recorded_options(module)));
    let options =
        options.unwrap_or_else(|_| Err("cannot read the options".into())).map_err(Error::new)?;
    let machine = llvm::Machine::new(&options.target, llvm::Effort::of(&options))?;
    Ok(llvm::prepare(module, &machine, false)?.text())
}

/// # Safety
///
/// `path` must be live, and `append` must accept `to`.
unsafe extern "C" fn read(path: MlirStringRef, append: Append, to: *mut c_void) -> bool {
    let source = Source::read_whole(OsStr::from_bytes(unsafe { borrow_bytes(path) }).as_ref());
    let admitted = source.and_then(|source| source.check_nesting().map(|()| source.bytes));
    admitted
        .map(|bytes| unsafe { append(string_ref(&bytes), to) })
        .inspect_err(|error| complain(error))
        .is_ok()
}

/// # Safety
///
/// `content` must be live.
unsafe extern "C" fn advise(content: MlirStringRef) {
    Source::new("input", unsafe { borrow_bytes(content) })
        .syntax_hint()
        .inspect(|hint| complain(hint));
}

/// # Safety
///
/// Both strings must be live.
unsafe extern "C" fn write(path: MlirStringRef, content: MlirStringRef) -> bool {
    let written = unsafe {
        write_output(OsStr::from_bytes(borrow_bytes(path)).as_ref(), borrow_bytes(content))
    };
    written.inspect_err(|error| complain(format_args!("error: {error:#}"))).is_ok()
}
