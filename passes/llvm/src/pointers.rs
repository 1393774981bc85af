//! Between memrefs, addresses and C's pointers.

use crate::c_abi::assemble;
use polyhex_ir::prelude::*;
use std::iter;

/// Where a memref's buffer starts, as an `index`.
pub fn address<'c>(b: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    b.cast("memref.extract_aligned_pointer_as_index", memref, b.ctx().index_type())
}

/// The `!llvm.ptr` with this address.
pub fn pointer_at<'c>(b: Builder<'c>, address: Value<'c>, index_bits: u32) -> Value<'c> {
    let word = b.resize(address, b.ctx().int_type(index_bits), true);
    b.cast("llvm.inttoptr", word, b.ctx().parse_type("!llvm.ptr"))
}

/// The `memref<?xi8>` of `count` bytes at `pointer`.
pub fn bytes_at<'c>(
    b: Builder<'c>,
    pointer: Value<'c>,
    count: Value<'c>,
    index_bits: u32,
) -> Value<'c> {
    let (word, of) = (b.ctx().int_type(index_bits), b.ctx().int_type(8).memref_of(&[None]));
    assemble(b, of, pointer, &mut iter::once(b.resize(count, word, true)), word)
}

pub fn trap_if<'c>(b: Builder<'c>, condition: Value<'c>) {
    b.if_then(condition, |b| _ = b.op("llvm.intr.trap").build());
}
