//! Compiles a nest again for the run-time values with which it can be much faster.
//!
//! ```text
//! for y, x { ... a[y, x * step] ... }
//!     =>    if step == 2 { deinterleave } else if few x { scalar } else if a's rows are aligned { ... } else { ... }
//! ```

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::butterflies::run_time_span;
use super::cost::cost;
use super::model::{
    Access, Block, Combiner, Graph, Id, Linear, Loop, Memory, MemoryId, Node, Opcode, Predicate,
    Rewriter, Scalar, Ty, map_loops, redirect,
};
use super::plan::{Note, Plan, Planner};
use super::unroll::ELABORATE_SIZE;

/// A version for aligned rows has to be this much cheaper.
const ALIGNED_MARGIN: f64 = 0.95;

/// The steps that get versions, the likeliest last, and how much cheaper each has to be.
const SMALL_STEPS: [i64; 4] = [3, 4, 1, 2];
/// Those of a step that is also the length of an inner loop, and those of a pixel.
const BLOCK_SIZES: [i64; 2] = [8, 16];
const CHANNELS: [i64; 2] = [4, 3];
const SMALL_STEP_MARGIN: f64 = 0.6;
const SHORT_SPANS: [i64; 6] = [1, 2, 4, 8, 16, 32];
/// A scalar of this magnitude, plus a byte or two, still fits a halfword.
const SMALL_SCALAR: i64 = 1 << 14;
const SMALL_SCALAR_MARGIN: f64 = 0.93;
/// Lanes along a sum save at least half of its steps, and adding them up takes as long as ten.
const TERMS_PER_SUM: i64 = 20;
/// A vector that has its loop to itself, and is masked, takes as long as so many in a long loop.
const LONE_VECTOR: f64 = 6.0;

/// What a version takes for granted.
#[derive(Default)]
struct Assumption {
    tests: Vec<Id>,
    /// Values, and others that equal them and say more.
    equal: IndexMap<Id, Id>,
    /// The memrefs whose first element starts a line.
    aligned: IndexSet<usize>,
}

/// `general`, which is the plan for `nest`, with the versions that pay.
pub fn plan_versions(graph: &mut Graph, planner: &Planner, nest: &Block, general: Plan) -> Plan {
    let Some(source) = nest.loops().first().map(|outer| outer.source) else { return general };
    if planner.target.has_cheap_unaligned_access() {
        return general;
    }
    let (line, to_beat) = (planner.target.vector_bytes as i64, general.cost);
    let mut best = aligned(graph, planner, nest, general);
    if let Some(short) = short_rows(graph, planner, nest, &best) {
        let scalar = Plan {
            block: Rewriter::default().block(graph, nest),
            cost: best.cost,
            notes: best.notes.clone(),
        };
        best = short.choose(graph, scalar, best);
    }
    for (small, text) in likely_factors(graph, nest) {
        let assumed = small.apply(graph, nest, line);
        let plan = planner.frugal().plan(graph, &assumed);
        if plan.changes_loops() && plan.cost < to_beat * SMALL_STEP_MARGIN {
            let plan = plan.noting(source, format!("has a version for {text}"));
            let notes = [&plan.notes[..], &best.notes].concat();
            best = Plan { notes, ..small.choose(graph, plan, best) };
        }
    }
    best
}

/// The usual values of a run-time factor in the nest's subscripts, each with its name.
fn likely_factors(graph: &mut Graph, nest: &Block) -> Vec<(Assumption, String)> {
    let (factors, values, noun) = if let Some(step) = run_time_step(graph, nest) {
        let is_block = nest.loops().iter().any(|inner| inner.upper == step);
        let blocks = BLOCK_SIZES.iter().filter(|_| is_block);
        (vec![step], SMALL_STEPS.iter().chain(blocks).copied().collect(), "a step")
    } else if let Some(channels) = run_time_channels(graph, nest) {
        (channels, CHANNELS.to_vec(), "pixels")
    } else {
        return Vec::new();
    };
    let assume =
        |value| (Assumption::of_constant(graph, &factors, value), format!("{noun} of {value}"));
    values.into_iter().map(assume).collect()
}

/// In a nest without sums: the run-time length of the loop over the last of an image's three
/// dimensions, and the sizes of that dimension.
fn run_time_channels(graph: &mut Graph, nest: &Block) -> Option<Vec<Id>> {
    let loops = nest.loops();
    loops.iter().all(|it| it.inits.is_empty() && !it.is_scheduled()).then_some(())?;
    let (store, _) = nest.accesses().into_iter().rfind(|it| it.1)?;
    let inner = loops.iter().find(|it| store.subscripts.last() == Some(&it.induction))?;
    let is_free = graph.as_int(inner.upper).is_none()
        && !graph.depends(&[inner.upper], &loops[0].variables());
    is_free.then_some(())?;
    let is_image = |access: &Access| {
        let memory = graph.memory(access.memory);
        // With a few planes first, the last dimension is a row.
        memory.dense
            && matches!(access.subscripts[..], [_, _, last] if last == inner.induction)
            && graph.as_int(memory.sizes[0]).is_none_or(|planes| !CHANNELS.contains(&planes))
    };
    let accesses = inner.body.accesses();
    is_image(store).then_some(())?;
    let images = accesses.iter().filter(|it| is_image(it.0));
    let sizes = images.map(|it| graph.memory(it.0.memory).sizes[2]).chain([inner.upper]);
    Some(sizes.unique().collect())
}

/// The version for small scalars is only for aligned rows, if there is one for those.
fn aligned(graph: &mut Graph, planner: &Planner, nest: &Block, general: Plan) -> Plan {
    let (line, source) = (planner.target.vector_bytes as i64, nest.loops()[0].source);
    if let Some(aligned) = aligned_rows(graph, nest, &general.block, line) {
        let assumed = aligned.apply(graph, nest, line);
        let fast = planner.plan(graph, &assumed);
        if fast.cost < general.cost * ALIGNED_MARGIN {
            let fast = narrowed(graph, planner, &assumed, fast)
                .noting(source, "has a version for aligned rows");
            return aligned.choose(graph, fast, general);
        }
    }
    narrowed(graph, planner, nest, general)
}

fn narrowed(graph: &mut Graph, planner: &Planner, nest: &Block, general: Plan) -> Plan {
    let Some(small) = small_scalars(graph, nest, &general.block) else { return general };
    let assumed = small.apply(graph, nest, planner.target.vector_bytes as i64);
    let fast = planner.plan(graph, &assumed);
    if fast.cost >= general.cost * SMALL_SCALAR_MARGIN {
        return general;
    }
    let is_large = general.block.size(graph) > ELABORATE_SIZE;
    let rare = if is_large { planner.frugal().plan(graph, nest) } else { general };
    small.choose(
        graph,
        fast.noting(nest.loops()[0].source, "has a version for small scalars"),
        rare,
    )
}

/// That all the loops which `planned` has vectorized are so short that scalar code is faster.
fn short_rows(
    graph: &mut Graph,
    planner: &Planner,
    nest: &Block,
    planned: &Plan,
) -> Option<Assumption> {
    // The schedule has asked for these vectors, whose dot products the estimate overprices.
    if nest.loops().iter().any(|inner| inner.marks.vectorize.is_some() && !inner.is_innermost()) {
        return None;
    }
    let speedup = cost(graph, planner.target, nest) / planned.cost;
    let mut short = Assumption::default();
    for (trips, lanes) in planned.notes.iter().filter_map(|note| note.vectors).unique() {
        let is_known_outside =
            |id| graph.as_variable(id).is_none() || graph.outer_counters.contains(&id);
        if graph.as_int(trips).is_some()
            || !graph.postorder(&[trips], |_| false).into_iter().all(is_known_outside)
        {
            return None;
        }
        let even = (LONE_VECTOR * f64::from(lanes) / speedup).clamp(2.0, f64::from(lanes) / 2.0);
        // A whole vector that takes half the time of one scalar iteration wins on any row.
        let even = graph.index(if speedup > 2.0 * f64::from(lanes) { 1 } else { even as i64 });
        short.tests.push(graph.compare(Predicate::Ult, trips, even));
    }
    (!short.tests.is_empty()).then_some(short)
}

/// The run-time factor by which a load moves in a loop whose stores are contiguous, as in decimation.
fn run_time_step(graph: &mut Graph, nest: &Block) -> Option<Id> {
    let (accesses, variables) = (nest.accesses(), nest.loops().first()?.variables());
    let along_row = |access: &Access| {
        access.subscripts.last().map(|&id| graph.linear(id).terms).unwrap_or_default()
    };
    let stores = accesses.iter().filter(|it| it.1).flat_map(|it| along_row(it.0));
    let counters: HashSet<Id> =
        stores.map(|term| term.0).filter(|&id| graph.is_counter(id)).collect();
    let mut loads = accesses.iter().filter(|it| !it.1).flat_map(|it| along_row(it.0));
    loads.find_map(|(term, _)| {
        let (&Opcode::MUL, &[a, b]) = graph.as_op(term)? else { return None };
        let is_step = |&(step, count): &(Id, Id)| {
            !graph.depends(&[step], &variables)
                && graph.linear(count).terms.iter().any(|it| counters.contains(&it.0))
        };
        Some([(a, b), (b, a)].into_iter().find(is_step)?.0)
    })
}

/// `general`, which is the plan for `nest`, with versions for short spans if that is a stage of butterflies.
pub fn short_spans(graph: &mut Graph, planner: &Planner, nest: &Loop, mut general: Plan) -> Plan {
    let Some(spans) = run_time_span(graph, nest) else { return general };
    let line = planner.target.vector_bytes as i64;
    for span in SHORT_SPANS {
        let short = Assumption::of_constant(graph, &spans, span);
        let assumed = short.apply(graph, &nest.clone().into(), line);
        let plan = planner.frugal().plan(graph, &assumed);
        // A short span is never worse than the long one that the general plan is priced for.
        let (cost, mut notes) = (general.cost, general.notes.clone());
        notes.extend(plan.notes.iter().map(|note| Note { vectors: None, ..note.clone() }));
        general = Plan { cost, notes, ..short.choose(graph, plan, general) };
    }
    general.notes.iter_mut().for_each(|note| note.vectors = None);
    general.noting(nest.source, "has versions for short spans")
}

/// `across`, whose lanes are the iterations of `nest`, or `along`, whose lanes are the terms of its
/// inner sum, where the sums are too few to fill a vector and the terms are not.
pub fn few_long_sums(
    graph: &mut Graph,
    planner: &Planner,
    nest: &Loop,
    mut along: Plan,
    across: Plan,
) -> Plan {
    let first_vectors = |plan: &Plan| plan.notes.iter().find_map(|note| note.vectors);
    let (Some((_, lanes)), Some((terms, _))) = (first_vectors(&across), first_vectors(&along))
    else {
        return across;
    };
    // A plan renames the variables of the loops, so the length has to be one of the source's own.
    let is_known = nest.body.loops().iter().any(|inner| inner.trips(graph) == terms)
        && !graph.depends(&[terms], &nest.variables());
    let sums = nest.trips(graph);
    if planner.target.has_short_vectors || graph.as_int(sums).is_some() || !is_known {
        return across;
    }
    let (half, many) = (graph.index((lanes / 2).into()), graph.affine(sums, TERMS_PER_SUM, 0));
    let tests = [(sums, half), (many, terms)].map(|(a, b)| graph.compare(Predicate::Sle, a, b));
    let (cost, mut notes) = (across.cost, across.notes.clone());
    notes.iter_mut().for_each(|note| note.vectors = None);
    along.block = map_loops(graph, &along.block, &mut |_, mut short| {
        short.marks.usual_trips = Some(1);
        short.into()
    });
    let few = Assumption { tests: tests.into(), ..Assumption::default() };
    Plan { cost, notes, ..few.choose(graph, along, across) }
        .noting(nest.source, "has a version for few, long sums")
}

/// That the scalars which `planned` combines with narrow lanes are narrow too.
fn small_scalars(graph: &mut Graph, nest: &Block, planned: &Block) -> Option<Assumption> {
    let (mut small, outside) = (Assumption::default(), graph.postorder(&nest.roots(), |_| false));
    let variables = nest.loops().first()?.variables();
    for id in graph.postorder(&planned.roots(), |_| false) {
        let Some((&Opcode::MUL | &Opcode::ADD | Opcode::Sub | Opcode::Cmp(_), &[a, b])) =
            graph.as_op(id)
        else {
            continue;
        };
        for (splat, other) in [(a, b), (b, a)] {
            let Some((Opcode::Broadcast, &[value])) = graph.as_op(splat) else { continue };
            let is_data = graph.facts(other).fits(16)
                && graph.as_int(other).is_none()
                && !matches!(graph.node(other), Node::Ints(_));
            let is_free = outside.contains(&value)
                && !graph.depends(&[value], &variables)
                && !graph.facts(value).fits(16);
            if is_data
                && is_free
                && graph.ty(value).scalar == Scalar::Int(32)
                && !small.equal.contains_key(&value)
            {
                let above = graph.with_constant(Opcode::MAX, value, -SMALL_SCALAR);
                let within = graph.with_constant(Opcode::MIN, above, SMALL_SCALAR);
                small.tests.push(graph.compare(Predicate::Eq, within, value));
                small.equal.insert(value, within);
            }
        }
    }
    (!small.tests.is_empty()).then_some(small)
}

impl Assumption {
    fn of_constant(graph: &mut Graph, values: &[Id], number: i64) -> Assumption {
        let mut assumption = Assumption::default();
        for &value in values {
            let constant = graph.int(number, graph.ty(value));
            assumption.tests.push(graph.compare(Predicate::Eq, value, constant));
            assumption.equal.insert(value, constant);
        }
        assumption
    }

    /// `block`, in terms of what is assumed.
    fn apply(&self, graph: &mut Graph, block: &Block, line: i64) -> Block {
        let mut rewriter = Rewriter::default();
        self.equal.iter().for_each(|(&value, &known)| rewriter.bind(value, known));
        let mut assumed = rewriter.block(graph, block);
        let mut views = HashMap::new();
        for id in block.accesses().into_iter().map(|(access, _)| access.memory).unique() {
            let mut memory: Memory = graph.memory(id).clone();
            memory.sizes = rewriter.values(graph, &memory.sizes);
            memory.strides = rewriter.values(graph, &memory.strides);
            if self.aligned.contains(&memory.memref) {
                memory.alignment = line;
            }
            views.insert(id, MemoryId(graph.memories.len()));
            graph.memories.push(memory);
        }
        redirect(&mut assumed, &views);
        assumed
    }

    fn choose(&self, graph: &mut Graph, mut then: Plan, otherwise: Plan) -> Plan {
        let holds = graph.all(&self.tests).unwrap_or_else(|| graph.int(-1, Ty::BOOL));
        let mut block = Block::default();
        block.yields = block.branch(graph, holds, then.block, otherwise.block);
        then.block = block;
        then
    }

    fn require_multiple(&mut self, graph: &mut Graph, value: Id, of: i64) {
        let rest = graph.with_constant(Opcode::Combine(Combiner::And), value, of - 1);
        let zero = graph.index(0);
        self.tests.push(graph.compare(Predicate::Eq, rest, zero));
    }
}

/// That each row starts a line, in the memories to which `planned` has vector accesses.
fn aligned_rows(graph: &mut Graph, nest: &Block, planned: &Block, line: i64) -> Option<Assumption> {
    let contiguous = planned.accesses().into_iter().map(|(access, _)| access);
    let contiguous =
        contiguous.filter(|it| it.spread.is_some_and(|spread| spread.offsets.is_none()));
    let streamed: IndexSet<usize> = contiguous.map(|it| graph.memory(it.memory).memref).collect();
    let variables = nest.loops().first()?.variables();
    let innermost = nest.loops().into_iter().filter(|it| it.is_innermost()).map(|it| it.induction);
    let innermost = innermost.collect();
    let (mut assumption, mut multiples) = (Assumption::default(), IndexMap::<Id, i64>::new());
    for (access, _) in nest.accesses() {
        let Memory { memref, alignment, strides, .. } = graph.memory(access.memory).clone();
        let lanes = line / graph.element_bytes(access.memory);
        if !streamed.contains(&memref) {
            continue;
        }
        if alignment < line && assumption.aligned.insert(memref) {
            let base = graph.intern(Node::Base { memref }, Ty::INDEX);
            assumption.require_multiple(graph, base, lanes);
        }
        // A pitch is the last stride that is not constant, or it multiplies a row's number in a subscript.
        let mut pitches = Vec::from_iter(
            strides.iter().rev().map(|&id| graph.linear(id)).find(|it| !it.terms.is_empty()),
        );
        for (term, by) in
            access.subscripts.last().map(|&id| graph.linear(id).terms).unwrap_or_default()
        {
            let Some((&Opcode::MUL, &[a, b])) = graph.as_op(term) else { continue };
            let is_pitch = |&(pitch, row): &(Id, Id)| {
                !graph.depends(&[pitch], &variables)
                    && graph.depends(&[row], &variables)
                    && !graph.depends(&[row], &innermost)
            };
            let pitch = [(a, b), (b, a)].into_iter().find(is_pitch);
            pitches
                .extend(pitch.map(|(pitch, _)| Linear::default().plus(&graph.linear(pitch), by)));
        }
        for pitch in pitches.into_iter().filter(|pitch| pitch.constant % lanes == 0) {
            let [(term, by)] = pitch.terms[..] else { continue };
            let multiple = lanes >> by.trailing_zeros().min(lanes.ilog2());
            if graph.facts(term).modulo(multiple) != Some(0) && multiple > 1 {
                multiples
                    .entry(term)
                    .and_modify(|most| *most = multiple.max(*most))
                    .or_insert(multiple);
            }
        }
    }
    for (value, multiple) in multiples {
        assumption.require_multiple(graph, value, multiple);
        let quotient = graph.floor_div(value, multiple);
        assumption.equal.insert(value, graph.affine(quotient, multiple, 0));
    }
    (!assumption.tests.is_empty()).then_some(assumption)
}
