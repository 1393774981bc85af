//! `--promote-scalars`: keeps the elements of small local buffers in SSA values (mem2reg).
//!
//! ```text
//! t = alloca;  t[] = 0
//! for i { t[] = t[] + a[i] }      =>    r = for i iter_args(t = 0) { yield t + a[i] }
//! use(t[])                              use(r)
//! ```
//!
//! A buffer qualifies if it is only loaded and stored, at constant subscripts, so nothing aliases it.

use crate::{is_marked, is_number, is_sealed, open_ops};
use itertools::Itertools;
use polyhex_analysis::ElementAccess;
use polyhex_control::promote::{Promotion, element, ops_between};
use polyhex_ir::prelude::*;

/// Enough for the channels of a pixel. More is an array, which may be worth a vector.
const MOST_ELEMENTS: i64 = 4;

pub struct PromoteScalars;

impl Pass for PromoteScalars {
    const NAME: &str = "promote-scalars";
    const SUMMARY: &str = "Keep the elements of small local buffers in values that loops carry";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let buffers = open_ops(root).into_iter().filter(|&op| qualifies(op)).collect_vec();
        let whole = plan(buffers.clone());
        // Carrying a last value would order the iterations, which `--poly-privatize` avoids.
        plan(buffers.into_iter().filter(|&it| !whole.carries_last_value(it)).collect()).apply();
        Ok(())
    }
}

fn plan(buffers: Vec<Op>) -> Promotion {
    let scopes =
        buffers.iter().filter_map(|it| it.ancestors().find(|op| op.is_isolated_from_above()));
    let blocks = scopes.unique().flat_map(Op::regions).flat_map(Region::blocks).collect();
    Promotion::plan(buffers, blocks)
}

fn qualifies(op: Op) -> bool {
    let Some(buffer) = op.is_allocation().then(|| op.result(0)) else { return false };
    let (of, shape) = (buffer.ty(), buffer.ty().static_shape());
    let count = shape.and_then(|shape| shape.into_iter().try_fold(1, i64::checked_mul));
    let is_plain = |op: Op| matches!(op.dialect(), "scf" | "affine") && !is_sealed(op);
    let is_simple = |user| {
        let Some(path) = ops_between(op.block(), user) else { return false };
        let Some(access) = ElementAccess::of(user) else { return user.is("memref.dealloc") };
        let admits = if access.stored.is_some() { can_carry } else { is_plain };
        access.memref == buffer && element(&access).is_some() && path.into_iter().all(admits)
    };
    is_number(of.element())
        && of.has_identity_layout()
        && count.is_some_and(|count| count <= MOST_ELEMENTS)
        && buffer.users().into_iter().all(is_simple)
}

fn can_carry(op: Op) -> bool {
    matches!(op.name(), "scf.for" | "scf.while" | "scf.if" | "affine.for" | "affine.if")
        && !is_marked(op)
}
