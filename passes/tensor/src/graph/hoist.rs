//! Computes before a loop the products that each iteration takes of one slice of a sequence, as a
//! recurrent network does. All slices then share one pass over the weights.
//!
//! ```text
//! for t { y[n] = sum x[t, k] * w[k, n] }    =>    all[s, n] = sum x[s, k] * w[k, n]
//!                                                 for t { y[n] = all[t, n] }
//! ```

use super::{
    expr::Node,
    model::{Graph, TensorId},
};
use polyhex_ir::prelude::*;

/// Gives the tensors that are to be computed before `repeated`.
pub fn hoist<'c>(graph: &mut Graph<'c>, repeated: For<'c>) -> Vec<TensorId> {
    graph.layers().into_iter().filter_map(|layer| for_all_slices(graph, layer, repeated)).collect()
}

fn for_all_slices<'c>(
    graph: &mut Graph<'c>,
    layer: TensorId,
    repeated: For<'c>,
) -> Option<TensorId> {
    let nest = graph.formula(layer)?.clone();
    let product = graph.product(nest.value()).filter(|it| it.has_weights && it.is_plain)?;
    let (sequence, at) = graph.as_load(product.factors[0])?;
    let along = at.iter().position(|&it| matches!(graph.node(it), Node::Outer(_)))?;
    let (position, length) = (at[along], graph[sequence].shape[along].extent()?);
    let is_outside = |tensor| match graph[tensor].given {
        Some(value) => !value.is_defined_in(repeated.op()),
        None => graph[tensor].is_constant,
    };
    let is_invariant = |id| id == position || !matches!(graph.node(id), Node::Outer(_));
    let can_move = graph.operands(layer).into_iter().all(is_outside)
        && graph.subtrees(&[product.id]).into_iter().all(is_invariant)
        && graph[sequence].shape.iter().all(|it| it.extent().is_some())
        && nest
            .loops
            .iter()
            .chain(&product.reduce.loops)
            .all(|&it| graph.extent(it).extent().is_some())
        && graph.is_constant(product.reduce.initial)
        && at.iter().filter(|&&it| graph.subtrees(&[it]).contains(&position)).count() == 1;
    if !can_move || length < 2 || repeated.trip_count()? < length as u64 {
        return None;
    }
    let slice = graph.counter(length);
    let value = graph.substitute(product.id, &[position], &[slice]);
    let all = graph.tabulated(&[&[slice], &nest.loops[..]].concat(), value, nest.location);
    // As a result it is neither fused into the loop nor laid out for it.
    graph[all].is_result = true;
    graph[layer].nests[0].stores[0].value =
        graph.load(all, [&[position], &nest.loops[..]].concat());
    Some(all)
}
