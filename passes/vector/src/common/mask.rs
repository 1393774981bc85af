//! What is known of a mask.

use super::lanes::{constant_lanes, positions, shape};
use polyhex_ir::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mask<'c> {
    /// Whether each lane is on, in row-major order.
    Constant(Vec<bool>),
    /// The lanes below this `index` are on. It may be negative, or past the last lane.
    Prefix(Value<'c>),
    Unknown,
}

impl<'c> Mask<'c> {
    pub fn of(mask: Value<'c>) -> Self {
        Self::read(mask).unwrap_or(Self::Unknown)
    }

    fn read(mask: Value<'c>) -> Option<Self> {
        let (op, shape) = (mask.definer()?, shape(mask.ty())?);
        let corner = |bounds: Vec<i64>| {
            // A 0-D mask has one bound all the same.
            let shape = if shape.is_empty() { &[1][..] } else { &shape };
            let inside =
                |at: Vec<usize>| at.iter().zip(&bounds).all(|(&at, &bound)| (at as i64) < bound);
            Self::Constant(positions(shape).map(inside).collect())
        };
        match op.name() {
            "arith.constant" if mask.ty().bits() == Some(1) => Some(Self::Constant(
                constant_lanes(mask)?.iter().map(|lane| lane.as_int() != Some(0)).collect(),
            )),
            "vector.constant_mask" => op.ints_attr("mask_dim_sizes").map(corner),
            "vector.create_mask" => {
                match op.operands().into_iter().map(Value::constant_int).collect() {
                    Some(bounds) => Some(corner(bounds)),
                    None => (op.operand_count() == 1).then(|| Self::Prefix(op.operand(0))),
                }
            }
            _ => None,
        }
    }

    /// Whether every lane is known to be `on`.
    pub fn is_all(&self, on: bool) -> bool {
        matches!(self, Self::Constant(lanes) if lanes.iter().all(|&lane| lane == on))
    }

    pub fn is_prefix(&self) -> bool {
        match self {
            Self::Constant(lanes) => lanes.is_sorted_by(|before, after| before >= after),
            Self::Prefix(_) => true,
            Self::Unknown => false,
        }
    }

    /// The first and the last lane that is on, if they are known.
    pub fn ends(&self) -> Option<(usize, usize)> {
        let Self::Constant(lanes) = self else { return None };
        Some((lanes.iter().position(|&on| on)?, lanes.iter().rposition(|&on| on)?))
    }

    /// Builds a constant 1-D mask.
    pub fn constant(b: Builder<'c>, lanes: impl IntoIterator<Item = bool>) -> Value<'c> {
        let lanes: Vec<_> = lanes.into_iter().map(i64::from).collect();
        b.ints(b.ctx().int_type(1).with_lanes(lanes.len()), &lanes)
    }

    /// Builds the mask of the lanes that are on in two 1-D masks.
    pub fn both(b: Builder<'c>, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let lanes = left.ty().lanes().unwrap_or(1);
        match (Self::of(left), Self::of(right)) {
            (known, _) if known.is_all(true) => right,
            (_, known) if known.is_all(true) => left,
            (Self::Constant(left), Self::Constant(right)) => {
                Self::constant(b, left.into_iter().zip(right).map(|(left, right)| left && right))
            }
            (Self::Prefix(left), Self::Prefix(right)) => b.create_mask(b.minsi(left, right), lanes),
            _ => b.andi(left, right),
        }
    }

    /// The `index` `count`, brought between 0 and `lanes`.
    pub fn clamp(b: Builder<'c>, count: Value<'c>, lanes: usize) -> Value<'c> {
        let at_most = |value: Value<'c>| {
            let bound = value.defined_by("arith.minsi").filter(|min| {
                min.operand(0)
                    .defined_by("arith.maxsi")
                    .is_some_and(|max| max.operand(1).constant_int() == Some(0))
            });
            bound?.operand(1).constant_int()
        };
        match at_most(count) {
            Some(bound) if (0..=lanes as i64).contains(&bound) => count,
            _ => b.minsi(b.maxsi(count, b.index(0)), b.index(lanes as i64)),
        }
    }
}
