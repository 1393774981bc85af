//! The arithmetic of single lanes.

pub mod convert;
pub mod float;
mod format;
pub mod integer;
mod noise;

pub use format::Format;
pub use noise::Noise;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};
use std::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

/// An integer with room for the exact result of an op: `i128` for lanes of up to 64 bits.
pub trait Number:
    Clone
    + Integer
    + Signed
    + From<u64>
    + Into<BigInt>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    fn from_big(number: &BigInt) -> Self;
    fn low_word(&self) -> u64;
    /// The low bits, read as a number without a sign.
    fn unsigned(&self, width: u32) -> Self;
    /// The low bits, read as two's complement.
    fn signed(&self, width: u32) -> Self;
    /// In an `i128`, a product of two large unsigned words turns negative. Its bits stay right.
    fn times(self, other: Self) -> Self;
}

impl Number for i128 {
    fn from_big(number: &BigInt) -> Self {
        number.to_i128().expect("a wide lane is read as a wide number")
    }

    #[inline(always)]
    fn low_word(&self) -> u64 {
        *self as u64
    }

    #[inline(always)]
    fn unsigned(&self, width: u32) -> Self {
        (*self as u64 & u64::MAX >> (64 - width)).into()
    }

    #[inline(always)]
    fn signed(&self, width: u32) -> Self {
        ((*self as i64) << (64 - width) >> (64 - width)).into()
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }
}

impl Number for BigInt {
    fn from_big(number: &BigInt) -> Self {
        number.clone()
    }

    fn low_word(&self) -> u64 {
        let magnitude = self.iter_u64_digits().next().unwrap_or(0);
        if self.is_negative() { magnitude.wrapping_neg() } else { magnitude }
    }

    fn unsigned(&self, width: u32) -> Self {
        self & ((Self::from(1) << width) - 1)
    }

    fn signed(&self, width: u32) -> Self {
        let low = self.unsigned(width);
        if low.bit(u64::from(width) - 1) { low - (Self::from(1) << width) } else { low }
    }

    fn times(self, other: Self) -> Self {
        self * other
    }
}
