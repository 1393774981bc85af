//! `--prepare-for-llvm`: rewrites what upstream's conversions, or LLVM, would get wrong.

mod arithmetic;
mod memory;
mod strides;

use polyhex_ir::prelude::*;

pub struct PrepareForLlvm;

impl Pass for PrepareForLlvm {
    const NAME: &str = "prepare-for-llvm";
    const SUMMARY: &str =
        "Hoist stack buffers, and expand ops that upstream converts wrongly or not at all";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants_inside_out() {
            match op.name() {
                "memref.alloca" => memory::hoist_alloca(op),
                "memref.copy" => memory::expand_strided_copy(op),
                "memref.dealloc" => memory::free_in_default_space(op),
                "memref.atomic_rmw" => memory::expand_atomic_product(op),
                "memref.generic_atomic_rmw" => memory::exchange_floats_as_bits(op),
                "arith.floordivsi" | "arith.ceildivsi" => arithmetic::expand_wide_division(op),
                "math.isinf" | "math.isnormal" => arithmetic::expand_class_test(op),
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
