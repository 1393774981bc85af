//! LLVM copies a comparison into each block that uses it, and on x86 leaves the copy in its loop. A
//! loop over a partial vector would compute its mask again in every iteration.

use crate::llvm::instruction::*;
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

/// A `freeze` keeps the comparison in its place, if a masked load in another block uses it.
pub unsafe fn pin(builder: LLVMBuilderRef, test: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(test) == LLVMOpcode::LLVMICmp).then_some(())?;
        let present = |found: LLVMUseRef| (!found.is_null()).then_some(found);
        let uses = std::iter::successors(present(LLVMGetFirstUse(test)), |&it| {
            present(LLVMGetNextUse(it))
        });
        let is_distant_load = |user| {
            called_intrinsic(user) == Some(intrinsic("llvm.masked.load"))
                && LLVMGetInstructionParent(user) != LLVMGetInstructionParent(test)
        };
        uses.map(|it| LLVMGetUser(it)).any(is_distant_load).then_some(())?;
        let [left, right] = operands(test);
        let copy = LLVMBuildICmp(builder, LLVMGetICmpPredicate(test), left, right, UNNAMED);
        Some(LLVMBuildFreeze(builder, copy, UNNAMED))
    }
}
