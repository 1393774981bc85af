//! Allocations, copies and fills of memrefs, ranked or not.

use super::dense_type;
use crate::{
    generic,
    shape::{self, Size, Slice, dynamic_sizes, sizes_of},
};
use polyhex_analysis::attributes::SCRATCH;
use polyhex_ir::{ShapedExt, prelude::*};
use std::iter::zip;

/// In bytes: that of the widest vector.
pub const ALIGNMENT: u32 = 128;

/// In elements. Beside the work on a larger buffer, a call of the allocator does not count.
const LARGEST_HOISTED: i64 = 1 << 16;

pub fn allocate<'c>(b: Builder<'c>, of: Type<'c>, sizes: &[Size<'c>]) -> Value<'c> {
    let buffer = b.alloc(of, &dynamic_sizes(b, of, sizes), Some(ALIGNMENT));
    buffer.definer().inspect(|op| op.set_flag(SCRATCH));
    buffer
}

/// Whether a dense buffer has the layout of the type `of`, whatever its sizes.
pub fn admits_dense(of: Type) -> bool {
    let layouts = of.strides_and_offset().zip(dense_type(of).strides_and_offset());
    layouts.is_none_or(|((strides, offset), (dense, _))| {
        offset.unwrap_or(0) == 0
            && zip(strides, dense).all(|(it, dense)| it.is_none() || it == dense)
    })
}

/// A buffer with the shape and the layout of the type `of`, in the default memory space.
pub fn allocate_laid_out<'c>(b: Builder<'c>, of: Type<'c>, sizes: &[Size<'c>]) -> Value<'c> {
    let (strides, offset) = of.strides_and_offset().expect("a buffer is strided");
    let sizes = shape::sizes_for(b, of, sizes);
    let mut span = zip(&strides, &sizes).fold(Size::Static(1), |span, (stride, size)| {
        span.plus(b, size.times(b, Size::Static(stride.unwrap_or(0).saturating_abs())))
    });
    // Each open stride steps over all that the others reach.
    let mut steps: Vec<_> = strides.iter().map(|it| Size::Static(it.unwrap_or(0))).collect();
    for at in (0..steps.len()).rev().filter(|&at| strides[at].is_none()) {
        steps[at] = Size::Dynamic(span.value(b));
        span = span.times(b, sizes[at]);
    }
    // An open offset leaves room for negative strides.
    let start = offset.map_or_else(|| Size::Dynamic(span.value(b)), Size::Static);
    let flat = allocate(b, of.element().memref_of(&[None]), &[start.plus(b, span)]);
    let laid_out = of.element().strided_memref_of(&of.shape(), &strides, offset);
    let layout = Slice { offsets: vec![start], sizes, steps };
    layout.build(b, "memref.reinterpret_cast", &[flat], laid_out)
}

/// A dense buffer of the shape of `model`.
pub fn allocate_like<'c>(b: Builder<'c>, model: Value<'c>) -> Value<'c> {
    let of = dense_type(model.ty());
    if !of.is_unranked() {
        return allocate(b, of, &sizes_of(b, model));
    }
    let rank = b.cast("memref.rank", model, b.ctx().index_type());
    let sizes = allocate(b, rank.ty().memref_of(&[None]), &[Size::Dynamic(rank)]);
    let count =
        count_elements(b, model, |b, dimension, size| _ = b.store(size, sizes, &[dimension]));
    let flat = allocate(b, of.element().memref_of(&[None]), &[Size::Dynamic(count)]);
    let shaped = b.op("memref.reshape").operands(&[flat, sizes]).value(of);
    b.dealloc(sizes);
    shaped
}

/// The number of elements of an unranked memref. `visit` gets each dimension and its size.
fn count_elements<'c>(
    b: Builder<'c>,
    memref: Value<'c>,
    visit: impl FnOnce(Builder<'c>, Value<'c>, Value<'c>),
) -> Value<'c> {
    let (rank, one) = (b.cast("memref.rank", memref, b.ctx().index_type()), b.index(1));
    let product = b.for_loop(b.index(0), rank, one, &[one], |b, dimension, count| {
        let size = b.op("memref.dim").operands(&[memref, dimension]).value(rank.ty());
        visit(b, dimension, size);
        vec![b.muli(count[0], size)]
    });
    product.result(0)
}

/// The elements of a dense memref in the ranked shape `of`.
pub fn reinterpret<'c>(
    b: Builder<'c>,
    dense: Value<'c>,
    of: Type<'c>,
    sizes: &[Size<'c>],
) -> Value<'c> {
    let sizes = shape::sizes_for(b, of, sizes);
    let mut steps = vec![Size::Static(1); sizes.len()];
    for at in (1..sizes.len()).rev() {
        steps[at - 1] = steps[at].times(b, sizes[at]);
    }
    let strides = of.strides_and_offset().map(|(strides, _)| strides).unwrap_or_default();
    let steps = shape::sizes_for(b, of.element().memref_of(&strides), &steps);
    Slice { offsets: vec![Size::Static(0)], sizes, steps }.build(
        b,
        "memref.reinterpret_cast",
        &[dense],
        of,
    )
}

/// Unranked memrefs must be dense.
pub fn copy<'c>(b: Builder<'c>, from: Value<'c>, to: Value<'c>) {
    let is_dense = |memref: Value| memref.ty() == dense_type(memref.ty());
    if from.ty().is_unranked() {
        let count = [Size::Dynamic(count_elements(b, from, |_, _, _| {}))];
        let flat = from.ty().element().memref_of(&[None]);
        copy(b, reinterpret(b, from, flat, &count), reinterpret(b, to, flat, &count));
    } else if is_dense(from) && is_dense(to) && from.ty().rank() > 0 {
        b.op("memref.copy").operands(&[from, to]).build();
    } else {
        generic::elementwise(b, &[from, to], |_, elements| elements[0]);
    }
}

pub fn fill<'c>(b: Builder<'c>, scalar: Value<'c>, memref: Value<'c>) {
    generic::elementwise(b, &[memref], |_, _| scalar);
}

/// A new buffer of type `of` with the elements of `source`, which may have any layout.
pub fn clone_memref<'c>(b: Builder<'c>, source: Value<'c>, of: Type<'c>) -> Value<'c> {
    let buffer = match admits_dense(of) {
        true => allocate_like(b, source),
        false => allocate_laid_out(b, of, &sizes_of(b, source)),
    };
    match of.is_unranked() {
        true => _ = b.op("memref.copy").operands(&[source, buffer]).build(),
        false => copy(b, source, buffer),
    }
    present(b, buffer, of)
}

/// A buffer as the type `of`, whose layout admits it, and which may have a memory space.
pub fn present<'c>(b: Builder<'c>, buffer: Value<'c>, of: Type<'c>) -> Value<'c> {
    let Some((strides, offset)) = of.strides_and_offset().filter(|_| of.memory_space().is_some())
    else {
        return shape::cast(b, buffer, of);
    };
    let laid_out = match of.has_identity_layout() {
        true => dense_type(of),
        false => of.element().strided_memref_of(&of.shape(), &strides, offset),
    };
    b.cast("memref.memory_space_cast", shape::cast(b, buffer, laid_out), of)
}

/// Lets the iterations of loops share a small buffer that each would allocate and free.
pub fn hoist_from_loops(free: Op) {
    let Some(allocation) = free.operand(0).defined_by("memref.alloc") else { return };
    let shape = allocation.result(0).ty().static_shape();
    let is_small =
        shape.is_some_and(|it| it.into_iter().fold(1, i64::saturating_mul) <= LARGEST_HOISTED);
    let is_loop = |op: &Op| matches!(op.name(), "scf.for" | "scf.while" | "affine.for");
    let sequential = allocation.ancestors().skip(1).take_while(|op| is_loop(op) || op.is("scf.if"));
    if let Some(outermost) =
        sequential.filter(is_loop).last().filter(|_| is_small && allocation.block() == free.block())
    {
        allocation.move_before(outermost);
        free.move_after(outermost);
    }
}
