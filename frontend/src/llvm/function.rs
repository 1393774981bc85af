//! Functions and their blocks.

use super::{Opcode, Type, Value, glue, glue::*, list, present, text};
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeIndex, LLVMLinkage, core::*, prelude::*};
use std::ffi::c_void;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(pub Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

/// What LLVM's dominator trees and loop analysis say of a block.
pub struct BlockFacts {
    pub block: Block,
    pub dominator: Option<Block>,
    pub post_dominator: Option<Block>,
    /// Of its innermost loop.
    pub header: Option<Block>,
    /// Of the loop round that.
    pub outer_header: Option<Block>,
}

impl Function {
    fn raw(self) -> LLVMValueRef {
        self.0.0
    }

    pub fn name(self) -> String {
        self.0.name()
    }

    pub fn is_internal(self) -> bool {
        unsafe { LLVMGetLinkage(self.raw()) == LLVMLinkage::LLVMInternalLinkage }
    }

    pub fn is_variadic(self) -> bool {
        unsafe { LLVMIsFunctionVarArg(LLVMGlobalGetValueType(self.raw())) != 0 }
    }

    pub fn result(self) -> Type {
        Type::of(unsafe { LLVMGetReturnType(LLVMGlobalGetValueType(self.raw())) })
    }

    pub fn arguments(self) -> Vec<Value> {
        let all = list(unsafe { LLVMGetFirstParam(self.raw()) }, LLVMGetNextParam);
        all.into_iter().map(Value).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        let all = list(unsafe { LLVMGetFirstBasicBlock(self.raw()) }, LLVMGetNextBasicBlock);
        all.into_iter().map(Block).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// The value of a string attribute, such as `target-cpu`.
    pub fn attribute(self, key: &str) -> Option<String> {
        let (start, length, mut size) = (key.as_ptr().cast(), key.len() as u32, 0);
        unsafe {
            let at = LLVMAttributeFunctionIndex;
            let found = present(LLVMGetStringAttributeAtIndex(self.raw(), at, start, length))?;
            let start = LLVMGetStringAttributeValue(found, &mut size);
            Some(text(start, size as usize))
        }
    }

    /// Whether it has an attribute that LLVM knows, such as `optsize`.
    pub fn has_flag(self, name: &str) -> bool {
        self.flag(LLVMAttributeFunctionIndex, name).is_some()
    }

    /// The number in such an attribute of an argument, or 0 if it has none.
    pub fn argument_flag(self, argument: Value, name: &str) -> Option<u64> {
        let position = self.arguments().iter().position(|&it| it == argument)?;
        let flag = self.flag(position as u32 + 1, name)?;
        Some(unsafe {
            if LLVMIsTypeAttribute(flag) != 0 { 0 } else { LLVMGetEnumAttributeValue(flag) }
        })
    }

    fn flag(self, at: LLVMAttributeIndex, name: &str) -> Option<LLVMAttributeRef> {
        unsafe {
            let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
            present(LLVMGetEnumAttributeAtIndex(self.raw(), at, kind))
        }
    }

    /// `None` if no copy can stand in for it: it calls `setjmp`, or takes the address of a label.
    pub fn copy(self) -> Option<Self> {
        unsafe {
            polyhexIsCopyable(self.raw()).then(|| Self(Value(polyhexCopyFunction(self.raw()))))
        }
    }

    pub fn replace_by(self, copy: Self) {
        unsafe { polyhexReplaceFunction(self.raw(), copy.raw()) }
    }

    /// See [`spare_wrapping_loops`].
    pub fn spare_wrapping_loops(self) -> bool {
        unsafe { spare_wrapping_loops(self.raw()) }
    }

    /// It must have no uses.
    pub fn erase(self) {
        unsafe { LLVMDeleteFunction(self.raw()) }
    }

    /// The reachable blocks in reverse post-order. `None` if a cycle can be entered at two places.
    pub fn describe_blocks(self) -> Option<Vec<BlockFacts>> {
        unsafe extern "C" fn record(to: *mut c_void, facts: &glue::BlockFacts) {
            let block = |raw| present(raw).map(Block);
            unsafe { &mut *to.cast::<Vec<BlockFacts>>() }.push(BlockFacts {
                block: Block(facts.block),
                dominator: block(facts.dominator),
                post_dominator: block(facts.post_dominator),
                header: block(facts.header),
                outer_header: block(facts.outer_header),
            });
        }
        let mut all = Vec::<BlockFacts>::new();
        unsafe { polyhexDescribeBlocks(self.raw(), record, (&raw mut all).cast()) }.then_some(all)
    }

    /// Each load and store through an argument: the argument's position, the access, and the
    /// greatest byte offset that ScalarEvolution allows it.
    pub fn describe_accesses(self) -> Vec<(usize, Value, i64)> {
        type All = Vec<(usize, Value, i64)>;
        unsafe extern "C" fn record(to: *mut c_void, at: u32, access: LLVMValueRef, offset: i64) {
            unsafe { &mut *to.cast::<All>() }.push((at as usize, Value(access), offset));
        }
        let mut all = All::new();
        unsafe { polyhexDescribeAccesses(self.raw(), record, (&raw mut all).cast()) };
        all
    }
}

/// Keeps LLVM's vectorizer from the loops with a subscript such as `(uint8_t)(5 * i)`, and returns whether
/// there are any. It takes such a subscript not to wrap, and drops the test of that if a wider one has a test.
///
/// # Safety
///
/// `function` must be live, and have a body.
pub unsafe fn spare_wrapping_loops(function: LLVMValueRef) -> bool {
    unsafe { polyhexSpareWrappingLoops(function) }
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        let all = list(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction);
        all.into_iter().map(Value).collect()
    }

    pub fn phis(self) -> Vec<Value> {
        self.instructions().into_iter().take_while(|it| it.is(Opcode::LLVMPHI)).collect()
    }

    pub fn terminator(self) -> Value {
        Value(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }

    /// Replaces the loop that it heads by copies of the body, if that takes no more than these.
    pub fn unroll_loop(self, most_trips: u32, most_instructions: usize) -> bool {
        unsafe { polyhexUnrollLoop(self.0, most_trips, most_instructions) }
    }

    /// Of a conditional branch, the one for `true` comes first. Of a switch, the default does.
    pub fn successors(self) -> Vec<Self> {
        let last = self.terminator().0;
        unsafe {
            (0..LLVMGetNumSuccessors(last)).map(|at| Self(LLVMGetSuccessor(last, at))).collect()
        }
    }
}
