//! Every back end converts an integer to `bf16`, and fuses a `bf16` multiply-add, by way of the nearest
//! `f32`, and so rounds twice. An `f32` that is cut toward zero, and made odd if it lost anything,
//! rounds as the exact value would.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode::*, LLVMRealPredicate::*, core::*, prelude::*, *};

const SINGLE_PRECISION: u32 = 24;

pub unsafe fn round_once(
    module: &Module,
    builder: LLVMBuilderRef,
    instruction: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let narrow = LLVMTypeOf(instruction);
        is_bf16(narrow).then_some(())?;
        let single = with_element(narrow, LLVMFloatTypeInContext(LLVMGetTypeContext(narrow)));
        let odd = match LLVMGetInstructionOpcode(instruction) {
            LLVMSIToFP | LLVMUIToFP => convert(module, builder, instruction, single)?,
            _ if called_intrinsic(instruction)? == intrinsic("llvm.fma") => {
                fuse(module, builder, instruction, single)?
            }
            _ => return None,
        };
        Some(LLVMBuildFPTrunc(builder, odd, narrow, UNNAMED))
    }
}

unsafe fn convert(
    module: &Module,
    builder: LLVMBuilderRef,
    conversion: LLVMValueRef,
    single: LLVMTypeRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let ([value], cast) = (operands(conversion), LLVMGetInstructionOpcode(conversion));
        let ty = LLVMTypeOf(value);
        (LLVMGetIntTypeWidth(element(ty)) > SINGLE_PRECISION).then_some(())?;
        let op = |opcode, left, right| LLVMBuildBinOp(builder, opcode, left, right, UNNAMED);
        let no_poison = LLVMConstNull(LLVMInt1TypeInContext(LLVMGetTypeContext(ty)));
        let unary = |name, of| call(module, builder, name, &[ty], [of, no_poison]);
        let size = if cast == LLVMSIToFP { unary("llvm.abs", value) } else { value };
        let zeros = unary("llvm.ctlz", op(LLVMOr, size, constant(ty, 1)));
        let lost =
            op(LLVMLShr, op(LLVMLShr, LLVMConstAllOnes(ty), zeros), constant(ty, SINGLE_PRECISION));
        // The sum carries into the lowest bit that is kept. Of a negative number's two neighbours too,
        // this gives the odd one.
        let sticky = op(LLVMOr, value, op(LLVMAdd, op(LLVMAnd, value, lost), lost));
        let exact = op(LLVMAnd, sticky, LLVMBuildNot(builder, lost, UNNAMED));
        Some(LLVMBuildCast(builder, cast, exact, single, UNNAMED))
    }
}

unsafe fn fuse(
    module: &Module,
    builder: LLVMBuilderRef,
    fma: LLVMValueRef,
    single: LLVMTypeRef,
) -> Option<LLVMValueRef> {
    unsafe {
        (LLVMGetFastMathFlags(fma) & LLVMFastMathAllowReassoc == 0).then_some(())?;
        let double = with_element(single, LLVMDoubleTypeInContext(LLVMGetTypeContext(single)));
        let word = with_element(single, module.word());
        let op = |opcode, left, right| LLVMBuildBinOp(builder, opcode, left, right, UNNAMED);
        let cast = |opcode, value, to| LLVMBuildCast(builder, opcode, value, to, UNNAMED);
        let test =
            |test, value| LLVMBuildFCmp(builder, test, value, LLVMConstNull(double), UNNAMED);
        let [x, y, z] = operands(fma).map(|operand| cast(LLVMFPExt, operand, double));
        // The product is exact, and Knuth's two-sum gives the error of the sum.
        let product = op(LLVMFMul, x, y);
        let sum = op(LLVMFAdd, product, z);
        let of_z = op(LLVMFSub, sum, product);
        let of_product = op(LLVMFSub, sum, of_z);
        let error = op(LLVMFAdd, op(LLVMFSub, product, of_product), op(LLVMFSub, z, of_z));
        let nearest = cast(LLVMFPTrunc, sum, single);
        let lost = op(LLVMFAdd, op(LLVMFSub, sum, cast(LLVMFPExt, nearest, double)), error);
        let inexact = test(LLVMRealONE, lost);
        let grew =
            op(LLVMAnd, inexact, op(LLVMXor, test(LLVMRealOLT, lost), test(LLVMRealOLT, sum)));
        let cut = op(LLVMSub, cast(LLVMBitCast, nearest, word), cast(LLVMZExt, grew, word));
        Some(cast(LLVMBitCast, op(LLVMOr, cut, cast(LLVMZExt, inexact, word)), single))
    }
}
