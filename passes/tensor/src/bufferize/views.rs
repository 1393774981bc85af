//! Casts, reshapes and slices, whose results lie in the storage of their operands.

use super::{
    Bufferizer,
    chains::regroups,
    dense_type, memory,
    storage::{Buffer, Right, Tensor},
};
use crate::shape::{self, Size, Slice, extents, sizes_of};
use polyhex_ir::{Extent, Layout, ShapedExt, prelude::*};
use std::iter::{self, zip};

impl<'c> Bufferizer<'_, 'c> {
    pub fn cast(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let (source, of) = (op.operand(0), op.result(0).ty());
        if !of.is_unranked() && !source.ty().is_unranked() {
            return retyped(b, self.tensor(source), of);
        }
        let buffer = self.dense(b, source);
        let memref = shape::cast(b, buffer.memref, dense_type(of));
        Tensor::stored(view(buffer, memref), sizes_of(b, memref))
    }

    /// `expand_shape` or `collapse_shape`.
    pub fn regroup(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let (old, of, operands) = (self.tensor(op.operand(0)), op.result(0).ty(), op.operands());
        let product = |group: Attribute| {
            let dimensions = group.as_ints().unwrap_or_default().into_iter();
            dimensions.fold(Size::Static(1), |size, at| size.times(b, old.sizes[at as usize]))
        };
        let sizes: Vec<_> = match op.attr("reassociation").and_then(AttributeExt::as_list) {
            Some(groups) if op.is("tensor.collapse_shape") => {
                groups.into_iter().map(product).collect()
            }
            _ => Size::list_of(op, "static_output_shape", &operands[1..]),
        };
        let buffer = old.buffer.map(|_| {
            let buffer = self.dense(b, op.operand(0));
            if let Some(original) = before_regrouping(buffer.memref, dense_type(of)) {
                return view(buffer, original);
            }
            let name = op.name().replace("tensor", "memref");
            let groups = op.attr("reassociation").expect("a reshape has groups");
            let mut new = b.op(&name).operands(&[buffer.memref]).attr("reassociation", groups);
            if op.is("tensor.expand_shape") {
                // Unlike a tensor, a memref takes no operand for a size that its type gives.
                let (list, values) = shape::split(b.ctx(), &shape::sizes_for(b, of, &sizes));
                new = new.operands(&values).attr("static_output_shape", list);
            }
            view(buffer, new.value(dense_type(of)))
        });
        Tensor { sizes: refined(sizes, of), buffer, splat: old.splat }
    }

    pub fn reshape(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let of = dense_type(op.result(0).ty());
        let [buffer, list] = [0, 1].map(|at| self.dense(b, op.operand(at)));
        if of.is_unranked() {
            let memref = b.op("memref.reshape").operands(&[buffer.memref, list.memref]).value(of);
            return Tensor::stored(view(buffer, memref), Vec::new());
        }
        let load = |at| {
            let size = b.load(list.memref.ty().element(), list.memref, &[b.index(at)]);
            Size::Dynamic(b.resize(size, b.ctx().index_type(), true))
        };
        let sizes: Vec<_> = (0..)
            .zip(of.shape())
            .map(|(at, it)| it.map_or_else(|| load(at), Size::Static))
            .collect();
        Tensor::stored(view(buffer, memory::reinterpret(b, buffer.memref, of, &sizes)), sizes)
    }

    pub fn extract_slice(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let (old, slice, of) = (self.tensor(op.operand(0)), Slice::of(op), op.result(0).ty());
        let sizes = slice.kept(&of.shape()).into_iter().map(|at| slice.sizes[at]).collect();
        let insertion = self.matching_insertion(op, &slice);
        let buffer = old.buffer.map(|whole| {
            let memref = subview(b, whole.memref, &slice, of);
            // Where elements repeat, an update of one must not show in another.
            if slice.may_repeat() || self.would_block_update(op) {
                return self.acquire(memory::clone_memref(b, memref, dense_type(of)), Right::Own);
            }
            let Some(insertion) = insertion else { return view(whole, memref) };
            let part = self.acquire(memref, Right::Write);
            self.lent_slices.insert(insertion, part);
            part
        });
        Tensor { sizes, buffer, splat: old.splat }
    }

    /// Whether a view would make a later update copy the whole, which costs more than the slice.
    fn would_block_update(&self, extraction: Op<'c>) -> bool {
        let whole = extraction.operand(0);
        let updates = |user: Op<'c>| {
            let is_update = |result| self.chains.previous(result) == Some(whole);
            !user.is("tensor.cast") && user.results().into_iter().any(is_update)
        };
        self.storage_of(whole).is_some_and(|storage| self.scope.rights.contains_key(&storage))
            && self.liveness.outlived_user(extraction).is_some_and(updates)
    }

    /// The `insert_slice` that overwrites this very slice, if that is the next use of the whole,
    /// and its last. Until then the slice is a storage of its own, which may be written.
    fn matching_insertion(&self, extraction: Op<'c>, slice: &Slice<'c>) -> Option<Op<'c>> {
        let whole = extraction.operand(0);
        self.storage_of(whole).filter(|storage| self.scope.holders.get(storage) == Some(&1))?;
        let user = self.liveness.next_user(extraction)?;
        let is_match = user.is("tensor.insert_slice")
            && user.operand(0) != whole
            && Slice::of(user).equals(slice)
            && self.liveness.dying(user).any(|tensor| tensor == whole);
        is_match.then_some(user)
    }

    pub fn insert_slice(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let (source, old, slice) = (op.operand(0), op.operand(1), Slice::of(op));
        let (mut part, whole) = (self.tensor(source), self.tensor(old));
        if let Some((lent, buffer)) = self.lent_slices.remove(&op).zip(whole.buffer) {
            self.merge(lent.storage, self.resolve(buffer.storage));
            if part.buffer.is_some_and(|it| it.place == lent.place) {
                return Tensor::stored(buffer, whole.sizes);
            }
        }
        let buffer = match self.overwritable(op, 1, &[0]) {
            Some(buffer) => {
                if part.splat.is_none() && self.storage_of(source) == self.storage_of(old) {
                    part.buffer = Some(self.copy(b, source));
                }
                buffer
            }
            None => {
                let is_covered = slice.equals(&Slice::prefix(whole.sizes.clone()));
                self.elsewhere(b, old, op.result(0), !is_covered)
            }
        };
        part.write_to(b, subview(b, buffer.memref, &slice, source.ty()));
        Tensor::stored(buffer, whole.sizes)
    }
}

fn view<'c>(of: Buffer<'c>, memref: Value<'c>) -> Buffer<'c> {
    Buffer { memref, place: memref, storage: of.storage }
}

/// The memref of the static type `of` that was expanded or collapsed to give `memref`.
fn before_regrouping<'c>(memref: Value<'c>, of: Type<'c>) -> Option<Value<'c>> {
    of.static_shape()?;
    let source = |memref: &Value<'c>| Some(memref.definer().filter(|&op| regroups(op))?.operand(0));
    iter::successors(Some(memref), source).find(|memref| memref.ty() == of)
}

/// `sizes`, with what the type `of` knows of them.
fn refined<'c>(sizes: Vec<Size<'c>>, of: Type<'c>) -> Vec<Size<'c>> {
    zip(of.shape(), sizes).map(|(extent, size)| extent.map_or(size, Size::Static)).collect()
}

/// The same tensor, as one of another ranked type.
pub fn retyped<'c>(b: Builder<'c>, tensor: Tensor<'c>, of: Type<'c>) -> Tensor<'c> {
    let cast = |buffer: Buffer<'c>| {
        let to = match buffer.memref.ty().strides_and_offset() {
            Some((strides, offset)) if !buffer.is_dense() => {
                of.element().strided_memref_of(&of.shape(), &strides, offset)
            }
            _ => dense_type(of),
        };
        Buffer { memref: shape::cast(b, buffer.memref, to), ..buffer }
    };
    Tensor {
        sizes: refined(tensor.sizes, of),
        buffer: tensor.buffer.map(cast),
        splat: tensor.splat,
    }
}

/// The slice of `memref`, in the shape of `of`.
fn subview<'c>(b: Builder<'c>, memref: Value<'c>, slice: &Slice<'c>, of: Type<'c>) -> Value<'c> {
    let times = |stride: Extent, by: &Size| match (stride, by.extent()) {
        (Some(0), _) | (_, Some(0)) => Some(0),
        (stride, by) => stride?.checked_mul(by?),
    };
    let (strides, start) = memref.ty().strides_and_offset().expect("a buffer is strided");
    let offset = zip(&strides, &slice.offsets)
        .fold(start, |sum, (&it, by)| sum?.checked_add(times(it, by)?));
    let strides: Vec<_> =
        zip(strides, &slice.steps).map(|(stride, by)| times(stride, by)).collect();
    let (kept, full) = (slice.kept(&of.shape()), extents(&slice.sizes));
    let kept_strides: Vec<_> = kept.iter().map(|&at| strides[at]).collect();
    let reduced = of.element().strided_memref_of(&of.shape(), &kept_strides, offset);
    let direct = slice.build(b, "memref.subview", &[memref], reduced);
    let Some(refused) = direct.definer().filter(|op| !op.verifies()) else { return direct };
    // A subview cannot say which of several unit dimensions it drops, and the verifier guesses.
    refused.erase();
    let part = slice.build(
        b,
        "memref.subview",
        &[memref],
        of.element().strided_memref_of(&full, &strides, offset),
    );
    let layout = Layout::of(b, part);
    let known = |extent: Extent, value| extent.map_or(Size::Dynamic(value), Size::Static);
    let explicit = Slice {
        offsets: vec![known(offset, layout.offset)],
        sizes: kept.iter().map(|&at| slice.sizes[at]).collect(),
        steps: kept.iter().map(|&at| known(strides[at], layout.strides[at])).collect(),
    };
    explicit.build(b, "memref.reinterpret_cast", &[part], reduced)
}
