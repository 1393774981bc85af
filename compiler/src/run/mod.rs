//! Links compiled code into a program, and runs it: natively, or under QEMU.

pub(crate) mod emulator;
mod entry;
mod host;
mod link;
mod platform;
pub(crate) mod process;
mod shared;

pub(crate) use entry::{check_main, rename_functions};
pub use link::Program;
pub(crate) use link::{entry_symbol, host_libraries};
pub(crate) use platform::{Platform, check_measurable, check_native, check_runnable};
pub use process::prefer_tools_in;
pub(crate) use process::{DOES_NOT_END, RESULTS_TOO_LARGE};
pub(crate) use shared::{loadable_library, shared_library};

use crate::{Emit, Options, Result, compile};
use melior::ir::Module;

/// Compiles and links a module whose `@main` takes nothing, and returns nothing or an `i32`.
pub fn build_program(module: &mut Module, options: &Options) -> Result<Program> {
    check_runnable(&options.target)?;
    entry::wrap_main(module, link::entry_symbol(&options.target))?;
    crate::diagnostics::inspect(module, |root| {
        emulator::prepare(root, &options.target, false);
        Ok(())
    })?;
    let compiled = compile(module, options, Emit::Object)?;
    emulator::caveats(&compiled.diagnostics).iter().for_each(crate::complain);
    Program::link(&[&compiled.bytes], &options.target)
}
