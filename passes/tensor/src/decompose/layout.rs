//! Ops that only move elements: padding, concatenation and packing.

use crate::{
    generic::{self, projection},
    shape::{self, Size, Slice, empty, extents, extract, sizes_of, splat},
};
use polyhex_ir::{ShapedExt, prelude::*};
use std::iter::zip;

pub fn pad<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let (source, of, groups) = (op.operand(0), op.result(0).ty(), op.operand_groups());
    let low = Size::list_of(op, "static_low", &groups[1]);
    let high = Size::list_of(op, "static_high", &groups[2]);
    let inner = sizes_of(b, source);
    let sizes: Vec<_> =
        (0..low.len()).map(|at| low[at].plus(b, inner[at]).plus(b, high[at])).collect();
    let body = op.body();
    let is_uniform =
        !body.arguments().into_iter().any(Value::is_used) && body.body_ops().all(Op::is_pure);
    let crops = low.iter().chain(&high).any(|amount| amount.known().unwrap_or(0) < 0);
    if is_uniform && !crops {
        let padding = splat(b, b.inline(body, &body.arguments())[0], of, &sizes);
        return Slice::at(low, inner).insert(b, source, padding);
    }
    // The region need not be defined where the source lies.
    generic::generate(b, empty(b, of, &sizes), |b, indices| {
        let within: Vec<_> =
            zip(indices, &low).map(|(&index, low)| b.subi(index, low.value(b))).collect();
        let is_inside = zip(&within, &inner).fold(b.bool(true), |all, (&index, size)| {
            b.andi(all, b.cmpi(Predicate::Ult, index, size.value(b)))
        });
        let element = |b: Builder<'c>, is_inside| match is_inside {
            true => vec![extract(b, source, &within)],
            false => b.inline(body, indices),
        };
        b.if_else(is_inside, &[of.element()], element).result(0)
    })
}

pub fn concat<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let along = op.int_attr("dim").unwrap_or(0) as usize;
    let parts: Vec<_> = op.operands().into_iter().map(|part| sizes_of(b, part)).collect();
    let mut sizes = parts[0].clone();
    sizes[along] = Size::Static(0);
    let mut slices = Vec::new();
    for part in parts {
        let mut slice = Slice::prefix(part);
        slice.offsets[along] = sizes[along];
        sizes[along] = sizes[along].plus(b, slice.sizes[along]);
        slices.push(slice);
    }
    let whole = empty(b, op.result(0).ty(), &sizes);
    zip(slices, op.operands()).fold(whole, |whole, (slice, part)| slice.insert(b, part, whole))
}

/// Pads to whole tiles, splits each tiled dimension in two, and transposes.
pub fn pack<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let (source, packed) = (op.operand(0), op.operand(1));
    let tiling = Tiling::of(b, op, packed);
    let padded = match op.operand_groups()[2].first() {
        Some(&padding) => {
            let padding = splat(b, padding, tiling.padded_type, &tiling.padded);
            Slice::prefix(sizes_of(b, source)).insert(b, source, padding)
        }
        None => shape::cast(b, source, tiling.padded_type),
    };
    let (static_sizes, sizes) = shape::split(b.ctx(), &tiling.split);
    let split = tiling.reshape(b, "tensor.expand_shape", padded, |expand| {
        expand.operands(&sizes).attr("static_output_shape", static_sizes).value(tiling.split_type)
    });
    let loops = tiling.order.len();
    let operands =
        [(split, projection(loops, tiling.order)), (packed, projection(loops, 0..loops))];
    generic::build(b, &operands, |_, elements| elements[0]).result(0)
}

/// The steps of [`pack`], backwards.
pub fn unpack<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let (packed, plain) = (op.operand(0), op.operand(1));
    let tiling = Tiling::of(b, op, packed);
    let loops = tiling.order.len();
    let to_packed = (0..loops).filter_map(|level| tiling.order.iter().position(|&it| it == level));
    let output = empty(b, tiling.split_type, &tiling.split);
    let operands = [(packed, projection(loops, to_packed)), (output, projection(loops, 0..loops))];
    let split = generic::build(b, &operands, |_, elements| elements[0]).result(0);
    let padded =
        tiling.reshape(b, "tensor.collapse_shape", split, |it| it.value(tiling.padded_type));
    if padded.ty() == plain.ty() && plain.ty().static_shape().is_some() {
        return padded;
    }
    Slice::prefix(sizes_of(b, plain)).build(b, "tensor.extract_slice", &[padded], plain.ty())
}

/// The two shapes between a plain tensor and its packed form.
struct Tiling<'c> {
    /// The plain shape, rounded up to whole tiles.
    padded: Vec<Size<'c>>,
    padded_type: Type<'c>,
    /// That shape, with each tiled dimension split into the number of tiles and their size.
    split: Vec<Size<'c>>,
    split_type: Type<'c>,
    /// For each padded dimension, its split ones.
    groups: Vec<Attribute<'c>>,
    /// For each split dimension, the packed one.
    order: Vec<usize>,
}

impl<'c> Tiling<'c> {
    fn of(b: Builder<'c>, op: Op<'c>, packed: Value<'c>) -> Self {
        let [outer, tiled] = ["outer_dims_perm", "inner_dims_pos"]
            .map(|name| op.ints_attr(name).unwrap_or_default());
        let sizes = sizes_of(b, packed);
        let rank = sizes.len() - tiled.len();
        let (mut padded, mut groups, mut order) = (Vec::new(), Vec::new(), Vec::new());
        for dimension in 0..rank {
            let find = |list: &[i64]| list.iter().position(|&it| it == dimension as i64);
            let first = order.len();
            order.push(find(&outer).unwrap_or(dimension));
            order.extend(find(&tiled).map(|at| rank + at));
            padded.push(
                order[first..].iter().fold(Size::Static(1), |size, &at| size.times(b, sizes[at])),
            );
            groups.push(b.ctx().int_array_attr(&Vec::from_iter(first as i64..order.len() as i64)));
        }
        let split: Vec<_> = order.iter().map(|&at| sizes[at]).collect();
        let [padded_type, split_type] =
            [&padded, &split].map(|it| packed.ty().element().tensor_of(&extents(it)));
        Self { padded, padded_type, split, split_type, groups, order }
    }

    fn reshape(
        &self,
        b: Builder<'c>,
        name: &'c str,
        tensor: Value<'c>,
        finish: impl FnOnce(polyhex_ir::NewOp<'c, 'c>) -> Value<'c>,
    ) -> Value<'c> {
        if self.padded.len() == self.split.len() {
            return tensor;
        }
        finish(
            b.op(name).operands(&[tensor]).attr("reassociation", b.ctx().array_attr(&self.groups)),
        )
    }
}
