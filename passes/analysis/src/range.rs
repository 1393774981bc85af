//! Interval arithmetic on exact integers, and the machine types that hold an interval.
//!
//! Each operation gives a range that has every result of its operands' members. Whoever reads machine
//! arithmetic checks with [`Range::fits`] that the result has not wrapped.

use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Sub};

/// A way to read a number of bits as an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
}

impl Int {
    pub const fn signed(bits: u32) -> Self {
        Self { bits, signed: true }
    }

    pub const fn unsigned(bits: u32) -> Self {
        Self { bits, signed: false }
    }

    /// Both readings of `bits` bits, the unsigned one first.
    pub const fn both(bits: u32) -> [Self; 2] {
        [Self::unsigned(bits), Self::signed(bits)]
    }

    pub fn range(self) -> Range {
        if self.signed { Range::signed(self.bits) } else { Range::new(0, (1 << self.bits) - 1) }
    }

    /// The number of this type that has the low bits of `value`.
    pub fn wrap(self, value: i128) -> i128 {
        let low = self.range().low;
        (value.wrapping_sub(low) & ((1 << self.bits) - 1)) + low
    }
}

/// The integers from `low` to `high`, both included. Arithmetic saturates, far beyond any [`Int`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

impl Range {
    pub const BOOLEAN: Self = Self::new(0, 1);

    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// The signed numbers of 1 to 128 bits.
    pub fn signed(bits: u32) -> Self {
        Self::new(i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))
    }

    /// The only member, if there is one and it has 64 bits.
    pub fn as_point(self) -> Option<i64> {
        self.low.try_into().ok().filter(|_| self.low == self.high)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, number: i64) -> bool {
        Self::from(number).within(self)
    }

    pub fn within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn fits(self, int: Int) -> bool {
        self.within(int.range())
    }

    /// The reading of `bits` bits that holds the range: the unsigned one if both do.
    pub fn int(self, bits: u32) -> Option<Int> {
        Int::both(bits).into_iter().find(|&int| self.fits(int))
    }

    /// The narrowest of 8, 16, 32 and 64 bits that holds the range, or else 128.
    pub fn lane_bits(self) -> u32 {
        [8, 16, 32, 64].into_iter().find(|&bits| self.int(bits).is_some()).unwrap_or(128)
    }

    /// The fewest bits that hold the range as signed numbers.
    pub fn signed_bits(self) -> u32 {
        let magnitude = self.high.max(!self.low).max(0);
        129 - magnitude.leading_zeros()
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> i128 {
        self.high.max(self.low.saturating_neg())
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn min(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    pub fn max(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    pub fn abs(self) -> Self {
        Self::new(self.low.max(self.high.saturating_neg()).max(0), self.magnitude())
    }

    /// The quotients, rounded down, for a positive divisor.
    pub fn floor_div(self, divisor: i128) -> Self {
        self.map(|value| value.div_euclid(divisor))
    }

    /// The values of an induction variable that starts in `self`, and goes up by a positive `step`
    /// while it is below a bound in `upper`.
    pub fn counted_to(self, upper: Self, step: i64) -> Self {
        let last = upper.high.saturating_sub(1).max(self.low);
        let skipped =
            if self.low == self.high { last.abs_diff(self.low) % step as u128 } else { 0 };
        Self::new(self.low, last - skipped as i128)
    }

    /// The image under a function that never decreases.
    pub fn map(self, function: impl Fn(i128) -> i128) -> Self {
        Self::new(function(self.low), function(self.high))
    }
}

impl From<i64> for Range {
    fn from(value: i64) -> Self {
        Self::point(value.into())
    }
}

impl Add for Range {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.low.saturating_add(other.low), self.high.saturating_add(other.high))
    }
}

impl Sum for Range {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::point(0), Add::add)
    }
}

impl Sub for Range {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.low.saturating_sub(other.high), self.high.saturating_sub(other.low))
    }
}

impl Neg for Range {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(self.high.saturating_neg(), self.low.saturating_neg())
    }
}

impl Mul for Range {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let times = |factor: i128| {
            let (a, b) = (self.low.saturating_mul(factor), self.high.saturating_mul(factor));
            Self::new(a.min(b), a.max(b))
        };
        times(other.low).union(times(other.high))
    }
}
