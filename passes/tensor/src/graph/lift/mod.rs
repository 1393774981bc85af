//! Reads a run of ops into a [`Graph`].
//!
//! Each tensor of the program becomes a [`View`]. Ops that only move elements change the view and
//! add nothing to the graph. An op that is not understood stays: what it uses is a result of the
//! graph, and what it gives is an input.

mod generic;
mod views;

use super::{
    expr::Id,
    model::{Graph, Nest, TensorId},
};
use crate::shape::{Size, sizes_of};
use indexmap::IndexSet;
use polyhex_ir::{EffectKind, ShapedExt, prelude::*};
use std::{
    collections::{HashMap, HashSet},
    iter,
};

/// So many views of a tensor are followed out of a block.
const LONGEST_CHAIN: usize = 16;

/// A tensor as a function of loop variables.
#[derive(Clone)]
pub struct View {
    /// For each dimension, the variables that count through it, the slowest first. One of size 1 has none.
    dims: Vec<Vec<Id>>,
    /// The element: a load or a scalar. `None` if it is undefined.
    value: Option<Id>,
    /// Whether the program may want this tensor updated in place.
    is_updatable: bool,
}

/// What the program needs in place of a tensor.
pub enum Replacement<'c> {
    Tensor(TensorId),
    Splat(Id, Vec<Size<'c>>),
}

pub struct Lifter<'c> {
    pub graph: Graph<'c>,
    views: HashMap<Value<'c>, View>,
    pub lifted: IndexSet<Op<'c>>,
    /// The tensors that the graph reads from the program. It may compute some of them itself.
    inputs: HashSet<Value<'c>>,
    /// The results of `insert_slice`, and their tensors.
    assemblies: HashMap<Value<'c>, TensorId>,
    /// How many of the ops compute or rearrange, and whether one would gain even alone.
    generics: usize,
    is_promising: bool,
}

impl<'c> Lifter<'c> {
    pub fn new(graph: Graph<'c>) -> Self {
        Self {
            graph,
            views: HashMap::new(),
            lifted: IndexSet::new(),
            inputs: HashSet::new(),
            assemblies: HashMap::new(),
            generics: 0,
            is_promising: false,
        }
    }

    /// Reads the next op. `false` if no part of the graph may move past it.
    pub fn read(&mut self, op: Op<'c>) -> bool {
        let types = op.operands().into_iter().chain(op.results()).map(Value::ty);
        if op.is("tensor.dim") {
            self.resolve_size(op);
        } else if types.filter(|it| it.is_tensor()).all(is_plain) && self.lift(op).is_some() {
            self.lifted.insert(op);
        } else {
            return !self.is_barrier(op);
        }
        true
    }

    /// Whether reading an input after `op` could make bufferization copy it.
    fn is_barrier(&self, op: Op<'c>) -> bool {
        let mut operands = op.subtree().into_iter().flat_map(Op::operands);
        let updates_input = op.result_types().into_iter().any(TypeExt::is_tensor)
            && operands.any(|it| self.views.get(&it).is_some_and(|view| view.is_updatable));
        let writes =
            || op.effects().is_none_or(|all| all.iter().any(|it| it.kind != EffectKind::Read));
        let reads_memory =
            || self.inputs.iter().any(|it| it.defined_by("bufferization.to_tensor").is_some());
        updates_input || !op.is("cf.assert") && writes() && reads_memory()
    }

    fn lift(&mut self, op: Op<'c>) -> Option<()> {
        let view = match op.name() {
            "linalg.generic" => return self.generic(op),
            "tensor.cast" => self.cast(op),
            "tensor.collapse_shape" => self.collapse(op),
            "tensor.expand_shape" => self.expand(op),
            "tensor.reshape" => self.reshape(op),
            "tensor.extract_slice" => self.extract_slice(op),
            "tensor.insert_slice" => self.insert_slice(op),
            _ => None,
        }?;
        self.views.insert(op.result(0), view);
        Some(())
    }

    /// A size must not keep a tensor alive, and equal sizes are best one value.
    fn resolve_size(&mut self, op: Op<'c>) -> Option<()> {
        let (tensor, dimension) = (op.operand(0), op.operand(1).constant_int()?);
        let view = is_plain(tensor.ty()).then(|| self.view(tensor))?;
        let b = Builder::before(op);
        let size = self.length(b, view.dims.get(dimension as usize)?);
        if size != Size::Dynamic(op.result(0)) {
            op.result(0).replace_uses(size.value(b));
            self.lifted.insert(op);
        }
        Some(())
    }

    fn length(&self, b: Builder<'c>, variables: &[Id]) -> Size<'c> {
        variables.iter().fold(Size::Static(1), |size, &it| size.times(b, self.graph.extent(it)))
    }

    /// One variable for each dimension that is not 1 long, and the subscripts that they give.
    fn fresh_dims(&mut self, shape: &[Size<'c>]) -> (Vec<Vec<Id>>, Vec<Id>) {
        let at: Vec<_> = shape.iter().map(|&size| self.graph.variable(size)).collect();
        let dim = |&it: &Id| Vec::from_iter(self.graph.is_variable(it).then_some(it));
        (at.iter().map(dim).collect(), at)
    }

    fn whole(&mut self, tensor: TensorId) -> View {
        let (dims, at) = self.fresh_dims(&self.graph[tensor].shape.clone());
        View { dims, value: Some(self.graph.load(tensor, at)), is_updatable: false }
    }

    fn view(&mut self, value: Value<'c>) -> View {
        if let Some(view) = self.views.get(&value) {
            return view.clone();
        }
        // A part of the weights, taken outside a loop, is read in the whole.
        let source = |it: &Value<'c>| Some(it.definer().filter(|&op| is_view(op))?.operand(0));
        let is_fixed = iter::successors(Some(value), source)
            .take(LONGEST_CHAIN)
            .last()
            .is_some_and(is_read_only);
        if value.definer().is_some_and(|op| is_fixed && is_view(op) && self.lift(op).is_some()) {
            return self.views[&value].clone();
        }
        let view = self.uniform(value).unwrap_or_else(|| self.input(value));
        self.views.insert(value, view.clone());
        view
    }

    fn uniform(&mut self, value: Value<'c>) -> Option<View> {
        let (op, element) = (value.definer()?, value.ty().element());
        let (scalar, sizes) = match op.name() {
            "tensor.empty" => (None, op.operands()),
            "tensor.splat" => (Some(self.graph.outer(op.operand(0))), op.operands().split_off(1)),
            _ => {
                super::arithmetic::Number::of(element, &self.graph.options)?;
                (Some(self.graph.constant(value.constant()?.as_splat()?, element)), Vec::new())
            }
        };
        let (dims, _) = self.fresh_dims(&Size::list(&value.ty().shape(), &sizes));
        Some(View { dims, value: scalar, is_updatable: false })
    }

    /// `value` as it lies in memory.
    fn input(&mut self, value: Value<'c>) -> View {
        let tensor = self.graph.given(value, sizes_of(Builder::after_value(value), value));
        self.graph.read_constant(tensor);
        self.inputs.insert(value);
        View { is_updatable: !is_read_only(value), ..self.whole(tensor) }
    }

    /// The subscript that `variables` count, if only the first has a run-time length.
    fn subscript(&mut self, variables: &[Id]) -> Option<Id> {
        let mut sum = self.graph.index(0);
        for (at, &variable) in variables.iter().enumerate() {
            let length = if at == 0 { 1 } else { self.graph.extent(variable).extent()? };
            sum = self.graph.linear(0, &[(sum, length), (variable, 1)]);
        }
        Some(sum)
    }

    /// A tensor in the shape of `view`, with its elements.
    fn materialize(&mut self, b: Builder<'c>, view: &View) -> Option<TensorId> {
        let at = view.dims.iter().map(|dim| self.subscript(dim)).collect::<Option<_>>()?;
        let shape = view.dims.iter().map(|dim| self.length(b, dim)).collect();
        let nest = Nest::new(view.dims.concat(), at, view.value?, b.location());
        Some(self.graph.computed(shape, vec![nest]))
    }

    /// A view of `value` with at most one variable in each of the dimensions that `is_wanted` picks.
    fn flat(&mut self, value: Value<'c>, is_wanted: impl Fn(usize) -> bool) -> View {
        let view = self.view(value);
        if !view.dims.iter().enumerate().any(|(at, dim)| dim.len() > 1 && is_wanted(at)) {
            return view;
        }
        // Only a lifted op gives a dimension several variables.
        let b = value.definer().map_or_else(|| Builder::after_value(value), Builder::before);
        let flat = if view.value.is_none_or(|it| self.graph.free(it).is_empty()) {
            let shape: Vec<_> = view.dims.iter().map(|dim| self.length(b, dim)).collect();
            View { dims: self.fresh_dims(&shape).0, ..view }
        } else if let Some(tensor) = self.materialize(b, &view) {
            View { is_updatable: view.is_updatable, ..self.whole(tensor) }
        } else {
            return self.input(value);
        };
        self.views.insert(value, flat.clone());
        flat
    }

    /// Whether the graph holds more than the loop stages would see in its one op.
    pub fn is_worth_rewriting(&self) -> bool {
        self.generics > 1 || self.is_promising
    }

    /// The tensors that the rest of the program uses, in its order, and what stands for them.
    pub fn results(&mut self) -> Vec<(Value<'c>, Replacement<'c>)> {
        let (mut results, mut kept) = (Vec::new(), HashSet::new());
        for op in self.lifted.clone().into_iter().rev().filter(|op| !op.is("tensor.dim")) {
            let stays = |user: Op<'c>| {
                let user = user.parent().filter(|it| it.is("linalg.generic")).unwrap_or(user);
                !self.lifted.contains(&user) || kept.contains(&user)
            };
            let mut used = op.results();
            used.retain(|it| self.inputs.contains(it) || it.users().into_iter().any(stays));
            for value in used.into_iter().rev() {
                match self.replacement(op, value) {
                    Some(replacement) => results.push((value, replacement)),
                    None => _ = kept.insert(op),
                }
            }
        }
        results.reverse();
        for (_, replacement) in &results {
            if let Replacement::Tensor(tensor) = *replacement {
                self.graph[tensor].is_result = true;
                self.graph.results.push(tensor);
            }
        }
        results
    }

    /// `None` if the op stays, as one does that costs nothing.
    fn replacement(&mut self, op: Op<'c>, value: Value<'c>) -> Option<Replacement<'c>> {
        let (view, b) = (self.view(value), Builder::before(op));
        let element = view.value?;
        let source = self.graph.as_load(element).map(|it| it.0);
        match op.name() {
            "tensor.insert_slice" => return Some(Replacement::Tensor(self.assemblies[&value])),
            "tensor.extract_slice" if source.is_some_and(|it| self.graph[it].given.is_none()) => {}
            "linalg.generic" => {}
            _ => return None,
        }
        if self.graph.loads(&[element]).is_empty() && self.graph.free(element).is_empty() {
            let shape = view.dims.iter().map(|dim| self.length(b, dim)).collect();
            return Some(Replacement::Splat(element, shape));
        }
        self.materialize(b, &view).map(Replacement::Tensor)
    }
}

/// Whether a tensor has a rank and some elements, but not so many that their count overflows.
fn is_plain(tensor: Type) -> bool {
    let count = tensor.shape().into_iter().flatten().try_fold(1i64, i64::checked_mul);
    !tensor.is_unranked() && !tensor.has_encoding() && matches!(count, Some(1..0x100_0000_0000))
}

fn is_view(op: Op) -> bool {
    let names =
        ["tensor.cast", "tensor.collapse_shape", "tensor.expand_shape", "tensor.extract_slice"];
    names.contains(&op.name()) && is_plain(op.operand(0).ty())
}

/// Whether `value` is a constant, or an argument that its function may not write.
fn is_read_only(value: Value) -> bool {
    let function = value.block().parent().and_then(Function::of);
    let forbids = |function: Function| {
        let mark = function.argument_attr(value.number(), "bufferization.writable");
        let is_argument = value.definer().is_none() && value.block() == function.body();
        is_argument && !mark.and_then(AttributeExt::as_bool).unwrap_or(!function.is_public())
    };
    value.constant().is_some() || function.is_some_and(forbids)
}
