//! Gives each generated loop a type in which its bounds and its last step cannot overflow.

use super::code::{Code, Loop};
use super::program::Program;
use crate::expression::{Arithmetic, Atom, Expr, Ranges, constant};
use crate::loop_bounds::clamp_upper_bound;
use crate::model::Scop;
use polyhex_analysis::Range;
use polyhex_ir::{deeper, prelude::*};

/// Whether all of `program` can be computed in `index`.
pub fn fits_index(scop: &Scop, program: &Program) -> bool {
    Ranges::new(&scop.parameters, scop.widths, scop.is_guarded()).widest(&program.code)
        == scop.widths.index_bits
}

impl Ranges {
    /// Records the range of the loop's iterator, and returns the width that it needs.
    fn enter(&mut self, entered: &Loop) -> u32 {
        let (lower, upper) = (self.of(&entered.lower), self.of(&entered.upper));
        self.loops.insert(entered.depth, lower.counted_to(upper, 1));
        let after_last_step =
            Range::new(upper.low, upper.high.saturating_add(entered.step - 1).max(entered.step));
        self.bits_of_range(lower).max(self.bits_of_range(after_last_step))
    }

    fn widest(&mut self, codes: &[Code]) -> u32 {
        let mut bits = self.index_bits;
        for code in codes {
            bits = bits.max(match code {
                Code::Loop(inner) => {
                    let bounds = self.bits(&inner.lower).max(self.bits(&inner.upper));
                    bounds.max(self.enter(inner)).max(deeper(|| self.widest(&inner.body)))
                }
                Code::If(test, then, otherwise) => self
                    .test_bits(test)
                    .max(deeper(|| self.widest(then).max(self.widest(otherwise)))),
                Code::Run(instance) => {
                    instance.iterators.iter().map(|value| self.inner_bits(value)).fold(0, u32::max)
                }
            });
        }
        bits
    }
}

impl<'c> Arithmetic<'c> {
    /// An `scf.for` with an empty body, whose iterator later expressions may use.
    pub(super) fn start_loop(&mut self, b: Builder<'c>, started: &Loop) -> For<'c> {
        let bounds = [&started.lower, &started.upper];
        let bounds =
            bounds.map(|bound| self.sum(b, bound, self.integer(b, self.ranges.bits(bound))));
        let bits = self.ranges.enter(started);
        let of = self.integer(b, bits);
        let [lower, upper] = bounds.map(|bound| b.resize(bound, of, true));
        let built = b.empty_for(lower, upper, constant(b, of, started.step), &[]);
        if self.may_hide_wrapping(started) {
            clamp_upper_bound(built);
        }
        self.loops.insert(started.depth, built.induction());
        built
    }

    /// Whether the loop's span has two parameters, of which one may be the other plus a constant.
    fn may_hide_wrapping(&self, started: &Loop) -> bool {
        let own = |bound: &Expr, other: &Expr| -> Vec<Value<'c>> {
            let terms = bound.terms.iter().filter(|term| !other.terms.contains(term));
            let parameter = |(_, atom): &(i128, Atom)| match atom {
                Atom::Parameter(number) => Some(self.parameters[*number]),
                _ => None,
            };
            terms.filter_map(parameter).collect()
        };
        let (lower, upper) = (&started.lower, &started.upper);
        let span = [own(lower, upper), own(upper, lower)].concat();
        let is_computed = |value: &Value| value.definer().is_some_and(|op| !op.is("memref.dim"));
        span.len() > 1 && span.iter().any(is_computed)
    }
}
