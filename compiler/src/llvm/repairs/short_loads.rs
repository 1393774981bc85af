//! LLVM's Hexagon back end widens the load of half a register or more to that of a whole one, which
//! may fault. Its optimizer makes such a load of a short copy to the stack.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, prelude::*};

/// Loads only the lines of the first and the last byte, and aligns them.
pub unsafe fn load_lines(
    module: &Module,
    builder: LLVMBuilderRef,
    load: LLVMValueRef,
    register_bytes: u32,
) -> Option<LLVMValueRef> {
    // SAFETY: `load` is a live instruction, and is read as a load only after the test for one.
    unsafe {
        if LLVMIsALoadInst(load).is_null() || LLVMGetAlignment(load) >= register_bytes {
            return None;
        }
        let (count, bits @ (8 | 16 | 32)) = lanes(load)? else { return None };
        let bytes = count * bits / 8;
        if !(register_bytes / 2..register_bytes).contains(&bytes) {
            return None;
        }
        let ([start], word) = (operands(load), module.word());
        let address = LLVMBuildPtrToInt(builder, start, word, UNNAMED);
        let line = |offset| {
            let byte = LLVMBuildAdd(builder, address, constant(word, offset), UNNAMED);
            let line = LLVMBuildAnd(builder, byte, constant(word, !(register_bytes - 1)), UNNAMED);
            let line = LLVMBuildIntToPtr(builder, line, LLVMTypeOf(start), UNNAMED);
            let loaded =
                LLVMBuildLoad2(builder, LLVMVectorType(word, register_bytes / 4), line, UNNAMED);
            LLVMSetAlignment(loaded, register_bytes);
            loaded
        };
        let name = if register_bytes == 128 {
            "llvm.hexagon.V6.valignb.128B"
        } else {
            "llvm.hexagon.V6.valignb"
        };
        let aligned = call(module, builder, name, &[], [line(bytes - 1), line(0), address]);
        let whole = LLVMVectorType(LLVMGetElementType(LLVMTypeOf(load)), register_bytes * 8 / bits);
        let aligned = LLVMBuildBitCast(builder, aligned, whole, UNNAMED);
        let mut first: Vec<_> = (0..count).map(|lane| constant(word, lane)).collect();
        let first = LLVMConstVector(first.as_mut_ptr(), count);
        Some(LLVMBuildShuffleVector(builder, aligned, aligned, first, UNNAMED))
    }
}
