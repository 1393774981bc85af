//! `affine.for` and `scf.for` with a positive constant step, under one view.

use crate::affine::{Bound, for_operands};
use polyhex_ir::prelude::*;

#[derive(Clone)]
pub struct CountedLoop<'c> {
    pub op: Op<'c>,
    pub lower: Bound<'c>,
    pub upper: Bound<'c>,
    pub step: i64,
    pub initial: Vec<Value<'c>>,
}

impl<'c> CountedLoop<'c> {
    /// `None` also for a loop without a constant step.
    pub fn of(op: Op<'c>) -> Option<Self> {
        let (lower, upper, initial, step) = match For::of(op) {
            Some(scf) => (
                Bound::value(scf.lower()),
                Bound::value(scf.upper()),
                scf.initial(),
                scf.step().constant_int()?,
            ),
            None if op.is("affine.for") => {
                let (lower, upper, initial) = for_operands(op);
                (lower, upper, initial, op.int_attr("step")?)
            }
            None => return None,
        };
        (step > 0).then_some(Self { op, lower, upper, step, initial })
    }

    /// The loop whose induction variable `value` is.
    pub fn of_induction(value: Value<'c>) -> Option<Self> {
        Self::of(value.block().parent()?).filter(|found| found.induction() == value)
    }

    pub fn induction(&self) -> Value<'c> {
        self.op.body().argument(0)
    }

    pub fn carried(&self) -> Vec<Value<'c>> {
        self.op.body().arguments().split_off(1)
    }
}
