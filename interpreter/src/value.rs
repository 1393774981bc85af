//! What a running program computes with.

use crate::{memory::MemRef, program::Site};
use std::rc::Rc;

/// How far a value can be relied on. A result has the greatest mark of its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(pub(crate) u32);

impl Mark {
    /// Every right compilation gives these bits.
    pub const EXACT: Self = Self(0);
    /// It depends on a float whose rounding the compiler may change.
    pub const INEXACT: Self = Self(1);
    /// It depends on an address, the time, or another choice that is left to the compiler.
    pub const UNPREDICTABLE: Self = Self(2);
    pub(crate) const FIRST_POISON: u32 = 3;

    /// Poison, or uninitialized data, that the op at `site` made.
    pub(crate) fn poison(site: Site) -> Self {
        Self(Self::FIRST_POISON + site.0)
    }

    pub(crate) fn origin(self) -> Option<Site> {
        self.0.checked_sub(Self::FIRST_POISON).map(Site)
    }

    /// How far other roundings are taken to move an inexact float of this width, relative to its size.
    pub fn relative_error(bits: u32) -> f64 {
        match bits {
            64 => 1e-9,
            32 => 1e-4,
            _ => 5e-2,
        }
    }

    /// Whether the value is poison or uninitialized.
    pub fn is_poison(self) -> bool {
        self.0 >= Self::FIRST_POISON
    }
}

/// A scalar, or an element of a vector or tensor.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lane {
    /// Zero-extended. For a type of more than 64 bits, a position in the machine's table.
    pub bits: u64,
    pub mark: Mark,
}

impl Lane {
    pub fn new(bits: u64) -> Self {
        Self { bits, mark: Mark::EXACT }
    }

    pub(crate) fn poison(mark: Mark) -> Self {
        Self { bits: 0, mark }
    }

    pub(crate) fn marked(self, mark: Mark) -> Self {
        Self { bits: self.bits, mark: self.mark.max(mark) }
    }

    /// The result of an op on `operands`.
    #[inline(always)]
    pub(crate) fn derived(bits: u64, operands: &[Lane]) -> Self {
        Self { bits, mark: Mark(operands.iter().fold(0, |mark, lane| mark.max(lane.mark.0))) }
    }

    /// `then` if this boolean is true, else `otherwise`.
    pub(crate) fn select(self, then: Lane, otherwise: Lane) -> Self {
        if self.bits != 0 { then } else { otherwise }.marked(self.mark)
    }
}

/// A vector or a tensor, in row-major order.
#[derive(Clone, Debug)]
pub struct Array {
    pub shape: Vec<i64>,
    pub lanes: Vec<Lane>,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// An integer, float or complex number, or a function by its number.
    Scalar(Lane),
    /// Shared until one holder writes to it.
    Array(Rc<Array>),
    /// Also a pointer, which has rank 0.
    MemRef(Rc<MemRef>),
}

impl Value {
    /// A scalar of at most 64 bits, zero-extended.
    pub fn bits(bits: u64) -> Self {
        Lane::new(bits).into()
    }

    /// Empty for a scalar.
    pub fn shape(&self) -> &[i64] {
        match self {
            Self::Scalar(_) => &[],
            Self::Array(array) => &array.shape,
            Self::MemRef(memref) => &memref.sizes,
        }
    }

    /// The lanes of a scalar, vector or tensor.
    pub fn lanes(&self) -> &[Lane] {
        match self {
            Self::Scalar(lane) => std::slice::from_ref(lane),
            Self::Array(array) => &array.lanes,
            Self::MemRef(_) => &[],
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::bits(0)
    }
}

impl From<Lane> for Value {
    fn from(lane: Lane) -> Self {
        Self::Scalar(lane)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl From<Rc<Array>> for Value {
    fn from(array: Rc<Array>) -> Self {
        Self::Array(array)
    }
}

impl From<MemRef> for Value {
    fn from(memref: MemRef) -> Self {
        Self::MemRef(Rc::new(memref))
    }
}
