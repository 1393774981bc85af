//! In a function whose stack grows at run time, LLVM's Hexagon back end aligns the base of the spill
//! slots before it knows that it will spill a vector. The vector then overwrites its neighbours.

use crate::llvm::Module;
use llvm_sys::{core::*, *};
use std::collections::HashSet;

/// Gives each such function a frame that is aligned for vectors from the start.
pub fn align(module: &Module, vector_bytes: usize) {
    // SAFETY: the instructions are those of the live module, and each lies in a function.
    unsafe {
        let name = c"alignstack";
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes());
        let aligned =
            LLVMCreateEnumAttribute(LLVMGetModuleContext(module.raw), kind, vector_bytes as u64);
        let mut done = HashSet::new();
        for alloca in
            module.instructions().into_iter().filter(|&any| !LLVMIsAAllocaInst(any).is_null())
        {
            let block = LLVMGetInstructionParent(alloca);
            let function = LLVMGetBasicBlockParent(block);
            let is_static = block == LLVMGetEntryBasicBlock(function)
                && LLVMIsConstant(LLVMGetOperand(alloca, 0)) != 0;
            if !is_static && done.insert(function) {
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, aligned);
            }
        }
    }
}
