//! Reading and building LLVM's instructions.
//!
//! Every value, type and builder that is passed here must be live, and all of one module. LLVM checks
//! no kinds and no types, so each function names what else it needs.

use super::Module;
use llvm_sys::{LLVMInlineAsmDialect, LLVMTypeKind, core::*, prelude::*};
use std::{
    array,
    ffi::{CStr, c_char},
    iter, slice,
};

pub const UNNAMED: *const c_char = c"".as_ptr();

/// The items of one of LLVM's linked lists.
///
/// # Safety
///
/// `first` must be null or live, and no item may be erased while the iterator is in use.
pub unsafe fn list<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    iter::successors(present(first), move |&item| present(unsafe { next(item) }))
}

/// # Safety
///
/// `instruction` must have at least `N` operands.
pub unsafe fn operands<const N: usize>(instruction: LLVMValueRef) -> [LLVMValueRef; N] {
    array::from_fn(|number| unsafe { LLVMGetOperand(instruction, number as u32) })
}

/// The number and the width of the lanes of a vector of integers.
///
/// # Safety
///
/// Any live value will do.
pub unsafe fn lanes(value: LLVMValueRef) -> Option<(u32, u32)> {
    unsafe {
        let ty = LLVMTypeOf(value);
        let element = (LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind)
            .then(|| LLVMGetElementType(ty))?;
        (LLVMGetTypeKind(element) == LLVMTypeKind::LLVMIntegerTypeKind)
            .then(|| (LLVMGetVectorSize(ty), LLVMGetIntTypeWidth(element)))
    }
}

/// # Safety
///
/// Any live type will do.
unsafe fn is_vector(ty: LLVMTypeRef) -> bool {
    unsafe { LLVMGetTypeKind(ty) == LLVMTypeKind::LLVMVectorTypeKind }
}

/// The type of a vector's lanes; any other type itself.
///
/// # Safety
///
/// Any live type will do.
pub unsafe fn element(ty: LLVMTypeRef) -> LLVMTypeRef {
    unsafe { if is_vector(ty) { LLVMGetElementType(ty) } else { ty } }
}

/// A vector as long as `ty` if that is one, else `lane` itself.
///
/// # Safety
///
/// `lane` must be an integer, float or pointer type.
pub unsafe fn with_element(ty: LLVMTypeRef, lane: LLVMTypeRef) -> LLVMTypeRef {
    unsafe { if is_vector(ty) { LLVMVectorType(lane, LLVMGetVectorSize(ty)) } else { lane } }
}

/// A `bf16`, or a vector of them.
///
/// # Safety
///
/// Any live type will do.
pub unsafe fn is_bf16(ty: LLVMTypeRef) -> bool {
    unsafe { LLVMGetTypeKind(element(ty)) == LLVMTypeKind::LLVMBFloatTypeKind }
}

/// An integer, or a vector with it in each lane.
///
/// # Safety
///
/// `ty` must be an integer type, or a vector of one.
pub unsafe fn constant(ty: LLVMTypeRef, value: u32) -> LLVMValueRef {
    unsafe {
        if !is_vector(ty) {
            return LLVMConstInt(ty, value.into(), 0);
        }
        let (lane, count) = (constant(LLVMGetElementType(ty), value), LLVMGetVectorSize(ty));
        LLVMConstVector(vec![lane; count as usize].as_mut_ptr(), count)
    }
}

/// # Safety
///
/// Any live value will do.
pub unsafe fn name_of(value: LLVMValueRef) -> String {
    unsafe {
        let mut length = 0;
        let text = LLVMGetValueName2(value, &mut length);
        match length {
            0 => String::new(),
            _ => String::from_utf8_lossy(slice::from_raw_parts(text.cast(), length)).into_owned(),
        }
    }
}

pub fn intrinsic(name: &str) -> u32 {
    unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) }
}

/// # Safety
///
/// Any live value will do.
pub unsafe fn called_intrinsic(instruction: LLVMValueRef) -> Option<u32> {
    unsafe {
        (!LLVMIsAIntrinsicInst(instruction).is_null())
            .then(|| LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)))
    }
}

/// Calls an intrinsic. `overloads` are the types that pick one of its forms.
///
/// # Safety
///
/// `name` must be an intrinsic that has a form for `overloads`, and `arguments` must fit that form.
pub unsafe fn call<const N: usize>(
    module: &Module,
    builder: LLVMBuilderRef,
    name: &str,
    overloads: &[LLVMTypeRef],
    mut arguments: [LLVMValueRef; N],
) -> LLVMValueRef {
    unsafe {
        let types = overloads.as_ptr().cast_mut();
        let callee =
            LLVMGetIntrinsicDeclaration(module.raw, intrinsic(name), types, overloads.len());
        let signature = LLVMGlobalGetValueType(callee);
        LLVMBuildCall2(builder, signature, callee, arguments.as_mut_ptr(), N as u32, UNNAMED)
    }
}

/// Gives a function an attribute that has no value, such as `optsize`.
///
/// # Safety
///
/// `function` must be a function, and `name` an attribute that LLVM knows.
pub unsafe fn set_flag(function: LLVMValueRef, name: &str) {
    unsafe {
        let kind = LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len());
        let attribute = LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)), kind, 0);
        LLVMAddAttributeAtIndex(function, llvm_sys::LLVMAttributeFunctionIndex, attribute);
    }
}

/// Integers after an empty assembly statement, which the back end cannot look through.
///
/// # Safety
///
/// `builder` must have a position.
pub unsafe fn hidden(builder: LLVMBuilderRef, value: LLVMValueRef) -> LLVMValueRef {
    unsafe {
        let mut ty = LLVMTypeOf(value);
        let signature = LLVMFunctionType(ty, &mut ty, 1, 0);
        let tied = if lanes(value).is_some() { c"=v,0" } else { c"=r,0" };
        assembly(builder, signature, c"", tied, &mut [value])
    }
}

/// An assembly statement. One that has any text has side effects.
///
/// # Safety
///
/// `builder` must have a position, and `signature` must be a function type that `arguments` fit.
pub unsafe fn assembly(
    builder: LLVMBuilderRef,
    signature: LLVMTypeRef,
    text: &CStr,
    constraints: &CStr,
    arguments: &mut [LLVMValueRef],
) -> LLVMValueRef {
    unsafe { statement(builder, signature, [text, constraints], !text.is_empty(), arguments) }
}

/// One that only computes its result.
///
/// # Safety
///
/// As for [`assembly`].
pub unsafe fn pure_assembly(
    builder: LLVMBuilderRef,
    signature: LLVMTypeRef,
    text: &CStr,
    constraints: &CStr,
    arguments: &mut [LLVMValueRef],
) -> LLVMValueRef {
    unsafe { statement(builder, signature, [text, constraints], false, arguments) }
}

unsafe fn statement(
    builder: LLVMBuilderRef,
    signature: LLVMTypeRef,
    [text, constraints]: [&CStr; 2],
    has_effects: bool,
    arguments: &mut [LLVMValueRef],
) -> LLVMValueRef {
    unsafe {
        let statement = LLVMGetInlineAsm(
            signature,
            text.as_ptr(),
            text.count_bytes(),
            constraints.as_ptr(),
            constraints.count_bytes(),
            has_effects.into(),
            0,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0,
        );
        let count = arguments.len() as u32;
        LLVMBuildCall2(builder, signature, statement, arguments.as_mut_ptr(), count, UNNAMED)
    }
}
