//! An op on two 128-bit values becomes the call of a helper, with an argument on the stack. Hexagon's
//! back end does not tie that store to its call, so one call may get the argument of another.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*, *};

/// Puts the op between assembly statements, which keep their order.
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
            LLVMSetOperand(copy, number, redefine(module, builder, LLVMGetOperand(op, number)));
        }
        LLVMInsertIntoBuilder(builder, copy);
        let mut halves = halves(module, builder, copy);
        let (void, mut types) = (
            LLVMVoidTypeInContext(LLVMGetModuleContext(module.raw)),
            halves.map(|half| LLVMTypeOf(half)),
        );
        assembly(
            builder,
            LLVMFunctionType(void, types.as_mut_ptr(), 2, 0),
            c" ",
            c"r,r",
            &mut halves,
        );
        Some(copy)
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

/// The low and the high 64 bits of a scalar of up to 128.
unsafe fn halves(
    module: &Module,
    builder: LLVMBuilderRef,
    value: LLVMValueRef,
) -> [LLVMValueRef; 2] {
    unsafe {
        let context = LLVMGetModuleContext(module.raw);
        let whole = LLVMInt128TypeInContext(context);
        let bits = LLVMBuildZExtOrBitCast(builder, value, whole, UNNAMED);
        [bits, LLVMBuildLShr(builder, bits, constant(whole, 64), UNNAMED)]
            .map(|part| LLVMBuildTrunc(builder, part, LLVMInt64TypeInContext(context), UNNAMED))
    }
}

/// The same value, as the result of statements with side effects.
unsafe fn redefine(module: &Module, builder: LLVMBuilderRef, value: LLVMValueRef) -> LLVMValueRef {
    unsafe {
        let whole = LLVMInt128TypeInContext(LLVMGetModuleContext(module.raw));
        let [low, high] = halves(module, builder, value).map(|half| {
            let mut ty = LLVMTypeOf(half);
            let signature = LLVMFunctionType(ty, &mut ty, 1, 0);
            let half = assembly(builder, signature, c" ", c"=r,0", &mut [half]);
            LLVMBuildZExt(builder, half, whole, UNNAMED)
        });
        let high = LLVMBuildShl(builder, high, constant(whole, 64), UNNAMED);
        let bits = LLVMBuildOr(builder, low, high, UNNAMED);
        LLVMBuildTruncOrBitCast(builder, bits, LLVMTypeOf(value), UNNAMED)
    }
}
