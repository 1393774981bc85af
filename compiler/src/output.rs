//! Writes output files whole or not at all.

use anyhow::{Context, Result};
use std::{
    borrow::Cow,
    fmt::Display,
    fs::{self, File, Permissions},
    io::{self, Write},
    iter,
    os::{
        fd::{BorrowedFd, RawFd},
        unix::fs::PermissionsExt,
    },
    path::{Path, PathBuf},
};
use tempfile::NamedTempFile;

/// Writes `bytes` to `path`, or to standard output for `-`. A failure leaves an existing file as it was.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    write_outputs(&[(path, bytes)])
}

/// Like [`write_output`]. No file is replaced before all have been written.
pub fn write_outputs(outputs: &[(&Path, &[u8])]) -> Result<()> {
    let whole = outputs.iter().map(|&(path, bytes)| (path, vec![bytes.into()]));
    write_pieces(&whole.collect::<Vec<_>>())
}

/// Like [`write_outputs`], for contents that come in pieces.
pub fn write_pieces(outputs: &[(&Path, Vec<Cow<[u8]>>)]) -> Result<()> {
    let failure = |path: &Path| match path == Path::new("-") {
        true => "cannot write to standard output".into(),
        false => format!("cannot write {}", path.display()),
    };
    let (streams, files): (Vec<_>, Vec<_>) = outputs.iter().partition(|(path, _)| is_stream(path));
    for (path, pieces) in streams {
        write_stream(path, pieces).with_context(|| failure(path))?;
    }
    let _uninterrupted = crate::interrupt::defer();
    let staged =
        files.into_iter().map(|(path, pieces)| stage(path, pieces).with_context(|| failure(path)));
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

/// Standard output, a device, a pipe or an open descriptor: it is written to, never replaced.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
        || descriptor(path).is_some()
}

pub(crate) fn write_all(mut to: impl Write, pieces: &[Cow<[u8]>]) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| to.write_all(piece))?;
    to.flush()
}

fn write_stream(path: &Path, pieces: &[Cow<[u8]>]) -> io::Result<()> {
    if path == Path::new("-") {
        return write_all(io::stdout().lock(), pieces);
    }
    let file = match descriptor(path) {
        // Opening the path again would start at another position in the file.
        // SAFETY: the descriptor is open, since Linux lists it, and is only borrowed to copy it.
        Some(open) => File::from(unsafe { BorrowedFd::borrow_raw(open) }.try_clone_to_owned()?),
        None => File::create(path)?,
    };
    write_all(file, pieces)
}

/// `path`, and then what each symbolic link on the way to its file names.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(std::path::absolute(path).ok(), follow).take(MOST_LINKS)
}

/// The number of this process's open file that `path` names, as `/dev/stdout` and `/dev/fd/1` do.
fn descriptor(path: &Path) -> Option<RawFd> {
    let listing = fs::canonicalize("/proc/self/fd").ok()?;
    links(path).filter(|link| link.is_symlink()).find_map(|link| {
        (fs::canonicalize(link.parent()?).ok()? == listing).then_some(())?;
        link.file_name()?.to_str()?.parse().ok()
    })
}

/// Writes a sibling of `path`, and returns it with the file that it is to replace.
fn stage(path: &Path, pieces: &[Cow<[u8]>]) -> io::Result<(NamedTempFile, PathBuf)> {
    let existing = fs::metadata(path).ok();
    let path = links(path).last().ok_or(io::ErrorKind::InvalidInput)?;
    if path.is_symlink() {
        return Err(io::Error::other("its symbolic links form a loop"));
    }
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
    write_all(file.as_file_mut(), pieces)?;
    Ok((file, path))
}
