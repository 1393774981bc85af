//! `--generic-to-loops`: a `linalg.generic` on memrefs becomes one `scf.for` for each iterator.
//!
//! ```text
//! generic ins(%a: (i) -> (2 * i)) outs(%b: (i) -> (i))   becomes   for i: b[i] = body(a[2 * i], b[i])
//! ```
//!
//! Each iteration does all its loads before its stores. Upstream's pass also folds the whole module.

use crate::{generic::Generic, shape::sizes_of};
use polyhex_ir::{AffineExpr, AffineMap, prelude::*};

pub struct GenericToLoops;

impl Pass for GenericToLoops {
    const NAME: &str = "generic-to-loops";
    const SUMMARY: &str = "Lower linalg.generic on memrefs to scf loops";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        // Inner ones first, so that each `linalg.index` is gone before an outer one looks.
        root.descendants_inside_out().into_iter().filter_map(Generic::of).try_for_each(lower)
    }
}

fn lower(generic: Generic) -> Result<()> {
    let (op, operands) = (generic.op, generic.op.operands());
    if operands.iter().any(|operand| operand.ty().is_tensor()) {
        return Err(op.error("has tensors: run --bufferize-tensors first"));
    }
    let outside = Builder::before(op);
    let (zero, one) = (outside.index(0), outside.index(1));
    let mut lengths = Vec::new();
    for level in 0..generic.loops() {
        let is_dynamic =
            |&(operand, at): &(usize, usize)| operands[operand].ty().shape()[at].is_none();
        let (operand, dimension) = (generic.bounds_of(level).min_by_key(is_dynamic))
            .ok_or_else(|| op.error("has a loop whose length no operand gives"))?;
        lengths.push(sizes_of(outside, operands[operand])[dimension].value(outside));
    }
    let (mut b, mut inductions) = (outside, Vec::new());
    for length in lengths {
        let nest = b.for_loop(zero, length, one, &[], |_, _, _| vec![]);
        inductions.push(nest.induction());
        b = Builder::at_start(nest.body(), op.location());
    }
    for index in op.descendants().into_iter().filter(|inner| inner.is("linalg.index")) {
        index.replace(&[inductions[index.int_attr("dim").unwrap_or(0) as usize]]);
    }
    for (at, &operand) in operands.iter().enumerate().filter(|&(at, _)| generic.reads(at)) {
        let element = match operand.ty().is_memref() {
            true => b.load(
                operand.ty().element(),
                operand,
                &subscripts(b, &generic.maps[at], &inductions),
            ),
            false => operand,
        };
        op.body().argument(at).replace_uses(element);
    }
    let results = b.inline(op.body(), &op.body().arguments());
    for (at, result) in (generic.inputs..).zip(results) {
        b.store(result, operands[at], &subscripts(b, &generic.maps[at], &inductions));
    }
    op.erase();
    Ok(())
}

fn subscripts<'c>(b: Builder<'c>, map: &AffineMap, inductions: &[Value<'c>]) -> Vec<Value<'c>> {
    let subscript = |expression: &AffineExpr| match *expression {
        AffineExpr::Operand(level) => inductions[level],
        AffineExpr::Constant(value) => b.index(value),
        AffineExpr::Binary(..) => {
            let map = AffineMap { results: vec![expression.clone()], ..*map };
            let apply = b.op("affine.apply").attr("map", b.ctx().affine_map_attr(&map));
            apply.operands(inductions).value(b.ctx().index_type())
        }
    };
    map.results.iter().map(subscript).collect()
}
