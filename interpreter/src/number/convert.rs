//! Conversions between integers and floats of all widths.

use super::{Format, Number, float::discontinuous, integer::Promises};
use crate::{
    kernel::{Kernel, kernel, total},
    value::{Lane, Mark},
};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use rustc_apfloat::Round;

/// Extends or truncates an integer.
pub fn resize(from: u32, to: u32, is_signed: bool, promises: Promises) -> Kernel {
    fn with<N: Number>(from: u32, to: u32, is_signed: bool, promises: Promises) -> Kernel {
        kernel(move |m, [lane]| {
            let number: N = m.integer(lane.bits, from, is_signed);
            let holds = lane.mark.is_poison() || promises.hold(to, || number.signed(from), &number);
            Ok(Lane {
                bits: m.pack(number, to),
                mark: if holds { lane.mark } else { promises.poison },
            })
        })
    }
    match from.max(to) {
        ..=64 => with::<i128>(from, to, is_signed, promises),
        _ => with::<BigInt>(from, to, is_signed, promises),
    }
}

pub fn integer_to_float(from: u32, to: Format, is_signed: bool) -> Kernel {
    match from {
        ..=64 => total(move |m, [bits]| {
            let number: i128 = m.integer(bits, from, is_signed);
            match number.unsigned_abs() >> f64::MANTISSA_DIGITS {
                0 => to.nearest(number as i64 as f64),
                _ => to.nearest_to_integer(&number.into()),
            }
        }),
        _ => total(move |m, [bits]| to.nearest_to_integer(&m.integer(bits, from, is_signed))),
    }
}

/// Rounds towards zero. A result that does not fit is `poison`.
pub fn float_to_integer(from: Format, to: u32, is_signed: bool, poison: Mark) -> Kernel {
    let end = 2f64.powi(to as i32 - i32::from(is_signed));
    let range = if is_signed { -end } else { 0.0 }..end;
    discontinuous(kernel(move |m, [lane]| {
        let whole = from.to_f64(lane.bits).trunc();
        let bits = match to {
            _ if lane.mark.is_poison() => 0,
            _ if !whole.is_finite() || !range.contains(&whole) => return Ok(Lane::poison(poison)),
            ..=64 => m.pack(whole as i128, to),
            _ => m.pack(BigInt::from_f64(whole).unwrap_or_default(), to),
        };
        Ok(Lane { bits, ..lane })
    }))
}

/// `mode` is the number that `arith.truncf` has for it.
pub fn float_to_float(from: Format, to: Format, mode: Option<i64>) -> Kernel {
    let mode = match mode {
        Some(1) => Round::TowardNegative,
        Some(2) => Round::TowardPositive,
        Some(3) => Round::TowardZero,
        Some(4) => Round::NearestTiesToAway,
        _ => return total(move |_, [bits]| to.nearest(from.to_f64(bits))),
    };
    total(move |_, [bits]| to.round(from.to_f64(bits), mode))
}
