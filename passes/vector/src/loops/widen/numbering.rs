//! Gives a loop with [followers](super::argmin) what its lanes need to agree on a winner.
//!
//! Each comparison gets a carried value for the number of the last iteration that won it. A follower
//! that is a function of the induction variable is then computed from that number, after the loop.
//! If a NaN among the keys makes their order matter, the search is done again in scalar code.

use polyhex_ir::prelude::FloatTest;

use super::Refusal;
use super::argmin::{Follower, choice};
use crate::loops::model::{
    Block, Combiner, Graph, Id, Loop, Opcode, Predicate, Rewriter, Scalar, Ty,
};

const NUMBER: Ty = Ty::of(Scalar::Int(32));

/// Runs `widen` on `nest`, with the carried values that its followers need.
pub fn with_numbers(
    graph: &mut Graph,
    nest: &Loop,
    widen: impl FnOnce(&mut Graph, &Loop) -> Result<Block, Refusal>,
) -> Result<Block, Refusal> {
    let count = nest.inits.len();
    let followers =
        Vec::from_iter((0..count).filter_map(|at| Some((at, Follower::of(graph, nest, at)?))));
    if followers.is_empty() {
        return widen(graph, nest);
    }
    let (mut numbered, mut counted, mut derived) = (nest.clone(), Vec::new(), Vec::new());
    for &(at, follower) in
        followers.iter().filter(|(at, it)| !it.needs_no_number(graph, *at)).collect::<Vec<_>>()
    {
        let known = counted.iter().position(|&other| other == follower);
        let position = count + known.unwrap_or(counted.len());
        if known.is_none() {
            counted.push(follower);
            add_number(graph, &mut numbered, follower);
        }
        if let Some(value) = of_induction(graph, nest, at) {
            numbered.body.yields[at] = nest.arguments[at];
            derived.push((at, position, value));
        }
    }
    let keys =
        Vec::from_iter(followers.iter().filter_map(|(_, it)| Some((it.key, it.must_be_ordered?))));
    let again = (!keys.is_empty()).then(|| search_again(graph, nest)).transpose()?;
    if again.is_some() {
        add_nan_test(graph, &mut numbered, &keys);
    }

    let mut block = widen(graph, &numbered)?;
    let mut results = std::mem::take(&mut block.yields);
    for (at, position, value) in derived {
        let (number, none) = (graph.cast(results[position], Ty::INDEX), graph.index(0));
        let induction = graph.add_scaled(nest.lower, number, 1);
        let value = Rewriter::iteration(nest, induction, &[]).value(graph, value);
        let has_won = graph.compare(Predicate::Sle, none, number);
        results[at] = graph.select(has_won, value, nest.inits[at]);
    }
    let (has_nan, found) = (results[results.len() - 1], Block::yielding(results[..count].to_vec()));
    block.yields = match again {
        Some(again) => block.branch(graph, has_nan, again, found),
        None => found.yields,
    };
    if counted.is_empty() { Ok(block) } else { if_numbers_fit(graph, nest, block) }
}

fn add_number(graph: &mut Graph, nest: &mut Loop, follower: Follower) {
    let done = graph.add_scaled(nest.induction, nest.lower, -1);
    let (number, none, unknown) =
        (graph.cast(done, NUMBER), graph.int(-1, NUMBER), graph.variable(NUMBER));
    let (old, (test, outcome)) = (nest.carry(graph, none, unknown), follower.takes);
    let (then, otherwise) = if outcome { (number, old) } else { (old, number) };
    nest.body.yields.push(graph.select(test, then, otherwise));
}

/// The value that follower `at` takes, if it changes only with the induction variable, and the loop
/// has no other use for the follower.
fn of_induction(graph: &Graph, nest: &Loop, at: usize) -> Option<Id> {
    let (mut others, mut rest) = (nest.variables(), nest.body.clone());
    others.remove(&nest.induction);
    rest.yields.remove(at);
    let value = choice(graph, nest, at)?.1;
    let is_used = graph.depends(&rest.roots(), &[nest.arguments[at]].into());
    (!is_used && !graph.ty(value).is_float() && !graph.depends(&[value], &others)).then_some(value)
}

/// Adds a last carried value: whether any of `keys`, each with the position of its extreme, is a NaN.
fn add_nan_test(graph: &mut Graph, nest: &mut Loop, keys: &[(usize, Id)]) {
    let any_nan = |graph: &mut Graph, so_far: Id, value: Id| {
        let is_nan = graph.compare_floats(FloatTest::Unordered, value, value);
        graph.binary(Opcode::Combine(Combiner::Or), so_far, is_nan)
    };
    let (no, unknown) = (graph.int(0, Ty::BOOL), graph.variable(Ty::BOOL));
    let at_first = keys.iter().fold(no, |any, &(at, _)| any_nan(graph, any, nest.inits[at]));
    let so_far = nest.carry(graph, at_first, unknown);
    nest.body.yields.push(keys.iter().fold(so_far, |any, &(_, key)| any_nan(graph, any, key)));
}

/// The loop without its stores, if they cannot change what it reads.
fn search_again(graph: &mut Graph, nest: &Loop) -> Result<Block, Refusal> {
    let scalar = Loop { body: nest.body.slice(graph, nest.body.yields.clone()), ..nest.clone() };
    let stores = Vec::from_iter(nest.body.accesses().into_iter().filter(|it| it.1));
    let is_written = |memory| stores.iter().any(|(store, _)| graph.may_alias(store.memory, memory));
    if scalar.body.accesses().iter().any(|(access, _)| is_written(access.memory)) {
        return Err(Refusal::Recurrence);
    }
    Ok(scalar.as_fallback(graph))
}

/// `vectors` if the iterations are few enough for their numbers, and else the scalar loop.
fn if_numbers_fit(graph: &mut Graph, nest: &Loop, vectors: Block) -> Result<Block, Refusal> {
    if graph.index_bits <= 32 {
        return (graph.facts(nest.lower).min >= 0).then_some(vectors).ok_or(Refusal::Recurrence);
    }
    let (span, most) = (graph.add_scaled(nest.upper, nest.lower, -1), graph.index(i32::MAX.into()));
    let (mut either, fits) = (Block::default(), graph.compare(Predicate::Ule, span, most));
    let scalar = nest.as_fallback(graph);
    either.yields = either.branch(graph, fits, vectors, scalar);
    Ok(either)
}
