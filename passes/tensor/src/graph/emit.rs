//! Writes the layers of a graph as `scf` loops on tensors.

use super::{
    expr::{Id, Node, Reduce},
    model::{Graph, Nest, TensorId},
    outline::Layers,
};
use crate::shape::{self, extents};
use polyhex_analysis::attributes::{AS_WRITTEN, INDEPENDENT};
use polyhex_ir::{AffineExpr, AffineMap, AffineOperator, ShapedExt, deeper, prelude::*};
use std::collections::HashMap;

/// A graph with so many products or layers has a function for each layer. A smaller one is left
/// whole, so that the scheduler may fuse it further.
const OUTLINED_PRODUCTS: usize = 3;
const OUTLINED_LAYERS: usize = 24;

/// The nodes that have been computed at a point of the program.
type Scope<'c> = HashMap<Id, Value<'c>>;

pub struct Emitter<'a, 'c> {
    graph: &'a mut Graph<'c>,
    layers: &'a mut Layers<'c>,
    tensors: HashMap<TensorId, Value<'c>>,
    outlines: bool,
}

impl<'a, 'c> Emitter<'a, 'c> {
    pub fn new(graph: &'a mut Graph<'c>, layers: &'a mut Layers<'c>) -> Self {
        let all = graph.layers();
        let has_product =
            |&&it: &&TensorId| graph[it].nests.iter().any(|it| graph.product_in(it).is_some());
        let outlines = graph.keeps_layers_apart
            || all.len() >= OUTLINED_LAYERS
            || all.iter().filter(has_product).count() >= OUTLINED_PRODUCTS;
        Self { graph, layers, tensors: HashMap::new(), outlines }
    }

    /// The value of a tensor. Builds it, and what it needs, unless that has been done.
    pub fn tensor(&mut self, b: Builder<'c>, tensor: TensorId) -> Value<'c> {
        if let Some(value) = self.graph[tensor].given.or(self.tensors.get(&tensor).copied()) {
            return value;
        }
        let value = if self.graph[tensor].is_constant {
            self.graph.build_constant(b, tensor)
        } else {
            self.operands(b, tensor, &[]);
            self.compute(b, tensor, &Scope::new(), self.outlines)
        };
        self.tensors.insert(tensor, value);
        value
    }

    /// Builds what `tensor` and its stages read, but for those and other `stages`.
    fn operands(&mut self, b: Builder<'c>, tensor: TensorId, stages: &[TensorId]) {
        let own = self.graph[tensor].nests.iter().flat_map(|nest| &nest.stages);
        let stages: Vec<_> = stages.iter().chain(own).copied().collect();
        for operand in self.graph.operands(tensor) {
            match stages.contains(&operand) {
                true => self.operands(b, operand, &stages),
                false => _ = deeper(|| self.tensor(b, operand)),
            }
        }
    }

    /// A scalar that depends on no loop and no tensor.
    pub fn scalar(&mut self, b: Builder<'c>, id: Id) -> Value<'c> {
        self.value(b, id, &mut Scope::new(), false)
    }

    fn compute(
        &mut self,
        b: Builder<'c>,
        tensor: TensorId,
        scope: &Scope<'c>,
        outlines: bool,
    ) -> Value<'c> {
        let (shape, nests) = (self.graph[tensor].shape.clone(), self.graph[tensor].nests.clone());
        let ty = self.graph[tensor].element.tensor_of(&extents(&shape));
        let mut value = shape::empty(b.at(nests[nests.len() - 1].location), ty, &shape);
        let is_fill = |nest: &Nest| self.graph.free(nest.value()).is_empty();
        let groups: Vec<_> = nests.chunk_by(|a, b| is_fill(a) && is_fill(b)).collect();
        for group in groups {
            let b = b.at(group[0].location);
            let build = |this: &mut Self, b| {
                group.iter().fold(value, |value, nest| this.nest(b, nest, value, scope))
            };
            value = match outlines && !self.has_called_stages(&group[0]) {
                true => self.outlined(b, build),
                false => build(self, b),
            };
        }
        value
    }

    fn outlined(
        &mut self,
        b: Builder<'c>,
        build: impl FnOnce(&mut Self, Builder<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let (function, inside) = self.layers.begin(b);
        let result = build(self, inside);
        self.layers.finish(b, function, result)
    }

    /// Stages with products are functions, so that each is scheduled alone.
    fn has_called_stages(&self, nest: &Nest) -> bool {
        let mut nests = nest.stages.iter().flat_map(|&it| &self.graph[it].nests);
        nests.any(|it| self.graph.product_in(it).is_some())
    }

    fn nest(
        &mut self,
        b: Builder<'c>,
        nest: &Nest<'c>,
        into: Value<'c>,
        scope: &Scope<'c>,
    ) -> Value<'c> {
        if !nest.stages.is_empty() {
            return self.staged(b, nest, into, scope);
        } else if self.graph.sums_in_memory(nest) {
            return self.sum_in_memory(b, nest, into, scope);
        }
        let (roots, mut scope) = (nest.roots(), scope.clone());
        // The nest of a product stays perfect, as its register tile needs it.
        let hoists = self.graph.product_in(nest).is_none();
        self.hoist(b, &roots, &mut scope);
        let hoisted = if hoists { &roots[..] } else { &[] };
        let written =
            self.loops(b, &nest.loops, into, &scope, hoisted, &mut |this, b, into, scope| {
                nest.stores.iter().fold(into, |into, store| {
                    let value = this.value(b, store.value, scope, hoists);
                    shape::insert(b, value, into, &this.values(b, &store.at, scope, hoists))
                })
            });
        mark_if(nest.is_settled, written, INDEPENDENT)
    }

    fn staged(
        &mut self,
        b: Builder<'c>,
        nest: &Nest<'c>,
        into: Value<'c>,
        scope: &Scope<'c>,
    ) -> Value<'c> {
        let (outer, inner) = nest.loops.split_at(nest.depth);
        let rest = Nest { loops: inner.to_vec(), stages: Vec::new(), depth: 0, ..nest.clone() };
        let calls = self.has_called_stages(nest);
        let written = self.loops(b, outer, into, scope, &[], &mut |this, b, into, scope| {
            for &stage in &nest.stages {
                let value = this.compute(b, stage, scope, calls);
                this.tensors.insert(stage, value);
            }
            let build = |this: &mut Self, b| this.nest(b, &rest, into, scope);
            if calls { this.outlined(b, build) } else { build(this, b) }
        });
        mark_if(nest.is_settled && calls, written, AS_WRITTEN)
    }

    /// One nest stores the first values, and another adds to them.
    fn sum_in_memory(
        &mut self,
        b: Builder<'c>,
        nest: &Nest<'c>,
        into: Value<'c>,
        scope: &Scope<'c>,
    ) -> Value<'c> {
        let Reduce { loops, accumulator, initial, step } =
            self.graph.as_reduce(nest.value()).expect("a product is a reduction").clone();
        let first = Nest::new(nest.loops.clone(), nest.at().to_vec(), initial, nest.location);
        let into = self.nest(b, &first, into, scope);
        let loops = [&nest.loops[..], &loops].concat();
        self.loops(b, &loops, into, scope, &[], &mut |this, b, into, scope| {
            let at = this.values(b, nest.at(), scope, false);
            scope.insert(accumulator, shape::extract(b, into, &at));
            shape::insert(b, this.value(b, step, scope, false), into, &at)
        })
    }

    /// Loops that carry one value. Before each, computes what it can of `hoisted`.
    fn loops(
        &mut self,
        b: Builder<'c>,
        loops: &[Id],
        carried: Value<'c>,
        scope: &Scope<'c>,
        hoisted: &[Id],
        body: &mut dyn FnMut(&mut Self, Builder<'c>, Value<'c>, &mut Scope<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let mut scope = scope.clone();
        let Some((&variable, inner)) = loops.split_first() else {
            return body(self, b, carried, &mut scope);
        };
        self.hoist(b, hoisted, &mut scope);
        let (lower, upper) = (b.index(0), self.graph.extent(variable).value(b));
        let nest = b.for_loop(lower, upper, b.index(1), &[carried], |b, induction, carried| {
            scope.insert(variable, induction);
            vec![self.loops(b, inner, carried[0], &scope, hoisted, body)]
        });
        nest.result(0)
    }

    /// Computes the ops and reductions in `roots` whose variables are all in `scope`.
    fn hoist(&mut self, b: Builder<'c>, roots: &[Id], scope: &mut Scope<'c>) {
        for id in self.graph.subtrees(roots) {
            let is_work = matches!(self.graph.node(id), Node::Op(..) | Node::Reduce(_));
            if is_work && self.graph.free(id).iter().all(|it| scope.contains_key(it)) {
                self.value(b, id, scope, true);
            }
        }
    }

    fn values(
        &mut self,
        b: Builder<'c>,
        ids: &[Id],
        scope: &mut Scope<'c>,
        hoists: bool,
    ) -> Vec<Value<'c>> {
        ids.iter().map(|&id| deeper(|| self.value(b, id, scope, hoists))).collect()
    }

    fn value(&mut self, b: Builder<'c>, id: Id, scope: &mut Scope<'c>, hoists: bool) -> Value<'c> {
        if let Some(&value) = scope.get(&id) {
            return value;
        }
        let (node, ty) = (self.graph.node(id).clone(), self.graph.ty(id));
        let value = match node {
            Node::Variable(..) | Node::Accumulator(_) => unreachable!("its loop binds it"),
            Node::Constant(value) => b.constant(ty, value.0),
            Node::Outer(value) => value,
            Node::Linear(number, ref terms) => {
                let operands = self.values(b, &node.children(), scope, hoists);
                linear(b, number, terms.iter().map(|term| term.1), &operands)
            }
            Node::Load(tensor, at) => {
                let tensor = self.graph[tensor].given.unwrap_or_else(|| self.tensors[&tensor]);
                shape::extract(b, tensor, &self.values(b, &at, scope, hoists))
            }
            Node::Op(name, attrs, operands) => {
                let operands = self.values(b, &operands, scope, hoists);
                let attrs = attrs.0.as_dictionary().unwrap_or_default();
                b.op(name).attrs(&attrs).operands(&operands).value(ty)
            }
            Node::Reduce(Reduce { loops, accumulator, initial, step }) => {
                let initial = self.value(b, initial, scope, hoists);
                let hoisted = Vec::from_iter(hoists.then_some(step));
                self.loops(b, &loops, initial, scope, &hoisted, &mut |this, b, sum, scope| {
                    scope.insert(accumulator, sum);
                    this.value(b, step, scope, hoists)
                })
            }
        };
        scope.insert(id, value);
        value
    }
}

/// Raising leaves alone a loop that has a mark.
fn mark_if<'c>(is_wanted: bool, result: Value<'c>, mark: &str) -> Value<'c> {
    result.defined_by("scf.for").filter(|_| is_wanted).inspect(|it| it.set_flag(mark));
    result
}

fn linear<'c>(
    b: Builder<'c>,
    number: i64,
    factors: impl Iterator<Item = i64>,
    operands: &[Value<'c>],
) -> Value<'c> {
    if operands.is_empty() {
        return b.index(number);
    }
    let binary =
        |operator, left, right| AffineExpr::Binary(operator, Box::new(left), Box::new(right));
    let sum = factors.enumerate().fold(AffineExpr::Constant(number), |sum, (at, factor)| {
        let term =
            binary(AffineOperator::Mul, AffineExpr::Operand(at), AffineExpr::Constant(factor));
        binary(AffineOperator::Add, sum, term)
    });
    let map = AffineMap { dims: operands.len(), symbols: 0, results: vec![sum] };
    let apply = b.op("affine.apply").attr("map", b.ctx().affine_map_attr(&map));
    apply.operands(operands).value(b.ctx().index_type())
}
