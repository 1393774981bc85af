//! Pads the rows of local buffers to whole vectors, where a vector that straddles two lines is dear.
//!
//! ```text
//! alloc(%w) : memref<3x?xi16>    =>    alloc(round_up(%w, 128)) : memref<3x?xi16>
//! ```
//!
//! Every row then starts a line, and a loop that fills one may [run on](crate::loops::widen) into the padding.

use std::collections::HashMap;

use polyhex_analysis::{Options, Target, attributes::AS_WRITTEN};
use polyhex_ir::{MemRefTypeExt, prelude::*};

/// With larger pixels, the lanes are the channels of one pixel.
const LARGEST_PIXEL_BYTES: i64 = 16;
/// A buffer of more rows is padded only if they are long, so that it grows by half at most.
const FEW_ROWS: i64 = 64;

/// The padded dimension of a buffer, and the size that the source gave it.
#[derive(Clone, Copy)]
pub struct Padding<'c> {
    pub axis: usize,
    pub width: Value<'c>,
}

pub type Paddings<'c> = HashMap<Value<'c>, Padding<'c>>;

/// Pads the buffers that the `nests` use, and that nothing sees but loads and stores.
pub fn pad_buffers<'c>(
    root: Op<'c>,
    options: &Options,
    is_lifted: impl Fn(Op<'c>) -> bool,
) -> Paddings<'c> {
    let target = &options.target;
    let is_eligible = |buffer: Value<'c>| {
        let is_plain = |user: Op<'c>| {
            user.is("memref.dealloc")
                || matches!(user.name(), "memref.load" | "memref.store")
                    && Access::of(user).is_some_and(|access| access.value != buffer)
        };
        let is_hot =
            |user: Op<'c>| is_lifted(user) && !user.ancestors().any(|op| op.has_attr(AS_WRITTEN));
        buffer.ty().has_identity_layout()
            && buffer.users().into_iter().all(is_plain)
            && buffer.users().into_iter().any(is_hot)
    };
    let allocations = root.descendants().into_iter().filter(|op| op.is_allocation());
    // Rounding would hide the bound by which the size of scratch memory is known.
    let allocations =
        allocations.filter(|op| !options.scratch || !op.operands().into_iter().any(is_capped));
    let straddles = 2 * target.vector_bytes >= target.caches.line_bytes;
    let eligible = allocations.filter(|op| straddles && is_eligible(op.result(0)));
    let paddings: Paddings = eligible.filter_map(|op| pad(op, target)).collect();
    // Where a mask is cheap, it beats computing with whatever the padding holds.
    if target.has_short_vectors { Paddings::new() } else { paddings }
}

fn is_capped(size: Value) -> bool {
    size.definer().is_some_and(|op| match op.name() {
        "arith.index_cast" | "arith.extsi" => is_capped(op.operand(0)),
        name => matches!(name, "arith.minsi" | "arith.minui"),
    })
}

fn pad<'c>(allocation: Op<'c>, target: &Target) -> Option<(Value<'c>, Padding<'c>)> {
    let buffer = allocation.result(0);
    let mut shape = buffer.ty().shape();
    let axis = shape.iter().rposition(|size| size.is_none_or(|size| size > LARGEST_PIXEL_BYTES))?;
    let product =
        |sizes: &[Option<i64>]| sizes.iter().try_fold(1i64, |all, size| all.checked_mul((*size)?));
    let bits = buffer.ty().bits().filter(|bits| {
        target.integer_lane_bits.contains(bits) && !buffer.ty().element().is_vector()
    })?;
    product(&shape[axis + 1..])
        .filter(|pixel| pixel * i64::from(bits / 8) <= LARGEST_PIXEL_BYTES)?;
    let unit = if target.has_short_vectors { target.lanes(bits) } else { target.lanes(8) } as i64;
    let (b, long) = (Builder::before(allocation), 2 * target.vector_bytes as i64);
    (axis > 0 || !target.has_short_vectors).then_some(())?;
    if let Some(width) = shape[axis] {
        (width >= long && width % unit != 0 && width < 1 << 30).then_some(())?;
        shape[axis] = Some(width + unit - width % unit);
        buffer.set_type(buffer.ty().memref_shaped(&shape));
        return Some((buffer, Padding { axis, width: b.index(width) }));
    }
    let position = shape[..axis].iter().filter(|size| size.is_none()).count();
    let width = allocation.operand(position);
    // A width that would wrap is one that cannot be allocated either.
    let most = (i64::MAX >> (64 - target.index_bits)) / unit;
    let units = b.divui(b.addi(width, b.index(unit - 1)), b.index(unit));
    let mut padded = b.muli(b.binary("arith.minui", units, b.index(most)), b.index(unit));
    if product(&shape[..axis]).is_none_or(|rows| rows > FEW_ROWS) {
        padded = b.select(b.cmpi(Predicate::Slt, width, b.index(long)), width, padded);
    }
    allocation.set_operand(position, padded);
    Some((buffer, Padding { axis, width }))
}
