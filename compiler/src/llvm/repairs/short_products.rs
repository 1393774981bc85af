//! LLVM's x86 back end makes `pmulhw` of any shifted product of 16-bit numbers that is cut to 16 bits.
//! In lanes of more than 32 bits that loses the product's sign, and for a shift of 32 or more, all of it.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

unsafe extern "C" {
    fn polyhexSignificantBits(module: LLVMModuleRef, value: LLVMValueRef) -> u32;
}

/// Computes such a product in 32-bit lanes, and extends it.
pub unsafe fn narrow(
    module: &Module,
    builder: LLVMBuilderRef,
    product: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let (LLVMOpcode::LLVMMul, (count, 33..)) =
            (LLVMGetInstructionOpcode(product), lanes(product)?)
        else {
            return None;
        };
        let factors = operands(product);
        if factors.iter().any(|&factor| polyhexSignificantBits(module.raw, factor) > 16) {
            return None;
        }
        let words = LLVMVectorType(module.word(), count);
        let [a, b] = factors.map(|factor| LLVMBuildTrunc(builder, factor, words, UNNAMED));
        let short = LLVMBuildMul(builder, a, b, UNNAMED);
        Some(LLVMBuildSExt(builder, short, LLVMTypeOf(product), UNNAMED))
    }
}
