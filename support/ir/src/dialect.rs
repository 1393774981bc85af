//! The hooks through which a dialect's generated C++ reaches its Rust verifier and folder.

use crate::{
    Block, Op, Result, Value,
    session::{self, Permission},
};
use mlir_sys::*;
use std::iter;

/// What the canonicalizer does with an op. A folder only decides; it does not change the IR.
///
/// The canonicalizer frees what it erases at once, so no use of that may be left.
pub enum Fold<'c> {
    /// Replace the results with these values, and erase the op.
    Replace(Vec<Value<'c>>),
    /// Put a block of the op, without its terminator, in the op's place. Block arguments beyond
    /// `arguments` must have no user but that terminator.
    Inline { block: Block<'c>, arguments: Vec<Value<'c>>, results: Vec<Value<'c>> },
    /// Put a block of the op, which has no arguments, in the place of the op and of all ops after
    /// it. Its terminator then ends the op's own block.
    InlineExit(Block<'c>),
}

/// Defines `pub fn dialect() -> DialectHandle`, and the functions that `POLYHEX_RUST_HOOKS` calls.
///
/// The verifier is a `fn(Op) -> Result<()>`, and the folder a `fn(Op) -> Option<Fold>`.
#[macro_export]
macro_rules! dialect_hooks {
    ($name:literal, verify: $verify:expr $(, fold: $fold:expr)? $(,)?) => {
        /// The handle with which this dialect is added to a registry or a context.
        pub fn dialect() -> $crate::DialectHandle {
            unsafe extern "C" {
                #[link_name = concat!("mlirGetDialectHandle__", $name, "__")]
                fn handle() -> $crate::hooks::MlirDialectHandle;
            }
            unsafe { $crate::DialectHandle::from_raw(handle()) }
        }

        #[unsafe(export_name = concat!("polyhex_", $name, "_verify"))]
        extern "C" fn verify_hook(op: $crate::hooks::MlirOperation) -> bool {
            unsafe { $crate::hooks::verify(op, $verify) }
        }

        $(
            #[unsafe(export_name = concat!("polyhex_", $name, "_fold"))]
            extern "C" fn fold_hook(
                op: $crate::hooks::MlirOperation,
                rewriter: $crate::hooks::MlirRewriterBase,
            ) -> bool {
                unsafe { $crate::hooks::fold(op, rewriter, $fold) }
            }
        )?
    };
}

/// # Safety
///
/// `op` must be live, and nothing may change it meanwhile.
pub unsafe fn verify(op: MlirOperation, verifier: fn(Op) -> Result<()>) -> bool {
    unsafe { session::enter(op, Permission::Read, verifier) }.is_ok()
}

/// # Safety
///
/// `op` must be live, and `rewriter` the one that is rewriting it.
pub unsafe fn fold(
    op: MlirOperation,
    rewriter: MlirRewriterBase,
    folder: fn(Op) -> Option<Fold>,
) -> bool {
    let erase = |op: Op| unsafe { mlirRewriterBaseEraseOp(rewriter, op.raw) };
    let replace_uses = |op: Op, values: &[Value]| {
        for (old, new) in iter::zip(op.results(), values) {
            unsafe { mlirRewriterBaseReplaceAllUsesWith(rewriter, old.raw, new.raw) }
        }
    };
    let inline = |block: Block, op: Op, arguments: &[Value]| {
        let unused = block.arguments().split_off(arguments.len());
        let values: Vec<_> = arguments.iter().chain(&unused).map(|value| value.raw).collect();
        let (count, values) = (values.len() as isize, values.as_ptr());
        unsafe { mlirRewriterBaseInlineBlockBefore(rewriter, block.raw, op.raw, count, values) }
    };
    let apply = |op: Op| {
        match folder(op) {
            None => return Ok(false),
            Some(Fold::Replace(values)) => replace_uses(op, &values),
            Some(Fold::Inline { block, arguments, results }) => {
                replace_uses(op, &results);
                block.last().into_iter().for_each(erase);
                inline(block, op, &arguments);
            }
            Some(Fold::InlineExit(block)) => {
                while let Some(last) = op.block().last().filter(|&last| last != op) {
                    erase(last);
                }
                inline(block, op, &[]);
            }
        }
        erase(op);
        Ok(true)
    };
    // SAFETY: the rewriter frees ops at once, but only after the folder has returned.
    unsafe { session::enter(op, Permission::Read, apply) }.unwrap_or(false)
}
