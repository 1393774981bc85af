//! The iterators that stand for source loops, and the names that those loops get.

use polyhex_analysis::{CountedLoop, ElementAccess, Linear};
use polyhex_dialect_poly::is_identifier;
use polyhex_ir::prelude::*;
use std::collections::BTreeSet;

/// On a source loop: what schedules and scripts call it.
const NAME_ATTRIBUTE: &str = "poly.name";

/// One for each depth that is raised.
pub const LETTERS: [&str; 12] = ["i", "j", "k", "l", "m", "p", "q", "r", "s", "t", "u", "v"];

/// Whether the loop's iterator counts iterations from zero, and is not the induction variable itself.
/// That keeps strides out of domains, and wide values out of `index`.
pub fn counts_iterations(found: &CountedLoop) -> bool {
    found.step != 1 || found.induction().ty().bits().is_some_and(|bits| bits > 32)
}

/// Whether more of the loop's accesses move down their rows than up.
pub fn walks_down(found: &CountedLoop) -> bool {
    let direction = |access: ElementAccess| {
        let column = access.subscripts.expressions.last()?;
        let column = Linear::of_expression(column, &access.subscripts.operands)?;
        Some(column.factor(found.induction()).signum())
    };
    let accesses = found.op.descendants().into_iter().filter_map(ElementAccess::of);
    accesses.filter_map(direction).sum::<i64>() < 0
}

/// The loop names of one function: `i`, `i1`, `i2`... for outermost loops, `j`, `j1`... inside them.
#[derive(Clone, Default)]
pub struct LoopNames {
    taken: BTreeSet<String>,
    next: [usize; LETTERS.len()],
}

impl LoopNames {
    pub fn name(&mut self, op: Op, depth: usize) -> String {
        let is_parameter =
            |name: &str| name.strip_prefix('n').is_some_and(|number| number.parse::<u32>().is_ok());
        let chosen =
            op.str_attr(NAME_ATTRIBUTE).filter(|name| is_identifier(name) && !is_parameter(name));
        let mut name = chosen.map(String::from).unwrap_or_default();
        while name.is_empty() || !self.taken.insert(name.clone()) {
            name = match self.next[depth] {
                0 => LETTERS[depth].to_owned(),
                number => format!("{}{number}", LETTERS[depth]),
            };
            self.next[depth] += 1;
        }
        name
    }
}
