//! Without AVX-512, x86's back end makes a mask of an integer by a broadcast, and then picks the wrong
//! bytes unless the integer has the width of a register. With it, a cast from halves has no instruction.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, prelude::*, *};

/// Gives each lane the byte that holds its bit, and tests that bit.
pub unsafe fn test_bits(
    module: &Module,
    builder: LLVMBuilderRef,
    cast: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(cast) == LLVMOpcode::LLVMBitCast).then_some(())?;
        let ([source], (count @ 9.., 1)) = (operands(cast), lanes(cast)?) else { return None };
        let from = LLVMGetTypeKind(element(LLVMTypeOf(source)));
        if matches!(count, 16 | 32 | 64) && from == LLVMTypeKind::LLVMIntegerTypeKind {
            return None;
        }
        let integer = |bits| LLVMIntTypeInContext(LLVMGetModuleContext(module.raw), bits);
        let bits = LLVMBuildBitCast(builder, source, integer(count), UNNAMED);
        let padded =
            LLVMBuildZExtOrBitCast(builder, bits, integer(count.next_multiple_of(8)), UNNAMED);
        let packed = LLVMVectorType(integer(8), count.div_ceil(8));
        let bytes = LLVMBuildBitCast(builder, padded, packed, UNNAMED);

        let by_lane = |ty, value: fn(u32) -> u32| {
            let mut all: Vec<_> = (0..count).map(|lane| constant(ty, value(lane))).collect();
            LLVMConstVector(all.as_mut_ptr(), count)
        };
        let places = by_lane(module.word(), |lane| lane / 8);
        let spread = LLVMBuildShuffleVector(builder, bytes, bytes, places, UNNAMED);
        let own =
            LLVMBuildAnd(builder, spread, by_lane(integer(8), |lane| 1 << (lane % 8)), UNNAMED);
        let zeros = LLVMConstNull(LLVMTypeOf(own));
        Some(LLVMBuildICmp(builder, LLVMIntPredicate::LLVMIntNE, own, zeros, UNNAMED))
    }
}
