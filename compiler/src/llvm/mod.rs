//! LLVM's part: translation to LLVM IR, its optimizer, and its code generators.

mod instruction;
mod jit;
mod libm_calls;
mod machine;
mod module;
mod repairs;
mod settings;

pub use jit::Jit;
pub use machine::{Effort, Machine};
pub use module::Module;

use std::ffi::{CStr, c_char};

/// Copies and frees a message that LLVM allocated.
unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

/// Ends the process with one message and status 1, in place of an abort, if LLVM gives up.
/// It is for tools: LLVM cannot go on after such an error.
pub fn exit_on_fatal_errors() {
    extern "C" fn report(reason: *const c_char) {
        let reason = unsafe { CStr::from_ptr(reason) }.to_string_lossy();
        let reason = reason.lines().next().unwrap_or("");
        crate::complain(format_args!("error: LLVM cannot compile this module: {reason}"));
        std::process::exit(1);
    }
    unsafe { llvm_sys::error_handling::LLVMInstallFatalErrorHandler(Some(report)) }
}
