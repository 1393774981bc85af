//! Stack buffers through which lanes pass between vectors and scalars.

use super::BOUNDARY;
use polyhex_analysis::Target;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// Each [`Stack::scope`] has its own buffers, so that threads do not share them. On a target that
/// can align them only in the entry block, they are there, and it must have no threads. Each is read
/// as soon as it is written, so one then serves a whole function.
#[derive(Default)]
pub struct Stack<'c> {
    buffers: HashMap<(Op<'c>, String, usize), Value<'c>>,
}

impl<'c> Stack<'c> {
    /// Builds `body`, in which buffers may be asked for, and returns its result.
    pub fn scope(
        b: Builder<'c>,
        target: &Target,
        result: Option<Type<'c>>,
        body: impl FnOnce(Builder<'c>) -> Option<Value<'c>>,
    ) -> Option<Value<'c>> {
        if !target.can_align_any_alloca {
            return body(b);
        }
        let scope = b.op("memref.alloca_scope").results(result.as_slice()).regions(1).build();
        let inside = Builder::at_end(scope.region(0).add_block(&[]), b.location());
        let result = body(inside);
        inside.op("memref.alloca_scope.return").operands(result.as_slice()).build();
        scope.results().pop()
    }

    /// Builds at the earliest place where both `value` and the function's buffers are defined.
    pub fn builder_after(value: Value<'c>) -> Builder<'c> {
        let is_buffer = |op: &Op| op.is("memref.alloca") && op.has_attr(BOUNDARY);
        match value.block().ops().take_while(is_buffer).last() {
            Some(last) if value.definer().is_none() => Builder::after(last).at(value.location()),
            _ => Builder::after_value(value),
        }
    }

    /// Whole aligned registers for `lanes` of `element`. Buffers in use together differ in `number`.
    pub fn buffer(
        &mut self,
        b: Builder<'c>,
        target: &Target,
        element: Type<'c>,
        lanes: usize,
        number: usize,
    ) -> Value<'c> {
        let per_register = target.lanes(element.bits().unwrap_or(target.index_bits).max(8)).max(1);
        let of = element.memref_of(&[Some(lanes.next_multiple_of(per_register) as i64)]);
        let allocate = |b: Builder<'c>| {
            let buffer = b.alloca(of, &[], Some(target.vector_bytes as u32));
            buffer.definer().inspect(|op| op.set_flag(BOUNDARY));
            buffer
        };
        let function =
            b.block().parent().and_then(|parent| parent.ancestors().find_map(Function::of));
        match function.filter(|_| !target.can_align_any_alloca) {
            Some(function) => {
                *self.buffers.entry((function.op(), of.to_string(), number)).or_insert_with(|| {
                    allocate(Builder::at_start(function.body(), function.location()))
                })
            }
            None => allocate(b),
        }
    }
}
