//! Even without fast math, LLVM replaces `pow(x, 0.5)` by a square root and `pow(8, x)` by `exp2(3x)`,
//! and folds functions of `float` in `double`. Each can change the last bit of what libm gives.

use super::Module;
use super::instruction::{called_intrinsic, intrinsic};
use llvm_sys::{core::*, *};

/// The intrinsics whose result IEEE 754 does not fix.
const INEXACT: &str =
    "acos asin atan atan2 cos cosh exp exp10 exp2 log log10 log2 pow sin sinh tan tanh";

/// Hides the meaning of each such call from the optimizer, unless its flags allow other rounding.
pub fn keep(module: &Module) {
    unsafe {
        let inexact: Vec<_> =
            INEXACT.split(' ').map(|name| intrinsic(&format!("llvm.{name}"))).collect();
        let name = c"nobuiltin";
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes());
        let opaque = LLVMCreateEnumAttribute(LLVMGetModuleContext(module.raw), kind, 0);
        for call in module.instructions() {
            if called_intrinsic(call).is_some_and(|called| inexact.contains(&called))
                && LLVMGetFastMathFlags(call) & (LLVMFastMathAllowReassoc | LLVMFastMathApproxFunc)
                    == 0
            {
                LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, opaque);
            }
        }
    }
}
