//! The float types, and rounding to them.

use super::Number;
use crate::Machine;
use half::{bf16, f16};
use num_bigint::BigInt;
use polyhex_ir::{Type, TypeExt};
use rustc_apfloat::{Float, FloatConvert, Round, ieee};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F64,
    F32,
    F16,
    BF16,
    F8E5M2,
    F8E4M3FN,
}

/// Evaluates an expression in which `$soft` is the software type of a format.
macro_rules! with_soft {
    ($format:expr, $soft:ident => $body:expr) => {
        with_soft!($format, $soft, $body; F64 Double, F32 Single, F16 Half, BF16 BFloat,
            F8E5M2 Float8E5M2, F8E4M3FN Float8E4M3FN)
    };
    ($format:expr, $soft:ident, $body:expr; $($name:ident $ieee:ident),*) => {
        match $format {
            $(Format::$name => {
                type $soft = ieee::$ieee;
                $body
            })*
        }
    };
}

impl Format {
    /// Of the elements of a type.
    pub fn of(of: Type) -> Option<Self> {
        of.element().is_float().then(|| Self::named(&of.element().to_string()))?
    }

    /// Of the parts of the complex elements of a type.
    pub fn of_complex(of: Type) -> Option<Self> {
        Self::named(of.element().to_string().strip_prefix("complex<")?.strip_suffix('>')?)
    }

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "f64" => Self::F64,
            "f32" => Self::F32,
            "f16" => Self::F16,
            "bf16" => Self::BF16,
            "f8E5M2" => Self::F8E5M2,
            "f8E4M3FN" => Self::F8E4M3FN,
            _ => return None,
        })
    }

    pub fn bits(self) -> u32 {
        with_soft!(self, Soft => Soft::BITS as u32)
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Exact, since a double holds every value of every format.
    #[inline(always)]
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => self.narrow_to_f64(bits),
        }
    }

    fn narrow_to_f64(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::BF16 => bf16::from_bits(bits as u16).into(),
            _ => with_soft!(self, Soft => {
                let wide: ieee::Double = Soft::from_bits(bits.into()).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }),
        }
    }

    /// Rounds to nearest, ties to even.
    #[inline(always)]
    pub fn nearest(self, value: f64) -> u64 {
        match self {
            Self::F64 => value.to_bits(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => self.round(value, Round::NearestTiesToEven),
        }
    }

    pub fn round(self, value: f64, mode: Round) -> u64 {
        let value = ieee::Double::from_bits(value.to_bits().into());
        with_soft!(self, Soft => {
            let rounded: Soft = value.convert_r(mode, &mut false).value;
            rounded.to_bits() as u64
        })
    }

    pub fn nearest_to_integer(self, number: &BigInt) -> u64 {
        // A last bit that stands for all the dropped ones keeps the rounding right.
        let dropped = number.bits().saturating_sub(120);
        let is_inexact = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let kept = i128::from_big(&(number >> dropped)) | i128::from(is_inexact);
        with_soft!(self, Soft => Soft::from_i128(kept).value.scalbn(dropped as i32).to_bits() as u64)
    }

    /// `a * b + c`, rounded once.
    pub fn fused(self, operands: [u64; 3]) -> u64 {
        let [a, b, c] = operands.map(|bits| self.to_f64(bits));
        match self {
            Self::F64 => a.mul_add(b, c).to_bits(),
            Self::F32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
            _ => with_soft!(self, Soft => {
                let [a, b, c] = operands.map(|bits| Soft::from_bits(bits.into()));
                a.mul_add(b, c).value.to_bits() as u64
            }),
        }
    }

    pub fn is_normal(self, bits: u64) -> bool {
        with_soft!(self, Soft => Soft::from_bits(bits.into()).is_normal())
    }

    /// The real and the imaginary part of a complex number.
    pub fn parts(self, m: &Machine, complex: u64) -> [u64; 2] {
        let (whole, bits): (BigInt, _) = (m.unpack(complex, 2 * self.bits()), self.bits());
        [m.pack(whole.clone(), bits), m.pack(whole >> bits, bits)]
    }

    pub fn complex(self, m: &Machine, [real, imaginary]: [u64; 2]) -> u64 {
        m.pack(BigInt::from(imaginary) << self.bits() | BigInt::from(real), 2 * self.bits())
    }
}
