//! The ops between tensors and memrefs. A tensor is a value, so each of them copies.

use super::memref::{self, Allocator};
use crate::{
    code::{Instruction, compute, instruction},
    memory::Owner,
    shape,
    translate::{Mixed, Translator},
    value::{Lane, Mark},
};
use polyhex_ir::{Op, TypeExt};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let operands = t.operands(op);
    let source_type = || op.operand(0).ty();
    match name {
        "dealloc_tensor" => instruction(|_| Ok(())),
        "alloc_tensor" => {
            let [sizes, copy, _] = t.groups(op)?;
            let (sizes, uninitialized) =
                (Mixed::shape(op.result(0).ty(), &sizes), Lane::poison(t.poison(op)));
            compute(t.result(op), move |m| match copy.first() {
                Some(&copy) => Ok(m.get(copy)),
                None => m.splat(&sizes.get(m)?, uninitialized).map(Into::into),
            })
        }
        "to_tensor" => {
            let element = t.element(source_type())?;
            let is_writable = op.has_attr("writable");
            compute(t.result(op), move |m| {
                let memref = m.memref(operands[0]);
                let tensor = memref.read_all(m, element, 1)?;
                // The compiler may now update the tensor in this buffer, or elsewhere.
                if is_writable && memref.buffer.owner() != Owner::Constant {
                    let mut stale = tensor.clone();
                    stale
                        .lanes
                        .iter_mut()
                        .for_each(|lane| *lane = lane.marked(Mark::UNPREDICTABLE));
                    memref.write_all(m, element, &stale)?;
                }
                Ok(tensor)
            })
        }
        "to_buffer" | "clone" => {
            let owner = if name == "clone" { Owner::Heap } else { Owner::Tensor };
            let allocator = Allocator::new(t, op, op.result(0).ty(), owner)?;
            let (element, width, is_clone) = (allocator.element, allocator.width, name == "clone");
            compute(t.result(op), move |m| {
                let new = allocator.allocate(m, m.object(operands[0]).shape().to_vec())?;
                if is_clone {
                    return memref::copy(m, m.memref(operands[0]), &new, element, width)
                        .map(|()| new);
                }
                let tensor = m.array(operands[0]);
                new.write_all(m, element, &tensor).map(|()| new)
            })
        }
        "materialize_in_destination" if op.operand(1).ty().is_tensor() => {
            compute(t.result(op), move |m| {
                shape::check_same(m.object(operands[0]).shape(), m.object(operands[1]).shape())?;
                Ok(m.get(operands[0]))
            })
        }
        "materialize_in_destination" => {
            let element = t.element(source_type())?;
            instruction(move |m| {
                let tensor = m.array(operands[0]);
                m.memref(operands[1]).write_all(m, element, &tensor)
            })
        }
        _ => None,
    }
}
