//! Runs a compiling job in two halves, and puts the kernels in between.

use super::{clang::Job, kernel::Kernels};
use crate::{Diagnostic, Result, llvm};
use anyhow::Context;
use polyhex_frontend::Settings;
use std::{fs, path::Path, process::Output};

/// Gives the status and the words of clang, as without polyhex, and what polyhex has to say.
pub fn compile(
    job: &Job,
    folder: &Path,
    mut kernels: Kernels,
    settings: &Settings,
) -> Result<(Output, Vec<Diagnostic>)> {
    let bitcode = folder.join("unit.bc");
    let front = job.front_end(&bitcode).run()?;
    if !front.status.success() {
        return Ok((front, Vec::new()));
    }
    if job.wants_speed() {
        job.check_scripts()?;
        kernels.optimize_file(&bitcode, settings)?;
    }
    let back = back_end(job, &bitcode)?;
    if back.status.success() && back.stderr.is_empty() {
        return Ok((Output { stderr: front.stderr, ..back }, kernels.diagnostics));
    }
    // The second half knows neither the source's lines nor its pragmas for warnings. It may also
    // have refused a kernel's assembly, which it reads with the file's syntax and features.
    let whole = job.run()?;
    if let Some(object) =
        job.output().filter(|it| !whole.status.success() && Path::new(it).is_file())
    {
        let _ = fs::remove_file(object);
    }
    Ok(match whole.status.success() && back.status.success() {
        true => (Output { stderr: whole.stderr, ..back_end(job, &bitcode)? }, kernels.diagnostics),
        false => (whole, kernels.if_dropped),
    })
}

/// Hexagon's code generator gets some of the optimizer's forms wrong, so they are repaired first.
fn back_end(job: &Job, bitcode: &Path) -> Result<Output> {
    let Some(target) = job.hexagon() else { return job.back_end(bitcode).run() };
    let text = bitcode.with_extension("ll");
    let [optimizer, generator] = job.optimizer_and_code_generator(bitcode, &text);
    let optimized = optimizer.run()?;
    if !optimized.status.success() {
        return Ok(optimized);
    }
    let repaired = llvm::repaired(&fs::read(&text).context("clang wrote nothing")?, &target)?;
    fs::write(&text, repaired).context("cannot write a temporary file")?;
    let generated = generator.run()?;
    Ok(Output { stderr: [&optimized.stderr[..], &generated.stderr].concat(), ..generated })
}
