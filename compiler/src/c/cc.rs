//! Stands in for clang.

use super::{
    clang::{self, Job, Plan},
    halves,
    kernel::{self, Kernels},
};
use crate::{Error, Options, Result, llvm};
use anyhow::Context;
use polyhex_frontend::Settings;
use std::{
    ffi::{OsStr, OsString},
    fs,
    io::{self, Write},
    os::unix::{ffi::OsStrExt, process::CommandExt},
    path::Path,
    process::Command,
};

/// With these, the driver itself does something that its jobs do not.
const DRIVER_FLAGS: [&str; 8] =
    ["-###", "-v", "--verbose", "-MJ", "-gen-cdb", "-save-temps", "--save-temps", "--config"];

/// Does what `clang arguments` does, and returns its exit status. If there is no C to optimize,
/// this process becomes clang.
pub fn cc(arguments: &[OsString]) -> Result<u8> {
    let plan = if arguments.iter().any(is_for_driver) { None } else { Plan::of(arguments)?.ok() };
    let is_changed = |job: &Job| is_ours(job) || job.hexagon().is_some();
    let Some(plan) = plan.filter(|it| it.jobs.iter().any(is_changed)) else {
        return Err(become_clang(arguments));
    };
    let _ = io::stderr().write_all(&plan.said);
    let is_hexagon = plan.jobs.iter().any(|it| it.hexagon().is_some());
    let options = clang::hexagon_flags().filter(|_| is_hexagon);
    let arguments = Vec::from_iter(options.chain(arguments.iter().cloned()));
    let folder = plan.folder.path().to_owned();
    llvm::set_last_resort(Box::new(move |reason| {
        crate::complain(format_args!(
            "remark: internal error in polyhex: all is left to clang: {reason}"
        ));
        let _ = fs::remove_dir_all(&folder);
        become_clang(&arguments);
    }));
    // Like clang, go on after a failure with the jobs that do not need what is missing.
    let (mut missing, mut status) = (Vec::new(), 0);
    for job in &plan.jobs {
        let succeeded = !missing.iter().any(|&file| job.mentions(file))
            && if is_ours(job) { compile(job, plan.folder.path())? } else { run(job)? };
        if !succeeded {
            missing.extend(job.output());
            status = 1;
        }
    }
    Ok(status)
}

/// Whether a word is one of [`DRIVER_FLAGS`], or names a response file that may have one.
fn is_for_driver(word: &OsString) -> bool {
    let is_flag = |word: &[u8]| DRIVER_FLAGS.iter().any(|it| word.starts_with(it.as_bytes()));
    let Some(name) = word.as_bytes().strip_prefix(b"@") else { return is_flag(word.as_bytes()) };
    // What is read from a pipe would be lost to clang.
    let path = Some(Path::new(OsStr::from_bytes(name))).filter(|it| it.is_file());
    let Some(mut text) = path.and_then(|it| fs::read(it).ok()) else { return true };
    text.retain(|byte| !b"\"'\\".contains(byte));
    text.split(u8::is_ascii_whitespace).any(|it| is_flag(it) || it.starts_with(b"@"))
}

/// [`compile`] may have to read the source twice.
fn is_ours(job: &Job) -> bool {
    job.is_ours() && !job.reads_stream()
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
    let settings = Settings { prefix_maps: job.prefix_maps(), ..kernel::settings(None) };
    let (output, said) =
        match halves::compile(job, folder, Kernels::new(Options::default()), &settings) {
            Ok(done) => done,
            Err(error) => {
                error.diagnostics.iter().for_each(crate::complain);
                return Ok(false);
            }
        };
    let _ = io::stderr().write_all(&output.stderr);
    said.iter().for_each(crate::complain);
    let mut stdout = io::stdout();
    stdout.write_all(&output.stdout).and(stdout.flush()).context("cannot write the output")?;
    Ok(output.status.success())
}
