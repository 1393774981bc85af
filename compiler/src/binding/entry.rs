//! The entries that call functions with the contents of a frame.
//!
//! They are MLIR, so that the pipeline applies the ABI, and an object of their own, so that the
//! functions' code is that of `polyhex compile`.

use super::interface::{Interface, entry_symbol};
use crate::signature::{Parameter, Scalar};
use itertools::Itertools;

/// Its size does not matter: C passes only the pointer.
const FRAME: &str = "memref<1073741824xi8>";

const COUNTERS: &str = "func.func private @polyhex_harness_start()
func.func private @polyhex_harness_stop(i32, i32) -> i32";
const START: &str = "%zero = arith.constant 0 : i32\nfunc.call @polyhex_harness_start() : () -> ()";
const STOP: &str = "%again = func.call @polyhex_harness_stop(%zero, %zero) : (i32, i32) -> i32";

/// An emulated call is counted, and chosen by its number.
pub fn module(functions: &[(usize, &Interface)], is_emulated: bool) -> String {
    let entries = functions.iter().map(|&(number, it)| entry(number, it, is_emulated)).join("\n");
    if !is_emulated {
        return entries;
    }
    let case = |&(number, _): &(usize, _)| {
        let symbol = entry_symbol(number);
        format!("case {number} {{ func.call @{symbol}(%frame) : ({FRAME}) -> () scf.yield }}")
    };
    format!(
        "{COUNTERS}\n{entries}
        func.func @polyhex_binding_dispatch(%function: i32, %frame: {FRAME}) {{
          %number = arith.index_cast %function : i32 to index
          scf.index_switch %number {} default {{ scf.yield }}
          return
        }}",
        functions.iter().map(case).join("\n")
    )
}

fn entry(number: usize, interface: &Interface, is_counted: bool) -> String {
    let (callee, slots) = (&interface.callee, interface.slots());
    let (inputs, outputs) = slots[..slots.len() - 1].split_at(callee.arguments.len());
    let mut lines = vec![callee.declaration()];
    lines.push(format!("func.func @{}(%frame: {FRAME}) {{", entry_symbol(number)));
    for (&slot, argument) in inputs.iter().zip(&callee.arguments) {
        let (own, stored) = (&argument.mlir_type, stored_type(argument));
        lines.push(cell(slot, stored));
        let load = format!("memref.load %cell{slot}[] : memref<{stored}>");
        lines.push(match stored == own {
            true => format!("%in{slot} = {load}"),
            false => format!(
                "%wide{slot} = {load}\n%in{slot} = arith.truncf %wide{slot} : {stored} to {own}"
            ),
        });
    }
    let names =
        |prefix, all: &[usize]| all.iter().map(|slot| format!("%{prefix}{slot}")).join(", ");
    let assignment = if outputs.is_empty() { String::new() } else { names("out", outputs) + " = " };
    let (symbol, of) = (callee.symbol(), callee.function_type());
    let call = format!("{assignment}func.call {symbol}({}) : {of}", names("in", inputs));
    lines.push(if is_counted { [START, &call, STOP].join("\n") } else { call });
    for (&slot, result) in outputs.iter().zip(&callee.results) {
        let (own, stored, mut value) = (&result.mlir_type, stored_type(result), "out");
        if stored != own {
            lines.push(format!("%wide{slot} = arith.extf %out{slot} : {own} to {stored}"));
            value = "wide";
        }
        lines.push(cell(slot, stored));
        lines.push(format!("memref.store %{value}{slot}, %cell{slot}[] : memref<{stored}>"));
    }
    lines.join("\n") + "\nreturn\n}"
}

fn stored_type(parameter: &Parameter) -> &str {
    match (&parameter.shape, parameter.scalar) {
        (None, Some(Scalar::F16 | Scalar::BF16 | Scalar::F32)) => "f64",
        _ => &parameter.mlir_type,
    }
}

/// Defines `%cellSLOT`, a view of the frame that holds one value.
fn cell(slot: usize, of: &str) -> String {
    format!(
        "%at{slot} = arith.constant {} : index
        %cell{slot} = memref.view %frame[%at{slot}][] : {FRAME} to memref<{of}>",
        8 * slot
    )
}
