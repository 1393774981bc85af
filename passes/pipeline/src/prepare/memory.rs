//! Deallocation and atomic updates.

use polyhex_ir::{Layout, prelude::*};

/// Upstream hands `free` a pointer of the buffer's own address space.
pub fn free_in_default_space(dealloc: Op) {
    let buffer = dealloc.operand(0);
    if buffer.ty().is_memref() && buffer.ty().memory_space().is_some() {
        let b = Builder::before(dealloc);
        let (base, plain) = (Layout::of(b, buffer).base, buffer.ty().element().memref_of(&[]));
        dealloc.set_operand(0, b.cast("memref.memory_space_cast", base, plain));
    }
}

/// LLVM has no atomic product.
pub fn expand_atomic_product(update: Op) {
    let name = match update.int_attr("kind") {
        Some(12) => "arith.mulf",
        Some(13) => "arith.muli",
        _ => return,
    };
    let (factor, place) = (update.operand(0), &update.operands()[1..]);
    replace_by_exchange(update, place, |b, old| b.binary(name, old, factor));
}

/// LLVM compares and exchanges only integers.
pub fn exchange_floats_as_bits(update: Op) {
    if update.result(0).ty().is_float() {
        replace_by_exchange(update, &update.operands(), |b, old| {
            b.inline(update.body(), &[old])[0]
        });
    }
}

/// `place` is a memref and its subscripts.
fn replace_by_exchange<'c>(
    update: Op<'c>,
    place: &[Value<'c>],
    compute: impl FnOnce(Builder<'c>, Value<'c>) -> Value<'c>,
) {
    let (b, of) = (Builder::before(update), update.result(0).ty());
    let word = of.bits().map_or(of, |bits| of.ctx().int_type(bits));
    // Memrefs of either element have the same descriptor, so the conversion removes this cast.
    let words =
        b.cast("builtin.unrealized_conversion_cast", place[0], place[0].ty().memref_with(word));
    let exchange = b.op("memref.generic_atomic_rmw").operands(&[words]).operands(&place[1..]);
    let exchange = exchange.results(&[word]).regions(1).build();
    let body = exchange.region(0).add_block(&[word]);
    let inside = Builder::at_end(body, update.location());
    let cast = |b: Builder<'c>, value: Value<'c>, to| {
        if value.ty() == to { value } else { b.cast("arith.bitcast", value, to) }
    };
    let new = compute(inside, cast(inside, body.argument(0), of));
    inside.op("memref.atomic_yield").operands(&[cast(inside, new, word)]).build();
    update.replace(&[cast(b, exchange.result(0), of)]);
}
