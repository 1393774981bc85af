//! The ops of the `bufferization` dialect that do not lead between tensors and memrefs.

use crate::shape::{self, Slice, sizes_of};
use polyhex_ir::prelude::*;
use std::iter::zip;

pub fn alloc_tensor<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let groups = op.operand_groups();
    let empty = || b.op("tensor.empty").operands(&groups[0]).value(op.result(0).ty());
    groups[1].first().copied().unwrap_or_else(empty)
}

/// `materialize_in_destination` whose destination is a tensor.
pub fn materialize<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    let destination = op.operand(1);
    let source = shape::cast(b, op.operand(0), destination.ty());
    Slice::prefix(sizes_of(b, destination)).insert(b, source, destination)
}

pub fn clone<'c>(b: Builder<'c>, op: Op<'c>) -> Value<'c> {
    crate::bufferize::clone_memref(b, op.operand(0), op.result(0).ty())
}

/// Frees each buffer once, if one of its conditions holds and it is not retained.
pub fn dealloc<'c>(b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
    let groups = op.operand_groups();
    let address = |&memref: &Value<'c>| {
        b.cast("memref.extract_aligned_pointer_as_index", memref, b.ctx().index_type())
    };
    let is_among = |address, others: &[(Value<'c>, Value<'c>)]| {
        let is = |&(other, counts)| b.andi(b.cmpi(Predicate::Eq, address, other), counts);
        others.iter().map(is).fold(b.bool(false), |any, this| b.ori(any, this))
    };
    let freed: Vec<_> = zip(groups[0].iter().map(address), groups[1].iter().copied()).collect();
    let retained: Vec<_> = groups[2].iter().map(|memref| (address(memref), b.bool(true))).collect();
    for (at, &(address, condition)) in freed.iter().enumerate() {
        let is_spared = b.ori(is_among(address, &retained), is_among(address, &freed[..at]));
        b.if_then(b.andi(condition, b.not(is_spared)), |b| _ = b.dealloc(groups[0][at]));
    }
    retained.iter().map(|&(address, _)| is_among(address, &freed)).collect()
}
