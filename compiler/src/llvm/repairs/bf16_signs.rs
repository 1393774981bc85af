//! If only the sign is wanted of a `bf16`'s bits, LLVM's x86 back end may take it from the wrong place.

use crate::llvm::instruction::*;
use llvm_sys::{LLVMOpcode, LLVMTypeKind, core::*, prelude::*};

/// Hides where the bits come from.
pub unsafe fn hide(builder: LLVMBuilderRef, cast: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetInstructionOpcode(cast) == LLVMOpcode::LLVMBitCast).then_some(())?;
        let [float] = operands(cast);
        let kinds = [float, cast].map(|value| LLVMGetTypeKind(LLVMTypeOf(value)));
        (kinds == [LLVMTypeKind::LLVMBFloatTypeKind, LLVMTypeKind::LLVMIntegerTypeKind])
            .then(|| hidden(builder, LLVMBuildBitCast(builder, float, LLVMTypeOf(cast), UNNAMED)))
    }
}
