//! Constant tensors: one global for each value, and none for a repeated element.

use super::{Bufferizer, dense_type, memory::ALIGNMENT, storage::Tensor};
use crate::shape::Size;
use indexmap::IndexMap;
use polyhex_ir::{AttributeKey, ShapedExt, prelude::*};
use std::collections::HashSet;

/// A splat of up to so many elements is a global too, for the ops that need it in memory.
const LARGEST_STORED_SPLAT: i64 = 1024;

pub struct Constants<'c> {
    module: Op<'c>,
    names: HashSet<&'c str>,
    /// Each global, and the ops that get it.
    globals: IndexMap<AttributeKey, (Op<'c>, Vec<Op<'c>>)>,
}

impl<'c> Constants<'c> {
    pub fn new(module: Op<'c>) -> Self {
        let names = module.children().filter_map(|op| op.str_attr("sym_name")).collect();
        Self { module, names, globals: IndexMap::new() }
    }

    fn get(&mut self, b: Builder<'c>, value: Attribute<'c>, of: Type<'c>) -> Value<'c> {
        let (ctx, number) = (b.ctx(), self.globals.len());
        let (global, users) = self.globals.entry(AttributeKey::of(value)).or_insert_with(|| {
            let mut name = format!("constant.{number}");
            while self.names.contains(name.as_str()) {
                name.push('_');
            }
            let global = Builder::at_start(self.module.body(), b.location())
                .op("memref.global")
                .attr("sym_name", ctx.string_attr(&name))
                .attr("sym_visibility", ctx.string_attr("private"))
                .attr("type", ctx.type_attr(of))
                .attr("initial_value", value)
                .attr("constant", ctx.unit_attr())
                .attr("alignment", ctx.i64_attr(ALIGNMENT.into()));
            (global.build(), Vec::new())
        });
        let name = ctx.symbol_attr(global.str_attr("sym_name").unwrap_or_default());
        let memref = b.op("memref.get_global").attr("name", name).value(of);
        users.extend(memref.definer());
        memref
    }

    pub fn erase_unused(self) {
        for (global, users) in self.globals.into_values() {
            if !users.iter().any(|user| user.result(0).is_used()) {
                users.into_iter().chain([global]).for_each(Op::erase);
            }
        }
    }
}

impl<'c> Bufferizer<'_, 'c> {
    pub fn constant(&mut self, b: Builder<'c>, op: Op<'c>) -> Tensor<'c> {
        let (of, value) = (op.result(0).ty(), op.attr("value").expect("a constant has a value"));
        let (element, shape) = (of.element(), of.static_shape().unwrap_or_default());
        let count = shape.iter().copied().fold(1, i64::saturating_mul);
        let sizes = shape.into_iter().map(Size::Static).collect();
        if count == 0 {
            return Tensor { sizes, buffer: None, splat: None };
        }
        let is_signless = element.bits().is_some_and(|bits| element == b.ctx().int_type(bits));
        let splat = value.as_splat().map(|scalar| {
            match is_signless || element.is_index() || element.is_float() {
                true => b.constant(element, scalar),
                // `arith.constant` has no scalars of other types.
                false => {
                    let alone = element.tensor_of(&[]).elements_attr(&[scalar]);
                    b.load(element, self.constants.get(b, alone, element.memref_of(&[])), &[])
                }
            }
        });
        let is_stored = splat.is_none() || count <= LARGEST_STORED_SPLAT;
        let memref = is_stored.then(|| self.constants.get(b, value, dense_type(of)));
        let mut tensor =
            Tensor { sizes, buffer: memref.map(|memref| self.add_storage(memref)), splat };
        self.store_if_read_in_loop(b, op.result(0), &mut tensor);
        tensor
    }

    /// An op that needs a splat in memory fills a buffer of its own, which a loop should not repeat.
    pub fn store_if_read_in_loop(
        &mut self,
        b: Builder<'c>,
        value: Value<'c>,
        tensor: &mut Tensor<'c>,
    ) {
        let needs_memory = |user: Op<'c>| {
            user.block() != value.block()
                && matches!(
                    user.name(),
                    "vector.transfer_read" | "vector.gather" | "func.call" | "func.call_indirect"
                )
        };
        if tensor.buffer.is_none() && value.users().into_iter().any(needs_memory) {
            self.tensors.insert(value, tensor.clone());
            tensor.buffer = Some(self.copy(b, value));
        }
    }
}
