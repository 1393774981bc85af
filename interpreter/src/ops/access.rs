//! Loads and stores of scalars and of whole vectors, for `memref`, `affine` and `vector`.

use crate::{
    Machine,
    affine::Expr,
    code::{Instruction, Slot, compute, instruction},
    fault::{Step, require},
    memory::{Element, MemRef},
    shape::{self, check_index},
    translate::Translator,
    value::Array,
};
use itertools::izip;
use polyhex_ir::{Op, Type, TypeExt};

/// How many scalars an element of a memref has: more than one if it is a vector.
pub fn element_width(memref: Type) -> Option<i64> {
    let element = memref.element();
    (!element.is_memref() && !element.is_scalable()).then_some(())?;
    Some(element.static_shape()?.iter().product())
}

/// An element of a memref.
pub struct Place {
    pub memref: Slot,
    subscripts: Vec<Expr>,
    pub element: Element,
    width: i64,
}

impl Place {
    /// `operand` is the position of the memref.
    pub fn new<'c>(
        t: &mut Translator<'c>,
        op: Op<'c>,
        operand: usize,
        subscripts: Vec<Expr>,
    ) -> Option<Self> {
        let of = op.operand(operand).ty();
        let (element, width) = (t.element(of)?, element_width(of)?);
        Some(Self { memref: t.operand(op, operand), subscripts, element, width })
    }

    #[inline(always)]
    pub fn position(&self, m: &Machine, memref: &MemRef) -> Step<i64> {
        let mut position = memref.offset;
        for (subscript, &size, stride) in izip!(&self.subscripts, &memref.sizes, &memref.strides) {
            let index = subscript.index(m)?;
            check_index(index, size)?;
            position = position.wrapping_add(index.wrapping_mul(*stride));
        }
        Ok(position)
    }

    /// The view of the elements that a vector of this shape covers from here on. A row of the
    /// vector may run on past the end of a row of the memref, as long as it stays in the buffer.
    fn window(&self, m: &Machine, shape: &[i64]) -> Step<MemRef> {
        let memref = m.memref(self.memref);
        let position = self.position(m, memref)?;
        let mut strides =
            memref.strides[memref.strides.len().saturating_sub(shape.len())..].to_vec();
        require!(
            shape::count(&shape[..shape.len() - strides.len()]) == 1,
            "the vector is larger than the memref"
        );
        strides.splice(..0, vec![0; shape.len() - strides.len()]);
        Ok(memref.view(position, shape.to_vec(), strides))
    }

    /// The shape of an accessed vector in elements of the memref.
    fn extent(&self, memref: Type, vector: Type) -> Option<Vec<i64>> {
        if memref.element().is_vector() { Some(Vec::new()) } else { vector.static_shape() }
    }
}

pub fn subscripts(slots: &[Slot]) -> Vec<Expr> {
    slots.iter().copied().map(Expr::of_slot).collect()
}

pub fn load<'c>(
    t: &mut Translator<'c>,
    op: Op<'c>,
    memref: usize,
    subscripts: Vec<Expr>,
) -> Option<Instruction> {
    let (place, result) = (Place::new(t, op, memref, subscripts)?, t.result(op));
    if result.is_scalar() {
        return instruction(move |m| {
            let memref = m.memref(place.memref);
            let lane = memref.read(m, place.position(m, memref)?, place.element)?;
            m.set_lane(result, lane);
            Ok(())
        });
    }
    let of = op.result(0).ty();
    let (shape, extent) = (of.static_shape()?, place.extent(op.operand(memref).ty(), of)?);
    compute(result, move |m| {
        let lanes = place.window(m, &extent)?.read_all(m, place.element, place.width)?.lanes;
        Ok(Array { shape: shape.clone(), lanes })
    })
}

/// The value is the first operand.
pub fn store<'c>(
    t: &mut Translator<'c>,
    op: Op<'c>,
    memref: usize,
    subscripts: Vec<Expr>,
) -> Option<Instruction> {
    let (place, value) = (Place::new(t, op, memref, subscripts)?, t.operand(op, 0));
    if value.is_scalar() {
        return instruction(move |m| {
            let memref = m.memref(place.memref);
            memref.write(m, place.position(m, memref)?, place.element, m.lane(value))
        });
    }
    let extent = place.extent(op.operand(memref).ty(), op.operand(0).ty())?;
    instruction(move |m| {
        let vector = Array { shape: extent.clone(), lanes: m.object(value).lanes().to_vec() };
        place.window(m, &extent)?.write_all(m, place.element, &vector)
    })
}
