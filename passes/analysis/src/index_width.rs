//! `index` is an integer of the target's width, though MLIR keeps its constants in 64 bits.

use polyhex_ir::prelude::*;

/// The bits in the target's `index`.
#[derive(Clone, Copy)]
pub struct IndexWidth(pub u32);

impl IndexWidth {
    /// The width of a scalar or of a vector's lanes.
    pub fn of(self, ty: Type) -> u32 {
        ty.bits().unwrap_or(self.0)
    }

    /// The integer type that computes as `ty` does.
    pub fn as_integer(self, ty: Type) -> Type {
        if ty.element().is_index() { ty.with_bits(self.0) } else { ty }
    }

    /// `value`, sign-extended from this width.
    pub fn wrap(self, value: i64) -> i64 {
        value << (64 - self.0) >> (64 - self.0)
    }

    /// An integer constant of up to 64 bits, or a splat of one.
    pub fn constant<'c>(self, b: Builder<'c>, of: Type<'c>, value: i64) -> Value<'c> {
        b.int(of, if of.element().is_index() { self.wrap(value) } else { value })
    }
}
