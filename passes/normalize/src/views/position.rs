//! Where an access lies in a dense buffer, counted in elements, and its subscripts for any shape.

use super::place::Place;
use crate::arithmetic;
use indexmap::IndexMap;
use polyhex_analysis::affine::apply_map;
use polyhex_analysis::view_ops::parameters;
use polyhex_analysis::{Linear, Range, Ranges, memory, memory::Origin};
use polyhex_ir::{Extent, prelude::*};

/// `constant + Σ factor × value`, exactly, whenever the access runs.
#[derive(Clone, Default)]
pub struct Position<'c> {
    /// Each value's factor, and its range.
    pub terms: IndexMap<Value<'c>, (i64, Range)>,
    constant: i64,
}

/// An access, as a position in a buffer.
pub struct Located<'c> {
    pub buffer: Value<'c>,
    pub position: Position<'c>,
    /// Those of the views on the way, and so candidates for the buffer's.
    pub strides: Vec<i64>,
}

/// `None` unless the views lead to a dense buffer, and stay within it.
pub fn locate<'c>(op: Op<'c>, ranges: &Ranges<'c>) -> Option<Located<'c>> {
    let (b, mut place) = (Builder::before(op), Place::of(op));
    let (mut position, mut strides) = (Position::default(), Vec::new());
    let buffer = loop {
        let (of, view) = (place.memref.ty(), place.memref.definer());
        let own = of.strides_and_offset()?.0;
        for ((&index, stride), size) in place.indices.iter().zip(own).zip(of.shape()) {
            if size != Some(1) && index.constant_int() != Some(0) {
                position.add(index, stride?, size, ranges)?;
            }
            strides.extend(stride.filter(|_| size != Some(1)));
        }
        match view.map(|view| (view, view.name())) {
            Some((view, "memref.expand_shape" | "memref.collapse_shape" | "memref.reshape")) => {
                let source = Some(view.operand(0)).filter(|source| source.ty().is_memref())?;
                let start = Place { memref: source, indices: vec![b.index(0); source.ty().rank()] };
                place = start.fold(b, false);
            }
            Some((view, "memref.reinterpret_cast")) => {
                break reinterpreted(view, b, &mut position, ranges)?;
            }
            _ => break place.memref,
        }
    };
    buffer.ty().has_identity_layout().then_some(Located { buffer, position, strides })
}

/// The buffer behind a `reinterpret_cast`, whose offset counts from that buffer's start.
fn reinterpreted<'c>(
    view: Op<'c>,
    b: Builder<'c>,
    position: &mut Position<'c>,
    ranges: &Ranges<'c>,
) -> Option<Value<'c>> {
    let keeps_base = |memref: &Value| {
        let is_other = |op: Op| {
            matches!(op.name(), "memref.view" | "memref.memory_space_cast" | "vector.type_cast")
        };
        let is_aligned = memref.defined_by("memref.assume_alignment").is_some()
            && memref.ty().has_identity_layout();
        memory::view_source(*memref).is_some()
            && !memref.definer().is_some_and(is_other)
            && !is_aligned
    };
    let buffer = memory::views(view.result(0)).find(|memref| !keeps_base(memref))?;
    let offset = parameters(b, view)[0][0];
    position.add_sum(
        &expand(offset, ranges)
            .filter(|sum| ranges.of_sum(sum).within(ranges.of(offset)))
            .unwrap_or(Linear::term(offset)),
        1,
        ranges,
    )?;
    // It may reach beyond an argument, into the rest of the caller's buffer.
    let is_whole = matches!(memory::origin(buffer), Origin::Allocation | Origin::Global(_));
    let count = buffer
        .ty()
        .static_shape()
        .and_then(|shape| shape.into_iter().try_fold(1, i64::checked_mul));
    let is_within =
        count.is_some_and(|count| position.range().within(Range::new(0, i128::from(count) - 1)));
    let is_exact = position.range().within(ranges.of_type(offset.ty()));
    (is_whole && is_exact || is_within).then_some(buffer)
}

/// `value` as a sum, modulo the size of `index`, through `affine.apply` and known numbers.
fn expand<'c>(value: Value<'c>, ranges: &Ranges<'c>) -> Option<Linear<'c>> {
    let sum = Linear::of(value);
    sum.terms.iter().try_fold(Linear::constant(sum.constant), |all, (&term, &factor)| {
        let applied = term
            .defined_by("affine.apply")
            .filter(|op| !op.operands().iter().any(|it| it.defined_by("affine.apply").is_some()));
        let part = match (ranges.constant(term), applied) {
            (Some(number), _) => Linear::constant(number),
            (_, Some(op)) => {
                Linear::of(apply_map(Builder::before(op), op.attr("map"), &op.operands())[0])
            }
            _ => Linear::term(term),
        };
        Some(all + part * factor)
    })
}

impl<'c> Position<'c> {
    /// Adds a subscript of a dimension. One that may seem to leave the dimension stays one term,
    /// which is within it wherever the access runs.
    fn add(
        &mut self,
        index: Value<'c>,
        stride: i64,
        size: Extent,
        ranges: &Ranges<'c>,
    ) -> Option<()> {
        let extent =
            Range::new(0, size.map_or(ranges.of_type(index.ty()).high, |size| (size - 1).into()));
        match expand(index, ranges).filter(|sum| ranges.of_sum(sum).within(extent)) {
            Some(sum) => self.add_sum(&sum, stride, ranges),
            None => self.add_term(index, stride, extent),
        }
    }

    fn add_sum(&mut self, sum: &Linear<'c>, stride: i64, ranges: &Ranges<'c>) -> Option<()> {
        self.constant = self.constant.checked_add(sum.constant.checked_mul(stride)?)?;
        sum.terms.iter().try_for_each(|(&term, by)| {
            self.add_term(term, by.checked_mul(stride)?, ranges.of(term))
        })
    }

    fn add_term(&mut self, value: Value<'c>, factor: i64, range: Range) -> Option<()> {
        let (sum, _) = self.terms.entry(value).or_insert((0, range));
        *sum = sum.checked_add(factor)?;
        Some(())
    }

    pub fn range(&self) -> Range {
        let terms = self.terms.values().map(|&(factor, range)| range * factor.into());
        Range::from(self.constant) + terms.sum()
    }

    /// The quotient and the remainder for rows of `length` elements, if both are sums.
    pub fn divide(&self, length: i64) -> Option<(Self, Self)> {
        let (mut row, mut column) =
            (Self::default(), Self { constant: self.constant, ..Self::default() });
        for (&value, &(factor, range)) in &self.terms {
            match factor % length {
                0 => row.terms.insert(value, (factor / length, range)),
                _ => column.terms.insert(value, (factor, range)),
            };
        }
        row.constant = column.range().low.div_euclid(length.into()).try_into().ok()?;
        column.constant = column.constant.checked_sub(row.constant.checked_mul(length)?)?;
        (column.range().high < length.into()).then_some((row, column))
    }

    /// The subscripts for a shape with these strides, which are greatest first and end in 1.
    pub fn subscripts(&self, strides: &[i64]) -> Option<Vec<Self>> {
        let mut rest = self.clone();
        let mut next = |&stride: &i64| {
            let (row, column) = rest.divide(stride)?;
            rest = column;
            Some(row)
        };
        strides.iter().map(&mut next).collect()
    }

    pub fn build(&self, b: Builder<'c>, ranges: &Ranges<'c>) -> Value<'c> {
        let whole = ranges.of_type(b.ctx().index_type());
        let (mut sum, mut reach) = (b.index(0), Range::point(0));
        let constant = (b.index(self.constant), &(1, Range::from(self.constant)));
        for (value, &(factor, range)) in
            self.terms.iter().map(|(&value, term)| (value, term)).chain([constant])
        {
            let part = range * factor.into();
            reach = reach + part;
            let is_exact = part.within(whole) && reach.within(whole) && whole.contains(factor);
            let product = arithmetic(b, "arith.muli", [value, b.index(factor)], is_exact);
            sum = arithmetic(b, "arith.addi", [sum, product], is_exact);
            if !is_exact {
                reach = Range::signed(127);
            }
        }
        sum
    }
}
