//! The kinds of `vector.reduction`, and reductions under a mask.

use polyhex_ir::prelude::*;

/// The scalar op of a reduction on elements of type `element`, and the constant that it ignores.
pub(super) fn combiner<'c>(
    reduction: Op<'c>,
    element: Type<'c>,
) -> Option<(&'static str, Attribute<'c>)> {
    let kind = reduction.attr("kind")?.to_string();
    let kind = kind.strip_prefix("#vector.kind<")?.strip_suffix('>')?;
    if element.is_float() {
        let (name, identity) = match kind {
            "add" => ("arith.addf", -0.0),
            "mul" => ("arith.mulf", 1.0),
            "minimumf" => ("arith.minimumf", f64::INFINITY),
            "maximumf" => ("arith.maximumf", f64::NEG_INFINITY),
            "minnumf" => ("arith.minnumf", f64::NAN),
            "maxnumf" => ("arith.maxnumf", f64::NAN),
            _ => return None,
        };
        return Some((name, element.float_attr(identity)));
    }
    let lowest = i64::MIN >> (64 - element.bits().unwrap_or(64).clamp(1, 64));
    let (name, identity) = match kind {
        "add" => ("arith.addi", 0),
        "mul" => ("arith.muli", 1),
        "and" => ("arith.andi", -1),
        "or" => ("arith.ori", 0),
        "xor" => ("arith.xori", 0),
        "minui" => ("arith.minui", -1),
        "maxui" => ("arith.maxui", 0),
        "minsi" => ("arith.minsi", !lowest),
        "maxsi" => ("arith.maxsi", lowest),
        _ => return None,
    };
    Some((name, element.int_attr(identity)))
}

/// Takes each reduction out of its `vector.mask`, by putting the identity in the lanes that are off.
/// Upstream has a wrong identity for the extrema of floats, and none for `index`.
pub fn unmask_reductions(root: Op) {
    for masking in root.descendants().into_iter().filter(|op| op.is("vector.mask")) {
        let Some(reduction) = masking.body().first().filter(|op| op.is("vector.reduction")) else {
            continue;
        };
        let (b, vector) = (Builder::before(masking), reduction.operand(0));
        let element = vector.ty().element();
        let Some((name, identity)) =
            combiner(reduction, element).filter(|_| element.bits() <= Some(64))
        else {
            continue;
        };
        let mut identities = b.constant(vector.ty(), vector.ty().splat_attr(identity));
        if element.is_index() && matches!(name, "arith.minsi" | "arith.maxsi") {
            // The width of `index` is not known here.
            let greatest = b.shrui(b.int(vector.ty(), -1), b.int(vector.ty(), 1));
            identities = if name == "arith.minsi" { greatest } else { b.not(greatest) };
        }
        if element.is_float() && !matches!(name, "arith.addf" | "arith.mulf") {
            // The identity is infinite or NaN, which the flags may rule out.
            reduction.set_attr("fastmath", b.ctx().parse_attr("#arith.fastmath<none>"));
        }
        reduction.set_operand(0, b.select(masking.operand(0), vector, identities));
        reduction.move_before(masking);
        masking.replace(&reduction.results());
    }
}
