//! Functions of `x + iy` where upstream's formula overflows early, cancels digits or gives NaN.

use super::{create, one, parts};
use polyhex_ir::prelude::*;

/// Beyond this, `exp(-t)` is lost beside `exp(t)` in a double.
const FLAT: f64 = 20.0;

fn apply<'c>(b: Builder<'c>, function: &str, value: Value<'c>) -> Value<'c> {
    b.cast(function, value, value.ty())
}

/// Compares the size of `value` with a number.
fn size_is<'c>(b: Builder<'c>, value: Value<'c>, test: FloatTest, bound: f64) -> Value<'c> {
    b.cmpf(test, apply(b, "math.absf", value), b.float(value.ty(), bound))
}

/// `z` times a power of two that keeps it from the ends of a double's range, and that power.
pub fn scaled<'c>(b: Builder<'c>, z: Value<'c>) -> (Value<'c>, Value<'c>) {
    let [x, y] = parts(b, z);
    let number = |value| b.float(x.ty(), value);
    let size = b.addf(apply(b, "math.absf", x), apply(b, "math.absf", y));
    let is_large = b.cmpf(FloatTest::Greater, size, number(1e300));
    let is_small = b.cmpf(FloatTest::Less, size, number(1e-280));
    let raised = b.select(is_small, number(2f64.powi(110)), number(1.0));
    let scale = b.select(is_large, number(0.25), raised);
    (create(b, [x, y].map(|part| b.mulf(part, scale))), scale)
}

pub fn quotient<'c>(b: Builder<'c>, dividend: Value<'c>, divisor: Value<'c>) -> Value<'c> {
    let ((dividend, above), (divisor, below)) = (scaled(b, dividend), scaled(b, divisor));
    let (quotient, unscale) = (b.binary("complex.div", dividend, divisor), b.divf(below, above));
    create(b, parts(b, quotient).map(|part| b.mulf(part, unscale)))
}

/// `atan2` squares its operands, but depends only on their ratio, so the largest part becomes 1.
pub fn angle<'c>(b: Builder<'c>, operands: [Value<'c>; 2]) -> Value<'c> {
    let operands = operands.map(|z| parts(b, z));
    let larger = |[x, y]: [Value<'c>; 2]| b.binary("arith.maximumf", x, y);
    let size = larger(operands.map(|z| larger(z.map(|part| apply(b, "math.absf", part)))));
    let [y, x] = operands.map(|z| create(b, z.map(|part| b.divf(part, size))));
    b.binary("complex.atan2", y, x)
}

/// `log(z)`, or `log(1 + z)`. Near 1, `log |1 + d + iy| = log1p(d (2 + d) + y²) / 2`.
pub fn logarithm<'c>(b: Builder<'c>, z: Value<'c>, adds_one: bool) -> Value<'c> {
    let [x, y] = parts(b, z);
    let number = |value| b.float(x.ty(), value);
    let (x, d) = if adds_one { (b.addf(x, number(1.0)), x) } else { (x, b.addf(x, number(-1.0))) };
    let excess = b.addf(b.mulf(d, b.addf(d, number(2.0))), b.mulf(y, y));
    let near = b.mulf(apply(b, "math.log1p", excess), number(0.5));
    let (z, scale) = scaled(b, create(b, [x, y]));
    let [modulus, scale] =
        [b.cast("complex.abs", z, x.ty()), scale].map(|value| apply(b, "math.log", value));
    let far = b.binary("arith.subf", modulus, scale);
    let [close_x, close_y] = [d, y].map(|part| size_is(b, part, FloatTest::Less, 0.5));
    create(b, [b.select(b.andi(close_x, close_y), near, far), b.binary("math.atan2", y, x)])
}

/// Upstream's `expm1` overflows before `exp` does, and for a large `x` nothing cancels.
pub fn exp_minus_one<'c>(b: Builder<'c>, z: Value<'c>) -> Value<'c> {
    let x = parts(b, z)[0];
    let plain = b.binary("complex.sub", apply(b, "complex.exp", z), one(b, x.ty()));
    let is_large = b.cmpf(FloatTest::Greater, x, b.float(x.ty(), FLAT));
    b.select(is_large, plain, apply(b, "complex.expm1", z))
}

/// `sin z = sin x cosh y + i cos x sinh y`, or `cos z = cos x cosh y - i sin x sinh y`.
pub fn sinusoid<'c>(b: Builder<'c>, z: Value<'c>, is_sine: bool) -> Value<'c> {
    let [x, y] = parts(b, z);
    let (sine, cosine) = (apply(b, "math.sin", x), apply(b, "math.cos", x));
    let [even, odd] = if is_sine { [sine, cosine] } else { [cosine, apply(b, "arith.negf", sine)] };
    // A product may fit where `cosh y` does not, so a steep one is split into two factors.
    let is_steep = size_is(b, y, FloatTest::Greater, FLAT);
    let half = b.mulf(apply(b, "math.absf", y), b.float(y.ty(), 0.5));
    let root = b.select(is_steep, apply(b, "math.exp", half), b.float(y.ty(), 1.0));
    let rest = b.mulf(root, b.float(y.ty(), 0.5));
    let cosh = b.select(is_steep, rest, apply(b, "math.cosh", y));
    let sinh = b.select(is_steep, b.binary("math.copysign", rest, y), apply(b, "math.sinh", y));
    let product = |(wave, growth)| {
        let zero = b.mulf(wave, b.binary("math.copysign", b.float(y.ty(), 1.0), growth));
        let is_zero = size_is(b, wave, FloatTest::Equal, 0.0);
        b.select(is_zero, zero, b.mulf(b.mulf(wave, growth), root))
    };
    create(b, [(even, cosh), (odd, sinh)].map(product))
}

/// `tanh z = (sinh x cosh x + i sin y cos y) / (sinh² x + cos² y)`, in which nothing cancels.
pub fn tanh<'c>(b: Builder<'c>, [x, y]: [Value<'c>; 2]) -> [Value<'c>; 2] {
    let (sinh, cosine) = (apply(b, "math.sinh", x), apply(b, "math.cos", y));
    let divisor = b.addf(b.mulf(sinh, sinh), b.mulf(cosine, cosine));
    let real = b.divf(b.mulf(sinh, apply(b, "math.cosh", x)), divisor);
    let limit = b.binary("math.copysign", b.float(x.ty(), 1.0), x);
    let real = b.select(size_is(b, x, FloatTest::Greater, FLAT), limit, real);
    [real, b.divf(b.mulf(apply(b, "math.sin", y), cosine), divisor)]
}

/// Zero to any power with a positive real part is zero. Upstream knows that only of real powers.
pub fn power<'c>(b: Builder<'c>, base: Value<'c>, exponent: Value<'c>) -> Value<'c> {
    let real = parts(b, exponent)[0];
    let nought = b.float(real.ty(), 0.0);
    let [no_x, no_y] = parts(b, base).map(|part| b.cmpf(FloatTest::Equal, part, nought));
    let vanishes = b.andi(b.andi(no_x, no_y), b.cmpf(FloatTest::Greater, real, nought));
    b.select(vanishes, create(b, [nought; 2]), b.binary("complex.pow", base, exponent))
}

/// Kahan's formula, which is exact on the axes, where a sine or cosine of the angle is not.
pub fn square_root<'c>(b: Builder<'c>, z: Value<'c>) -> Value<'c> {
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
