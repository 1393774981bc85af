//! Guesses how often each op runs in one call of its function.
//!
//! Bounds and conditions are computed for the middle iteration of each loop around them, which is a
//! whole tile and no border.

use polyhex_analysis::attributes::AS_WRITTEN;
use polyhex_ir::{deeper, prelude::*};
use polyhex_target::{ASSUMED_TRIP_COUNT, DATA_DEPENDENT_TRIP_COUNT};
use std::collections::HashMap;

pub(super) fn count<'c>(module: Op<'c>) -> HashMap<Op<'c>, f64> {
    let (mut typical, mut runs) = (Typical::default(), HashMap::new());
    let mut pending = Vec::from_iter(module.children().map(|op| (op, 1.0)));
    while let Some((op, times)) = pending.pop() {
        runs.insert(op, times);
        for (number, region) in op.regions().enumerate() {
            let times = times * typical.repeats(op, number);
            pending.extend(region.blocks().flat_map(Block::ops).map(|op| (op, times)));
        }
    }
    runs
}

/// The value of each integer in the middle iteration. One that depends on data has none.
#[derive(Default)]
struct Typical<'c>(HashMap<Value<'c>, Option<i64>>);

impl<'c> Typical<'c> {
    /// How often a region of `op` runs, each time that `op` does.
    fn repeats(&mut self, op: Op<'c>, region: usize) -> f64 {
        if op.has_attr(AS_WRITTEN) {
            return 0.0;
        }
        if let Some(branch) = If::of(op) {
            // A test round loops chooses a version of them, and the first is the usual one.
            let is_version = || op.descendants().into_iter().any(Op::is_loop).then_some(1);
            let taken = self.value(branch.condition()).or_else(is_version);
            return taken.map_or(0.5, |taken| f64::from((taken != 0) == (region == 0)));
        }
        match For::of(op) {
            Some(looped) => self.trips(looped).unwrap_or(DATA_DEPENDENT_TRIP_COUNT) as f64,
            None if op.is_loop() => DATA_DEPENDENT_TRIP_COUNT as f64,
            None => 1.0,
        }
    }

    fn trips(&mut self, looped: For<'c>) -> Option<i64> {
        let length = self.value(looped.upper())?.checked_sub(self.value(looped.lower())?)?;
        let step = self.value(looped.step()).filter(|&step| step > 0)?;
        Some((length.max(0) as u64).div_ceil(step as u64) as i64)
    }

    fn value(&mut self, value: Value<'c>) -> Option<i64> {
        if let Some(&known) = self.0.get(&value) {
            return known;
        }
        let found = deeper(|| self.compute(value));
        self.0.insert(value, found);
        found
    }

    fn compute(&mut self, value: Value<'c>) -> Option<i64> {
        value.ty().is_int_or_index().then_some(())?;
        if let Some(looped) = For::of_induction(value) {
            let middle = (self.trips(looped)? - 1).max(0) / 2;
            return self.value(looped.lower())?.checked_add(middle * self.value(looped.step())?);
        }
        let Some(op) = value.definer() else {
            let is_argument = value.block().parent().is_some_and(|it| it.is("func.func"));
            return (is_argument && value.ty().bits() != Some(1)).then_some(ASSUMED_TRIP_COUNT);
        };
        if op.is("memref.dim") {
            return Some(ASSUMED_TRIP_COUNT);
        }
        let name = op.name().strip_prefix("arith.")?;
        let operands: Option<Vec<_>> = op.operands().into_iter().map(|it| self.value(it)).collect();
        match (name, &operands?[..]) {
            ("constant", _) => value.constant_int(),
            ("index_cast" | "index_castui" | "extsi" | "extui" | "trunci", &[a]) => Some(a),
            ("select", &[test, a, b]) => Some(if test != 0 { a } else { b }),
            ("cmpi", &[a, b]) => Some(i64::from(match Predicate::of(op)? {
                Predicate::Eq => a == b,
                Predicate::Ne => a != b,
                Predicate::Slt | Predicate::Ult => a < b,
                Predicate::Sle | Predicate::Ule => a <= b,
                Predicate::Sgt | Predicate::Ugt => a > b,
                Predicate::Sge | Predicate::Uge => a >= b,
            })),
            ("addi", &[a, b]) => a.checked_add(b),
            ("subi", &[a, b]) => a.checked_sub(b),
            ("muli", &[a, b]) => a.checked_mul(b),
            ("divsi" | "divui" | "floordivsi", &[a, b]) => a.checked_div_euclid(b),
            ("ceildivsi" | "ceildivui", &[a, b]) => a.checked_add(b - 1)?.checked_div_euclid(b),
            ("remsi" | "remui", &[a, b]) => a.checked_rem(b),
            ("minsi" | "minui", &[a, b]) => Some(a.min(b)),
            ("maxsi" | "maxui", &[a, b]) => Some(a.max(b)),
            ("andi", &[a, b]) => Some(a & b),
            ("ori", &[a, b]) => Some(a | b),
            ("shli", &[a, b]) => a.checked_shl(b.try_into().ok()?),
            ("shrsi" | "shrui", &[a, b]) => a.checked_shr(b.try_into().ok()?),
            _ => None,
        }
    }
}
