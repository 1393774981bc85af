//! Conversions between `f32` and 16-bit floats, for scalars and vectors with IEEE lanes.
//!
//! Without an instruction, those of `f16` let the float unit do what is hard about subnormal numbers.

use crate::legalize::floats::{Bits, Format};
use polyhex_ir::prelude::*;

/// How many more bits the fraction of an `f32` has, and how much greater its bias is.
const FINER: i64 = 13;
const REBIAS: i64 = 112;
const HALF_INFINITY: i64 = 0x7c00;
const HALF_NAN: i64 = 0x7e00;
const SINGLE_INFINITY: i64 = 0x7f80_0000;
const QUIET: i64 = 0x40_0000;

#[derive(Clone, Copy)]
pub struct Conversions<'c> {
    pub b: Builder<'c>,
    /// Whether the target converts `f16` in one instruction.
    pub has_f16: bool,
}

impl<'c> Conversions<'c> {
    fn bits(self, float: Value<'c>) -> Bits<'c> {
        Bits { b: self.b, value: self.b.float_bits(float) }
    }

    pub fn extend(self, half: Value<'c>) -> Value<'c> {
        match Format::of(half.ty()) {
            Some(Format::BF16) => as_single(Format::BF16.extend(self.bits(half))),
            _ if self.has_f16 => self.b.cast("arith.extf", half, Format::F32.floats(half.ty())),
            _ => extend_f16(self.bits(half).resize(32, true)),
        }
    }

    pub fn truncate(self, single: Value<'c>, to: Format) -> Value<'c> {
        let (b, half) = (self.b, to.floats(single.ty()));
        let bits = match to {
            Format::BF16 => {
                let is_nan = Bits { b, value: b.cmpf(FloatTest::Unordered, single, single) };
                self.bits(self.round_to_bf16(single)).unless(is_nan, self.bits(single) | QUIET)
                    >> 16
            }
            _ if self.has_f16 => return b.cast("arith.truncf", single, half),
            _ => truncate_to_f16(self.bits(single)),
        };
        b.cast("arith.bitcast", bits.resize(16, false).value, half)
    }

    /// The nearest `bf16`, as an `f32`. A NaN must be a `bf16` already.
    pub fn round_to_bf16(self, single: Value<'c>) -> Value<'c> {
        let bits = self.bits(single);
        as_single((bits + 0x7fff + (bits >> 16 & 1)) & !0xffff)
    }
}

fn as_single(bits: Bits) -> Value {
    bits.b.cast("arith.bitcast", bits.value, Format::F32.floats(bits.value.ty()))
}

fn extend_f16(bits: Bits) -> Value {
    let b = bits.b;
    let size = bits & 0x7fff;
    let small = as_single(size << FINER);
    let scaled = b.mulf(small, b.float(small.ty(), 2f64.powi(REBIAS as i32)));
    let finite = bits.with(b.float_bits(scaled)) | bits & 1 << 31;
    as_single(finite.unless(size.exceeds(HALF_INFINITY - 1), finite | SINGLE_INFINITY))
}

fn truncate_to_f16(bits: Bits) -> Bits {
    let b = bits.b;
    let size = bits & 0x7fff_ffff;
    // The last place of 0.5 is the distance between subnormal halves, so the sum rounds to that.
    let sum =
        b.binary("arith.addf", as_single(size), b.float(Format::F32.floats(bits.value.ty()), 0.5));
    let subnormal = bits.with(b.float_bits(sum));
    let nudged = size + (size >> FINER & 1) + ((1 << (FINER - 1)) - 1 - (REBIAS << 23));
    let rounded = subnormal
        .unless(size.exceeds(((REBIAS + 1) << 23) - 1), (nudged >> FINER).min(HALF_INFINITY))
        .unless(size.exceeds(SINGLE_INFINITY), HALF_NAN);
    rounded | bits >> 16 & 0x8000
}
