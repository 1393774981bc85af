//! The names in a module.

use polyhex_ir::prelude::*;
use std::collections::HashSet;

/// The symbols that a module defines.
pub struct Names(HashSet<String>);

impl Names {
    pub fn of(module: Op) -> Self {
        Self(module.children().filter_map(|op| op.str_attr("sym_name")).map(String::from).collect())
    }

    /// `wanted`, made longer until nothing else has that name.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let mut name = String::from(wanted);
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
