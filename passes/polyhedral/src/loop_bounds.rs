//! `--secure-loop-bounds`: rewrites the loops that were not raised, so that their bounds can be
//! taken as plain numbers.
//!
//! ```text
//! for i = a to b step 4 {...}    =>    for c = 0 to trips { i = a + 4 * c; ... }
//! for i = a to a + 8 {...}       =>    for i = a to max(a + 8, a) {...}
//! ```
//!
//! Afterwards no `index` induction variable overflows, and bounds that differ by a constant
//! differ by it without wrapping. Each later pass keeps that true of the loops that it makes.

use crate::index::Widths;
use polyhex_analysis::affine::{Bound, for_operands};
use polyhex_analysis::{Linear, Range};
use polyhex_control::affine_to_scf::lower_all;
use polyhex_control::parallel::sequentialize;
use polyhex_ir::prelude::*;

/// No buffer comes within so many bytes of the greatest `index`.
const HEADROOM: u64 = 1 << 16;

pub struct SecureLoopBounds;

impl Pass for SecureLoopBounds {
    const NAME: &'static str = "secure-loop-bounds";
    const SUMMARY: &'static str = "Keep the last step and the span of each loop from wrapping";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants_inside_out().into_iter().filter(|&op| is_doubtful(op)) {
            match op.dialect() {
                "affine" => lower_all(&op.subtree()),
                _ => drop(sequentialize(op)),
            }
        }
        let widths = Widths::at(root);
        for nest in root.descendants().into_iter().filter_map(For::of) {
            let step = widths.constant(nest.step());
            let is_full_width =
                nest.step().ty().bits().is_none_or(|bits| bits == widths.index_bits);
            if is_full_width && step.is_none_or(|step| may_overflow(nest, step, widths)) {
                count_iterations(nest);
            } else if !nest.is_unsigned() && is_computed(nest.lower(), nest.upper()) {
                clamp_upper_bound(nest);
            }
        }
        Ok(())
    }
}

/// Hides how the bounds relate, since a loop from `a` to `a + 8` does not run if the sum wraps.
pub fn clamp_upper_bound(nest: For) {
    nest.set_operand(1, Builder::before(*nest).maxsi(nest.upper(), nest.lower()));
}

/// Whether one bound might be the other plus a constant.
fn is_computed(lower: Value, upper: Value) -> bool {
    [lower, upper].iter().all(|bound| bound.constant_int().is_none())
        && [lower, upper].iter().any(|bound| bound.definer().is_some())
}

/// Whether `op` is a loop that must become an `scf.for` to be looked at.
fn is_doubtful(op: Op) -> bool {
    let is_strided = |name| op.ints_attr(name).is_some_and(|all| all.iter().any(|&step| step != 1));
    let varies = |bound: &Bound| !bound.operands.is_empty();
    match op.name() {
        "affine.for" => {
            let (lower, upper, _) = for_operands(op);
            op.int_attr("step") != Some(1) || varies(&lower) && varies(&upper)
        }
        "affine.parallel" => true,
        "scf.forall" => op.result_count() == 0 && is_strided("staticStep"),
        "scf.parallel" => op.operand_groups()[2].iter().any(|step| step.constant_int() != Some(1)),
        _ => false,
    }
}

fn may_overflow(nest: For, step: i64, widths: Widths) -> bool {
    let upper = widths.range_of_value(nest.upper());
    let greatest = Range::signed(widths.index_bits).high;
    let is_low = upper.high - 1 + i128::from(step) <= greatest
        && (!nest.is_unsigned() || upper.low >= 0 && step > 0);
    let is_short = step.unsigned_abs() < HEADROOM / 2;
    step != 1 && !is_low && !(is_short && is_near_a_subscript(nest))
}

/// Whether each iteration accesses a dense buffer at about its induction variable, which is thus no
/// greater.
fn is_near_a_subscript(nest: For) -> bool {
    let is_near = |index: &Value| {
        let form = Linear::of(*index);
        form.terms == Linear::term(nest.induction()).terms
            && form.constant.unsigned_abs() < HEADROOM / 2
    };
    let always_touches = |op: &Op| {
        matches!(op.name(), "memref.load" | "memref.store" | "vector.load" | "vector.store")
    };
    let mut accesses = nest.body().ops().filter(always_touches).filter_map(Access::of);
    accesses.any(|it| it.memref.ty().has_identity_layout() && it.indices.iter().any(is_near))
}

fn count_iterations(nest: For) {
    let (b, lower, upper, step) = (Builder::before(*nest), nest.lower(), nest.upper(), nest.step());
    let (zero, one) = (b.int(step.ty(), 0), b.int(step.ty(), 1));
    let runs =
        b.cmpi(if nest.is_unsigned() { Predicate::Ult } else { Predicate::Slt }, lower, upper);
    let last = b.divui(b.subi(b.subi(upper, lower), one), b.binary("arith.maxui", step, one));
    let trips = b.select(runs, b.addi(last, one), zero);
    nest.set_operands(&[&[zero, trips, one][..], &nest.initial()].concat());

    let inside = Builder::at_start(nest.body(), nest.location());
    let distance = inside.muli(nest.induction(), step);
    let induction = inside.addi(lower, distance);
    nest.induction().replace_uses_if(induction, |found| Some(found.user) != distance.definer());
}
