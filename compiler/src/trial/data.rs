//! Seeded data. An element is its bits in a `u64`.

use super::plan::Plan;
use crate::signature::Scalar;
use fastrand::Rng;
use half::{bf16, f16};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavour {
    /// Small positive numbers, on which nearly every program is defined.
    Tame,
    /// Any integer, and floats of both signs.
    Random,
    /// The limits of each type, zeros, infinities and NaN.
    Extreme,
}

impl Flavour {
    pub fn of(seed: u64) -> Self {
        [Self::Tame, Self::Random, Self::Extreme][(seed % 3) as usize]
    }
}

/// The data of one call.
pub struct Request {
    pub arguments: Vec<Vec<u64>>,
    /// For each argument, how many elements lie between a vector boundary and its start.
    pub misalignments: Vec<usize>,
}

/// With `tame_floats`, rounding errors stay small whatever the order of a sum.
pub fn request(plan: &Plan, seed: u64, flavour: Flavour, tame_floats: bool) -> Request {
    let mut rng = Rng::with_seed(seed);
    let mut request = Request { arguments: Vec::new(), misalignments: Vec::new() };
    for argument in &plan.arguments {
        let flavour = if tame_floats && to_float(argument.scalar, 0).is_some() {
            Flavour::Tame
        } else {
            flavour
        };
        let mask = match argument.scalar {
            Scalar::Int { bits, .. } => u64::MAX >> (64 - bits),
            _ => u64::MAX,
        };
        let element =
            |_| argument.fixed.unwrap_or_else(|| draw(argument.scalar, flavour, &mut rng)) & mask;
        request.arguments.push((0..argument.elements()).map(element).collect());
        let misaligned = argument.is_buffer && argument.alignment.is_none() && seed % 2 == 1;
        request.misalignments.push(if misaligned { rng.usize(1..16) } else { 0 });
    }
    request
}

fn draw(scalar: Scalar, flavour: Flavour, rng: &mut Rng) -> u64 {
    let bits = match scalar {
        Scalar::Int { bits: 1, .. } => return rng.bool().into(),
        Scalar::Int { bits, .. } => bits,
        // Wider ones would differ between a 32-bit target and the host.
        Scalar::Index => return rng.u64(..if flavour == Flavour::Tame { 4 } else { 1000 }),
        _ => return draw_float(scalar, flavour, rng),
    };
    let top = 1u64 << (bits - 1);
    match flavour {
        Flavour::Tame => rng.u64(1..16),
        Flavour::Random => rng.u64(..),
        Flavour::Extreme => [0, 0, top, top, 128, 256, 1 << 15, 1 << 16][rng.usize(..8)]
            .wrapping_add_signed(rng.i64(-1..=1)),
    }
}

fn draw_float(scalar: Scalar, flavour: Flavour, rng: &mut Rng) -> u64 {
    let sign = if rng.bool() { 1.0 } else { -1.0 };
    match (flavour, rng.u8(..16)) {
        (Flavour::Tame, _) => from_float(scalar, 0.5 + rng.f64()),
        (Flavour::Extreme, 0) => {
            from_float(scalar, sign * [f64::INFINITY, f64::NAN][rng.usize(..2)])
        }
        // The largest finite number, and the smallest above zero.
        (Flavour::Extreme, 1) => from_float(scalar, sign * f64::INFINITY) - 1,
        (Flavour::Extreme, 2) => from_float(scalar, sign * 0.0) + 1,
        (Flavour::Extreme, 3..8) => from_float(scalar, sign * f64::from(rng.u8(..2))),
        _ => from_float(scalar, sign * 100.0 * rng.f64()),
    }
}

pub fn sign_extend(value: u64, bits: u32) -> u64 {
    ((value << (64 - bits)) as i64 >> (64 - bits)) as u64
}

fn from_float(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::F16 => f16::from_f64(value).to_bits().into(),
        Scalar::BF16 => bf16::from_f64(value).to_bits().into(),
        Scalar::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// `None` for an integer type.
pub fn to_float(scalar: Scalar, bits: u64) -> Option<f64> {
    match scalar {
        Scalar::F16 => Some(f16::from_bits(bits as u16).into()),
        Scalar::BF16 => Some(bf16::from_bits(bits as u16).into()),
        Scalar::F32 => Some(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Some(f64::from_bits(bits)),
        Scalar::Int { .. } | Scalar::Index => None,
    }
}

/// A number that fits the type, as a signed or an unsigned one.
pub fn parse(scalar: Scalar, text: &str) -> Option<u64> {
    let bits = match scalar {
        Scalar::Int { bits, .. } => bits,
        Scalar::Index => 64,
        _ => return text.parse().ok().map(|value| from_float(scalar, value)),
    };
    let value = text.parse::<i128>().ok().or_else(|| text.parse::<bool>().ok().map(i128::from))?;
    (-(1 << (bits - 1))..1 << bits).contains(&value).then_some(if bits == 1 {
        value as u64 & 1
    } else {
        value as u64
    })
}
