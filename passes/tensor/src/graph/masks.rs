//! Keeps in bytes the masks that are read more than once, since booleans are loaded one by one.
//!
//! ```text
//! select(mask[i, j], x[h, i, j], y)    =>    select(bytes[i, j] != 0, x[h, i, j], y)
//! ```

use super::{layout::convert, model::Graph};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

pub fn widen(graph: &mut Graph) {
    let (boolean, byte) = (graph.ctx.int_type(1), graph.ctx.int_type(8));
    let (zero, mut copies) = (graph.int(byte, 0), HashMap::new());
    let differs = graph.attrs(&[("predicate", graph.ctx.i64_attr(Predicate::Ne as i64))]);
    graph.replace_nests(|graph, mut nest| {
        let iterations = graph.iterations(&nest.loops);
        nest.stores[0].value = graph.rewrite(nest.value(), &mut |graph, id| {
            let (mask, at) = graph.as_load(id).filter(|_| graph.ty(id) == boolean)?;
            (graph.elements(mask) < iterations && graph.elements(mask) > 1.0).then_some(())?;
            let order = Vec::from_iter(0..at.len());
            let bytes = *copies.entry(mask).or_insert_with(|| {
                convert(graph, mask, &order, nest.location, |graph, it| graph.resize(it, 8, false))
            });
            let element = graph.load(bytes, at);
            Some(graph.op("arith.cmpi", differs, &[element, zero], boolean))
        });
        vec![nest]
    });
}
