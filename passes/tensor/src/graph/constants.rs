//! Which tensors, and which parts of a layer's expression, are computed at compile time.

use super::{
    arithmetic::{Number, kernel},
    evaluate::gather,
    expr::{Id, Node},
    model::{Graph, Nest, TensorId, bytes_of},
};
use crate::shape::{Size, extents};
use polyhex_ir::{ShapedExt, borrow_constant_bytes, constant_of_bytes, prelude::*};
use std::{collections::HashSet, iter::zip, rc::Rc};

/// So many elements may be made from nothing.
const FREE_ELEMENTS: f64 = 65536.0;
/// Beyond those, a constant has at most so many for each that it is made from.
const LARGEST_GROWTH: f64 = 5.0;
/// And it takes at most so many iterations for each of both.
const MOST_WORK: f64 = 64.0;

impl<'c> Graph<'c> {
    /// Makes a given tensor constant, if it is an `arith.constant` whose elements can be read.
    pub fn read_constant(&mut self, tensor: TensorId) -> Option<()> {
        let element = self[tensor].element;
        let bytes = borrow_constant_bytes(self[tensor].given?.constant()?)?;
        let is_whole = bytes.len() as f64 == self.elements(tensor) * bytes_of(element);
        (is_whole && self.is_storable(element)).then(|| {
            self[tensor].is_constant = true;
            self.bytes.insert(tensor, Rc::new(bytes));
        })
    }

    fn is_storable(&self, element: Type) -> bool {
        Number::of(element, &self.options).is_some() && (bytes_of(element) as u32).is_power_of_two()
    }

    /// Whether the evaluator can compute this node from its children.
    fn is_known(&self, id: Id) -> bool {
        match self.node(id) {
            Node::Variable(_, size) => size.extent().is_some(),
            Node::Accumulator(_) => Number::of(self.ty(id), &self.options).is_some(),
            Node::Linear(..) => true,
            Node::Constant(_) | Node::Outer(_) => self.bits(id).is_some(),
            Node::Load(tensor, _) => self[*tensor].is_constant,
            Node::Op(name, attrs, operands) => operands.last().is_some_and(|&last| {
                kernel(name, attrs.0, self.ty(last), self.ty(id), &self.options).is_some()
            }),
            Node::Reduce(reduce) => reduce.loops.iter().all(|&it| self.is_known(it)),
        }
    }

    /// Whether `id` depends only on constants and on loops of known length.
    pub fn is_constant(&self, id: Id) -> bool {
        self.subtrees(&[id]).into_iter().all(|it| self.is_known(it))
    }

    /// A table of these would be larger, and would hide how few bits its numbers have.
    pub fn is_extension(&self, id: Id) -> bool {
        matches!(self.node(id), Node::Op("arith.extsi" | "arith.extui", ..))
    }

    pub fn is_worth_folding(&self, tensor: TensorId) -> bool {
        let (nests, element) = (&self[tensor].nests, self[tensor].element);
        let is_known = |nest: &Nest| {
            let mut parts = nest.roots().into_iter().chain(nest.loops.iter().copied());
            nest.stores.len() == 1 && parts.all(|it| self.is_constant(it))
        };
        let is_static = self[tensor].shape.iter().all(|size| size.extent().is_some());
        if !is_static || !self.is_storable(element) || !nests.iter().all(is_known) {
            return false;
        }
        let work = |nest: &Nest| {
            let reductions = self.reductions(&[nest.value()]).into_iter();
            let lengths =
                reductions.filter_map(|it| Some(self.iterations(&self.as_reduce(it)?.loops)));
            self.iterations(&nest.loops) * lengths.product::<f64>()
        };
        let read: f64 = self.operands(tensor).into_iter().map(|it| self.elements(it)).sum();
        let allowed =
            FREE_ELEMENTS + if fills_bytes(element) { LARGEST_GROWTH * read } else { 0.0 };
        self.elements(tensor) <= allowed
            && nests.iter().map(work).sum::<f64>() <= MOST_WORK * (allowed + read)
    }

    /// The element of a constant, if the subscripts are numbers and it is cheap to find.
    pub fn constant_element(&mut self, tensor: TensorId, at: &[Id]) -> Option<Id> {
        let is_cheap = self[tensor].given.is_some() || self.elements(tensor) <= FREE_ELEMENTS / 4.0;
        if !self[tensor].is_constant || !is_cheap {
            return None;
        }
        let position = zip(at, &self[tensor].shape).try_fold(0i64, |position, (&it, size)| {
            position.checked_mul(size.extent()?)?.checked_add(self.as_int(it)?)
        })?;
        let (element, mut lane) = (self[tensor].element, [position as u64]);
        let number = Number::of(element, &self.options)?;
        gather(&self.evaluate(tensor), bytes_of(element) as usize, number, &mut lane);
        self.of_bits(lane[0], element)
    }

    /// All lanes of a small constant expression, in no special order.
    pub fn lanes_of(&mut self, id: Id, location: Location<'c>) -> Option<Vec<u64>> {
        let loops = self.free(id).to_vec();
        let tensor = self.tabulated(&loops, id, location);
        let number = Number::of(self.ty(id), &self.options).filter(|_| self[tensor].is_constant)?;
        let mut lanes: Vec<_> = (0..self.elements(tensor) as u64).collect();
        gather(&self.evaluate(tensor), bytes_of(self.ty(id)) as usize, number, &mut lanes);
        Some(lanes)
    }

    /// A constant with these elements.
    pub fn table(&mut self, shape: &[i64], elements: &[Id], location: Location<'c>) -> TensorId {
        let nests = (0..).zip(elements).map(|(mut position, &element)| {
            let mut at = vec![element; shape.len()];
            for (subscript, size) in zip(&mut at, shape).rev() {
                (*subscript, position) = (self.index(position % size), position / size);
            }
            Nest::new(Vec::new(), at, element, location)
        });
        let nests = nests.collect();
        self.computed(shape.iter().copied().map(Size::Static).collect(), nests)
    }

    /// The `arith.constant` of a constant tensor.
    pub fn build_constant(&mut self, b: Builder<'c>, tensor: TensorId) -> Value<'c> {
        let element = self[tensor].element;
        let (ty, bytes) = (element.tensor_of(&extents(&self[tensor].shape)), self.evaluate(tensor));
        self.bytes.remove(&tensor);
        if fills_bytes(element) {
            return b.constant(ty, constant_of_bytes(ty, Rc::unwrap_or_clone(bytes).into_owned()));
        }
        let number = Number::of(element, &self.options).expect("a constant holds numbers");
        let mut lanes: Vec<_> = (0..self.elements(tensor) as u64).collect();
        gather(&bytes, bytes_of(element) as usize, number, &mut lanes);
        b.constant(ty, ty.ints_attr(&lanes.into_iter().map(|it| it as i64).collect::<Vec<_>>()))
    }
}

/// Other elements need an attribute each.
fn fills_bytes(element: Type) -> bool {
    matches!(element.bits(), Some(8 | 16 | 32 | 64))
}

/// Replaces each part of a layer that computes with constants alone by a table, and lays out the
/// tables that the innermost loop would read with a stride.
///
/// ```text
/// x[i, c] * (gamma[c] / sqrt(variance[c]))    =>    x[i, c] * table[c]
/// ```
pub fn tabulate(graph: &mut Graph) {
    graph.replace_nests(|graph, mut nest| {
        let nodes = graph.subtrees(&nest.roots());
        let (mut known, mut with_tables) = (HashSet::new(), HashSet::new());
        let mut loops = nest.loops.clone();
        let lane = loops.pop();
        for id in nodes {
            let (node, children) = (graph.node(id), graph.node(id).children());
            loops.extend(graph.as_reduce(id).into_iter().flat_map(|it| &it.loops));
            let is_plain = !matches!(node, Node::Accumulator(_) | Node::Reduce(_));
            if is_plain && children.iter().all(|it| known.contains(it)) && graph.is_known(id) {
                known.insert(id);
                if matches!(node, Node::Load(..))
                    || children.iter().any(|it| with_tables.contains(it))
                {
                    with_tables.insert(id);
                }
            }
        }
        loops.extend(lane);
        // Within a product, a factor is widened in registers, since memory is what limits it.
        let sum = graph.product_in(&nest).map(|product| product.reduce.loops).unwrap_or_default();
        let location = nest.location;
        nest.map(|root| {
            graph.replace(root, &mut |graph, id| {
                let is_wanted = match graph.as_load(id) {
                    Some(_) => lane.is_some_and(|lane| graph.load_stride(id, lane) > 1.0),
                    None => {
                        !graph.uses_any(id, &sum)
                            && !graph.ty(id).is_index()
                            && !graph.is_extension(id)
                    }
                };
                let used = graph.used(id, &loops);
                if !is_wanted || !with_tables.contains(&id) || used.len() < graph.free(id).len() {
                    return None;
                }
                let largest = graph.loads(&[id]).into_iter().filter_map(|it| graph.as_load(it));
                let largest = largest.map(|it| graph.elements(it.0)).fold(0.0, f64::max);
                let table = (graph.iterations(&used) <= largest)
                    .then(|| graph.tabulated(&used, id, location))?;
                graph[table].is_constant.then(|| graph.load(table, used))
            })
        });
        vec![nest]
    });
}
