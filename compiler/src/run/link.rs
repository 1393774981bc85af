//! Makes an executable from objects.

use super::{
    Platform, host,
    process::{self, Tool},
};
use crate::{Error, Result, Target, interrupt::Scratch};
use anyhow::Context;
use itertools::Itertools;
use polyhex_target::Architecture;
use std::{
    fs::{self, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    panic,
    path::PathBuf,
    process::{Command, Stdio},
    thread,
};

/// Runs an emulator, and serves its program's calls of the host's libraries.
const SERVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host_call_server"));
/// In bytes, of a program that runs under a time limit.
const LARGEST_RESULTS: u64 = 1 << 28;

/// An executable in a temporary folder of its own.
pub struct Program {
    folder: Scratch,
    target: Target,
}

pub fn entry_symbol(target: &Target) -> &'static str {
    if target.is_hexagon() { "polyhex_main" } else { "main" }
}

impl Program {
    fn empty(target: &Target) -> Result<Self> {
        let folder = Scratch::new().context("cannot make a temporary folder")?;
        let program = Self { folder, target: target.clone() };
        if Platform::of(target) != Platform::Host {
            program.write("server", SERVER)?;
        }
        Ok(program)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> anyhow::Result<PathBuf> {
        let path = self.folder.path().join(name);
        fs::write(&path, bytes)
            .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o700)))
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// The program of which these are the [`Program::bytes`].
    pub(crate) fn of_bytes(bytes: &[u8], target: &Target) -> Result<Self> {
        let program = Self::empty(target)?;
        program.write("program", bytes)?;
        Ok(program)
    }

    pub(crate) fn link(objects: &[&[u8]], target: &Target) -> Result<Self> {
        let (program, platform) = (Self::empty(target)?, Platform::of(target));
        let mut command = linker(platform)?;
        for (number, bytes) in objects.iter().copied().chain([platform.runtime()]).enumerate() {
            command.arg(program.write(&format!("{number}.o"), bytes)?);
        }
        match platform {
            Platform::Host => {
                command.arg(program.write("start.o", host::START)?);
                host::add_libraries(&mut command, host_libraries());
                host::add_if_needed(&mut command, &program.write("print.o", host::PRINT)?);
            }
            // After the runtime, whose functions replace those of a static libm.
            Platform::Aarch64 => drop(command.arg("-lm")),
            Platform::Hexagon => {}
        }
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
        process::wait(&mut self.command(&[])?, &self.target).map(|(status, _)| status)
    }

    /// Runs the program, and returns its exit status and standard output.
    pub fn output(&self) -> Result<(u8, Vec<u8>)> {
        process::wait(self.command(&[])?.stdout(Stdio::piped()), &self.target)
    }

    /// Runs the program with `input` as its standard input, and returns what [`Program::output`] does.
    pub(crate) fn output_with(
        &self,
        input: fs::File,
        seconds: Option<u64>,
    ) -> Result<(u8, Vec<u8>)> {
        let mut command = self.command(&[])?;
        if let Some(seconds) = seconds {
            // The program appends its arguments and its results to its input.
            let length = input.metadata().context("cannot read a temporary file")?.len();
            process::limit(&mut command, seconds, 3 * length + LARGEST_RESULTS);
        }
        process::wait(command.stdin(input).stdout(Stdio::piped()), &self.target)
    }

    /// Runs an emulated program on `input`. `read` gets the log that the emulator's `flags` ask for.
    pub(crate) fn trace<T: Send>(
        &self,
        input: fs::File,
        flags: &[&str],
        read: impl FnOnce(io::PipeReader) -> io::Result<T> + Send,
    ) -> Result<T> {
        let (log, writer) = io::pipe().context("cannot make a pipe")?;
        let mut command = self.command(flags)?;
        command.stdin(input).stdout(Stdio::null()).stderr(writer);
        thread::scope(|scope| {
            let reader = scope.spawn(|| read(log));
            let ended = process::wait(&mut command, &self.target);
            // The log ends only when our own end of the pipe is closed too.
            drop(command);
            let read = reader.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
            match ended?.0 {
                0 => Ok(read.context("cannot read the emulator's log")?),
                status => Err(Error::new(format!("the traced program ended with status {status}"))),
            }
        })
    }

    /// The executable file.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        Ok(fs::read(self.folder.path().join("program")).context("cannot read the program")?)
    }

    fn command(&self, emulator_flags: &[&str]) -> Result<Command> {
        let program = self.folder.path().join("program");
        let Some(emulator) = Platform::of(&self.target).emulator() else {
            return Ok(Command::new(program));
        };
        let mut command = Command::new(self.folder.path().join("server"));
        command.arg("libm.so.6").args(host_libraries()).arg("--").arg(process::find(emulator)?);
        if self.target.is_hexagon() {
            command.args(["-cpu", &format!("v{}", super::emulator::core(&self.target))]);
        }
        command.args(emulator_flags).args(["-s", "256M"]).arg(program);
        Ok(command)
    }
}

fn linker(platform: Platform) -> Result<Command> {
    let lld = process::find(Tool::Linker)?;
    if platform == Platform::Aarch64 {
        let mut command = Command::new(process::find(Tool::Clang)?);
        command.arg(format!("--ld-path={}", lld.display()));
        command.args(["--target=aarch64-linux-gnu", "-static", "-Wl,--gc-sections"]);
        return Ok(command);
    }
    let mut command = Command::new(lld);
    command.arg("--gc-sections");
    match platform {
        Platform::Host => host::add_loader(&mut command),
        _ => drop(command.arg("-static")),
    }
    Ok(command)
}

/// Those of MLIR's runner utilities and OpenMP that are installed.
pub fn host_libraries() -> impl Iterator<Item = PathBuf> {
    let names =
        ["libmlir_c_runner_utils.so", "libmlir_runner_utils.so", "libmlir_float16_utils.so"];
    names.into_iter().filter_map(|name| process::find_in_llvm("lib", &[name])).chain(host::openmp())
}

/// The error for a linker's report, if that misses the C library of another architecture.
pub(super) fn missing_c_library(report: &str, architecture: Architecture) -> Option<Error> {
    let (name, debian) = match architecture {
        _ if architecture == Target::host().architecture => return None,
        Architecture::Hexagon => return None,
        Architecture::Aarch64 => ("aarch64", "arm64"),
        Architecture::X86 => ("x86-64", "amd64"),
    };
    ["cannot open crt", "unable to find library"].iter().any(|it| report.contains(it)).then(|| {
        Error::new(format!(
            "cannot find a C library for {name}: install Debian's libc6-dev-{debian}-cross and libgcc-12-dev-{debian}-cross"
        ))
    })
}

fn link_error(report: &str, target: &Target) -> Error {
    if let Some(error) = missing_c_library(report, target.architecture) {
        return error;
    }
    let platform = Platform::of(target);
    if platform != Platform::Host && report.contains("undefined symbol: __kmpc_") {
        return Error::new("an emulated program has no OpenMP: use --threads 1, or --target host");
    }
    let missing = report
        .lines()
        .filter_map(|line| Some(format!("'{}'", line.split_once("undefined symbol: ")?.1)))
        .join(", ");
    let provided = match platform {
        Platform::Host => {
            "the C library, libm, OpenMP and, with Debian's libmlir-22-dev, MLIR's runner utilities"
        }
        Platform::Aarch64 => "the C library, libm and the common ones of MLIR's runner utilities",
        Platform::Hexagon => "libm and the common ones of MLIR's runner utilities on Hexagon",
    };
    Error::new(match missing.is_empty() {
        true => format!("linking failed: {}", report.trim()),
        false => format!(
            "nothing defines {missing}: `run` links only {provided}. Define it as a public function, or link the object of `polyhex compile` yourself"
        ),
    })
}
