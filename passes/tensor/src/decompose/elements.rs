//! Ops that say what each element is.

use super::control::nest;
use crate::{
    generic,
    shape::{self, Size, empty, extract, insert, sizes_of},
};
use polyhex_ir::{ShapedExt, prelude::*};

pub fn poison<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let of = op.result(0).ty();
    let ranked = of.element().tensor_of(&of.shape());
    shape::cast(b, empty(b, ranked, &vec![Size::Static(0); of.rank()]), of)
}

pub fn is_elementwise(op: Op) -> bool {
    matches!(op.dialect(), "arith" | "math" | "complex") && op.is_elementwise()
}

pub fn elementwise<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    let result = |at| {
        map(b, op, op.result(at).ty(), |b, elements| {
            let types: Vec<_> = op.result_types().into_iter().map(TypeExt::element).collect();
            b.op_like(op).operands(elements).results(&types).build().result(at)
        })
    };
    (0..op.result_count()).map(result).collect()
}

/// A tensor of type `of` from the elements of `op`'s operands, of which some may be scalars.
fn map<'c>(
    b: Builder<'c>,
    op: Op<'c>,
    of: Type<'c>,
    element: impl FnOnce(Builder<'c>, &[Value<'c>]) -> Value<'c>,
) -> Value<'c> {
    let mut operands = op.operands();
    operands.retain(|operand| operand.ty().is_tensor());
    // An operand as the output lets a loop update its tensor in place. The one that was made
    // last is the likeliest to have no other use.
    let alike = operands.iter().copied().filter(|operand| operand.ty() == of);
    let output = alike.min_by_key(|operand| {
        let is_local = operand.block() == op.block() && operand.constant().is_none();
        (!is_local, !operand.has_one_use(), operand.definer().is_none())
    });
    operands.push(output.unwrap_or_else(|| empty(b, of, &sizes_of(b, operands[0]))));
    let body = |b, elements: &[Value<'c>]| {
        let mut elements = elements.iter().copied();
        let scalar = |it: Value<'c>| if it.ty().is_tensor() { elements.next() } else { Some(it) };
        element(b, &op.operands().into_iter().filter_map(scalar).collect::<Vec<_>>())
    };
    generic::elementwise(b, &operands, body).result(0)
}

/// Importers change the signedness of a tensor with an unrealized cast.
pub fn is_bitcast(op: Op) -> bool {
    let is_alike = |from: Type, to: Type| {
        from.is_tensor()
            && from.shape() == to.shape()
            && from.element().is_int()
            && to.element().is_int()
            && from.bits() == to.bits()
    };
    let is_cast = op.is("builtin.unrealized_conversion_cast")
        && (op.operand_count(), op.result_count()) == (1, 1);
    (op.is("tensor.bitcast") || is_cast && is_alike(op.operand(0).ty(), op.result(0).ty()))
        && !op.operand(0).ty().is_unranked()
}

pub fn bitcast<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let of = op.result(0).ty();
    let signless =
        |of: Type<'c>| of.bits().filter(|_| of.is_int()).map_or(of, |bits| b.ctx().int_type(bits));
    map(b, op, of, |b, elements| {
        let (from, to) = (elements[0].ty(), of.element());
        let unrealized = "builtin.unrealized_conversion_cast";
        let steps =
            [(unrealized, signless(from)), ("arith.bitcast", signless(to)), (unrealized, to)];
        let step =
            |it: Value<'c>, (name, to)| if it.ty() == to { it } else { b.cast(name, it, to) };
        steps.into_iter().fold(elements[0], step)
    })
}

pub fn generate<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let output = b.op("tensor.empty").operands(&op.operands()).value(op.result(0).ty());
    generic::generate(b, output, |b, indices| b.inline(op.body(), indices)[0])
}

pub fn from_elements<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let of = op.result(0).ty();
    let shape = of.static_shape().unwrap_or_default();
    (0..).zip(op.operands()).fold(empty(b, of, &[]), |tensor, (position, element)| {
        let index = |at: usize| position / shape[at + 1..].iter().product::<i64>() % shape[at];
        let indices: Vec<_> = (0..shape.len()).map(|at| b.index(index(at))).collect();
        insert(b, element, tensor, &indices)
    })
}

pub fn gather<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let (source, of) = (op.operand(0), op.result(0).ty());
    let gathered = Indirection::of(op, "gather_dims", op.operand(1), source, of);
    let mut sizes = sizes_of(b, gathered.coordinates);
    sizes.pop();
    for (at, size) in sizes_of(b, source).into_iter().enumerate() {
        match gathered.dimensions.contains(&(at as i64)) {
            true => sizes.extend(gathered.keeps_units.then_some(Size::Static(1))),
            false => sizes.push(size),
        }
    }
    generic::generate(b, empty(b, of, &sizes), |b, at| {
        extract(b, source, &gathered.subscripts(b, at))
    })
}

pub fn scatter<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let (source, destination) = (op.operand(0), op.operand(1));
    let scattered = Indirection::of(op, "scatter_dims", op.operand(2), destination, source.ty());
    let range = |size: Size<'c>| [b.index(0), size.value(b), b.index(1)];
    let ranges: Vec<_> = sizes_of(b, source).into_iter().map(range).collect();
    nest(b, &ranges, &[], &[destination], |b, at, tensor| {
        vec![insert(b, extract(b, source, at), tensor[0], &scattered.subscripts(b, at))]
    })[0]
}

/// How a gather or scatter finds, for an element of its list of slices, that of the whole tensor.
struct Indirection<'c> {
    coordinates: Value<'c>,
    /// The dimensions of the whole that the coordinates give.
    dimensions: Vec<i64>,
    rank: usize,
    /// Whether the slices have those dimensions too, with size 1.
    keeps_units: bool,
}

impl<'c> Indirection<'c> {
    fn of(
        op: Op<'c>,
        name: &str,
        coordinates: Value<'c>,
        whole: Value<'c>,
        slices: Type<'c>,
    ) -> Self {
        let rank = whole.ty().rank();
        let keeps_units = slices.rank() + 1 == coordinates.ty().rank() + rank;
        Self { coordinates, dimensions: op.ints_attr(name).unwrap_or_default(), rank, keeps_units }
    }

    fn subscripts(&self, b: Builder<'c>, at: &[Value<'c>]) -> Vec<Value<'c>> {
        let (slice, within) = at.split_at(self.coordinates.ty().rank() - 1);
        let mut within = within.iter().copied();
        let subscript = |dimension| {
            let Some(number) = self.dimensions.iter().position(|&it| it == dimension) else {
                return within.next();
            };
            if self.keeps_units {
                within.next();
            }
            let given = extract(b, self.coordinates, &[slice, &[b.index(number as i64)]].concat());
            Some(b.resize(given, b.ctx().index_type(), true))
        };
        (0..self.rank as i64).filter_map(subscript).collect()
    }
}
