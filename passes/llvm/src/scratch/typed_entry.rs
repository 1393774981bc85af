//! The entry of a public function that writes its tensor results into the caller's buffers.
//!
//! ```text
//! func @f_into(%x, %r) {
//!   if %r overlaps no argument, and is aligned as the code needs { call @f.body(%x, %r) }
//!   else { %t = alloc; call @f.body(%x, %t); copy %t to %r; dealloc %t }
//! }
//! ```
//!
//! A result with a dynamic size has two parameters: a flat buffer of some capacity, and one that gets
//! its sizes. The entry then returns whether all results fit.

use super::{Module, byte_counts::ByteCounts, flow, lifetime, results::Body, shapes::reshaped};
use crate::{
    c_abi::{append_arguments, dynamic_dimensions, takes_plain_buffers},
    library_names::kept_names,
    pointers::address,
};
use itertools::Itertools;
use polyhex_analysis::attributes::{NEW_BUFFER, TENSOR_RESULTS, UPDATED_ARGUMENT};
use polyhex_ir::{ShapedExt, prelude::*};
use std::collections::HashSet;

/// Names the typed entries of a module, in the same way before and after bufferization.
pub struct TypedEntries<'c> {
    taken: HashSet<&'c str>,
}

impl<'c> TypedEntries<'c> {
    pub fn of(module: Op<'c>) -> Self {
        Self { taken: kept_names(module) }
    }

    /// `None` if the function gets no such entry.
    pub fn name(&self, function: Function) -> Option<String> {
        let results = function.signature().1;
        let kinds = function.ints_attr(TENSOR_RESULTS).unwrap_or_default();
        let is_tensor =
            |at: usize| results[at].is_tensor() || kinds.get(at).is_some_and(|&it| it != 0);
        let has_pointer = |(at, of): (usize, &Type)| match is_tensor(at) {
            true => !of.is_unranked(),
            false => of.is_int_or_index() || of.is_float(),
        };
        let has_entry = function.is_public()
            && takes_plain_buffers(function)
            && (0..results.len()).any(is_tensor)
            && results.iter().enumerate().all(has_pointer);
        let mut name = format!("{}_into", function.symbol());
        while self.taken.contains(name.as_str()) {
            name.push('_');
        }
        has_entry.then_some(name)
    }
}

/// The parameters for one result.
#[derive(Clone, Copy)]
struct Destination<'c> {
    buffer: Value<'c>,
    /// Where its sizes go, if one is dynamic.
    sizes: Option<Value<'c>>,
}

struct Entry<'a, 'c> {
    body: &'a Body<'c>,
    module: &'a Module<'c>,
    destinations: Vec<Destination<'c>>,
}

pub fn add<'c>(function: Function<'c>, name: &str, body: &Body<'c>, module: &Module<'c>) {
    let (ctx, inputs) = (function.ctx(), function.signature().0);
    let is_dynamic = |of: Type| of.is_memref() && of.static_shape().is_none();
    let may_not_fit = body.results.iter().any(|&(of, _)| is_dynamic(of));
    let status = Vec::from_iter(may_not_fit.then(|| ctx.int_type(1)));
    let entry = Builder::after(body.function.op()).declare_function(name, &inputs, &status);
    entry.remove_attr("sym_visibility");
    let block = entry.region(0).add_block(&inputs);
    let (b, arguments) = (Builder::at_end(block, function.location()), block.arguments());
    let parameter = |of| append_arguments(entry, &[(of, vec![])])[0];
    let destination = |&(of, _): &(Type<'c>, i64)| match is_dynamic(of) {
        true => Destination {
            buffer: parameter(of.element().memref_of(&[None])),
            sizes: Some(parameter(ctx.index_type().memref_of(&[Some(of.rank() as i64)]))),
        },
        false => {
            let of = if of.is_memref() { of } else { of.memref_of(&[]) };
            Destination { buffer: parameter(of), sizes: None }
        }
    };
    let destinations = body.results.iter().map(destination).collect();
    let fits = Entry { body, module, destinations }.build(b, &arguments);
    b.func_return(&Vec::from_iter(may_not_fit.then_some(fits)));
}

impl<'c> Entry<'_, 'c> {
    /// Returns whether all results fit.
    fn build(&self, b: Builder<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let (body, bit) = (self.body, b.ctx().int_type(1));
        let through_copies =
            |b| self.deliver(b, &body.call_allocating(b, arguments, self.module), &[]);
        if body.passed.is_empty() {
            return through_copies(b);
        }
        let (mut buffers, mut fits) = (Vec::new(), b.bool(true));
        for (passed, sizes) in body.passed.iter().zip(body.sizes(b, arguments, self.module)) {
            let destination = self.destinations[passed.number];
            let buffer = reshaped(b, destination.buffer, passed.of, &sizes);
            fits = b.andi(fits, self.report_sizes(b, buffer, destination));
            buffers.push(buffer);
        }
        let is_apart = self.are_apart(b, &buffers, arguments);
        let is_direct = b.andi(fits, b.andi(is_apart, self.are_aligned(b, &buffers)));
        // Only the work tells the sizes of a result that is not passed in.
        let in_place = body.passed.iter().map(|passed| passed.number).collect_vec();
        let mut dynamic = self.destinations.iter().positions(|it| it.sizes.is_some());
        let runs = b.ori(fits, b.bool(dynamic.any(|number| !in_place.contains(&number))));
        let run = |b: Builder<'c>, is_direct| match is_direct {
            true => vec![self.deliver(b, &body.call(b, arguments, &buffers), &in_place)],
            false => vec![through_copies(b)],
        };
        let done = b.if_else(runs, &[bit], |b, runs| match runs {
            true => b.if_else(is_direct, &[bit], run).results(),
            false => vec![b.bool(false)],
        });
        done.result(0)
    }

    /// Copies the `results` that are not `in_place` to the caller, if all fit. Returns whether they do.
    fn deliver(&self, b: Builder<'c>, results: &[Value<'c>], in_place: &[usize]) -> Value<'c> {
        // Another copy may overwrite an argument, so its update goes first.
        let rest = (0..results.len()).filter(|number| !in_place.contains(number));
        let rest =
            rest.sorted_by_key(|&at| self.body.results[at].1 != UPDATED_ARGUMENT).collect_vec();
        let fit = rest.iter().map(|&at| self.report_sizes(b, results[at], self.destinations[at]));
        let fits = fit.fold(b.bool(true), |all, one| b.andi(all, one));
        b.if_then(fits, |b| {
            for (result, to) in rest.iter().map(|&at| (results[at], self.destinations[at].buffer)) {
                if !result.ty().is_memref() {
                    b.store(result, to, &[]);
                    continue;
                }
                // The caller may give an updated argument as its own result.
                let to = reshaped(b, to, result.ty(), &dynamic_sizes(b, result));
                b.if_then(b.cmpi(Predicate::Ne, address(b, result), address(b, to)), |b| {
                    b.op("memref.copy").operands(&[result, to]).build();
                });
            }
        });
        for at in rest.into_iter().filter(|&at| self.body.results[at].1 == NEW_BUFFER) {
            b.dealloc(results[at]);
        }
        fits
    }

    /// Returns whether the destination has room for the result.
    fn report_sizes(&self, b: Builder<'c>, result: Value<'c>, to: Destination<'c>) -> Value<'c> {
        let Some(reported) = to.sizes else { return b.bool(true) };
        let (counts, mut elements) = (self.counts(b), b.index(1));
        for dimension in 0..result.ty().rank() {
            let size = b.dim(result, dimension);
            b.store(size, reported, &[b.index(dimension as i64)]);
            elements = counts.product(elements, size);
        }
        b.cmpi(Predicate::Ule, elements, b.maxsi(b.dim(to.buffer, 0), b.index(0)))
    }

    /// Whether none of the `buffers` overlaps an argument. A model has many of both, so loops ask.
    fn are_apart(
        &self,
        b: Builder<'c>,
        buffers: &[Value<'c>],
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let (index, zero, one) = (b.ctx().index_type(), b.index(0), b.index(1));
        let all = buffers.iter().chain(arguments).filter(|it| it.ty().is_memref()).collect_vec();
        let table = b.alloca(index.memref_of(&[Some(all.len() as i64), Some(2)]), &[], None);
        for (row, &&memref) in (0..).zip(&all) {
            let start = address(b, memref);
            let bytes = self.counts(b).of_buffer(memref.ty(), &dynamic_sizes(b, memref));
            b.store(start, table, &[b.index(row), zero]);
            b.store(b.addi(start, bytes), table, &[b.index(row), one]);
        }
        let is_below = |b: Builder<'c>, lower, upper| {
            let (end, start) =
                (b.load(index, table, &[lower, one]), b.load(index, table, &[upper, zero]));
            b.cmpi(Predicate::Ule, end, start)
        };
        let (middle, end) = (b.index(buffers.len() as i64), b.index(all.len() as i64));
        let tested = b.for_loop(zero, middle, one, &[b.bool(true)], |b, buffer, so_far| {
            let tested = b.for_loop(middle, end, one, so_far, |b, argument, so_far| {
                let is_apart = b.ori(is_below(b, buffer, argument), is_below(b, argument, buffer));
                vec![b.andi(so_far[0], is_apart)]
            });
            tested.results()
        });
        tested.result(0)
    }

    /// Where unaligned access is cheap, the body is made to take any buffer.
    fn are_aligned(&self, b: Builder<'c>, buffers: &[Value<'c>]) -> Value<'c> {
        let function = self.body.function;
        let parameters = function.body().arguments();
        let parameters = &parameters[parameters.len() - buffers.len()..];
        let mut low_bits = b.index(0);
        for (passed, &buffer, &parameter) in
            itertools::izip!(&self.body.passed, buffers, parameters)
        {
            let is_cheap = self.module.options.target.has_cheap_unaligned_access();
            match lifetime::aliases(parameter, function.op()).filter(|_| is_cheap) {
                Some(aliases) => aliases.into_iter().for_each(forget_alignment),
                None => {
                    let mask = b.index(passed.alignment as i64 - 1);
                    low_bits = b.ori(low_bits, b.andi(address(b, buffer), mask));
                }
            }
        }
        b.cmpi(Predicate::Eq, low_bits, b.index(0))
    }

    fn counts(&self, b: Builder<'c>) -> ByteCounts<'c> {
        ByteCounts { b, index_bits: self.module.index_bits }
    }
}

fn dynamic_sizes<'c>(b: Builder<'c>, memref: Value<'c>) -> Vec<Value<'c>> {
    dynamic_dimensions(memref.ty()).into_iter().map(|at| b.dim(memref, at)).collect()
}

/// Takes back what the accesses of a memref, and its function, state of its alignment.
fn forget_alignment(memref: Value) {
    let ctx = memref.ctx();
    for user in memref.users() {
        match user.name() {
            "memref.assume_alignment" => user.set_attr("alignment", ctx.i32_attr(1)),
            _ => user.remove_attr("alignment"),
        }
    }
    if let Some(function) = Function::of(flow::owner(memref))
        && memref.block() == function.body()
        && let Some(mut lists) = function.attr("arg_attrs").and_then(AttributeExt::as_list)
    {
        let mut own = lists[memref.number()].as_dictionary().unwrap_or_default();
        own.retain(|&(name, _)| name != "llvm.align");
        lists[memref.number()] = ctx.dictionary_attr(&own);
        function.set_attr("arg_attrs", ctx.array_attr(&lists));
    }
}
