//! Builds the ways to run a nest, and keeps the cheapest.
//!
//! For each loop, from the inside out, the candidates are:
//!
//! - the loop as it is, round the best plans of its children, perhaps unrolled and jammed;
//! - the loop vectorized, with its small inner loops as they are or unrolled;
//! - the loop and its only child collapsed into one;
//! - its only child, if that is short, with several iterations of the loop in each vector;
//! - its only child moved outside and vectorized, which walks down strips of columns.
//!
//! A loop that the schedule marks is vectorized without a contest, unless that takes gathers or a `while`.

use polyhex_target::{Cost, Target};

use super::{
    borders::{has_borders, split_borders},
    butterflies::{has_stages, unroll_stages},
    cost::{cost, reduces_lanes},
    dependence::Dependences,
    dot_products::unroll_dot_products,
    model::{Access, Block, Graph, Id, Loop, Opcode, Source, Stmt, map_loops},
    recurrences::carry_stored,
    reshape::{collapse, interchange, tables_first},
    reuse::{carry_vectors, settle_loads, slide_results},
    searches::jam_searches,
    segments::{jam_to_segments, unroll_to_segments},
    short_rows::group_short_rows,
    shuffles::gathers_to_shuffles,
    speculate::speculate_loads,
    taps::unroll_phases,
    tidy::{Promote, forward, prune, tidy},
    unroll::{
        ELABORATE_SIZE, has_periods, interleave, unroll_and_jam, unroll_periods, unroll_small_loops,
    },
    versions::{few_long_sums, short_spans},
    widen::{Refusal, has_scan, has_windows, natural_lanes, wants_byte_lanes, widen},
};

/// A more elaborate plan has to be this much cheaper.
const MARGIN: f64 = 0.98;
/// Strips of columns use the cache worse than rows do, so strips that keep nothing in
/// registers have to be this much cheaper.
const STRIP_MARGIN: f64 = 0.8;
/// Strips that do are long loops of short bodies, which fill their packets best.
const CARRYING_STRIP_MARGIN: f64 = 1.15;
/// Selection also takes the permutes of a strip's tables out of its loops, which the estimate cannot see.
const TABLE_STRIP_MARGIN: f64 = 1.5;
/// Lanes along a reduction of unknown length are idle if it is short, as a filter's taps are. Lanes
/// along the loop round it are never idle, so they may cost this much more.
const BET_MARGIN: f64 = 2.0;

/// Copies of a longer straight-line body spill more than the loads that they share.
const LONG_BODY: Cost = Cost::cycles(32.0);

/// A loop that usually runs no more often, as a border does, is not worth more code.
const BORDER_TRIPS: u32 = 2;

/// So many vector stores may be on their way to the cache.
const RECENT_STORES: i64 = 8;

/// A body with more math functions or divisions has chains enough for two registers.
const FEW_FUNCTIONS: usize = 2;

/// So many operations hide the latency of those functions, and a second register of each would spill.
const WIDE_BODY: usize = 128;

/// So many elements of a local array fit the scalar registers.
const FEW_SCALARS: i64 = 16;

/// A loop round so many others is collapsed with its child whenever it can be.
const DEEP_NEST: usize = 4;
/// Each row needs an address, and more would spill.
const TRANSPOSED_ROWS: u32 = 16;
const TRANSPOSED: &str = "has its gathers replaced by short loads and transpositions";
const COLLAPSED: &str = "collapsed with its inner loop into one long row";

/// A rewrite that makes subscripts linear: whether it applies, the rewrite, and its remark.
type Linearization =
    (fn(&mut Graph, &Block) -> bool, fn(&mut Graph, &Block) -> Block, &'static str);

/// They copy a nest several times, so it must not have more operations.
const LINEARIZED_SIZE: usize = ELABORATE_SIZE / 6;
const LINEARIZATIONS: [Linearization; 3] = [
    (has_stages, unroll_stages, "unrolled, so that each stage has a constant span"),
    (has_borders, split_borders, "borders split off"),
    (has_periods, unroll_periods, "unrolled until no subscript divides an induction variable"),
];

#[derive(Clone)]
pub struct Note {
    pub source: Source,
    pub done: bool,
    pub text: String,
    /// If it says that a loop was vectorized: its iterations and its lanes.
    pub vectors: Option<(Id, u32)>,
}

#[derive(Clone)]
pub struct Plan {
    pub block: Block,
    pub cost: Cost,
    pub notes: Vec<Note>,
}

impl Plan {
    pub fn changes_loops(&self) -> bool {
        self.notes.iter().any(|note| note.done)
    }

    pub fn noting(mut self, source: Source, text: impl Into<String>) -> Plan {
        self.notes.insert(0, Note { source, done: true, text: text.into(), vectors: None });
        self
    }

    fn consider(&mut self, other: Plan) {
        if other.cost < self.cost * MARGIN {
            *self = other;
        }
    }
}

pub struct Planner<'a> {
    pub target: &'a Target,
    /// For a border, or one of many versions of a nest: its rows are not copied.
    is_frugal: bool,
    /// The copies that the interleaved loops outside will make of this code.
    copies: usize,
    /// For a loop whose schedule leaves their number open.
    most_lanes: u32,
}

impl<'a> Planner<'a> {
    pub fn new(target: &'a Target) -> Self {
        Planner { target, is_frugal: false, copies: 1, most_lanes: u32::MAX }
    }

    pub fn frugal(&self) -> Self {
        Planner { is_frugal: true, ..*self }
    }

    pub fn plan(&self, graph: &mut Graph, block: &Block) -> Plan {
        let mut block = tidy(graph, block, Promote::default());
        let mut best = self.children(graph, &block);
        let Some(source) = block.loops().first().map(|nest| nest.source) else { return best };
        let mut done = Vec::new();
        for (applies, rewrite, text) in LINEARIZATIONS {
            if !self.is_linearized_whole(graph, &block) || !applies(graph, &block) {
                continue;
            }
            let rewritten = rewrite(graph, &block);
            block = tidy(graph, &rewritten, Promote::default());
            done.push(text);
            let plan = self.children(graph, &block);
            if plan.changes_loops() {
                best.consider(
                    done.iter().rev().fold(plan, |plan, &text| plan.noting(source, text)),
                );
            }
        }
        best
    }

    fn priced(&self, graph: &mut Graph, block: Block, notes: Vec<Note>) -> Plan {
        Plan { cost: cost(graph, self.target, &block), block, notes }
    }

    /// Whether rows and stages should share their data in registers, since no fast cache holds it.
    pub fn reuses_in_registers(&self) -> bool {
        !self.target.caches.vectors_use_first
    }

    fn children(&self, graph: &mut Graph, block: &Block) -> Plan {
        self.each_loop(graph, block, |graph, nest| self.nest(graph, &nest))
    }

    fn is_linearized_whole(&self, graph: &Graph, block: &Block) -> bool {
        block.size(graph) <= LINEARIZED_SIZE
            && !block.loops().iter().any(|nest| self.is_pipeline(&nest.body))
    }

    /// Whether several stages take turns in `body`, some of them under a test of the row.
    fn is_pipeline(&self, body: &Block) -> bool {
        let has_loop = |stmt: &&Stmt| {
            stmt.as_loop().is_some() || stmt.blocks().iter().any(|it| !it.loops().is_empty())
        };
        let stages: Vec<&Stmt> = body.stmts.iter().filter(has_loop).collect();
        self.reuses_in_registers() && stages.iter().any(|stmt| stmt.as_loop().is_none())
    }

    /// The loops of a body that is too large to be linearized as a whole are so one by one.
    fn stages_of(&self, graph: &mut Graph, body: &Block) -> Plan {
        let is_whole = body.size(graph) <= LINEARIZED_SIZE && !self.is_pipeline(body);
        self.each_loop(graph, body, |graph, nest| match is_whole {
            true => self.nest(graph, &nest),
            false => self.plan(graph, &nest.into()),
        })
    }

    fn each_loop(
        &self,
        graph: &mut Graph,
        block: &Block,
        plan: impl Fn(&mut Graph, Loop) -> Plan,
    ) -> Plan {
        let mut notes = Vec::new();
        let block = map_loops(graph, block, &mut |graph, nest| {
            let plan = plan(graph, nest);
            notes.extend(plan.notes);
            plan.block
        });
        self.priced(graph, block, notes)
    }

    fn nest(&self, graph: &mut Graph, nest: &Loop) -> Plan {
        if nest.is_open(graph) {
            let Plan { block: body, notes, .. } = self.children(graph, &nest.body);
            return self.priced(graph, Loop { body, ..nest.clone() }.into(), notes);
        }
        if !self.is_frugal && nest.marks.usual_trips.is_some_and(|trips| trips <= BORDER_TRIPS) {
            return self.frugal().nest(graph, nest);
        }
        // The schedule has chosen which loop to vectorize.
        let scheduled = nest.body.loops().iter().any(|inner| inner.marks.vectorize.is_some());
        // Trying each pair of a deep nest both ways would take exponential time.
        if !scheduled
            && nest.marks.vectorize.is_none()
            && depth(&nest.body) >= DEEP_NEST
            && let Some(flat) = collapse(graph, nest)
        {
            let plan = self.nest(graph, &flat);
            return match plan.changes_loops() {
                true => plan.noting(nest.source, COLLAPSED),
                false => self.priced(graph, nest.clone().into(), plan.notes),
            };
        }
        let vectorized = match scheduled && nest.marks.vectorize.is_none() {
            true => Err(Refusal::Unprofitable),
            false => self.vectorized(graph, nest),
        };
        if let (Some(lanes), Ok(plan)) = (nest.marks.vectorize, &vectorized)
            && (lanes > 0 || !self.is_doubtful(graph, &plan.block))
        {
            return plan.clone();
        }
        let copies = self.copies.saturating_mul(nest.marks.interleave.unwrap_or(1) as usize);
        let Plan { block: body, notes, .. } =
            Planner { copies, ..*self }.stages_of(graph, &nest.body);
        let scalar = Loop { body, ..nest.clone() };
        let mut best = self.priced(graph, scalar.clone().into(), notes);
        let refusal = vectorized.as_ref().err().copied().unwrap_or(Refusal::Unprofitable);
        if nest.marks.vectorize.is_some() || nest.is_innermost() && !nest.marks.is_leftover() {
            best.notes.push(Note {
                source: nest.source,
                done: false,
                text: format!("not vectorized: {refusal}"),
                vectors: None,
            });
        }
        if let Some(copies) = nest.marks.interleave
            && Dependences::of(graph, nest).in_any_order(graph).iterations >= copies.into()
            && let Some(jammed) = interleave(graph, &scalar, copies.into())
        {
            let shared = forward(graph, &jammed);
            let plan = self.priced(graph, prune(graph, &shared), best.notes);
            return plan.noting(nest.source, format!("unrolled and jammed by {copies}"));
        }
        let elaborate = nest.body.size(graph) < ELABORATE_SIZE;
        if elaborate && self.reuses_in_registers() && best.changes_loops() {
            let notes = best.notes.clone();
            // A child of one vector has left its code in this loop.
            if scalar.is_innermost() {
                let mut plan = self.reusing(graph, &scalar.clone().into(), true, nest.source);
                plan.notes.extend(notes.clone());
                best.consider(plan);
            }
            let is_short = best.cost < LONG_BODY * nest.likely_trips(graph);
            if !self.is_frugal && (!scalar.is_innermost() || is_short) {
                self.jam(graph, nest, &scalar, notes, &mut best);
            }
        }
        if elaborate
            && self.target.has_short_vectors
            && !self.is_frugal
            && let Some(jammed) = jam_to_segments(graph, nest)
        {
            let plan =
                self.each_loop(graph, &jammed, |graph, rows| self.frugal().nest(graph, &rows));
            best.consider(plan.noting(nest.source, TRANSPOSED));
        }
        // The rows round a scheduled loop may still be jammed, and collapsed to leave fewer over.
        if scheduled && !self.reuses_in_registers() {
            return best;
        }
        if let Ok(plan) = vectorized {
            let bets = bets_on_long_reduction(graph, nest, &best.block);
            // Lanes that cross rows are idle if those are few, which is as likely.
            let crosses_rows =
                bets && self.target.has_short_vectors && unroll_to_segments(graph, nest).is_some();
            let is_safer = bets && !crosses_rows;
            if !crosses_rows && plan.cost < best.cost * if is_safer { BET_MARGIN } else { MARGIN } {
                best = if is_safer { few_long_sums(graph, self, nest, best, plan) } else { plan };
            }
        }
        if !elaborate {
            return best;
        }
        if let Some(flat) = collapse(graph, nest).filter(|flat| flat.is_scheduled() == scheduled) {
            let plan = self.nest(graph, &flat);
            if plan.changes_loops() && plan.cost < best.cost {
                best = plan.noting(nest.source, COLLAPSED);
            }
        }
        if scheduled {
            return best;
        }
        if !self.target.has_short_vectors
            && let Some(groups) = group_short_rows(graph, self.target, nest)
        {
            let plan = self.children(graph, &groups);
            if plan.changes_loops() {
                best.consider(
                    plan.noting(nest.source, "has several of its short rows in each vector"),
                );
            }
        }
        if self.reuses_in_registers()
            && !self.is_frugal
            && let Some(strips) = interchange(graph, nest)
            && let Ok(plan) = self.vectorized(graph, &strips)
        {
            let carries = plan.block.loops().iter().any(|rows| !rows.inits.is_empty())
                || has_windows(graph, self.target, &strips);
            if plan.cost < best.cost * if carries { CARRYING_STRIP_MARGIN } else { STRIP_MARGIN } {
                best = plan.noting(nest.source, "moved inside, to walk down strips of columns");
            }
        }
        if self.reuses_in_registers()
            && !self.is_frugal
            && let Some(strips) = tables_first(graph, nest)
            && let Ok(plan) = self.widened(graph, &strips)
            && plan.cost < best.cost * TABLE_STRIP_MARGIN
        {
            best = plan.noting(nest.source, "moved inside, so that tables stay in registers");
        }
        if self.target.has_short_vectors { best } else { short_spans(graph, self, nest, best) }
    }

    /// Whether vector code has what the scheduler does not price: gathers, or loops that end on data.
    fn is_doubtful(&self, graph: &Graph, block: &Block) -> bool {
        let gathers =
            |(access, _): &(&Access, bool)| access.spread.is_some_and(|it| it.offsets.is_some());
        self.target.is_out_of_order && block.accesses().iter().any(gathers)
            || block.loops().iter().any(|inner| inner.is_open(graph))
    }

    /// Tries `planned`, which is `nest` with its children planned, with several rows at a time.
    fn jam(
        &self,
        graph: &mut Graph,
        nest: &Loop,
        planned: &Loop,
        notes: Vec<Note>,
        best: &mut Plan,
    ) {
        let independent = Dependences::of(graph, nest).in_any_order(graph).iterations;
        let (most, size) = (nest.most_trips(graph).unwrap_or(i64::MAX), planned.body.size(graph));
        for rows in [2, 4, 8] {
            if rows <= independent.min(most)
                && rows as usize * size < ELABORATE_SIZE
                && let Some(jammed) = unroll_and_jam(graph, planned, rows)
            {
                let shared = forward(graph, &jammed);
                // Rows that share no load or reduction gain nothing from each other.
                if shared.accesses().len() == jammed.accesses().len()
                    && !reduces_lanes(graph, &jammed)
                {
                    return;
                }
                let plan = self.priced(graph, prune(graph, &shared), notes.clone());
                best.consider(plan.noting(nest.source, format!("unrolled and jammed by {rows}")));
            }
        }
    }

    /// The best plan in which the iterations of `nest` are the lanes.
    fn vectorized(&self, graph: &mut Graph, nest: &Loop) -> Result<Plan, Refusal> {
        let mut best = self.widened(graph, nest);
        if matches!(best, Err(Refusal::Dependence))
            && let Some((mut block, carrying)) = carry_stored(graph, nest).or_else(|| {
                let straight = speculate_loads(graph, nest);
                carry_stored(graph, &straight)
            })
            && let Ok(plan) = self.widened(graph, &carrying)
        {
            block.yields = block.append(plan.block)[..nest.inits.len()].to_vec();
            let (mut guarded, entered) = (Block::default(), nest.is_entered(graph));
            guarded.yields =
                guarded.branch(graph, entered, block, Block::yielding(nest.inits.clone()));
            best = Ok(self.priced(graph, guarded, plan.notes));
        }
        if self.reuses_in_registers()
            && let (Ok(best), Some(phased)) = (&mut best, unroll_phases(graph, nest))
            && let Ok(plan) = self.widened(graph, &phased)
        {
            best.consider(plan);
        }
        if self.target.has_short_vectors
            && let (Ok(best), Some(unrolled)) = (&mut best, unroll_to_segments(graph, nest))
            && let Ok(plan) =
                (Planner { most_lanes: TRANSPOSED_ROWS, ..*self }).widened(graph, &unrolled)
        {
            best.consider(plan.noting(nest.source, TRANSPOSED));
        }
        let mut loops = nest.body.loops().len();
        // The taps of an unrolled filter have known alignments, which can pay for a longer body.
        let limits: &[i64] =
            if self.target.has_cheap_unaligned_access() { &[4, 16] } else { &[4, 9, 64] };
        for &most_trips in limits {
            if loops == 0 || nest.body.size(graph) > ELABORATE_SIZE {
                break;
            }
            let body = unroll_small_loops(graph, &nest.body, most_trips, self.copies);
            if body.loops().len() == std::mem::replace(&mut loops, body.loops().len()) {
                continue;
            }
            let promote = Promote { reads: false, in_marked_loop: nest.marks.vectorize.is_some() };
            let unrolled = Loop { body: tidy(graph, &body, promote), ..nest.clone() };
            match (&mut best, self.widened(graph, &unrolled)) {
                (Ok(best), Ok(plan)) => best.consider(plan),
                (Err(_), plan) => best = plan,
                (Ok(_), Err(_)) => {}
            }
        }
        best
    }

    fn widened(&self, graph: &mut Graph, nest: &Loop) -> Result<Plan, Refusal> {
        let lanes = self.lanes(graph, nest)?;
        let target = self.target;
        let mut block = widen(graph, target, nest, lanes)?;
        if !target.has_lane_moves {
            block = gathers_to_shuffles(graph, &block);
        }
        let promote = Promote { reads: true, in_marked_loop: nest.marks.vectorize.is_some() };
        let carries = self.reuses_in_registers() || !nest.is_innermost();
        let finish = |graph: &mut Graph, block: &Block| {
            let block = tidy(graph, block, promote);
            let block = settle_loads(graph, target, &block);
            self.reusing(graph, &block, carries, nest.source)
        };
        let mut best = finish(graph, &block);
        for factor in
            [2, 4].into_iter().filter(|_| self.reuses_in_registers() && depth(&nest.body) > 1)
        {
            let Some(jammed) = jam_searches(graph, &block, factor) else { break };
            best.consider(
                finish(graph, &jammed).noting(
                    nest.source,
                    format!("tries {factor} candidates of its search at a time"),
                ),
            );
        }
        let mut best = best.noting(nest.source, format!("vectorized with {lanes} lanes"));
        best.notes[0].vectors =
            Some((nest.trips(graph), lanes)).filter(|_| !nest.marks.is_leftover());
        Ok(best)
    }

    /// Vector code with invariant loads moved out of its loops, and vectors carried if that pays.
    fn reusing(&self, graph: &mut Graph, block: &Block, carries: bool, source: Source) -> Plan {
        let mut block = tidy(graph, block, Promote { reads: true, in_marked_loop: false });
        if self.target.packed_operand_bytes > 0 {
            block = unroll_dot_products(graph, &block, self.target.packed_operand_bytes as i64);
        }
        let mut best = self.priced(graph, block, Vec::new());
        if !carries
            || best
                .block
                .loops()
                .iter()
                .any(|nest| nest.is_innermost() && nest.body.size(graph) > ELABORATE_SIZE)
        {
            return best;
        }
        let slid = [false, true].map(|by_columns| slide_results(graph, &best.block, by_columns));
        for variant in [Some(best.block.clone())].into_iter().chain(slid).flatten() {
            if let (carrying, count @ 1..) = carry_vectors(graph, &variant) {
                let carrying = forward(graph, &carrying);
                let plan = self.priced(graph, prune(graph, &carrying), Vec::new());
                let plural = if count == 1 { "" } else { "s" };
                best.consider(
                    plan.noting(
                        source,
                        format!("carries {count} vector{plural} between iterations"),
                    ),
                );
            }
        }
        best
    }

    fn lanes(&self, graph: &mut Graph, nest: &Loop) -> Result<u32, Refusal> {
        let target = self.target;
        let (narrow, wide) = natural_lanes(graph, target, nest);
        let carries =
            !nest.inits.is_empty() || nest.body.loops().iter().any(|inner| !inner.inits.is_empty());
        let functions =
            if nest.body.size(graph) < WIDE_BODY { count_functions(graph, nest) } else { 0 };
        let (mut lanes, fewest) = match nest.marks.vectorize {
            Some(lanes) if lanes > 1 => (lanes, lanes.min(wide)),
            Some(1) => return Err(Refusal::Unprofitable),
            _ if target.is_out_of_order && updates_few_scalars(graph, nest) => {
                return Err(Refusal::Unprofitable);
            }
            // A second vector fills the packets in which the first waits for the row above.
            _ if !target.is_out_of_order && has_recursive_rows(graph, nest) => (2 * narrow, narrow),
            _ if !target.has_short_vectors && wants_byte_lanes(graph, nest) => {
                (target.lanes(8) as u32, narrow.min(target.lanes(32) as u32))
            }
            // Fewer lanes would leave part of a register idle, and need masks.
            _ if !target.has_short_vectors => (narrow, narrow.min(target.lanes(32) as u32)),
            // A longer vector would take more steps, and the chain from one to the next is short.
            _ if has_scan(graph, nest) => (wide, 2),
            // Four registers hide the latency of an accumulation, and that of a math function's long
            // chain, whose end the core cannot see.
            _ if carries || (1..=FEW_FUNCTIONS).contains(&functions) => (4 * wide, 2),
            _ if functions > 0 => (narrow.clamp(2 * wide, 4 * wide), 2),
            _ => (narrow.min(4 * wide), 2),
        };
        if nest.marks.vectorize.is_none_or(|lanes| lanes == 0) {
            lanes = lanes.min(self.most_lanes);
        }
        let limit = Dependences::of(graph, nest).in_lockstep(graph);
        let trips = nest.most_trips(graph).unwrap_or(i64::MAX);
        while lanes / 2 >= fewest
            && (i64::from(lanes) > limit.iterations || i64::from(lanes / 2) >= trips)
        {
            lanes /= 2;
        }
        // A load that straddles two recent stores waits until they have reached the cache.
        let straddles = limit.iterations % i64::from(lanes) != 0
            && limit.iterations < trips.min(RECENT_STORES * i64::from(lanes));
        match i64::from(lanes).min(trips) <= limit.iterations {
            true if straddles
                && target.is_out_of_order
                && lanes <= 4
                && nest.marks.vectorize.is_none() =>
            {
                Err(Refusal::Unprofitable)
            }
            true => Ok(lanes),
            false if limit.by_aliasing => Err(Refusal::Aliasing),
            false => Err(Refusal::Dependence),
        }
    }
}

/// Whether `planned` has put in the lanes a reduction, inside `nest`, whose length is not known.
fn bets_on_long_reduction(graph: &Graph, nest: &Loop, planned: &Block) -> bool {
    let is_unknown = |inner: &&Loop| {
        !inner.inits.is_empty() && inner.constant_trips(graph).is_none() && !inner.is_open(graph)
    };
    nest.body.loops().iter().any(is_unknown) && reduces_lanes(graph, planned)
}

/// Whether an iteration of the only inner loop reads what an earlier one stored elsewhere.
fn has_recursive_rows(graph: &mut Graph, nest: &Loop) -> bool {
    let [rows] = nest.body.loops()[..] else { return false };
    let moves = |(access, _): (&Access, bool)| {
        access.subscripts.iter().any(|&id| graph.linear(id).factor(rows.induction) != 0)
    };
    rows.body.accesses().into_iter().filter(|(_, stores)| *stores).all(moves)
        && Dependences::of(graph, rows).in_any_order(graph).iterations <= 2
}

/// Whether the loop is a short fill or recurrence, on local arrays that LLVM will keep in registers once
/// it has unrolled it. One vector access would make it keep them in a vector.
fn updates_few_scalars(graph: &mut Graph, nest: &Loop) -> bool {
    let mut stored =
        nest.body.accesses().into_iter().filter(|it| it.1).map(|it| it.0.memory).peekable();
    nest.constant_trips(graph).is_some_and(|trips| trips <= 4)
        && nest.is_innermost()
        && (!nest.inits.is_empty() || nest.body.accesses().iter().all(|it| it.1))
        && stored.peek().is_some()
        && stored.all(|memory| {
            let count = graph.element_count(memory).and_then(|count| graph.as_int(count));
            graph.memory(memory).local && count.is_some_and(|count| count <= FEW_SCALARS)
        })
}

fn count_functions(graph: &Graph, nest: &Loop) -> usize {
    let is_slow = |&id: &Id| matches!(graph.as_op(id), Some((Opcode::Foreign(op), _)) if op.slow);
    graph.postorder(&nest.body.roots(), |_| false).into_iter().filter(is_slow).count()
}

/// How many loops deep the block is.
fn depth(block: &Block) -> usize {
    let below = |stmt: &Stmt| stmt.blocks().into_iter().map(depth).max().unwrap_or(0);
    block
        .stmts
        .iter()
        .map(|stmt| below(stmt) + usize::from(stmt.as_loop().is_some()))
        .max()
        .unwrap_or(0)
}
