//! The heap buffers that upstream cannot allocate or free.

use polyhex_ir::{Layout, prelude::*};

/// Upstream hands `free` a pointer of the buffer's own address space.
pub fn free_in_default_space(dealloc: Op) {
    let buffer = dealloc.operand(0);
    if buffer.ty().is_memref() && buffer.ty().memory_space().is_some() {
        let b = Builder::before(dealloc);
        let (base, plain) = (Layout::of(b, buffer).base, buffer.ty().element().memref_of(&[]));
        dealloc.set_operand(0, b.cast("memref.memory_space_cast", base, plain));
    }
}

/// Upstream crashes on the size of a 0-D vector. One of one lane has the same form in LLVM.
pub fn allocate_one_lane(alloc: Op) {
    let (b, of) = (Builder::before(alloc), alloc.result(0).ty());
    if of.element().is_vector() && of.element().rank() == 0 {
        let buffer = b.op_like(alloc).operands(&alloc.operands());
        let buffer = buffer.value(of.memref_with(of.element().with_lanes(1)));
        alloc.replace(&[b.cast("builtin.unrealized_conversion_cast", buffer, of)]);
    }
}
