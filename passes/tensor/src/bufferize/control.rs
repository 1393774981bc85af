//! Blocks, branches and loops.
//!
//! A tensor crosses the edge of a region or block in one of two ways. An update of a tensor that
//! may be overwritten stays in that buffer, and nothing is passed. Any other is passed as a dense
//! buffer that the receiver owns.

use super::{
    Bufferizer, buffer_type,
    cfg::{exits, reverse_postorder},
    storage::{Buffer, Right, Scope, StorageId, Tensor},
    views::retyped,
};
use crate::check::refuse;
use polyhex_ir::{deeper, prelude::*};
use std::{
    collections::{HashMap, HashSet},
    mem,
};

/// By position, the tensors that stay in a buffer which both sides know.
pub type InPlace<'c> = HashMap<usize, Tensor<'c>>;

/// What a region starts with, and where it leaves its results.
#[derive(Default)]
pub struct Contract<'c> {
    pub rights: HashMap<StorageId, Right>,
    /// The tensors from outside that hold those storages.
    pub holders: Vec<Value<'c>>,
    pub arguments_in_place: InPlace<'c>,
    /// By the position among the operands of an exit.
    pub results_in_place: InPlace<'c>,
}

impl<'c> Bufferizer<'_, 'c> {
    pub fn region(&mut self, region: Region<'c>, contract: &Contract<'c>) -> Result<()> {
        let scope = Scope { rights: contract.rights.clone(), holders: HashMap::new() };
        let outer = (
            mem::replace(&mut self.scope, scope),
            mem::take(&mut self.temporaries),
            mem::take(&mut self.pinned),
        );
        // What is live before the branch to a block, which may be more than the block needs.
        let mut reaching: HashMap<_, _> =
            region.first().map(|entry| (entry, contract.holders.clone())).into_iter().collect();
        for block in reverse_postorder(region) {
            let successors = block.last().map(Op::successors).unwrap_or_default();
            if successors.len() > 1 {
                let live: indexmap::IndexSet<_> =
                    successors.iter().flat_map(|&it| self.liveness.live_in(it)).collect();
                reaching
                    .extend(successors.iter().map(|&next| (next, live.iter().copied().collect())));
            }
            self.enter(block, reaching.remove(&block).unwrap_or_default(), contract);
            deeper(|| self.block(block, contract))?;
        }
        (self.scope, self.temporaries, self.pinned) = outer;
        Ok(())
    }

    fn enter(&mut self, block: Block<'c>, mut reaching: Vec<Value<'c>>, contract: &Contract<'c>) {
        let Some(first) = block.first() else { return };
        let (b, is_entry) = (Builder::before(first), block == block.region().entry());
        reaching.extend(self.liveness.live_in(block));
        self.scope.holders.clear();
        self.temporaries = reaching.iter().filter_map(|&tensor| self.storage_of(tensor)).collect();
        let needed: Vec<_> =
            self.liveness.live_in(block).filter_map(|tensor| self.storage_of(tensor)).collect();
        [&self.temporaries[..], &needed]
            .concat()
            .into_iter()
            .for_each(|storage| self.hold(storage));
        let in_place = match is_entry {
            true => contract.arguments_in_place.clone(),
            false => self.arguments_in_place(block, contract),
        };
        for argument in block.arguments() {
            match in_place.get(&argument.number()) {
                Some(tensor) if is_entry => self.bind(argument, tensor.clone()),
                Some(tensor) => {
                    argument.set_type(buffer_type(argument.ty()));
                    self.bind(argument, retyped(b, tensor.clone(), argument.ty()));
                }
                None if argument.ty().is_tensor() => self.receive(b, argument),
                None => {}
            }
        }
        self.release(b, &[]);
    }

    /// The arguments of a later block that stay in the buffer of a writable argument of the function.
    fn arguments_in_place(&self, block: Block<'c>, contract: &Contract<'c>) -> InPlace<'c> {
        let mut taken: HashSet<_> =
            self.liveness.live_in(block).filter_map(|it| self.storage_of(it)).collect();
        let place = |argument: Value<'c>| {
            let first = self.chains.previous(argument)?;
            let storage = self.storage_of(first)?;
            let is_free = contract.rights.contains_key(&storage) && taken.insert(storage);
            is_free.then(|| (argument.number(), self.tensor(first)))
        };
        block.arguments().into_iter().filter_map(place).collect()
    }

    fn block(&mut self, block: Block<'c>, contract: &Contract<'c>) -> Result<()> {
        for op in block.ops() {
            let dying: Vec<_> = self.liveness.dying(op).collect();
            let b = match op.next() {
                Some(next) => {
                    let after = Builder::before(next).at(op.location());
                    self.op(op)?;
                    after
                }
                None => {
                    let b = Builder::before(op);
                    self.temporaries = mem::take(&mut self.pinned);
                    self.leave(b, op, contract)?;
                    b
                }
            };
            self.release(b, &dying);
        }
        Ok(())
    }

    fn leave(&mut self, b: Builder<'c>, end: Op<'c>, contract: &Contract<'c>) -> Result<()> {
        let passed = self.liveness.tensor_operands(end);
        let is_known =
            matches!(end.dialect(), "cf" | "func" | "scf" | "memref") && end.region_count() == 0;
        if !is_known && !passed.is_empty() || self.liveness.captured(end).next().is_some() {
            return Err(refuse(end));
        }
        self.repeated_regions(end)?;
        let in_place = match end.successors()[..] {
            [] => contract.results_in_place.clone(),
            [next] => self.arguments_in_place(next, contract),
            _ => InPlace::new(),
        };
        let buffer = |tensor: &Tensor<'c>| tensor.buffer.expect("a result in place has a buffer");
        let targets: Vec<_> =
            in_place.values().map(|tensor| self.resolve(buffer(tensor).storage)).collect();
        // All reads come before all writes, since one result may lie where another must go.
        let (mut memrefs, mut writes) = (Vec::new(), Vec::new());
        for &at in &passed {
            let value = end.operand(at);
            let Some(target) = in_place.get(&at) else {
                memrefs.push(self.give_away(b, end, value));
                continue;
            };
            let (mut tensor, target) =
                (self.tensor(value), buffer(&retyped(b, target.clone(), value.ty())));
            memrefs.push(target.memref);
            if tensor.buffer.is_none_or(|it| it.place != target.place) {
                if self.storage_of(value).is_some_and(|storage| targets.contains(&storage)) {
                    tensor.buffer = Some(self.copy(b, value));
                }
                writes.push((tensor, target.memref));
            }
        }
        writes.into_iter().for_each(|(tensor, memref)| tensor.write_to(b, memref));
        passed.into_iter().zip(memrefs).for_each(|(at, memref)| end.set_operand(at, memref));
        Ok(())
    }

    /// The regions of an op that passes no tensor. They may run many times, so they only read the
    /// tensors from outside.
    pub fn repeated_regions(&mut self, op: Op<'c>) -> Result<()> {
        op.regions().try_for_each(|region| self.region(region, &Contract::default()))
    }

    /// An op that runs one of its regions once. Each takes over the storages that end here.
    pub fn branch(&mut self, op: Op<'c>) -> Result<()> {
        let mut contract = Contract::default();
        for tensor in self.liveness.dying(op) {
            if let Some((storage, right)) =
                self.storage_of(tensor).and_then(|it| Some((it, self.right_after(op, it)?)))
            {
                contract.rights.insert(storage, right);
                contract.holders.push(tensor);
            }
        }
        let mut free = contract.rights.clone();
        for result in op.results() {
            let old = self.chains.previous(result);
            let old = old
                .filter(|&old| self.storage_of(old).is_some_and(|it| free.remove(&it).is_some()));
            if let Some((old, storage)) = old.and_then(|old| Some((old, self.storage_of(old)?))) {
                contract.rights.insert(storage, Right::Write);
                contract
                    .results_in_place
                    .insert(result.number(), Tensor { splat: None, ..self.tensor(old) });
            }
        }
        for (storage, _) in free.into_iter().filter(|&(_, right)| right == Right::Own) {
            self.scope.holders.remove(&storage);
        }
        op.regions().try_for_each(|region| self.region(region, &contract))?;
        let dropped: Vec<_> = contract.results_in_place.keys().copied().collect();
        op.regions().flat_map(exits).for_each(|exit| drop_operands(exit, &dropped));
        self.finish(op, &op.operands(), &contract.results_in_place);
        Ok(())
    }

    /// An `scf.for` or `scf.while` that carries tensors.
    pub fn carrying_loop(&mut self, b: Builder<'c>, op: Op<'c>) -> Result<()> {
        let is_for = op.is("scf.for");
        let mut operands: Vec<_> = op.operands().into_iter().map(Some).collect();
        let first = if is_for { 3 } else { 0 };
        // By the position among the initial values, and among the results.
        let (mut carried, mut results) = (InPlace::new(), InPlace::new());
        for result in op.results() {
            let Some(at) = self.chains.updated_operand(result) else { continue };
            let old = op.operand(at);
            let buffer = self
                .overwritable(op, at, &[])
                .unwrap_or_else(|| self.elsewhere(b, old, result, true));
            let tensor = Tensor::stored(buffer, self.tensor(old).sizes);
            carried.insert(at - first, tensor.clone());
            results.insert(result.number(), retyped(b, tensor, result.ty()));
            operands[at] = None;
        }
        for at in self.liveness.tensor_operands(op) {
            operands[at] = operands[at].map(|initial| self.give_away(b, op, initial));
        }
        let storage = |buffer: Buffer| (self.resolve(buffer.storage), Right::Write);
        let rights: HashMap<_, _> =
            carried.values().filter_map(|tensor| tensor.buffer).map(storage).collect();
        let after_one =
            |list: &InPlace<'c>| list.iter().map(|(at, it)| (at + 1, it.clone())).collect();
        // The induction variable, and the condition, come first.
        let edges = match is_for {
            true => vec![(after_one(&carried), carried)],
            false => vec![(carried.clone(), after_one(&results)), (results.clone(), carried)],
        };
        for (region, (arguments_in_place, results_in_place)) in op.regions().zip(edges) {
            let contract = Contract {
                rights: rights.clone(),
                arguments_in_place,
                results_in_place,
                ..Contract::default()
            };
            self.region(region, &contract)?;
            let dropped: Vec<_> = contract.results_in_place.into_keys().collect();
            exits(region).for_each(|exit| drop_operands(exit, &dropped));
            drop_tensor_arguments(region.entry());
        }
        self.finish(op, &operands.into_iter().flatten().collect::<Vec<_>>(), &results);
        Ok(())
    }

    /// Replaces `op` by one without the results that stay in place, and binds its tensors.
    fn finish(&mut self, op: Op<'c>, operands: &[Value<'c>], in_place: &InPlace<'c>) {
        let b = Builder::before(op);
        let (gone, kept): (Vec<_>, Vec<_>) =
            op.results().into_iter().partition(|it| in_place.contains_key(&it.number()));
        let types: Vec<_> = kept.iter().map(|result| buffer_type(result.ty())).collect();
        let new = b.op_like(op).operands(operands).results(&types).build();
        new.regions().zip(op.regions()).for_each(|(new, old)| new.take_blocks(old));
        for (old, new) in kept.into_iter().zip(new.results()) {
            match old.ty().is_tensor() {
                true => self.receive_as(b, old, new),
                false => old.replace_uses(new),
            }
        }
        for result in gone {
            self.bind(result, retyped(b, in_place[&result.number()].clone(), result.ty()));
        }
        op.erase();
    }
}

fn drop_operands(op: Op, dropped: &[usize]) {
    let kept = (0..op.operand_count()).filter(|at| !dropped.contains(at));
    op.set_operands(&kept.map(|at| op.operand(at)).collect::<Vec<_>>());
}

/// The arguments that are still tensors stay in place.
fn drop_tensor_arguments(block: Block) {
    let new = block.add_block_after(&[]);
    for old in block.arguments().into_iter().filter(|argument| !argument.ty().is_tensor()) {
        old.replace_uses(new.add_argument(old.ty(), old.location()));
    }
    block.ops().for_each(|op| op.move_to_end(new));
    block.erase();
}
