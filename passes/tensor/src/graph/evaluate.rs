//! Runs the nests of a constant tensor at compile time, one row of the innermost loop at a time.

use super::{
    arithmetic::{Kernel, Number, kernel},
    expr::{Id, Node},
    model::{Bytes, Graph, Nest, TensorId, bytes_of, estimate},
};
use polyhex_ir::deeper;
use std::{borrow::Cow, collections::HashMap, iter::zip, mem, rc::Rc};

/// The lanes that are computed together.
const ROW: usize = 512;
/// In bytes. A larger tensor is dropped once its user has been computed.
const LARGEST_KEPT: usize = 1 << 18;

/// A number plus multiples of loop counters and of rows, by their slots.
#[derive(Default)]
struct Position {
    number: i64,
    counters: Vec<(usize, i64)>,
    rows: Vec<(usize, i64)>,
    /// From one lane to the next.
    step: i64,
}

enum Step<'c> {
    Fill(u64),
    Linear(Position, Number),
    Load(Bytes<'c>, usize, Number, Position),
    Op(Kernel, Vec<usize>),
    Reduce { loops: Vec<(usize, i64)>, slots: [usize; 3], body: Program<'c> },
}

/// Steps, each with the slot that it sets.
type Program<'c> = Vec<(usize, Step<'c>)>;

impl<'c> Graph<'c> {
    /// The elements of a constant tensor.
    pub fn evaluate(&mut self, tensor: TensorId) -> Bytes<'c> {
        if let Some(bytes) = self.bytes.get(&tensor) {
            return bytes.clone();
        }
        let operands = self.operands(tensor).into_iter();
        let operands = operands.map(|it| (it, deeper(|| self.evaluate(it)))).collect();
        let width = bytes_of(self[tensor].element) as usize;
        let mut bytes = vec![0; self.elements(tensor) as usize * width];
        for nest in &self[tensor].nests {
            let lane = nest.loops.last().copied();
            let compiler =
                Compiler { graph: self, operands: &operands, lane, slots: HashMap::new() };
            compiler.run(tensor, nest, &mut bytes, width);
        }
        let bytes = Rc::new(Cow::Owned(bytes));
        // Were each user to compute a shared operand again, a chain of those could take for ever.
        let is_shared = operands.len() > 1 && operands.keys().any(|&it| self[it].given.is_none());
        if is_shared || <[u8]>::len(&bytes) <= LARGEST_KEPT {
            self.bytes.insert(tensor, Rc::clone(&bytes));
        }
        bytes
    }
}

struct Compiler<'a, 'c> {
    graph: &'a Graph<'c>,
    operands: &'a HashMap<TensorId, Bytes<'c>>,
    /// The variable that the lanes run along.
    lane: Option<Id>,
    /// Of each node's row, or with `true` of a variable's counter.
    slots: HashMap<(Id, bool), usize>,
}

impl<'c> Compiler<'_, 'c> {
    fn run(mut self, tensor: TensorId, nest: &Nest, bytes: &mut [u8], width: usize) {
        let (mut program, mut done) = (Vec::new(), Vec::new());
        let value = self.compile(nest.value(), &mut program, &mut done);
        let place = self.address(tensor, nest.at(), &mut program, &mut done);
        let mut loops = self.loops(&nest.loops);
        let lane = loops.pop();
        let mut state = State {
            rows: vec![vec![0; ROW]; self.slots.len()],
            counters: vec![0; self.slots.len()],
            lanes: 1,
        };
        state.repeat(&loops, &mut |state| {
            let length = lane.map_or(1, |it| it.1);
            for start in (0..length).step_by(ROW) {
                lane.inspect(|&(slot, _)| state.counters[slot] = start);
                state.lanes = ROW.min((length - start) as usize);
                state.run(&program);
                let (first, row) = (state.first(&place), &state.rows[value][..state.lanes]);
                match width {
                    1 => scatter::<1>(row, bytes, first, place.step),
                    2 => scatter::<2>(row, bytes, first, place.step),
                    4 => scatter::<4>(row, bytes, first, place.step),
                    _ => scatter::<8>(row, bytes, first, place.step),
                }
            }
        });
    }

    fn slot(&mut self, id: Id, is_counter: bool) -> usize {
        let next = self.slots.len();
        *self.slots.entry((id, is_counter)).or_insert(next)
    }

    fn loops(&mut self, loops: &[Id]) -> Vec<(usize, i64)> {
        loops.iter().map(|&it| (self.slot(it, true), estimate(self.graph.extent(it)))).collect()
    }

    /// Appends what computes `id`, unless it is among the nodes that are `done`.
    fn compile(&mut self, id: Id, program: &mut Program<'c>, done: &mut Vec<Id>) -> usize {
        let (graph, slot) = (self.graph, self.slot(id, false));
        if done.contains(&id) {
            return slot;
        }
        let number = Number::of(graph.ty(id), &graph.options).expect("a constant is a number");
        let step = match graph.node(id) {
            Node::Accumulator(_) => return slot,
            Node::Variable(..) | Node::Linear(..) => {
                Step::Linear(self.position(&[(id, 1)], program, done), number)
            }
            Node::Load(tensor, at) => {
                let (bytes, width) = (self.operands[tensor].clone(), bytes_of(graph.ty(id)));
                Step::Load(bytes, width as usize, number, self.address(*tensor, at, program, done))
            }
            Node::Op(name, attrs, operands) => {
                let from = graph.ty(operands[operands.len() - 1]);
                let kernel = kernel(name, attrs.0, from, graph.ty(id), &graph.options);
                let slots = operands.iter().map(|&it| deeper(|| self.compile(it, program, done)));
                Step::Op(kernel.expect("a constant's ops have kernels"), slots.collect())
            }
            Node::Reduce(reduce) => {
                let (initial, mut body) = (self.compile(reduce.initial, program, done), Vec::new());
                let step = self.compile(reduce.step, &mut body, &mut done.clone());
                let slots = [self.slot(reduce.accumulator, false), initial, step];
                Step::Reduce { loops: self.loops(&reduce.loops), slots, body }
            }
            Node::Constant(_) | Node::Outer(_) => {
                Step::Fill(graph.bits(id).expect("a constant's leaves are known"))
            }
        };
        done.push(id);
        program.push((slot, step));
        slot
    }

    fn address(
        &mut self,
        tensor: TensorId,
        at: &[Id],
        program: &mut Program<'c>,
        done: &mut Vec<Id>,
    ) -> Position {
        let mut stride = 1;
        let terms = zip(at, &self.graph[tensor].shape).rev().map(|(&subscript, &size)| {
            let next = stride * estimate(size);
            (subscript, mem::replace(&mut stride, next))
        });
        self.position(&terms.collect::<Vec<_>>(), program, done)
    }

    fn position(
        &mut self,
        sum: &[(Id, i64)],
        program: &mut Program<'c>,
        done: &mut Vec<Id>,
    ) -> Position {
        let mut position = Position::default();
        for &(id, factor) in sum {
            let (number, terms) = self.graph.terms(id);
            position.number = position.number.wrapping_add(number.wrapping_mul(factor));
            for (term, times) in terms {
                let times = times.wrapping_mul(factor);
                match self.graph.is_variable(term) {
                    true => position.counters.push((self.slot(term, true), times)),
                    false => position.rows.push((self.compile(term, program, done), times)),
                }
                if Some(term) == self.lane {
                    position.step = position.step.wrapping_add(times);
                }
            }
        }
        position
    }
}

struct State {
    rows: Vec<Vec<u64>>,
    counters: Vec<i64>,
    lanes: usize,
}

impl State {
    fn repeat(&mut self, loops: &[(usize, i64)], body: &mut dyn FnMut(&mut Self)) {
        let Some((&(slot, count), inner)) = loops.split_first() else { return body(self) };
        for counter in 0..count {
            self.counters[slot] = counter;
            self.repeat(inner, body);
        }
    }

    /// The first lane's position, without the rows.
    fn first(&self, position: &Position) -> i64 {
        let terms =
            position.counters.iter().map(|&(slot, by)| self.counters[slot].wrapping_mul(by));
        terms.fold(position.number, i64::wrapping_add)
    }

    fn spread(&self, position: &Position, out: &mut [u64]) {
        let mut next = self.first(position);
        for out in out.iter_mut() {
            (*out, next) = (next as u64, next.wrapping_add(position.step));
        }
        for &(slot, by) in &position.rows {
            zip(out.iter_mut(), &self.rows[slot])
                .for_each(|(out, lane)| *out = out.wrapping_add(lane.wrapping_mul(by as u64)));
        }
    }

    fn run(&mut self, program: &Program) {
        for (slot, step) in program {
            let mut row = mem::take(&mut self.rows[*slot]);
            let out = &mut row[..self.lanes];
            match step {
                Step::Fill(bits) => out.fill(*bits),
                Step::Linear(position, number) => {
                    self.spread(position, out);
                    out.iter_mut().for_each(|lane| *lane = number.wrap(*lane));
                }
                Step::Load(bytes, width, number, position) => {
                    self.spread(position, out);
                    gather(bytes, *width, *number, out);
                }
                Step::Op(kernel, operands) => {
                    let row = |at| operands.get(at).map_or(&[][..], |&it: &usize| &self.rows[it]);
                    kernel(&[0, 1, 2].map(row), out);
                }
                Step::Reduce { loops, slots: [accumulator, initial, step], body } => {
                    out.copy_from_slice(&self.rows[*initial][..self.lanes]);
                    self.repeat(loops, &mut |state| {
                        state.rows[*accumulator][..state.lanes].copy_from_slice(out);
                        state.run(body);
                        out.copy_from_slice(&state.rows[*step][..state.lanes]);
                    });
                }
            }
            self.rows[*slot] = row;
        }
    }
}

/// Replaces each position in `lanes` by the element there, or by 0 if there is none.
pub fn gather(bytes: &[u8], width: usize, number: Number, lanes: &mut [u64]) {
    fn of_width<const WIDTH: usize>(bytes: &[u8], lanes: &mut [u64]) {
        let elements = bytes.as_chunks::<WIDTH>().0;
        for lane in lanes {
            let mut word = [0; 8];
            word[..WIDTH].copy_from_slice(elements.get(*lane as usize).unwrap_or(&[0; WIDTH]));
            *lane = u64::from_le_bytes(word);
        }
    }
    match width {
        1 => of_width::<1>(bytes, lanes),
        2 => of_width::<2>(bytes, lanes),
        4 => of_width::<4>(bytes, lanes),
        _ => of_width::<8>(bytes, lanes),
    }
    if let Number::Int(_) = number {
        lanes.iter_mut().for_each(|lane| *lane = number.wrap(*lane));
    }
}

fn scatter<const WIDTH: usize>(lanes: &[u64], bytes: &mut [u8], first: i64, step: i64) {
    let elements = bytes.as_chunks_mut::<WIDTH>().0;
    for (lane, bits) in (0..).zip(lanes) {
        if let Some(element) = elements.get_mut((first + lane * step) as usize) {
            element.copy_from_slice(&bits.to_le_bytes()[..WIDTH]);
        }
    }
}
