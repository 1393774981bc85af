//! Runs the jobs of a clang command line, with a pause after each C file's front end.

use crate::{
    Diagnostic, Error, Result, Severity, Target,
    interrupt::Scratch,
    llvm,
    run::process::{self, Tool},
};
use anyhow::Context;
use polyhex_ir::SourcePosition;
use std::{
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::Path,
    process::{Command, Output, Stdio},
};

/// What a compiling job may write.
const ACTIONS: [&str; 3] = ["-emit-obj", "-S", "-emit-llvm"];
/// With a flag that starts like one of these, clang must see the whole way of the file itself.
const RESERVED: [&str; 14] = [
    "-coverage",
    "-fembed",
    "-finstrument",
    "-flto",
    "-fpass-plugin",
    "-fprofile",
    "-fsanitize=",
    "-ftime-",
    "-fxray",
    "-inline-asm=intel",
    "-mcmodel",
    "-no-integrated-as",
    "-opt-record",
    "-serialize-diagnostic",
];

const PREFIX_MAP: &str = "-fdebug-prefix-map=";
const COMPILATION_FOLDER: &str = "-fdebug-compilation-dir=";

/// A program and its arguments.
#[derive(Clone)]
pub struct Job(Vec<OsString>);

/// What clang's driver would run. Its temporary files are in `folder`.
pub struct Plan {
    pub jobs: Vec<Job>,
    /// The driver's own warnings.
    pub said: Vec<u8>,
    pub folder: Scratch,
}

pub fn command() -> Result<Command> {
    Ok(Command::new(process::find(Tool::Clang)?))
}

pub fn hexagon_flags() -> impl Iterator<Item = OsString> {
    llvm::hexagon_options().flat_map(|it| ["-mllvm".into(), it.into()])
}

impl Plan {
    /// The inner error is what the driver says of a command line that it refuses.
    pub fn of(arguments: &[OsString]) -> Result<Result<Self, Vec<u8>>> {
        let folder = Scratch::new().context("cannot make a temporary folder")?;
        let mut driver = command()?;
        driver.arg("-###").args(arguments).env("TMPDIR", folder.path()).stdin(Stdio::null());
        let output = driver.output().context("cannot start clang")?;
        let (mut jobs, mut said, mut job) = (Vec::new(), Vec::new(), Vec::new());
        for line in output.stderr.split_inclusive(|&byte| byte == b'\n') {
            if line.starts_with(b" \"") || !job.is_empty() {
                // An argument may have a line end in it.
                job.extend(line);
                if let Some(words) = shlex::bytes::split(&job) {
                    jobs.push(Job(words.into_iter().map(OsString::from_vec).collect()));
                    job.clear();
                }
            } else if ["warning: ", "error: ", "note: "]
                .iter()
                .any(|it| String::from_utf8_lossy(line).contains(it))
            {
                said.extend(line);
            }
        }
        jobs.iter_mut().for_each(Job::avoid_faulty_passes);
        Ok(if output.status.success() { Ok(Self { jobs, said, folder }) } else { Err(said) })
    }
}

impl Job {
    fn has(&self, word: &str) -> bool {
        self.0.iter().any(|it| it == word)
    }

    fn has_prefix(&self, prefix: &str) -> bool {
        self.0.iter().any(|it| it.as_bytes().starts_with(prefix.as_bytes()))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    pub fn set_output(&mut self, path: &Path) {
        if let Some(flag) = self.0.iter().rposition(|it| it == "-o") {
            self.0[flag + 1] = path.into();
        }
    }

    pub fn output(&self) -> Option<&OsString> {
        self.0.get(self.0.iter().rposition(|it| it == "-o")? + 1)
    }

    pub fn mentions(&self, file: &OsString) -> bool {
        self.0.contains(file)
    }

    /// Of a compiling job.
    fn input(&self) -> &Path {
        Path::new(&self.0[self.0.len() - 1])
    }

    /// Whether its source can be read only once.
    pub fn reads_stream(&self) -> bool {
        self.input() == "-" || self.input().exists() && !self.input().is_file()
    }

    /// Empty unless it is in a file.
    fn source(&self) -> String {
        let bytes = self.input().is_file().then(|| fs::read(self.input()).ok()).flatten();
        String::from_utf8_lossy(&bytes.unwrap_or_default()).into()
    }

    /// A script is found by its loop's line, so the lines must have their true numbers.
    pub fn check_scripts(&self) -> Result<()> {
        let source = self.source();
        let renumbers = |it: &str| {
            it.starts_with("line") || it.starts_with(|letter: char| letter.is_ascii_digit())
        };
        let mut later = directives(&source).skip_while(|it| !renumbers(it.1));
        // The marks in a preprocessed file lead back to its source.
        match later.find(|it| is_script(it.1)).filter(|_| !self.has("cpp-output")) {
            Some((line, _)) => Err(Error::at(
                Some(SourcePosition { file: self.input().display().to_string(), line, column: 1 }),
                "a script cannot come after `#line`",
            )),
            None => Ok(()),
        }
    }

    /// See [`polyhex_frontend::Settings::prefix_maps`].
    pub fn prefix_maps(&self) -> Vec<(String, String)> {
        let map = |word: &OsString| {
            let word = word.to_str()?;
            let (real, shown) = match word.strip_prefix(COMPILATION_FOLDER) {
                Some(shown) => (".", Some(shown).filter(|it| it.starts_with('/'))?),
                None => word.strip_prefix(PREFIX_MAP)?.split_once('=')?,
            };
            Some((real.into(), shown.into()))
        };
        self.0.iter().filter(|_| self.has_debug_information()).filter_map(map).collect()
    }

    fn has_debug_information(&self) -> bool {
        self.has_prefix("-debug-info-kind=")
    }

    /// Whether it optimizes C, in a way that can be cut in two.
    fn can_be_cut(&self) -> bool {
        let [_, mode, .., flag, language, _] = &self.0[..] else { return false };
        mode == "-cc1"
            && flag == "-x"
            && (language == "c" || language == "cpp-output")
            && ACTIONS.iter().any(|it| self.has(it))
            && self.has_prefix("-O")
            && !self.has("-O0")
            && !RESERVED.iter().any(|it| self.has_prefix(it))
    }

    pub fn wants_speed(&self) -> bool {
        ["-O2", "-O3", "-Ofast"].iter().any(|it| self.has(it))
    }

    /// Whether there are kernels to look for in it, or forms to repair.
    pub fn is_ours(&self) -> bool {
        self.can_be_cut() && (self.wants_speed() || self.hexagon().is_some())
    }

    /// What it compiles for, if that is a Hexagon.
    pub fn hexagon(&self) -> Option<Target> {
        let triple = self.0.iter().skip_while(|it| *it != "-triple").nth(1)?;
        triple.as_bytes().starts_with(b"hexagon").then_some(())?;
        let version =
            self.0.iter().filter_map(|it| it.to_str()?.strip_prefix("+hvxv")?.parse().ok());
        let bytes = if self.has("+hvx-length64b") { 64 } else { 128 };
        Some(Target { hvx_version: version.max(), ..Target::new("hexagon-v66", bytes).ok()? })
    }

    /// Turns off the passes that Hexagon's back end gets wrong. The user's own options come later, and win.
    fn avoid_faulty_passes(&mut self) {
        if self.0.get(1).is_some_and(|it| it == "-cc1") && self.hexagon().is_some() {
            self.0.splice(2..2, hexagon_flags());
        }
    }

    /// With another action and output.
    fn writing(&self, action: &str, output: &Path) -> Self {
        let replace = |word: &OsString| {
            if ACTIONS.iter().any(|it| word == it) { action.into() } else { word.clone() }
        };
        let mut job = Self(self.0.iter().map(replace).collect());
        job.set_output(output);
        job
    }

    /// The first half of a compiling job: it writes bitcode that no pass has seen, with source positions.
    pub fn front_end(&self, bitcode: &Path) -> Self {
        let Self(mut words) = self.writing("-emit-llvm-bc", bitcode);
        if !self.has_debug_information() {
            // Then only polyhex reads the positions, and it wants the true names.
            words.retain(|it| !it.as_bytes().starts_with(PREFIX_MAP.as_bytes()));
            words.push(format!("{COMPILATION_FOLDER}.").into());
        }
        let has_pragma = directives(&self.source()).any(|it| is_script(it.1));
        words.extend(["-emit-llvm-uselists", "-disable-llvm-passes"].map(OsString::from));
        words.extend(has_pragma.then(|| "-Wno-unknown-pragmas".into()));
        // Asking for remarks keeps positions in the bitcode, and puts none in the object.
        words.push("-Rpass=polyhex".into());
        Self(words)
    }

    /// The second half.
    pub fn back_end(&self, bitcode: &Path) -> Self {
        // Only the whole job can tell whether a warning is an error, since a pragma may turn it off.
        let is_kept = |it: &&OsString| !it.as_bytes().starts_with(b"-Werror");
        let kept = self.0[..self.0.len() - 2].iter().filter(is_kept).cloned();
        // The first half has warned of them.
        let own =
            [OsStr::new("ir"), bitcode.as_os_str(), OsStr::new("-Wno-unknown-warning-option")];
        Self(kept.chain(own.map(OsString::from)).collect())
    }

    /// The second half, cut again after the optimizer, which writes text: its writer of bitcode would
    /// read the kernels' assembly without HVX.
    pub fn optimizer_and_code_generator(&self, bitcode: &Path, text: &Path) -> [Self; 2] {
        let mut generator = self.back_end(text);
        generator.0.push("-disable-llvm-passes".into());
        [self.back_end(bitcode).writing("-emit-llvm", text), generator]
    }

    pub fn run(&self) -> Result<Output> {
        Ok(self.command().stdin(Stdio::inherit()).output().context("cannot start clang")?)
    }
}

/// The warnings of a job that has succeeded.
pub fn warnings(output: &Output) -> Result<Vec<Diagnostic>> {
    match output.status.success() {
        true => Ok(diagnostics(&output.stderr)),
        false => Err(failure(&output.stderr)),
    }
}

/// The number of each line that starts with `#`, and what follows that.
fn directives(source: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(source.lines());
    lines.filter_map(|(at, line)| Some((at, line.trim_start().strip_prefix('#')?.trim_start())))
}

fn is_script(directive: &str) -> bool {
    directive.split_whitespace().take(2).eq(["pragma", "polyhex"])
}

pub fn failure(said: &[u8]) -> Error {
    let diagnostics = diagnostics(said);
    match diagnostics.iter().any(|it| it.severity == Severity::Error) {
        true => Error { diagnostics },
        false => Error::new(format!("clang failed: {}", String::from_utf8_lossy(said).trim())),
    }
}

/// Reads the lines of the form `file:line:column: error: message`.
pub fn diagnostics(said: &[u8]) -> Vec<Diagnostic> {
    let kinds = [
        ("fatal error: ", Severity::Error),
        ("error: ", Severity::Error),
        ("warning: ", Severity::Warning),
        ("note: ", Severity::Note),
    ];
    let position = |place: &str| {
        let mut parts = place.strip_suffix(": ")?.rsplitn(3, ':');
        let (column, line) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        Some(SourcePosition { file: parts.next()?.into(), line, column })
    };
    let read = |line: &str| {
        let found =
            kinds.iter().filter_map(|&(word, severity)| Some((line.split_once(word)?, severity)));
        let ((place, message), severity) = found.min_by_key(|it| it.0.0.len())?;
        Some(Diagnostic { severity, position: position(place), message: message.into() })
    };
    String::from_utf8_lossy(said).lines().filter_map(read).collect()
}
