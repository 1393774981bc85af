//! The interface of a function in MLIR.

use super::{
    bounds,
    interface::{Interface, Operand},
};
use crate::{
    Target,
    header::{Kernel, Sign},
    signature::{Parameter, Scalar, Signature},
};
use polyhex_analysis::{ElementAccess, memory};
use polyhex_ir::prelude::*;

/// The error says why no binding can call it.
pub fn interface(
    kernel: &Kernel,
    function: Function,
    target: &Target,
) -> Result<Interface, String> {
    if frees_an_argument(function) {
        return Err("it frees an argument".into());
    }
    let operands = |parameters: &[Parameter], signs: &[Option<Sign>], types: &[Type]| {
        let one = |(parameter, &sign, &of)| {
            operand(parameter, sign, of, target)
                .ok_or_else(|| format!("an array or a number cannot stand for {of}"))
        };
        itertools::izip!(parameters, signs, types).map(one).collect::<Result<Vec<_>, _>>()
    };
    let (signature, (inputs, outputs)) = (&kernel.signature, function.signature());
    Ok(Interface {
        callee: Signature::of(function),
        arguments: operands(&signature.arguments, &kernel.argument_signs, &inputs)?,
        results: operands(&signature.results, &kernel.result_signs, &outputs)?,
        requirements: bounds::of(function),
        lends_results: outputs.iter().any(|of| of.is_memref()) && may_keep_buffers(function),
    })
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

fn operand(
    parameter: &Parameter,
    sign: Option<Sign>,
    of: Type,
    target: &Target,
) -> Option<Operand> {
    let (kind, bytes) = element(parameter, sign, target)?;
    let strided = match of.is_memref() && !of.has_identity_layout() {
        true => Some(of.strides_and_offset()?),
        false => None,
    };
    let (strides, offset) = strided.unzip();
    (!of.is_memref() || of.memory_space().is_none()).then_some(Operand {
        name: parameter.name.clone(),
        spelling: of.to_string(),
        kind,
        bytes,
        shape: parameter.shape.clone(),
        is_flat: false,
        strides,
        offset: offset.flatten().unwrap_or(0),
        alignment: parameter.alignment,
        is_written: parameter.shape.is_some() && !parameter.read_only,
        is_exclusive: parameter.noalias || parameter.is_tensor,
    })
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
