//! Moves integer induction variables, and the subscripts that are computed from them, to `index`.
//!
//! ```text
//! for i : i32 { a[index_cast(i * 4 + 1)] }    =>    for i : index { a[i * 4 + 1] }
//! ```

use crate::{arithmetic, loops_around};
use polyhex_analysis::{Range, Ranges};
use polyhex_ir::prelude::*;

/// Real subscripts are shallower. This also bounds the work on one that shares its parts.
const DEEPEST: usize = 8;

pub fn induction_variable<'c>(nest: For<'c>, ranges: &Ranges<'c>) {
    let (induction, index) = (nest.induction(), nest.ctx().index_type());
    let [lower, upper, step] = [nest.lower(), nest.upper(), nest.step()].map(|it| ranges.of(it));
    let reach = upper + step - Range::point(1);
    let fits = [lower, upper, step, reach].iter().all(|it| it.within(ranges.of_type(index)));
    let is_natural = lower.low >= 0 && upper.low >= 0;
    if ranges.bits(induction.ty()).is_none()
        || !fits
        || step.low <= 0
        || nest.is_unsigned() && !is_natural
    {
        return;
    }
    nest.remove_attr("unsignedCmp");
    if induction.ty() == index {
        return;
    }
    // The induction variable's range is known, and stays right, so its type can change in place.
    let (of, uses, b) = (induction.ty(), induction.uses(), Builder::before(*nest));
    for position in 0..3 {
        let old = nest.operand(position);
        let new = widened(b, old, *nest, DEEPEST, ranges).map(|(new, _)| new);
        nest.set_operand(position, new.unwrap_or_else(|| b.resize(old, index, true)));
    }
    induction.set_type(index);
    let narrow = Builder::at_start(nest.body(), nest.location()).resize(induction, of, true);
    uses.into_iter().for_each(|found| found.user.set_operand(found.index, narrow));
}

pub fn subscripts<'c>(ops: &[Op<'c>], ranges: &Ranges<'c>) {
    for &cast in ops.iter().filter(|op| op.name().starts_with("arith.index_cast")) {
        let (value, b) = (cast.operand(0), Builder::before(cast));
        let keeps_value = cast.is("arith.index_cast") || ranges.of(value).low >= 0;
        if let Some(nest) = loops_around(cast).next()
            && cast.result(0).ty().is_index()
            && keeps_value
            && let Some((new, true)) = widened(b, value, nest, DEEPEST, ranges)
        {
            cast.replace(&[new]);
        }
    }
}

/// `index_cast(value)`, with the arithmetic done in `index`, and whether an induction variable is in
/// it. `None` if it depends on what `nest` computes otherwise: a subscript from data is best left
/// narrow.
fn widened<'c>(
    b: Builder<'c>,
    value: Value<'c>,
    nest: Op<'c>,
    depth: usize,
    ranges: &Ranges<'c>,
) -> Option<(Value<'c>, bool)> {
    let (bits, index) = (ranges.bits(value.ty())?, b.ctx().index_type());
    let fits = |value| ranges.of(value).within(ranges.of_type(index));
    if let Some(number) = value.constant_int().filter(|_| fits(value)) {
        return Some((b.index(number), false));
    }
    let operand = |op: Op<'c>, at| widened(b, op.operand(at), nest, depth - 1, ranges);
    let through = |op: Op<'c>| match op.name() {
        "arith.index_cast" if bits >= ranges.index_bits || ranges.is_exact(op) => Some((
            op.operand(0),
            op.operand(0).definer().is_none() || op.operand(0).is_defined_in(nest),
        )),
        "arith.extsi" => operand(op, 0),
        "arith.extui" | "arith.trunci" if ranges.is_exact(op) => operand(op, 0),
        // Truncation commutes with these.
        "arith.addi" | "arith.subi" | "arith.muli"
            if bits >= ranges.index_bits || ranges.is_exact(op) =>
        {
            let ((left, counts), (right, also)) = (operand(op, 0)?, operand(op, 1)?);
            let is_exact = bits <= ranges.index_bits && ranges.is_exact(op);
            Some((arithmetic(b, op.name(), [left, right], is_exact), counts || also))
        }
        "arith.minsi" | "arith.maxsi" if op.operands().into_iter().all(fits) => {
            let ((left, counts), (right, also)) = (operand(op, 0)?, operand(op, 1)?);
            Some((b.binary(op.name(), left, right), counts || also))
        }
        _ => None,
    };
    let found = value.definer().filter(|_| depth > 0).and_then(through);
    // Arithmetic without an induction variable is one parameter as it stands.
    let as_it_is = || (!value.is_defined_in(nest)).then(|| (b.resize(value, index, true), false));
    found.filter(|it| it.1).or_else(as_it_is).or(found)
}
