//! Asks upstream for the value of an op on constants.

use crate::{Op, context::nullable_attr};
use melior::ir::Attribute;
use mlir_sys::{MlirAttribute, MlirOperation};

unsafe extern "C" {
    fn polyhexFoldToConstant(op: MlirOperation) -> MlirAttribute;
}

impl<'c> Op<'c> {
    /// The op's one result, if its folder finds a constant that is not poison.
    /// The folder may reorder the operands.
    pub fn fold_to_constant(self) -> Option<Attribute<'c>> {
        // SAFETY: a handle's op is live, and a folder neither builds nor erases ops.
        nullable_attr(unsafe { polyhexFoldToConstant(self.raw) })
    }
}
