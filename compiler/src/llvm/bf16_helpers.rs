//! Gives an x86 object that computes in `bf16` the helpers that an older libgcc lacks.

use super::{Module, instruction::is_bf16};
use llvm_sys::{core::*, ir_reader::*, linker::LLVMLinkModules2};
use std::ptr;

const HELPERS: &str = include_str!("bf16_helpers.ll");

pub fn add(module: &Module) {
    // SAFETY: parsing only borrows the text, and linking consumes the parsed module.
    unsafe {
        if !module.instructions().into_iter().any(|value| is_bf16(LLVMTypeOf(value))) {
            return;
        }
        let (start, name) = (HELPERS.as_ptr().cast(), c"bf16".as_ptr());
        let text = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, HELPERS.len(), name);
        let (mut helpers, mut message) = (ptr::null_mut(), ptr::null_mut());
        let context = LLVMGetModuleContext(module.raw);
        let failed = LLVMParseIRInContext2(context, text, &mut helpers, &mut message);
        LLVMDisposeMemoryBuffer(text);
        assert!(failed == 0, "bf16_helpers.ll is not LLVM IR");
        LLVMSetDataLayout(helpers, LLVMGetDataLayoutStr(module.raw));
        LLVMLinkModules2(module.raw, helpers);
    }
}
