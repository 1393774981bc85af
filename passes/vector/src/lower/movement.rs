//! The ops that only move lanes, and constants.

use super::pieces::{Lanes, Pieces, lanes_of};
use super::values::{Lowered, Lowering, Site, is_shaped};
use crate::common::lanes::{Lane, constant_lanes, count, dynamic_start, origins_with_scalars};
use polyhex_ir::{DYNAMIC, prelude::*};
use std::collections::HashMap;

/// A position of -1 in an extract or insert gives poison.
const POISON: i64 = -1;

fn is_core(op: Op) -> bool {
    let is_flat = |value: Value| value.ty().lanes().is_some();
    let is_scalar = |value: Value| !value.ty().is_vector();
    match op.name() {
        "vector.shuffle" => is_flat(op.operand(0)) && op.operand(0).ty() == op.operand(1).ty(),
        "vector.extract" => is_flat(op.operand(0)) && is_scalar(op.result(0)),
        "vector.broadcast" | "vector.insert" | "vector.from_elements" => {
            is_scalar(op.operand(0)) && is_flat(op.result(0))
        }
        "arith.constant" | "ub.poison" => !is_shaped(op.result(0).ty()),
        _ => false,
    }
}

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_movement(&mut self, site: Site<'c>) -> Lowered<'c> {
        let Site { op, b, .. } = site;
        // Those of an empty `vector.mask`.
        if op.is("vector.yield") {
            return Some(op.operands().into_iter().map(|value| self.lanes(value)).collect());
        }
        let of = op.results().first()?.ty();
        let position = op.ints_attr("static_position").unwrap_or_default();
        Some(match op.name() {
            "vector.extract" | "vector.insert" if position.contains(&POISON) => {
                vec![vec![None; count(of)]]
            }
            _ if is_core(op) => return None,
            "ub.poison" => vec![vec![None; count(of)]],
            "arith.constant" => vec![self.constant(b, of, &constant_lanes(op.result(0))?)],
            "vector.step" => vec![lanes_of(&[b.ints(of, &Vec::from_iter(0..count(of) as i64))])],
            "vector.to_elements" => {
                self.lanes(op.operand(0)).into_iter().map(|lane| vec![lane]).collect()
            }
            "vector.extract" if position.contains(&DYNAMIC) => {
                vec![self.extract_dynamically(site)?]
            }
            "vector.insert" if position.contains(&DYNAMIC) => vec![self.insert_dynamically(site)?],
            _ => {
                op.results().into_iter().map(|result| self.moved(result)).collect::<Option<_>>()?
            }
        })
    }

    pub(super) fn constant(
        &self,
        b: Builder<'c>,
        of: Type<'c>,
        elements: &[Attribute<'c>],
    ) -> Lanes<'c> {
        let piece = |elements: &[Attribute<'c>]| match (elements, of.with_lanes(elements.len())) {
            (&[only], _) => b.constant(of.element(), only),
            (_, piece) => b.constant(piece, piece.elements_attr(elements)),
        };
        lanes_of(&Vec::from_iter(elements.chunks(self.piece_length(of)).map(piece)))
    }

    fn moved(&mut self, result: Value<'c>) -> Option<Lanes<'c>> {
        let mut operands = HashMap::new();
        let follow = |lane: Option<_>| {
            let Lane { vector, index } = lane?;
            operands.entry(vector).or_insert_with(|| self.lanes(vector))[index]
        };
        Some(origins_with_scalars(result)?.into_iter().map(follow).collect())
    }

    /// A scalar comes from a 1-D vector of all lanes. A part is selected from all that it may be.
    fn extract_dynamically(&mut self, Site { op, b, .. }: Site<'c>) -> Option<Lanes<'c>> {
        let (vector, of) = (op.operand(0), op.result(0).ty());
        let (start, lanes) = (dynamic_start(b, op, vector)?, self.lanes(vector));
        if count(of) == 1 {
            let flat = Pieces::new(b, of).vector(&lanes);
            return Some(lanes_of(&[at_lane(b, op, &[flat, start], of.element())]));
        }
        let mut parts = lanes.chunks(count(of)).map(<[_]>::to_vec);
        let first = parts.next()?;
        Some(parts.zip(1..).fold(first, |chosen, (part, number)| {
            self.select_part(b, start, number, of, [part, chosen])
        }))
    }

    fn insert_dynamically(&mut self, Site { op, b, .. }: Site<'c>) -> Option<Lanes<'c>> {
        let (of, vector) = (op.operand(0).ty(), op.operand(1));
        let (part, lanes) = (self.lanes(op.operand(0)), self.lanes(vector));
        let start = dynamic_start(b, op, vector)?;
        if count(of) == 1 {
            let mut pieces = Pieces::new(b, of);
            let operands = [pieces.piece(&part), pieces.vector(&lanes), start];
            return Some(lanes_of(&[at_lane(b, op, &operands, operands[1].ty())]));
        }
        let parts = lanes.chunks(count(of)).zip(0..).flat_map(|(old, number)| {
            self.select_part(b, start, number, of, [part.clone(), old.to_vec()])
        });
        Some(parts.collect())
    }

    /// The first of two parts of type `of` if lane `start` begins the part with this number.
    fn select_part(
        &self,
        b: Builder<'c>,
        start: Value<'c>,
        number: usize,
        of: Type<'c>,
        parts: [Lanes<'c>; 2],
    ) -> Lanes<'c> {
        let is_here = b.cmpi(Predicate::Eq, start, b.index((number * count(of)) as i64));
        let (mut pieces, length) = (Pieces::new(b, of), self.piece_length(of));
        let pairs = parts[0].chunks(length).zip(parts[1].chunks(length));
        let select =
            |(then, otherwise)| b.select(is_here, pieces.piece(then), pieces.piece(otherwise));
        lanes_of(&Vec::from_iter(pairs.map(select)))
    }
}

/// An extract or insert like `op` on a 1-D vector, at the lane that the last operand names.
fn at_lane<'c>(b: Builder<'c>, op: Op<'c>, operands: &[Value<'c>], of: Type<'c>) -> Value<'c> {
    let position = b.ctx().dense_i64_attr(&[DYNAMIC]);
    b.op(op.name()).operands(operands).attr("static_position", position).value(of)
}
