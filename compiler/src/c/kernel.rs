//! Compiles the nests that the front end raises.

use crate::{
    Diagnostic, Error, Options, Result, Severity, Source, Target,
    compile::run_pipeline,
    diagnostics::inspect,
    explain::{NoteKind, remarks},
    llvm::{self, Effort, Machine},
    run,
};
use anyhow::Context as _;
use melior::{Context, ir::Module};
use polyhex_frontend::{Fate, Nest, Outcome, Refusal, Settings, Unit};
use polyhex_ir::{Op, TypeExt};
use std::{cell::OnceCell, env, fs, panic, path::Path};

/// Looks at each nest's module, and may use it up. With one, no machine code is made.
type Observer<'a> = &'a mut dyn FnMut(&Nest, &mut Module, &Options) -> Result<()>;

pub struct Kernels<'a> {
    /// Each nest has its own target.
    options: Options,
    /// Made for the first nest, since most files have none.
    context: OnceCell<Context>,
    /// `Some` if the code is for an emulator: whether only its packets are wanted.
    pub is_counted: Option<bool>,
    pub observer: Option<Observer<'a>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The first error in a nest that has a script.
    failure: Option<Error>,
    /// What to say if the kernels are dropped after all: a warning for each script.
    pub if_dropped: Vec<Diagnostic>,
}

pub fn settings(target: Option<&Target>) -> Settings {
    let takes_all = env::var_os("POLYHEX_TAKE_ALL").is_some_and(|value| value == "1");
    Settings { target: target.cloned(), takes_all, ..Settings::default() }
}

pub fn read_unit(bitcode: &Path) -> Result<Unit> {
    // The front end asks the back ends for their costs.
    llvm::initialize();
    let bytes = fs::read(bitcode).context("clang wrote no bitcode")?;
    Unit::parse(&bytes)
        .ok_or_else(|| Error::new("cannot read clang's bitcode: polyhex needs clang 22"))
}

impl Kernels<'_> {
    pub fn new(options: Options) -> Self {
        let diagnostics = Vec::new();
        Self {
            options,
            context: OnceCell::new(),
            is_counted: None,
            observer: None,
            diagnostics,
            failure: None,
            if_dropped: Vec::new(),
        }
    }

    /// Rewrites the file if a nest is taken or a loop repaired. Only a script can make that fail: after a fault of our
    /// own, the file is still clang's to compile.
    pub fn optimize_file(&mut self, bitcode: &Path, settings: &Settings) -> Result<Vec<Outcome>> {
        let unit = read_unit(bitcode)?;
        let optimize =
            || polyhex_frontend::optimize(&unit, settings, &mut |nest| self.assembly(&unit, nest));
        let done = panic::catch_unwind(panic::AssertUnwindSafe(optimize)).ok();
        let Some((outcomes, has_changed)) = done.filter(|it| !it.1 || unit.is_valid()) else {
            self.warn(None, "the whole file is left to clang");
            return Ok(Vec::new());
        };
        for Outcome { position, fate, .. } in &outcomes {
            if let Fate::Left { why, has_script: true } = fate {
                let refused = || {
                    Error::at(
                        position.clone(),
                        format!("this loop cannot have a script: {}", why.reason),
                    )
                };
                return Err(self.failure.take().unwrap_or_else(refused));
            }
        }
        if has_changed {
            fs::write(bitcode, unit.bitcode()).context("cannot write a temporary file")?;
        }
        Ok(outcomes)
    }

    fn warn(&mut self, nest: Option<&Nest>, what: &str) {
        let (position, message) =
            (nest.and_then(|it| it.position.clone()), format!("internal error in polyhex: {what}"));
        self.diagnostics.push(Diagnostic { severity: Severity::Remark, position, message });
    }

    fn assembly(&mut self, unit: &Unit, nest: &Nest) -> Result<String, Refusal> {
        let assembly = self.compile(nest).map_err(|error| {
            let said = error.diagnostics[0].message.clone();
            match nest.has_script {
                true => _ = self.failure.get_or_insert(error),
                false => self.warn(Some(nest), &format!("this loop is left to clang: {said}")),
            }
            Refusal::new(said)
        })?;
        let assembly =
            assembly.ok_or_else(|| Refusal::new("polyhex finds no better order, and no lanes"))?;
        self.if_dropped.extend(nest.has_script.then(|| Diagnostic {
            severity: Severity::Warning,
            position: nest.position.clone(),
            message: "this loop's script is not used: the whole file is left to clang".into(),
        }));
        // Every compiler of C may call these.
        let is_basic = |name: &str| name.starts_with("__") || name.starts_with("mem");
        let is_barred = |name: &&str| unit.defines(name) || !nest.is_hosted && !is_basic(name);
        let barred = llvm::embedded::callees(&assembly).find(is_barred);
        match barred.map(|name| {
            format!("its kernel would call the C library's {name}, which this file does not have")
        }) {
            Some(why) => Err(Refusal::new(why)),
            None => Ok(assembly),
        }
    }

    /// `None` if the pipeline has changed nothing that matters.
    fn compile(&mut self, nest: &Nest) -> Result<Option<String>> {
        let options = Options { target: nest.target.clone(), ..self.options.clone() };
        let (source, context) =
            (Source::new(&nest.symbol, &nest.mlir[..]), self.context.get_or_init(crate::context));
        if let Some(observe) = &mut self.observer {
            observe(nest, &mut source.parse(context)?, &options)?;
        }
        let mut module = source.parse(context)?;
        if let Some(is_counted) = self.is_counted {
            inspect(&mut module, |root| {
                run::emulator::prepare(root, &options.target, is_counted);
                Ok(())
            })?;
        }
        let (said, remarks) =
            remarks::collect(&mut module, |module| run_pipeline(module, &options));
        // The others say what was left as written, which most C is.
        let said = said?
            .into_iter()
            .filter(|it| !run::emulator::caveats(std::slice::from_ref(it)).is_empty());
        let has_vector = |op: &Op| op.result_types().iter().any(|it| it.is_vector());
        let gains = match nest.needs_lanes {
            true => inspect(&mut module, |root| Ok(root.descendants().iter().any(has_vector)))?,
            false => remarks.iter().any(|it| it.1 == NoteKind::Done),
        };
        if !gains && !nest.is_demanded {
            return Ok(None);
        }
        self.diagnostics.extend(said);
        if self.observer.is_some() {
            return Ok(Some(String::new()));
        }
        let machine =
            Machine::for_cpu(&options.target, Effort::AfterPolyhex, &nest.cpu, &nest.features)?;
        let prepared = llvm::prepare(&mut module, &machine, true)?;
        llvm::embedded::allocate_with_malloc(&prepared)?;
        llvm::embedded::assembly(&prepared, &machine, &nest.symbol).map(Some)
    }
}
