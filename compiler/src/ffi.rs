//! Borrows what crosses MLIR's C API.

use melior::{Context, ContextRef};
use mlir_sys::MlirStringRef;
use std::slice;

/// melior's `to_ref` points into the `ContextRef` itself, yet lets the result outlive that.
pub fn borrow_context<'a>(context: &'a ContextRef) -> &'a Context {
    // SAFETY: the result lives no longer than `context`.
    unsafe { context.to_ref() }
}

/// Valid for as long as `bytes` is.
pub fn string_ref(bytes: &[u8]) -> MlirStringRef {
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
///
/// The bytes must live for `'a`. The pointer of an empty string may be null.
pub unsafe fn borrow_bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    match text.length {
        0 => &[],
        length => unsafe { slice::from_raw_parts(text.data.cast(), length) },
    }
}
