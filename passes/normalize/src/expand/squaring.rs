//! Powers with an integer exponent, by repeated squaring.

use polyhex_ir::prelude::*;

/// `base` to the magnitude of `exponent`, and whether that is negative.
pub fn repeated_squaring<'c>(
    b: Builder<'c>,
    base: Value<'c>,
    exponent: Value<'c>,
    one: Value<'c>,
    multiply: impl Fn(Builder<'c>, Value<'c>, Value<'c>) -> Value<'c>,
) -> (Value<'c>, Value<'c>) {
    // A shift by 1 needs two bits.
    let wide = if exponent.ty().bits() == Some(1) { b.ctx().int_type(2) } else { exponent.ty() };
    let (exponent, zero, lowest) = (b.resize(exponent, wide, true), b.zero(wide), b.int(wide, 1));
    let initial = [one, base, b.cast("math.absi", exponent, wide)];
    let steps = b.empty_while(&initial);
    let (test, body) = (steps.before(), steps.after());

    let at = Builder::at_end(test, b.location());
    let goes_on = at.cmpi(Predicate::Ne, test.argument(2), zero);
    at.op("scf.condition").operands(&[goes_on]).operands(&test.arguments()).build();

    let at = Builder::at_end(body, b.location());
    let [power, square, left] = [0, 1, 2].map(|position| body.argument(position));
    let is_odd = at.cmpi(Predicate::Ne, at.andi(left, lowest), zero);
    let power = at.select(is_odd, multiply(at, power, square), power);
    at.scf_yield(&[power, multiply(at, square, square), at.shrui(left, lowest)]);
    (steps.result(0), b.cmpi(Predicate::Slt, exponent, zero))
}
