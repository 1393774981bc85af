//! `--plan-scratch`: the heap buffers of a call lie in one workspace. Under the option `scratch` the
//! caller may supply that.
//!
//! ```text
//! func @f(%n) {                func @f_scratch_size(%n) -> index { max(%n, 2 * %n), aligned }
//!   %a = alloc(%n)             func @f_with_scratch(%n, %scratch, %size) {
//!   ...; dealloc %a      =>      trap if %size is too small
//!   %b = alloc(2 * %n)           %a = view %scratch[0]; ...; %b = view %scratch[0]; ...
//!   ...; dealloc %b            }
//! }                            func @f(%n) { one alloc; call @f_with_scratch; dealloc }
//! ```
//!
//! Each allocation, call and parallel loop that needs memory is a [request](requests). A [slice] of
//! the function computes their sizes from its arguments, and the [layout] lets those share room whose
//! [lifetimes](lifetime) do not meet. Afterwards only the plain entries allocate.
//!
//! Without the option nothing is refused: what cannot be planned stays on the heap. A public function
//! then gets no further entry, and takes its workspace from the [heap] itself.

mod byte_counts;
mod call_graph;
mod entries;
mod flow;
mod heap;
mod known;
mod layout;
mod lifetime;
mod placement;
mod requests;
mod results;
mod shapes;
mod slice;
mod typed_entry;

pub use entries::{scratch_entry_name, scratch_size_name};
pub use heap::DESTRUCTOR;
pub use results::PassResultsIn;
pub use typed_entry::TypedEntries;

use crate::symbols::{self, Names};
use heap::Heap;
use known::Known;
use polyhex_analysis::{
    Options, Ranges, TARGET_OPTIONS, attributes::TENSOR_RESULTS, bytes, options_of,
};
use polyhex_ir::prelude::*;
use requests::{Callee, Plan};
use std::collections::HashMap;

/// Threads must not share a cache line.
const LEAST_ALIGNMENT: u64 = 64;

pub struct PlanScratch;

/// What all functions of the module share.
struct Module<'c> {
    op: Op<'c>,
    options: Options,
    index_bits: u32,
    /// Of every buffer.
    alignment: u64,
    ranges: Ranges<'c>,
    /// The functions that need scratch memory and have been given it, by their former names.
    callees: HashMap<&'c str, Callee>,
}

impl<'c> Module<'c> {
    fn of(op: Op<'c>, given: &PassOptions) -> Result<Self> {
        let options = options_of(op, given)?;
        let index_bits = options.target.index_bits;
        let least = LEAST_ALIGNMENT.max(options.target.vector_bytes as u64);
        let allocations = op.descendants().into_iter().filter(|op| op.is("memref.alloc"));
        let alignment = allocations.map(|op| alignment(op, index_bits)).fold(least, u64::max);
        let (ranges, callees) = (Ranges::new(op, given)?, HashMap::new());
        Ok(Self { op, options, index_bits, alignment, ranges, callees })
    }
}

impl Pass for PlanScratch {
    const NAME: &str = "plan-scratch";
    const SUMMARY: &str = "Put the heap buffers of a call in one workspace, by their lifetimes";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        if !options.scratch && !pays(root, &options) {
            return Ok(());
        }
        let mut module = Module::of(root, given)?;
        let (functions, recursive) = call_graph::callees_first(root, options.scratch)?;
        if options.scratch {
            functions.iter().copied().for_each(shapes::state);
        }
        let (known, mut names) = (Known::of(&functions), Names::of(root));
        let mut heap = Heap::of(&module);
        // Each level of a recursion would hold a whole workspace.
        for function in functions.into_iter().filter(|it| !recursive.contains(&it.op())) {
            let name = function.symbol();
            let plan = Plan::of(function, &known, &module)?;
            if !options.scratch && (plan.requests.is_empty() || is_exported(function)) {
                entries::allocate_once(&plan, &mut heap, &module)?;
                continue;
            }
            let callee = entries::add(&plan, &mut names, &mut heap, &module)?;
            if !plan.requests.is_empty() {
                module.callees.insert(name, callee);
            }
        }
        erase_unused_entries(&module);
        Ok(())
    }
}

/// LLVM cannot tell the buffers of a workspace apart, which costs packets on a core that runs in
/// order. There it is worth that only for a graph of tensors, which has many buffers.
fn pays(module: Op, options: &Options) -> bool {
    let has_graph = || module.children().any(|op| op.has_attr(TENSOR_RESULTS));
    options.optimize && (options.target.is_out_of_order || has_graph())
}

fn is_exported(function: Function) -> bool {
    function.is_public()
        || function.has_attr("llvm.emit_c_interface")
        || function.has_attr("llvm.linkage")
}

fn erase_unused_entries(module: &Module) {
    let uses = symbols::function_uses(module.op);
    for entry in module.op.children().filter_map(Function::of) {
        let name = entry.symbol();
        if module.callees.contains_key(name) && !is_exported(entry) && !uses.contains_key(name) {
            entry.erase();
        }
    }
}

fn alignment(alloc: Op, index_bits: u32) -> u64 {
    let declared = alloc.int_attr("alignment").unwrap_or(1) as u64;
    declared.max(bytes::of_element(alloc.result(0).ty().element(), index_bits)).next_power_of_two()
}
