//! Estimates the time of a block, in packets on Hexagon and cycles elsewhere. The figures only have
//! to rank the plans for one nest.

use std::collections::HashMap;

use polyhex_target::{Options, Target};

use super::model::{Access, Block, Graph, Id, Loop, Node, Opcode, Stmt};

/// The iterations assumed of a loop whose bounds are unknown.
const USUAL_TRIPS: i64 = 512;
/// So many operations cost as much in code size as a doubling of the time.
const SIZE_SCALE: f64 = 5000.0;
/// The registers that a loop's body needs beside those that it carries.
const WORKING_REGISTERS: f64 = 8.0;

pub fn cost(graph: &mut Graph, options: &Options, block: &Block) -> f64 {
    let mut meter = Meter {
        options,
        target: &options.target,
        depths: HashMap::new(),
        totals: vec![0.0],
        reductions: 0,
    };
    meter.block(graph, block);
    meter.totals[0] * (1.0 + block.size(graph) as f64 / SIZE_SCALE)
}

struct Meter<'a> {
    options: &'a Options,
    target: &'a Target,
    /// The number of loops that each value met so far changes in.
    depths: HashMap<Id, usize>,
    /// The cost of one iteration of each open loop.
    totals: Vec<f64>,
    /// The reductions across lanes since a loop last began or ended.
    reductions: usize,
}

/// Whether `block` reduces a vector to a scalar. On HVX, several such share most of their steps.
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
    fn charge(&mut self, amount: f64) {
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
            self.totals[depth] += self.node(graph, id);
            self.reductions += usize::from(is_reduction(graph, id));
        }
    }

    fn block(&mut self, graph: &mut Graph, block: &Block) {
        for stmt in &block.stmts {
            self.values(graph, &stmt.operands());
            let own = match stmt {
                Stmt::Load { access, .. } => self.access(graph, access, false),
                Stmt::Store { access, .. } => self.access(graph, access, true),
                Stmt::Divide { result, opcode, .. } => {
                    let (ty, lanes) =
                        (graph.ty(*result), f64::from(graph.ty(*result).lanes.max(1)));
                    // `--hvx-select` divides words by long division, a register at a time.
                    let is_selected = self.target.is_hexagon()
                        && graph.bits(ty) <= 32
                        && matches!(
                            opcode,
                            Opcode::DivS | Opcode::DivU | Opcode::RemS | Opcode::RemU
                        );
                    if is_selected && lanes >= 16.0 { 2.0 * lanes } else { 15.0 * lanes }
                }
                Stmt::For(nest) => self.nest(graph, nest),
                Stmt::If(branch) => {
                    let innermost = self.totals.len() - 1;
                    let before = self.totals[innermost];
                    self.block(graph, &branch.then);
                    let then = self.totals[innermost] - before;
                    self.block(graph, &branch.otherwise);
                    let otherwise = self.totals[innermost] - before - then;
                    2.0 - then.min(otherwise)
                }
            };
            self.charge(own);
            self.define(stmt.results());
        }
        self.values(graph, &block.yields);
    }

    fn nest(&mut self, graph: &mut Graph, nest: &Loop) -> f64 {
        let vector_lanes =
            nest.body.accesses().iter().map(|(access, _)| access.lanes()).max().unwrap_or(0);
        let trips = match (nest.constant_trips(graph), nest.most_trips(graph)) {
            (Some(trips), _) => trips as f64,
            _ if let Some(usual) = nest.marks.usual_trips => f64::from(usual),
            (None, Some(most)) if most < USUAL_TRIPS => most as f64 * 0.6,
            _ if vector_lanes > 0 => USUAL_TRIPS as f64 / nest.step as f64,
            _ => USUAL_TRIPS as f64,
        };
        self.totals.push(0.0);
        self.define(&[nest.counter]);
        self.define(&nest.arguments);
        self.reductions = 0;
        self.block(graph, &nest.body);
        self.reductions = 0;
        let invariant = self.invariant_registers(graph, nest);
        let work = self.totals.pop().unwrap_or(0.0);

        let held: f64 = nest.arguments.iter().map(|&id| registers(graph, self.target, id)).sum();
        let spare = self.target.vector_registers as f64 - WORKING_REGISTERS - held;
        // An invariant that does not fit is loaded again; a carried value is stored too.
        let spills = 2.0 * (-spare).max(0.0) + 0.6 * (invariant - spare.max(0.0)).max(0.0);
        let latency =
            if nest.arguments.iter().any(|&id| graph.ty(id).is_float()) { 4.0 } else { 1.0 };
        let misses = if self.target.is_hexagon() { 0.0 } else { self.new_cache_lines(graph, nest) };
        // LLVM unrolls a few scalar iterations in full.
        if vector_lanes == 0
            && nest.is_innermost()
            && nest.constant_trips(graph).is_some_and(|trips| trips <= 4)
        {
            return trips * (work + 3.0 * misses).max(latency);
        }
        4.0 + trips * (work + 0.2 + spills + 3.0 * misses).max(latency)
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
            outer.any(|&id| graph.linear(id).factor(nest.counter) != 0)
        });
        jumps.count() as f64
    }

    fn node(&self, graph: &Graph, id: Id) -> f64 {
        let (opcode, operands) = match graph.node(id) {
            Node::Op(opcode, operands) if !operands.is_empty() => (opcode, operands),
            Node::Linear(_) => return 0.05,
            _ => return 0.0,
        };
        let hexagon = self.target.is_hexagon();
        let all = || operands.iter().copied().chain([id]);
        let lanes = f64::from(all().map(|id| graph.ty(id).lanes).max().unwrap_or(0));
        let weight = match opcode {
            Opcode::Foreign(op) if op.slow => 10.0,
            Opcode::DivS | Opcode::DivU | Opcode::RemS | Opcode::RemU | Opcode::FloorDiv => 3.0,
            &Opcode::MUL | Opcode::Foreign(_) => 1.5,
            _ => 1.0,
        };
        if lanes == 0.0 {
            return 0.4 * weight;
        }
        let has_floats = self.options.fast_math && self.target.hvx_version >= Some(68);
        if hexagon && !has_floats && all().any(|id| graph.ty(id).is_float()) {
            return lanes * (3.0 + weight);
        }
        // `--hvx-select` has only the plain arithmetic of 64-bit lanes.
        if hexagon && matches!(opcode, Opcode::Foreign(_)) && graph.bits(graph.ty(id)) > 32 {
            return lanes * (3.0 + weight);
        }
        let widest = all().map(|id| registers(graph, self.target, id)).fold(0.0, f64::max);
        match opcode {
            Opcode::Shuffle(picks) if picks.iter().zip(0..).all(|(&from, to)| from == to) => 0.0,
            Opcode::Shuffle(picks) if picks.windows(2).all(|pair| pair[1] == pair[0] + 1) => 0.4,
            Opcode::Shuffle(_) => 0.6 * widest,
            Opcode::Reduce(_) if hexagon && self.reductions > 0 => widest + 2.0,
            Opcode::Reduce(_) => widest + if hexagon { 14.0 } else { 6.0 },
            Opcode::Extract => {
                if hexagon {
                    10.0
                } else {
                    2.0
                }
            }
            _ => 0.3 * weight * widest,
        }
    }

    fn access(&self, graph: &mut Graph, access: &Access, stores: bool) -> f64 {
        let Some(spread) = access.spread else { return 0.6 };
        let (target, lanes) = (self.target, f64::from(spread.lanes));
        let bytes = graph.element_bytes(access.memory);
        let registers = (lanes * bytes as f64 / target.vector_bytes as f64).ceil();
        if let Some(offsets) = spread.offsets {
            let range = graph.facts(offsets);
            let entries = range.max.saturating_sub(range.min).saturating_add(1);
            let native = bytes >= 4 && if stores { target.has_scatter } else { target.has_gather };
            return match target.is_hexagon() {
                true if !stores && bytes <= 2 && entries <= 256 => {
                    1.0 + registers * entries as f64 / 32.0
                }
                true => 4.0 * lanes,
                false if native => lanes * if stores { 1.2 } else { 0.7 },
                false => lanes * if spread.is_whole(graph) { 1.6 } else { 4.0 },
            };
        }
        let aligned = graph.misalignment(access, target.vector_bytes as i64) == Some(0);
        let each = match (target.is_hexagon(), spread.is_whole(graph)) {
            (true, true) => {
                if aligned {
                    0.5
                } else {
                    1.2
                }
            }
            (true, false) if spread.mask.is_some() && !stores => 12.0,
            (true, false) => {
                if aligned {
                    1.0
                } else {
                    3.0
                }
            }
            (false, true) => 0.7,
            (false, false) if target.has_masked_access(bytes as u32 * 8) => 1.2,
            (false, false) => return 3.0 * lanes,
        };
        each * registers
    }
}
