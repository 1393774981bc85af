//! The ops on numbers that upstream converts to the LLVM dialect wrongly, or not at all.

use polyhex_analysis::IndexWidth;
use polyhex_ir::prelude::*;
use std::iter::zip;

/// Upstream has no conversion for these.
pub fn expand_class_test(test: Op) {
    let (b, value) = (Builder::before(test), test.operand(0));
    let infinity = b.float(value.ty(), f64::INFINITY);
    test.replace(&[if test.is("math.isinf") {
        b.cmpf(FloatTest::Equal, b.cast("math.absf", value, value.ty()), infinity)
    } else {
        let field = b.float_bits(infinity);
        let exponent = b.andi(b.float_bits(value), field);
        let differs = |end| b.cmpi(Predicate::Ne, exponent, end);
        b.andi(differs(b.zero(field.ty())), differs(field))
    }]);
}

pub fn expand_clamp(clamp: Op) {
    let b = Builder::before(clamp);
    let below = b.binary("arith.minimumf", clamp.operand(0), clamp.operand(2));
    clamp.replace(&[b.binary("arith.maximumf", below, clamp.operand(1))]);
}

/// Upstream hands an index to `printU64` as it is, whatever its width.
pub fn widen_printed_index(print: Op) {
    if let Some(&index) = print.operands().first().filter(|value| value.ty().is_index()) {
        let b = Builder::before(print);
        let wide = b.resize(index, b.ctx().int_type(64), true);
        print.set_operand(
            0,
            b.cast("builtin.unrealized_conversion_cast", wide, b.ctx().parse_type("ui64")),
        );
    }
}

/// Upstream's expansion has a -1 of only 64 bits.
pub fn expand_wide_division(division: Op) {
    let (dividend, divisor) = (division.operand(0), division.operand(1));
    let of = dividend.ty();
    if of.bits().is_none_or(|bits| bits <= 64) {
        return;
    }
    let b = Builder::before(division);
    let (zero, one) = (b.int(of, 0), b.int(of, 1));
    let (quotient, remainder) = (b.divsi(dividend, divisor), b.remsi(dividend, divisor));
    let (signs, rounded) = match division.is("arith.floordivsi") {
        true => (Predicate::Slt, b.subi(quotient, one)),
        false => (Predicate::Sge, b.addi(quotient, one)),
    };
    let is_inexact = b.cmpi(Predicate::Ne, remainder, zero);
    let was_cut_the_wrong_way = b.cmpi(signs, b.xori(remainder, divisor), zero);
    division.replace(&[b.select(b.andi(is_inexact, was_cut_the_wrong_way), rounded, quotient)]);
}

/// Upstream converts the ops with two results on integers only.
pub fn extend_as_integers(op: Op, index_bits: u32) {
    if !op.operand(0).ty().element().is_index() {
        return;
    }
    let (b, width) = (Builder::before(op), IndexWidth(index_bits));
    let operands =
        [0, 1].map(|at| b.resize(op.operand(at), width.as_integer(op.operand(at).ty()), true));
    let types: Vec<_> = op.result_types().into_iter().map(|of| width.as_integer(of)).collect();
    let results = b.op_like(op).operands(&operands).results(&types).build().results();
    let results = zip(results, op.result_types()).map(|(result, of)| b.resize(result, of, true));
    op.replace(&Vec::from_iter(results));
}
