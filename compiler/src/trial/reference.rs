//! Where `check` gets what a function should give: from the interpreter, or failing that from `-O0`.

use super::{
    Build,
    data::{Request, sign_extend, to_float},
    expected::{Expected, ExpectedOutput},
    harness::{Harness, Output, Repeat, Reply},
    interpreted::Call,
    plan::Plan,
    printed,
    reach::{Symbols, Traits},
};
use crate::{
    Error, Options, Result, Source, Target,
    diagnostics::inspect,
    interpret::translate,
    run::DOES_NOT_END,
    signature::{Signature, public_functions},
};
use polyhex_interpreter::{FaultKind, Machine, Mark, Noise, Program};
use std::{cell::OnceCell, collections::HashMap};

/// What it costs to hand an element to the interpreter, and to read it back.
const STEPS_PER_ELEMENT: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The interpreter's steps for all the data sets of one function.
    pub steps: u64,
    /// The processor time of one compiled call.
    pub seconds: u32,
}

/// A source, as the judge of a [`Build`] with these options.
pub struct Reference<'a> {
    source: &'a Source,
    options: &'a Options,
    pub(super) limits: Limits,
    program: Program,
    functions: HashMap<String, (Signature, Traits)>,
    /// `-O0` for the host, and for the target. Each is compiled when it is first needed.
    unoptimized: [OnceCell<Result<Build>>; 2],
}

impl<'a> Reference<'a> {
    pub fn new(source: &'a Source, options: &'a Options, limits: Limits) -> Result<Self> {
        let context = crate::context();
        let no_functions = Source::new("", "");
        let mut module =
            if source.c_file.is_some() { &no_functions } else { source }.parse(&context)?;
        let mut functions: HashMap<_, _> = inspect(&mut module, |module| {
            let symbols = Symbols::of(module);
            let entry = |signature: Signature| {
                let mut traits = symbols.traits(&signature.name);
                traits.is_inexact |= options.fast_math;
                (signature.name.clone(), (signature.with_odd_widths(), traits))
            };
            Ok(public_functions(module).into_iter().map(entry).collect())
        })?;
        if let Some(file) = &source.c_file {
            for (signature, is_inexact) in super::c::signatures(file, options)? {
                functions.insert(
                    signature.name.clone(),
                    (signature, Traits { is_inexact, ..Traits::default() }),
                );
            }
        }
        let program = translate(&mut module, options)?;
        Ok(Self { source, options, limits, program, functions, unoptimized: Default::default() })
    }

    pub(super) fn function(&self, name: &str) -> Result<&(Signature, Traits)> {
        let missing = || Error::new(format!("the reference has no public function '{name}'"));
        self.functions.get(name).ok_or_else(missing)
    }

    /// The host is faster and shares less with the tested code, but has its own width of `index`.
    fn unoptimized(&self, traits: Traits) -> Result<&Build> {
        let (host, target) = (Target::host(), &self.options.target);
        // In C, the sign of `char` and the size of `long` are the target's.
        let on_target = self.source.c_file.is_some()
            || traits.shows_index_width && target.index_bits != host.index_bits;
        let build = || Build::guarded(self.source, if on_target { target.clone() } else { host });
        self.unoptimized[usize::from(on_target)].get_or_init(build).as_ref().map_err(Error::clone)
    }
}

/// Why a data set has no expected results.
pub enum Unusable {
    /// The source is undefined on it, or aborts.
    Undefined(String),
    /// It is no use to try others.
    Hopeless(String),
}

/// The reference for the data sets of one function.
pub struct Oracle<'a> {
    reference: &'a Reference<'a>,
    program: Program,
    call: Call<'a>,
    pub traits: Traits,
    steps: u64,
    /// Why the interpreter has been given up.
    pub fallback: Option<String>,
    unoptimized: Option<Harness<'a>>,
}

impl<'a> Oracle<'a> {
    /// `judges_inexact` says whether the tested function is inexact, whose source may be another.
    pub fn new(
        reference: &'a Reference,
        name: &'a str,
        plan: &'a Plan,
        judges_inexact: bool,
    ) -> Result<Self> {
        let &(ref signature, mut traits) = reference.function(name)?;
        let call = Call { name, signature, plan, index_bits: reference.options.target.index_bits };
        let mut program = reference.program.clone();
        let is_c = reference.source.c_file.is_some();
        traits.is_inexact |= is_c && judges_inexact;
        if judges_inexact && !traits.is_inexact {
            let (context, options) = (crate::context(), reference.options.clone());
            let relaxed = Options { fast_math: true, ..options };
            program = translate(&mut reference.source.parse(&context)?, &relaxed)?;
            traits.is_inexact = true;
        }
        Ok(Self {
            reference,
            program,
            call,
            traits,
            steps: reference.limits.steps,
            fallback: is_c.then(|| "clang's own".into()),
            unoptimized: None,
        })
    }

    pub fn expect(&mut self, request: &Request) -> Result<Expected, Unusable> {
        let mut expected = match self.interpret(request) {
            Some(outcome) => outcome?,
            None => self.run_unoptimized(request)?,
        };
        // A tensor is a value, so only a writable one may change, and then to anything.
        for (at, parameter) in
            self.call.signature.arguments.iter().enumerate().filter(|(_, it)| it.is_tensor)
        {
            let ExpectedOutput { output, marks } = &mut expected.outputs[at];
            output.elements =
                request.arguments[at].iter().map(|&bits| sign_extend(bits, output.bits)).collect();
            marks.fill(if parameter.read_only { Mark::EXACT } else { Mark::UNPREDICTABLE });
        }
        Ok(expected)
    }

    /// What the call gives with rounding errors of several kinds. Empty if that cannot be known.
    pub fn perturbed(&self, request: &Request) -> Vec<Expected> {
        let noises = [Noise::AwayFromZero, Noise::TowardsZero, Noise::Random(1), Noise::Random(2)];
        let run = |noise| {
            let mut machine = Machine::new(&self.program);
            machine.perturb(noise);
            self.call.run(&mut machine, request, self.reference.limits.steps).ok()
        };
        noises.into_iter().filter(|_| self.traits.is_inexact).map_while(run).collect()
    }

    /// `None` once the interpreter has been given up.
    fn interpret(&mut self, request: &Request) -> Option<Result<Expected, Unusable>> {
        self.fallback.is_none().then_some(())?;
        let spent =
            format!("the interpreter needs more than --steps {}", self.reference.limits.steps);
        let elements = request.arguments.iter().map(Vec::len).sum::<usize>() as u64;
        let Some(steps) = self.steps.checked_sub(elements * STEPS_PER_ELEMENT) else {
            self.fallback = Some(spent);
            return None;
        };
        let mut machine = Machine::new(&self.program);
        let outcome = self.call.run(&mut machine, request, steps);
        self.steps = machine.steps_left();
        let fault = match outcome {
            Ok(expected) => return Some(Ok(expected)),
            Err(fault) => fault,
        };
        self.fallback = Some(match fault.kind {
            FaultKind::Undefined | FaultKind::Aborted => {
                return Some(Err(Unusable::Undefined(fault.to_string())));
            }
            FaultKind::OutOfSteps if self.steps == 0 => spent,
            FaultKind::Lacking | FaultKind::OutOfSteps => fault.message,
        });
        None
    }

    fn run_unoptimized(&mut self, request: &Request) -> Result<Expected, Unusable> {
        let said = |error: Error| error.diagnostics[0].message.clone();
        let harness = match &mut self.unoptimized {
            Some(harness) => harness,
            none => {
                let build = self.reference.unoptimized(self.traits);
                let harness = build.and_then(|build| build.harness(self.call.name, self.call.plan));
                none.insert(harness.map_err(|error| Unusable::Hopeless(said(error)))?)
            }
        };
        let seconds = self.reference.limits.seconds;
        match harness.call(request, Repeat::once(seconds.into())).map_err(said) {
            Ok(reply) => Ok(from_reply(reply, self.traits)),
            Err(why) if why == DOES_NOT_END => Err(Unusable::Hopeless(format!(
                "the source does not end within --timeout {seconds}"
            ))),
            Err(why) => Err(Unusable::Undefined(why)),
        }
    }
}

/// Compiled code does not say which values are inexact, so all floats may be.
fn from_reply(reply: Reply, traits: Traits) -> Expected {
    let marked = |output: Output| {
        let is_inexact = traits.is_inexact && to_float(output.scalar, 0).is_some();
        let mark = if is_inexact { Mark::INEXACT } else { Mark::EXACT };
        ExpectedOutput { marks: vec![mark; output.elements.len()], output }
    };
    Expected {
        outputs: reply.outputs.into_iter().map(marked).collect(),
        printed: printed::guess_marks(reply.printed, traits),
        path: Mark::EXACT,
        flaw: None,
    }
}
