//! Recognises statements that fold a value into one element.

use super::{AccessKind, Reduction, Statement};
use polyhex_analysis::flags::{has_fast_math, has_overflow};
use polyhex_ir::prelude::*;

/// The operator of which `op` is a form, and whether reordering it keeps the bits.
fn operator(op: Op) -> Option<(&'static str, bool)> {
    const EXACT: [&str; 11] = [
        "arith.addi",
        "arith.muli",
        "arith.andi",
        "arith.ori",
        "arith.xori",
        "arith.minsi",
        "arith.maxsi",
        "arith.minui",
        "arith.maxui",
        "arith.minimumf",
        "arith.maximumf",
    ];
    const ROUNDED: [&str; 4] = ["arith.addf", "arith.mulf", "arith.minnumf", "arith.maxnumf"];
    let name = match op.name() {
        "arith.subi" => "arith.addi",
        "arith.subf" => "arith.addf",
        name => name,
    };
    if let Some(exact) = EXACT.into_iter().find(|&exact| exact == name) {
        // In another order, a partial result could overflow against the flag's promise.
        return Some((exact, !has_overflow(op, "nsw") && !has_overflow(op, "nuw")));
    }
    let may_reassociate = has_fast_math(op, "reassoc");
    ROUNDED.into_iter().find(|&rounded| rounded == name).map(|rounded| (rounded, may_reassociate))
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
        let (name, exact) = operator(only.user)?;
        let is_subtracted = only.user.name().starts_with("arith.sub") && only.index == 1;
        if is_subtracted || *found.get_or_insert(name) != name {
            return None;
        }
        reorderable &= exact;
        value = only.user.result(0);
    }
}
