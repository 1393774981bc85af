//! Chooses how each contiguous vector load reads memory.
//!
//! Where unaligned access is dear, a load whose misalignment is known becomes loads of the aligned
//! lines that hold its live lanes, and a shuffle for each register. Neighbouring loads then share
//! lines. On any target, a partial load loses its mask if whole registers inside the buffer can
//! stand in for it.

use std::collections::HashSet;

use polyhex_target::Target;

use crate::loops::model::{Access, Block, Graph, Id, MemoryId, Opcode, Spread, Stmt, map_stmts};

pub fn settle_loads(graph: &mut Graph, target: &Target, block: &Block) -> Block {
    let line_bytes = target.vector_bytes as i64;
    let loads =
        block.accesses().into_iter().filter(|(access, stores)| !stores && access.spread.is_some());
    let misaligned = loads.filter(|(access, _)| graph.misalignment(access, line_bytes) != Some(0));
    let sliding: HashSet<MemoryId> = misaligned.map(|(access, _)| access.memory).collect();
    map_stmts(graph, block, &mut |graph, rewriter, stmt, out| {
        let Stmt::Load { access, .. } = stmt else { return None };
        let access = rewriter.access(graph, access);
        graph.source = access.source;
        let settled = settle(graph, target, &access, sliding.contains(&access.memory), out);
        Some(vec![settled.unwrap_or_else(|| out.load(graph, access))])
    })
}

/// If the memory `is_sliding`, it has a misaligned load, and its aligned loads are cut into lines too.
fn settle(
    graph: &mut Graph,
    target: &Target,
    access: &Access,
    is_sliding: bool,
    out: &mut Block,
) -> Option<Id> {
    let spread =
        access.spread.filter(|spread| spread.mask.is_none() && spread.offsets.is_none())?;
    let (line_bytes, element) = (target.vector_bytes as i64, graph.element_bytes(access.memory));
    let (line, lanes) = (line_bytes / element, i64::from(spread.lanes));
    let whole = spread.is_whole(graph);
    let known =
        graph.misalignment(access, line_bytes).filter(|_| !target.has_cheap_unaligned_access());
    let memory = graph.memory(access.memory);
    if let Some(bytes) = known.filter(|_| memory.is_flat() || memory.alignment >= line_bytes) {
        let plain = whole && lanes % line == 0 && !is_sliding;
        return (!plain).then(|| from_lines(graph, access, spread, line, bytes / element, out));
    }
    if whole {
        return None;
    }
    if graph.in_bounds(access, lanes) {
        return Some(load_whole(graph, access, 0, lanes, out));
    }
    let masks = target.has_masked_access(element as u32 * 8);
    let (start, end) = spread.live.as_constant(graph)?;
    (!masks || end - start > lanes / 2)
        .then(|| from_pieces(graph, access, (start, end), line.min(lanes), out))?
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
