//! Widens loads and stores.
//!
//! An access with a small constant stride touches a contiguous *window* of `stride * lanes`
//! elements, in which it has a *phase*. Loads of one window share a wide load and shuffle their
//! phase out of it; stores to one window wait for each other and are interleaved into a wide
//! store. Any other access becomes a gather or a scatter, unless several can be [transposed](transposes).

use std::collections::BTreeMap;

use polyhex_analysis::Range;

use super::{Refusal, body::Widener, clamps::Pixels, ramp, transposes};
use crate::loops::model::{
    Access, Block, Combiner, Graph, Id, Linear, Live, Loop, Opcode, Place, Scalar, Spread, Stmt, Ty,
};

/// The longest row of a table whose length is stated in the offsets of a gather.
const SHORT_ROW: i64 = 1024;
const WIDEST_STRIDE: i64 = 8;
/// No target gathers bytes, and video works on blocks of 16.
const WIDEST_BYTE_STRIDE: i64 = 16;

/// The elements between the lanes of an access, if that is a constant as far as its subscripts show.
pub fn lane_stride(graph: &mut Graph, nest: &Loop, access: &Access) -> Option<i64> {
    let offset = graph.flat_offset(access);
    let stride = offset.factor(nest.induction).checked_mul(nest.step)?;
    let others: Vec<Id> = offset.without(nest.induction).terms.iter().map(|term| term.0).collect();
    (!graph.postorder(&others, |_| false).contains(&nest.induction)).then_some(stride)
}

/// Whether the lanes of an access are a short constant distance apart.
pub fn has_window(graph: &mut Graph, nest: &Loop, access: &Access) -> bool {
    // Only in a dense memory may a window run from one row into the next.
    let mut rows = access.subscripts.iter().rev().skip(1);
    let is_flat = graph.memory(access.memory).is_flat()
        || rows.all(|&row| graph.linear(row).factor(nest.induction) == 0);
    let widest =
        if graph.element_bytes(access.memory) == 1 { WIDEST_BYTE_STRIDE } else { WIDEST_STRIDE };
    is_flat
        && lane_stride(graph, nest, access)
            .is_some_and(|stride| (-widest..=widest).contains(&stride))
}

/// Stores that wait for the other phases of their window.
struct Group {
    /// The first store to arrive, for the first lane, and its place. Phases count from it.
    first: Access,
    place: Place,
    stride: i64,
    phases: BTreeMap<i64, Id>,
}

/// The accesses of one block.
pub struct Accesses {
    mask: Option<Id>,
    /// The places that the block itself loads, before widening.
    loads: Vec<Place>,
    /// The places that every iteration loads or stores.
    certain: Vec<Place>,
    waiting: Vec<Group>,
}

/// How far `b` lies after `a`, if they differ only by a constant in the last coordinate.
fn gap(a: &Place, b: &Place) -> Option<i64> {
    let ((a_last, a_rest), (b_last, b_rest)) =
        (a.coordinates.split_last()?, b.coordinates.split_last()?);
    (a.memory == b.memory && a_rest == b_rest).then(|| b_last.offset_from(a_last))?
}

impl Accesses {
    pub fn new(graph: &mut Graph, nest: &Loop, block: &Block, mask: Option<Id>) -> Accesses {
        let loads = block.stmts.iter().filter_map(Stmt::access).filter(|(_, stores)| !stores);
        let loads = loads.map(|(access, _)| graph.place(access)).collect();
        let certain = nest.body.stmts.iter().filter_map(Stmt::access).filter(|_| mask.is_some());
        let certain = certain.map(|(access, _)| graph.place(access)).collect();
        Accesses { mask, loads, certain, waiting: Vec::new() }
    }

    /// The stride, if the access can use a window.
    fn window_stride(
        graph: &mut Graph,
        widener: &mut Widener,
        access: &Access,
        mask: Option<Id>,
    ) -> Option<i64> {
        (has_window(graph, widener.nest, access) && widener.is_linear(graph, access))
            .then_some(())?;
        let stride = lane_stride(graph, widener.nest, access);
        stride.filter(|&stride| stride == 1 || mask.is_none())
    }

    pub fn load(
        &mut self,
        graph: &mut Graph,
        widener: &mut Widener,
        result: Id,
        access: &Access,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        let place = graph.place(access);
        // A load that cannot fault needs no mask.
        let mask = self.mask.filter(|_| {
            !access.inside && !self.certain.contains(&place) && !graph.in_bounds(access, 1)
        });
        let stride = Self::window_stride(graph, widener, access, mask);
        self.flush_before(graph, widener, access, stride, out);
        if stride == Some(0) {
            let scalar = widener.first_lane.access(graph, access);
            widener.first_lane.bind(result, out.load(graph, scalar));
            return Ok(());
        }
        check_layout(graph, access)?;
        if let Some(mask) = mask.filter(|_| widener.has_short_vectors)
            && !access.subscripts.iter().any(|&id| widener.varies(graph, id))
        {
            // One element for all lanes, which may exist only if one of them is on.
            let (mut then, scalar) = (Block::default(), widener.first_lane.access(graph, access));
            let loaded = then.load(graph, scalar);
            then.yields.push(loaded);
            let otherwise = Block::yielding(vec![graph.zero(graph.ty(loaded))]);
            let any = widener.has_any_lane(graph, mask);
            let element = out.branch(graph, any, then, otherwise)[0];
            widener.bind(result, graph.broadcast(element, widener.lanes));
            return Ok(());
        }
        let Some(stride) = stride else {
            if widener.has_short_vectors
                && self.mask.is_none()
                && let Some(vector) =
                    transposes::load(graph, widener, access, &self.gaps(&place), out)
            {
                widener.bind(result, vector);
                return Ok(());
            }
            let lookup = widener.windows.map(|it| it.lookup(graph, widener, result)).transpose()?;
            let gather =
                lookup.flatten().map_or_else(|| scattered(graph, widener, access, mask), Ok)?;
            widener.bind(result, out.load(graph, gather));
            return Ok(());
        };

        let first = widener.first_lane.access(graph, access);
        let mut walk = Walk { stride, lanes: widener.lanes, live: widener.live, mask };
        if stride == 1 && self.mask.is_none() {
            walk.live =
                super::panel::lanes_to_read(graph, widener.nest, &first, walk.lanes, walk.live);
        }
        widener
            .bind(result, Self::load_phase(graph, (&place, &self.gaps(&place)), &first, walk, out));
        Ok(())
    }

    pub fn load_clamped(
        &self,
        graph: &mut Graph,
        widener: &mut Widener,
        result: Id,
        access: &Access,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        check_layout(graph, access)?;
        let place = graph.place(access);
        let gaps = widener.clamps.channels(graph, result).unwrap_or_else(|| self.gaps(&place));
        let mut load_pixels = |graph: &mut Graph, first: &Access, pixels, out: &mut Block| {
            let Pixels { pitch: stride, count: lanes, live } = pixels;
            Self::load_phase(
                graph,
                (&place, &gaps),
                first,
                Walk { stride, lanes, live, mask: None },
                out,
            )
        };
        let loaded = widener.clamps.load(graph, result, widener, &mut load_pixels, out);
        widener.bind(result, loaded);
        Ok(())
    }

    /// How far after `place` the loads of the block lie.
    fn gaps(&self, place: &Place) -> Vec<i64> {
        self.loads.iter().filter_map(|other| gap(place, other)).collect()
    }

    /// Loads the window that starts near `first`, and picks the lanes of the load at `place` from it.
    /// The loads at `gaps` from that one share the window.
    fn load_phase(
        graph: &mut Graph,
        (place, gaps): (&Place, &[i64]),
        first: &Access,
        walk: Walk,
        out: &mut Block,
    ) -> Id {
        let width = walk.stride.abs();
        // Windows start at whole pixels where that aligns them, else at the lowest load.
        let whole = place.coordinates.last().map_or(0, |last| last.constant).rem_euclid(width);
        let lowest = gaps.iter().min().map_or(0, |least| (-least).rem_euclid(width));
        let phase = if graph.misalignment(first, 32).is_some() { whole } else { lowest };
        let phases = gaps
            .iter()
            .map(|gap| gap.saturating_add(phase))
            .filter(|other| (0..width).contains(other));
        let phases = (phases.clone().min().unwrap_or(phase), phases.max().unwrap_or(phase));
        let window = walk.window(graph, first, -phase, phases);
        let wide = out.load(graph, window);
        let picks = (0..walk.lanes).map(|lane| phase + width * slot(lane, walk.lanes, walk.stride));
        graph.shuffle(wide, wide, picks)
    }

    pub fn store(
        &mut self,
        graph: &mut Graph,
        widener: &mut Widener,
        value: Id,
        access: &Access,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        check_layout(graph, access)?;
        let stride = Self::window_stride(graph, widener, access, self.mask);
        let vector = widener.vector(graph, value)?;
        self.flush_before(graph, widener, access, stride, out);
        let Some(stride) = stride else {
            out.store(vector, scattered(graph, widener, access, self.mask)?);
            return Ok(());
        };
        if stride == 0 {
            return Err(Refusal::Dependence);
        }
        let first = widener.first_lane.access(graph, access);
        let place = graph.place(&first);
        let joins = |group: &Group| {
            let phase = gap(&group.place, &place).filter(|_| group.stride == stride)?;
            group
                .phases
                .keys()
                .all(|other| other.abs_diff(phase) < stride.unsigned_abs())
                .then_some(phase)
        };
        let joined =
            self.waiting.iter().enumerate().find_map(|(at, group)| Some((at, joins(group)?)));
        let (at, phase) = joined.unwrap_or((self.waiting.len(), 0));
        if at == self.waiting.len() {
            self.waiting.push(Group { first, place, stride, phases: BTreeMap::new() });
        }
        self.waiting[at].phases.insert(phase, vector);
        if self.waiting[at].phases.len() as i64 == stride.abs() {
            self.waiting.remove(at).emit(graph, widener, self.mask, out);
        }
        Ok(())
    }

    /// Emits the waiting stores that `access` may touch in any lane.
    fn flush_before(
        &mut self,
        graph: &mut Graph,
        widener: &mut Widener,
        access: &Access,
        stride: Option<i64>,
        out: &mut Block,
    ) {
        if self.waiting.is_empty() {
            return;
        }
        let first = stride.map(|_| widener.first_lane.access(graph, access));
        let place = first.map(|first| graph.place(&first));
        let lanes = i64::from(widener.lanes);
        let is_apart = |group: &Group| {
            let same_walk = place
                .as_ref()
                .filter(|place| stride == Some(group.stride) && place.memory == group.place.memory);
            let other_row = |place: &Place| {
                let rows = place.coordinates.iter().zip(&group.place.coordinates).rev().skip(1);
                rows.into_iter().any(|(a, b)| a.offset_from(b).is_some_and(|offset| offset != 0))
            };
            let other_phase = |gap: i64| {
                let mut offsets = group.phases.keys().map(|phase| gap.wrapping_sub(*phase));
                offsets.all(|offset| {
                    offset % group.stride != 0 || (offset / group.stride).abs() >= lanes
                })
            };
            !graph.may_alias(group.place.memory, access.memory)
                || same_walk.is_some_and(|place| {
                    other_row(place) || gap(&group.place, place).is_some_and(other_phase)
                })
        };
        let touched: Vec<Group> = self.waiting.extract_if(.., |group| !is_apart(group)).collect();
        touched.into_iter().for_each(|group| group.emit(graph, widener, self.mask, out));
    }

    pub fn flush(&mut self, graph: &mut Graph, widener: &Widener, out: &mut Block) {
        self.waiting.drain(..).for_each(|group| group.emit(graph, widener, self.mask, out));
    }
}

impl Group {
    fn emit(self, graph: &mut Graph, widener: &Widener, mask: Option<Id>, out: &mut Block) {
        let (width, lanes) = (self.stride.abs(), widener.lanes);
        let phases: Vec<i64> = self.phases.keys().copied().collect();
        let vectors: Vec<Id> = self.phases.into_values().collect();
        let picks: Vec<i64> = (0..width * i64::from(lanes))
            .map(|at| match phases.binary_search(&(phases[0] + at % width)) {
                Ok(n) => {
                    n as i64 * i64::from(lanes) + slot((at / width) as u32, lanes, self.stride)
                }
                Err(_) => -1,
            })
            .collect();
        let (low, high) = vectors.split_at((vectors.len().next_power_of_two() / 2).max(1));
        let low = graph.concat(low);
        let high = if high.is_empty() { low } else { graph.concat(high) };
        let wide = graph.shuffle(low, high, picks.iter().copied());
        let filled = picks.iter().map(|&pick| -i64::from(pick >= 0));
        let first = Access { inside: self.first.inside && self.stride == 1, ..self.first };
        let mask = picks.contains(&-1).then(|| graph.ints(filled, Ty::BOOL.scalar)).or(mask);
        let span = (0, phases[phases.len() - 1] - phases[0]);
        let walk = Walk { stride: self.stride, lanes, live: widener.live, mask };
        out.store(wide, walk.window(graph, &first, phases[0], span));
    }
}

/// Which of the window's groups of `stride` elements belongs to `lane`, and the reverse.
fn slot(lane: u32, lanes: u32, stride: i64) -> i64 {
    i64::from(if stride > 0 { lane } else { lanes - 1 - lane })
}

/// How the lanes of one access go through memory.
#[derive(Clone, Copy)]
struct Walk {
    stride: i64,
    lanes: u32,
    live: Live,
    mask: Option<Id>,
}

impl Walk {
    /// The window whose phase 0 is `shift` elements after `first`, live from one phase to another.
    fn window(self, graph: &mut Graph, first: &Access, shift: i64, phases: (i64, i64)) -> Access {
        let Walk { stride, mask, live: Live { mut start, mut end }, .. } = self;
        let (width, lanes) = (stride.abs(), i64::from(self.lanes));
        if stride < 0 {
            (start, end) = (graph.affine(end, -1, lanes), graph.affine(start, -1, lanes));
        }
        let live = Live {
            start: graph.affine(start, width, phases.0),
            end: graph.affine(end, width, phases.1 + 1 - width),
        };
        let by = graph.index(shift + stride.min(0) * (lanes - 1));
        let spread = Spread { lanes: (width * lanes) as u32, live, mask, offsets: None };
        Access { spread: Some(spread), ..first.moved(graph, by) }
    }
}

fn check_layout(graph: &Graph, access: &Access) -> Result<(), Refusal> {
    let memory = graph.memory(access.memory);
    if !matches!(graph.bits(Ty::of(memory.element)), 8 | 16 | 32 | 64)
        || memory.element == Scalar::Index
    {
        return Err(Refusal::Operation);
    }
    match memory.strides.last() {
        Some(&stride) if graph.as_int(stride) == Some(1) => Ok(()),
        Some(_) => Err(Refusal::Layout),
        None => Err(Refusal::Dependence),
    }
}

/// The access as a uniform base and an offset for each lane.
fn scattered(
    graph: &mut Graph,
    widener: &mut Widener,
    access: &Access,
    mask: Option<Id>,
) -> Result<Access, Refusal> {
    let (lanes, induction) = (widener.lanes, widener.nest.induction);
    let zero = graph.index(0);
    let mut offsets = graph.broadcast(zero, lanes);
    let mut subscripts = Vec::new();
    for (axis, &subscript) in access.subscripts.iter().enumerate() {
        let mut base = graph.linear(subscript);
        let irregular =
            base.terms.extract_if(.., |term| term.0 != induction && widener.varies(graph, term.0));
        let irregular = Linear { terms: irregular.collect(), constant: 0 };
        let irregular = graph.sum(irregular);
        let regular =
            ramp(graph, zero, base.factor(induction).wrapping_mul(widener.nest.step), lanes);
        let irregular = widener.vector(graph, irregular)?;
        let mut along = graph.binary(Opcode::ADD, irregular, regular);
        // A row of a table bounds the lookup, whatever the table's size.
        let size = graph
            .as_int(graph.memory(access.memory).sizes[axis])
            .filter(|_| access.subscripts.len() > 1);
        if let Some(size) = size.filter(|size| size.count_ones() == 1 && *size <= SHORT_ROW)
            && base == Linear::default()
            && !graph.memory(access.memory).collapsed
            && !graph.facts(along).range().within(Range::new(0, i128::from(size) - 1))
        {
            along = graph.with_constant(Opcode::Combine(Combiner::And), along, size - 1);
        }
        let stride = graph.broadcast(graph.memory(access.memory).strides[axis], lanes);
        let along = graph.binary(Opcode::MUL, along, stride);
        offsets = graph.binary(Opcode::ADD, offsets, along);
        let base = graph.sum(base);
        subscripts.push(widener.first_lane.value(graph, base));
    }
    if graph.facts(offsets).fits(32) {
        offsets = graph.cast(offsets, Ty { scalar: Scalar::Int(32), lanes });
    }
    let spread = Spread { lanes, live: widener.live, mask, offsets: Some(offsets) };
    Ok(Access { subscripts, spread: Some(spread), ..*access })
}
