//! Stands in for clang.

use super::{
    clang::{self, Job, Plan},
    kernel::{self, Kernels},
};
use crate::{Error, Options, Result, llvm};
use anyhow::Context;
use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    os::unix::{ffi::OsStrExt, process::CommandExt},
    path::Path,
    process::Command,
};

/// With these, the driver itself does something that its jobs do not.
const DRIVER_FLAGS: [&str; 6] = ["-###", "-v", "--verbose", "-MJ", "-save-temps", "--save-temps"];

/// Does what `clang arguments` does, and returns its exit status. If there is no C to optimize,
/// this process becomes clang.
pub fn cc(arguments: &[OsString]) -> Result<u8> {
    let is_for_driver =
        |word: &OsString| DRIVER_FLAGS.iter().any(|it| word.as_bytes().starts_with(it.as_bytes()));
    let plan = if arguments.iter().any(is_for_driver) { None } else { Plan::of(arguments)?.ok() };
    let Some(plan) = plan.filter(|it| it.jobs.iter().any(Job::optimizes_c)) else {
        return Err(become_clang(arguments));
    };
    let _ = io::stderr().write_all(&plan.said);
    let (arguments, folder) = (arguments.to_vec(), plan.folder.path().to_owned());
    let _ = llvm::LAST_RESORT.set(Box::new(move |reason| {
        crate::complain(format_args!(
            "remark: internal error in polyhex: all is left to clang: {reason}"
        ));
        let _ = fs::remove_dir_all(&folder);
        become_clang(&arguments);
    }));
    for job in &plan.jobs {
        let succeeded =
            if job.optimizes_c() { compile(job, plan.folder.path())? } else { run(job)? };
        if !succeeded {
            return Ok(1);
        }
    }
    Ok(0)
}

/// Returns only if that fails.
fn become_clang(arguments: &[OsString]) -> Error {
    let start = |mut clang: Command| {
        Error::new(format!("cannot start clang: {}", clang.args(arguments).exec()))
    };
    clang::command().map_or_else(|missing| missing, start)
}

fn run(job: &Job) -> Result<bool> {
    Ok(job.command().status().context("cannot start a job of clang's")?.success())
}

fn compile(job: &Job, folder: &Path) -> Result<bool> {
    let bitcode = folder.join("unit.bc");
    if !run(&job.front_end(&bitcode))? {
        return Ok(false);
    }
    let mut kernels = Kernels::new(Options::default());
    kernels.optimize_file(&bitcode, &kernel::settings(None))?;
    kernels.diagnostics.iter().for_each(crate::complain);
    run(&job.back_end(&bitcode))
}
