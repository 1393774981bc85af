//! Lets the lanes of a convolution run through a whole small image, if its weights are not constant
//! and its channels come first. Such weights are read in place, so they cannot be in the lanes.
//!
//! ```text
//! out[f, y, x] = sum w[f, k] * in[k, y, x]    =>    flat[k, 7 y + x] = in[k, y, x]
//!                                                   sums[f, p] = sum w[f, k] * flat[k, p]
//! ```

use super::{
    expr::{Id, Reduce},
    model::{Graph, Nest, bytes_of},
    product::FEWEST_ROWS_TO_PACK,
};
use crate::shape::Size;
use polyhex_ir::TypeExt;

/// The load of the image, if `nest` is such a convolution and its rows are too short for a tile.
pub fn narrow_image(graph: &Graph, nest: &Nest) -> Option<Id> {
    let product = graph.product(nest.value()).filter(|it| it.is_plain && !it.has_weights)?;
    let [.., y, x] = nest.loops[..] else { return None };
    let [a, b] = product.factors;
    let (image, weights) = if graph.uses(a, x) { (a, b) } else { (b, a) };
    let (target, (tensor, _)) = (&graph.options.target, graph.as_load(image)?);
    let is_static = graph.free(image).iter().all(|&it| graph.extent(it).extent().is_some());
    let filters = graph.iterations(&nest.loops) / graph.iterations(&graph.used(image, &nest.loops));
    let is_narrow =
        graph.iterations(&[x]) * bytes_of(graph[tensor].element) < 1.5 * target.vector_bytes as f64;
    let is_wanted = graph.ty(image).is_float()
        && target.packed_operand_bytes == 0
        && graph.uses(image, y)
        && !graph.uses_any(weights, &[y, x])
        && filters >= FEWEST_ROWS_TO_PACK
        && graph.iterations(&[y, x]) <= 1024.0;
    (is_static && is_narrow && is_wanted).then_some(image)
}

pub fn flatten(graph: &mut Graph) {
    graph.replace_nests(|graph, mut nest| {
        nest.stores[0].value = flat_sums(graph, &nest).unwrap_or(nest.value());
        vec![nest]
    });
}

fn flat_sums<'c>(graph: &mut Graph<'c>, nest: &Nest<'c>) -> Option<Id> {
    let (image, reduce) = (narrow_image(graph, nest)?, graph.as_reduce(nest.value())?.clone());
    let [ref outer @ .., y, x] = nest.loops[..] else { return None };
    let (width, ty) = (graph.extent(x).extent()?, graph.ty(image));
    let (pixels, lanes) =
        (graph.extent(y).extent()? * width, graph.options.target.lanes(ty.bits()?) as i64);
    let padded = (pixels + lanes - 1) / lanes * lanes;
    let (pixel, each) = (graph.linear(0, &[(y, width), (x, 1)]), graph.counter(padded));
    // `value` as a tensor of whole vectors of pixels.
    let flat = |graph: &mut Graph<'c>, value: Id, loops: &[Id]| {
        if !graph.uses_any(value, &[y, x]) {
            return value;
        }
        let loops = graph.used(value, loops);
        let with = |last: &[Id]| [&loops[..], last].concat();
        let mut nests = Vec::new();
        if padded > pixels {
            let (lane, zero) = (graph.counter(lanes), graph.float(graph.ty(value), 0.0));
            let at = graph.linear(padded - lanes, &[(lane, 1)]);
            nests.push(Nest::new(with(&[lane]), with(&[at]), zero, nest.location));
        }
        nests.push(Nest::new(with(&[y, x]), with(&[pixel]), value, nest.location));
        let shape =
            loops.iter().map(|&it| graph.extent(it)).chain([Size::Static(padded)]).collect();
        let tensor = graph.computed(shape, nests);
        graph.load(tensor, with(&[each]))
    };
    let (columns, initial) =
        (flat(graph, image, &[outer, &reduce.loops].concat()), flat(graph, reduce.initial, outer));
    let step = graph.substitute(reduce.step, &[image], &[columns]);
    let sums = graph.reduce(Reduce { initial, step, ..reduce });
    let sums = graph.stored(&[outer, &[each]].concat(), sums, nest.location);
    Some(graph.substitute(sums, &[each], &[pixel]))
}
