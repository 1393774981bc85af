//! What is supposed of the carried values, from one reading of a function to the next.

use super::{Int, Range};
use indexmap::IndexMap;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// The rounds in which ranges may grow freely.
const EXACT_ROUNDS: usize = 8;
/// The rounds after which a range that still grows is given up.
const WIDENING_ROUNDS: usize = 11;

/// The range of a value's bits, read as unsigned and as signed.
pub(super) type Readings = [Range; 2];

#[derive(Default)]
pub(super) struct Loops<'c> {
    pub round: usize,
    /// What is supposed of each carried value, beside its initial range.
    pub supposed: IndexMap<Value<'c>, Readings>,
    /// The carried values that left their supposed range, with what they reached.
    pub outgrown: Vec<(Value<'c>, Readings)>,
    /// For the result of an accumulating loop, its initial value and what the loop adds to it.
    pub gains: HashMap<Value<'c>, (Value<'c>, Range)>,
}

impl Loops<'_> {
    pub fn is_settled(&self) -> bool {
        self.outgrown.is_empty()
    }

    pub fn next_round(self) -> Self {
        let Self { round, mut supposed, outgrown, .. } = self;
        for (value, reached) in outgrown {
            let ints = Int::both(value.ty().bits().unwrap_or(64));
            supposed.insert(value, [0, 1].map(|way| widen(reached[way], ints[way], round)));
        }
        Self { round: round + 1, supposed, ..Self::default() }
    }
}

/// The range to suppose next. In late rounds it jumps to the bounds of a type, since a recursive
/// filter only approaches its limit.
fn widen(reached: Range, own: Int, round: usize) -> Range {
    match reached.int(reached.lane_bits()) {
        _ if round < EXACT_ROUNDS => reached,
        Some(int) if round < WIDENING_ROUNDS => int.range().intersection(own.range()),
        _ => own.range(),
    }
}
