//! Brings every masked or indexed access to a form that the target has, and folds constant masks.

use crate::common::access::{Contiguous, Loaded};
use crate::common::lanes::{Lane, assemble, lane_count, slice};
use crate::common::per_lane::{Addressing, PerLane};
use crate::common::{BOUNDARY, erase_dead_vector_ops, mask::Mask, registers::in_registers};
use polyhex_analysis::Target;
use polyhex_ir::prelude::*;
use polyhex_target::Masking;
use std::iter;

pub fn normalize(root: Op, target: &Target) {
    let mut normalizer = Normalizer { target, per_lane: PerLane::new(target) };
    for op in root.descendants() {
        let is_scalable =
            || op.operands().into_iter().chain(op.results()).any(|value| value.ty().is_scalable());
        let is_masked_outside = || op.parent().is_some_and(|parent| parent.is("vector.mask"));
        if op.dialect() == "vector"
            && !(op.has_attr(BOUNDARY) || is_scalable() || is_masked_outside())
            && let Some(loaded) = normalizer.rewrite(op)
        {
            op.replace(loaded.as_slice());
        }
    }
    erase_dead_vector_ops(root);
}

/// The widths that x86 gathers, scatters, expands and compresses.
fn has_word_lanes(vector: Value) -> bool {
    matches!(vector.ty().bits(), Some(32 | 64)) && vector.ty().lanes() > Some(1)
}

struct Normalizer<'c, 't> {
    target: &'t Target,
    per_lane: PerLane<'c, 't>,
}

impl<'c> Normalizer<'c, '_> {
    /// Builds the replacement of `op`, if it needs one.
    fn rewrite(&mut self, op: Op<'c>) -> Option<Loaded<'c>> {
        let b = Builder::before(op);
        match op.name() {
            "vector.gather" | "vector.scatter" => self.indexed(op),
            "vector.expandload" | "vector.compressstore" => self.packed(op),
            _ => self.improve(b, &Contiguous::of(op)?),
        }
    }

    /// Builds a 1-D access in its best form.
    fn emit(&mut self, b: Builder<'c>, access: Contiguous<'c>) -> Loaded<'c> {
        self.improve(b, &access).unwrap_or_else(|| access.build(b))
    }

    /// Builds a better form of a masked 1-D access, if there is one.
    fn improve(&mut self, b: Builder<'c>, access: &Contiguous<'c>) -> Option<Loaded<'c>> {
        let (mask, lanes, unmasked) =
            (Mask::of(access.mask?), access.ty.lanes()?, access.unmasked());
        if mask.is_all(false) {
            return Some(access.pass_through());
        }
        if mask.is_all(true) {
            return Some(unmasked.build(b));
        }
        let may_read_all = access.is_all_readable() || mask.ends() == Some((0, lanes - 1));
        // A known mask may need fewer lines than the whole vector does.
        let is_worth_it = self.target.masking != Masking::Lines || mask == Mask::Unknown;
        if let Some(pass_through) = access.pass_through().filter(|_| may_read_all && is_worth_it) {
            return Some(Some(b.select(access.mask?, unmasked.build(b)?, pass_through)));
        }
        if self.is_native(access, &mask) {
            return None;
        }
        Some(match (&mask, mask.ends()) {
            (Mask::Constant(on), Some((first, last))) if !on[first..last].contains(&false) => {
                run_of_lanes(b, access, first, last + 1 - first)
            }
            (&Mask::Prefix(count), _) if lanes > 1 => {
                let all_on = b.cmpi(Predicate::Sge, count, b.index(lanes as i64));
                let branch = |b, all_on| match all_on {
                    true => Vec::from_iter(unmasked.build(b)),
                    false => {
                        Vec::from_iter(self.per_lane.access(b, access, Addressing::Consecutive))
                    }
                };
                b.if_else(all_on, access.pass_through().map(Value::ty).as_slice(), branch)
                    .results()
                    .pop()
            }
            _ => self.per_lane.access(b, access, Addressing::Consecutive),
        })
    }

    /// Whether the target has a better way than lane by lane.
    fn is_native(&self, access: &Contiguous<'c>, mask: &Mask<'c>) -> bool {
        let Some(bits) = access.ty.bits() else { return false };
        if self.target.masking == Masking::Lines {
            return in_registers(self.target, access.ty);
        }
        let is_one_lane =
            access.ty.lanes() == Some(1) || mask.ends().is_some_and(|(first, last)| first == last);
        self.target.has_masked_access(bits) && !is_one_lane
    }

    fn indexed(&mut self, op: Op<'c>) -> Option<Loaded<'c>> {
        let [memref, ref indices @ .., offsets, mask, data] = op.operands()[..] else {
            return None;
        };
        (memref.ty().is_memref() && !indices.is_empty()).then_some(())?;
        let access = Contiguous::masked(memref, indices, mask, data, op.is("vector.scatter"));
        if Mask::of(mask).is_all(false) {
            return Some(access.pass_through());
        }
        let has_instruction =
            if access.is_store { self.target.has_scatter } else { self.target.has_gather };
        // Known or evenly spaced addresses are faster one by one, since no offset has to leave a vector.
        let is_fixed =
            |it: Value| it.constant().is_some() || it.defined_by("vector.broadcast").is_some();
        let is_strided = offsets
            .defined_by("arith.muli")
            .is_some_and(|it| it.operands().into_iter().all(is_fixed));
        let is_known = (offsets.constant().is_some() || is_strided)
            && matches!(Mask::of(mask), Mask::Constant(_));
        let is_native = has_instruction && has_word_lanes(data) && !is_known;
        (!is_native).then(|| {
            self.per_lane.access(Builder::before(op), &access, Addressing::Indexed(offsets))
        })
    }

    fn packed(&mut self, op: Op<'c>) -> Option<Loaded<'c>> {
        let [memref, ref indices @ .., mask, data] = op.operands()[..] else { return None };
        (data.ty().lanes().is_some() && !indices.is_empty()).then_some(())?;
        let b = Builder::before(op);
        let access = Contiguous::masked(memref, indices, mask, data, op.is("vector.compressstore"));
        match Mask::of(mask) {
            known if known.is_prefix() => Some(self.emit(b, access)),
            // AVX-512 brought scatters and these together.
            _ if has_word_lanes(data) && self.target.has_scatter => None,
            Mask::Constant(on) => Some(self.packed_constant(b, access, &on)),
            _ => Some(self.per_lane.access(b, &access, Addressing::Packed)),
        }
    }

    /// The lanes that are on are a prefix in memory, and a shuffle away from their places.
    fn packed_constant(
        &mut self,
        b: Builder<'c>,
        access: Contiguous<'c>,
        on: &[bool],
    ) -> Loaded<'c> {
        let (data, lanes) = (access.data?, on.len());
        let active: Vec<_> = (0..lanes as i64).filter(|&lane| on[lane as usize]).collect();
        let mask = Some(Mask::constant(b, (0..lanes).map(|lane| lane < active.len())));
        if access.is_store {
            let picks: Vec<_> = active.into_iter().chain(iter::repeat(-1)).take(lanes).collect();
            return self
                .emit(b, Contiguous { mask, data: Some(b.shuffle(data, data, &picks)), ..access });
        }
        let loaded =
            self.emit(b, Contiguous { mask, data: Some(b.poison(access.ty)), ..access })?;
        let mut picks: Vec<_> = (lanes as i64..).take(lanes).collect();
        active.into_iter().zip(0..).for_each(|(lane, from)| picks[lane as usize] = from);
        Some(b.shuffle(loaded, data, &picks))
    }
}

/// A plain access of the `length` lanes from `first` on.
fn run_of_lanes<'c>(
    b: Builder<'c>,
    access: &Contiguous<'c>,
    first: usize,
    length: usize,
) -> Loaded<'c> {
    let (data, indices) = (access.data?, access.indices_at(b, b.index(first as i64)));
    let stored = access.is_store.then(|| slice(b, data, first, length));
    let loaded = Contiguous::plain(access.memref, &indices, access.ty.with_lanes(length), stored)
        .build(b)?;
    let origin = |index: usize| match index.checked_sub(first).filter(|&index| index < length) {
        Some(index) => Some(Lane { vector: loaded, index }),
        None => Some(Lane { vector: data, index }),
    };
    Some(assemble(b, access.ty.element(), &Vec::from_iter((0..lane_count(access.ty)?).map(origin))))
}
