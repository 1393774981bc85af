//! Gathers whose lanes lie near each other, as in resampling, become lookups in a window of the row.
//!
//! ```text
//! a[y, (x * step) >> 16]    =>    low = min(positions);  if max(positions) - low < 256
//!                                   { lookup(a[y, low..low + 256], positions - low) } else { scalar code }
//! ```
//!
//! The test looks at the positions themselves, so they may come from any computation or table. In a
//! strip of columns it is made once for all rows.

use std::collections::{HashMap, HashSet};
use std::{iter::zip, mem::take};

use indexmap::IndexSet;
use itertools::Itertools;
use polyhex_target::Target;

use super::{Refusal, body::Widener, clamps::Clamps, memory::lane_stride};
use crate::loops::dependence::gcd;
use crate::loops::model::{
    Access, Block, Combiner, Graph, Id, Linear, Loop, Opcode, Predicate, Spread, Stmt, Ty,
};

/// Each takes two reductions across the lanes.
const MOST_POSITIONS: usize = 8;
/// Loads so many elements apart share a window.
const NEIGHBOURS: i64 = 32;
/// In elements.
const LARGEST_PIXEL: i64 = 4;

/// A load at `positions[position] + offset` from `start`, which is the same in all lanes.
struct Gather {
    position: usize,
    start: Access,
    offset: i64,
}

#[derive(Default)]
pub struct Windows {
    positions: IndexSet<Id>,
    gathers: HashMap<Id, Gather>,
    /// The loads that the positions need, and the loops that must run for them to happen.
    loads: Vec<Stmt>,
    loops: Vec<Loop>,
}

/// Where the windows of one vector start, and how long each is.
pub struct Placed<'a> {
    windows: &'a Windows,
    lows: &'a [Id],
    entries: i64,
}

impl Windows {
    pub fn of(graph: &mut Graph, target: &Target, nest: &Loop, clamps: &Clamps) -> Windows {
        let mut windows = Windows::default();
        if target.lookup_bytes > 0 && nest.inits.is_empty() {
            let mut search =
                Search { target, nest, clamps, variables: nest.variables(), known: HashMap::new() };
            search.block(graph, &nest.body, &[], &mut windows);
        }
        // Neighbours count from the lowest of them, which the source surely reads.
        let mut lowest = HashMap::new();
        let key = |it: &Gather| {
            (
                it.position,
                it.start.memory,
                it.start.subscripts.clone(),
                it.offset.div_euclid(NEIGHBOURS * 2),
            )
        };
        for gather in windows.gathers.values() {
            lowest
                .entry(key(gather))
                .and_modify(|low| *low = gather.offset.min(*low))
                .or_insert(gather.offset);
        }
        for (_, gather) in windows.gathers.iter_mut().sorted_by_key(|entry| *entry.0) {
            let low = lowest[&key(gather)];
            let by = graph.index(low - NEIGHBOURS);
            (gather.start, gather.offset) = (gather.start.moved(graph, by), gather.offset - low);
        }
        if windows.positions.len() > MOST_POSITIONS { Windows::default() } else { windows }
    }

    pub fn is_empty(&self) -> bool {
        self.gathers.is_empty()
    }

    pub fn has(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::Load { result, .. } if self.gathers.contains_key(result))
    }

    /// Code for one vector: `lookups` with the shortest window that holds each gather, or else `scalar`.
    pub fn choose(
        &self,
        graph: &mut Graph,
        target: &Target,
        probe: &mut Widener,
        lookups: &mut dyn FnMut(&mut Graph, &Placed) -> Result<Block, Refusal>,
        scalar: Block,
    ) -> Result<Block, Refusal> {
        let mut out = Block::default();
        let (lows, span) = self.measure(graph, probe, &mut out)?;
        let widest =
            self.gathers.values().map(|it| graph.element_bytes(it.start.memory)).max().unwrap_or(1);
        let pixel = self
            .positions
            .iter()
            .flat_map(|&id| graph.linear(id).terms)
            .fold(0, |all, term| gcd(all, term.1.unsigned_abs()));
        let shortest = i64::from(probe.lanes) * pixel.clamp(1, 4).next_power_of_two() as i64;
        let reach = self.gathers.values().map(|it| it.offset).max().unwrap_or(0);
        let mut choice = scalar;
        for entries in [4, 2, 1].map(|times| times * shortest) {
            if entries > reach && entries * widest <= target.lookup_bytes {
                let then = lookups(graph, &Placed { windows: self, lows: &lows, entries })?;
                let room = graph.index(entries - reach);
                let (fits, otherwise) =
                    (graph.compare(Predicate::Ult, span, room), take(&mut choice));
                choice.branch(graph, fits, then, otherwise);
            }
        }
        out.append(choice);
        Ok(out)
    }

    /// The least of each position over the live lanes, and the furthest that any lane is from it.
    fn measure(
        &self,
        graph: &mut Graph,
        probe: &mut Widener,
        out: &mut Block,
    ) -> Result<(Vec<Id>, Id), Refusal> {
        let slice =
            Block { stmts: self.loads.clone(), yields: self.positions.iter().copied().collect() };
        let mut measured = probe.block(graph, &slice, None)?;
        let (live, mut span) = (probe.live.mask(graph, probe.lanes), graph.index(0));
        for position in &mut measured.yields {
            let [low, high] = [Combiner::MinS, Combiner::MaxS].map(|combiner| {
                let neutral = graph.identity(combiner, graph.ty(*position));
                let lanes = live.map_or(*position, |live| graph.select(live, *position, neutral));
                let extreme =
                    graph.op(Opcode::Reduce(combiner), &[lanes], graph.ty(lanes).with_lanes(0));
                graph.cast(extreme, Ty::INDEX)
            });
            let own = graph.add_scaled(high, low, -1);
            (*position, span) = (low, graph.binary(Opcode::Combine(Combiner::MaxU), span, own));
        }
        measured.yields.push(span);
        let mut runs = graph.int(-1, Ty::BOOL);
        for inner in &self.loops {
            let entered = inner.is_entered(graph);
            let entered = probe.first_lane.value(graph, entered);
            runs = graph.both(Some(runs), entered);
        }
        let too_far = Block::yielding(vec![graph.index(-1); measured.yields.len()]);
        let mut lows = out.branch(graph, runs, measured, too_far);
        let span = lows.pop().unwrap_or(span);
        Ok((lows, span))
    }
}

impl Placed<'_> {
    /// The lookup for the load `result`, if it is one of the gathers.
    pub fn lookup(
        &self,
        graph: &mut Graph,
        widener: &mut Widener,
        result: Id,
    ) -> Result<Option<Access>, Refusal> {
        let Some(gather) = self.windows.gathers.get(&result) else { return Ok(None) };
        let (low, lanes) = (self.lows[gather.position], widener.lanes);
        let positions = widener.vector(graph, self.windows.positions[gather.position])?;
        let first = graph.offset(low, -gather.offset);
        let first = graph.broadcast(first, lanes);
        let offsets = graph.binary(Opcode::Sub, positions, first);
        // This changes no live lane, and tells later passes how long the window is.
        let offsets =
            graph.with_constant(Opcode::Combine(Combiner::And), offsets, self.entries - 1);
        let spread = Spread { lanes, live: widener.live, mask: None, offsets: Some(offsets) };
        let start = widener.first_lane.access(graph, &gather.start).moved(graph, low);
        Ok(Some(Access { spread: Some(spread), ..start }))
    }
}

struct Search<'a> {
    target: &'a Target,
    nest: &'a Loop,
    clamps: &'a Clamps,
    variables: HashSet<Id>,
    /// The loads and divisions that can be done before all else, with the loops round each.
    known: HashMap<Id, (&'a Stmt, Vec<&'a Loop>)>,
}

impl<'a> Search<'a> {
    fn block(
        &mut self,
        graph: &mut Graph,
        block: &'a Block,
        loops: &[&'a Loop],
        found: &mut Windows,
    ) {
        for stmt in &block.stmts {
            match stmt {
                Stmt::For(inner) => {
                    self.block(graph, &inner.body, &[loops, &[inner]].concat(), found)
                }
                Stmt::Load { result, access }
                    if !self.clamps.has(stmt) && !self.is_written(graph, access) =>
                {
                    if lane_stride(graph, self.nest, access)
                        .is_some_and(|stride| (0..=8).contains(&stride))
                        && self.can_run_first(graph, stmt, loops)
                    {
                        self.known.insert(*result, (stmt, loops.to_vec()));
                    } else {
                        self.gather(graph, *result, access, found);
                    }
                }
                Stmt::Divide { result, .. } if self.can_run_first(graph, stmt, loops) => {
                    self.known.insert(*result, (stmt, loops.to_vec()));
                }
                _ => {}
            }
        }
    }

    fn can_run_first(&self, graph: &Graph, stmt: &Stmt, loops: &[&Loop]) -> bool {
        let bounds = loops.iter().flat_map(|inner| [inner.lower, inner.upper]).collect_vec();
        self.needed_loads(graph, &stmt.operands()).is_some_and(|loads| loads.is_empty())
            && !graph.depends(&bounds, &self.variables)
    }

    fn is_written(&self, graph: &Graph, access: &Access) -> bool {
        let mut accesses = self.nest.body.accesses().into_iter();
        accesses.any(|(other, stores)| stores && graph.may_alias(other.memory, access.memory))
    }

    /// The loads that `values` are computed from, if they use no other variable but the induction variable.
    fn needed_loads(&self, graph: &Graph, values: &[Id]) -> Option<Vec<Id>> {
        let used = graph.postorder(values, |_| false).into_iter();
        let variables = used.filter(|id| self.variables.contains(id) && *id != self.nest.induction);
        variables.map(|id| self.known.contains_key(&id).then_some(id)).collect()
    }

    fn differs_by_lane(&self, graph: &Graph, id: Id) -> bool {
        graph.postorder(&[id], |_| false).into_iter().any(|id| {
            id == self.nest.induction
                || self.variables.contains(&id)
                    && !graph.is_counter(id)
                    && self
                        .nest
                        .body
                        .all()
                        .iter()
                        .find(|stmt| stmt.results().contains(&id))
                        .is_none_or(|stmt| {
                            !stmt.blocks().is_empty()
                                || stmt
                                    .operands()
                                    .into_iter()
                                    .any(|id| self.differs_by_lane(graph, id))
                        })
        })
    }

    fn gather(
        &self,
        graph: &mut Graph,
        result: Id,
        access: &Access,
        found: &mut Windows,
    ) -> Option<()> {
        let mut starts = access.subscripts.iter().map(|&id| graph.linear(id)).collect_vec();
        let moves = |start: &Linear| start.terms.iter().any(|it| self.differs_by_lane(graph, it.0));
        // The subscripts after the first that moves choose a pixel's channel.
        let (first, mut along) = (starts.iter().position(moves)?, Linear::default());
        for (start, &stride) in zip(&mut starts, &graph.memory(access.memory).strides).skip(first) {
            let stride =
                graph.as_int(stride).filter(|stride| (1..=LARGEST_PIXEL).contains(stride))?;
            let terms =
                start.terms.extract_if(.., |it| self.differs_by_lane(graph, it.0)).collect();
            along = along.plus(&Linear { terms, constant: take(&mut start.constant) }, stride);
        }
        let position = along.terms;
        let is_regular = position.iter().all(|term| term.0 == self.nest.induction);
        let position = graph.sum(Linear { terms: position, constant: 0 });
        let bytes = graph.element_bytes(access.memory);
        if is_regular
            || bytes > 4
            || !graph.memory(access.memory).is_flat()
            || graph.reachable_elements(access.memory, position).saturating_mul(bytes)
                <= self.target.lookup_bytes
        {
            return None;
        }
        for load in self.needed_loads(graph, &[position])? {
            let (stmt, loops) = &self.known[&load];
            if !found.loads.iter().any(|other| other.results() == stmt.results()) {
                found.loads.push((*stmt).clone());
                found.loops.extend(loops.iter().map(|&inner| inner.clone()));
            }
        }
        // A filter's taps lie on both sides of its position.
        let offset = along.constant.checked_add(NEIGHBOURS)?;
        let subscripts = starts.into_iter().map(|start| graph.sum(start)).collect();
        let position = found.positions.insert_full(position).0;
        found
            .gathers
            .insert(result, Gather { position, start: Access { subscripts, ..*access }, offset });
        Some(())
    }
}
