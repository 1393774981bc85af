//! Fixes the grouping of a register tile's float sums. A tile has chains enough, so each term goes
//! straight to its accumulator, where it can be a multiply-add and needs no register of its own.

use polyhex_analysis::{attributes::ACCUMULATOR, flags::has_fast_math};
use polyhex_ir::prelude::*;

/// `body` is a statement's, with its accumulators marked.
pub fn settle(body: Block) {
    for load in body.ops().filter(|op| op.has_attr(ACCUMULATOR) && op.result_count() == 1) {
        let mut accumulator = load.result(0);
        while let Some(next) = chain_terms(accumulator) {
            accumulator = next;
        }
    }
    body.ops().for_each(forbid_reassociation);
}

/// Makes `(accumulator + x) - y` of `accumulator + (x - y)`, and returns that sum.
fn chain_terms(accumulator: Value) -> Option<Value> {
    let [only] = accumulator.uses()[..] else { return None };
    let sum = only.user;
    if !may_regroup(sum) || (sum.is("arith.subf") && only.index == 1) {
        return None;
    }
    let (b, flags) = (Builder::before(sum), sum.attr("fastmath")?);
    let mut chain = accumulator;
    let mut pending = vec![(sum.operand(1 - only.index), sum.is("arith.subf"))];
    let mut replaced = vec![sum];
    while let Some((term, negated)) = pending.pop() {
        let is_private = |op: &Op| op.block() == sum.block() && term.has_one_use();
        if let Some(inner) = term.definer().filter(|op| is_private(op) && may_regroup(*op)) {
            pending.push((inner.operand(1), negated != inner.is("arith.subf")));
            pending.push((inner.operand(0), negated));
            replaced.push(inner);
        } else {
            let step = b.op(if negated { "arith.subf" } else { "arith.addf" });
            chain = step.operands(&[chain, term]).attr("fastmath", flags).value(chain.ty());
        }
    }
    sum.result(0).replace_uses(chain);
    replaced.into_iter().for_each(Op::erase);
    Some(chain)
}

fn may_regroup(op: Op) -> bool {
    matches!(op.name(), "arith.addf" | "arith.subf")
        && ["reassoc", "nsz"].into_iter().all(|flag| has_fast_math(op, flag))
}

/// If LLVM regroups the sums, it loses multiply-adds and spills.
fn forbid_reassociation(op: Op) {
    if matches!(op.name(), "arith.addf" | "arith.subf" | "arith.mulf") {
        let kept = if has_fast_math(op, "contract") { "contract" } else { "none" };
        op.set_attr("fastmath", op.ctx().parse_attr(&format!("#arith.fastmath<{kept}>")));
    }
}
