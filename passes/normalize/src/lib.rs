//! Checks the input, expands its rarer ops, and brings the spellings of a computation to one form:
//! counted loops on `index`, subscripts on one shape for each buffer, scalars as values, and
//! reductions as single ops.
#![forbid(unsafe_code)]

mod assumptions;
mod branches;
mod check;
pub mod configure;
mod expand;
mod inline;
mod loops;
mod reductions;
mod scalars;
mod simplify;
mod views;

pub use check::bounds::EXIT_OUT_OF_BOUNDS;
pub use expand::repeated_squaring;
pub use simplify::use_static_layout;

use polyhex_analysis::attributes::{DISJOINT, SCRIPT};
use polyhex_ir::prelude::*;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<configure::Configure>();
    registrar.add::<check::types::CheckTypes>();
    registrar.add::<check::bounds::CheckBounds>();
    registrar.add::<expand::LowerIndex>();
    registrar.add::<expand::ExpandOps>();
    registrar.add::<expand::ExpandSmallFloats>();
    registrar.add::<expand::PinRounding>();
    registrar.add::<simplify::EraseUnreachableBlocks>();
    registrar.add::<simplify::Simplify>();
    registrar.add::<inline::InlineIntoLoops>();
    registrar.add::<assumptions::DropInvariantAssumptions>();
    registrar.add::<branches::StructureBranches>();
    registrar.add::<scalars::PromoteScalars>();
    registrar.add::<loops::CountLoops>();
    registrar.add::<loops::SplitSearches>();
    registrar.add::<views::FoldViews>();
    registrar.add::<reductions::NormalizeReductions>();
}

/// Whether `op` holds code that is already scheduled, for the very loops and accesses that are in it.
fn is_sealed(op: Op) -> bool {
    op.is("poly.scop") || op.has_attr(DISJOINT) || op.attr(SCRIPT).is_some_and(names_source_loops)
}

/// A script speaks of the loops as written, unless it starts with `scop`, as the scheduler's do.
fn names_source_loops(script: Attribute) -> bool {
    let first = script.as_list().map_or(Some(script), |lines| lines.first().copied());
    let command = first.and_then(|line| line.as_str()?.split_whitespace().next());
    command.is_some_and(|command| command != "scop")
}

/// The ops in `root` that may be rewritten, in source order.
fn open_ops(root: Op<'_>) -> Vec<Op<'_>> {
    let (mut found, mut pending) = (Vec::new(), Vec::from_iter(root.children().rev()));
    while let Some(op) = pending.pop() {
        if op.region_count() == 0 || !is_sealed(op) {
            found.push(op);
            pending.extend(op.children().rev());
        }
    }
    found
}

/// Whether the op has a mark, such as `polyhex.threads`, that speaks of it as it is.
fn is_marked(op: Op) -> bool {
    op.discardable_attrs().iter().any(|(name, _)| name.starts_with("polyhex."))
}

/// Whether `arith` has constants of this scalar type.
fn is_number(of: Type) -> bool {
    of.is_index() || of.is_float() || of.bits().is_some_and(|bits| of == of.ctx().int_type(bits))
}

/// The loops round `op`, innermost first.
fn loops_around(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.ancestors().skip(1).filter(|outer| outer.is_loop())
}

/// `left + right` or `left * right`, which the caller knows not to overflow if `exact`.
fn arithmetic<'c>(
    b: Builder<'c>,
    name: &str,
    [left, right]: [Value<'c>; 2],
    exact: bool,
) -> Value<'c> {
    let neutral = Some(i64::from(name == "arith.muli"));
    if right.constant_int() == neutral {
        return left;
    } else if left.constant_int() == neutral && name != "arith.subi" {
        return right;
    }
    let flags = exact.then(|| ("overflowFlags", b.ctx().parse_attr("#arith.overflow<nsw>")));
    b.op(name).operands(&[left, right]).attrs(flags.as_slice()).value(left.ty())
}
