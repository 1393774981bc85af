//! What the cost model knows about a statement: trip counts, strides and its source loops.
//!
//! Everything here is an estimate that steers choices. Legality never rests on it.

use crate::apply::hyperplane::{linear_coefficients, range};
use crate::model::{Access, AccessKind, Scop, Statement};
use crate::tree::{Node, Tree};
use polyhex_analysis::ElementAccess;
use polyhex_ir::prelude::TypeExt;
use polyhex_isl::{Dim, Result, UnionSet};
use polyhex_target::ASSUMED_TRIP_COUNT;

/// The coefficient of an iterator in a subscript that depends on data.
const SCATTERED: i64 = 1000;
/// The ops in a plain update, and those that an access, a math function and a loop inside a statement count for.
const PLAIN_OPS: i64 = 16;
const ACCESS_OPS: i64 = 2;
const FUNCTION_OPS: i64 = 16;
const INNER_LOOP_OPS: i64 = 1024;

#[derive(Clone)]
pub struct Profile {
    /// Per iterator, how many values it takes at most, if that is known.
    pub bounds: Vec<Option<i64>>,
    /// Per iterator, its bound or a guess.
    pub extents: Vec<i64>,
    /// Per iterator, the source loop that it counts. Statements in one loop have the same number.
    pub loops: Vec<Option<usize>>,
    /// Parallel to the statement's accesses.
    pub accesses: Vec<Pattern>,
    /// How many times as long as a plain update one instance takes.
    pub weight: i64,
}

/// How an access moves through its array.
#[derive(Clone, PartialEq)]
pub struct Pattern {
    pub array: usize,
    pub writes: bool,
    /// The subscripts are linear in the iterators, and the access always happens.
    pub regular: bool,
    pub element_bytes: i64,
    /// By array dimension, then by iterator.
    pub coefficients: Vec<Vec<i64>>,
    /// Per iterator, the step in elements, without its sign.
    pub strides: Vec<i64>,
}

impl Pattern {
    pub fn varies(&self, iterator: usize) -> bool {
        self.coefficients.iter().any(|subscript| subscript[iterator] != 0)
    }

    /// The array dimensions along which `iterator` moves.
    pub fn driven_by(&self, iterator: usize) -> impl Iterator<Item = usize> {
        let dimensions = self.coefficients.iter().enumerate();
        dimensions.filter(move |(_, subscript)| subscript[iterator] != 0).map(|(index, _)| index)
    }

    /// Some element is touched more than once while the `open` iterators run.
    pub fn has_reuse(&self, open: &[usize]) -> bool {
        let moves = |subscript: &&Vec<i64>| open.iter().any(|&iterator| subscript[iterator] != 0);
        self.coefficients.iter().filter(moves).count() < open.len()
    }

    /// The bytes touched while the `open` iterators run through their `extents`.
    pub fn footprint(&self, open: &[usize], extents: &[i64]) -> i64 {
        let span = |subscript: &Vec<i64>| {
            let moving = open.iter().filter(|&&iterator| subscript[iterator] != 0);
            moving.fold(1i64, |span, &iterator| span.saturating_add(extents[iterator] - 1))
        };
        self.coefficients.iter().map(span).fold(self.element_bytes, i64::saturating_mul)
    }
}

impl Profile {
    /// Roughly what all instances cost.
    pub fn work(&self) -> i64 {
        self.extents.iter().copied().fold(self.weight, i64::saturating_mul)
    }

    pub fn of_each(scop: &Scop, source: &Tree) -> Result<Vec<Self>> {
        let profile = |statement| Self::of(scop, statement);
        let mut profiles = scop.statements.iter().map(profile).collect::<Result<Vec<_>>>()?;
        let everything: Vec<_> = (0..profiles.len()).collect();
        number_loops(scop, source, &everything, &mut 0, &mut profiles)?;
        Ok(profiles)
    }

    fn of(scop: &Scop, statement: &Statement) -> Result<Self> {
        let depth = statement.domain.dim(Dim::Set)?;
        let pattern = |access| Self::pattern(scop, access, depth);
        let accesses = statement.accesses.iter().map(pattern).collect::<Result<Vec<_>>>()?;
        let bound = |iterator| {
            let (low, high) = range(&statement.domain, iterator)?;
            Ok(low.zip(high).and_then(|(low, high)| high.checked_sub(low)?.checked_add(1)))
        };
        let bounds = (0..depth).map(bound).collect::<Result<Vec<_>>>()?;
        let extent = |iterator: usize| {
            let sizes = accesses.iter().filter(|access| access.regular).flat_map(|access| {
                let shape = &scop.arrays[access.array].shape;
                access.driven_by(iterator).filter_map(|dimension| *shape.get(dimension)?)
            });
            // The type of a parameter can bound a loop, far above any likely size.
            let likely = bounds[iterator].filter(|&bound| bound < i64::from(i32::MAX));
            likely.or(sizes.min()).unwrap_or(ASSUMED_TRIP_COUNT).max(1)
        };
        let extents = (0..depth).map(extent).collect();
        let ops = statement.op.descendants().into_iter().map(|op| match op.name() {
            _ if op.is_loop() => INNER_LOOP_OPS,
            "arith.divf" => FUNCTION_OPS,
            _ if op.dialect() == "math" => FUNCTION_OPS,
            _ if ElementAccess::of(op).is_some() => ACCESS_OPS,
            _ => 1,
        });
        let weight = ((ops.sum::<i64>() + PLAIN_OPS / 2) / PLAIN_OPS).max(1);
        Ok(Self { bounds, extents, loops: vec![None; depth], accesses, weight })
    }

    fn pattern(scop: &Scop, access: &Access, depth: usize) -> Result<Pattern> {
        let array = &scop.arrays[access.array];
        let mut regular = access.kind != AccessKind::MayWrite;
        let mut coefficients = Vec::new();
        for subscript in &access.subscripts {
            let linear = subscript.as_ref().map(linear_coefficients).transpose()?.flatten();
            regular &= linear.is_some();
            coefficients.push(match (linear, subscript) {
                (Some(linear), _) => linear,
                // Clamped and divided subscripts mostly advance by one element, or none.
                (None, Some(subscript)) => (0..depth)
                    .map(|iterator| subscript.involves_dims(Dim::In, iterator, 1).map(i64::from))
                    .collect::<Result<_>>()?,
                (None, None) => vec![SCATTERED; depth],
            });
        }
        let stride = |iterator: usize| {
            let dimensions = coefficients.iter().zip(&array.shape);
            let signed = dimensions.fold(0i64, |stride, (subscript, size)| {
                let outer = stride.saturating_mul(size.unwrap_or(ASSUMED_TRIP_COUNT));
                outer.saturating_add(subscript[iterator])
            });
            signed.saturating_abs()
        };
        Ok(Pattern {
            array: access.array,
            writes: access.kind != AccessKind::Read,
            regular,
            element_bytes: array
                .element
                .bits()
                .map_or(8, |bits| i64::from(bits.div_ceil(8).max(1))),
            strides: (0..depth).map(stride).collect(),
            coefficients,
        })
    }

    /// The only write, if there is exactly one.
    pub fn write(&self) -> Option<&Pattern> {
        let mut writes = self.accesses.iter().filter(|access| access.writes);
        writes.next().filter(|_| writes.next().is_none())
    }
}

fn number_loops(
    scop: &Scop,
    tree: &Tree,
    reaching: &[usize],
    next: &mut usize,
    profiles: &mut [Profile],
) -> Result<()> {
    let mut reaching = reaching.to_vec();
    match &tree.node {
        Node::Filter(filter) => reaching = passing(scop, &reaching, filter)?,
        Node::Band(band) => {
            for member in &band.members {
                for &statement in &reaching {
                    let space = scop.statements[statement].domain.get_space()?;
                    let space = space.from_domain()?.add_dims(Dim::Out, 1)?;
                    let linear = linear_coefficients(&member.schedule.extract_pw_aff(&space)?)?;
                    // Only a loop that counts one iterator upwards can change places.
                    if let Some(linear) = linear
                        && linear.iter().filter(|&&coefficient| coefficient != 0).count() == 1
                        && let Some(iterator) = linear.iter().position(|&value| value == 1)
                    {
                        profiles[statement].loops[iterator] = Some(*next);
                    }
                }
                *next += 1;
            }
        }
        _ => {}
    }
    tree.children.iter().try_for_each(|child| number_loops(scop, child, &reaching, next, profiles))
}

fn passing(scop: &Scop, statements: &[usize], filter: &UnionSet) -> Result<Vec<usize>> {
    let sets = filter.get_set_list()?;
    let names = sets.iter().map(|set| set.get_tuple_name()).collect::<Result<Vec<_>>>()?;
    let passes = |&index: &usize| names.iter().flatten().any(|n| *n == scop.statements[index].name);
    Ok(statements.iter().copied().filter(passes).collect())
}
