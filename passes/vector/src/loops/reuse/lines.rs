//! Chooses how each contiguous vector load reads memory.
//!
//! Where unaligned access is dear, a load whose misalignment is known becomes loads of the aligned
//! lines that hold its live lanes, and a shuffle for each register. Neighbouring loads then share
//! lines. On any target, a partial load loses its mask if whole registers inside the buffer can
//! stand in for it.

use std::collections::HashSet;

use polyhex_target::Target;

use crate::loops::model::{Access, Block, Graph, Id, MemoryId, Opcode, Rewriter, Spread, Stmt};

pub fn settle_loads(graph: &mut Graph, target: &Target, block: &Block) -> Block {
    let line_bytes = target.vector_bytes as i64;
    let loads =
        block.accesses().into_iter().filter(|(access, stores)| !stores && access.spread.is_some());
    let misaligned = loads.filter(|(access, _)| graph.misalignment(access, line_bytes) != Some(0));
    let sliding = misaligned.map(|(access, _)| access.memory).collect();
    Settler { target, sliding, rewriter: Rewriter::default() }.block(graph, block)
}

struct Settler<'a> {
    target: &'a Target,
    /// The memories with a misaligned load, whose aligned loads are cut into lines too.
    sliding: HashSet<MemoryId>,
    rewriter: Rewriter,
}

impl Settler<'_> {
    fn block(&mut self, graph: &mut Graph, block: &Block) -> Block {
        let mut out = Block::default();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Load { result, access } => {
                    let access = self.rewriter.access(graph, access);
                    graph.source = access.source;
                    let settled = self.load(graph, &access, &mut out);
                    self.rewriter.bind(*result, settled.unwrap_or_else(|| out.load(graph, access)));
                }
                Stmt::For(nest) => {
                    let mut copy = self.rewriter.header(graph, nest);
                    copy.body = self.block(graph, &nest.body);
                    out.push_loop(copy);
                }
                Stmt::If(branch) => {
                    let condition = self.rewriter.value(graph, branch.condition);
                    let (then, otherwise) =
                        (self.block(graph, &branch.then), self.block(graph, &branch.otherwise));
                    let results = out.branch(graph, condition, then, otherwise);
                    self.rewriter.bind_all(&branch.results, &results);
                }
                _ => self.rewriter.stmt(graph, stmt, &mut out),
            }
        }
        out.yields = self.rewriter.values(graph, &block.yields);
        out
    }

    fn load(&self, graph: &mut Graph, access: &Access, out: &mut Block) -> Option<Id> {
        let spread =
            access.spread.filter(|spread| spread.mask.is_none() && spread.offsets.is_none())?;
        let (line_bytes, element) =
            (self.target.vector_bytes as i64, graph.element_bytes(access.memory));
        let (line, lanes) = (line_bytes / element, i64::from(spread.lanes));
        let whole = spread.is_whole(graph);
        let known = graph
            .misalignment(access, line_bytes)
            .filter(|_| !self.target.has_cheap_unaligned_access());
        if let Some(bytes) = known.filter(|_| graph.memory(access.memory).dense) {
            let plain = whole && lanes % line == 0 && !self.sliding.contains(&access.memory);
            return (!plain).then(|| from_lines(graph, access, spread, line, bytes / element, out));
        }
        if whole {
            return None;
        }
        if graph.in_bounds(access, lanes) {
            return Some(load_whole(graph, access, 0, lanes, out));
        }
        let masks = self.target.has_masked_access(element as u32 * 8);
        let (start, end) = spread.live.as_constant(graph)?;
        (!masks || end - start > lanes / 2)
            .then(|| from_pieces(graph, access, (start, end), line.min(lanes), out))?
    }
}

fn load_whole(graph: &mut Graph, access: &Access, from: i64, lanes: i64, out: &mut Block) -> Id {
    let (from, spread) = (graph.index(from), Some(Spread::whole(graph, lanes as u32)));
    let moved = Access { spread, ..access.moved(graph, from) };
    out.load(graph, moved)
}

/// The load from lines of `line` elements, in the first of which it starts at `skew`.
fn from_lines(
    graph: &mut Graph,
    access: &Access,
    spread: Spread,
    line: i64,
    skew: i64,
    out: &mut Block,
) -> Id {
    let lanes = i64::from(spread.lanes);
    let [first, last] = [(spread.live.start, 0), (spread.live.end, -1)].map(|(lane, by)| {
        let position = graph.offset(lane, skew + by);
        graph.floor_div(position, line)
    });
    let count = (skew + lanes - 1) / line + 1;
    let whole = Some(Spread::whole(graph, line as u32));
    let lines: Vec<Id> = (0..count)
        .map(|number| {
            // A line without a live lane may lie outside the buffer, so the nearest with one stands in.
            let mut used = graph.index(number);
            if number > 0 {
                used = graph.binary(Opcode::MIN, used, last);
            }
            if number < count - 1 && graph.as_int(first) != Some(0) {
                used = graph.binary(Opcode::MAX, used, first);
            }
            let by = graph.affine(used, line, -skew);
            let moved = Access { spread: whole, ..access.moved(graph, by) };
            out.load(graph, moved)
        })
        .collect();
    let registers: Vec<Id> = (0..lanes)
        .step_by(line as usize)
        .enumerate()
        .map(|(number, at)| {
            let end = skew + line.min(lanes - at);
            graph.shuffle(lines[number], lines[number + usize::from(end > line)], skew..end)
        })
        .collect();
    graph.concat(&registers)
}

/// The load from pieces of `piece` elements, each moved until it surely lies in the buffer.
fn from_pieces(
    graph: &mut Graph,
    access: &Access,
    (start, end): (i64, i64),
    piece: i64,
    out: &mut Block,
) -> Option<Id> {
    let lanes = i64::from(access.lanes());
    let earliest = graph.index(end - piece);
    let earliest = access.moved(graph, earliest);
    if lanes % piece != 0 || end - start < piece && !graph.in_bounds(&earliest, piece) {
        return None;
    }
    let pieces: Vec<Id> = (0..lanes)
        .step_by(piece as usize)
        .map(|at| {
            let from = at.max(start).min(end - piece);
            let loaded = load_whole(graph, access, from, piece, out);
            graph.shuffle(
                loaded,
                loaded,
                (at..at + piece).map(|lane| (lane - from).rem_euclid(piece)),
            )
        })
        .collect();
    Some(graph.concat(&pieces))
}
