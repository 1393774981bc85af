//! The way through an `scf.while` of an iteration that goes on, and the tests that it passes.

use indexmap::IndexMap;
use polyhex_ir::{deeper, prelude::*};

pub struct Path<'c> {
    nest: While<'c>,
    /// The number that each of these integers is on the way. True is -1.
    known: IndexMap<Value<'c>, i64>,
    /// Those of them that do not follow from the others.
    tests: Vec<Value<'c>>,
}

/// The condition and the two values of a select, or of a branch's result.
fn alternatives(value: Value) -> Option<(Value, [Value; 2])> {
    let op = value.definer()?;
    if let Some(branch) = If::of(op) {
        let arms = [branch.then_block(), branch.else_block()?];
        return Some((branch.condition(), arms.map(|arm| arm.yielded()[value.number()])));
    }
    op.is("arith.select").then(|| (op.operand(0), [op.operand(1), op.operand(2)]))
}

fn can_be(value: Value, number: i64) -> bool {
    match alternatives(value) {
        Some((_, arms)) => arms.into_iter().any(|arm| deeper(|| can_be(arm, number))),
        None => value.constant_int().is_none_or(|own| own == number),
    }
}

impl<'c> Path<'c> {
    /// `None` if there is no such way.
    pub fn of(nest: While<'c>) -> Option<Self> {
        let mut path = Self { nest, known: IndexMap::new(), tests: Vec::new() };
        path.assume(nest.before().yielded()[0], -1).map(|()| path)
    }

    fn assume(&mut self, value: Value<'c>, number: i64) -> Option<()> {
        if let Some(known) = value.constant_int().or_else(|| self.known.insert(value, number)) {
            return (known == number).then_some(());
        }
        let Some(causes) = self.causes(value, number) else {
            self.tests.push(value);
            return Some(());
        };
        causes.into_iter().try_for_each(|(cause, number)| deeper(|| self.assume(cause, number)))
    }

    /// What holds exactly if `value` is `number`.
    fn causes(&self, value: Value<'c>, number: i64) -> Option<Vec<(Value<'c>, i64)>> {
        value.is_defined_in(self.nest.op()).then_some(())?;
        if let Some((condition, arms)) = alternatives(value) {
            let is_then = can_be(arms[0], number);
            let arm =
                (is_then != can_be(arms[1], number)).then_some(arms[usize::from(!is_then)])?;
            return Some(vec![(condition, -i64::from(is_then)), (arm, number)]);
        }
        let Some(op) = value.definer() else {
            // A flag must be set for the next iteration too. `as_counted_loop` tests its first value.
            return match value.block() {
                block if block == self.nest.before() => {
                    Some(vec![(self.nest.after().yielded()[value.number()], number)])
                }
                block if block == self.nest.after() => {
                    Some(vec![(self.nest.before().yielded()[value.number() + 1], number)])
                }
                _ => None,
            };
        };
        let (is_flag, constant) = (value.ty().bits() == Some(1), || op.operand(1).constant_int());
        match (op.name(), Predicate::of(op), number) {
            ("arith.andi", _, -1) | ("arith.ori", _, 0) => {
                Some(op.operands().into_iter().map(|it| (it, number)).collect())
            }
            ("arith.xori", ..) if is_flag => Some(vec![(op.operand(0), number ^ constant()?)]),
            (_, Some(Predicate::Eq), -1) | (_, Some(Predicate::Ne), 0) => {
                alternatives(op.operand(0))?;
                Some(vec![(op.operand(0), constant()?)])
            }
            _ => None,
        }
    }

    /// Also for the opposite of a known comparison.
    fn number(&self, value: Value<'c>) -> Option<i64> {
        let opposite = || {
            let (op, predicate) = value.definer().and_then(|op| Some((op, Predicate::of(op)?)))?;
            let is_opposite = |other: Op<'c>| {
                Predicate::of(other) == Some(predicate.negated())
                    && other.operands() == op.operands()
            };
            self.known
                .iter()
                .find(|(other, _)| other.definer().is_some_and(is_opposite))
                .map(|(_, number)| !number)
        };
        self.known.get(&value).copied().or_else(opposite)
    }

    /// A loop of `count` iterations that take this way, with the tests that each must pass to be
    /// allowed to, and those that must hold before the first.
    pub fn as_counted_loop(
        &self,
        b: Builder<'c>,
        count: Value<'c>,
    ) -> (For<'c>, Vec<Value<'c>>, Vec<Value<'c>>) {
        let (before, initial) = (self.nest.before(), self.nest.operands());
        let mut tests = Vec::new();
        let built = b.for_loop(b.index(0), count, b.index(1), &initial, |b, _, carried| {
            let mut copier =
                Copier { path: self, b, mapping: Mapping::default(), tests: &mut tests };
            let passed = copier.block(before, carried);
            let next = copier.block(self.nest.after(), &passed[1..]);
            let outer = self.tests.iter().filter(|test| !test.is_defined_in(self.nest.op()));
            tests.extend(outer.map(|&test| self.holds(b, test, test)));
            next
        });
        let flags = before.arguments().into_iter().filter(|flag| self.known.contains_key(flag));
        (built, tests, flags.map(|flag| self.holds(b, flag, initial[flag.number()])).collect())
    }

    /// Whether `copy` has the number that `value` is known to have.
    fn holds(&self, b: Builder<'c>, value: Value<'c>, copy: Value<'c>) -> Value<'c> {
        let comparison = copy.definer().and_then(|op| Some((Predicate::of(op)?, op)));
        match (self.known[&value], comparison) {
            (-1, _) if copy.ty().bits() == Some(1) => copy,
            (0, Some((predicate, op))) => b.cmpi(predicate.negated(), op.operand(0), op.operand(1)),
            (number, _) => b.cmpi(Predicate::Eq, copy, b.int(copy.ty(), number)),
        }
    }
}

struct Copier<'a, 'c> {
    path: &'a Path<'c>,
    b: Builder<'c>,
    mapping: Mapping<'c>,
    tests: &'a mut Vec<Value<'c>>,
}

impl<'c> Copier<'_, 'c> {
    fn block(&mut self, block: Block<'c>, arguments: &[Value<'c>]) -> Vec<Value<'c>> {
        self.define(&block.arguments(), arguments);
        for op in block.body_ops() {
            let is_choice = op.is("scf.if") || op.is("arith.select");
            let outcome = is_choice.then(|| self.path.number(op.operand(0))).flatten();
            let results = match outcome.map(|number| usize::from(number == 0)) {
                Some(side) if op.is("scf.if") => {
                    op.region(side).first().map(|arm| self.block(arm, &[])).unwrap_or_default()
                }
                Some(side) => vec![self.mapping.get(op.operand(1 + side))],
                None => self.b.copy(op, &mut self.mapping).results(),
            };
            self.define(&op.results(), &results);
        }
        self.mapping.get_all(&block.yielded())
    }

    fn define(&mut self, values: &[Value<'c>], copies: &[Value<'c>]) {
        for (&value, &copy) in values.iter().zip(copies) {
            if self.path.tests.contains(&value) {
                self.tests.push(self.path.holds(self.b, value, copy));
            }
            let constant = self.path.known.get(&value).map(|&number| self.b.int(copy.ty(), number));
            self.mapping.insert(value, constant.unwrap_or(copy));
        }
    }
}
