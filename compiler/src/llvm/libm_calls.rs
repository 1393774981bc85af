//! Even without fast math, LLVM replaces `pow(x, 0.5)` by a square root and `pow(8, x)` by `exp2(3x)`,
//! and folds functions of `float` in `double`. Each can change the last bit of what libm gives.

use super::Module;
use super::instruction::{called_intrinsic, intrinsic, name_of};
use llvm_sys::{core::*, prelude::*, *};

/// The functions whose result IEEE 754 does not fix, and `remquo`, whose quotient LLVM gets wrong.
const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 hypot \
                       lgamma log log10 log1p log2 pow remquo sin sincos sinh tan tanh tgamma";

/// Hides the meaning of each such call from the optimizer, unless its flags allow other rounding.
pub fn keep(module: &Module) {
    unsafe {
        let intrinsics: Vec<_> =
            INEXACT.split(' ').map(|name| intrinsic(&format!("llvm.{name}"))).collect();
        let is_inexact = |call| match called_intrinsic(call) {
            Some(called) => intrinsics.contains(&called),
            None => calls_by_name(call),
        };
        let may_differ = |call| {
            LLVMCanValueUseFastMathFlags(call) != 0
                && LLVMGetFastMathFlags(call) & (LLVMFastMathAllowReassoc | LLVMFastMathApproxFunc)
                    != 0
        };
        let name = c"nobuiltin";
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes());
        let opaque = LLVMCreateEnumAttribute(LLVMGetModuleContext(module.raw), kind, 0);
        for call in module.instructions() {
            if is_inexact(call) && !may_differ(call) {
                LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, opaque);
            }
        }
    }
}

/// # Safety
///
/// Any live value will do.
unsafe fn calls_by_name(call: LLVMValueRef) -> bool {
    unsafe {
        !LLVMIsACallInst(call).is_null() && {
            let name = name_of(LLVMGetCalledValue(call));
            INEXACT.split(' ').any(|stem| matches!(name.strip_prefix(stem), Some("" | "f")))
        }
    }
}
