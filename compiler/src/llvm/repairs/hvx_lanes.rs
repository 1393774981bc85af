//! Forms that LLVM's optimizer makes out of legal HVX code, and its back end then gets wrong.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, prelude::*, *};

/// `register_bits` is the length of an HVX vector.
pub unsafe fn repair(
    module: &Module,
    builder: LLVMBuilderRef,
    instruction: LLVMValueRef,
    register_bits: u32,
) -> Option<LLVMValueRef> {
    unsafe {
        match LLVMGetInstructionOpcode(instruction) {
            LLVMOpcode::LLVMTrunc => test_low_bits(builder, instruction),
            LLVMOpcode::LLVMInsertElement => {
                hide_bit(module, builder, instruction);
                break_chain(builder, instruction, register_bits)
            }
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
        let ((_, 1), (_, bits @ 9..)) = (lanes(truncation)?, lanes(source)?) else {
            return None;
        };
        let ty = LLVMTypeOf(source);
        let shifted = LLVMBuildShl(builder, source, constant(ty, bits - 1), UNNAMED);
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

/// Of a vector built from extended bits, the back end makes a predicate, and casts that to an
/// integer with the lanes in the wrong places. So each bit passes through an intrinsic.
unsafe fn hide_bit(module: &Module, builder: LLVMBuilderRef, insert: LLVMValueRef) {
    unsafe {
        let [_, value] = operands(insert);
        if LLVMIsAZExtInst(value).is_null() {
            return;
        }
        let [bit] = operands(value);
        if LLVMGetIntTypeWidth(LLVMTypeOf(bit)) == 1 {
            let word =
                [LLVMBuildZExt(builder, bit, module.word(), UNNAMED), constant(module.word(), 1)];
            let word = call(module, builder, "llvm.hexagon.A2.andir", &[], word);
            LLVMSetOperand(
                insert,
                1,
                LLVMBuildIntCast2(builder, word, LLVMTypeOf(value), 0, UNNAMED),
            );
        }
    }
}
