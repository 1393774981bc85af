//! Puts several short rows in one vector, as for an image with few channels.
//!
//! `for x { for c < C }` becomes a loop over groups of `k` rows round one over `m < k × C`, with
//! `x + m / C` and `m % C` in the subscripts. Widening makes gathers of those, but their offsets
//! are constants. So each is really one contiguous access and a shuffle: none if the rows follow
//! one another, a repetition for an operand of each channel, and a selection for a stride.

use std::collections::HashMap;

use polyhex_target::Target;

use super::dependence::Dependences;
use super::model::{
    Access, Block, Graph, Id, Live, Loop, Node, Opcode, Rewriter, Spread, Stmt, map_stmts,
};
use super::reshape::only_child;
use super::widen::natural_lanes;

/// Shorter rows are better taken apart into one vector for each channel.
const SHORTEST_ROW: i64 = 8;
/// A gather may spread over so many times its own length.
const WIDEST_SPREAD: i64 = 4;

pub fn group_short_rows(graph: &mut Graph, target: &Target, outer: &Loop) -> Option<Block> {
    let inner = only_child(graph, outer).filter(|_| outer.inits.is_empty())?;
    let (rows, length) = (outer.constant_trips(graph)?, inner.constant_trips(graph)?);
    let lanes = i64::from(natural_lanes(graph, target, &inner).0);
    let together =
        Some(length).filter(|&length| length >= SHORTEST_ROW).map(|length| lanes / length)?;
    let mut independent = |nest: &Loop| Dependences::of(graph, nest).in_any_order(graph).iterations;
    if together < 2 || rows < 2 || independent(outer) < together || independent(&inner) < length {
        return None;
    }
    // An operand of the whole row is a scalar now, and is best multiplied by as one.
    let uses =
        |access: &Access, nest: &Loop| graph.depends(&access.subscripts, &[nest.induction].into());
    if inner.body.accesses().iter().any(|(access, _)| uses(access, outer) && !uses(access, &inner))
    {
        return None;
    }

    let group = |graph: &mut Graph, first: Id, count: i64| {
        let (zero, end) = (graph.index(0), graph.index(count * length));
        let mut flat = Loop::new(graph, zero, end, 1, Vec::new(), inner.source);
        flat.marks.independent = true;
        let row = graph.floor_div(flat.induction, length);
        let column = graph.add_scaled(flat.induction, row, -length);
        let mut rewriter =
            Rewriter::iteration(&inner, graph.add_scaled(inner.lower, column, inner.step), &[]);
        rewriter.bind(outer.induction, graph.add_scaled(first, row, outer.step));
        flat.body = rewriter.block(graph, &inner.body);
        Block::from(flat)
    };
    let (zero, groups) = (graph.index(0), graph.index(rows / together));
    let mut main = Loop::new(graph, zero, groups, 1, Vec::new(), outer.source);
    let step = outer.step.checked_mul(together)?;
    let first = graph.add_scaled(outer.lower, main.induction, step);
    main.body = group(graph, first, together);
    let mut block = Rewriter::default().block(graph, &main.into());
    if rows % together > 0 {
        let first = graph.add_scaled(outer.lower, groups, step);
        block.append(group(graph, first, rows % together));
    }
    Some(block)
}

/// Replaces each gather or scatter of constant, nearby offsets by a contiguous access.
pub fn gathers_to_shuffles(graph: &mut Graph, block: &Block) -> Block {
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

/// The contiguous access that covers the live lanes of a gather, and where each lane is in it.
fn window(graph: &mut Graph, access: &Access) -> Option<(Access, Vec<i64>)> {
    let spread = access.spread.filter(|spread| spread.mask.is_none())?;
    let memory = graph.memory(access.memory);
    (memory.dense && memory.sizes.iter().all(|&size| graph.as_int(size).is_some())).then_some(())?;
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
