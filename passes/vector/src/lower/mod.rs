//! `--lower-vectors`: brings every `vector` op to a small core of 1-D ops.
//!
//! ```text
//! %a = vector.transfer_read %m[%i, %j]      %0 = vector.load %m[%i, %j]      : vector<4xf32>
//!        : vector<2x4xf32>              →   %1 = vector.load %m[%i + 1, %j]
//! %b = vector.transpose %a, [1, 0]          %c = vector.shuffle %0, %1 [3, 7]
//! %c = vector.extract %b[3]
//! ```
//!
//! The core is `shuffle` of two operands of one type; `broadcast`, `extract`, `insert` and
//! `from_elements` of scalars; `bitcast` of masks and whole bytes; `create_mask`; `reduction` without a
//! mask; elementwise ops; and plain, masked, indexed and packed accesses to memory that is laid out
//! as a vector is. A vector of another rank remains only beside an op that must have it, such as the
//! return of a public function, where it is taken apart or put together by rows.
//!
//! Upstream's folders and lowerings of the other ops change results, so this runs before anything
//! that folds. It leaves the core as it is, and later passes run it again on what was added since.

mod accesses;
mod bitcast;
mod elementwise;
mod masks;
mod movement;
mod pieces;
mod print;
mod reductions;
mod refusals;
mod transfers;
mod type_cast;
mod values;
mod vector_elements;

use crate::common::{erase_dead_vector_ops, passing::Passing, touches_vectors};
use polyhex_analysis::{Options, TARGET_OPTIONS, options_of};
use polyhex_ir::prelude::*;

pub(crate) fn register(registrar: &mut Registrar) {
    registrar.add::<LowerVectors>();
    registrar.add::<PrepareVectorsForLlvm>();
}

pub(crate) fn lower(root: Op, options: &Options) -> Result<()> {
    let ops = root.descendants();
    ops.iter().try_for_each(|&op| refusals::check(op))?;
    ops.iter().for_each(|&op| vector_elements::expand(op));
    type_cast::bypass_all(root)?;
    if root.descendants().into_iter().any(touches_vectors) {
        values::Lowering::new(root, options).split_all(root);
        erase_dead_vector_ops(root);
    }
    Ok(())
}

/// The `vector.mask` that holds `op`.
fn masking(op: Op) -> Option<Op> {
    op.parent().filter(|parent| parent.is("vector.mask"))
}

struct LowerVectors;

impl Pass for LowerVectors {
    const NAME: &str = "lower-vectors";
    const SUMMARY: &str = "Lower vector ops of any rank to a few 1-D ops";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, options: &PassOptions) -> Result<()> {
        lower(root, &options_of(root, options)?)
    }
}

struct PrepareVectorsForLlvm;

impl Pass for PrepareVectorsForLlvm {
    const NAME: &str = "prepare-vectors-for-llvm";
    const SUMMARY: &str = "Lower vector ops to those that convert-to-llvm knows";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, options: &PassOptions) -> Result<()> {
        let options = options_of(root, options)?;
        lower(root, &options)?;
        for op in root.descendants() {
            match op.name() {
                "vector.create_mask" => masks::compare_lanes(op, &options.target),
                "vector.type_cast" => type_cast::cast_descriptor(op),
                _ => {}
            }
        }
        Ok(())
    }
}
