//! Turns an `scf.while` whose test compares an induction variable with a bound into an `scf.for`.
//!
//! The source runs its regions in the order `before, after, before, after, ..., before`. If the last
//! `before` is only a test, a copy of it follows the `for`. If it is the body of a do-while, it is
//! the last iteration. Either way the test's outcome is known, and so is each branch on it, which
//! is how a `break` arrives. The induction variable is still carried: see [`super::inductions`].

use super::{tested::TestedLoop, trip_count::Induction};
use crate::is_number;
use polyhex_analysis::Ranges;
use polyhex_ir::prelude::*;
use std::iter::zip;

pub fn count<'c>(op: Op<'c>, ranges: &Ranges<'c>) -> Option<()> {
    let this = TestedLoop::of(op)?;
    let (before, after) = (this.before, this.after);
    let is_simple = |op: Op<'c>| op.is_pure() && !holds_loop(op);
    let is_only_a_test = this.ops_for(before, false).into_iter().all(is_simple);
    // The last iteration of a do-while then runs both ways out of the test.
    let is_do_while = !is_only_a_test
        && after.body_ops().chain(this.tail()).all(is_simple)
        && op.result_types().into_iter().all(is_number);
    if is_do_while && let Some(bounds) = Induction::of(&this, ranges)?.bounds_of_do_while(ranges) {
        this.replace_do_while(bounds);
    } else if this.ops_for(before, false).into_iter().any(holds_loop) {
        return None;
    } else {
        this.replace(Induction::of(&this, ranges)?.bounds(ranges));
    }
    Some(())
}

fn holds_loop(op: Op) -> bool {
    op.subtree().into_iter().any(Op::is_loop)
}

impl<'c> TestedLoop<'c> {
    /// Copies `ops` of `before` as they run when the loop ends, and returns the loop's results.
    fn copy_exit(
        &self,
        b: Builder<'c>,
        ops: Vec<Op<'c>>,
        mut mapping: Mapping<'c>,
    ) -> Vec<Value<'c>> {
        for op in ops {
            match self.arm(op, false) {
                Some(arm) => {
                    let results = arm.map(|arm| b.copy_block(arm, &mut mapping));
                    mapping.insert_all(&op.results(), &results.unwrap_or_default());
                }
                None => _ = b.copy(op, &mut mapping),
            }
            self.decide(b, op, false, |test, outcome| mapping.insert(test, outcome));
        }
        mapping.get_all(&self.ends[0].operands()[1..])
    }

    fn decide(
        &self,
        b: Builder<'c>,
        op: Op<'c>,
        goes_on: bool,
        set: impl FnOnce(Value<'c>, Value<'c>),
    ) {
        if let Some(outcome) = op.is("arith.cmpi").then(|| self.outcome(op.result(0))).flatten() {
            set(op.result(0), b.bool(outcome == goes_on));
        }
    }

    /// Moves both regions into `nest`, as they run when the loop goes on, and yields `more` too.
    fn move_into(&self, nest: For<'c>, more: &[Value<'c>]) {
        let b = Builder::at_end(nest.body(), self.op.location());
        for op in self.before.body_ops() {
            if let Some(arm) = self.arm(op, true) {
                op.replace(
                    &arm.map(|arm| Builder::before(op).inline(arm, &[])).unwrap_or_default(),
                );
            }
        }
        let mut known = Vec::new();
        for op in self.before.body_ops() {
            self.decide(b, op, true, |test, outcome| known.push((test, outcome)));
        }
        known.into_iter().for_each(|(test, outcome)| test.replace_uses(outcome));
        let carried = &nest.carried()[..self.op.operand_count()];
        let more = more.iter().map(|&value| match value.definer() {
            None if value.block() == self.before => carried[value.number()],
            _ => value,
        });
        let more: Vec<_> = more.collect();
        let passed = b.inline(self.before, carried);
        b.scf_yield(&[b.inline(self.after, &passed[1..]), more].concat());
        // Inner loops may count with values that are now known to be the same as others.
        for op in nest.body().body_ops().filter(|op| op.is("arith.select")) {
            if let Some(condition) = op.operand(0).constant_int() {
                op.replace(&[op.operand(if condition != 0 { 1 } else { 2 })]);
            }
        }
        self.op
            .discardable_attrs()
            .into_iter()
            .for_each(|(name, value)| nest.set_attr(name, value));
    }

    fn replace(&self, [lower, upper, step]: [Value<'c>; 3]) {
        let (b, mut mapping) = (Builder::before(self.op), Mapping::default());
        let nest = b.empty_for(lower, upper, step, &self.op.operands());
        mapping.insert_all(&self.before.arguments(), &nest.results());
        let results = self.copy_exit(b, self.before.body_ops().collect(), mapping);
        self.move_into(nest, &[]);
        self.op.replace(&results);
    }

    /// Each iteration also yields what the results would be if it were the last.
    fn replace_do_while(&self, [lower, upper, step]: [Value<'c>; 3]) {
        let (b, tail) = (Builder::before(self.op), Vec::from_iter(self.tail()));
        let inside = Builder::before(tail.first().copied().unwrap_or(self.ends[0]));
        let mut mapping = Mapping::default();
        for op in self.before.body_ops() {
            self.decide(b, op, false, |test, outcome| mapping.insert(test, outcome));
        }
        let last = self.copy_exit(inside, tail, mapping);
        // A result that is also the next value of a carried one needs no place of its own.
        let next: Vec<_> = self.ends[1].operands().into_iter().map(|it| self.passed(it)).collect();
        let (mut initial, mut more) = (self.op.operands(), Vec::new());
        let mut place = |value: Value<'c>| {
            next.iter().position(|&next| next == value).unwrap_or_else(|| {
                initial.push(b.zero(value.ty()));
                more.push(value);
                initial.len() - 1
            })
        };
        let places: Vec<_> = last.into_iter().map(&mut place).collect();
        let nest = b.empty_for(lower, upper, step, &initial);
        self.move_into(nest, &more);
        zip(self.op.results(), places)
            .for_each(|(old, place)| old.replace_uses(nest.result(place)));
        self.op.erase();
    }

    /// The value of `before` that `value` of `after` is, in an iteration that goes on.
    fn passed(&self, value: Value<'c>) -> Value<'c> {
        let is_argument = value.definer().is_none() && value.block() == self.after;
        if is_argument { self.ends[0].operand(value.number() + 1) } else { value }
    }
}
