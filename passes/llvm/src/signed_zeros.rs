//! `--order-signed-zeros`: `maxnumf` and `minnumf` take +0 as greater than -0.
//!
//! ```text
//! maxnumf x, y    =>    isnan(y) ? x : x == y ? bits(x) & bits(y) : x > y ? x : y
//! ```
//!
//! MLIR allows either zero. On x86 the choice follows the order of the operands, which optimizing
//! changes, and other targets choose by sign. Comparisons and selects give the same bits everywhere.

use polyhex_analysis::{Combiner, flags::has_fast_math};
use polyhex_ir::prelude::*;

pub struct OrderSignedZeros;

impl Pass for OrderSignedZeros {
    const NAME: &str = "order-signed-zeros";
    const SUMMARY: &str = "Make maxnumf and minnumf take +0 as greater than -0, on every target";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants() {
            match op.name() {
                "arith.maximumf" if is_wide(op) => End::Max.expand_propagating(op),
                "arith.minimumf" if is_wide(op) => End::Min.expand_propagating(op),
                _ => {}
            }
        }
        for op in root.descendants() {
            let Some(end) = End::of(op).filter(|_| !has_fast_math(op, "nsz")) else { continue };
            let b = Builder::before(op);
            op.replace(&[match op.is("vector.reduction") {
                true => end.reduce(b, op),
                false => end.pick(b, op.operand(0), op.operand(1)),
            }]);
        }
        Ok(())
    }
}

/// LLVM cannot select a `maximumf` or `minimumf` of such floats.
fn is_wide(op: Op) -> bool {
    op.result(0).ty().bits() > Some(64)
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Max,
    Min,
}

impl End {
    fn of(op: Op) -> Option<Self> {
        let combiner = match op.is("vector.reduction") && !op.parent()?.is("vector.mask") {
            true => Combiner::of_kind(op, op.result(0).ty()),
            false => Combiner::of(op),
        };
        match combiner? {
            Combiner::MaxNumF => Some(Self::Max),
            Combiner::MinNumF => Some(Self::Min),
            _ => None,
        }
    }

    /// The zero that wins against the other.
    fn zero(self) -> f64 {
        if self == Self::Max { 0.0 } else { -0.0 }
    }

    fn pick<'c>(self, b: Builder<'c>, x: Value<'c>, y: Value<'c>) -> Value<'c> {
        let (x, y) = if x.constant().is_some() { (y, x) } else { (x, y) };
        let wins = if self == Self::Max { FloatTest::Greater } else { FloatTest::Less };
        let picked = b.select(b.cmpf(wins, x, y), x, y);
        let constant = y.constant().and_then(|y| y.as_splat().unwrap_or(y).as_float());
        if constant.is_some_and(|y| y.abs() > 0.0 || y.to_bits() == self.zero().to_bits()) {
            return picked;
        }
        // Equal numbers differ at most in the sign of zero.
        let join = if self == Self::Max { "arith.andi" } else { "arith.ori" };
        let tied =
            b.cast("arith.bitcast", b.binary(join, b.float_bits(x), b.float_bits(y)), x.ty());
        let ordered = b.select(b.cmpf(FloatTest::Equal, x, y), tied, picked);
        b.select(b.cmpf(FloatTest::Unordered, y, y), x, ordered)
    }

    /// Like [`End::pick`], but a NaN wins.
    fn expand_propagating(self, op: Op) {
        let (b, x, y) = (Builder::before(op), op.operand(0), op.operand(1));
        op.replace(&[b.select(
            b.cmpf(FloatTest::Unordered, x, y),
            b.addf(x, y),
            self.pick(b, x, y),
        )]);
    }

    fn reduce<'c>(self, b: Builder<'c>, op: Op<'c>) -> Value<'c> {
        let (lanes, float) = (op.operand(0), op.result(0).ty());
        let total = b.op_like(op).operands(&[lanes]).value(float);
        let winner = b.float_bits(b.float(lanes.ty(), self.zero()));
        let has_winner = b
            .op("vector.reduction")
            .operands(&[b.cmpi(Predicate::Eq, b.float_bits(lanes), winner)])
            .attr("kind", Combiner::Or.kind(b.ctx()))
            .value(b.ctx().int_type(1));
        let zero = b.float(float, self.zero());
        let is_tied = b.andi(has_winner, b.cmpf(FloatTest::Equal, total, zero));
        let total = b.select(is_tied, zero, total);
        op.operands().get(1).map_or(total, |&start| self.pick(b, total, start))
    }
}
