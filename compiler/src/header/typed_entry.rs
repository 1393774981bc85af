//! The declaration of the entry that writes tensor results into the caller's buffers.

use super::{
    Kernel, Passing, Writer,
    names::{ParameterNames, comment},
    types::{element_type, value_type},
};
use crate::signature::Scalar;

const ON_CAPACITY: &str = "\n * A capacity counts elements. It writes the sizes of each such result, and returns false if one does not fit.";

impl Writer {
    pub(super) fn declare_typed_entry(
        &mut self,
        kernel: &Kernel,
        names: &[String],
        mut taken: ParameterNames,
    ) -> Option<String> {
        let (symbol, results) = (kernel.typed_entry.as_ref()?, &kernel.signature.results);
        let mut parameters = self.parameters(kernel, Some(Passing::Pointers), names, &mut taken)?;
        let mut text = String::from("/* Writes the results into the caller's buffers.");
        let mut may_not_fit = false;
        for (number, (result, &sign)) in results.iter().zip(&kernel.result_signs).enumerate() {
            let name = if results.len() == 1 { "result".into() } else { format!("result{number}") };
            let name = taken.claim(&name, &name);
            text += &format!("\n *   {name}: {}", comment(&result.mlir_type));
            // In memory, 16-bit floats are their bits.
            let of = match result.is_tensor || result.scalar.is_some_and(Scalar::is_half) {
                true => element_type(result, sign),
                false => value_type(result, None)?,
            };
            parameters.all.push(format!("{of} *{name}"));
            if let Some(shape) = result.shape.as_ref().filter(|shape| shape.contains(&None)) {
                let [capacity, sizes] = ["capacity", "sizes"].map(|part| {
                    taken.claim(&format!("{}_{part}", name.trim_end_matches('_')), part)
                });
                parameters.for_sizing.push(format!("intptr_t {capacity}"));
                parameters.all.push(format!("intptr_t {capacity}"));
                parameters.all.push(format!("intptr_t {sizes}[{}]", shape.len()));
                may_not_fit = true;
            }
        }
        let (returned, note) = if may_not_fit { ("bool", ON_CAPACITY) } else { ("void", "") };
        let entries = self.entries(returned, symbol, parameters, "nothing", taken);
        Some(format!("{text}{note}\n */\n{entries}"))
    }
}
