//! Builds 1-D vectors and scalars from lists of lanes.

use crate::common::lanes::{
    Lane, all_lanes, assemble, constant_lanes, from_elements, is_poison, sources,
};
use itertools::Itertools;
use polyhex_analysis::limits::MAX_VECTOR_ELEMENTS;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// The lanes of a vector in row-major order: each a lane of a 1-D vector, a scalar, or poison.
pub type Lanes<'c> = Vec<Option<Lane<'c>>>;

/// The lanes of some 1-D vectors or scalars, one after the other.
pub fn lanes_of<'c>(pieces: &[Value<'c>]) -> Lanes<'c> {
    all_lanes(pieces).collect()
}

/// Reads `lanes` at each point of a space with these `sizes`, visiting the dimensions of `order`
/// from the outermost in. `lanes` has the dimensions `own`, and is repeated along the others.
pub fn spread<'c>(
    lanes: &[Option<Lane<'c>>],
    own: &[usize],
    sizes: &[usize],
    order: &[usize],
) -> Lanes<'c> {
    let stride = |dimension| match own.iter().position(|&other| other == dimension) {
        Some(at) => own[at + 1..].iter().map(|&inner| sizes[inner]).product(),
        None => 0,
    };
    let offsets = order.iter().fold(vec![0], |starts, &dimension| {
        let stride: usize = stride(dimension);
        let steps = starts.into_iter().cartesian_product(0..sizes[dimension]);
        steps.map(|(start, step)| start + step * stride).collect()
    });
    offsets.into_iter().map(|offset: usize| lanes[offset]).collect()
}

/// Builds pieces of one element type at one place, each once.
pub struct Pieces<'c> {
    b: Builder<'c>,
    element: Type<'c>,
    built: HashMap<Lanes<'c>, Value<'c>>,
    joined: HashMap<Vec<Value<'c>>, Value<'c>>,
}

impl<'c> Pieces<'c> {
    pub fn new(b: Builder<'c>, of: Type<'c>) -> Self {
        Self { b, element: of.element(), built: HashMap::new(), joined: HashMap::new() }
    }

    /// A scalar for one lane, and a vector for more.
    pub fn piece(&mut self, lanes: &[Option<Lane<'c>>]) -> Value<'c> {
        match *lanes {
            [lane] => self.scalar(lane),
            _ => self.vector(lanes),
        }
    }

    pub fn scalar(&self, lane: Option<Lane<'c>>) -> Value<'c> {
        let Some(Lane { vector, index }) = lane.filter(|lane| !is_poison(lane.vector)) else {
            return self.b.poison(self.element);
        };
        match vector.definer().map(|op| (op, op.name())) {
            _ if !vector.ty().is_vector() => vector,
            Some((op, "vector.from_elements")) => op.operand(index),
            Some((op, "vector.broadcast")) if !op.operand(0).ty().is_vector() => op.operand(0),
            _ => match constant_lanes(vector) {
                Some(elements) => self.b.constant(self.element, elements[index]),
                None => self.b.extract(vector, index),
            },
        }
    }

    pub fn vector(&mut self, lanes: &[Option<Lane<'c>>]) -> Value<'c> {
        if let Some(&vector) = self.built.get(lanes) {
            return vector;
        }
        let vector = self.build(lanes);
        self.built.insert(lanes.to_vec(), vector);
        vector
    }

    fn build(&mut self, lanes: &[Option<Lane<'c>>]) -> Value<'c> {
        let (b, of) = (self.b, self.element.with_lanes(lanes.len()));
        let is_scalar = |lane: &Lane| !lane.vector.ty().is_vector();
        let given = || lanes.iter().flatten();
        if let Ok(&lane) = given().all_equal_value()
            && (is_scalar(&lane) || given().count() > 1)
        {
            let scalar = self.scalar(Some(lane));
            return match scalar.constant() {
                Some(value) => b.constant(of, of.splat_attr(value)),
                None => b.broadcast(scalar, lanes.len()),
            };
        }
        if lanes.iter().all(|lane| lane.as_ref().is_some_and(is_scalar)) {
            return from_elements(b, of, &Vec::from_iter(given().map(|lane| lane.vector)));
        }
        let shuffled: Lanes =
            lanes.iter().map(|lane| lane.filter(|lane| !is_scalar(lane))).collect();
        let scalars =
            lanes.iter().zip(0..).filter_map(|(lane, at)| Some((lane.filter(is_scalar)?, at)));
        scalars.fold(self.shuffle(&shuffled), |vector, (scalar, at)| {
            let insert = b.op("vector.insert").operands(&[scalar.vector, vector]);
            insert.attr("static_position", b.ctx().dense_i64_attr(&[at])).value(of)
        })
    }

    /// Many sources are joined first, so that all rows of a transposition share that work.
    fn shuffle(&mut self, lanes: &[Option<Lane<'c>>]) -> Value<'c> {
        let (mut starts, mut total) = (HashMap::new(), 0);
        let sources = Vec::from_iter(sources(lanes));
        for &source in &sources {
            starts.insert(source, total);
            total += source.ty().lanes().unwrap_or(1);
        }
        if sources.len() <= 2 || total > MAX_VECTOR_ELEMENTS as usize {
            return assemble(self.b, self.element, lanes);
        }
        let vector = self.join(&sources);
        let moved = |lane: Lane<'c>| Lane { vector, index: starts[&lane.vector] + lane.index };
        assemble(self.b, self.element, &Vec::from_iter(lanes.iter().map(|lane| lane.map(moved))))
    }

    fn join(&mut self, vectors: &[Value<'c>]) -> Value<'c> {
        if let [only] = *vectors {
            return only;
        }
        if let Some(&joined) = self.joined.get(vectors) {
            return joined;
        }
        let (left, right) = vectors.split_at(vectors.len().next_power_of_two() / 2);
        let halves = [self.join(left), self.join(right)];
        let joined = assemble(self.b, self.element, &lanes_of(&halves));
        self.joined.insert(vectors.to_vec(), joined);
        joined
    }
}
