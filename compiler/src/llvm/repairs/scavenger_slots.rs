//! LLVM's Hexagon back end gives its register scavenger a slot only in a frame of over 256 bytes. It
//! forgets that the arguments on the stack may be out of an instruction's reach too, and then gives up.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{core::*, target::*};

/// Only an access to a vector has so short a reach, and the first vectors come in registers.
const VECTORS_IN_REGISTERS: u64 = 16;
const LARGE_FRAME: u64 = 264;

/// Enlarges the frame of each function that may get a vector on the stack.
pub fn reserve(module: &Module, vector_bytes: usize) {
    // SAFETY: the functions are those of the live module, and the builder is freed once.
    unsafe {
        let (context, layout) =
            (LLVMGetModuleContext(module.raw), LLVMGetModuleDataLayout(module.raw));
        let builder = LLVMCreateBuilderInContext(context);
        for function in module.functions().filter(|&any| LLVMIsDeclaration(any) == 0) {
            let sizes = list(LLVMGetFirstParam(function), LLVMGetNextParam)
                .map(|argument| LLVMABISizeOfType(layout, LLVMTypeOf(argument)));
            if sizes.sum::<u64>() <= VECTORS_IN_REGISTERS * vector_bytes as u64 {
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
