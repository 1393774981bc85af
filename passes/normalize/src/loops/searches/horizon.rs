//! How far the tests of a search can be evaluated ahead of their iterations.

use indexmap::IndexSet;
use polyhex_analysis::{
    Range, Ranges, flags::has_overflow, lifetime::is_live_in, memory::may_alias_in,
};
use polyhex_ir::{EffectKind, deeper, prelude::*};

/// A longer stride is no use to vectors.
const LONGEST_STEP: i64 = 8;

pub struct Horizon<'c> {
    nest: For<'c>,
    /// Up to this iteration, the tests of counters pass, and the others read inside their buffers.
    pub limit: Value<'c>,
    /// Of the widest element that those read.
    pub element_bits: u32,
    tests: Vec<Value<'c>>,
}

impl<'c> Horizon<'c> {
    /// `nest` counts from 0, and each of its iterations has to pass `tests`. Builds the limit before it.
    pub fn of(
        nest: For<'c>,
        tests: &[Value<'c>],
        entry_tests: &[Value<'c>],
        ranges: &Ranges<'c>,
        block_for: impl Fn(u32) -> i64,
    ) -> Option<Self> {
        let b = Builder::before(nest.op());
        // Nothing that counts to this can overflow.
        let limit = b.index(1 << (ranges.index_bits - 2));
        let mut limits = Limits { nest, b, ranges, limit };
        entry_tests.iter().for_each(|&test| limits.require(test));
        let tests = Vec::from_iter(
            tests.iter().copied().filter(|&test| limits.counter_test(test).is_none()),
        );
        let ops = slice(nest, &tests)?;
        let loads = Vec::from_iter(ops.iter().filter_map(|&op| Access::of(op)));
        let effects =
            nest.descendants().into_iter().flat_map(|op| op.effects().unwrap_or_default());
        let changes = Vec::from_iter(effects.filter(|effect| effect.kind != EffectKind::Read));
        let (mut element_bits, mut room) = (0, i64::MAX);
        for load in &loads {
            let stays = changes
                .iter()
                .all(|it| it.on.is_some_and(|on| !may_alias_in(nest.op(), on, load.memref)));
            (stays && !load.memref.is_defined_in(nest.op()) && is_live_in(nest.op(), load.memref))
                .then_some(())?;
            for (axis, &subscript) in load.indices.iter().enumerate() {
                if limits.subscript(load.memref, axis, subscript)? {
                    element_bits =
                        element_bits.max(load.value.ty().bits().filter(|&bits| bits >= 8)?);
                    room = room.min(load.memref.ty().shape()[axis].unwrap_or(i64::MAX));
                }
            }
        }
        ((8..=64).contains(&element_bits) && room >= block_for(element_bits)).then_some(Self {
            nest,
            limit: limits.limit,
            element_bits,
            tests,
        })
    }

    /// Whether an iteration below the limit fails a test.
    pub fn stops(&self, b: Builder<'c>, iteration: Value<'c>) -> Value<'c> {
        let passed = evaluate(b, self.nest, &self.tests, iteration);
        // A later test may be poison if an earlier one fails.
        b.not(
            passed
                .into_iter()
                .reduce(|all, test| b.select(all, test, b.bool(false)))
                .unwrap_or_else(|| b.bool(true)),
        )
    }
}

/// Whether `op` is defined for any operands, once [`evaluate`] has taken its flags off.
fn can_run_ahead(op: Op) -> bool {
    let makes_poison = match op.name() {
        "arith.shli" | "arith.shrsi" | "arith.shrui" => op.operand(1).constant_int().is_none(),
        name => name.starts_with("arith.fpto"),
    };
    op.region_count() == 0
        && (op.is_pure() || op.is("memref.load"))
        && !makes_poison
        && !op.has_attr("isExact")
}

/// The ops of `nest` that `values` need, in order, unless one of them cannot run ahead.
fn slice<'c>(nest: For<'c>, values: &[Value<'c>]) -> Option<Vec<Op<'c>>> {
    let (mut pending, mut needed) = (values.to_vec(), IndexSet::new());
    while let Some(value) = pending.pop() {
        if value != nest.induction() && value.is_defined_in(nest.op()) {
            let op = value.definer().filter(|&op| can_run_ahead(op))?;
            if needed.insert(op) {
                pending.extend(op.operands());
            }
        }
    }
    Some(nest.body().ops().filter(|op| needed.contains(op)).collect())
}

/// `values` in one iteration, which the source need not reach. So its ops make no promises.
fn evaluate<'c>(
    b: Builder<'c>,
    nest: For<'c>,
    values: &[Value<'c>],
    iteration: Value<'c>,
) -> Vec<Value<'c>> {
    let mut mapping = Mapping::default();
    mapping.insert(nest.induction(), iteration);
    for op in slice(nest, values).unwrap_or_default() {
        let copy = b.copy(op, &mut mapping);
        for (name, none) in
            [("overflowFlags", "#arith.overflow<none>"), ("fastmath", "#arith.fastmath<none>")]
        {
            if copy.has_attr(name) {
                copy.set_attr(name, b.ctx().parse_attr(none));
            }
        }
    }
    mapping.get_all(values)
}

struct Limits<'a, 'c> {
    nest: For<'c>,
    b: Builder<'c>,
    ranges: &'a Ranges<'c>,
    limit: Value<'c>,
}

impl<'c> Limits<'_, 'c> {
    fn require(&mut self, holds: Value<'c>) {
        self.limit = self.b.select(holds, self.limit, self.b.index(0));
    }

    /// The first value of a counter, as a signed `index`.
    fn first(&self, counter: Value<'c>) -> Value<'c> {
        let zero = self.b.index(0);
        self.b.resize(evaluate(self.b, self.nest, &[counter], zero)[0], zero.ty(), true)
    }

    /// Stops before `counter` reaches `end`.
    fn stop_before(&mut self, counter: Value<'c>, step: i64, end: Value<'c>) {
        let (b, first) = (self.b, self.first(counter));
        let (low, high) = if step > 0 { (first, end) } else { (end, first) };
        let steps = b.divui(b.subi(b.subi(high, low), b.index(1)), b.index(step.abs()));
        self.limit = b.minui(self.limit, b.addi(steps, b.index(1)));
        self.require(b.cmpi(Predicate::Slt, low, high));
    }

    fn require_natural(&mut self, value: Value<'c>) {
        self.require(self.b.cmpi(Predicate::Sge, self.first(value), self.b.index(0)));
    }

    /// How much `value` grows in each iteration, if that is a constant and no load takes part.
    fn step(&mut self, value: Value<'c>) -> Option<i64> {
        let bits = self.ranges.bits(value.ty()).filter(|&bits| bits <= self.ranges.index_bits)?;
        if value == self.nest.induction() || !value.is_defined_in(self.nest.op()) {
            return Some((value == self.nest.induction()).into());
        }
        let op = value.definer().filter(|op| op.region_count() == 0 && op.is_pure())?;
        let steps: Vec<_> =
            op.operands().into_iter().map(|it| deeper(|| self.step(it))).collect::<Option<_>>()?;
        let step = match (op.name(), &steps[..]) {
            _ if steps.iter().all(|&step| step == 0) => 0,
            ("arith.addi", [a, b]) => a + b,
            ("arith.subi", [a, b]) => a - b,
            ("arith.muli", [a, 0]) => a.checked_mul(op.operand(1).constant_int()?)?,
            (
                "arith.trunci" | "arith.index_cast" | "arith.extsi" | "arith.index_castui"
                | "arith.extui",
                &[step],
            ) => {
                let narrow = op.operand(0);
                if let Some(from) = self.ranges.bits(narrow.ty()).filter(|&from| from < bits) {
                    // The narrow counter must not wrap.
                    let (is_signed, all) = (!op.name().ends_with("ui"), Range::signed(from));
                    let end = if step > 0 {
                        all.high
                    } else if is_signed {
                        all.low
                    } else {
                        -1
                    };
                    self.stop_before(narrow, step, self.b.index(end as i64));
                    (!is_signed).then(|| self.require_natural(narrow));
                }
                step
            }
            _ => return None,
        };
        (step.abs() <= LONGEST_STEP).then_some(step)
    }

    /// Makes the limit stand for a comparison of a counter with a bound, if `test` is one.
    fn counter_test(&mut self, test: Value<'c>) -> Option<()> {
        use Predicate::*;
        let (op, predicate) = test.definer().and_then(|op| Some((op, Predicate::of(op)?)))?;
        let (left, right) = (op.operand(0), op.operand(1));
        let (counter, step, bound, predicate) = match (self.step(left)?, self.step(right)?) {
            (0, 0) => return None,
            (step, 0) => (left, step, right, predicate),
            (0, step) => (right, step, left, predicate.swapped()),
            _ => return None,
        };
        match (predicate, step > 0) {
            (Slt | Sle | Ne, true) | (Sgt | Sge | Ne, false) => {}
            (Ult | Ule, true) => self.require_natural(counter),
            (Ugt | Uge, false) => self.require_natural(bound),
            _ => return None,
        }
        self.stop_before(counter, step, self.first(bound));
        Some(())
    }

    /// Keeps a subscript inside its dimension, and returns whether it moves.
    fn subscript(&mut self, memref: Value<'c>, axis: usize, subscript: Value<'c>) -> Option<bool> {
        let Some(step) = self.step(subscript) else {
            let size = memref.ty().shape()[axis]?;
            // A range relies on flags, which hold only for the iterations that the source reaches.
            let promises = |op: Op| ["nsw", "nuw"].into_iter().any(|flag| has_overflow(op, flag));
            let fits = self.ranges.of(subscript).within(Range::new(0, i128::from(size) - 1));
            return (fits && !slice(self.nest, &[subscript])?.into_iter().any(promises))
                .then_some(false);
        };
        let (b, size, first) = (self.b, self.b.dim(memref, axis), self.first(subscript));
        self.require(b.cmpi(Predicate::Ult, first, size));
        if step != 0 {
            self.stop_before(subscript, step, if step > 0 { size } else { b.index(-1) });
            (axis + 1 == memref.ty().rank()).then_some(())?;
            // Below the limit this is the same, and shows its stride.
            let at = Builder::at_start(self.nest.body(), b.location());
            let linear = at.addi(first, at.muli(self.nest.induction(), at.index(step)));
            let inner = subscript
                .uses()
                .into_iter()
                .filter(|found| self.nest.contains(found.user) && Access::of(found.user).is_some());
            inner.for_each(|found| found.user.set_operand(found.index, linear));
        }
        Some(step != 0)
    }
}
