//! What code on threads needs: calls of their runtimes, and atomic updates.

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
    let signature = b.ctx().type_attr(b.ctx().parse_type("!llvm.func<i32 ()>"));
    let call = match module.look_up_symbol(name) {
        Some(own) if own.is("llvm.func") && own.attr("function_type") == Some(signature) => b
            .op("llvm.call")
            .operand_groups(&[&[], &[]])
            .attr("op_bundle_sizes", b.ctx().dense_i32_attr(&[]))
            .attr("callee", b.ctx().symbol_attr(name))
            .results(&[int])
            .build(),
        _ => declare(module, name, &[], &[int]).map(|()| b.call(name, &[], &[int]))?,
    };
    Ok(b.resize(call.result(0), b.ctx().index_type(), true))
}

/// Some of `arith::AtomicRMWKind`.
#[derive(Clone, Copy)]
pub enum Update {
    Add = 1,
    Assign = 3,
}

/// Updates a memref of rank 0 with acquire and release ordering, and returns what it held.
pub fn atomic<'c>(b: Builder<'c>, update: Update, cell: Value<'c>, value: Value<'c>) -> Value<'c> {
    let kind = b.ctx().i64_attr(update as i64);
    b.op("memref.atomic_rmw").attr("kind", kind).operands(&[value, cell]).value(value.ty())
}
