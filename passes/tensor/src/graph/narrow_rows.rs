//! Fills the vectors of a target that has only whole registers, where a layer's channels do not.
//!
//! ```text
//! for m, n < 96: out[m, n] = f(sum a[m, k] * w[k, n], scale[n])
//!     =>    for m, n < 96: sums[m, n] = sum a[m, k] * w[k, n]
//!           for b, i < 4, n < 96: out[4 b + i, n] = f(sums[4 b + i, n], scales[i, n])
//! ```
//!
//! The sums fill their registers, since each holds few of them. The last two loops are three vectors of
//! bytes, and every access goes straight on through them.

use super::{
    expr::{Id, Reduce},
    model::{Graph, Nest, bytes_of},
    product::Product,
};
use polyhex_ir::prelude::*;

/// The most elements of a table that is repeated.
const LARGEST_TABLE: i64 = 1 << 16;

pub fn fill_vectors(graph: &mut Graph) {
    if graph.options.target.has_short_vectors {
        return;
    }
    graph.replace_nests(|graph, mut nest| {
        nest.stores[0].value = graph.rewrite(nest.value(), &mut start_with_bias);
        separate_sums(graph, &mut nest);
        vec![nest]
    });
    graph.replace_nests(|graph, nest| join_rows(graph, &nest).unwrap_or_else(|| vec![nest]));
}

/// `(c + sum) + bias = (c + bias) + sum`, so that the two constants become one table.
fn start_with_bias(graph: &mut Graph, id: Id) -> Option<Id> {
    let [sum, bias] = graph.as_op(id, "arith.addi").filter(|&[_, it]| graph.is_constant(it))?;
    let reduce = graph.as_reduce(sum)?.clone();
    let mut rest = reduce.step;
    while rest != reduce.accumulator {
        [rest, _] = graph.as_op(rest, "arith.addi").filter(|&[_, it]| !graph.uses(it, reduce.accumulator))?;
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

/// The length of the nest's rows, and how many of them fill whole vectors, if that is more than one.
fn period(graph: &Graph, nest: &Nest) -> Option<(i64, i64)> {
    let [.., _, column] = nest.loops[..] else { return None };
    let length = graph.extent(column).extent()?;
    let bits = 8 * bytes_of(graph.ty(nest.value())) as u32;
    let lanes = graph.options.target.lanes(bits).max(1) as i64;
    let rows = (1..=lanes).find(|rows| rows * length % lanes == 0)?;
    (rows > 1 && graph.ty(nest.value()).is_int() && nest.stores.len() == 1).then_some((length, rows))
}

fn separate_sums<'c>(graph: &mut Graph<'c>, nest: &mut Nest<'c>) -> Option<()> {
    period(graph, nest)?;
    let column = *nest.loops.last()?;
    let is_wanted = |it: &Product| it.has_weights && it.id != nest.value() && !graph.uses(it.factors[0], column);
    let product = graph.product_in(nest).filter(is_wanted)?;
    let sums = graph.stored(&nest.loops, product.id, nest.location);
    nest.stores[0].value = graph.substitute(nest.value(), &[product.id], &[sums]);
    graph.keeps_layers_apart = true;
    Some(())
}

/// Repeats the tables of the channels over a group of rows.
fn join_rows<'c>(graph: &mut Graph<'c>, nest: &Nest<'c>) -> Option<Vec<Nest<'c>>> {
    let (length, period) = period(graph, nest)?;
    let [ref outer @ .., row, column] = nest.loops[..] else { return None };
    let rows = graph.extent(row).extent()?;
    let (mut tables, data): (Vec<_>, Vec<_>) =
        graph.loads(&nest.roots()).into_iter().partition(|&it| !graph.uses(it, row));
    tables.retain(|&it| graph.uses(it, column));
    let goes_on = |&load: &Id| [row, column].map(|it| graph.load_stride(load, it)) == [length as f64, 1.0];
    let sums = graph.reductions(&nest.roots()).into_iter();
    let taps: Vec<_> = sums.filter_map(|it| graph.as_reduce(it)).flat_map(|it| it.loops.clone()).collect();
    let order = [&taps[..], &[column]].concat();
    let is_table = |&it: &Id| graph.is_constant(it) && graph.free(it).iter().all(|it| order.contains(it));
    // A few groups and their rest are best one long row.
    let group = if rows < 2 * period || rows % period != 0 && rows < 4 * period { rows } else { period };
    let is_small = graph.iterations(&order) * group as f64 <= LARGEST_TABLE as f64;
    if tables.is_empty() || !is_small || !tables.iter().all(is_table) || !data.iter().all(goes_on) {
        return None;
    }
    let parts = [(0, rows / group, group), (rows - rows % group, 1, rows % group)];
    let location = nest.location;
    let part = |(start, count, group)| {
        let (block, inside) = (graph.counter(count), graph.counter(group));
        let subscript = graph.linear(start, &[(block, group), (inside, 1)]);
        let mut nest = nest.clone();
        nest.map(|root| {
            let root = graph.substitute(root, &[row], &[subscript]);
            repeat_tables(graph, root, &taps, [inside, column], location)
        });
        nest.loops = [outer, &[block, inside, column]].concat();
        nest.loops.retain(|&it| graph.is_variable(it));
        nest
    };
    let nests = parts.into_iter().filter(|it| it.2 > 0).map(part).collect();
    graph.keeps_layers_apart = true;
    Some(nests)
}

/// Gives each part of `root` that is a constant of the column a table with a dimension for `row` too.
fn repeat_tables<'c>(graph: &mut Graph<'c>, root: Id, taps: &[Id], [row, column]: [Id; 2], location: Location<'c>) -> Id {
    graph.replace(root, &mut |graph, id| {
        let loops = [&graph.used(id, taps)[..], &[row, column]].concat();
        // A weight stays as narrow as it is stored.
        let is_whole = graph.as_load(id).is_some() || !graph.uses_any(id, taps);
        let is_table = graph.uses(id, column)
            && is_whole
            && !graph.ty(id).is_index()
            && graph.free(id).iter().all(|it| loops.contains(it))
            && graph.is_constant(id);
        is_table.then(|| {
            let table = graph.tabulated(&loops, id, location);
            graph.load(table, loops)
        })
    })
}
