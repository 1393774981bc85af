//! The functions of `glue/Ir.cpp`, and conversions at the C boundary.

use mlir_sys::{MlirBlock, MlirLocation, MlirOperation, MlirStringRef, MlirValue};
use std::ffi::{c_int, c_void};

unsafe extern "C" {
    pub fn polyhexIsPure(op: MlirOperation) -> bool;
    pub fn polyhexIsEffectFree(op: MlirOperation) -> bool;
    pub fn polyhexIsDead(op: MlirOperation) -> bool;
    pub fn polyhexIsTerminator(op: MlirOperation) -> bool;
    pub fn polyhexIsElementwise(op: MlirOperation) -> bool;
    pub fn polyhexIsIsolated(op: MlirOperation) -> bool;
    pub fn polyhexRequiresSingleBlock(op: MlirOperation) -> bool;
    pub fn polyhexEffects(
        op: MlirOperation,
        report: unsafe extern "C" fn(*mut c_void, c_int, MlirValue),
        list: *mut c_void,
    ) -> bool;
    pub fn polyhexLookUpSymbol(from: MlirOperation, name: MlirStringRef) -> MlirOperation;
    pub fn polyhexPreviousOp(op: MlirOperation) -> MlirOperation;
    pub fn polyhexLastOp(block: MlirBlock) -> MlirOperation;
    pub fn polyhexSplitBlock(first: MlirOperation) -> MlirBlock;
    pub fn polyhexDropReferences(op: MlirOperation);
    pub fn polyhexDiagnose(
        error: bool,
        at: MlirLocation,
        message: MlirStringRef,
        notes: isize,
        note_at: *const MlirLocation,
        note_message: *const MlirStringRef,
    );
    pub fn polyhexOptimizationRemark(done: bool, at: MlirLocation, message: MlirStringRef);
}

pub fn string_ref(text: &str) -> MlirStringRef {
    MlirStringRef { data: text.as_ptr().cast(), length: text.len() }
}

/// `None` unless the bytes are UTF-8.
///
/// # Safety
///
/// The bytes must live for `'a`.
pub unsafe fn borrow_str<'a>(text: MlirStringRef) -> Option<&'a str> {
    str::from_utf8(unsafe { borrow_bytes(text) }).ok()
}

/// # Safety
///
/// The bytes must live for `'a`. The pointer of an empty string may be null.
unsafe fn borrow_bytes<'a>(text: MlirStringRef) -> &'a [u8] {
    match text.length {
        0 => &[],
        length => unsafe { std::slice::from_raw_parts(text.data.cast(), length) },
    }
}

/// The callback that collects MLIR's output.
///
/// # Safety
///
/// `part` must be live, and `bytes` a `Vec<u8>` that nothing else uses meanwhile.
pub unsafe extern "C" fn append(part: MlirStringRef, bytes: *mut c_void) {
    unsafe { (*bytes.cast::<Vec<u8>>()).extend_from_slice(borrow_bytes(part)) }
}

/// Collects what one of MLIR's print functions hands to its callback.
pub fn printed(print: impl FnOnce(mlir_sys::MlirStringCallback, *mut c_void)) -> String {
    let mut bytes = Vec::<u8>::new();
    print(Some(append), (&raw mut bytes).cast());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Keeps other crates from implementing the traits whose `raw` is trusted to be a live object.
pub trait Sealed {}

impl Sealed for melior::ir::Type<'_> {}
impl Sealed for melior::ir::Attribute<'_> {}

/// Defines a `Copy` handle that is compared and hashed by address. It is neither `Send` nor `Sync`.
///
/// `nullable` and `wrap` take what MLIR has just returned for a live handle, and give it the same
/// lifetime.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $raw:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'c> {
            pub(crate) raw: $raw,
            lifetime: std::marker::PhantomData<&'c ()>,
        }

        impl $name<'_> {
            pub(crate) fn nullable(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self { raw, lifetime: std::marker::PhantomData })
            }

            #[track_caller]
            pub(crate) fn wrap(raw: $raw) -> Self {
                Self::nullable(raw).expect(concat!("no ", stringify!($name), " here: was it erased?"))
            }
        }

        impl PartialEq for $name<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.raw.ptr == other.raw.ptr
            }
        }

        impl Eq for $name<'_> {}

        impl std::hash::Hash for $name<'_> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.raw.ptr.hash(state);
            }
        }
    };
}
pub(crate) use handle;

/// The C API does not check positions.
#[track_caller]
pub fn position(index: usize, count: usize) -> isize {
    assert!(index < count, "position {index} is past the last of {count}");
    index as isize
}
