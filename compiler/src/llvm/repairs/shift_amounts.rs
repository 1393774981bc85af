//! Hexagon's back end drops whatever reduces a rotation's amount to the width, and then rotates by
//! a shift that needs it reduced. It also makes rotations of shifts, as in `x & ~(1 << n)`.
//!
//! A shift of over 64 bits becomes funnel shifts. If its amount is an extended bit, the back end makes
//! one of them a shift by a constant zero, for which it picks the wrong half.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*};

/// The bits of the shortest HVX register.
const SHORT_VECTOR: u32 = 512;

/// Makes plain shifts of a funnel shift that the back end would widen to a word: one of an odd
/// width, or of a short vector.
pub unsafe fn expand_odd_funnel(
    builder: LLVMBuilderRef,
    funnel: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let called = called_intrinsic(funnel)?;
        let is_left =
            ["llvm.fshr", "llvm.fshl"].iter().position(|name| intrinsic(name) == called)? == 1;
        let ([high, low, amount], ty) = (operands(funnel), LLVMTypeOf(funnel));
        let bits = match lanes(funnel) {
            Some((count, bits)) => {
                Some(bits).filter(|bits| count * bits < SHORT_VECTOR || !bits.is_power_of_two())
            }
            None => Some(LLVMGetIntTypeWidth(ty)).filter(|bits| !bits.is_power_of_two()),
        };
        let bits = bits.filter(|&bits| bits > 1 && LLVMIsConstant(amount) == 0)?;
        let op = |opcode, left, right| LLVMBuildBinOp(builder, opcode, left, right, UNNAMED);
        let by = op(LLVMURem, amount, constant(ty, bits));
        // In two steps, since the other half moves by the whole width if the amount is zero.
        let rest = |opcode, half| {
            op(opcode, op(opcode, half, constant(ty, 1)), op(LLVMSub, constant(ty, bits - 1), by))
        };
        Some(match is_left {
            true => op(LLVMOr, op(LLVMShl, high, by), rest(LLVMLShr, low)),
            false => op(LLVMOr, rest(LLVMShl, high), op(LLVMLShr, low, by)),
        })
    }
}

/// Reduces each variable amount with an intrinsic, which the back end cannot drop.
pub unsafe fn pin(
    module: &Module,
    builder: LLVMBuilderRef,
    shift: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let funnels = ["llvm.fshl", "llvm.fshr"].map(|name| Some(intrinsic(name)));
        let is_wide = || lanes(shift).is_none() && LLVMGetIntTypeWidth(LLVMTypeOf(shift)) > 64;
        let position = match LLVMGetInstructionOpcode(shift) {
            LLVMShl | LLVMLShr | LLVMAShr if may_rotate(shift) || is_wide() => 1,
            _ if funnels.contains(&called_intrinsic(shift)) => 2,
            _ => return None,
        };
        let (amount, ty) = (LLVMGetOperand(shift, position), LLVMTypeOf(shift));
        if lanes(shift).is_some() || LLVMIsConstant(amount) != 0 {
            return None;
        }
        let bits = Some(LLVMGetIntTypeWidth(ty))
            .filter(|bits| bits.is_power_of_two() || position == 1 && is_wide())?;
        let word = LLVMBuildIntCast2(builder, amount, module.word(), 0, UNNAMED);
        let mask = constant(module.word(), bits.next_power_of_two() - 1);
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
