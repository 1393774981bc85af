//! Unrolling: in full, by a factor, and with the inner loops jammed together.

use std::collections::HashSet;

use super::dependence::{Dependences, gcd};
use super::dot_products::multiplies_words;
use super::model::{Block, Graph, Id, Loop, Opcode, Rewriter, Stmt, map_loops};

/// A nest of more operations is only vectorized as it is.
pub const ELABORATE_SIZE: usize = 2000;
/// Full unrolling makes no loop larger than this many operations.
const FULL_BUDGET: usize = 700;
/// Longer loops are unrolled in full only if they run over the taps of a filter.
const SHORT_TRIPS: i64 = 9;
/// The longest period of a divided induction variable that is unrolled away.
const LONGEST_PERIOD: u64 = 8;

/// Unrolls in full the innermost loops of at most `most_trips` iterations, then those round them.
/// There will be so many `copies` of the block.
pub fn unroll_small_loops(
    graph: &mut Graph,
    block: &Block,
    most_trips: i64,
    copies: usize,
) -> Block {
    unroll_within(graph, block, most_trips, FULL_BUDGET / copies, false)
}

/// With `in_sum`, the loop round the block carries values.
fn unroll_within(
    graph: &mut Graph,
    block: &Block,
    most_trips: i64,
    budget: usize,
    in_sum: bool,
) -> Block {
    map_loops(graph, block, &mut |graph, mut nest| {
        nest.body = unroll_within(graph, &nest.body, most_trips, budget, !nest.inits.is_empty());
        match nest.constant_trips(graph) {
            Some(trips)
                if trips <= most_trips
                    && (trips <= SHORT_TRIPS || is_filter(graph, &nest))
                    && nest.is_innermost()
                    && nest.marks.vectorize.is_none()
                    && !(in_sum && trips > 2 && multiplies_words(graph, &nest))
                    && trips as usize * nest.body.size(graph) <= budget =>
            {
                iterations(graph, &nest, nest.lower, trips, nest.inits.clone())
            }
            _ => nest.into(),
        }
    })
}

/// Whether the loop only reads, and only along rows. Unrolled, its loads have known alignments.
fn is_filter(graph: &Graph, nest: &Loop) -> bool {
    nest.body.accesses().into_iter().all(|(access, stores)| {
        let mut rows = access.subscripts.iter().rev().skip(1);
        !stores && rows.all(|&row| graph.linear(row).factor(nest.induction) == 0)
    })
}

/// `count` copies of the body, for the induction variable's values from `first` on.
pub fn iterations(
    graph: &mut Graph,
    nest: &Loop,
    first: Id,
    count: i64,
    carried: Vec<Id>,
) -> Block {
    let mut out = Block::yielding(carried);
    for n in 0..count {
        let induction = graph.offset(first, n.wrapping_mul(nest.step));
        let copy = Rewriter::iteration(nest, induction, &out.yields).block(graph, &nest.body);
        out.yields = out.append(copy);
    }
    out
}

/// A loop over whole groups of `factor` iterations, then the iterations that remain. `group` gets
/// the induction variable's first value in the group and the carried values.
pub fn in_groups(
    graph: &mut Graph,
    nest: &Loop,
    factor: i64,
    group: impl FnOnce(&mut Graph, Id, Vec<Id>) -> Option<Block>,
) -> Option<(Loop, Block)> {
    let span = nest.step.checked_mul(factor).filter(|&span| span < 1 << 16)?;
    let (zero, trips) = (graph.index(0), nest.trips(graph));
    let groups = graph.floor_div(trips, factor);
    let mut main = Loop::new(graph, zero, groups, 1, nest.inits.clone(), nest.source);
    main.marks = nest.marks;
    main.marks.derived_trips = Some(nest.likely_trips(graph) / factor as f64);
    let first = graph.add_scaled(nest.lower, main.induction, span);
    main.body = group(graph, first, main.arguments.clone())?;

    let lower = graph.add_scaled(nest.lower, groups, span);
    let mut rest = Loop { lower, inits: main.results.clone(), ..nest.clone() };
    rest.marks = nest.marks.of_remainder(factor as u32);
    let rest = Rewriter::default().block(graph, &rest.into());
    Some((main, rest))
}

pub fn joined((main, rest): (Loop, Block)) -> Block {
    let mut out = Block::from(main);
    out.yields = out.append(rest);
    out
}

/// The unrolled loop, and what follows it.
pub fn unroll_apart(graph: &mut Graph, nest: &Loop, factor: i64) -> Option<(Loop, Block)> {
    in_groups(graph, nest, factor, |graph, first, carried| {
        Some(iterations(graph, nest, first, factor, carried))
    })
}

pub fn unroll(graph: &mut Graph, nest: &Loop, factor: i64) -> Option<Block> {
    unroll_apart(graph, nest, factor).map(joined)
}

/// For each division by a constant: how far its dividend moves in an iteration, and the divisor.
fn quotients(graph: &Graph, nest: &Loop) -> impl Iterator<Item = (u64, u64)> {
    graph.postorder(&nest.body.roots(), |_| false).into_iter().filter_map(|id| {
        let (Opcode::FloorDiv, &[dividend, divisor]) = graph.as_op(id)? else { return None };
        let divisor = graph.as_int(divisor).filter(|&divisor| divisor > 0)?;
        let stride = graph.linear(dividend).factor(nest.induction).wrapping_mul(nest.step);
        Some((stride.unsigned_abs(), divisor as u64))
    })
}

/// The number of iterations after which every quotient of the induction variable has moved on
/// evenly, as `x / 2` and `x % 2` have after two. Unrolling by it leaves no such division.
fn period(graph: &Graph, nest: &Loop) -> Option<i64> {
    let mut period = 1;
    for (stride, divisor) in quotients(graph, nest) {
        let own = divisor / gcd(divisor, stride);
        if own <= LONGEST_PERIOD {
            period = period * own / gcd(period, own);
        }
    }
    let is_free = !nest.is_scheduled() && nest.marks.fewer_than.is_none();
    (is_free && (2..=LONGEST_PERIOD).contains(&period)).then_some(period as i64)
}

/// Unrolls a loop that carries nothing, and fuses the copies of its inner loops. The caller has
/// shown that `factor` consecutive iterations are independent.
pub fn unroll_and_jam(graph: &mut Graph, nest: &Loop, factor: i64) -> Option<Block> {
    jam_groups(graph, nest, factor).map(joined)
}

/// Like [`unroll_and_jam`], but the iterations that are left over run together too.
pub fn interleave(graph: &mut Graph, nest: &Loop, factor: i64) -> Option<Block> {
    let (main, mut rest) = jam_groups(graph, nest, factor)?;
    if let [Stmt::For(left)] = &rest.stmts[..]
        && left.marks.fewer_than == Some(factor as u32)
        && let fewer @ 2.. = left.constant_trips(graph).unwrap_or(factor / 2).min(factor - 1)
    {
        rest = jam_groups(graph, left, fewer).map_or(rest.clone(), joined);
    }
    Some(joined((main, rest)))
}

fn jam_groups(graph: &mut Graph, nest: &Loop, factor: i64) -> Option<(Loop, Block)> {
    let induction = HashSet::from([nest.induction]);
    let stores = nest.body.accesses().into_iter().filter(|(_, stores)| *stores);
    if !nest.inits.is_empty()
        || stores.into_iter().any(|(to, _)| !graph.depends(&to.subscripts, &induction))
    {
        return None;
    }
    in_groups(graph, nest, factor, |graph, first, _| {
        let mut copies: Vec<Rewriter> = (0..factor)
            .map(|n| Rewriter::iteration(nest, graph.offset(first, n * nest.step), &[]))
            .collect();
        jam(graph, &nest.body, &mut copies)
    })
}

/// One block for all copies, which yields their values one copy after the other.
pub fn jam(graph: &mut Graph, block: &Block, copies: &mut [Rewriter]) -> Option<Block> {
    let mut out = Block::default();
    for stmt in &block.stmts {
        let results = match stmt {
            Stmt::For(nest) => {
                let (lower, upper) =
                    (shared(graph, nest.lower, copies)?, shared(graph, nest.upper, copies)?);
                let inits =
                    copies.iter_mut().flat_map(|copy| copy.values(graph, &nest.inits)).collect();
                let mut fused = Loop::new(graph, lower, upper, nest.step, inits, nest.source);
                fused.marks = nest.marks.only_trips();
                let old = nest.arguments.iter().cycle().take(fused.arguments.len());
                fused.arguments =
                    old.map(|&id| graph.variable_with(graph.ty(id), graph.facts(id))).collect();
                copies.iter_mut().for_each(|copy| copy.bind(nest.induction, fused.induction));
                deal(&nest.arguments, &fused.arguments, copies);
                fused.body = jam(graph, &nest.body, copies)?;
                out.push_loop(fused)
            }
            Stmt::If(branch) if let Some(condition) = shared(graph, branch.condition, copies) => {
                let then = jam(graph, &branch.then, copies)?;
                let otherwise = jam(graph, &branch.otherwise, copies)?;
                out.branch(graph, condition, then, otherwise)
            }
            _ => {
                copies.iter_mut().for_each(|copy| copy.stmt(graph, stmt, &mut out));
                continue;
            }
        };
        deal(stmt.results(), &results, copies);
    }
    out.yields = copies.iter_mut().flat_map(|copy| copy.values(graph, &block.yields)).collect();
    Some(out)
}

/// The value, if it is the same in all copies.
fn shared(graph: &mut Graph, id: Id, copies: &mut [Rewriter]) -> Option<Id> {
    let values: Vec<Id> = copies.iter_mut().map(|copy| copy.value(graph, id)).collect();
    values.iter().all(|&value| value == values[0]).then(|| values[0])
}

fn deal(old: &[Id], new: &[Id], copies: &mut [Rewriter]) {
    for (n, copy) in copies.iter_mut().enumerate() {
        copy.bind_all(old, &new[n * old.len()..]);
    }
}

pub fn has_periods(graph: &mut Graph, block: &Block) -> bool {
    block.loops().into_iter().any(|nest| period(graph, nest).is_some())
}

/// Unrolls each loop whose induction variable is divided, as in upsampling, until the subscripts
/// are linear.
pub fn unroll_periods(graph: &mut Graph, block: &Block) -> Block {
    map_loops(graph, block, &mut |graph, mut nest| {
        nest.body = unroll_periods(graph, &nest.body);
        let Some(mut unrolled) = unroll_period(graph, &nest) else { return nest.into() };
        if nest.step == 1 && may_wrap(graph, &unrolled) {
            let (near, far) = split_far_iterations(graph, &nest);
            if let Some(mut exact) = unroll_period(graph, &near).filter(|it| !may_wrap(graph, it)) {
                let far = Loop { inits: exact.yields.clone(), ..far };
                exact.yields = exact.append(Rewriter::default().block(graph, &far.into()));
                unrolled = exact;
            }
        }
        unrolled
    })
}

fn unroll_period(graph: &mut Graph, nest: &Loop) -> Option<Block> {
    let period = period(graph, nest)?;
    let mut unrolled = match nest.is_innermost() {
        true => unroll(graph, nest, period),
        false if Dependences::of(graph, nest).in_any_order(graph).iterations >= period => {
            unroll_and_jam(graph, nest, period)
        }
        false => None,
    }?;
    for stmt in &mut unrolled.stmts[1..] {
        if let Stmt::For(rest) = stmt {
            rest.marks.vectorize = None;
        }
    }
    (unrolled.size(graph) < ELABORATE_SIZE).then_some(unrolled)
}

/// Whether the unrolled loop still divides a multiple of the divisor, for fear that it wraps.
fn may_wrap(graph: &Graph, unrolled: &Block) -> bool {
    let Some(Stmt::For(main)) = unrolled.stmts.first() else { return false };
    quotients(graph, main).any(|(stride, divisor)| stride != 0 && stride % divisor == 0)
}

/// A quotient moves on evenly only while its dividend does not wrap. Returns the iterations in which
/// a small multiple of the induction variable cannot, and the others.
fn split_far_iterations(graph: &mut Graph, nest: &Loop) -> (Loop, Loop) {
    let limit = graph.index(1 << (graph.index_bits - 8));
    let [lower, upper] = [nest.lower, nest.upper].map(|end| graph.binary(Opcode::MIN, end, limit));
    let mut far = Loop { lower: graph.binary(Opcode::MAX, nest.lower, limit), ..nest.clone() };
    (far.marks.usual_trips, far.marks.vectorize) = (Some(0), None);
    (Loop { lower, upper, ..nest.clone() }, far)
}
