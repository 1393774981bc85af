//! Removes the statements and carried values that no store or yield needs.

use std::collections::{HashMap, HashSet};

use crate::loops::model::{Block, Graph, Id, MemoryId, Stmt};

pub fn prune(graph: &Graph, block: &Block) -> Block {
    Liveness::of(graph, &[block], false).sweep(graph, block)
}

/// Given all lifted nests, also removes the stores to scratch memories that are never loaded.
pub fn prune_scratch(graph: &Graph, nests: &[&Block]) -> Vec<Block> {
    let liveness = Liveness::of(graph, nests, true);
    nests.iter().map(|nest| liveness.sweep(graph, nest)).collect()
}

#[derive(Default)]
struct Liveness {
    drops_scratch: bool,
    /// What each variable needs in order to be bound.
    needs: HashMap<Id, Vec<Id>>,
    loads: HashMap<Id, MemoryId>,
    /// What the stores to each scratch memref need, until a live load of it is found.
    unread: HashMap<usize, Vec<Id>>,
    pending: Vec<Id>,
    live: HashSet<Id>,
}

impl Liveness {
    fn of(graph: &Graph, blocks: &[&Block], drops_scratch: bool) -> Liveness {
        let mut this = Liveness { drops_scratch, ..Liveness::default() };
        for block in blocks {
            this.survey(graph, block, &[]);
            this.pending.extend(&block.yields);
        }
        while let Some(id) = this.pending.pop() {
            if this.live.insert(id) {
                this.pending.extend(graph.operands(id));
                this.pending.extend(this.needs.remove(&id).unwrap_or_default());
                let read = this.loads.get(&id).map(|&memory| graph.memory(memory).memref);
                this.pending.extend(
                    read.and_then(|memref| this.unread.remove(&memref)).unwrap_or_default(),
                );
            }
        }
        this
    }

    /// `control` holds the induction variables and conditions round the block.
    fn survey(&mut self, graph: &Graph, block: &Block, control: &[Id]) {
        let with_control = |ids: &[Id]| [ids, control].concat();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Load { result, .. } | Stmt::Divide { result, .. } => {
                    self.needs.insert(*result, with_control(&stmt.operands()));
                    self.loads.extend(stmt.access().map(|(access, _)| (*result, access.memory)));
                }
                Stmt::Store { access, .. } => {
                    let memory = graph.memory(access.memory);
                    let list = match self.drops_scratch && memory.scratch {
                        true => self.unread.entry(memory.memref).or_default(),
                        false => &mut self.pending,
                    };
                    list.extend(with_control(&stmt.operands()));
                }
                Stmt::For(nest) => {
                    self.needs.insert(nest.induction, with_control(&[nest.lower, nest.upper]));
                    for (n, &argument) in nest.arguments.iter().enumerate() {
                        self.needs.insert(
                            argument,
                            vec![nest.inits[n], nest.body.yields[n], nest.induction],
                        );
                        self.needs.insert(nest.results[n], vec![argument]);
                    }
                    self.survey(graph, &nest.body, &[nest.induction]);
                }
                Stmt::If(branch) => {
                    let inside = with_control(&[branch.condition]);
                    for (n, &result) in branch.results.iter().enumerate() {
                        let sides = [branch.then.yields[n], branch.otherwise.yields[n]];
                        self.needs.insert(result, [&sides[..], &inside].concat());
                    }
                    self.survey(graph, &branch.then, &inside);
                    self.survey(graph, &branch.otherwise, &inside);
                }
            }
        }
    }

    fn sweep(&self, graph: &Graph, block: &Block) -> Block {
        let stmts = block.stmts.iter().filter_map(|stmt| self.keep(graph, stmt)).collect();
        Block { stmts, yields: block.yields.clone() }
    }

    fn keep(&self, graph: &Graph, stmt: &Stmt) -> Option<Stmt> {
        let filter = |ids: &mut Vec<Id>, by: &[Id]| {
            let mut by = by.iter();
            ids.retain(|_| by.next().is_some_and(|id| self.live.contains(id)));
        };
        match stmt {
            Stmt::Load { result, .. } | Stmt::Divide { result, .. } => {
                self.live.contains(result).then(|| stmt.clone())
            }
            Stmt::Store { access, .. } => {
                (!self.unread.contains_key(&graph.memory(access.memory).memref))
                    .then(|| stmt.clone())
            }
            Stmt::For(nest) => self.live.contains(&nest.induction).then(|| {
                let mut kept = nest.clone();
                kept.body = self.sweep(graph, &nest.body);
                for ids in
                    [&mut kept.arguments, &mut kept.inits, &mut kept.results, &mut kept.body.yields]
                {
                    filter(ids, &nest.arguments);
                }
                Stmt::For(kept)
            }),
            Stmt::If(branch) => {
                let mut kept = branch.clone();
                kept.then = self.sweep(graph, &branch.then);
                kept.otherwise = self.sweep(graph, &branch.otherwise);
                for ids in [&mut kept.results, &mut kept.then.yields, &mut kept.otherwise.yields] {
                    filter(ids, &branch.results);
                }
                let empty = kept.then.stmts.is_empty() && kept.otherwise.stmts.is_empty();
                (!empty || !kept.results.is_empty()).then_some(Stmt::If(kept))
            }
        }
    }
}
