//! Calls a function in the interpreter, on the data that the harness gets.

use super::{
    data::{Request, sign_extend},
    expected::{Expected, ExpectedOutput},
    harness::Output,
    plan::Plan,
};
use crate::signature::{Parameter, Scalar, Signature};
use itertools::izip;
use polyhex_interpreter::{Array, Buffer, Element, Fault, Lane, Machine, MemRef, Value};

pub struct Call<'a> {
    pub name: &'a str,
    pub signature: &'a Signature,
    pub plan: &'a Plan,
    pub index_bits: u32,
}

impl Call<'_> {
    pub fn run(
        &self,
        machine: &mut Machine,
        request: &Request,
        steps: u64,
    ) -> Result<Expected, Fault> {
        let mut arguments = Vec::new();
        for (parameter, planned, data) in
            izip!(&self.signature.arguments, &self.plan.arguments, &request.arguments)
        {
            let shape: Vec<_> = planned.shape.iter().map(|&size| size as i64).collect();
            let element = self.element(planned.scalar);
            let lane = |bits: &u64| Lane::new(bits & u64::MAX >> (64 - element.bits));
            arguments.push(if parameter.is_tensor {
                Array { shape, lanes: data.iter().map(lane).collect() }.into()
            } else if planned.is_buffer {
                let bytes =
                    data.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size));
                MemRef::new(&Buffer::new(bytes.collect()), 0, &shape).into()
            } else {
                lane(&data[0]).into()
            });
        }
        let results = machine.call(self.name, arguments.clone(), steps)?;
        let (printed, path) = (machine.take_printed(), machine.path_mark());
        let mut expected = Expected { outputs: Vec::new(), printed, path, flaw: None };
        for (kind, values, parameters) in [
            ("argument", arguments, &self.signature.arguments),
            ("result", results, &self.signature.results),
        ] {
            for (position, (value, parameter)) in values.iter().zip(parameters).enumerate() {
                self.add_output(
                    machine,
                    &mut expected,
                    format!("{kind} {position}"),
                    value,
                    parameter,
                )?;
            }
        }
        Ok(expected)
    }

    fn element(&self, scalar: Scalar) -> Element {
        Element::new(match scalar {
            Scalar::Int { bits, .. } => bits,
            _ => 8 * scalar.bytes(self.index_bits) as u32,
        })
    }

    fn add_output(
        &self,
        machine: &Machine,
        expected: &mut Expected,
        label: String,
        value: &Value,
        parameter: &Parameter,
    ) -> Result<(), Fault> {
        let scalar = parameter.scalar.expect("a function with a plan has scalars");
        let element = self.element(scalar);
        let in_memory;
        let lanes = match value {
            Value::MemRef(memref) => {
                in_memory = machine.elements(memref, element)?;
                &in_memory.lanes
            }
            _ => value.lanes(),
        };
        // A part that is left open, such as padding, is no flaw.
        let is_all_poison = lanes.iter().all(|lane| lane.mark.is_poison());
        let is_flaw = |lane: &&Lane| {
            lane.mark.is_poison() && (is_all_poison || !machine.is_left_open(lane.mark))
        };
        if let Some(&lane) = lanes.iter().find(is_flaw).filter(|_| expected.flaw.is_none()) {
            let fault = machine.defined(lane, &format!("it reaches {label}")).err();
            expected.flaw = fault.map(|fault| fault.to_string());
        }
        let output = Output {
            label,
            scalar,
            bits: element.bits,
            shape: value.shape().iter().map(|&size| size as u64).collect(),
            elements: lanes.iter().map(|lane| sign_extend(lane.bits, element.bits)).collect(),
            stray_write: None,
        };
        expected
            .outputs
            .push(ExpectedOutput { output, marks: lanes.iter().map(|lane| lane.mark).collect() });
        Ok(())
    }
}
