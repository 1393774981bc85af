//! The data of constants, and the maps of structured ops.

use crate::{AffineMap, Attribute, AttributeExt, Op, context::nullable_attr, sys::append};
use mlir_sys::{MlirAttribute, MlirOperation, MlirStringRef};
use std::ffi::c_void;

unsafe extern "C" {
    fn polyhexConstantBytes(
        constant: MlirAttribute,
        append: unsafe extern "C" fn(MlirStringRef, *mut c_void),
        bytes: *mut c_void,
    ) -> bool;
    fn polyhexIndexingMaps(op: MlirOperation) -> MlirAttribute;
}

/// A number, or the elements of a list or of a dense, sparse or resource constant. Each is
/// little-endian and padded to whole bytes, and an `index` has eight. A splat may give just one.
pub fn constant_bytes(constant: Attribute) -> Option<Vec<u8>> {
    let mut bytes = Vec::<u8>::new();
    unsafe { polyhexConstantBytes(constant.raw(), append, (&raw mut bytes).cast()) }
        .then_some(bytes)
}

/// The map from the loops to each operand, of a structured `linalg` op or a `vector.contract`.
pub fn indexing_maps(op: Op) -> Option<Vec<AffineMap>> {
    let maps = nullable_attr(unsafe { polyhexIndexingMaps(op.raw) })?;
    maps.as_list()?.into_iter().map(AttributeExt::as_affine_map).collect()
}
