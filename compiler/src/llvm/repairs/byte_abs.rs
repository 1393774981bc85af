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
    abs: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        if called_intrinsic(abs)? != intrinsic("llvm.abs") || lanes(abs)?.1 > 8 {
            return None;
        }
        let [value] = operands(abs);
        let both = [value, LLVMBuildNeg(builder, value, UNNAMED)];
        Some(call(module, builder, "llvm.smax", &[LLVMTypeOf(abs)], both))
    }
}
