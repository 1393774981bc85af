//! Stack buffers. A function takes no more stack than the buffers that are live at one time,
//! small ones aside, however often its loops run.

use indexmap::IndexMap;
use polyhex_analysis::bytes;
use polyhex_analysis::{
    attributes::{SCRATCH, THREADS},
    lifetime::escapes,
};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// A buffer up to this size keeps its own place, from which LLVM can promote it to registers.
const SMALL_BYTES: u64 = 1024;

pub fn arrange(root: Op, index_bits: u32) {
    let mut large = IndexMap::<Block, Vec<Op>>::new();
    for alloca in root.descendants_inside_out().into_iter().filter(|op| op.is("memref.alloca")) {
        let Some(entry) = frame_of(alloca) else { continue };
        let of = alloca.result(0).ty();
        let may_share =
            of.has_identity_layout() && of.memory_space().is_none() && !alloca.has_attr(SCRATCH);
        if may_share && bytes::of_static_part(of, index_bits) > SMALL_BYTES {
            large.entry(entry).or_default().push(alloca);
        } else {
            hoist(alloca, entry);
        }
    }
    for (entry, buffers) in large {
        match buffers[..] {
            [only] => hoist(only, entry),
            _ => share(entry, buffers, index_bits),
        }
    }
    for op in root.descendants().into_iter().filter(|&op| is_loop_scope(op)) {
        release_each_iteration(op);
    }
}

/// The entry block that an alloca can move to. Elsewhere it takes more stack in each iteration, is
/// not promoted to registers, and crashes LLVM's Hexagon scheduler if it is over-aligned.
fn frame_of(alloca: Op<'_>) -> Option<Block<'_>> {
    let outermost = enclosing(alloca).last().unwrap_or(alloca);
    let entry = outermost.block().region().entry();
    let holds_only_loops = entry.parent().is_some_and(|parent| parent.is("omp.wsloop"));
    // A buffer that is handed to a later iteration must differ from that iteration's own.
    let is_reusable = || alloca.operand_count() == 0 && !escapes(alloca.result(0));
    (entry != alloca.block() && !holds_only_loops && is_reusable()).then_some(entry)
}

/// The ops round `op` that run on its stack, from the inside out.
fn enclosing(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.ancestors().skip(1).take_while(|op| {
        !op.has_attr(THREADS)
            && (matches!(op.dialect(), "scf" | "ctl") || op.is("memref.alloca_scope"))
    })
}

fn hoist<'c>(alloca: Op<'c>, entry: Block<'c>) {
    Builder::at_start(entry, alloca.location()).adopt(alloca);
}

/// A loop whose stack buffers end with each iteration.
fn is_loop_scope(op: Op) -> bool {
    matches!(op.name(), "scf.for" | "scf.parallel" | "scf.forall")
}

/// The scopes that a buffer ends with or before, from the inside out.
fn scopes(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    enclosing(op).filter(|&op| is_loop_scope(op) || op.is("memref.alloca_scope"))
}

/// Makes the buffers views of one. Those of a scope lie after those of the scopes round it, so
/// scopes that follow each other use the same bytes.
fn share<'c>(entry: Block<'c>, mut buffers: Vec<Op<'c>>, index_bits: u32) {
    buffers.sort_by_cached_key(|&buffer| scopes(buffer).count());
    let (mut ends, mut offsets) = (HashMap::<Option<Op>, u64>::new(), Vec::new());
    let mut alignment = 1;
    for &buffer in &buffers {
        let of = buffer.result(0).ty();
        let declared = buffer.int_attr("alignment").unwrap_or(1) as u64;
        let own = declared.max(bytes::of_element(of.element(), index_bits));
        let taken = scopes(buffer).map(Some).chain([None]).find_map(|scope| ends.get(&scope));
        let offset = taken.map_or(0, |end| end.next_multiple_of(own));
        let end = offset.saturating_add(bytes::of_static_part(of, index_bits));
        ends.insert(scopes(buffer).next(), end.min(1 << 62));
        offsets.push(offset);
        alignment = alignment.max(own);
    }
    let b = Builder::at_start(entry, buffers[0].location());
    let length = ends.into_values().max().map(|end| end as i64);
    let arena = b.alloca(b.ctx().int_type(8).memref_of(&[length]), &[], alignment.try_into().ok());
    for (buffer, offset) in std::iter::zip(buffers, offsets) {
        let b = Builder::before(buffer);
        let view = b.op("memref.view").operands(&[arena, b.index(offset as i64)]);
        buffer.replace(&[view.value(buffer.result(0).ty())]);
    }
}

/// Frees at the end of each iteration what could not leave the loop: buffers of a dynamic size, and
/// the descriptors of unranked memrefs.
fn release_each_iteration(nest: Op) {
    let (mut taken, mut pending) = (Vec::new(), Vec::from_iter(nest.children()));
    while let Some(op) = pending.pop() {
        let is_on_stack =
            |result: &Value| op.is("memref.alloca") || result.ty().is_unranked_memref();
        taken.extend(op.results().into_iter().filter(is_on_stack));
        if !is_loop_scope(op) {
            pending.extend(op.children());
        }
    }
    let Some(end) = nest.body().terminator() else { return };
    let (descriptors, buffers): (Vec<_>, Vec<_>) =
        taken.iter().partition(|it| it.ty().is_unranked_memref());
    let outlives =
        buffers.into_iter().any(escapes) || !descriptors.is_empty() && keeps_unranked(nest);
    if !taken.is_empty() && !outlives {
        restore_stack(nest.body(), end);
    }
}

/// Whether a loop yields or stores an unranked memref. A ranked cast of one needs no descriptor.
fn keeps_unranked(nest: Op) -> bool {
    let stores = nest.descendants().into_iter().filter(|op| op.name().ends_with(".store"));
    let mut kept = stores.map(|store| store.operand(0)).chain(nest.results());
    kept.any(|value| value.ty().is_unranked_memref())
}

/// Upstream cannot convert a `memref.alloca_scope` that yields an `index` or a memref. The
/// descriptor of an unranked one is on the stack, and must outlive the scope.
pub fn open_scope(scope: Op) {
    let outlives = scope.result_types().into_iter().any(TypeExt::is_unranked_memref);
    scope
        .body()
        .terminator()
        .filter(|_| !outlives)
        .inspect(|&end| restore_stack(scope.body(), end));
    scope.replace(&Builder::before(scope).inline(scope.body(), &[]));
}

/// Frees, before `end`, the stack that the block has taken.
fn restore_stack<'c>(block: Block<'c>, end: Op<'c>) {
    let b = Builder::at_start(block, end.location());
    let top = b.op("llvm.intr.stacksave").value(b.ctx().parse_type("!llvm.ptr"));
    Builder::before(end).op("llvm.intr.stackrestore").operands(&[top]).build();
}
