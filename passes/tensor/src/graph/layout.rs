//! Chooses the order of each tensor's dimensions, and of the loops.
//!
//! ```text
//! out[f, y, x] = sum in[c, y + i, x + j] * w[f, c, i, j]    =>    out[y, x, f]
//! ```
//!
//! A product puts last the dimensions that its weights run through. Any other tensor follows its
//! largest operand, so a transpose between two layers moves nothing. Inputs and results stay as they are.

use super::{
    expr::{Id, Reduce},
    model::{Graph, Nest, TensorId},
};
use polyhex_ir::Location;
use std::collections::{HashMap, HashSet};

pub fn choose(graph: &mut Graph) {
    let mut orders: HashMap<TensorId, Vec<usize>> = HashMap::new();
    // The tensors whose layout a product has chosen, or that follow such a one.
    let mut chosen = HashSet::new();
    for layer in graph.layers() {
        graph.map_nests(layer, |graph, root| {
            graph.rewrite(root, &mut |graph, id| {
                let (tensor, at) = graph.as_load(id)?;
                Some(graph.load(tensor, permuted(&at, orders.get(&tensor)?)))
            })
        });
        if !graph[layer].is_result {
            let order = dimension_order(graph, layer, &chosen);
            let has_product =
                graph[layer].nests.iter().any(|it| graph.product(it.value()).is_some());
            if has_product || graph.operands(layer).iter().any(|it| chosen.contains(it)) {
                chosen.insert(layer);
            }
            permute(graph, layer, &order);
            orders.insert(layer, order);
        }
        order_loops(graph, layer);
    }
    graph.replace_nests(|graph, mut nest| {
        nest.stores[0].value = graph.rewrite(nest.value(), &mut order_reduction);
        vec![nest]
    });
    lay_out_depthwise_inputs(graph);
}

pub fn permuted<T: Copy>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&at| items[at]).collect()
}

fn permute(graph: &mut Graph, tensor: TensorId, order: &[usize]) {
    let tensor = &mut graph[tensor];
    tensor.shape = permuted(&tensor.shape, order);
    tensor.nests.iter_mut().for_each(|nest| nest.stores[0].at = permuted(nest.at(), order));
}

/// Makes each nest write in the order of memory.
fn order_loops(graph: &mut Graph, tensor: TensorId) {
    let mut nests = graph[tensor].nests.clone();
    for nest in &mut nests {
        let at = nest.at().to_vec();
        let stride = |variable: &Id| graph.stride(tensor, &at, *variable);
        nest.loops.sort_by(|a, b| stride(b).total_cmp(&stride(a)));
    }
    graph[tensor].nests = nests;
}

/// Sorts `items` by falling keys. One without a key stays behind the item before it.
fn sort_by_falling<T: Copy>(items: &[T], key: impl Fn(T) -> Option<f64>) -> Vec<T> {
    let mut last = f64::INFINITY;
    let mut keyed = Vec::new();
    for &item in items {
        last = key(item).unwrap_or(last);
        keyed.push((item, last));
    }
    keyed.sort_by(|a, b| b.1.total_cmp(&a.1));
    keyed.into_iter().map(|it| it.0).collect()
}

fn by_stride(graph: &Graph, loops: &[Id], load: Id) -> Vec<Id> {
    sort_by_falling(loops, |it| Some(graph.load_stride(load, it)).filter(|&stride| stride > 0.0))
}

fn dimension_order(graph: &Graph, tensor: TensorId, chosen: &HashSet<TensorId>) -> Vec<usize> {
    let dimensions = Vec::from_iter(0..graph[tensor].shape.len());
    let weight =
        |nest: &&Nest| graph.main_load(nest.value()).map_or(0.0, |_| graph.iterations(&nest.loops));
    let main = graph[tensor].nests.iter().max_by(|a, b| weight(a).total_cmp(&weight(b)));
    let Some(main) = main else { return dimensions };
    let loops = loop_order(graph, main, chosen);
    let depth = |at: usize| loops.iter().rposition(|&it| graph.uses(main.at()[at], it));
    sort_by_falling(&dimensions, |at| depth(at).map(|depth| -(depth as f64)))
}

fn loop_order(graph: &Graph, nest: &Nest, chosen: &HashSet<TensorId>) -> Vec<Id> {
    let like = |id| {
        let leads = |&load: &Id| {
            graph.free(load) == graph.free(id)
                && graph.as_load(load).is_some_and(|it| chosen.contains(&it.0))
        };
        let model = graph.loads(&[id]).into_iter().find(leads).or(graph.main_load(id));
        model.map_or(nest.loops.clone(), |it| by_stride(graph, &nest.loops, it))
    };
    let Some(product) = graph.product(nest.value()) else { return like(nest.value()) };
    let [data, weights] = product.factors;
    let columns = graph.used(weights, &nest.loops);
    if !product.has_weights {
        return nest.loops.clone();
    }
    let (lanes, last) =
        (graph.options.target.lanes(32).min(16), nest.loops.len().saturating_sub(1));
    let (width, is_depthwise) =
        (graph.iterations(&columns), columns.iter().all(|&it| graph.uses(data, it)));
    if width < lanes as f64 / 2.0 && width < graph.iterations(&nest.loops[last..]) {
        return if is_depthwise { like(data) } else { nest.loops.clone() };
    }
    let mut loops = like(data);
    loops.retain(|it| !columns.contains(it));
    let (groups, own): (Vec<_>, Vec<_>) = columns.into_iter().partition(|&it| graph.uses(data, it));
    [loops, groups, own].concat()
}

/// Lets a sum whose order is free run through its data in the order of memory.
fn order_reduction(graph: &mut Graph, id: Id) -> Option<Id> {
    let reduce = graph.as_reduce(id)?.clone();
    let sum = graph.as_op(reduce.step, "arith.addf").filter(|_| graph.options.fast_math);
    let operands: [Id; 2] = sum.or(graph.as_op(reduce.step, "arith.addi"))?;
    let term = operands[usize::from(operands[0] == reduce.accumulator)];
    if !operands.contains(&reduce.accumulator) || graph.uses(term, reduce.accumulator) {
        return None;
    }
    let data = graph.product(id).map_or(term, |product| product.factors[0]);
    let loops = by_stride(graph, &reduce.loops, graph.main_load(data)?);
    Some(graph.reduce(Reduce { loops, ..reduce }))
}

/// Where the lanes run through the data as well as the weights, the data must be contiguous along them.
fn lay_out_depthwise_inputs(graph: &mut Graph) {
    graph.replace_nests(|graph, mut nest| {
        let product = graph.product(nest.value()).filter(|it| it.has_weights);
        if let Some((product, &column)) = product.zip(nest.loops.last())
            && graph.uses(product.factors[1], column)
            && let Some(load) = graph.main_load(product.factors[0])
            && let Some(new) = contiguous(graph, load, column, nest.location)
        {
            nest.stores[0].value = graph.substitute(nest.value(), &[load], &[new]);
        }
        vec![nest]
    });
}

/// The same element from a copy that is contiguous along `lane`, if the tensor itself is not.
pub fn contiguous<'c>(
    graph: &mut Graph<'c>,
    load: Id,
    lane: Id,
    location: Location<'c>,
) -> Option<Id> {
    let (tensor, at) = graph.as_load(load).filter(|_| graph.load_stride(load, lane) > 1.0)?;
    let order = with_last(at.len(), at.iter().position(|&it| it == lane)?);
    let copy = convert(graph, tensor, &order, location, |_, element| element);
    Some(graph.load(copy, permuted(&at, &order)))
}

/// The order of `rank` dimensions that moves one to the end.
pub fn with_last(rank: usize, last: usize) -> Vec<usize> {
    (0..rank).filter(|&at| at != last).chain([last]).collect()
}

/// A new tensor with the dimensions of `tensor` in `order`, and each element changed by `change`.
/// If `tensor` only assembles others, so does the new one, in its stead.
pub fn convert<'c>(
    graph: &mut Graph<'c>,
    tensor: TensorId,
    order: &[usize],
    location: Location<'c>,
    mut change: impl FnMut(&mut Graph<'c>, Id) -> Id,
) -> TensorId {
    let (shape, mut nests) = (graph[tensor].shape.clone(), graph[tensor].nests.clone());
    let moves =
        |nest: &Nest| graph.as_load(nest.value()).is_some() || graph.free(nest.value()).is_empty();
    if nests.is_empty() || !nests.iter().all(moves) {
        let at: Vec<_> = shape.iter().map(|&size| graph.variable(size)).collect();
        nests = vec![Nest::new(at.clone(), at.clone(), graph.load(tensor, at), location)];
    }
    nests.iter_mut().for_each(|nest| nest.stores[0].value = change(graph, nest.value()));
    let new = graph.computed(shape, nests);
    permute(graph, new, order);
    order_loops(graph, new);
    new
}
