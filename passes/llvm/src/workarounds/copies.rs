//! `memref.copy`. The target gets what the source held before the copy, also where the two overlap.

use polyhex_analysis::bytes;
use polyhex_analysis::memory::may_alias;
use polyhex_ir::{Layout, MemRefTypeExt, prelude::*};
use std::iter::zip;

/// Leaves only copies between identity layouts, which become `memmove`, and between two unranked
/// memrefs. For others upstream would call `memrefCopy` of its runner library.
pub fn expand(copy: Op, index_bits: u32) {
    let b = Builder::before(copy);
    let types = [0, 1].map(|operand| copy.operand(operand).ty());
    let Some(ranked) = types.into_iter().find(|of| of.is_memref()) else { return };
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
