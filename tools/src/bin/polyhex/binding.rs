//! The steps that the Python package leaves to this process.

use crate::input::{Input, report};
use polyhex::{Error, Result, Target, binding, write_outputs};
use std::{fs, path::PathBuf, process::ExitCode};

#[derive(clap::Subcommand)]
pub enum Arguments {
    /// Write a module's loadable code, and the description of its functions
    Build {
        #[command(flatten)]
        input: Input,
        #[arg(long)]
        code: PathBuf,
        #[arg(long)]
        description: PathBuf,
    },
    /// Preprocess a C file into the files `text`, `report` and `rule` of a folder
    Expand {
        #[command(flatten)]
        input: Input,
        #[arg(long)]
        into: PathBuf,
    },
    /// Run the code of `build` under QEMU, for the request in standard input
    Emulate {
        code: PathBuf,
        #[arg(long)]
        target: String,
        #[arg(long)]
        hvx_length: usize,
    },
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    match arguments {
        Arguments::Build { input, code, description } => {
            let mut built = binding::build(input.read()?, &input.options()?)?;
            report(&built.diagnostics);
            built.description["refusal"] = built.code.as_ref().err().map(Error::to_string).into();
            let (text, bytes) = (built.description.to_string(), built.code.unwrap_or_default());
            write_outputs(&[(code, &bytes), (description, text.as_bytes())])?;
            Ok(ExitCode::SUCCESS)
        }
        Arguments::Expand { input, into } => {
            let found = binding::expand(input.read()?, &input.options()?, &into.join("rule"))?;
            write_outputs(&[
                (&into.join("text"), &found.text),
                (&into.join("report"), &found.report),
            ])?;
            Ok(ExitCode::SUCCESS)
        }
        Arguments::Emulate { code, target, hvx_length } => {
            let target = Target::new(target, *hvx_length).map_err(Error::new)?;
            Ok(binding::emulate(&fs::read(code).map_err(Error::new)?, &target)?.into())
        }
    }
}
