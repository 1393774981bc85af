//! The inverse trigonometric functions.

use super::coefficients::{ASIN, ATAN};
use super::real::Real;
use polyhex_vector::legalize::floats::Bits;
use std::f64::consts::{FRAC_PI_2, PI};

impl<'c> Real<'c> {
    /// `asin|x|`, or where the flag is set `acos|x| / 2`, which is `asin(sqrt((1 - |x|) / 2))`.
    fn folded_arcsine(self) -> (Self, Bits<'c>) {
        let size = self.abs();
        let (is_steep, from_end) = (size.is_above(0.5), size.mul_add(-0.5, 0.5));
        let (sine, square) =
            (size.unless(is_steep, from_end.sqrt()), (size * size).unless(is_steep, from_end));
        (sine.odd_polynomial(square, &ASIN), is_steep)
    }

    pub fn asin(self) -> Self {
        let (angle, is_steep) = self.folded_arcsine();
        angle.unless(is_steep, angle.mul_add(-2.0, FRAC_PI_2)).copysign(self)
    }

    pub fn acos(self) -> Self {
        let (angle, is_steep) = self.folded_arcsine();
        let steep = (angle + angle).unless(self.is_below(0.0), angle.mul_add(-2.0, PI));
        (FRAC_PI_2 - angle.copysign(self)).unless(is_steep, steep)
    }

    /// The angle of the point `(x, y)`, neither of which is negative.
    fn angle_in_quadrant(y: Self, x: Self) -> Self {
        let is_steep = y.is_above(x);
        // Two zeros, or two infinities, have no quotient.
        let diagonal = x.like(1.0).unless(x.equals(0.0), 0.0);
        let slope = (y.unless(is_steep, x) / x.unless(is_steep, y)).unless(x.equals(y), diagonal);
        let angle = slope.odd_polynomial(slope * slope, &ATAN);
        angle.unless(is_steep, FRAC_PI_2 - angle)
    }

    pub fn atan(self) -> Self {
        Self::angle_in_quadrant(self.abs(), self.like(1.0)).copysign(self)
    }

    pub fn atan2(self, x: Self) -> Self {
        let angle = Self::angle_in_quadrant(self.abs(), x.abs());
        angle.unless(x.bits().is_negative(), PI - angle).copysign(self)
    }
}
