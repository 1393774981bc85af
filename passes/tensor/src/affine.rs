//! `--lower-affine-on-tensors`.

use polyhex_control::affine_to_scf::lower_all;
use polyhex_ir::prelude::*;

pub struct LowerAffineOnTensors;

impl Pass for LowerAffineOnTensors {
    const NAME: &str = "lower-affine-on-tensors";
    const SUMMARY: &str = "Lower the affine ops that yield tensors to scf";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        // Bufferization knows only `scf` loops.
        for op in root.descendants().into_iter().filter(yields_tensor) {
            if !op.is_erased() {
                lower_all(&op.subtree());
            }
        }
        Ok(())
    }
}

pub fn yields_tensor(op: &Op) -> bool {
    op.dialect() == "affine" && op.result_types().into_iter().any(TypeExt::is_tensor)
}
