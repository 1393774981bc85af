//! Memref types made from others, and complex types.

use crate::{AffineMap, DYNAMIC, Extent, TypeExt, context::ty, types};
use melior::ir::Type;
use mlir_sys::*;

pub trait MemRefTypeExt<'c>: TypeExt<'c> {
    /// An identity-layout memref with this one's elements and memory space.
    fn memref_shaped(self, shape: &[Extent]) -> Type<'c> {
        types::memref(self.element().raw(), shape, self.memory_space())
    }

    /// A memref with this one's elements and memory space.
    fn memref_strided(self, shape: &[Extent], strides: &[Extent], offset: Extent) -> Type<'c> {
        assert!(self.is_memref() && shape.len() == strides.len());
        let raw = |all: &[Extent]| Vec::from_iter(all.iter().map(|one| one.unwrap_or(DYNAMIC)));
        let (rank, shape, strides) = (shape.len() as isize, raw(shape), raw(strides));
        ty(unsafe {
            let offset = offset.unwrap_or(DYNAMIC);
            let layout = mlirStridedLayoutAttrGet(self.ctx().raw, offset, rank, strides.as_ptr());
            let space = mlirMemRefTypeGetMemorySpace(self.raw());
            mlirMemRefTypeGet(self.element().raw(), rank, shape.as_ptr(), layout, space)
        })
    }

    /// The map from a ranked memref's subscripts and layout symbols to a position.
    fn layout_map(self) -> Option<AffineMap> {
        self.is_memref().then(|| AffineMap::read(unsafe { mlirMemRefTypeGetAffineMap(self.raw()) }))
    }
}

impl<'c> MemRefTypeExt<'c> for Type<'c> {}

pub trait ComplexTypeExt<'c>: TypeExt<'c> {
    /// `f32`, of `complex<f32>`.
    fn complex_part(self) -> Option<Type<'c>> {
        let raw = self.raw();
        unsafe { mlirTypeIsAComplex(raw).then(|| ty(mlirComplexTypeGetElementType(raw))) }
    }

    /// `complex<f32>`, of `f32`.
    fn complex_of(self) -> Type<'c> {
        assert!(self.is_float() || self.is_int());
        ty(unsafe { mlirComplexTypeGet(self.raw()) })
    }
}

impl<'c> ComplexTypeExt<'c> for Type<'c> {}
