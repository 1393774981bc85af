//! Whether different subscripts of a memref name different elements.
//!
//! Strides may fold a memref onto itself: a sliding window has rows that share elements, and a
//! broadcast has a stride of zero. Comparing subscripts then misses dependences.

use crate::attributes::DISTINCT;
use crate::memory::{is_under_check, view_source};
use itertools::Itertools;
use polyhex_ir::{DYNAMIC, prelude::*};

/// Whether a memref that is written at `place` has distinct elements, by proof or by an overlap
/// check round `place`.
pub fn has_distinct_elements<'c>(place: Op<'c>, memref: Value<'c>) -> bool {
    doubtful_layout(memref).is_none_or(|doubtful| is_under_check(place, &[doubtful]))
}

/// The memref whose strides decide whether `memref` has distinct elements, unless it surely has.
pub fn doubtful_layout(mut memref: Value) -> Option<Value> {
    while !strides_nest(memref.ty()) && !memref.definer().is_some_and(|op| op.has_attr(DISTINCT)) {
        let source =
            view_source(memref).filter(|source| source.ty().strides_and_offset().is_some());
        match source.filter(|_| memref.definer().is_some_and(keeps_elements_distinct)) {
            Some(source) => memref = source,
            None => return Some(memref),
        }
    }
    None
}

fn keeps_elements_distinct(view: Op) -> bool {
    match view.name() {
        "memref.subview" => view
            .ints_attr("static_strides")
            .is_some_and(|strides| !strides.contains(&0) && !strides.contains(&DYNAMIC)),
        "memref.reinterpret_cast" => false,
        _ => true,
    }
}

/// Whether the type shows that each dimension fits in one step of the next longer one.
fn strides_nest(memref: Type) -> bool {
    let Some((strides, _)) = memref.strides_and_offset() else { return false };
    let axes: Option<Vec<_>> = std::iter::zip(strides, memref.shape())
        .filter(|&(_, size)| size != Some(1))
        .map(|(stride, size)| Some((stride.filter(|&stride| stride != 0)?.unsigned_abs(), size)))
        .collect();
    memref.has_identity_layout()
        || axes.is_some_and(|axes| {
            axes.into_iter().sorted().tuple_windows().all(|((step, size), (longer, _))| {
                size.is_some_and(|size| step.saturating_mul(size.unsigned_abs()) <= longer)
            })
        })
}
