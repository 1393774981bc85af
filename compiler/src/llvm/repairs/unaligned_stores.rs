//! Hexagon's early if-conversion predicates an unaligned vector store, and the next pass that asks
//! for the offsets of such a store crashes.

use crate::llvm::instruction::*;
use llvm_sys::{core::*, prelude::*};
use std::ptr;

/// Puts empty assembly into a side of a branch that has such a store. One that loads is not converted.
pub unsafe fn keep_branch(
    builder: LLVMBuilderRef,
    branch: LLVMValueRef,
    vector_bytes: u32,
) -> Option<LLVMValueRef> {
    unsafe {
        (!LLVMIsABranchInst(branch).is_null() && LLVMIsConditional(branch) == 0).then_some(())?;
        let first = LLVMGetFirstInstruction(LLVMGetInstructionParent(branch));
        let all = || list(first, LLVMGetNextInstruction);
        let is_unaligned = |store| {
            !LLVMIsAStoreInst(store).is_null()
                && LLVMGetAlignment(store) < vector_bytes
                && lanes(LLVMGetOperand(store, 0)).is_some_and(|(a, b)| a * b >= 8 * vector_bytes)
        };
        if all().any(is_unaligned) && all().all(|any| LLVMIsALoadInst(any).is_null()) {
            let signature = LLVMFunctionType(LLVMTypeOf(branch), ptr::null_mut(), 0, 0);
            assembly(builder, signature, c"", c"", &mut []);
        }
        None
    }
}
