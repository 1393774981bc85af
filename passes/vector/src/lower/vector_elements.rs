//! Accesses to memrefs of vectors, as a `memref.load` or `memref.store` for each element.

use super::masking;
use super::transfers::Transfer;
use super::values::sizes;
use crate::common::{access::advance, lanes::positions};
use polyhex_ir::prelude::*;

pub fn expand(op: Op) {
    let has_vectors = |memref: Value| memref.ty().element().is_vector();
    if let Some(transfer) = Transfer::of(op).filter(|transfer| has_vectors(transfer.memref)) {
        expand_transfer(op, &transfer);
    } else if op.dialect() == "vector"
        && let Some(access) = Access::of(op).filter(|access| has_vectors(access.memref))
    {
        let name = if access.is_store { "memref.store" } else { "memref.load" };
        let new = Builder::before(op).op(name).attrs(&op.attrs()).operands(&op.operands());
        op.replace(&new.results(&op.result_types()).build().results());
    }
}

/// An extract or insert.
fn at<'c>(b: Builder<'c>, operands: &[Value<'c>], position: &[usize], of: Type<'c>) -> Value<'c> {
    let name = if operands.len() == 1 { "vector.extract" } else { "vector.insert" };
    let position = Vec::from_iter(position.iter().map(|&at| at as i64));
    b.op(name)
        .operands(operands)
        .attr("static_position", b.ctx().dense_i64_attr(&position))
        .value(of)
}

fn expand_transfer<'c>(op: Op<'c>, transfer: &Transfer<'c>) {
    let Transfer { memref, given, vector, ref axes, .. } = *transfer;
    let outer = masking(op).unwrap_or(op);
    let (b, element) = (Builder::before(outer), memref.ty().element());
    let (mask, rest) = (
        masking(op).map(|op| op.operand(0)),
        masking(op).and_then(|op| op.operands().get(1).copied()),
    );
    let rooms: Vec<_> =
        axes.iter().map(|(axis, _)| axis.room(b, memref, &transfer.indices)).collect();
    let mut result = (op.result_count() > 0).then(|| b.poison(vector));
    for position in positions(&sizes(vector)[..vector.rank() - element.rank()]) {
        let (mut indices, mut steps) = (transfer.indices.clone(), Vec::new());
        for &(axis, own) in axes {
            indices[axis.dimension] = advance(b, indices[axis.dimension], position[own]);
            steps.push(position[own]);
        }
        let tests = rooms.iter().zip(&steps);
        let tests = tests
            .filter_map(|(&room, &step)| Some(b.cmpi(Predicate::Sgt, room?, b.index(step as i64))));
        let lane = if steps.is_empty() { &[0][..] } else { &steps };
        let on = mask.map(|mask| at(b, &[mask], lane, mask.ty().element()));
        let inside = tests.chain(on).reduce(|left, right| b.andi(left, right));
        let load = |b: Builder<'c>| b.load(element, memref, &indices);
        let store =
            |b: Builder<'c>| _ = b.store(at(b, &[given], &position, element), memref, &indices);
        match (&mut result, inside) {
            (None, None) => store(b),
            (None, Some(inside)) => _ = b.if_then(inside, store),
            (Some(result), _) => {
                let branch = |b, inside| vec![if inside { load(b) } else { given }];
                let mut part = inside.map_or_else(
                    || load(b),
                    |inside| b.if_else(inside, &[element], branch).result(0),
                );
                if let Some((on, rest)) = on.zip(rest) {
                    part = b.select(on, part, at(b, &[rest], &position, element));
                }
                *result = at(b, &[part, *result], &position, vector);
            }
        }
    }
    outer.replace(result.as_slice());
}
