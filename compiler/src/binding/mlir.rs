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
use indexmap::IndexSet;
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
        requirements: bounds::of(function, target.index_bits),
        lends_results: outputs.iter().any(|of| of.is_memref()) && may_keep_buffers(function),
    })
}

/// The function that an op calls, or takes the address of.
fn named_function(op: Op) -> Option<Function> {
    let name = match op.name() {
        "func.call" => op.str_attr("callee"),
        "func.constant" => op.str_attr("value"),
        _ => None,
    };
    Function::of(op.look_up_symbol(name?)?)
}

fn frees_an_argument(function: Function) -> bool {
    // Its buffers, and what they are called in its callees.
    let mut pending =
        Vec::from_iter(function.body().arguments().into_iter().map(|it| (function, it)));
    let mut seen = IndexSet::new();
    while let Some((owner, buffer)) = pending.pop() {
        if !is_buffer(buffer.ty()) || !seen.insert(buffer) {
            continue;
        }
        for op in owner.descendants() {
            let is_passed = |at: &usize| memory::root(op.operand(*at)) == buffer;
            if (op.is("memref.dealloc") || op.is("memref.realloc")) && is_passed(&0) {
                return true;
            }
            if let Some(callee) = named_function(op).filter(|it| !it.is_declaration()) {
                let passed = (0..op.operand_count()).filter(is_passed);
                pending.extend(passed.map(|at| (callee, callee.body().argument(at))));
            }
        }
    }
    false
}

fn is_buffer(of: Type) -> bool {
    of.is_memref() || of.is_unranked_memref()
}

/// The ops of a function, and of all that it may call by name.
fn reachable_ops(function: Function) -> Vec<Op> {
    let (mut seen, mut ops, mut next) = (IndexSet::from([function.op()]), Vec::new(), 0);
    while let Some(&reached) = seen.get_index(next) {
        let own = reached.subtree();
        seen.extend(own.iter().filter_map(|&op| Some(named_function(op)?.op())));
        ops.extend(own);
        next += 1;
    }
    ops
}

/// Whether a buffer that the function returns may still be in use: by its module, or by other code.
fn may_keep_buffers(function: Function) -> bool {
    let may_store = |op: &Op| {
        op.is("builtin.unrealized_conversion_cast")
            || op.is("func.call_indirect")
            || ElementAccess::of(*op).and_then(|it| it.stored).is_some_and(|it| is_buffer(it.ty()))
    };
    let may_fetch = |op: &Op| match Function::of(*op) {
        Some(other) => other.is_declaration() && other.signature().1.into_iter().any(is_buffer),
        None => op.operands().iter().any(|it| it.ty().is_memref() && is_buffer(it.ty().element())),
    };
    let returns = function.descendants().into_iter().filter(|op| op.is("func.return"));
    let returns_only_new = returns
        .flat_map(Op::operands)
        .filter(|it| it.ty().is_memref())
        .all(|it| memory::root(it).defined_by("memref.alloc").is_some());
    let ops = reachable_ops(function);
    ops.iter().any(may_store) || !returns_only_new && ops.iter().any(may_fetch)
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
