//! Loads a compiled module into this process.

use crate::{Diagnostic, Emit, Error, Options, Result, compile, run};
use llvm_sys::{
    core::LLVMCreateMemoryBufferWithMemoryRangeCopy,
    error::*,
    orc2::{lljit::*, *},
};
use melior::ir::Module;
use polyhex_ir::{Op, with_module};
use std::{
    collections::HashSet,
    ffi::{CStr, CString, c_void},
    mem,
    os::unix::ffi::OsStrExt,
    path::Path,
    ptr,
    sync::{Arc, Mutex},
};

/// The functions of one module, callable in this process for as long as this lives.
///
/// The module may call the process's own symbols, OpenMP and MLIR's runner utilities.
///
/// ```
/// use polyhex::{Jit, Options, Source};
///
/// let source = Source::new("scale.mlir", "
///     func.func @scale(%x: memref<?xf32>, %by: f32) {
///       %c0 = arith.constant 0 : index
///       %n = memref.dim %x, %c0 : memref<?xf32>
///       affine.for %i = 0 to %n {
///         %old = affine.load %x[%i] : memref<?xf32>
///         %new = arith.mulf %old, %by : f32
///         affine.store %new, %x[%i] : memref<?xf32>
///       }
///       return
///     }");
/// let context = polyhex::context();
/// let jit = Jit::new(&mut source.parse(&context)?, &Options::default())?;
///
/// let mut x = [1.0, 2.0, 3.0];
/// // A memref is a pointer, then its dynamic sizes.
/// unsafe {
///     let scale: unsafe extern "C" fn(*mut f32, isize, f32) = jit.function("scale")?;
///     scale(x.as_mut_ptr(), 3, 0.5);
/// }
/// assert_eq!(x, [0.5, 1.0, 1.5]);
/// # Ok::<(), polyhex::Error>(())
/// ```
pub struct Jit {
    raw: LLVMOrcLLJITRef,
    functions: HashSet<String>,
    /// LLVM names a missing symbol here, and not in the error of the lookup that needed it.
    /// The JIT holds its address, and is disposed of first.
    link_errors: Arc<Mutex<Vec<String>>>,
    /// Warnings, and remarks on what was left as written.
    pub diagnostics: Vec<Diagnostic>,
}

// SAFETY: LLVM's JIT may be used from several threads at once.
unsafe impl Send for Jit {}
unsafe impl Sync for Jit {}

impl Jit {
    /// Compiles `module`, which is left in the LLVM dialect. This machine must be able to run the target.
    pub fn new(module: &mut Module, options: &Options) -> Result<Self> {
        if options.target.is_hexagon() {
            return Err(Error::new(
                "Hexagon code cannot run in this process: use `build_program`, which emulates it",
            ));
        }
        run::check_native(&options.target)?;
        crate::diagnostics::inspect(module, |module| {
            module.set_flag(polyhex_analysis::attributes::NO_DESTRUCTOR);
            Ok(())
        })?;
        let object = compile(module, options, Emit::Object)?;
        let functions =
            with_module(module, |module| Ok(exported_functions(module))).unwrap_or_default();

        let mut raw = ptr::null_mut();
        unsafe { check(LLVMOrcCreateLLJIT(&mut raw, ptr::null_mut())) }?;
        let jit =
            Self { raw, functions, link_errors: Arc::default(), diagnostics: object.diagnostics };
        // SAFETY: the JIT takes over the buffer, also if it refuses it.
        unsafe {
            let errors = Arc::as_ptr(&jit.link_errors).cast_mut().cast();
            LLVMOrcExecutionSessionSetErrorReporter(
                LLVMOrcLLJITGetExecutionSession(raw),
                record,
                errors,
            );
            let bytes = object.bytes;
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                bytes.as_ptr().cast(),
                bytes.len(),
                c"module".as_ptr(),
            );
            check(LLVMOrcLLJITAddObjectFile(raw, LLVMOrcLLJITGetMainJITDylib(raw), buffer))?;
        }
        run::host_libraries().try_for_each(|library| jit.load_library(&library))?;
        Ok(jit)
    }

    /// Lets the module call the functions of a shared library. Do this before the first [`Jit::function`].
    pub fn load_library(&self, path: &Path) -> Result<()> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(Error::new)?;
        let mut symbols = ptr::null_mut();
        unsafe {
            check(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(
                &mut symbols,
                path.as_ptr(),
                0,
                None,
                ptr::null_mut(),
            ))?;
            LLVMOrcJITDylibAddGenerator(LLVMOrcLLJITGetMainJITDylib(self.raw), symbols);
        }
        Ok(())
    }

    /// The public function `name`. The first call links the module.
    ///
    /// # Safety
    ///
    /// `F` must be an `extern "C" fn` type with the function's C signature, and the result must not
    /// be called once `self` is dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        const { assert!(size_of::<F>() == size_of::<usize>(), "F must be a function pointer") };
        // LLVM would go on to search the libraries.
        if !self.functions.contains(name) {
            return Err(Error::new(format!("the module has no public function @{name}")));
        }
        let symbol = CString::new(name).map_err(Error::new)?;
        let mut address = 0;
        unsafe { check(LLVMOrcLLJITLookup(self.raw, &mut address, symbol.as_ptr())) }.map_err(
            |error| {
                let cause = self.link_errors.lock().ok().and_then(|errors| errors.first().cloned());
                cause.map_or(error, |cause| Error::new(format!("cannot link the module: {cause}")))
            },
        )?;
        Ok(unsafe { mem::transmute_copy(&(address as usize)) })
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        unsafe { LLVMConsumeError(LLVMOrcDisposeLLJIT(self.raw)) }
    }
}

fn exported_functions(module: Op) -> HashSet<String> {
    let is_exported = |op: &Op| {
        let linkage = op.attr("linkage").map(|linkage| linkage.to_string()).unwrap_or_default();
        op.is("llvm.func")
            && op.region(0).first().is_some()
            && !linkage.contains("internal")
            && !linkage.contains("private")
    };
    module
        .children()
        .filter(is_exported)
        .filter_map(|op| op.str_attr("sym_name"))
        .map(String::from)
        .collect()
}

extern "C" fn record(errors: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: only the JIT calls this, with its `link_errors` and an error that it gives away.
    let (errors, message) = unsafe { (&*errors.cast::<Mutex<Vec<String>>>(), take_message(error)) };
    if let Ok(mut errors) = errors.lock() {
        errors.push(message);
    }
}

/// # Safety
///
/// `error` must be null, or one that the caller gives away.
pub(super) unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() { Ok(()) } else { Err(Error::new(unsafe { take_message(error) })) }
}

/// # Safety
///
/// `error` must not be null, and the caller gives it away.
unsafe fn take_message(error: LLVMErrorRef) -> String {
    unsafe {
        let raw = LLVMGetErrorMessage(error);
        let message = CStr::from_ptr(raw).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(raw);
        message
    }
}
