//! From a module to an object file.

use crate::{
    Diagnostic, Error, Options, Result, diagnostics, ffi, llvm, progress::Progress,
    register_passes, run,
};
use melior::{
    ir::{Module, operation::OperationLike},
    pass::PassManager,
    utility::parse_pass_pipeline,
};
use std::borrow::Cow;

/// The form of a compilation's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    Object,
    Assembly,
    /// LLVM IR as text, after LLVM's optimizer.
    Llvm,
    /// The LLVM dialect as text.
    Mlir,
    /// An object, linked by `ld.lld`.
    SharedLibrary,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub bytes: Vec<u8>,
    /// Warnings, and remarks on what was left as written.
    pub diagnostics: Vec<Diagnostic>,
}

/// Like [`Compiled`], without a copy of the large constants, which it borrows from the context.
#[derive(Clone, Debug)]
pub struct Pieces<'c> {
    /// One after the other, they are the output.
    pub pieces: Vec<Cow<'c, [u8]>>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Runs passes, given as in `mlir-opt --pass-pipeline` without the `builtin.module(...)` round them.
pub fn run_passes(module: &mut Module, passes: &str) -> Result<Vec<Diagnostic>> {
    run_in_steps(module, &[Step { passes: passes.into(), is_verified: true }], |_| {})
}

struct Step {
    passes: String,
    /// Whether MLIR's verifier runs after each of them.
    is_verified: bool,
}

/// A step for each pass of the pipeline. To verify after all of them takes a fifth of a model's
/// compilation, so a release build does that only in the first stage, where the input's own faults
/// may still come to light. It verifies the other stages at their ends.
fn pipeline_steps(options: &Options) -> Vec<Step> {
    let mut steps = Vec::new();
    for (number, stage) in polyhex_pipeline::stages(options).into_iter().enumerate() {
        let last = stage.len() - 1;
        steps.extend(stage.into_iter().enumerate().map(|(position, passes)| Step {
            passes,
            is_verified: cfg!(debug_assertions) || number == 0 || position == last,
        }));
    }
    steps
}

/// Leaves `module` in the LLVM dialect.
pub(crate) fn run_pipeline(module: &mut Module, options: &Options) -> Result<Vec<Diagnostic>> {
    run_in_steps(module, &pipeline_steps(options), |_| {})
}

/// `begin` hears of each step before it runs.
fn run_in_steps(
    module: &mut Module,
    steps: &[Step],
    begin: impl Fn(&str),
) -> Result<Vec<Diagnostic>> {
    register_passes();
    let context = module.context();
    let context = ffi::borrow_context(&context);
    let parse = |step: &Step| {
        let manager = PassManager::new(context);
        manager.enable_verifier(step.is_verified);
        let passes = format!("builtin.module({})", step.passes);
        parse_pass_pipeline(manager.as_operation_pass_manager(), &passes).map_err(Error::new)?;
        Ok(manager)
    };
    let managers = steps.iter().map(parse).collect::<Result<Vec<_>>>()?;
    let run = || {
        module.as_operation().verify().then_some(())?;
        steps.iter().zip(&managers).try_for_each(|(step, manager)| {
            begin(step.passes.split('{').next().unwrap_or_default());
            manager.run(module).ok()
        })
    };
    diagnostics::collect(context, run).map(|((), said)| said)
}

/// Compiles `module`, which is left in the LLVM dialect.
pub fn compile(module: &mut Module, options: &Options, emit: Emit) -> Result<Compiled> {
    compile_with(module, options, llvm::Effort::of(options), emit)
}

/// Like [`compile`], in less memory if the module has large constants.
pub fn compile_in_pieces<'c>(
    module: &mut Module<'c>,
    options: &Options,
    emit: Emit,
) -> Result<Pieces<'c>> {
    pieces_with(module, options, llvm::Effort::of(options), emit)
}

pub(crate) fn compile_with(
    module: &mut Module,
    options: &Options,
    effort: llvm::Effort,
    emit: Emit,
) -> Result<Compiled> {
    let Pieces { pieces, diagnostics } = pieces_with(module, options, effort, emit)?;
    Ok(Compiled { bytes: pieces.concat(), diagnostics })
}

fn pieces_with<'c>(
    module: &mut Module<'c>,
    options: &Options,
    effort: llvm::Effort,
    emit: Emit,
) -> Result<Pieces<'c>> {
    options.check().map_err(Error::new)?;
    let steps = pipeline_steps(options);
    let progress = Progress::of(steps.len() + 2);
    let diagnostics = run_in_steps(module, &steps, |pass| progress.begin(pass))?;
    if emit == Emit::Mlir {
        let text = module.as_operation().to_string();
        return Ok(Pieces { pieces: vec![text.into_bytes().into()], diagnostics });
    }
    progress.begin("LLVM's optimizer");
    let (machine, optimize) =
        (llvm::Machine::new(&options.target, effort)?, effort != llvm::Effort::None);
    let (translated, globals) = match emit {
        Emit::Llvm | Emit::Assembly => {
            (llvm::prepare(module, &machine, optimize)?, Default::default())
        }
        _ => llvm::prepare_for_object(module, &machine, optimize)?,
    };
    progress.begin("LLVM's code generator");
    let object = || Ok::<_, Error>(globals.append_to(machine.emit(&translated, false)?));
    let pieces = match emit {
        Emit::Llvm => vec![translated.text().into_bytes().into()],
        Emit::Assembly => vec![machine.emit(&translated, true)?.into()],
        Emit::SharedLibrary => vec![run::shared_library(&object()?, options)?.into()],
        _ => object()?,
    };
    Ok(Pieces { pieces, diagnostics })
}
