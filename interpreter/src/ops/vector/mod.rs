//! The `vector` dialect, for vectors of a fixed size.

mod rearrange;
mod reduce;
mod transfer;

use super::access::{self, subscripts};
use crate::{
    Machine,
    code::{Instruction, Slot, compute, instruction},
    fault::Step,
    kernel::elementwise,
    number::{Format, float},
    print::Notation,
    shape::row_major_strides,
    translate::{Translator, keywords},
    value::Lane,
};
use polyhex_ir::{Op, TypeExt};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let operands = t.operands(op);
    match name {
        "load" => access::load(t, op, 0, subscripts(&operands[1..])),
        "store" => access::store(t, op, 1, subscripts(&operands[2..])),
        "print" => print(op, operands.first().copied()),
        "mask" => masked(t, op),
        "fma" => {
            let (format, flags) = (Format::of(op.result(0).ty())?, float::FastMath::of(t, op));
            elementwise(float::operation("fma", 3, format, flags)?, operands, t.result(op))
        }
        "type_cast" => {
            let (sizes, width) =
                (op.result(0).ty().static_shape()?, access::element_width(op.operand(0).ty())?);
            let element = t.element(op.operand(0).ty())?;
            compute(t.result(op), move |m| {
                let memref = m.memref(operands[0]);
                let base = memref.base + memref.offset * width * element.size as i64;
                Ok(crate::MemRef {
                    base,
                    ..memref.view(0, sizes.clone(), row_major_strides(&sizes))
                })
            })
        }
        "transfer_read" | "transfer_write" => transfer::transfer(t, op),
        "maskedload" | "maskedstore" | "gather" | "scatter" | "expandload" | "compressstore" => {
            transfer::masked_access(t, op, name)
        }
        "reduction" | "multi_reduction" | "contract" | "outerproduct" | "scan" => {
            reduce::translate(t, op, name)
        }
        _ => rearrange::translate(t, op, name),
    }
}

/// The mask of the `vector.mask` around an op.
fn outer_mask<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Slot> {
    Some(t.slot(op.parent().filter(|parent| parent.is("vector.mask"))?.operand(0)))
}

/// The op inside obeys the mask by itself.
fn masked<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let (results, body) = (t.results(op), t.block(op.body()));
    instruction(move |m| {
        body.run(m)?;
        m.assign(&results, &body.yields);
        Ok(())
    })
}

fn print(op: Op, source: Option<Slot>) -> Option<Instruction> {
    let punctuation = match keywords(op, "punctuation")[0].as_str() {
        "no_punctuation" => "",
        "comma" => ", ",
        "open" => "( ",
        "close" => " )",
        _ => "\n",
    };
    let end = op
        .str_attr("stringLiteral")
        .map_or(punctuation, |text| text.split('\0').next().unwrap_or(""))
        .to_owned();
    let Some(source) = source else { return instruction(move |m| m.print(&end)) };
    let notation = Notation::of(op.operand(0).ty())?;
    instruction(move |m| {
        let value = m.array(source);
        let shape =
            if value.shape.is_empty() && !source.is_scalar() { &[1] } else { &value.shape[..] };
        print_lanes(m, &value.lanes, shape, notation)?;
        m.print(&end)
    })
}

fn print_lanes(m: &mut Machine, lanes: &[Lane], shape: &[i64], notation: Notation) -> Step {
    let Some((&size, inner)) = shape.split_first() else { return m.print_lane(lanes[0], notation) };
    for (at, row) in lanes.chunks(lanes.len() / size as usize).enumerate() {
        m.print(if at == 0 { "( " } else { ", " })?;
        print_lanes(m, row, inner, notation)?;
    }
    m.print(" )")
}
