//! Sizes and slices, each part of which is a constant or a value, and the ops that take them.

use polyhex_ir::{DYNAMIC, Extent, prelude::*};
use std::iter::zip;

/// A size, offset or step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size<'c> {
    Static(i64),
    Dynamic(Value<'c>),
}

use Size::{Dynamic, Static};

impl<'c> Size<'c> {
    pub fn extent(self) -> Extent {
        match self {
            Static(size) => Some(size),
            Dynamic(_) => None,
        }
    }

    pub fn value(self, b: Builder<'c>) -> Value<'c> {
        match self {
            Static(size) => b.index(size),
            Dynamic(value) => value,
        }
    }

    /// The number, also if it is the value of a constant.
    pub fn known(self) -> Extent {
        match self {
            Static(size) => Some(size),
            Dynamic(value) => value.constant_int(),
        }
    }

    /// Whether both are surely the same number.
    pub fn equals(self, other: Self) -> bool {
        self == other || self.known().is_some() && self.known() == other.known()
    }

    pub fn plus(self, b: Builder<'c>, other: Self) -> Self {
        match (self, other) {
            (Static(left), Static(right)) => Static(left.wrapping_add(right)),
            (Static(0), size) | (size, Static(0)) => size,
            _ => Dynamic(b.addi(self.value(b), other.value(b))),
        }
    }

    pub fn times(self, b: Builder<'c>, other: Self) -> Self {
        match (self, other) {
            (Static(left), Static(right)) => Static(left.wrapping_mul(right)),
            (Static(1), size) | (size, Static(1)) => size,
            _ => Dynamic(b.muli(self.value(b), other.value(b))),
        }
    }

    /// The entries of a list in which `None` stands for the next of `values`.
    pub fn list(extents: &[Extent], values: &[Value<'c>]) -> Vec<Self> {
        let mut values = values.iter().copied();
        let entry = |extent: &Extent| extent.map(Static).or_else(|| values.next().map(Dynamic));
        extents.iter().filter_map(entry).collect()
    }

    /// Like [`Size::list`], for a list that is an attribute of `op`.
    pub fn list_of(op: Op<'c>, attribute: &str, values: &[Value<'c>]) -> Vec<Self> {
        let list = op.ints_attr(attribute).unwrap_or_default().into_iter();
        Self::list(&list.map(|it| (it != DYNAMIC).then_some(it)).collect::<Vec<_>>(), values)
    }
}

pub fn extents(sizes: &[Size]) -> Vec<Extent> {
    sizes.iter().map(|size| size.extent()).collect()
}

/// A list as ops hold it: an attribute, and operands for its dynamic entries.
pub fn split<'c>(ctx: Ctx<'c>, sizes: &[Size<'c>]) -> (Attribute<'c>, Vec<Value<'c>>) {
    let list: Vec<_> = sizes.iter().map(|size| size.extent().unwrap_or(DYNAMIC)).collect();
    let dynamic = |size: &Size<'c>| if let Dynamic(value) = *size { Some(value) } else { None };
    (ctx.dense_i64_attr(&list), sizes.iter().filter_map(dynamic).collect())
}

/// The sizes of a ranked tensor or memref.
pub fn sizes_of<'c>(b: Builder<'c>, shaped: Value<'c>) -> Vec<Size<'c>> {
    let given = shaped.definer().map(|view| match view.name() {
        "memref.subview" | "memref.reinterpret_cast" => view.operand_groups().swap_remove(2),
        "memref.expand_shape" => view.operands().split_off(1),
        _ => Vec::new(),
    });
    let shape = shaped.ty().shape();
    if let Some(given) =
        given.filter(|it| it.len() == shape.iter().filter(|it| it.is_none()).count())
    {
        return Size::list(&shape, &given);
    }
    let name = if shaped.ty().is_tensor() { "tensor.dim" } else { "memref.dim" };
    let size = |(dimension, extent): (usize, Extent)| {
        extent.map(Static).unwrap_or_else(|| {
            let dim = b.op(name).operands(&[shaped, b.index(dimension as i64)]);
            Dynamic(dim.value(b.ctx().index_type()))
        })
    };
    shape.into_iter().enumerate().map(size).collect()
}

/// `sizes`, static exactly where the type `of` is.
pub fn sizes_for<'c>(b: Builder<'c>, of: Type<'c>, sizes: &[Size<'c>]) -> Vec<Size<'c>> {
    let fit =
        |(extent, size): (Extent, &Size<'c>)| extent.map_or_else(|| Dynamic(size.value(b)), Static);
    zip(of.shape(), sizes).map(fit).collect()
}

/// Those of `sizes` that the type `of` leaves open.
pub fn dynamic_sizes<'c>(b: Builder<'c>, of: Type<'c>, sizes: &[Size<'c>]) -> Vec<Value<'c>> {
    split(b.ctx(), &sizes_for(b, of, sizes)).1
}

pub fn empty<'c>(b: Builder<'c>, of: Type<'c>, sizes: &[Size<'c>]) -> Value<'c> {
    b.op("tensor.empty").operands(&dynamic_sizes(b, of, sizes)).value(of)
}

pub fn splat<'c>(b: Builder<'c>, scalar: Value<'c>, of: Type<'c>, sizes: &[Size<'c>]) -> Value<'c> {
    b.op("tensor.splat").operands(&[scalar]).operands(&dynamic_sizes(b, of, sizes)).value(of)
}

pub fn extract<'c>(b: Builder<'c>, tensor: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
    b.op("tensor.extract").operands(&[tensor]).operands(indices).value(tensor.ty().element())
}

pub fn insert<'c>(
    b: Builder<'c>,
    scalar: Value<'c>,
    tensor: Value<'c>,
    indices: &[Value<'c>],
) -> Value<'c> {
    b.op("tensor.insert").operands(&[scalar, tensor]).operands(indices).value(tensor.ty())
}

pub fn cast<'c>(b: Builder<'c>, shaped: Value<'c>, to: Type<'c>) -> Value<'c> {
    let name = if to.is_tensor() { "tensor.cast" } else { "memref.cast" };
    if shaped.ty() == to { shaped } else { b.cast(name, shaped, to) }
}

/// A part of a tensor or memref.
#[derive(Clone)]
pub struct Slice<'c> {
    pub offsets: Vec<Size<'c>>,
    pub sizes: Vec<Size<'c>>,
    pub steps: Vec<Size<'c>>,
}

const LISTS: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

impl<'c> Slice<'c> {
    /// The slice that `op` extracts or inserts.
    pub fn of(op: Op<'c>) -> Self {
        let groups = op.operand_groups();
        let [offsets, sizes, steps] =
            [0, 1, 2].map(|at| Size::list_of(op, LISTS[at], &groups[groups.len() - 3 + at]));
        Self { offsets, sizes, steps }
    }

    /// A slice without gaps.
    pub fn at(offsets: Vec<Size<'c>>, sizes: Vec<Size<'c>>) -> Self {
        Self { offsets, steps: vec![Static(1); sizes.len()], sizes }
    }

    pub fn prefix(sizes: Vec<Size<'c>>) -> Self {
        Self::at(vec![Static(0); sizes.len()], sizes)
    }

    pub fn parts(&self) -> impl Iterator<Item = Size<'c>> {
        [&self.offsets, &self.sizes, &self.steps].into_iter().flatten().copied()
    }

    pub fn equals(&self, other: &Self) -> bool {
        zip(self.parts(), other.parts()).all(|(own, other)| own.equals(other))
    }

    /// Whether a step may be 0, so that the slice has one element several times.
    pub fn may_repeat(&self) -> bool {
        zip(&self.sizes, &self.steps)
            .any(|(size, step)| size.known() != Some(1) && step.known().unwrap_or(0) == 0)
    }

    /// The dimensions that are left in a slice of this shape. The others have a static size of 1.
    pub fn kept(&self, shape: &[Extent]) -> Vec<usize> {
        let mut left = shape.iter().peekable();
        let dimensions = 0..self.sizes.len();
        dimensions.filter(|&at| left.next_if_eq(&&self.sizes[at].extent()).is_some()).collect()
    }

    /// Builds the op `name`, which takes this slice after the operands `shaped`.
    pub fn build(
        &self,
        b: Builder<'c>,
        name: &str,
        shaped: &[Value<'c>],
        of: Type<'c>,
    ) -> Value<'c> {
        let lists = [&self.offsets, &self.sizes, &self.steps].map(|list| split(b.ctx(), list));
        let groups = shaped.chunks(1).chain(lists.iter().map(|(_, values)| &values[..]));
        let attrs: Vec<_> = zip(LISTS, &lists).map(|(name, list)| (name, list.0)).collect();
        b.op(name).operand_groups(&groups.collect::<Vec<_>>()).attrs(&attrs).value(of)
    }

    pub fn insert(&self, b: Builder<'c>, source: Value<'c>, into: Value<'c>) -> Value<'c> {
        // The verifier refuses an empty slice at the very end.
        let starts_at_end =
            |(offset, extent): (&Size, Extent)| extent.is_some() && offset.extent() == extent;
        if zip(&self.offsets, into.ty().shape()).any(starts_at_end) {
            return into;
        }
        self.build(b, "tensor.insert_slice", &[source, into], into.ty())
    }
}
