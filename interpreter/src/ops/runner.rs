//! The external functions that the interpreter has: MLIR's runner utilities, and libm.

use crate::{
    FaultKind, Machine,
    code::{Instruction, Slot, compute, instruction},
    fault::{Halt, Step},
    kernel::elementwise,
    memory::{Element, MemRef, Owner},
    number::{Format, float},
    print::Notation,
    shape::row_major_strides,
    translate::Translator,
    value::{Lane, Mark, Value},
};
use itertools::Itertools;
use polyhex_ir::{Type, TypeExt};
use std::time::{SystemTime, UNIX_EPOCH};

/// A call of an external function.
pub struct External<'a, 'c> {
    pub name: &'a str,
    pub inputs: Vec<Type<'c>>,
    pub outputs: Vec<Type<'c>>,
    pub arguments: &'a [Slot],
    pub results: &'a [Slot],
}

impl External<'_, '_> {
    pub fn translate(&self, t: &Translator) -> Option<Instruction> {
        match (self.name, self.arguments, self.results) {
            ("printNewline", [], []) => instruction(|m| m.print("\n")),
            ("printOpen", [], []) => instruction(|m| m.print("( ")),
            ("printClose", [], []) => instruction(|m| m.print(" )")),
            ("printComma", [], []) => instruction(|m| m.print(", ")),
            // It writes to standard error.
            ("printFlops", [_], []) => instruction(|_| Ok(())),
            ("abort", [], []) => {
                instruction(|_| Err(Halt::new(FaultKind::Aborted, "the program aborted")))
            }
            ("rtclock" | "nanoTime", [], &[result]) if result.is_scalar() => {
                let is_seconds = self.name == "rtclock";
                compute(result, move |_| {
                    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
                    let bits = if is_seconds {
                        now.as_secs_f64().to_bits()
                    } else {
                        now.as_nanos() as u64
                    };
                    Ok(Lane { bits, mark: Mark::UNPREDICTABLE })
                })
            }
            ("printString", &[text], []) if self.inputs[0].to_string() == "!llvm.ptr" => {
                instruction(move |m| print_string(m, &m.memref(text).clone()))
            }
            (name, &[argument], []) => match name.strip_prefix("printMemref") {
                Some(suffix) => self.print_memref(t, suffix),
                None => {
                    let (declared, notation) = scalar_notation(name.strip_prefix("print")?)?;
                    (argument.is_scalar() && t.element(self.inputs[0])?.bits == declared)
                        .then_some(())?;
                    instruction(move |m| m.print_lane(m.lane(argument), notation))
                }
            },
            (_, _, &[result]) => self.libm(result),
            _ => None,
        }
    }

    fn libm(&self, result: Slot) -> Option<Instruction> {
        let of = self.outputs[0];
        (result.is_scalar() && self.inputs.iter().all(|&input| input == of)).then_some(())?;
        let (name, format) = match Format::of(of)? {
            Format::F64 => (self.name, Format::F64),
            Format::F32 => (self.name.strip_suffix('f')?, Format::F32),
            _ => return None,
        };
        let kernel = match self.inputs.len() {
            1 => polyhex_libm::unary(name).and(float::library(name, format)),
            2 => polyhex_libm::binary(name).and(float::library(name, format)),
            3 if name == "fma" => float::operation(name, 3, format, Default::default()),
            _ => None,
        };
        elementwise(kernel?, self.arguments.to_vec(), result)
    }

    fn print_memref(&self, t: &Translator, suffix: &str) -> Option<Instruction> {
        let (of, argument) = (self.inputs[0], self.arguments[0]);
        let (has_data, suffix) =
            suffix.strip_prefix("Shape").map_or((true, suffix), |rest| (false, rest));
        let (title, suffix) = match suffix.split_once('d') {
            Some((rank, suffix)) if rank.parse() == Ok(of.rank()) => ("Memref", suffix),
            _ => ("Unranked Memref", suffix),
        };
        let element = t.element(of).filter(|_| !argument.is_scalar() && !of.is_vector())?;
        let (declared, notation) = match suffix {
            "Ind" => (64, Notation::Unsigned),
            "I8" => (8, Notation::Character),
            "C32" => (64, Notation::Complex(Format::F32)),
            "C64" => (128, Notation::Complex(Format::F64)),
            _ => scalar_notation(suffix)?,
        };
        (element.size * 8 == declared as usize || of.element().is_index() && suffix == "Ind")
            .then_some(())?;
        instruction(move |m| {
            let value = m.get(argument);
            m.print(format!("{title} base@ = "))?;
            print_layout(m, &value)?;
            if !has_data {
                return m.print("\n");
            }
            m.print(" data = \n")?;
            let lanes = match &value {
                Value::MemRef(memref) => memref.read_all(m, element, 1)?.lanes,
                tensor => tensor.lanes().to_vec(),
            };
            match value.shape() {
                [] => print_rows(m, &lanes, &[1], 1, notation)?,
                shape => print_rows(m, &lanes, shape, 1, notation)?,
            }
            m.print("\n")
        })
    }
}

/// The width and the notation that the end of a function's name stands for.
fn scalar_notation(suffix: &str) -> Option<(u32, Notation)> {
    let float = |format: Format| (format.bits(), Notation::Float(format));
    Some(match suffix {
        "I16" => (16, Notation::Signed(16)),
        "I32" => (32, Notation::Signed(32)),
        "I64" => (64, Notation::Signed(64)),
        "U64" => (64, Notation::Unsigned),
        "F16" => float(Format::F16),
        "BF16" => float(Format::BF16),
        "F32" => float(Format::F32),
        "F64" => float(Format::F64),
        _ => return None,
    })
}

fn print_string(m: &mut Machine, text: &MemRef) -> Step {
    for position in 0.. {
        match m.decide(text.read(m, position, Element::new(8))?, "it is printed")? {
            0 => break,
            byte => m.print([byte as u8])?,
        }
    }
    Ok(())
}

fn print_layout(m: &mut Machine, value: &Value) -> Step {
    let (address, offset, strides, owner) = match value {
        Value::MemRef(of) => (m.address(of), of.offset, of.strides.clone(), of.buffer.owner()),
        tensor => (1 << 12, 0, row_major_strides(tensor.shape()), Owner::Tensor),
    };
    let mark = if owner == Owner::Tensor { Mark::UNPREDICTABLE } else { Mark::EXACT };
    m.print_marked(format!("{address:#x}").as_bytes(), Mark::UNPREDICTABLE, None)?;
    m.print(format!(" rank = {} offset = ", strides.len()))?;
    m.print_marked(offset.to_string().as_bytes(), mark, None)?;
    m.print(format!(" sizes = [{}] strides = [", value.shape().iter().join(", ")))?;
    for (dim, stride) in strides.iter().enumerate() {
        m.print(if dim > 0 { ", " } else { "" })?;
        m.print_marked(stride.to_string().as_bytes(), mark, None)?;
    }
    m.print("]")
}

fn print_rows(
    m: &mut Machine,
    lanes: &[Lane],
    shape: &[i64],
    depth: usize,
    notation: Notation,
) -> Step {
    let Some((&size, inner)) = shape.split_first() else {
        return m.print_lane(lanes[0], notation);
    };
    if size == 0 {
        // The runner reads the first element even if there is none.
        return Err(Halt::new(FaultKind::Undefined, "an empty memref is printed"));
    }
    let (length, newline) = (lanes.len() / size as usize, if inner.is_empty() { "" } else { "\n" });
    for row in 0..size as usize {
        m.print(if row == 0 { "[".into() } else { format!(", {newline}{:depth$}", "") })?;
        print_rows(m, &lanes[row * length..][..length], inner, depth + 1, notation)?;
    }
    m.print("]")
}
