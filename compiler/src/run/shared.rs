//! Makes a shared library from an object.

use super::{
    link::{LLVM_LIBRARIES, missing_c_library},
    process::{self, Tool},
};
use crate::{Error, Options, Result, Target, interrupt::Scratch, output::write_all};
use anyhow::Context;
use std::{borrow::Cow, fs, path::Path, process::Command};

/// No relocation may change the code, and a call from one kernel to another must not reach a
/// namesake in the program that loads them.
const LINKER_FLAGS: [&str; 3] = ["-ztext", "-Bsymbolic-functions", "--as-needed"];

/// What the source declares and no library defines is left to the program that loads the result.
pub fn shared_library(object: &[Cow<[u8]>], options: &Options) -> Result<Vec<u8>> {
    let folder = Scratch::new().context("cannot make a temporary folder")?;
    let [input, output] = ["kernels.o", "kernels.so"].map(|name| folder.path().join(name));
    let written = fs::File::create(&input).and_then(|file| write_all(file, object));
    written.with_context(|| format!("cannot write {}", input.display()))?;
    let mut command = linker(&input, options)?;
    let linked =
        command.args(["-shared", "-o"]).arg(&output).output().context("cannot start the linker")?;
    if !linked.status.success() {
        let report = String::from_utf8_lossy(&linked.stderr);
        return Err(missing_c_library(&report, options.target.architecture)
            .unwrap_or_else(|| Error::new(format!("linking failed: {}", report.trim()))));
    }
    Ok(fs::read(&output).context("the linker wrote no library")?)
}

fn linker(object: &Path, options: &Options) -> Result<Command> {
    let (lld, target) = (process::find(Tool::Linker)?, &options.target);
    if target.is_hexagon() {
        // There is no C library for it here.
        let mut command = Command::new(lld);
        command.args(LINKER_FLAGS).arg(object);
        return Ok(command);
    }
    let mut command = Command::new(process::find(Tool::Clang)?);
    command.arg(format!("--ld-path={}", lld.display()));
    command.arg(format!("-Wl,{}", LINKER_FLAGS.join(","))).arg(object).arg("-lm");
    if target.architecture != Target::host().architecture {
        command.arg(format!("--target={}", target.triple()));
    } else if options.threads != 1 {
        command.args(["-L", LLVM_LIBRARIES, "-lomp"]);
        command.args(["-Xlinker", "-rpath", "-Xlinker", LLVM_LIBRARIES]);
    }
    Ok(command)
}
