//! Collapses and interchanges two perfectly nested loops.

use std::collections::{HashMap, HashSet};

use super::dependence::Dependences;
use super::model::{Access, Graph, Loop, Memory, MemoryId, Opcode, Rewriter, Stmt, redirect};

/// Fewer are as well loaded again.
const FEWEST_TABLES: usize = 2;

/// The only child of `outer`, if the two form a rectangle and pass their carried values straight
/// through. Loads ahead of the child move into it.
pub fn only_child(graph: &Graph, outer: &Loop) -> Option<Loop> {
    let (Stmt::For(inner), ahead) = outer.body.stmts.split_last()? else { return None };
    let stores: Vec<_> = inner.body.accesses().into_iter().filter(|(_, stores)| *stores).collect();
    let can_sink = |stmt: &Stmt| match stmt {
        Stmt::Load { access, .. } => {
            stores.iter().all(|(to, _)| !graph.may_alias(to.memory, access.memory))
        }
        _ => false,
    };
    let mut inner = inner.clone();
    inner.body.stmts.splice(0..0, ahead.iter().cloned());
    let perfect = ahead.iter().all(can_sink)
        && inner.inits == outer.arguments
        && inner.results == outer.body.yields
        && !graph.depends(&[inner.lower, inner.upper], &outer.variables())
        && !graph.depends(&inner.body.roots(), &outer.arguments.iter().copied().collect());
    perfect.then_some(inner)
}

pub fn interchange(graph: &mut Graph, outer: &Loop) -> Option<Loop> {
    let inner = only_child(graph, outer)?;
    if !outer.inits.is_empty() || !Dependences::of(graph, outer).allow_interchange(graph, &inner) {
        return None;
    }
    Some(swapped(graph, outer, &inner))
}

fn swapped(graph: &mut Graph, outer: &Loop, inner: &Loop) -> Loop {
    let plain = |graph: &mut Graph, old: &Loop| Loop {
        marks: old.marks.only_trips(),
        ..old.like(graph, Vec::new())
    };
    let (mut new_outer, mut new_inner) = (plain(graph, inner), plain(graph, outer));
    let mut rewriter = Rewriter::iteration(outer, new_inner.induction, &[]);
    rewriter.bind(inner.induction, new_outer.induction);
    new_inner.body = rewriter.block(graph, &inner.body);
    new_outer.body.push_loop(new_inner);
    new_outer
}

/// In a perfect nest of independent loops, moves outermost the one that runs through its tables, so that
/// those can stay in registers. Tables of two loops need them collapsed.
pub fn tables_first(graph: &mut Graph, outer: &Loop) -> Option<Loop> {
    let is_free = |graph: &mut Graph, nest: &Loop| {
        nest.inits.is_empty() && Dependences::of(graph, nest).is_independent(graph)
    };
    let inner = only_child(graph, outer)?;
    let uses = |graph: &Graph, access: &Access, nest: &Loop| {
        graph.depends(&access.subscripts, &[nest.induction].into())
    };
    let accesses = inner.body.accesses();
    let tables: Vec<_> = accesses.iter().filter(|it| !it.1 && !uses(graph, it.0, outer)).collect();
    let columns = match tables.iter().filter(|it| uses(graph, it.0, &inner)).count() {
        _ if tables.len() < FEWEST_TABLES || !is_free(graph, outer) => return None,
        0 => tables_first(graph, &inner)?,
        FEWEST_TABLES.. if is_free(graph, &inner) => match only_child(graph, &inner) {
            None if inner.is_innermost() => inner.clone(),
            child => child
                .filter(|it| it.is_innermost() && is_free(graph, it))
                .and_then(|_| collapse(graph, &inner))?,
        },
        _ => return None,
    };
    // The columns of a deeper nest have not been seen by `only_child`.
    if graph.depends(&[columns.lower, columns.upper], &outer.variables()) {
        return None;
    }
    let mut strips = swapped(graph, outer, &columns);
    strips.marks.independent = true;
    Some(strips)
}

/// One loop over all rows, where every access goes on at the next row's start just as it would
/// past the row's end, and nothing else tells the rows apart.
pub fn collapse(graph: &mut Graph, outer: &Loop) -> Option<Loop> {
    let inner = only_child(graph, outer)?;
    let inductions = HashSet::from([outer.induction, inner.induction]);
    let stmts = inner.body.all();
    let mut other_uses = inner.body.yields.clone();
    for stmt in &stmts {
        match stmt {
            Stmt::Load { .. } => {}
            Stmt::Store { value, .. } => other_uses.push(*value),
            _ => other_uses.extend(stmt.operands()),
        }
        other_uses.extend(stmt.blocks().into_iter().flat_map(|block| &block.yields));
    }
    if graph.depends(&other_uses, &inductions) {
        return None;
    }
    let (rows, columns) = (outer.trips(graph), inner.trips(graph));
    let mut moving = Vec::new();
    for (access, _) in inner.body.accesses() {
        let strides = graph.memory(access.memory).strides.clone();
        let [mut per_row, mut per_column] = [graph.index(0); 2];
        for (&subscript, stride) in access.subscripts.iter().zip(strides) {
            let linear = graph.linear(subscript);
            let rest = linear.clone().without(outer.induction).without(inner.induction);
            if rest.terms.iter().any(|term| graph.depends(&[term.0], &inductions)) {
                return None;
            }
            per_row = graph.add_scaled(
                per_row,
                stride,
                linear.factor(outer.induction).checked_mul(outer.step)?,
            );
            per_column = graph.add_scaled(
                per_column,
                stride,
                linear.factor(inner.induction).checked_mul(inner.step)?,
            );
        }
        if per_row != graph.binary(Opcode::MUL, per_column, columns) {
            return None;
        }
        if graph.as_int(per_column) != Some(0) {
            graph.memory(access.memory).dense.then(|| moving.push(access.memory))?;
        }
    }
    // Only then is the number of iterations bounded by the size of a buffer.
    if moving.is_empty() {
        return None;
    }

    let (zero, total) = (graph.index(0), graph.binary(Opcode::MUL, rows, columns));
    let mut flat = Loop::new(graph, zero, total, 1, outer.inits.clone(), inner.source);
    flat.marks.independent = outer.marks.independent && inner.marks.independent;
    flat.marks.derived_trips = Some(outer.likely_trips(graph) * inner.likely_trips(graph));
    let column = graph.add_scaled(inner.lower, flat.induction, inner.step);
    let mut rewriter = Rewriter::iteration(&inner, column, &flat.arguments);
    rewriter.bind(outer.induction, outer.lower);
    flat.body = rewriter.block(graph, &inner.body);
    let mut views = HashMap::new();
    for memory in moving {
        views.entry(memory).or_insert_with(|| {
            graph.memories.push(Memory { collapsed: true, ..graph.memory(memory).clone() });
            MemoryId(graph.memories.len() - 1)
        });
    }
    redirect(&mut flat.body, &views);
    Some(flat)
}
