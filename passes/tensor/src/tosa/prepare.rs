//! `--prepare-tosa`: settles what TOSA leaves open, and refuses what would crash upstream's lowering.
//!
//! ```text
//! tosa.variable @state : tensor<4xi32>          →  tosa.variable @state = dense<0> : tensor<4xi32>
//! tosa.rescale {rounding_mode = INEXACT_ROUND}  →  tosa.rescale {rounding_mode = SINGLE_ROUND}
//! tosa.cond_if %c : tensor<1xi1>                →  tosa.cond_if %one : tensor<i1>
//! ```

use super::{is_case, tosa_ops};
use polyhex_ir::{ShapedExt, prelude::*};

pub struct PrepareTosa;

impl Pass for PrepareTosa {
    const NAME: &str = "prepare-tosa";
    const SUMMARY: &str = "Settle what TOSA leaves open, and refuse tensors of unknown rank";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in tosa_ops(root) {
            if op.operands().into_iter().chain(op.results()).any(|it| it.ty().is_unranked()) {
                return Err(
                    op.error("has a tensor of unknown rank: give the model's inputs shapes")
                );
            }
            if is_case(op, "rounding_mode", "INEXACT_ROUND") {
                let single = op.ctx().parse_attr("#tosa.rounding_mode<SINGLE_ROUND>");
                op.set_attr("rounding_mode", single);
            }
            match op.name() {
                "tosa.cond_if" => drop_dimensions(op),
                "tosa.while_loop" => op.body().terminator().into_iter().for_each(drop_dimensions),
                _ => {}
            }
            if op.is("tosa.variable") && !op.has_attr("initial_value") {
                let zeros = zeros(op).ok_or_else(|| op.error("must have a static shape"))?;
                op.set_attr("initial_value", zeros);
            }
        }
        Ok(())
    }
}

/// Upstream reads a condition with no subscripts.
fn drop_dimensions(op: Op) {
    let (b, condition) = (Builder::before(op), op.operand(0));
    let first = vec![b.index(0); condition.ty().rank()];
    let flag =
        b.op("tensor.extract").operands(&[condition]).operands(&first).value(b.ctx().int_type(1));
    op.set_operand(
        0,
        b.op("tensor.from_elements").operands(&[flag]).value(flag.ty().tensor_of(&[])),
    );
}

fn zeros(variable: Op<'_>) -> Option<Attribute<'_>> {
    let element = variable.attr("type")?.as_type()?;
    let shape = variable.ints_attr("var_shape")?.into_iter();
    let shape: Vec<_> =
        shape.map(|size| (size >= 0).then_some(Some(size))).collect::<Option<_>>()?;
    let zero = if element.is_float() { "0.0" } else { "0" };
    Some(variable.ctx().parse_attr(&format!("dense<{zero}> : {}", element.tensor_of(&shape))))
}
