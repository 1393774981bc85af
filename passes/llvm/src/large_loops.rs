//! `--keep-large-loops`: tells LLVM not to unroll the loops that are too large for that anyway.
//!
//! ```text
//! scf.for { hundreds of vector ops }    =>    scf.for { ... } {loop_annotation = <unroll = <disable = true>>}
//! ```
//!
//! To find that out for itself, LLVM prices each instruction twice for every loop round it. A model
//! has many such loops, round its register tiles.

use polyhex_ir::prelude::*;

/// Two copies of so many ops are well over the 300 instructions that LLVM allows an unrolled loop.
const FEWEST_VECTOR_OPS: usize = 200;

pub struct KeepLargeLoops;

impl Pass for KeepLargeLoops {
    const NAME: &str = "keep-large-loops";
    const SUMMARY: &str = "Spare LLVM the attempt to unroll loops of very many vector ops";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let annotation = root.ctx().parse_attr("#llvm.loop_annotation<unroll = <disable = true>>");
        let is_large = |op: &Op| {
            op.descendants().into_iter().filter(computes_a_vector).count() >= FEWEST_VECTOR_OPS
        };
        let loops = root.descendants().into_iter().filter(|op| op.is("scf.for"));
        for op in loops.filter(|op| !op.has_attr("loop_annotation")).filter(is_large) {
            op.set_attr("loop_annotation", annotation);
        }
        Ok(())
    }
}

/// Constants, broadcasts and shuffles may cost nothing, and are not counted.
fn computes_a_vector(op: &Op) -> bool {
    op.dialect() == "arith" && op.operands().into_iter().any(|it| it.ty().is_vector())
}
