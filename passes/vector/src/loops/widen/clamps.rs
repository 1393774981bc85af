//! Loads whose subscript is clamped to a row, as at the borders of an image.
//!
//! ```text
//! a[clamp(x - 1, 0, n - 1)]    =>    slide(block(x - lanes), block(x), lanes - 1)
//! ```
//!
//! A *block* is one register of the row, continued with its first or last pixel. All taps of a filter
//! share their blocks, and no border is scalar code. The first pixel is only a carried vector's start,
//! and the last is blended in by the vectors near the end alone.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use polyhex_target::{Masking, Target};

use super::{body::Widener, edges::LooseTap};
use crate::loops::borders::no_wrap;
use crate::loops::model::{
    Access, Block, Graph, Id, Linear, Live, Loop, Opcode, Predicate, Rewriter, Scalar, Stmt, Ty,
};

/// No position wraps while the bounds of the loop and of the clamps are within this.
const FAR: i64 = 1 << 24;
/// The most pixels between two iterations, and between two taps.
const LONGEST_STEP: i64 = 8;
const WIDEST_FILTER: i64 = 256;

/// `position`, held between `low` and `high`.
#[derive(Clone)]
pub struct Clamp {
    pub position: Linear,
    pub low: Option<Id>,
    pub high: Option<Id>,
}

/// The pixels that some loads read: those of `access`, with `pixel` as their number.
struct Row {
    access: Access,
    pixel: Id,
    /// The pixels from one iteration to the next.
    step: i64,
    /// The first and the last pixel that the loop reads.
    ends: [Id; 2],
}

#[derive(Default)]
pub struct Clamps {
    rows: Vec<Row>,
    /// By the result of a load: its row, and how far after the row's first pixel it would start.
    taps: HashMap<Id, (usize, i64)>,
    loose: HashMap<Id, LooseTap>,
    /// What the vector code takes for granted.
    tests: Vec<Id>,
    register_bytes: i64,
}

/// So many pixels, with `pitch` elements from one to the next.
pub struct Pixels {
    pub pitch: i64,
    pub count: u32,
    pub live: Live,
}

/// Loads the pixels that start at an access.
pub type LoadPixels<'a> = dyn FnMut(&mut Graph, &Access, Pixels, &mut Block) -> Id + 'a;

impl Clamps {
    /// Only a target that masks whole lines loads the ends of a row cheaply enough.
    pub fn of(graph: &mut Graph, target: &Target, nest: &Loop) -> Clamps {
        let mut clamps = Clamps { register_bytes: target.vector_bytes as i64, ..Clamps::default() };
        let starts_near =
            graph.as_int(nest.lower).is_some_and(|lower| (-FAR..FAR).contains(&lower));
        if target.masking == Masking::Lines && nest.step == 1 && starts_near {
            clamps.survey(graph, nest, &nest.variables(), &nest.body);
        }
        clamps
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn has(&self, stmt: &Stmt) -> bool {
        matches!(stmt, Stmt::Load { result, .. } if self.taps.contains_key(result) || self.loose.contains_key(result))
    }

    /// Gives the loop an end that says that nothing wraps. Returns the tests under which it is the same.
    pub fn assume_near(&self, graph: &mut Graph, nest: &mut Loop) -> Vec<Id> {
        let mut tests = self.tests.clone();
        if !self.is_empty() {
            let far = graph.index(FAR);
            tests.push(graph.compare(Predicate::Sle, nest.upper, far));
            nest.upper = graph.binary(Opcode::MIN, nest.upper, far);
        }
        tests
    }

    fn assume_ordered(&mut self, graph: &mut Graph, values: impl Iterator<Item = Id>) {
        let pairs = values.tuple_windows();
        self.tests.extend(pairs.map(|(less, more)| graph.compare(Predicate::Sle, less, more)));
    }

    /// Finds the rows among the loads of `block` and of its loops, which run in all lanes or in none.
    fn survey(&mut self, graph: &mut Graph, nest: &Loop, variables: &HashSet<Id>, block: &Block) {
        let stores = nest.body.accesses().into_iter().filter(|(_, stores)| *stores).collect_vec();
        let loads = block.stmts.iter().filter_map(|stmt| match stmt {
            Stmt::Load { result, access } => Some((*result, access)),
            _ => None,
        });
        let is_constant = |(_, from): &(Id, &Access)| {
            stores.iter().all(|(to, _)| !graph.may_alias(to.memory, from.memory))
        };
        let loads = loads.filter(is_constant).collect_vec();
        let reader = Reader { nest, variables };
        for &(result, access) in &loads {
            if !self.taps.contains_key(&result)
                && self.add_loose(graph, &reader, result, access).is_none()
            {
                self.add_row(graph, &reader, access, &loads);
            }
        }
        for inner in block.stmts.iter().filter_map(Stmt::as_loop) {
            self.survey(graph, nest, variables, &inner.body);
        }
    }

    /// Adds the load, if its position has other terms than the induction variable.
    fn add_loose(
        &mut self,
        graph: &mut Graph,
        reader: &Reader,
        result: Id,
        load: &Access,
    ) -> Option<()> {
        let (axis, term, factor) = reader.clamped_term(graph, load)?;
        let clamp = reader.clamp(graph, term).filter(|it| it.low.or(it.high).is_some())?;
        let position = &clamp.position;
        (position.terms.len() > 1 && position.factor(reader.nest.induction) == 1).then_some(())?;
        (position.constant.abs() <= WIDEST_FILTER).then_some(())?;
        let (access, pixel) = by_pixel(graph, load, (axis, term, factor))?;
        self.tests.extend(no_wrap(graph, [position, &Linear::default()], reader.variables)?);
        let [least, most] = [-FAR, FAR].map(|number| Some(graph.index(number)));
        self.assume_ordered(graph, [least, clamp.low, clamp.high, most].into_iter().flatten());
        self.loose.insert(result, LooseTap { access, pixel, clamp });
        Some(())
    }

    /// Adds the row of `model`, if its subscript is clamped, with all the `loads` that read that row.
    fn add_row(
        &mut self,
        graph: &mut Graph,
        reader: &Reader,
        model: &Access,
        loads: &[(Id, &Access)],
    ) -> Option<()> {
        let nest = reader.nest;
        let (axis, term, factor) = reader.clamped_term(graph, model)?;
        let rest = graph.linear(model.subscripts[axis]).without(term);
        let step = reader.clamp(graph, term)?.position.factor(nest.induction);
        let mut taps: Vec<(Id, Id, Clamp)> = Vec::new();
        for &(result, access) in loads.iter().filter(|load| load.1.memory == model.memory) {
            let mut others = access.subscripts.iter().zip(&model.subscripts).enumerate();
            if !others.all(|(at, (own, other))| at == axis || own == other) {
                continue;
            }
            let scaled = graph.linear(access.subscripts[axis]).plus(&rest, -1);
            let Some(pixel) = scaled.divided(factor).map(|pixel| graph.sum(pixel)) else {
                continue;
            };
            let clamp = reader
                .clamp(graph, pixel)
                .filter(|it| it.position.terms == [(nest.induction, step)]);
            taps.extend(clamp.map(|clamp| (result, pixel, clamp)));
        }
        let low = taps.iter().find_map(|tap| tap.2.low);
        let high = taps.iter().find_map(|tap| tap.2.high);
        // A tap lacks the clamps that it cannot reach.
        taps.retain(|(_, _, clamp)| {
            let obeys = |own: Option<Id>, limit: Option<Id>, upper: bool| match (own, limit) {
                (None, Some(limit)) => graph
                    .extreme(clamp.position.clone().plus(&graph.linear(limit), -1), upper)
                    .is_some_and(|gap| if upper { gap <= 0 } else { gap >= 0 }),
                _ => own == limit,
            };
            clamp.position.constant.abs() <= WIDEST_FILTER
                && obeys(clamp.low, low, false)
                && obeys(clamp.high, high, true)
        });
        let (first, last) =
            taps.iter().minmax_by_key(|tap| tap.2.position.constant).into_option()?;
        let from_lower = step * graph.as_int(nest.lower)?;
        let mut start = from_lower + first.2.position.constant;
        if let Some(low) = low {
            start =
                start.max(graph.as_int(low).filter(|low| (low - start).abs() <= WIDEST_FILTER)?);
        }
        let final_iteration = graph.offset(nest.upper, -1);
        let end = Rewriter::iteration(nest, final_iteration, &[]).value(graph, last.1);

        (1..=LONGEST_STEP).contains(&step).then_some(())?;
        let (access, pixel) = by_pixel(graph, model, (axis, term, factor))?;
        let [start_id, far] = [start, FAR].map(|number| graph.index(number));
        self.assume_ordered(graph, high.into_iter().flat_map(|high| [start_id, high, far]));
        for (result, _, clamp) in &taps {
            self.taps
                .insert(*result, (self.rows.len(), from_lower + clamp.position.constant - start));
        }
        self.rows.push(Row { access, pixel, step, ends: [start_id, end] });
        Some(())
    }

    /// How far from the row of the load `result` the rows lie of which the loop reads the same pixels.
    pub fn channels(&self, graph: &mut Graph, result: Id) -> Option<Vec<i64>> {
        let own = &self.rows[self.taps.get(&result)?.0];
        let origin = graph.flat_offset(&own.access);
        let alike = |row: &&Row| (row.access.memory, row.ends) == (own.access.memory, own.ends);
        let gaps = self.rows.iter().filter(alike).filter_map(|row| {
            let offset = graph.flat_offset(&row.access);
            (offset.factor(row.pixel) == origin.factor(own.pixel)).then_some(())?;
            offset.without(row.pixel).offset_from(&origin.clone().without(own.pixel))
        });
        Some(gaps.collect())
    }

    /// How many vectors of the loop need no block that reaches past the end of its row.
    pub fn inner_vectors(&self, graph: &mut Graph, lanes: u32) -> Option<Id> {
        let taps = self.taps.values().sorted().dedup();
        let counts = taps.map(|&(row, offset)| {
            let Row { ref access, step, ends: [start, end], .. } = self.rows[row];
            let length = self.block_length(graph, access, lanes);
            let lanes = i64::from(lanes);
            // A block before the row's start loads the first one in its place.
            let furthest = (offset.div_euclid(step) + lanes - 1).div_euclid(length).max(0);
            let reach = (furthest + 1) * length;
            let spare = graph.add_scaled(end, start, -1);
            let spare = graph.offset(spare, 1 + step * (lanes - reach));
            graph.floor_div(spare, step * lanes)
        });
        let counts = counts.unique().collect_vec();
        let least = counts.into_iter().reduce(|a, b| graph.binary(Opcode::MIN, a, b))?;
        Some(graph.with_constant(Opcode::MAX, least, 0))
    }

    fn block_length(&self, graph: &Graph, access: &Access, lanes: u32) -> i64 {
        (self.register_bytes / graph.element_bytes(access.memory)).min(lanes.into())
    }

    /// The lanes of the load `result` in one vector of the loop.
    pub fn load(
        &self,
        graph: &mut Graph,
        result: Id,
        vector: &mut Widener,
        load_pixels: &mut LoadPixels,
        out: &mut Block,
    ) -> Id {
        if let Some(tap) = self.loose.get(&result) {
            return tap.load(graph, vector, load_pixels, out);
        }
        let (row, offset) = self.taps[&result];
        let row = &self.rows[row];
        let (step, length) = (row.step, self.block_length(graph, &row.access, vector.lanes));
        // With a step, the tap slides along one phase of the row, which all taps of that phase share.
        let (phase, offset) = (offset.rem_euclid(step), offset.div_euclid(step));
        let mut dealt = |graph: &mut Graph, number: i64| {
            let blocks = (0..step)
                .map(|n| row.block(graph, vector, [number * step + n, length], load_pixels, out));
            let blocks = blocks.collect_vec();
            let (low, high) = blocks.split_at(blocks.len().next_power_of_two().div_ceil(2));
            let low = graph.concat(low);
            let high = if high.is_empty() { low } else { graph.concat(high) };
            graph.shuffle(low, high, (0..length).map(|lane| phase + step * lane))
        };
        let parts =
            (offset..offset + i64::from(vector.lanes)).step_by(length as usize).map(|from| {
                let [low, high] =
                    [from, from + length - 1].map(|lane| dealt(graph, lane.div_euclid(length)));
                graph.shuffle(low, high, (0..length).map(|lane| from.rem_euclid(length) + lane))
            });
        let parts = parts.collect_vec();
        graph.concat(&parts)
    }
}

/// `access` with a new variable in place of its clamped `term`, if neighbouring pixels lie near.
fn by_pixel(
    graph: &mut Graph,
    access: &Access,
    (axis, term, factor): (usize, Id, i64),
) -> Option<(Access, Id)> {
    let (pixel, mut access) = (graph.variable(Ty::INDEX), access.clone());
    let rest = graph.linear(access.subscripts[axis]).without(term);
    access.subscripts[axis] = graph.sum(rest.plus(&Linear::term(pixel), factor));
    let pitch = graph.flat_offset(&access).factor(pixel);
    let is_dense = graph.memory(access.memory).is_flat() || axis + 1 == access.subscripts.len();
    (is_dense && (1..=LONGEST_STEP).contains(&pitch)).then_some((access, pixel))
}

impl Row {
    /// A block of `length` pixels, by its `number` from the start of `vector`.
    fn block(
        &self,
        graph: &mut Graph,
        vector: &Widener,
        [number, length]: [i64; 2],
        load_pixels: &mut LoadPixels,
        out: &mut Block,
    ) -> Id {
        let ([start, end], count) = (self.ends, length as u32);
        let at = |graph: &mut Graph, position: Id| {
            let mut rewriter = vector.first_lane.clone();
            rewriter.bind(self.pixel, position);
            rewriter.access(graph, &self.access)
        };
        let edge = |graph: &mut Graph, position: Id, out: &mut Block| {
            let access = at(graph, position);
            let pixel = out.load(graph, access);
            graph.broadcast(pixel, count)
        };
        let done = graph.add_scaled(vector.start, vector.nest.lower, -1);
        let origin = graph.add_scaled(start, done, self.step);
        let position = graph.offset(origin, number * length);
        let mut used =
            if number < 0 { graph.binary(Opcode::MAX, position, start) } else { position };
        let mut live = Live::constant(graph, 0, length);
        let pixels_from = |graph: &mut Graph, from: Id| {
            let left = graph.add_scaled(end, from, -1);
            let left = graph.offset(left, 1);
            graph.with_constant(Opcode::MIN, left, length)
        };
        if vector.is_at_end {
            let span = graph.add_scaled(end, start, -1);
            let whole_blocks = graph.floor_div(span, length);
            let last = graph.add_scaled(start, whole_blocks, length);
            used = graph.binary(Opcode::MIN, used, last);
            live.end = pixels_from(graph, used);
        }
        let (first, pitch) = (at(graph, used), graph.flat_offset(&self.access).factor(self.pixel));
        let mut pixels = load_pixels(graph, &first, Pixels { pitch, count, live }, out);
        if vector.is_at_end {
            // As a comparison of the pixels' own width, the mask is a predicate as it stands.
            let element = Scalar::Int(8 * graph.element_bytes(self.access.memory) as u32);
            let inside = pixels_from(graph, position);
            let inside = graph.with_constant(Opcode::MAX, inside, 0);
            let inside = graph.cast(inside, Ty::of(element));
            let (numbers, inside) =
                (graph.ints(0..length, element), graph.broadcast(inside, count));
            let (is_inside, after) =
                (graph.compare(Predicate::Ult, numbers, inside), edge(graph, end, out));
            pixels = graph.select(is_inside, pixels, after);
        }
        if number < 0 {
            let (is_before, before) =
                (graph.compare(Predicate::Slt, position, start), edge(graph, start, out));
            pixels = graph.select(is_before, before, pixels);
        }
        pixels
    }
}

/// Reads clamps, as minima and maxima or as selects.
struct Reader<'a> {
    nest: &'a Loop,
    variables: &'a HashSet<Id>,
}

impl Reader<'_> {
    fn differs_by_lane(&self, graph: &Graph, value: Id) -> bool {
        graph.postorder(&[value], |_| false).into_iter().any(|id| {
            id == self.nest.induction || self.variables.contains(&id) && !graph.is_counter(id)
        })
    }

    /// The one term of the subscripts that differs between lanes, with its axis and factor, unless
    /// it is the induction variable itself.
    fn clamped_term(&self, graph: &Graph, access: &Access) -> Option<(usize, Id, i64)> {
        let terms = access.subscripts.iter().enumerate().flat_map(|(axis, &subscript)| {
            graph.linear(subscript).terms.into_iter().map(move |(term, by)| (axis, term, by))
        });
        let moving = terms.filter(|term| self.differs_by_lane(graph, term.1));
        moving.exactly_one().ok().filter(|term| term.1 != self.nest.induction && term.2 > 0)
    }

    fn clamp(&self, graph: &mut Graph, id: Id) -> Option<Clamp> {
        let position = graph.linear(id);
        let moving = position.terms.iter().filter(|term| self.differs_by_lane(graph, term.0));
        if moving.exactly_one().is_ok_and(|term| term.0 == self.nest.induction) {
            return Some(Clamp { position, low: None, high: None });
        }
        let (opcode, operands) =
            graph.as_op(id).map(|(opcode, ids)| (opcode.clone(), ids.to_vec()))?;
        let &[.., a, b] = &operands[..] else { return None };
        let is_first_fixed = !graph.depends(&[a], self.variables);
        let (limit, other) = if is_first_fixed { (a, b) } else { (b, a) };
        if graph.depends(&[limit], self.variables) {
            return None;
        }
        let mut clamp = self.clamp(graph, other)?;
        let is_upper = match opcode {
            Opcode::MIN | Opcode::MAX => opcode == Opcode::MIN,
            Opcode::Select => {
                selects_above(graph, operands[0], is_first_fixed, &clamp.position, limit)?
            }
            _ => return None,
        };
        let side = if is_upper { &mut clamp.high } else { &mut clamp.low };
        side.replace(limit).is_none().then_some(clamp)
    }
}

/// Whether `test` has the value `picks_limit` just where `position` is above `limit`, or just where
/// it is below. Where the two are equal, it does not matter.
fn selects_above(
    graph: &mut Graph,
    test: Id,
    picks_limit: bool,
    position: &Linear,
    limit: Id,
) -> Option<bool> {
    let (&Opcode::Cmp(order @ (Predicate::Slt | Predicate::Sle)), &[less, more]) =
        graph.as_op(test)?
    else {
        return None;
    };
    let [less, more] = [less, more].map(|side| {
        let side = (graph.bits(graph.ty(side)) == graph.index_bits)
            .then(|| graph.cast(side, Ty::INDEX))?;
        Some(graph.linear(side)).filter(|side| side.constant.abs() < FAR && side.terms.len() <= 4)
    });
    let (less, more, limit) = (less?, more?, graph.linear(limit));
    // Each side is near one of the two, so neither wraps.
    let is_near = |side: &Linear| [position, &limit].iter().any(|other| side.terms == other.terms);
    (is_near(&less) && is_near(&more)).then_some(())?;
    let slack = more.plus(&less, -1).plus(&Linear::constant((order == Predicate::Slt).into()), -1);
    let slack = if picks_limit { slack } else { Linear::constant(-1).plus(&slack, -1) };
    let beyond = position.clone().plus(&limit, -1);
    [(true, 1), (false, -1)].into_iter().find_map(|(above, sign)| {
        matches!(slack.clone().plus(&beyond, -sign).as_constant(), Some(-1 | 0)).then_some(above)
    })
}
