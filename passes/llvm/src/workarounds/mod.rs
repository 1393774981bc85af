//! Rewrites what upstream's conversions, or LLVM, would get wrong. Each rewrite names its fault.
//!
//! `--prepare-for-llvm` runs those that need no pass of their own. Each replaces an op by others that
//! mean the same, and that the conversions get right.

mod annotations;
mod arithmetic;
mod atomics;
mod copies;
mod frames;
mod heap;
mod strides;
mod vector_arguments;

pub use annotations::AttachLoopAnnotations;
pub use vector_arguments::LegalizeVectorArguments;

use polyhex_ir::prelude::*;

pub struct PrepareForLlvm;

impl Pass for PrepareForLlvm {
    const NAME: &str = "prepare-for-llvm";
    const SUMMARY: &str =
        "Hoist stack buffers, and expand ops that upstream converts wrongly or not at all";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let index_bits = polyhex_analysis::bytes::index_bits(root);
        frames::arrange(root, index_bits);
        for op in root.descendants_inside_out() {
            match op.name() {
                "memref.copy" => copies::expand(op, index_bits),
                "memref.alloca_scope" if op.result_count() > 0 => frames::open_scope(op),
                "memref.alloc" => heap::allocate_one_lane(op),
                "memref.dealloc" => heap::free_in_default_space(op),
                "memref.atomic_rmw" => atomics::expand_update(op, index_bits),
                "memref.generic_atomic_rmw" => atomics::expand_generic(op, index_bits),
                "arith.floordivsi" | "arith.ceildivsi" => arithmetic::expand_wide_division(op),
                "math.isinf" | "math.isnormal" => arithmetic::expand_class_test(op),
                "arith.addui_extended" | "arith.mulsi_extended" | "arith.mului_extended" => {
                    arithmetic::extend_as_integers(op, index_bits)
                }
                "math.clampf" => arithmetic::expand_clamp(op),
                "vector.print" => arithmetic::widen_printed_index(op),
                _ => {}
            }
        }
        let is_access = |op: &Op| op.is("memref.load") || op.is("memref.store");
        root.descendants().into_iter().filter(is_access).for_each(strides::move_into_offset);
        Ok(())
    }
}
