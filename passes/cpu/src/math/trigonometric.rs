//! `sin`, `cos` and `tan`: `x = q π/2 + r`, by Cody and Waite's reduction.

use super::coefficients::{HALF_PI, SHORT_HALF_PI, SIN, TAN};
use super::large_angles::LargeAngles;
use super::real::Real;
use polyhex_vector::legalize::floats::Bits;
use std::f64::consts::{FRAC_1_PI, FRAC_2_PI};

impl<'c> Real<'c> {
    /// Up to this size, [`Real::minus_quarter_turns`] is accurate.
    fn greatest_plain_angle(self) -> f64 {
        2f64.powi(if self.has_fma { self.by_format(17, 40) } else { self.by_format(10, 21) })
    }

    fn minus_quarter_turns(self, count: Self) -> Self {
        let parts = if self.has_fma { HALF_PI } else { SHORT_HALF_PI };
        let parts = self.by_format(parts.single, parts.double);
        parts.iter().fold(self, |rest, &part| count.mul_add(-part, rest))
    }

    /// Applies `function(r, q)` to `self` and no turns, or to a large angle's remainder and turns.
    fn with_any_angle(
        self,
        angles: &mut LargeAngles<'c>,
        function: impl FnOnce(Self, Self) -> Self,
    ) -> Self {
        let (rest, turns) = angles.reduce(self, self.abs().is_above(self.greatest_plain_angle()));
        function(rest, turns)
    }

    /// `sin(self + quarters π/2)`, from the nearest zero of that function.
    fn shifted_sine(self, quarters: Self) -> Self {
        let rounded = self.mul_add(FRAC_1_PI, quarters * 0.5) + self.rounder();
        let r = self.minus_quarter_turns((rounded - self.rounder()).mul_add(2.0, -quarters));
        let sine = r.odd_polynomial(r * r, &SIN).bits();
        self.with_bits(sine ^ rounded.bits() << (sine.width() - 1))
    }

    pub fn sin(self, angles: &mut LargeAngles<'c>) -> Self {
        self.with_any_angle(angles, Self::shifted_sine).unless(self.equals(0.0), self)
    }

    pub fn cos(self, angles: &mut LargeAngles<'c>) -> Self {
        self.with_any_angle(angles, |r, turns| r.shifted_sine(turns + 1.0))
    }

    pub fn tan(self, angles: &mut LargeAngles<'c>) -> Self {
        let tangent = self.with_any_angle(angles, |x, turns| {
            let rounded = x.mul_add(FRAC_2_PI, x.rounder());
            let r = x.minus_quarter_turns(rounded - x.rounder());
            let tangent = r.odd_polynomial(r * r, &TAN);
            let is_even: Bits = ((rounded + turns).bits() & 1).is_zero();
            (-1.0 / tangent).unless(is_even, tangent)
        });
        tangent.unless(self.equals(0.0), self)
    }
}
