//! `--optimize-graphs`: rewrites each block's ops on tensors as a whole.
//!
//! ```text
//! %t = transpose %weights                   %r = call @layer(%x, %packed, %bias, %empty)
//! %p = matmul %x, %t               =>
//! %r = max(%p + broadcast %bias, 0)
//! ```
//!
//! The ops are [lifted](lift) into a [graph](model) of tensors, each element of which is an
//! [expression](expr). The steps of [`optimize`] rewrite that, and it is [written back](emit) as loops.

mod algebra;
mod arithmetic;
mod constants;
mod dots;
mod emit;
mod evaluate;
mod expr;
mod finish;
mod fuse;
mod hoist;
mod images;
mod inline;
mod layout;
mod lift;
mod masks;
mod model;
mod narrow_rows;
mod outline;
mod pack;
mod product;
mod quantized;
mod rows;
mod winograd;

pub use finish::FinishLayers;

use crate::shape::{self, extents};
use emit::Emitter;
use lift::{Lifter, Replacement};
use model::Graph;
use outline::Layers;
use polyhex_analysis::{Options, TARGET_OPTIONS, options_of};
use polyhex_ir::{ShapedExt, prelude::*};

pub struct OptimizeGraphs;

impl Pass for OptimizeGraphs {
    const NAME: &str = "optimize-graphs";
    const SUMMARY: &str =
        "Fold constants, choose layouts, fuse layers and pack weights in each graph of tensors";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        inline::inline_helpers(root);
        let mut layers = Layers::new(root);
        for function in root.children().filter_map(Function::of) {
            let has_graph = |block: &Block| {
                block.ops().any(|op| op.is("linalg.generic") && op.result_count() > 0)
            };
            let mut owners = function.subtree();
            owners.retain(|op| !op.ancestors().any(|it| it.is("linalg.generic")));
            // Outer blocks come first, so that inner ones see the constants that those fold.
            let blocks = owners.into_iter().flat_map(Op::regions).flat_map(Region::blocks);
            let blocks: Vec<_> = blocks.filter(has_graph).collect();
            blocks.iter().for_each(|&block| rewrite_block(block, &options, &mut layers));
            if !blocks.is_empty() {
                erase_unused_tensors(function);
            }
        }
        Ok(())
    }
}

fn rewrite_block<'c>(block: Block<'c>, options: &Options, layers: &mut Layers<'c>) {
    let mut ops = block.body_ops().peekable();
    while let Some(first) = ops.peek() {
        let mut lifter = Lifter::new(Graph::new(first.ctx(), options));
        while ops.next().is_some_and(|op| lifter.read(op)) {}
        if lifter.is_worth_rewriting() {
            let results = lifter.results();
            let (graph, repeated) = (&mut lifter.graph, block.parent().and_then(For::of));
            let hoisted = repeated.map(|it| hoist::hoist(graph, it)).unwrap_or_default();
            optimize(graph);
            let mut emitter = Emitter::new(graph, layers);
            for (tensor, repeated) in hoisted.into_iter().zip(repeated.into_iter().cycle()) {
                emitter.tensor(Builder::before(repeated.op()), tensor);
            }
            write_back(&mut emitter, results);
        }
    }
}

fn optimize(graph: &mut Graph) {
    quantized::narrow_products(graph);
    images::flatten(graph);
    layout::choose(graph);
    dots::form(graph);
    masks::widen(graph);
    fuse::fuse(graph);
    algebra::simplify(graph);
    winograd::transform(graph);
    narrow_rows::fill_vectors(graph);
    pack::pack(graph);
    constants::tabulate(graph);
    rows::share_rows(graph);
    pack::pad_rows(graph);
}

fn write_back<'c>(emitter: &mut Emitter<'_, 'c>, results: Vec<(Value<'c>, Replacement<'c>)>) {
    let mut replaced = Vec::new();
    for (old, replacement) in results {
        let b = Builder::before(old.definer().expect("a graph computes no argument"));
        let new = match replacement {
            Replacement::Tensor(tensor) => emitter.tensor(b, tensor),
            Replacement::Splat(element, sizes) => {
                let ty = old.ty().element().tensor_of(&extents(&sizes));
                shape::splat(b, emitter.scalar(b, element), ty, &sizes)
            }
        };
        replaced.push((old, shape::cast(b, new, old.ty())));
    }
    replaced.into_iter().for_each(|(old, new)| old.replace_uses(new));
}

fn erase_unused_tensors(function: Function) {
    for op in function.descendants().into_iter().rev() {
        let is_tensor = |value: Value| value.ty().is_tensor();
        if op.results().into_iter().chain(op.operands()).any(is_tensor) && op.is_dead() {
            op.erase();
        }
    }
}
