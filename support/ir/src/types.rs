//! Questions about types, and types made from others.

use crate::{
    Ctx,
    context::{attr, nullable_attr, ty},
    sys::Sealed,
};
use melior::ir::{Attribute, AttributeLike, Type, TypeLike};
use mlir_sys::*;
use std::ptr;

/// A size, stride or offset; `None` if it is known only at run time.
pub type Extent = Option<i64>;

/// How MLIR writes "known only at run time" in a list of constants.
pub const DYNAMIC: i64 = i64::MIN;

fn extent(raw: i64) -> Extent {
    (raw != DYNAMIC).then_some(raw)
}

pub trait TypeExt<'c>: Copy + Sealed {
    #[doc(hidden)]
    fn raw(self) -> MlirType;

    fn ctx(self) -> Ctx<'c> {
        Ctx::wrap(unsafe { mlirTypeGetContext(self.raw()) })
    }

    fn is_index(self) -> bool {
        unsafe { mlirTypeIsAIndex(self.raw()) }
    }

    /// A scalar integer, and not `index`.
    fn is_int(self) -> bool {
        unsafe { mlirTypeIsAInteger(self.raw()) }
    }

    fn is_unsigned(self) -> bool {
        self.is_int() && unsafe { mlirIntegerTypeIsUnsigned(self.raw()) }
    }

    fn is_float(self) -> bool {
        unsafe { mlirTypeIsAFloat(self.raw()) }
    }

    fn is_vector(self) -> bool {
        unsafe { mlirTypeIsAVector(self.raw()) }
    }

    fn is_scalable(self) -> bool {
        self.is_vector() && unsafe { mlirVectorTypeIsScalable(self.raw()) }
    }

    /// A ranked memref.
    fn is_memref(self) -> bool {
        unsafe { mlirTypeIsAMemRef(self.raw()) }
    }

    fn is_unranked_memref(self) -> bool {
        unsafe { mlirTypeIsAUnrankedMemRef(self.raw()) }
    }

    fn is_tensor(self) -> bool {
        unsafe { mlirTypeIsATensor(self.raw()) }
    }

    /// The element type of a vector, memref or tensor; any other type itself.
    fn element(self) -> Type<'c> {
        let raw = self.raw();
        ty(unsafe { if mlirTypeIsAShaped(raw) { mlirShapedTypeGetElementType(raw) } else { raw } })
    }

    /// The width of the integer or float element; `None` for others, `index` among them.
    fn bits(self) -> Option<u32> {
        let element = self.element().raw();
        unsafe {
            if mlirTypeIsAInteger(element) {
                Some(mlirIntegerTypeGetWidth(element))
            } else {
                mlirTypeIsAFloat(element).then(|| mlirFloatTypeGetWidth(element))
            }
        }
    }

    /// Empty for a type without a ranked shape.
    fn shape(self) -> Vec<Extent> {
        let raw = self.raw();
        unsafe {
            if !mlirTypeIsAShaped(raw) || !mlirShapedTypeHasRank(raw) {
                return Vec::new();
            }
            let size = |dim| extent(mlirShapedTypeGetDimSize(raw, dim as isize));
            (0..mlirShapedTypeGetRank(raw)).map(size).collect()
        }
    }

    fn static_shape(self) -> Option<Vec<i64>> {
        self.shape().into_iter().collect()
    }

    fn rank(self) -> usize {
        self.shape().len()
    }

    /// The length of a one-dimensional vector of fixed length.
    fn lanes(self) -> Option<usize> {
        match self.shape()[..] {
            [Some(lanes)] if self.is_vector() && !self.is_scalable() => Some(lanes as usize),
            _ => None,
        }
    }

    /// `vector<lanes x element>`
    fn with_lanes(self, lanes: usize) -> Type<'c> {
        self.vector_of(&[lanes as i64])
    }

    /// `vector<shape x element>`
    fn vector_of(self, shape: &[i64]) -> Type<'c> {
        ty(unsafe { mlirVectorTypeGet(shape.len() as isize, shape.as_ptr(), self.element().raw()) })
    }

    /// A vector of this shape if this is a vector, else `element` itself.
    fn with_element(self, element: Type<'c>) -> Type<'c> {
        match self.static_shape() {
            Some(shape) if self.is_vector() => element.vector_of(&shape),
            _ => element,
        }
    }

    /// This ranked memref type, with its shape, layout and memory space, of other elements.
    fn memref_with(self, element: Type<'c>) -> Type<'c> {
        assert!(self.is_memref(), "only a ranked memref has a layout");
        let raw = self.raw();
        unsafe {
            let sizes: Vec<_> =
                (0..self.rank()).map(|at| mlirShapedTypeGetDimSize(raw, at as isize)).collect();
            let (layout, space) = (mlirMemRefTypeGetLayout(raw), mlirMemRefTypeGetMemorySpace(raw));
            Type::from_raw(mlirMemRefTypeGet(
                element.raw(),
                sizes.len() as isize,
                sizes.as_ptr(),
                layout,
                space,
            ))
        }
    }

    /// This scalar or vector type with `bits`-bit integer elements.
    fn with_bits(self, bits: u32) -> Type<'c> {
        self.with_element(self.ctx().int_type(bits))
    }

    /// An identity-layout memref with this type as its element.
    fn memref_of(self, shape: &[Extent]) -> Type<'c> {
        memref(self.raw(), shape, None)
    }

    /// The struct that a memref of this rank is lowered to, with `word` for its `index` fields.
    fn descriptor(self, word: Type<'c>) -> Type<'c> {
        let arrays = match self.rank() {
            0 => String::new(),
            rank => format!(", array<{rank} x {word}>").repeat(2),
        };
        self.ctx().parse_type(&format!("!llvm.struct<(ptr, ptr, {word}{arrays})>"))
    }

    fn has_identity_layout(self) -> bool {
        self.is_memref()
            && unsafe { mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(self.raw())) }
    }

    /// The strides and offset of a memref, in elements; `None` if its layout has none.
    fn strides_and_offset(self) -> Option<(Vec<Extent>, Extent)> {
        // SAFETY: MLIR writes one stride for each dimension.
        let (mut strides, mut offset) = (vec![0; self.rank()], 0);
        let strided = self.is_memref()
            && unsafe {
                mlirMemRefTypeGetStridesAndOffset(self.raw(), strides.as_mut_ptr(), &mut offset)
            }
            .value
                != 0;
        strided.then(|| (strides.into_iter().map(extent).collect(), extent(offset)))
    }

    /// `None` for the default space, and for anything but a memref.
    fn memory_space(self) -> Option<Attribute<'c>> {
        if self.is_unranked_memref() {
            return nullable_attr(unsafe { mlirUnrankedMemrefGetMemorySpace(self.raw()) });
        }
        self.is_memref()
            .then(|| nullable_attr(unsafe { mlirMemRefTypeGetMemorySpace(self.raw()) }))?
    }

    /// The inputs and results of a function type.
    fn signature(self) -> Option<(Vec<Type<'c>>, Vec<Type<'c>>)> {
        let raw = self.raw();
        unsafe {
            mlirTypeIsAFunction(raw).then(|| {
                let inputs = (0..mlirFunctionTypeGetNumInputs(raw))
                    .map(|i| ty(mlirFunctionTypeGetInput(raw, i)));
                let results = (0..mlirFunctionTypeGetNumResults(raw))
                    .map(|i| ty(mlirFunctionTypeGetResult(raw, i)));
                (inputs.collect(), results.collect())
            })
        }
    }

    /// An integer of this type, cut or sign-extended to its width, or a splat of it for a vector type.
    fn int_attr(self, value: i64) -> Attribute<'c> {
        let element = self.element();
        assert!(element.is_int_or_index(), "{element} is no integer type");
        if value < 0 && element.bits() > Some(64) && !element.is_unsigned() {
            // The C API would extend it by zeros.
            return self.splat_attr(self.ctx().parse_attr(&format!("{value} : {element}")));
        }
        self.splat_attr(attr(unsafe { mlirIntegerAttrGet(element.raw(), value) }))
    }

    /// A float of this type, or a splat of it for a vector type.
    fn float_attr(self, value: f64) -> Attribute<'c> {
        let element = self.element();
        assert!(TypeExt::is_float(element), "{element} is no float type");
        self.splat_attr(attr(unsafe {
            mlirFloatAttrDoubleGet(self.ctx().raw, element.raw(), value)
        }))
    }

    /// `element` in every lane of this vector type; for a scalar type, `element` itself.
    fn splat_attr(self, element: Attribute<'c>) -> Attribute<'c> {
        match self.is_vector() {
            true => attr(unsafe { mlirDenseElementsAttrSplatGet(self.raw(), element.to_raw()) }),
            false => element,
        }
    }

    /// `dense<[...]>` of this statically shaped type.
    fn elements_attr(self, elements: &[Attribute<'c>]) -> Attribute<'c> {
        assert!(unsafe { mlirTypeIsAShaped(self.raw()) }, "a scalar has no elements");
        let count = self.static_shape().map(|shape| shape.iter().product());
        assert_eq!(count, Some(elements.len() as i64), "wrong number of elements");
        let elements: Vec<_> = elements.iter().map(AttributeLike::to_raw).collect();
        attr(unsafe {
            mlirDenseElementsAttrGet(self.raw(), elements.len() as isize, elements.as_ptr())
        })
    }

    /// `dense<[...]>` of this statically shaped integer type.
    fn ints_attr(self, values: &[i64]) -> Attribute<'c> {
        let element = self.element();
        self.elements_attr(&values.iter().map(|&value| element.int_attr(value)).collect::<Vec<_>>())
    }

    /// An integer or `index`.
    fn is_int_or_index(self) -> bool {
        self.is_int() || self.is_index()
    }
}

impl<'c> TypeExt<'c> for Type<'c> {
    fn raw(self) -> MlirType {
        self.to_raw()
    }
}

/// An identity-layout memref.
pub(crate) fn memref<'c>(
    element: MlirType,
    shape: &[Extent],
    space: Option<Attribute>,
) -> Type<'c> {
    let shape: Vec<_> = shape.iter().map(|size| size.unwrap_or(DYNAMIC)).collect();
    let none = MlirAttribute { ptr: ptr::null() };
    let space = space.map_or(none, |space| space.to_raw());
    ty(unsafe { mlirMemRefTypeGet(element, shape.len() as isize, shape.as_ptr(), none, space) })
}
