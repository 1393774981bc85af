//! The input file and the options that all subcommands share, and diagnostics on that file.

use polyhex::{Diagnostic, Error, Options, Result, Source, Target};
use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::OnceLock,
};

/// Longer lines are not quoted under a diagnostic.
const LONGEST_QUOTE: usize = 400;

static SOURCE: OnceLock<Source> = OnceLock::new();

#[derive(clap::Args)]
pub struct Input {
    /// C if its name ends in .c; else MLIR text or bytecode, or - for standard input
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    /// For C: also look for headers in this folder
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<OsString>,
    /// For C: define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<OsString>,
    /// For C: pass -fFLAG to clang, as in -fno-math-errno
    #[arg(short = 'f', value_name = "FLAG")]
    clang_flags: Vec<OsString>,
    /// host, x86-64-v2|v3|v4, aarch64[-dotprod|-i8mm], or hexagon-v60 to hexagon-v79
    #[arg(long, default_value = "host")]
    target: String,
    /// The bytes in an HVX vector, 64 or 128
    #[arg(long, value_name = "BYTES", default_value_t = 128)]
    hvx_length: usize,
    /// Run parallel loops on N OpenMP threads, or on all cores for 0. On Hexagon, as N tasks of polyhex_parallel_for
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(..=i64::from(Options::MOST_THREADS)))]
    threads: u32,
    /// Let floats be reassociated and fused, which changes their last bits
    #[arg(long)]
    fast_math: bool,
    /// Add NAME_scratch_size, and NAME_with_scratch, which takes its memory from the caller
    #[arg(long)]
    scratch: bool,
    /// -O0 leaves out the optimizing steps; any other level runs them all
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 3, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
}

impl Input {
    pub fn options(&self) -> Result<Options> {
        let options = Options {
            target: Target::new(&self.target, self.hvx_length).map_err(Error::new)?,
            threads: self.threads,
            fast_math: self.fast_math,
            optimize: self.level > 0,
            scratch: self.scratch,
        };
        options.check().map(|()| options).map_err(Error::new)
    }

    /// Refuses outputs that would replace the input, or each other.
    pub fn refuse_as_output<'a>(&self, outputs: impl IntoIterator<Item = &'a Path>) -> Result<()> {
        refuse_overwriting(&self.path, outputs)
    }

    /// Reads the file, and keeps it for [`report`].
    pub fn read(&self) -> Result<&'static Source> {
        let source = self.read_other(&self.path)?;
        if source.c_file.is_none() && self.flags().next().is_some() {
            return Err(Error::new("-I, -D and -f are for a file whose name ends in .c"));
        }
        Ok(SOURCE.get_or_init(|| source))
    }

    /// Reads a file with the flags that are given for C.
    pub fn read_other(&self, path: &Path) -> Result<Source> {
        let mut source = Source::read(path)?;
        source.c_file.iter_mut().for_each(|file| file.flags.extend(self.flags()));
        Ok(source)
    }

    fn flags(&self) -> impl Iterator<Item = OsString> {
        let groups = [("-I", &self.includes), ("-D", &self.macros), ("-f", &self.clang_flags)];
        groups.into_iter().flat_map(|(flag, values)| {
            values.iter().map(move |value| [flag.as_ref(), &**value].into_iter().collect())
        })
    }
}

pub fn read_source(path: &Path) -> Result<&'static Source> {
    let source = Source::read(path)?;
    Ok(SOURCE.get_or_init(|| source))
}

pub fn refuse_overwriting<'a>(
    input: &Path,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let file = |path: &Path| match path.canonicalize() {
        _ if path == Path::new("-") => None,
        Ok(existing) => existing.is_file().then_some(existing),
        Err(_) => std::path::absolute(path).ok(),
    };
    let mut taken = Vec::from_iter(file(input));
    for output in outputs {
        if file(output).is_some_and(|output| taken.contains(&output)) {
            return Err(Error::new(format!(
                "{} is named twice: writing it would destroy the other",
                output.display()
            )));
        }
        taken.extend(file(output));
    }
    Ok(())
}

/// Prints diagnostics, each with its source line.
pub fn report(diagnostics: &[Diagnostic]) {
    let mut text = String::new();
    for diagnostic in diagnostics {
        let start = text.len();
        text += &format!("{diagnostic}\n");
        if let Some(position) = &diagnostic.position
            && let Some(line) = SOURCE.get().and_then(|source| source.line(position))
            && line.len() <= LONGEST_QUOTE
        {
            let before = line.char_indices().take_while(|&(at, _)| at + 1 < position.column);
            let indent: String =
                before.map(|(_, letter)| if letter == '\t' { '\t' } else { ' ' }).collect();
            text += &format!(
                "{}\n{indent}^\n",
                line.replace(|letter: char| letter.is_control() && letter != '\t', "\u{fffd}")
            );
        }
        if std::env::var_os(Diagnostic::FORMAT).is_some_and(|format| format == "json") {
            let shown = text.split_off(start);
            text += &(diagnostic.to_json(shown.trim_end()) + "\n");
        }
    }
    // There is nowhere to report a closed standard error.
    let _ = io::stderr().write_all(text.as_bytes());
}
