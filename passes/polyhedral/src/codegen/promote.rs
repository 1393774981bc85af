//! Turns scalar slots into SSA values, which `scf.for` and `scf.if` carry where they are written.

use indexmap::IndexSet;
use polyhex_analysis::attributes::{INDEPENDENT, THREADS, VECTORIZE};
use polyhex_ir::{deeper, prelude::*};
use std::collections::{HashMap, HashSet};

/// `cells` are allocated in `block` or below, and only loaded from and stored to.
pub fn promote<'c>(block: Block<'c>, cells: &[Value<'c>]) {
    let mut written = HashMap::<Op, IndexSet<Value>>::new();
    for &cell in cells {
        for store in cell.users().into_iter().filter(|user| user.is("memref.store")) {
            for outer in
                store.ancestors().skip(1).take_while(|&outer| Some(outer) != cell.block().parent())
            {
                written.entry(outer).or_default().insert(cell);
            }
        }
    }
    if !cells.is_empty() {
        Promotion { cells: cells.iter().copied().collect(), written, current: HashMap::new() }
            .block(block);
    }
}

pub fn forget_independence(op: Op) {
    [INDEPENDENT, THREADS, VECTORIZE].into_iter().for_each(|name| op.remove_attr(name));
}

struct Promotion<'c> {
    cells: HashSet<Value<'c>>,
    /// For each loop or condition, the cells from outside it that it writes.
    written: HashMap<Op<'c>, IndexSet<Value<'c>>>,
    current: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Promotion<'c> {
    fn block(&mut self, block: Block<'c>) {
        for op in block.ops() {
            if let Some(access) =
                Access::of(op).filter(|access| self.cells.contains(&access.memref))
            {
                if access.is_store {
                    self.current.insert(access.memref, access.value);
                    op.erase();
                } else {
                    op.replace(&[self.current[&access.memref]]);
                }
            } else if op.is("memref.alloca") && self.cells.contains(&op.result(0)) {
                let (b, of) = (Builder::before(op), op.result(0).ty().element());
                let is_number = of.element().is_float() || of.element().is_int_or_index();
                self.current
                    .insert(op.result(0), if is_number { b.zero(of) } else { b.poison(of) });
                op.erase();
            } else if let Some(cells) = self.written.remove(&op) {
                deeper(|| self.carry(op, &Vec::from_iter(cells)));
            } else {
                op.regions()
                    .flat_map(Region::blocks)
                    .for_each(|inner| deeper(|| self.block(inner)));
            }
        }
    }

    fn values(&self, cells: &[Value<'c>]) -> Vec<Value<'c>> {
        cells.iter().map(|cell| self.current[cell]).collect()
    }

    /// Rebuilds `op` with one more result for each of `cells`.
    fn carry(&mut self, op: Op<'c>, cells: &[Value<'c>]) {
        let (before, is_loop) = (self.values(cells), op.is("scf.for"));
        for region in op.regions() {
            let block = region.first().unwrap_or_else(|| {
                let block = region.add_block(&[]);
                Builder::at_end(block, op.location()).scf_yield(&[]);
                block
            });
            for (&cell, &value) in cells.iter().zip(&before) {
                self.current.insert(
                    cell,
                    if is_loop { block.add_argument(value.ty(), op.location()) } else { value },
                );
            }
            self.block(block);
            if let Some(end) = block.terminator() {
                end.set_operands(&[end.operands(), self.values(cells)].concat());
            }
        }
        let types: Vec<_> = op.results().iter().chain(&before).map(|value| value.ty()).collect();
        let initial = if is_loop { &before[..] } else { &[] };
        let new = Builder::before(op)
            .op_like(op)
            .operands(&op.operands())
            .operands(initial)
            .results(&types)
            .build();
        new.regions().zip(op.regions()).for_each(|(new, old)| new.take_blocks(old));
        forget_independence(new);
        let mut results = new.results();
        self.current.extend(cells.iter().copied().zip(results.split_off(op.result_count())));
        op.replace(&results);
    }
}
