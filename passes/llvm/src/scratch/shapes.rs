//! States the shape of each buffer that a branch or loop hands on, if that is the same on every path.
//!
//! ```text
//! %r = scf.if %data { alloc(%n) } else { alloc(%n) }    =>    %r = scf.if ...
//!                                                             reinterpret_cast %r to sizes: [%n]
//! ```
//!
//! The shape is then known before the call, although the path is not.

use super::flow;
use crate::views::strides_from;
use indexmap::IndexSet;
use itertools::Itertools;
use polyhex_ir::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Size<'c> {
    Value(Value<'c>),
    /// A dimension of a memref.
    Of(Value<'c>, usize),
}

pub fn state(function: Function) {
    let holders = function.descendants().into_iter().filter(|&op| flow::controls(op).is_some());
    let is_dense = |value: &Value| value.ty().is_memref() && value.ty().has_identity_layout();
    let buffers = holders.flat_map(flow::defined_by).filter(is_dense);
    let shaped = buffers.filter_map(|buffer| Some((buffer, dynamic_sizes(buffer)?))).collect_vec();
    for (buffer, sizes) in shaped.into_iter().filter(|(_, sizes)| !sizes.is_empty()) {
        let (b, of, uses) = (Builder::after_value(buffer), buffer.ty(), buffer.uses());
        let value = |size| match size {
            Size::Value(value) => value,
            Size::Of(memref, dimension) => b.dim(memref, dimension),
        };
        let stated = reshaped(b, buffer, of, &sizes.into_iter().map(value).collect_vec());
        uses.into_iter().for_each(|found| found.user.set_operand(found.index, stated));
    }
}

fn dynamic_sizes(buffer: Value<'_>) -> Option<Vec<Size<'_>>> {
    let dynamic = buffer.ty().shape().into_iter().positions(|size| size.is_none());
    dynamic.map(|dimension| only_source(buffer, dimension)).collect()
}

/// The one size, from before the buffer's loop or branch, that all paths give a dimension.
fn only_source(buffer: Value<'_>, dimension: usize) -> Option<Size<'_>> {
    let (mut sizes, mut next) = (IndexSet::from([Size::Of(buffer, dimension)]), 0);
    let mut sources = Vec::new();
    while let Some(&size) = sizes.get_index(next) {
        match earlier(size) {
            Some(earlier) => sizes.extend(earlier),
            None => sources.push(size),
        }
        next += 1;
    }
    let source @ (Size::Value(value) | Size::Of(value, _)) =
        sources.into_iter().exactly_one().ok()?;
    let mut outer = flow::owner(buffer).ancestors().filter(|op| op.parent().is_some());
    outer.any(|op| op.block() == value.block()).then_some(source)
}

/// The sizes of which this one is a copy.
fn earlier(size: Size<'_>) -> Option<Vec<Size<'_>>> {
    let (memref, dimension) = match size {
        Size::Of(memref, dimension) => (memref, dimension),
        Size::Value(value) => {
            let dim = value.defined_by("memref.dim")?;
            let dimension = usize::try_from(dim.operand(1).constant_int()?).ok()?;
            let is_dynamic = dim.operand(0).ty().shape().get(dimension) == Some(&None);
            return is_dynamic.then(|| vec![Size::Of(dim.operand(0), dimension)]);
        }
    };
    let owner = flow::owner(memref);
    let memrefs = match owner.name() {
        _ if owner.is_allocation() => {
            let position =
                memref.ty().shape()[..dimension].iter().filter(|it| it.is_none()).count();
            return Some(vec![Size::Value(owner.operand(position))]);
        }
        "arith.select" => owner.operands()[1..].into(),
        _ => flow::controls(owner).map(|_| flow::senders(memref))?,
    };
    Some(memrefs.into_iter().map(|memref| Size::Of(memref, dimension)).collect())
}

/// The elements at the start of a dense buffer, as the type `of` with these dynamic sizes.
pub fn reshaped<'c>(
    b: Builder<'c>,
    buffer: Value<'c>,
    of: Type<'c>,
    sizes: &[Value<'c>],
) -> Value<'c> {
    let mut dynamic = sizes.iter().copied();
    let size = |known: Option<i64>| known.map(|it| b.index(it)).or_else(|| dynamic.next());
    let sizes = of.shape().into_iter().filter_map(size).collect_vec();
    b.reinterpret_cast(buffer, of, &[b.index(0)], &sizes, &strides_from(b, b.index(1), &sizes))
}
