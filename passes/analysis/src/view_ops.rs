//! Reads the offsets, sizes and strides of the ops that make views of memrefs.
//!
//! A static entry of a list comes as a constant, which the caller's builder makes.

use polyhex_ir::{DYNAMIC, Extent, prelude::*};
use std::iter::zip;

/// The offsets, sizes and strides of a `subview` or `reinterpret_cast`.
pub fn parameters<'c>(b: Builder<'c>, view: Op<'c>) -> [Vec<Value<'c>>; 3] {
    let dynamic = view.operand_groups();
    [(1, "static_offsets"), (2, "static_sizes"), (3, "static_strides")]
        .map(|(at, name)| b.mixed_indices(&view.ints_attr(name).unwrap_or_default(), &dynamic[at]))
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

/// The sizes of the result of an `expand_shape`.
pub fn expanded_sizes<'c>(b: Builder<'c>, expansion: Op<'c>) -> Vec<Value<'c>> {
    let sizes = expansion.ints_attr("static_output_shape").unwrap_or_default();
    b.mixed_indices(&sizes, &expansion.operands()[1..])
}

/// For each dimension of the lower rank, those of the higher rank that it stands for.
pub fn groups(reshape: Op) -> Vec<Vec<usize>> {
    let list = reshape.attr("reassociation").and_then(AttributeExt::as_list).unwrap_or_default();
    let positions =
        |group: Attribute| group.as_ints().into_iter().flatten().map(|at| at as usize).collect();
    list.into_iter().map(positions).collect()
}
