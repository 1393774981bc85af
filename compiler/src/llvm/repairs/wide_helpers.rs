//! An op on two 128-bit values becomes the call of a helper, with an argument on the stack. Hexagon's
//! back end does not tie that store to its call, so one call may get the argument of another.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*, *};

/// Passes the operands and the result through assembly statements, which keep their order.
pub unsafe fn order(
    module: &Module,
    builder: LLVMBuilderRef,
    op: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let may_call = matches!(
            LLVMGetInstructionOpcode(op),
            LLVMUDiv
                | LLVMSDiv
                | LLVMURem
                | LLVMSRem
                | LLVMFAdd
                | LLVMFSub
                | LLVMFMul
                | LLVMFDiv
                | LLVMFRem
                | LLVMFCmp
        ) || called_intrinsic(op).is_some() && is_quad(LLVMTypeOf(op));
        let count = LLVMGetNumOperands(op) as u32;
        let is_wide = |&number: &u32| is_wide(LLVMTypeOf(LLVMGetOperand(op, number)));
        let wide: Vec<_> = (0..count).filter(|_| may_call).filter(is_wide).collect();
        if wide.is_empty() {
            return None;
        }
        let copy = LLVMInstructionClone(op);
        for number in wide {
            LLVMSetOperand(copy, number, fence(module, builder, LLVMGetOperand(op, number)));
        }
        LLVMInsertIntoBuilder(builder, copy);
        Some(fence(module, builder, copy))
    }
}

unsafe fn is_quad(ty: LLVMTypeRef) -> bool {
    unsafe { LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMFP128TypeKind }
}

/// The back end expands the division of still wider integers in line.
unsafe fn is_wide(ty: LLVMTypeRef) -> bool {
    unsafe {
        let is_integer = LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMIntegerTypeKind;
        is_quad(ty) || is_integer && matches!(LLVMGetIntTypeWidth(ty), 65..=128)
    }
}

/// A scalar of up to 128 bits, after each of its halves has been through a statement with side effects.
unsafe fn fence(module: &Module, builder: LLVMBuilderRef, value: LLVMValueRef) -> LLVMValueRef {
    unsafe {
        let context = LLVMGetModuleContext(module.raw);
        let (whole, mut half) = (LLVMInt128TypeInContext(context), LLVMInt64TypeInContext(context));
        let signature = LLVMFunctionType(half, &mut half, 1, 0);
        let bits = LLVMBuildZExtOrBitCast(builder, value, whole, UNNAMED);
        let [low, high] = [0, 64].map(|place| {
            let place = constant(whole, place);
            let part = LLVMBuildLShr(builder, bits, place, UNNAMED);
            let part = LLVMBuildTrunc(builder, part, half, UNNAMED);
            let part = assembly(builder, signature, c" ", c"=r,0", &mut [part]);
            LLVMBuildShl(builder, LLVMBuildZExt(builder, part, whole, UNNAMED), place, UNNAMED)
        });
        let bits = LLVMBuildOr(builder, low, high, UNNAMED);
        LLVMBuildTruncOrBitCast(builder, bits, LLVMTypeOf(value), UNNAMED)
    }
}
