//! The part of a function that one kernel replaces: a loop, or several in a row.

use crate::{
    Refusal, Result,
    flow::{BlockId, Flow, LoopId},
    llvm::{Opcode, Type, Value},
};
use itertools::Itertools;
use std::{collections::BTreeSet, iter};

/// More than this would take the optimizer too long, and is seldom numeric code.
pub const MOST_INSTRUCTIONS: usize = 4000;
/// What each label of a `switch` counts as, since it becomes a test of its own.
const INSTRUCTIONS_PER_CASE: usize = 16;

/// Control enters only from `preheader`, and leaves only to `end`, which nothing else reaches.
pub struct Region<'a> {
    pub flow: &'a Flow,
    pub first_loop: LoopId,
    pub preheader: BlockId,
    pub blocks: BTreeSet<BlockId>,
    /// Its phis count as part of the region.
    pub end: BlockId,
}

impl<'a> Region<'a> {
    /// From the loop `first` to the loop `last`, which may be the same.
    pub fn new(flow: &'a Flow, first: LoopId, last: LoopId) -> Result<Self> {
        let jumps = || Refusal::new("it can leave for code that runs without it too");
        let [preheader, _] = flow.preheader_and_latch(first).ok_or_else(jumps)?;
        let end = end_of(flow, last);
        let (mut blocks, mut pending) = (BTreeSet::new(), vec![first]);
        while let Some(block) = pending.pop() {
            if Some(block) != end && flow.dominates(first, block) && blocks.insert(block) {
                pending.extend(&flow.nodes[block].successors);
            }
        }
        // A call in the loop is the better reason, as for an `assert`.
        let all = || blocks.iter().flat_map(|&block| flow.nodes[block].block.instructions());
        let calls = || all().filter(|it| it.is(Opcode::LLVMCall));
        calls().chain(all()).try_for_each(admit)?;
        let switches = all().filter(|it| it.is(Opcode::LLVMSwitch)).filter_map(Value::block);
        let cases: usize = switches.map(|it| it.successors().len()).sum();
        if all().count() + cases * INSTRUCTIONS_PER_CASE > MOST_INSTRUCTIONS {
            return Err(Refusal::new(format!("it has over {MOST_INSTRUCTIONS} instructions")));
        }
        let end = end.ok_or_else(jumps)?;
        let is_closed = blocks.iter().chain([&end]).all(|&block| {
            let node = &flow.nodes[block];
            let stays = |next: &BlockId| block == end || *next == end || blocks.contains(next);
            (block == first || node.predecessors.iter().all(|it| blocks.contains(it)))
                && node.successors.iter().all(stays)
        });
        if !is_closed || flow.nodes[end].inner_loop != flow.parent(first) {
            return Err(jumps());
        }
        let this = Self { flow, first_loop: first, preheader, blocks, end };
        for looped in this.loops() {
            flow.preheader_and_latch(looped).ok_or_else(jumps)?;
            let hints = [c"llvm.loop.vectorize", c"llvm.loop.interleave", c"llvm.loop.distribute"];
            if hints.iter().any(|it| flow.back_edge(looped).has_loop_property(it)) {
                return Err(Refusal::at(
                    flow.back_edge(looped),
                    "has a pragma for clang's vectorizer",
                ));
            }
        }
        Ok(this)
    }

    pub fn loops(&self) -> impl Iterator<Item = LoopId> {
        self.blocks.iter().copied().filter(|&block| self.flow.is_header(block))
    }

    pub fn innermost_loops(&self) -> impl Iterator<Item = LoopId> {
        self.loops().filter(|&looped| self.loops().all(|it| self.flow.parent(it) != Some(looped)))
    }

    /// The region's own loops round a block, outermost first.
    pub fn loops_around(&self, block: BlockId) -> Vec<LoopId> {
        let around = self.flow.loops_around(block).filter(|it| self.blocks.contains(it));
        around.collect_vec().into_iter().rev().collect()
    }

    /// The block of an instruction, if that is in the region.
    pub fn block_of(&self, value: Value) -> Option<BlockId> {
        let is_inside = |block: &_| {
            self.blocks.contains(block) || *block == self.end && value.is(Opcode::LLVMPHI)
        };
        self.flow.block_of(value).filter(is_inside)
    }

    pub fn contains(&self, value: Value) -> bool {
        self.block_of(value).is_some()
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        let inside = self.blocks.iter().flat_map(|&it| self.flow.nodes[it].block.instructions());
        inside.chain(self.flow.nodes[self.end].block.phis())
    }

    /// Whether a block runs in each iteration of the loops round it, and they in each of theirs.
    /// An early exit may still come before it.
    pub fn always_runs(&self, block: BlockId) -> bool {
        let mut inner = block;
        for looped in self.loops_around(block).into_iter().rev() {
            let latch = self.flow.preheader_and_latch(looped).map(|[_, latch]| latch);
            if !latch.is_some_and(|latch| self.flow.dominates(inner, latch)) {
                return false;
            }
            inner = looped;
        }
        self.flow.dominates(inner, self.end)
    }

    /// The values that the code after the region uses.
    pub fn results(&self) -> Vec<Value> {
        let is_used_after = |it: &Value| it.users().into_iter().any(|user| !self.contains(user));
        self.instructions().filter(is_used_after).collect()
    }

    /// The one pointer from which `pointer` is computed by offsets. Phis and selects are followed
    /// only within the region.
    pub fn base_of(&self, pointer: Value) -> Option<Value> {
        let (mut pending, mut seen, mut bases) = (vec![pointer], Vec::new(), Vec::new());
        while let Some(pointer) = pending.pop() {
            if seen.contains(&pointer) || pointer.is_undefined() {
                continue;
            }
            seen.push(pointer);
            match pointer.opcode() {
                Some(Opcode::LLVMGetElementPtr) => pending.push(pointer.operand(0)),
                Some(Opcode::LLVMPHI | Opcode::LLVMSelect) if self.contains(pointer) => {
                    pending.extend(pointer.operands().iter().filter(|it| it.ty() == Type::Pointer));
                }
                _ => bases.push(pointer),
            }
        }
        bases.into_iter().exactly_one().ok()
    }
}

/// The first block after a loop that every way out of it reaches.
fn end_of(flow: &Flow, looped: LoopId) -> Option<BlockId> {
    let mut later = iter::successors(Some(looped), |&block| flow.nodes[block].post_dominator);
    later.find(|&block| !flow.holds(looped, block))
}

/// The loop that follows `looped` with no branch between them.
pub fn next_loop(flow: &Flow, looped: LoopId) -> Option<LoopId> {
    let only_successor =
        |&block: &BlockId| flow.nodes[block].successors.iter().copied().exactly_one().ok();
    let next =
        iter::successors(end_of(flow, looped), only_successor).find(|&it| flow.is_header(it));
    next.filter(|&next| next > looped && flow.parent(next) == flow.parent(looped))
}

/// Whether a call only tells LLVM's optimizer something.
pub fn is_hint(instruction: Value) -> bool {
    let hints = ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.scope.decl"];
    instruction.callee().is_some_and(|it| hints.iter().any(|hint| it.name().starts_with(hint)))
}

/// Refuses an instruction with an effect that a kernel cannot have.
pub fn admit(instruction: Value) -> Result<()> {
    let refuse = |why: &str| Err(Refusal::at(instruction, why));
    match instruction.opcode() {
        Some(Opcode::LLVMBr | Opcode::LLVMSwitch) => Ok(()),
        _ if instruction.is_plain_access()
            || is_hint(instruction)
            || instruction.is_safe_root() =>
        {
            Ok(())
        }
        Some(Opcode::LLVMAlloca) => refuse("declares an array of variable length"),
        Some(Opcode::LLVMRet | Opcode::LLVMUnreachable) => refuse("does not come back"),
        Some(Opcode::LLVMCall) if !instruction.is_pure() => {
            let Some(callee) = instruction.callee() else {
                return refuse("has assembly, or calls through a pointer");
            };
            let name = instruction.intrinsic().unwrap_or_else(|| callee.name());
            let is_math = instruction.library_callee().is_some()
                && instruction.operands().iter().all(|it| matches!(it.ty(), Type::Float(_)))
                && matches!(instruction.ty(), Type::Float(_));
            match is_math {
                true => Err(Refusal::at(instruction, format!("calls {name}, which may set errno"))
                    .with_advice("-fno-math-errno, if nothing reads errno after a math function")),
                false => refuse(&format!("calls {name}")),
            }
        }
        _ if instruction.is_pure() && instruction.ty() != Type::Void => Ok(()),
        Some(Opcode::LLVMCall) => Ok(()),
        Some(
            Opcode::LLVMLoad
            | Opcode::LLVMStore
            | Opcode::LLVMAtomicRMW
            | Opcode::LLVMAtomicCmpXchg,
        ) => refuse("has a volatile or atomic access"),
        _ => refuse("has an effect that cannot be reordered"),
    }
}
