//! Values that a loop keeps from the iteration with the least or the greatest key: argmin and argmax.
//!
//! ```text
//! for x { at = a[x] < best ? x : at;  best = min(best, a[x]) }
//! ```
//!
//! Each lane has its own best key, with the number of the iteration that gave it. After the loop, the
//! first or the last such iteration among the lanes that tie wins, as it does in the source. A float
//! key that is kept by a select follows itself, so that the right one of two zeros wins.

use polyhex_ir::prelude::FloatTest;

use super::ramp;
use crate::loops::model::{Combiner, Graph, Id, Loop, Opcode, Predicate, Ty};

/// A carried value that follows a minimum or maximum.
#[derive(Clone, Copy, PartialEq)]
pub struct Follower {
    /// The position of the extreme among the carried values.
    pub key: usize,
    pub combiner: Combiner,
    /// Whether the first of equal keys wins, and not the last.
    keeps_first: bool,
    /// The test that makes it take a new value, and that test's outcome.
    pub takes: (Id, bool),
    /// An iteration's key, if a NaN there would make the result depend on the order of the others.
    pub must_be_ordered: Option<Id>,
}

/// The test of a carried value's select, its outcome for a new value, and that value.
pub fn choice(graph: &Graph, nest: &Loop, at: usize) -> Option<((Id, bool), Id)> {
    let (Opcode::Select, &[test, then, otherwise]) = graph.as_op(nest.body.yields[at])? else {
        return None;
    };
    let takes = otherwise == nest.arguments[at];
    let (taken, kept) = if takes { (then, otherwise) } else { (otherwise, then) };
    (kept == nest.arguments[at] && is_fresh(graph, nest, taken)).then_some(((test, takes), taken))
}

fn is_fresh(graph: &Graph, nest: &Loop, value: Id) -> bool {
    !graph.depends(&[value], &nest.arguments.iter().copied().collect())
}

impl Follower {
    pub fn of(graph: &Graph, nest: &Loop, at: usize) -> Option<Follower> {
        let (takes, taken) = choice(graph, nest, at)?;
        match graph.as_op(takes.0)? {
            // Where floats have no lanes of their own, their comparisons are dear.
            (Opcode::Foreign(op), _) if op.steps.is_none() => Self::of_floats(graph, nest, takes),
            _ => Self::of_integers(graph, nest, takes).filter(|_| !graph.ty(taken).is_float()),
        }
    }

    fn of_integers(graph: &Graph, nest: &Loop, takes: (Id, bool)) -> Option<Follower> {
        let (&Opcode::Cmp(predicate), &[less, more]) = graph.as_op(takes.0)? else { return None };
        let (is_signed, is_strict) = match predicate {
            Predicate::Slt | Predicate::Sle => (true, predicate == Predicate::Slt),
            Predicate::Ult | Predicate::Ule => (false, predicate == Predicate::Ult),
            Predicate::Eq | Predicate::Ne => return None,
        };
        // As it is when the new value is taken.
        let (sides, keeps_first) =
            if takes.1 { ([less, more], is_strict) } else { ([more, less], !is_strict) };
        let orders = [Some((sides, is_signed)), graph.unextended(sides, is_signed)];
        (0..nest.arguments.len()).find_map(|key| {
            let (&Opcode::Combine(combiner), &[a, b]) = graph.as_op(nest.body.yields[key])? else {
                return None;
            };
            let (best, new) = if a == nest.arguments[key] { (a, b) } else { (b, a) };
            let wanted = match combiner {
                Combiner::MinS | Combiner::MinU => ([new, best], combiner == Combiner::MinS),
                Combiner::MaxS | Combiner::MaxU => ([best, new], combiner == Combiner::MaxS),
                _ => return None,
            };
            (best == nest.arguments[key]
                && orders.contains(&Some(wanted))
                && is_fresh(graph, nest, new))
            .then_some(Follower { key, combiner, keeps_first, takes, must_be_ordered: None })
        })
    }

    fn of_floats(graph: &Graph, nest: &Loop, takes: (Id, bool)) -> Option<Follower> {
        let ([less, more], order) = graph.float_order(takes.0)?;
        let sides = if takes.1 { [less, more] } else { [more, less] };
        (0..nest.arguments.len()).find_map(|key| {
            let (best, ([a, b], is_maximum)) =
                (nest.arguments[key], graph.float_extreme(nest.body.yields[key])?);
            let new = if a == best { b } else { Some(a).filter(|_| b == best)? };
            let skips_nan = |(test, outcome)| {
                graph.float_order(test).is_some_and(|it| it.1.holds_for_nan != outcome)
            };
            let ignores_nan =
                skips_nan(takes) && choice(graph, nest, key).is_some_and(|it| skips_nan(it.0));
            (sides == if is_maximum { [best, new] } else { [new, best] }
                && is_fresh(graph, nest, new))
            .then_some(Follower {
                key,
                combiner: if is_maximum { Combiner::MaximumF } else { Combiner::MinimumF },
                keeps_first: order.is_strict == takes.1,
                takes,
                must_be_ordered: (!ignores_nan).then_some(new),
            })
        })
    }

    /// Whether carried value `at` is the key itself, and any of the lanes that tie will do.
    pub fn needs_no_number(self, graph: &Graph, at: usize) -> bool {
        at == self.key
            && graph.float_order(self.takes.0).is_some_and(|it| it.1.ignores_sign_of_zero)
    }

    /// The best of the lanes' keys.
    pub fn best(self, graph: &mut Graph, keys: Id) -> Id {
        match self.combiner.is_float() {
            true => graph.pick_lane(self.combiner == Combiner::MaximumF, keys),
            false => among(graph, keys, None, self.combiner),
        }
    }

    /// The value in the lane that wins, given each lane's best key and the number of its iteration.
    pub fn finish(self, graph: &mut Graph, values: Id, [keys, numbers]: [Id; 2]) -> Id {
        let best = self.best(graph, keys);
        let (ties, order) = (
            has(graph, keys, best),
            if self.keeps_first { Combiner::MinS } else { Combiner::MaxS },
        );
        let number = among(graph, numbers, Some(ties), order);
        if values == numbers {
            return number;
        }
        let winner = Some(has(graph, numbers, number));
        if !graph.ty(values).is_float() {
            return among(graph, values, winner, Combiner::Or);
        }
        let first = graph.zero(graph.ty(number));
        let positions = ramp(graph, first, 1, graph.ty(values).lanes);
        let position = among(graph, positions, winner, Combiner::MinS);
        let position = graph.cast(position, Ty::INDEX);
        graph.op(Opcode::Extract, &[values, position], graph.ty(values).with_lanes(0))
    }
}

/// Combines the `chosen` lanes.
fn among(graph: &mut Graph, lanes: Id, chosen: Option<Id>, combiner: Combiner) -> Id {
    let neutral = graph.identity(combiner, graph.ty(lanes));
    let kept = chosen.map_or(lanes, |chosen| graph.select(chosen, lanes, neutral));
    graph.op(Opcode::Reduce(combiner), &[kept], graph.ty(lanes).with_lanes(0))
}

/// Which lanes equal `value`. A key that starts as a NaN stays one, in all lanes.
fn has(graph: &mut Graph, lanes: Id, value: Id) -> Id {
    let all = graph.broadcast(value, graph.ty(lanes).lanes);
    match graph.ty(lanes).is_float() {
        true => graph.compare_floats(FloatTest::EqualOrUnordered, lanes, all),
        false => graph.compare(Predicate::Eq, lanes, all),
    }
}
