//! `--lower-affine-on-tensors`: bufferization knows only `scf` loops, and makes loads, which
//! cannot be affine symbols, of `tensor.extract`s, which can.

use polyhex_ir::prelude::*;
use polyhex_polyhedral::affine_to_scf::lower_all;

pub struct LowerAffineOnTensors;

impl Pass for LowerAffineOnTensors {
    const NAME: &str = "lower-affine-on-tensors";
    const SUMMARY: &str =
        "Lower the affine ops that yield tensors, or whose symbols are elements of tensors, to scf";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let yields_tensor = |op: &Op| {
            op.dialect() == "affine" && op.result_types().into_iter().any(TypeExt::is_tensor)
        };
        let ops = root.descendants();
        let outermost = ops.iter().filter(|op| op.parent().and_then(Function::of).is_some());
        let mut nests: Vec<_> =
            outermost.filter(|op| op.descendants().into_iter().any(may_give_symbol)).collect();
        nests.extend(ops.iter().filter(|op| yields_tensor(op)));
        for &nest in nests {
            if !nest.is_erased() {
                lower_all(&[vec![nest], nest.descendants()].concat());
            }
        }
        Ok(())
    }
}

fn may_give_symbol(op: Op) -> bool {
    let varies = |value: Value| {
        value.definer().is_none() && value.block().parent().and_then(Function::of).is_none()
    };
    op.is("tensor.extract")
        && op.result(0).ty().is_int_or_index()
        && !op.operands().into_iter().any(varies)
}
