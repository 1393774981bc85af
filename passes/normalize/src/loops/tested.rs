//! An `scf.while` whose test is one comparison, and what that test decides in its regions.

use super::inductions::{Distance, trace};
use polyhex_analysis::Ranges;
use polyhex_ir::prelude::*;

/// `left predicate right`
type Comparison<'c> = (Predicate, Value<'c>, Value<'c>);

fn comparison(condition: Value<'_>) -> Option<Comparison<'_>> {
    let op = condition.definer()?;
    Some((Predicate::of(op)?, op.operand(0), op.operand(1)))
}

pub struct TestedLoop<'c> {
    pub op: Op<'c>,
    pub before: Block<'c>,
    pub after: Block<'c>,
    /// The `scf.condition` and the `scf.yield`.
    pub ends: [Op<'c>; 2],
    /// What holds if the loop goes on.
    pub test: Comparison<'c>,
}

impl<'c> TestedLoop<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let (before, after) = (op.body(), op.region(1).entry());
        let ends = [before.terminator()?, after.terminator()?];
        Some(Self { op, before, after, ends, test: comparison(ends[0].operand(0))? })
    }

    /// The value of `condition` in an iteration that goes on, if the loop's test decides it.
    pub fn outcome(&self, condition: Value<'c>) -> Option<bool> {
        let ((predicate, left, right), (test, a, b)) = (comparison(condition)?, self.test);
        let predicate = match (left, right) {
            sides if sides == (a, b) => predicate,
            sides if sides == (b, a) => predicate.swapped(),
            _ => return None,
        };
        (predicate == test || predicate == test.negated()).then_some(predicate == test)
    }

    /// For an `scf.if` on the test, the arm that runs, which may be missing.
    pub fn arm(&self, op: Op<'c>, goes_on: bool) -> Option<Option<Block<'c>>> {
        let is_taken = self.outcome(If::of(op)?.condition())? == goes_on;
        Some(op.region(usize::from(!is_taken)).first())
    }

    /// The ops of `block`, with those of the arm that runs for each branch on the test.
    pub fn ops_for(&self, block: Block<'c>, goes_on: bool) -> Vec<Op<'c>> {
        let expand = |op| match self.arm(op, goes_on) {
            Some(arm) => arm.into_iter().flat_map(Block::body_ops).collect(),
            None => vec![op],
        };
        block.body_ops().flat_map(expand).collect()
    }

    /// What each iteration that goes on runs.
    pub fn body(&self) -> impl Iterator<Item = Op<'c>> {
        self.ops_for(self.before, true).into_iter().chain(self.after.body_ops())
    }

    /// The ops of `before` from the first that depends on the test.
    pub fn tail(&self) -> impl Iterator<Item = Op<'c>> {
        let is_free = |op: &Op<'c>| {
            let mut used = op.subtree().into_iter().flat_map(Op::operands);
            used.all(|value| self.outcome(value).is_none())
        };
        self.before.body_ops().skip_while(is_free)
    }

    /// The carried value from which `value` is a fixed distance in an iteration that goes on.
    pub fn trace(
        &self,
        value: Value<'c>,
        ranges: &Ranges<'c>,
    ) -> Option<(Value<'c>, Distance<'c>)> {
        let resolve = |value: Value<'c>| match value.definer() {
            None => (value.block() == self.after).then(|| self.ends[0].operand(value.number() + 1)),
            Some(op) if op.is("arith.select") => {
                Some(op.operand(if self.outcome(op.operand(0))? { 1 } else { 2 }))
            }
            Some(op) => Some(self.arm(op, true)??.terminator()?.operand(value.number())),
        };
        trace(value, self.before, resolve, ranges)
    }

    /// What the next iteration gets for a carried value.
    pub fn next(&self, carried: Value<'c>) -> Value<'c> {
        self.ends[1].operand(carried.number())
    }
}
