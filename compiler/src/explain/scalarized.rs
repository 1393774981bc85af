//! Which vector ops end up as one scalar op for each lane, and what that leaves of "vectorized".
//!
//! The vectorizer reports on a loop before legalization and LLVM take some of its ops apart again.
//! Legalization says so in remarks. What LLVM will do is [listed](super::back_end).

use super::{LoopReport, Note, NoteKind, back_end, loops::Loops};
use crate::{Options, Target};
use polyhex_ir::{SourcePosition, prelude::*};
use polyhex_vector::legalize::floats::Steps;
use std::collections::{BTreeMap, BTreeSet};

/// How the vectorizer's remark begins.
pub(super) const VECTORIZED: &str = "vectorized with ";
/// In a remark, this stands between the name of an op and the cause.
const LANE_BY_LANE: &str = " runs lane by lane: ";

/// They only prepare operands, so they alone do not make a loop vector code.
const PREPARING: [&str; 6] = [
    "arith.constant",
    "arith.extsi",
    "arith.extui",
    "arith.trunci",
    "arith.index_cast",
    "arith.index_castui",
];

#[derive(Default)]
pub(super) struct VectorWork {
    /// For each source loop that has vector ops of its own, the names of those that compute.
    names: BTreeMap<SourcePosition, BTreeSet<String>>,
    /// The loops that spend most of their time in the math library.
    pub waiting: BTreeSet<SourcePosition>,
}

impl VectorWork {
    /// Reads the vectorizer's output.
    pub fn of(module: Op, loops: &Loops) -> Self {
        let mut work = Self::default();
        for op in module.descendants() {
            let mut values = op.results().into_iter().chain(op.operands());
            if values.any(|value| value.ty().is_vector())
                && let Some(owner) = op.location().position().and_then(|at| loops.owner(&at))
            {
                let names = work.names.entry(owner.position.clone()).or_default();
                names.extend(computes(op).then(|| op.name().to_owned()));
            }
        }
        work
    }

    pub fn has_vectors(&self, looped: &SourcePosition) -> bool {
        self.names.contains_key(looped)
    }

    /// Weakens "vectorized" for each loop in which some op runs lane by lane, and withdraws it if
    /// all that compute do, or if calls take most of the time. `reports` are in source order.
    pub fn correct(&self, reports: &mut [LoopReport]) {
        for number in 0..reports.len() {
            let depth = reports[number].depth;
            let inner = reports[number + 1..].iter().take_while(|inner| inner.depth > depth);
            let nest = &reports[number..=number + inner.count()];
            let notes = || nest.iter().flat_map(|report| &report.notes);
            let scalarized: BTreeSet<_> =
                notes().filter_map(|note| Some(note.text.split_once(LANE_BY_LANE)?.0)).collect();
            let work = || nest.iter().filter_map(|report| self.names.get(&report.position));
            let is_scalar = match scalarized.is_empty() {
                // Legalization makes scalars of very short vectors without a remark.
                true => work().next().is_some() && !uses_vectors(reports, number),
                false => work().flatten().all(|name| scalarized.contains(name.as_str())),
            };
            let is_partial = !scalarized.is_empty();
            let waits = is_partial && nest.iter().any(|it| self.waiting.contains(&it.position));
            for note in &mut reports[number].notes {
                let Some(lanes) = note.text.strip_prefix(VECTORIZED) else { continue };
                if is_scalar {
                    let text = format!("scalar code: its vectors of {lanes} are taken apart again");
                    *note = Note { kind: NoteKind::Missed, text };
                } else if waits {
                    let text = format!("mostly scalar code: its vectors of {lanes} wait for calls");
                    *note = Note { kind: NoteKind::Missed, text };
                } else if is_partial {
                    note.text.insert_str(0, "partly ");
                }
            }
        }
    }
}

/// Whether `op` is arithmetic on the loop's data, and does not just serve another op.
fn computes(op: Op) -> bool {
    let is_arithmetic = matches!(op.dialect(), "arith" | "math") || op.is("vector.fma");
    let makes_mask = || op.result(0).ty().bits() == Some(1);
    // The lanes that are off get a one, for an op that could trap on them.
    let may_trap = |user: Op| user.is_integer_division() || user.is("math.ipowi");
    let is_guard = || op.is("arith.select") && op.result(0).users().into_iter().all(may_trap);
    is_arithmetic && !PREPARING.contains(&op.name()) && !makes_mask() && !is_guard()
}

/// Whether a vector instruction is listed anywhere in the outermost loop round `reports[number]`.
/// After an interchange, it may be listed at any loop of the nest.
fn uses_vectors(reports: &[LoopReport], number: usize) -> bool {
    let first = reports[..=number].iter().rposition(|report| report.depth == 0).unwrap_or(0);
    let inner = reports[first + 1..].iter().take_while(|report| report.depth > 0);
    let mut notes = inner.chain([&reports[first]]).flat_map(|report| &report.notes);
    notes.any(|note| note.kind == NoteKind::Uses)
}

/// Notes the legal vector ops that the last stage, or LLVM, will take apart.
pub(super) fn note_back_end(module: Op, target: &Target, loops: &mut Loops) {
    for op in module.descendants() {
        if let Some(cause) = back_end::scalarizes(op, target) {
            let text = format!("{}{LANE_BY_LANE}{cause}", op.name());
            loops.note(op.location().position().as_ref(), NoteKind::Missed, text);
        }
    }
}

/// Notes the loops that compute with floats, where the vector unit cannot.
pub(super) fn note_missing_floats(module: Op, options: &Options, loops: &mut Loops) {
    let relaxed = Options { fast_math: true, ..options.clone() };
    let is_scalar = |op, options| Steps::of(op, options).is_some_and(|it| it.vector.is_none());
    for op in module.descendants().into_iter().filter(|&op| is_scalar(op, options)) {
        let Some(at) = op.location().position().filter(|at| loops.owner(at).is_some()) else {
            continue;
        };
        let text = format!("the vector unit has no IEEE floats, so {} is scalar code", op.name());
        loops.note(Some(&at), NoteKind::Fact, text);
        if !is_scalar(op, &relaxed) {
            let text =
                "--fast-math lets the vector unit compute with qfloats, which round otherwise";
            loops.note(Some(&at), NoteKind::Advice, text.to_owned());
        }
    }
}
