use crate::{
    input::Input,
    trial::{Selection, show_cost},
};
use polyhex::{
    Error, Result, Target, complain,
    tune::{Event, Gain, Settings, tune},
    write_outputs,
};
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

const INTERRUPTED: u8 = 130;

/// Try the scheduler's other choices, and keep the fastest: by time on the host, by packets on Hexagon
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    selection: Selection,
    /// Write the input with the best scripts in it. Without this they are printed, as pragmas always are
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The most schedules to compile
    #[arg(long, value_name = "N", default_value_t = 60)]
    trials: u32,
    /// How long each timing on the host repeats the call. The fastest one counts
    #[arg(long, value_name = "MS", default_value_t = 100, value_parser = clap::value_parser!(u32).range(..=3_600_000))]
    milliseconds: u32,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let Arguments { input, selection, output, trials, milliseconds } = arguments;
    let (options, output, standard_output) = (input.options()?, output.as_deref(), Path::new("-"));
    input.refuse_as_output(output)?;
    output.map_or(Ok(()), refuse_unwritable)?;
    let source = input.read()?;
    let settings = Settings {
        function: selection.function.clone(),
        sizes: selection.sizes(),
        trials: *trials,
        milliseconds: *milliseconds,
    };
    let tuned = tune(source, &options, &settings, &mut |event| complain(progress(event, *trials)))?;

    let mut outputs = Vec::from_iter(output.map(|path| (path, &tuned.text[..])));
    if output.is_none_or(|path| source.c_file.is_some() && path != standard_output) {
        outputs.push((standard_output, tuned.scripts.as_bytes()));
    }
    write_outputs(&outputs)?;
    if tuned.trials < *trials && !tuned.is_interrupted {
        complain(format_args!("the scheduler has no more choices after {} trials", tuned.trials));
    }
    tuned.functions.iter().for_each(|gain| complain(summary(gain, &options.target)));
    Ok(if tuned.is_interrupted { ExitCode::from(INTERRUPTED) } else { ExitCode::SUCCESS })
}

/// A slip in the name should not cost the whole search.
fn refuse_unwritable(path: &Path) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let why = match folder {
        _ if path.is_dir() => "it is a folder",
        Some(folder) if !folder.is_dir() => "its folder does not exist",
        _ => return Ok(()),
    };
    Err(Error::new(format!("cannot write {}: {why}", path.display())))
}

fn progress(event: Event, trials: u32) -> String {
    match event {
        Event::Note(text) => text,
        Event::Trial { number, scop, topic, outcome, is_best } => {
            let outcome =
                outcome.map_or_else(|why| format!("given up: {why}"), |cost| format!("{cost:.3}"));
            let best = if is_best { ", the best so far" } else { "" };
            format!("[{number}/{trials}] {scop}: {topic}: {outcome}{best}")
        }
    }
}

fn summary(Gain { function, default, tuned }: &Gain, target: &Target) -> String {
    let (name, before) = (function.escape_debug(), show_cost(*default, target));
    let unit = if target.is_hexagon() { " packets" } else { "" };
    match *tuned {
        None => format!("{name}: {before}{unit}; it keeps the default"),
        Some(tuned) => {
            let (after, gain) = (show_cost(tuned, target), *default as f64 / tuned.max(1) as f64);
            format!("{name}: {before} -> {after}{unit}, {gain:.2} times as fast")
        }
    }
}
