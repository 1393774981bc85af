//! `--widen-half-products`: the factors of a 16-bit float product are extended by ops of their own.
//!
//! ```text
//! mulf a, b : f16    =>    truncf(mulf(extf a, extf b))
//! ```
//!
//! The scheduler can then extend an operand once, while it packs it. The result has the same bits.

use super::may_keep_digits;
use crate::legalize::floats::Format;
use polyhex_analysis::attributes::EXCESS_PRECISION;
use polyhex_ir::prelude::*;

pub struct WidenHalfProducts;

impl Pass for WidenHalfProducts {
    const NAME: &'static str = "widen-half-products";
    const SUMMARY: &'static str = "Multiply f16 and bf16 in f32, so that packing can extend them";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let is_half = |of: Type| of.is_float() && of.bits() == Some(16);
        let is_term = |op: Op| {
            op.result(0).users().iter().all(|it| it.is("arith.addf") || it.is("arith.subf"))
        };
        for op in root.descendants() {
            if op.is("arith.mulf") && is_half(op.result(0).ty()) && is_term(op) {
                let (b, half) = (Builder::before(op), op.result(0).ty());
                let single = Format::F32.floats(half);
                let factors = [0, 1].map(|at| b.cast("arith.extf", op.operand(at), single));
                let product = b.op_like(op).operands(&factors).value(single);
                let marks = may_keep_digits(op).then(|| (EXCESS_PRECISION, b.ctx().unit_attr()));
                op.replace(&[b
                    .op("arith.truncf")
                    .attrs(marks.as_slice())
                    .operands(&[product])
                    .value(half)]);
            }
        }
        Ok(())
    }
}
