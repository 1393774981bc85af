//! Recognises statements that fold a value into one element.

use super::{AccessKind, Reduction, Statement};
use polyhex_analysis::Combiner;
use polyhex_analysis::flags::{has_fast_math, has_overflow};
use polyhex_ir::prelude::*;

/// The combiner of which `op` is a form, and whether its terms may be reordered.
fn operator(op: Op) -> Option<(Combiner, bool)> {
    let combiner = match op.name() {
        "arith.subi" => Combiner::Add,
        "arith.subf" => Combiner::AddF,
        _ => Combiner::of(op)?,
    };
    // In another order, a partial result could overflow against the flag's promise.
    let is_exact = combiner.is_exact() && !has_overflow(op, "nsw") && !has_overflow(op, "nuw");
    Some((combiner, is_exact || has_fast_math(op, "reassoc")))
}

pub(super) fn recognise(statement: &Statement) -> Option<Reduction> {
    let accesses = &statement.accesses;
    let store = accesses.iter().position(|access| access.is_write())?;
    let written = &accesses[store];
    let mut others =
        (0..accesses.len()).filter(|&at| at != store && accesses[at].array == written.array);
    let (load, None) = (others.next()?, others.next()) else { return None };
    let read = &accesses[load];
    let is_update = written.kind == AccessKind::Write
        && accesses.iter().filter(|access| access.is_write()).count() == 1
        && !statement.opaque
        && !read.conditional
        && read.op.result_count() == 1
        && read.relation.plain_is_equal(&written.relation) == Ok(true);
    if !is_update {
        return None;
    }

    // The loaded value must flow to the store through one operator, and nowhere else.
    let (mut value, mut found, mut reorderable) = (read.op.result(0), None, true);
    loop {
        let [only] = value.uses()[..] else { return None };
        if only.user == written.op && only.index == 0 {
            return found.map(|_| Reduction { load, store, reorderable });
        }
        let (combiner, exact) = operator(only.user)?;
        let is_subtracted = only.user.name().starts_with("arith.sub") && only.index == 1;
        if is_subtracted || *found.get_or_insert(combiner) != combiner {
            return None;
        }
        reorderable &= exact;
        value = only.user.result(0);
    }
}
