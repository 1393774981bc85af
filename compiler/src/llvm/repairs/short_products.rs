//! LLVM's x86 back end makes `pmulhw` of any shifted product of 16-bit numbers that is cut to 16 bits.
//! In lanes of more than 32 bits that loses the product's sign, and for a shift of 32 or more, all of it.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode::*, core::*, prelude::*};

/// Puts a fence, which costs no instruction, between a product in such lanes and its shift. It does
/// so whatever the factors, since the back end may know more about their size than the IR shows.
pub unsafe fn fence(
    module: &Module,
    builder: LLVMBuilderRef,
    shift: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let (LLVMLShr | LLVMAShr, (count, bits @ 33..)) =
            (LLVMGetInstructionOpcode(shift), lanes(shift)?)
        else {
            return None;
        };
        let [product] = operands(shift);
        is_product(product).then_some(())?;
        // Only floats have a fence.
        let (context, words) = (LLVMGetTypeContext(module.word()), bits.div_ceil(64));
        let whole = LLVMVectorType(LLVMIntTypeInContext(context, 64 * words), count);
        let floats = LLVMVectorType(LLVMDoubleTypeInContext(context), count * words);
        let wide = LLVMBuildZExtOrBitCast(builder, product, whole, UNNAMED);
        let open = LLVMBuildBitCast(builder, wide, floats, UNNAMED);
        let fenced = call(module, builder, "llvm.arithmetic.fence", &[floats], [open]);
        let wide = LLVMBuildBitCast(builder, fenced, whole, UNNAMED);
        let hidden = LLVMBuildTruncOrBitCast(builder, wide, LLVMTypeOf(shift), UNNAMED);
        LLVMSetOperand(shift, 0, hidden);
        None
    }
}

/// Also behind what the back end may fold away.
unsafe fn is_product(value: LLVMValueRef) -> bool {
    unsafe {
        !LLVMIsAInstruction(value).is_null()
            && match LLVMGetInstructionOpcode(value) {
                LLVMMul => true,
                LLVMFreeze | LLVMTrunc | LLVMAnd | LLVMShl | LLVMShuffleVector => {
                    is_product(LLVMGetOperand(value, 0))
                }
                _ => false,
            }
    }
}
