//! Reads the offsets, sizes and strides of the ops that make views of memrefs, and builds such an op.

use polyhex_ir::{DYNAMIC, Extent, prelude::*};
use std::iter::zip;

/// A view of `base`'s buffer. Of the values, only those that the type `of` leaves open are used.
pub fn reinterpret<'c>(
    b: Builder<'c>,
    base: Value<'c>,
    of: Type<'c>,
    offset: Value<'c>,
    sizes: &[Value<'c>],
    strides: &[Value<'c>],
) -> Value<'c> {
    let (known_strides, known_offset) = of.strides_and_offset().expect("a view has strides");
    let split = |known: &[Extent], values: &[Value<'c>]| {
        let open = zip(known, values).filter(|(known, _)| known.is_none()).map(|(_, &value)| value);
        let list: Vec<_> = known.iter().map(|known| known.unwrap_or(DYNAMIC)).collect();
        (open.collect::<Vec<_>>(), b.ctx().dense_i64_attr(&list))
    };
    let (offset, sizes) = (split(&[known_offset], &[offset]), split(&of.shape(), sizes));
    let strides = split(&known_strides, strides);
    b.op("memref.reinterpret_cast")
        .operand_groups(&[&[base], &offset.0, &sizes.0, &strides.0])
        .attrs(&[
            ("static_offsets", offset.1),
            ("static_sizes", sizes.1),
            ("static_strides", strides.1),
        ])
        .value(of)
}

/// Gives the users of a `memref.extract_strided_metadata` the constants that the type has.
/// Returns whether there was one.
pub fn use_static_layout(op: Op) -> bool {
    if !op.is("memref.extract_strided_metadata") {
        return false;
    }
    let (b, of) = (Builder::before(op), op.operand(0).ty());
    let Some((strides, offset)) = of.strides_and_offset() else { return false };
    let known = [offset].into_iter().chain(of.shape()).chain(strides);
    let used = zip(op.results().split_off(1), known).filter(|(result, _)| result.is_used());
    let used: Vec<_> = used.filter_map(|(result, known)| Some((result, known?))).collect();
    used.iter().for_each(|&(result, known)| result.replace_uses(b.index(known)));
    !used.is_empty()
}

/// The offsets, sizes and strides of a subview or a `reinterpret_cast`.
pub fn parameters(op: Op<'_>) -> [Vec<Value<'_>>; 3] {
    let (b, groups) = (Builder::before(op), op.operand_groups());
    [("static_offsets", 1), ("static_sizes", 2), ("static_strides", 3)].map(|(name, group)| {
        b.mixed_indices(&op.ints_attr(name).unwrap_or_default(), &groups[group])
    })
}

/// For each dimension of a subview, the dimension of the source that it is.
pub fn kept_dimensions(subview: Op) -> Vec<usize> {
    let list = |name| subview.ints_attr(name).unwrap_or_default();
    let extent = |entry: i64| (entry != DYNAMIC).then_some(entry);
    let strides = |of: Type| of.strides_and_offset().unwrap_or_default().0;
    let (of, steps) = (subview.result(0).ty(), list("static_strides"));
    let stride = |(outer, step): (Extent, i64)| match (outer, extent(step)) {
        (Some(0), _) | (_, Some(0)) => Some(0),
        (outer, step) => Some(outer?.wrapping_mul(step?)),
    };
    let full = zip(strides(subview.operand(0).ty()), steps).map(stride);
    let full: Vec<_> = zip(list("static_sizes").into_iter().map(extent), full).collect();
    // Only dimensions of size 1 are dropped, and the strides tell which of them.
    let mut rest = 0..full.len();
    let kept = zip(of.shape(), strides(of)).map(|wanted| rest.find(|&at| full[at] == wanted));
    kept.collect::<Option<_>>().expect("the verifier has matched the dimensions")
}

pub fn expanded_sizes(op: Op<'_>) -> Vec<Value<'_>> {
    let list = op.ints_attr("static_output_shape").unwrap_or_default();
    Builder::before(op).mixed_indices(&list, &op.operands()[1..])
}
