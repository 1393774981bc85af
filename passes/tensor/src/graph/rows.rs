//! Computes a tensor one row at a time, inside the loops of its only user.
//!
//! ```text
//! e[m, n] = exp(x[m, n] - max x[m, :])      =>    for m { e[n] = exp(x[m, n] - max x[m, :])
//! y[m, n] = e[m, n] / sum e[m, :]                         y[m, n] = e[n] / sum e[:] }
//! ```

use super::{
    fuse::users,
    model::{Graph, Nest, TensorId, bytes_of},
};
use std::iter::zip;

pub fn share_rows(graph: &mut Graph) {
    let users = users(graph);
    let mut taken = Vec::new();
    for tensor in graph.layers().into_iter().rev() {
        let user = users.get(&tensor).filter(|it| it.len() == 1).map(|it| it[0]);
        if let Some(user) = user.filter(|it| !taken.contains(it)) {
            taken.extend(move_into(graph, tensor, user));
        }
    }
}

/// Gives the tensor of one row.
fn move_into(graph: &mut Graph, tensor: TensorId, user: TensorId) -> Option<TensorId> {
    let formula = graph.formula(tensor).filter(|_| !graph[tensor].is_result)?.clone();
    let [nest] = &graph[user].nests[..] else { return None };
    let mut nest = nest.clone();
    let has_products = graph.product_in(&formula).or(graph.product_in(&nest)).is_some();
    if has_products || !nest.stages.is_empty() || graph.reductions(&nest.roots()).is_empty() {
        return None;
    }
    let loads = graph.loads(&nest.roots()).into_iter().filter_map(|it| graph.as_load(it));
    let shared = |at: Vec<_>| zip(at, &nest.loops).take_while(|(a, b)| a == *b).count();
    let depth = loads.filter(|it| it.0 == tensor).map(|it| shared(it.1)).min()?;
    let row = &formula.loops[depth..];
    let is_small = row.iter().all(|&it| graph.extent(it).extent().is_some())
        && graph.iterations(row) * bytes_of(graph[tensor].element) <= graph.second_cache() / 8.0;
    if depth == 0 || depth >= nest.loops.len() || row.is_empty() || !is_small {
        return None;
    }
    let value = graph.substitute(formula.value(), &formula.loops[..depth], &nest.loops[..depth]);
    graph[tensor].shape.drain(..depth);
    graph[tensor].nests = vec![Nest::new(row.to_vec(), row.to_vec(), value, formula.location)];
    nest.stores[0].value = graph.rewrite(nest.value(), &mut |graph, id| {
        let (_, at) = graph.as_load(id).filter(|it| it.0 == tensor)?;
        Some(graph.load(tensor, at[depth..].to_vec()))
    });
    nest.location = graph.ctx.fused_location(&[nest.location, formula.location]);
    (nest.stages, nest.depth) = (vec![tensor], depth);
    graph[user].nests = vec![nest];
    Some(tensor)
}
