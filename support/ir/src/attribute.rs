//! Reads attributes. Each method gives `None` for an attribute of another kind.

use crate::{
    AffineMap, IntegerSet, TypeExt,
    context::{attr, nullable_attr, ty},
    sys::{Sealed, borrow_str, string_ref},
};
use melior::ir::{Attribute, AttributeLike, Type};
use mlir_sys::*;

pub trait AttributeExt<'c>: Copy + Sealed {
    #[doc(hidden)]
    fn raw(self) -> MlirAttribute;

    /// An integer of up to 64 bits. Signless ones are sign-extended, so `true` is -1.
    fn as_int(self) -> Option<i64> {
        let raw = self.raw();
        unsafe {
            let of = mlirAttributeIsAInteger(raw).then(|| ty(mlirAttributeGetType(raw)))?;
            (of.bits().unwrap_or(64) <= 64).then(|| match of.is_unsigned() {
                true => mlirIntegerAttrGetValueUInt(raw) as i64,
                false => mlirIntegerAttrGetValueInt(raw),
            })
        }
    }

    fn as_bool(self) -> Option<bool> {
        unsafe { mlirAttributeIsABool(self.raw()).then(|| mlirBoolAttrGetValue(self.raw())) }
    }

    fn as_float(self) -> Option<f64> {
        unsafe {
            mlirAttributeIsAFloat(self.raw()).then(|| mlirFloatAttrGetValueDouble(self.raw()))
        }
    }

    /// A string, or the name in `@name`, if it is UTF-8.
    fn as_str(self) -> Option<&'c str> {
        let raw = self.raw();
        unsafe {
            if mlirAttributeIsAString(raw) {
                borrow_str(mlirStringAttrGetValue(raw))
            } else {
                mlirAttributeIsAFlatSymbolRef(raw)
                    .then(|| borrow_str(mlirFlatSymbolRefAttrGetValue(raw)))?
            }
        }
    }

    fn as_type(self) -> Option<Type<'c>> {
        unsafe { mlirAttributeIsAType(self.raw()).then(|| ty(mlirTypeAttrGetValue(self.raw()))) }
    }

    /// The items of `[a, b]`, or the elements of `dense<...>` in row-major order.
    fn as_list(self) -> Option<Vec<Attribute<'c>>> {
        let raw = self.raw();
        unsafe {
            if mlirAttributeIsAArray(raw) {
                let items = 0..mlirArrayAttrGetNumElements(raw);
                return Some(items.map(|item| attr(mlirArrayAttrGetElement(raw, item))).collect());
            }
            let shape = mlirAttributeIsADenseElements(raw)
                .then(|| ty(mlirAttributeGetType(raw)))?
                .static_shape()?;
            let element = |mut flat: u64| {
                let mut at = vec![0; shape.len()];
                for (index, &size) in at.iter_mut().zip(&shape).rev() {
                    (*index, flat) = (flat % size as u64, flat / size as u64);
                }
                attr(mlirElementsAttrGetValue(raw, at.len() as isize, at.as_mut_ptr()))
            };
            Some((0..shape.iter().product::<i64>() as u64).map(element).collect())
        }
    }

    /// The integers of `array<i64: ...>`, `array<i32: ...>`, `array<i1: ...>`, or of a list.
    fn as_ints(self) -> Option<Vec<i64>> {
        let raw = self.raw();
        unsafe {
            let positions = || 0..mlirDenseArrayGetNumElements(raw);
            if mlirAttributeIsADenseI64Array(raw) {
                Some(positions().map(|at| mlirDenseI64ArrayGetElement(raw, at)).collect())
            } else if mlirAttributeIsADenseI32Array(raw) {
                Some(positions().map(|at| mlirDenseI32ArrayGetElement(raw, at).into()).collect())
            } else if mlirAttributeIsADenseBoolArray(raw) {
                Some(positions().map(|at| mlirDenseBoolArrayGetElement(raw, at).into()).collect())
            } else {
                self.as_list()?.into_iter().map(AttributeExt::as_int).collect()
            }
        }
    }

    /// The one value of a `dense<...>` whose elements are all equal.
    fn as_splat(self) -> Option<Attribute<'c>> {
        let raw = self.raw();
        unsafe {
            (mlirAttributeIsADenseElements(raw) && mlirDenseElementsAttrIsSplat(raw))
                .then(|| attr(mlirDenseElementsAttrGetSplatValue(raw)))
        }
    }

    fn as_dictionary(self) -> Option<Vec<(&'c str, Attribute<'c>)>> {
        let raw = self.raw();
        unsafe {
            let count =
                mlirAttributeIsADictionary(raw).then(|| mlirDictionaryAttrGetNumElements(raw))?;
            Some((0..count).filter_map(|at| named(mlirDictionaryAttrGetElement(raw, at))).collect())
        }
    }

    /// An entry of a dictionary.
    fn entry(self, name: &str) -> Option<Attribute<'c>> {
        let raw = self.raw();
        unsafe {
            mlirAttributeIsADictionary(raw)
                .then(|| nullable_attr(mlirDictionaryAttrGetElementByName(raw, string_ref(name))))?
        }
    }

    fn as_affine_map(self) -> Option<AffineMap> {
        unsafe {
            mlirAttributeIsAAffineMap(self.raw())
                .then(|| AffineMap::read(mlirAffineMapAttrGetValue(self.raw())))
        }
    }

    fn as_integer_set(self) -> Option<IntegerSet> {
        unsafe {
            mlirAttributeIsAIntegerSet(self.raw())
                .then(|| IntegerSet::read(mlirIntegerSetAttrGetValue(self.raw())))
        }
    }
}

impl<'c> AttributeExt<'c> for Attribute<'c> {
    fn raw(self) -> MlirAttribute {
        self.to_raw()
    }
}

pub(crate) fn named<'c>(entry: MlirNamedAttribute) -> Option<(&'c str, Attribute<'c>)> {
    Some((unsafe { borrow_str(mlirIdentifierStr(entry.name)) }?, attr(entry.attribute)))
}
