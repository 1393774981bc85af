//! Turns tensors into buffers, with upstream's passes.

use polyhex_common::CANONICALIZE;
use polyhex_ir::prelude::*;

/// A tensor argument or result becomes an identity-layout memref. Temporaries are freed.
pub fn bufferize() -> String {
    let passes = [
        KeepManualBuffers::NAME,
        "decompose-softmax",
        "decompose-packing",
        "convert-elementwise-to-linalg",
        "eliminate-empty-tensors",
        "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
         function-boundary-type-conversion=identity-layout-map buffer-alignment=128}",
        "expand-realloc{emit-deallocs=false}",
        CANONICALIZE,
        "ownership-based-buffer-deallocation",
        CANONICALIZE,
        "buffer-deallocation-simplification",
        "bufferization-lower-deallocations",
        "convert-bufferization-to-memref",
        "cse",
        CANONICALIZE,
    ];
    format!("with-tensors{{run='{}'}}", passes.join(","))
}

pub struct KeepManualBuffers;

impl Pass for KeepManualBuffers {
    const NAME: &str = "keep-manual-buffers";
    const SUMMARY: &str =
        "Keep upstream's deallocation away from the buffers that the source manages";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let manual = root
            .descendants()
            .into_iter()
            .filter(|op| op.is("memref.alloc") || op.is("memref.dealloc"));
        manual.for_each(|op| op.set_flag("bufferization.manual_deallocation"));
        Ok(())
    }
}
