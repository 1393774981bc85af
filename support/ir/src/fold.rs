//! Asks upstream about an op that a rewrite has built on trial.

use crate::{Op, context::nullable_attr};
use melior::ir::Attribute;
use mlir_sys::{MlirAttribute, MlirOperation};

unsafe extern "C" {
    fn polyhexFoldToConstant(op: MlirOperation) -> MlirAttribute;
    fn polyhexVerifies(op: MlirOperation) -> bool;
}

impl<'c> Op<'c> {
    /// Whether the op passes its own verifier. Nothing is reported.
    pub fn verifies(self) -> bool {
        unsafe { polyhexVerifies(self.raw) }
    }

    /// The op's one result, if its folder finds a constant that is not poison.
    /// The folder may reorder the operands. An op with regions is not asked.
    pub fn fold_to_constant(self) -> Option<Attribute<'c>> {
        if self.region_count() > 0 {
            return None;
        }
        // SAFETY: a folder frees no op, except in its op's regions.
        nullable_attr(unsafe { polyhexFoldToConstant(self.raw) })
    }
}
