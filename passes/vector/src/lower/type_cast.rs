//! `vector.type_cast`, which views one memref as another with more or fewer vector dimensions.
//!
//! A vector in memory is aligned, and has its rows padded to a power of two. So a memref of scalars
//! is accessed directly wherever its view is only loaded from and stored to.

use super::values::sizes;
use crate::common::access::is_whole_bytes;
use polyhex_ir::{Layout, prelude::*};

/// Whether only one side of the cast has vector elements.
fn is_to_or_from_scalars(cast: Op) -> bool {
    let has_rows = |memref: Value| memref.ty().element().rank() > 0;
    has_rows(cast.operand(0)) != has_rows(cast.result(0))
}

pub fn bypass_all(root: Op) -> Result<()> {
    let casts = root.descendants().into_iter().filter(|op| op.is("vector.type_cast"));
    for cast in casts.filter(|&cast| is_to_or_from_scalars(cast)) {
        let (source, view) = (cast.operand(0), cast.result(0));
        if !source.ty().element().is_vector() {
            view.users()
                .into_iter()
                .filter_map(Access::of)
                .for_each(|access| bypass(&access, source));
        }
        let vector =
            [source, view].map(|memref| memref.ty().element()).into_iter().find(|of| of.rank() > 0);
        let is_dense =
            |of: Type| is_whole_bytes(of) && sizes(of).pop().is_some_and(usize::is_power_of_two);
        if !view.is_used() {
            cast.erase();
        } else if let Some(vector) = vector.filter(|&of| !is_dense(of)) {
            return Err(cast.error(format!(
                "needs a {vector} to lie in memory as its scalars do, but it is packed or padded: \
                 use vector.load and vector.store on the memref of scalars"
            )));
        } else if !source.ty().element().is_vector() {
            drop_alignment(root, view.ty().element());
        }
    }
    Ok(())
}

fn bypass<'c>(access: &Access<'c>, scalars: Value<'c>) {
    let (b, mut indices) = (Builder::before(access.op), access.indices.clone());
    indices.resize(scalars.ty().rank(), b.index(0));
    match access.is_store {
        true => {
            b.store(access.value, scalars, &indices);
            access.op.erase();
        }
        false => access.op.replace(&[b.load(access.value.ty(), scalars, &indices)]),
    }
}

/// The view may reach any access to such elements, and is aligned only as its scalars are.
fn drop_alignment<'c>(root: Op<'c>, vector: Type<'c>) {
    let bytes = root.ctx().i64_attr(vector.bits().map_or(1, |bits| (bits / 8).min(8).into()));
    for access in root.descendants().into_iter().filter_map(Access::of) {
        if access.memref.ty().element() == vector && !access.op.has_attr("alignment") {
            access.op.set_attr("alignment", bytes);
        }
    }
}

/// Upstream's lowering writes a descriptor of 64-bit numbers, whatever the width of `index`.
pub fn cast_descriptor(cast: Op) {
    let (b, of) = (Builder::before(cast), cast.result(0).ty());
    if of.static_shape().is_none() || of.strides_and_offset().is_none() {
        return;
    }
    // Memrefs of any element have the same descriptor, so the conversion removes this cast.
    let base = Layout::of(b, cast.operand(0)).base;
    let base =
        b.cast("builtin.unrealized_conversion_cast", base, base.ty().memref_with(of.element()));
    cast.replace(&[b.reinterpret_cast(base, of, &[], &[], &[])]);
}
