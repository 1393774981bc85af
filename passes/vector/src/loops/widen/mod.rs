//! Turns the iterations of one loop into lanes.
//!
//! ```text
//! head    a partial vector that brings the stores to a line boundary    (if unaligned access is dear)
//! main    a loop over whole vectors
//! tail    a partial vector, a whole one that overlaps the last, or a narrower loop
//! ```

mod affine_scan;
mod argmin;
mod blocks;
mod body;
mod carried;
mod clamps;
mod edges;
mod inside;
mod memory;
mod numbering;
mod overrun;
mod panel;
mod scan;
mod windows;

pub use carried::only_reduces;

use std::fmt;

use polyhex_target::{Masking, Target};

use super::dependence::Dependences;
use super::model::{
    Access, Block, Combiner, Graph, Id, Linear, Live, Loop, Marks, Opcode, Predicate, Rewriter,
    Stmt, Ty,
};
use blocks::BlockSum;
use body::Widener;
use carried::Role;
use clamps::Clamps;
pub use memory::lane_stride;
use windows::{Placed, Windows};

/// The vectors in a row that is worth aligning at run time.
const LONG_ROW: i64 = 24;

/// Why a loop cannot be vectorized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Dependence,
    Aliasing,
    Recurrence,
    FloatOrder,
    RaggedInnerLoop,
    Operation,
    Layout,
    Step,
    Unprofitable,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Refusal::Dependence => "an iteration may use memory that a nearby one writes",
            Refusal::Aliasing => {
                "two memrefs may overlap; mark arguments that do not as llvm.noalias"
            }
            Refusal::Recurrence => "a carried value is not a reduction",
            Refusal::FloatOrder => {
                "that would reorder a floating-point reduction; --fast-math allows it"
            }
            Refusal::RaggedInnerLoop => "the bounds of an inner loop differ between its iterations",
            Refusal::Operation => "an operation or type has no vector form",
            Refusal::Layout => "the last dimension of a memref is not contiguous",
            Refusal::Step => "the step is too large",
            Refusal::Unprofitable => "scalar code is estimated to be faster",
        })
    }
}

/// The accesses that move with the induction variable by a constant stride.
fn streams<'a>(graph: &mut Graph, nest: &'a Loop) -> Vec<(&'a Access, bool, i64)> {
    let accesses = nest.body.accesses().into_iter();
    let strided = accesses
        .filter_map(|(access, stores)| Some((access, stores, lane_stride(graph, nest, access)?)));
    strided.filter(|&(_, _, stride)| stride != 0).collect()
}

/// The lanes that fill one register with the narrowest element in memory, and with the widest value.
pub fn natural_lanes(graph: &mut Graph, target: &Target, nest: &Loop) -> (u32, u32) {
    let mut moving: Vec<&Access> = streams(graph, nest).into_iter().map(|it| it.0).collect();
    let clamps = Clamps::of(graph, target, nest);
    let windows = Windows::of(graph, target, nest, &clamps);
    moving.extend(
        nest.body
            .all()
            .into_iter()
            .filter(|it| clamps.has(it) || windows.has(it))
            .filter_map(|it| Some(it.access()?.0)),
    );
    // Rows that share a vector have gathers alone, which will be shuffles.
    if moving.is_empty() && !target.has_lane_moves {
        moving.extend(nest.body.accesses().into_iter().filter(|it| it.1).map(|it| it.0));
    }
    // A sum over blocks has a lane for each of their elements, which is many already.
    if sums_blocks(graph, nest) {
        moving.clear();
    }
    let narrowest = moving.iter().map(|access| graph.element_bytes(access.memory) as u32).min();
    let values = graph.postorder(&nest.body.roots(), |_| false).into_iter().map(|id| graph.ty(id));
    let widest = values.filter(|&ty| ty != Ty::INDEX).map(|ty| graph.bits(ty).div_ceil(8)).max();
    let lanes = |bytes: u32| (target.vector_bytes as u32 / bytes.next_power_of_two()).max(2);
    (lanes(narrowest.or(widest).unwrap_or(4)), lanes(widest.unwrap_or(4)))
}

/// Whether the loop does best with a lane for each byte of a register: the indices of a lookup are
/// bytes, and the steps of a scan are shared by all its lanes.
pub fn wants_byte_lanes(graph: &mut Graph, nest: &Loop) -> bool {
    let loaded = nest
        .body
        .stmts
        .iter()
        .filter(|stmt| stmt.access().is_some())
        .flat_map(Stmt::results)
        .copied()
        .collect();
    let looks_up = nest
        .body
        .accesses()
        .into_iter()
        .any(|(access, stores)| !stores && graph.depends(&access.subscripts, &loaded));
    looks_up || has_scan(graph, nest)
}

pub fn has_scan(graph: &mut Graph, nest: &Loop) -> bool {
    !nest.inits.is_empty()
        && carried::roles(graph, nest).is_ok_and(|roles| roles.iter().any(Role::is_scan))
}

/// Whether the loop has gathers that each vector must measure first.
pub fn has_windows(graph: &mut Graph, target: &Target, nest: &Loop) -> bool {
    let clamps = Clamps::of(graph, target, nest);
    !Windows::of(graph, target, nest, &clamps).is_empty()
}

fn sums_blocks(graph: &mut Graph, nest: &Loop) -> bool {
    nest.body.loops().into_iter().any(|inner| BlockSum::of(graph, nest, inner).is_some())
}

/// Whether every store and load that moves with the induction variable can be masked.
pub fn has_masks(graph: &Graph, target: &Target, nest: &Loop) -> bool {
    let bits = |access: &Access| graph.bits(graph.accessed_type(access));
    target.masking == Masking::Lines
        || nest.body.accesses().iter().all(|(access, _)| target.has_masked_access(bits(access)))
}

/// The caller has shown that `lanes` iterations may run in lockstep.
pub fn widen(
    graph: &mut Graph,
    target: &Target,
    nest: &Loop,
    lanes: u32,
) -> Result<Block, Refusal> {
    let with_lanes = |graph: &mut Graph, nest: &Loop, lanes| {
        numbering::with_numbers(graph, nest, |graph, nest| {
            widen_guarded(graph, target, nest, lanes)
        })
    };
    let vectors = with_lanes(graph, nest, lanes)?;
    // A row of unknown length may be so short that all but one of several registers would be idle.
    let few = natural_lanes(graph, target, nest).1;
    let is_unknown = nest.most_trips(graph).is_none_or(|most| most > 4 * i64::from(lanes))
        && nest.constant_trips(graph).is_none();
    if !(is_unknown
        && nest.marks.is_nested
        && target.has_short_vectors
        && lanes > 2 * few
        && has_masks(graph, target, nest))
    {
        return Ok(vectors);
    }
    let marks = Marks { usual_trips: Some(0), ..nest.marks.of_remainder(few + 1) };
    let short = with_lanes(graph, &Loop { marks, ..nest.clone() }, few)?;
    let (short, trips, most) =
        (Rewriter::default().block(graph, &short), nest.trips(graph), graph.index(few.into()));
    let (mut either, is_short) = (Block::default(), graph.compare(Predicate::Sle, trips, most));
    either.yields = either.branch(graph, is_short, short, vectors);
    Ok(either)
}

/// Clamped loads and masked accesses make assumptions. Where those fail, the scalar loop runs.
fn widen_guarded(
    graph: &mut Graph,
    target: &Target,
    nest: &Loop,
    lanes: u32,
) -> Result<Block, Refusal> {
    let (clamps, mut assumed) = (Clamps::of(graph, target, nest), nest.clone());
    let mut tests = clamps.assume_near(graph, &mut assumed);
    if target.masking == Masking::Lines {
        tests.extend(inside::assume_inside(graph, &mut assumed));
    }
    let vectors = widen_with(graph, target, &assumed, lanes, &clamps)?;
    let Some(is_same) = graph.all(&tests) else { return Ok(vectors) };
    let (mut either, scalar) = (Block::default(), nest.as_fallback(graph));
    either.yields = either.branch(graph, is_same, vectors, scalar);
    Ok(either)
}

fn widen_with(
    graph: &mut Graph,
    target: &Target,
    nest: &Loop,
    lanes: u32,
    clamps: &Clamps,
) -> Result<Block, Refusal> {
    if nest.step > 1 << 12 {
        return Err(Refusal::Step);
    }
    graph.source = nest.source;
    let roles = carried::roles(graph, nest)?;
    let state =
        roles.iter().zip(&nest.inits).map(|(role, &init)| role.start(graph, init, lanes)).collect();
    let windows = &Windows::of(graph, target, nest, clamps);
    let mut strip = Strip {
        target,
        nest,
        lanes,
        clamps,
        windows,
        is_at_end: false,
        roles,
        out: Block::yielding(state),
    };

    let (mut lower, mut trips) = (nest.lower, nest.trips(graph));
    let peeled = strip.run_time_distance_to_line(graph);
    if let Some(skipped) = strip.lanes_before_alignment(graph).filter(|_| peeled.is_none()) {
        let start = graph.offset(lower, -skipped * nest.step);
        let live = Live::constant(graph, skipped, lanes.into());
        let head = strip.chunk(graph, start, live, &strip.out.yields)?;
        strip.out.yields = strip.out.append(head);
        lower = graph.offset(start, i64::from(lanes) * nest.step);
        trips = graph.offset(trips, skipped - i64::from(lanes));
    }
    if let Some(distance) = peeled {
        let (zero, count) = (graph.index(0), graph.binary(Opcode::MIN, distance, trips));
        let state = strip.out.yields.clone();
        let head = strip.chunk(graph, lower, Live { start: zero, end: count }, &state)?;
        let any = graph.compare(Predicate::Ne, count, zero);
        strip.out.yields = strip.out.branch(graph, any, head, Block::yielding(state));
        lower = graph.add_scaled(lower, distance, 1);
        trips = graph.add_scaled(trips, count, -1);
    }
    let span = i64::from(lanes) * nest.step;
    let mut vectors = graph.floor_div(trips, lanes.into());
    let mut left = graph.add_scaled(trips, vectors, -i64::from(lanes));
    let mut extra = 0;
    if let Some(inner) = clamps.inner_vectors(graph, lanes) {
        vectors = graph.binary(Opcode::MIN, vectors, inner);
    } else if let Some((rounded, is_harmless)) = strip.rounded_up(graph, lower, trips, left) {
        let zero = graph.index(0);
        vectors = graph.select(is_harmless, rounded, vectors);
        (left, extra) = (graph.select(is_harmless, zero, left), i64::from(lanes) - 1);
    }
    let is_single = target.has_short_vectors
        && has_masks(graph, target, nest)
        && nest.marks.fewer_than == Some(lanes + 1);
    if is_single || panel::is_panel(graph, target, nest) && nest.marks.vectorize == Some(lanes) {
        (vectors, left) = (graph.index(0), trips);
    }
    let end = graph.add_scaled(lower, vectors, span);
    // An induction variable hides how its start relates to the address, so that start stays outside
    // it.
    let origin = if peeled.is_some() { lower } else { graph.index(0) };
    strip.main(graph, origin, [lower, end], extra)?;
    let done = match clamps.is_empty() {
        true => graph.as_int(left) == Some(0) || strip.tail(graph, end, left)?,
        false => strip.last_vectors(graph, end).map(|()| true)?,
    };

    let Strip { mut out, roles, .. } = strip;
    let state = std::mem::take(&mut out.yields);
    out.yields =
        (0..roles.len()).map(|n| roles[n].finish(graph, nest.inits[n], &state, n)).collect();
    if !done {
        let mut rest = nest.like(graph, out.yields.clone());
        rest.lower = end;
        rest.induction = graph.induction(end, nest.upper, nest.step);
        rest.marks = rest.marks.of_remainder(lanes);
        rest.body =
            Rewriter::iteration(nest, rest.induction, &rest.arguments).block(graph, &nest.body);
        let one_register = natural_lanes(graph, target, nest).1.max(4);
        let rest = if one_register < lanes {
            widen(graph, target, &rest, one_register)?
        } else {
            rest.into()
        };
        out.yields = out.append(rest);
    }
    Ok(out)
}

struct Strip<'a> {
    target: &'a Target,
    nest: &'a Loop,
    lanes: u32,
    /// If there are any, each vector starts a whole number of vectors into the loop.
    clamps: &'a Clamps,
    is_at_end: bool,
    windows: &'a Windows,
    roles: Vec<Role>,
    /// Yields the state of each carried value so far.
    out: Block,
}

impl Strip<'_> {
    /// The body for the iterations from `start` on.
    fn chunk(
        &self,
        graph: &mut Graph,
        start: Id,
        live: Live,
        state: &[Id],
    ) -> Result<Block, Refusal> {
        if self.windows.is_empty() {
            return self.vector(graph, self.widener(start, live, None), state);
        }
        let [lower, upper] =
            [live.start, live.end].map(|lane| graph.add_scaled(start, lane, self.nest.step));
        let scalar = Loop { lower, upper, ..self.nest.clone() }.as_fallback(graph);
        let mut lookups = |graph: &mut Graph, placed: &Placed| {
            self.vector(graph, self.widener(start, live, Some(placed)), state)
        };
        self.windows.choose(
            graph,
            self.target,
            &mut self.widener(start, live, None),
            &mut lookups,
            scalar,
        )
    }

    fn widener<'a>(
        &'a self,
        start: Id,
        live: Live,
        windows: Option<&'a Placed<'a>>,
    ) -> Widener<'a> {
        let mut widener = Widener::new(self.nest, self.lanes, self.clamps, start, live);
        (widener.is_at_end, widener.windows) = (self.is_at_end, windows);
        widener
    }

    fn vector(
        &self,
        graph: &mut Graph,
        mut widener: Widener,
        state: &[Id],
    ) -> Result<Block, Refusal> {
        let (live, mut block) = (widener.live, Block::default());
        for (n, role) in self.roles.iter().enumerate() {
            role.enter(graph, &mut widener, self.nest.arguments[n], state[n], &mut block)?;
        }
        let next = block.append(widener.block(graph, &self.nest.body, None)?);
        let mask = live.mask(graph, self.lanes);
        block.yields = (0..next.len())
            .map(|n| self.roles[n].leave(graph, state[n], next[n], live, mask))
            .collect();
        Ok(block)
    }

    /// The vectors that cover `trips` iterations from `lower` on, and when all their lanes may run.
    fn rounded_up(
        &mut self,
        graph: &mut Graph,
        lower: Id,
        trips: Id,
        left: Id,
    ) -> Option<(Id, Id)> {
        let (lanes, step) = (i64::from(self.lanes), self.nest.step);
        if graph.facts(trips).modulo(lanes) == Some(0) {
            return None;
        }
        let last_lane = graph.offset(trips, -1);
        let vectors = graph.floor_div(last_lane, lanes);
        let vectors = graph.offset(vectors, 1);
        let end = graph.add_scaled(lower, vectors, lanes * step);
        let extra = [graph.add_scaled(lower, trips, step), graph.offset(end, -step)];
        let is_harmless = overrun::may_overrun(graph, self.nest, extra)?;
        let (zero, no) = (graph.index(0), graph.int(0, Ty::BOOL));
        let any = graph.compare(Predicate::Ne, left, zero);
        let [then, otherwise] = [is_harmless, no].map(|test| Block::yielding(vec![test]));
        Some((vectors, self.out.branch(graph, any, then, otherwise)[0]))
    }

    /// The whole vectors from `lower` to `end`, by an induction variable that is zero at `origin`.
    /// They have at most `extra` lanes that the source lacks.
    fn main(
        &mut self,
        graph: &mut Graph,
        origin: Id,
        [lower, end]: [Id; 2],
        extra: i64,
    ) -> Result<(), Refusal> {
        let [lower, end] = [lower, end].map(|bound| graph.add_scaled(bound, origin, -1));
        let step = i64::from(self.lanes) * self.nest.step;
        let mut main =
            Loop::new(graph, lower, end, step, self.out.yields.clone(), self.nest.source);
        main.marks.fewer_than = self.nest.most_trips(graph).and_then(|most| {
            u32::try_from(most.saturating_add(extra) / i64::from(self.lanes) + 1).ok()
        });
        main.marks.usual_trips = self.nest.marks.usual_trips.map(|usual| usual / self.lanes);
        main.marks.independent = Dependences::of(graph, self.nest).is_independent(graph);
        main.marks.derived_trips = Some(self.nest.likely_trips(graph) / f64::from(self.lanes));
        if main.marks.fewer_than != Some(1) {
            let all = Live::constant(graph, 0, self.lanes.into());
            let start = graph.add_scaled(origin, main.induction, 1);
            main.body = self.chunk(graph, start, all, &main.arguments)?;
            let main = Rewriter::default().block(graph, &main.into());
            self.out.yields = self.out.append(main);
        }
        Ok(())
    }

    /// The vectors from `lower` on, in which clamped loads may reach the ends of their rows.
    fn last_vectors(&mut self, graph: &mut Graph, lower: Id) -> Result<(), Refusal> {
        let (lanes, state) = (i64::from(self.lanes), self.out.yields.clone());
        let mut last = Loop::new(graph, lower, self.nest.upper, lanes, state, self.nest.source);
        last.marks.usual_trips = Some(1);
        let left = graph.add_scaled(self.nest.upper, last.induction, -1);
        let trips = self.nest.trips(graph);
        let is_whole = graph.facts(trips).modulo(lanes) == Some(0);
        let end = if is_whole {
            graph.index(lanes)
        } else {
            graph.with_constant(Opcode::MIN, left, lanes)
        };
        let live = Live { start: graph.index(0), end };
        self.is_at_end = true;
        last.body = self.chunk(graph, last.induction, live, &last.arguments)?;
        let last = Rewriter::default().block(graph, &last.into());
        self.out.yields = self.out.append(last);
        Ok(())
    }

    /// Handles the `left` iterations from `start` on, or returns `false`.
    fn tail(&mut self, graph: &mut Graph, start: Id, left: Id) -> Result<bool, Refusal> {
        let (zero, lanes) = (graph.index(0), graph.index(self.lanes.into()));
        let masks = has_masks(graph, self.target, self.nest);
        // At an unknown alignment, a masked store is two masked lines and their permutes.
        let masks_are_dear =
            self.target.masking == Masking::Lines && self.store_misalignment(graph).is_none();
        let overlaps = self.is_repeatable(graph) && (!masks || masks_are_dear);
        let overlaps = overlaps && !panel::is_panel(graph, self.target, self.nest);
        let trips = self.nest.trips(graph);
        let long = graph.compare(Predicate::Sle, lanes, trips);
        let state = self.out.yields.clone();
        let overlapped = |graph: &mut Graph| {
            let back = graph.add_scaled(lanes, left, -1);
            let start = graph.add_scaled(start, back, -self.nest.step);
            self.chunk(graph, start, Live { start: zero, end: lanes }, &state)
        };
        let partial =
            |graph: &mut Graph| self.chunk(graph, start, Live { start: zero, end: left }, &state);
        let tail = match graph.as_int(long) {
            _ if let Some(narrow) = self.narrowed(graph, left) => {
                narrow.chunk(graph, start, Live { start: zero, end: left }, &[])?
            }
            Some(-1) if overlaps => overlapped(graph)?,
            _ if !masks => return Ok(false),
            // A column strip runs its tail once for each row, which pays for a second copy.
            None if overlaps && !self.nest.is_innermost() => {
                let (mut either, then, otherwise) =
                    (Block::default(), overlapped(graph)?, partial(graph)?);
                either.branch(graph, long, then, otherwise);
                either
            }
            _ => {
                let whole_width = partial(graph)?;
                self.or_one_register(graph, start, left, whole_width)?
            }
        };
        let any = graph.compare(Predicate::Ne, left, zero);
        self.out.yields = self.out.branch(graph, any, tail, Block::yielding(state));
        Ok(true)
    }

    /// The same strip with just the registers that a constant number of iterations fills, if it has
    /// more: idle registers would still take part in each step of its sums.
    fn narrowed(&self, graph: &mut Graph, left: Id) -> Option<Self> {
        let (left, each) =
            (graph.as_int(left)? as u32, natural_lanes(graph, self.target, self.nest).1);
        let lanes = left.next_multiple_of(each);
        let is_possible =
            self.roles.is_empty() && (lanes == left || has_masks(graph, self.target, self.nest));
        (self.target.has_short_vectors
            && !self.nest.is_innermost()
            && lanes < self.lanes
            && is_possible)
            .then(|| Strip { lanes, roles: Vec::new(), out: Block::default(), ..*self })
    }

    /// `tail`, or a narrower one if so few of a product's columns are left: idle registers would
    /// still take part in each step of its sums.
    fn or_one_register(
        &self,
        graph: &mut Graph,
        start: Id,
        left: Id,
        tail: Block,
    ) -> Result<Block, Refusal> {
        let lanes = self.target.lanes(32) as u32;
        if self.target.has_short_vectors
            || self.nest.marks.vectorize != Some(self.lanes)
            || self.nest.is_innermost()
            || self.lanes < 3 * lanes
            || !self.roles.is_empty()
            || !self.windows.is_empty()
            || graph.as_int(left).is_some()
        {
            return Ok(tail);
        }
        let narrow = Strip { lanes, roles: Vec::new(), out: Block::default(), ..*self };
        let (zero, most) = (graph.index(0), graph.index(lanes.into()));
        let end = graph.binary(Opcode::MIN, left, most);
        let short = narrow.chunk(graph, start, Live { start: zero, end }, &[])?;
        let (mut either, is_short) = (Block::default(), graph.compare(Predicate::Sle, left, most));
        either.branch(graph, is_short, short, tail);
        Ok(either)
    }

    /// Whether running the last iterations twice changes nothing.
    fn is_repeatable(&self, graph: &Graph) -> bool {
        let accesses = self.nest.body.accesses();
        let (stores, loads): (Vec<_>, Vec<_>) =
            accesses.into_iter().partition(|(_, stores)| *stores);
        self.roles.is_empty()
            && stores.iter().all(|(to, _)| {
                loads.iter().all(|(from, _)| !graph.may_alias(to.memory, from.memory))
            })
    }

    /// How many elements past a line boundary the first contiguous store starts.
    fn store_misalignment(&self, graph: &mut Graph) -> Option<i64> {
        let streams = streams(graph, self.nest);
        let &(store, _, stride) =
            streams.iter().find(|&&(_, stores, stride)| stores && stride > 0)?;
        let first = Rewriter::iteration(self.nest, self.nest.lower, &[]).access(graph, store);
        let bytes = graph.misalignment(&first, self.target.vector_bytes as i64)?;
        Some(bytes / graph.element_bytes(store.memory) / stride % i64::from(self.lanes))
    }

    /// The iterations before the busiest stream reaches a line, if only the running program knows
    /// them and the loop is one long row, which repays a masked first vector. A store counts for
    /// two loads, since unaligned loads can still be made aligned later.
    fn run_time_distance_to_line(&self, graph: &mut Graph) -> Option<Id> {
        let nest = self.nest;
        let long =
            nest.most_trips(graph).is_none_or(|most| most >= LONG_ROW * i64::from(self.lanes));
        if self.target.has_cheap_unaligned_access()
            || !long
            || !nest.is_innermost()
            || !self.clamps.is_empty()
        {
            return None;
        }
        let streams = streams(graph, nest);
        let weight = |access: &Access| -> usize {
            let same = streams.iter().filter(|(other, ..)| other.memory == access.memory);
            same.map(|&(_, stores, _)| 1 + usize::from(stores)).sum()
        };
        let &(busiest, _, stride) =
            streams.iter().rev().max_by_key(|&&(access, stores, _)| (weight(access), stores))?;
        let first = Rewriter::iteration(nest, nest.lower, &[]).access(graph, busiest);
        let line_bytes = self.target.vector_bytes as i64;
        let aligned_store = self.store_misalignment(graph).is_some();
        if weight(busiest) < 2 + usize::from(aligned_store)
            || graph.misalignment(&first, line_bytes).is_some()
        {
            return None;
        }
        let line = line_bytes / graph.element_bytes(busiest.memory);
        let parts = graph.postorder(&first.subscripts, |_| false);
        if stride != 1
            || i64::from(self.lanes) % line != 0
            || parts.iter().any(|&id| graph.as_variable(id).is_some())
        {
            return None;
        }
        let address = graph.address(&first)?;
        let negated = graph.sum(Linear::default().plus(&address, -1));
        Some(graph.with_constant(Opcode::Combine(Combiner::And), negated, line - 1))
    }

    fn lanes_before_alignment(&self, graph: &mut Graph) -> Option<i64> {
        let long =
            self.nest.constant_trips(graph)? >= 2 * i64::from(self.lanes) && self.clamps.is_empty();
        self.store_misalignment(graph)
            .filter(|&lanes| lanes > 0 && long && !self.target.has_cheap_unaligned_access())
    }
}

/// `first + stride * lane` in each lane.
fn ramp(graph: &mut Graph, first: Id, stride: i64, lanes: u32) -> Id {
    let first = graph.broadcast(first, lanes);
    let steps = (0..i64::from(lanes)).map(|lane| lane.wrapping_mul(stride));
    let steps = graph.ints(steps, graph.ty(first).scalar);
    graph.binary(Opcode::ADD, steps, first)
}
