//! The `polyhex` command.

mod bench;
mod binding;
mod cc;
mod check;
mod compile;
mod explain;
mod input;
mod layers;
mod profile;
mod run;
mod schedule;
#[cfg(feature = "standalone")]
mod standalone;
mod trial;
mod tune;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Compiles plain loops in C or MLIR to vector code for Hexagon HVX and for CPUs.
#[derive(Parser)]
#[command(name = "polyhex", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(compile::Arguments),
    Run(run::Arguments),
    Check(check::Arguments),
    Bench(bench::Arguments),
    Tune(tune::Arguments),
    Cc(cc::Arguments),
    Import(schedule::Import),
    Export(schedule::Export),
    Explain(explain::Arguments),
    #[command(subcommand, hide = true)]
    Binding(binding::Arguments),
}

fn main() -> ExitCode {
    #[cfg(feature = "standalone")]
    if let Some(status) = standalone::run_other_tool() {
        return status;
    }
    let command = Arguments::parse().command;
    polyhex::exit_on_fatal_errors();
    polyhex::exit_on_interrupt();
    polyhex::show_progress();
    let outcome = polyhex::with_large_stack(|| match command {
        Command::Compile(arguments) => compile::main(&arguments),
        Command::Run(arguments) => run::main(&arguments),
        Command::Check(arguments) => check::main(&arguments),
        Command::Bench(arguments) => bench::main(&arguments),
        Command::Tune(arguments) => tune::main(&arguments),
        Command::Cc(arguments) => cc::main(&arguments),
        Command::Import(arguments) => schedule::import(&arguments),
        Command::Export(arguments) => schedule::export(&arguments),
        Command::Explain(arguments) => explain::main(&arguments),
        Command::Binding(arguments) => binding::main(&arguments),
    });
    outcome.unwrap_or_else(|error| {
        input::report(&error.diagnostics);
        ExitCode::FAILURE
    })
}
