//! `--limit-stack`: the buffers that passes have added to a function share one allowance of stack.
//!
//! ```text
//! %t = alloca {polyhex.scratch}; ...; return    =>    %t = alloc; ...; dealloc %t; return
//! ```
//!
//! The largest go to the heap until the rest fit. The source's own stack buffers stay.

use polyhex_analysis::attributes::SCRATCH;
use polyhex_analysis::bytes;
use polyhex_ir::prelude::*;

/// Threads of a DSP, and of musl, have small stacks.
const STACK_BYTES: u64 = 16 << 10;

pub struct LimitStack;

impl Pass for LimitStack {
    const NAME: &str = "limit-stack";
    const SUMMARY: &str = "Move the buffers that passes added to the heap, above 16 KiB a function";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let index_bits = bytes::index_bits(root);
        for function in root.subtree().into_iter().filter_map(Function::of) {
            let mut buffers = function.descendants();
            buffers.retain(|op| op.is("memref.alloca") && op.has_attr(SCRATCH));
            // The smaller a buffer is, the less work there is to hide a call of the allocator.
            buffers.sort_by_key(|&buffer| bytes(buffer, index_bits));
            let mut left = STACK_BYTES;
            for buffer in buffers {
                match left.checked_sub(bytes(buffer, index_bits)) {
                    Some(rest) => left = rest,
                    None => move_to_heap(buffer),
                }
            }
        }
        Ok(())
    }
}

/// With the padding that its alignment may cost.
fn bytes(buffer: Op, index_bits: u32) -> u64 {
    let whole = bytes::of_static_part(buffer.result(0).ty(), index_bits);
    let alignment = buffer.int_attr("alignment").unwrap_or(1).max(1) as u64;
    let padded = whole.checked_next_multiple_of(alignment);
    padded.filter(|_| buffer.operand_count() == 0).unwrap_or(u64::MAX)
}

/// Passes put their buffers in an entry block, from which every exit of the region can free them.
fn move_to_heap(buffer: Op) {
    let region = buffer.block().region();
    if buffer.block() != region.entry() {
        return;
    }
    let alignment = buffer.int_attr("alignment").and_then(|bytes| bytes.try_into().ok());
    let sizes = &buffer.operand_groups()[0];
    let on_heap = Builder::before(buffer).alloc(buffer.result(0).ty(), sizes, alignment);
    let ends = region.blocks().filter_map(Block::terminator);
    for exit in ends.filter(|end| end.successors().is_empty()) {
        Builder::before(exit).dealloc(on_heap);
    }
    buffer.replace(&[on_heap]);
}
