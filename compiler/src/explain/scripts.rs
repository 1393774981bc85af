//! The scheduler's decisions, as scripts.

use super::read;
use crate::{Error, Options, Result, run_passes};
use itertools::Itertools;
use melior::ir::Module;
use polyhex_ir::prelude::*;
use polyhex_polyhedral::applied_script;

/// As a function's `poly.script`, it gives the code that the function gets without one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    pub function: String,
    pub commands: Vec<String>,
}

impl Script {
    /// In MLIR's syntax, one command to a line. Each line but the first starts with `indent`.
    pub fn as_list(&self, indent: &str) -> String {
        let escaped = |c: char| match c {
            '"' | '\\' | '\0'..='\x1f' => format!("\\{:02X}", c as u32),
            _ => c.to_string(),
        };
        let line = |it: &String| format!("{indent}  \"{}\"", it.chars().map(escaped).join(""));
        format!("[\n{}\n{indent}]", self.commands.iter().map(line).join(",\n"))
    }

    /// The same in C's syntax.
    pub fn as_pragma(&self, indent: &str) -> String {
        let mut lines = self.commands.iter().map(|command| format!("{indent}  \"{command}\""));
        format!("#pragma polyhex script( \\\n{})", lines.join(" \\\n"))
    }
}

/// Compiles `module` until it is scheduled. Returns a script for each function with a scheduled scop.
pub fn scripts(module: &mut Module, options: &Options) -> Result<Vec<Script>> {
    options.check().map_err(Error::new)?;
    let passes = polyhex_pipeline::passes(options);
    let until_scheduled: Vec<_> =
        passes.into_iter().take_while(|pass| pass != "poly-to-scf").collect();
    run_passes(module, &until_scheduled.join(","))?;
    read(module, |module| {
        let script = |function: Function| Script {
            function: function.symbol().to_owned(),
            commands: applied_script(function.op()),
        };
        let all = module.descendants().into_iter().filter_map(Function::of).map(script);
        all.filter(|script| !script.commands.is_empty()).collect()
    })
}
