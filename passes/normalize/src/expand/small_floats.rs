//! `--expand-small-floats`: a float of fewer than 16 bits is only stored and moved.
//!
//! ```text
//! %s = arith.addf %a, %b : f8E4M3FN   →   decode both to f32, add, and encode the sum
//! ```
//!
//! An `f32` holds each such value exactly, and has enough digits that rounding twice does no harm.

use polyhex_ir::prelude::*;

pub struct ExpandSmallFloats;

impl Pass for ExpandSmallFloats {
    const NAME: &str = "expand-small-floats";
    const SUMMARY: &str =
        "Compute on floats of 4, 6 and 8 bits in f32, and expand scaled conversions";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants() {
            let is_small = |value: Value| is_small(value.ty());
            let computes = match op.name() {
                "arith.constant" | "arith.select" | "arith.bitcast" => false,
                name => matches!(op.dialect(), "arith" | "math") || name == "vector.fma",
            };
            let has_small = op.operands().into_iter().chain(op.results()).any(is_small);
            if computes && has_small || op.name().starts_with("arith.scaling_") {
                expand(op)?;
            }
        }
        Ok(())
    }
}

fn expand<'c>(op: Op<'c>) -> Result<()> {
    const NEAREST_EVEN: i64 = 0;
    let (b, to) = (Builder::before(op), op.result(0).ty());
    if op.int_attr("roundingmode").is_some_and(|mode| mode != NEAREST_EVEN) {
        return Err(op.error(format!("can round to {} only to the nearest even", to.element())));
    }
    if is_small(to)
        && op.operand(0).ty().element().is_float()
        && op.operand(0).ty().bits() > Some(64)
    {
        return Err(op.error(format!("can round to {} only from 64 bits or fewer", to.element())));
    }
    let scaled = |name, of: Type<'c>| {
        let exponent = convert(b, op.operand(1), float(to, SCALE));
        let computed = if is_small(of) { float(of, "f32") } else { of };
        let [x, scale] = [op.operand(0), exponent].map(|value| convert(b, value, computed));
        vec![b.binary(name, x, scale)]
    };
    let results = match op.name() {
        "arith.extf" | "arith.truncf" => op.operands(),
        "arith.scaling_extf" => scaled("arith.mulf", to),
        "arith.scaling_truncf" => scaled("arith.divf", op.operand(0).ty()),
        name => {
            // The exact value of a fused product and sum needs more digits.
            let wide = |of| match is_small(of) {
                true => float(of, if name.ends_with(".fma") { "f64" } else { "f32" }),
                false => of,
            };
            let operands =
                op.operands().into_iter().map(|value| convert(b, value, wide(value.ty())));
            let operands: Vec<_> = operands.collect();
            let types: Vec<_> = op.result_types().into_iter().map(wide).collect();
            b.op_like(op).operands(&operands).results(&types).build().results()
        }
    };
    op.replace(&Vec::from_iter(results.into_iter().map(|value| convert(b, value, to))));
    Ok(())
}

fn is_small(of: Type) -> bool {
    of.element().is_float() && of.bits() < Some(16)
}

/// `shaped`, with the float of this name as its element.
fn float<'c>(shaped: Type<'c>, name: &str) -> Type<'c> {
    shaped.with_element(shaped.ctx().parse_type(name))
}

/// Between any two floats, rounding once.
fn convert<'c>(b: Builder<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let (from, single) = (value.ty(), float(to, "f32"));
    if from == to {
        value
    } else if is_small(from) {
        let decoded = Format::of(from)
            .map_or_else(|| decode_scale(b, value), |format| format.decode(b, value));
        convert(b, decoded, to)
    } else if from.bits() < Some(32) {
        convert(b, b.cast("arith.extf", value, single), to)
    } else if !is_small(to) {
        b.cast(if from.bits() < to.bits() { "arith.extf" } else { "arith.truncf" }, value, to)
    } else {
        let code = match Format::of(to) {
            Some(format) => format.encode(b, value),
            None => encode_scale(b, convert(b, value, single)),
        };
        b.cast("arith.bitcast", b.resize(code, to.with_bits(to.bits().unwrap_or(8)), false), to)
    }
}

/// The float that is only an exponent, with the bias of `f32`.
const SCALE: &str = "f8E8M0FNU";

fn decode_scale<'c>(b: Builder<'c>, scale: Value<'c>) -> Value<'c> {
    let (single, code) =
        (float(scale.ty(), "f32"), b.resize(b.float_bits(scale), scale.ty().with_bits(32), false));
    let number = |value| b.int(code.ty(), value);
    // The least code is half of the least normal f32, and the greatest is NaN.
    let is_end =
        b.ori(b.cmpi(Predicate::Eq, code, number(0)), b.cmpi(Predicate::Eq, code, number(255)));
    let fraction = b.select(is_end, number(1 << 22), number(0));
    b.cast("arith.bitcast", b.ori(b.shli(code, number(23)), fraction), single)
}

/// Keeps the exponent, as the OCP's microscaling formats do. The low byte is the code.
fn encode_scale<'c>(b: Builder<'c>, single: Value<'c>) -> Value<'c> {
    let word = b.float_bits(single);
    b.shrui(word, b.int(word.ty(), 23))
}

/// Which codes are not numbers.
#[derive(Clone, Copy, PartialEq)]
enum Specials {
    /// The greatest exponent is for infinity and NaN.
    Ieee,
    /// The greatest magnitude is NaN.
    GreatestIsNan,
    NegativeZeroIsNan,
    None,
}

/// A sign, an exponent and a fraction.
#[derive(Clone, Copy)]
struct Format {
    width: i64,
    fraction_bits: i64,
    bias: i64,
    specials: Specials,
}

impl Format {
    /// `None` for [`SCALE`].
    fn of(of: Type) -> Option<Self> {
        let (fraction_bits, bias, specials) = match of.element().to_string().as_str() {
            "f8E5M2" => (2, 15, Specials::Ieee),
            "f8E4M3" => (3, 7, Specials::Ieee),
            "f8E3M4" => (4, 3, Specials::Ieee),
            "f8E4M3FN" => (3, 7, Specials::GreatestIsNan),
            "f8E5M2FNUZ" => (2, 16, Specials::NegativeZeroIsNan),
            "f8E4M3FNUZ" => (3, 8, Specials::NegativeZeroIsNan),
            "f8E4M3B11FNUZ" => (3, 11, Specials::NegativeZeroIsNan),
            "f6E2M3FN" => (3, 1, Specials::None),
            "f6E3M2FN" => (2, 3, Specials::None),
            "f4E2M1FN" => (1, 1, Specials::None),
            _ => return None,
        };
        Some(Self { width: of.bits()?.into(), fraction_bits, bias, specials })
    }

    fn sign(self) -> i64 {
        1 << (self.width - 1)
    }

    /// The magnitude that a number gets if it is too large.
    fn overflow(self) -> i64 {
        match self.specials {
            Specials::Ieee => self.sign() - (1 << self.fraction_bits),
            Specials::GreatestIsNan | Specials::None => self.sign() - 1,
            Specials::NegativeZeroIsNan => self.sign(),
        }
    }

    /// The distance between two subnormal numbers.
    fn quantum(self) -> f64 {
        2f64.powi((1 - self.bias - self.fraction_bits) as i32)
    }

    fn decode<'c>(self, b: Builder<'c>, value: Value<'c>) -> Value<'c> {
        let (single, code) = (
            float(value.ty(), "f32"),
            b.resize(b.float_bits(value), value.ty().with_bits(32), false),
        );
        let (number, real) = (|value| b.int(code.ty(), value), |value| b.float(single, value));
        let magnitude = b.andi(code, number(self.sign() - 1));
        let is = |test, limit| b.cmpi(test, magnitude, number(limit));
        let normal = b.addi(
            b.shli(magnitude, number(23 - self.fraction_bits)),
            number((127 - self.bias) << 23),
        );
        let subnormal = b.mulf(b.cast("arith.sitofp", magnitude, single), real(self.quantum()));
        let is_subnormal = is(Predicate::Ult, 1 << self.fraction_bits);
        let size = b.select(is_subnormal, subnormal, b.cast("arith.bitcast", normal, single));
        let size = match self.specials {
            Specials::Ieee => {
                let size = b.select(is(Predicate::Eq, self.overflow()), real(f64::INFINITY), size);
                b.select(is(Predicate::Ugt, self.overflow()), real(f64::NAN), size)
            }
            Specials::GreatestIsNan => {
                b.select(is(Predicate::Eq, self.overflow()), real(f64::NAN), size)
            }
            Specials::NegativeZeroIsNan => {
                b.select(b.cmpi(Predicate::Eq, code, number(self.sign())), real(f64::NAN), size)
            }
            Specials::None => size,
        };
        b.select(b.cmpi(Predicate::Eq, code, magnitude), size, b.cast("arith.negf", size, single))
    }

    /// The code nearest to an `f32` or `f64`, in an integer of that width. Ties go to the even one.
    fn encode<'c>(self, b: Builder<'c>, value: Value<'c>) -> Value<'c> {
        let (wide_fraction, wide_bias) =
            if value.ty().bits() == Some(32) { (23, 127) } else { (52, 1023) };
        let size = b.cast("math.absf", value, value.ty());
        let word = b.float_bits(size);
        let (number, real) = (|value| b.int(word.ty(), value), |value| b.float(size.ty(), value));

        let dropped = wide_fraction - self.fraction_bits;
        let rebiased = b.subi(word, number((wide_bias - self.bias) << wide_fraction));
        let is_odd = b.andi(b.shrui(rebiased, number(dropped)), number(1));
        let rounded = b.addi(b.addi(rebiased, is_odd), number((1 << (dropped - 1)) - 1));
        let normal = b.minui(b.shrui(rounded, number(dropped)), number(self.overflow()));
        // Adding a number whose last digit is the quantum lets the hardware round.
        let pivot = real(self.quantum() * 2f64.powi(wide_fraction as i32));
        let subnormal = b.subi(b.float_bits(b.addf(size, pivot)), b.float_bits(pivot));
        let is_subnormal = b.cmpf(FloatTest::Less, size, real(2f64.powi(1 - self.bias as i32)));
        let mut magnitude = b.select(is_subnormal, subnormal, normal);
        if self.specials == Specials::Ieee {
            let nan = number(self.overflow() | 1 << (self.fraction_bits - 1));
            magnitude = b.select(b.cmpf(FloatTest::Unordered, size, size), nan, magnitude);
        }
        let mut is_negative = b.cmpi(Predicate::Slt, b.float_bits(value), number(0));
        if self.specials == Specials::NegativeZeroIsNan {
            is_negative = b.andi(is_negative, b.cmpi(Predicate::Ne, magnitude, number(0)));
        }
        b.ori(magnitude, b.select(is_negative, number(self.sign()), number(0)))
    }
}
