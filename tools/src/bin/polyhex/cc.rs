use polyhex::Result;
use std::{ffi::OsString, path::Path, process::ExitCode};

/// Stand in for clang, and optimize the loop nests of C files at -O2 and above
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// As for clang
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    words: Vec<OsString>,
}

pub fn main(Arguments { words }: &Arguments) -> Result<ExitCode> {
    // CMake gives a launcher the compiler's own path first.
    let is_compiler = |word: &OsString| {
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
        Path::new(word).is_absolute()
            && ["cc", "gcc", "clang"].contains(&stem.rsplit('-').next().unwrap_or(stem))
    };
    let skipped = usize::from(words.first().is_some_and(is_compiler));
    Ok(polyhex::c::cc(&words[skipped..])?.into())
}
