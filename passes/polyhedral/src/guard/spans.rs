//! Tests that ranges of addresses do not meet, in code that grows no faster than their number.

use polyhex_analysis::attributes::{AS_WRITTEN, SCRATCH};
use polyhex_analysis::lifetime::stack_builder;
use polyhex_ir::prelude::*;

/// More pairs than this are compared by a loop over a table.
pub const MOST_PAIRS: usize = 48;

/// Where an array lies.
#[derive(Clone, Copy)]
pub struct Span<'c> {
    pub start: Value<'c>,
    /// The byte after its last.
    pub end: Value<'c>,
}

pub fn are_apart<'c>(b: Builder<'c>, first: Span<'c>, second: Span<'c>) -> Value<'c> {
    b.ori(
        b.cmpi(Predicate::Ule, first.end, second.start),
        b.cmpi(Predicate::Ule, second.end, first.start),
    )
}

/// Builds, before `place`, the test that none of the first `written` of `count` spans meets another.
pub fn all_apart<'c>(
    place: Op<'c>,
    count: usize,
    written: usize,
    span: impl Fn(Builder<'c>, usize) -> Span<'c>,
) -> Value<'c> {
    let (b, index) = (Builder::before(place), place.ctx().index_type());
    let [starts, ends] = [(); 2].map(|()| {
        let table = stack_builder(place).alloca(index.memref_of(&[Some(count as i64)]), &[], None);
        table.definer().inspect(|op| op.set_flag(SCRATCH));
        table
    });
    for number in 0..count {
        let (Span { start, end }, at) = (span(b, number), b.index(number as i64));
        b.store(start, starts, &[at]);
        b.store(end, ends, &[at]);
    }
    let read = |b: Builder<'c>, at| Span {
        start: b.load(index, starts, &[at]),
        end: b.load(index, ends, &[at]),
    };
    let [zero, one, written, count] = [0, 1, written as i64, count as i64].map(|n| b.index(n));
    let all = b.for_loop(zero, written, one, &[b.bool(true)], |b, first, so_far| {
        let own = read(b, first);
        let rest = b.for_loop(b.addi(first, one), count, one, so_far, |b, second, so_far| {
            vec![b.andi(so_far[0], are_apart(b, own, read(b, second)))]
        });
        rest.set_flag(AS_WRITTEN);
        rest.results()
    });
    all.set_flag(AS_WRITTEN);
    all.result(0)
}
