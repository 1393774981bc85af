//! `linalg.softmax`, on tensors or memrefs: `exp(x - max) / sum(exp(x - max))` along one dimension.

use crate::{
    bufferize::allocate,
    generic::{self, projection},
    shape::{extents, sizes_of, splat},
};
use polyhex_ir::{AffineMap, ShapedExt, prelude::*};

pub fn softmax<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    let (input, output) = (op.operand(0), op.operand(1));
    let (element, rank) = (input.ty().element(), input.ty().rank());
    let on_tensors = output.ty().is_tensor();
    let along = op.int_attr("dimension").unwrap_or(0) as usize;
    let each = || projection(rank, 0..rank);
    let row = || projection(rank, (0..rank).filter(|&level| level != along));
    let mut rows = sizes_of(b, input);
    rows.remove(along);
    let filled = |number| {
        let number = b.float(element, number);
        if on_tensors {
            return splat(b, number, element.tensor_of(&extents(&rows)), &rows);
        }
        let buffer = allocate(b, element.memref_of(&extents(&rows)), &rows);
        generic::elementwise(b, &[buffer], |_, _| number);
        buffer
    };
    // Gives the output as the step leaves it.
    let step = |operands: &[(Value<'c>, AffineMap)],
                body: fn(Builder<'c>, &[Value<'c>]) -> Value<'c>| {
        let op = generic::build(b, operands, body);
        if on_tensors { op.result(0) } else { operands[operands.len() - 1].0 }
    };
    let greatest = step(&[(input, each()), (filled(f64::NEG_INFINITY), row())], |b, it| {
        b.binary("arith.maxnumf", it[0], it[1])
    });
    let powers = step(&[(input, each()), (greatest, row()), (output, each())], |b, it| {
        b.cast("math.exp", b.subf(it[0], it[1]), it[0].ty())
    });
    let sums = step(&[(powers, each()), (filled(0.0), row())], |b, it| b.addf(it[0], it[1]));
    let shares = step(&[(sums, row()), (powers, each())], |b, it| b.divf(it[1], it[0]));
    if on_tensors {
        return vec![shares];
    }
    b.dealloc(greatest);
    b.dealloc(sums);
    vec![]
}
