//! `--bufferize-tensors`: gives each tensor a buffer, and frees that after its last use.
//!
//! ```text
//! %u = tensor.insert %x into %t[%i]   becomes   memref.store %x, %t[%i]       if %t is used no more
//!                                          or   %u = copy of %t; store there  otherwise
//! ```
//!
//! One walk in program order counts the live tensors in each buffer. Its invariant: a buffer is
//! written only if this code has the right to, and no tensor in it is read again. Anything else
//! makes a copy. Who frees a buffer is always known at compile time, and the source's own memrefs
//! are never freed or replaced.

mod boundary;
mod calls;
mod cfg;
mod chains;
mod constants;
mod control;
mod liveness;
mod memory;
mod ops;
mod storage;
mod views;

pub use memory::{allocate, clone_memref};

use crate::globals::{is_plain_global, lower_global};
use chains::Chains;
use constants::Constants;
use liveness::Liveness;
pub use memory::allocate_like;
use polyhex_ir::{ShapedExt, prelude::*};
use std::collections::HashMap;
use storage::{Buffer, Scope, Storage, StorageId, Tensor};

pub struct BufferizeTensors;

impl Pass for BufferizeTensors {
    const NAME: &str = "bufferize-tensors";
    const SUMMARY: &str = "Give each tensor a buffer, update it in place where nothing reads the old value, and free it after its last use";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        if let Some(op) = root.descendants().into_iter().find(crate::affine::yields_tensor) {
            return Err(op.error("yields a tensor: run --lower-affine-on-tensors first"));
        }
        root.children().filter(|&op| is_plain_global(op)).for_each(lower_global);
        let functions: Vec<_> = root.children().filter_map(Function::of).collect();
        let has_tensors = |function: &Function| {
            let inner = function.descendants().into_iter().flat_map(Op::result_types);
            function.signature().0.into_iter().chain(inner).any(TypeExt::is_tensor)
        };
        let with_tensors: Vec<_> = functions.iter().copied().filter(has_tensors).collect();
        with_tensors.iter().for_each(|function| cfg::prepare(function.op()));
        let chains = Chains::of(root, &functions);
        let surprises_callers = |&&it: &&Function<'_>| {
            chains.is_indirect(it) && !chains.convention(it).writable.is_empty()
        };
        if let Some(external) = functions.iter().find(surprises_callers) {
            return Err(
                external.error("may write a tensor argument, so it cannot be a function value")
            );
        }
        let has_mutable_globals =
            root.children().any(|op| op.is("memref.global") && !op.has_attr("constant"));
        let mut constants = Constants::new(root);
        for function in with_tensors.into_iter().filter(|function| !function.is_declaration()) {
            let mut bufferizer = Bufferizer {
                chains: &chains,
                constants: &mut constants,
                has_mutable_globals,
                liveness: Liveness::of(function),
                destinations: boundary::destinations(function, &chains),
                tensors: HashMap::new(),
                storages: Vec::new(),
                scope: Scope::default(),
                temporaries: Vec::new(),
                pinned: Vec::new(),
                lent_slices: HashMap::new(),
                frees: Vec::new(),
            };
            bufferizer.function(function)?;
            bufferizer.frees.into_iter().for_each(memory::hoist_from_loops);
        }
        constants.erase_unused();
        calls::convert_signatures(root);
        let has_tensor = |op: &Op| op.result_types().into_iter().any(TypeExt::is_tensor);
        root.descendants()
            .into_iter()
            .find(has_tensor)
            .map_or(Ok(()), |op| Err(crate::check::refuse(op)))
    }
}

/// The state of the walk through one function.
struct Bufferizer<'a, 'c> {
    chains: &'a Chains<'c>,
    constants: &'a mut Constants<'c>,
    has_mutable_globals: bool,
    liveness: Liveness<'c>,
    /// See [`boundary::destinations`].
    destinations: HashMap<Value<'c>, Op<'c>>,
    tensors: HashMap<Value<'c>, Tensor<'c>>,
    storages: Vec<Storage<'c>>,
    scope: Scope,
    /// What the present op holds until it is done.
    temporaries: Vec<StorageId>,
    /// What the present block holds until its end.
    pinned: Vec<StorageId>,
    /// For an `insert_slice`, the slice of its destination that is being updated apart.
    lent_slices: HashMap<Op<'c>, Buffer<'c>>,
    frees: Vec<Op<'c>>,
}

/// The type that stands for `of`: a dense memref for a tensor, also inside a function type.
fn buffer_type<'c>(of: Type<'c>) -> Type<'c> {
    if let Some((inputs, results)) = of.signature() {
        let [inputs, results] =
            [inputs, results].map(|types| types.into_iter().map(buffer_type).collect::<Vec<_>>());
        of.ctx().function_type(&inputs, &results)
    } else if of.is_tensor() {
        dense_type(of)
    } else {
        of
    }
}

/// The memref without a layout that has the shape and the elements of `shaped`.
fn dense_type<'c>(shaped: Type<'c>) -> Type<'c> {
    match shaped.is_unranked() {
        true => shaped.element().unranked_memref_of(),
        false => shaped.element().memref_of(&shaped.shape()),
    }
}
