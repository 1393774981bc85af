//! Splits the iterations near a border off a loop, so that clamped subscripts and tests of the
//! induction variable disappear from the rest.
//!
//! ```text
//! for x in 0..n { a[max(x - 1, 0)] }
//!     =>    for x in 0..1 { as written }  for x in 1..n { a[x - 1] }
//! ```

use std::collections::HashSet;

use super::{
    dependence::Dependences,
    model::{
        Block, Graph, Id, Linear, Loop, Opcode, Predicate, Rewriter, Stmt, Ty, Variable, map_loops,
    },
};

/// Only loops at least this long have an inside worth setting apart.
const FEWEST_TRIPS: i64 = 12;
/// The iterations that a border of unknown width is priced at.
const USUAL_WIDTH: u32 = 2;
const SMALL: i64 = 1 << 20;

pub fn has_borders(graph: &mut Graph, block: &Block) -> bool {
    block.loops().into_iter().any(|nest| Inside::of(graph, nest).is_some())
}

/// Splits the outermost loops that have borders, then the loops in their parts.
pub fn split_borders(graph: &mut Graph, block: &Block) -> Block {
    map_loops(graph, block, &mut |graph, nest| {
        let mut out = Block::yielding(nest.inits.clone());
        let Some(inside) = Inside::of(graph, &nest) else { return split_below(graph, nest) };
        for which in 0..3 {
            let part = inside.part(graph, &nest, which, out.yields.clone());
            let part = split_below(graph, part);
            out.yields = out.append(part);
        }
        out
    })
}

/// Splits the loops in `nest`. If it has one child, and the order allows it, each part of the child
/// gets a copy of `nest`, so that the nests stay perfect.
fn split_below(graph: &mut Graph, mut nest: Loop) -> Block {
    if let [Stmt::For(child)] = &nest.body.stmts[..]
        && nest.inits.is_empty()
        && child.inits.is_empty()
        && let Some(inside) = Inside::of(graph, child)
        && !graph.depends(&inside.ends, &nest.variables())
        && Dependences::of(graph, &nest).allow_interchange(graph, child)
    {
        let mut out = Block::default();
        for which in 0..3 {
            let part = inside.part(graph, child, which, Vec::new());
            let whole = Loop { body: split_below(graph, part), ..nest.clone() };
            out.append(Rewriter::default().block(graph, &whole.into()));
        }
        return out;
    }
    nest.body = split_borders(graph, &nest.body);
    nest.into()
}

/// The iterations in which every test of the induction variable has one outcome.
struct Inside {
    /// Where the loop starts, where the inside starts and ends, and where the loop ends.
    ends: [Id; 4],
    /// Each test, minimum or maximum, operands first, and what it is in the inside.
    outcomes: Vec<(Id, Id)>,
}

impl Inside {
    fn of(graph: &mut Graph, nest: &Loop) -> Option<Inside> {
        let long = nest.most_trips(graph).is_none_or(|most| most >= FEWEST_TRIPS);
        if nest.step != 1 || !long || nest.is_scheduled() {
            return None;
        }
        let variables = nest.variables();
        let (mut start, mut end, mut outcomes) = (nest.lower, nest.upper, Vec::new());
        let mut inner_counters = variables.clone();
        inner_counters.remove(&nest.induction);
        let (mut resolved, mut conditions) = (Rewriter::default(), Vec::new());
        for id in graph.postorder(&nest.body.roots(), |_| false) {
            let (opcode, a, b) = match graph.as_op(id) {
                Some((opcode, &[a, b])) => (opcode.clone(), a, b),
                _ => continue,
            };
            let strict = match opcode {
                Opcode::Cmp(Predicate::Slt) => true,
                Opcode::Cmp(Predicate::Sle) | Opcode::MIN | Opcode::MAX => false,
                _ => continue,
            };
            let [left, right] = [a, b].map(|side| resolved.value(graph, side));
            let Some([from, to]) = sides(graph, nest, left, right) else { continue };
            let slack = to.clone().plus(&from, -1).plus(&Linear::constant(strict.into()), -1);
            let Some((holds, edge)) = edge(graph, nest, slack, &inner_counters) else { continue };
            let Some(tests) = no_wrap(graph, [&from, &to], &variables) else { continue };
            conditions.extend(tests);
            match edge {
                Edge::From(first) => start = graph.binary(Opcode::MAX, start, first),
                Edge::Until(stop) => end = graph.binary(Opcode::MIN, end, stop),
            }
            let outcome = match opcode {
                Opcode::Cmp(_) => graph.int(-i64::from(holds), Ty::BOOL),
                _ if holds == (opcode == Opcode::MIN) => left,
                _ => right,
            };
            resolved.bind(id, outcome);
            outcomes.push((id, outcome));
        }
        if let Some(exact) = conditions.into_iter().reduce(|all, next| graph.both(Some(all), next))
        {
            let limit = graph.select(exact, nest.upper, nest.lower);
            end = graph.binary(Opcode::MIN, end, limit);
        }
        let last = graph.binary(Opcode::MAX, nest.upper, nest.lower);
        let start = graph.binary(Opcode::MIN, start, last);
        let end = graph.binary(Opcode::MAX, end, start);
        (!outcomes.is_empty())
            .then_some(Inside { ends: [nest.lower, start, end, nest.upper], outcomes })
    }

    /// The loop before (0), over (1) or after (2) the inside.
    fn part(&self, graph: &mut Graph, nest: &Loop, which: usize, inits: Vec<Id>) -> Loop {
        let mut part =
            Loop::new(graph, self.ends[which], self.ends[which + 1], 1, inits, nest.source);
        part.marks = nest.marks;
        let mut rewriter = Rewriter::iteration(nest, part.induction, &part.arguments);
        if which == 1 {
            self.outcomes.iter().for_each(|&(test, outcome)| rewriter.substitute(test, outcome));
        } else {
            (part.marks.usual_trips, part.marks.vectorize) = (Some(USUAL_WIDTH), None);
        }
        part.body = rewriter.block(graph, &nest.body);
        part
    }
}

/// The two sides of a test as sums, if they look like positions and sizes.
fn sides(graph: &mut Graph, nest: &Loop, a: Id, b: Id) -> Option<[Linear; 2]> {
    let ty = graph.ty(a);
    if ty.is_vector() || graph.bits(ty) > graph.index_bits {
        return None;
    }
    let [a, b] = [a, b].map(|side| {
        let side = graph.cast(side, Ty::INDEX);
        graph.linear(side)
    });
    let end = graph.linear(nest.upper);
    let is_size = |id| graph.facts(id).min >= -SMALL || end.factor(id) > 0;
    // A width that is rounded to whole blocks is a large multiple of their number, in the end too.
    let is_few = |id, factor: i64| factor.unsigned_abs() / end.factor(id).max(1) as u64 <= 16;
    let safe = |side: &Linear| {
        let sizes = side.terms.iter().all(|&(id, factor)| is_size(id) && is_few(id, factor));
        sizes && (-SMALL..SMALL).contains(&side.constant)
            || graph.exact_range(side).is_some_and(|range| range.fits(graph.index_bits - 2))
    };
    (safe(&a) && safe(&b)).then_some([a, b])
}

/// The conditions under which neither side nor their difference wraps in any iteration. Without
/// them the inside is empty. `None` if they cannot be tested before the loop.
fn no_wrap(graph: &mut Graph, sides: [&Linear; 2], variables: &HashSet<Id>) -> Option<Vec<Id>> {
    let fits = |side: &&Linear| {
        graph.exact_range(side).is_some_and(|range| range.fits(graph.index_bits - 2))
    };
    let terms = sides.into_iter().filter(|side| !fits(side)).flat_map(|side| &side.terms);
    let (mut pending, factors): (Vec<Id>, Vec<i64>) = terms.copied().unzip();
    let weight = factors.iter().map(|factor| factor.abs()).sum::<i64>();
    let most = ((1 << (graph.index_bits - 2)) - 2 * SMALL) / weight.max(1);
    let mut tests = Vec::new();
    while let Some(term) = pending.pop() {
        let facts = graph.facts(term);
        match graph.as_variable(term) {
            _ if -most <= facts.min && facts.max <= most => {}
            _ if !graph.depends(&[term], variables) => {
                let [low, high] = [-most, most].map(|limit| graph.index(limit));
                tests.extend(
                    [(low, term), (term, high)].map(|(a, b)| graph.compare(Predicate::Sle, a, b)),
                );
            }
            Some(Variable::Counter { lower, upper }) => pending.extend([lower, upper]),
            _ => return None,
        }
    }
    Some(tests)
}

enum Edge {
    From(Id),
    Until(Id),
}

/// Whether `slack >= 0` in most of the loop, and where that outcome starts or ends.
fn edge(
    graph: &mut Graph,
    nest: &Loop,
    slack: Linear,
    inner: &HashSet<Id>,
) -> Option<(bool, Edge)> {
    let factor = slack.factor(nest.induction);
    let rest = slack.without(nest.induction);
    let is_inner = |id| inner.contains(&id);
    if factor == 0 {
        return None;
    }
    // The outcome must hold for all values of the inner induction variables, such as a filter's
    // taps.
    let [least, most] = [false, true].map(|upper| graph.bound(rest.clone(), upper, is_inner));
    let (least, most) = (least?, most?);
    let terms: Vec<Id> = least.terms.iter().chain(&most.terms).map(|term| term.0).collect();
    if graph.depends(&terms, inner) || graph.depends(&terms, &HashSet::from([nest.induction])) {
        return None;
    }
    // A turning point that is a constant is near the start, unless the end is known and nearer.
    let near_start = least.as_constant().is_some_and(|constant| {
        let ends = graph.as_int(nest.lower).zip(graph.as_int(nest.upper));
        ends.is_none_or(|(lower, upper)| -constant / factor < lower / 2 + upper / 2)
    });
    let holds = near_start == (factor > 0);
    // In the inside, factor * induction + offset >= 0.
    let (factor, offset) = match holds {
        true => (factor, least),
        false => (-factor, Linear::constant(-1).plus(&most, -1)),
    };
    let offset = graph.sum(offset);
    let quotient = graph.floor_div(offset, factor.abs());
    let edge = match factor > 0 {
        true => Edge::From(graph.affine(quotient, -1, 0)),
        false => Edge::Until(graph.offset(quotient, 1)),
    };
    Some((holds, edge))
}
