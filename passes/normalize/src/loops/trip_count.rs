//! Finds the induction variable that an `scf.while` tests, and the bounds of an `scf.for` that runs
//! as often.

use super::{hoist, inductions::build, tested::TestedLoop};
use polyhex_analysis::{Linear, Range, Ranges};
use polyhex_ir::prelude::*;

/// The greatest step, or distance between an induction variable and a subscript.
const NEAR: i64 = 1 << 16;

/// The loop tests `initial + offset`, `initial + offset + step`, and so on. It goes on until that
/// has passed `bound`, as a signed number, and no value on the way wraps.
pub struct Induction<'c> {
    b: Builder<'c>,
    initial: Value<'c>,
    offset: i64,
    step: i64,
    bound: Value<'c>,
    /// Whether the loop goes on at the bound itself.
    is_inclusive: bool,
    /// Whether the program is undefined if the induction variable runs on through the end of its
    /// type.
    cannot_run_away: bool,
}

impl<'c> Induction<'c> {
    pub fn of(source: &TestedLoop<'c>, ranges: &Ranges<'c>) -> Option<Self> {
        use Predicate::*;
        let (mut predicate, mut tested, mut bound) = source.test;
        if !hoist(bound, source.op) {
            (predicate, tested, bound) = (predicate.swapped(), bound, tested);
            hoist(bound, source.op).then_some(())?;
        }
        let (carried, offset) = source.trace(tested, ranges)?;
        let (_, step) = source.trace(source.next(carried), ranges).filter(|it| it.0 == carried)?;
        let (is_nsw, whole) = (offset.is_nsw && step.is_nsw, ranges.of_type(bound.ty()));
        let near = |sum: &Linear| {
            sum.as_constant()
                .filter(|it| i128::from(it.unsigned_abs()) <= whole.high.min(NEAR.into()))
        };
        let (offset, step) = (near(&offset.sum)?, near(&step.sum).filter(|&step| step != 0)?);
        // A call or an assertion may end the program before anything goes wrong.
        let only_touches_memory =
            source.op.effects().is_some_and(|all| all.iter().all(|effect| effect.on.is_some()));
        let this = Self {
            b: Builder::before(source.op),
            initial: source.op.operand(carried.number()),
            offset,
            step,
            bound,
            is_inclusive: matches!(predicate, Sle | Sge | Ule | Uge),
            cannot_run_away: only_touches_memory
                && (is_nsw || is_subscript(source, carried, ranges)),
        };

        let (first, bound) = (ranges.of(this.plus(this.initial, offset)), ranges.of(bound));
        // Where the first value that fails the test may lie.
        let overshoot = step - step.signum() * i64::from(!this.is_inclusive);
        let exit = bound + Range::point(0).union(overshoot.into());
        let (stops, is_safe) = (exit.within(whole), this.cannot_run_away);
        let is_counted = match (predicate, step > 0) {
            (Slt | Sle, true) | (Sgt | Sge, false) => stops || is_safe,
            (Ult | Ule, true) => first.low >= 0 && (stops && bound.low >= 0 || is_safe),
            (Ugt | Uge, false) => bound.low >= 0 && (first.low >= 0 && exit.low >= 0 || is_safe),
            (Ne, upward) => {
                let is_ahead =
                    if upward { first.high <= bound.low } else { first.low >= bound.high };
                let distance =
                    first.as_point().zip(bound.as_point()).map(|(from, to)| to.abs_diff(from));
                let is_hit =
                    step.abs() == 1 || distance.is_some_and(|it| it % step.unsigned_abs() == 0);
                is_ahead && is_hit || is_safe
            }
            _ => false,
        };
        is_counted.then_some(this)
    }

    fn plus(&self, value: Value<'c>, constant: i64) -> Value<'c> {
        crate::arithmetic(self.b, "arith.addi", [value, self.b.int(value.ty(), constant)], false)
    }

    /// `-1 - value` for a loop that counts down, which reverses the order and never overflows.
    fn upward(&self, value: Value<'c>) -> Value<'c> {
        if self.step > 0 { value } else { self.b.subi(self.b.int(value.ty(), -1), value) }
    }

    fn end(&self) -> Value<'c> {
        self.plus(self.upward(self.bound), self.is_inclusive.into())
    }

    /// An iteration for each test that passes.
    pub fn bounds(&self, ranges: &Ranges<'c>) -> [Value<'c>; 3] {
        self.finish(self.upward(self.plus(self.initial, self.offset)), self.end(), ranges)
    }

    /// An iteration for each test, the one that fails too.
    pub fn bounds_of_do_while(&self, ranges: &Ranges<'c>) -> Option<[Value<'c>; 3]> {
        let whole = ranges.of_type(self.bound.ty());
        let fits = |offset: i64| (ranges.of(self.initial) + offset.into()).within(whole);
        let earlier = self.offset - self.step;
        (fits(earlier) && (fits(self.offset) || self.cannot_run_away)).then(|| {
            let lower = self.upward(self.plus(self.initial, earlier));
            self.finish(lower, self.b.maxsi(self.end(), self.plus(lower, 1)), ranges)
        })
    }

    /// A loop that counted down starts at zero, if its span cannot overflow.
    fn finish(&self, lower: Value<'c>, upper: Value<'c>, ranges: &Ranges<'c>) -> [Value<'c>; 3] {
        let (b, of) = (self.b, lower.ty());
        let fold = |value| ranges.constant(value).map_or(value, |number| b.int(of, number));
        let (step, span) = (self.step.abs(), Linear::term(upper) - Linear::term(lower));
        let reach = ranges.of_sum(&span) + Range::new(0, i128::from(step) - 1);
        if self.step < 0 && reach.within(ranges.of_type(of)) {
            let span = build(b, &(Linear::of(upper) - Linear::of(lower)), of);
            return [b.zero(of), fold(span), b.int(of, step)];
        }
        [fold(lower), fold(upper), b.int(of, step)]
    }
}

/// Whether each iteration uses a value near the induction variable as a subscript, in a dimension
/// that is far too short for an induction variable at either end of its type.
fn is_subscript<'c>(source: &TestedLoop<'c>, induction: Value<'c>, ranges: &Ranges<'c>) -> bool {
    let is_near = |(index, size): (Value<'c>, Option<i64>)| {
        let narrow = index.defined_by("arith.index_cast").map(|cast| cast.operand(0));
        let is_short = match narrow.and_then(|narrow| ranges.bits(narrow.ty())) {
            Some(bits) if bits < ranges.index_bits => {
                bits == 32 && size.is_some_and(|it| it < 1 << 30)
            }
            bits => bits.is_none_or(|bits| bits == ranges.index_bits),
        };
        let found = source.trace(narrow.unwrap_or(index), ranges).filter(|it| it.0 == induction);
        let distance = found.and_then(|(_, distance)| distance.sum.as_constant());
        is_short && distance.is_some_and(|distance| (-NEAR..=NEAR).contains(&distance))
    };
    // A stride of zero makes room for any number of elements.
    let has_extent = |access: &Access| {
        let strides = access.memref.ty().strides_and_offset().map(|layout| layout.0);
        access.memref.ty().has_identity_layout()
            || strides.is_some_and(|all| all.iter().all(|stride| stride.is_some_and(|it| it != 0)))
    };
    let scalar = source.body().filter(|op| op.dialect() == "memref").filter_map(Access::of);
    scalar
        .filter(has_extent)
        .any(|it| it.indices.into_iter().zip(it.memref.ty().shape()).any(is_near))
}
