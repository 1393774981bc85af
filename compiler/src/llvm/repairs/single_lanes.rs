//! LLVM's x86 back end makes a scalar store of a masked store that has one lane. If the value was
//! truncated, it stores the whole wide lane, over the next elements.

use crate::llvm::{Module, instruction::*};
use itertools::Itertools;
use llvm_sys::{core::*, prelude::*};

/// Makes the scalar store first.
pub unsafe fn store_as_scalar(
    module: &Module,
    builder: LLVMBuilderRef,
    call: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        if called_intrinsic(call)? != intrinsic("llvm.masked.store") {
            return None;
        }
        let [vector, start, mask] = operands(call);
        // Other lanes do not lie in memory as an array's elements do.
        let (_, 8 | 16 | 32 | 64) = lanes(vector)? else { return None };
        let mut lane = LLVMConstInt(module.word(), only_lane(mask)?.into(), 0);
        let value = LLVMBuildExtractElement(builder, vector, lane, UNNAMED);
        let address = LLVMBuildGEP2(builder, LLVMTypeOf(value), start, &mut lane, 1, UNNAMED);
        let store = LLVMBuildStore(builder, value, address);
        LLVMSetAlignment(store, 1);
        Some(store)
    }
}

/// The lane that a constant mask enables, if there is exactly one.
unsafe fn only_lane(mask: LLVMValueRef) -> Option<u32> {
    unsafe {
        if LLVMIsConstant(mask) == 0 {
            return None;
        }
        let may_be_set = |&lane: &u32| {
            let bit = LLVMGetAggregateElement(mask, lane);
            bit.is_null() || (LLVMIsNull(bit) == 0 && LLVMIsUndef(bit) == 0)
        };
        let lane =
            (0..LLVMGetVectorSize(LLVMTypeOf(mask))).filter(may_be_set).exactly_one().ok()?;
        let bit = LLVMGetAggregateElement(mask, lane);
        (!bit.is_null() && !LLVMIsAConstantInt(bit).is_null()).then_some(lane)
    }
}
