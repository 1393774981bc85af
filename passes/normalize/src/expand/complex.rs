//! The `complex` ops that upstream lacks or computes coarsely, and the precision of the rest.
//!
//! Sums and products are those of the parts. Every other function is computed in doubles and
//! rounded once, since its formula cancels digits.

use super::repeated_squaring;
use polyhex_ir::{ComplexTypeExt, prelude::*};

const EXACT: &[&str] =
    &["add", "sub", "mul", "neg", "conj", "eq", "neq", "create", "re", "im", "constant"];

pub fn expand<'c>(op: Op<'c>) {
    let (b, of) = (Builder::before(op), op.result(0).ty());
    let name = op.name().trim_start_matches("complex.");
    if name == "bitcast" {
        return op.replace(&[bitcast(b, op.operand(0), of)]);
    }
    if EXACT.contains(&name) {
        return;
    }
    let double = op.ctx().parse_type("f64");
    let part =
        op.operand(0).ty().complex_part().filter(|part| part.bits() > Some(64)).unwrap_or(double);
    let operands: Vec<_> = op.operands().into_iter().map(|value| convert(b, value, part)).collect();
    let z = operands[0];
    let value = match name {
        "sqrt" => square_root(b, z),
        "rsqrt" => reciprocal(b, square_root(b, z)),
        "powi" => {
            let multiply = |b: Builder<'c>, x, y| b.binary("complex.mul", x, y);
            let (power, is_inverse) = repeated_squaring(b, z, operands[1], one(b, part), multiply);
            b.select(is_inverse, reciprocal(b, power), power)
        }
        _ => b.op_like(op).operands(&operands).value(if of.is_float() { part } else { z.ty() }),
    };
    op.replace(&[convert(b, value, of.complex_part().unwrap_or(of))]);
}

fn parts<'c>(b: Builder<'c>, z: Value<'c>) -> [Value<'c>; 2] {
    let part = z.ty().complex_part().unwrap_or(z.ty());
    ["complex.re", "complex.im"].map(|name| b.cast(name, z, part))
}

fn create<'c>(b: Builder<'c>, parts: [Value<'c>; 2]) -> Value<'c> {
    b.op("complex.create").operands(&parts).value(parts[0].ty().complex_of())
}

fn one<'c>(b: Builder<'c>, part: Type<'c>) -> Value<'c> {
    create(b, [1.0, 0.0].map(|value| b.float(part, value)))
}

fn reciprocal<'c>(b: Builder<'c>, z: Value<'c>) -> Value<'c> {
    b.binary("complex.div", one(b, parts(b, z)[0].ty()), z)
}

/// A float or a complex number in another precision. An integer stays as it is.
fn convert<'c>(b: Builder<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    match value.ty() {
        of if of.complex_part().is_some() => {
            create(b, parts(b, value).map(|part| convert(b, part, to)))
        }
        of if of == to || !of.is_float() => value,
        of => b.cast(if of.bits() < to.bits() { "arith.extf" } else { "arith.truncf" }, value, to),
    }
}

/// Kahan's formula, which is exact on the axes, where a sine or cosine of the angle is not.
fn square_root<'c>(b: Builder<'c>, z: Value<'c>) -> Value<'c> {
    let [x, y] = parts(b, z);
    let of = x.ty();
    let (number, unary) = (|value| b.float(of, value), |name, value| b.cast(name, value, of));
    let [width, height] = [x, y].map(|part| unary("math.absf", part));
    // Scaling keeps the sum below from overflowing, and small numbers from losing digits.
    let is_large = b.cmpf(FloatTest::Greater, b.addf(width, height), number(1.0));
    let [scale, unscale] = [(1.0 / 4.0, 2f64.powi(54)), (2.0, 2f64.powi(-27))]
        .map(|(large, small)| b.select(is_large, number(large), number(small)));
    let scaled = [width, height].map(|part| b.mulf(part, scale));
    let mean = b.mulf(b.addf(scaled[0], unary("complex.abs", create(b, scaled))), number(0.5));
    let is_tall = b.cmpf(FloatTest::Equal, height, number(f64::INFINITY));
    let major = b.select(is_tall, height, b.mulf(unary("math.sqrt", mean), unscale));
    let is_zero = b.cmpf(FloatTest::Equal, major, number(0.0));
    let minor = b.select(b.ori(is_tall, is_zero), major, b.divf(height, b.addf(major, major)));
    let is_left = b.cmpf(FloatTest::Less, x, number(0.0));
    let imaginary = b.binary("math.copysign", b.select(is_left, major, minor), y);
    create(b, [b.select(is_left, minor, major), imaginary])
}

/// The real part is the low half, as in memory.
fn bitcast<'c>(b: Builder<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let retype = |value: Value<'c>, to| {
        if value.ty() == to { value } else { b.cast("arith.bitcast", value, to) }
    };
    let Some(part) = value.ty().complex_part().or(to.complex_part()).filter(|_| value.ty() != to)
    else {
        return value;
    };
    let width = part.bits().unwrap_or(0);
    let (half, whole) = (b.ctx().int_type(width), b.ctx().int_type(2 * width));
    let shift = b.int(whole, width.into());
    if value.ty().complex_part().is_some() {
        let [low, high] = parts(b, value).map(|part| b.resize(b.float_bits(part), whole, false));
        let word = b.ori(low, b.shli(high, shift));
        return if to.complex_part().is_some() { bitcast(b, word, to) } else { retype(word, to) };
    }
    let word = retype(value, whole);
    create(b, [word, b.shrui(word, shift)].map(|word| retype(b.resize(word, half, false), part)))
}
