//! Float code with Rust's operators, for `f32` and `f64` alike.

use crate::registers::{intrinsic, per_register};
use polyhex_ir::prelude::*;
use polyhex_target::{Architecture, Target};
use polyhex_vector::legalize::floats::Bits;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Numbers that differ between the two formats.
pub struct Table {
    pub single: &'static [f64],
    pub double: &'static [f64],
}

/// A longer polynomial is evaluated in two chains, which halves its latency.
const LONGEST_CHAIN: usize = 9;

/// A scalar or a vector of floats, and where the ops on it go.
#[derive(Clone, Copy)]
pub struct Real<'c> {
    pub b: Builder<'c>,
    pub value: Value<'c>,
    pub has_fma: bool,
    pub has_avx512: bool,
    pub has_avx: bool,
}

/// Another operand of an op: a value, or a constant of the first one's type.
pub trait Operand<'c>: Copy {
    fn beside(self, first: Real<'c>) -> Real<'c>;
}

impl<'c> Operand<'c> for Real<'c> {
    fn beside(self, _: Real<'c>) -> Real<'c> {
        self
    }
}

impl<'c> Operand<'c> for f64 {
    fn beside(self, first: Real<'c>) -> Real<'c> {
        first.like(self)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident,)*) => {$(
        impl<'c, Other: Operand<'c>> $operator<Other> for Real<'c> {
            type Output = Self;

            fn $method(self, other: Other) -> Self {
                self.with(self.b.$op(self.value, other.beside(self).value))
            }
        }

        impl<'c> $operator<Real<'c>> for f64 {
            type Output = Real<'c>;

            fn $method(self, other: Real<'c>) -> Real<'c> {
                other.like(self).$method(other)
            }
        }
    )*};
}

operators! {
    Add add addf,
    Sub sub subf,
    Mul mul mulf,
    Div div divf,
}

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary("arith.negf")
    }
}

impl<'c> Real<'c> {
    pub fn new(b: Builder<'c>, target: &Target, value: Value<'c>) -> Self {
        let has = |bytes| target.architecture == Architecture::X86 && target.vector_bytes >= bytes;
        Self { b, value, has_fma: target.has_fma, has_avx512: has(64), has_avx: has(32) }
    }

    pub fn with(self, value: Value<'c>) -> Self {
        Self { value, ..self }
    }

    /// A constant of the same type.
    pub fn like(self, constant: f64) -> Self {
        self.with(self.b.float(self.value.ty(), constant))
    }

    pub fn as_constant(self) -> Option<f64> {
        let broadcast = self.value.defined_by("vector.broadcast").map(|op| op.operand(0));
        let constant = broadcast.unwrap_or(self.value).constant()?;
        constant.as_splat().unwrap_or(constant).as_float()
    }

    /// The first choice for `f32`, and the second for `f64`.
    pub fn by_format<T>(self, single: T, double: T) -> T {
        if self.value.ty().bits() == Some(32) { single } else { double }
    }

    pub fn fraction_bits(self) -> i64 {
        self.by_format(23, 52)
    }

    pub fn bias(self) -> i64 {
        self.by_format(127, 1023)
    }

    /// The last place of this number is 1. So adding it rounds to an integer, which is then in the
    /// low bits of the sum.
    pub fn rounder(self) -> f64 {
        1.5 * 2f64.powi(self.fraction_bits() as i32)
    }

    /// The bits of `number` in this format.
    pub fn encode(self, number: f64) -> i64 {
        self.by_format((number as f32).to_bits().into(), number.to_bits() as i64)
    }

    pub fn bits(self) -> Bits<'c> {
        Bits { b: self.b, value: self.b.float_bits(self.value) }
    }

    pub fn with_bits(self, bits: Bits<'c>) -> Self {
        self.with(self.b.cast("arith.bitcast", bits.value, self.value.ty()))
    }

    pub fn to_double(self) -> Self {
        self.convert("arith.extf", "f64")
    }

    pub fn to_single(self) -> Self {
        self.convert("arith.truncf", "f32")
    }

    fn convert(self, name: &str, element: &str) -> Self {
        let to = self.value.ty().with_element(self.b.ctx().parse_type(element));
        if to == self.value.ty() { self } else { self.with(self.b.cast(name, self.value, to)) }
    }

    fn unary(self, name: &str) -> Self {
        self.with(self.b.cast(name, self.value, self.value.ty()))
    }

    pub fn abs(self) -> Self {
        self.unary("math.absf")
    }

    pub fn sqrt(self) -> Self {
        self.unary("math.sqrt")
    }

    pub fn floor(self) -> Self {
        self.unary("math.floor")
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.with(self.b.binary("math.copysign", self.value, sign.value))
    }

    /// `self * factor + addend`, rounded once where the target can.
    pub fn mul_add(self, factor: impl Operand<'c>, addend: impl Operand<'c>) -> Self {
        if !self.has_fma {
            return self * factor + addend;
        }
        let operands = [self, factor.beside(self), addend.beside(self)].map(|it| it.value);
        self.with(self.b.op("math.fma").operands(&operands).value(self.value.ty()))
    }

    fn test(self, test: FloatTest, other: impl Operand<'c>) -> Bits<'c> {
        Bits { b: self.b, value: self.b.cmpf(test, self.value, other.beside(self).value) }
    }

    pub fn is_below(self, other: impl Operand<'c>) -> Bits<'c> {
        self.test(FloatTest::Less, other)
    }

    pub fn is_above(self, other: impl Operand<'c>) -> Bits<'c> {
        self.test(FloatTest::Greater, other)
    }

    pub fn equals(self, other: impl Operand<'c>) -> Bits<'c> {
        self.test(FloatTest::Equal, other)
    }

    pub fn is_nan(self) -> Bits<'c> {
        self.test(FloatTest::Unordered, self)
    }

    /// `other` where `condition` holds.
    pub fn unless(self, condition: Bits<'c>, other: impl Operand<'c>) -> Self {
        self.with(self.b.select(condition.value, other.beside(self).value, self.value))
    }

    /// A NaN stays one.
    pub fn at_most(self, limit: f64) -> Self {
        self.unless(self.is_above(limit), limit)
    }

    pub fn polynomial(self, table: &Table) -> Self {
        self.polynomial_of(self.by_format(table.single, table.double))
    }

    pub fn polynomial_of(self, coefficients: &[f64]) -> Self {
        if coefficients.len() <= LONGEST_CHAIN {
            return self.horner(coefficients.iter());
        }
        // The first terms decide the error, so they stay in one chain.
        let (first, rest) = coefficients.split_at(2);
        let square = self * self;
        let [even, odd] = [0, 1].map(|start| square.horner(rest[start..].iter().step_by(2)));
        first.iter().rfold(odd.mul_add(self, even), |sum, &term| sum.mul_add(self, term))
    }

    fn horner<'a>(self, mut coefficients: impl DoubleEndedIterator<Item = &'a f64>) -> Self {
        let last = self.like(coefficients.next_back().copied().unwrap_or(0.0));
        coefficients.rfold(last, |sum, &term| sum.mul_add(self, term))
    }

    /// `x + x³ P(x²)`, where `square` is `x²`.
    pub fn odd_polynomial(self, square: Self, table: &Table) -> Self {
        (self * square).mul_add(square.polynomial(table), self)
    }

    /// The rounded sum, and what the rounding lost. `self` has the greater exponent, or is zero.
    pub fn exact_sum(self, other: Self) -> (Self, Self) {
        let sum = self + other;
        (sum, other - (sum - self))
    }

    /// The rounded product, and what the rounding lost.
    pub fn exact_product(self, other: Self) -> (Self, Self) {
        let product = self * other;
        if self.has_fma {
            return (product, self.mul_add(other, -product));
        }
        // Dekker's product, of halves whose products are exact.
        let [(a, a_low), (b, b_low)] = [self, other].map(|whole| {
            let high = whole.with_bits(whole.bits() & -1 << (whole.fraction_bits() / 2 + 1));
            (high, whole - high)
        });
        (product, a * b - product + a * b_low + a_low * b + a_low * b_low)
    }

    /// AVX's estimate of `1 / self`, of 11 bits. It takes a subnormal number for zero.
    pub fn rough_reciprocal(self) -> Option<Self> {
        let lanes = self.value.ty().lanes().filter(|all| self.has_avx && all % 8 == 0)?;
        let estimate =
            |[it]: [Value<'c>; 1]| intrinsic(self.b, "llvm.x86.avx.rcp.ps.256", &[it], it.ty());
        self.by_format(true, false)
            .then(|| self.with(per_register(self.b, lanes / 8, [self.value], estimate)))
    }

    /// An instruction of AVX-512, if the target has it and the lanes fill whole registers. `name` has
    /// `{}` for the format, and `last` are the operands after the mask.
    pub fn avx512<const N: usize>(
        self,
        name: &str,
        operands: [Self; N],
        last: &[i64],
    ) -> Option<Self> {
        let (b, each) = (self.b, self.by_format(16, 8));
        let lanes = self.value.ty().lanes().filter(|all| self.has_avx512 && all % each == 0)?;
        let name =
            format!("llvm.x86.avx512.{}.512", name.replace("{}", self.by_format("ps", "pd")));
        let all_lanes = b.int(b.ctx().int_type(each as u32), -1);
        let last = Vec::from_iter(last.iter().map(|&it| b.int(b.ctx().int_type(32), it)));
        Some(self.with(per_register(b, lanes / each, operands.map(|it| it.value), |registers| {
            let all = [&registers[..], &[registers[0], all_lanes], &last].concat();
            intrinsic(b, &name, &all, registers[0].ty())
        })))
    }
}
