//! Where each tensor is used for the last time. An op uses what the ops in its regions use.

use super::cfg::reverse_postorder;
use indexmap::IndexSet;
use polyhex_ir::{ShapedExt, deeper, prelude::*};
use std::collections::{HashMap, HashSet};

/// Sets keep their order, which decides that of the frees.
type Tensors<'c> = IndexSet<Value<'c>>;

#[derive(Default)]
pub struct Liveness<'c> {
    live_in: HashMap<Block<'c>, Tensors<'c>>,
    captured: HashMap<Op<'c>, Tensors<'c>>,
    dying: HashMap<Op<'c>, Tensors<'c>>,
    used: HashSet<Value<'c>>,
    next_users: HashMap<Op<'c>, Op<'c>>,
    outlived_users: HashMap<Op<'c>, Op<'c>>,
    tensor_operands: HashMap<Op<'c>, Vec<usize>>,
}

/// The sizes of a ranked tensor outlive its buffer.
pub fn needs_only_sizes(op: Op) -> bool {
    matches!(op.name(), "tensor.dim" | "tensor.rank") && !op.operand(0).ty().is_unranked()
}

impl<'c> Liveness<'c> {
    pub fn of(function: Function<'c>) -> Self {
        let mut liveness = Self::default();
        liveness.region(function.region(0));
        liveness
    }

    /// The tensors from before `block` that it, or a later block of its region, uses.
    pub fn live_in(&self, block: Block<'c>) -> impl Iterator<Item = Value<'c>> {
        self.live_in.get(&block).into_iter().flatten().copied()
    }

    /// The tensors from outside `op` that its regions use.
    pub fn captured(&self, op: Op<'c>) -> impl Iterator<Item = Value<'c>> {
        self.captured.get(&op).into_iter().flatten().copied()
    }

    /// The tensors that `op` uses, and nothing after it in its region.
    pub fn dying(&self, op: Op<'c>) -> impl Iterator<Item = Value<'c>> {
        self.dying.get(&op).into_iter().flatten().copied()
    }

    /// The positions of the operands that were tensors before any type changed.
    pub fn tensor_operands(&self, op: Op<'c>) -> Vec<usize> {
        self.tensor_operands.get(&op).cloned().unwrap_or_default()
    }

    /// For an `extract_slice`, the next op of its block that uses the whole.
    pub fn next_user(&self, extraction: Op<'c>) -> Option<Op<'c>> {
        self.next_users.get(&extraction).copied()
    }

    /// For an `extract_slice`, the last use of the whole, if the slice is still needed after it.
    pub fn outlived_user(&self, extraction: Op<'c>) -> Option<Op<'c>> {
        self.outlived_users.get(&extraction).copied()
    }

    pub fn is_used(&self, tensor: Value<'c>) -> bool {
        self.used.contains(&tensor)
    }

    fn region(&mut self, region: Region<'c>) {
        let blocks = reverse_postorder(region);
        for op in blocks.iter().flat_map(|block| block.ops()).filter(|op| op.region_count() > 0) {
            op.regions().for_each(|inner| deeper(|| self.region(inner)));
            let entries = op.regions().filter_map(Region::first);
            let captured = entries.flat_map(|entry| self.live_in(entry)).collect();
            self.captured.insert(op, captured);
        }
        let mut has_grown = true;
        while has_grown {
            has_grown = false;
            for &block in blocks.iter().rev() {
                let live = self.block(block);
                let before = self.live_in.get(&block).map_or(0, Tensors::len);
                has_grown |= live.len() > before && blocks.len() > 1;
                self.live_in.insert(block, live);
            }
        }
    }

    fn block(&mut self, block: Block<'c>) -> Tensors<'c> {
        let successors = block.last().into_iter().flat_map(Op::successors);
        let mut live: Tensors = successors.flat_map(|next| self.live_in(next)).collect();
        let mut next_users = HashMap::new();
        // For each tensor that dies in this block: how many ops follow its last user, and that user.
        let mut deaths = HashMap::new();
        for (following, op) in block.ops().rev().enumerate() {
            let positions = (0..op.operand_count()).filter(|&at| op.operand(at).ty().is_tensor());
            self.tensor_operands.insert(op, positions.collect());
            if needs_only_sizes(op) {
                continue;
            }
            self.used.extend(op.results().into_iter().filter(|result| live.swap_remove(result)));
            let operands = op.operands().into_iter().filter(|operand| operand.ty().is_tensor());
            let used: Vec<_> = operands.chain(self.captured(op)).collect();
            if op.is("tensor.extract_slice") {
                self.next_users.extend(next_users.get(&used[0]).map(|&next| (op, next)));
                let [whole, slice] = [used[0], op.result(0)].map(|it| deaths.get(&it).copied());
                let is_outlived = |&(after_whole, _): &(usize, Op)| {
                    self.is_used(op.result(0)) && slice.is_none_or(|(after, _)| after < after_whole)
                };
                match whole.filter(is_outlived) {
                    Some((_, user)) => self.outlived_users.insert(op, user),
                    None => self.outlived_users.remove(&op),
                };
            }
            next_users.extend(used.iter().map(|&tensor| (tensor, op)));
            let dying: Tensors = used.into_iter().filter(|&tensor| live.insert(tensor)).collect();
            deaths.extend(dying.iter().map(|&tensor| (tensor, (following, op))));
            self.dying.insert(op, dying);
        }
        self.used
            .extend(block.arguments().into_iter().filter(|argument| live.swap_remove(argument)));
        live
    }
}
