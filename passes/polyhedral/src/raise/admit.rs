//! Which ops a scop can hold.

use super::loops::LETTERS;
use crate::model::known_effects;
use polyhex_analysis::{ElementAccess, attributes::LAYER, memory};
use polyhex_ir::{ComplexTypeExt, EffectKind, prelude::*};
use std::collections::HashSet;

/// The most statements in one nest: isl's work grows with their square, or faster.
pub const MAX_STATEMENTS: usize = 48;

/// Why a nest is not raised.
pub struct Obstacle<'c> {
    pub op: Op<'c>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    UnknownEffects,
    /// Output and vector code are meant to stay as they are.
    Deliberate,
    ChoosesMemory,
    OddType,
    OddLayout,
    Bounds,
    HoldsNest,
    TooDeep,
    TooManyStatements,
    Isl(polyhex_isl::Error),
}

impl Obstacle<'_> {
    pub fn explain(&self, nest: Op) {
        // The loops of a layer are optimized in its function, and the source has no such call.
        let callee = self.op.str_attr("callee").and_then(|name| self.op.look_up_symbol(name));
        if callee.is_some_and(|it| it.has_attr(LAYER)) {
            return;
        }
        let line = self
            .op
            .location()
            .position()
            .map(|at| format!(" at line {}", at.line))
            .unwrap_or_default();
        let what = format!("'{}'{line}", self.op.name());
        let why = match &self.reason {
            Reason::UnknownEffects => format!("{what} has unknown effects"),
            Reason::Deliberate => format!("{what} keeps its place"),
            Reason::ChoosesMemory => {
                format!("{what} makes or frees a buffer that cannot be tracked")
            }
            Reason::OddType => format!("{what} gives a value that cannot be kept in memory"),
            Reason::OddLayout => {
                format!("{what} uses a memref whose extent cannot be checked for overlap")
            }
            Reason::Bounds => "its bounds or step are not affine".to_owned(),
            Reason::HoldsNest => {
                format!("{what} is not affine, and the loops in it do better on their own")
            }
            Reason::TooDeep => format!("{what} is more than {} loops deep in it", LETTERS.len()),
            Reason::TooManyStatements => {
                format!(
                    "it holds more than {MAX_STATEMENTS} statements, so the loops in it are optimized in groups"
                )
            }
            Reason::Isl(error) => error.to_string(),
        };
        let message = format!("loop left as written: {why}");
        match self.reason {
            Reason::Deliberate => nest.location().remark_missed(message),
            _ => nest.location().remark(message),
        }
    }
}

pub fn is_loop(op: Op) -> bool {
    op.is("affine.for") || op.is("scf.for") || is_parallel(op)
}

pub fn is_parallel(op: Op) -> bool {
    // An `scf.forall` with results works on tensors.
    op.is("affine.parallel")
        || op.is("scf.parallel")
        || (op.is("scf.forall") && op.result_count() == 0)
}

pub fn is_branch(op: Op) -> bool {
    matches!(op.name(), "affine.if" | "scf.if")
}

/// Whether `op` is a loop or check that an earlier run of the passes has made.
pub fn is_generated(op: Op) -> bool {
    (is_loop(op) || is_branch(op))
        && op.discardable_attrs().iter().any(|(name, _)| name.starts_with("polyhex."))
}

/// Whether `op` may move ahead of the loops before it.
pub fn can_run_early(op: Op) -> bool {
    op.region_count() == 0 && (op.is_effect_free() || op.is_allocation())
}

/// Whether `op`, which stands between two nests, can be in a statement.
pub fn can_join(op: Op) -> bool {
    let is_plain =
        ElementAccess::of(op).is_some() || (op.region_count() == 0 && op.is_effect_free());
    is_plain && op.result_types().into_iter().all(is_storable)
}

fn is_storable(of: Type) -> bool {
    let is_vector = of.is_vector() && !of.is_scalable();
    of.is_int_or_index() || of.is_float() || is_vector || of.complex_part().is_some()
}

pub fn check_nest(nest: Op) -> Result<(), Obstacle> {
    let mut ops = nest.descendants_inside_out().into_iter().chain([nest]);
    ops.try_for_each(|op| check_op(op, nest).map_err(|reason| Obstacle { op, reason }))
}

fn check_op<'c>(op: Op<'c>, nest: Op<'c>) -> Result<(), Reason> {
    if op.is("scf.forall.in_parallel") {
        return Ok(());
    }
    if op.is("vector.print") || is_generated(op) || op.dialect() == "poly" {
        return Err(Reason::Deliberate);
    }
    let mut loops =
        op.ancestors().take_while(|&outer| outer != nest).filter(|&outer| is_loop(outer));
    if is_loop(op) && loops.nth(LETTERS.len() - 1).is_some() {
        return Err(Reason::TooDeep);
    }
    let effects = known_effects(op).ok_or(Reason::UnknownEffects)?;
    if !effects.is_empty()
        && ElementAccess::of(op).is_none()
        && matches!(op.dialect(), "vector" | "affine" | "hvx")
        && !is_loop(op)
    {
        return Err(Reason::Deliberate);
    }
    let mut freed = effects
        .iter()
        .filter(|effect| effect.kind == EffectKind::Free)
        .filter_map(|effect| effect.on);
    if freed.any(|memref| {
        !memref.is_defined_in(nest) || !memref.definer().is_some_and(Op::is_allocation)
    }) {
        return Err(Reason::ChoosesMemory);
    }
    for result in op.results() {
        // Each statement makes its views again, and by then a reshape's sizes may have changed.
        let is_tracked = memory::view_source(result).is_some() && !op.is("memref.reshape")
            || op.is_allocation()
            || op.is("memref.get_global");
        match result.ty() {
            of if of.is_memref() && !is_tracked => return Err(Reason::ChoosesMemory),
            of if !of.is_memref() && !is_storable(of) => return Err(Reason::OddType),
            _ => {}
        }
    }
    Ok(())
}

/// Moves out of `nest` what is the same in all its iterations, so that it can be a parameter.
pub fn hoist_invariants(nest: Op) -> Vec<Op> {
    let (mut transparent, mut hoisted) = (HashSet::from([nest]), Vec::new());
    for op in nest.descendants() {
        if !op.parent().is_some_and(|parent| transparent.contains(&parent)) {
            continue;
        } else if is_loop(op) || is_branch(op) {
            transparent.insert(op);
        } else if op.region_count() == 0
            && !op.is_terminator()
            && op.is_pure()
            // It may hold only where it is reached.
            && !op.is("memref.assume_alignment")
            && op.operands().iter().all(|operand| !operand.is_defined_in(nest))
        {
            op.move_before(nest);
            hoisted.push(op);
        }
    }
    hoisted
}

/// Whether `op` holds a loop within a loop, which is too much to hide in a statement.
pub fn holds_nest(op: Op) -> bool {
    let has_outer_loop =
        |inner: Op| inner.ancestors().skip(1).take_while(|&outer| outer != op).any(is_loop);
    op.descendants().into_iter().any(|inner| is_loop(inner) && has_outer_loop(inner))
}
