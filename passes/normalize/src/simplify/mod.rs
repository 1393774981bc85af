//! `--simplify`: the only folding and canonicalization that the pipeline does.
//!
//! ```text
//! %n = memref.dim %a, %c0 : memref<8xi32>
//! %t = arith.cmpi sgt, %n, %c0 : index       →   memref.store %x, %a[%c0]
//! scf.if %t { memref.store %x, %a[%c0] }
//! ```
//!
//! Upstream's canonicalizer runs every folder and pattern of every dialect, with a 64-bit `index`,
//! and many change results. Here an op is left alone unless a rule names it. A rule earns its place
//! by helping the loop optimizers, since LLVM simplifies scalar code later, and the random programs
//! must reach it. None looks into a tensor, a `linalg` op, a vector of several dimensions or a
//! `math` function.
//!
//! Invariant: each `index` constant is sign-extended from the target's width.

mod arithmetic;
mod branches;
mod constants;
mod memory;
mod regions;
mod views;

use indexmap::IndexMap;
use polyhex_analysis::{IndexWidth, TARGET_OPTIONS, options_of};
use polyhex_ir::{AttributeKey, prelude::*};

pub use branches::EraseUnreachableBlocks;
pub use constants::wrap_constant;
pub use views::use_static_layout;

/// A sweep follows values from definition to use, so only what flows backwards needs another.
const MOST_SWEEPS: usize = 10;

pub struct Simplify;

impl Pass for Simplify {
    const NAME: &str = "simplify";
    const SUMMARY: &str =
        "Fold scalar constants, identities, sizes and known branches, and erase dead code";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let index = IndexWidth(options_of(root, given)?.target.index_bits);
        root.descendants().into_iter().for_each(|op| wrap_constant(op, index));
        for _ in 0..MOST_SWEEPS {
            let mut changed = branches::simplify(root);
            share_constants(root);
            for op in root.descendants_inside_out() {
                changed |= !op.is_erased() && rewrite(op, index);
            }
            if !(erase_dead(root) || changed) {
                break;
            }
        }
        share_constants(root);
        Ok(())
    }
}

/// Whether a rule applied.
fn rewrite(op: Op, index: IndexWidth) -> bool {
    let value = constants::evaluate(op, index)
        .or_else(|| arithmetic::simplify(op, index))
        .or_else(|| memory::size(op));
    if let Some(value) = value {
        op.replace(&[value]);
        return true;
    }
    arithmetic::put_constant_last(op) || memory::simplify(op) || regions::simplify(op, index)
}

fn erase_dead(root: Op) -> bool {
    let last_first = root.descendants_inside_out().into_iter().rev();
    let dead = last_first.filter(|op| !op.is_erased() && op.is_dead());
    dead.map(Op::erase).count() > 0
}

/// Keeps one of each constant at the start of its function, so that equal constants are one value.
fn share_constants(root: Op) {
    let scopes = root.subtree().into_iter();
    for function in scopes.filter_map(Function::of).filter(|function| !function.is_declaration()) {
        let is_own = |op: &Op| {
            op.ancestors().find(|outer| outer.is_isolated_from_above()) == Some(function.op())
        };
        let mut shared = IndexMap::new();
        for op in function.descendants() {
            if matches!(op.name(), "arith.constant" | "ub.poison") && is_own(&op) {
                let key = (
                    op.attr("value").map(AttributeKey::of),
                    AttributeKey::of(op.ctx().type_attr(op.result(0).ty())),
                );
                let first = *shared.entry(key).or_insert(op);
                if first != op {
                    op.replace(&first.results());
                }
            }
        }
        for &constant in shared.values().rev() {
            let start = function.body().first().filter(|&start| start != constant);
            start.into_iter().for_each(|start| constant.move_before(start));
        }
    }
}
