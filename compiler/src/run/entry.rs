//! Gives a module the entry point that the start-up code calls.

use crate::{Error, Result, Target, diagnostics::inspect};
use melior::ir::Module;
use polyhex_ir::prelude::*;
use polyhex_llvm::{library_names, symbols};

/// Refuses a module that has no `@main` to run.
pub fn check_main(module: &mut Module) -> Result<()> {
    let check = |module: Op| {
        let Some(main) = find_main(module) else { return Ok(false) };
        let (inputs, results) = main.signature();
        if !inputs.is_empty() || !results.is_empty() && results != [module.ctx().int_type(32)] {
            return Err(main
                .location()
                .error("@main must take no argument, and return nothing or an i32"));
        }
        Ok(true)
    };
    let hint = "there is no @main to run: add one, or try the kernel with `polyhex check`";
    inspect(module, check)?.then_some(()).ok_or_else(|| Error::new(hint))
}

fn find_main(module: Op) -> Option<Function> {
    let is_main = |function: &Function| function.symbol() == "main" && !function.is_declaration();
    module.children().filter_map(Function::of).find(is_main)
}

/// Renames `@main`, and adds `entry`, which calls it and returns the exit status.
pub fn wrap_main(module: &mut Module, entry: &str) -> Result<()> {
    check_main(module)?;
    inspect(module, |module| {
        let main = find_main(module).expect("it has been checked");
        let (ctx, results) = (module.ctx(), main.signature().1);
        let status = ctx.int_type(32);
        rename_functions(module);
        let name = main.symbol();
        main.set_attr("sym_visibility", ctx.string_attr("private"));
        let wrapper = Builder::after(main.op()).declare_function(entry, &[], &[status]);
        wrapper.set_attr("sym_visibility", ctx.string_attr("public"));
        let b = Builder::at_end(wrapper.region(0).add_block(&[]), main.location());
        let returned = b.call(name, &[], &results).results();
        b.func_return(&[returned.first().copied().unwrap_or_else(|| b.int(status, 0))]);
        Ok(())
    })
}

/// Frees the names of the module's functions for the C library and its start-up code. One that may
/// stand in for a function of libm, or for the allocator, keeps its name.
pub fn rename_functions(module: Op) {
    let wraps_library = |function: &Function| {
        library_names::needs(function.op(), function.symbol(), &Target::host())
    };
    let is_kernel = |function: &Function| {
        let (inputs, results) = function.signature();
        let types = || inputs.iter().chain(&results);
        let is_math =
            !results.is_empty() && types().all(|of| of.is_float()) && !wraps_library(function);
        let has_pointer = types().any(|of| of.to_string() == "!llvm.ptr");
        !function.is_declaration() && (function.symbol() == "main" || !is_math && !has_pointer)
    };
    let kernels = module.children().filter_map(Function::of).filter(is_kernel);
    symbols::rename(module, kernels.map(Function::op), "body");
}
