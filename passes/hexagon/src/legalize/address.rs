//! Where an access lies: in its aligned line, and in its buffer.

use polyhex_analysis::{Linear, memory::alignment};
use polyhex_dialect_hvx::Hvx;
use polyhex_ir::{Layout, prelude::*};
use polyhex_vector::legalize::{Contiguous, Mask};

/// How many bytes into its line the first lane lies.
#[derive(Clone, Copy)]
pub enum LineOffset<'c> {
    Known(usize),
    /// An `index` that does not depend on loops which advance by whole lines, so that all that is
    /// computed from it can be hoisted out of them.
    Computed(Value<'c>),
}

impl<'c> LineOffset<'c> {
    pub fn of(b: Builder<'c>, hvx: Hvx, access: &Contiguous<'c>) -> Self {
        let (line, memref) = (hvx.length() as i64, access.memref);
        if access.alignment >= Some(line as u64) {
            return Self::Known(0);
        }
        let layout = Layout::of(b, memref);
        let (strides, offset) = memref.ty().strides_and_offset().unwrap_or_default();
        let terms = access.indices.iter().zip(strides).zip(layout.strides).map(
            |((&index, known), stride)| {
                known.map_or_else(
                    || Linear::term(b.muli(index, stride)),
                    |stride| Linear::of(index) * stride,
                )
            },
        );
        let size = i64::from(access.ty.bits().unwrap_or(8) / 8);
        let mut address = terms.fold(Linear::default(), |sum, term| sum + term) * size;
        if alignment(memref) < line as u64 {
            let start =
                b.cast("memref.extract_aligned_pointer_as_index", memref, b.ctx().index_type());
            let offset = offset.map_or(Linear::term(layout.offset), Linear::constant);
            address = address + Linear::term(start) + offset * size;
        }
        let address = modulo(address, line);
        match address.as_constant() {
            Some(offset) => Self::Known(offset as usize),
            None => Self::Computed(b.andi(address.build(b), b.index(line - 1))),
        }
    }

    pub fn value(self, b: Builder<'c>) -> Value<'c> {
        match self {
            Self::Known(offset) => b.index(offset as i64),
            Self::Computed(offset) => offset,
        }
    }
}

/// A form with the same remainder and as few terms as can be.
fn modulo(mut form: Linear, divisor: i64) -> Linear {
    loop {
        form.terms.retain(|_, factor| *factor % divisor != 0);
        form.constant = form.constant.rem_euclid(divisor);
        let keeps_remainder = |(&value, &factor): (&_, &i64)| {
            let counted = For::of_induction(value)?;
            (counted.step().constant_int()?.wrapping_mul(factor) % divisor == 0)
                .then_some((counted, factor))
        };
        let Some((counted, factor)) = form.terms.iter().find_map(keeps_remainder) else {
            return form;
        };
        form = form.without(counted.induction()) + Linear::of(counted.lower()) * factor;
    }
}

/// The lanes from `first` to `last`, which include all that are on and may all be touched.
pub struct Span<'c> {
    pub first: Value<'c>,
    pub last: Value<'c>,
    /// Whether there are any; `None` if there are for sure.
    pub exists: Option<Value<'c>>,
}

impl<'c> Span<'c> {
    pub fn of(b: Builder<'c>, access: &Contiguous<'c>, mask: &Mask<'c>, lanes: usize) -> Self {
        let whole = access.is_all_readable().then_some((0, lanes - 1));
        if let Some((first, last)) = mask.ends().or(whole) {
            return Self { first: b.index(first as i64), last: b.index(last as i64), exists: None };
        }
        let (first, end) = match *mask {
            Mask::Prefix(count) => (b.index(0), Mask::clamp(b, count, lanes)),
            // Finding a predicate's first and last lane is slow, and any line of the buffer may be read.
            _ => {
                let (start, end) = buffer_ends(b, access);
                (Mask::clamp(b, start, lanes), Mask::clamp(b, end, lanes))
            }
        };
        Self {
            first,
            last: b.subi(end, b.index(1)),
            exists: Some(b.cmpi(Predicate::Slt, first, end)),
        }
    }
}

/// Where the buffer starts and ends, in elements from the first lane. Gaps between rows count as
/// inside it, since lanes may run on from one row into the next.
fn buffer_ends<'c>(b: Builder<'c>, access: &Contiguous<'c>) -> (Value<'c>, Value<'c>) {
    let (layout, zero, one) = (Layout::of(b, access.memref), b.index(0), b.index(1));
    let origin = b.subi(layout.offset, layout.position(b, &access.indices));
    let (mut start, mut end, mut is_empty) = (origin, b.addi(origin, one), b.bool(false));
    for (size, stride) in layout.sizes.into_iter().zip(layout.strides) {
        let reach = b.muli(b.subi(size, one), stride);
        (start, end) = (b.addi(start, b.minsi(reach, zero)), b.addi(end, b.maxsi(reach, zero)));
        is_empty = b.ori(is_empty, b.cmpi(Predicate::Eq, size, zero));
    }
    (start, b.select(is_empty, start, end))
}
