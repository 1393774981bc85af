//! `memref.copy`. The target gets what the source held before the copy, also where the two overlap.

use polyhex_analysis::bytes;
use polyhex_analysis::memory::may_alias;
use polyhex_ir::{Layout, MemRefTypeExt, prelude::*};
use std::iter::zip;

/// Leaves only copies between identity layouts, which become `memmove`. For others upstream would
/// call `memrefCopy` of its runner library.
pub fn expand(copy: Op, index_bits: u32) {
    let b = Builder::before(copy);
    let types = [0, 1].map(|operand| copy.operand(operand).ty());
    let Some(ranked) = types.into_iter().find(|of| of.is_memref()) else {
        copy_rows(b, [copy.operand(0), copy.operand(1)], index_bits);
        return copy.erase();
    };
    if types.iter().all(|of| of.has_identity_layout()) {
        return;
    }
    let may_overlap = may_alias(copy.operand(0), copy.operand(1));
    let [source, target] = [copy.operand(0), copy.operand(1)].map(|memref| {
        let open = vec![None; ranked.rank()];
        match memref.ty().is_memref() {
            true => memref,
            false => b.cast("memref.cast", memref, ranked.memref_strided(&open, &open, None)),
        }
    });
    if may_overlap {
        b.if_else(spans_meet(b, source, target, index_bits), &[], |b, meet| {
            if meet {
                copy_through_heap(b, source, target)
            } else {
                copy_elements(b, source, target)
            }
            vec![]
        });
    } else {
        copy_elements(b, source, target);
    }
    copy.erase();
}

fn copy_elements<'c>(mut b: Builder<'c>, source: Value<'c>, target: Value<'c>) {
    let mut indices = Vec::new();
    for dimension in 0..source.ty().rank() {
        let nest =
            b.for_loop(b.index(0), b.dim(source, dimension), b.index(1), &[], |_, _, _| vec![]);
        indices.push(nest.induction());
        b = Builder::at_start(nest.body(), b.location());
    }
    b.store(b.load(source.ty().element(), source, &indices), target, &indices);
}

/// Copies between two unranked memrefs that do not overlap, a row of the last dimension at a time.
fn copy_rows<'c>(b: Builder<'c>, sides: [Value<'c>; 2], index_bits: u32) {
    let (zero, one) = (b.index(0), b.index(1));
    let rank = b.cast("memref.rank", sides[0], zero.ty());
    let field = |b: Builder<'c>, side: usize, at| descriptor_field(b, sides[side], at, index_bits);
    let size = |b: Builder<'c>, dimension| field(b, 0, b.addi(dimension, one));
    let stride =
        |b: Builder<'c>, side, dimension| field(b, side, b.addi(b.addi(rank, dimension), one));
    let last = b.subi(rank, one);
    let length = b.select(b.cmpi(Predicate::Eq, rank, zero), one, size(b, last));
    let rows =
        b.for_loop(zero, last, one, &[one], |b, at, rows| vec![b.muli(rows[0], size(b, at))]);
    b.for_loop(zero, rows.result(0), one, &[], |b, row, _| {
        // The row's number has one digit for each outer dimension.
        let start = [field(b, 0, zero), field(b, 1, zero), row];
        let offsets = b.for_loop(zero, last, one, &start, |b, at, carried| {
            let (rest, size) = (carried[2], size(b, at));
            let digit = b.binary("arith.remui", rest, size);
            let moved = |side: usize| b.addi(carried[side], b.muli(digit, stride(b, side, at)));
            vec![moved(0), moved(1), b.divui(rest, size)]
        });
        let [source, target] = [0, 1].map(|side| {
            let of = sides[side].ty().memref_shaped(&[None]).memref_strided(&[None], &[None], None);
            let (offset, stride) = (offsets.result(side), stride(b, side, last));
            b.reinterpret_cast(sides[side], of, &[offset], &[length], &[stride])
        });
        copy_elements(b, source, target);
        vec![]
    });
}

/// The index at position `at` of an unranked memref's offset, sizes and strides. No op of `memref`
/// gives the strides, so they are read from the descriptor, where two pointers come first.
fn descriptor_field<'c>(
    b: Builder<'c>,
    unranked: Value<'c>,
    at: Value<'c>,
    index_bits: u32,
) -> Value<'c> {
    let ctx = b.ctx();
    let (word, pointer) = (ctx.int_type(index_bits), ctx.parse_type("!llvm.ptr"));
    let pair = ctx.parse_type(&format!("!llvm.struct<({word}, ptr)>"));
    let pair = b.cast("builtin.unrealized_conversion_cast", unranked, pair);
    let start = b.cast("llvm.ptrtoint", b.field(pair, &[1], pointer), word);
    let distance = b.muli(b.addi(at, b.index(2)), b.index((index_bits / 8).into()));
    let address = b.addi(start, b.cast("arith.index_cast", distance, word));
    let field = b.cast("llvm.load", b.cast("llvm.inttoptr", address, pointer), word);
    b.cast("arith.index_cast", field, at.ty())
}

fn copy_through_heap<'c>(b: Builder<'c>, source: Value<'c>, target: Value<'c>) {
    let sizes: Vec<_> = (0..source.ty().rank()).map(|dimension| b.dim(source, dimension)).collect();
    let saved = b.alloc(source.ty().element().memref_of(&vec![None; sizes.len()]), &sizes, None);
    copy_elements(b, source, saved);
    copy_elements(b, saved, target);
    b.dealloc(saved);
}

/// Whether the ranges from the lowest to the highest byte of the two may share an address.
fn spans_meet<'c>(
    b: Builder<'c>,
    first: Value<'c>,
    second: Value<'c>,
    index_bits: u32,
) -> Value<'c> {
    let element = first.ty().element();
    let has_known_size = element.is_index()
        || !element.is_vector() && element.bits().is_some_and(|bits| bits <= 128);
    if !has_known_size {
        return b.bool(true);
    }
    let (zero, one) = (b.index(0), b.index(1));
    let size = b.index(bytes::of_element(element, index_bits) as i64);
    let [first, second] = [first, second].map(|memref| {
        let layout = Layout::of(b, memref);
        let (mut low, mut high) = (layout.offset, b.addi(layout.offset, one));
        for (length, stride) in zip(layout.sizes, layout.strides) {
            let reach = b.muli(b.subi(length, one), stride);
            (low, high) = (b.addi(low, b.minsi(reach, zero)), b.addi(high, b.maxsi(reach, zero)));
        }
        let start = b.cast("memref.extract_aligned_pointer_as_index", memref, zero.ty());
        [low, high].map(|position| b.addi(start, b.muli(position, size)))
    });
    b.andi(b.cmpi(Predicate::Ult, first[0], second[1]), b.cmpi(Predicate::Ult, second[0], first[1]))
}
