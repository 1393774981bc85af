//! The globals and the constant data of imported models.

use polyhex_ir::{ShapedExt, constant_bytes, prelude::*};

/// Whether `op` is an `ml_program.global` of a static shape, with its first value.
pub fn is_plain_global(op: Op) -> bool {
    op.is("ml_program.global")
        && global_type(op).is_some_and(is_static_tensor)
        && op.attr("value").and_then(constant_bytes).is_some()
}

/// Such a global becomes a `memref.global`.
pub fn lower_global(op: Op) {
    let (of, value) = global_type(op).zip(op.attr("value")).expect("the global is plain");
    let (b, ctx) = (Builder::before(op), op.ctx());
    let mut attrs = op.attrs();
    attrs.retain(|(name, _)| matches!(*name, "sym_name" | "sym_visibility"));
    attrs.extend([
        ("type", ctx.type_attr(of.element().memref_of(&of.shape()))),
        ("initial_value", value),
    ]);
    attrs.extend((!op.has_attr("is_mutable")).then(|| ("constant", ctx.unit_attr())));
    expand_resource(b.op("memref.global").attrs(&attrs).build());
    op.erase();
}

/// Spells out the `dense_resource` of a constant or a `memref.global`, if it holds booleans, indices
/// or integers of an odd width. The translation to LLVM IR cannot read those.
pub fn expand_resource(op: Op) -> Option<()> {
    let (name, of) = match global_type(op).filter(|_| op.is("memref.global")) {
        Some(memref) => ("initial_value", memref.element().tensor_of(&memref.shape())),
        None => ("value", op.result(0).ty()),
    };
    let bits = of.element().is_int_or_index().then(|| of.bits().unwrap_or(64))?;
    let is_odd = of.element().is_index() || bits < 64 && ![8, 16, 32].contains(&bits);
    let value =
        op.attr(name).filter(|it| is_odd && it.to_string().starts_with("dense_resource"))?;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | i64::from(byte));
    let wrapped = |bytes| number(bytes) << (64 - bits) >> (64 - bits);
    let bytes = constant_bytes(value)?;
    let numbers: Vec<_> = bytes.chunks(bits.div_ceil(8) as usize).map(wrapped).collect();
    let is_whole = of.static_shape()?.iter().product::<i64>() == numbers.len() as i64;
    is_whole.then(|| op.set_attr(name, of.ints_attr(&numbers)))
}

fn is_static_tensor(of: Type) -> bool {
    of.is_tensor() && !of.is_unranked() && of.static_shape().is_some()
}

fn global_type(global: Op) -> Option<Type> {
    global.attr("type")?.as_type()
}
