//! `--shrink-reallocs`. Upstream's expansion copies all of the old buffer into the new one, in a
//! branch that a shrinking `memref.realloc` never takes. With static sizes that fails to verify.

use polyhex_ir::prelude::*;

pub struct ShrinkReallocs;

impl Pass for ShrinkReallocs {
    const NAME: &str = "shrink-reallocs";
    const SUMMARY: &str = "Make a view of each memref.realloc to a smaller static size";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for realloc in root.descendants().into_iter().filter(|op| op.is("memref.realloc")) {
            let (old, of) = (realloc.operand(0), realloc.result(0).ty());
            let Some(shape) = of.static_shape() else { continue };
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
        Ok(())
    }
}
