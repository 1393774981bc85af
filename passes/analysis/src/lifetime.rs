//! Who else may hold a buffer, until when it exists, and where a new one can live.

use crate::memory::{self, Origin};
use polyhex_ir::{EffectKind, Use, prelude::*};
use std::collections::HashSet;

/// The uses of `buffer`, and of each memref that an op makes of it, such as a view or a select.
fn all_uses(buffer: Value) -> Vec<Use> {
    let is_memref = |value: &Value| value.ty().is_memref() || value.ty().is_unranked_memref();
    let (mut uses, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![buffer]);
    while let Some(memref) = pending.pop() {
        for found in memref.uses() {
            let made = found.user.results().into_iter().filter(is_memref);
            pending.extend(made.filter(|&result| seen.insert(result)));
            uses.push(found);
        }
    }
    uses
}

fn hands_on(found: &Use) -> bool {
    let is_stored =
        matches!(found.user.name(), "memref.store" | "affine.store") && found.index == 0;
    is_stored || found.user.is_terminator() || found.user.region_count() > 0
}

/// Whether the buffer itself is stored, yielded or carried, and so gets names that its uses do not show.
pub fn escapes(buffer: Value) -> bool {
    all_uses(buffer).iter().any(hands_on)
}

/// Whether `memref` has surely not been freed when `place` runs, so that it may be read where the
/// source does not read it.
pub fn is_live_in<'c>(place: Op<'c>, memref: Value<'c>) -> bool {
    let root = memory::root(memref);
    match memory::origin(root) {
        Origin::Opaque => return false,
        Origin::Global(_) => return true,
        _ if root.defined_by("memref.alloca").is_some() => return true,
        _ => {}
    }
    let may_free = |found: &Use| {
        let effects = found.user.effects();
        hands_on(found)
            || effects.is_none_or(|all| all.iter().any(|it| it.kind == EffectKind::Free))
    };
    let beside_root = |op: Op<'c>| {
        op.ancestors().take_while(|op| op.parent().is_some()).find(|op| op.block() == root.block())
    };
    let comes_later = |found: Use<'c>| {
        beside_root(place)
            .zip(beside_root(found.user))
            .is_some_and(|(own, other)| own.is_before(other))
    };
    all_uses(root).into_iter().filter(may_free).all(comes_later)
}

/// Builds where a stack slot is made once, and belongs to the thread that runs `op`.
pub fn stack_builder(op: Op) -> Builder {
    let is_sequential = |op: &Op| {
        op.dialect() == "ctl"
            || matches!(
                op.name(),
                "scf.for"
                    | "scf.if"
                    | "scf.while"
                    | "scf.index_switch"
                    | "scf.execute_region"
                    | "affine.for"
                    | "affine.if"
            )
    };
    let outermost = op
        .ancestors()
        .find(|op| {
            !op.parent().is_some_and(|parent| {
                is_sequential(&parent) && !parent.has_attr(crate::attributes::THREADS)
            })
        })
        .unwrap_or(op);
    Builder::at_start(outermost.block().region().entry(), op.location())
}
