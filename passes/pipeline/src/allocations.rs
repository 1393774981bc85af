//! `--check-allocations`. The source cannot test the buffers that passes add, and a DSP may let a
//! program write near address zero.

use polyhex_common::attributes::SCRATCH;
use polyhex_ir::prelude::*;

pub struct CheckAllocations;

impl Pass for CheckAllocations {
    const NAME: &str = "check-allocations";
    const SUMMARY: &str = "Trap if the heap has no room for a buffer that a pass added";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let is_added = |op: &Op| op.is("memref.alloc") && op.has_attr(SCRATCH);
        for alloc in root.descendants().into_iter().filter(is_added) {
            let b = Builder::after(alloc);
            let address = b.cast(
                "memref.extract_aligned_pointer_as_index",
                alloc.result(0),
                b.ctx().index_type(),
            );
            b.if_then(b.cmpi(Predicate::Eq, address, b.index(0)), |b| {
                b.op("llvm.intr.trap").build();
            });
        }
        Ok(())
    }
}
