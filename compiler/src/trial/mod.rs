//! Calls a module's functions on made-up data: the library behind `polyhex check` and `polyhex bench`.

mod compare;
mod data;
mod harness;
mod plan;

pub use compare::Mismatch;
pub use plan::{ArgumentSetting, Sizes};

use crate::{
    Emit, Error, Options, Result, Source, Target,
    compile::compile_with,
    diagnostics::inspect,
    llvm::Effort,
    run, run_passes,
    signature::{Signature, public_functions},
};
use data::Flavour;
use harness::{Harness, Repeat};
use plan::Plan;
use polyhex_ir::prelude::*;

/// One compilation of a source.
pub struct Build {
    object: Vec<u8>,
    target: Target,
    functions: Vec<(String, Signature)>,
    /// Whether its floats may differ from the source's.
    inexact: bool,
}

/// What `check` found for one function.
#[derive(Debug)]
pub enum Verdict {
    /// The builds agree on so many data sets. On the others the source itself is undefined.
    Agree {
        data_sets: u64,
    },
    Differ {
        seed: u64,
        mismatch: Mismatch,
    },
    Crashes {
        seed: u64,
        error: Error,
    },
    /// Why it could not be checked, and what to do.
    Skipped(String),
}

impl Build {
    pub fn new(source: &Source, options: &Options) -> Result<Self> {
        Self::with(source, options, Effort::of(options), None)
    }

    /// The loops as written, optimized by LLVM only.
    pub fn llvm_alone(source: &Source, options: &Options) -> Result<Self> {
        Self::with(source, &Options { optimize: false, ..options.clone() }, Effort::Alone, None)
    }

    /// Unoptimized, for the host. It stops at an access outside a buffer, which the data may cause.
    pub fn reference(source: &Source) -> Result<Self> {
        let guards = "convert-linalg-to-loops,poly-to-scf,affine-to-scf,check-bounds";
        Self::with(
            source,
            &Options { optimize: false, ..Options::default() },
            Effort::None,
            Some(guards),
        )
    }

    fn with(
        source: &Source,
        options: &Options,
        effort: Effort,
        first: Option<&str>,
    ) -> Result<Self> {
        run::check_runnable(&options.target)?;
        let context = crate::context();
        let mut module = source.parse(&context)?;
        let (functions, has_flags) = inspect(&mut module, |module| {
            let names: Vec<_> =
                public_functions(module).into_iter().map(|function| function.name).collect();
            run::rename_functions(module);
            let is_relaxed = |op: Op| {
                op.attr("fastmath").is_some_and(|flags| !flags.to_string().ends_with("<none>"))
            };
            Ok((
                names.into_iter().zip(public_functions(module)).collect(),
                module.descendants().into_iter().any(is_relaxed),
            ))
        })?;
        first.map(|passes| run_passes(&mut module, passes)).transpose()?;
        let object = compile_with(&mut module, options, effort, Emit::Object)?.bytes;
        Ok(Self {
            object,
            target: options.target.clone(),
            functions,
            inexact: options.fast_math || has_flags,
        })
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

    /// Compares `function` with that of `reference`, on one data set for each seed.
    pub fn check(
        &self,
        reference: &Build,
        function: &str,
        sizes: &Sizes,
        seeds: impl IntoIterator<Item = u64>,
    ) -> Result<Verdict> {
        let (ours, theirs) = (self.signature(function)?, reference.signature(function)?);
        let types = |signature: &Signature| {
            [&signature.arguments, &signature.results]
                .map(|list| list.iter().map(|item| item.mlir_type.clone()).collect::<Vec<_>>())
        };
        if types(ours) != types(theirs) {
            return Err(Error::at(
                ours.position.clone(),
                format!("'{function}' has another signature in the reference"),
            ));
        }
        let plan = match Plan::new(ours, sizes)? {
            Ok(plan) => plan,
            Err(why) => return Ok(Verdict::Skipped(why)),
        };
        let (tested, trusted) =
            (Harness::new(self, ours, &plan)?, Harness::new(reference, theirs, &plan)?);
        let (mut data_sets, mut undefined) = (0, None);
        for seed in seeds {
            let request = data::request(&plan, seed, Flavour::of(seed), self.inexact);
            let expected = match trusted.call(&request, Repeat::ONCE) {
                Ok(expected) => expected,
                Err(error) => {
                    undefined = Some(error);
                    continue;
                }
            };
            let found = match tested.call(&request, Repeat::ONCE) {
                Ok(found) => found,
                Err(error) => return Ok(Verdict::Crashes { seed, error }),
            };
            if let Some(mismatch) = compare::first_mismatch(&expected, &found, self.inexact) {
                return Ok(Verdict::Differ { seed, mismatch });
            }
            data_sets += 1;
        }
        Ok(match undefined.filter(|_| data_sets == 0) {
            Some(error) => Verdict::Skipped(format!(
                "{}; set its sizes and scalars with --arg",
                error.diagnostics[0].message
            )),
            None => Verdict::Agree { data_sets },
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
        run::check_measurable(&self.target)?;
        let signature = self.signature(function)?;
        let plan = match Plan::new(signature, sizes)? {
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
        let reply = Harness::new(self, signature, &plan)?
            .call(&request, Repeat { most_calls, milliseconds })?;
        Ok(Ok(reply.cost))
    }
}
