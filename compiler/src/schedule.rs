//! Schedules in and out, in isl's schedule-tree format.

use crate::{Error, Result, Source, diagnostics::inspect, run_passes};
use melior::{
    Context,
    ir::{Location, Module},
};
use polyhex_ir::prelude::{Function, LocationExt, Op};
use polyhex_polyhedral::{exchange, model::scops};

/// Which scop of a module is meant.
#[derive(Clone, Debug, Default)]
pub struct ScopChoice {
    /// Count only the scops of this function.
    pub function: Option<String>,
    /// From zero, in source order.
    pub number: usize,
}

/// A module whose `@schedule` runs the tree. Statement `S[i, j]` calls an external `@S`.
pub fn import_schedule<'c>(context: &'c Context, tree: &Source) -> Result<Module<'c>> {
    let text = text_of(tree)?;
    context.get_or_load_dialect("func");
    context.get_or_load_dialect("poly");
    let mut module = Module::new(Location::new(context, &tree.name, 1, 1));
    inspect(&mut module, |module| exchange::import(module, text, module.location()))?;
    run_passes(&mut module, "")?;
    Ok(module)
}

/// Gives a scop of `module` the tree, which must keep its dependences.
pub fn import_schedule_onto(module: &mut Module, choice: &ScopChoice, tree: &Source) -> Result<()> {
    let text = text_of(tree)?;
    with_scop(module, choice, |scop| exchange::import_onto(scop, text, scop.location()))
}

pub fn export_schedule(module: &mut Module, choice: &ScopChoice) -> Result<String> {
    with_scop(module, choice, exchange::export)
}

/// The dependences that a schedule must keep, as an isl union map.
pub fn export_dependences(module: &mut Module, choice: &ScopChoice) -> Result<String> {
    with_scop(module, choice, exchange::export_dependences)
}

fn text_of(tree: &Source) -> Result<&str> {
    str::from_utf8(&tree.bytes)
        .map_err(|_| Error::new(format!("{} is not text in UTF-8: save it as that", tree.name)))
}

/// A module without a scop is raised first.
fn with_scop<T>(
    module: &mut Module,
    choice: &ScopChoice,
    work: impl FnOnce(Op) -> polyhex_ir::Result<T> + Send,
) -> Result<T> {
    if inspect(module, |module| Ok(scops(module).is_empty()))? {
        run_passes(module, "affine-to-poly,poly-delinearize,poly-privatize")?;
    }
    inspect(module, |module| {
        let is_in_function = |scop: &Op| {
            let symbol = scop.ancestors().find_map(Function::of).map(Function::symbol);
            choice.function.as_deref().is_none_or(|function| symbol == Some(function))
        };
        let candidates = scops(module).into_iter().filter(|scop| !scop.has_attr("as_written"));
        let candidates: Vec<_> = candidates.filter(is_in_function).collect();
        let place =
            choice.function.as_ref().map_or("the module".into(), |function| format!("@{function}"));
        let (number, count) = (choice.number, candidates.len());
        let missing = || {
            module
                .location()
                .error(format!("there is no scop number {number}: {place} has {count}"))
        };
        work(*candidates.get(number).ok_or_else(missing)?)
    })
}
