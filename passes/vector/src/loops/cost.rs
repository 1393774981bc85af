//! Estimates the time of a block, from the target's [`Costs`].

use std::collections::HashMap;

use polyhex_target::{AccessCost, Cost, Costs, Masking, Target};

use super::model::{Access, Block, Graph, Id, Loop, Node, Opcode, Stmt};

/// So many operations cost as much in code size as a doubling of the time.
const SIZE_SCALE: f64 = 5000.0;
/// The operations that find the lines of one register whose live lanes are known only at run time.
const MASKED_SIZE: f64 = 12.0;
/// The registers that a loop's body needs beside those that it carries.
const WORKING_REGISTERS: f64 = 8.0;
/// A table in registers takes one lookup for each so many entries.
const ENTRIES_PER_LOOKUP: f64 = 32.0;
/// A lane that the vector unit cannot handle leaves its register and returns, or has its own branch.
const SCALARIZED_LANE: Cost = Cost::cycles(3.0);
/// A loop that ends on data runs so many times as long for a vector as for an average lane.
const SLOWEST_LANE: f64 = 1.5;
/// No iteration takes less, and neither does a lookup or a step of scalarized code.
const CYCLE: Cost = Cost::cycles(1.0);

pub fn cost(graph: &mut Graph, target: &Target, block: &Block) -> Cost {
    let (costs, totals) = (target.costs, vec![Cost::ZERO]);
    let mut meter = Meter { target, costs, depths: HashMap::new(), totals, reductions: 0 };
    meter.block(graph, block);
    let partial = block
        .accesses()
        .into_iter()
        .map(|it| it.0)
        .filter(|it| it.spread.is_some_and(|it| it.live.as_constant(graph).is_none()));
    let bytes: i64 = partial.map(|it| i64::from(it.lanes()) * graph.element_bytes(it.memory)).sum();
    let masking = if target.masking == Masking::Lines {
        MASKED_SIZE * bytes as f64 / target.vector_bytes as f64
    } else {
        0.0
    };
    meter.totals[0] * (1.0 + (block.size(graph) as f64 + masking) / SIZE_SCALE)
}

struct Meter<'a> {
    target: &'a Target,
    costs: &'a Costs,
    /// The number of loops that each value met so far changes in.
    depths: HashMap<Id, usize>,
    /// The cost of one iteration of each open loop.
    totals: Vec<Cost>,
    /// The reductions across lanes since a loop last began or ended.
    reductions: usize,
}

/// Whether `block` reduces a vector to a scalar. Several such may share most of their steps.
pub fn reduces_lanes(graph: &Graph, block: &Block) -> bool {
    graph.postorder(&block.roots(), |_| false).into_iter().any(|id| is_reduction(graph, id))
}

fn is_reduction(graph: &Graph, id: Id) -> bool {
    matches!(graph.as_op(id), Some((Opcode::Reduce(_), _)))
}

/// The registers that a vector takes once its integers are as narrow as their range allows.
pub fn registers(graph: &Graph, target: &Target, id: Id) -> f64 {
    let ty = graph.ty(id);
    let bytes = graph.bits(ty).div_ceil(8);
    let bytes = if ty.is_float() { bytes } else { bytes.min(graph.facts(id).bytes()) };
    f64::from((ty.lanes * bytes).div_ceil(target.vector_bytes as u32))
}

impl Meter<'_> {
    fn charge(&mut self, amount: Cost) {
        let innermost = self.totals.len() - 1;
        self.totals[innermost] += amount;
    }

    fn define(&mut self, variables: &[Id]) {
        let depth = self.totals.len() - 1;
        self.depths.extend(variables.iter().map(|&id| (id, depth)));
    }

    fn values(&mut self, graph: &Graph, roots: &[Id]) {
        for id in graph.postorder(roots, |id| self.depths.contains_key(&id)) {
            let depth =
                graph.operands(id).iter().map(|operand| self.depths[operand]).max().unwrap_or(0);
            self.depths.insert(id, depth);
            let cost = self.node(graph, id);
            self.totals[depth] += cost;
            self.reductions += usize::from(is_reduction(graph, id));
        }
    }

    fn block(&mut self, graph: &mut Graph, block: &Block) {
        for stmt in &block.stmts {
            self.values(graph, &stmt.operands());
            let own = match stmt {
                Stmt::Load { access, .. } => self.access(graph, access, false),
                Stmt::Store { access, .. } => self.access(graph, access, true),
                Stmt::Divide { result, opcode, .. } => self.division(graph, *result, opcode),
                Stmt::For(nest) => self.nest(graph, nest),
                Stmt::If(branch) => {
                    let innermost = self.totals.len() - 1;
                    let before = self.totals[innermost];
                    self.block(graph, &branch.then);
                    let then = self.totals[innermost] - before;
                    self.block(graph, &branch.otherwise);
                    let otherwise = self.totals[innermost] - before - then;
                    self.costs.branch - then.min(otherwise)
                }
            };
            self.charge(own);
            self.define(stmt.results());
        }
        self.values(graph, &block.yields);
    }

    fn division(&self, graph: &Graph, result: Id, opcode: &Opcode) -> Cost {
        let ty = graph.ty(result);
        let is_plain = matches!(opcode, Opcode::DivS | Opcode::DivU | Opcode::RemS | Opcode::RemU);
        let in_vectors =
            self.costs.lane_division.filter(|_| is_plain && graph.bits(ty) <= 32 && ty.lanes >= 16);
        in_vectors.unwrap_or(self.costs.scalar_division) * f64::from(ty.lanes.max(1))
    }

    fn nest(&mut self, graph: &mut Graph, nest: &Loop) -> Cost {
        let vector_lanes =
            nest.body.accesses().iter().map(|(access, _)| access.lanes()).max().unwrap_or(0);
        let waits = nest.is_open(graph) && nest.inits.iter().any(|&id| graph.ty(id).is_vector());
        let trips = nest.likely_trips(graph) * if waits { SLOWEST_LANE } else { 1.0 };
        self.totals.push(Cost::ZERO);
        self.define(&[nest.induction]);
        self.define(&nest.arguments);
        self.reductions = 0;
        self.block(graph, &nest.body);
        self.reductions = 0;
        let invariant = self.invariant_registers(graph, nest);
        let work = self.totals.pop().unwrap_or_default();

        let held: f64 = nest.arguments.iter().map(|&id| registers(graph, self.target, id)).sum();
        let spare = self.target.vector_registers as f64 - WORKING_REGISTERS - held;
        // An invariant that does not fit is loaded again; a carried value is stored too.
        let spills =
            Cost::cycles(2.0 * (-spare).max(0.0) + 0.6 * (invariant - spare.max(0.0)).max(0.0));
        let carries_floats = nest.arguments.iter().any(|&id| graph.ty(id).is_float());
        let latency = if carries_floats { self.costs.float_latency } else { CYCLE };
        let work = work + self.costs.new_cache_line * self.new_cache_lines(graph, nest);
        // LLVM unrolls a few scalar iterations in full.
        if vector_lanes == 0
            && nest.is_innermost()
            && nest.constant_trips(graph).is_some_and(|trips| trips <= 4)
        {
            return work.max(latency) * trips;
        }
        self.costs.loop_entry + (work + self.costs.loop_iteration + spills).max(latency) * trips
    }

    /// The registers that an innermost loop's vectors from outside take.
    fn invariant_registers(&self, graph: &Graph, nest: &Loop) -> f64 {
        if !nest.is_innermost() {
            return 0.0;
        }
        let outer =
            |id: Id| self.depths.get(&id).is_some_and(|&depth| depth + 1 < self.totals.len());
        let loaded = graph
            .postorder(&nest.body.roots(), |_| false)
            .into_iter()
            .filter(|&id| outer(id) && graph.ty(id).is_vector() && graph.as_variable(id).is_some());
        loaded.map(|id| registers(graph, self.target, id)).sum()
    }

    /// The accesses of the body that jump to a distant address in each iteration.
    fn new_cache_lines(&self, graph: &mut Graph, nest: &Loop) -> f64 {
        let jumps = nest.body.stmts.iter().filter_map(Stmt::access).filter(|(access, _)| {
            let mut outer = access.subscripts.iter().rev().skip(1);
            outer.any(|&id| graph.linear(id).factor(nest.induction) != 0)
        });
        jumps.count() as f64
    }

    fn node(&self, graph: &Graph, id: Id) -> Cost {
        let (target, costs) = (self.target, self.costs);
        let (opcode, operands) = match graph.node(id) {
            Node::Op(Opcode::GoesOn, _) if graph.ty(id).is_vector() => return costs.extract,
            Node::Op(opcode, operands) if !operands.is_empty() => (opcode, operands),
            Node::Linear(_) => return costs.address,
            _ => return Cost::ZERO,
        };
        let all = || operands.iter().copied().chain([id]);
        let lanes = f64::from(all().map(|id| graph.ty(id).lanes).max().unwrap_or(0));
        // As a multiple of an addition.
        let weight = match opcode {
            Opcode::Foreign(op) if op.slow => 10.0,
            Opcode::DivS | Opcode::DivU | Opcode::RemS | Opcode::RemU | Opcode::FloorDiv => 3.0,
            &Opcode::MUL | Opcode::Foreign(_) => 1.5,
            _ => 1.0,
        };
        if let Opcode::Foreign(super::model::Foreign { steps: Some(steps), .. }) = opcode {
            let widest = all().map(|id| registers(graph, target, id)).fold(0.0, f64::max);
            return steps.cost(costs, lanes, widest);
        }
        if lanes == 0.0 {
            return costs.scalar_op * weight;
        }
        // Only plain arithmetic is done in two lanes for each integer.
        let is_too_wide = matches!(opcode, Opcode::Foreign(_))
            && target.integer_lane_bits.iter().all(|&bits| bits < graph.bits(graph.ty(id)));
        if is_too_wide {
            return (SCALARIZED_LANE + CYCLE * weight) * lanes;
        }
        let widest = all().map(|id| registers(graph, target, id)).fold(0.0, f64::max);
        match opcode {
            Opcode::Shuffle(picks) if picks.iter().zip(0..).all(|(&from, to)| from == to) => {
                Cost::ZERO
            }
            // A run of lanes is one permute at most, and none if it is whole registers.
            Opcode::Shuffle(picks) if picks.windows(2).all(|pair| pair[1] == pair[0] + 1) => {
                costs.permute * (2.0 / 3.0)
            }
            Opcode::Shuffle(_) => costs.permute * widest,
            // Each step also converts its qfloats, and reductions share none.
            Opcode::Reduce(combiner)
                if combiner.is_float() && target.float_lane_bits.is_empty() =>
            {
                CYCLE * widest + costs.reduction * 2.0
            }
            Opcode::Reduce(_) if self.reductions > 0 => CYCLE * widest + costs.further_reduction,
            Opcode::Reduce(_) => CYCLE * widest + costs.reduction,
            Opcode::Extract => costs.extract,
            _ => costs.vector_op * weight * widest,
        }
    }

    fn access(&self, graph: &mut Graph, access: &Access, stores: bool) -> Cost {
        let (target, costs) = (self.target, self.costs);
        let Some(spread) = access.spread else { return costs.scalar_access };
        let (lanes, bytes) = (f64::from(spread.lanes), graph.element_bytes(access.memory));
        let registers = (lanes * bytes as f64 / target.vector_bytes as f64).ceil();
        if let Some(offsets) = spread.offsets {
            let entries = graph.reachable_elements(access.memory, offsets);
            let is_flat = graph.memory(access.memory).is_flat() || access.subscripts.len() == 1;
            if !stores
                && is_flat
                && bytes <= 4
                && entries.saturating_mul(bytes) <= target.lookup_bytes
            {
                return CYCLE
                    * (1.0 + registers.max(bytes as f64) * entries as f64 / ENTRIES_PER_LOOKUP);
            }
            let size = graph.element_count(access.memory).and_then(|size| graph.as_int(size));
            if let Some(size) =
                size.filter(|&size| !stores && size <= target.permuted_entries(8 * bytes as u32))
            {
                let pairs = (size * bytes) as f64 / (2 * target.vector_bytes) as f64;
                return (costs.permute + costs.vector_op) * (2.0 * pairs.ceil() * registers);
            }
            let lane = match stores {
                true if bytes >= 4 && target.has_scatter => costs.scattered_lane,
                false if bytes >= 4 && target.has_gather => costs.gathered_lane,
                _ if spread.is_whole(graph) => costs.emulated_lane,
                _ => costs.emulated_masked_lane,
            };
            return lane * lanes;
        }
        let is_aligned = graph.misalignment(access, target.vector_bytes as i64) == Some(0);
        let price = |of: AccessCost| if is_aligned { of.aligned } else { of.unaligned };
        if spread.is_whole(graph) {
            price(costs.whole_access) * registers
        } else if target.masking != Masking::Lines && !target.has_masked_access(bytes as u32 * 8) {
            SCALARIZED_LANE * lanes
        } else if spread.mask.is_some() && !stores {
            costs.masked_load * registers
        } else {
            price(costs.partial_access) * registers
        }
    }
}
