//! The affine meaning of each `arith` and `affine` op that has one.

use super::{Affine, Indices, Stop, as_constant, divisor, product};
use polyhex_ir::{AffineExpr, AffineOperator, deeper, prelude::*};
use polyhex_isl::{PwAff, Set, Val};

/// More alternatives than this make every later step slow.
const MAX_CONDITION_PARTS: usize = 8;
const MAX_CONDITION_DEPTH: usize = 10;

impl<'c> Indices<'_, 'c> {
    pub(super) fn operation(&mut self, op: Op<'c>) -> Affine<PwAff> {
        let divides =
            op.is_integer_division() || matches!(op.name(), "arith.shrsi" | "arith.shrui");
        if divides || op.is("arith.select") {
            self.strictly(|strict| strict.meaning(op))
        } else {
            self.meaning(op)
        }
    }

    fn meaning(&mut self, op: Op<'c>) -> Affine<PwAff> {
        let operand = |position| op.operand(position);
        Ok(match op.name() {
            "arith.addi" => self.value(operand(0))?.add(&self.value(operand(1))?)?,
            "arith.subi" => self.value(operand(0))?.sub(&self.value(operand(1))?)?,
            "arith.muli" => product(&self.value(operand(0))?, &self.value(operand(1))?)?,
            "arith.shli" => self.value(operand(0))?.scale_val(&self.power_of_two(operand(1))?)?,
            "arith.trunci" => self.value(operand(0))?,
            "arith.extsi" | "arith.index_cast" => self.exact(operand(0))?,
            "arith.extui" | "arith.index_castui" => self.unsigned(operand(0))?,
            "arith.minsi" => self.exact(operand(0))?.min(&self.exact(operand(1))?)?,
            "arith.maxsi" => self.exact(operand(0))?.max(&self.exact(operand(1))?)?,
            "arith.minui" => self.unsigned(operand(0))?.min(&self.unsigned(operand(1))?)?,
            "arith.maxui" => self.unsigned(operand(0))?.max(&self.unsigned(operand(1))?)?,
            "arith.select" => self.choice(op)?,
            "arith.shrsi" => {
                self.exact(operand(0))?.scale_down_val(&self.power_of_two(operand(1))?)?.floor()?
            }
            "arith.shrui" => self
                .unsigned(operand(0))?
                .scale_down_val(&self.power_of_two(operand(1))?)?
                .floor()?,
            "arith.andi" => {
                let mask = self
                    .widths()
                    .constant(operand(1))
                    .filter(|&mask| mask >= 0 && (mask as u64 + 1).is_power_of_two());
                let modulus = mask.and_then(|mask| mask.checked_add(1)).ok_or(Stop::NotAffine)?;
                self.value(operand(0))?.mod_val(&divisor(&self.constant(modulus)?)?)?
            }
            "arith.floordivsi" | "arith.ceildivsi" | "arith.divsi" | "arith.remsi" => {
                let dividend = self.exact(operand(0))?;
                self.division(op, dividend)?
            }
            "arith.divui" | "arith.ceildivui" | "arith.remui" => {
                let dividend = self.unsigned(operand(0))?;
                self.division(op, dividend)?
            }
            "affine.apply" | "affine.min" | "affine.max" => {
                let map =
                    op.attr("map").and_then(AttributeExt::as_affine_map).ok_or(Stop::NotAffine)?;
                match op.is("affine.apply") {
                    true => self.expression(&map.results[0], &op.operands())?,
                    false => self.extreme(&map.results, &op.operands(), op.is("affine.max"))?,
                }
            }
            _ => return Err(Stop::NotAffine),
        })
    }

    /// The greatest or the least of the expressions.
    pub fn extreme(
        &mut self,
        expressions: &[AffineExpr],
        operands: &[Value<'c>],
        greatest: bool,
    ) -> Affine<PwAff> {
        let (first, rest) = expressions.split_first().ok_or(Stop::NotAffine)?;
        let mut extreme = self.exact_expression(first, operands)?;
        for expression in rest {
            let next = self.exact_expression(expression, operands)?;
            extreme = super::simple_enough(if greatest {
                extreme.max(&next)?
            } else {
                extreme.min(&next)?
            })?;
        }
        Ok(extreme)
    }

    /// Where an `i1` is true.
    pub fn condition(&mut self, value: Value<'c>) -> Affine<Set> {
        self.condition_within(value, MAX_CONDITION_DEPTH)
    }

    fn condition_within(&mut self, value: Value<'c>, depth: usize) -> Affine<Set> {
        let Some(op) =
            value.definer().filter(|op| self.is_inside(value) && op.operand_count() == 2)
        else {
            return Ok(self.exact(value)?.non_zero_set()?);
        };
        if let Some(predicate) = Predicate::of(op) {
            return self.comparison(predicate, op.operand(0), op.operand(1));
        }
        if depth == 0 || !matches!(op.name(), "arith.andi" | "arith.ori" | "arith.xori") {
            return Err(Stop::NotAffine);
        }
        let left = deeper(|| self.condition_within(op.operand(0), depth - 1))?;
        let right = deeper(|| self.condition_within(op.operand(1), depth - 1))?;
        let holds = match op.name() {
            "arith.andi" => left.intersect(&right)?,
            "arith.ori" => left.union(&right)?,
            _ => left.subtract(&right)?.union(&right.subtract(&left)?)?,
        };
        let holds = holds.coalesce()?;
        (holds.n_basic_set()? <= MAX_CONDITION_PARTS).then_some(holds).ok_or(Stop::NotAffine)
    }

    fn comparison(
        &mut self,
        predicate: Predicate,
        left: Value<'c>,
        right: Value<'c>,
    ) -> Affine<Set> {
        use Predicate::*;
        let (left, right) = match predicate {
            Ult | Ule | Ugt | Uge => (self.unsigned(left)?, self.unsigned(right)?),
            _ => (self.exact(left)?, self.exact(right)?),
        };
        Ok(match predicate {
            Eq => left.eq_set(&right)?,
            Ne => left.ne_set(&right)?,
            Slt | Ult => left.lt_set(&right)?,
            Sle | Ule => left.le_set(&right)?,
            Sgt | Ugt => left.gt_set(&right)?,
            Sge | Uge => left.ge_set(&right)?,
        })
    }

    /// A value that means the same signed and unsigned.
    pub fn unsigned(&mut self, value: Value<'c>) -> Affine<PwAff> {
        let form = self.exact(value)?;
        let possible = self.parameters.constrain(&self.domain, None)?;
        possible.is_subset(&form.nonneg_set()?)?.then_some(form).ok_or(Stop::NotAffine)
    }

    fn choice(&mut self, select: Op<'c>) -> Affine<PwAff> {
        let holds = self.condition(select.operand(0))?;
        if self.always(&holds)? {
            return self.exact(select.operand(1));
        } else if self.domain.is_disjoint(&holds)? {
            return self.exact(select.operand(2));
        }
        let then = self.exact(select.operand(1))?.intersect_domain(&holds)?;
        Ok(then.union_add(&self.exact(select.operand(2))?.subtract_domain(&holds)?)?.coalesce()?)
    }

    fn division(&mut self, op: Op<'c>, dividend: PwAff) -> Affine<PwAff> {
        let by = self.exact(op.operand(1))?;
        let ratio = dividend.scale_down_val(&divisor(&by)?)?;
        let truncates = op.is("arith.divsi") || op.is("arith.remsi");
        let quotient = match op.name() {
            "arith.ceildivsi" | "arith.ceildivui" => ratio.ceil()?,
            _ if truncates && !self.always(&dividend.nonneg_set()?)? => dividend.tdiv_q(&by)?,
            _ => ratio.floor()?,
        };
        match op.name() {
            "arith.remsi" | "arith.remui" => Ok(dividend.sub(&product(&quotient, &by)?)?),
            _ => Ok(quotient),
        }
    }

    fn power_of_two(&mut self, exponent: Value<'c>) -> Affine<Val> {
        let exponent = as_constant(&self.exact(exponent)?)?;
        let in_range =
            |exponent: &Val| exponent.to_i64().is_some_and(|bits| (0..63).contains(&bits));
        Ok(exponent.filter(in_range).ok_or(Stop::NotAffine)?.pow2()?)
    }
}

/// Whether `op` is a sum of multiples of its operands, so that they serve as parameters as well.
pub(super) fn is_linear(op: Op) -> bool {
    fn has_no_division(expression: &AffineExpr) -> bool {
        match expression {
            AffineExpr::Binary(AffineOperator::Add, left, right) => {
                deeper(|| has_no_division(left) && has_no_division(right))
            }
            AffineExpr::Binary(AffineOperator::Mul, left, right) => {
                matches!(**right, AffineExpr::Constant(_)) && deeper(|| has_no_division(left))
            }
            AffineExpr::Binary(..) => false,
            _ => true,
        }
    }
    match op.name() {
        "arith.addi" | "arith.subi" | "arith.extsi" => true,
        "arith.muli" => op.operands().iter().any(|factor| factor.constant_int().is_some()),
        "arith.index_cast" => op.operand(0).ty().bits().is_some_and(|bits| bits <= 32),
        "affine.apply" => op
            .attr("map")
            .and_then(AttributeExt::as_affine_map)
            .is_some_and(|map| map.results.iter().all(has_no_division)),
        _ => false,
    }
}

/// Whether the result may differ from the unbounded one even if the operands do not.
pub(super) fn may_wrap(op: Op) -> bool {
    match op.name() {
        "arith.addi" | "arith.subi" | "arith.muli" | "arith.shli" | "arith.trunci" => true,
        "affine.apply" => true,
        "arith.index_cast" | "arith.index_castui" => {
            !op.result(0).ty().is_index() || op.operand(0).ty().bits().is_some_and(|bits| bits > 32)
        }
        _ => false,
    }
}
