//! Strided slices, and the shapes that regroup dimensions. Memrefs and tensors share them.

use crate::{
    Machine,
    code::Slot,
    fault::{Step, require},
    shape::{self, for_each_point, row_major_strides},
    translate::{Mixed, Translator},
    value::{Array, Lane},
};
use itertools::izip;
use polyhex_ir::{AttributeExt, Extent, Op};

/// The offsets, sizes and strides of an op.
pub struct Slice {
    pub offsets: Mixed,
    pub sizes: Mixed,
    pub strides: Mixed,
}

/// A strided part of an array or of a buffer, in elements.
pub struct Window {
    pub start: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Slice {
    pub fn new<'c>(t: &mut Translator<'c>, op: Op<'c>, dynamic: [Vec<Slot>; 3]) -> Option<Self> {
        Some(Self {
            offsets: t.mixed(op, "static_offsets", &dynamic[0])?,
            sizes: t.mixed(op, "static_sizes", &dynamic[1])?,
            strides: t.mixed(op, "static_strides", &dynamic[2])?,
        })
    }

    /// Where the slice lies in something with these strides. It must lie within `bounds`.
    pub fn window(&self, m: &Machine, bounds: Option<&[i64]>, strides: &[i64]) -> Step<Window> {
        let (offsets, sizes, steps) =
            (self.offsets.get(m)?, self.sizes.get(m)?, self.strides.get(m)?);
        shape::check_sizes(&sizes)?;
        let bounds = bounds.filter(|_| shape::count(&sizes) > 0).unwrap_or_default();
        for (&first, size, step, &bound) in izip!(&offsets, &sizes, &steps, bounds) {
            shape::check_index(first, bound)?;
            shape::check_index(first.saturating_add((size - 1).saturating_mul(*step)), bound)?;
        }
        let scaled = steps.iter().zip(strides).map(|(step, stride)| step.wrapping_mul(*stride));
        Ok(Window { start: shape::dot(&offsets, strides), sizes, strides: scaled.collect() })
    }

    pub fn of_array(&self, m: &Machine, array: &Array) -> Step<Window> {
        self.window(m, Some(&array.shape), &row_major_strides(&array.shape))
    }

    /// The tensor in `destination`, with that in `source` in this slice of it.
    pub fn insert(&self, m: &mut Machine, source: Slot, destination: Slot) -> Step<Array> {
        let (source, mut array) = (m.array(source), m.owned_array(destination)?);
        let window = self.of_array(m, &array)?;
        let [given, taken] =
            [&source.shape, &window.sizes].map(|shape| shape.iter().filter(|&&size| size != 1));
        require!(
            given.eq(taken),
            "a tensor of {:?} goes into a slice of {:?}",
            source.shape,
            window.sizes
        );
        window.write(m, &source.lanes, &mut array).map(|()| array)
    }
}

impl Window {
    /// The part of a row-major array of this shape that starts at `offsets`.
    pub fn within(shape: &[i64], offsets: &[i64], sizes: &[i64]) -> Self {
        let strides = row_major_strides(shape);
        let start = shape::dot(offsets, &strides);
        Self {
            start,
            sizes: sizes.to_vec(),
            strides: strides[shape.len() - sizes.len()..].to_vec(),
        }
    }

    /// Visits the positions in row-major order.
    fn visit(&self, mut visit: impl FnMut(usize)) -> Step {
        let outer = self.sizes.len().saturating_sub(1);
        let (&length, &step) = self.sizes.last().zip(self.strides.last()).unwrap_or((&1, &0));
        for_each_point(&self.sizes[..outer], |point| {
            let first = self.start + shape::dot(point, &self.strides);
            (0..length).for_each(|at| visit((first + at * step) as usize));
            Ok(())
        })
    }

    pub fn read(&self, m: &Machine, from: &[Lane]) -> Step<Array> {
        let mut lanes = m.reserve(shape::count(&self.sizes))?;
        self.visit(|position| lanes.push(from[position]))?;
        Ok(Array { shape: self.sizes.clone(), lanes })
    }

    pub fn write(&self, m: &Machine, lanes: &[Lane], to: &mut Array) -> Step {
        m.spend(lanes.len())?;
        let mut lanes = lanes.iter();
        self.visit(|position| to.lanes[position] = *lanes.next().expect("the shapes agree"))
    }
}

/// The dimensions of a slice that its type keeps. `fits(dim, result)` says whether a dimension
/// can be that one of the result; one of the static size 1 may also be dropped.
pub fn kept_dims(
    op: Op,
    result: &[Extent],
    fits: &dyn Fn(usize, usize) -> bool,
) -> Option<Vec<usize>> {
    let sizes = op.ints_attr("static_sizes")?;
    // For each count of result dimensions, one way to find them among the dimensions so far.
    let mut ways = vec![None; result.len() + 1];
    ways[0] = Some(Vec::new());
    for (dim, &size) in sizes.iter().enumerate() {
        for count in (0..=result.len()).rev() {
            let dropped = ways[count].take().filter(|_| size == 1);
            let kept = || {
                let last = count.checked_sub(1)?;
                let agrees = result[last].unwrap_or(polyhex_ir::DYNAMIC) == size && fits(dim, last);
                Some([ways[last].as_deref().filter(|_| agrees)?, &[dim]].concat())
            };
            ways[count] = dropped.or_else(kept);
        }
    }
    ways.pop()?
}

/// The groups of dimensions of an `expand_shape` or a `collapse_shape`.
pub fn reassociation(op: Op) -> Option<Vec<Vec<i64>>> {
    op.attr("reassociation")?.as_list()?.into_iter().map(AttributeExt::as_ints).collect()
}

pub fn collapsed(sizes: &[i64], groups: &[Vec<i64>]) -> Vec<i64> {
    groups.iter().map(|group| shape::count(&shape::permuted(sizes, group)) as i64).collect()
}
