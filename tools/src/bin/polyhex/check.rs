use crate::{
    input::Input,
    trial::{Selection, say},
};
use polyhex::{
    Result,
    trial::{Build, Finding, Limits, Reference, Verdict},
};
use std::{env, fmt::Display, path::PathBuf, process::ExitCode};

/// Compare each public function, compiled for the target, with what its source means
#[derive(clap::Args)]
#[command(args_override_self = true)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    selection: Selection,
    /// The seed of the first data set
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many data sets to try. They take turns: small numbers, random ones, extreme ones
    #[arg(long, default_value_t = 6, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Take the expected results from the functions of this file, such as the plain loops behind a hand-tuned kernel
    #[arg(long, value_name = "OTHER.mlir")]
    against: Option<PathBuf>,
    /// How many ops the interpreter may execute for one function. After that, -O0 is the reference
    #[arg(long, value_name = "N", default_value_t = 200_000_000)]
    steps: u64,
    /// The processor time after which a compiled call counts as endless
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let (options, source) = (arguments.input.options()?, arguments.input.read()?);
    let tested = Build::new(source, &options)?;
    tested.caveats.iter().for_each(polyhex::complain);
    let other =
        arguments.against.as_deref().map(|path| arguments.input.read_other(path)).transpose()?;
    let limits = Limits { steps: arguments.steps, seconds: arguments.timeout };
    let reference = Reference::new(other.as_ref().unwrap_or(source), &options, limits)?;
    let (first, mut all_agree) = (u64::from(arguments.seed), true);
    for function in arguments.selection.functions(&tested)? {
        let seeds = first..first + u64::from(arguments.rounds);
        let finding = tested.check(&reference, function, &arguments.selection.sizes(), seeds)?;
        all_agree &= matches!(finding.verdict, Verdict::Agree { .. });
        let described = describe(finding, function, &options.target.name);
        say(&format!("{}: {described}", function.escape_debug()))?;
    }
    Ok(if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe(Finding { verdict, fallback }: Finding, function: &str, target: &str) -> String {
    let against = fallback.map(|why| format!(" (against -O0: {why})")).unwrap_or_default();
    let wrong = |what: &dyn Display, seed| {
        format!("WRONG: {what}{against}\n  repeat with: {}", repeat(function, seed))
    };
    match verdict {
        Verdict::Agree { data_sets, left_out } => {
            let plural = if data_sets == 1 { "" } else { "s" };
            let others = left_out.map(|why| format!("; the others do not count: {why}"));
            let others = others.unwrap_or_default();
            format!("ok on {target} for {data_sets} data set{plural}{against}{others}")
        }
        Verdict::Differ { seed, mismatch } => wrong(&mismatch, seed),
        Verdict::Crashes { seed, error } => wrong(&error.diagnostics[0].message, seed),
        Verdict::Skipped(why) => format!("not checked: {why}{against}"),
    }
}

/// This command, narrowed to one call. A later flag overrides an earlier one.
fn repeat(function: &str, seed: u64) -> String {
    let given = env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let narrowed =
        [format!("--function={function}"), format!("--seed={seed}"), "--rounds=1".into()];
    let words = given.chain(narrowed).map(|word| match word.split_once('=') {
        Some((flag, value))
            if flag.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-') =>
        {
            format!("{flag}={}", shlex::try_quote(value).unwrap_or_default())
        }
        _ => shlex::try_quote(&word).unwrap_or_default().into_owned(),
    });
    format!("polyhex {}", words.collect::<Vec<_>>().join(" "))
}
