//! Views whose sizes or strides turn out to be constants.

use polyhex_analysis::view_ops::{kept_dimensions, parameters};
use polyhex_ir::{DYNAMIC, Extent, MemRefTypeExt, prelude::*};
use std::iter::zip;

/// Gives a subview or a `reinterpret_cast` a type that says what is known, and casts it back: the
/// vectorizer reads from the type which dimension is contiguous.
pub fn make_layout_static(view: Op) -> bool {
    let (b, ctx, of) = (Builder::before(view), view.ctx(), view.result(0).ty());
    let source = uncast(view.operand(0)).unwrap_or(view.operand(0));
    let (sizes, steps) = (known(view, "static_sizes", 2), known(view, "static_strides", 3));
    let Some((old_strides, mut offset)) = of.strides_and_offset() else { return false };
    let (shape, strides): (Vec<_>, Vec<_>) = if view.is("memref.subview") {
        let (outer, start) = source.ty().strides_and_offset().unwrap_or_default();
        let firsts = view.ints_attr("static_offsets").unwrap_or_default();
        offset = zip(firsts, &outer).fold(start, |sum, (first, &stride)| match first {
            0 => sum,
            DYNAMIC => None,
            _ => sum?.checked_add(first.checked_mul(stride?)?),
        });
        let stride = |at: usize| outer[at]?.checked_mul(steps[at]?);
        kept_dimensions(view).into_iter().map(|at| (sizes[at], stride(at))).unzip()
    } else {
        (sizes.clone(), steps.clone())
    };
    let (old, new) = ([of.shape(), old_strides].concat(), [&shape[..], &strides].concat());
    if old == new || zip(old, new).any(|(old, new)| old.is_some() && old != new) {
        return false;
    }
    let [_, all_sizes, all_steps] = parameters(b, view);
    let open = |known: &[Extent], all| -> Vec<_> {
        zip(known, all).filter(|(known, _)| known.is_none()).map(|(_, value)| value).collect()
    };
    let list = |known: &[Extent]| {
        ctx.dense_i64_attr(&Vec::from_iter(known.iter().map(|one| one.unwrap_or(DYNAMIC))))
    };
    let offsets = &view.operand_groups()[1];
    let refined = b
        .op_like(view)
        .operand_groups(&[&[source], offsets, &open(&sizes, all_sizes), &open(&steps, all_steps)])
        .attrs(&[("static_sizes", list(&sizes)), ("static_strides", list(&steps))])
        .results(&[of.memref_strided(&shape, &strides, offset)])
        .build();
    let cast = b.op("memref.cast").operands(&refined.results()).results(&[of]).build();
    // The verifier refuses a constant subview that is out of bounds, even where it never runs.
    let is_valid = refined.verifies() && cast.verifies();
    if is_valid {
        view.replace(&cast.results());
    } else {
        cast.erase();
        refined.erase();
    }
    is_valid
}

/// A list of the view, with those of its operands that are positive constants.
fn known(view: Op, name: &str, group: usize) -> Vec<Extent> {
    let mut operands = view.operand_groups().swap_remove(group).into_iter();
    let entry = |entry| match entry {
        DYNAMIC => operands.next()?.constant_int().filter(|number| (1..1 << 31).contains(number)),
        known => Some(known),
    };
    view.ints_attr(name).unwrap_or_default().into_iter().map(entry).collect()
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

/// The source of a cast, if its type says all that the cast's does about sizes and strides.
pub fn uncast(memref: Value<'_>) -> Option<Value<'_>> {
    let source = memref.defined_by("memref.cast")?.operand(0);
    let known = |of: Type| {
        let strides = of.strides_and_offset().map(|(strides, _)| strides).unwrap_or_default();
        of.shape().into_iter().chain(strides).map(|extent| extent.is_some())
    };
    let says_as_much = known(source.ty()).zip(known(memref.ty())).all(|(old, new)| old || !new);
    (source.ty().is_memref() && says_as_much).then_some(source)
}
