//! The lanes of a vector of any rank, numbered in row-major order, and the ops that only move them.

use indexmap::IndexSet;
use polyhex_ir::prelude::*;

/// One lane of a vector. A scalar counts as a vector of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane<'c> {
    pub vector: Value<'c>,
    pub index: usize,
}

/// The shape of a vector of fixed size.
pub fn shape(of: Type) -> Option<Vec<usize>> {
    let sizes = (of.is_vector() && !of.is_scalable()).then(|| of.static_shape())??;
    Some(sizes.into_iter().map(|size| size as usize).collect())
}

/// The number of lanes in a vector of fixed size.
pub fn lane_count(of: Type) -> Option<usize> {
    Some(shape(of)?.iter().product())
}

/// Like [`lane_count`], and 1 for a scalar.
pub fn count(of: Type) -> usize {
    lane_count(of).unwrap_or(1)
}

/// Every position in `shape`, in row-major order.
pub fn positions(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut lane: usize| {
        let mut position = vec![0; shape.len()];
        for (coordinate, size) in position.iter_mut().zip(shape).rev() {
            (*coordinate, lane) = (lane % size, lane / size);
        }
        position
    })
}

fn lane_at(shape: &[usize], position: impl IntoIterator<Item = usize>) -> usize {
    shape.iter().zip(position).fold(0, |lane, (size, coordinate)| lane * size + coordinate)
}

/// The first lane that a `vector.extract` or `vector.insert` addresses in `vector`, if it is static.
pub fn static_start(op: Op, vector: Value) -> Option<usize> {
    let position = naturals(op, "static_position")?;
    Some(lane_at(&shape(vector.ty())?, position.into_iter().chain(std::iter::repeat(0))))
}

/// Like [`static_start`], as an `index`. A position outside the vector gives poison, so it is
/// brought inside.
pub fn dynamic_start<'c>(b: Builder<'c>, op: Op<'c>, vector: Value<'c>) -> Option<Value<'c>> {
    const DYNAMIC: i64 = i64::MIN;
    let position = op.ints_attr("static_position")?;
    let mut given = op.operands().into_iter().skip(if op.is("vector.insert") { 2 } else { 1 });
    let mut start = b.index(0);
    for (dimension, size) in shape(vector.ty())?.into_iter().enumerate() {
        let coordinate = match position.get(dimension) {
            Some(&DYNAMIC) => given.next()?,
            known => b.index(known.copied().unwrap_or(0)),
        };
        let inside = b.minui(coordinate, b.index(size as i64 - 1));
        start = b.addi(b.muli(start, b.index(size as i64)), inside);
    }
    Some(start)
}

fn naturals(op: Op, attribute: &str) -> Option<Vec<usize>> {
    op.ints_attr(attribute)?.into_iter().map(|number| number.try_into().ok()).collect()
}

/// Where each lane of `value` comes from, `None` being poison, if its op only moves lanes.
pub fn origins<'c>(value: Value<'c>) -> Option<Vec<Option<Lane<'c>>>> {
    let first = *value.definer()?.operands().first()?;
    (first.ty().is_vector() && value.ty().is_vector()).then(|| origins_with_scalars(value))?
}

/// Like [`origins`], also where the op takes or gives a scalar.
pub fn origins_with_scalars<'c>(value: Value<'c>) -> Option<Vec<Option<Lane<'c>>>> {
    let op = value.definer().filter(|op| op.dialect() == "vector" && op.operand_count() > 0)?;
    let sizes = |of: Type| if of.is_vector() { shape(of) } else { Some(Vec::new()) };
    let (from, to) = (sizes(op.operand(0).ty())?, sizes(value.ty())?);
    let (first_count, count) = (from.iter().product::<usize>(), to.iter().product::<usize>());
    let operands = op.operands();
    let lane = |operand: usize, index| Some(Lane { vector: operands[operand], index });
    let each = |origin: &dyn Fn(usize) -> Option<Lane<'c>>| (0..count).map(origin).collect();
    let by_position = |origin: &dyn Fn(&[usize]) -> usize| {
        positions(&to).map(|at| lane(0, origin(&at))).collect()
    };
    let inserted = |places: &mut dyn Iterator<Item = usize>| {
        let mut lanes: Vec<_> = each(&|index| lane(1, index));
        places.enumerate().for_each(|(index, place)| lanes[place] = lane(0, index));
        lanes
    };
    Some(match op.name() {
        "vector.shape_cast" => each(&|index| lane(0, index)),
        "vector.from_elements" => each(&|index| lane(index, 0)),
        "vector.interleave" => each(&|index| lane(index % 2, index / 2)),
        "vector.deinterleave" => each(&|index| lane(0, 2 * index + value.number())),
        "vector.shuffle" => {
            let mask = op.ints_attr("mask")?;
            let row = count / mask.len();
            each(&|index| {
                let from = usize::try_from(mask[index / row]).ok()? * row + index % row;
                from.checked_sub(first_count).map_or(lane(0, from), |from| lane(1, from))
            })
        }
        "vector.extract" => {
            let start = static_start(op, operands[0])?;
            each(&|index| lane(0, start + index))
        }
        "vector.insert" => inserted(&mut (static_start(op, value)?..).take(first_count)),
        "vector.extract_strided_slice" => {
            let offsets = naturals(op, "offsets")?;
            let offset = |dimension| offsets.get(dimension).unwrap_or(&0);
            by_position(&|at| {
                lane_at(&from, at.iter().enumerate().map(|(dimension, at)| at + offset(dimension)))
            })
        }
        "vector.insert_strided_slice" => {
            let offsets = naturals(op, "offsets")?;
            let slice = [vec![1; to.len() - from.len()], from].concat();
            let place = |at: Vec<usize>| {
                lane_at(&to, at.iter().zip(&offsets).map(|(at, offset)| at + offset))
            };
            inserted(&mut positions(&slice).map(place))
        }
        "vector.transpose" => {
            let permutation = naturals(op, "permutation")?;
            let mut inverse = vec![0; permutation.len()];
            permutation.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
            by_position(&|at| lane_at(&from, inverse.iter().map(|&dimension| at[dimension])))
        }
        "vector.broadcast" => by_position(&|at| {
            lane_at(
                &from,
                at[at.len() - from.len()..].iter().zip(&from).map(|(at, size)| at % size),
            )
        }),
        _ => return None,
    })
}

/// The elements of a constant vector.
pub fn constant_lanes(vector: Value) -> Option<Vec<Attribute>> {
    let constant = vector.constant()?;
    match constant.as_splat() {
        Some(element) => Some(vec![element; lane_count(vector.ty())?]),
        None => constant.as_list(),
    }
}

pub fn is_poison(value: Value) -> bool {
    value.defined_by("ub.poison").is_some()
}

/// The vectors that `lanes` come from, in the order of their first use.
pub fn sources<'c>(lanes: &[Option<Lane<'c>>]) -> IndexSet<Value<'c>> {
    lanes.iter().flatten().map(|lane| lane.vector).collect()
}

/// Builds a 1-D vector of `element` from lanes of 1-D vectors, with the fewest shuffles, each on
/// operands of one type.
pub fn assemble<'c>(b: Builder<'c>, element: Type<'c>, lanes: &[Option<Lane<'c>>]) -> Value<'c> {
    let of = element.with_lanes(lanes.len());
    let mut sources = sources(lanes);
    sources.retain(|&source| !is_poison(source));
    let lanes: Vec<_> =
        lanes.iter().map(|lane| lane.filter(|lane| sources.contains(&lane.vector))).collect();
    let Some(&first) = sources.first() else { return b.poison(of) };
    let in_place = || {
        lanes.iter().enumerate().all(|(index, lane)| lane.is_none_or(|lane| lane.index == index))
    };
    if sources.len() == 1 && first.ty() == of && in_place() {
        return first;
    }
    if let Some(constants) =
        sources.iter().map(|&source| constant_lanes(source)).collect::<Option<Vec<_>>>()
    {
        let element = |lane: Lane| Some(constants[sources.get_index_of(&lane.vector)?][lane.index]);
        let elements: Vec<_> =
            lanes.iter().map(|lane| lane.and_then(element).unwrap_or(constants[0][0])).collect();
        return b.constant(of, of.elements_attr(&elements));
    }
    let picks =
        |source: Value<'c>| lanes.iter().map(move |lane| lane.filter(|lane| lane.vector == source));
    let mut mask: Vec<_> =
        picks(first).map(|lane| lane.map_or(-1, |lane| lane.index as i64)).collect();
    if sources.len() == 1 {
        return b.shuffle(first, first, &mask);
    }
    sources.iter().skip(1).fold(first, |so_far, &source| {
        let length = so_far.ty().lanes().max(source.ty().lanes()).unwrap_or(1);
        for (pick, lane) in mask.iter_mut().zip(picks(source)) {
            *pick = lane.map_or(*pick, |lane| (length + lane.index) as i64);
        }
        let joined = b.shuffle(pad(b, so_far, length), pad(b, source, length), &mask);
        mask.iter_mut()
            .zip(0..)
            .filter(|(pick, _)| **pick >= 0)
            .for_each(|(pick, index)| *pick = index);
        joined
    })
}

/// `vector` with poison after it, up to `length` lanes.
fn pad<'c>(b: Builder<'c>, vector: Value<'c>, length: usize) -> Value<'c> {
    let own = vector.ty().lanes().unwrap_or(1);
    let lanes: Vec<_> =
        (0..length).map(|index| (index < own).then_some(Lane { vector, index })).collect();
    if own == length { vector } else { assemble(b, vector.ty().element(), &lanes) }
}

/// The lanes of `vectors`, one vector after the other.
pub fn all_lanes<'c>(vectors: &[Value<'c>]) -> impl Iterator<Item = Option<Lane<'c>>> {
    vectors.iter().flat_map(|&vector| {
        (0..lane_count(vector.ty()).unwrap_or(1)).map(move |index| Some(Lane { vector, index }))
    })
}

/// `length` lanes of a 1-D vector from `start` on, with poison past its end.
pub fn slice<'c>(b: Builder<'c>, vector: Value<'c>, start: usize, length: usize) -> Value<'c> {
    let own = vector.ty().lanes().unwrap_or(1);
    let lanes: Vec<_> = (start..start + length)
        .map(|index| (index < own).then_some(Lane { vector, index }))
        .collect();
    assemble(b, vector.ty().element(), &lanes)
}

/// A vector from its elements.
pub fn from_elements<'c>(b: Builder<'c>, of: Type<'c>, elements: &[Value<'c>]) -> Value<'c> {
    b.op("vector.from_elements").operands(elements).value(of)
}
