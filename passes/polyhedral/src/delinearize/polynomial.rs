//! A subscript as a sum of affine functions, each times a product of values from outside the scop.

use crate::index::{Affine, Indices, Stop, optional};
use polyhex_analysis::affine::Bound;
use polyhex_ir::{AffineExpr, AffineOperator, prelude::*};
use polyhex_isl::{self as isl, PwAff, Val};
use std::collections::BTreeMap;

/// Real subscripts are far shallower. The bound also limits the work on one that shares its parts.
const MAX_STEPS: usize = 200;
const MAX_FACTORS: usize = 4;

/// What the subscripts of one array multiply by.
#[derive(Default)]
pub struct Factors<'c> {
    /// Each with its form in the parameters.
    pub values: Vec<(Value<'c>, PwAff)>,
    /// The width of the narrowest type in which part of a subscript is computed, unless that is `index`.
    pub narrowest: Option<u32>,
}

/// By the sorted positions of the factors in [`Factors::values`].
#[derive(Clone)]
pub struct Polynomial(pub BTreeMap<Vec<usize>, PwAff>);

struct Reader<'r, 'a, 'c> {
    indices: &'r mut Indices<'a, 'c>,
    factors: &'r mut Factors<'c>,
    steps: usize,
}

/// One side of a product.
enum Operand<'e, 'c> {
    Value(Value<'c>),
    Expression(&'e AffineExpr, &'e [Value<'c>]),
}

impl Polynomial {
    /// The result is right modulo the size of the narrowest type.
    pub fn of_subscript<'c>(
        subscript: &Bound<'c>,
        indices: &mut Indices<'_, 'c>,
        factors: &mut Factors<'c>,
    ) -> isl::Result<Option<Self>> {
        let whole = Operand::Expression(&subscript.expressions[0], &subscript.operands);
        optional(Reader { indices, factors, steps: 0 }.read(&whole))
    }

    fn affine(form: PwAff) -> Affine<Self> {
        form.isa_aff()?.then_some(()).ok_or(Stop::NotAffine)?;
        Ok(Self(BTreeMap::from([(Vec::new(), form)])))
    }

    fn plus(mut self, other: Self) -> Affine<Self> {
        for (factors, form) in other.0 {
            let sum = self.0.get(&factors).map_or(Ok(form.clone()), |own| own.add(&form))?;
            self.0.insert(factors, sum);
        }
        Ok(self)
    }

    fn scaled(self, by: &Val) -> Affine<Self> {
        Ok(Self(
            self.0
                .into_iter()
                .map(|(factors, form)| Ok((factors, form.scale_val(by)?)))
                .collect::<isl::Result<_>>()?,
        ))
    }

    fn times_factor(self, factor: usize) -> Affine<Self> {
        let extend = |(mut factors, form): (Vec<usize>, PwAff)| {
            factors.push(factor);
            factors.sort_unstable();
            (factors.len() <= MAX_FACTORS).then_some((factors, form)).ok_or(Stop::NotAffine)
        };
        self.0.into_iter().map(extend).collect::<Affine<_>>().map(Self)
    }
}

impl<'c> Reader<'_, '_, 'c> {
    fn read(&mut self, operand: &Operand<'_, 'c>) -> Affine<Polynomial> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Stop::NotAffine);
        }
        match *operand {
            Operand::Value(value) => self.value(value),
            Operand::Expression(AffineExpr::Operand(position), operands) => {
                self.value(operands[*position])
            }
            Operand::Expression(AffineExpr::Binary(AffineOperator::Add, left, right), operands) => {
                self.read(&Operand::Expression(left, operands))?
                    .plus(self.read(&Operand::Expression(right, operands))?)
            }
            Operand::Expression(AffineExpr::Binary(AffineOperator::Mul, left, right), operands) => {
                self.product([
                    Operand::Expression(left, operands),
                    Operand::Expression(right, operands),
                ])
            }
            Operand::Expression(other, operands) => {
                Polynomial::affine(self.indices.expression(other, operands)?)
            }
        }
    }

    fn value(&mut self, value: Value<'c>) -> Affine<Polynomial> {
        self.factors.narrowest = self.factors.narrowest.into_iter().chain(value.ty().bits()).min();
        let Some(op) = value.definer().filter(|_| self.indices.is_inside(value)) else {
            return Polynomial::affine(self.indices.value(value)?);
        };
        let operand = |position| Operand::Value(op.operand(position));
        match op.name() {
            "arith.addi" => self.read(&operand(0))?.plus(self.read(&operand(1))?),
            "arith.subi" => {
                let minus_one = self.indices.constant(-1)?.as_aff()?.get_constant_val()?;
                self.read(&operand(0))?.plus(self.read(&operand(1))?.scaled(&minus_one)?)
            }
            "arith.muli" => self.product([operand(0), operand(1)]),
            "arith.index_cast" | "arith.extsi" => self.read(&operand(0)),
            "affine.apply" => {
                let map = Bound::of(op.attr("map"), op.operands());
                self.read(&Operand::Expression(&map.expressions[0], &map.operands))
            }
            _ => Polynomial::affine(self.indices.value(value)?),
        }
    }

    fn product(&mut self, sides: [Operand<'_, 'c>; 2]) -> Affine<Polynomial> {
        for (factor, other) in [(&sides[1], &sides[0]), (&sides[0], &sides[1])] {
            let value = match *factor {
                Operand::Expression(AffineExpr::Constant(constant), _) => {
                    let constant =
                        self.indices.constant(*constant)?.as_aff()?.get_constant_val()?;
                    return self.read(other)?.scaled(&constant);
                }
                Operand::Expression(AffineExpr::Operand(position), operands) => operands[*position],
                Operand::Value(value) => value,
                Operand::Expression(..) => continue,
            };
            if !self.indices.is_inside(value) {
                let other = self.read(other)?;
                return self.times(other, value, MAX_FACTORS);
            }
        }
        Err(Stop::NotAffine)
    }

    /// `value` comes from outside the scop, and may itself be a product.
    fn times(
        &mut self,
        polynomial: Polynomial,
        value: Value<'c>,
        depth: usize,
    ) -> Affine<Polynomial> {
        self.factors.narrowest = self.factors.narrowest.into_iter().chain(value.ty().bits()).min();
        let is_product = |op: &Op| {
            op.is("arith.muli")
                && op.operands().iter().all(|factor| factor.constant_int().is_none())
        };
        if let Some(op) = value.definer().filter(|op| depth > 0 && is_product(op)) {
            let partial = self.times(polynomial, op.operand(0), depth - 1)?;
            return self.times(partial, op.operand(1), depth - 1);
        }
        let form = self.indices.exact(value)?;
        if form.is_cst()? {
            return polynomial.scaled(&form.as_aff()?.get_constant_val()?);
        }
        self.indices.fits_index(&form)?.then_some(()).ok_or(Stop::NotAffine)?;
        let form = form.project_domain_on_params()?;
        let known =
            self.factors.values.iter().position(|(_, known)| known.is_equal(&form) == Ok(true));
        self.factors.values.extend(known.is_none().then_some((value, form)));
        polynomial.times_factor(known.unwrap_or(self.factors.values.len() - 1))
    }
}
