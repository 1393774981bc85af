//! Forms that LLVM's optimizer makes out of legal HVX code, and its back end then gets wrong.

use crate::llvm::instruction::*;
use llvm_sys::{core::*, prelude::*, *};

/// `register_bits` is the length of an HVX vector.
pub unsafe fn repair(
    builder: LLVMBuilderRef,
    instruction: LLVMValueRef,
    register_bits: u32,
) -> Option<LLVMValueRef> {
    unsafe {
        match LLVMGetInstructionOpcode(instruction) {
            LLVMOpcode::LLVMTrunc => test_low_bits(builder, instruction),
            LLVMOpcode::LLVMInsertElement => break_chain(builder, instruction, register_bits),
            LLVMOpcode::LLVMSelect => blend_masks(builder, instruction),
            _ => None,
        }
    }
}

/// A truncation to `i1` would take the lowest bit of each byte, not of each lane. It becomes a
/// shift and a test of the sign.
unsafe fn test_low_bits(builder: LLVMBuilderRef, truncation: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        let [source] = operands(truncation);
        let ((_, 1), (count, bits @ 9..)) = (lanes(truncation)?, lanes(source)?) else {
            return None;
        };
        let ty = LLVMTypeOf(source);
        let amount = LLVMConstInt(LLVMGetElementType(ty), (bits - 1).into(), 0);
        let amounts = LLVMConstVector(vec![amount; count as usize].as_mut_ptr(), count);
        let shifted = LLVMBuildShl(builder, source, amounts, UNNAMED);
        Some(LLVMBuildICmp(
            builder,
            LLVMIntPredicate::LLVMIntSLT,
            shifted,
            LLVMConstNull(ty),
            UNNAMED,
        ))
    }
}

/// No instruction selects between two masks lane by lane. The back end makes logic of such a select
/// only if one of them is all false or all true.
unsafe fn blend_masks(builder: LLVMBuilderRef, select: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        let [condition, yes, no] = operands(select);
        let (_, (_, 1)) = (lanes(condition)?, lanes(select)?) else { return None };
        let uniform = [LLVMConstNull, LLVMConstAllOnes].map(|make| make(LLVMTypeOf(select)));
        if uniform.contains(&yes) || uniform.contains(&no) {
            return None;
        }
        // A lane that is not selected may be poison.
        let [yes, no] = [(condition, yes), (LLVMBuildNot(builder, condition, UNNAMED), no)].map(
            |(chosen, mask)| {
                LLVMBuildAnd(builder, chosen, LLVMBuildFreeze(builder, mask, UNNAMED), UNNAMED)
            },
        );
        Some(LLVMBuildOr(builder, yes, no, UNNAMED))
    }
}

/// Building a register of bytes or halfwords from a chain of inserts, the back end splats only a
/// part of its most frequent word. So it must not see the chain.
unsafe fn break_chain(
    builder: LLVMBuilderRef,
    insert: LLVMValueRef,
    register_bits: u32,
) -> Option<LLVMValueRef> {
    unsafe {
        let [vector, value, lane] = operands(insert);
        let (count, bits @ (8 | 16)) = lanes(insert)? else { return None };
        (count * bits == register_bits && !LLVMIsAInsertElementInst(vector).is_null())
            .then(|| LLVMBuildInsertElement(builder, hidden(builder, vector), value, lane, UNNAMED))
    }
}
