//! `--bridge-upstream-gaps`: spells otherwise the valid ops that upstream's next passes refuse.

use polyhex_ir::prelude::*;

pub struct BridgeUpstreamGaps;

impl Pass for BridgeUpstreamGaps {
    const NAME: &str = "bridge-upstream-gaps";
    const SUMMARY: &str = "Rewrite shrinking reallocs";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants() {
            if op.is("memref.realloc") {
                view_if_shrinking(op);
            }
        }
        Ok(())
    }
}

/// Upstream's expansion copies all of the old buffer into the new one, in a branch that a shrinking
/// `memref.realloc` never takes. With static sizes that fails to verify.
fn view_if_shrinking(realloc: Op) {
    let (old, of) = (realloc.operand(0), realloc.result(0).ty());
    let Some(shape) = of.static_shape() else { return };
    if old.ty().static_shape().is_some_and(|larger| larger > shape) {
        let (b, ctx) = (Builder::before(realloc), realloc.ctx());
        let view = b
            .op("memref.reinterpret_cast")
            .operand_groups(&[&[old], &[], &[], &[]])
            .attr("static_offsets", ctx.dense_i64_attr(&[0]))
            .attr("static_sizes", ctx.dense_i64_attr(&shape))
            .attr("static_strides", ctx.dense_i64_attr(&[1]));
        realloc.replace(&[view.value(of)]);
    }
}
