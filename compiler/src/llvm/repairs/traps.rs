//! LLVM's Hexagon back end traps by a faulting load into `r27:26`, which it does not save. Once that
//! load is predicated, the scheduler takes the pair for free, and the caller loses its values.

use crate::llvm::instruction::{assembly, called_intrinsic, intrinsic};
use llvm_sys::{core::*, prelude::*};
use std::ptr;

/// The same load, into registers that belong to the callee.
pub unsafe fn to_assembly(builder: LLVMBuilderRef, call: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (called_intrinsic(call)? == intrinsic("llvm.trap")).then(|| {
            let signature = LLVMFunctionType(LLVMTypeOf(call), ptr::null_mut(), 0, 0);
            assembly(builder, signature, c"r1:0 = memd(##0xbadc0fee)", c"~{r0},~{r1}", &mut [])
        })
    }
}
