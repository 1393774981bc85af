//! The three functions that one becomes: its size, its body with scratch memory, and its plain entry.
//! One whose callers supply no memory stays one.

use super::{
    Module,
    byte_counts::ByteCounts,
    flow,
    heap::{self, Heap},
    layout::Place,
    placement,
    requests::{Callee, Kind, Plan},
};
use crate::{
    c_abi::{SHAPES_ONLY, append_arguments},
    pointers::{address, bytes_at, pointer_at, trap_if},
    symbols::Names,
};
use polyhex_ir::{AttributeKey, prelude::*};
use std::{collections::HashMap, iter};

/// A linker that drops unused sections can then do without an allocator.
const HEAP_SECTION: &str = ".text.polyhex_heap";

pub fn scratch_size_name(function: &str) -> String {
    format!("{function}_scratch_size")
}

pub fn scratch_entry_name(function: &str) -> String {
    format!("{function}_with_scratch")
}

pub fn add<'c>(
    plan: &Plan<'c>,
    names: &mut Names,
    heap: &mut Heap<'c>,
    module: &Module<'c>,
) -> Result<Callee> {
    let function = plan.function;
    if module.options.scratch && function.signature().1.into_iter().any(TypeExt::is_unranked_memref)
    {
        return Err(function.location().error(
            "an unranked result has its descriptor on the heap, so it cannot do with scratch memory: give it a rank",
        ));
    }
    let mut claim = |wanted: String| {
        match names.fresh(&wanted) {
        name if name != wanted && function.is_public() => Err(function.location().error(format!(
            "scratch memory gives this function the entry @{wanted}, and that name is taken: rename one of them"
        ))),
        name => Ok(name),
    }
    };
    let arguments = function.body().arguments();
    let size_function = claim(scratch_size_name(function.symbol()))?;
    let callee = Callee {
        fixed_bytes: add_size_function(plan, &size_function, module)?,
        size_function,
        entry: claim(scratch_entry_name(function.symbol()))?,
        likely_bytes: plan.layout.likely_bytes,
        decisive: arguments.into_iter().map(|value| plan.slice.contains(value)).collect(),
    };
    add_plain_entry(plan, &callee, heap, module);
    take_scratch(plan, &callee.entry, module)?;
    Ok(callee)
}

/// Makes the function take one workspace from the heap, in place of its buffers.
pub fn allocate_once<'c>(plan: &Plan<'c>, heap: &mut Heap<'c>, module: &Module<'c>) -> Result<()> {
    let function = plan.function;
    let is_as_good = match &plan.requests[..] {
        [only] if matches!(only.kind, Kind::Buffer { .. }) => {
            only.op.block() == function.body()
                && only.op.operand_count() == 0
                && plan.layout.likely_bytes < heap::LEAST_KEPT
        }
        requests => requests.is_empty(),
    };
    if is_as_good {
        return Ok(());
    }
    let b = Builder::at_start(function.body(), function.location());
    let (needed, places) = measure(b, plan, &function.body().arguments(), module)?;
    let workspace = heap.take(b, needed, &plan.results);
    let arena = aligned_part(b, workspace.memory, needed, module);
    placement::apply(plan, arena, &places, module)?;
    for exit in function.children().filter(|op| op.is("func.return")) {
        workspace.release(Builder::before(exit));
    }
    Ok(())
}

/// The bytes that the function needs at any address, or `SIZE_MAX`; and the places in them.
fn measure<'c>(
    b: Builder<'c>,
    plan: &Plan<'c>,
    arguments: &[Value<'c>],
    module: &Module<'c>,
) -> Result<(Value<'c>, HashMap<Op<'c>, Place<'c>>)> {
    let (counts, mut places) = (ByteCounts { b, index_bits: module.index_bits }, HashMap::new());
    let first = flow::owner(b.index(0));
    let sizes = plan.slice.build(b, (plan.function, arguments), &plan.requests, module);
    let aligned = plan.layout.build(counts, (&plan.requests, &sizes), module, &mut places)?;
    let last = flow::owner(b.index(0));
    // The layers of a model have few different sizes.
    let built = iter::successors(first.next(), |op| op.next()).take_while(|&op| op != last);
    let merged = merge_equal(built.collect());
    let aligned = merged.get(aligned);
    for place in places.values_mut() {
        *place = Place { offset: merged.get(place.offset), bytes: merged.get(place.bytes) };
    }
    let (zero, padded) = (b.index(0), counts.sum(aligned, b.index(module.alignment as i64 - 1)));
    if counts.fixed(padded).is_some() {
        return Ok((if counts.fixed(aligned) == Some(0) { zero } else { padded }, places));
    }
    // As on the heap, half of the address space is the most.
    let total = b.select(b.cmpi(Predicate::Slt, padded, zero), counts.too_many(), padded);
    Ok((b.select(b.cmpi(Predicate::Eq, aligned, zero), zero, total), places))
}

/// Erases each of these `ops` of a measurement that repeats an earlier one. Its calls have no effects.
fn merge_equal(ops: Vec<Op<'_>>) -> Mapping<'_> {
    let (mut earlier, mut merged) = (HashMap::new(), Mapping::default());
    for op in ops.into_iter().filter(|op| op.region_count() == 0) {
        if op.is_effect_free() || op.is("func.call") {
            let (ctx, types) = (op.ctx(), op.result_types());
            let facts =
                [ctx.dictionary_attr(&op.attrs()), ctx.type_attr(ctx.function_type(&[], &types))];
            let first = *earlier
                .entry((op.name(), op.operands(), facts.map(AttributeKey::of)))
                .or_insert(op);
            if first != op {
                merged.insert_all(&op.results(), &first.results());
                op.replace(&first.results());
            }
        }
    }
    merged
}

/// Returns the size, if it is a constant.
fn add_size_function<'c>(plan: &Plan<'c>, name: &str, module: &Module<'c>) -> Result<Option<i64>> {
    let (function, ctx) = (plan.function, module.op.ctx());
    let inputs = function.signature().0;
    let size = Builder::before(function.op()).declare_function(name, &inputs, &[ctx.index_type()]);
    if function.is_public() {
        size.remove_attr("sym_visibility");
        let has_interface = function.has_attr("llvm.emit_c_interface");
        size.set_flag(if has_interface { "llvm.emit_c_interface" } else { SHAPES_ONLY });
    }
    let body = size.region(0).add_block(&inputs);
    let b = Builder::at_end(body, function.location());
    let bytes = measure(b, plan, &body.arguments(), module)?.0;
    b.func_return(&[bytes]);
    Ok(bytes.constant_int())
}

/// It has the function's name and signature, and takes all its memory from the heap at once.
fn add_plain_entry<'c>(plan: &Plan<'c>, callee: &Callee, heap: &mut Heap<'c>, module: &Module<'c>) {
    let (function, ctx) = (plan.function, module.op.ctx());
    let (inputs, results) = function.signature();
    let entry = Builder::before(function.op()).op_like(function.op()).build();
    let body = entry.region(0).add_block(&inputs);
    let (b, arguments) = (Builder::at_end(body, function.location()), body.arguments());
    let (mut size, mut workspace) = (b.index(0), None);
    if !plan.requests.is_empty() {
        if module.options.scratch {
            entry.set_attr("section", ctx.string_attr(HEAP_SECTION));
        }
        size = match callee.fixed_bytes {
            Some(bytes) => b.index(bytes),
            None => b.call(&callee.size_function, &arguments, &[ctx.index_type()]).result(0),
        };
        workspace = Some(heap.take(b, size, &plan.results));
    }
    let start = workspace.as_ref().map_or_else(|| b.index(0), |it| address(b, it.memory));
    let arguments = [arguments, vec![pointer_at(b, start, module.index_bits), size]].concat();
    let returned = b.call(&callee.entry, &arguments, &results).results();
    workspace.inspect(|workspace| workspace.release(b));
    b.func_return(&returned);
}

/// Renames the function, and gives it a pointer and a size as its last arguments.
fn take_scratch<'c>(plan: &Plan<'c>, name: &str, module: &Module<'c>) -> Result<()> {
    let (function, ctx) = (plan.function, module.op.ctx());
    let (body, arguments) = (function.body(), function.body().arguments());
    let pointer = (ctx.parse_type("!llvm.ptr"), vec![("llvm.noalias", ctx.unit_attr())]);
    let added = append_arguments(function, &[pointer, (ctx.index_type(), vec![])]);
    let (pointer, size) = (added[0], added[1]);
    function.set_attr("sym_name", ctx.string_attr(name));
    if module.options.scratch && !plan.results.is_empty() {
        function.set_attr("section", ctx.string_attr(HEAP_SECTION));
    }
    if plan.requests.is_empty() {
        return Ok(());
    }

    let b = Builder::at_start(body, function.location());
    let (needed, places) = measure(b, plan, &arguments, module)?;
    let (given, zero) = (bytes_at(b, pointer, size, module.index_bits), b.index(0));
    // A private function gets what its caller has measured.
    if super::is_exported(function) {
        let usable = b.select(b.cmpi(Predicate::Eq, address(b, given), zero), zero, size);
        let overflows = b.cmpi(Predicate::Slt, needed, zero);
        trap_if(b, b.ori(overflows, b.cmpi(Predicate::Ult, usable, needed)));
    }
    placement::apply(plan, aligned_part(b, given, needed, module), &places, module)
}

/// The first `needed` bytes of `memory`, without those before an aligned address.
fn aligned_part<'c>(
    b: Builder<'c>,
    memory: Value<'c>,
    needed: Value<'c>,
    module: &Module<'c>,
) -> Value<'c> {
    let zero = b.index(0);
    let padding = b.andi(b.subi(zero, address(b, memory)), b.index(module.alignment as i64 - 1));
    let rest = b.maxsi(b.subi(needed, padding), zero);
    b.op("memref.view").operands(&[memory, padding, rest]).value(memory.ty())
}
