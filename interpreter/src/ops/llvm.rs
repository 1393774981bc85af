//! The little of the `llvm` dialect that tests mix with the others: globals of numbers, strings
//! and flat structs, pointers into them, loads and stores.

use super::constant::{Data, Global, Initializer};
use crate::{
    code::{Instruction, compute, instruction},
    memory::{Buffer, Element, MemRef, Owner},
    translate::Translator,
    value::Lane,
};
use polyhex_ir::{AttributeExt, Op, Type};

/// The offset and the element of each field of a struct of numbers, or of a number itself.
fn fields(t: &Translator, of: Type) -> Option<Vec<(usize, Element)>> {
    let text = of.to_string();
    let Some(inside) = text.strip_prefix("!llvm.struct<(").and_then(|s| s.strip_suffix(")>"))
    else {
        return Some(vec![(0, t.element(of).filter(|_| !text.contains('<'))?)]);
    };
    let mut end = 0usize;
    let field = |name: &str| {
        let bits = name
            .trim_start_matches(['i', 'b', 'f'])
            .parse()
            .ok()
            .filter(|bits| (1..=64).contains(bits))?;
        let element = Element::new(bits);
        let offset = end.next_multiple_of(element.size);
        end = offset + element.size;
        Some((offset, element))
    };
    inside.split(", ").map(field).collect()
}

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let operands = t.operands(op);
    let field = || Some(*op.ints_attr("position")?.first()? as usize);
    match name {
        "mlir.addressof" => Global::getter(t, op, "global_name"),
        "mlir.undef" | "mlir.poison" => {
            let (count, poison) = (fields(t, op.result(0).ty())?.len(), Lane::poison(t.poison(op)));
            compute(t.result(op), move |m| m.splat(&[count as i64], poison))
        }
        "insertvalue" => {
            let field = fields(t, op.result(0).ty()).and(field())?;
            compute(t.result(op), move |m| {
                let mut fields = m.owned_array(operands[0])?;
                fields.lanes[field] = m.lane(operands[1]);
                Ok(fields)
            })
        }
        "extractvalue" => {
            let field = fields(t, op.operand(0).ty()).and(field())?;
            compute(t.result(op), move |m| Ok(m.object(operands[0]).lanes()[field]))
        }
        "getelementptr" if operands.len() == 1 => {
            let of = op.attr("elem_type")?.as_type()?;
            let offset = match op.ints_attr("rawConstantIndices")?[..] {
                [0] | [0, 0] => 0,
                [0, field] => fields(t, of)?.get(field as usize)?.0 as i64,
                [count] => count * t.element(of)?.size as i64,
                _ => return None,
            };
            compute(t.result(op), move |m| {
                let pointer = m.memref(operands[0]);
                Ok(MemRef { base: pointer.base + offset, ..pointer.clone() })
            })
        }
        "load" if t.result(op).is_scalar() => {
            let element = t.element(op.result(0).ty())?;
            compute(t.result(op), move |m| m.memref(operands[0]).read(m, 0, element))
        }
        "store" if operands[0].is_scalar() => {
            let element = t.element(op.operand(0).ty())?;
            instruction(move |m| m.memref(operands[1]).write(m, 0, element, m.lane(operands[0])))
        }
        _ => None,
    }
}

pub fn global<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Initializer> {
    if let Some(text) = op.str_attr("value") {
        let text = text.as_bytes().to_vec();
        return Some(Box::new(move |_| Ok(MemRef::new(&Buffer::new(text.clone()), 0, &[]).into())));
    }
    let of = op.attr("global_type")?.as_type()?;
    let (fields, padding) = (fields(t, of)?, t.poison(op));
    let value: Initializer = match op.attr("value") {
        Some(value) => {
            let data = Data::new(t, value, of)?;
            Box::new(move |m| data.array(m).map(Into::into))
        }
        None => {
            let body = op.region(0).first().map(|_| t.region(op.region(0)))?;
            let function = t.finish(body);
            Box::new(move |m| Ok(function.call(m, Vec::new())?.remove(0)))
        }
    };
    let size = fields.last().map(|(offset, element)| offset + element.size)?;
    Some(Box::new(move |m| {
        let (value, buffer) = (value(m)?, m.allocate(size, padding, Owner::Global)?);
        for (&(offset, element), &lane) in fields.iter().zip(value.lanes()) {
            MemRef::new(&buffer, offset, &[]).write(m, 0, element, lane)?;
        }
        Ok(MemRef::new(&buffer, 0, &[]).into())
    }))
}
