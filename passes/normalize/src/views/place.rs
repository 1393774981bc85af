//! An element of a memref, and the same element in the memref of which that is a view.
//!
//! An access lies within its view, and a view within its source, so no sum here overflows.

use crate::{arithmetic, loops_around};
use polyhex_analysis::view_ops::{expanded_sizes, groups, kept_dimensions, parameters};
use polyhex_analysis::{ElementAccess, memory::view_source};
use polyhex_ir::prelude::*;
use std::iter::zip;

#[derive(Clone)]
pub struct Place<'c> {
    pub memref: Value<'c>,
    pub indices: Vec<Value<'c>>,
}

impl<'c> Place<'c> {
    /// What a load or store touches. Affine subscripts are computed in front of it.
    pub fn of(op: Op<'c>) -> Self {
        let access = ElementAccess::of(op).expect("a load or a store");
        Self { memref: access.memref, indices: access.subscripts.values(Builder::before(op)) }
    }

    /// Replaces a load or store with one of this place.
    pub fn assign(&self, op: Op<'c>) {
        let stored = ElementAccess::of(op).and_then(|access| access.stored);
        let name = if stored.is_some() { "memref.store" } else { "memref.load" };
        let attrs: Vec<_> = op.attrs().into_iter().filter(|&(name, _)| name != "map").collect();
        let new = Builder::before(op).op(name).operands(stored.as_slice()).operands(&[self.memref]);
        let new = new.operands(&self.indices).attrs(&attrs).results(&op.result_types());
        op.replace(&new.build().results());
    }

    /// Goes up through the views that are foldable, and through each `expand_shape` if `expansions`.
    pub fn fold(mut self, b: Builder<'c>, expansions: bool) -> Self {
        let is_expansion =
            |memref: Value| expansions && memref.defined_by("memref.expand_shape").is_some();
        while let Some(view) = self.memref.definer()
            && (is_foldable(self.memref) || is_expansion(self.memref))
        {
            self = Self { memref: view.operand(0), indices: through(b, view, &self.indices) };
        }
        self
    }
}

pub fn is_in_loop(memref: Value) -> bool {
    memref
        .definer()
        .is_some_and(|op| view_source(memref).is_some() && loops_around(op).next().is_some())
}

/// Whether `memref` is a view whose source's subscripts tell all that its own do.
pub fn is_foldable(memref: Value) -> bool {
    let (Some(view), Some(source)) = (memref.definer(), view_source(memref)) else { return false };
    let is_trivial = |shaped: Value| {
        let shape = shaped.ty().shape();
        groups(view)
            .iter()
            .all(|group| group.iter().filter(|&&at| shape[at] != Some(1)).count() <= 1)
    };
    let known = |of: Type| {
        let strides = of.strides_and_offset().map(|layout| layout.0).unwrap_or_default();
        of.shape().into_iter().chain(strides).map(|extent| extent.is_some())
    };
    let adds_facts = || zip(known(memref.ty()), known(source.ty())).any(|(new, old)| new && !old);
    memref.ty().is_memref()
        && source.ty().is_memref()
        && match view.name() {
            "memref.subview" | "memref.transpose" => true,
            "memref.expand_shape" => is_trivial(memref),
            "memref.collapse_shape" => is_trivial(source),
            // These state a fact, which is worth less than a loop without views.
            "memref.cast" => is_in_loop(memref) || view_source(source).is_some() || !adds_facts(),
            "memref.assume_alignment" => is_in_loop(memref) && is_in_loop(source),
            _ => false,
        }
}

/// For each dimension of a transposed view, that of its source.
fn permutation(transpose: Op) -> Vec<usize> {
    let map = transpose.attr("permutation").and_then(AttributeExt::as_affine_map);
    let position =
        |result| if let polyhex_ir::AffineExpr::Operand(at) = result { Some(at) } else { None };
    map.into_iter().flat_map(|map| map.results).filter_map(position).collect()
}

/// The subscripts in the source of `view`.
fn through<'c>(b: Builder<'c>, view: Op<'c>, indices: &[Value<'c>]) -> Vec<Value<'c>> {
    let (shape, source) = (view.result(0).ty().shape(), view.operand(0).ty().shape());
    let scale_and_add = |index, factor, offset| {
        arithmetic(
            b,
            "arith.addi",
            [arithmetic(b, "arith.muli", [index, factor], true), offset],
            true,
        )
    };
    let mut outer: Vec<Option<Value<'c>>> = vec![None; source.len()];
    match view.name() {
        "memref.subview" => {
            let [offsets, _, strides] = parameters(b, view);
            outer = offsets.iter().copied().map(Some).collect();
            for (own, at) in kept_dimensions(view).into_iter().enumerate() {
                if shape[own] != Some(1) {
                    outer[at] = Some(scale_and_add(indices[own], strides[at], offsets[at]));
                }
            }
        }
        "memref.transpose" => {
            zip(permutation(view), indices).for_each(|(at, &it)| outer[at] = Some(it))
        }
        "memref.expand_shape" => {
            let sizes = expanded_sizes(b, view);
            for (flat, group) in zip(&mut outer, groups(view)) {
                for at in group.into_iter().filter(|&at| shape[at] != Some(1)) {
                    *flat = Some(
                        flat.map_or(indices[at], |it| scale_and_add(it, sizes[at], indices[at])),
                    );
                }
            }
        }
        "memref.collapse_shape" => {
            for (group, &index) in zip(groups(view), indices) {
                group
                    .into_iter()
                    .filter(|&at| source[at] != Some(1))
                    .for_each(|at| outer[at] = Some(index));
            }
        }
        _ => return indices.to_vec(),
    }
    outer.into_iter().map(|index| index.unwrap_or_else(|| b.index(0))).collect()
}

/// Takes a size from what a view is made of, so that the view itself is not needed.
pub fn fold_size(dim: Op) {
    let (b, mut memref) = (Builder::before(dim), dim.operand(0));
    let Some(mut at) = dim.operand(1).constant_int().and_then(|at| usize::try_from(at).ok()) else {
        return;
    };
    let size = loop {
        let shape = memref.ty().shape();
        let view = memref.definer().filter(|_| shape.get(at) == Some(&None));
        let Some(view) = view.filter(|_| view_source(memref).is_some()) else { break None };
        match view.name() {
            "memref.subview" => {
                break Some(parameters(b, view)[1][kept_dimensions(view)[at]]);
            }
            "memref.reinterpret_cast" => break Some(parameters(b, view)[1][at]),
            "memref.expand_shape" => break Some(expanded_sizes(b, view)[at]),
            _ if !is_foldable(memref) => break None,
            "memref.transpose" => at = permutation(view)[at],
            "memref.collapse_shape" => {
                let (source, group) = (view.operand(0).ty().shape(), &groups(view)[at]);
                at = group.iter().copied().find(|&at| source[at] != Some(1)).unwrap_or(group[0]);
            }
            _ => {}
        }
        memref = view.operand(0);
    };
    if size.is_some() || memref != dim.operand(0) {
        dim.replace(&[size.unwrap_or_else(|| b.dim(memref, at))]);
    }
}
