//! `--extend-contraction-factors`.

use polyhex_ir::prelude::*;

pub struct ExtendContractionFactors;

impl Pass for ExtendContractionFactors {
    const NAME: &str = "extend-contraction-factors";
    const SUMMARY: &str = "Extend the factors of each vector.contract to the type of its sum";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let contractions = root.descendants().into_iter().filter(|op| op.is("vector.contract"));
        contractions.for_each(extend_factors);
        Ok(())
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
