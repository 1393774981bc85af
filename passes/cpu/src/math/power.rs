//! Powers and roots.

use super::coefficients::POW_LOG;
use super::real::Real;
use std::f64::consts::LN_2;

/// What the `f64` of 2 / 3 lacks.
const TWO_THIRDS_REST: f64 = 3.700743415417188e-17;

impl<'c> Real<'c> {
    /// `e^(y log|x|)`. The exponent can be in the hundreds, so it needs more digits than the format has.
    pub fn pow(self, y: Self) -> Self {
        let (x, size) = (self, self.abs());
        match y.as_constant() {
            Some(-1.0) => return 1.0 / x,
            Some(0.5) => return x.sqrt().abs().unless(x.equals(f64::NEG_INFINITY), f64::INFINITY),
            Some(1.0) => return x,
            Some(3.0) => return x * x * x,
            Some(4.0) => return x * x * (x * x),
            _ => {}
        }
        let (high, low) =
            x.by_format(Self::log_in_double as fn(_, _) -> _, Self::log_in_pairs)(size, y);
        let power = high.exp_of_sum(low, x.like(1.0));

        let is_integer = y.floor().equals(y);
        let is_odd = is_integer & (y * 0.5).floor().is_below(y * 0.5);
        let has_no_root = x.is_below(0.0) & x.is_above(f64::NEG_INFINITY) & !is_integer;
        let is_one =
            y.equals(0.0) | x.equals(1.0) | size.equals(1.0) & y.abs().equals(f64::INFINITY);
        power.unless(is_odd, power.copysign(x)).unless(has_no_root, f64::NAN).unless(is_one, 1.0)
    }

    /// `y log(self)` as a sum of two `f32`.
    fn log_in_double(self, y: Self) -> (Self, Self) {
        let (e, f) = self.exponent_and_fraction();
        let (e, f) = (self.or_special_logarithm(e).to_double(), f.to_double());
        let near_one = (f * f).mul_add(f.polynomial_of(POW_LOG.single), f);
        let product = e.mul_add(LN_2, near_one) * y.to_double();
        let high = product.to_single();
        (high, (product - high.to_double()).to_single())
    }

    /// `y log(self)` as a sum of two `f64`, from `log(1 + f) = 2 atanh(s)` with `s = f / (2 + f)`.
    fn log_in_pairs(self, y: Self) -> (Self, Self) {
        let (e, f) = self.exponent_and_fraction();
        let (divisor, divisor_low) = f.like(2.0).exact_sum(f);
        let inverse = 1.0 / divisor;
        let s = f * inverse;
        let (back, back_low) = s.exact_product(divisor);
        let s_low = (-s).mul_add(divisor_low, f - back - back_low) * inverse;

        let (square, square_low) = s.exact_product(s);
        let (cube, cube_low) = square.exact_product(s);
        let rest = square.mul_add(square.polynomial_of(POW_LOG.double), TWO_THIRDS_REST);
        let (factor, factor_low) = f.like(2.0 / 3.0).exact_sum(rest);
        let (term, term_low) = cube.exact_product(factor);
        let term_low =
            cube.mul_add(factor_low, square_low.mul_add(s, cube_low).mul_add(factor, term_low));

        let (ln_2, ln_2_low) = self.ln_2();
        let (first, first_low) = (e * ln_2).exact_sum(s + s);
        let (second, second_low) = first.exact_sum(term);
        // The derivative of 2 atanh(s) is 2 + 2s² + 2s⁴ + ...
        let slope = square.mul_add(square.mul_add(2.0, 2.0), 2.0);
        let low = e.mul_add(ln_2_low, s_low.mul_add(slope, first_low + second_low + term_low));
        let (logarithm, low) = second.exact_sum(low);
        let (high, high_low) = self.or_special_logarithm(logarithm).exact_product(y);
        (high, low.mul_add(y, high_low))
    }

    /// A rough root, and one of Newton's steps.
    pub fn cbrt(self) -> Self {
        let size = self.abs();
        let rough = (size.log() * (1.0 / 3.0)).exp();
        let root = (size / (rough * rough) - rough).mul_add(1.0 / 3.0, rough);
        root.copysign(self).unless(root.is_nan(), self)
    }

    /// An estimate of 14 bits, times the first terms of the series of `(1 - error)^(-1/2)`.
    pub fn rsqrt(self) -> Self {
        let Some(rough) = self.avx512("rsqrt14.{}", [self], &[]) else {
            return self.sqrt().reciprocal_of_root();
        };
        let error = (self * rough).mul_add(-rough, 1.0);
        let series = error.polynomial_of(self.by_format(&[0.5], &[0.5, 0.375, 0.3125][..]));
        (rough * series).mul_add(error, rough).unless(error.is_nan(), rough)
    }

    /// The divider is busy with the root, so this takes a step of Newton's method. No root is subnormal.
    fn reciprocal_of_root(self) -> Self {
        let Some(rough) = self.rough_reciprocal().filter(|_| self.has_fma) else {
            return 1.0 / self;
        };
        let error = self.mul_add(-rough, 1.0);
        // For zero and infinity the error is NaN, and any positive one keeps the estimate.
        rough.mul_add(error.like(1.0).unless(error.is_below(1.0), error), rough)
    }
}
