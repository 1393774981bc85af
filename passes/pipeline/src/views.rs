//! `--lower-views`: each view that upstream cannot convert becomes a `memref.reinterpret_cast`.
//!
//! ```text
//! %v = memref.subview %m[%i] [4] [2]   →   %base, %offset, %size, %stride = memref.extract_strided_metadata %m
//!                                          %v = memref.reinterpret_cast %base to
//!                                                 offset: [%offset + %i * %stride], sizes: [4], strides: [2 * %stride]
//! ```
//!
//! Upstream's `expand-strided-metadata` mistakes the sizes of some views, and crashes on others.
//! Invariant: what a memref's type says of its layout is true, and is used in preference to its
//! descriptor. The stride of a dimension of size 1 means nothing.

use polyhex_ir::{DYNAMIC, Extent, Layout, prelude::*};
use std::iter::zip;

pub struct LowerViews;

impl Pass for LowerViews {
    const NAME: &str = "lower-views";
    const SUMMARY: &str = "Compute the offset, sizes and strides of each subview and reshape";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants() {
            match op.name() {
                "memref.subview" => subview(op),
                "memref.expand_shape" => expand_shape(op),
                "memref.collapse_shape" => collapse_shape(op),
                "memref.reshape" => reshape(op),
                "memref.dim" => select_size(op),
                _ => {}
            }
        }
        for op in root.descendants() {
            use_static_layout(op);
        }
        Ok(())
    }
}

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

fn row_major_strides<'c>(b: Builder<'c>, sizes: &[Value<'c>]) -> Vec<Value<'c>> {
    strides_from(b, b.index(1), sizes)
}

/// The strides of dimensions that lie one within the other, where the innermost has `last`.
fn strides_from<'c>(b: Builder<'c>, last: Value<'c>, sizes: &[Value<'c>]) -> Vec<Value<'c>> {
    let mut strides = vec![last; sizes.len()];
    for inner in (1..sizes.len()).rev() {
        strides[inner - 1] = b.muli(strides[inner], sizes[inner]);
    }
    strides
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

fn replace<'c>(view: Op<'c>, layout: Layout<'c>) {
    let (b, of) = (Builder::before(view), view.result(0).ty());
    view.replace(&[reinterpret(b, layout.base, of, layout.offset, &layout.sizes, &layout.strides)]);
}

fn subview(op: Op) {
    let (b, [offsets, sizes, steps]) = (Builder::before(op), parameters(op));
    let source = Layout::of(b, op.operand(0));
    let kept = kept_dimensions(op).into_iter();
    let (sizes, strides) =
        kept.map(|at| (sizes[at], b.muli(source.strides[at], steps[at]))).unzip();
    replace(op, Layout { offset: source.position(b, &offsets), sizes, strides, ..source });
}

/// The dimensions of the higher rank that make up each one of the lower.
fn groups(reshape: Op) -> Vec<Vec<usize>> {
    let groups = reshape.attr("reassociation").and_then(AttributeExt::as_list).unwrap_or_default();
    let group =
        |group: Attribute| group.as_ints().into_iter().flatten().map(|at| at as usize).collect();
    groups.into_iter().map(group).collect()
}

pub fn expanded_sizes(op: Op<'_>) -> Vec<Value<'_>> {
    let list = op.ints_attr("static_output_shape").unwrap_or_default();
    Builder::before(op).mixed_indices(&list, &op.operands()[1..])
}

fn expand_shape(op: Op) {
    let (b, sizes) = (Builder::before(op), expanded_sizes(op));
    let source = Layout::of(b, op.operand(0));
    let mut strides = Vec::new();
    for (group, &stride) in zip(groups(op), &source.strides) {
        strides.extend(strides_from(b, stride, &sizes[strides.len()..][..group.len()]));
    }
    // A memref of rank 0 has no group.
    strides.resize(sizes.len(), b.index(1));
    replace(op, Layout { sizes, strides, ..source });
}

fn collapse_shape(op: Op) {
    let b = Builder::before(op);
    let (source, one) = (Layout::of(b, op.operand(0)), b.index(1));
    // A group has the stride of its innermost dimension whose size is not 1.
    let collapse = |group: Vec<usize>| {
        let innermost = source.strides[group[group.len() - 1]];
        group.into_iter().fold((one, innermost), |(size, stride), at| {
            let is_unit = b.cmpi(Predicate::Eq, source.sizes[at], one);
            (b.muli(size, source.sizes[at]), b.select(is_unit, stride, source.strides[at]))
        })
    };
    let (sizes, strides) = groups(op).into_iter().map(collapse).unzip();
    replace(op, Layout { sizes, strides, ..source });
}

fn reshape<'c>(op: Op<'c>) {
    let (b, of, shape) = (Builder::before(op), op.result(0).ty(), op.operand(1));
    let index = op.ctx().index_type();
    let size =
        |b: Builder<'c>, at| b.resize(b.load(shape.ty().element(), shape, &[at]), index, true);
    if of.is_memref() {
        let sizes: Vec<_> = (0..of.rank()).map(|at| size(b, b.index(at as i64))).collect();
        let strides = row_major_strides(b, &sizes);
        op.replace(&[reinterpret(b, op.operand(0), of, b.index(0), &sizes, &strides)]);
    } else if shape.ty().element() != index {
        // Upstream reads the sizes of an unranked result as `index`, whatever their type.
        let rank = b.dim(shape, 0);
        let sizes = b.alloca(index.memref_of(&[None]), &[rank], None);
        b.for_loop(b.index(0), rank, b.index(1), &[], |b, at, _| {
            b.store(size(b, at), sizes, &[at]);
            vec![]
        });
        op.set_operand(1, sizes);
    }
}

/// For a dimension that is not constant, upstream takes more stack each time.
fn select_size(dim: Op) {
    let (b, memref, wanted) = (Builder::before(dim), dim.operand(0), dim.operand(1));
    let rank = memref.ty().rank();
    if memref.ty().is_memref()
        && !wanted.constant_int().is_some_and(|at| (0..rank as i64).contains(&at))
    {
        let choose = |other, at: usize| {
            b.select(b.cmpi(Predicate::Eq, wanted, b.index(at as i64)), b.dim(memref, at), other)
        };
        dim.replace(&[(0..rank).fold(b.index(0), choose)]);
    }
}
