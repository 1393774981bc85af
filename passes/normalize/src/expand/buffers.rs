//! Spells `realloc`, DMA and allocations with a layout as plain allocations, views and copies.

use polyhex_analysis::affine::Bound;
use polyhex_analysis::memory::may_alias;
use polyhex_ir::{Layout, MemRefTypeExt, prelude::*};
use std::iter::zip;

fn copy<'c>(b: Builder<'c>, source: Value<'c>, target: Value<'c>) {
    b.op("memref.copy").operands(&[source, target]).build();
}

/// A copy between two unranked memrefs goes row by row, so sides that may overlap need a third.
pub fn separate_unranked_copy(op: Op) {
    let (b, source, target) = (Builder::before(op), op.operand(0), op.operand(1));
    let is_unranked = source.ty().is_unranked_memref() && target.ty().is_unranked_memref();
    if is_unranked && may_alias(source, target) {
        let saved = polyhex_tensor::allocate_like(b, source);
        copy(b, source, saved);
        copy(b, saved, target);
        b.dealloc(saved);
        op.erase();
    }
}

/// The buffer always moves, which `realloc` allows.
pub fn expand_realloc(realloc: Op) {
    let (b, old, of) = (Builder::before(realloc), realloc.operand(0), realloc.result(0).ty());
    let alignment = realloc.int_attr("alignment").and_then(|bytes| bytes.try_into().ok());
    let new = b.alloc(of, &realloc.operands()[1..], alignment);
    let kept = b.minsi(b.dim(old, 0), b.dim(new, 0));
    let start = |buffer| {
        b.reinterpret_cast(buffer, of.memref_shaped(&[None]), &[b.index(0)], &[kept], &[b.index(1)])
    };
    copy(b, start(old), start(new));
    b.dealloc(old);
    realloc.replace(&[new]);
}

/// A buffer with a layout is a view of a flat one that reaches its last element.
pub fn allocate_flat(allocation: Op) {
    let (b, of) = (Builder::before(allocation), allocation.result(0).ty());
    let Some(map) = of.layout_map().filter(|_| !of.has_identity_layout()) else { return };
    let groups = allocation.operand_groups();
    let shape: Vec<_> = of.shape().iter().map(|size| size.unwrap_or(polyhex_ir::DYNAMIC)).collect();
    let sizes = b.mixed_indices(&shape, &groups[0]);
    // The layout is linear, so a stride is how far one step from the origin leads.
    let position = |step: Option<usize>| {
        let point = (0..of.rank()).map(|dimension| b.index((Some(dimension) == step).into()));
        let operands = point.chain(groups[1].iter().copied()).collect();
        Bound { expressions: map.results.clone(), operands }.values(b)[0]
    };
    let offset = position(None);
    let strides: Vec<_> = (0..of.rank()).map(|step| b.subi(position(Some(step)), offset)).collect();
    let (zero, one) = (b.index(0), b.index(1));
    let reach = |(&size, &stride)| b.muli(b.maxsi(b.subi(size, one), zero), b.maxsi(stride, zero));
    let length =
        zip(&sizes, &strides).map(reach).fold(b.addi(offset, one), |sum, far| b.addi(sum, far));
    let flat =
        b.op_like(allocation).operand_groups(&[&[length], &[]]).value(of.memref_shaped(&[None]));
    allocation.replace(&[b.reinterpret_cast(flat, of, &[offset], &sizes, &strides)]);
}

/// A transfer is a copy that has ended when the next op starts. Its strides are those of the
/// buffer in the slower memory space, which has the lower number.
pub fn expand_dma<'c>(dma: Op<'c>) -> Result<()> {
    let (b, operands) = (Builder::before(dma), dma.operands());
    let (source, rest) = split_place(&operands);
    let (target, rest) = split_place(rest);
    let (count, (_, strides)) = (rest[0], split_place(&rest[1..]));
    let [from, to] = [source, target].map(|place| place[0].ty());
    let space = |of: Type| of.memory_space().and_then(AttributeExt::as_int).unwrap_or(0);
    if !from.is_memref() || !to.is_memref() || from.element() != to.element() {
        return Err(dma.error("needs two ranked memrefs with one element type"));
    }
    if !strides.is_empty() && space(from) == space(to) {
        return Err(dma.error("has a stride, but neither of its memory spaces is the slower one"));
    }
    let [source, target] = [source, target].map(|place| {
        let layout = Layout::of(b, place[0]);
        (layout.base, layout.position(b, &place[1..]))
    });
    let transfer = |b: Builder<'c>, skipped: [Value<'c>; 2], length| {
        let [source, target] =
            [(source, skipped[0]), (target, skipped[1])].map(|((base, start), skip)| {
                let run = base.ty().memref_strided(&[None], &[Some(1)], None);
                b.reinterpret_cast(base, run, &[b.addi(start, skip)], &[length], &[b.index(1)])
            });
        copy(b, source, target);
    };
    if let &[stride, chunk] = strides {
        b.for_loop(b.index(0), count, chunk, &[], |b, done, _| {
            let spread = b.muli(b.divui(done, chunk), stride);
            let skipped = if space(from) < space(to) { [spread, done] } else { [done, spread] };
            transfer(b, skipped, b.minsi(chunk, b.subi(count, done)));
            vec![]
        });
    } else {
        transfer(b, [b.index(0); 2], count);
    }
    dma.erase();
    Ok(())
}

/// A memref with its subscripts, and what follows them.
fn split_place<'a, 'c>(operands: &'a [Value<'c>]) -> (&'a [Value<'c>], &'a [Value<'c>]) {
    operands.split_at(1 + operands[0].ty().rank())
}
