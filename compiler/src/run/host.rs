//! What code for this machine is linked with. It takes no compiler, and no `-dev` package of the C library.

use super::process;
use std::{
    ffi::{CStr, OsStr, c_int, c_void},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::Command,
};

/// The C library's `_start` and `atexit`.
pub const START: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host_start.o"));
/// The functions behind `vector.print`.
pub const PRINT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host_print.o"));
/// What catches a failed assertion in a binding's library.
pub const GUEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/host_guest.o"));

const SYSTEM_LIBRARIES: [&str; 4] = ["libm.so", "libgcc_s.so", "libc.so", LOADER];
const LOADER: &str = "ld-linux";

/// Adds those of `libraries` and of the system's own that the code uses.
pub fn add_libraries(linker: &mut Command, libraries: impl IntoIterator<Item = PathBuf>) {
    linker.args(["--eh-frame-hdr", "--as-needed"]);
    for library in libraries {
        linker.arg("-rpath").args(library.parent()).arg(library);
    }
    linker.args(SYSTEM_LIBRARIES.into_iter().filter_map(loaded));
}

/// Adds an object, if the code uses something of it that no library before it has.
pub fn add_if_needed(linker: &mut Command, object: &Path) {
    linker.arg("--start-lib").arg(object).arg("--end-lib");
}

/// LLVM's OpenMP runtime, if it is installed.
pub fn openmp() -> Option<PathBuf> {
    process::find_in_llvm("lib", &["libomp.so", "libomp.so.5"])
}

/// Makes the output a program.
pub fn add_loader(linker: &mut Command) {
    linker.args(["-pie", "--dynamic-linker"]).args(loaded(LOADER));
}

/// The file of this process whose name starts with `name`.
fn loaded(name: &str) -> Option<PathBuf> {
    unsafe extern "C" fn add(file: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: the loader lends a description with a name, and `to` is the list below.
        unsafe {
            let path = OsStr::from_bytes(CStr::from_ptr((*file).dlpi_name).to_bytes());
            (*to.cast::<Vec<PathBuf>>()).push(path.into());
        }
        0
    }
    let mut files = Vec::<PathBuf>::new();
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut files).cast()) };
    let has_name =
        |path: &Path| path.file_name().is_some_and(|it| it.as_bytes().starts_with(name.as_bytes()));
    files.into_iter().find(|path| has_name(path))
}
