//! `--prepare-for-llvm`: rewrites what upstream's conversions, or LLVM, would get wrong.

mod annotations;
mod arithmetic;
mod atomics;
mod copies;
mod frames;
mod strides;
mod vector_arguments;

pub use annotations::AttachLoopAnnotations;
pub use vector_arguments::LegalizeVectorArguments;

use polyhex_ir::{Layout, prelude::*};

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
                "memref.alloc" => allocate_one_lane(op),
                "memref.dealloc" => free_in_default_space(op),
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

/// Upstream hands `free` a pointer of the buffer's own address space.
fn free_in_default_space(dealloc: Op) {
    let buffer = dealloc.operand(0);
    if buffer.ty().is_memref() && buffer.ty().memory_space().is_some() {
        let b = Builder::before(dealloc);
        let (base, plain) = (Layout::of(b, buffer).base, buffer.ty().element().memref_of(&[]));
        dealloc.set_operand(0, b.cast("memref.memory_space_cast", base, plain));
    }
}

/// Upstream crashes on the size of a 0-D vector. One of one lane has the same form in LLVM.
fn allocate_one_lane(alloc: Op) {
    let (b, of) = (Builder::before(alloc), alloc.result(0).ty());
    if of.element().is_vector() && of.element().rank() == 0 {
        let buffer = b.op_like(alloc).operands(&alloc.operands());
        let buffer = buffer.value(of.memref_with(of.element().with_lanes(1)));
        alloc.replace(&[b.cast("builtin.unrealized_conversion_cast", buffer, of)]);
    }
}
