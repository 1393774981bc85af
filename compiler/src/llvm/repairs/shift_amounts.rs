//! Hexagon's back end drops whatever reduces a rotation's amount to the width, and then rotates by
//! a shift that needs it reduced. It also makes rotations of shifts, as in `x & ~(1 << n)`.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*};

/// Reduces each variable amount with an intrinsic, which the back end cannot drop.
pub unsafe fn pin(
    module: &Module,
    builder: LLVMBuilderRef,
    shift: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let funnels = ["llvm.fshl", "llvm.fshr"].map(|name| Some(intrinsic(name)));
        let position = match LLVMGetInstructionOpcode(shift) {
            LLVMShl | LLVMLShr | LLVMAShr if may_rotate(shift) => 1,
            _ if funnels.contains(&called_intrinsic(shift)) => 2,
            _ => return None,
        };
        let (amount, ty) = (LLVMGetOperand(shift, position), LLVMTypeOf(shift));
        if lanes(shift).is_some() || LLVMIsConstant(amount) != 0 {
            return None;
        }
        let bits = Some(LLVMGetIntTypeWidth(ty)).filter(|bits| bits.is_power_of_two())?;
        let word = LLVMBuildIntCast2(builder, amount, module.word(), 0, UNNAMED);
        let mask = LLVMConstInt(module.word(), (bits - 1).into(), 0);
        let reduced = call(module, builder, "llvm.hexagon.A2.andir", &[], [word, mask]);
        LLVMSetOperand(shift, position, LLVMBuildIntCast2(builder, reduced, ty, 0, UNNAMED));
        None
    }
}

/// Whether the shift is joined with another value, or inverted.
unsafe fn may_rotate(shift: LLVMValueRef) -> bool {
    unsafe {
        let uses = list(LLVMGetFirstUse(shift), LLVMGetNextUse);
        uses.map(|found| LLVMGetInstructionOpcode(LLVMGetUser(found))).any(|user| {
            matches!(user, LLVMOr | LLVMXor | LLVMAdd | LLVMSub | LLVMAnd | LLVMTrunc | LLVMFreeze)
        })
    }
}
