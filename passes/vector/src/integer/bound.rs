//! The range of a node, from those of its operands.

use std::collections::BTreeMap;

use super::graph::{Direction, Extreme, Graph, Id, Logic, Node, Sum};
use super::{Int, Range};

/// How many nodes of a polynomial are searched for repeated variables.
const POLYNOMIAL_SIZE: usize = 48;
/// How many repeated variables are tried at both ends of their ranges.
const CORNER_VARIABLES: usize = 4;

impl Graph {
    pub(super) fn bound(&self, node: &Node) -> Range {
        let range = |id: Id| self.range(id);
        match *node {
            Node::Constant(value) => Range::point(value),
            Node::Input(_, int) | Node::Wrap(_, int) => int.range(),
            Node::Window(ref window) => self.hull(&window.parts),
            Node::Sum(ref sum) => self.bound_sum(sum),
            Node::Product(a, b) if a == b => range(a).abs() * range(a).abs(),
            Node::Product(a, b) => range(a) * range(b),
            Node::Shr(a, amount) => range(a).map(|value| value >> amount),
            Node::Shift { direction: Direction::Left, value, limit, .. } => {
                range(value) * Range::new(1, 1 << limit)
            }
            Node::Shift { direction: Direction::Right, value, amount, limit } => {
                let least = range(amount).low.min(limit.into());
                range(value)
                    .map(|value| value >> least)
                    .union(range(value).map(|value| value >> limit))
            }
            Node::Quotient(a, divisor) => range(a).map(|value| value / divisor),
            Node::Extreme(extreme, ref operands) => {
                let pick = if extreme == Extreme::Min { Range::min } else { Range::max };
                operands.iter().map(|&id| range(id)).fold(range(operands[0]), pick)
            }
            Node::Abs(a) => range(a).abs(),
            Node::Logic(logic, a, b) => bound_logic(logic, range(a), range(b)),
            Node::Greater(a, b) => Range::new(
                (range(a).low > range(b).high).into(),
                (range(a).high > range(b).low).into(),
            ),
            Node::Equal(a, b) => {
                Range::new(0, (!range(a).intersection(range(b)).is_empty()).into())
            }
            Node::Select(_, a, b) => range(a).union(range(b)),
            Node::Divide(a, b) => Range::new(0, range(a).high / range(b).low.max(1)),
            Node::Leading { bits, signs, .. } => Range::new(0, (bits - u32::from(signs)).into()),
            Node::Popcount(a) => Range::new(0, (range(a).signed_bits() - 1).into()),
        }
    }

    /// Intervals forget that the two `t` of `a * t + b * (255 - t)` are one number. A polynomial
    /// that is linear in `t` has its extremes at the ends of `t`'s range, so those are tried.
    fn bound_sum(&self, sum: &Sum) -> Range {
        let plain = weigh(sum, |id| self.range(id));
        let mut budget = POLYNOMIAL_SIZE;
        let Some(variables) = self.sum_variables(sum, &mut budget) else { return plain };
        let repeated = variables.iter().filter(|(_, usage)| usage.count > 1 && usage.linear);
        let repeated: Vec<Id> = repeated.map(|(&id, _)| id).take(CORNER_VARIABLES).collect();
        if repeated.is_empty() || plain.lane_bits() > 64 {
            return plain;
        }
        let at_corner = |corner: usize| {
            let end = |(index, &id): (usize, &Id)| {
                (
                    id,
                    if corner >> index & 1 == 0 { self.range(id).low } else { self.range(id).high },
                )
            };
            let pinned = repeated.iter().enumerate().map(end).collect();
            weigh(sum, |id| self.bound_pinned(id, &pinned))
        };
        (1..1 << repeated.len()).map(at_corner).fold(at_corner(0), Range::union).intersection(plain)
    }

    fn bound_pinned(&self, id: Id, pinned: &BTreeMap<Id, i128>) -> Range {
        match self[id] {
            Node::Sum(ref sum) => weigh(sum, |id| self.bound_pinned(id, pinned)),
            Node::Product(a, b) => self.bound_pinned(a, pinned) * self.bound_pinned(b, pinned),
            _ => pinned.get(&id).map_or(self.range(id), |&value| Range::point(value)),
        }
    }

    fn sum_variables(&self, sum: &Sum, budget: &mut usize) -> Option<Variables> {
        sum.terms.iter().try_fold(Variables::new(), |all, &(id, _)| {
            Some(merge(all, self.variables(id, budget)?, true))
        })
    }

    fn variables(&self, id: Id, budget: &mut usize) -> Option<Variables> {
        *budget = budget.checked_sub(1)?;
        match self[id] {
            Node::Sum(ref sum) => self.sum_variables(sum, budget),
            Node::Product(a, b) => {
                Some(merge(self.variables(a, budget)?, self.variables(b, budget)?, false))
            }
            _ => Some(Variables::from([(id, Usage { count: 1, linear: true })])),
        }
    }
}

/// How a variable occurs in a polynomial.
struct Usage {
    count: usize,
    linear: bool,
}

type Variables = BTreeMap<Id, Usage>;

fn merge(mut all: Variables, more: Variables, added: bool) -> Variables {
    for (id, usage) in more {
        all.entry(id)
            .and_modify(|known| {
                known.count += usage.count;
                known.linear &= usage.linear && added;
            })
            .or_insert(usage);
    }
    all
}

fn weigh(sum: &Sum, range: impl Fn(Id) -> Range) -> Range {
    let terms = sum.terms.iter().map(|&(id, coefficient)| range(id) * Range::point(coefficient));
    Range::point(sum.constant) + terms.sum()
}

fn bound_logic(logic: Logic, a: Range, b: Range) -> Range {
    let any = Int::signed(a.union(b).signed_bits().min(126)).range();
    match (logic, a.low >= 0, b.low >= 0) {
        (Logic::And, true, true) => Range::new(0, a.high.min(b.high)),
        (Logic::And, true, false) => Range::new(0, a.high),
        (Logic::And, false, true) => Range::new(0, b.high),
        (_, true, true) => Range::new(0, any.high),
        _ => any,
    }
}
