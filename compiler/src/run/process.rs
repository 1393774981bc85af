//! Finds the outside tools, and waits for a program.

use crate::{Error, Result, Target};
use anyhow::Context;
use std::{
    env,
    io::Read,
    os::unix::process::{CommandExt, ExitStatusExt},
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

/// The error of a program that runs out of time, or prints more than [`MOST_PRINTED`] to a pipe.
pub const DOES_NOT_END: &str = "the program did not end in time";
pub const RESULTS_TOO_LARGE: &str = "the program's results are too large";
const MOST_PRINTED: u64 = 1 << 28;

#[derive(Clone, Copy)]
pub enum Tool {
    Clang,
    Linker,
    QemuHexagon,
    QemuAarch64,
}

static PREFERRED: OnceLock<PathBuf> = OnceLock::new();

/// Has polyhex look for the linker and OpenMP in `folder`, before LLVM's own folders. Only the first call counts.
pub fn prefer_tools_in(folder: &Path) {
    PREFERRED.get_or_init(|| folder.into());
}

/// The first file with one of these names, in the preferred folder or in this `part` of LLVM's.
pub fn find_in_llvm(part: &str, names: &[&str]) -> Option<PathBuf> {
    let llvm = Path::new(env!("POLYHEX_LLVM_PREFIX")).join(part);
    let folders = PREFERRED.get().into_iter().chain([&llvm]);
    folders.flat_map(|it| names.iter().map(|name| it.join(name))).find(|path| path.exists())
}

pub fn find(tool: Tool) -> Result<PathBuf> {
    let (variable, name, package) = match tool {
        Tool::Clang => ("POLYHEX_CLANG", "clang", "clang-22"),
        Tool::Linker => ("POLYHEX_LLD", "ld.lld", "lld-22"),
        Tool::QemuHexagon => ("QEMU_HEXAGON", "qemu-hexagon", "qemu-user"),
        Tool::QemuAarch64 => ("QEMU_AARCH64", "qemu-aarch64", "qemu-user"),
    };
    let found = match env::var_os(variable) {
        Some(chosen) => {
            which::which(&chosen).map_err(|_| format!("{} (from {variable})", chosen.display()))
        }
        None => find_in_llvm("bin", &[name])
            .or_else(|| which::which(name).ok())
            .ok_or_else(|| name.into()),
    };
    found.map_err(|name| {
        Error::new(format!(
            "cannot find {name}: install Debian's {package}, or set {variable} to the program"
        ))
    })
}

/// The exit status, and the standard output if that is piped. A crash is an error.
pub fn wait(command: &mut Command, target: &Target) -> Result<(u8, Vec<u8>)> {
    // SAFETY: it makes only system calls, which may come between `fork` and `exec`.
    unsafe { command.pre_exec(prepare_child) };
    let mut printed = Vec::new();
    let mut run = || {
        let mut child = command.spawn()?;
        if let Some(output) = child.stdout.take() {
            output.take(MOST_PRINTED).read_to_end(&mut printed)?;
        }
        child.wait()
    };
    let status = run().context("cannot run the program")?;
    let Some(signal) = status.signal() else {
        return Ok((status.code().unwrap_or(1) as u8, printed));
    };
    Err(Error::new(match signal {
        libc::SIGXFSZ => RESULTS_TOO_LARGE.into(),
        libc::SIGXCPU => DOES_NOT_END.into(),
        libc::SIGPIPE if printed.len() as u64 == MOST_PRINTED => DOES_NOT_END.into(),
        libc::SIGSEGV | libc::SIGBUS => {
            "the program crashed: it touched memory outside its buffers, or overflowed its stack"
                .into()
        }
        libc::SIGFPE => {
            "the program crashed: an integer division by zero, or one that overflowed".into()
        }
        libc::SIGABRT => "the program aborted".into(),
        libc::SIGPIPE => "the program's standard output was closed".into(),
        libc::SIGILL if target.hvx_version > Some(67) => {
            "the program uses an instruction that qemu-hexagon lacks: use --target hexagon-v66"
                .into()
        }
        _ => format!("the program was ended by {}", status),
    }))
}

/// Bounds the size of the program's files, and its processor time, which a busy machine leaves as it is.
pub fn limit(command: &mut Command, seconds: u64, file_bytes: u64) {
    let time = libc::rlimit { rlim_cur: seconds, rlim_max: seconds + 1 };
    let size = libc::rlimit { rlim_cur: file_bytes, rlim_max: file_bytes };
    // SAFETY: `setrlimit` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_CPU, &time);
            libc::setrlimit(libc::RLIMIT_FSIZE, &size);
            Ok(())
        })
    };
}

/// The program dies with us, and leaves no core file.
fn prepare_child() -> std::io::Result<()> {
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    Ok(())
}
