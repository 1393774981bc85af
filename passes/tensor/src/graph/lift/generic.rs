//! `linalg.generic`. A loop is split as finely as the operands that it runs through are, so that
//! a reshape needs no division.

use super::{Lifter, View, is_plain};
use crate::{
    generic::Generic,
    graph::{
        expr::{Id, Node, Reduce},
        images::narrow_image,
    },
    shape::Size,
};
use polyhex_ir::{AffineExpr, AffineOperator, deeper, prelude::*};
use std::{
    collections::{BTreeSet, HashMap},
    iter::zip,
};

/// The most ops in a body that is read.
const LARGEST_BODY: usize = 500;

impl<'c> Lifter<'c> {
    pub(super) fn generic(&mut self, op: Op<'c>) -> Option<()> {
        let generic = Generic::of(op)?;
        let (operands, body) = (op.operands(), op.body());
        let is_scalar = |inner: Op| {
            let reads_tensor = matches!(inner.name(), "tensor.extract" | "tensor.dim");
            let is_shaped = |it: Value| it.ty().is_tensor() || it.ty().is_memref();
            inner.region_count() == 0
                && inner.result_count() == 1
                && !is_shaped(inner.result(0))
                && inner.is_effect_free()
                && match reads_tensor {
                    true => is_plain(inner.operand(0).ty()),
                    false => !inner.operands().into_iter().any(is_shaped),
                }
        };
        let is_understood = op.result_count() == operands.len() - generic.inputs
            && !operands.iter().any(|it| it.ty().is_memref())
            && body.body_ops().len() <= LARGEST_BODY
            && body.body_ops().all(is_scalar);
        if !is_understood || operands[generic.inputs..].iter().any(|&it| self.view(it).is_updatable)
        {
            return None;
        }
        let (views, loops) =
            self.split_loops(&generic, false).or_else(|| self.split_loops(&generic, true))?;
        let (mut scalars, mut initial) = (HashMap::new(), Vec::new());
        for (at, view) in views.iter().enumerate().filter(|&(at, _)| generic.reads(at)) {
            let element = match view {
                Some(view) => self.element(view, &generic.maps[at].results, &loops),
                None => Some(self.graph.outer(operands[at])),
            };
            // Such a load is valid only if the loops run, so it must not leave one.
            let is_unchecked = view.is_some()
                && std::iter::zip(&generic.maps[at].results, operands[at].ty().shape())
                    .any(|(it, extent)| extent.is_none() && !matches!(it, AffineExpr::Operand(_)));
            if is_unchecked
                && let Some(load) = element.filter(|&it| self.graph.as_load(it).is_some())
            {
                let escapes = |&it: &Id| {
                    self.graph.extent(it).extent().is_none() && !self.graph.uses(load, it)
                };
                if loops.iter().flatten().any(escapes) {
                    return None;
                }
            }
            let argument = body.argument(at);
            if at < generic.inputs {
                scalars.insert(argument, element?);
            } else {
                let accumulator = self.graph.accumulator(argument.ty());
                scalars.insert(argument, accumulator);
                initial.push((at, accumulator, element));
            }
        }
        for inner in body.body_ops() {
            let result = self.scalar_op(inner, &scalars, &loops)?;
            scalars.insert(inner.result(0), result);
        }
        let mut results = Vec::new();
        for (at, (result, yielded)) in (generic.inputs..).zip(zip(op.results(), body.yielded())) {
            if result.is_used() {
                let step = self.scalar(yielded, &scalars);
                let old = initial.iter().find(|it| it.0 == at).map(|it| (it.1, it.2));
                let written = (views[at].as_ref()?, &generic.maps[at].results[..]);
                results.push((result, self.result(op, written, &loops, old, step)?));
            }
        }
        let reads: Vec<_> = self.graph.loads(&scalars.into_values().collect::<Vec<_>>());
        let is_constant =
            |&it: &Id| self.graph.as_load(it).is_some_and(|it| self.graph[it.0].is_constant);
        let nests =
            results.iter().filter_map(|it| self.graph.formula(self.graph.as_load(it.1.value?)?.0));
        let has_image = nests.into_iter().any(|nest| narrow_image(&self.graph, nest).is_some());
        self.is_promising |= has_image
            || reads.iter().chain(results.iter().flat_map(|it| &it.1.value)).any(is_constant);
        self.generics += usize::from(!reads.is_empty());
        self.views.extend(results);
        Some(())
    }

    /// The view of each tensor operand, and the variables of each loop.
    #[expect(clippy::type_complexity)]
    fn split_loops(
        &mut self,
        generic: &Generic<'c>,
        flattens: bool,
    ) -> Option<(Vec<Option<View>>, Vec<Vec<Id>>)> {
        let view = |(operand, map): (Value<'c>, &polyhex_ir::AffineMap)| {
            let is_wanted =
                |at: usize| flattens || !matches!(map.results[at], AffineExpr::Operand(_));
            operand.ty().is_tensor().then(|| self.flat(operand, is_wanted))
        };
        let views: Vec<_> = zip(generic.op.operands(), &generic.maps).map(view).collect();
        let mut loops = Vec::new();
        for level in 0..generic.loops() {
            let (mut needed, mut others) = (Vec::new(), Vec::new());
            for (operand, at) in generic.bounds_of(level) {
                let view = views[operand].as_ref()?;
                let value = view.value.filter(|_| generic.reads(operand));
                let is_needed = value.is_some_and(|it| self.graph.uses_any(it, &view.dims[at]));
                let sizes: Vec<_> = view.dims[at].iter().map(|&it| self.graph.extent(it)).collect();
                if is_needed || sizes.is_empty() { &mut needed } else { &mut others }.push(sizes);
            }
            let sizes = if needed.is_empty() { others.first()?.clone() } else { refine(&needed)? };
            loops.push(self.fresh_dims(&sizes).0.concat());
        }
        Some((views, loops))
    }

    /// The element of `view` at these subscripts.
    fn element(&mut self, view: &View, at: &[AffineExpr], loops: &[Vec<Id>]) -> Option<Id> {
        let (value, mut from, mut to) = (view.value?, Vec::new(), Vec::new());
        for (own, subscript) in zip(&view.dims, at) {
            if !self.graph.uses_any(value, own) {
                continue;
            }
            from.extend(own.iter().rev());
            let AffineExpr::Operand(level) = *subscript else {
                to.push(self.affine(subscript, loops)?);
                continue;
            };
            let mut rest = &loops[level][..];
            for &variable in own[1..].iter().rev() {
                let (wanted, mut length) = (self.graph.extent(variable), 1);
                let start = rest.iter().rposition(|&it| {
                    length *= self.graph.extent(it).extent().unwrap_or(0);
                    self.graph.extent(it) == wanted || Size::Static(length) == wanted
                })?;
                to.push(self.subscript(&rest[start..])?);
                rest = &rest[..start];
            }
            to.push(self.subscript(rest)?);
        }
        Some(self.graph.substitute(value, &from, &to))
    }

    fn affine(&mut self, expression: &AffineExpr, loops: &[Vec<Id>]) -> Option<Id> {
        let (operator, left, right) = match expression {
            AffineExpr::Operand(level) => return self.subscript(loops.get(*level)?),
            AffineExpr::Constant(number) => return Some(self.graph.index(*number)),
            AffineExpr::Binary(operator, left, right) => (operator, left, right),
        };
        let [left, right] = [left, right].map(|side| deeper(|| self.affine(side, loops)));
        let terms = match operator {
            AffineOperator::Add => vec![(left?, 1), (right?, 1)],
            AffineOperator::Mul => vec![(left?, self.graph.as_int(right?)?)],
            _ => return None,
        };
        Some(self.graph.linear(0, &terms))
    }

    fn scalar(&mut self, value: Value<'c>, known: &HashMap<Value<'c>, Id>) -> Id {
        known.get(&value).copied().unwrap_or_else(|| self.graph.outer(value))
    }

    fn scalar_op(
        &mut self,
        op: Op<'c>,
        known: &HashMap<Value<'c>, Id>,
        loops: &[Vec<Id>],
    ) -> Option<Id> {
        let scalars = op.operands().into_iter().filter(|it| !it.ty().is_tensor());
        let operands: Vec<_> = scalars.map(|it| self.scalar(it, known)).collect();
        let (result, may_trap) = match op.name() {
            "arith.constant" => (self.graph.outer(op.result(0)), false),
            "linalg.index" => (self.subscript(&loops[op.int_attr("dim")? as usize])?, false),
            "tensor.dim" => {
                let (view, at) = (self.view(op.operand(0)), self.graph.as_int(operands[0])?);
                let size = self.length(Builder::before(op.parent()?), view.dims.get(at as usize)?);
                (self.graph.size(size), false)
            }
            "tensor.extract" => {
                let view = self.flat(op.operand(0), |_| true);
                let (from, to): (Vec<_>, Vec<_>) = zip(&view.dims, &operands)
                    .filter_map(|(dim, &at)| Some((*dim.first()?, at)))
                    .unzip();
                (self.graph.substitute(view.value?, &from, &to), !from.is_empty())
            }
            name => {
                let attrs = self.graph.attrs(&op.attrs());
                (self.graph.op(name, attrs, &operands, op.result(0).ty()), !op.is_pure())
            }
        };
        // It would be moved out of a loop that may not run at all.
        let escapes =
            |&it: &Id| self.graph.extent(it).extent().is_none() && !self.graph.uses(result, it);
        (!may_trap || !loops.iter().flatten().any(escapes)).then_some(result)
    }

    /// The view of one result. `old` is its accumulator and first value, if the body reads those.
    fn result(
        &mut self,
        op: Op<'c>,
        (output, at): (&View, &[AffineExpr]),
        loops: &[Vec<Id>],
        old: Option<(Id, Option<Id>)>,
        step: Id,
    ) -> Option<View> {
        let mut reduced: Vec<_> = loops.iter().cloned().map(Some).collect();
        let dim = |(subscript, own): (&AffineExpr, &Vec<Id>)| match *subscript {
            AffineExpr::Operand(level) => reduced[level].take(),
            AffineExpr::Constant(0) if own.is_empty() => Some(Vec::new()),
            _ => None,
        };
        let dims: Vec<_> = zip(at, &output.dims).map(dim).collect::<Option<_>>()?;
        let (parallel, reduced) =
            (dims.concat(), reduced.into_iter().flatten().flatten().collect());
        let value = match old.filter(|it| self.graph.uses(step, it.0)) {
            Some((accumulator, initial)) => {
                self.graph.reduce(Reduce { loops: reduced, accumulator, initial: initial?, step })
            }
            None => Vec::is_empty(&reduced).then_some(step)?,
        };
        // One result's accumulator may feed another's, as in an argmax.
        if self.graph.free(value).iter().any(|it| !parallel.contains(it)) {
            return None;
        }
        let value = match self.graph.node(value) {
            Node::Load(_, at) if self.graph.loads(at).is_empty() && !self.has_ops(at) => value,
            _ => self.graph.stored(&parallel, value, op.location()),
        };
        Some(View { dims, value: Some(value), is_updatable: false })
    }

    fn has_ops(&self, roots: &[Id]) -> bool {
        self.graph.subtrees(roots).into_iter().any(|it| matches!(self.graph.node(it), Node::Op(..)))
    }
}

/// The coarsest list of sizes that each of `lists` is a grouping of.
fn refine<'c>(lists: &[Vec<Size<'c>>]) -> Option<Vec<Size<'c>>> {
    if lists.iter().all(|list| *list == lists[0]) {
        return Some(lists[0].clone());
    }
    // The strides at which some list starts a new variable, and the size that goes with the largest.
    let (mut cuts, mut head, mut total) = (BTreeSet::from([1]), (0, Size::Static(1)), None);
    for list in lists {
        let mut stride = 1;
        for size in list.iter().skip(1).rev() {
            stride *= size.extent()?;
            cuts.insert(stride);
        }
        let first = list.first().copied().unwrap_or(Size::Static(1));
        total = total.or(first.extent().map(|it| it * stride));
        if stride > head.0 {
            head = (stride, first);
        }
    }
    let cuts: Vec<_> = cuts.into_iter().chain(total).collect();
    let quotient =
        |pair: &[i64]| (pair[1] % pair[0] == 0).then_some(Size::Static(pair[1] / pair[0]));
    let head = total.is_none().then_some(Some(head.1));
    head.into_iter().chain(cuts.windows(2).rev().map(quotient)).collect()
}
