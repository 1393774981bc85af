//! The functions of `glue/`.

use llvm_sys::prelude::*;
use std::ffi::{c_char, c_void};

/// A block's relatives, or null. `header` is that of its innermost loop.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BlockFacts {
    pub block: LLVMBasicBlockRef,
    pub dominator: LLVMBasicBlockRef,
    pub post_dominator: LLVMBasicBlockRef,
    pub header: LLVMBasicBlockRef,
    pub outer_header: LLVMBasicBlockRef,
}

unsafe extern "C" {
    pub fn polyhexIsCopyable(function: LLVMValueRef) -> bool;
    pub fn polyhexCopyFunction(function: LLVMValueRef) -> LLVMValueRef;
    pub fn polyhexReplaceFunction(original: LLVMValueRef, copy: LLVMValueRef);
    pub fn polyhexInlineCall(call: LLVMValueRef) -> bool;
    pub fn polyhexDescribeBlocks(
        function: LLVMValueRef,
        report: unsafe extern "C" fn(*mut c_void, &BlockFacts),
        to: *mut c_void,
    ) -> bool;
    pub fn polyhexUnrollLoop(header: LLVMBasicBlockRef, trips: u32, instructions: usize) -> bool;
    pub fn polyhexSplitIntoFields(instruction: LLVMValueRef, most_bytes: u64);
    pub fn polyhexUnfuse(call: LLVMValueRef);
    pub fn polyhexSpareWrappingLoops(function: LLVMValueRef) -> bool;
    pub fn polyhexSplitBefore(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn polyhexLocation(instruction: LLVMValueRef) -> LLVMMetadataRef;
    pub fn polyhexHasLoopProperty(branch: LLVMValueRef, prefix: *const c_char) -> bool;
    pub fn polyhexTouchesNothing(instruction: LLVMValueRef) -> bool;
    pub fn polyhexHoist(instruction: LLVMValueRef, place: LLVMValueRef) -> bool;
    pub fn polyhexCallsLibrary(call: LLVMValueRef) -> bool;
    pub fn polyhexIsNeverNegative(value: LLVMValueRef, place: LLVMValueRef) -> bool;
    pub fn polyhexVariableBytes(value: LLVMValueRef) -> u64;
    pub fn polyhexDereferenceableBytes(value: LLVMValueRef) -> u64;
    pub fn polyhexKnownAlignment(pointer: LLVMValueRef, place: LLVMValueRef) -> u64;
    pub fn polyhexLoadConstant(global: LLVMValueRef, offset: u64, bytes: u32) -> LLVMValueRef;
    pub fn polyhexDescribeAccesses(
        function: LLVMValueRef,
        report: unsafe extern "C" fn(*mut c_void, u32, LLVMValueRef, i64),
        to: *mut c_void,
    );
}
