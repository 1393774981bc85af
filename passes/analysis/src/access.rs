//! Loads and stores of the `memref` and `affine` dialects, under one view.

use crate::affine::Bound;
use polyhex_ir::{AffineExpr, prelude::*};

/// A load or store of one element, from the `memref` or the `affine` dialect.
pub struct ElementAccess<'c> {
    pub memref: Value<'c>,
    pub subscripts: Bound<'c>,
    /// What is stored.
    pub stored: Option<Value<'c>>,
}

impl<'c> ElementAccess<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let stored = match op.name() {
            "memref.load" | "affine.load" => None,
            "memref.store" | "affine.store" => Some(op.operand(0)),
            _ => return None,
        };
        let first = usize::from(stored.is_some());
        let operands = op.operands().split_off(first + 1);
        let subscripts = match op.dialect() {
            "affine" => Bound::of(op.attr("map"), operands),
            _ => Bound {
                expressions: (0..operands.len()).map(AffineExpr::Operand).collect(),
                operands,
            },
        };
        Some(Self { memref: op.operand(first), subscripts, stored })
    }

    /// Whether the two spell their element alike.
    pub fn is_same_element(&self, other: &Self) -> bool {
        self.memref == other.memref && self.subscripts == other.subscripts
    }
}
