//! Reading and building LLVM's instructions.

use llvm_sys::{LLVMInlineAsmDialect, LLVMTypeKind, core::*, prelude::*};
use std::{array, ffi::c_char};

pub const UNNAMED: *const c_char = c"".as_ptr();

pub unsafe fn operands<const N: usize>(instruction: LLVMValueRef) -> [LLVMValueRef; N] {
    array::from_fn(|number| unsafe { LLVMGetOperand(instruction, number as u32) })
}

/// The number and the width of the lanes of a vector of integers.
pub unsafe fn lanes(value: LLVMValueRef) -> Option<(u32, u32)> {
    unsafe {
        let ty = LLVMTypeOf(value);
        let element = (LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind)
            .then(|| LLVMGetElementType(ty))?;
        (LLVMGetTypeKind(element) == LLVMTypeKind::LLVMIntegerTypeKind)
            .then(|| (LLVMGetVectorSize(ty), LLVMGetIntTypeWidth(element)))
    }
}

pub fn intrinsic(name: &str) -> u32 {
    unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) }
}

pub unsafe fn called_intrinsic(instruction: LLVMValueRef) -> Option<u32> {
    unsafe {
        (!LLVMIsAIntrinsicInst(instruction).is_null())
            .then(|| LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)))
    }
}

/// `vector` after an empty assembly statement, which the back end cannot look through.
pub unsafe fn hidden(builder: LLVMBuilderRef, mut vector: LLVMValueRef) -> LLVMValueRef {
    unsafe {
        let mut ty = LLVMTypeOf(vector);
        let (signature, tied) = (LLVMFunctionType(ty, &mut ty, 1, 0), c"=v,0");
        let statement = LLVMGetInlineAsm(
            signature,
            c"".as_ptr(),
            0,
            tied.as_ptr(),
            tied.count_bytes(),
            0,
            0,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0,
        );
        LLVMBuildCall2(builder, signature, statement, &mut vector, 1, UNNAMED)
    }
}
