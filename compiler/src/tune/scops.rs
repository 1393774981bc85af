//! Finds the scops of a source, and keeps them ready for the scheduler's proposals.

use super::program::Program;
use crate::{
    Options, Result, c,
    diagnostics::inspect,
    layer::SourceLayers,
    run_passes,
    trial::{Build, reach::Symbols},
};
use melior::{Context, ir::Module};
use polyhex_analysis::attributes::LAYER;
use polyhex_ir::{SourcePosition, prelude::*};
use polyhex_polyhedral::{Answers, Proposal, propose, scheduled_scops};
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Scop {
    /// For people.
    pub name: String,
    /// The function that has it when it is scheduled.
    pub function: String,
    /// As the command `scop` counts.
    pub number: usize,
    pub home: Home,
    /// The functions to be tuned that may run it.
    pub callers: Vec<String>,
    /// The layers of the source that it computes, as `bench --profile` places them.
    pub layers: BTreeSet<SourcePosition>,
    module: usize,
}

/// Where a scop's script goes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Function,
    /// Its function is a layer of this model's.
    Model(String),
    /// Above this loop of C.
    Loop(SourcePosition),
}

impl Scop {
    pub fn is_run_by(&self, function: &str) -> bool {
        self.callers.iter().any(|caller| caller == function)
    }
}

pub struct Scops<'c> {
    /// Compiled up to the scheduler. C has one for each kernel.
    modules: Vec<(Module<'c>, Options)>,
    pub all: Vec<Scop>,
}

impl<'c> Scops<'c> {
    /// Those that `functions` may run. `build` is the program's.
    pub fn find(
        context: &'c Context,
        program: &Program,
        options: &Options,
        build: &Build,
        functions: &[String],
    ) -> Result<Self> {
        let (mut found, source) = (Self { modules: Vec::new(), all: Vec::new() }, program.source());
        if source.c_file.is_none() {
            let mut module = source.parse(context)?;
            let written = inspect(&mut module, |root| Ok(SourceLayers::of(root)))?;
            prepare(&mut module, options)?;
            found.all = inspect(&mut module, |root| Ok(of_mlir(root, &written, functions)))?;
            found.modules.push((module, options.clone()));
            return Ok(found);
        }
        for (function, position, kernel, options) in c::open_nests(source, options)? {
            // Any function may call a static one.
            let is_public = build.functions().any(|name| name == function);
            let callers = functions.iter().filter(|&name| !is_public || *name == function);
            let callers = Vec::from_iter(callers.cloned());
            if callers.is_empty() || !program.has_room_for_pragma(&position) {
                continue;
            }
            let mut module = kernel.parse(context)?;
            prepare(&mut module, &options)?;
            let count = inspect(&mut module, |root| Ok(scheduled_scops(root).len()))?;
            found.all.extend((0..count).map(|number| Scop {
                name: format!("{function}, line {}", position.line),
                function: kernel.name.clone(),
                number,
                home: Home::Loop(position.clone()),
                callers: callers.clone(),
                layers: BTreeSet::new(),
                module: found.modules.len(),
            }));
            found.modules.push((module, options));
        }
        Ok(found)
    }

    pub fn propose(&mut self, index: usize, answers: &Answers) -> Option<Proposal> {
        let scop = &self.all[index];
        let (module, options) = &mut self.modules[scop.module];
        let options = &*options;
        let proposal = inspect(module, |root| {
            let mut functions = root.children().filter_map(Function::of);
            let function = functions.find(|it| it.symbol() == scop.function);
            let op = function.and_then(|it| scheduled_scops(it.op()).get(scop.number).copied());
            Ok(op.and_then(|op| propose(op, options, answers)))
        });
        proposal.ok()?
    }
}

fn prepare(module: &mut Module, options: &Options) -> Result<()> {
    let passes = polyhex_pipeline::passes(options).into_iter();
    let passes = Vec::from_iter(passes.take_while(|pass| pass != "poly-schedule"));
    run_passes(module, &passes.join(",")).map(drop)
}

fn of_mlir(root: Op, written: &SourceLayers, functions: &[String]) -> Vec<Scop> {
    let symbols = Symbols::of(root);
    let reached = Vec::from_iter(functions.iter().map(|name| (name, symbols.reached(name))));
    let calls = Vec::from_iter(root.descendants().into_iter().filter(|op| op.is("func.call")));
    let mut found = Vec::new();
    for function in root.children().filter_map(Function::of) {
        let callers = reached.iter().filter(|(_, symbols)| symbols.contains(&function.op()));
        let callers = Vec::from_iter(callers.map(|&(name, _)| name.clone()));
        let Some(first) = callers.first() else { continue };
        let (symbol, is_layer) = (function.symbol(), function.has_attr(LAYER));
        for (number, scop) in scheduled_scops(function.op()).into_iter().enumerate() {
            // Equal layers share one function, and each call has the place of its own.
            let ops = match is_layer {
                true => calls
                    .iter()
                    .copied()
                    .filter(|it| it.str_attr("callee") == Some(symbol))
                    .collect(),
                false => scop.subtree(),
            };
            let layers =
                BTreeSet::from_iter(ops.iter().filter_map(|op| written.at(op.location()).position));
            let place = if is_layer { layers.first().cloned() } else { scop.location().position() };
            let line = place.map(|at| format!(", line {}", at.line)).unwrap_or_default();
            found.push(Scop {
                name: format!("{}{line}", symbol.escape_debug()),
                function: symbol.into(),
                number,
                home: if is_layer { Home::Model(first.clone()) } else { Home::Function },
                callers: callers.clone(),
                layers,
                module: 0,
            });
        }
    }
    found
}
