//! Runs `polyhex check` before a search and after it.

use crate::{
    Options, Result, Source,
    trial::{Build, Limits, Reference, Sizes, Verdict},
};

/// As in `polyhex check`.
const LIMITS: Limits = Limits { steps: 200_000_000, seconds: 10 };
const DATA_SETS: u64 = 6;
/// Beyond these, `-O0` tells soon enough whether the data suits the source.
const STEPS_BEFORE: u64 = 2_000_000;

/// Why no build of `function` can be checked with these sizes, if none can.
pub fn obstacle(
    source: &Source,
    options: &Options,
    default: &Build,
    function: &str,
    sizes: &Sizes,
) -> Result<Option<String>> {
    let reference = Reference::new(source, options, Limits { steps: STEPS_BEFORE, ..LIMITS })?;
    let mut first = None;
    for seed in 0..DATA_SETS {
        match default.check(&reference, function, sizes, [seed])?.verdict {
            Verdict::Skipped(why) => _ = first.get_or_insert(why),
            _ => return Ok(None),
        }
    }
    Ok(first)
}

/// Why `function` does not pass, if it does not.
pub fn fault(
    source: &Source,
    options: &Options,
    build: &Build,
    function: &str,
    sizes: &Sizes,
) -> Result<Option<String>> {
    let reference = Reference::new(source, options, LIMITS)?;
    let wrong =
        |what: String| Some(format!("internal error in polyhex: its code is wrong: {what}"));
    Ok(match build.check(&reference, function, sizes, 0..DATA_SETS)?.verdict {
        Verdict::Agree { .. } => None,
        Verdict::Differ { mismatch, .. } => wrong(mismatch.to_string()),
        Verdict::Crashes { error, .. } => wrong(error.diagnostics[0].message.clone()),
        Verdict::Skipped(why) => Some(format!("it cannot be checked: {why}")),
    })
}
