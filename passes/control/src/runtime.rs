//! Calls of the runtimes that run threads.

use polyhex_ir::prelude::*;

/// Declares a function of a runtime, unless the module has done so.
pub fn declare<'c>(
    module: Op<'c>,
    name: &str,
    inputs: &[Type<'c>],
    results: &[Type<'c>],
) -> Result<()> {
    let Some(existing) = module.children().find(|op| op.str_attr("sym_name") == Some(name)) else {
        Builder::at_start(module.body(), module.location()).declare_function(name, inputs, results);
        return Ok(());
    };
    match Function::of(existing).map(Function::signature) {
        Some(own) if own.0 == inputs && own.1 == results => Ok(()),
        _ => Err(existing.location().error(format!(
            "@{name} hides the function that runs threads, or tells of them: rename it"
        ))),
    }
}

/// Calls one of OpenMP's functions that return an `int`. The result is an `index`.
pub fn ask_openmp<'c>(b: Builder<'c>, name: &str, module: Op<'c>) -> Result<Value<'c>> {
    let int = b.ctx().int_type(32);
    declare(module, name, &[], &[int])?;
    Ok(b.resize(b.call(name, &[], &[int]).result(0), b.ctx().index_type(), true))
}
