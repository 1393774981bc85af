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

/// The bits of some scalars, lowest first, cut into scalars of another type.
pub fn reslice<'c>(
    b: Builder<'c>,
    scalars: &[Value<'c>],
    element: Type<'c>,
) -> Option<Vec<Value<'c>>> {
    let (from, to) = (scalars[0].ty().bits()? as usize, element.bits()? as usize);
    let (narrow, wide) = (b.ctx().int_type(from as u32), b.ctx().int_type(to as u32));
    let integers: Vec<_> = scalars.iter().map(|&scalar| retype(b, scalar, narrow)).collect();
    let cut = |start: usize| {
        let parts = (start / from..(start + to).div_ceil(from)).map(|number| {
            let (integer, low) = (integers[number], number * from);
            match low.checked_sub(start) {
                Some(0) => b.resize(integer, wide, false),
                Some(up) => b.shli(b.resize(integer, wide, false), b.int(wide, up as i64)),
                None => {
                    b.resize(b.shrui(integer, b.int(narrow, (start - low) as i64)), wide, false)
                }
            }
        });
        Some(retype(b, parts.reduce(|low, high| b.ori(low, high))?, element))
    };
    (0..scalars.len() * from).step_by(to).map(cut).collect()
}
