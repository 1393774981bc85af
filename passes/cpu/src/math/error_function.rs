//! `erf` and `erfc`.

use super::coefficients::{ERF, ERFC};
use super::real::Real;

impl Real<'_> {
    /// `1 - e^-y`, where `y = -log(erfc(x))` is so smooth that one polynomial serves all `x`.
    pub fn erf(self) -> Self {
        let size = self.abs().at_most(self.by_format(4.3, 6.2));
        (-size.mul_add(size.polynomial(&ERF), size)).saturating_expm1().copysign(self)
    }

    /// `e^(-x²)` times a function that falls like `1 / x`, as Shepherd and Laframboise have it.
    pub fn erfc(self) -> Self {
        let size = self.abs().at_most(self.by_format(10.5, 27.5));
        let excess = (size / (size + 4.0)).mul_add(2.0, -1.0).polynomial(&ERFC);
        // The remainder of the division keeps the factor within a rounding.
        let inverse = 1.0 / size.mul_add(2.0, 1.0);
        let rough = excess.mul_add(inverse, inverse);
        let (product, product_low) = (size + size).exact_product(rough);
        let (whole, whole_low) = excess.like(1.0).exact_sum(excess);
        let (rest, rest_low) = whole.exact_sum(-rough);
        let factor =
            (rest - product + (whole_low + rest_low - product_low)).mul_add(inverse, rough);
        let (square, square_low) = size.exact_product(-size);
        let tail = square.exp_of_sum(square_low, factor);
        tail.unless(self.is_below(0.0), 2.0 - tail)
    }
}
