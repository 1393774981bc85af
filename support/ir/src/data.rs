//! The data of constants, and the maps of structured ops.

use crate::{
    AffineMap, Attribute, AttributeExt, Op, Type, TypeExt,
    context::{attr, nullable_attr},
    sys::{append, string_ref},
};
use mlir_sys::*;
use std::{borrow::Cow, ffi::c_void, slice};

unsafe extern "C" {
    fn polyhexConstantBytes(
        constant: MlirAttribute,
        append: unsafe extern "C" fn(MlirStringRef, *mut c_void),
        bytes: *mut c_void,
    ) -> bool;
    fn polyhexStoredBytes(constant: MlirAttribute) -> MlirStringRef;
    fn polyhexIndexingMaps(op: MlirOperation) -> MlirAttribute;
}

/// A number, or the elements of a list or of a dense, sparse or resource constant. Each is
/// little-endian and padded to whole bytes, and an `index` has eight. A splat may give just one.
pub fn constant_bytes(constant: Attribute) -> Option<Vec<u8>> {
    let mut bytes = Vec::<u8>::new();
    unsafe { polyhexConstantBytes(constant.raw(), append, (&raw mut bytes).cast()) }
        .then_some(bytes)
}

/// Like [`constant_bytes`], without a copy where the constant holds its elements in that form.
pub fn borrow_constant_bytes<'c>(constant: Attribute<'c>) -> Option<Cow<'c, [u8]>> {
    let stored = unsafe { polyhexStoredBytes(constant.raw()) };
    if stored.length == 0 {
        return constant_bytes(constant).map(Cow::Owned);
    }
    // SAFETY: the context owns the bytes, and no pass replaces a resource's.
    Some(Cow::Borrowed(unsafe { slice::from_raw_parts(stored.data.cast(), stored.length) }))
}

/// A constant of the static tensor type `of`, whose elements fill whole bytes. A large one is a
/// resource that takes `bytes` over.
pub fn constant_of_bytes<'c>(of: Type<'c>, bytes: Vec<u8>) -> Attribute<'c> {
    const LARGEST_INLINE: usize = 4096;
    /// # Safety
    ///
    /// `owner` must be a boxed `Vec<u8>` that nothing uses afterwards.
    unsafe extern "C" fn free(owner: *mut c_void, _: *const c_void, _: usize, _: usize) {
        drop(unsafe { Box::from_raw(owner.cast::<Vec<u8>>()) });
    }
    let element = of.bits().expect("the elements are numbers") as usize / 8;
    let count = of.static_shape().map(|shape| shape.iter().product::<i64>() as usize);
    assert_eq!(count.map(|count| count * element), Some(bytes.len()), "wrong number of bytes");
    let (data, length) = (bytes.as_ptr().cast_mut().cast::<c_void>(), bytes.len());
    attr(unsafe {
        if length <= LARGEST_INLINE || !data.addr().is_multiple_of(element) {
            mlirDenseElementsAttrRawBufferGet(of.raw(), length, data)
        } else {
            let (name, owner) = (string_ref("folded"), Box::into_raw(Box::new(bytes)).cast());
            let (of, free) = (of.raw(), Some(free as _));
            mlirUnmanagedDenseResourceElementsAttrGet(
                of, name, data, length, element, false, free, owner,
            )
        }
    })
}

/// The map from the loops to each operand, of a structured `linalg` op or a `vector.contract`.
pub fn indexing_maps(op: Op) -> Option<Vec<AffineMap>> {
    let maps = nullable_attr(unsafe { polyhexIndexingMaps(op.raw) })?;
    maps.as_list()?.into_iter().map(AttributeExt::as_affine_map).collect()
}
