//! LLVM's Hexagon back end gives its register scavenger a slot only in a frame of over 256 bytes. It
//! forgets that the arguments on the stack may be out of an instruction's reach too, and then gives up.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, target::*};

/// Six registers, and the stack that the shortest offsets reach, less the frame's linkage.
const BYTES_IN_REACH: u64 = 24 + 56;
const LARGE_FRAME: u64 = 264;

/// Enlarges the frame of each function whose arguments take more than that.
pub fn reserve(module: &Module) {
    // SAFETY: the functions are those of the live module, and the builder is freed once.
    unsafe {
        let (context, layout) =
            (LLVMGetModuleContext(module.raw), LLVMGetModuleDataLayout(module.raw));
        let builder = LLVMCreateBuilderInContext(context);
        for function in module.functions().filter(|&any| LLVMIsDeclaration(any) == 0) {
            let sizes = list(LLVMGetFirstParam(function), LLVMGetNextParam)
                .map(|argument| LLVMABISizeOfType(layout, LLVMTypeOf(argument)));
            if sizes.sum::<u64>() <= BYTES_IN_REACH {
                continue;
            }
            let entry = LLVMGetEntryBasicBlock(function);
            LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(entry));
            let byte = LLVMInt8TypeInContext(context);
            let padding = LLVMBuildAlloca(builder, LLVMArrayType2(byte, LARGE_FRAME), UNNAMED);
            LLVMSetVolatile(LLVMBuildStore(builder, LLVMConstNull(byte), padding), 1);
        }
        LLVMDisposeBuilder(builder);
    }
}
