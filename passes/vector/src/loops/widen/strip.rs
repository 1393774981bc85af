//! Covers the iterations of a loop with vectors.
//!
//! ```text
//! head    a partial vector that brings the stores to a line boundary    (if unaligned access is dear)
//! main    a loop over whole vectors
//! tail    a partial vector, a whole one that overlaps the last, or a narrower loop
//! ```

use polyhex_target::{Masking, Target};

use super::body::Widener;
use super::carried::{self, Role};
use super::clamps::Clamps;
use super::windows::{Placed, Windows};
use super::{Refusal, has_masks, natural_lanes, overrun, panel, streams, widen};
use crate::loops::dependence::Dependences;
use crate::loops::model::{
    Access, Block, Combiner, Graph, Id, Linear, Live, Loop, Opcode, Predicate, Rewriter, Ty,
};

/// The vectors in a row that is worth aligning at run time.
const LONG_ROW: i64 = 24;

pub fn widen_with(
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
        widener.has_short_vectors = self.target.has_short_vectors;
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
