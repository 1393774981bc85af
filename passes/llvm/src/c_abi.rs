//! `--export-c-abi`: gives public functions and external declarations a plain C signature.
//!
//! ```text
//! @f(memref<?x4xf32>, i8)   becomes   @f(!llvm.ptr, index, i8)
//! ```
//!
//! Uses inside the module go through a private adapter with the old signature, so calls and
//! function values need no rewriting.

use crate::symbols;
use polyhex_analysis::{TARGET_OPTIONS, attributes::TASK, options_of};
use polyhex_ir::{ShapedExt, prelude::*};
use std::{collections::HashMap, iter};

/// On a public function that touches none of its buffers: C passes their sizes, and no pointers.
pub const SHAPES_ONLY: &str = "polyhex.shapes_only";

pub struct ExportCAbi;

impl Pass for ExportCAbi {
    const NAME: &str = "export-c-abi";
    const SUMMARY: &str =
        "Pass the memrefs of public and external functions as a pointer and dynamic sizes";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(module: Op, given: &PassOptions) -> Result<()> {
        if !module.is("builtin.module") {
            return Err(module.error("is not a module, which export-c-abi runs on"));
        }
        let word = module.ctx().int_type(options_of(module, given)?.target.index_bits);
        let mut names = symbols::Names::of(module);
        let uses = symbols::function_uses(module);
        let mut adapters = HashMap::new();
        for function in module.children().filter_map(Function::of) {
            if !function.is_public() && !function.is_declaration() {
                hide(function);
                // Descriptors would lose `llvm.noalias` and `llvm.align`.
                let is_noalias = |at| function.argument_attr(at, "llvm.noalias").is_some();
                if !function.has_attr(TASK) && !(0..function.signature().0.len()).any(is_noalias) {
                    continue;
                }
            }
            extend_narrow_scalars(function);
            let (inputs, results) = function.signature();
            if !has_c_signature(function) || !inputs.iter().any(|input| input.is_memref()) {
                continue;
            }
            flatten_signature(function, word);
            if uses.contains_key(function.symbol()) {
                let name = names.fresh(&format!("{}.adapter", function.symbol()));
                build_adapter(function, &name, (&inputs, &results), word);
                adapters.insert(function.symbol(), name);
            }
        }
        for (symbol, users) in uses {
            if let Some(adapter) = adapters.get(symbol) {
                users.into_iter().for_each(|user| symbols::redirect(user, adapter));
            }
        }
        Ok(())
    }
}

/// Whether the function, once it is public or external, is called as C would call it rather than
/// with MLIR's descriptors. A tensor counts as the memref that it becomes.
pub fn has_c_signature(function: Function) -> bool {
    let results = function.signature().1;
    !function.has_attr("llvm.emit_c_interface")
        && takes_plain_buffers(function)
        && results.len() <= 1
        && !results.iter().any(is_buffer)
}

/// Whether a pointer and sizes say all about each of its buffers.
pub fn takes_plain_buffers(function: Function) -> bool {
    let is_plain = |of: &Type| match of.is_tensor() {
        true => !of.is_unranked(),
        false => of.has_identity_layout() && of.memory_space().is_none(),
    };
    function.signature().0.iter().filter(|of| is_buffer(of)).all(is_plain)
}

fn is_buffer(of: &Type) -> bool {
    of.is_memref() || of.is_unranked_memref() || of.is_tensor()
}

/// Gives a function further arguments, each with its attributes.
pub fn append_arguments<'c>(
    function: Function<'c>,
    added: &[(Type<'c>, Vec<(&'c str, Attribute<'c>)>)],
) -> Vec<Value<'c>> {
    let (ctx, (mut inputs, results)) = (function.ctx(), function.signature());
    let mut attrs = attribute_lists(function, "arg_attrs", inputs.len());
    attrs.extend(added.iter().map(|(_, own)| own.clone()));
    let attrs: Vec<_> = attrs.iter().map(|own| ctx.dictionary_attr(own)).collect();
    function.set_attr("arg_attrs", ctx.array_attr(&attrs));
    inputs.extend(added.iter().map(|&(of, _)| of));
    function.set_attr("function_type", ctx.type_attr(ctx.function_type(&inputs, &results)));
    added.iter().map(|&(of, _)| function.body().add_argument(of, function.location())).collect()
}

/// Keeps a private function's name out of the object.
fn hide(function: Function) {
    if !function.has_attr("llvm.linkage") && !function.has_attr("llvm.emit_c_interface") {
        function.set_attr("llvm.linkage", function.ctx().parse_attr("#llvm.linkage<internal>"));
    }
}

/// Extends the narrow integers that we hand to C. Of those that we get, nothing is assumed.
fn extend_narrow_scalars(function: Function) {
    let ctx = function.ctx();
    let (inputs, results) = function.signature();
    let (list, types) =
        if function.is_declaration() { ("arg_attrs", inputs) } else { ("res_attrs", results) };
    if list == "res_attrs" && types.len() != 1 {
        return;
    }
    let extended =
        iter::zip(attribute_lists(function, list, types.len()), types).map(|(mut attrs, of)| {
            let chosen =
                attrs.iter().any(|(name, _)| matches!(*name, "llvm.signext" | "llvm.zeroext"));
            if let Some(bits @ ..32) = of.bits().filter(|_| of.is_int() && !chosen) {
                let name =
                    if bits == 1 || of.is_unsigned() { "llvm.zeroext" } else { "llvm.signext" };
                attrs.push((name, ctx.unit_attr()));
            }
            ctx.dictionary_attr(&attrs)
        });
    function.set_attr(list, ctx.array_attr(&extended.collect::<Vec<_>>()));
}

pub fn attribute_lists<'c>(
    function: Function<'c>,
    name: &str,
    count: usize,
) -> Vec<Vec<(&'c str, Attribute<'c>)>> {
    match function.attr(name).and_then(AttributeExt::as_list) {
        Some(lists) => {
            lists.into_iter().map(|list| list.as_dictionary().unwrap_or_default()).collect()
        }
        None => vec![Vec::new(); count],
    }
}

pub fn dynamic_dimensions(memref: Type) -> Vec<usize> {
    memref
        .shape()
        .iter()
        .enumerate()
        .filter(|(_, size)| size.is_none())
        .map(|(dimension, _)| dimension)
        .collect()
}

fn flatten_signature<'c>(function: Function<'c>, word: Type<'c>) {
    let ctx = function.ctx();
    let (inputs, results) = function.signature();
    let (pointer, has_pointers) = (ctx.parse_type("!llvm.ptr"), !function.has_attr(SHAPES_ONLY));
    let (mut types, mut attrs) = (Vec::new(), Vec::new());
    for (&of, own) in iter::zip(&inputs, attribute_lists(function, "arg_attrs", inputs.len())) {
        let sizes = if of.is_memref() { dynamic_dimensions(of).len() } else { 0 };
        if has_pointers || !of.is_memref() {
            types.push(if of.is_memref() { pointer } else { of });
            attrs.push(ctx.dictionary_attr(&own));
        }
        types.extend(iter::repeat_n(word, sizes));
        attrs.extend(iter::repeat_n(ctx.dictionary_attr(&[]), sizes));
    }
    function.set_attr("function_type", ctx.type_attr(ctx.function_type(&types, &results)));
    function.set_attr("arg_attrs", ctx.array_attr(&attrs));
    let Some(old) = function.region(0).first() else { return };
    let entry = function.region(0).add_block(&types);
    entry.move_before(old);
    let b = Builder::at_end(entry, function.location());
    let mut flat = entry.arguments().into_iter();
    for argument in old.arguments() {
        let of = argument.ty();
        let first = match has_pointers || !of.is_memref() {
            true => flat.next().expect("one value or more for each argument"),
            false => b.op("llvm.mlir.zero").value(pointer),
        };
        argument.replace_uses(if of.is_memref() {
            assemble(b, of, first, &mut flat, word)
        } else {
            first
        });
    }
    old.ops().for_each(|op| b.adopt(op));
    old.erase();
}

/// The memref at `pointer`. It takes its dynamic sizes from `rest`.
pub fn assemble<'c>(
    b: Builder<'c>,
    memref: Type<'c>,
    pointer: Value<'c>,
    rest: &mut impl Iterator<Item = Value<'c>>,
    word: Type<'c>,
) -> Value<'c> {
    let sizes: Vec<_> = memref
        .shape()
        .into_iter()
        .filter_map(|size| size.map(|size| b.int(word, size)).or_else(|| rest.next()))
        .collect();
    let mut fields = vec![(vec![0], pointer), (vec![1], pointer), (vec![2], b.int(word, 0))];
    let mut stride = b.int(word, 1);
    for (dimension, &size) in sizes.iter().enumerate().rev() {
        fields.extend([(vec![3, dimension as i64], size), (vec![4, dimension as i64], stride)]);
        stride = b.muli(stride, size);
    }
    let of = memref.descriptor(word);
    let descriptor = fields.into_iter().fold(
        b.op("llvm.mlir.poison").value(of),
        |descriptor, (position, field)| {
            b.op("llvm.insertvalue")
                .operands(&[descriptor, field])
                .attr("position", b.ctx().dense_i64_attr(&position))
                .value(of)
        },
    );
    b.cast("builtin.unrealized_conversion_cast", descriptor, memref)
}

fn build_adapter<'c>(
    callee: Function<'c>,
    name: &str,
    (inputs, results): (&[Type<'c>], &[Type<'c>]),
    word: Type<'c>,
) {
    let ctx = callee.ctx();
    let adapter = Builder::after(callee.op()).declare_function(name, inputs, results);
    hide(adapter);
    if !callee.is_public() && !callee.is_declaration() && !callee.has_attr(TASK) {
        // LLVM would move the callee into it, and a profile would show this name.
        adapter.set_attr("passthrough", ctx.parse_attr(r#"["alwaysinline"]"#));
    }
    let entry = adapter.region(0).add_block(inputs);
    let b = Builder::at_end(entry, callee.location());
    let flatten = |argument: Value<'c>| {
        let of = argument.ty();
        if !of.is_memref() {
            return vec![argument];
        }
        let descriptor =
            b.cast("builtin.unrealized_conversion_cast", argument, of.descriptor(word));
        let field = |position: &[i64], of| b.field(descriptor, position, of);
        let pointer = field(&[1], ctx.parse_type("!llvm.ptr"));
        (!callee.has_attr(SHAPES_ONLY))
            .then_some(pointer)
            .into_iter()
            .chain(
                dynamic_dimensions(of)
                    .into_iter()
                    .map(|dimension| field(&[3, dimension as i64], word)),
            )
            .collect()
    };
    let arguments: Vec<_> = entry.arguments().into_iter().flat_map(flatten).collect();
    b.func_return(&b.call(callee.symbol(), &arguments, results).results());
}
