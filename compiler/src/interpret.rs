//! Runs `@main` in the interpreter.

use crate::{Diagnostic, Error, Options, Result, Severity, run::check_main};
use melior::ir::Module;
use polyhex_interpreter::{Fault, Machine, Program, Semantics, Value};
use std::io;

/// Executes `@main` as it is written, printing to standard output. Gives the exit status.
/// Undefined behaviour is an error at its line.
pub fn interpret_main(module: &mut Module, options: &Options) -> Result<u8> {
    check_main(module)?;
    let mut machine = Machine::new(&translate(module, options)?);
    machine.print_to(io::stdout());
    match machine.call("main", Vec::new(), u64::MAX)?.first() {
        Some(Value::Scalar(status)) => Ok(machine.defined(*status, "it is returned")? as u8),
        _ => Ok(0),
    }
}

/// Lowers `tosa` and `quant`, which the interpreter lacks, without optimizing them.
pub fn lower_imports(module: &mut Module) -> Result<()> {
    crate::run_passes(module, &polyhex_pipeline::import_passes(false).join(",")).map(drop)
}

pub(crate) fn translate(module: &mut Module, options: &Options) -> Result<Program> {
    lower_imports(module)?;
    let semantics =
        Semantics { index_bits: options.target.index_bits, fast_math: options.fast_math };
    crate::diagnostics::inspect(module, |module| Ok(Program::of(module, semantics)))
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let mut error = Self::at(fault.position, fault.message);
        error.diagnostics.extend(fault.used_at.map(|position| Diagnostic {
            severity: Severity::Note,
            position: Some(position),
            message: "it is used here".into(),
        }));
        error
    }
}
