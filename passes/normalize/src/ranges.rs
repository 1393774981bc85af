//! Interval analysis of scalar integers, read as signed numbers of the target's widths.

use polyhex_analysis::affine::{Bound, for_operands};
use polyhex_analysis::{Linear, flags::has_overflow, options_of};
use polyhex_ir::{AffineExpr, AffineOperator, deeper, prelude::*};
use std::{cell::RefCell, collections::HashMap};

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    pub fn point(value: impl Into<i128> + Copy) -> Self {
        Self::new(value, value)
    }

    pub fn as_point(self) -> Option<i64> {
        (self.low == self.high).then(|| self.low.try_into().ok())?
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn plus(self, other: Self) -> Self {
        Self::new(self.low.saturating_add(other.low), self.high.saturating_add(other.high))
    }

    pub fn times(self, other: Self) -> Self {
        let by = |end: i128| [end.saturating_mul(other.low), end.saturating_mul(other.high)];
        let ([a, b], [c, d]) = (by(self.low), by(self.high));
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    fn min(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.min(other.high))
    }

    fn max(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.max(other.high))
    }

    fn floor_div(self, divisor: i128) -> Self {
        Self::new(self.low.div_euclid(divisor), self.high.div_euclid(divisor))
    }
}

pub struct Ranges<'c> {
    pub index_bits: u32,
    known: RefCell<HashMap<Value<'c>, Interval>>,
}

impl<'c> Ranges<'c> {
    pub fn new(root: Op, given: &PassOptions) -> Result<Self> {
        Ok(Self {
            index_bits: options_of(root, given)?.target.index_bits,
            known: RefCell::default(),
        })
    }

    /// `None` for all but `index` and integers of 8 to 64 bits, which alone have ranges.
    pub fn bits(&self, of: Type) -> Option<u32> {
        let bits = of.is_int_or_index().then(|| of.bits().unwrap_or(self.index_bits));
        bits.filter(|bits| (8..=64).contains(bits))
    }

    pub fn of_type(&self, of: Type) -> Interval {
        let unused = self.bits(of).map_or(0, |bits| 128 - bits);
        Interval::new(i128::MIN >> unused, i128::MAX >> unused)
    }

    pub fn of(&self, value: Value<'c>) -> Interval {
        if let Some(&known) = self.known.borrow().get(&value) {
            return known;
        }
        let whole = self.of_type(value.ty());
        let found = self.bits(value.ty()).and_then(|_| match value.definer() {
            Some(op) => deeper(|| self.unwrapped(op)),
            None => deeper(|| self.of_counter(value)),
        });
        let found = match found {
            Some(found) if whole.contains(found) => found,
            Some(found) if value.definer().is_some_and(|op| has_overflow(op, "nsw")) => {
                found.max(Interval::point(whole.low)).min(Interval::point(whole.high))
            }
            _ => whole,
        };
        self.known.borrow_mut().insert(value, found);
        found
    }

    /// The one number that `value` can be.
    pub fn constant(&self, value: Value<'c>) -> Option<i64> {
        self.of(value).as_point()
    }

    /// The exact sum, which the machine's equals if it fits.
    pub fn of_sum(&self, sum: &Linear<'c>) -> Interval {
        let terms = sum.terms.iter().map(|(&term, &by)| self.of(term).times(Interval::point(by)));
        terms.fold(Interval::point(sum.constant), Interval::plus)
    }

    /// Whether the op's result is what unbounded arithmetic gives for its operands.
    pub fn is_exact(&self, op: Op<'c>) -> bool {
        let whole = self.of_type(op.result(0).ty());
        has_overflow(op, "nsw") || self.unwrapped(op).is_some_and(|found| whole.contains(found))
    }

    fn unwrapped(&self, op: Op<'c>) -> Option<Interval> {
        let operand = |position| self.of(op.operand(position));
        let natural = |position| Some(operand(position)).filter(|range| range.low >= 0);
        let divisor = || operand(1).as_point().filter(|&by| by > 0).map(i128::from);
        let power = || Some(1i128 << operand(1).as_point().filter(|by| (0..63).contains(by))?);
        Some(match op.name() {
            "arith.constant" => Interval::point(op.result(0).constant_int()?),
            "arith.addi" => operand(0).plus(operand(1)),
            "arith.subi" => operand(0).plus(operand(1).times(Interval::point(-1))),
            "arith.muli" => operand(0).times(operand(1)),
            "arith.shli" => operand(0).times(Interval::point(power()?)),
            "arith.minsi" => operand(0).min(operand(1)),
            "arith.maxsi" => operand(0).max(operand(1)),
            "arith.extsi" | "arith.trunci" | "arith.index_cast" => operand(0),
            "arith.extui" | "arith.index_castui" => natural(0)?,
            "arith.floordivsi" => operand(0).floor_div(divisor()?),
            "arith.divsi" | "arith.divui" => natural(0)?.floor_div(divisor()?),
            "arith.shrsi" | "arith.shrui" => natural(0)?.floor_div(power()?),
            "arith.remui" => Interval::new(0, divisor()? - 1),
            "arith.andi" => Interval::new(0, natural(1)?.high),
            // No 64-bit machine addresses more.
            "memref.dim" => Interval::new(0, (1i64 << (self.index_bits - 1).min(47)) - 1),
            "affine.apply" | "affine.min" => {
                self.of_bound(&Bound::of(op.attr("map"), op.operands()), Interval::min)?
            }
            _ => return None,
        })
    }

    fn of_counter(&self, counter: Value<'c>) -> Option<Interval> {
        let (nest, at) = (counter.block().parent()?, counter.number());
        let (lower, upper, step) = match nest.name() {
            "scf.for" if at == 0 && !nest.has_attr("unsignedCmp") => {
                (self.of(nest.operand(0)), self.of(nest.operand(1)), self.constant(nest.operand(2)))
            }
            "scf.parallel" => {
                let groups = nest.operand_groups();
                (self.of(groups[0][at]), self.of(groups[1][at]), self.constant(groups[2][at]))
            }
            "affine.for" if at == 0 => {
                let (lower, upper, _) = for_operands(nest);
                let lower = self.of_bound(&lower, Interval::max)?;
                (lower, self.of_bound(&upper, Interval::min)?, nest.int_attr("step"))
            }
            _ => return None,
        };
        let span = (upper.high - 1 - lower.low).max(0);
        let step = step.filter(|&step| step > 0 && lower.low == lower.high).unwrap_or(1);
        Some(Interval::new(lower.low, lower.low + span - span % i128::from(step)))
    }

    fn of_bound(
        &self,
        bound: &Bound<'c>,
        choose: fn(Interval, Interval) -> Interval,
    ) -> Option<Interval> {
        let all = bound.expressions.iter().map(|it| self.of_expression(it, &bound.operands));
        all.collect::<Option<Vec<_>>>()?.into_iter().reduce(choose)
    }

    fn of_expression(&self, expression: &AffineExpr, operands: &[Value<'c>]) -> Option<Interval> {
        let found = match expression {
            AffineExpr::Operand(position) => self.of(operands[*position]),
            AffineExpr::Constant(value) => Interval::point(*value),
            AffineExpr::Binary(operator, left, right) => {
                let side = |side| deeper(|| self.of_expression(side, operands));
                let (left, right) = (side(left)?, side(right)?);
                let divisor = right.as_point().filter(|&by| by > 0).map(i128::from);
                match operator {
                    AffineOperator::Add => left.plus(right),
                    AffineOperator::Mul => left.times(right),
                    AffineOperator::Mod => Interval::new(0, divisor? - 1),
                    AffineOperator::FloorDiv => left.floor_div(divisor?),
                    AffineOperator::CeilDiv => {
                        left.plus(Interval::point(divisor? - 1)).floor_div(divisor?)
                    }
                }
            }
        };
        let most = (1i128 << (self.index_bits - 1)) - 1;
        Interval::new(-most - 1, most).contains(found).then_some(found)
    }
}
