//! The one executable of the wheel, which is also `polyhex-opt` and `ld.lld`.

use std::{
    env,
    ffi::{CString, c_char, c_int},
    os::unix::ffi::OsStringExt,
    path::Path,
    process::ExitCode,
};

unsafe extern "C" {
    fn polyhexLldMain(argc: c_int, argv: *const *const c_char) -> c_int;
}

/// Runs the other tool that this process has been started as, if any.
pub fn run_other_tool() -> Option<ExitCode> {
    if let Some(folder) = env::current_exe().ok().as_deref().and_then(Path::parent) {
        polyhex::prefer_tools_in(folder);
    }
    let mut words = env::args_os();
    if Path::new(&words.next()?).ends_with("polyhex-opt") {
        polyhex::exit_on_fatal_errors();
        polyhex::exit_on_interrupt();
        return Some(polyhex::opt_main());
    }
    words.next().filter(|word| word == "--as-lld")?;
    let words: Vec<_> = words.filter_map(|word| CString::new(word.into_vec()).ok()).collect();
    let pointers: Vec<_> =
        [c"ld.lld".as_ptr()].into_iter().chain(words.iter().map(|word| word.as_ptr())).collect();
    // SAFETY: the strings outlive the call.
    Some(
        ExitCode::from(unsafe { polyhexLldMain(pointers.len() as c_int, pointers.as_ptr()) } as u8),
    )
}
