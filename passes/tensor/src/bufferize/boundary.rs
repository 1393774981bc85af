//! The ops between tensors and the source's own memrefs.
//!
//! `to_tensor` takes a snapshot, and `materialize_in_destination` writes at its own place in the
//! program. A copy is spared only where no memref op can tell.

use super::{
    Bufferizer,
    chains::Chains,
    dense_type, memory,
    storage::{Buffer, Right, Tensor},
};
use crate::shape::sizes_of;
use polyhex_analysis::memory::{may_alias, root};
use polyhex_ir::{Effect, EffectKind, ShapedExt, Use, prelude::*};
use std::{
    collections::{HashMap, HashSet},
    iter,
};

/// The tensors that can be computed in the memref to which they are finally written: those of a
/// chain of updates with no other use, beside which nothing touches memory. Each maps to the
/// `materialize_in_destination`, whose operand may yet be replaced.
pub fn destinations<'c>(function: Function<'c>, chains: &Chains<'c>) -> HashMap<Value<'c>, Op<'c>> {
    let mut found = HashMap::new();
    let writes = function
        .descendants()
        .into_iter()
        .filter(|op| op.is("bufferization.materialize_in_destination"));
    for write in writes.filter(|write| write.result_count() == 0) {
        let (source, memref) = (write.operand(0), write.operand(1));
        let old_elements = chains.chain(source).last().and_then(Value::definer).filter(|op| {
            op.is("bufferization.to_tensor") && op.operand(0) == memref && op.has_attr("restrict")
        });
        // Without `restrict`, a tensor argument may be the same memory.
        let is_restricted = write.has_attr("restrict") || old_elements.is_some();
        if !is_restricted || memref.ty() != dense_type(memref.ty()) || memref.ty().is_unranked() {
            continue;
        }
        let mut earlier =
            iter::successors(write.previous(), |op| op.previous()).take_while(|&op| {
                memref.definer() != Some(op)
                    && (op.is("bufferization.to_tensor") && !may_alias_unrestricted(op, memref)
                        || old_elements == Some(op)
                        || !touches_memrefs(op))
            });
        let mut later = Some(write);
        for tensor in chains.chain(source) {
            // A chain skips the tensors between two reshapes, which may outlive the write.
            let only_feeds_later =
                tensor.has_one_use() && later.is_some_and(|op| op.contains(tensor.users()[0]));
            // So may a second update that a branch yields.
            let mut updates = later.map(Op::results).unwrap_or_default();
            updates.retain(|&result| chains.previous(result) == Some(tensor));
            if !only_feeds_later
                || updates.len() > 1
                || !earlier.any(|op| tensor.definer() == Some(op))
            {
                break;
            }
            found.insert(tensor, write);
            later = tensor.definer();
        }
    }
    found
}

/// Whether the memref of a `to_tensor` may overlap `other`.
fn may_alias_unrestricted<'c>(read: Op<'c>, other: Value<'c>) -> bool {
    root(read.operand(0)) == root(other)
        || !read.has_attr("restrict") && may_alias(read.operand(0), other)
}

fn touches_memrefs(op: Op) -> bool {
    op.effects().is_none_or(|effects| {
        effects.iter().any(|effect| effect.on.is_none_or(|on| !on.ty().is_tensor()))
    })
}

impl<'c> Bufferizer<'_, 'c> {
    /// The memref into which `tensor` is best computed.
    pub fn destination(&self, tensor: Value<'c>) -> Option<Value<'c>> {
        self.destinations.get(&tensor).map(|write| write.operand(1))
    }

    /// `to_tensor`
    pub fn read_memref(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let (memref, tensor) = (op.operand(0), op.result(0));
        let is_plain = memref.ty().is_memref() && memref.ty().memory_space().is_none();
        let buffer = if self.destination(tensor) == Some(memref) {
            self.acquire(memref, Right::Write)
        } else if is_plain && self.stays_unchanged(op) {
            self.add_storage(memref)
        } else {
            self.acquire(memory::clone_memref(b, memref, dense_type(tensor.ty())), Right::Own)
        };
        Tensor::stored(buffer, sizes_of(b, memref))
    }

    /// Whether the memref of a `to_tensor` keeps its elements while the tensor or a view is used.
    fn stays_unchanged(&self, read: Op<'c>) -> bool {
        let (mut pending, mut last) = (vec![read.result(0)], read);
        while let Some(tensor) = pending.pop() {
            for user in tensor.users() {
                let mut enclosing = user.ancestors().take_while(|op| op.parent().is_some());
                match enclosing.find(|op| op.block() == read.block()) {
                    Some(_) if user.is("bufferization.to_buffer") => return false,
                    Some(op) if last.is_before(op) => last = op,
                    Some(_) => {}
                    None => return false,
                }
                let views = [
                    "tensor.cast",
                    "tensor.collapse_shape",
                    "tensor.expand_shape",
                    "tensor.extract_slice",
                    "tensor.reshape",
                ];
                pending.extend(user.results().into_iter().filter(|_| views.contains(&user.name())));
            }
        }
        let span = iter::successors(Some(read), |&op| op.next().filter(|_| op != last));
        !span.skip(1).any(|op| self.may_change(op, read))
    }

    fn may_change(&self, op: Op<'c>, read: Op<'c>) -> bool {
        let memref = read.operand(0);
        let changes = |effect: &Effect<'c>| {
            matches!(effect.kind, EffectKind::Write | EffectKind::Free)
                && effect.on.is_none_or(|on| {
                    !on.ty().is_tensor() && (!is_memref(on) || may_alias(on, memref))
                })
        };
        // A function that gets no memref can then name none that this one has.
        let is_out_of_reach = read.has_attr("restrict") && !self.has_mutable_globals;
        op.subtree().into_iter().any(|op| {
            let mut computed_into = op.results().into_iter().filter_map(|it| self.destination(it));
            let is_unknown = || !is_out_of_reach || op.operands().into_iter().any(is_memref);
            computed_into.any(|other| may_alias_unrestricted(read, other))
                || op.effects().map_or_else(is_unknown, |effects| effects.iter().any(changes))
        })
    }

    /// `materialize_in_destination`
    pub fn write_memref(&mut self, b: Builder<'c>, op: Op<'c>) {
        let (tensor, memref) = (self.tensor(op.operand(0)), op.operand(1));
        match tensor.buffer {
            Some(buffer) if buffer.place == memref => {}
            Some(buffer) if memref.ty().is_unranked() => {
                _ = b.op("memref.copy").operands(&[buffer.memref, memref]).build()
            }
            _ => tensor.write_to(b, memref),
        }
        op.erase();
    }

    /// A load of an `ml_program.global`, which is a `memref.global` by now.
    pub fn read_global(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let global = get_global(b, op, op.result(0).ty());
        let buffer = match op.is("ml_program.global_load_const") {
            true => self.add_storage(global),
            false => self.acquire(memory::clone_memref(b, global, global.ty()), Right::Own),
        };
        Tensor::stored(buffer, sizes_of(b, global))
    }

    pub fn write_global(&mut self, b: Builder<'c>, op: Op<'c>) {
        self.tensor(op.operand(0)).write_to(b, get_global(b, op, op.operand(0).ty()));
        op.erase();
    }

    /// `to_buffer`. The buffer lives to the end of the block, unless memref code takes it over.
    pub fn expose(&mut self, b: Builder<'c>, op: Op<'c>) {
        let (tensor, exposed) = (op.operand(0), op.result(0));
        let is_taken_over = is_taken_over(exposed, self.chains);
        let memref = if !memory::admits_dense(exposed.ty()) {
            let tensor = self.tensor(tensor);
            let memref = memory::allocate_laid_out(b, exposed.ty(), &tensor.sizes);
            tensor.write_to(b, memref);
            if !is_taken_over {
                let buffer = self.acquire(memref, Right::Own);
                self.pin(buffer);
            }
            memref
        } else if is_taken_over {
            self.give_away(b, op, tensor)
        } else {
            let buffer = match op.has_attr("read_only") {
                true => self.dense(b, tensor),
                false => self.dense_overwritable(b, op, 0),
            };
            self.pin(buffer);
            buffer.memref
        };
        op.replace(&[memory::present(b, memref, exposed.ty())]);
    }

    fn pin(&mut self, buffer: Buffer<'c>) {
        let storage = self.resolve(buffer.storage);
        self.hold(storage);
        self.pinned.push(storage);
    }
}

fn get_global<'c>(b: Builder<'c>, access: Op<'c>, tensor: Type<'c>) -> Value<'c> {
    let name = access.attr("global").expect("an access names its global");
    b.op("memref.get_global").attr("name", name).value(dense_type(tensor))
}

fn is_memref(value: Value) -> bool {
    value.ty().is_memref() || value.ty().is_unranked_memref()
}

/// Whether the source frees `memref`, or may use it after the end of its block.
fn is_taken_over<'c>(memref: Value<'c>, chains: &Chains<'c>) -> bool {
    // Each view, and whether a callee has it. A call ends before the block does.
    let (mut pending, mut seen) = (vec![(memref, false)], HashSet::new());
    while let Some((view, is_in_callee)) = pending.pop() {
        for Use { user, index } in view.uses() {
            let mut enclosing = user.ancestors().take_while(|op| op.parent().is_some());
            let is_local = is_in_callee || enclosing.any(|op| op.block() == memref.block());
            let is_stored = user.name().ends_with(".store") && index == 0;
            // What a callee returns is among the results of its call.
            let is_yielded = user.is_terminator() && !(is_in_callee && user.is("func.return"));
            let is_carried = user.region_count() > 0 && user.dialect() != "linalg";
            let is_freed = matches!(user.name(), "memref.dealloc" | "memref.realloc");
            if !is_local || is_stored || is_yielded || is_carried || is_freed {
                return true;
            }
            let callee = chains.callee(user).filter(|callee| !callee.is_declaration());
            let passed = callee.map(|callee| (callee.body().argument(index), true));
            let results = user.results().into_iter().filter(|&result| is_memref(result));
            let views = results.map(|result| (result, is_in_callee)).chain(passed);
            pending.extend(views.filter(|&view| seen.insert(view)));
        }
    }
    false
}
