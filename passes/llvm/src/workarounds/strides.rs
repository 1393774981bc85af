//! Loads and stores through strides that may be negative.

use polyhex_ir::{Layout, MemRefTypeExt, prelude::*};

/// Upstream marks the address arithmetic of `memref.load` and `memref.store` as `nuw`, which a
/// negative stride makes poison. It adds a memref's offset without that flag, so the access gets a
/// view whose offset holds those terms. A contiguous last dimension keeps its subscript.
pub fn move_into_offset(op: Op) {
    let Some(Access { memref, mut indices, is_store, .. }) = Access::of(op) else { return };
    let of = memref.ty();
    let Some((strides, _)) = of.strides_and_offset() else { return };
    let is_forward = |stride: &Option<i64>| stride.is_some_and(|stride| stride >= 0);
    if of.has_identity_layout() || strides.iter().all(is_forward) {
        return;
    }
    let b = Builder::before(op);
    let kept = usize::from(strides.last() == Some(&Some(1)));
    let (layout, column) = (Layout::of(b, memref), indices.split_off(of.rank() - kept));
    let row = of.memref_strided(&[None][..kept], &[Some(1)][..kept], None);
    let (offset, sizes) = (layout.position(b, &indices), &layout.sizes[indices.len()..]);
    let row =
        b.reinterpret_cast(layout.base, row, &[offset], sizes, &layout.strides[indices.len()..]);
    op.set_operands(&[&op.operands()[..usize::from(is_store)], &[row], &column].concat());
}
