//! Compares a compiled function with its reference, on one data set after another.

use super::{
    Build,
    compare::{Mismatch, first_mismatch},
    data::{self, Flavour},
    harness::{Harness, Repeat},
    plan::{Plan, Sizes},
    reference::{Oracle, Reference, Unusable},
};
use crate::{
    Error, Result,
    run::{DOES_NOT_END, RESULTS_TOO_LARGE},
    signature::Signature,
};
use polyhex_interpreter::Mark;
use std::time::{Duration, Instant};

/// Tested code may take this many times as long as the reference did: an emulator that computes
/// floats in software is several hundred times slower than the host's `-O0`.
const SLOWDOWN: u32 = 1000;
/// If the reference takes longer, nobody would wait that multiple, and a timeout proves nothing.
const QUICK_REFERENCE: Duration = Duration::from_millis(100);

/// What `check` found for one function.
#[derive(Debug)]
pub struct Finding {
    pub verdict: Verdict,
    /// Why the reference was `-O0` for some data sets, and not the interpreter.
    pub fallback: Option<String>,
}

#[derive(Debug)]
pub enum Verdict {
    Agree {
        data_sets: u64,
        /// Why other data sets did not count.
        left_out: Option<String>,
    },
    Differ {
        seed: u64,
        mismatch: Mismatch,
    },
    /// Or it does not end.
    Crashes {
        seed: u64,
        error: Error,
    },
    /// Why it could not be checked, and what to do.
    Skipped(String),
}

impl Build {
    /// Compares `function` with that of `reference`, on one data set for each seed.
    pub fn check(
        &self,
        reference: &Reference,
        function: &str,
        sizes: &Sizes,
        seeds: impl IntoIterator<Item = u64>,
    ) -> Result<Finding> {
        let (ours, (theirs, _)) = (self.signature(function)?, reference.function(function)?);
        let types = |signature: &Signature| {
            [&signature.arguments, &signature.results]
                .map(|list| list.iter().map(|item| item.mlir_type.clone()).collect::<Vec<_>>())
        };
        if types(ours) != types(theirs) {
            let message = format!("'{function}' has another signature in the reference");
            return Err(Error::at(ours.position.clone(), message));
        }
        let skipped = |why| Ok(Finding { verdict: Verdict::Skipped(why), fallback: None });
        let plan = match self.plan(function, sizes)? {
            Ok(plan) => plan,
            Err(why) => return skipped(why),
        };
        let tested = match self.harness(function, &plan) {
            Ok(tested) => tested,
            Err(error) => return skipped(error.diagnostics[0].message.clone()),
        };
        let mut oracle = Oracle::new(reference, function, &plan, self.inexact.contains(function))?;
        // Without arguments, all data sets are the same.
        let seeds = seeds.into_iter().take(if plan.arguments.is_empty() { 1 } else { usize::MAX });
        let verdict = judge(&tested, &mut oracle, &plan, seeds, reference.limits.seconds.into());
        Ok(Finding { verdict, fallback: oracle.fallback })
    }
}

fn judge(
    tested: &Harness,
    oracle: &mut Oracle,
    plan: &Plan,
    seeds: impl Iterator<Item = u64>,
    seconds: u64,
) -> Verdict {
    let (mut data_sets, mut left_out) = (0, None);
    for seed in seeds {
        let request = data::request(plan, seed, Flavour::of(seed), oracle.traits.is_inexact);
        let started = Instant::now();
        let expected = match oracle.expect(&request) {
            Ok(expected) => expected,
            Err(Unusable::Undefined(why)) => {
                left_out.get_or_insert(why);
                continue;
            }
            Err(Unusable::Hopeless(why)) => {
                left_out = Some(why);
                break;
            }
        };
        let taken = started.elapsed();
        let patience = seconds + (SLOWDOWN * taken.min(QUICK_REFERENCE)).as_secs();
        let found = match tested.call(&request, Repeat::once(patience)) {
            Ok(found) => found,
            Err(error)
                if error.diagnostics[0].message == RESULTS_TOO_LARGE && expected.is_huge() =>
            {
                left_out.get_or_insert(RESULTS_TOO_LARGE.into());
                continue;
            }
            Err(error)
                if error.diagnostics[0].message == DOES_NOT_END && taken > QUICK_REFERENCE =>
            {
                return Verdict::Skipped(format!(
                    "the tested code needs more than --timeout {seconds}"
                ));
            }
            Err(error) => return Verdict::Crashes { seed, error },
        };
        let mismatch = first_mismatch(&expected, &[], &found)
            .and_then(|_| first_mismatch(&expected, &oracle.perturbed(&request), &found));
        match (mismatch, expected.flaw) {
            (Some(_), _) if expected.path == Mark::UNPREDICTABLE => {
                left_out.get_or_insert(
                    "its path depends on an address, the time or the last bits of a float".into(),
                );
            }
            (Some(mismatch), _) => return Verdict::Differ { seed, mismatch },
            (None, Some(flaw)) => drop(left_out.get_or_insert(flaw)),
            (None, None) => data_sets += 1,
        }
    }
    let has_settings = plan.arguments.iter().any(|argument| !argument.is_static);
    match left_out {
        Some(why) if data_sets == 0 && has_settings => {
            Verdict::Skipped(format!("{why}; set its sizes and scalars with --arg"))
        }
        Some(why) if data_sets == 0 => Verdict::Skipped(why),
        _ => Verdict::Agree { data_sets, left_out },
    }
}
