//! Calls a module's functions on made-up data: the library behind `polyhex check` and `polyhex bench`.

mod c;
mod check;
mod compare;
mod data;
mod expected;
mod harness;
mod interpreted;
mod layers;
mod plan;
mod printed;
pub(crate) mod reach;
mod reference;
mod traffic;

pub use check::{Finding, Verdict};
pub use compare::Mismatch;
pub use layers::LayerCosts;
pub use plan::{ArgumentSetting, Sizes};
pub use reference::{Limits, Reference};
pub use traffic::Traffic;

use crate::{
    Emit, Error, Layer, Options, Result, Source, Target,
    c::CFile,
    compile::compile_with,
    diagnostics::inspect,
    layer::SourceLayers,
    llvm::Effort,
    run, run_passes,
    signature::{Signature, public_functions},
};
use data::Flavour;
use harness::{Harness, Repeat, Reply};
use plan::Plan;
use polyhex_analysis::attributes::PROFILED;
use std::collections::{BTreeMap, HashSet};

/// One compilation of a source.
pub struct Build {
    object: Vec<u8>,
    target: Target,
    functions: Vec<(String, Signature)>,
    /// The functions in which the compiler may change the rounding of some float.
    inexact: HashSet<String>,
    /// By the number of its mark, if the layers have any.
    layers: BTreeMap<usize, Layer>,
    source: Source,
    options: Options,
    effort: Effort,
    purpose: Purpose,
    /// How the code that runs differs from the target's.
    pub caveats: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Plain,
    Guarded,
    Measured,
    Profiled,
}

/// What one call executes on Hexagon.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub packets: u64,
    /// The most that are in use at one time.
    pub heap_bytes: u64,
    pub traffic: Traffic,
}

impl Build {
    pub fn new(source: &Source, options: &Options) -> Result<Self> {
        Self::with(source, options, Effort::of(options), Purpose::Plain, None)
    }

    /// Only for [`Build::measure`]: where the emulator lacks an instruction, its results may be wrong.
    pub fn to_measure(source: &Source, options: &Options) -> Result<Self> {
        Self::with(source, options, Effort::of(options), Purpose::Measured, None)
    }

    /// The loops as written, optimized by LLVM only.
    pub fn llvm_alone(source: &Source, options: &Options) -> Result<Self> {
        Self::with(
            source,
            &Options { optimize: false, scratch: false, ..options.clone() },
            Effort::Alone,
            Purpose::Plain,
            None,
        )
    }

    /// Unoptimized. It stops at an access outside a buffer, which the data may cause.
    fn guarded(source: &Source, target: Target) -> Result<Self> {
        let options = Options { optimize: false, ..Options::new(target) };
        Self::with(source, &options, Effort::None, Purpose::Guarded, None)
    }

    /// Without what `function` does not use, and so without the external functions that others need.
    fn only(&self, function: &str) -> Result<Self> {
        Self::with(&self.source, &self.options, self.effort, self.purpose, Some(function))
    }

    fn with(
        source: &Source,
        options: &Options,
        effort: Effort,
        purpose: Purpose,
        only: Option<&str>,
    ) -> Result<Self> {
        run::check_runnable(&options.target)?;
        if let Some(file) = &source.c_file {
            return Self::of_c(source, file, options, effort, purpose);
        }
        let context = crate::context();
        let mut module = source.parse(&context)?;
        let read_layers = |module: polyhex_ir::Op| {
            module.set_flag(PROFILED);
            Ok(SourceLayers::of(module))
        };
        let written = (purpose == Purpose::Profiled)
            .then(|| inspect(&mut module, read_layers))
            .transpose()?;
        let (functions, inexact) = inspect(&mut module, |module| {
            only.inspect(|function| reach::keep_only(module, function));
            let names: Vec<_> =
                public_functions(module).into_iter().map(|function| function.name).collect();
            let symbols = reach::Symbols::of(module);
            let inexact =
                names.iter().filter(|name| symbols.traits(name).is_inexact).cloned().collect();
            run::rename_functions(module);
            let is_counted = matches!(purpose, Purpose::Measured | Purpose::Profiled);
            run::emulator::prepare(module, &options.target, is_counted);
            let signatures = public_functions(module).into_iter().map(Signature::with_odd_widths);
            Ok((names.into_iter().zip(signatures).collect(), inexact))
        })?;
        if purpose == Purpose::Guarded {
            run_passes(&mut module, &polyhex_pipeline::bounds_check_passes(options).join(","))?;
        }
        let compiled = compile_with(&mut module, options, effort, Emit::Object)?;
        let layers = match written {
            Some(written) => inspect(&mut module, |module| Ok(layers::marked(module, &written)))?,
            None => BTreeMap::new(),
        };
        let (object, caveats) = (compiled.bytes, run::emulator::caveats(&compiled.diagnostics));
        let (source, options, target) = (source.clone(), options.clone(), options.target.clone());
        Ok(Self {
            object,
            target,
            functions,
            inexact,
            layers,
            source,
            options,
            effort,
            purpose,
            caveats,
        })
    }

    fn of_c(
        source: &Source,
        file: &CFile,
        options: &Options,
        effort: Effort,
        purpose: Purpose,
    ) -> Result<Self> {
        let wanted = match purpose {
            Purpose::Profiled => {
                return Err(Error::new("--profile needs MLIR, since C has no layers"));
            }
            _ if effort == Effort::Alone => crate::c::Purpose::ClangAlone,
            Purpose::Measured => crate::c::Purpose::Counted,
            _ => crate::c::Purpose::Tested,
        };
        let options = Options { optimize: effort != Effort::None, ..options.clone() };
        let (compiled, signatures) =
            (crate::c::object_for(file, &options, wanted)?, c::signatures(file, &options)?);
        Ok(Self {
            object: compiled.bytes,
            target: options.target.clone(),
            inexact: signatures.iter().filter(|it| it.1).map(|it| it.0.name.clone()).collect(),
            functions: signatures.into_iter().map(|(it, _)| (it.name.clone(), it)).collect(),
            layers: BTreeMap::new(),
            source: source.clone(),
            options,
            effort,
            purpose,
            caveats: run::emulator::caveats(&compiled.diagnostics),
        })
    }

    /// The arguments of a call. The inner error says why no data can be made.
    fn plan(&self, function: &str, sizes: &Sizes) -> Result<Result<Plan, String>> {
        let signature = self.signature(function)?;
        let Some(file) = &self.source.c_file else { return Plan::new(signature, sizes) };
        c::sizes(file, &self.options, function, sizes)?
            .map_or_else(|why| Ok(Err(why)), |it| Plan::new(signature, &it))
    }

    /// The program that calls `function`.
    fn harness<'a>(&self, function: &str, plan: &'a Plan) -> Result<Harness<'a>> {
        let link = |build: &Self| Harness::new(build, build.signature(function)?, plan);
        link(self).or_else(|_| link(&self.only(function)?))
    }

    pub(crate) fn object(&self) -> &[u8] {
        &self.object
    }

    /// The names of the public functions.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|(name, _)| name.as_str())
    }

    fn signature(&self, function: &str) -> Result<&Signature> {
        let found = self.functions.iter().find(|(name, _)| name == function);
        found.map(|(_, signature)| signature).ok_or_else(|| {
            Error::new(format!(
                "there is no public function '{function}'; there are: {}",
                itertools::join(self.functions(), ", ")
            ))
        })
    }

    /// The cheapest of repeated calls: nanoseconds, or packets on Hexagon. The inner error says why
    /// the function cannot be called.
    pub fn measure(
        &self,
        function: &str,
        sizes: &Sizes,
        milliseconds: u32,
    ) -> Result<Result<u64, String>> {
        Ok(self.repeat(function, sizes, milliseconds, None)?.map(|reply| reply.cost))
    }

    fn repeat(
        &self,
        function: &str,
        sizes: &Sizes,
        milliseconds: u32,
        timeout_seconds: Option<u64>,
    ) -> Result<Result<Reply, String>> {
        run::check_measurable(&self.target)?;
        let signature = self.signature(function)?;
        let plan = match self.plan(function, sizes)? {
            Ok(plan) => plan,
            Err(why) => return Ok(Err(why)),
        };
        let most_calls = match signature.results.iter().any(|result| result.shape.is_some()) {
            // The emulator counts exactly.
            _ if self.target.is_hexagon() => 1,
            // Whose a returned buffer is, is unknown, so it is never freed.
            true => 10,
            false => i32::MAX,
        };
        let request = data::request(&plan, 0, Flavour::Tame, true);
        let reply = self
            .harness(function, &plan)?
            .call(&request, Repeat { most_calls, milliseconds, timeout_seconds })?;
        Ok(Ok(reply))
    }

    /// What one call on Hexagon costs, besides its packets too. The inner error is that of
    /// [`Build::measure`].
    pub fn profile(&self, function: &str, sizes: &Sizes) -> Result<Result<Profile, String>> {
        if !self.target.is_hexagon() {
            return Err(Error::new("only Hexagon code can be profiled"));
        }
        let plan = match self.plan(function, sizes)? {
            Ok(plan) => plan,
            Err(why) => return Ok(Err(why)),
        };
        let harness = self.harness(function, &plan)?;
        let request = data::request(&plan, 0, Flavour::Tame, true);
        let once = Repeat { most_calls: 1, milliseconds: 0, timeout_seconds: None };
        let (reply, traffic) = (harness.call(&request, once)?, harness.traffic(&request)?);
        Ok(Ok(Profile { packets: reply.cost, heap_bytes: reply.heap_bytes, traffic }))
    }
}
