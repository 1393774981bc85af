//! Functions and calls.

use super::runner;
use crate::{
    code::{Block, Function, Instruction, Region, instruction, lacking},
    translate::Translator,
};
use polyhex_ir::{AttributeExt, Op, Type, TypeExt};

pub fn function<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Function {
    let body = match op.region(0).first() {
        Some(_) => t.region(op.region(0)),
        None => Region(vec![external(t, op)]),
    };
    t.finish(body)
}

/// The body of a function that is only declared.
fn external<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Block {
    let name = op.str_attr("sym_name").unwrap_or("");
    let (inputs, outputs) = signature(op).unwrap_or_default();
    let [arguments, yields] =
        [&inputs, &outputs].map(|types| types.iter().map(|&of| t.new_slot(of)).collect::<Vec<_>>());
    let call = runner::External { name, inputs, outputs, arguments: &arguments, results: &yields };
    let run =
        call.translate(t).unwrap_or_else(|| lacking(format!("the external function @{name}")));
    Block { arguments, code: vec![(run, t.site(op))], yields, branches: false }
}

fn signature(op: Op) -> Option<(Vec<Type>, Vec<Type>)> {
    op.attr("function_type")?.as_type()?.signature()
}

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (mut arguments, results) = (t.operands(op), t.results(op));
    let callee = match name {
        "call" => {
            let symbol = op.str_attr("callee")?;
            let number = *t.symbols.functions.get(symbol)?;
            // An external function runs in place, so that its faults are blamed on the call.
            if t.symbols.external.contains(&number) {
                let inputs = op.operands().iter().map(|operand| operand.ty()).collect();
                let (outputs, arguments, results) = (op.result_types(), &arguments, &results);
                let call = runner::External { name: symbol, inputs, outputs, arguments, results };
                let lacks = || lacking(format!("the external function @{symbol}"));
                return Some(call.translate(t).unwrap_or_else(lacks));
            }
            t.constant(number as u64)
        }
        "call_indirect" => arguments.remove(0),
        _ => return None,
    };
    instruction(move |m| {
        let (number, program) = (m.decide(m.lane(callee), "it is called")?, m.program.clone());
        let arguments = m.get_all(&arguments);
        let values = program.0.functions[number as usize].call(m, arguments)?;
        m.set_all(&results, values);
        Ok(())
    })
}
