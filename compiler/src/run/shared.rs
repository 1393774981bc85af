//! Makes a shared library from an object.

use super::{
    host,
    link::missing_c_library,
    process::{self, Tool},
};
use crate::{Error, Options, Result, Target, interrupt::Scratch, output::write_all};
use anyhow::Context;
use std::{borrow::Cow, fs, path::PathBuf, process::Command};

/// No relocation may change the code, and a call from one kernel to another must not reach a
/// namesake in the program that loads them.
const LINKER_FLAGS: [&str; 3] = ["-ztext", "-Bsymbolic-functions", "--as-needed"];

/// What the source declares and no library defines is left to the program that loads the result.
pub fn shared_library(object: &[Cow<[u8]>], options: &Options) -> Result<Vec<u8>> {
    link(&[object], false, options)
}

/// A library for another language's process. It brings its own `vector.print`, since MLIR's would load
/// LLVM, and none of its globals gives way to a namesake there.
pub fn loadable_library(objects: &[&[Cow<[u8]>]], options: &Options) -> Result<Vec<u8>> {
    link(objects, true, options)
}

fn link(objects: &[&[Cow<[u8]>]], is_guest: bool, options: &Options) -> Result<Vec<u8>> {
    let folder = Scratch::new().context("cannot make a temporary folder")?;
    let write = |name: &str, pieces: &[Cow<[u8]>]| -> Result<_> {
        let path = folder.path().join(name);
        let written = fs::File::create(&path).and_then(|file| write_all(file, pieces));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    };
    let inputs = objects.iter().enumerate().map(|(at, object)| write(&format!("{at}.o"), object));
    let mut command = linker(&inputs.collect::<Result<Vec<_>>>()?, options)?;
    if is_guest {
        command.args(["-Bsymbolic", "--wrap=puts", "--wrap=abort"]);
        command.arg(write("guest.o", &[host::GUEST.into()])?);
        host::add_if_needed(&mut command, &write("print.o", &[host::PRINT.into()])?);
    }
    let output = folder.path().join("kernels.so");
    let linked =
        command.args(["-shared", "-o"]).arg(&output).output().context("cannot start the linker")?;
    if !linked.status.success() {
        let report = String::from_utf8_lossy(&linked.stderr);
        return Err(missing_c_library(&report, options.target.architecture)
            .unwrap_or_else(|| Error::new(format!("linking failed: {}", report.trim()))));
    }
    Ok(fs::read(&output).context("the linker wrote no library")?)
}

fn linker(objects: &[PathBuf], options: &Options) -> Result<Command> {
    let (lld, target) = (process::find(Tool::Linker)?, &options.target);
    let is_native = target.architecture == Target::host().architecture;
    if is_native || target.is_hexagon() {
        let mut command = Command::new(lld);
        command.args(LINKER_FLAGS).args(objects);
        // For Hexagon there is no C library here.
        if is_native {
            host::add_libraries(&mut command, host::openmp());
        }
        return Ok(command);
    }
    let mut command = Command::new(process::find(Tool::Clang)?);
    command.arg(format!("--ld-path={}", lld.display()));
    command.arg(format!("-Wl,{}", LINKER_FLAGS.join(","))).args(objects).arg("-lm");
    command.arg(format!("--target={}", target.triple()));
    Ok(command)
}
