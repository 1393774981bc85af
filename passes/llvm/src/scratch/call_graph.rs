//! Which functions take scratch memory, and in what order they are planned.

use indexmap::{IndexMap, IndexSet};
use polyhex_ir::{deeper, prelude::*};
use std::collections::HashSet;

/// The function with a body that `op` calls, or takes the address of.
pub fn callee(op: Op) -> Option<Function> {
    let name = match op.name() {
        "func.call" => op.str_attr("callee"),
        "func.constant" => op.str_attr("value"),
        _ => None,
    };
    Function::of(op.look_up_symbol(name?)?).filter(|function| !function.is_declaration())
}

/// The public functions, and those that allocate on their behalf; and which of them are recursive.
/// With `is_strict`, a call that cannot be given scratch memory is an error.
pub fn callees_first(
    module: Op<'_>,
    is_strict: bool,
) -> Result<(Vec<Function<'_>>, HashSet<Op<'_>>)> {
    let is_entry = |function: &Function| function.is_public() && !function.is_declaration();
    let entries: Vec<_> = module.children().filter_map(Function::of).filter(is_entry).collect();
    let mut graph = Graph { is_strict, ..Graph::default() };
    entries.iter().for_each(|entry| graph.discover(entry.op()));
    graph.spread_needs();
    entries.iter().try_for_each(|entry| graph.visit(entry.op()))?;
    Ok((graph.finished.into_iter().filter_map(Function::of).collect(), graph.recursive))
}

#[derive(Default)]
struct Graph<'c> {
    /// For each function, the ops in it that name another, with that one.
    edges: IndexMap<Op<'c>, Vec<(Op<'c>, Op<'c>)>>,
    allocating: HashSet<Op<'c>>,
    is_strict: bool,
    recursive: HashSet<Op<'c>>,
    started: IndexSet<Op<'c>>,
    finished: IndexSet<Op<'c>>,
}

impl<'c> Graph<'c> {
    fn discover(&mut self, function: Op<'c>) {
        if self.edges.contains_key(&function) {
            return;
        }
        let ops = function.descendants();
        if ops.iter().any(|op| op.is("memref.alloc")) {
            self.allocating.insert(function);
        }
        let edges: Vec<_> = ops.into_iter().filter_map(|op| Some((op, callee(op)?.op()))).collect();
        self.edges.insert(function, edges.clone());
        edges.into_iter().for_each(|(_, callee)| deeper(|| self.discover(callee)));
    }

    /// Whoever calls a function that allocates does so too.
    fn spread_needs(&mut self) {
        let mut count = 0;
        while count != self.allocating.len() {
            count = self.allocating.len();
            for (&function, edges) in self.edges.iter().rev() {
                if edges.iter().any(|(_, callee)| self.allocating.contains(callee)) {
                    self.allocating.insert(function);
                }
            }
        }
    }

    fn visit(&mut self, function: Op<'c>) -> Result<()> {
        if !self.started.insert(function) {
            return Ok(());
        }
        for (user, callee) in self.edges[&function].clone() {
            if !self.allocating.contains(&callee) {
                continue;
            }
            if self.is_strict && user.is("func.constant") {
                return Err(user.location().error(
                    "this function allocates, and cannot be given scratch memory through a pointer to it: call it by name",
                ));
            }
            if self.started.contains(&callee) && !self.finished.contains(&callee) {
                if self.is_strict {
                    return Err(user.location().error(
                        "this recursion allocates, so its scratch memory cannot be sized before the call: make it a loop",
                    ));
                }
                let since = self.started.iter().skip_while(|&&it| it != callee);
                self.recursive.extend(since.filter(|&it| !self.finished.contains(it)));
            }
            deeper(|| self.visit(callee))?;
        }
        self.finished.insert(function);
        Ok(())
    }
}
