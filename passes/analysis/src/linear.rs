//! Index values as sums of multiples of other values.

use indexmap::IndexMap;
use polyhex_ir::{AffineExpr, AffineOperator, deeper, prelude::*};
use std::{
    collections::HashMap,
    ops::{Add, Mul, Sub},
};

/// `constant + Σ factor × value`, in the wrapping arithmetic of `index`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear<'c> {
    /// No factor is zero.
    pub terms: IndexMap<Value<'c>, i64>,
    pub constant: i64,
}

impl<'c> Linear<'c> {
    pub fn constant(constant: i64) -> Self {
        Self { constant, ..Self::default() }
    }

    /// `value` itself, not looked into.
    pub fn term(value: Value<'c>) -> Self {
        Self { terms: [(value, 1)].into(), constant: 0 }
    }

    /// Looks through sums, differences, and products with constants.
    pub fn of(value: Value<'c>) -> Self {
        Self::expand(value, &mut HashMap::new())
    }

    /// `None` if the expression divides, or multiplies two operands.
    pub fn of_expression(expression: &AffineExpr, operands: &[Value<'c>]) -> Option<Self> {
        let of = |side: &AffineExpr| deeper(|| Self::of_expression(side, operands));
        match expression {
            AffineExpr::Constant(constant) => Some(Self::constant(*constant)),
            AffineExpr::Operand(number) => Some(Self::of(operands[*number])),
            AffineExpr::Binary(AffineOperator::Add, left, right) => Some(of(left)? + of(right)?),
            AffineExpr::Binary(AffineOperator::Mul, left, right) => {
                Some(of(left)? * of(right)?.as_constant()?)
            }
            AffineExpr::Binary(..) => None,
        }
    }

    fn expand(value: Value<'c>, known: &mut HashMap<Value<'c>, Self>) -> Self {
        if let Some(form) = known.get(&value) {
            return form.clone();
        }
        let form =
            deeper(|| Self::expand_definer(value, known)).unwrap_or_else(|| Self::term(value));
        known.insert(value, form.clone());
        form
    }

    fn expand_definer(value: Value<'c>, known: &mut HashMap<Value<'c>, Self>) -> Option<Self> {
        let op = value.definer()?;
        let mut side = |index| Self::expand(op.operand(index), known);
        match op.name() {
            "arith.constant" => value.constant_int().map(Self::constant),
            "arith.addi" => Some(side(0) + side(1)),
            "arith.subi" => Some(side(0) - side(1)),
            "arith.muli" => {
                let (left, right) = (side(0), side(1));
                match (left.as_constant(), right.as_constant()) {
                    (_, Some(factor)) => Some(left * factor),
                    (Some(factor), _) => Some(right * factor),
                    _ => None,
                }
            }
            "arith.shli" => {
                let bits = side(1).as_constant().filter(|bits| (0..31).contains(bits))?;
                Some(side(0) * (1 << bits))
            }
            _ => None,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The factor of `value`: zero if it does not occur.
    pub fn factor(&self, value: Value<'c>) -> i64 {
        self.terms.get(&value).copied().unwrap_or(0)
    }

    pub fn without(mut self, value: Value<'c>) -> Self {
        self.terms.shift_remove(&value);
        self
    }

    /// Computes the form as an `index`.
    pub fn build(&self, builder: Builder<'c>) -> Value<'c> {
        let products = self.terms.iter().map(|(&value, &factor)| match factor {
            1 => value,
            _ => builder.muli(value, builder.index(factor)),
        });
        match products.reduce(|sum, product| builder.addi(sum, product)) {
            Some(sum) if self.constant == 0 => sum,
            Some(sum) => builder.addi(sum, builder.index(self.constant)),
            None => builder.index(self.constant),
        }
    }
}

impl Add for Linear<'_> {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (value, factor) in other.terms {
            let sum = self.terms.entry(value).or_default();
            *sum = sum.wrapping_add(factor);
        }
        self.terms.retain(|_, factor| *factor != 0);
        self.constant = self.constant.wrapping_add(other.constant);
        self
    }
}

impl Sub for Linear<'_> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(other.mul(-1))
    }
}

impl Mul<i64> for Linear<'_> {
    type Output = Self;

    fn mul(mut self, by: i64) -> Self {
        self.terms.values_mut().for_each(|factor| *factor = factor.wrapping_mul(by));
        self.terms.retain(|_, factor| *factor != 0);
        self.constant = self.constant.wrapping_mul(by);
        self
    }
}
