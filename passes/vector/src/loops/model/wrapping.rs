//! When reasoning about a [`Linear`] as a plain number holds for its value, which wraps.

use super::{Graph, Id, Linear, Variable};

/// An induction variable that moves a subscript by less, as a share of all `index` values, cannot
/// jump over the half of them that is out of bounds.
const LONGEST_STEP: u32 = 12;

impl Graph {
    /// The `index` that `number` stands for.
    pub fn wrap(&self, number: i64) -> i64 {
        let spare = 64 - self.index_bits;
        number << spare >> spare
    }

    /// Whether a sum is the `index` that it stands for, as far as the bounds of its induction
    /// variables go: no lower bound overflows from a known least value, and no upper bound from a
    /// known greatest.
    pub fn has_sure_bounds(&self, linear: &Linear) -> bool {
        let limit = 1 << (self.index_bits - 1);
        linear.terms.iter().all(|&(term, _)| {
            let Some(Variable::Counter { lower, upper }) = self.as_variable(term) else {
                return true;
            };
            let (lower, upper) = (self.linear(lower), self.linear(upper));
            let (start, end) = (self.plain_range(&lower), self.plain_range(&upper));
            (start.high < limit || start.low < -limit / 2)
                && (end.low >= -limit || end.high > limit / 2)
                && self.has_sure_bounds(&lower)
                && self.has_sure_bounds(&upper)
        })
    }

    /// Whether two subscripts are equal only where their sums are equal as plain numbers. The terms
    /// that `change` have values of their own in each. With a subscript comes whether its access runs
    /// in every iteration.
    pub fn is_exact_gap(&self, sides: [(&Linear, bool); 2], changes: impl Fn(Id) -> bool) -> bool {
        let all = 1i128 << self.index_bits;
        let is_within = |[a, b]: [&Linear; 2], limit: i128| {
            let mut own = b.clone();
            let apart = own.terms.extract_if(.., |term| changes(term.0)).collect();
            let shared = self.plain_range(&a.clone().plus(&own, -1));
            let apart = self.plain_range(&Linear { terms: apart, constant: 0 });
            (shared - apart).magnitude() < limit
        };
        is_within(sides.map(|side| side.0), all)
            || match sides.map(|(linear, always)| self.at_start(linear, always, &changes)) {
                [Some(a), Some(b)] => is_within([&a, &b], all / 2 + (all >> LONGEST_STEP)),
                _ => false,
            }
    }

    /// A subscript in the first iteration of its loops, if it cannot wrap on its way from there.
    fn at_start(
        &self,
        linear: &Linear,
        always: bool,
        changes: &impl Fn(Id) -> bool,
    ) -> Option<Linear> {
        let mut linear = linear.clone();
        let counted = |&(id, factor): &(Id, i64)| match self.as_variable(id) {
            Some(Variable::Counter { lower, .. }) if changes(id) => Some((id, factor, lower)),
            _ => None,
        };
        while let Some((induction, factor, lower)) = linear.terms.iter().rev().find_map(counted) {
            let longest = if always { 1 << (self.index_bits - LONGEST_STEP) } else { 1 };
            (factor.unsigned_abs() <= longest).then_some(())?;
            linear = linear.without(induction).plus(&self.linear(lower), factor);
        }
        Some(linear)
    }
}
