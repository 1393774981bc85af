//! Ranks the layers of each public function by their estimated time.

use super::{
    LayerReport, LoopReport, Note, NoteKind, Ranking,
    estimate::{Estimator, Time},
    line,
    loops::{Loops, is_loop},
};
use crate::{
    Layer,
    layer::{SourceLayers, rank},
};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use polyhex_ir::{SourcePosition, deeper, prelude::*};
use polyhex_llvm::layers::{Step, Steps};
use polyhex_target::Cost;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A layer, before the notes on its loops are complete.
pub(super) struct Draft {
    layer: Layer,
    equal: Vec<SourcePosition>,
    /// Of all the equal layers.
    time: Time,
    /// The source's loops that its code comes from. Equal layers share the first one's.
    loops: BTreeSet<SourcePosition>,
}

pub(super) type Drafts = Vec<(String, Vec<Draft>)>;

pub(super) fn draft<'c>(
    module: Op<'c>,
    estimator: &mut Estimator<'_, 'c>,
    source: &SourceLayers,
    loops: &mut Loops,
) -> Drafts {
    let (mut drafts, mut known) = (Vec::new(), HashMap::new());
    for function in module.children().filter_map(Function::of).filter(|it| it.is_public()) {
        let mut pieces = Vec::new();
        for (op, calls) in layers_of(function, estimator, &mut known) {
            let time = estimator.whole(op).times(calls);
            let places = op.subtree().into_iter().filter_map(|op| op.location().position());
            let (layer, code) =
                (source.at(&places.collect_vec()), code_of(op, estimator.steps, loops));
            note_shared_code(op, estimator.steps, loops);
            if time.all > Cost::ZERO {
                pieces.push((layer, time.all / Cost::cycles(1.0), (time, code)));
            }
        }
        let mut groups = IndexMap::<_, Draft>::new();
        for (layer, cycles, parts) in rank(pieces) {
            let time: Time = parts.iter().map(|part| part.0).sum();
            let key = (layer.op.clone(), layer.shapes.clone(), cycles.to_bits());
            if let Some(first) = groups.get_mut(&key) {
                first.equal.extend(layer.position);
                first.time = [first.time, time].into_iter().sum();
            } else {
                let loops = parts.into_iter().flat_map(|part| part.1).collect();
                groups.insert(key, Draft { layer, equal: Vec::new(), time, loops });
            }
        }
        let ranked = groups.into_values().sorted_by(|a, b| b.time.all.cmp(&a.time.all));
        drafts.push((function.symbol().to_owned(), ranked.collect()));
    }
    drafts
}

type Calls<'c> = IndexMap<Op<'c>, f64>;

/// The layers that one call of `function` runs, each with the calls of the function that holds it.
fn layers_of<'c>(
    function: Function<'c>,
    estimator: &Estimator<'_, 'c>,
    known: &mut HashMap<&'c str, Calls<'c>>,
) -> Calls<'c> {
    if let Some(layers) = known.get(function.symbol()) {
        return layers.clone();
    }
    // A recursive call counts for nothing.
    known.insert(function.symbol(), Calls::new());
    let mut layers = Calls::new();
    for step in estimator.steps.of(function) {
        match step {
            Step::Layer(op) => *layers.entry(op).or_default() += 1.0,
            Step::Call(call, callee) => {
                for (op, calls) in deeper(|| layers_of(callee, estimator, known)) {
                    *layers.entry(op).or_default() += calls * estimator.runs(call);
                }
            }
        }
    }
    known.insert(function.symbol(), layers.clone());
    layers
}

/// The source's loops behind `layer` and the functions that it calls.
fn code_of<'c>(layer: Op<'c>, steps: &Steps<'c>, loops: &Loops) -> BTreeSet<SourcePosition> {
    let (mut roots, mut found, mut done) = (IndexSet::from([layer]), BTreeSet::new(), 0);
    while let Some(root) = roots.get_index(done) {
        for op in root.subtree() {
            roots.extend(steps.callee(op).map(Function::op));
            if is_loop(op) || op.dialect() == "math" || op.name().ends_with("store") {
                let owner = op.location().position().and_then(|at| loops.owner(&at));
                found.extend(owner.map(|owner| owner.position.clone()));
            }
        }
        done += 1;
    }
    found
}

fn note_shared_code<'c>(call: Op<'c>, steps: &Steps<'c>, loops: &mut Loops) {
    let outlined = steps.callee(call).filter(|it| it.has_attr(polyhex_analysis::attributes::LAYER));
    let (own, first) =
        (call.location().position(), outlined.and_then(|it| it.location().position()));
    if first.is_some() && first != own && own.as_ref().is_some_and(|at| loops.owner(at).is_some()) {
        let text = format!("shares the code of the equal layer at {}", line(first.as_ref()));
        loops.note(own.as_ref(), NoteKind::Done, text);
    }
}

pub(super) fn finish(drafts: Drafts, reports: &[LoopReport]) -> Vec<Ranking> {
    let mut notes = BTreeMap::<_, Vec<_>>::new();
    for report in reports {
        notes.entry(&report.position).or_default().extend(&report.notes);
    }
    let rank = |(function, drafts): (String, Vec<Draft>)| {
        let total: Cost = drafts.iter().map(|draft| draft.time.all).sum();
        let report = |Draft { layer, equal, time, loops }: Draft| {
            let on_loops = loops.iter().filter_map(|position| notes.get(position)).flatten();
            let notes = summarize(&layer, time, on_loops.copied());
            LayerReport { layer, equal, share: time.all / total, notes }
        };
        Ranking { function, layers: drafts.into_iter().map(report).collect() }
    };
    drafts.into_iter().map(rank).collect()
}

/// What matters to one who wrote the op, and not its loops.
fn summarize<'a>(layer: &Layer, time: Time, on_loops: impl Iterator<Item = &'a Note>) -> Vec<Note> {
    let arithmetic = time.vector + time.scalar + time.library;
    let is_scalar = time.scalar > time.vector;
    let matters = |note: &&Note| match note.kind {
        NoteKind::Done => !note.text.starts_with("loop "),
        // Of the loops of one op, all but one are always "not vectorized".
        NoteKind::Missed => is_scalar || !note.text.starts_with("not vectorized"),
        NoteKind::Fact => note.text.starts_with("the "),
        NoteKind::Advice => true,
        NoteKind::Uses => false,
    };
    let mut notes = on_loops.filter(matters).cloned().collect_vec();
    let mut add = |kind, text: &str| notes.push(Note { kind, text: text.to_owned() });
    if !layer.fused.is_empty() {
        let others = layer.fused.iter().map(|other| line(Some(other))).dedup().join(", ");
        add(NoteKind::Done, &format!("runs together with {others}"));
    }
    if arithmetic == Cost::ZERO {
        add(NoteKind::Fact, "it only moves data");
        if layer.op.contains("transpose") {
            add(
                NoteKind::Advice,
                "a transposed constant, or an argument in the layout that its user reads, needs no copy",
            );
        }
    } else if is_scalar {
        add(NoteKind::Missed, "most of its arithmetic is scalar code");
    }
    if layer.multiply_adds.is_none() && layer.shapes.contains('?') && !is_loop_name(&layer.op) {
        add(NoteKind::Advice, "static shapes would let tiles fit exactly, without remainders");
    }
    notes.into_iter().unique_by(|note| note.text.clone()).sorted_by_key(|note| note.kind).collect()
}

fn is_loop_name(op: &str) -> bool {
    matches!(op.split_once('.'), Some(("affine" | "scf" | "ctl", _)))
}
