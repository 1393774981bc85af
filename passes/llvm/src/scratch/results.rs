//! `--pass-results-in`: the caller allocates the buffers in which a function computes its tensors.
//!
//! ```text
//! func @f(%x) -> memref<?xf32> {         func @f.body(%x, %r) { ... }
//!   %r = alloc(%n); ...; return %r   =>  func @f(%x) { %r = alloc(%n); call @f.body(%x, %r); return %r }
//! }                                      func @f_into(%x, %r, ...) { call @f.body(%x, %r) }
//! ```
//!
//! Calls in the module allocate as `@f` does, so `--plan-scratch` can place what a private function
//! gives. A public one also gets a [typed entry](super::typed_entry). A result whose size depends on
//! data is still allocated where it is computed.

use super::{
    Module, alignment, is_exported,
    known::Known,
    shapes::{self, reshaped},
    slice::Slice,
    typed_entry::TypedEntries,
};
use crate::{
    c_abi::{append_arguments, attribute_lists, dynamic_dimensions},
    symbols::{self, Names},
};
use itertools::Itertools;
use polyhex_analysis::{
    TARGET_OPTIONS,
    attributes::{NEW_BUFFER, TENSOR_RESULTS, UPDATED_ARGUMENT},
};
use polyhex_ir::{deeper, prelude::*};
use std::collections::HashMap;

/// On a `memref.alloc`: it holds a tensor that a call gives.
pub const RESULT: &str = "polyhex.result";

pub struct PassResultsIn;

impl Pass for PassResultsIn {
    const NAME: &str = "pass-results-in";
    const SUMMARY: &str = "Let callers supply the buffers of tensor results, also from C";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let marked = root.children().filter(|op| op.has_attr(TENSOR_RESULTS));
        let functions = marked.filter_map(Function::of).collect_vec();
        if functions.is_empty() {
            return Ok(());
        }
        let mut splitter = Splitter {
            module: Module::of(root, given)?,
            names: Names::of(root),
            entries: TypedEntries::of(root),
            uses: symbols::function_uses(root),
            waiting: functions.iter().map(|&function| (function.symbol(), function)).collect(),
        };
        functions.iter().for_each(|function| splitter.visit(function.symbol()));
        Ok(())
    }
}

struct Splitter<'c> {
    module: Module<'c>,
    names: Names,
    entries: TypedEntries<'c>,
    uses: indexmap::IndexMap<&'c str, Vec<Op<'c>>>,
    waiting: HashMap<&'c str, Function<'c>>,
}

/// The function that does the work, with the buffers of some results as its last arguments.
pub struct Body<'c> {
    pub function: Function<'c>,
    /// Each result's type, and its kind in [`TENSOR_RESULTS`].
    pub results: Vec<(Type<'c>, i64)>,
    pub passed: Vec<Passed<'c>>,
    /// The numbers of the results that it still returns.
    returned: Vec<usize>,
    sizes: Slice<'c>,
}

/// A result that is passed in.
pub struct Passed<'c> {
    pub number: usize,
    pub of: Type<'c>,
    /// That of the buffer for which the code was made.
    pub alignment: u64,
    /// Its dynamic sizes, as the body computes them.
    sizes: Vec<Value<'c>>,
}

impl<'c> Splitter<'c> {
    /// Callees come first, so that what they give is an allocation here.
    fn visit(&mut self, name: &str) {
        let Some(function) = self.waiting.remove(name) else { return };
        let calls = function.descendants().into_iter().filter(|op| op.is("func.call"));
        for callee in calls.filter_map(|call| call.str_attr("callee")) {
            deeper(|| self.visit(callee));
        }
        let typed_entry = self.entries.name(function).map(|name| self.names.fresh(&name));
        let users = self.uses.swap_remove(name).unwrap_or_default();
        let (calls, others): (Vec<_>, Vec<_>) =
            users.into_iter().partition(|it| it.is("func.call"));
        let is_needed = is_exported(function) || !others.is_empty();
        let inputs = function.signature().0;
        let body = self.split(function, is_needed, &calls);
        if body.returned.len() < body.results.len() {
            for call in calls {
                call.replace(&body.call_allocating(
                    Builder::before(call),
                    &call.operands(),
                    &self.module,
                ));
            }
        }
        if body.function != function {
            let entry = function.region(0).add_block(&inputs);
            let b = Builder::at_end(entry, function.location());
            b.func_return(&body.call_allocating(b, &entry.arguments(), &self.module));
        }
        if let Some(name) = typed_entry {
            super::typed_entry::add(function, &name, &body, &self.module);
        }
    }

    /// If `function` itself `is_needed`, its code may move to a new one.
    fn split(&mut self, function: Function<'c>, is_needed: bool, calls: &[Op<'c>]) -> Body<'c> {
        let kinds = function.ints_attr(TENSOR_RESULTS).unwrap_or_default();
        let results = function.signature().1.into_iter().zip(kinds).collect_vec();
        let returned = (0..results.len()).collect_vec();
        let (passed, sizes) = Default::default();
        let mut body = Body { function, results, passed, returned, sizes };
        let exit = function.region(0).only_block().and_then(Block::terminator);
        let Some(exit) = exit.filter(|exit| exit.is("func.return")) else { return body };

        body.passed = self.passable(function, exit, &body.results);
        if is_needed && body.passed.is_empty() {
            return body;
        }
        let is_unused = |number: usize| {
            !is_needed
                && body.results[number].1 == UPDATED_ARGUMENT
                && calls.iter().all(|call| !call.result(number).is_used())
        };
        body.returned.retain(|&at| !is_unused(at) && body.passed.iter().all(|it| it.number != at));
        if is_needed {
            let name = self.names.fresh(&format!("{}.body", function.symbol()));
            body.function = move_code(function, &name);
        }
        body.take_buffers(exit);
        let sizes = body.passed.iter().flat_map(|passed| passed.sizes.clone());
        body.sizes = Slice::default().with(sizes.collect());
        body
    }

    /// The results whose sizes follow from the arguments' scalars and shapes.
    fn passable(
        &self,
        function: Function<'c>,
        exit: Op<'c>,
        results: &[(Type<'c>, i64)],
    ) -> Vec<Passed<'c>> {
        // One that loops or branches hand on costs a copy, which only scratch memory is worth.
        let may_copy = self.module.options.scratch;
        if may_copy {
            shapes::state(function);
        }
        let mut passed = Vec::new();
        for (number, &(of, kind)) in results.iter().enumerate() {
            let (buffer, b) = (exit.operand(number), Builder::before(exit));
            let alloc = allocation(buffer);
            if kind == NEW_BUFFER && of.is_memref() && (alloc.is_some() || may_copy) {
                let sizes = dynamic_dimensions(of).into_iter().map(|at| b.dim(buffer, at));
                let alignment = alloc.map_or(1, |it| alignment(it, self.module.index_bits));
                passed.push(Passed { number, of, alignment, sizes: sizes.collect() });
            }
        }
        if passed.iter().any(|result| !result.sizes.is_empty()) {
            let known = Known::of(&[function]);
            passed.retain(|result| result.sizes.iter().all(|&size| known.contains(size)));
        }
        passed
    }
}

/// The allocation of which a tensor's buffer is all, perhaps in another shape.
fn allocation(buffer: Value<'_>) -> Option<Op<'_>> {
    const RESHAPES: [&str; 5] =
        ["cast", "expand_shape", "collapse_shape", "reinterpret_cast", "assume_alignment"];
    let is_reshape =
        |op: &Op| op.name().strip_prefix("memref.").is_some_and(|name| RESHAPES.contains(&name));
    let mut source = buffer;
    while let Some(reshape) = source.definer().filter(is_reshape) {
        source = reshape.operand(0);
    }
    let count = |it: Value| Some(it.ty().static_shape()?.into_iter().fold(1, i64::wrapping_mul));
    let is_whole = |_: &Op| count(source).zip(count(buffer)).is_none_or(|(all, part)| all == part);
    source.defined_by("memref.alloc").filter(|_| buffer.ty().is_memref()).filter(is_whole)
}

/// Moves the code of `function` to a new private one.
fn move_code<'c>(function: Function<'c>, name: &str) -> Function<'c> {
    let ctx = function.ctx();
    let new = Builder::after(function.op()).op_like(function.op());
    let new = new.attr("sym_name", ctx.string_attr(name));
    let new = new.attr("sym_visibility", ctx.string_attr("private")).build();
    ["llvm.emit_c_interface", "llvm.linkage"].into_iter().for_each(|name| new.remove_attr(name));
    new.region(0).take_blocks(function.region(0));
    Function::of(new).expect("it is made like a function")
}

impl<'c> Body<'c> {
    fn take_buffers(&self, exit: Op<'c>) {
        let (function, ctx) = (self.function, exit.ctx());
        let noalias = vec![("llvm.noalias", ctx.unit_attr())];
        let added = self.passed.iter().map(|passed| (passed.of, noalias.clone())).collect_vec();
        for (passed, buffer) in self.passed.iter().zip(append_arguments(function, &added)) {
            let result = exit.operand(passed.number);
            if let Some(alloc) = allocation(result) {
                let (b, of) = (Builder::before(alloc), alloc.result(0).ty());
                alloc.replace(&[reshaped(b, buffer, of, &alloc.operands())]);
            } else {
                let b = Builder::before(exit);
                b.op("memref.copy").operands(&[result, buffer]).build();
                b.dealloc(result);
            }
        }
        let attrs = attribute_lists(function, "res_attrs", self.results.len());
        let attrs = self.returned.iter().map(|&at| ctx.dictionary_attr(&attrs[at])).collect_vec();
        function.set_attr("res_attrs", ctx.array_attr(&attrs));
        exit.set_operands(&self.returned.iter().map(|&at| exit.operand(at)).collect_vec());
        let signature = ctx.function_type(&function.signature().0, &self.returned_types());
        function.set_attr("function_type", ctx.type_attr(signature));
        let kinds = self.returned.iter().map(|&at| self.results[at].1).collect_vec();
        function.set_attr(TENSOR_RESULTS, ctx.dense_i64_attr(&kinds));
    }

    fn returned_types(&self) -> Vec<Type<'c>> {
        self.returned.iter().map(|&at| self.results[at].0).collect()
    }

    /// The dynamic sizes of each buffer that a call with these `arguments` must pass.
    pub fn sizes(
        &self,
        b: Builder<'c>,
        arguments: &[Value<'c>],
        module: &Module<'c>,
    ) -> Vec<Vec<Value<'c>>> {
        let copies = self.sizes.evaluate(b, (self.function, arguments), module);
        self.passed.iter().map(|passed| copies.get_all(&passed.sizes)).collect()
    }

    /// Calls it, and returns all results.
    pub fn call(
        &self,
        b: Builder<'c>,
        arguments: &[Value<'c>],
        buffers: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        let operands = [arguments, buffers].concat();
        let call = b.call(self.function.symbol(), &operands, &self.returned_types());
        let mut results: HashMap<_, _> =
            self.returned.iter().copied().zip(call.results()).collect();
        results.extend(self.passed.iter().map(|passed| passed.number).zip(buffers.iter().copied()));
        let result = |(at, &(of, _))| results.remove(&at).unwrap_or_else(|| b.poison(of));
        self.results.iter().enumerate().map(result).collect()
    }

    /// Like [`Body::call`], with new buffers.
    pub fn call_allocating(
        &self,
        b: Builder<'c>,
        arguments: &[Value<'c>],
        module: &Module<'c>,
    ) -> Vec<Value<'c>> {
        let allocate = |(passed, sizes): (&Passed<'c>, Vec<_>)| {
            let alignment = passed.alignment.max(module.alignment);
            let buffer = b.alloc(passed.of, &sizes, Some(alignment as u32));
            buffer.definer().inspect(|alloc| alloc.set_flag(RESULT));
            buffer
        };
        let sized = self.passed.iter().zip(self.sizes(b, arguments, module));
        self.call(b, arguments, &sized.map(allocate).collect_vec())
    }
}
