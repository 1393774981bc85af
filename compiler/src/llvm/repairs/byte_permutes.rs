//! With VBMI among its features, LLVM never finishes lowering some shuffles. So it is not told of
//! them, and gets their permute of bytes as an assembly statement.

use crate::llvm::instruction::*;
use llvm_sys::{core::*, prelude::*};

pub const INTRINSIC: &str = "llvm.x86.avx512.vpermi2var.qi.512";

pub unsafe fn to_assembly(builder: LLVMBuilderRef, call: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (called_intrinsic(call)? == intrinsic(INTRINSIC)).then_some(())?;
        let mut arguments: [_; 3] = operands(call);
        let signature = LLVMGetCalledFunctionType(call);
        Some(pure_assembly(builder, signature, c"vpermi2b $3, $1, $0", c"=v,v,0,v", &mut arguments))
    }
}
