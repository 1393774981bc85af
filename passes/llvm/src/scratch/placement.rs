//! Makes each request use its place in the scratch memory.

use super::{
    Module,
    byte_counts::ByteCounts,
    flow,
    layout::{Place, thread_number},
    requests::{Kind, Plan, teams_round},
};
use crate::pointers::{address, pointer_at, trap_if};
use indexmap::IndexSet;
use polyhex_analysis::memory::{root, view_source};
use polyhex_ir::{MemRefTypeExt, deeper, prelude::*};
use std::collections::{HashMap, HashSet};

/// `arena` is the aligned scratch memory, as bytes.
pub fn apply<'c>(
    plan: &Plan<'c>,
    arena: Value<'c>,
    places: &HashMap<Op<'c>, Place<'c>>,
    module: &Module<'c>,
) -> Result<()> {
    let planned = plan.requests.iter().map(|request| request.op).collect();
    plan.frees.iter().for_each(|&free| drop_free(free, arena, &planned));
    let mut replacements = Vec::new();
    for request in plan.requests.iter().filter(|request| !matches!(request.kind, Kind::Team)) {
        let (op, b) = (request.op, Builder::before(request.op));
        let Place { mut offset, bytes } = places[&op];
        for team in teams_round(op) {
            let number =
                thread_number(Builder::at_start(team.body(), op.location()), team, module)?;
            let share = b.addi(places[&team].offset, b.muli(number, places[&team].bytes));
            offset = b.addi(offset, share);
        }
        let place = Place { offset, bytes };
        if let Kind::Buffer { carriers, .. } = &request.kind {
            let place = unheld_copy(b, arena, place, carriers, module.index_bits);
            replacements.push((op, vec![buffer_at(op, arena, place, module)]));
        } else if let Some(callee) = module.callee(op) {
            let start = pointer_at(b, b.addi(address(b, arena), offset), module.index_bits);
            let arguments = [op.operands(), vec![start, bytes]].concat();
            replacements
                .push((op, b.call(&callee.entry, &arguments, &op.result_types()).results()));
        }
    }
    replacements.into_iter().for_each(|(op, values)| op.replace(&values));
    Ok(())
}

fn buffer_at<'c>(
    alloc: Op<'c>,
    mut arena: Value<'c>,
    place: Place<'c>,
    module: &Module<'c>,
) -> Value<'c> {
    let (b, of, sizes) = (Builder::before(alloc), alloc.result(0).ty(), alloc.operands());
    if !sizes.is_empty() && module.options.scratch {
        // A negative size may have been reserved as none, where a bound stood for it or its op might not run.
        let bytes = ByteCounts { b, index_bits: module.index_bits }.of_buffer(of, &sizes);
        trap_if(b, b.cmpi(Predicate::Ugt, bytes, place.bytes));
    }
    if of.memory_space().is_some() {
        let in_space = of.memref_shaped(&[None]).memref_with(b.ctx().int_type(8));
        arena = b.cast("memref.memory_space_cast", arena, in_space);
    }
    let view = b.op("memref.view").operands(&[arena, place.offset]).operands(&sizes).value(of);
    // LLVM takes quadratic time on many assumptions about one address.
    if is_only_passed_on(alloc.result(0)) {
        return view;
    }
    let alignment = b.ctx().i32_attr(module.alignment as i32);
    b.op("memref.assume_alignment").operands(&[view]).attr("alignment", alignment).value(of)
}

/// Whether only callees touch the buffer.
fn is_only_passed_on(buffer: Value) -> bool {
    buffer.users().into_iter().all(|user| match user.results()[..] {
        [view] if view_source(view) == Some(buffer) => deeper(|| is_only_passed_on(view)),
        _ => user.is("func.call") || user.is("memref.dim"),
    })
}

/// Of the buffer's copies, which outnumber the `carriers`, one that none of them holds.
fn unheld_copy<'c>(
    b: Builder<'c>,
    arena: Value<'c>,
    first: Place<'c>,
    carriers: &[Value<'c>],
    index_bits: u32,
) -> Place<'c> {
    // A carrier may start as poison.
    let frozen = |&carrier: &Value<'c>| {
        let word = b.ctx().int_type(index_bits);
        let held = b.cast("llvm.freeze", b.resize(address(b, carrier), word, true), word);
        b.resize(held, b.ctx().index_type(), true)
    };
    let held = Vec::from_iter(carriers.iter().map(frozen));
    let (mut chosen, mut candidate) = (first.offset, first.offset);
    for _ in carriers {
        candidate = b.addi(candidate, first.bytes);
        let place = Place { offset: candidate, ..first };
        let holds = held.iter().map(|&at| lies_in(b, at, arena, place));
        chosen = b.select(holds.fold(b.bool(false), |any, it| b.ori(any, it)), chosen, candidate);
    }
    Place { offset: chosen, ..first }
}

fn lies_in<'c>(b: Builder<'c>, at: Value<'c>, arena: Value<'c>, place: Place<'c>) -> Value<'c> {
    let start = b.addi(address(b, arena), place.offset);
    b.cmpi(Predicate::Ult, b.subi(at, start), place.bytes)
}

/// Keeps a `memref.dealloc` only for a buffer that came from outside the function, or stays on the heap.
fn drop_free<'c>(free: Op<'c>, arena: Value<'c>, planned: &HashSet<Op<'c>>) {
    let (b, buffer) = (Builder::before(free), free.operand(0));
    if may_be_foreign(buffer, planned) {
        // An empty buffer may lie at the very end.
        let whole = Place { offset: b.index(0), bytes: b.addi(b.dim(arena, 0), b.index(1)) };
        b.if_then(b.not(lies_in(b, address(b, buffer), arena, whole)), |b| _ = b.dealloc(buffer));
    }
    free.erase();
}

fn may_be_foreign<'c>(buffer: Value<'c>, planned: &HashSet<Op<'c>>) -> bool {
    let (mut origins, mut next) = (IndexSet::from([root(buffer)]), 0);
    while let Some(&origin) = origins.get_index(next) {
        let owner = flow::owner(origin);
        let earlier = match owner.name() {
            "memref.alloc" if planned.contains(&owner) => vec![],
            "ub.poison" => vec![],
            "arith.select" => owner.operands()[1..].into(),
            _ if flow::controls(owner).is_some() => flow::senders(origin),
            _ => return true,
        };
        origins.extend(earlier.into_iter().map(root));
        next += 1;
    }
    false
}
