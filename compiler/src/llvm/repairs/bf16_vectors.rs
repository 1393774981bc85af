//! After arithmetic on eight lanes of `bf16`, LLVM's AArch64 code breaks ties by a bit of an operand,
//! not of the result.

use crate::llvm::instruction::*;
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*};

/// Computes in `f32`, which has enough bits for the second rounding to change nothing.
pub unsafe fn widen(builder: LLVMBuilderRef, operation: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        let opcode @ (LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv) =
            LLVMGetInstructionOpcode(operation)
        else {
            return None;
        };
        let narrow = LLVMTypeOf(operation);
        (is_bf16(narrow) && element(narrow) != narrow).then_some(())?;
        let wide = with_element(narrow, LLVMFloatTypeInContext(LLVMGetTypeContext(narrow)));
        let [a, b] = operands(operation).map(|side| LLVMBuildFPExt(builder, side, wide, UNNAMED));
        let result = LLVMBuildBinOp(builder, opcode, a, b, UNNAMED);
        Some(LLVMBuildFPTrunc(builder, result, narrow, UNNAMED))
    }
}
