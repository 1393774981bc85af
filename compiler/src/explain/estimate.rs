//! Estimates the time of optimized code, from the target's prices. Caches and latencies are left out.

use super::{back_end, runs};
use crate::Target;
use polyhex_ir::{deeper, prelude::*};
use polyhex_llvm::layers::Steps;
use polyhex_target::Cost;
use std::{collections::HashMap, iter::Sum};

/// The cycles of a call of the math library: about 15 for `expf`, and 60 for `tanhf`.
pub(super) const LIBRARY_CALL_CYCLES: f64 = 30.0;
/// A division or a root of a vector takes as long as so many additions.
const SLOW_VECTOR_OP: f64 = 30.0;
/// The most ops between a byte and the word that it is part of.
const WORD_STEPS: u32 = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Time {
    pub all: Cost,
    /// The part that is arithmetic on vectors.
    pub vector: Cost,
    /// The part that is arithmetic on scalars, other than on addresses.
    pub scalar: Cost,
    /// The part that is calls of the math library.
    pub library: Cost,
}

impl Time {
    pub fn times(self, times: f64) -> Self {
        let Self { all, vector, scalar, library } = self;
        let [all, vector, scalar, library] = [all, vector, scalar, library].map(|it| it * times);
        Self { all, vector, scalar, library }
    }
}

impl Sum for Time {
    fn sum<I: Iterator<Item = Self>>(times: I) -> Self {
        times.fold(Self::default(), |a, b| Self {
            all: a.all + b.all,
            vector: a.vector + b.vector,
            scalar: a.scalar + b.scalar,
            library: a.library + b.library,
        })
    }
}

pub(super) struct Estimator<'a, 'c> {
    target: &'a Target,
    pub steps: &'a Steps<'c>,
    runs: HashMap<Op<'c>, f64>,
    functions: HashMap<&'c str, Time>,
}

impl<'a, 'c> Estimator<'a, 'c> {
    pub fn new(module: Op<'c>, steps: &'a Steps<'c>, target: &'a Target) -> Self {
        Self { target, steps, runs: runs::count(module), functions: HashMap::new() }
    }

    /// How often `op` runs in one call of its function.
    pub fn runs(&self, op: Op<'c>) -> f64 {
        self.runs.get(&op).copied().unwrap_or_default()
    }

    /// The time of `op`, and of all that it holds and calls, in one call of its function.
    pub fn whole(&mut self, op: Op<'c>) -> Time {
        op.subtree().into_iter().map(|op| self.own(op)).sum()
    }

    /// The same without what it holds.
    pub fn own(&mut self, op: Op<'c>) -> Time {
        let once = match self.steps.callee(op) {
            Some(callee) => self.function(callee),
            None => price(op, self.target),
        };
        once.times(self.runs(op))
    }

    fn function(&mut self, function: Function<'c>) -> Time {
        if let Some(&known) = self.functions.get(function.symbol()) {
            return known;
        }
        // A recursive call counts for nothing.
        self.functions.insert(function.symbol(), Time::default());
        let time = deeper(|| self.whole(function.op()));
        self.functions.insert(function.symbol(), time);
        time
    }
}

fn price(op: Op, target: &Target) -> Time {
    let (costs, none) = (target.costs, Time::default());
    let types = || op.results().into_iter().chain(op.operands()).map(Value::ty);
    let lanes = types().filter_map(Type::lanes).max().unwrap_or(1) as f64;
    let bits = types().filter_map(|of| Some(of.lanes()? * of.bits()? as usize)).max();
    let registers = bits.map(|bits| bits.div_ceil(8 * target.vector_bytes) as f64);
    if back_end::calls_library(op, target) {
        let all = Cost::cycles(LIBRARY_CALL_CYCLES) * lanes;
        return Time { all, library: all, ..none };
    }
    let scalar = |all| Time { all, scalar: all, ..none };
    let vector = |all| Time { all, vector: all, ..none };
    let moving = |all| Time { all, ..none };
    let (dialect, name) = op.name().split_once('.').unwrap_or_default();
    let is_slow = matches!(name, "divf" | "sqrt") || op.is_integer_division();
    match (dialect, name, registers) {
        (_, "constant" | "poison" | "bitcast" | "shape_cast" | "broadcast", _) => none,
        ("scf", "yield" | "condition", _) => moving(costs.loop_iteration),
        ("scf", ..) => moving(costs.loop_entry),
        ("memref", "load" | "store", _) => moving(costs.scalar_access),
        ("memref", "copy", _) => {
            let of = op.operand(0).ty();
            let sizes = if of.is_memref() { of.shape() } else { Vec::new() }.into_iter();
            let sizes = sizes.map(|size| size.unwrap_or(polyhex_target::ASSUMED_TRIP_COUNT) as f64);
            let bytes = sizes.product::<f64>() * f64::from(of.bits().unwrap_or(64)) / 8.0;
            moving(costs.whole_access.unaligned * (2.0 * bytes / target.vector_bytes as f64))
        }
        ("vector", "gather" | "scatter", _) => moving(costs.gathered_lane * lanes),
        ("vector", "load" | "store" | "maskedload" | "maskedstore", Some(registers)) => {
            moving(costs.whole_access.aligned * registers)
        }
        ("vector", "reduction", _) => vector(costs.reduction),
        ("vector", "extract" | "insert", _) => moving(costs.extract),
        ("vector", _, Some(registers)) if name != "fma" => moving(costs.permute * registers),
        (_, _, Some(_)) if back_end::scalarizes(op, target).is_some() => scalar(
            (costs.extract + if is_slow { costs.scalar_division } else { costs.scalar_op }) * lanes,
        ),
        ("arith" | "math" | "vector" | "hvx" | "llvm", _, Some(registers)) => {
            vector(costs.vector_op * (registers * if is_slow { SLOW_VECTOR_OP } else { 1.0 }))
        }
        ("arith", ..) if types().any(Type::is_index) => moving(costs.address),
        ("arith", ..) if joins_broadcast_word(op, WORD_STEPS) => none,
        ("arith" | "math", ..) => {
            scalar(if is_slow { costs.scalar_division } else { costs.scalar_op })
        }
        _ => none,
    }
}

/// Whether `op` only helps to join the bytes that a dot product broadcasts. LLVM loads them as one word.
fn joins_broadcast_word(op: Op, steps: u32) -> bool {
    let goes_on = |user: Op| user.is("vector.broadcast") || joins_broadcast_word(user, steps - 1);
    let names = ["arith.extsi", "arith.extui", "arith.trunci", "arith.shli", "arith.ori"];
    steps > 0 && names.contains(&op.name()) && op.result(0).users().into_iter().all(goes_on)
}
