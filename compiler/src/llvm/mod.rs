//! LLVM's part: translation to LLVM IR, its optimizer, and its code generators.
//!
//! LLVM's C API has only raw pointers. [`Module`], [`Machine`] and [`Jit`] each own one, which is valid
//! until they are dropped. A value or type is *live* while the module that it came from is, and an
//! instruction only until it is erased; none is kept beyond the function that borrows the module.
//! The `unsafe` blocks here rely on that, and on calling each function for the kind of value that it
//! is meant for. A block that needs more says so.

mod bf16_helpers;
mod destructor;
mod disassembly;
mod elf;
pub mod embedded;
mod instruction;
mod jit;
mod large_globals;
mod libm_calls;
mod library_names;
mod machine;
mod module;
mod repairs;
mod settings;

pub use disassembly::hexagon_packets;
pub use jit::Jit;
pub use large_globals::LargeGlobals;
pub use machine::{Effort, Machine};
pub use module::Module;
pub use settings::{hexagon_options, initialize};

use crate::{Error, Result, diagnostics::inspect};
use polyhex_ir::prelude::LocationExt;
use polyhex_llvm::library_names::hiding_message;
use std::{
    ffi::{CStr, c_char, c_int},
    sync::OnceLock,
};

/// LLVM IR for a module in the LLVM dialect, ready for the machine's code generator.
pub fn prepare(
    source: &mut melior::ir::Module,
    machine: &Machine,
    optimize: bool,
) -> Result<Module> {
    let module = Module::translate(source, machine)?;
    finish(source, module, machine, optimize)
}

/// Like [`prepare`], without the data of large globals. They append it to the object.
pub fn prepare_for_object<'c>(
    source: &mut melior::ir::Module<'c>,
    machine: &Machine,
    optimize: bool,
) -> Result<(Module, LargeGlobals<'c>)> {
    let globals = LargeGlobals::withhold(source, machine.target())?;
    let module = Module::translate(source, machine);
    large_globals::restore(source)?;
    let module = module.inspect(|module| globals.reserve(module))?;
    Ok((finish(source, module, machine, optimize)?, globals))
}

fn finish(
    source: &mut melior::ir::Module,
    module: Module,
    machine: &Machine,
    optimize: bool,
) -> Result<Module> {
    destructor::register(&module);
    // No back end selects `llvm.matrix.*`.
    machine.run(&module, c"function(lower-matrix-intrinsics<minimal>)")?;
    libm_calls::keep(&module);
    library_names::withhold_from_optimizer(&module);
    if optimize {
        machine.optimize(&module)?;
    }
    repairs::apply(&module, machine.target());
    if let Some(name) = library_names::mistaken(&module, machine)? {
        let position = inspect(source, |root| {
            let definition = root.children().find(|op| op.str_attr("sym_name") == Some(&name));
            Ok(definition.and_then(|op| op.location().position()))
        })?;
        return Err(Error::at(position, hiding_message(&name)));
    }
    if machine.target().architecture == polyhex_target::Architecture::X86 {
        bf16_helpers::add(&module);
    }
    Ok(module)
}

/// Copies and frees a message that LLVM allocated.
///
/// # Safety
///
/// `message` must be null, or a string for `LLVMDisposeMessage` that the caller gives away.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

/// What [`exit_on_fatal_errors`] first tries, given LLVM's reason. It returns only if it fails.
static LAST_RESORT: OnceLock<Box<Handler>> = OnceLock::new();
type Handler = dyn Fn(&str) + Send + Sync;

/// `instead` is also tried after a crash, since a release build of LLVM traps where it cannot go on.
pub fn set_last_resort(instead: Box<Handler>) {
    extern "C" fn crashed(signal: c_int) {
        LAST_RESORT.get().inspect(|instead| instead(&format!("it crashed with signal {signal}")));
        unsafe { libc::raise(signal) };
    }
    let _ = LAST_RESORT.set(instead);
    for signal in [libc::SIGABRT, libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGTRAP] {
        // SAFETY: the handler may find the heap damaged, but the process was lost anyway.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = crashed as *const () as usize;
            action.sa_flags = libc::SA_NODEFER | libc::SA_RESETHAND;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Ends the process with one message and status 1, in place of an abort, if LLVM gives up.
/// It is for tools: LLVM cannot go on after such an error.
pub fn exit_on_fatal_errors() {
    extern "C" fn report(reason: *const c_char) {
        // SAFETY: only LLVM calls this, with a C string.
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
        let reason = reason.lines().next().unwrap_or("");
        LAST_RESORT.get().inspect(|instead| instead(reason));
        crate::complain(format_args!("error: LLVM cannot compile this module: {reason}"));
        std::process::exit(1);
    }
    unsafe { llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(report)) }
}

/// The text of a module that clang has optimized, with the repairs that our own code gets.
pub fn repaired(text: &[u8], target: &crate::Target) -> Result<String> {
    let module = Module::parse(text)?;
    repairs::apply(&module, target);
    Ok(module.text())
}
