//! The ops of `memref` that allocate, read and write.

use super::{
    access::{self, Place, element_width, subscripts},
    arith::{atomic_kind, combiner},
    constant::Global,
    view,
};
use crate::{
    Machine,
    code::{Instruction, Slot, compute, instruction},
    fault::{Step, require},
    memory::{Element, MemRef, Owner},
    shape,
    translate::{Mixed, Translator},
    value::{Lane, Mark},
};
use polyhex_ir::{Extent, Op, Type, TypeExt};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let operands = t.operands(op);
    match name {
        "load" => access::load(t, op, 0, subscripts(&operands[1..])),
        "store" => access::store(t, op, 1, subscripts(&operands[2..])),
        "get_global" => Global::getter(t, op, "name"),
        "prefetch" | "dma_wait" => instruction(|_| Ok(())),
        "alloc" | "alloca" => {
            let ([sizes, symbols], of) = (t.groups(op)?, op.result(0).ty());
            let owner = if name == "alloc" { Owner::Heap } else { Owner::Stack };
            let allocator = Allocator::new(t, op, of, owner).filter(|_| symbols.is_empty())?;
            let sizes = Mixed::shape(of, &sizes);
            compute(t.result(op), move |m| allocator.allocate(m, sizes.get(m)?))
        }
        "dealloc" => instruction(move |m| free(m.memref(operands[0]))),
        "realloc" => {
            let of = op.result(0).ty();
            let allocator = Allocator::new(t, op, of, Owner::Heap)?;
            let sizes = Mixed::shape(of, &operands[1..]);
            compute(t.result(op), move |m| {
                let new = allocator.allocate(m, sizes.get(m)?)?;
                let old = m.memref(operands[0]);
                let kept = |of: &MemRef| of.view(0, vec![old.sizes[0].min(new.sizes[0])], vec![1]);
                copy(m, &kept(old), &kept(&new), allocator.element, allocator.width)?;
                free(old).map(|()| new)
            })
        }
        "alloca_scope" => {
            let (body, results) = (t.region(op.region(0)), t.results(op));
            instruction(move |m| {
                m.allocation_scope(|m| body.run(m).map(|yields| m.assign(&results, yields)))
            })
        }
        "copy" => {
            let of = op.operand(0).ty();
            let (element, width) = (t.element(of)?, element_width(of)?);
            instruction(move |m| {
                copy(m, m.memref(operands[0]), m.memref(operands[1]), element, width)
            })
        }
        "atomic_rmw" => {
            let (kind, of) = (atomic_kind(op.int_attr("kind")?)?, op.result(0).ty());
            let combine = if kind == "assign" { None } else { Some(combiner(t, op, kind, of)?) };
            let (place, value) = (Place::new(t, op, 1, subscripts(&operands[2..]))?, operands[0]);
            update(place, t.result(op), move |m, old| match &combine {
                Some(combine) => combine.apply(m, &[old, m.lane(value)]),
                None => Ok(m.lane(value)),
            })
        }
        "generic_atomic_rmw" => {
            let (place, body) =
                (Place::new(t, op, 0, subscripts(&operands[1..]))?, t.block(op.body()));
            update(place, t.result(op), move |m, old| {
                m.set_lane(body.arguments[0], old);
                body.evaluate(m)
            })
        }
        "dma_start" => dma(t, op, &operands),
        _ => view::translate(t, op, name),
    }
}

/// Makes uninitialized memrefs of one type.
pub struct Allocator {
    pub element: Element,
    pub width: i64,
    strides: Vec<Extent>,
    offset: i64,
    owner: Owner,
    unwritten: Mark,
}

impl Allocator {
    pub fn new<'c>(t: &mut Translator<'c>, op: Op<'c>, of: Type, owner: Owner) -> Option<Self> {
        let (strides, offset) = match of.is_unranked_memref() {
            true => (Vec::new(), None),
            false => of.strides_and_offset()?,
        };
        let (element, width, offset) = (t.element(of)?, element_width(of)?, offset.unwrap_or(0));
        Some(Self { element, width, strides, offset, owner, unwritten: t.poison(op) })
    }

    pub fn allocate(&self, m: &mut Machine, sizes: Vec<i64>) -> Step<MemRef> {
        shape::check_sizes(&sizes)?;
        let mut strides = shape::row_major_strides(&sizes);
        strides
            .iter_mut()
            .zip(&self.strides)
            .for_each(|(stride, given)| *stride = given.unwrap_or(*stride));
        let reach = sizes
            .iter()
            .zip(&strides)
            .map(|(size, stride)| (size - 1).saturating_mul(*stride.max(&0)));
        let spanned = reach.fold(self.offset.saturating_add(1), i64::saturating_add);
        let count = match shape::count(&sizes) {
            0 => 0,
            count => count.max(spanned.max(0) as usize),
        };
        let size = count.saturating_mul(self.element.size * self.width as usize);
        let buffer = m.allocate(size, self.unwritten, self.owner)?;
        Ok(MemRef { buffer, base: 0, offset: self.offset, sizes, strides })
    }
}

pub fn free(memref: &MemRef) -> Step {
    let owner = memref.buffer.owner();
    require!(owner != Owner::Nobody, "the buffer is freed twice");
    require!(
        matches!(owner, Owner::Heap | Owner::Tensor | Owner::Caller),
        "what is freed is not on the heap"
    );
    memref.buffer.release();
    Ok(())
}

pub fn copy(m: &Machine, from: &MemRef, to: &MemRef, element: Element, width: i64) -> Step {
    to.write_all(m, element, &from.read_all(m, element, width)?)
}

/// Replaces an element by a function of it, and gives the old one.
fn update(
    place: Place,
    result: Slot,
    next: impl Fn(&mut Machine, Lane) -> Step<Lane> + 'static,
) -> Option<Instruction> {
    compute(result, move |m| {
        let position = place.position(m, m.memref(place.memref))?;
        let old = m.memref(place.memref).read(m, position, place.element)?;
        let new = next(m, old)?;
        m.memref(place.memref).write(m, position, place.element, new).map(|()| old)
    })
}

/// A transfer without strides, which ends at once.
fn dma<'c>(t: &mut Translator<'c>, op: Op<'c>, operands: &[Slot]) -> Option<Instruction> {
    let after = |memref: usize| memref + 1 + op.operand(memref).ty().rank();
    let (target, count) = (after(0), after(after(0)));
    (after(count + 1) == operands.len()).then_some(())?;
    let from = Place::new(t, op, 0, subscripts(&operands[1..target]))?;
    let to = Place::new(t, op, target, subscripts(&operands[target + 1..count]))?;
    let (count, width) = (operands[count], element_width(op.operand(0).ty())?);
    instruction(move |m| {
        let run = |place: &Place| {
            let memref = m.memref(place.memref);
            Ok(memref.view(place.position(m, memref)?, vec![m.index(count)?], vec![1]))
        };
        copy(m, &run(&from)?, &run(&to)?, from.element, width)
    })
}
