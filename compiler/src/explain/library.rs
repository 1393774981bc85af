//! What the calls of the math library cost each loop, and how to be rid of them.

use super::{
    NoteKind, back_end,
    estimate::{Estimator, LIBRARY_CALL_CYCLES, Time},
    loops::Loops,
};
use crate::Options;
use itertools::Itertools;
use polyhex_ir::{SourcePosition, prelude::*};
use std::collections::{BTreeMap, BTreeSet};

/// Returns the loops that spend most of their time in such calls.
pub(super) fn note_calls<'c>(
    module: Op<'c>,
    estimator: &mut Estimator<'_, 'c>,
    options: &Options,
    loops: &mut Loops,
) -> BTreeSet<SourcePosition> {
    let (target, mut by_loop) = (&options.target, BTreeMap::<_, Vec<_>>::new());
    for op in module.descendants() {
        let owner = op.location().position().and_then(|at| loops.owner(&at));
        if let Some(owner) = owner.filter(|_| estimator.runs(op) > 0.0) {
            by_loop.entry(owner.position.clone()).or_default().push(op);
        }
    }
    let mut bound = BTreeSet::new();
    for (position, ops) in by_loop {
        let calls = ops.iter().filter(|&&op| back_end::calls_library(op, target)).collect_vec();
        if calls.is_empty() {
            continue;
        }
        let time: Time = ops.iter().map(|&op| estimator.own(op)).sum();
        let share = time.library / time.all;
        let names = calls.iter().map(|op| op.name()).unique().join(", ");
        let text = format!(
            "the math library takes about {:.0}% of its time: some {LIBRARY_CALL_CYCLES} cycles for each element of {names}",
            (100.0 * share).min(99.0)
        );
        loops.note(Some(&position), NoteKind::Fact, text);
        if calls.iter().any(|&&op| back_end::has_inline_form(op, target)) && options.optimize {
            let advice = "--fast-math, or fastmath<afn> on the op, computes math functions inline and in vectors, within 4 ulp";
            loops.note(Some(&position), NoteKind::Advice, advice.to_owned());
        }
        if share > 0.5 {
            bound.insert(position);
        }
    }
    bound
}
