//! The same bits as another type.

use polyhex_ir::prelude::*;

/// This scalar or vector type without the signedness of its integers, which `arith` refuses.
pub fn signless(of: Type) -> Type {
    of.bits().filter(|_| of.element().is_int()).map_or(of, |bits| of.with_bits(bits))
}

/// A scalar or vector with another element type of the same width.
pub fn retype<'c>(b: Builder<'c>, value: Value<'c>, element: Type<'c>) -> Value<'c> {
    if value.ty().is_vector() {
        return b.bitcast(value, value.ty().with_element(element));
    }
    let steps = [
        ("builtin.unrealized_conversion_cast", signless(value.ty())),
        ("arith.bitcast", signless(element)),
        ("builtin.unrealized_conversion_cast", element),
    ];
    steps.into_iter().fold(value, |value, (name, to)| {
        if value.ty() == to || value.ty() == element { value } else { b.cast(name, value, to) }
    })
}
