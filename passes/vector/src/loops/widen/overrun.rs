//! When the last iterations of a loop need no mask, because a whole vector does no harm.
//!
//! That is so if the extra lanes store only into [padding](crate::loops::bridge), and load only from
//! inside their buffers. With run-time sizes, this is a test that the loop makes before it starts.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::loops::model::{Access, Graph, Id, Linear, Loop, Predicate, Stmt};

/// The condition under which the iterations from `first` to `last`, which the source does not have,
/// may run too.
pub fn may_overrun(graph: &mut Graph, nest: &Loop, [first, last]: [Id; 2]) -> Option<Id> {
    let mut variables = nest.variables();
    let stmts = nest.body.all();
    let is_padded = |(access, stores): (&Access, bool)| {
        !stores || graph.memory(access.memory).padding.is_some()
    };
    if !nest.inits.is_empty()
        || stmts.iter().any(|stmt| matches!(stmt, Stmt::If(_) | Stmt::Divide { .. }))
        || nest.body.loops().iter().any(|inner| inner.is_open(graph))
        || !nest.body.accesses().into_iter().all(is_padded)
    {
        return None;
    }
    variables.remove(&nest.induction);
    let walk = Walk { induction: nest.induction, inner: variables };
    let mut tests = Vec::new();
    // For each limit and sum of terms, the greatest constant that must leave the sum below it.
    let mut furthest = IndexMap::<(Id, Vec<(Id, i64)>), i64>::new();
    for stmt in stmts {
        let Some((access, stores)) = stmt.access() else { continue };
        if !stores && !walk.moves(graph, &access.subscripts) {
            continue;
        }
        let (position, limit) = walk.position(graph, access)?;
        if stores {
            let padding = graph.memory(access.memory).padding?;
            let nearest = walk.at(graph, &position, first, false)?;
            let nearest = graph.sum(nearest);
            tests.push(graph.compare(Predicate::Sle, padding.width, nearest));
        }
        let Linear { terms, constant } = walk.at(graph, &position, last, true)?;
        furthest
            .entry((limit, terms))
            .and_modify(|most| *most = constant.max(*most))
            .or_insert(constant);
    }
    for ((limit, terms), constant) in furthest {
        let position = graph.sum(Linear { terms, constant });
        tests.push(graph.compare(Predicate::Ult, position, limit));
    }
    graph.all(&tests)
}

struct Walk {
    induction: Id,
    /// The other variables that the loop binds.
    inner: HashSet<Id>,
}

impl Walk {
    /// Whether the values may differ between lanes. A loaded value is taken to.
    fn moves(&self, graph: &Graph, values: &[Id]) -> bool {
        let differs =
            |id: Id| id == self.induction || self.inner.contains(&id) && !graph.is_counter(id);
        graph.postorder(values, |_| false).into_iter().any(differs)
    }

    /// Where the access is and where its room ends: in a padded row, or else in the whole buffer.
    fn position(&self, graph: &mut Graph, access: &Access) -> Option<(Linear, Id)> {
        let memory = graph.memory(access.memory).clone();
        let Some(padding) = memory.padding else {
            let size = graph.element_count(access.memory)?;
            return Some((graph.flat_offset(access), size));
        };
        let mut others = access.subscripts.clone();
        let along = others.remove(padding.axis);
        (!self.moves(graph, &others) && !memory.collapsed)
            .then(|| (graph.linear(along), memory.sizes[padding.axis]))
    }

    /// The least or greatest `position` in one iteration, if it rises with the induction variable.
    fn at(&self, graph: &Graph, position: &Linear, iteration: Id, upper: bool) -> Option<Linear> {
        let factor =
            Some(position.factor(self.induction)).filter(|factor| (1..=64).contains(factor))?;
        let rest = position.clone().without(self.induction);
        let rest =
            graph.bound(rest, upper, |id| self.inner.contains(&id) && graph.is_counter(id))?;
        let terms: Vec<Id> = rest.terms.iter().map(|term| term.0).collect();
        (!self.moves(graph, &terms) && !graph.depends(&terms, &self.inner))
            .then(|| rest.plus(&graph.linear(iteration), factor))
    }
}
