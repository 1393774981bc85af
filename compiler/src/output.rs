//! Writes output files whole or not at all.

use anyhow::{Context, Result};
use std::{
    fmt::Display,
    fs::{self, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// Writes `bytes` to `path`, or to standard output for `-`. A failure leaves an existing file as it was.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    write_outputs(&[(path, bytes)])
}

/// Like [`write_output`]. No file is replaced before all have been written.
pub fn write_outputs(outputs: &[(&Path, &[u8])]) -> Result<()> {
    let failure = |path: &Path| match path == Path::new("-") {
        true => "cannot write to standard output".into(),
        false => format!("cannot write {}", path.display()),
    };
    let (streams, files): (Vec<_>, Vec<_>) =
        outputs.iter().copied().partition(|&(path, _)| is_stream(path));
    for (path, bytes) in streams {
        write_stream(path, bytes).with_context(|| failure(path))?;
    }
    let _uninterrupted = crate::interrupt::defer();
    let staged =
        files.into_iter().map(|(path, bytes)| stage(path, bytes).with_context(|| failure(path)));
    let staged: Vec<_> = staged.collect::<Result<_>>()?;
    for (file, path) in staged {
        file.persist(&path).map_err(|failed| failed.error).with_context(|| failure(&path))?;
    }
    Ok(())
}

/// Prints a line on standard error. Unlike `eprintln!` it does not panic if that is closed.
pub fn complain(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Standard output, a device or a pipe: it is written to, never replaced.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

fn write_stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path != Path::new("-") {
        return fs::write(path, bytes);
    }
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

/// Writes a sibling of `path`, and returns it with the file that it is to replace.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<(NamedTempFile, PathBuf)> {
    let existing = fs::metadata(path).ok();
    let path =
        if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let permissions =
        existing.map_or(Permissions::from_mode(0o666), |existing| existing.permissions());
    let folder = path.parent().unwrap_or(&path);
    let created =
        tempfile::Builder::new().prefix(".polyhex").permissions(permissions).tempfile_in(folder);
    // The error would name the sibling, which the user has never heard of.
    let mut file = created.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
        kind => kind.into(),
    })?;
    file.as_file_mut().write_all(bytes)?;
    Ok((file, path))
}
