//! Tensor types, strided memref types, and the attributes that go with them.

use crate::{
    AffineExpr, AffineMap, AffineOperator, AttributeExt, Ctx, DYNAMIC, Extent, MemRefTypeExt,
    TypeExt,
    context::{attr, ty},
    deeper,
};
use melior::ir::{Attribute, Type};
use mlir_sys::*;
use std::ptr;

const NONE: MlirAttribute = MlirAttribute { ptr: ptr::null() };

fn raw_extents(extents: &[Extent]) -> Vec<i64> {
    extents.iter().map(|extent| extent.unwrap_or(DYNAMIC)).collect()
}

pub trait ShapedExt<'c>: TypeExt<'c> {
    /// An unranked tensor or memref.
    fn is_unranked(self) -> bool {
        self.is_unranked_memref() || unsafe { mlirTypeIsAUnrankedTensor(self.raw()) }
    }

    /// The integer that stores a quantized type; any other type itself.
    fn storage(self) -> Type<'c> {
        let raw = self.raw();
        ty(unsafe {
            if !mlirTypeIsAQuantizedType(raw) {
                return ty(raw);
            }
            let get = match mlirQuantizedTypeIsSigned(raw) {
                true => mlirIntegerTypeGet,
                false => mlirIntegerTypeUnsignedGet,
            };
            get(mlirTypeGetContext(raw), mlirQuantizedTypeGetStorageTypeIntegralWidth(raw))
        })
    }

    /// A tensor with an encoding, as a sparse one has.
    fn has_encoding(self) -> bool {
        let raw = self.raw();
        unsafe {
            mlirTypeIsARankedTensor(raw) && !mlirRankedTensorTypeGetEncoding(raw).ptr.is_null()
        }
    }

    /// A tensor with this type as its element.
    fn tensor_of(self, shape: &[Extent]) -> Type<'c> {
        let shape = raw_extents(shape);
        ty(unsafe {
            mlirRankedTensorTypeGet(shape.len() as isize, shape.as_ptr(), self.raw(), NONE)
        })
    }

    /// An unranked memref with this type as its element.
    fn unranked_memref_of(self) -> Type<'c> {
        ty(unsafe { mlirUnrankedMemRefTypeGet(self.raw(), NONE) })
    }

    /// A memref with this type as its element, and a `strided` layout.
    fn strided_memref_of(self, shape: &[Extent], strides: &[Extent], offset: Extent) -> Type<'c> {
        self.memref_of(&[]).memref_strided(shape, strides, offset)
    }
}

impl<'c> ShapedExt<'c> for Type<'c> {}

impl<'c> Ctx<'c> {
    /// `affine_map<...>`
    pub fn affine_map_attr(self, map: &AffineMap) -> Attribute<'c> {
        let mut results: Vec<_> =
            map.results.iter().map(|it| self.raw_expr(it, map.dims)).collect();
        let (dims, symbols, count) =
            (map.dims as isize, map.symbols as isize, results.len() as isize);
        attr(unsafe {
            mlirAffineMapAttrGet(mlirAffineMapGet(
                self.raw,
                dims,
                symbols,
                count,
                results.as_mut_ptr(),
            ))
        })
    }

    fn raw_expr(self, expression: &AffineExpr, dims: usize) -> MlirAffineExpr {
        unsafe {
            match *expression {
                AffineExpr::Operand(at) if at < dims => mlirAffineDimExprGet(self.raw, at as isize),
                AffineExpr::Operand(at) => mlirAffineSymbolExprGet(self.raw, (at - dims) as isize),
                AffineExpr::Constant(value) => mlirAffineConstantExprGet(self.raw, value),
                AffineExpr::Binary(operator, ref left, ref right) => {
                    let [left, right] =
                        [left, right].map(|side| deeper(|| self.raw_expr(side, dims)));
                    match operator {
                        AffineOperator::Add => mlirAffineAddExprGet(left, right),
                        AffineOperator::Mul => mlirAffineMulExprGet(left, right),
                        AffineOperator::Mod => mlirAffineModExprGet(left, right),
                        AffineOperator::FloorDiv => mlirAffineFloorDivExprGet(left, right),
                        AffineOperator::CeilDiv => mlirAffineCeilDivExprGet(left, right),
                    }
                }
            }
        }
    }
}

/// An attribute as the key of a hash table. Equal attributes are one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttributeKey(usize);

impl AttributeKey {
    pub fn of(attribute: Attribute) -> Self {
        Self(attribute.raw().ptr as usize)
    }
}
