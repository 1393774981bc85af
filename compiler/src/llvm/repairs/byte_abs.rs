//! Before v65 HVX has no absolute value of bytes, and LLVM gets it wrong: for v60 it computes
//! something else, and for v62 it emits the later instruction.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, prelude::*};

/// The first HVX version that has `vabs` of bytes.
pub const FIRST_VERSION: u32 = 65;

/// Makes `smax(x, -x)` of the `llvm.abs` of a vector of bytes.
pub unsafe fn expand(
    module: &Module,
    builder: LLVMBuilderRef,
    call: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        if called_intrinsic(call)? != intrinsic("llvm.abs") || lanes(call)?.1 > 8 {
            return None;
        }
        let ([value], mut ty) = (operands(call), LLVMTypeOf(call));
        let maximum = LLVMGetIntrinsicDeclaration(module.raw, intrinsic("llvm.smax"), &mut ty, 1);
        let mut both = [value, LLVMBuildNeg(builder, value, UNNAMED)];
        let signature = LLVMGlobalGetValueType(maximum);
        Some(LLVMBuildCall2(builder, signature, maximum, both.as_mut_ptr(), 2, UNNAMED))
    }
}
