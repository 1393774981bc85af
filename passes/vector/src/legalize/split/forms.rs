//! The forms of a value, and the conversions between them.

use super::{Form, Pieces, SCALARS, Split, Splitter};
use crate::common::lanes::{Lane, assemble, constant_lanes, count, is_poison, slice};
use crate::common::registers::{in_registers, is_mask, register_element};
use crate::common::{mask::Mask, stack::Stack};
use polyhex_ir::prelude::*;

/// Whether the result of `op` is as cheap to build in one form as in another.
pub fn is_free(op: Op) -> bool {
    match op.name() {
        "arith.constant" => op
            .attr("value")
            .is_some_and(|value| value.as_splat().is_some() || value.as_list().is_some()),
        "vector.broadcast" => !op.operand(0).ty().is_vector(),
        "vector.create_mask" => Mask::of(op.result(0)) != Mask::Unknown,
        "ub.poison" => true,
        _ => false,
    }
}

pub fn free_definer(value: Value) -> Option<Op> {
    value.definer().filter(|&op| is_free(op))
}

impl<'c> Splitter<'c, '_> {
    /// The form in which registers hold `element`, if any do.
    pub(super) fn register_form(&self, element: Type<'c>) -> Option<Form> {
        Some(self.target.lanes(register_element(self.target, element)?.bits()?))
    }

    /// The form of a vector that nothing else is known of.
    pub(super) fn usual_form(&self, of: Type<'c>) -> Form {
        match in_registers(self.target, of) {
            true => self.register_form(of.element()).unwrap_or(self.target.vector_bytes),
            false => SCALARS,
        }
    }

    /// The form that `value` has without a conversion; `None` if it has any.
    pub(super) fn own_form(&self, value: Value<'c>) -> Option<Form> {
        if free_definer(value).is_some() {
            return None;
        }
        let produced = self.values.get(&value).and_then(|split| Some(split.forms.first()?.0));
        Some(produced.or(self.as_one_piece(value.ty())).unwrap_or(self.usual_form(value.ty())))
    }

    /// The form in which a vector of this type is its own only piece.
    pub(super) fn as_one_piece(&self, of: Type<'c>) -> Option<Form> {
        let form = of.lanes().filter(|&lanes| lanes > 1)?;
        let fills = |bits| self.register_form(of.ctx().int_type(bits)) == Some(form);
        let fits = match is_mask(of) {
            true => [8, 16, 32, 64].into_iter().any(fills),
            false => self.register_form(of.element()) == Some(form) && !of.element().is_index(),
        };
        fits.then_some(form)
    }

    pub(super) fn piece_type(&self, element: Type<'c>, form: Form) -> Type<'c> {
        match form {
            SCALARS => element,
            _ => register_element(self.target, element).unwrap_or(element).with_lanes(form),
        }
    }

    /// The integers of which `form` fill a register.
    pub(super) fn integers(&self, b: Builder<'c>, form: Form) -> Type<'c> {
        b.ctx().int_type((8 * self.target.vector_bytes / form) as u32).with_lanes(form)
    }

    pub(super) fn entry(&mut self, value: Value<'c>) -> &mut Split<'c> {
        let foreign = || Split {
            builder: Stack::builder_after(value),
            forms: Vec::new(),
            is_replaced: false,
        };
        self.values.entry(value).or_insert_with(foreign)
    }

    /// The pieces of `value` in `form`. Only a mask has more than one form of registers.
    pub(super) fn pieces(&mut self, value: Value<'c>, form: Form) -> Pieces<'c> {
        let split = self.entry(value);
        if let Some((_, pieces)) = split.forms.iter().find(|(known, _)| *known == form) {
            return pieces.clone();
        }
        let b = split.builder;
        let pieces: Pieces = match self.own_form(value) {
            None => self.build_free(b, value, form),
            Some(own) if own == form => self.take_apart(b, value, form),
            Some(own) => {
                let pieces = self.pieces(value, own);
                self.convert(b, value.ty(), &pieces, own, form)
            }
        }
        .into();
        self.entry(value).forms.push((form, pieces.clone()));
        pieces
    }

    fn convert(
        &mut self,
        b: Builder<'c>,
        of: Type<'c>,
        pieces: &[Value<'c>],
        from: Form,
        to: Form,
    ) -> Vec<Value<'c>> {
        let lanes = count(of);
        if !is_mask(of) {
            return match to {
                SCALARS => self.scalars_of(b, of.element(), pieces, lanes),
                _ => self.registers_of(b, pieces, to),
            };
        }
        // Only integers can change their width, or be stored.
        let integers = match from {
            SCALARS => {
                let element = self.integers(b, to).element();
                let scalars: Vec<_> =
                    pieces.iter().map(|&on| b.resize(on, element, true)).collect();
                self.registers_of(b, &scalars, to)
            }
            _ => {
                let integers = self.mask_to_integers(b, pieces, from);
                match to {
                    SCALARS => {
                        self.scalars_of(b, self.integers(b, from).element(), &integers, lanes)
                    }
                    _ => self.resize(b, integers, self.integers(b, to), lanes, true),
                }
            }
        };
        integers_to_mask(b, &integers)
    }

    /// All ones in each lane that is on.
    pub(super) fn mask_to_integers(
        &self,
        b: Builder<'c>,
        masks: &[Value<'c>],
        form: Form,
    ) -> Vec<Value<'c>> {
        let of = self.integers(b, form);
        masks.iter().map(|&mask| b.select(mask, b.int(of, -1), b.int(of, 0))).collect()
    }

    /// Extends or truncates `lanes` lanes in registers to those of `to`, by a factor of two at a time.
    pub(super) fn resize(
        &self,
        b: Builder<'c>,
        mut registers: Vec<Value<'c>>,
        to: Type<'c>,
        lanes: usize,
        signed: bool,
    ) -> Vec<Value<'c>> {
        while let Some(form) = registers[0].ty().lanes().filter(|&form| Some(form) != to.lanes()) {
            registers = if Some(form) > to.lanes() {
                let pair = self.integers(b, form / 2).with_lanes(form);
                let pairs = registers.iter().map(|&register| b.resize(register, pair, signed));
                let halves = pairs
                    .flat_map(|pair| [(pair, 0), (pair, form / 2)])
                    .take(lanes.div_ceil(form / 2));
                halves.map(|(pair, start)| slice(b, pair, start, form / 2)).collect()
            } else {
                let narrow = self.integers(b, 2 * form);
                let parts: Vec<_> =
                    registers.iter().map(|&register| b.bitcast(register, narrow)).collect();
                every_other(b, &parts, 0)
            };
        }
        registers
    }

    fn build_free(&mut self, b: Builder<'c>, value: Value<'c>, form: Form) -> Vec<Value<'c>> {
        let (lanes, of) = (count(value.ty()), self.piece_type(value.ty().element(), form));
        let starts = (0..lanes).step_by(form);
        let repeated = |piece| vec![piece; lanes.div_ceil(form)];
        let constants = |elements: Vec<Attribute<'c>>, padding: Attribute<'c>| {
            let piece = |start| match form {
                SCALARS => elements[start],
                _ => of.elements_attr(&Vec::from_iter(
                    (start..start + form).map(|lane| *elements.get(lane).unwrap_or(&padding)),
                )),
            };
            starts.clone().map(|start| b.constant(of, piece(start))).collect()
        };
        let integer = |number: i64| of.element().int_attr(number);
        let integers =
            |numbers: Vec<i64>| constants(numbers.into_iter().map(integer).collect(), integer(0));
        match (Mask::of(value), constant_lanes(value)) {
            _ if is_poison(value) => repeated(b.poison(of)),
            (Mask::Constant(on), _) => integers(on.into_iter().map(i64::from).collect()),
            (Mask::Prefix(on), _) if form == SCALARS => {
                starts.map(|lane| b.cmpi(Predicate::Sgt, on, b.index(lane as i64))).collect()
            }
            (Mask::Prefix(on), _) => {
                let on = Mask::clamp(b, on, lanes);
                starts
                    .map(|start| {
                        b.create_mask(
                            if start == 0 { on } else { b.subi(on, b.index(start as i64)) },
                            form,
                        )
                    })
                    .collect()
            }
            (_, Some(mut elements)) => {
                if of.element() != value.ty().element() {
                    elements = elements
                        .iter()
                        .map(|element| integer(element.as_int().unwrap_or(0)))
                        .collect();
                }
                // Padding with a lane's own value keeps a splat a splat, and a divisor non-zero.
                let padding = elements[0];
                constants(elements, padding)
            }
            _ => match value.definer().expect("a free value is an op's result").operand(0) {
                scalar if form == SCALARS => repeated(scalar),
                on if is_mask(of) => {
                    repeated(b.create_mask(b.select(on, b.index(form as i64), b.index(0)), form))
                }
                scalar => repeated(b.broadcast(as_element(b, scalar, of.element()), form)),
            },
        }
    }
}

/// Casts between `index` and the integer that stands for it in registers.
pub fn as_element<'c>(b: Builder<'c>, scalar: Value<'c>, element: Type<'c>) -> Value<'c> {
    if scalar.ty() == element { scalar } else { b.resize(scalar, element, true) }
}

/// The lanes whose top bit is set.
pub fn integers_to_mask<'c>(b: Builder<'c>, pieces: &[Value<'c>]) -> Vec<Value<'c>> {
    pieces.iter().map(|&piece| b.cmpi(Predicate::Slt, piece, b.int(piece.ty(), 0))).collect()
}

/// The even (`first` is 0) or odd lanes of some registers, in half as many.
pub fn every_other<'c>(b: Builder<'c>, registers: &[Value<'c>], first: usize) -> Vec<Value<'c>> {
    let form = count(registers[0].ty());
    let pack = |two: &[Value<'c>]| {
        let lane = |lane: usize| Some(Lane { vector: *two.get(lane / form)?, index: lane % form });
        assemble(b, two[0].ty().element(), &Vec::from_iter((first..2 * form).step_by(2).map(lane)))
    };
    registers.chunks(2).map(pack).collect()
}
