//! Where a function's arguments and results lie in its frame, and what it asks of them.

use super::bounds::{self, Symbol};
use crate::{
    Target,
    header::{Kernel, Sign},
    signature::{Parameter, Scalar},
};
use polyhex_analysis::{ElementAccess, memory};
use polyhex_ir::prelude::*;
use serde_json::{Value as Json, json};

/// The slots of a descriptor before its sizes: two pointers and the offset.
const DESCRIPTOR_HEAD: usize = 3;

pub struct Callable {
    name: String,
    /// Its place among the module's public functions.
    pub number: usize,
    pub arguments: Vec<Slotted>,
    pub results: Vec<Slotted>,
    pub slots: usize,
    word_bytes: usize,
    requirements: Vec<Json>,
    lends_results: bool,
}

pub struct Slotted {
    pub slot: usize,
    description: Json,
}

impl Callable {
    /// The error says why no binding can call it.
    pub fn of(
        number: usize,
        kernel: &Kernel,
        function: Function,
        target: &Target,
    ) -> Result<Self, String> {
        if frees_an_argument(function) {
            return Err("it frees an argument".into());
        }
        let (signature, (inputs, outputs), mut slots) =
            (&kernel.signature, function.signature(), 0);
        let mut place = |parameters: &[Parameter], signs: &[Option<Sign>], types: &[Type]| {
            let one = |(parameter, &sign, &of): (&Parameter, _, _)| {
                let slot = slots;
                slots += parameter.shape.as_ref().map_or(1, |it| DESCRIPTOR_HEAD + 2 * it.len());
                let description = describe(parameter, sign, of, slot, target)
                    .ok_or_else(|| format!("an array or a number cannot stand for {of}"))?;
                Ok(Slotted { slot, description })
            };
            itertools::izip!(parameters, signs, types).map(one).collect::<Result<Vec<_>, String>>()
        };
        let arguments = place(&signature.arguments, &kernel.argument_signs, &inputs)?;
        let results = place(&signature.results, &kernel.result_signs, &outputs)?;
        let slot_of = |symbol| match symbol {
            Symbol::Value(argument) => arguments[argument].slot,
            Symbol::Size(argument, dimension) => {
                arguments[argument].slot + DESCRIPTOR_HEAD + dimension
            }
        };
        let requirements = bounds::of(function).iter().map(|it| it.to_json(slot_of)).collect();
        let (name, word_bytes) = (signature.name.clone(), target.index_bits as usize / 8);
        let lends_results = outputs.iter().any(|of| of.is_memref()) && may_keep_buffers(function);
        Ok(Self {
            name,
            number,
            arguments,
            results,
            slots,
            word_bytes,
            requirements,
            lends_results,
        })
    }

    pub fn symbol(&self) -> String {
        format!("polyhex_binding_entry_{}", self.number)
    }

    pub fn to_json(&self) -> Json {
        let list = |all: &[Slotted]| Vec::from_iter(all.iter().map(|it| it.description.clone()));
        json!({
            "name": self.name,
            "number": self.number,
            "symbol": self.symbol(),
            "slots": self.slots,
            "word_bytes": self.word_bytes,
            "arguments": list(&self.arguments),
            "results": list(&self.results),
            "lends_results": self.lends_results,
            "requirements": self.requirements,
        })
    }
}

fn frees_an_argument(function: Function) -> bool {
    let (arguments, ops) = (function.body().arguments(), function.descendants());
    let mut frees = ops.iter().filter(|op| op.is("memref.dealloc") || op.is("memref.realloc"));
    frees.any(|op| arguments.contains(&memory::root(op.operand(0))))
}

/// Whether a buffer that the function returns may still be in use: by its module, or by other code.
fn may_keep_buffers(function: Function) -> bool {
    let is_buffer = |of: Type| of.is_memref() || of.is_unranked_memref();
    let keeps = |op: &Op| match Function::of(*op) {
        Some(other) => other.is_declaration() && other.signature().1.into_iter().any(is_buffer),
        None => {
            op.is("builtin.unrealized_conversion_cast")
                || ElementAccess::of(*op)
                    .and_then(|it| it.stored)
                    .is_some_and(|it| is_buffer(it.ty()))
        }
    };
    function.parent().is_some_and(|module| module.descendants().iter().any(keeps))
}

fn describe(
    parameter: &Parameter,
    sign: Option<Sign>,
    of: Type,
    slot: usize,
    target: &Target,
) -> Option<Json> {
    let (kind, bytes) = element(parameter, sign, target)?;
    let strided = match of.is_memref() && !of.has_identity_layout() {
        true => Some(of.strides_and_offset()?),
        false => None,
    };
    let (strides, offset) = strided.unzip();
    (!of.is_memref() || of.memory_space().is_none()).then_some(json!({
        "name": parameter.name,
        "type": of.to_string(),
        "slot": slot,
        "kind": kind,
        "bytes": bytes,
        "shape": parameter.shape,
        // Null for a dense row-major buffer.
        "strides": strides,
        "offset": offset.flatten().unwrap_or(0),
        "alignment": parameter.alignment.unwrap_or(1),
        "written": parameter.shape.is_some() && !parameter.read_only,
        // It must not overlap another buffer, if either is written.
        "exclusive": parameter.noalias || parameter.is_tensor,
    }))
}

/// The kind and size of a scalar, or of a buffer's elements. An `integer` may have either sign.
fn element(
    parameter: &Parameter,
    sign: Option<Sign>,
    target: &Target,
) -> Option<(&'static str, usize)> {
    let Some(scalar) = parameter.scalar else {
        parameter.shape.as_ref()?;
        let known = [("complex<f32>", 8), ("complex<f64>", 16)];
        let found = known.into_iter().find(|&(name, _)| name == parameter.element_type);
        return found.map(|(_, bytes)| ("complex", bytes));
    };
    let kind = match (scalar, sign) {
        (Scalar::Int { bits: 1, .. }, _) => "bool",
        (Scalar::Int { unsigned: true, .. }, _) | (_, Some(Sign::Unsigned)) => "unsigned",
        (Scalar::Index, _) | (_, Some(Sign::Signed)) => "signed",
        (Scalar::Int { .. }, _) if parameter.element_type.starts_with("si") => "signed",
        (Scalar::Int { .. }, _) => "integer",
        (Scalar::BF16, _) => "bfloat",
        (Scalar::F16 | Scalar::F32 | Scalar::F64, _) => "float",
    };
    Some((kind, scalar.bytes(target.index_bits)))
}
