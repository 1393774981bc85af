//! Ranks the layers of each public function by their estimated time.

use super::{
    LayerReport, LoopReport, Note, NoteKind, Ranking,
    estimate::{Estimator, Time},
    line,
    loops::{Loops, is_loop},
    scalarized::VECTORIZED,
};
use crate::{
    Layer,
    layer::{SourceLayers, rank},
};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use polyhex_ir::{SourcePosition, deeper, prelude::*};
use polyhex_llvm::layers::{Step, Steps, location_of};
use polyhex_target::{ASSUMED_TRIP_COUNT, Cost};
use std::collections::{BTreeMap, BTreeSet, HashMap};

pub(crate) const PART_OF: &str = "part of the layer at";
const SHARES: &str = "shares the code of the equal layer at";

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
        for (ops, calls) in layers_of(function, estimator, &mut known) {
            let time = ops.iter().map(|&op| estimator.whole(op)).sum::<Time>().times(calls);
            let (layer, code) =
                (source.at(location_of(&ops)), code_of(&ops, estimator.steps, loops));
            note_fused(&layer, loops);
            ops.iter().for_each(|&op| note_shared_code(op, estimator.steps, loops));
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

type Calls<'c> = IndexMap<Vec<Op<'c>>, f64>;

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
            Step::Layer(ops) => *layers.entry(ops).or_default() += 1.0,
            Step::Call(call, callee) => {
                for (ops, calls) in deeper(|| layers_of(callee, estimator, known)) {
                    *layers.entry(ops).or_default() += calls * estimator.runs(call);
                }
            }
        }
    }
    known.insert(function.symbol(), layers.clone());
    layers
}

/// The source's loops behind `layer` and the functions that it calls.
fn code_of<'c>(layer: &[Op<'c>], steps: &Steps<'c>, loops: &Loops) -> BTreeSet<SourcePosition> {
    let (mut roots, mut found, mut done) =
        (IndexSet::<_>::from_iter(layer.iter().copied()), BTreeSet::new(), 0);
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

/// An op that became part of another has no loops for a pass to report on.
fn note_fused(layer: &Layer, loops: &mut Loops) {
    for position in layer.fused.keys().filter(|_| !layer.is_loop()) {
        if loops.owner(position).is_some() {
            let text = format!("{PART_OF} {}", line(layer.position.as_ref()));
            loops.note(Some(position), NoteKind::Done, text);
        }
    }
}

fn note_shared_code<'c>(call: Op<'c>, steps: &Steps<'c>, loops: &mut Loops) {
    let outlined = steps.callee(call).filter(|it| it.has_attr(polyhex_analysis::attributes::LAYER));
    let (own, first) =
        (call.location().position(), outlined.and_then(|it| it.location().position()));
    if first.is_some() && first != own && own.as_ref().is_some_and(|at| loops.owner(at).is_some()) {
        let text = format!("{SHARES} {}", line(first.as_ref()));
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
    const DETAILS: [&str; 7] =
        ["pipelined", "selected", "loop ", "unrolled", "a scratch array", PART_OF, SHARES];
    let (is_scalar, on_loops) = (time.scalar > time.vector, on_loops.collect_vec());
    let lanes = |note: &'a Note| note.text.strip_prefix(VECTORIZED)?.strip_suffix(" lanes");
    let matters = |note: &&'a Note| match note.kind {
        NoteKind::Done => {
            lanes(note).is_none() && !DETAILS.iter().any(|it| note.text.starts_with(it))
        }
        // A loop that is not vectorized is no loss, if another one of the layer is.
        NoteKind::Missed => is_scalar || !note.text.contains("not vectorized"),
        NoteKind::Fact => {
            note.text.starts_with("the ") || is_scalar && note.text.starts_with("carries")
        }
        NoteKind::Advice => true,
        NoteKind::Uses => false,
    };
    let mut notes = on_loops.iter().copied().filter(matters).cloned().collect_vec();
    let mut add = |kind, text: &str| notes.push(Note { kind, text: text.to_owned() });
    let widths = on_loops
        .iter()
        .filter_map(|note| lanes(note)?.parse::<u32>().ok())
        .sorted()
        .dedup()
        .join(" or ");
    if !widths.is_empty() {
        add(NoteKind::Done, &format!("{VECTORIZED}{widths} lanes"));
    }
    if let Some(companions) = layer.companions() {
        add(NoteKind::Done, &format!("computed together with {companions}"));
    }
    // HVX permutes are priced as arithmetic.
    let is_transpose = layer.op.ends_with("transpose") && layer.fused.is_empty();
    if is_transpose || time.vector + time.scalar + time.library == Cost::ZERO {
        add(NoteKind::Fact, "it only moves data");
        if is_transpose {
            add(
                NoteKind::Advice,
                "take or return this tensor in the other layout, or make it a constant",
            );
        }
    } else if is_scalar {
        add(NoteKind::Missed, "most of its arithmetic is scalar code");
    }
    if layer.shapes.contains('?') {
        add(NoteKind::Fact, &format!("the estimate takes each ? as {ASSUMED_TRIP_COUNT}"));
    }
    notes.into_iter().unique_by(|note| note.text.clone()).sorted_by_key(|note| note.kind).collect()
}
