//! Prefix sums, and running minima and maxima, in as many steps as the lanes have bits.
//!
//! ```text
//! for x { s += a[x]; b[x] = s }    =>    v = a[x..];  v += v >> 1 lane;  v += v >> 2 lanes ...;  b[x..] = s + v
//! ```
//!
//! The steps come before the total so far is added, and so are as narrow as the terms allow.

use super::{Refusal, body::Widener};
use crate::loops::model::{Block, Combiner, Graph, Id, Loop, Opcode, Stmt};

/// Sums of words are halved until they have so few lanes.
const WORD_LANES: i64 = 32;

/// A carried value that is combined with `term` in each iteration, and is also used.
#[derive(Clone)]
pub struct Scan {
    combiner: Combiner,
    /// The loads that the term needs; it yields the term.
    term: Block,
    next: Id,
}

/// The statements that give `values`, unless those depend on a carried value, or on what the same
/// iteration has stored.
pub fn independent_slice(graph: &Graph, nest: &Loop, values: Vec<Id>) -> Option<Block> {
    let (slice, mut stored) = (nest.body.slice(graph, values), Vec::new());
    for stmt in &nest.body.stmts {
        let is_needed = slice.stmts.iter().any(|own| own.results() == stmt.results());
        match stmt {
            Stmt::Load { access, .. } if is_needed => {
                stored.iter().all(|&to| !graph.may_alias(to, access.memory)).then_some(())?
            }
            _ if is_needed => return None,
            _ => stored.extend(stmt.accesses().into_iter().filter(|it| it.1).map(|it| it.0.memory)),
        }
    }
    (!graph.depends(&slice.roots(), &nest.arguments.iter().copied().collect())).then_some(slice)
}

impl Scan {
    pub fn of(
        graph: &Graph,
        nest: &Loop,
        at: usize,
        (combiner, term): (Combiner, Id),
    ) -> Option<Scan> {
        let term = independent_slice(graph, nest, vec![term])?;
        Some(Scan { combiner, term, next: nest.body.yields[at] })
    }

    /// Gives lanes to the carried value and to its next one. All lanes of `state` are the total so far.
    pub fn enter(
        &self,
        graph: &mut Graph,
        widener: &mut Widener,
        argument: Id,
        state: Id,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        let (combine, lanes) = (Opcode::Combine(self.combiner), i64::from(widener.lanes));
        let mut sums = out.append(widener.probe().block(graph, &self.term, None)?)[0];
        // An extreme's identity would widen its range, and the total so far does as well.
        let neutral = if self.combiner.is_extreme() {
            state
        } else {
            graph.identity(self.combiner, graph.ty(sums))
        };
        if let Some(live) = widener.live.mask(graph, widener.lanes) {
            sums = graph.select(live, sums, neutral);
        }
        let is_sum = self.combiner == Combiner::Add;
        let halvings = if is_sum && graph.facts(sums).bytes() == 4 {
            (lanes / WORD_LANES).max(1).ilog2()
        } else {
            0
        };
        let running = self.scan(graph, sums, neutral, halvings);
        let inclusive = graph.binary(combine, state, running);
        let exclusive = match is_sum {
            true => graph.binary(Opcode::Sub, inclusive, sums),
            false => graph.shuffle(state, inclusive, lanes - 1..2 * lanes - 1),
        };
        widener.bind(argument, exclusive);
        widener.bind(self.next, inclusive);
        Ok(())
    }

    /// The running totals of `terms`. A sum of several registers first adds its neighbouring lanes,
    /// `halvings` times, as in Brent and Kung's adder.
    fn scan(&self, graph: &mut Graph, terms: Id, neutral: Id, halvings: u32) -> Id {
        let lanes = i64::from(graph.ty(terms).lanes);
        if halvings == 0 {
            return (0..lanes.ilog2()).fold(terms, |totals, step| {
                let earlier =
                    graph.shuffle(neutral, totals, lanes - (1 << step)..2 * lanes - (1 << step));
                graph.binary(Opcode::Combine(self.combiner), totals, earlier)
            });
        }
        let [even, odd] =
            [0, 1].map(|phase| graph.shuffle(terms, terms, (phase..lanes).step_by(2)));
        let (pairs, zero) = (graph.binary(Opcode::ADD, even, odd), graph.zero(graph.ty(odd)));
        let to_odd = self.scan(graph, pairs, zero, halvings - 1);
        let to_even = graph.binary(Opcode::Sub, to_odd, odd);
        graph.shuffle(to_even, to_odd, (0..lanes).map(|lane| lane / 2 + lane % 2 * lanes / 2))
    }
}
