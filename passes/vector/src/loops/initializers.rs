//! Joins a nest that initializes a buffer with the nest that then accumulates into it, which is how
//! `linalg` spells a reduction. Each element is then carried from its first value to its last.
//!
//! ```text
//! for j { c[j] = 0 }                      =>    for j { c[j] = for k carrying (t = 0) { t + a[k, j] } }
//! for k { for j { c[j] += a[k, j] } }
//! ```
//!
//! The elements do not depend on each other, and the updates of each keep their order.

use super::{
    model::{Block, Graph, Id, Loop, Rewriter, Source, Stmt},
    stages::Stage,
    tidy::{Promote, tidy},
};

/// The next nest that touches what `nests[first]` writes, with that nest sunk into it.
pub fn sink_initializer(
    graph: &mut Graph,
    nests: &[Block],
    first: usize,
) -> Option<(Source, Vec<(usize, Block)>)> {
    let (stage, own) = (Stage::of(graph, &nests[first])?, nests[first].accesses());
    let buffer = stage.store.memory;
    let interferes = |nest: &Block| {
        nest.accesses().iter().any(|(access, stores)| {
            own.iter().any(|(other, writes)| {
                (*stores || *writes) && graph.may_alias(access.memory, other.memory)
            })
        })
    };
    let second = (first + 1..nests.len()).find(|&n| interferes(&nests[n]))?;
    let accesses = nests[second].accesses();
    let (element, _) = *accesses.iter().find(|(_, stores)| *stores)?;
    let only_updates = accesses.iter().all(|(access, stores)| match access.memory == buffer {
        true => access.subscripts == element.subscripts,
        false => !stores && !graph.may_alias(access.memory, buffer),
    });
    let touches = own.iter().filter(|(access, _)| graph.may_alias(access.memory, buffer));
    (only_updates && touches.count() == 1).then_some(())?;

    // The loops over the elements go outside, and must cover just what the initializer does.
    let (all, body) = perfect_loops(graph, &nests[second])?;
    let (mut outer, mut rest) = (Vec::new(), all.clone());
    for (&(filled, constant), &subscript) in stage.axes.iter().zip(&element.subscripts) {
        let subscript = graph.linear(subscript);
        (subscript.constant == constant && subscript.terms.is_empty() == filled.is_none())
            .then_some(())?;
        if let Some(filled) = filled {
            let is_like = |nest: &&Loop| {
                subscript.terms == [(nest.counter, 1)]
                    && (nest.lower, nest.upper, nest.step) == (filled.lower, filled.upper, 1)
            };
            outer.push(rest.remove(rest.iter().position(is_like)?));
        }
    }
    // A mark speaks of a loop in its place, and one to vectorize must hold the initializer too.
    let keeps_order = all.iter().zip(&outer).all(|(old, new)| old.counter == new.counter);
    let is_marked = |nest: &&Loop| nest.marks.vectorize.is_some();
    let is_movable = keeps_order || !outer.iter().any(is_marked);
    (is_movable && !rest.iter().any(is_marked) && !body.loops().iter().any(is_marked))
        .then_some(())?;
    let mut inside = Block::default();
    let initial = stage.evaluate(graph, element, &mut inside)?;
    inside.store(initial, element.clone());
    inside.append(wrap(&rest, body.clone(), keeps_order));
    let joined = Rewriter::default().block(graph, &wrap(&outer, inside, keeps_order));
    Some((
        nests[first].loops().first()?.source,
        vec![(second, tidy(graph, &joined, Promote::default()))],
    ))
}

/// The outer loops of a nest that form a rectangle and carry nothing, and their body.
fn perfect_loops<'a>(graph: &Graph, nest: &'a Block) -> Option<(Vec<&'a Loop>, &'a Block)> {
    let (mut loops, mut body) = (Vec::new(), nest);
    let variables = nest.loops().first()?.variables();
    let is_fixed = |bounds: &[Id]| !graph.depends(bounds, &variables);
    while let [Stmt::For(inner)] = &body.stmts[..]
        && inner.inits.is_empty()
        && is_fixed(&[inner.lower, inner.upper])
    {
        loops.push(inner);
        body = &inner.body;
    }
    nest.yields.is_empty().then_some((loops, body))
}

/// `body` in loops like these, outermost first.
fn wrap(loops: &[&Loop], body: Block, keeps_marks: bool) -> Block {
    let around = |body, nest: &&Loop| {
        let marks = if keeps_marks { nest.marks } else { nest.marks.only_trips() };
        Loop { body, marks, ..(*nest).clone() }.into()
    };
    loops.iter().rev().fold(body, around)
}
