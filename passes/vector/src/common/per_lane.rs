//! The last resort: a scalar access for each lane that is on, in order.
//!
//! A few lanes get a branch each. More are copied to the stack and visited by a loop, since
//! LLVM's time grows faster than the number of branches.

use super::access::{Contiguous, Loaded, is_whole_bytes};
use super::{lanes::from_elements, mask::Mask, stack::Stack};
use polyhex_analysis::Target;
use polyhex_ir::prelude::*;
use std::fmt::Display;

/// At most so many lanes get a branch each.
const UNROLLED_BRANCHES: usize = 16;
/// At most so many lanes that need no branch are unrolled on a CPU.
const UNROLLED_ACCESSES: usize = 64;

/// Says that a vector op became scalar code. `polyhex explain` goes by this wording.
pub fn remark_scalarized(at: Location, op_name: &str, cause: impl Display) {
    at.remark_missed(format_args!("{op_name} runs lane by lane: {cause}"));
}

/// Which element each lane accesses, counted from the addressed one.
#[derive(Clone, Copy)]
pub enum Addressing<'c> {
    Consecutive,
    /// Consecutive along this dimension of the memref, instead of the last.
    Along(usize),
    /// A gather or scatter with these offsets.
    Indexed(Value<'c>),
    /// An expanding load or compressing store: the next element for each lane that is on.
    Packed,
}

impl<'c> Addressing<'c> {
    fn indices(self, b: Builder<'c>, access: &Contiguous<'c>, offset: Value<'c>) -> Vec<Value<'c>> {
        match self {
            Self::Along(dimension) => access.indices_along(b, dimension, offset),
            _ => access.indices_at(b, offset),
        }
    }

    fn op_name(self, is_store: bool) -> &'static str {
        let (load, store) = match self {
            Self::Consecutive => ("vector.maskedload", "vector.maskedstore"),
            Self::Along(_) => ("vector.transfer_read", "vector.transfer_write"),
            Self::Indexed(_) => ("vector.gather", "vector.scatter"),
            Self::Packed => ("vector.expandload", "vector.compressstore"),
        };
        if is_store { store } else { load }
    }
}

pub struct PerLane<'c, 't> {
    target: &'t Target,
    stack: Stack<'c>,
}

impl<'c, 't> PerLane<'c, 't> {
    pub fn new(target: &'t Target) -> Self {
        Self { target, stack: Stack::default() }
    }

    /// Builds a masked 1-D access.
    pub fn access(
        &mut self,
        b: Builder<'c>,
        access: &Contiguous<'c>,
        addressing: Addressing<'c>,
    ) -> Loaded<'c> {
        let (known, lanes) = (Mask::of(access.mask?), access.ty.lanes()?);
        if known.is_all(false) {
            return access.pass_through();
        }
        // The last, partial vector of a loop is not worth a remark.
        let is_remainder = matches!(addressing, Addressing::Consecutive) && known != Mask::Unknown;
        if lanes > 1 && !is_remainder {
            let element = access.ty.element();
            let cause = format_args!("the target has no fast instruction for it on {element}");
            remark_scalarized(b.location(), addressing.op_name(access.is_store), cause);
        }
        let is_short = match &known {
            Mask::Constant(on) if self.target.has_lane_moves => {
                on.iter().filter(|&&on| on).count() <= UNROLLED_ACCESSES
            }
            _ => lanes <= UNROLLED_BRANCHES,
        };
        match is_short || !is_whole_bytes(access.ty) {
            true => unrolled(b, access, &known, addressing),
            false => Stack::scope(b, self.target, access.pass_through().map(Value::ty), |b| {
                self.looped(b, access, &known, addressing)
            }),
        }
    }

    fn looped(
        &mut self,
        b: Builder<'c>,
        access: &Contiguous<'c>,
        known: &Mask<'c>,
        addressing: Addressing<'c>,
    ) -> Loaded<'c> {
        let (ctx, lanes, zero) = (b.ctx(), access.ty.lanes()?, b.index(0));
        let (end, mask) = match known {
            Mask::Prefix(count) => (Mask::clamp(b, *count, lanes), None),
            _ if known.is_prefix() => (b.index(known.ends()?.1 as i64 + 1), None),
            _ => (b.index(lanes as i64), access.mask),
        };
        let mut spill = |vector: Value<'c>, number: usize, is_read: bool| {
            let buffer = self.stack.buffer(b, self.target, vector.ty().element(), lanes, number);
            is_read.then(|| b.store(vector, buffer, &[zero]));
            buffer
        };
        let data = spill(access.data?, 0, access.is_store || !known.is_all(true));
        let mask = mask.map(|mask| spill(b.resize(mask, mask.ty().with_bits(8), false), 1, true));
        let offsets = match addressing {
            Addressing::Indexed(offsets) if matches!(offsets.ty().bits(), Some(8 | 16 | 32)) => {
                Some(offsets)
            }
            Addressing::Indexed(offsets) => {
                Some(b.resize(offsets, offsets.ty().with_bits(self.target.index_bits), true))
            }
            _ => None,
        };
        let offsets = offsets.map(|offsets| spill(offsets, 2, true));
        b.for_loop(zero, end, b.index(1), &[zero], |b, lane, taken| {
            let read =
                |b: Builder<'c>, buffer: Value<'c>| b.load(buffer.ty().element(), buffer, &[lane]);
            let copy = |b: Builder<'c>| {
                let offset = match (offsets, addressing) {
                    (Some(offsets), _) => b.resize(read(b, offsets), ctx.index_type(), true),
                    (_, Addressing::Packed) => taken[0],
                    _ => lane,
                };
                let indices = addressing.indices(b, access, offset);
                match access.is_store {
                    true => b.store(read(b, data), access.memref, &indices),
                    false => {
                        b.store(b.load(access.ty.element(), access.memref, &indices), data, &[lane])
                    }
                };
            };
            let on =
                mask.map_or(b.index(1), |mask| b.resize(read(b, mask), ctx.index_type(), false));
            match mask {
                Some(_) => _ = b.if_then(b.cmpi(Predicate::Ne, on, zero), copy),
                None => copy(b),
            }
            vec![b.addi(taken[0], on)]
        });
        (!access.is_store).then(|| b.load(access.ty, data, &[zero]))
    }
}

fn unrolled<'c>(
    b: Builder<'c>,
    access: &Contiguous<'c>,
    known: &Mask<'c>,
    addressing: Addressing<'c>,
) -> Loaded<'c> {
    let (element, index) = (access.ty.element(), b.ctx().index_type());
    let (mut loaded, mut taken) = (Vec::new(), b.index(0));
    for lane in 0..access.ty.lanes()? {
        let given = b.extract(access.data?, lane);
        let is_on = match known {
            Mask::Constant(on) if on[lane] => None,
            Mask::Constant(_) => {
                loaded.push(given);
                continue;
            }
            Mask::Prefix(count) => Some(b.cmpi(Predicate::Sgt, *count, b.index(lane as i64))),
            Mask::Unknown => Some(b.extract(access.mask?, lane)),
        };
        let offset = match addressing {
            Addressing::Consecutive | Addressing::Along(_) => b.index(lane as i64),
            Addressing::Indexed(offsets) => b.resize(b.extract(offsets, lane), index, true),
            Addressing::Packed => {
                let step = is_on.map_or_else(|| b.index(1), |is_on| b.resize(is_on, index, false));
                let next = b.addi(taken, step);
                std::mem::replace(&mut taken, next)
            }
        };
        let indices = addressing.indices(b, access, offset);
        let load = |b: Builder<'c>| b.load(element, access.memref, &indices);
        let store = |b: Builder<'c>| _ = b.store(given, access.memref, &indices);
        match (is_on, access.is_store) {
            (None, true) => store(b),
            (None, false) => loaded.push(load(b)),
            (Some(is_on), true) => _ = b.if_then(is_on, store),
            (Some(is_on), false) => {
                let choice = b.if_else(is_on, &[element], |b, is_on| {
                    vec![if is_on { load(b) } else { given }]
                });
                loaded.push(choice.result(0));
            }
        }
    }
    (!access.is_store).then(|| from_elements(b, access.ty, &loaded))
}
