//! AArch64's back end makes `fminnm` or `fmaxnm` of `x < 0 ? x : 0`, and so orders the two zeros.

use crate::llvm::instruction::*;
use llvm_sys::{
    LLVMFastMathNoNaNs, LLVMFastMathNoSignedZeros, LLVMRealPredicate::*, core::*, prelude::*,
};

/// Selects by the opposite test, which holds for equal operands. LLVM leaves such a select alone.
pub unsafe fn invert(builder: LLVMBuilderRef, select: LLVMValueRef) -> Option<LLVMValueRef> {
    unsafe {
        (!LLVMIsASelectInst(select).is_null()).then_some(())?;
        let [test, then, otherwise] = operands(select);
        (!LLVMIsAFCmpInst(test).is_null()).then_some(())?;
        let ([a, b], predicate) = (operands(test), LLVMGetFCmpPredicate(test));
        let opposite = match predicate {
            // Here the maximum of the two zeros is the right one.
            LLVMRealOGT if then == a && otherwise == b && LLVMIsNull(b) != 0 => return None,
            LLVMRealOLT => LLVMRealUGE,
            LLVMRealOGT => LLVMRealULE,
            LLVMRealULT => LLVMRealOGE,
            LLVMRealUGT => LLVMRealOLE,
            _ => return None,
        };
        // Without NaN, it does the same to two variables.
        let is_zero = |it| LLVMIsConstant(it) != 0 && LLVMIsNull(it) != 0;
        let has_no_nan = LLVMGetFastMathFlags(test) & LLVMFastMathNoNaNs != 0;
        let is_extreme = [then, otherwise].iter().any(|&arm| arm == a || arm == b);
        let needs_signs = LLVMGetFastMathFlags(select) & LLVMFastMathNoSignedZeros == 0;
        (is_extreme && (is_zero(a) || is_zero(b) || has_no_nan) && needs_signs).then(|| {
            let test = LLVMBuildFCmp(builder, opposite, a, b, UNNAMED);
            LLVMBuildSelect(builder, test, otherwise, then, UNNAMED)
        })
    }
}
