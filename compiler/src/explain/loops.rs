//! The loops of the source, and which of them a later location belongs to.

use super::{LoopReport, Note, NoteKind, line, scalarized::VectorWork};
use crate::{Options, layer::is_array_op};
use polyhex_dialect_ctl::{Exit, ExitKind};
use polyhex_ir::{SourcePosition, prelude::*};
use std::collections::{BTreeMap, HashMap, HashSet};

const AS_WRITTEN: &str = "runs as written: ";
const ADD_COUNTED_LOOPS: &str =
    "put the work in counted loops inside this one: those are optimized";

#[derive(Default)]
pub(super) struct Loops {
    reports: Vec<LoopReport>,
    /// For each op in a loop, the innermost. A loop is its own.
    owners: BTreeMap<SourcePosition, usize>,
    elsewhere: Vec<(Option<SourcePosition>, Note)>,
}

pub(super) fn is_loop(op: Op) -> bool {
    match op.name().split_once('.') {
        Some(("affine" | "scf" | "ctl", kind)) => {
            matches!(kind, "for" | "while" | "parallel" | "forall")
        }
        _ => is_array_op(op) || op.is("poly.scop"),
    }
}

impl Loops {
    pub fn of(module: Op) -> Self {
        let mut loops = Self::default();
        let mut around = HashMap::<Op, (&str, Option<usize>)>::new();
        let declared =
            module.children().filter_map(Function::of).filter(|function| function.is_declaration());
        let declared: HashSet<_> = declared.map(Function::symbol).collect();
        for op in module.descendants() {
            let (mut function, mut owner) =
                op.parent().and_then(|parent| around.get(&parent).copied()).unwrap_or_default();
            function = Function::of(op).map_or(function, Function::symbol);
            if let Some(position) = op.location().position() {
                if is_loop(op) {
                    let depth = owner.map_or(0, |outer| loops.reports[outer].depth + 1);
                    owner = Some(loops.reports.len());
                    let (function, op) = (function.to_owned(), op.name().to_owned());
                    loops.reports.push(LoopReport {
                        position: position.clone(),
                        function,
                        op,
                        depth,
                        notes: Vec::new(),
                    });
                }
                if let Some(owner) = owner {
                    loops.owners.entry(position).or_insert(owner);
                }
            }
            around.insert(op, (function, owner));
            loops.note_control_flow(op);
            if let Some(callee) =
                op.str_attr("callee").filter(|callee| owner.is_some() && declared.contains(callee))
            {
                let advice = format!(
                    "define @{callee} in this module, so that it can be inlined, or move the call out of the loop"
                );
                loops.note(op.location().position().as_ref(), NoteKind::Advice, advice);
            }
        }
        loops
    }

    /// The scheduler never meets this loop, so no pass speaks of it unless the vectorizer takes it.
    fn note_as_written(&mut self, looped: Op, why: &str) {
        let position = looped.location().position();
        self.note(position.as_ref(), NoteKind::Missed, format!("{AS_WRITTEN}{why}"));
        if !looped.descendants().into_iter().any(is_loop) {
            self.note(position.as_ref(), NoteKind::Advice, ADD_COUNTED_LOOPS.to_owned());
        }
    }

    /// For the source's `while` loops that normalization has left as they are.
    pub fn note_uncounted(&mut self, module: Op) {
        for op in module.descendants().into_iter().filter(|op| op.is("scf.while")) {
            let position = op.location().position();
            let source = position.and_then(|at| self.owner(&at).filter(|it| it.position == at));
            if source.is_some_and(|source| source.op.ends_with(".while")) {
                self.note_as_written(
                    op,
                    "the number of its iterations is not known when it starts",
                );
            }
        }
    }

    fn note_control_flow(&mut self, op: Op) {
        if let Some(exit) = Exit::of(op) {
            let crossed = op.ancestors().take_while(|&around| Some(around) != exit.target());
            let left = crossed.chain(exit.target().filter(|_| exit.kind == ExitKind::Break));
            for looped in left.filter(|around| around.is("ctl.for")) {
                self.note_as_written(
                    looped,
                    &format!("{} can leave it early", line(op.location().position().as_ref())),
                );
            }
        }
    }

    pub fn owner(&self, position: &SourcePosition) -> Option<&LoopReport> {
        self.owners.get(position).map(|&owner| &self.reports[owner])
    }

    pub fn note(&mut self, position: Option<&SourcePosition>, kind: NoteKind, text: String) {
        let note = Note { kind, text };
        // A loop may be compiled more than once: inlined, peeled, or with a fallback.
        match position.and_then(|position| self.owners.get(position)) {
            Some(&owner) if self.reports[owner].notes.contains(&note) => {}
            Some(&owner) => self.reports[owner].notes.push(note),
            None => self.elsewhere.push((position.cloned(), note)),
        }
    }

    pub fn finish(
        mut self,
        options: &Options,
        work: &VectorWork,
    ) -> (Vec<LoopReport>, Vec<(Option<SourcePosition>, Note)>) {
        work.correct(&mut self.reports);
        let depths = self.reports.iter().map(|report| report.depth).collect::<Vec<_>>();
        for (number, report) in self.reports.iter_mut().enumerate() {
            let note = |kind, text: &str| vec![Note { kind, text: text.to_owned() }];
            if work.has_vectors(&report.position)
                && report.notes.iter().any(|it| it.text.starts_with(AS_WRITTEN))
            {
                report
                    .notes
                    .retain(|it| !it.text.starts_with(AS_WRITTEN) && it.text != ADD_COUNTED_LOOPS);
                if !report.notes.iter().any(|it| it.kind == NoteKind::Done) {
                    report.notes.extend(note(
                        NoteKind::Done,
                        "runs in the lanes of a loop around it, until the last lane ends",
                    ));
                }
            }
            if !options.optimize {
                report.notes = note(NoteKind::Missed, "runs as written, because of -O0");
            } else if report.notes.is_empty() {
                report.notes = match depths.get(number + 1) > Some(&report.depth) {
                    true => note(NoteKind::Fact, "an outer loop; see those in it"),
                    false if report.op.starts_with("linalg.") || report.op.starts_with("tosa.") => {
                        note(
                            NoteKind::Fact,
                            "no pass reports on it: it is unchanged, or is part of its users, or was computed at compile time",
                        )
                    }
                    false => note(
                        NoteKind::Fact,
                        "no pass reports on it: it is unchanged, or was unrolled, merged or dropped",
                    ),
                };
            }
            report.notes.sort_by_key(|note| note.kind);
        }
        self.elsewhere.dedup();
        (self.reports, self.elsewhere)
    }
}
