//! The maps and integer sets of `affine` ops, with their operands, and the `arith` ops that compute them.

use polyhex_ir::{AffineExpr, AffineOperator, IntegerSet, deeper, prelude::*};

/// Affine expressions with their operands, of which a loop takes the least or the greatest.
#[derive(Clone, PartialEq)]
pub struct Bound<'c> {
    pub expressions: Vec<AffineExpr>,
    pub operands: Vec<Value<'c>>,
}

impl<'c> Bound<'c> {
    pub fn of(map: Option<Attribute>, operands: Vec<Value<'c>>) -> Self {
        let expressions =
            map.and_then(AttributeExt::as_affine_map).map(|map| map.results).unwrap_or_default();
        Self { expressions, operands }
    }

    /// A bound that is one value.
    pub fn value(value: Value<'c>) -> Self {
        Self { expressions: vec![AffineExpr::Operand(0)], operands: vec![value] }
    }

    pub fn values(&self, b: Builder<'c>) -> Vec<Value<'c>> {
        self.expressions.iter().map(|expression| compute(b, expression, &self.operands)).collect()
    }

    pub fn least(&self, b: Builder<'c>) -> Value<'c> {
        self.values(b)
            .into_iter()
            .reduce(|left, right| b.minsi(left, right))
            .unwrap_or_else(|| b.index(0))
    }

    pub fn greatest(&self, b: Builder<'c>) -> Value<'c> {
        self.values(b)
            .into_iter()
            .reduce(|left, right| b.maxsi(left, right))
            .unwrap_or_else(|| b.index(0))
    }
}

pub fn apply_map<'c>(
    b: Builder<'c>,
    map: Option<Attribute>,
    operands: &[Value<'c>],
) -> Vec<Value<'c>> {
    Bound::of(map, operands.to_vec()).values(b)
}

pub fn test_set<'c>(b: Builder<'c>, set: Option<IntegerSet>, operands: &[Value<'c>]) -> Value<'c> {
    let constraints = set.iter().flat_map(|set| {
        let equalities = set.equalities.iter().map(|expression| (Predicate::Eq, expression));
        equalities.chain(set.inequalities.iter().map(|expression| (Predicate::Sge, expression)))
    });
    let tests = constraints
        .map(|(test, expression)| b.cmpi(test, compute(b, expression, operands), b.index(0)));
    tests.reduce(|left, right| b.andi(left, right)).unwrap_or_else(|| b.bool(true))
}

fn compute<'c>(b: Builder<'c>, expression: &AffineExpr, operands: &[Value<'c>]) -> Value<'c> {
    let (operator, left, right) = match expression {
        AffineExpr::Operand(position) => return operands[*position],
        AffineExpr::Constant(value) => return b.index(*value),
        AffineExpr::Binary(operator, left, right) => (operator, left, right),
    };
    let [left, right] = [left, right].map(|side| deeper(|| compute(b, side, operands)));
    match operator {
        AffineOperator::Add => b.addi(left, right),
        AffineOperator::Mul => b.muli(left, right),
        AffineOperator::FloorDiv => b.binary("arith.floordivsi", left, right),
        AffineOperator::CeilDiv => b.binary("arith.ceildivsi", left, right),
        // The product may wrap, but the difference is exact.
        AffineOperator::Mod => {
            b.subi(left, b.muli(b.binary("arith.floordivsi", left, right), right))
        }
    }
}

/// The lower and upper bounds of an `affine.for`, and the first carried values.
pub fn for_operands<'c>(op: Op<'c>) -> (Bound<'c>, Bound<'c>, Vec<Value<'c>>) {
    let mut groups = op.operand_groups().into_iter();
    let mut next = || groups.next().unwrap_or_default();
    (
        Bound::of(op.attr("lowerBoundMap"), next()),
        Bound::of(op.attr("upperBoundMap"), next()),
        next(),
    )
}
