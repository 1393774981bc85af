//! Expresses what a value will be some iterations later, by what the present iteration loads.

use std::collections::{HashMap, HashSet};

use crate::loops::model::{Access, Graph, Id, Loop, Place, Rewriter, Stmt};

/// No value is followed for more iterations than this.
pub const HORIZON: i64 = 8;

pub struct Shifter {
    induction: Id,
    step: i64,
    variables: HashSet<Id>,
    /// The loads whose addresses depend only on the induction variable.
    pub loads: HashMap<Id, Access>,
    /// Where such a load reads memory that the loop never writes, or where the one store to a
    /// memory writes, and the value there at the end of an iteration.
    contents: HashMap<Place, Id>,
    stored: HashSet<Place>,
    later: HashMap<(Id, i64), Option<Id>>,
}

impl Shifter {
    /// The body must be free of control flow.
    pub fn new(graph: &mut Graph, nest: &Loop) -> Shifter {
        let variables = nest.variables();
        let mut others = variables.clone();
        others.remove(&nest.induction);
        let stores: Vec<&Access> =
            nest.body.accesses().into_iter().filter(|a| a.1).map(|a| a.0).collect();
        let (mut loads, mut contents, mut stored) =
            (HashMap::new(), HashMap::new(), HashSet::new());
        for stmt in &nest.body.stmts {
            let Some((access, _)) = stmt.access() else { continue };
            let plain = access
                .spread
                .is_none_or(|spread| spread.mask.is_none() && spread.offsets.is_none());
            if !plain || graph.depends(&access.operands(), &others) {
                continue;
            }
            let writers =
                stores.iter().filter(|to| graph.may_alias(to.memory, access.memory)).count();
            let place = graph.place(access);
            match *stmt {
                Stmt::Load { result, .. } => {
                    loads.insert(result, access.clone());
                    contents.extend((writers == 0).then_some((place, result)));
                }
                Stmt::Store { value, .. } if writers == 1 => {
                    stored.insert(place.clone());
                    contents.insert(place, value);
                }
                _ => {}
            }
        }
        Shifter {
            induction: nest.induction,
            step: nest.step,
            variables,
            loads,
            contents,
            stored,
            later: HashMap::new(),
        }
    }

    /// The value that `root` has `by` iterations later, if this iteration knows it.
    pub fn later(&mut self, graph: &mut Graph, root: Id, by: i64) -> Option<Id> {
        if by == 0 {
            return Some(root);
        }
        for id in graph.postorder(&[root], |id| self.later.contains_key(&(id, by))) {
            let later = if id == self.induction {
                Some(graph.offset(id, by.wrapping_mul(self.step)))
            } else if self.variables.contains(&id) {
                self.later_load(graph, id, by)
            } else {
                let known =
                    graph.operands(id).iter().all(|&operand| self.later[&(operand, by)].is_some());
                known.then(|| {
                    graph.rebuild(id, |operand| self.later[&(operand, by)].unwrap_or(operand))
                })
            };
            self.later.insert((id, by), later);
        }
        self.later[&(root, by)]
    }

    fn later_load(&self, graph: &mut Graph, load: Id, by: i64) -> Option<Id> {
        let access = self.loads.get(&load)?;
        let mut rewriter = Rewriter::default();
        rewriter.bind(self.induction, graph.offset(self.induction, by.wrapping_mul(self.step)));
        let moved = rewriter.access(graph, access);
        let (now, then) = (graph.place(access), graph.place(&moved));
        // What was stored survives into the next iteration only if its store goes elsewhere.
        let survives = !self.stored.contains(&then) || by == 1 && !graph.may_overlap(&now, &then);
        self.contents.get(&then).copied().filter(|_| survives)
    }

    /// For how many iterations this one could have known the value in advance.
    pub fn age(&mut self, graph: &mut Graph, id: Id) -> i64 {
        (1..=HORIZON).rev().find(|&by| self.later(graph, id, by).is_some()).unwrap_or(0)
    }
}
