//! Handles on LLVM IR, over LLVM's C API and the glue.
//!
//! A [`Unit`] owns a module. The other handles are raw pointers into it, and none leaves this crate.
//! The `unsafe` blocks here rely on two things: no handle is used after its unit is dropped or its
//! function has been through a pass or was erased, and each method is called on the kind of value
//! that it names.
#![allow(unsafe_code)]

mod builder;
mod function;
mod glue;
mod unit;
mod value;

pub use builder::Builder;
pub use function::{Block, Function, spare_wrapping_loops};
pub use llvm_sys::{LLVMIntPredicate as Predicate, LLVMOpcode as Opcode};
pub use unit::Unit;
pub use value::{Step, Type, Value};

use std::{ffi::c_char, iter, slice};

/// The items of one of LLVM's linked lists.
fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> Vec<*mut T> {
    iter::successors(present(first), |&item| present(unsafe { next(item) })).collect()
}

fn present<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

/// # Safety
///
/// Unless `length` is 0, so many bytes must be readable at `start`.
unsafe fn text(start: *const c_char, length: usize) -> String {
    match length {
        0 => String::new(),
        _ => String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), length) }).into(),
    }
}
