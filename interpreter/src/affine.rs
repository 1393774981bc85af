//! Affine expressions over the slots of a frame. They wrap at the width of `index`.

use crate::{
    Machine,
    code::Slot,
    fault::{Step, require},
    value::{Lane, Mark},
};
use num_integer::Integer;
use polyhex_ir::{AffineExpr, AffineMap, AffineOperator, deeper};

/// A constant, plus multiples of slots, plus multiples of terms that are not linear.
#[derive(Default)]
pub struct Expr {
    pub constant: i64,
    pub linear: Vec<(i64, Slot)>,
    others: Vec<(i64, AffineOperator, Expr, Expr)>,
}

impl Expr {
    pub fn new(expr: &AffineExpr, operands: &[Slot]) -> Self {
        let mut sum = Self::default();
        sum.add(1, expr, operands);
        sum
    }

    pub fn of_slot(slot: Slot) -> Self {
        Self { linear: vec![(1, slot)], ..Self::default() }
    }

    pub fn of_map(map: &AffineMap, operands: &[Slot]) -> Vec<Self> {
        map.results.iter().map(|expr| Self::new(expr, operands)).collect()
    }

    pub fn is_linear(&self) -> bool {
        self.others.is_empty()
    }

    fn add(&mut self, factor: i64, expr: &AffineExpr, operands: &[Slot]) {
        match expr {
            AffineExpr::Operand(at) => self.linear.push((factor, operands[*at])),
            AffineExpr::Constant(value) => {
                self.constant = self.constant.wrapping_add(factor.wrapping_mul(*value));
            }
            AffineExpr::Binary(operator, left, right) => deeper(|| match (operator, &**right) {
                (AffineOperator::Add, _) => {
                    self.add(factor, left, operands);
                    self.add(factor, right, operands);
                }
                (AffineOperator::Mul, AffineExpr::Constant(by)) => {
                    self.add(factor.wrapping_mul(*by), left, operands);
                }
                _ => {
                    let [left, right] = [left, right].map(|side| Self::new(side, operands));
                    self.others.push((factor, *operator, left, right));
                }
            }),
        }
    }

    /// The value, and the greatest mark of the operands.
    #[inline(always)]
    fn evaluate(&self, m: &Machine) -> Step<(i64, Mark)> {
        let (mut sum, mut mark) = (self.constant, Mark::EXACT);
        for &(factor, slot) in &self.linear {
            let lane = m.lane(slot);
            sum = sum.wrapping_add(factor.wrapping_mul(lane.bits as i64));
            mark = Mark(mark.0.max(lane.mark.0));
        }
        if !self.is_linear() {
            (sum, mark) = self.add_others(m, sum, mark)?;
        }
        Ok((m.signed_index(sum as u64), mark))
    }

    #[inline(never)]
    fn add_others(&self, m: &Machine, mut sum: i64, mut mark: Mark) -> Step<(i64, Mark)> {
        for (factor, operator, left, right) in &self.others {
            let ((left, left_mark), (right, right_mark)) = (left.evaluate(m)?, right.evaluate(m)?);
            if *operator != AffineOperator::Mul {
                m.decide(Lane::poison(right_mark), "it is a divisor")?;
                require!(right > 0, "an affine expression divides by {right}");
            }
            let term = match operator {
                AffineOperator::Mod => left.rem_euclid(right),
                AffineOperator::FloorDiv => left.div_euclid(right),
                AffineOperator::CeilDiv => Integer::div_ceil(&left, &right),
                AffineOperator::Add | AffineOperator::Mul => left.wrapping_mul(right),
            };
            sum = sum.wrapping_add(factor.wrapping_mul(term));
            mark = mark.max(left_mark).max(right_mark);
        }
        Ok((sum, mark))
    }

    pub fn lane(&self, m: &Machine) -> Step<Lane> {
        self.evaluate(m).map(|(value, mark)| m.index_lane(value).marked(mark))
    }

    /// The value of a subscript, a bound or a condition.
    #[inline(always)]
    pub fn index(&self, m: &Machine) -> Step<i64> {
        let (value, mark) = self.evaluate(m)?;
        m.decide(Lane::poison(mark), "it decides an address or a branch").map(|_| value)
    }
}
