//! `--count-loops`: a loop that counts becomes an `scf.for` on `index` that carries no induction
//! variable.
//!
//! ```text
//! i = 0; p = q
//! while (i != 64) {               =>    for i = 0 to 64 {
//!   a[p] = b[i]; p += 3; i++              a[q + 3 * i] = b[i]
//! }                                     }
//! ```
//!
//! Each loop runs its body for the same values in the same order, also where an induction variable
//! wraps.

mod coalesced;
mod inductions;
mod searches;
mod tested;
mod trip_count;
mod whiles;
mod widen;

pub use coalesced::split;
pub use searches::SplitSearches;

use crate::{is_marked, open_ops};
use polyhex_analysis::{Ranges, TARGET_OPTIONS};
use polyhex_control::affine_to_scf::lower_all;
use polyhex_ir::{deeper, prelude::*};

pub struct CountLoops;

impl Pass for CountLoops {
    const NAME: &str = "count-loops";
    const SUMMARY: &str =
        "Turn each loop that counts into an scf.for on index with one induction variable";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let named = |name: &str| -> Vec<_> {
            open_ops(root).into_iter().filter(|&op| op.is(name) && !is_marked(op)).collect()
        };
        // A loop's induction variable may be one that the loops in it advance, and its bounds may
        // need the range of an outer induction variable. So a loop that fails is tried again once
        // others have changed.
        for round in 0..MOST_ROUNDS {
            let ranges = Ranges::new(root, given)?;
            let counted =
                named("scf.while").into_iter().filter_map(|op| whiles::count(op, &ranges));
            if counted.count() == 0 && round > 0 {
                break;
            }
            for nest in open_ops(root).into_iter().rev().filter(|&op| !is_marked(op)) {
                inductions::remove(nest, &ranges);
            }
        }
        let ranges = Ranges::new(root, given)?;
        named("scf.for")
            .into_iter()
            .filter_map(For::of)
            .for_each(|it| widen::induction_variable(it, &ranges));
        widen::subscripts(&open_ops(root), &ranges);
        // Counters outlive their loops, which a split round them may lower.
        let nests = [named("scf.for"), named("affine.for")].concat();
        let inductions: Vec<_> = nests.into_iter().map(|nest| nest.body().argument(0)).collect();
        inductions.into_iter().for_each(|induction| coalesced::separate(induction, &ranges));
        Ok(())
    }
}

/// One for each level of a nest whose loops all test one pointer.
const MOST_ROUNDS: usize = 4;

/// The loop of an induction variable, after lowering it if it is affine. The affine ops in it are
/// lowered too, since they may need the induction variable to be a dimension.
fn lowered(induction: Value<'_>) -> Option<For<'_>> {
    let nest = induction.block().parent()?;
    lower_all(&nest.subtree());
    For::of_induction(induction)
}

/// Moves the pure ops that compute `value` in front of `nest`, if it is the same in all iterations.
fn hoist<'c>(value: Value<'c>, nest: Op<'c>) -> bool {
    if !value.is_defined_in(nest) {
        return true;
    }
    let is_movable =
        |op: &Op| op.region_count() == 0 && op.is_pure() && !op.result(0).ty().is_memref();
    let Some(op) = value.definer().filter(is_movable) else { return false };
    let is_invariant = op.operands().into_iter().all(|operand| deeper(|| hoist(operand, nest)));
    if is_invariant {
        op.move_before(nest);
    }
    is_invariant
}
