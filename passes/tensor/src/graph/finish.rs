//! `--finish-layers`: tells the loop stages what is known of the buffers of a layer's function.
//!
//! ```text
//! @layer(%in, %out) -> memref    becomes    @layer(%in {noalias, align}, %out {noalias, align})
//! ```
//!
//! A layer writes one buffer, which it is given and which overlaps no other argument.

use polyhex_analysis::attributes::LAYER;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

pub struct FinishLayers;

impl Pass for FinishLayers {
    const NAME: &str = "finish-layers";
    const SUMMARY: &str =
        "Mark the buffers of outlined layers as disjoint and aligned, and drop their results";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let mut calls = HashMap::<_, Vec<_>>::new();
        for call in root.descendants().into_iter().filter(|op| op.is("func.call")) {
            calls.entry(call.str_attr("callee")).or_default().push(call);
        }
        let global =
            |op: Op<'_>| Some((op.str_attr("sym_name")?.to_owned(), op.int_attr("alignment")?));
        let globals: HashMap<_, _> = root.children().filter_map(global).collect();
        let alignment = |buffer: Value| match buffer.definer() {
            Some(op) if op.is("memref.alloc") => op.int_attr("alignment"),
            Some(op) if op.is("memref.get_global") => globals.get(op.str_attr("name")?).copied(),
            None => {
                let function = Function::of(buffer.block().parent()?)
                    .filter(|it| it.body() == buffer.block())?;
                function.argument_attr(buffer.number(), "llvm.align")?.as_int()
            }
            _ => None,
        };
        for layer in root.children().filter_map(Function::of) {
            if !layer.has_attr(LAYER) || layer.is_declaration() || layer.is_public() {
                continue;
            }
            let (ctx, (inputs, _)) = (root.ctx(), layer.signature());
            let calls = calls.remove(&Some(layer.symbol())).unwrap_or_default();
            let facts = |(at, input): (usize, &Type)| {
                let least = calls.iter().map(|call| alignment(call.operand(at))).min().flatten();
                let mut facts = vec![("llvm.noalias", ctx.unit_attr())];
                facts.extend(least.map(|bytes| ("llvm.align", ctx.i64_attr(bytes))));
                ctx.dictionary_attr(if input.is_memref() { &facts } else { &[] })
            };
            let facts: Vec<_> = inputs.iter().enumerate().map(facts).collect();
            layer.set_attr("arg_attrs", ctx.array_attr(&facts));
            let is_argument = |value: Value| value.definer().is_none();
            let end =
                layer.body().terminator().filter(|it| it.operands().into_iter().all(is_argument));
            if let Some(end) =
                end.filter(|_| !calls.iter().flat_map(|it| it.results()).any(Value::is_used))
            {
                end.set_operands(&[]);
                layer.set_attr("function_type", ctx.type_attr(ctx.function_type(&inputs, &[])));
                for call in calls {
                    Builder::before(call).call(layer.symbol(), &call.operands(), &[]);
                    call.erase();
                }
            }
        }
        Ok(())
    }
}
