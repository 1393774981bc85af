//! The `complex` ops that upstream lacks or computes coarsely, and the precision of the rest.
//!
//! Sums and products are those of the parts. Every other function is computed in doubles and
//! rounded once, since its formula cancels digits.

mod formulas;

use super::repeated_squaring;
use formulas::square_root;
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
        // Narrower parts are far from the ends of a double's range, and wider ones lack `log1p`.
        "div" if of == z.ty() => formulas::quotient(b, z, operands[1]),
        "atan2" if of == z.ty() => formulas::angle(b, [z, operands[1]]),
        "log" | "log1p" if part == double => formulas::logarithm(b, z, name == "log1p"),
        "sin" | "cos" if part == double => formulas::sinusoid(b, z, name == "sin"),
        "tanh" if part == double => create(b, formulas::tanh(b, parts(b, z))),
        "tan" if part == double => {
            let swapped = |[x, y]: [Value<'c>; 2]| [y, x];
            create(b, swapped(formulas::tanh(b, swapped(parts(b, z)))))
        }
        "expm1" => formulas::exp_minus_one(b, z),
        "pow" => formulas::power(b, z, operands[1]),
        "sign" => b.cast("complex.sign", formulas::scaled(b, z).0, z.ty()),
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
