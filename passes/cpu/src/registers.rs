//! Vectors as the registers that hold them, and LLVM's intrinsics on those.

use polyhex_ir::prelude::*;

/// The pieces of `lanes` lanes that make up `vector`.
pub fn split<'c>(b: Builder<'c>, vector: Value<'c>, lanes: usize) -> Vec<Value<'c>> {
    let (all, lanes) = (vector.ty().lanes().unwrap_or(lanes) as i64, lanes as i64);
    let piece = |first: i64| b.shuffle(vector, vector, &Vec::from_iter(first..first + lanes));
    if all == lanes { vec![vector] } else { (0..all).step_by(lanes as usize).map(piece).collect() }
}

/// The pieces, laid end to end.
pub fn join<'c>(b: Builder<'c>, pieces: &[Value<'c>]) -> Value<'c> {
    let [_, _, ..] = pieces else { return pieces[0] };
    let (low, high) = pieces.split_at(pieces.len().next_power_of_two() / 2);
    let [low, mut high] = [low, high].map(|half| join(b, half));
    let [first, second] = [low, high].map(|half| half.ty().lanes().unwrap_or(1) as i64);
    if second < first {
        let padded = (0..first).map(|lane| if lane < second { lane } else { -1 });
        high = b.shuffle(high, high, &Vec::from_iter(padded));
    }
    b.shuffle(low, high, &Vec::from_iter(0..first + second))
}

/// Applies `compute` to each of the `count` registers of the operands.
pub fn per_register<'c, const N: usize>(
    b: Builder<'c>,
    count: usize,
    operands: [Value<'c>; N],
    compute: impl Fn([Value<'c>; N]) -> Value<'c>,
) -> Value<'c> {
    let pieces = operands.map(|whole| split(b, whole, whole.ty().lanes().unwrap_or(1) / count));
    let results = (0..count).map(|at| compute(std::array::from_fn(|operand| pieces[operand][at])));
    join(b, &Vec::from_iter(results))
}

pub fn intrinsic<'c>(
    b: Builder<'c>,
    name: &str,
    operands: &[Value<'c>],
    of: Type<'c>,
) -> Value<'c> {
    b.op("llvm.call_intrinsic")
        .operand_groups(&[operands, &[]])
        .attr("op_bundle_sizes", b.ctx().dense_i32_attr(&[]))
        .attr("intrin", b.ctx().string_attr(name))
        .value(of)
}
