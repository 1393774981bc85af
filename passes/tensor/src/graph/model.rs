//! The graph: tensors, and the loop nests that compute them.

use super::expr::{Attr, Id, Node, Nodes};
use crate::shape::Size;
use indexmap::IndexSet;
use polyhex_analysis::Options;
use polyhex_ir::{deeper, prelude::*};
use std::{
    borrow::Cow,
    collections::HashMap,
    iter::zip,
    ops::{Index, IndexMut},
    rc::Rc,
};

/// What a size is taken for in estimates, if it is known only at run time.
const ASSUMED_SIZE: i64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TensorId(usize);

/// The elements of a constant in row-major order.
pub type Bytes<'c> = Rc<Cow<'c, [u8]>>;

#[derive(Clone)]
pub struct Tensor<'c> {
    pub shape: Vec<Size<'c>>,
    pub element: Type<'c>,
    /// The value that the program has for it. Such a tensor has no nests.
    pub given: Option<Value<'c>>,
    /// They run in this order.
    pub nests: Vec<Nest<'c>>,
    /// Whether its elements can be known at compile time.
    pub is_constant: bool,
    /// Whether the program uses it, and so its layout is fixed.
    pub is_result: bool,
}

/// `for loops { tensor[at] = value }`
#[derive(Clone)]
pub struct Nest<'c> {
    pub loops: Vec<Id>,
    pub stores: Vec<Store>,
    /// Tensors that are computed anew in each iteration of the first `depth` loops.
    pub stages: Vec<TensorId>,
    pub depth: usize,
    /// Whether its iterations are independent, and in an order that the scheduler is to leave alone.
    pub is_settled: bool,
    pub location: Location<'c>,
}

#[derive(Clone)]
pub struct Store {
    pub at: Vec<Id>,
    pub value: Id,
}

impl<'c> Nest<'c> {
    pub fn new(loops: Vec<Id>, at: Vec<Id>, value: Id, location: Location<'c>) -> Self {
        Self {
            loops,
            stores: vec![Store { at, value }],
            stages: Vec::new(),
            depth: 0,
            is_settled: false,
            location,
        }
    }

    /// What it stores. Only Winograd's transforms have more than one store.
    pub fn value(&self) -> Id {
        self.stores[0].value
    }

    pub fn at(&self) -> &[Id] {
        &self.stores[0].at
    }

    pub fn roots(&self) -> Vec<Id> {
        self.stores
            .iter()
            .flat_map(|store| store.at.iter().chain([&store.value]))
            .copied()
            .collect()
    }

    pub fn map(&mut self, mut change: impl FnMut(Id) -> Id) {
        for store in &mut self.stores {
            store.at.iter_mut().chain([&mut store.value]).for_each(|id| *id = change(*id));
        }
    }
}

pub struct Graph<'c> {
    pub ctx: Ctx<'c>,
    pub options: Options,
    pub nodes: Nodes<'c>,
    tensors: Vec<Tensor<'c>>,
    pub results: Vec<TensorId>,
    /// The constants whose elements are at hand.
    pub bytes: HashMap<TensorId, Bytes<'c>>,
    /// The attributes of a new float op.
    pub float_flags: Attr<'c>,
    /// Whether layers were cut in a way that the scheduler must not undo.
    pub keeps_layers_apart: bool,
}

impl<'c> Index<TensorId> for Graph<'c> {
    type Output = Tensor<'c>;

    fn index(&self, id: TensorId) -> &Tensor<'c> {
        &self.tensors[id.0]
    }
}

impl IndexMut<TensorId> for Graph<'_> {
    fn index_mut(&mut self, id: TensorId) -> &mut Self::Output {
        &mut self.tensors[id.0]
    }
}

pub fn estimate(size: Size) -> i64 {
    size.extent().unwrap_or(ASSUMED_SIZE)
}

pub fn bytes_of(element: Type) -> f64 {
    element.bits().unwrap_or(64).div_ceil(8).into()
}

impl<'c> Graph<'c> {
    pub fn new(ctx: Ctx<'c>, options: &Options) -> Self {
        let fast = || ("fastmath", ctx.parse_attr("#arith.fastmath<reassoc,contract,nsz,arcp>"));
        Self {
            ctx,
            options: options.clone(),
            nodes: Nodes::default(),
            tensors: Vec::new(),
            results: Vec::new(),
            bytes: HashMap::new(),
            keeps_layers_apart: false,
            float_flags: Attr(ctx.dictionary_attr(options.fast_math.then(fast).as_slice())),
        }
    }

    pub fn given(&mut self, value: Value<'c>, shape: Vec<Size<'c>>) -> TensorId {
        let id = self.push(shape, value.ty().element(), Vec::new());
        self[id].given = Some(value);
        id
    }

    fn push(&mut self, shape: Vec<Size<'c>>, element: Type<'c>, nests: Vec<Nest<'c>>) -> TensorId {
        let (is_constant, is_result) = (false, false);
        self.tensors.push(Tensor { shape, element, given: None, nests, is_constant, is_result });
        TensorId(self.tensors.len() - 1)
    }

    pub fn computed(&mut self, shape: Vec<Size<'c>>, mut nests: Vec<Nest<'c>>) -> TensorId {
        nests.iter_mut().for_each(|nest| nest.loops.retain(|&it| self.is_variable(it)));
        let id = self.push(shape, self.ty(nests[0].value()), nests);
        self[id].is_constant = self.is_worth_folding(id);
        id
    }

    /// A tensor with one dimension for each of `loops`, whose elements are `value`.
    pub fn tabulated(&mut self, loops: &[Id], value: Id, location: Location<'c>) -> TensorId {
        let shape = loops.iter().map(|&it| self.extent(it)).collect();
        self.computed(shape, vec![Nest::new(loops.to_vec(), loops.to_vec(), value, location)])
    }

    /// `value`, read from a tensor over those of `loops` that it uses.
    pub fn stored(&mut self, loops: &[Id], value: Id, location: Location<'c>) -> Id {
        if !matches!(self.node(value), Node::Op(..) | Node::Reduce(_) | Node::Load(..)) {
            return value;
        }
        let loops = self.used(value, loops);
        let tensor = self.tabulated(&loops, value, location);
        self.load(tensor, loops)
    }

    /// The one nest of a tensor each of whose dimensions is a loop.
    pub fn formula(&self, tensor: TensorId) -> Option<&Nest<'c>> {
        match &self[tensor].nests[..] {
            [nest] if nest.stores.len() == 1 && nest.stages.is_empty() => {
                let is_whole = || {
                    zip(nest.at(), &self[tensor].shape).all(|(&it, &size)| self.extent(it) == size)
                };
                (nest.at() == nest.loops && is_whole()).then_some(nest)
            }
            _ => None,
        }
    }

    /// The element that a load of such a tensor gives.
    pub fn expand(&mut self, load: Id) -> Option<Id> {
        let (tensor, at) = self.as_load(load)?;
        let nest = self.formula(tensor)?;
        let (loops, value) = (nest.loops.clone(), nest.value());
        Some(self.substitute(value, &loops, &at))
    }

    pub fn loads(&self, roots: &[Id]) -> Vec<Id> {
        let mut nodes = self.subtrees(roots);
        nodes.retain(|&id| matches!(self.node(id), Node::Load(..)));
        nodes
    }

    pub fn reductions(&self, roots: &[Id]) -> Vec<Id> {
        let mut nodes = self.subtrees(roots);
        nodes.retain(|&id| self.as_reduce(id).is_some());
        nodes
    }

    /// The tensors that the nests of `tensor` read.
    pub fn operands(&self, tensor: TensorId) -> IndexSet<TensorId> {
        let roots: Vec<_> = self[tensor].nests.iter().flat_map(Nest::roots).collect();
        self.loads(&roots).into_iter().filter_map(|it| Some(self.as_load(it)?.0)).collect()
    }

    /// The tensors that are computed at run time, each after its operands.
    pub fn layers(&self) -> Vec<TensorId> {
        fn visit(graph: &Graph, tensor: TensorId, found: &mut IndexSet<TensorId>) {
            let is_layer = graph[tensor].given.is_none() && !graph[tensor].is_constant;
            if is_layer && !found.contains(&tensor) {
                graph
                    .operands(tensor)
                    .into_iter()
                    .for_each(|it| deeper(|| visit(graph, it, found)));
                found.insert(tensor);
            }
        }
        let mut found = IndexSet::new();
        self.results.iter().for_each(|&result| visit(self, result, &mut found));
        found.into_iter().collect()
    }

    /// Replaces each nest of each layer.
    pub fn replace_nests(&mut self, mut change: impl FnMut(&mut Self, Nest<'c>) -> Vec<Nest<'c>>) {
        for layer in self.layers() {
            let nests = self[layer].nests.clone();
            self[layer].nests = nests.into_iter().flat_map(|nest| change(self, nest)).collect();
        }
    }

    /// Changes every subscript and value in the nests of `tensor`.
    pub fn map_nests(&mut self, tensor: TensorId, mut change: impl FnMut(&mut Self, Id) -> Id) {
        let mut nests = self[tensor].nests.clone();
        nests.iter_mut().for_each(|nest| nest.map(|id| change(self, id)));
        self[tensor].nests = nests;
    }
}

/// Estimates. No result depends on them.
impl Graph<'_> {
    pub fn iterations(&self, loops: &[Id]) -> f64 {
        loops.iter().map(|&it| estimate(self.extent(it)) as f64).product()
    }

    pub fn elements(&self, tensor: TensorId) -> f64 {
        self[tensor].shape.iter().map(|&size| estimate(size) as f64).product()
    }

    /// By how many elements `tensor[at]` moves with `variable`.
    pub fn stride(&self, tensor: TensorId, at: &[Id], variable: Id) -> f64 {
        let step = |subscript| match self.coefficient(subscript, variable) {
            0 if self.uses(subscript, variable) => 1.5,
            coefficient => coefficient.unsigned_abs() as f64,
        };
        zip(at, &self[tensor].shape).fold(0.0, |stride, (&subscript, &size)| {
            stride * estimate(size) as f64 + step(subscript)
        })
    }

    pub fn load_stride(&self, load: Id, variable: Id) -> f64 {
        self.as_load(load).map_or(0.0, |(tensor, at)| self.stride(tensor, &at, variable))
    }

    /// The load in `id` that reaches most elements. Of equals, that of a computed tensor.
    pub fn main_load(&self, id: Id) -> Option<Id> {
        let weight = |&load: &Id| {
            let tensor = self.as_load(load).map(|it| &self[it.0]);
            let is_layer = tensor.is_some_and(|it| it.given.is_none() && !it.is_constant);
            self.iterations(self.free(load)) * if is_layer { 1.5 } else { 1.0 }
        };
        self.loads(&[id]).into_iter().rev().max_by(|a, b| weight(a).total_cmp(&weight(b)))
    }

    pub fn second_cache(&self) -> f64 {
        self.options.target.caches.bytes[1] as f64
    }
}
