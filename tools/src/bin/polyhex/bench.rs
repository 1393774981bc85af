use crate::{
    input::Input,
    profile::{self, Form},
    trial::{Selection, say, show_cost},
};
use polyhex::{
    Options, Result, complain,
    trial::{Build, Profile},
};
use serde_json::json;
use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

const CONTENDERS: [&str; 3] = ["-O0", "LLVM alone", "polyhex"];

/// After this long, each step is announced on standard error.
const PATIENCE: Duration = Duration::from_secs(2);

/// Measure each public function beside -O0 and LLVM alone: time on the host, packets on Hexagon
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    selection: Selection,
    /// How long to repeat each call on the host. The fastest one counts
    #[arg(long, value_name = "MS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(..=3_600_000))]
    milliseconds: u32,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    /// Rank the layers of polyhex's code by their cost instead: each linalg op and loop nest
    #[arg(long)]
    profile: bool,
    /// With --profile, list every layer, not only the costliest
    #[arg(long, requires = "profile")]
    all: bool,
}

struct Row<'a> {
    name: &'a str,
    costs: [u64; 3],
    /// Of polyhex's code, on Hexagon.
    profile: Option<Profile>,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let (options, source) = (arguments.input.options()?, arguments.input.read()?);
    if arguments.profile {
        let table = if arguments.all { Form::All } else { Form::Costliest };
        let form = if arguments.json { Form::Json } else { table };
        return profile::main(source, &options, &arguments.selection, arguments.milliseconds, form);
    }
    let started = Instant::now();
    let unoptimized = Options { optimize: false, scratch: false, ..options.clone() };
    let builds = [
        Build::new(source, &unoptimized)?,
        Build::llvm_alone(source, &options)?,
        Build::to_measure(source, &options)?,
    ];
    builds[2].caveats.iter().for_each(complain);
    let functions = arguments.selection.functions(&builds[0])?;
    let mut rows = Vec::new();
    'functions: for (number, function) in functions.iter().enumerate() {
        let (mut costs, mut profile) = ([0; 3], None);
        // The fastest first, so that the wait for the slowest is announced.
        for contender in (0..3).rev() {
            if started.elapsed() > PATIENCE
                || contender == 0 && costs[1] > PATIENCE.as_nanos() as u64 / 10
            {
                complain(format_args!(
                    "[{}/{}] {}: {}",
                    number + 1,
                    functions.len(),
                    function.escape_debug(),
                    CONTENDERS[contender]
                ));
            }
            let (build, sizes) = (&builds[contender], arguments.selection.sizes());
            let measured = match contender == 2 && options.target.is_hexagon() {
                true => build.profile(function, &sizes)?.map(|found| profile.insert(found).packets),
                false => build.measure(function, &sizes, arguments.milliseconds)?,
            };
            match measured {
                Ok(cost) => costs[contender] = cost,
                Err(why) => {
                    complain(format_args!("{}: not measured: {why}", function.escape_debug()));
                    continue 'functions;
                }
            }
        }
        rows.push(Row { name: function, costs, profile });
    }
    say(&if arguments.json { as_json(&options, &rows) } else { as_table(&options, &rows) })?;
    Ok(if rows.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The counts of polyhex's code on Hexagon: each one's key in JSON, heading and value.
fn counts(Profile { heap_bytes, traffic, .. }: Profile) -> [(&'static str, &'static str, u64); 4] {
    [
        ("unaligned", "unaligned", traffic.unaligned),
        ("extracts", "extracts", traffic.extracts),
        ("spills", "spills", traffic.spills),
        ("heap_bytes", "heap bytes", heap_bytes),
    ]
}

fn as_json(options: &Options, rows: &[Row]) -> String {
    let row = |Row { name, costs: [unoptimized, llvm, polyhex], profile }: &Row| {
        let mut row = json!({"name": name, "O0": unoptimized, "llvm": llvm, "polyhex": polyhex});
        profile
            .iter()
            .copied()
            .flat_map(counts)
            .for_each(|(key, _, count)| row[key] = count.into());
        row
    };
    let unit = if options.target.is_hexagon() { "packets" } else { "nanoseconds" };
    format!(
        "{:#}",
        json!({"target": options.target.name, "unit": unit, "functions": rows.iter().map(row).collect::<Vec<_>>()})
    )
}

fn as_table(options: &Options, rows: &[Row]) -> String {
    let is_hexagon = options.target.is_hexagon();
    let title =
        format!("{} on {}", if is_hexagon { "packets" } else { "time" }, options.target.name);
    let width = rows.iter().map(|row| row.name.len()).fold(title.len(), usize::max);
    let line = |first: &str, [a, b, c]: [String; 3], gain: &str, counts: Vec<String>| {
        let counts: String = counts.iter().map(|count| format!(" {count:>11}")).collect();
        format!("{first:width$} {a:>12} {b:>12} {c:>12} {gain:>14}{counts}")
    };
    let show = |cost| show_cost(cost, &options.target);
    let first_counts = rows.first().and_then(|row| row.profile).into_iter().flat_map(counts);
    let headings = first_counts.map(|(_, heading, _)| heading.into()).collect();
    let mut lines = vec![line(&title, CONTENDERS.map(String::from), "LLVM/polyhex", headings)];
    for Row { name, costs, profile } in rows {
        let gain = format!("{:.2}", costs[1] as f64 / costs[2].max(1) as f64);
        let counts = profile.iter().copied().flat_map(counts).map(|(.., count)| count.to_string());
        lines.push(line(
            &name.escape_debug().to_string(),
            costs.map(show),
            &gain,
            counts.collect(),
        ));
    }
    lines.join("\n")
}
