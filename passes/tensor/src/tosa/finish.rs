//! `--finish-tosa`: erases the shapes that the lowering has read, and refuses what it has left.

use super::tosa_ops;
use polyhex_ir::prelude::*;

pub struct FinishTosa;

impl Pass for FinishTosa {
    const NAME: &str = "finish-tosa";
    const SUMMARY: &str = "Refuse the tosa ops that have no lowering, and say why";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        tosa_ops(root).rev().filter(|op| op.is_dead()).for_each(Op::erase);
        // A shape, or a terminator, is left only for the sake of another op.
        let is_cause = |op: &Op| !op.is("tosa.const_shape") && !op.is_terminator();
        let left = tosa_ops(root).find(is_cause).or_else(|| tosa_ops(root).next());
        left.map_or(Ok(()), |op| Err(op.error(problem_with(op))))
    }
}

fn problem_with(op: Op) -> &'static str {
    let values = || op.operands().into_iter().chain(op.results());
    match op.name() {
        "tosa.custom" => "has no meaning that polyhex knows: replace it with a func.call",
        name if name.ends_with("block_scaled") => "has no lowering in polyhex",
        name if name.ends_with("_shape") || name == "tosa.dim" => {
            "has no lowering in polyhex: make the shape a tosa.const_shape"
        }
        _ if values().any(|it| it.ty().is_tensor() && it.ty().static_shape().is_none()) => {
            "has no lowering for these run-time sizes: give the model's inputs static shapes"
        }
        _ => "has no lowering for these types, or for zero points or shifts that are no constants",
    }
}
