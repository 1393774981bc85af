//! The accesses that touch only some lanes: transfers, masked loads and stores, gathers and scatters.

use super::outer_mask;
use crate::{
    Machine,
    code::{Instruction, Slot, instruction},
    fault::Step,
    ops::{access::element_width, shaped::Shaped, view::dimension},
    shape::{self, for_each_point},
    translate::Translator,
    value::Array,
};
use itertools::izip;
use polyhex_ir::{AttributeExt, Op, TypeExt};

fn is_on(m: &Machine, masks: &[Slot], at: usize) -> Step<bool> {
    masks.iter().try_fold(true, |on, &mask| {
        Ok(on
            && m.decide(m.object(mask).lanes()[at], "it decides whether memory is accessed")? != 0)
    })
}

/// Moves lanes between a vector and a memref or tensor, and gives the one that is written.
struct Mover {
    vector: Array,
    memory: Shaped,
    is_write: bool,
}

impl Mover {
    fn move_lane(&mut self, m: &Machine, lane: usize, position: i64) -> Step {
        match self.is_write {
            true => self.memory.write(m, position, self.vector.lanes[lane]),
            false => self.memory.read(m, position).map(|read| self.vector.lanes[lane] = read),
        }
    }

    fn finish(self, m: &mut Machine, results: &[Slot]) -> Step {
        m.set_all(
            results,
            vec![if self.is_write { self.memory.value } else { self.vector.into() }],
        );
        m.spend(1)
    }
}

pub fn transfer<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let is_write = op.is("vector.transfer_write");
    let (value, base, indices, mut masks) = match t.groups(op)? {
        [vector, base, indices, mask] if is_write => (vector[0], base[0], indices, mask),
        [base, indices, padding, mask] => (padding[0], base[0], indices, mask),
    };
    masks.extend(outer_mask(t, op));
    let (memory, vector) =
        if is_write { (op.operand(1), op.operand(0)) } else { (op.operand(0), op.result(0)) };
    let (element, width) = (t.element(memory.ty())?, element_width(memory.ty())?);
    let shape = vector.ty().static_shape()?;
    (t.element(vector.ty())? == element).then_some(())?;
    // The dimension of memory along each one of the vector; `None` where the vector is broadcast.
    let dims: Vec<_> =
        op.attr("permutation_map")?.as_affine_map()?.results.iter().map(dimension).collect();
    (shape::count(&shape[dims.len()..]) as i64 == width).then_some(())?;
    let in_bounds = op.ints_attr("in_bounds")?;
    // The dimensions of a mask are in the order of memory's.
    let later = |dim| {
        izip!(&dims, &shape).filter(|(other, _)| **other > dim).map(|(_, size)| size).product()
    };
    let mask_strides: Vec<i64> = dims.iter().map(|&dim| dim.map_or(0, |_| later(dim))).collect();
    let results = t.results(op);
    let masking = op.parent().filter(|parent| parent.is("vector.mask")).map(|op| t.operands(op));
    instruction(move |m| {
        let given = m.array(value);
        let mut lanes = m.reserve(shape::count(&shape))?;
        lanes.extend(given.lanes.iter().cycle().take(shape::count(&shape)));
        let memory = Shaped::new(m.get(base), element);
        let mut mover = Mover { vector: Array { shape: shape.clone(), lanes }, memory, is_write };
        let (start, space) = (m.indices(&indices)?, &shape[..dims.len()]);
        let mut at = start.clone();
        for_each_point(space, |point| {
            let mut is_inside = true;
            for (&dim, index, &promised) in izip!(&dims, point, &in_bounds) {
                if let Some(dim) = dim.map(|dim| dim as usize) {
                    at[dim] = start[dim].saturating_add(*index);
                    is_inside &= promised != 0 || at[dim] < mover.memory.sizes()[dim];
                }
            }
            let lane = shape::position(point, space) * width as usize;
            let bit = shape::dot(point, &mask_strides) as usize;
            if let Some(&[mask, passthru]) = masking.as_deref()
                && !is_on(m, &[mask], bit)?
            {
                let part = lane..lane + width as usize;
                mover.vector.lanes[part.clone()].copy_from_slice(&m.object(passthru).lanes()[part]);
            }
            if !is_inside || !is_on(m, &masks, bit)? {
                return Ok(());
            }
            let position = mover.memory.position(&at)? * width;
            (0..width)
                .try_for_each(|part| mover.move_lane(m, lane + part as usize, position + part))
        })?;
        mover.finish(m, &results)
    })
}

/// The operands are the base, its subscripts, perhaps a vector of indices, the mask, and the vector
/// that is stored or passed through. As in `vector.load`, a lane may run on past the end of a row.
pub fn masked_access<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (operands, results, of) = (t.operands(op), t.results(op), op.operand(0).ty());
    let (element, rank) = (t.element(of).filter(|_| !of.element().is_vector())?, of.rank());
    let &[mask, vector] = operands.last_chunk()?;
    let masks: Vec<_> = outer_mask(t, op).into_iter().chain([mask]).collect();
    let indices = match name {
        "gather" | "scatter" => {
            Some((operands[rank + 1], t.width(op.operand(rank + 1)).filter(|&width| width <= 64)?))
        }
        _ => None,
    };
    let is_write = matches!(name, "maskedstore" | "scatter" | "compressstore");
    let is_packed = matches!(name, "expandload" | "compressstore");
    instruction(move |m| {
        let (vector, memory) = (m.owned_array(vector)?, Shaped::new(m.get(operands[0]), element));
        let (shape, strides) = (vector.shape.clone(), memory.strides.clone());
        let (start, step) = (
            memory.unchecked_position(&m.indices(&operands[1..=rank])?),
            strides.last().unwrap_or(&1),
        );
        let (mut mover, mut moved) = (Mover { vector, memory, is_write }, 0);
        m.spend(shape::count(&shape))?;
        for_each_point(&shape, |point| {
            let lane = shape::position(point, &shape);
            if !is_on(m, &masks, lane)? {
                return Ok(());
            }
            let distance = match indices {
                Some((indices, width)) => {
                    m.subscript(m.object(indices).lanes()[lane], width)?.wrapping_mul(*step)
                }
                None if is_packed => moved * step,
                None => point
                    .iter()
                    .rev()
                    .zip(strides.iter().rev())
                    .map(|(at, stride)| at * stride)
                    .sum(),
            };
            moved += 1;
            mover.move_lane(m, lane, start.wrapping_add(distance))
        })?;
        mover.finish(m, &results)
    })
}
