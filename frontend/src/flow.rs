//! The control flow of one function: its blocks, their dominators, and its loops.

use crate::llvm::{Block, Function, Value};
use indexmap::IndexSet;
use itertools::Itertools;
use polyhex_ir::SourcePosition;
use std::{collections::HashMap, iter};

/// Blocks are numbered in reverse post-order, so only a back edge leads to a lower number.
pub type BlockId = usize;
/// A loop goes by the number of its header.
pub type LoopId = BlockId;

pub struct Flow {
    pub function: Function,
    pub nodes: Vec<Node>,
    numbers: HashMap<Block, BlockId>,
}

pub struct Node {
    pub block: Block,
    pub successors: Vec<BlockId>,
    /// Once for each edge.
    pub predecessors: Vec<BlockId>,
    pub dominator: Option<BlockId>,
    pub post_dominator: Option<BlockId>,
    /// The innermost loop that holds it.
    pub inner_loop: Option<LoopId>,
    /// The loop round that.
    outer_loop: Option<LoopId>,
}

impl Flow {
    /// `None` if a `goto` leads into a loop.
    pub fn of(function: Function) -> Option<Self> {
        let facts = function.describe_blocks()?;
        let numbers: HashMap<_, _> = facts.iter().map(|it| it.block).zip(0..).collect();
        let number = |block: Option<Block>| numbers.get(&block?).copied();
        let mut nodes = Vec::from_iter(facts.iter().map(|it| Node {
            block: it.block,
            successors: it.block.successors().iter().map(|next| numbers[next]).collect(),
            predecessors: Vec::new(),
            dominator: number(it.dominator),
            post_dominator: number(it.post_dominator),
            inner_loop: number(it.header),
            outer_loop: number(it.outer_header),
        }));
        for from in 0..nodes.len() {
            for to in nodes[from].successors.clone() {
                nodes[to].predecessors.push(from);
            }
        }
        Some(Self { function, nodes, numbers })
    }

    /// The block of a reachable instruction.
    pub fn block_of(&self, value: Value) -> Option<BlockId> {
        self.numbers.get(&value.block()?).copied()
    }

    pub fn terminator(&self, block: BlockId) -> Value {
        self.nodes[block].block.terminator()
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.nodes[block].inner_loop == Some(block)
    }

    pub fn parent(&self, looped: LoopId) -> Option<LoopId> {
        self.nodes[looped].outer_loop
    }

    /// Outer loops come before those in them.
    pub fn loops(&self) -> impl Iterator<Item = LoopId> {
        (0..self.nodes.len()).filter(|&block| self.is_header(block))
    }

    /// Innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        iter::successors(self.nodes[block].inner_loop, |&inner| self.parent(inner))
    }

    pub fn holds(&self, looped: LoopId, block: BlockId) -> bool {
        self.loops_around(block).contains(&looped)
    }

    /// The block itself, and then those through which every path to it leads, nearest first.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        iter::successors(Some(block), |&inner| self.nodes[inner].dominator)
    }

    pub fn dominates(&self, first: BlockId, second: BlockId) -> bool {
        self.dominators(second).take_while(|&it| it >= first).contains(&first)
    }

    /// The one block before the loop, and the one that jumps back, if the loop has that form.
    pub fn preheader_and_latch(&self, looped: LoopId) -> Option<[BlockId; 2]> {
        let [before, latch] = self.nodes[looped].predecessors[..] else { return None };
        (before < looped && self.nodes[before].successors.len() == 1).then_some([before, latch])
    }

    /// The edges that leave a loop.
    pub fn exits(&self, looped: LoopId) -> Vec<(BlockId, BlockId)> {
        let inside = (looped..self.nodes.len()).filter(|&block| self.holds(looped, block));
        let edges =
            inside.flat_map(|from| self.nodes[from].successors.iter().map(move |&to| (from, to)));
        edges.filter(|&(_, to)| !self.holds(looped, to)).collect()
    }

    /// The instructions of a loop from which `roots` are computed, without going through memory.
    pub fn inputs(
        &self,
        looped: LoopId,
        roots: impl IntoIterator<Item = Value>,
    ) -> IndexSet<Value> {
        let (mut pending, mut found) = (Vec::from_iter(roots), IndexSet::new());
        while let Some(value) = pending.pop() {
            let is_inside = self.block_of(value).is_some_and(|it| self.holds(looped, it));
            if is_inside && value.is_pure() && found.insert(value) {
                pending.extend(value.operands());
            }
        }
        found
    }

    /// The branch that starts the loop's next iteration.
    pub fn back_edge(&self, looped: LoopId) -> Value {
        self.terminator(*self.nodes[looped].predecessors.last().expect("a loop has a back edge"))
    }

    /// Where the loop's keyword stands.
    pub fn position(&self, looped: LoopId) -> Option<SourcePosition> {
        let header = self.nodes[looped].block.instructions();
        iter::once(self.back_edge(looped)).chain(header).find_map(Value::position)
    }

    /// Whether each iteration that passes `from` then passes one of `stops`, which are in the same
    /// loop. The edge `ignored` is taken not to exist.
    pub fn always_reaches(
        &self,
        from: BlockId,
        stops: &[BlockId],
        ignored: Option<(BlockId, BlockId)>,
    ) -> bool {
        let own = self.nodes[from].inner_loop;
        let (mut pending, mut seen) = (vec![from], vec![false; self.nodes.len()]);
        while let Some(block) = pending.pop() {
            if stops.contains(&block) || std::mem::replace(&mut seen[block], true) {
                continue;
            }
            let successors = &self.nodes[block].successors;
            for &next in successors.iter().filter(|&&next| Some((block, next)) != ignored) {
                if own.is_some_and(|own| next == own || !self.holds(own, next)) {
                    return false;
                }
                pending.push(next);
            }
            if successors.is_empty() {
                return false;
            }
        }
        true
    }
}
