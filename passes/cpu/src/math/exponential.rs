//! `exp` and the functions that are built on it: `e^x = 2^n e^r`, with `n = round(x / ln 2)`.

use super::coefficients::{EXP, EXPM1, SINH};
use super::real::Real;
use std::f64::consts::{LN_2, LOG2_E};

/// What the `f64` of ln 2 lacks.
const LN_2_REST: f64 = 2.3190468138462996e-17;
/// AVX-512's code for the rounding mode that is set.
const CURRENT_ROUNDING: i64 = 4;

/// An integer, as a float and in the low bits of another.
#[derive(Clone, Copy)]
struct Exponent<'c> {
    value: Real<'c>,
    /// Its low bits are the integer plus `biases` times the format's bias.
    rounded: Real<'c>,
    biases: i64,
}

impl<'c> Exponent<'c> {
    /// [`Exponent::scale`] needs two `biases`, and [`Exponent::power`] is quickest with one.
    fn nearest(x: Real<'c>, factor: f64, biases: i64) -> Self {
        let rounder = x.rounder() + (biases * x.bias()) as f64;
        let rounded = x.mul_add(factor, rounder);
        Self { value: rounded - rounder, rounded, biases }
    }

    fn plus(self, more: f64) -> Self {
        Self { value: self.value + more, rounded: self.rounded + more, ..self }
    }

    /// Two to this power, which must be a normal number.
    fn power(self) -> Real<'c> {
        let n = self.rounded;
        n.with_bits((n.bits() - (self.biases - 1) * n.bias()) << n.fraction_bits())
    }

    /// `x` times two to this power, which may itself be too large or too small for the format.
    fn scale(self, x: Real<'c>) -> Real<'c> {
        x.avx512("mask.scalef.{}", [x, self.value], &[CURRENT_ROUNDING]).unwrap_or_else(|| {
            let whole = self.rounded.bits();
            let half = whole >> 1;
            x * x.with_bits(half << x.fraction_bits())
                * x.with_bits((whole - half) << x.fraction_bits())
        })
    }
}

impl<'c> Real<'c> {
    /// ln 2 in two terms. The product of the first with any exponent is exact.
    pub fn ln_2(self) -> (f64, f64) {
        let high = f64::from_bits(LN_2.to_bits() & !0 << self.by_format(38, 21));
        (high, LN_2 - high + LN_2_REST)
    }

    /// `n` and `r`.
    fn reduced(self) -> (Exponent<'c>, Self) {
        let (n, (high, low)) = (Exponent::nearest(self, LOG2_E, 2), self.ln_2());
        (n, n.value.mul_add(-low, n.value.mul_add(-high, self)))
    }

    /// Applies a function that is 0 far below zero, and infinite far above, where `self` is within
    /// `limit`. It is not left to underflow, which takes some cores a hundred cycles.
    fn saturating(self, limit: f64, function: impl FnOnce(Self) -> Self) -> Self {
        let vanishes = self.is_below(-limit);
        function(self.at_most(limit).unless(vanishes, 0.0)).unless(vanishes, 0.0)
    }

    fn exp_limit(self) -> f64 {
        self.by_format(104.0, 746.0)
    }

    fn exp_near_zero(self) -> Self {
        self.mul_add(self.polynomial(&EXP), 1.0)
    }

    fn expm1_near_zero(self) -> Self {
        (self * self).mul_add(self.polynomial(&EXPM1), self)
    }

    pub fn exp(self) -> Self {
        self.saturating(self.exp_limit(), |x| {
            let (n, r) = x.reduced();
            n.scale(r.exp_near_zero())
        })
    }

    pub fn exp2(self) -> Self {
        self.saturating(self.by_format(151.0, 1076.0), |x| {
            let n = Exponent::nearest(x, 1.0, 2);
            n.scale(((x - n.value) * LN_2).exp_near_zero())
        })
    }

    /// `factor * e^(self + low)`, for a `low` beyond the last place of `self`.
    pub fn exp_of_sum(self, low: Self, factor: Self) -> Self {
        let low = low.like(0.0).unless(self.abs().is_below(self.exp_limit()), low);
        self.saturating(self.exp_limit(), |x| {
            let (n, r) = x.reduced();
            n.scale(factor.mul_add((r + low).expm1_near_zero(), factor))
        })
    }

    /// `e^self - 1` for a function that saturates, and so needs few digits where `self` is large.
    /// `e^self` must be a normal number.
    pub fn saturating_expm1(self) -> Self {
        let (n, r) = match self.has_fma {
            true => {
                let n = Exponent::nearest(self, LOG2_E, 1);
                (n, n.value.mul_add(-LN_2, self))
            }
            false => self.reduced(),
        };
        let power = n.power();
        power.mul_add(r.expm1_near_zero(), power - 1.0)
    }

    pub fn expm1(self) -> Self {
        let x = self.at_most(self.by_format(89.0, 710.0));
        let (n, r) = x.unless(x.is_below(-40.0), -40.0).reduced();
        let half = n.plus(-1.0).power();
        let is_tiny = self.abs().is_below(self.by_format(1e-8, 1e-17));
        (half.mul_add(r.expm1_near_zero(), half - 0.5) * 2.0).unless(is_tiny, self)
    }

    /// `e^|self| / 2`, which is finite for a while after `e^|self|` is not.
    fn half_exp(self) -> Self {
        let (n, r) = self.abs().at_most(self.exp_limit()).reduced();
        n.plus(-1.0).scale(r.expm1_near_zero() + 1.0)
    }

    pub fn cosh(self) -> Self {
        let half = self.half_exp();
        half + 0.25 / half
    }

    pub fn sinh(self) -> Self {
        let (half, size) = (self.half_exp(), self.abs());
        let near_zero = size.odd_polynomial(size * size, &SINH);
        (half - 0.25 / half).unless(size.is_below(1.0), near_zero).copysign(self)
    }

    pub fn tanh(self) -> Self {
        let size = self.abs().at_most(self.by_format(10.0, 20.0));
        let excess = (size + size).saturating_expm1();
        (excess / (excess + 2.0)).copysign(self)
    }
}
