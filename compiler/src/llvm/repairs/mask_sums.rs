//! With AVX-512, LLVM's back end never finishes combining a sum with the extended `and` of two masks,
//! if one of them is false throughout a register.

use crate::llvm::instruction::*;
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*, *};

/// Makes `select(mask, x ± extend(true), x)` of `x ± extend(mask)`: one masked instruction.
pub unsafe fn to_select(builder: LLVMBuilderRef, sum: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        let opcode @ (LLVMAdd | LLVMSub) = LLVMGetInstructionOpcode(sum) else { return None };
        let [left, right] = operands(sum);
        let (other, extension) = match opcode {
            _ if extends_joined_masks(right) => (left, right),
            LLVMAdd if extends_joined_masks(left) => (right, left),
            _ => return None,
        };
        let ([mask], cast) = (operands(extension), LLVMGetInstructionOpcode(extension));
        let all = LLVMConstAllOnes(LLVMTypeOf(mask));
        let step = LLVMBuildCast(builder, cast, all, LLVMTypeOf(sum), UNNAMED);
        let stepped = LLVMBuildBinOp(builder, opcode, other, step, UNNAMED);
        Some(LLVMBuildSelect(builder, mask, stepped, other, UNNAMED))
    }
}

/// A select between masks counts, since it is LLVM's other spelling of `and`.
unsafe fn extends_joined_masks(value: LLVMValueRef) -> bool {
    unsafe {
        let is = |value, opcodes: [LLVMOpcode; 2]| {
            !LLVMIsAInstruction(value).is_null()
                && opcodes.contains(&LLVMGetInstructionOpcode(value))
        };
        if !is(value, [LLVMSExt, LLVMZExt]) {
            return false;
        }
        let [mask] = operands(value);
        is(mask, [LLVMAnd, LLVMSelect]) && matches!(lanes(mask), Some((_, 1)))
    }
}
