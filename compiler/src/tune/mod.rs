//! Searches the scheduler's own choices for faster code: the library behind `polyhex tune`.
//!
//! ```text
//! answers → the scheduler → a script → the source with it → an object → packets or time
//!    ↑ search                   └ seen before: no trial        └ seen before: not run
//! ```
//!
//! A trial changes one scop of the best program so far. It is compiled from text with the scripts in
//! it, as the output will be. At the end, that output is measured against the default and checked.

mod attributes;
mod check;
mod judge;
mod program;
mod scops;
mod search;

use crate::{
    Error, Options, Result, Source,
    interrupt::StopRequest,
    trial::{Build, Sizes},
};
use judge::Judge;
use program::{Program, Scripts};
use scops::Scops;
use search::Search;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Settings {
    /// `None` for all public functions.
    pub function: Option<String>,
    pub sizes: Sizes,
    /// The most schedules to compile.
    pub trials: u32,
    /// How long each timing on the host repeats the call.
    pub milliseconds: u32,
}

/// What has just happened, for a report of progress.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    Trial {
        /// From 1.
        number: u32,
        /// A function or a layer, with its line.
        scop: &'a str,
        /// Which decision differs from that of an earlier trial.
        topic: &'a str,
        /// The cost as a multiple of the default's, or why there is none.
        outcome: Result<f64, String>,
        is_best: bool,
    },
    Note(String),
}

#[derive(Clone, Debug)]
pub struct Tuned {
    /// The input, with the scripts that gain.
    pub text: Vec<u8>,
    /// Those scripts alone, as attributes or pragmas.
    pub scripts: String,
    pub functions: Vec<Gain>,
    pub trials: u32,
    pub is_interrupted: bool,
}

/// Nanoseconds, or packets on Hexagon.
#[derive(Clone, Debug)]
pub struct Gain {
    pub function: String,
    pub default: u64,
    /// `None` if the function keeps the default.
    pub tuned: Option<u64>,
}

/// After [`crate::exit_on_interrupt`], an interrupt ends the search with the best so far.
pub fn tune(
    source: &Source,
    options: &Options,
    settings: &Settings,
    report: &mut dyn FnMut(Event),
) -> Result<Tuned> {
    if !options.optimize {
        return Err(Error::new("-O0 schedules no loops, so there is nothing to tune"));
    }
    let default = Build::to_measure(source, options)?;
    default.caveats.iter().for_each(|caveat| report(Event::Note(caveat.clone())));
    let judge = Judge::new(source, &default, options, settings, report)?;
    let (context, program) = (crate::context(), Program::new(source)?);
    let scops = Scops::find(&context, &program, options, &default, &judge.functions())?;
    let stop = StopRequest::listen();
    let mut tuner = Tuner { program: &program, options, settings, default, judge, scops, report };
    let (scripts, trials) = tuner.search(&stop)?;
    loop {
        let was_interrupted = stop.has_come();
        let confirmed = tuner.confirm(scripts.clone(), trials, was_interrupted);
        // Ctrl-C also ends the program that is being measured or checked.
        if stop.has_come() == was_interrupted {
            return confirmed;
        }
    }
}

struct Tuner<'a, 'c> {
    program: &'a Program<'a>,
    options: &'a Options,
    settings: &'a Settings,
    default: Build,
    judge: Judge<'a>,
    scops: Scops<'c>,
    report: &'a mut dyn FnMut(Event),
}

impl Tuner<'_, '_> {
    /// The best scripts, and the number of trials.
    fn search(&mut self, stop: &StopRequest) -> Result<(Scripts, u32)> {
        let (all, mut scripts, mut trials) = (self.scops.all.clone(), Scripts::new(), 0);
        let shares = self.judge.shares(self.program.source(), &all);
        let mut open: BTreeMap<_, _> = shares.into_iter().map(Search::new).enumerate().collect();
        let mut best = self.judge.build(self.program.source(), &all)?;
        while trials < self.settings.trials && !stop.has_come() {
            let most_due = open.iter_mut().rev().max_by(|a, b| a.1.due().total_cmp(&b.1.due()));
            let Some((&index, search)) = most_due else { break };
            let propose = |answers: &_| match stop.has_come() {
                true => None,
                false => self.scops.propose(index, answers),
            };
            let Some(candidate) = search.next(propose) else {
                open.remove(&index);
                continue;
            };
            let mut tried = scripts.clone();
            tried.insert(index, candidate.script().to_vec());
            let built = self.program.for_trial(&all, &tried);
            let built = built.and_then(|source| self.judge.build(&source, &all));
            let judged =
                built.and_then(|it| Ok((self.judge.compare(&it, &best, &all[index])?, it)));
            if stop.has_come() {
                break;
            }
            trials += 1;
            let (topic, is_best) =
                (candidate.question.topic, judged.as_ref().is_ok_and(|it| it.0.wins));
            let cost = judged.as_ref().map(|(comparison, _)| comparison.ratio * search.best());
            let outcome = cost.map_err(|error| error.diagnostics[0].message.clone());
            let is_new = is_best || judged.as_ref().is_ok_and(|it| it.0.is_new);
            search.record(candidate, outcome.as_ref().ok().copied().filter(|_| is_new), is_best);
            (self.report)(Event::Trial {
                number: trials,
                scop: &all[index].name,
                topic,
                outcome,
                is_best,
            });
            if let (true, Ok((_, build))) = (is_best, judged) {
                (scripts, best) = (tried, build);
            }
        }
        Ok((scripts, trials))
    }

    /// Drops the scripts of each function that is not both faster and right with them.
    fn confirm(
        &mut self,
        mut scripts: Scripts,
        trials: u32,
        is_interrupted: bool,
    ) -> Result<Tuned> {
        let all = self.scops.all.clone();
        let is_changed = |scripts: &Scripts, function: &str| {
            scripts.keys().any(|&index| all[index].is_run_by(function))
        };
        'again: loop {
            let (text, mut functions) = (self.program.output(&all, &scripts)?, Vec::new());
            let mut builds = None;
            for function in self.judge.functions() {
                if !is_changed(&scripts, &function) {
                    let default = self.judge.default_cost(&function);
                    functions.push(Gain { function, default, tuned: None });
                    continue;
                }
                let (measured, tested) = match &builds {
                    Some(builds) => builds,
                    None => {
                        (self.report)(Event::Note("measuring and checking the best".into()));
                        let source = self.program.read_back(&text)?;
                        let measured = Build::to_measure(&source, self.options)?;
                        // They differ only where the emulator lacks an instruction.
                        let tested = (!measured.caveats.is_empty())
                            .then(|| Build::new(&source, self.options));
                        builds.insert((measured, tested.transpose()?))
                    }
                };
                let is_alone = |&index: &usize| {
                    !all[index].is_run_by(&function) || all[index].callers.len() == 1
                };
                let must_gain = scripts.keys().all(is_alone);
                let gain = self.judge.confirm(measured, &self.default, &function, must_gain)?;
                let fault = match gain {
                    None => Some("it is not faster when measured again".into()),
                    Some(_) => {
                        let (build, sizes) =
                            (tested.as_ref().unwrap_or(measured), &self.settings.sizes);
                        // Pragmas change `__LINE__`, and the reference of C does not read them.
                        let is_c = self.program.source().c_file.is_some();
                        let with_pragmas =
                            is_c.then(|| self.program.read_back(&text)).transpose()?;
                        let source = with_pragmas.as_ref().unwrap_or(self.program.source());
                        check::fault(source, self.options, build, &function, sizes)?
                    }
                };
                if let Some(why) = fault {
                    let name = function.escape_debug();
                    (self.report)(Event::Note(format!(
                        "{name}: the best schedule is dropped: {why}"
                    )));
                    scripts.retain(|&index, _| !all[index].is_run_by(&function));
                    continue 'again;
                }
                functions.extend(gain.map(|[tuned, default]| Gain {
                    function,
                    default,
                    tuned: Some(tuned),
                }));
            }
            let scripts = self.program.listing(&all, &scripts);
            return Ok(Tuned { text, scripts, functions, trials, is_interrupted });
        }
    }
}
