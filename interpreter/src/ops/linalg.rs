//! The structured ops of `linalg`. A named op runs as a generic one does: its region, at each point
//! of its loops in lexicographic order, on the elements that its indexing maps give.

use super::{shaped::Shaped, view::dimension};
use crate::{
    Machine,
    affine::Expr,
    code::{Block, Instruction, Slot, instruction},
    fault::{Step, require},
    memory::Element,
    number::{Format, float},
    shape::{self, for_each_point},
    translate::Translator,
    value::Lane,
};
use itertools::izip;
use polyhex_ir::{Op, TypeExt, indexing_maps};
use std::mem;

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    match name {
        "index" => {
            let (counter, result) =
                (*t.linalg_counters.get(op.int_attr("dim")? as usize)?, t.result(op));
            instruction(move |m| {
                m.assign(&[result], &[counter]);
                Ok(())
            })
        }
        "softmax" => softmax(t, op),
        _ => {
            let structured = Structured::new(t, op)?;
            instruction(move |m| structured.run(m))
        }
    }
}

struct Operand {
    slot: Slot,
    element: Element,
    subscripts: Vec<Expr>,
    /// For each subscript, the loop whose counter it is, if it is just that.
    loops: Vec<Option<i64>>,
    /// Where the body wants the element, if it uses it.
    argument: Option<Slot>,
}

struct Structured {
    operands: Vec<Operand>,
    counters: Vec<Slot>,
    body: Block,
    results: Vec<Slot>,
}

impl Structured {
    fn new<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Self> {
        let maps = indexing_maps(op).filter(|maps| maps.iter().all(|map| map.symbols == 0))?;
        let counters: Vec<_> = (0..maps.first()?.dims).map(|_| t.constant(0)).collect();
        let outer = mem::replace(&mut t.linalg_counters, counters.clone());
        let body = t.block(op.regions().next()?.first()?);
        t.linalg_counters = outer;
        body.arguments.iter().all(|slot| slot.is_scalar()).then_some(())?;
        let mut operands = Vec::new();
        for (at, map) in maps.iter().enumerate() {
            let argument = body.arguments.get(at).filter(|_| op.body().argument(at).is_used());
            operands.push(Operand {
                slot: t.operand(op, at),
                element: t.element(op.operand(at).ty())?,
                subscripts: Expr::of_map(map, &counters),
                loops: map.results.iter().map(dimension).collect(),
                argument: argument.copied(),
            });
        }
        Some(Self { operands, counters, body, results: t.results(op) })
    }

    fn trip_counts(&self, values: &[Shaped]) -> Step<Vec<i64>> {
        let mut trips = vec![None; self.counters.len()];
        for (operand, value) in self.operands.iter().zip(values) {
            for (&dim, &size) in operand.loops.iter().zip(value.sizes()) {
                let trips = dim.map_or(size, |dim| *trips[dim as usize].get_or_insert(size));
                require!(trips == size, "one loop runs over the sizes {trips} and {size}");
            }
        }
        Ok(trips.into_iter().map(|trips| trips.unwrap_or(0)).collect())
    }

    fn position(m: &Machine, operand: &Operand, value: &Shaped) -> Step<i64> {
        let mut position = value.offset;
        for (subscript, &size, stride) in izip!(&operand.subscripts, value.sizes(), &value.strides)
        {
            let index = subscript.index(m)?;
            shape::check_index(index, size)?;
            position += index * stride;
        }
        Ok(position)
    }

    fn run(&self, m: &mut Machine) -> Step {
        let shaped = |operand: &Operand| Shaped::new(m.get(operand.slot), operand.element);
        let mut values: Vec<_> = self.operands.iter().map(shaped).collect();
        let (trips, inputs) = (self.trip_counts(&values)?, values.len() - self.body.yields.len());
        // With linear subscripts, a run of the innermost loop takes equal steps between its ends.
        let is_linear =
            self.operands.iter().flat_map(|operand| &operand.subscripts).all(Expr::is_linear);
        let (outer, length) = match trips.split_last() {
            Some((&length, outer)) if is_linear && length > 1 => (outer, length),
            _ => (&trips[..], 1),
        };
        let innermost = self.counters.get(outer.len()).copied();
        let mut cursors = vec![(0, 0); values.len()];
        for_each_point(outer, |point| {
            m.set_indices(&self.counters, point);
            m.spend(length as usize * values.len() / 2)?;
            for (operand, value, cursor) in izip!(&self.operands, &values, &mut cursors) {
                let mut at = |index| {
                    innermost.inspect(|&counter| m.set_index(counter, index));
                    Self::position(m, operand, value)
                };
                let first = at(0)?;
                *cursor =
                    (first, if length > 1 { (at(length - 1)? - first) / (length - 1) } else { 0 });
            }
            for index in 0..length {
                innermost.inspect(|&counter| m.set_index(counter, index));
                for (operand, value, (first, step)) in izip!(&self.operands, &values, &cursors) {
                    if let Some(argument) = operand.argument {
                        m.set_lane(argument, value.read(m, first + index * step)?);
                    }
                }
                self.body.run(m)?;
                for (&yielded, value, (first, step)) in
                    izip!(&self.body.yields, &mut values[inputs..], &cursors[inputs..])
                {
                    value.write(m, first + index * step, m.lane(yielded))?;
                }
            }
            Ok(())
        })?;
        m.set_all(&self.results, values.drain(inputs..).map(|output| output.value).collect());
        Ok(())
    }
}

/// `exp(x - max) / sum`, with the sum taken in order.
fn softmax<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let (operands, results, of) = (t.operands(op), t.results(op), op.operand(0).ty());
    (of.element() == op.operand(1).ty().element()).then_some(())?;
    let (dim, element, format) =
        (op.int_attr("dimension")? as usize, t.element(of)?, Format::of(of)?);
    let flags = float::FastMath::of(t, op);
    let binary = |name| float::operation(name, 2, format, flags);
    let (max, sub, add, div) =
        (binary("maxnumf")?, binary("subf")?, binary("addf")?, binary("divf")?);
    let exp = float::operation("exp", 1, format, flags)?;
    instruction(move |m| {
        let [input, mut output] = [0, 1].map(|at| Shaped::new(m.get(operands[at]), element));
        shape::check_same(input.sizes(), output.sizes())?;
        m.spend(shape::count(input.sizes()).saturating_mul(8))?;
        let mut rows = input.sizes().to_vec();
        let length = mem::replace(&mut rows[dim], 1);
        for_each_point(&rows, |point| {
            let at =
                |of: &Shaped, index: i64| of.unchecked_position(point) + index * of.strides[dim];
            let row = (0..length)
                .map(|index| input.read(m, at(&input, index)))
                .collect::<Step<Vec<_>>>()?;
            let greatest = row
                .iter()
                .try_fold(Lane::new(format.nearest(f64::NAN)), |a, &b| max.apply(m, &[a, b]))?;
            let powers = row.iter().map(|&x| exp.apply(m, &[sub.apply(m, &[x, greatest])?]));
            let powers = powers.collect::<Step<Vec<_>>>()?;
            let sum = powers.iter().try_fold(Lane::new(0), |a, &b| add.apply(m, &[a, b]))?;
            (0..).zip(powers).try_for_each(|(index, power)| {
                output.write(m, at(&output, index), div.apply(m, &[power, sum])?)
            })
        })?;
        m.set_all(&results, vec![output.value]);
        Ok(())
    })
}
