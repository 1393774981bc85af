//! The ops that pass upstream's verifier, and to which its documentation gives no meaning.

use super::transfers::Transfer;
use super::values::sizes;
use crate::common::{access::Contiguous, lanes::count};
use polyhex_analysis::Combiner;
use polyhex_ir::prelude::*;

pub fn check(op: Op) -> Result<()> {
    match (op.dialect() == "vector").then(|| problem(op)).flatten() {
        Some(problem) => Err(op.error(problem)),
        None => Ok(()),
    }
}

fn problem(op: Op) -> Option<String> {
    if let Some(Transfer { memref, vector, .. }) = Transfer::of(op) {
        let element = memref.ty().element();
        let fits =
            element.element() == vector.element() && sizes(vector).ends_with(&sizes(element));
        return (!fits).then(|| {
            format!("moves a {vector}, which is not made of {element}: use a vector.bitcast")
        });
    }
    if let Some(Contiguous { memref, ty, .. }) = Contiguous::of(op) {
        let excess = ty.rank().saturating_sub(memref.ty().rank());
        let fits = sizes(ty)[..excess].iter().all(|&size| size == 1);
        return (!fits).then(|| format!("moves a {ty}, which has more dimensions than the memref"));
    }
    match (op.name(), &op.operands()[..]) {
        ("vector.multi_reduction" | "vector.scan", _) => {
            let element = op.result(0).ty().element();
            Combiner::of_kind(op, element)
                .is_none()
                .then(|| format!("has a kind that is not for {element}"))
        }
        ("vector.expandload" | "vector.compressstore", [.., mask, data]) => (count(mask.ty())
            != count(data.ty()))
        .then(|| "needs one lane of the mask for each lane".into()),
        _ => None,
    }
}
