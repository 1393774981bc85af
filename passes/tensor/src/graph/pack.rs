//! Packs constant weights into the panels that a register tile reads from start to end.
//!
//! ```text
//! for m, n: out[m, n] = sum a[m, k] * w[n, k]
//!     =>    for p, m, j < 64: out[m, 64 p + j] = sum a[m, k] * packed[p, k, j]
//! ```

use super::{
    expr::Id,
    model::{Graph, Nest, bytes_of},
    product::Product,
};
use crate::shape::Size;
use polyhex_ir::TypeExt;

pub fn pack(graph: &mut Graph) {
    // Where a multiplication takes its weights from scalar registers, the scheduler packs.
    if graph.options.target.packed_operand_bytes == 0 {
        graph.replace_nests(|graph, nest| panels(graph, &nest).unwrap_or_else(|| vec![nest]));
    }
}

/// Lengthens the rows of a product's data, if those of a tile would all fall into one set of the cache.
pub fn pad_rows(graph: &mut Graph) {
    const WAY_BYTES: i64 = 4096;
    let nests: Vec<_> = graph.layers().into_iter().flat_map(|it| graph[it].nests.clone()).collect();
    for product in nests.iter().filter_map(|nest| graph.product_in(nest)).collect::<Vec<_>>() {
        let Some((tensor, _)) =
            graph.main_load(product.factors[0]).and_then(|it| graph.as_load(it))
        else {
            continue;
        };
        let line =
            graph.options.target.caches.line_bytes.max(graph.options.target.vector_bytes) as i64;
        let tensor = &mut graph[tensor];
        let bytes = bytes_of(tensor.element) as i64;
        let is_free = tensor.given.is_none() && !tensor.is_result && !tensor.is_constant;
        if let [.., _, Size::Static(length)] = &mut tensor.shape[..]
            && is_free
            && *length * bytes % WAY_BYTES == 0
        {
            *length += line / bytes;
        }
    }
}

fn panels<'c>(graph: &mut Graph<'c>, nest: &Nest<'c>) -> Option<Vec<Nest<'c>>> {
    let product = graph.product_in(nest).filter(|_| nest.stages.is_empty())?;
    let ([mut data, mut weights], (&column, outer)) = (product.factors, nest.loops.split_last()?);
    let is_late = !product.has_weights && graph.packs_at_run_time(nest, &product);
    if is_late && graph.uses(data, column) {
        (data, weights) = (weights, data);
    }
    if !product.has_weights && !is_late || graph.uses(data, column) || !graph.uses(weights, column)
    {
        return None;
    }
    // A plain matrix is one that the scheduler packs as well.
    if is_late && is_compact(graph, weights, &[&product.reduce.loops[..], &[column]].concat()) {
        return None;
    }
    let columns = graph.extent(column).extent()?;
    let (groups, rows): (Vec<_>, Vec<_>) = outer.iter().partition(|&&it| graph.uses(weights, it));
    let depth =
        graph.iterations(&product.reduce.loops) * bytes_of(graph.ty(graph.main_load(weights)?));
    let width = panel_width(graph, &product, columns, depth);
    // Weights that stay in the cache are read again for each line of an image, which is read once.
    let are_cached =
        depth * columns as f64 * graph.iterations(&groups) <= graph.second_cache() / 4.0;
    let (before, after) = rows.split_at(if are_cached { rows.len().saturating_sub(1) } else { 0 });
    let parts = [(0, columns / width, width), (columns - columns % width, 1, columns % width)];
    let mut nests = Vec::new();
    for (start, count, width) in parts.into_iter().filter(|it| it.1 > 0 && it.2 > 0) {
        let (panel, lane) = (graph.counter(count), graph.counter(width));
        let subscript = graph.linear(start, &[(panel, width), (lane, 1)]);
        let mut nest = nest.clone();
        let order = [&groups[..], &[panel], &product.reduce.loops, &[lane]].concat();
        let step = graph.substitute(product.reduce.step, &[column], &[subscript]);
        let is_weight =
            |&it: &Id| (is_late || graph.is_constant(it)) && graph.uses_any(it, &[panel, lane]);
        let loads: Vec<_> = graph.loads(&[step]).into_iter().filter(is_weight).collect();
        let is_tabular = |&it: &Id| graph.free(it).iter().all(|it| order.contains(it));
        if !loads.iter().all(is_tabular) {
            return None;
        }
        let packed: Vec<_> =
            loads.iter().map(|&it| graph.stored(&order, it, nest.location)).collect();
        nest.map(|root| {
            let root = graph.substitute(root, &[column], &[subscript]);
            graph.substitute(root, &loads, &packed)
        });
        nest.loops = [before, &groups, &[panel], after, &[lane]].concat();
        nest.loops.retain(|&it| graph.is_variable(it));
        nests.push(nest);
    }
    Some(nests)
}

/// Whether `loops` run through consecutive elements of `load`.
fn is_compact(graph: &Graph, load: Id, loops: &[Id]) -> bool {
    let loops = graph.used(load, loops);
    (0..loops.len())
        .all(|at| graph.load_stride(load, loops[at]) == graph.iterations(&loops[at + 1..]))
}

/// The columns in a panel of `depth` bytes for each: as many registers as waste least.
fn panel_width(graph: &Graph, product: &Product, columns: i64, depth: f64) -> i64 {
    let target = &graph.options.target;
    let lanes = target.lanes(8 * bytes_of(graph.ty(product.id)).max(4.0) as u32).max(1) as i64;
    let most = if target.vector_registers >= 32 { 4 } else { 3 };

    let fits = |&registers: &i64| {
        registers == 2 || depth * (registers * lanes) as f64 <= graph.second_cache() / 2.0
    };
    // A last panel costs another nest, and one of a single register runs at half speed.
    let waste = |registers: &i64| match (columns % (registers * lanes) + lanes - 1) / lanes {
        0 => 0,
        _ if columns < registers * lanes => 0,
        1 => 2,
        _ => 1,
    };
    // A panel that comes from the second cache shares that with the next, so it is best narrow.
    let is_near = depth * (most * lanes) as f64 <= target.caches.bytes[0] as f64;
    // A tile of dot products, or of a run-time number of rows, has too few rows for that.
    let is_open = graph.free(product.id).iter().any(|&it| graph.extent(it).extent().is_none());
    let is_wide = is_near || is_open || graph.ty(product.id).is_int();
    let rank = |registers: &i64| (waste(registers), if is_wide { -registers } else { *registers });
    lanes * (2..=most).filter(fits).min_by_key(rank).unwrap_or(2)
}
