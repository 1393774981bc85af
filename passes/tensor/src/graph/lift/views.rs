//! Casts, reshapes and slices.

use super::{Lifter, View};
use crate::{
    graph::{expr::Id, model::Nest},
    shape::{Size, Slice},
};
use polyhex_ir::prelude::*;
use std::iter::zip;

/// The most nests that assemble one tensor.
const MOST_PARTS: usize = 64;

fn groups(op: Op) -> Option<Vec<Vec<i64>>> {
    op.attr("reassociation")?.as_list()?.into_iter().map(AttributeExt::as_ints).collect()
}

impl<'c> Lifter<'c> {
    fn substitute(&mut self, view: &mut View, from: &[Id], to: &[Id]) {
        view.value = view.value.map(|value| self.graph.substitute(value, from, to));
    }

    pub(super) fn cast(&mut self, op: Op<'c>) -> Option<View> {
        let mut view = self.view(op.operand(0));
        for (at, extent) in op.result(0).ty().shape().into_iter().enumerate() {
            if let (Some(size), &[old]) = (extent, &view.dims[at][..]) {
                let (mut dims, new) = self.fresh_dims(&[Size::Static(size)]);
                self.substitute(&mut view, &[old], &new);
                view.dims[at] = dims.remove(0);
            }
        }
        Some(view)
    }

    pub(super) fn collapse(&mut self, op: Op<'c>) -> Option<View> {
        let mut view = self.view(op.operand(0));
        let old = std::mem::take(&mut view.dims);
        for group in groups(op)? {
            let variables: Vec<_> = group.iter().flat_map(|&at| old[at as usize].clone()).collect();
            view.dims.push(self.graph.merge_loops(&variables, view.value.as_mut_slice()));
        }
        Some(view)
    }

    pub(super) fn expand(&mut self, op: Op<'c>) -> Option<View> {
        let given = Size::list_of(op, "static_output_shape", &op.operands()[1..]);
        let sizes: Vec<_> = zip(op.result(0).ty().shape(), given)
            .map(|(extent, size)| extent.or(size.known()).map_or(size, Size::Static))
            .collect();
        let groups = groups(op)?;
        let attempt = |this: &mut Self, mut view: View| {
            let old = std::mem::take(&mut view.dims);
            for (variables, group) in zip(old, &groups) {
                let sizes: Vec<_> = group.iter().map(|&at| sizes[at as usize]).collect();
                this.regroup(&mut view, variables, &sizes)?;
            }
            view.dims.resize(sizes.len(), Vec::new());
            Some(view)
        };
        let view = self.view(op.operand(0));
        attempt(self, view).or_else(|| {
            let view = self.flat(op.operand(0), |at| groups[at].len() > 1);
            attempt(self, view)
        })
    }

    /// A `tensor.reshape` between static shapes.
    pub(super) fn reshape(&mut self, op: Op<'c>) -> Option<View> {
        op.operand(0).ty().static_shape()?;
        let sizes: Vec<_> =
            op.result(0).ty().static_shape()?.into_iter().map(Size::Static).collect();
        let mut view = self.view(op.operand(0));
        let variables = std::mem::take(&mut view.dims).concat();
        let variables = self.graph.merge_loops(&variables, view.value.as_mut_slice());
        self.regroup(&mut view, variables, &sizes)?;
        Some(view)
    }

    /// Deals `variables` out to new dimensions of `view`, from the last, and splits where it must.
    fn regroup(
        &mut self,
        view: &mut View,
        mut variables: Vec<Id>,
        sizes: &[Size<'c>],
    ) -> Option<()> {
        let mut dims = vec![Vec::new(); sizes.len()];
        let first = sizes.iter().position(|&size| size != Size::Static(1)).unwrap_or(0);
        for at in (first + 1..sizes.len()).rev() {
            let mut wanted = sizes[at];
            while wanted != Size::Static(1) {
                let last = variables.pop()?;
                let rest = match (self.graph.extent(last), wanted) {
                    (own, _) if own == wanted => Size::Static(1),
                    (Size::Static(own), Size::Static(all)) if all > 0 && all % own == 0 => {
                        Size::Static(all / own)
                    }
                    (own, Size::Static(all @ 1..)) => {
                        let before = &sizes[first..at];
                        let count = match own {
                            Size::Static(own) => {
                                (own % all == 0).then_some(Size::Static(own / all))?
                            }
                            _ if variables.is_empty() && dims[at].len() + before.len() == 1 => {
                                before[0]
                            }
                            _ => return None,
                        };
                        let [outer, inner] = [count, wanted].map(|it| self.graph.variable(it));
                        let both = self.graph.linear(0, &[(outer, all), (inner, 1)]);
                        self.substitute(view, &[last], &[both]);
                        variables.extend(
                            [outer, inner].into_iter().filter(|&it| self.graph.is_variable(it)),
                        );
                        continue;
                    }
                    _ => return None,
                };
                dims[at].insert(0, last);
                wanted = rest;
            }
        }
        match dims.get_mut(first) {
            Some(dim) => *dim = variables,
            None if variables.is_empty() => {}
            None => return None,
        }
        view.dims.extend(dims);
        Some(())
    }

    /// `offset + step * position`
    fn sliced(&mut self, slice: &Slice<'c>, at: usize, position: Id) -> Option<Id> {
        let offset = self.graph.size(slice.offsets[at]);
        Some(self.graph.linear(0, &[(offset, 1), (position, slice.steps[at].known()?)]))
    }

    pub(super) fn extract_slice(&mut self, op: Op<'c>) -> Option<View> {
        let (slice, shape) = (Slice::of(op), op.operand(0).ty().shape());
        let is_whole = |at: usize| {
            let is_all = shape[at].is_some() && slice.sizes[at].known() == shape[at];
            is_all && slice.offsets[at].known() == Some(0) && slice.steps[at].known() == Some(1)
        };
        let mut view = self.flat(op.operand(0), |at| !is_whole(at));
        for at in (0..shape.len()).filter(|&at| !is_whole(at)) {
            let (mut dims, position) = self.fresh_dims(&[slice.sizes[at]]);
            let subscript = self.sliced(&slice, at, position[0])?;
            let old = std::mem::replace(&mut view.dims[at], dims.remove(0));
            self.substitute(&mut view, &old, &[subscript]);
        }
        let kept = slice.kept(&op.result(0).ty().shape());
        view.dims = kept.into_iter().map(|at| view.dims[at].clone()).collect();
        Some(view)
    }

    /// An insertion into a splat or an empty tensor, or into the result of such an insertion: what
    /// padding and concatenation decompose into.
    pub(super) fn insert_slice(&mut self, op: Op<'c>) -> Option<View> {
        let (slice, b, into) = (Slice::of(op), Builder::before(op), op.operand(1));
        let whole = self.view(into);
        let earlier = self.assemblies.get(&into).copied().filter(|_| into.has_one_use());
        let is_uniform = whole.value.is_none_or(|it| self.graph.free(it).is_empty());
        if whole.is_updatable || earlier.is_none() && !is_uniform || slice.may_repeat() {
            return None;
        }
        let shape: Vec<_> = whole.dims.iter().map(|dim| self.length(b, dim)).collect();
        let (part, kept) = (self.view(op.operand(0)), slice.kept(&op.operand(0).ty().shape()));
        let mut at = Vec::new();
        for dimension in 0..shape.len() {
            let own = kept.iter().position(|&it| it == dimension);
            let position = self.subscript(own.map_or(&[], |own| &part.dims[own]))?;
            at.push(self.sliced(&slice, dimension, position)?);
        }
        let copy = Nest::new(part.dims.concat(), at, part.value?, op.location());
        let mut nests = match (earlier, whole.value) {
            (Some(earlier), _) => self.graph[earlier].nests.clone(),
            (None, Some(fill)) => self.fill_round(b, &shape, &slice, fill),
            (None, None) => Vec::new(),
        };
        nests.extend(
            self.take_apart(&copy).filter(|_| op.operand(0).has_one_use()).unwrap_or(vec![copy]),
        );
        if nests.len() > MOST_PARTS {
            return None;
        }
        let tensor = self.graph.computed(shape, nests);
        self.assemblies.insert(op.result(0), tensor);
        Some(self.whole(tensor))
    }

    /// If `copy` reads all of an assembled tensor, the nests that put its parts there directly.
    fn take_apart(&mut self, copy: &Nest<'c>) -> Option<Vec<Nest<'c>>> {
        let (tensor, at) = self.graph.as_load(copy.value())?;
        let variables = at.iter().copied().filter(|&it| self.graph.is_variable(it));
        let is_whole =
            at.iter().map(|&it| self.graph.extent(it)).eq(self.graph[tensor].shape.iter().copied())
                && variables.eq(copy.loops.iter().copied());
        if !is_whole || self.graph[tensor].nests.len() < 2 {
            return None;
        }
        let mut nests = self.graph[tensor].nests.clone();
        for nest in &mut nests {
            let pairs = zip(&at, nest.at()).filter(|pair| self.graph.is_variable(*pair.0));
            let (from, to): (Vec<Id>, Vec<Id>) = pairs.unzip();
            nest.stores[0].at =
                copy.at().iter().map(|&it| self.graph.substitute(it, &from, &to)).collect();
        }
        Some(nests)
    }

    /// Nests that fill what `slice` leaves of `shape`.
    fn fill_round(
        &mut self,
        b: Builder<'c>,
        shape: &[Size<'c>],
        slice: &Slice<'c>,
        fill: Id,
    ) -> Vec<Nest<'c>> {
        let (mut rest, mut boxes) = (Slice::prefix(shape.to_vec()), Vec::new());
        for (at, &whole) in shape.iter().enumerate() {
            let (offset, size) = (slice.offsets[at], slice.sizes[at]);
            if slice.steps[at].known() != Some(1) {
                boxes.push(rest);
                break;
            }
            let end = offset.plus(b, size);
            let after = match whole.equals(end) {
                true => Size::Static(0),
                false => whole.plus(b, end.times(b, Size::Static(-1))),
            };
            for part in [(Size::Static(0), offset), (end, after), (offset, size)] {
                (rest.offsets[at], rest.sizes[at]) = part;
                boxes.push(rest.clone());
            }
            boxes.pop();
        }
        boxes.retain(|it| it.sizes.iter().all(|size| size.known() != Some(0)));
        let nest = |border: Slice<'c>| {
            let (dims, positions) = self.fresh_dims(&border.sizes);
            let at = positions
                .into_iter()
                .enumerate()
                .filter_map(|(at, it)| self.sliced(&border, at, it));
            Nest::new(dims.concat(), at.collect(), fill, b.location())
        };
        boxes.into_iter().map(nest).collect()
    }
}
