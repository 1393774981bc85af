//! Compiles a C file for one of polyhex's targets.

use super::{
    clang::{self, Plan},
    halves,
    kernel::{self, Kernels},
};
use crate::{Compiled, Emit, Error, Options, Program, Result, Source, Target, run};
use anyhow::Context;
use polyhex_frontend::{Fate, Outcome, Prototype, Settings};
use polyhex_target::Architecture;
use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// What `--fast-math` means to clang. Unlike its `-ffast-math`, it keeps NaN and infinity.
const FAST_MATH: [&str; 7] = [
    "-fapprox-func",
    "-fassociative-math",
    "-ffp-contract=fast",
    "-fno-math-errno",
    "-fno-signed-zeros",
    "-fno-trapping-math",
    "-freciprocal-math",
];

/// Hexagon's start-up code calls this.
const HEXAGON_ENTRY: &str = "
func.func private @main(i32, index) -> i32
func.func @polyhex_main() -> i32 {
  %none = arith.constant 0 : i32
  %null = arith.constant 0 : index
  %status = func.call @main(%none, %null) : (i32, index) -> i32
  return %status : i32
}";

/// A source in C, which clang reads from its file.
#[derive(Clone, Debug)]
pub struct CFile {
    pub path: PathBuf,
    /// For clang, such as `-I` and `-D`. They override polyhex's own.
    pub flags: Vec<OsString>,
}

/// What `check` and `bench` want an object for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Tested,
    Counted,
    /// Without kernels.
    ClangAlone,
}

/// Compiles a C source. [`Emit::Mlir`] gives the nests that were raised, before any pass.
pub fn compile(source: &Source, options: &Options, emit: Emit) -> Result<Compiled> {
    let file = CFile::of(source)?;
    let action: &[_] = match emit {
        Emit::Mlir => return file.with_bitcode(options, |bitcode| raised(bitcode, options)),
        Emit::Assembly => &["-S"],
        Emit::Llvm => &["-S", "-emit-llvm"],
        _ => &["-c"],
    };
    let mut compiled = file.translate(options, action, Some(Kernels::new(options.clone())))?;
    if emit == Emit::SharedLibrary {
        compiled.bytes = run::shared_library(&[compiled.bytes.into()], options)?;
    }
    Ok(compiled)
}

/// A module for each nest, as `mlir-opt --split-input-file` takes them, and a comment for each other loop.
fn raised(bitcode: &Path, options: &Options) -> Result<Compiled> {
    let (unit, mut modules) = (kernel::read_unit(bitcode)?, Vec::new());
    let (outcomes, _) =
        polyhex_frontend::optimize(&unit, &kernel::settings(Some(&options.target)), &mut |nest| {
            modules.push(nest.mlir.clone());
            Ok(String::new())
        });
    let comment = |Outcome { position, fate, .. }| {
        let Fate::Left { why, .. } = fate else { return None };
        Some(
            format!("// {}: left to clang: {}", position?, why.reason)
                .replace(char::is_control, " ")
                + "\n",
        )
    };
    let text = String::from_iter(outcomes.into_iter().filter_map(comment))
        + &modules.join("\n// -----\n\n");
    Ok(Compiled { bytes: text.into_bytes(), diagnostics: Vec::new() })
}

/// Compiles and links a C source that has a `main`.
pub fn build_program(source: &Source, options: &Options) -> Result<Program> {
    run::check_runnable(&options.target)?;
    let kernels = Kernels::for_emulator(options, false);
    let compiled =
        CFile::of(source)?.translate(options, &["-c", "-ffunction-sections"], Some(kernels))?;
    compiled.diagnostics.iter().for_each(crate::complain);
    let mut objects = vec![compiled.bytes];
    if options.target.is_hexagon() {
        let (context, entry) = (crate::context(), Source::new("<entry>", HEXAGON_ENTRY));
        let plain = Options { optimize: false, ..Options::new(options.target.clone()) };
        objects.push(crate::compile(&mut entry.parse(&context)?, &plain, Emit::Object)?.bytes);
    }
    Program::link(&Vec::from_iter(objects.iter().map(Vec::as_slice)), &options.target)
}

/// An object to link with the harness, which has its own `main`.
pub(crate) fn object_for(file: &CFile, options: &Options, purpose: Purpose) -> Result<Compiled> {
    let kernels = Kernels::for_emulator(options, purpose == Purpose::Counted);
    let flags = ["-c", "-ffunction-sections", "-Dmain=polyhex_own_main"];
    file.translate(options, &flags, Some(kernels).filter(|_| purpose != Purpose::ClangAlone))
}

impl Kernels<'_> {
    fn for_emulator(options: &Options, is_counted: bool) -> Self {
        let mut kernels = Self::new(options.clone());
        kernels.is_counted = Some(is_counted);
        kernels
    }
}

impl CFile {
    pub(super) fn of(source: &Source) -> Result<&Self> {
        source.c_file.as_ref().ok_or_else(|| Error::new(format!("{} is not a C file", source.name)))
    }

    /// The one job that compiles it, and the file that this writes.
    fn plan(&self, options: &Options, action: &[&str]) -> Result<(Plan, PathBuf)> {
        options.check().map_err(Error::new)?;
        if options.scratch {
            return Err(Error::new(
                "--scratch adds entries to MLIR's functions, and cannot to C's",
            ));
        }
        let mut words = target_flags(&options.target);
        let level = if options.optimize { "-O3" } else { "-O0" };
        // The last keeps each file's name as it is given.
        let own = [
            level,
            "-fPIC",
            "-ffp-contract=off",
            "-fno-caret-diagnostics",
            "-fdebug-compilation-dir=.",
        ];
        let fast = FAST_MATH.iter().filter(|_| options.fast_math);
        words.extend(own.iter().chain(fast).chain(action).map(|it| it.to_string()));
        let mut words =
            Vec::from_iter(words.into_iter().map(OsString::from).chain(self.flags.clone()));
        // Clang would take such a name for a flag, or for a file of flags.
        let is_odd = self.path.to_string_lossy().starts_with(['-', '@']);
        words.push(
            if is_odd { PathBuf::from(".").join(&self.path) } else { self.path.clone() }.into(),
        );
        words.extend(["-o".into(), "unit.out".into()]);
        let mut plan = Plan::of(&words)?.map_err(|said| clang::failure(&said))?;
        let output = plan.folder.path().join("unit.out");
        let [job] = &mut plan.jobs[..] else {
            return Err(Error::new("these flags make clang do more than compile"));
        };
        job.set_output(&output);
        Ok((plan, output))
    }

    fn translate(
        &self,
        options: &Options,
        action: &[&str],
        kernels: Option<Kernels>,
    ) -> Result<Compiled> {
        let (plan, output) = self.plan(options, action)?;
        let (job, settings) = (&plan.jobs[0], kernel::settings(Some(&options.target)));
        let (ran, said) = match kernels.filter(|_| job.is_ours()) {
            Some(kernels) => halves::compile(job, plan.folder.path(), kernels, &settings)?,
            None => (job.run()?, Vec::new()),
        };
        let diagnostics = [clang::diagnostics(&plan.said), clang::warnings(&ran)?, said].concat();
        Ok(Compiled { bytes: fs::read(output).context("clang wrote nothing")?, diagnostics })
    }

    /// What clang alone writes for `action`, with the flags of a compilation.
    pub(crate) fn print(&self, options: &Options, action: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.translate(options, action, None)?.bytes).into())
    }

    /// The one job of clang for `action`, which writes to its standard output.
    pub(crate) fn command(&self, options: &Options, action: &[&str]) -> Result<Command> {
        let (mut plan, _) = self.plan(options, action)?;
        plan.jobs[0].set_output(Path::new("-"));
        Ok(plan.jobs[0].command())
    }

    /// Runs the front end, and gives `work` the file of its bitcode.
    fn with_bitcode<T>(
        &self,
        options: &Options,
        work: impl FnOnce(&Path) -> Result<T>,
    ) -> Result<T> {
        let (plan, bitcode) = self.plan(options, &["-c"])?;
        clang::warnings(&plan.jobs[0].front_end(&bitcode).run()?)?;
        work(&bitcode)
    }

    /// Compiles the kernels, and no object.
    pub(super) fn study(
        &self,
        options: &Options,
        mut kernels: Kernels,
        settings: &Settings,
    ) -> Result<Vec<Outcome>> {
        self.with_bitcode(options, |bitcode| kernels.optimize_file(bitcode, settings))
    }

    /// See [`polyhex_frontend::prototypes`].
    pub(crate) fn prototypes(
        &self,
        options: &Options,
        size: &dyn Fn(usize, usize) -> i64,
    ) -> Result<Vec<Prototype>> {
        let options = Options { optimize: true, ..options.clone() };
        self.with_bitcode(&options, |bitcode| {
            Ok(polyhex_frontend::prototypes(&kernel::read_unit(bitcode)?, size))
        })
    }
}

fn target_flags(target: &Target) -> Vec<String> {
    let triple = format!("--target={}", target.triple());
    let dots = target.dot_products;
    match (target.architecture, target.hvx_version) {
        (Architecture::Aarch64, _) if target.is_host() => vec!["-mcpu=native".into()],
        _ if target.is_host() => vec!["-march=native".into()],
        (_, Some(version)) => vec![
            triple,
            format!("-mv{version}"),
            format!("-mhvx=v{version}"),
            format!("-mhvx-length={}b", target.vector_bytes),
            // The host's headers are not for it.
            "-nostdlibinc".into(),
        ],
        (Architecture::Aarch64, _) => {
            let extensions = [(dots.like_bytes, "+dotprod"), (dots.mixed_bytes, "+i8mm")];
            let extensions = String::from_iter(extensions.iter().filter(|it| it.0).map(|it| it.1));
            vec![triple, format!("-march=armv8-a{extensions}")]
        }
        _ => vec![triple, format!("-march={}", target.name)],
    }
}
