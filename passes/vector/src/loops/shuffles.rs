//! Gathers and scatters of constant, nearby offsets become contiguous accesses and shuffles.

use std::collections::HashMap;

use itertools::Itertools;

use super::model::{
    Access, Block, Combiner, Graph, Id, Linear, Live, MemoryId, Node, Opcode, Spread, Stmt,
    map_stmts,
};

/// A gather may spread over so many times its own length.
const WIDEST_SPREAD: i64 = 4;

/// Replaces each gather or scatter of constant, nearby offsets by a contiguous access.
pub fn gathers_to_shuffles(graph: &mut Graph, block: &Block) -> Block {
    let block = &merge_scatters(graph, block);
    map_stmts(graph, block, &mut |graph, rewriter, stmt, out| {
        let access = rewriter.access(graph, stmt.access()?.0);
        let (window, picks) = window(graph, &access)?;
        if let Stmt::Store { value, .. } = stmt {
            let is_in_order = picks.iter().zip(0..).all(|(&pick, lane)| pick == lane || pick < 0);
            return is_in_order.then(|| {
                out.store(rewriter.value(graph, *value), window);
                Vec::new()
            });
        }
        let wide = out.load(graph, window);
        Some(vec![graph.shuffle(wide, wide, picks)])
    })
}

/// The elements that a gather or scatter of constant offsets touches, from a start without a constant.
struct Footprint {
    memory: MemoryId,
    start: Linear,
    elements: Vec<i64>,
}

impl Footprint {
    fn of(graph: &mut Graph, access: &Access) -> Option<Footprint> {
        let spread = access
            .spread
            .filter(|it| it.is_whole(graph) && graph.memory(access.memory).is_flat())?;
        let mut start = graph.flat_offset(access);
        let first = std::mem::take(&mut start.constant);
        let elements = constant_lanes(graph, spread.offsets?)?
            .into_iter()
            .map(|offset| first.wrapping_add(offset));
        Some(Footprint { memory: access.memory, start, elements: elements.collect() })
    }

    fn is_beside(&self, other: &Footprint) -> bool {
        (self.memory, &self.start) == (other.memory, &other.start)
            && !self.elements.iter().any(|element| other.elements.contains(element))
    }
}

/// Makes plain stores of the scatters that together fill whole vectors, as both halves of a butterfly do.
fn merge_scatters(graph: &mut Graph, block: &Block) -> Block {
    let mut out = Block::yielding(block.yields.clone());
    let mut waiting: Vec<(Id, Access, Footprint)> = Vec::new();
    for stmt in &block.stmts {
        let mut footprint = stmt.access().and_then(|(access, _)| Footprint::of(graph, access));
        let passes = |(_, _, other): &(Id, Access, Footprint)| match (stmt.access(), &footprint) {
            (Some((access, _)), _) if !graph.may_alias(access.memory, other.memory) => true,
            (_, footprint) => footprint.as_ref().is_some_and(|own| own.is_beside(other)),
        };
        if !waiting.iter().all(passes) {
            store_together(graph, std::mem::take(&mut waiting), &mut out);
        }
        let mut stmt = stmt.clone();
        match &mut stmt {
            Stmt::Store { value, access } if let Some(footprint) = footprint.take() => {
                waiting.push((*value, access.clone(), footprint));
                continue;
            }
            Stmt::For(nest) => nest.body = merge_scatters(graph, &nest.body),
            Stmt::If(branch) => branch.then = merge_scatters(graph, &branch.then),
            _ => {}
        }
        out.stmts.push(stmt);
    }
    store_together(graph, waiting, &mut out);
    out
}

/// The scatters touch no element twice, so their order is free.
fn store_together(graph: &mut Graph, scatters: Vec<(Id, Access, Footprint)>, out: &mut Block) {
    for group in scatters
        .into_iter()
        .into_group_map_by(|it| it.2.memory)
        .into_iter()
        .sorted_by_key(|it| it.0)
        .map(|it| it.1)
    {
        let (first, lanes) = (&group[0].1, group[0].2.elements.len());
        let sources = group.iter().enumerate().flat_map(|(store, it)| {
            it.2.elements.iter().enumerate().map(move |(lane, &element)| (element, store, lane))
        });
        let sources = sources.sorted().collect_vec();
        let runs = sources.chunk_by(|a, b| a.0 + 1 == b.0).collect_vec();
        if group.len() < 2
            || runs.iter().any(|run| run.len() % lanes != 0)
            || group.iter().any(|it| it.2.elements.len() != lanes)
        {
            group.into_iter().for_each(|(value, access, _)| out.store(value, access));
            continue;
        }
        for run in runs {
            let stores = run.iter().map(|source| source.1).unique().collect_vec();
            let all = graph.concat(&stores.iter().map(|&store| group[store].0).collect_vec());
            let pick = |&(_, store, lane): &(i64, usize, usize)| {
                (stores.iter().position(|&it| it == store).unwrap_or(0) * lanes + lane) as i64
            };
            let value = graph.shuffle(all, all, run.iter().map(pick));
            let by = run[0].0.wrapping_sub(graph.flat_offset(first).constant);
            let (by, spread) = (graph.index(by), Some(Spread::whole(graph, run.len() as u32)));
            out.store(value, Access { spread, ..first.moved(graph, by) });
        }
    }
}

/// The contiguous access that covers the live lanes of a gather, and where each lane is in it.
fn window(graph: &mut Graph, access: &Access) -> Option<(Access, Vec<i64>)> {
    let spread = access.spread.filter(|spread| spread.mask.is_none())?;
    let memory = graph.memory(access.memory);
    memory.is_flat().then_some(())?;
    let live = spread.live.as_constant(graph).filter(|&(start, _)| start == 0)?.1;
    let offsets = constant_lanes(graph, spread.offsets?)?;
    let used = offsets.get(..live as usize)?;
    let (least, lanes) = (*used.iter().min()?, i64::from(spread.lanes));
    let span =
        Some(used.iter().max()? - least + 1).filter(|&span| span <= WIDEST_SPREAD * lanes)?;

    let picks =
        (0..lanes).map(|lane| if lane < live { offsets[lane as usize] - least } else { -1 });
    let (live, by) = (Live::constant(graph, 0, span), graph.index(least));
    let lanes = (span as u32).next_multiple_of(spread.lanes);
    let spread = Some(Spread { lanes, live, mask: None, offsets: None });
    Some((Access { spread, ..access.moved(graph, by) }, picks.collect()))
}

/// The lanes of a vector of offsets, if it is computed from constants alone and never wraps.
fn constant_lanes(graph: &Graph, root: Id) -> Option<Vec<i64>> {
    let mut known: HashMap<Id, Vec<i64>> = HashMap::new();
    for id in graph.postorder(&[root], |_| false) {
        let lanes = match graph.node(id) {
            Node::Int(value) => vec![*value; graph.ty(id).lanes as usize],
            Node::Ints(values) => values.clone(),
            Node::Op(opcode, operands) if operands.len() == 2 => {
                let apply = |(&a, &b): (&i64, &i64)| match *opcode {
                    Opcode::ADD => a.checked_add(b),
                    Opcode::MUL => a.checked_mul(b),
                    Opcode::Combine(Combiner::And) => Some(a & b),
                    Opcode::FloorDiv if b > 0 => Some(a.div_euclid(b)),
                    _ => None,
                };
                known[&operands[0]]
                    .iter()
                    .zip(&known[&operands[1]])
                    .map(apply)
                    .collect::<Option<_>>()?
            }
            _ => return None,
        };
        let fits =
            graph.bits(graph.ty(id)) >= 32 && lanes.iter().all(|&lane| i32::try_from(lane).is_ok());
        known.insert(id, fits.then_some(lanes)?);
    }
    known.remove(&root)
}
