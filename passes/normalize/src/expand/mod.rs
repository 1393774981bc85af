//! Spells the rarer ops of the input with those that the later stages know.
//!
//! ```text
//! %d = index.sub %a, %b               →   %d = arith.subi %a, %b : index
//! %n = memref.realloc %m(%size)       →   memref.alloc, memref.copy, memref.dealloc
//! ```

mod buffers;
mod complex;
mod index;
mod rounding;
mod small_floats;
mod squaring;

pub use index::LowerIndex;
pub use rounding::PinRounding;
pub use small_floats::ExpandSmallFloats;
pub use squaring::repeated_squaring;

use polyhex_ir::prelude::*;

/// After it, each buffer that is allocated has the identity layout, and no DMA or `realloc` is left.
/// Upstream's formulas for `complex` come next.
pub struct ExpandOps;

impl Pass for ExpandOps {
    const NAME: &str = "expand-ops";
    const SUMMARY: &str =
        "Expand DMA, realloc, allocations with a layout and the complex ops that upstream lacks";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let mut transfers = root.descendants();
        transfers.retain(|op| op.is("affine.dma_start") || op.is("affine.dma_wait"));
        polyhex_control::affine_to_scf::lower_all(&transfers);
        for op in root.descendants() {
            match op.name() {
                "memref.alloc" | "memref.alloca" => buffers::allocate_flat(op),
                "memref.copy" => buffers::separate_unranked_copy(op),
                "memref.realloc" => buffers::expand_realloc(op),
                "memref.dma_start" => buffers::expand_dma(op)?,
                "memref.dma_wait" => op.erase(),
                _ if op.dialect() == "complex" => complex::expand(op),
                _ => {}
            }
        }
        Ok(())
    }
}
