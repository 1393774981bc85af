//! Atomic updates that LLVM has no instruction for become loops of compare-and-exchange.

use polyhex_analysis::{Combiner, bytes};
use polyhex_ir::{Layout, prelude::*};

/// LLVM has no atomic product, nor any update of a value that does not fill its bytes.
pub fn expand_update(update: Op, index_bits: u32) {
    let (operand, kind) =
        (update.operand(0), update.int_attr("kind").and_then(Combiner::of_atomic_kind));
    let fills_its_bytes =
        operand.ty().bits().is_none_or(|bits| bits >= 8 && bits.is_power_of_two());
    if matches!(kind, Some(Combiner::Mul | Combiner::MulF)) || !fills_its_bytes {
        replace_by_exchange(update, &update.operands()[1..], index_bits, |b, old| {
            kind.map_or(operand, |combiner| b.binary(combiner.name(), old, operand))
        });
    }
}

/// Upstream converts only a body of one block that computes an integer.
pub fn expand_generic(update: Op, index_bits: u32) {
    replace_by_exchange(update, &update.operands(), index_bits, |b, old| {
        b.inline(update.body(), &[old])[0]
    });
}

/// `place` is a memref and its subscripts.
fn replace_by_exchange<'c>(
    update: Op<'c>,
    place: &[Value<'c>],
    index_bits: u32,
    compute: impl FnOnce(Builder<'c>, Value<'c>) -> Value<'c>,
) {
    let (b, ctx, of) = (Builder::before(update), update.ctx(), update.result(0).ty());
    let size = bytes::of_element(of, index_bits) as i64;
    let word = ctx.int_type(8 * size as u32);
    let start = b.cast("memref.extract_aligned_pointer_as_index", place[0], ctx.index_type());
    let address =
        b.addi(start, b.muli(Layout::of(b, place[0]).position(b, &place[1..]), b.index(size)));
    let address = b.resize(address, ctx.int_type(index_bits), false);
    let pointer = b.cast("llvm.inttoptr", address, ctx.parse_type("!llvm.ptr"));

    let integer = if of.is_float() { of.with_bits(of.bits().unwrap_or(64)) } else { of };
    let retype = |b: Builder<'c>, value: Value<'c>, to| {
        if value.ty() == to { value } else { b.cast("arith.bitcast", value, to) }
    };
    let first = b.op("llvm.load").operands(&[pointer]).attr("alignment", ctx.i64_attr(size));
    let first = first.attr("ordering", ctx.i64_attr(MONOTONIC)).value(word);
    let tries = b.empty_while(&[first]);
    let (test, again) = (tries.before(), tries.after());
    let at = Builder::at_end(test, b.location());
    let new = compute(at, retype(at, at.resize(test.argument(0), integer, false), of));
    let new = at.resize(retype(at, new, integer), word, false);
    let outcome = exchange(at, pointer, test.argument(0), new);
    let [found, is_done] =
        [(0, word), (1, ctx.int_type(1))].map(|(field, of)| at.field(outcome, &[field], of));
    at.op("scf.condition").operands(&[at.not(is_done), found]).build();
    Builder::at_end(again, b.location()).scf_yield(&again.arguments());
    update.replace(&[retype(b, b.resize(tries.result(0), integer, false), of)]);
}

/// What was there, and whether that was `expected`.
fn exchange<'c>(
    b: Builder<'c>,
    pointer: Value<'c>,
    expected: Value<'c>,
    new: Value<'c>,
) -> Value<'c> {
    let ctx = b.ctx();
    b.op("llvm.cmpxchg")
        .operands(&[pointer, expected, new])
        .attr("success_ordering", ctx.i64_attr(ACQUIRE_RELEASE))
        .attr("failure_ordering", ctx.i64_attr(MONOTONIC))
        .value(ctx.parse_type(&format!("!llvm.struct<({}, i1)>", new.ty())))
}

/// Orderings, by LLVM's numbers.
const MONOTONIC: i64 = 2;
const ACQUIRE_RELEASE: i64 = 6;
