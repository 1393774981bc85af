//! Ends a tool cleanly on Ctrl-C or `kill`.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};
use tempfile::TempDir;

static SCRATCH_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static IS_AWAITED: AtomicBool = AtomicBool::new(false);
static HAS_COME: AtomicBool = AtomicBool::new(false);

/// Makes an interrupt remove polyhex's temporary files, say so, and exit with status 130. It is for
/// tools: the handler is process-wide. A limit on file size becomes an error, like a full disk.
pub fn exit_on_interrupt() {
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    // Without the handler the signal still ends the process.
    let _ = ctrlc::set_handler(|| {
        if IS_AWAITED.load(Ordering::SeqCst) && !HAS_COME.swap(true, Ordering::SeqCst) {
            return crate::complain(
                "interrupted: finishing with the best so far; interrupt again to quit",
            );
        }
        let folders = defer();
        folders.iter().for_each(|folder| drop(std::fs::remove_dir_all(folder)));
        crate::complain("error: interrupted");
        unsafe { libc::_exit(130) }
    });
}

/// While it lives, the first interrupt only asks the work to stop.
pub(crate) struct StopRequest(());

impl StopRequest {
    pub fn listen() -> Self {
        HAS_COME.store(false, Ordering::SeqCst);
        IS_AWAITED.store(true, Ordering::SeqCst);
        Self(())
    }

    pub fn has_come(&self) -> bool {
        HAS_COME.load(Ordering::SeqCst)
    }
}

impl Drop for StopRequest {
    fn drop(&mut self) {
        IS_AWAITED.store(false, Ordering::SeqCst);
    }
}

/// Holds back the handling of an interrupt while the guard lives.
pub(crate) fn defer() -> MutexGuard<'static, Vec<PathBuf>> {
    SCRATCH_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A temporary folder that an interrupt removes too.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut folders = defer();
        let folder = TempDir::with_prefix("polyhex")?;
        folders.push(folder.path().into());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        defer().retain(|folder| folder != self.path());
    }
}
