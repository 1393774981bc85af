//! Makes an executable from objects.

use super::process::{self, Tool};
use crate::{Error, Result, Target, interrupt::Scratch};
use anyhow::Context;
use itertools::Itertools;
use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

const LLVM_LIBRARIES: &str = concat!(env!("POLYHEX_LLVM_PREFIX"), "/lib");
const HOST_RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host_runtime.o"));
const HEXAGON_RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/hexagon_runtime.o"));

/// An executable in a temporary folder of its own.
pub struct Program {
    folder: Scratch,
    target: Target,
}

pub fn entry_symbol(target: &Target) -> &'static str {
    if target.is_hexagon() { "polyhex_main" } else { "main" }
}

/// Refuses a target whose code this machine cannot run faithfully.
pub fn check_runnable(target: &Target) -> Result<()> {
    let host = Target::host();
    if target.is_hexagon() {
        if target.vector_bytes != 128 {
            return Err(Error::new(
                "qemu-hexagon runs 64-byte HVX code wrongly: use --hvx-length 128, or --target host",
            ));
        }
        process::find(Tool::Emulator)?;
    } else if target.architecture != host.architecture || target.vector_bytes > host.vector_bytes {
        return Err(Error::new(format!(
            "this machine cannot run {} code: use --target host",
            target.name
        )));
    }
    Ok(())
}

impl Program {
    pub(crate) fn link(objects: &[&[u8]], target: &Target) -> Result<Self> {
        let folder = Scratch::new().context("cannot make a temporary folder")?;
        let mut command = if target.is_hexagon() { hexagon_linker()? } else { host_linker()? };
        let runtime = if target.is_hexagon() { HEXAGON_RUNTIME } else { HOST_RUNTIME };
        for (number, bytes) in objects.iter().copied().chain([runtime]).enumerate() {
            let path = folder.path().join(format!("{number}.o"));
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
            command.arg(path);
        }
        let program = Self { folder, target: target.clone() };
        let linked = command
            .arg("-o")
            .arg(program.folder.path().join("program"))
            .output()
            .context("cannot start the linker")?;
        if !linked.status.success() {
            return Err(link_error(&String::from_utf8_lossy(&linked.stderr), target));
        }
        Ok(program)
    }

    /// Runs the program on this process's standard streams, and returns its exit status.
    pub fn run(&self) -> Result<u8> {
        process::wait(&mut self.command()?, &self.target).map(|(status, _)| status)
    }

    /// Runs the program, and returns its exit status and standard output.
    pub fn output(&self) -> Result<(u8, Vec<u8>)> {
        process::wait(self.command()?.stdout(Stdio::piped()), &self.target)
    }

    /// Runs the program with `input` as its standard input, and returns what [`Program::output`] does.
    pub(crate) fn output_with(&self, input: fs::File) -> Result<(u8, Vec<u8>)> {
        process::wait(self.command()?.stdin(input).stdout(Stdio::piped()), &self.target)
    }

    fn command(&self) -> Result<Command> {
        let program = self.folder.path().join("program");
        if !self.target.is_hexagon() {
            return Ok(Command::new(program));
        }
        let mut command = Command::new(process::find(Tool::Emulator)?);
        // The emulator knows no later CPU. Later code runs until it uses a newer instruction.
        command.args(["-cpu", "v67", "-s", "256M"]).arg(program);
        Ok(command)
    }
}

fn hexagon_linker() -> Result<Command> {
    let mut command = Command::new(process::find(Tool::Linker)?);
    command.args(["-static", "--gc-sections"]);
    Ok(command)
}

fn host_linker() -> Result<Command> {
    let mut command = Command::new(process::find(Tool::Clang)?);
    command.arg(format!("--ld-path={}", process::find(Tool::Linker)?.display()));
    command.args(["-Wl,--as-needed", "-lm", "-Xlinker", "-rpath", "-Xlinker", LLVM_LIBRARIES]);
    command.args(host_libraries());
    Ok(command)
}

/// Those of MLIR's runner utilities and OpenMP that are installed.
pub fn host_libraries() -> impl Iterator<Item = PathBuf> {
    let names = [
        "libmlir_c_runner_utils.so",
        "libmlir_runner_utils.so",
        "libmlir_float16_utils.so",
        "libomp.so",
    ];
    names.into_iter().map(|name| Path::new(LLVM_LIBRARIES).join(name)).filter(|path| path.exists())
}

fn link_error(report: &str, target: &Target) -> Error {
    let missing = report
        .lines()
        .filter_map(|line| Some(format!("'{}'", line.split_once("undefined symbol: ")?.1)))
        .join(", ");
    let provided = match target.is_hexagon() {
        true => "the Hexagon runtime has no C library, and of libm only the exact functions",
        false => "`run` links only the C library, libm, OpenMP and MLIR's runner utilities",
    };
    Error::new(match missing.is_empty() {
        true => format!("linking failed: {}", report.trim()),
        false => format!(
            "nothing defines {missing}: {provided}. Define it as a public function, or link the object of `polyhex compile` yourself"
        ),
    })
}
