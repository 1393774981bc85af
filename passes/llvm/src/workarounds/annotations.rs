//! `--attach-loop-annotations`: makes the annotation of a loop, such as "do not unroll", reach LLVM IR.

use polyhex_ir::prelude::*;

/// Upstream's conversion leaves a branch's annotation as a discardable attribute, which the
/// translation to LLVM IR ignores.
pub struct AttachLoopAnnotations;

impl Pass for AttachLoopAnnotations {
    const NAME: &'static str = "attach-loop-annotations";
    const SUMMARY: &'static str = "Make the loop annotations of converted branches reach LLVM IR";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let is_branch = |op: &Op| op.is("llvm.br") || op.is("llvm.cond_br");
        for branch in root.descendants().into_iter().filter(is_branch) {
            let mut loose = branch.discardable_attrs().into_iter();
            if let Some((_, value)) = loose.find(|(name, _)| name.ends_with("loop_annotation")) {
                let copy = Builder::before(branch).op_like(branch).attr("loop_annotation", value);
                copy.operands(&branch.operands()).successors(&branch.successors()).build();
                branch.erase();
            }
        }
        Ok(())
    }
}
