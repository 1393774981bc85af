//! Chooses one shape for the accesses to a dense buffer.
//!
//! A row length is a candidate if a view of the buffer has it, or if a flat subscript multiplies a
//! induction variable by it. The shape has each candidate that no access crosses in the middle of a
//! loop.

use super::place::{Place, is_in_loop};
use super::position::{Located, locate};
use crate::{loops, loops_around};
use itertools::Itertools;
use polyhex_analysis::{ElementAccess, Ranges, memory};
use polyhex_ir::{DYNAMIC, Extent, prelude::*};

/// A smaller factor in a flat subscript is more likely a step within a row, as between pixels.
const SHORTEST_ROW: i64 = 16;
/// What a loop of unknown length counts for, when two nests are compared.
const MOST_TRIPS: i128 = 1 << 12;

fn memref_of(access: Op<'_>) -> Option<Value<'_>> {
    ElementAccess::of(access).map(|access| access.memref)
}

/// The accesses as positions in one buffer, unless there is nothing to gain.
fn locate_all<'c>(group: &[Op<'c>], ranges: &Ranges<'c>) -> Option<Vec<Located<'c>>> {
    let is_candidate = |&op: &Op<'c>| {
        let is_flat = |memref: Value| memref.ty().rank() == 1 && loops_around(op).nth(1).is_some();
        memref_of(op).is_some_and(|it| memory::view_source(it).is_some() || is_flat(it))
    };
    (!group.iter().any(|op| op.is_erased()) && group.iter().any(is_candidate)).then_some(())?;
    let all: Vec<_> = group.iter().map(|&op| locate(op, ranges)).collect::<Option<_>>()?;
    let buffer = all.iter().map(|it| it.buffer).all_equal_value().ok()?;
    let is_usable = buffer.ty().rank() > 0 && !is_in_loop(buffer) && static_part(buffer)? > 0;
    is_usable.then_some(all)
}

/// The product of the sizes that are known.
fn static_part(buffer: Value) -> Option<i64> {
    buffer
        .ty()
        .shape()
        .into_iter()
        .flatten()
        .try_fold(1, i64::checked_mul)
        .filter(|&it| it < 1 << 31)
}

fn own_strides(memref: Value) -> Vec<Option<i64>> {
    let strides = memref.ty().strides_and_offset().map(|layout| layout.0).unwrap_or_default();
    strides
        .into_iter()
        .zip(memref.ty().shape())
        .filter(|(_, size)| *size != Some(1))
        .map(|it| it.0)
        .collect()
}

/// The row lengths to try, the most trusted first.
fn candidates<'c>(group: &[Op<'c>], all: &[Located<'c>]) -> Vec<i64> {
    let (buffer, mut factors) = (all[0].buffer, Vec::new());
    for (&op, it) in group.iter().zip(all) {
        let counted = it.position.terms.values().map(|(factor, _)| factor.saturating_abs());
        if memref_of(op).is_some_and(|memref| memref.ty().rank() == 1) {
            factors.extend(counted.sorted().dedup().skip(1).filter(|&it| it >= SHORTEST_ROW));
        }
    }
    let declared = own_strides(buffer)
        .into_iter()
        .flatten()
        .chain(all.iter().flat_map(|it| it.strides.clone()));
    let divides =
        |&length: &i64| length > 1 && static_part(buffer).is_some_and(|all| all % length == 0);
    declared.chain(factors).filter(divides).unique().collect()
}

/// Splits the loops that run across the rows which a heavier nest uses, so that it keeps them.
pub fn split_flat_loops<'c>(group: &[Op<'c>], ranges: &Ranges<'c>) -> Option<()> {
    let all = locate_all(group, ranges)?;
    let weight = |op: Op<'c>| {
        let inductions = loops_around(op).filter(|nest| nest.body().argument_count() > 0);
        let spans = inductions.map(|nest| ranges.of(nest.body().argument(0)));
        let trips = spans.map(|span| span.high.saturating_sub(span.low).saturating_add(1));
        let trips = trips.map(|trips| if trips > i32::MAX.into() { MOST_TRIPS } else { trips });
        (trips.fold(1, i128::saturating_mul), loops_around(op).count() > 1)
    };
    let mut splits = Vec::new();
    for length in candidates(group, &all) {
        let (fitting, crossing): (Vec<_>, Vec<_>) =
            group.iter().zip(&all).partition(|(_, it)| it.position.divide(length).is_some());
        let heaviest = |list: &[(&Op<'c>, _)]| list.iter().map(|(op, _)| weight(**op)).max();
        if !crossing.is_empty() && heaviest(&fitting) > heaviest(&crossing) {
            let terms = crossing.into_iter().flat_map(|(_, it)| &it.position.terms);
            let steps = terms.filter(|(_, (factor, _))| *factor > 0 && length % factor == 0);
            splits.extend(steps.map(|(&induction, (factor, _))| (induction, length / factor)));
        }
    }
    // Short rows first, so that a longer one is a split of the loop over those.
    splits.sort_by_key(|&(_, row)| row);
    let mut outer = std::collections::HashMap::new();
    for (induction, row) in splits {
        let (rows, inner) = outer.get(&induction).copied().unwrap_or((induction, 1));
        if let Some([rows, ..]) =
            (row % inner == 0).then(|| loops::split(rows, row / inner, ranges)).flatten()
        {
            outer.insert(induction, (rows, row));
        }
    }
    Some(())
}

pub fn unify<'c>(group: &[Op<'c>], ranges: &Ranges<'c>) {
    let shared = group.iter().filter_map(|&op| memref_of(op)).all_equal_value().ok();
    let shared = shared.filter(|&memref| !is_in_loop(memref));
    if reshape(group, shared, ranges).is_none() && shared.is_none() {
        // With sizes that are known only at run time, subscripts can still be multiplied out.
        let is_expanded = |op: &&Op| {
            memref_of(**op).and_then(|it| it.defined_by("memref.expand_shape")).is_some()
        };
        for &op in group.iter().filter(is_expanded) {
            Place::of(op).fold(Builder::before(op), true).assign(op);
        }
    }
}

/// `shared` is the memref that all the accesses already use, which only a finer shape improves on.
fn reshape<'c>(group: &[Op<'c>], shared: Option<Value<'c>>, ranges: &Ranges<'c>) -> Option<()> {
    let all = locate_all(group, ranges)?;
    let (buffer, mut strides) = (all[0].buffer, vec![1]);
    for length in candidates(group, &all) {
        let nests = |&other: &i64| other % length == 0 || length % other == 0;
        let tried = strides.iter().copied().chain([length]).sorted().rev().collect_vec();
        let is_whole_buffer =
            buffer.ty().static_shape().is_some() && static_part(buffer) == Some(length);
        if !is_whole_buffer
            && strides.iter().all(nests)
            && all.iter().all(|it| it.position.subscripts(&tried).is_some())
        {
            strides = tried;
        }
    }
    let is_own = own_strides(buffer).into_iter().eq(strides.iter().copied().map(Some));
    if let Some(shared) = shared {
        let present = own_strides(shared);
        let loses_nothing =
            present.iter().all(|stride| stride.is_some_and(|it| strides.contains(&it)));
        (loses_nothing && (strides.len() > present.len() || is_own && shared != buffer))
            .then_some(())?;
    }

    // A view beside an op that takes the buffer as it is would hide their dependence.
    let is_left_out = |user: Op<'c>| {
        let is_bookkeeping = user.is("memref.dealloc") || user.is_effect_free();
        !is_bookkeeping && ElementAccess::of(user).is_none() && loops_around(user).next().is_some()
    };
    (shared != Some(buffer) || !buffer.users().into_iter().any(is_left_out)).then_some(())?;

    let subscripts: Vec<_> =
        all.iter().map(|it| it.position.subscripts(&strides)).collect::<Option<_>>()?;
    let memref = if is_own { buffer } else { view(buffer, &strides)? };
    for (&op, subscripts) in group.iter().zip(subscripts) {
        if memref_of(op) != Some(memref) {
            let (b, mut subscripts) = (Builder::before(op), subscripts.into_iter());
            let mut index = |size: Extent| {
                let is_added = is_own && size == Some(1);
                (!is_added)
                    .then(|| subscripts.next())
                    .flatten()
                    .unwrap_or_default()
                    .build(b, ranges)
            };
            Place { memref, indices: memref.ty().shape().into_iter().map(&mut index).collect() }
                .assign(op);
        }
    }
    Some(())
}

/// All of a dense buffer, in the shape that has these strides.
fn view<'c>(buffer: Value<'c>, strides: &[i64]) -> Option<Value<'c>> {
    let (b, of) = (Builder::after_value(buffer), buffer.ty());
    of.memory_space().is_none().then_some(())?;
    let count = of.static_shape().and_then(|_| static_part(buffer));
    let all = |rank: usize| {
        b.ctx().array_attr(&[b.ctx().int_array_attr(&(0..rank as i64).collect_vec())])
    };
    let mut flat = buffer;
    if of.rank() > 1 {
        let collapse =
            b.op("memref.collapse_shape").operands(&[buffer]).attr("reassociation", all(of.rank()));
        flat = collapse.value(of.element().memref_of(&[count]));
    }
    if strides.len() == 1 {
        return Some(flat);
    }
    let inner = strides.iter().tuple_windows().map(|(outer, inner)| Some(outer / inner));
    let shape = [count.map(|count| count / strides[0])].into_iter().chain(inner).collect_vec();
    let rows = count.is_none().then(|| b.divui(b.dim(flat, 0), b.index(strides[0])));
    let sizes =
        b.ctx().dense_i64_attr(&shape.iter().map(|size| size.unwrap_or(DYNAMIC)).collect_vec());
    let expand = b.op("memref.expand_shape").operands(&[flat]).operands(rows.as_slice());
    let expand = expand.attr("reassociation", all(shape.len())).attr("static_output_shape", sizes);
    Some(expand.value(of.element().memref_of(&shape)))
}

/// An allocation that is used only through one reshape takes that shape.
pub fn reshape_allocation(view: Op) -> Option<()> {
    let starts_alike = match view.name() {
        "memref.expand_shape" | "memref.collapse_shape" => true,
        "memref.reinterpret_cast" => view.ints_attr("static_offsets") == Some(vec![0]),
        _ => false,
    };
    let (buffer, shaped) = starts_alike.then(|| (view.operand(0), view.result(0)))?;
    let allocation = buffer.definer().filter(|op| op.is_allocation())?;
    let count = |memref: Value| {
        let is_dense = memref.ty().has_identity_layout() && memref.ty().static_shape().is_some();
        static_part(memref).filter(|_| is_dense)
    };
    let is_only_use =
        || buffer.users().into_iter().all(|user| user == view || user.is("memref.dealloc"));
    (count(buffer)? == count(shaped)? && is_only_use()).then(|| {
        buffer.set_type(shaped.ty());
        view.replace(&allocation.results());
    })
}
