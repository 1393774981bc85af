//! `--define-conditions`: the arithmetic behind a condition or a bound gets some value in place of poison.
//!
//! ```text
//! scf.if (addi nsw a, b) < (shli x, y)    =>    scf.if (addi a, b) < freeze(shli x, y)
//! ```
//!
//! A branch on poison is undefined, and the optimizer tests values where the source does not: before an
//! overlap check, in a bound, or ahead of the test that guarded them.

use polyhex_analysis::bytes;
use polyhex_ir::prelude::*;
use std::collections::HashSet;

pub struct DefineConditions;

impl Pass for DefineConditions {
    const NAME: &str = "define-conditions";
    const SUMMARY: &str = "Keep poison out of the arithmetic behind conditions and loop bounds";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let tested = |op| match For::of(op) {
            Some(for_op) => vec![for_op.lower(), for_op.upper()],
            None => Vec::from_iter(If::of(op).map(If::condition)),
        };
        let mut pending: Vec<_> = root.descendants().into_iter().flat_map(tested).collect();
        let index_bits = bytes::index_bits(root);
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            let Some(op) = value.definer().filter(|_| seen.insert(value)) else { continue };
            if op.is("scf.if") {
                let yields = op.children().filter(|op| op.is_terminator());
                pending.extend(yields.map(|last| last.operand(value.number())));
            } else if !value.ty().is_int_or_index() || !op.is_effect_free() || op.region_count() > 0
            {
                continue;
            } else if matches!(op.dialect(), "arith" | "ub") {
                pending.extend(op.operands());
                define(op, index_bits);
            } else if op.dialect() != "memref" {
                freeze(value);
            }
        }
        Ok(())
    }
}

fn define(op: Op, index_bits: u32) {
    let (b, result) = (Builder::before(op), op.result(0));
    op.remove_attr("isExact");
    if op.has_attr("overflowFlags") {
        op.set_attr("overflowFlags", op.ctx().parse_attr("#arith.overflow<none>"));
    }
    let is_small =
        |amount: i64| (0..result.ty().bits().unwrap_or(index_bits).into()).contains(&amount);
    match op.name() {
        "ub.poison" => result.replace_uses(b.zero(result.ty())),
        "arith.shli" | "arith.shrsi" | "arith.shrui"
            if op.operand(1).constant_int().is_some_and(is_small) => {}
        "arith.shli" | "arith.shrsi" | "arith.shrui" | "arith.fptosi" | "arith.fptoui" => {
            freeze(result)
        }
        _ => {}
    }
}

fn freeze(result: Value) {
    let (b, uses) = (Builder::after_value(result), result.uses());
    let of = if result.ty().is_index() { b.ctx().int_type(64) } else { result.ty() };
    let frozen = b.cast("llvm.freeze", b.resize(result, of, true), of);
    let frozen = b.resize(frozen, result.ty(), true);
    uses.into_iter().for_each(|found| found.user.set_operand(found.index, frozen));
}
