//! Makes types and attributes.

use crate::sys::{handle, string_ref};
use melior::ir::{Attribute, AttributeLike, Location, Type, TypeLike};
use mlir_sys::*;

handle! {
    /// The MLIR context of the IR at hand.
    Ctx, MlirContext
}

pub(crate) fn ty<'c>(raw: MlirType) -> Type<'c> {
    assert!(!raw.ptr.is_null(), "invalid type");
    unsafe { Type::from_raw(raw) }
}

pub(crate) fn attr<'c>(raw: MlirAttribute) -> Attribute<'c> {
    nullable_attr(raw).expect("invalid attribute")
}

pub(crate) fn nullable_attr<'c>(raw: MlirAttribute) -> Option<Attribute<'c>> {
    unsafe { Attribute::from_option_raw(raw) }
}

pub(crate) fn raw_types(types: &[Type]) -> Vec<MlirType> {
    types.iter().map(TypeLike::to_raw).collect()
}

impl<'c> Ctx<'c> {
    pub fn of(context: &'c melior::Context) -> Self {
        Self::wrap(context.to_raw())
    }

    pub fn unknown_location(self) -> Location<'c> {
        unsafe { Location::from_raw(mlirLocationUnknownGet(self.raw)) }
    }

    pub fn fused_location(self, parts: &[Location<'c>]) -> Location<'c> {
        let parts = Vec::from_iter(parts.iter().map(|part| part.to_raw()));
        let (count, metadata) = (parts.len() as isize, MlirAttribute { ptr: std::ptr::null() });
        unsafe {
            Location::from_raw(mlirLocationFusedGet(self.raw, count, parts.as_ptr(), metadata))
        }
    }

    pub fn index_type(self) -> Type<'c> {
        ty(unsafe { mlirIndexTypeGet(self.raw) })
    }

    /// A signless integer type.
    pub fn int_type(self, bits: u32) -> Type<'c> {
        ty(unsafe { mlirIntegerTypeGet(self.raw, bits) })
    }

    pub fn function_type(self, inputs: &[Type<'c>], results: &[Type<'c>]) -> Type<'c> {
        let (inputs, results) = (raw_types(inputs), raw_types(results));
        let (input_count, result_count) = (inputs.len() as isize, results.len() as isize);
        ty(unsafe {
            mlirFunctionTypeGet(
                self.raw,
                input_count,
                inputs.as_ptr(),
                result_count,
                results.as_ptr(),
            )
        })
    }

    /// A type that has no constructor here, such as `!llvm.ptr`. Panics if `text` is malformed.
    pub fn parse_type(self, text: &str) -> Type<'c> {
        ty(unsafe { mlirTypeParseGet(self.raw, string_ref(text)) })
    }

    /// An attribute that has no constructor here. Panics if `text` is malformed.
    pub fn parse_attr(self, text: &str) -> Attribute<'c> {
        attr(unsafe { mlirAttributeParseGet(self.raw, string_ref(text)) })
    }

    pub fn unit_attr(self) -> Attribute<'c> {
        attr(unsafe { mlirUnitAttrGet(self.raw) })
    }

    pub fn bool_attr(self, value: bool) -> Attribute<'c> {
        attr(unsafe { mlirBoolAttrGet(self.raw, value.into()) })
    }

    pub fn i32_attr(self, value: i32) -> Attribute<'c> {
        attr(unsafe { mlirIntegerAttrGet(self.int_type(32).to_raw(), value.into()) })
    }

    pub fn i64_attr(self, value: i64) -> Attribute<'c> {
        attr(unsafe { mlirIntegerAttrGet(self.int_type(64).to_raw(), value) })
    }

    pub fn string_attr(self, text: &str) -> Attribute<'c> {
        attr(unsafe { mlirStringAttrGet(self.raw, string_ref(text)) })
    }

    /// `@name`
    pub fn symbol_attr(self, name: &str) -> Attribute<'c> {
        attr(unsafe { mlirFlatSymbolRefAttrGet(self.raw, string_ref(name)) })
    }

    pub fn type_attr(self, value: Type<'c>) -> Attribute<'c> {
        attr(unsafe { mlirTypeAttrGet(value.to_raw()) })
    }

    /// `[a, b]`
    pub fn array_attr(self, items: &[Attribute<'c>]) -> Attribute<'c> {
        let items: Vec<_> = items.iter().map(AttributeLike::to_raw).collect();
        attr(unsafe { mlirArrayAttrGet(self.raw, items.len() as isize, items.as_ptr()) })
    }

    /// `[1, 2]`
    pub fn int_array_attr(self, values: &[i64]) -> Attribute<'c> {
        self.array_attr(&values.iter().map(|&value| self.i64_attr(value)).collect::<Vec<_>>())
    }

    /// `array<i64: 1, 2>`
    pub fn dense_i64_attr(self, values: &[i64]) -> Attribute<'c> {
        attr(unsafe { mlirDenseI64ArrayGet(self.raw, values.len() as isize, values.as_ptr()) })
    }

    /// `array<i32: 1, 2>`
    pub fn dense_i32_attr(self, values: &[i32]) -> Attribute<'c> {
        attr(unsafe { mlirDenseI32ArrayGet(self.raw, values.len() as isize, values.as_ptr()) })
    }

    pub fn dictionary_attr(self, entries: &[(&str, Attribute<'c>)]) -> Attribute<'c> {
        let entries = self.named(entries);
        attr(unsafe { mlirDictionaryAttrGet(self.raw, entries.len() as isize, entries.as_ptr()) })
    }

    pub(crate) fn named(self, entries: &[(&str, Attribute<'c>)]) -> Vec<MlirNamedAttribute> {
        let name = |text| unsafe { mlirIdentifierGet(self.raw, string_ref(text)) };
        entries
            .iter()
            .map(|(text, value)| MlirNamedAttribute { name: name(text), attribute: value.to_raw() })
            .collect()
    }
}
