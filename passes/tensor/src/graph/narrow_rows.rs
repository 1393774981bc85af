//! Shapes integer layers for a target whose vectors are all whole registers, as HVX's are.
//!
//! ```text
//! for m, n < 96: out[m, n] = f(sum a[m, k] * w[k, n], scale[n])
//!     =>    for m, n < 96: sums[m, n] = sum a[m, k] * w[k, n]
//!           for b, i < 4, n < 96: out[4 b + i, n] = f(sums[4 b + i, n], scales[i, n])
//! ```
//!
//! A row of 96 sums is three registers, but 96 bytes leave a quarter of one idle. The last two loops are
//! three whole vectors of bytes, and every access goes straight on through them.

use super::{
    expr::{Id, Reduce},
    model::{Graph, Nest, bytes_of},
    product::Product,
};
use itertools::Itertools;
use polyhex_ir::prelude::*;

/// The most elements of a table that is repeated.
const LARGEST_TABLE: i64 = 1 << 13;
/// So many rows repay a nest of their own for the narrowing.
const FEWEST_ROWS: f64 = 8.0;
/// The weights of a larger window would not stay in registers.
const MOST_TAPS: f64 = 25.0;

pub fn fill_vectors(graph: &mut Graph) {
    if graph.options.target.has_short_vectors {
        return;
    }
    graph.replace_nests(|graph, mut nest| {
        nest.stores[0].value = graph.rewrite(nest.value(), &mut start_with_bias);
        let can_settle = can_settle(graph, &nest);
        if separate_sums(graph, &mut nest).or_else(|| unroll_taps(graph, &mut nest)).is_some() {
            (nest.is_settled, graph.keeps_layers_apart) = (can_settle, true);
        }
        vec![nest]
    });
    graph.replace_nests(|graph, nest| join_rows(graph, &nest).unwrap_or_else(|| vec![nest]));
}

/// Whether each iteration writes its own element, and no threads are wanted of the scheduler.
fn can_settle(graph: &Graph, nest: &Nest) -> bool {
    let is_own =
        |subscript, variable| graph.terms(subscript).1.iter().map(|it| it.0).eq([variable]);
    graph.options.threads == 1
        && nest.stores.len() == 1
        && nest.loops.iter().all(|&it| nest.at().iter().any(|&at| is_own(at, it)))
}

/// `(c + sum) + bias = (c + bias) + sum`, so that the two constants become one table.
fn start_with_bias(graph: &mut Graph, id: Id) -> Option<Id> {
    let [sum, bias] = graph.as_op(id, "arith.addi").filter(|&[_, it]| graph.is_constant(it))?;
    let reduce = graph.as_reduce(sum)?.clone();
    let mut rest = reduce.step;
    while rest != reduce.accumulator {
        [rest, _] = graph
            .as_op(rest, "arith.addi")
            .filter(|&[_, it]| !graph.uses(it, reduce.accumulator))?;
    }
    let initial = match graph.as_op(reduce.initial, "arith.subi") {
        Some([constant, excess]) => {
            let constant = graph.add(constant, bias);
            graph.subtract(constant, excess)
        }
        None => graph.add(reduce.initial, bias),
    };
    Some(graph.reduce(Reduce { initial, ..reduce }))
}

/// The elements that the nest stores with one register.
fn lanes(graph: &Graph, nest: &Nest) -> i64 {
    graph.options.target.lanes(8 * bytes_of(graph.ty(nest.value())) as u32).max(1) as i64
}

/// The length of the nest's rows, and how many of them fill whole vectors, if that is more than one.
fn period(graph: &Graph, nest: &Nest) -> Option<(i64, i64)> {
    let [.., _, column] = nest.loops[..] else { return None };
    let length = graph.extent(column).extent()?;
    let lanes = lanes(graph, nest);
    let rows = (1..=lanes).find(|rows| rows * length % lanes == 0)?;
    (rows > 1 && graph.ty(nest.value()).is_int() && nest.stores.len() == 1)
        .then_some((length, rows))
}

/// Takes a product with constant weights out of the nest that narrows it. Even where the channels fill
/// their vectors, the narrowing then runs in a loop of its own, whose packets can be filled.
fn separate_sums<'c>(graph: &mut Graph<'c>, nest: &mut Nest<'c>) -> Option<()> {
    let (&column, rows) = nest.loops.split_last()?;
    let (ty, sum) = (graph.ty(nest.value()), graph.product_in(nest)?);
    let is_wanted = sum.has_weights
        && !sum.is_plain
        && !graph.uses(sum.factors[0], column)
        && graph.used(sum.id, &nest.loops) == nest.loops
        && graph.free(sum.id).len() == nest.loops.len()
        && ty.is_int()
        && ty.bits() < graph.ty(sum.id).bits()
        && graph.iterations(rows) >= FEWEST_ROWS
        && nest.stages.is_empty();
    is_wanted.then_some(())?;
    let mut sum = sum.id;
    if let Some((count, rows)) = bands(graph, nest) {
        let (first, band, row) = (nest.loops[0], graph.counter(count), graph.counter(rows));
        let subscript = graph.linear(0, &[(band, rows), (row, 1)]);
        sum = graph.substitute(sum, &[first], &[subscript]);
        nest.map(|root| graph.substitute(root, &[first], &[subscript]));
        nest.loops.splice(..1, [band, row].into_iter().filter(|&it| graph.is_variable(it)));
        nest.depth = 1;
    }
    let loops = nest.loops[nest.depth..].to_vec();
    let sums = graph.tabulated(&loops, sum, nest.location);
    nest.stages.extend((nest.depth > 0).then_some(sums));
    let load = graph.load(sums, loops);
    nest.stores[0].value = graph.substitute(nest.value(), &[sum], &[load]);
    Some(())
}

/// How to cut the first loop so that the sums of one band stay in the cache: the bands, and the rows of
/// each. Threads share a whole layer instead.
fn bands(graph: &Graph, nest: &Nest) -> Option<(i64, i64)> {
    let length = graph.extent(nest.loops[0]).extent().filter(|_| graph.options.threads == 1)?;
    let most = (graph.second_cache() / 2.0 / (4.0 * graph.iterations(&nest.loops[1..]))) as i64;
    // A band must hold whole groups of rows.
    let (_, period) = period(graph, nest).unwrap_or((1, 1));
    let is_whole = |rows: i64| match nest.loops[1..] {
        [.., row, _] => graph.extent(row).extent().is_some_and(|own| own % period == 0),
        _ => rows % period == 0,
    };
    let rows = (most / 4 + 1..=most).rev().find(|&rows| length % rows == 0 && is_whole(rows))?;
    (rows < length).then_some((length / rows, rows))
}

/// Writes out the terms of a depthwise sum, so that its weights are tables like any other.
fn unroll_taps<'c>(graph: &mut Graph<'c>, nest: &mut Nest<'c>) -> Option<()> {
    let column = *nest.loops.last()?;
    let is_wanted = |it: &Product| {
        it.has_weights && graph.uses(it.factors[0], column) && graph.ty(it.id).is_int()
    };
    let Product { id, reduce, .. } = graph.product_in(nest).filter(is_wanted)?;
    let lengths = reduce.loops.iter().map(|&it| graph.extent(it).extent().map(|length| 0..length));
    let ranges: Vec<_> =
        lengths.collect::<Option<_>>().filter(|_| graph.iterations(&reduce.loops) <= MOST_TAPS)?;
    let from = [&reduce.loops[..], &[reduce.accumulator]].concat();
    let sum = ranges.into_iter().multi_cartesian_product().fold(reduce.initial, |sum, tap| {
        let to = tap.into_iter().map(|it| graph.index(it)).chain([sum]).collect_vec();
        graph.substitute(reduce.step, &from, &to)
    });
    nest.stores[0].value = graph.substitute(nest.value(), &[id], &[sum]);
    Some(())
}

/// Repeats the tables of the channels over a group of rows.
fn join_rows<'c>(graph: &mut Graph<'c>, nest: &Nest<'c>) -> Option<Vec<Nest<'c>>> {
    let (length, period) =
        period(graph, nest).filter(|_| graph.reductions(&nest.roots()).is_empty())?;
    let [ref outer @ .., row, column] = nest.loops[..] else { return None };
    let rows = graph.extent(row).extent().filter(|_| outer.len() >= nest.depth)?;
    let (mut tables, data): (Vec<_>, Vec<_>) =
        graph.loads(&nest.roots()).into_iter().partition(|&it| !graph.uses(it, row));
    tables.retain(|&it| graph.uses(it, column));
    let goes_on =
        |&load: &Id| [row, column].map(|it| graph.load_stride(load, it)) == [length as f64, 1.0];
    let is_table = |&it: &Id| graph.is_constant(it) && graph.free(it) == [column];
    // A rest of rows costs another nest, and so must gain more than a few lanes.
    let idle = (-length).rem_euclid(lanes(graph, nest));
    let pays = rows >= period && (rows % period == 0 || 8 * idle > length);
    if !pays
        || tables.is_empty()
        || period * length > LARGEST_TABLE
        || !tables.iter().all(is_table)
        || !data.iter().all(goes_on)
    {
        return None;
    }
    let is_settled = nest.is_settled || can_settle(graph, nest);
    let parts = [(0, rows / period, period), (rows - rows % period, 1, rows % period)];
    let part = |(start, count, group)| {
        let (block, inside) = (graph.counter(count), graph.counter(group));
        let subscript = graph.linear(start, &[(block, group), (inside, 1)]);
        let mut part = Nest { is_settled, ..nest.clone() };
        part.map(|root| {
            let root = graph.substitute(root, &[row], &[subscript]);
            repeat_tables(graph, root, [inside, column], nest.location)
        });
        part.loops = [outer, &[block, inside, column]].concat();
        part.loops.retain(|&it| graph.is_variable(it));
        part
    };
    let nests = parts.into_iter().filter(|it| it.2 > 0).map(part).collect();
    graph.keeps_layers_apart = true;
    Some(nests)
}

/// Gives each part of `root` that is a constant of the column a table with a dimension for `row` too.
fn repeat_tables<'c>(
    graph: &mut Graph<'c>,
    root: Id,
    [row, column]: [Id; 2],
    location: Location<'c>,
) -> Id {
    graph.replace(root, &mut |graph, id| {
        let is_table = graph.free(id) == [column]
            && !graph.ty(id).is_index()
            && !graph.is_extension(id)
            && graph.is_constant(id);
        is_table.then(|| {
            let table = graph.tabulated(&[row, column], id, location);
            graph.load(table, vec![row, column])
        })
    })
}
