//! The induction variable of an `scf.for` or a `ctl.for`.

use polyhex_ir::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Induction<'c> {
    pub lower: Value<'c>,
    pub upper: Value<'c>,
    pub step: Value<'c>,
    pub is_unsigned: bool,
    /// `--secure-loop-bounds` sees to it that it does not overflow.
    is_safe: bool,
}

impl<'c> Induction<'c> {
    pub fn of(op: Op<'c>) -> Self {
        let [lower, upper, step] = [0, 1, 2].map(|index| op.operand(index));
        let is_safe = op.is("scf.for") && step.ty().is_index();
        Self { lower, upper, step, is_unsigned: op.has_attr("unsignedCmp"), is_safe }
    }

    pub fn in_range(self, b: Builder<'c>, value: Value<'c>) -> Value<'c> {
        b.cmpi(if self.is_unsigned { Predicate::Ult } else { Predicate::Slt }, value, self.upper)
    }

    /// Whether the step after the last iteration may overflow, as in `0 to 127 step 2 : i8`.
    pub fn may_overflow(self) -> bool {
        const NARROWEST_INDEX: u32 = 32;
        let bits = self.step.ty().bits().unwrap_or(NARROWEST_INDEX);
        let largest = u128::MAX >> (128 - bits.clamp(2, 128) + u32::from(!self.is_unsigned));
        let known = |value: Value| u128::try_from(value.constant_int()?).ok();
        match (known(self.upper), known(self.step)) {
            _ if self.is_safe => false,
            (_, Some(1)) => false,
            (Some(upper), Some(step)) => (upper + step).saturating_sub(1) > largest,
            _ => true,
        }
    }

    /// Whether another iteration follows the one for `value`, found without overflow.
    pub fn has_next(self, b: Builder<'c>, value: Value<'c>) -> Value<'c> {
        b.cmpi(Predicate::Ugt, b.subi(self.upper, value), self.step)
    }
}
