//! The program slice that computes the size of each request before the function runs.
//!
//! It keeps the ops that a size depends on, and the branches round a request whose conditions are
//! known. A loop stays only if a size varies with it, and then the largest counts. Any other loop or
//! branch is taken to run once. Buffers have their shapes, and no memory.

use super::{
    Module,
    byte_counts::ByteCounts,
    flow,
    known::{Known, gives_only_memory},
    requests::{Bound, Kind, Request, is_always_reserved},
};
use indexmap::IndexSet;
use polyhex_ir::{MemRefTypeExt, Use, deeper, prelude::*};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Slice<'c> {
    values: HashSet<Value<'c>>,
    /// The loops and branches that stay.
    structure: HashSet<Op<'c>>,
    /// The ops round a request.
    holders: HashSet<Op<'c>>,
}

impl<'c> Slice<'c> {
    pub fn of(requests: &[Request<'c>], known: &Known<'c>, module: &Module<'c>) -> Self {
        let (mut slice, mut pending) = (Self::default(), Vec::new());
        for request in requests {
            pending.extend(inputs(request, module));
            let may_vanish = is_sized(&request) && !is_always_reserved(request.op, module);
            for holder in request.op.ancestors().skip(1) {
                slice.holders.insert(holder);
                if may_vanish && flow::is_branch(holder) && known.contains(holder.operand(0)) {
                    slice.structure.insert(holder);
                    pending.push(holder.operand(0));
                }
            }
        }
        slice.with(pending)
    }

    /// With all that the `pending` values depend on.
    pub fn with(mut self, mut pending: Vec<Value<'c>>) -> Self {
        while let Some(value) = pending.pop() {
            let owner = flow::owner(value);
            if !self.values.insert(value) {
                continue;
            }
            if let Some(controls) = flow::controls(owner) {
                self.structure.insert(owner);
                pending.extend(controls.into_iter().chain(flow::senders(value)));
            } else {
                let uses = (0..owner.operand_count()).map(|index| Use { user: owner, index });
                let uses = uses.filter(|&found| !gives_only_memory(found));
                pending.extend(uses.map(|found| owner.operand(found.index)));
            }
        }
        self
    }

    /// Builds a slice that has no requests. Returns the copies of its values.
    pub fn evaluate(
        &self,
        b: Builder<'c>,
        (function, arguments): (Function<'c>, &[Value<'c>]),
        module: &Module<'c>,
    ) -> Mapping<'c> {
        let (requests, cells, mapping, sizes) = Default::default();
        let mut copier = Copier { slice: self, module, requests, cells, mapping, sizes };
        copier.mapping.insert_all(&function.body().arguments(), arguments);
        if !self.values.is_empty() {
            copier.flatten(b, function.op(), true);
        }
        copier.mapping
    }

    pub fn contains(&self, value: Value<'c>) -> bool {
        self.values.contains(&value)
    }

    /// Builds the slice in an entry block. Returns the bytes of each buffer and call, by its op.
    pub fn build(
        &self,
        b: Builder<'c>,
        (function, arguments): (Function<'c>, &[Value<'c>]),
        requests: &[Request<'c>],
        module: &Module<'c>,
    ) -> HashMap<Op<'c>, Value<'c>> {
        let (index, requests) = (b.ctx().index_type(), requests.iter().filter(is_sized));
        let requests: Vec<_> = requests.collect();
        let new_cell = |request: &&Request<'c>| {
            let cell = b.alloca(index.memref_of(&[]), &[], None);
            b.store(b.index(0), cell, &[]);
            (request.op, cell)
        };
        let is_nested =
            |request: &&&Request<'c>| request.op.ancestors().any(|op| self.structure.contains(&op));
        let cells = requests.iter().filter(is_nested).map(new_cell).collect();
        let by_op = requests.iter().map(|&request| (request.op, request)).collect();
        let (mapping, sizes) = Default::default();
        let mut copier = Copier { slice: self, module, requests: by_op, cells, mapping, sizes };
        copier.mapping.insert_all(&function.body().arguments(), arguments);
        copier.flatten(b, function.op(), true);
        for request in requests {
            if let Some(&cell) = copier.cells.get(&request.op) {
                copier.sizes.insert(request.op, b.load(index, cell, &[]));
            }
        }
        copier.sizes
    }
}

fn is_sized(request: &&Request) -> bool {
    !matches!(request.kind, Kind::Team)
}

/// The values that a request's size is computed from.
fn inputs<'c>(request: &Request<'c>, module: &Module<'c>) -> Vec<Value<'c>> {
    let value = |bound: &Bound<'c>| if let Bound::Value(it) = bound { Some(*it) } else { None };
    match (&request.kind, module.callee(request.op)) {
        (Kind::Buffer { bounds, .. }, _) => bounds.iter().filter_map(value).collect(),
        (_, Some(callee)) => callee.decisive_operands(request.op).collect(),
        _ => vec![],
    }
}

struct Copier<'a, 'c> {
    slice: &'a Slice<'c>,
    module: &'a Module<'c>,
    requests: HashMap<Op<'c>, &'a Request<'c>>,
    /// The largest size so far, of each request in a loop or branch that stays.
    cells: HashMap<Op<'c>, Value<'c>>,
    mapping: Mapping<'c>,
    sizes: HashMap<Op<'c>, Value<'c>>,
}

/// With `is_exact`, the copy runs only where the function itself would run the original.
impl<'c> Copier<'_, 'c> {
    /// Copies from all blocks of `op`, as if each ran once.
    fn flatten(&mut self, b: Builder<'c>, op: Op<'c>, is_exact: bool) {
        for region in op.regions() {
            // A search from the entry meets each definition before its uses.
            let (mut blocks, mut next) = (IndexSet::<Block>::from_iter(region.first()), 0);
            while let Some(&block) = blocks.get_index(next) {
                self.copy_block(b, block, is_exact && next == 0);
                blocks.extend(block.last().map_or(vec![], Op::successors));
                next += 1;
            }
        }
    }

    fn copy_block(&mut self, b: Builder<'c>, block: Block<'c>, is_exact: bool) {
        for op in block.ops() {
            let b = b.at(op.location());
            if let Some(&request) = self.requests.get(&op) {
                self.measure(b, request, is_exact);
            }
            if self.slice.structure.contains(&op) {
                deeper(|| self.copy_structure(b, op, is_exact));
            } else if self.slice.holders.contains(&op) {
                deeper(|| self.flatten(b, op, false));
            } else if op.results().into_iter().any(|result| self.slice.contains(result)) {
                self.copy_computation(b, op);
            }
        }
    }

    /// The op's operands, with poison for those that the slice lacks.
    fn operands(&self, b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
        let copy = |value: Value<'c>| match self.slice.contains(value) {
            true => self.mapping.get(value),
            false => b.poison(value.ty()),
        };
        op.operands().into_iter().map(copy).collect()
    }

    fn copy_structure(&mut self, b: Builder<'c>, op: Op<'c>, is_exact: bool) {
        let is_parallel = op.is("omp.loop_nest");
        let operands = self.operands(b, op);
        let copy = if is_parallel { b.op("scf.for").regions(1) } else { b.op_like(op) };
        let copy = copy.operands(&operands).results(&op.result_types()).build();
        let marks = copy.discardable_attrs().into_iter().map(|(name, _)| name);
        marks.filter(|name| name.starts_with("polyhex.")).for_each(|name| copy.remove_attr(name));
        for (old, new) in op.regions().zip(copy.regions()) {
            let Some((old, end)) = old.first().and_then(|it| Some((it, it.last()?))) else {
                continue;
            };
            let types: Vec<_> = old.arguments().into_iter().map(Value::ty).collect();
            let new = new.add_block(&types);
            self.mapping.insert_all(&old.arguments(), &new.arguments());
            let b = Builder::at_end(new, op.location());
            self.copy_block(b, old, is_exact);
            let yielded = self.operands(b, end);
            b.op(if is_parallel { "scf.yield" } else { end.name() }).operands(&yielded).build();
        }
        self.mapping.insert_all(&op.results(), &copy.results());
    }

    /// The copy may run where a test of data would have skipped the original, so it cannot fail.
    fn copy_computation(&mut self, b: Builder<'c>, op: Op<'c>) {
        let (of, mut operands) = (op.result(0).ty(), self.operands(b, op));
        let value = if op.is_allocation() {
            let nowhere = b.poison(of.memref_shaped(&[None]).memref_with(b.ctx().int_type(8)));
            b.op("memref.view").operands(&[nowhere, b.index(0)]).operands(&operands).value(of)
        } else if op.is("memref.assume_alignment") {
            operands[0]
        } else {
            if op.is_integer_division() && !op.is_pure() {
                let is_zero = b.cmpi(Predicate::Eq, operands[1], b.zero(of));
                operands[1] = b.select(is_zero, b.int(of, 1), operands[1]);
            }
            let copy = b.copy(op, &mut self.mapping);
            copy.set_operands(&operands);
            if op.dialect() == "arith" && copy.has_attr("overflowFlags") {
                copy.set_attr("overflowFlags", b.ctx().parse_attr("#arith.overflow<none>"));
            }
            return;
        };
        self.mapping.insert(op.result(0), value);
    }

    fn measure(&mut self, b: Builder<'c>, request: &Request<'c>, is_exact: bool) {
        let (op, index) = (request.op, b.ctx().index_type());
        let size = |bound: &Bound<'c>| match *bound {
            Bound::Constant(size) => b.index(size),
            Bound::Value(size) => {
                let copy = b.resize(self.mapping.get(size), index, true);
                // A negative size is an error only if its allocation runs.
                let is_exact = is_exact && op.operands().contains(&size);
                if is_exact { copy } else { b.maxsi(copy, b.index(0)) }
            }
        };
        let bytes = match (&request.kind, self.module.callee(op)) {
            (Kind::Buffer { bounds, .. }, _) => {
                let counts = ByteCounts { b, index_bits: self.module.index_bits };
                counts.of_buffer(op.result(0).ty(), &bounds.iter().map(size).collect::<Vec<_>>())
            }
            (_, Some(callee)) => match callee.fixed_bytes {
                Some(bytes) => b.index(bytes),
                None => b.call(&callee.size_function, &self.operands(b, op), &[index]).result(0),
            },
            _ => return,
        };
        match self.cells.get(&op) {
            Some(&cell) => _ = b.store(b.maxui(b.load(index, cell, &[]), bytes), cell, &[]),
            None => _ = self.sizes.insert(op, bytes),
        }
    }
}
