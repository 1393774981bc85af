//! Compiles in a child process, so that no crash, fatal error or option of LLVM reaches this one.

use crate::{Compiled, Diagnostic, Emit, Error, Options, Result, diagnostics, ffi};
use anyhow::Context;
use melior::ir::{Module, operation::OperationLike};
use mlir_sys::{MlirStringRef, mlirOperationWriteBytecode};
use std::{
    ffi::{CStr, OsStr, c_void},
    fs::File,
    io::{Seek, Write},
    mem,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// Like [`crate::compile`], through the `polyhex` command. The module stays as it is.
pub fn compile(module: &Module, options: &Options, emit: Emit) -> Result<Compiled> {
    options.check().map_err(Error::new)?;
    let (tool, bytecode) = (find_command()?, bytecode(module)?);
    let mut command = Command::new(&tool);
    command.args(["compile", "-"]).args(flags(options, emit)).env(Diagnostic::FORMAT, "json");
    let ended = command.stdin(bytecode).output();
    let ended = ended.with_context(|| format!("cannot run {}", tool.display()))?;
    let said = String::from_utf8_lossy(&ended.stderr);
    let mut diagnostics = Vec::from_iter(said.lines().map(Diagnostic::from_line));
    if ended.status.success() {
        return Ok(Compiled { bytes: ended.stdout, diagnostics });
    }
    if ended.status.code() != Some(1) || diagnostics.is_empty() {
        diagnostics
            .extend(Error::new(format!("the compiler crashed: {}", ended.status)).diagnostics);
    }
    Err(Error { diagnostics })
}

fn flags(options: &Options, emit: Emit) -> Vec<String> {
    let Options { target, threads, fast_math, optimize, scratch } = options;
    let form = match emit {
        Emit::Object => "obj",
        Emit::Assembly => "asm",
        Emit::Llvm => "llvm",
        Emit::Mlir => "mlir",
        Emit::SharedLibrary => "so",
    };
    let mut flags = vec![
        format!("--emit={form}"),
        format!("--target={}", target.name),
        format!("--threads={threads}"),
    ];
    flags.extend(target.is_hexagon().then(|| format!("--hvx-length={}", target.vector_bytes)));
    let switches = [(*fast_math, "--fast-math"), (!optimize, "-O0"), (*scratch, "--scratch")];
    flags.extend(switches.into_iter().filter(|&(is_on, _)| is_on).map(|(_, flag)| flag.into()));
    flags
}

/// A temporary file with the module. MLIR can write only a valid one.
fn bytecode(module: &Module) -> Result<File> {
    unsafe extern "C" fn append(part: MlirStringRef, to: *mut c_void) {
        // SAFETY: MLIR lends the bytes, and `to` is the vector below.
        unsafe { (*to.cast::<Vec<u8>>()).extend_from_slice(ffi::borrow_bytes(part)) }
    }
    let (context, root, mut bytes) = (module.context(), module.as_operation(), Vec::<u8>::new());
    diagnostics::collect(ffi::borrow_context(&context), || root.verify().then_some(()))?;
    unsafe { mlirOperationWriteBytecode(root.to_raw(), Some(append), (&raw mut bytes).cast()) };
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    file.write_all(&bytes).and_then(|()| file.rewind()).context("cannot write a temporary file")?;
    Ok(file)
}

/// The command that was built or installed with this library.
fn find_command() -> Result<PathBuf> {
    // SAFETY: the address is that of our own code, so the loader knows its file.
    let library = unsafe {
        let mut found = mem::zeroed();
        libc::dladdr(find_command as *const c_void, &mut found);
        Path::new(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()))
    };
    let library =
        library.canonicalize().with_context(|| format!("cannot find {}", library.display()))?;
    let places = ["polyhex", "../bin/polyhex"].map(|name| library.with_file_name(name));
    places.iter().find(|place| place.is_file()).cloned().ok_or_else(|| {
        Error::new(format!(
            "cannot find the polyhex command: install it as {}",
            places[1].display()
        ))
    })
}
