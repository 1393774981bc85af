//! The work of a loop, as code that computes it before the loop runs.

use super::trips;
use polyhex_ir::{deeper, prelude::*};
use polyhex_target::{DATA_DEPENDENT_TRIP_COUNT, Target};

/// The accesses and vector operations of `marked`, as if each iteration were like the middle one.
pub fn work<'c>(marked: For<'c>, target: &Target) -> Value<'c> {
    Estimate::new(marked, target, 2).of_loop(marked)
}

/// How the work changes from one iteration to the next.
pub struct Slope<'c> {
    pub is_even: Value<'c>,
    pub is_rising: Value<'c>,
}

/// Compares `work` with that of an earlier iteration.
pub fn slope<'c>(marked: For<'c>, work: Value<'c>, target: &Target) -> Slope<'c> {
    let mut early = Estimate::new(marked, target, 4);
    let (b, early_work) = (early.b, early.of_loop(marked));
    let is_even =
        if early.ends_on_data { b.bool(false) } else { b.cmpi(Predicate::Eq, work, early_work) };
    Slope { is_even, is_rising: b.cmpi(Predicate::Sgt, work, early_work) }
}

struct Estimate<'c> {
    /// Before the outermost loop.
    b: Builder<'c>,
    outermost: Op<'c>,
    /// Copies of index computations, for the middle iteration of each loop.
    middle: Mapping<'c>,
    register_bits: usize,
    /// The outermost loop's iteration is not the middle one, but its trips divided by this.
    divisor: i64,
    /// Some loop's trips are a guess.
    ends_on_data: bool,
}

impl<'c> Estimate<'c> {
    fn new(marked: For<'c>, target: &Target, divisor: i64) -> Self {
        let (b, outermost, middle) =
            (Builder::before(marked.op()), marked.op(), Mapping::default());
        Self {
            b,
            outermost,
            middle,
            register_bits: 8 * target.vector_bytes,
            divisor,
            ends_on_data: false,
        }
    }

    fn is_known(&self, value: Value<'c>) -> bool {
        self.middle.contains(value) || !value.is_defined_in(self.outermost)
    }

    /// The registers that the widest vector of `op` fills.
    fn registers(&self, op: Op<'c>) -> i64 {
        let bits = |ty: Type| Some(ty.lanes()? * ty.element().bits()? as usize);
        let widest = op
            .operands()
            .into_iter()
            .chain(op.results())
            .filter_map(|value| bits(value.ty()))
            .max();
        widest.unwrap_or(0).div_ceil(self.register_bits) as i64
    }

    fn of_loop(&mut self, counted: For<'c>) -> Value<'c> {
        let b = self.b;
        let bounds = [counted.lower(), counted.upper(), counted.step()];
        // An inner loop may never run, and so may have any step unless that is a constant.
        let has_step = counted.op() == self.outermost || counted.step().constant_int() > Some(0);
        if !has_step || !bounds.iter().all(|&bound| bound.ty().is_index() && self.is_known(bound)) {
            return self.of_unknown_loop(counted.op());
        }
        let [lower, upper, step] = bounds.map(|bound| self.middle.get(bound));
        let trips = trips(b, lower, upper, step);
        let divisor = if counted.op() == self.outermost { self.divisor } else { 2 };
        let before = b.muli(b.binary("arith.divui", trips, b.index(divisor)), step);
        self.middle.insert(counted.induction(), b.addi(lower, before));
        b.muli(trips, self.of_blocks(counted.op()))
    }

    fn of_unknown_loop(&mut self, op: Op<'c>) -> Value<'c> {
        self.ends_on_data = true;
        self.b.muli(self.of_blocks(op), self.b.index(DATA_DEPENDENT_TRIP_COUNT))
    }

    fn of_blocks(&mut self, parent: Op<'c>) -> Value<'c> {
        let (mut own, mut nested) = (0, self.b.index(0));
        for op in parent.children() {
            if op.region_count() > 0 {
                let work = deeper(|| match For::of(op) {
                    Some(inner) => self.of_loop(inner),
                    None if op.is("scf.while") => self.of_unknown_loop(op),
                    None => self.of_blocks(op),
                });
                nested = self.b.addi(nested, work);
            } else if !op.is_effect_free() {
                own += self.registers(op).max(1);
            } else if let registers @ 1.. = self.registers(op) {
                let computes = op.dialect() != "vector" && !op.is_terminator();
                own += if computes { registers } else { 0 };
            } else if op.is_pure()
                && (op.dialect() == "arith" || matches!(op.name(), "llvm.freeze" | "memref.dim"))
                && op.operands().into_iter().all(|operand| self.is_known(operand))
                && op.result_types().into_iter().all(TypeExt::is_int_or_index)
            {
                // The guessed iteration need not be one that runs, so it may overflow.
                let copy = self.b.copy(op, &mut self.middle);
                if copy.has_attr("overflowFlags") {
                    copy.set_attr("overflowFlags", copy.ctx().parse_attr("#arith.overflow<none>"));
                }
            }
        }
        self.b.addi(nested, self.b.index(own))
    }
}
