//! `--fold-views`: loads and stores address a buffer itself, in one shape.
//!
//! ```text
//! for i {                                  for i {
//!   row = subview a[i, 0] [1, 64]    =>
//!   for j { row[j] }                         for j { a[i, j] }
//! }                                        }
//! ```
//!
//! Each access touches the same address as before. A view that selects or permutes is folded into
//! the subscripts ([`place`]). A buffer that is reshaped, or flat, gets the shape that its accesses
//! agree on ([`shape`]): an allocation by changing its type, and any other buffer by one view.

mod place;
mod position;
mod shape;

use crate::open_ops;
use indexmap::IndexMap;
use place::Place;
use polyhex_analysis::{ElementAccess, Ranges, TARGET_OPTIONS, memory};
use polyhex_ir::prelude::*;
use std::collections::HashSet;

pub struct FoldViews;

impl Pass for FoldViews {
    const NAME: &str = "fold-views";
    const SUMMARY: &str = "Fold views into subscripts, and give each buffer one shape";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let ranges = Ranges::new(root, given)?;
        for op in open_ops(root) {
            if op.is("memref.dim") {
                place::fold_size(op);
            } else if ElementAccess::of(op).is_some_and(|it| place::is_foldable(it.memref)) {
                Place::of(op).fold(Builder::before(op), false).assign(op);
            }
        }
        // Splitting a loop may replace the accesses in it, so they are gathered again.
        for group in groups(root).values() {
            shape::split_flat_loops(group, &ranges);
        }
        groups(root).values().for_each(|group| shape::unify(group, &ranges));
        for op in open_ops(root).into_iter().rev().filter(|op| op.region_count() == 0) {
            if op.is_dead() && op.is_effect_free() {
                op.erase();
            }
        }
        open_ops(root).into_iter().for_each(|op| _ = shape::reshape_allocation(op));
        Ok(())
    }
}

/// The accesses that must share a shape: all those to a buffer that is written, since dependences
/// are found by comparing subscripts, and otherwise those through one view.
fn groups(root: Op<'_>) -> IndexMap<Value<'_>, Vec<Op<'_>>> {
    let accesses: Vec<_> =
        open_ops(root).into_iter().filter_map(|op| Some((op, ElementAccess::of(op)?))).collect();
    let stores = accesses.iter().filter(|(_, access)| access.stored.is_some());
    let written: HashSet<_> = stores.map(|(_, access)| memory::root(access.memref)).collect();
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (op, ElementAccess { memref, .. }) in accesses {
        let buffer = memory::root(memref);
        let is_shared = written.contains(&buffer) || place::is_in_loop(memref);
        groups.entry(if is_shared { buffer } else { memref }).or_default().push(op);
    }
    groups
}
