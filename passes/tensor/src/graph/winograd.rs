//! Winograd's F(4x4, 3x3) and F(2x2, 3x3), for convolutions with constant weights under `--fast-math`.
//!
//! ```text
//! for each band of rows {
//!   v[point, tile, c] = transform of the input's tile
//!   m[point, tile, f] = sum over c of v[point, tile, c] * u[point, c, f]
//!   out[the tile, f]  = epilogue(transform of m)
//! }
//! ```

use super::{
    expr::Id,
    layout::contiguous,
    model::{Graph, Nest, Store},
    product::Product,
};
use crate::shape::Size;
use polyhex_ir::prelude::*;

/// How fast weights that do not fit the cache arrive, in bytes a cycle.
const STREAMED: f64 = 4.0;
/// The cycles that a transform spends on one vector.
const TRANSFORM: f64 = 4.0;
/// Streamed weights are used for about so many tiles.
const TILES_PER_STREAM: f64 = 100.0;

/// For each point of a tile, the weights of a kernel's three taps.
fn kernel_transform(tile: i64) -> Vec<[f64; 3]> {
    let at = |point: f64, scale: f64| [1.0, point, point * point].map(|power| power / scale);
    let inner = match tile {
        2 => vec![at(0.0, 1.0), at(1.0, 2.0), at(-1.0, 2.0)],
        _ => vec![at(0.0, 4.0), at(1.0, -6.0), at(-1.0, -6.0), at(2.0, 24.0), at(-2.0, 24.0)],
    };
    [inner, vec![[0.0, 0.0, 1.0]]].concat()
}

/// `a + times * b`
fn step(graph: &mut Graph, a: Id, times: f64, b: Id) -> Id {
    let factor = graph.float(graph.ty(b), times.abs());
    let b = if times.abs() == 1.0 { b } else { graph.multiply(b, factor) };
    if times < 0.0 { graph.subtract(a, b) } else { graph.add(a, b) }
}

fn input_transform(graph: &mut Graph, d: &[Id]) -> Vec<Id> {
    let mut s = |a, times, b| step(graph, a, times, b);
    if let [d0, d1, d2, d3] = *d {
        return vec![s(d0, -1.0, d2), s(d1, 1.0, d2), s(d2, -1.0, d1), s(d1, -1.0, d3)];
    }
    let (even, odd) = (s(d[4], -4.0, d[2]), s(d[3], -4.0, d[1]));
    let (near_even, near_odd) = (s(d[4], -1.0, d[2]), s(d[3], -1.0, d[1]));
    let (first, last) = (s(d[4], -5.0, d[2]), s(d[5], -5.0, d[3]));
    let ones = [s(first, 4.0, d[0]), s(even, 1.0, odd), s(even, -1.0, odd)];
    [ones, [s(near_even, 2.0, near_odd), s(near_even, -2.0, near_odd), s(last, 4.0, d[1])]].concat()
}

fn output_transform(graph: &mut Graph, m: &[Id]) -> Vec<Id> {
    let mut s = |a, times, b| step(graph, a, times, b);
    let (even, odd) = (s(m[1], 1.0, m[2]), s(m[1], -1.0, m[2]));
    let first = s(m[0], 1.0, even);
    if m.len() == 4 {
        return vec![first, s(odd, -1.0, m[3])];
    }
    let (far_even, far_odd, last) = (s(m[3], 1.0, m[4]), s(m[3], -1.0, m[4]), s(odd, 1.0, m[5]));
    vec![
        s(first, 1.0, far_even),
        s(odd, 2.0, far_odd),
        s(even, 4.0, far_even),
        s(last, 8.0, far_odd),
    ]
}

/// Applies `transform` to the columns of a square of `side`, and then to its rows.
fn both_ways(
    graph: &mut Graph,
    square: &[Id],
    side: usize,
    transform: fn(&mut Graph, &[Id]) -> Vec<Id>,
) -> Vec<Id> {
    let column = |x| Vec::from_iter(square[x..].iter().step_by(side).copied());
    let columns: Vec<_> = (0..side).map(|x| transform(graph, &column(x))).collect();
    let row = |y| Vec::from_iter(columns.iter().map(|column: &Vec<Id>| column[y]));
    (0..columns[0].len()).flat_map(|y| transform(graph, &row(y))).collect()
}

/// `sum data[y + i, x + j, channel] * weights[i, j, channel, filter]`
struct Convolution {
    product: Product,
    batch: Vec<Id>,
    positions: [Id; 2],
    taps: [Id; 2],
    channel: Id,
    filter: Id,
}

pub fn transform(graph: &mut Graph) {
    let target = &graph.options.target;
    if graph.options.fast_math && target.packed_operand_bytes == 0 {
        graph.replace_nests(|graph, nest| {
            let found = recognize(graph, &nest).and_then(|it| Some((choose(graph, &it)?, it)));
            vec![found.map_or_else(|| nest.clone(), |(plan, it)| build(graph, &nest, &it, plan))]
        });
    }
}

fn recognize(graph: &Graph, nest: &Nest) -> Option<Convolution> {
    let product = graph.product_in(nest).filter(|it| it.is_plain && it.has_weights)?;
    let ([data, weights], ty) = (product.factors, graph.ty(product.id));
    let (_, at) = graph.as_load(data).filter(|_| ty.is_float() && ty.bits() == Some(32))?;
    let [ref batch @ .., y, x, filter] = nest.loops[..] else { return None };
    let tap = |position| {
        let subscripts: Vec<_> = at.iter().filter(|&&it| graph.uses(it, position)).collect();
        let [&subscript] = subscripts[..] else { return None };
        let [(a, 1), (b, 1)] = graph.terms(subscript).1[..] else { return None };
        let tap = if a == position { b } else { a };
        let is_alone = at.iter().filter(|&&it| graph.uses(it, tap)).count() == 1;
        (is_alone && [a, b].contains(&position) && graph.extent(tap) == Size::Static(3))
            .then_some(tap)
    };
    let taps = [tap(y)?, tap(x)?];
    let others: Vec<_> = product.reduce.loops.iter().filter(|it| !taps.contains(it)).collect();
    let [&channel] = others[..] else { return None };
    let is_dense = product.reduce.loops.len() == 3
        && graph.used(weights, &nest.loops) == [filter]
        && !graph.uses(data, filter)
        && (graph.load_stride(data, channel) == 1.0 || at.contains(&channel))
        && graph.extent(channel).extent().and(graph.extent(filter).extent()).is_some();
    is_dense.then(|| Convolution {
        product,
        batch: batch.to_vec(),
        positions: [y, x],
        taps,
        channel,
        filter,
    })
}

/// The side of a tile and the rows of tiles in a band, if that beats the direct sum.
fn choose(graph: &Graph, convolution: &Convolution) -> Option<(i64, i64)> {
    let [height, width] = convolution.positions.map(|it| graph.extent(it).extent());
    let (height, width, target) = (height?, width?, &graph.options.target);
    let [channels, filters] =
        [convolution.channel, convolution.filter].map(|it| graph.iterations(&[it]));
    let (lanes, cache) = (target.lanes(32) as f64, graph.second_cache());
    let (pairs, rate) = (channels * filters, lanes * f64::from(target.multiply_ports));
    let mut best = (None, 9.0 * pairs * ((height * width) as f64 / rate + 4.0 / STREAMED));
    for tile in [2, 4].into_iter().filter(|tile| height % tile == 0 && width % tile == 0) {
        let (points, down, across) =
            ((tile + 2) as f64 * (tile + 2) as f64, height / tile, (width / tile) as f64);
        let is_cached = 4.0 * points * pairs <= cache / 2.0;
        let wanted = if is_cached {
            cache / 4.0 / (4.0 * points * (channels + filters))
        } else {
            TILES_PER_STREAM
        };
        let rows = (1..=down.min(64))
            .rev()
            .find(|rows| down % rows == 0 && *rows as f64 * across <= wanted)
            .unwrap_or(1);
        let streams = if is_cached { 1 } else { down / rows };
        let each =
            pairs / rate + TRANSFORM * ((channels / lanes).ceil() + (filters / lanes).ceil());
        let cycles =
            points * (down as f64 * across * each + streams as f64 * 4.0 * pairs / STREAMED);
        if cycles < best.1 * 0.9 {
            best = (Some((tile, rows)), cycles);
        }
    }
    best.0
}

fn build<'c>(
    graph: &mut Graph<'c>,
    nest: &Nest<'c>,
    convolution: &Convolution,
    (tile, rows): (i64, i64),
) -> Nest<'c> {
    let Convolution { ref product, ref batch, positions, taps, channel, filter } = *convolution;
    let ([down, across], side) =
        (positions.map(|it| graph.iterations(&[it]) as i64 / tile), tile + 2);
    let [band, row, column] = [down / rows, rows, across].map(|count| graph.counter(count));
    let number = graph.linear(0, &[(row, across), (column, 1)]);
    // The positions of a square's elements, row by row.
    let square = |graph: &mut Graph, side: i64| {
        let position = |at| {
            let y = graph.linear(at / side, &[(band, rows * tile), (row, tile)]);
            [y, graph.linear(at % side, &[(column, tile)])]
        };
        (0..side * side).map(position).collect::<Vec<_>>()
    };
    let points: Vec<_> = (0..side * side).map(|at| graph.index(at)).collect();
    let shape = |graph: &Graph<'c>, last: Id| {
        // The planes of the points must not all fall into one set of the cache.
        let is_round = rows * across * graph.iterations(&[last]) as i64 % 512 == 0;
        vec![
            Size::Static(side * side),
            Size::Static(rows * across + i64::from(is_round)),
            graph.extent(last),
        ]
    };

    let data =
        contiguous(graph, product.factors[0], channel, nest.location).unwrap_or(product.factors[0]);
    let corner = graph.substitute(data, &taps, &[points[0]; 2]);
    let inputs: Vec<_> =
        square(graph, side).iter().map(|at| graph.substitute(corner, &positions, at)).collect();
    let values = both_ways(graph, &inputs, side as usize, input_transform);
    let stores = points
        .iter()
        .zip(values)
        .map(|(&point, value)| Store { at: vec![point, number, channel], value });
    let transform =
        Nest { loops: vec![row, column, channel], stores: stores.collect(), ..nest.clone() };
    let data = graph.computed(shape(graph, channel), vec![transform]);

    let [point, each] = [side * side, rows * across].map(|count| graph.counter(count));
    let weights = transformed_weights(graph, convolution, tile, point, nest.location);
    let (element, zero) =
        (graph.load(data, vec![point, each, channel]), graph.float(graph.ty(weights), 0.0));
    let term = graph.multiply(element, weights);
    let (sum, loops) = (graph.sum_over(&[channel], zero, &[term]), vec![point, each, filter]);
    let sums = graph
        .computed(shape(graph, filter), vec![Nest::new(loops.clone(), loops, sum, nest.location)]);

    let inputs: Vec<_> =
        points.iter().map(|&point| graph.load(sums, vec![point, number, filter])).collect();
    let values = both_ways(graph, &inputs, side as usize, output_transform);
    let outputs = square(graph, tile).into_iter().zip(values);
    let store = |(at, value): ([Id; 2], Id)| {
        let initial = graph.substitute(product.reduce.initial, &positions, &at);
        let (from, to) =
            ([positions[0], positions[1], product.id], [at[0], at[1], graph.add(value, initial)]);
        let at = nest.at().iter().map(|&it| graph.substitute(it, &from, &to)).collect();
        Store { at, value: graph.substitute(nest.value(), &from, &to) }
    };
    let stores = outputs.map(store).collect();
    let mut loops = [batch, &[band, row, column, filter][..]].concat();
    loops.retain(|&it| graph.is_variable(it));
    let depth = batch.len() + usize::from(graph.is_variable(band));
    Nest {
        loops,
        stores,
        stages: vec![data, sums],
        depth,
        is_settled: false,
        location: nest.location,
    }
}

/// A load of the weights at `point`.
fn transformed_weights<'c>(
    graph: &mut Graph<'c>,
    convolution: &Convolution,
    tile: i64,
    point: Id,
    location: Location<'c>,
) -> Id {
    let Convolution { ref product, taps: [i, j], channel, filter, .. } = *convolution;
    let (ty, line) = (graph.ty(product.id), kernel_transform(tile));
    let pairs = line.iter().flat_map(|a| line.iter().map(move |b| (a, b)));
    let factors = pairs.flat_map(|(a, b)| a.iter().flat_map(move |a| b.map(|b| a * b)));
    let factors: Vec<_> = factors.map(|it| graph.float(ty, it)).collect();
    let table = graph.table(&[(tile + 2) * (tile + 2), 3, 3], &factors, location);
    let factor = graph.load(table, vec![point, i, j]);
    let weight = graph.stored(&[channel, i, j, filter], product.factors[1], location);
    let (term, zero) = (graph.multiply(factor, weight), graph.float(ty, 0.0));
    let sum = graph.sum_over(&[i, j], zero, &[term]);
    graph.stored(&[channel, point, filter], sum, location)
}
