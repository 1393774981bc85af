//! What `check` and `bench` share.

use polyhex::{
    Error, Result, Target,
    trial::{ArgumentSetting, Build, Sizes},
    write_output,
};
use std::{path::Path, time::Duration};

#[derive(clap::Args)]
pub struct Selection {
    /// Only this function (default: every public one)
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// The value of each dynamic dimension, and of each integer that is used as a size
    #[arg(long, value_name = "N")]
    size: Option<u32>,
    /// The value or shape of one argument, counted from 0, such as 0=1.5 or 2=640x480
    #[arg(long = "arg", value_name = "POSITION=VALUE")]
    arguments: Vec<ArgumentSetting>,
}

impl Selection {
    pub fn sizes(&self) -> Sizes {
        Sizes { size: self.size, arguments: self.arguments.clone() }
    }

    pub fn functions<'a>(&'a self, build: &'a Build) -> Result<Vec<&'a str>> {
        let chosen: Vec<_> =
            self.function.as_deref().map_or_else(|| build.functions().collect(), |name| vec![name]);
        if chosen.is_empty() {
            Err(Error::new("the module has no public function"))
        } else {
            Ok(chosen)
        }
    }
}

/// A time, or on Hexagon a number of packets.
pub fn show_cost(cost: u64, target: &Target) -> String {
    if target.is_hexagon() {
        cost.to_string()
    } else {
        format!("{:.1?}", Duration::from_nanos(cost))
    }
}

/// Prints a line, with a closed pipe as an error.
pub fn say(line: &str) -> Result<()> {
    Ok(write_output(Path::new("-"), format!("{line}\n").as_bytes())?)
}
