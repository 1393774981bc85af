//! `affine.for` and `scf.for` under one view, and the names that their loops get.

use polyhex_analysis::affine::{Bound, for_operands};
use polyhex_dialect_poly::is_identifier;
use polyhex_ir::prelude::*;
use std::collections::BTreeSet;

/// On a source loop: what schedules and scripts call it.
const NAME_ATTRIBUTE: &str = "poly.name";

/// One for each depth that is raised.
pub const LETTERS: [&str; 12] = ["i", "j", "k", "l", "m", "p", "q", "r", "s", "t", "u", "v"];

#[derive(Clone)]
pub struct Loop<'c> {
    pub op: Op<'c>,
    pub lower: Bound<'c>,
    pub upper: Bound<'c>,
    pub step: i64,
    pub initial: Vec<Value<'c>>,
}

impl<'c> Loop<'c> {
    /// `None` also for a loop without a constant step.
    pub fn of(op: Op<'c>) -> Option<Self> {
        let (lower, upper, initial, step) = match For::of(op) {
            Some(scf) => (
                Bound::value(scf.lower()),
                Bound::value(scf.upper()),
                scf.initial(),
                scf.step().constant_int()?,
            ),
            None if op.is("affine.for") => {
                let (lower, upper, initial) = for_operands(op);
                (lower, upper, initial, op.int_attr("step")?)
            }
            None => return None,
        };
        (step > 0).then_some(Self { op, lower, upper, step, initial })
    }

    pub fn induction(&self) -> Value<'c> {
        self.op.body().argument(0)
    }

    pub fn carried(&self) -> Vec<Value<'c>> {
        self.op.body().arguments().split_off(1)
    }

    /// Whether its iterator counts iterations from zero, and is not the induction variable itself.
    /// That keeps strides out of domains, and wide values out of `index`.
    pub fn counts_iterations(&self) -> bool {
        self.step != 1 || self.induction().ty().bits().is_some_and(|bits| bits > 32)
    }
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
