//! `--bridge-upstream-gaps`: spells otherwise the valid ops that upstream's next passes refuse.

use polyhex_ir::prelude::*;
use polyhex_polyhedral::affine_to_scf::lower_all;

pub struct BridgeUpstreamGaps;

impl Pass for BridgeUpstreamGaps {
    const NAME: &str = "bridge-upstream-gaps";
    const SUMMARY: &str =
        "Rewrite shrinking reallocs, mixed contractions, and affine ops that yield tensors";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let yields_tensor = |op: &Op| {
            op.dialect() == "affine" && op.result_types().into_iter().any(TypeExt::is_tensor)
        };
        // Bufferization knows only `scf` loops.
        for op in root.descendants().into_iter().filter(yields_tensor) {
            if !op.is_erased() {
                lower_all(&[vec![op], op.descendants()].concat());
            }
        }
        for op in root.descendants() {
            match op.name() {
                "memref.realloc" => view_if_shrinking(op),
                "vector.contract" => extend_factors(op),
                _ => {}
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

/// Upstream lowers only a contraction whose factors have the sum's type. MLIR extends them by sign.
fn extend_factors(contraction: Op) {
    let wide = contraction.result(0).ty().element();
    let masked = contraction.parent().filter(|parent| parent.is("vector.mask"));
    let b = Builder::before(masked.unwrap_or(contraction));
    for position in 0..2 {
        let factor = contraction.operand(position);
        if factor.ty().bits() < wide.bits() && factor.ty().element().is_float() == wide.is_float() {
            let name = if wide.is_float() { "arith.extf" } else { "arith.extsi" };
            contraction.set_operand(position, b.cast(name, factor, factor.ty().with_element(wide)));
        }
    }
}
