//! `log` and the functions that are built on it: `x = 2^e (1 + f)`, with `1 + f` from √½ to √2.

use super::coefficients::LOG;
use super::real::Real;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

impl<'c> Real<'c> {
    /// `e` and `f`, for a positive and finite number.
    pub fn exponent_and_fraction(self) -> (Self, Self) {
        let (places, bias) = (self.fraction_bits(), self.bias());
        let is_subnormal = self.is_below(2f64.powi(1 - bias as i32));
        let normal = self.unless(is_subnormal, self * 2f64.powi(places as i32)).bits();
        let biased = (normal + (self.encode(1.0) - self.encode(FRAC_1_SQRT_2))) >> places;
        let significand = self.with_bits(normal - (biased << places) + self.encode(1.0));
        // Not every target converts integers of 64 bits.
        let offset = self.rounder() + bias as f64;
        let offset = self.like(offset).unless(is_subnormal, offset + places as f64);
        (self.with_bits(biased | self.encode(self.rounder())) - offset, significand - 1.0)
    }

    /// `logarithm` where `self` is positive and finite, and elsewhere what every logarithm is.
    pub fn or_special_logarithm(self, logarithm: Self) -> Self {
        let finite = logarithm.unless(self.equals(f64::INFINITY), self);
        self.like(f64::NAN)
            .unless(self.equals(0.0), f64::NEG_INFINITY)
            .unless(self.is_above(0.0), finite)
    }

    /// `e * per_exponent + log(1 + f) * per_unit`
    fn scaled_log(self, per_exponent: f64, per_unit: f64) -> Self {
        let (e, f) = self.exponent_and_fraction();
        let near_one = (f * f).mul_add(f.polynomial(&LOG), f);
        self.or_special_logarithm(e.mul_add(per_exponent, near_one * per_unit))
    }

    pub fn log(self) -> Self {
        self.scaled_log(LN_2, 1.0)
    }

    pub fn log2(self) -> Self {
        self.scaled_log(1.0, LOG2_E)
    }

    pub fn log10(self) -> Self {
        self.scaled_log(LOG10_2, LOG10_E)
    }

    pub fn log1p(self) -> Self {
        let sum = self + 1.0;
        // The first term of the series makes up for what the sum has lost.
        let correction = (self - (sum - 1.0)) / sum;
        let logarithm = sum.log() + correction.unless(correction.is_nan(), 0.0);
        logarithm.unless(self.equals(0.0), self)
    }

    /// `log1p(excess)`, or `log(2 self)` where `self` is so large that its square might overflow.
    fn area(self, excess: Self) -> Self {
        let is_large = self.is_above(1e9);
        excess.unless(is_large, self - 1.0).log1p() + self.like(0.0).unless(is_large, LN_2)
    }

    pub fn asinh(self) -> Self {
        let size = self.abs();
        size.area(size + size * size / (1.0 + size.mul_add(size, 1.0).sqrt())).copysign(self)
    }

    pub fn acosh(self) -> Self {
        let above = self - 1.0;
        let excess = above + above.mul_add(above, above + above).sqrt();
        self.area(excess).unless(self.is_below(1.0), f64::NAN)
    }

    pub fn atanh(self) -> Self {
        let size = self.abs();
        let logarithm = ((size + size) / (1.0 - size)).log1p() * 0.5;
        logarithm.copysign(self).unless(size.is_above(1.0), f64::NAN)
    }
}
