//! Of a shifted product of two sign-extended bits, Hexagon's back end makes the high half of a product of
//! `i1`, which it cannot select.

use crate::llvm::instruction::*;
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

/// Makes `zext(a & b)` of `sext(a) * sext(b)`.
pub unsafe fn to_logic(builder: LLVMBuilderRef, product: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(product) == LLVMOpcode::LLVMMul).then_some(())?;
        let [a, b] = operands(product).map(|factor| {
            let bit = (!LLVMIsASExtInst(factor).is_null()).then(|| LLVMGetOperand(factor, 0))?;
            (LLVMGetIntTypeWidth(element(LLVMTypeOf(bit))) == 1).then_some(bit)
        });
        let both = LLVMBuildAnd(builder, a?, b?, UNNAMED);
        Some(LLVMBuildZExt(builder, both, LLVMTypeOf(product), UNNAMED))
    }
}
