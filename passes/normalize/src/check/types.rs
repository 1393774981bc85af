//! `--check-types`: refuses a type, or an op on one, that would stall or crash a later step.
//!
//! It changes nothing, and runs before the passes that would move the error from its place in the source.

use polyhex_analysis::{Architecture, limits::MAX_VECTOR_ELEMENTS, recorded_options};
use polyhex_ir::prelude::*;

/// LLVM's work on a product grows with the square of its width.
const MAX_INTEGER_BITS: u32 = 1024;
/// LLVM holds each element of a global that is not all zeros.
const MAX_INITIALIZED_ELEMENTS: u64 = 1 << 28;

pub struct CheckTypes;

impl Pass for CheckTypes {
    const NAME: &str = "check-types";
    const SUMMARY: &str = "Refuse types that are past a limit, or that LLVM has no form for";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let is_hexagon = recorded_options(root).is_ok_and(|options| options.target.is_hexagon());
        let is_x86 =
            recorded_options(root).is_ok_and(|it| it.target.architecture == Architecture::X86);
        for op in root.descendants() {
            if let Some(problem) = problem_with_op(op, is_hexagon) {
                return Err(op.error(problem));
            }
            let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
            let mut types: Vec<_> = arguments.chain(op.results()).map(Value::ty).collect();
            if let Some((inputs, results)) = Function::of(op).map(Function::signature) {
                types.extend(inputs.into_iter().chain(results));
            }
            types.extend(global_type(op));
            for of in types {
                if is_x86 && is_in_x86_segment(of) {
                    let problem =
                        "is in a memory space that LLVM reserves on x86: choose another number";
                    return Err(op.location().error(format!("{of} {problem}")));
                }
                if let Some(problem) = problem_with(of).or_else(|| problem_with_global(op, of)) {
                    return Err(op.location().error(format!("{of} {problem}")));
                }
            }
        }
        Ok(())
    }
}

fn problem_with_op(op: Op, is_hexagon: bool) -> Option<&'static str> {
    let result = op.results().first().map(|result| result.ty());
    let is_wide = result.is_some_and(|of| of.bits() > Some(64));
    let computes_on_float = |bits| {
        let mut values = op.operands().into_iter().chain(op.results());
        matches!(op.dialect(), "arith" | "math")
            && values
                .any(|value| value.ty().element().is_float() && value.ty().bits() == Some(bits))
    };
    Some(match op.name() {
        "vector.vscale" => "needs scalable vectors, which no target has",
        "memref.atomic_rmw" | "memref.generic_atomic_rmw" if is_wide => {
            "updates more than 64 bits, which no target does atomically"
        }
        "memref.global" if !global_type(op)?.has_identity_layout() => {
            "has a layout: give the global none, and take a view of it"
        }
        "arith.index_cast" | "arith.index_castui"
            if result?.is_memref() || result?.is_unranked_memref() =>
        {
            "casts a memref, which has no defined meaning: cast its elements"
        }
        "math.acosh" | "math.asinh" | "math.atanh" | "math.cbrt" | "math.erf" | "math.erfc"
        | "math.expm1" | "math.log1p"
            if is_wide =>
        {
            "is computed only for floats of up to 64 bits"
        }
        _ if is_hexagon && converts_wide_integer(op) => {
            "converts an integer of more than 128 bits, which Hexagon cannot"
        }
        _ if computes_on_float(19) => "computes on tf32, which no target has",
        _ if is_hexagon && computes_on_float(80) => "computes on f80, which Hexagon lacks",
        _ => return None,
    })
}

fn converts_wide_integer(op: Op) -> bool {
    matches!(op.name(), "arith.sitofp" | "arith.uitofp" | "arith.fptosi" | "arith.fptoui")
        && op.operand(0).ty().bits().max(op.result(0).ty().bits()) > Some(128)
}

/// These spaces stand for segment registers, and for pointers of other widths.
fn is_in_x86_segment(of: Type) -> bool {
    matches!(of.memory_space().and_then(|space| space.as_int()), Some(256..=258 | 270..=272))
}

fn global_type(op: Op) -> Option<Type> {
    op.is("memref.global").then(|| op.attr("type")?.as_type()).flatten()
}

fn elements(of: Type) -> u64 {
    of.shape().into_iter().flatten().map(|size| size as u64).fold(1, u64::saturating_mul)
}

fn problem_with(of: Type) -> Option<String> {
    if of.is_vector() && elements(of) > MAX_VECTOR_ELEMENTS.into() {
        Some(format!("has more than the limit of {MAX_VECTOR_ELEMENTS} elements: use a loop"))
    } else if of.is_vector() && of.is_scalable() {
        Some("is scalable, and no target has such vectors: give it a fixed length".into())
    } else if of.is_memref() && of.strides_and_offset().is_none() {
        Some("has a layout that is not strided: run --normalize-memrefs first".into())
    } else if of.is_memref() && of.memory_space().is_some_and(|space| space.as_str().is_some()) {
        Some("has a memory space that is not a number".into())
    } else if of.is_int() && !of.bits().is_some_and(|bits| (1..=MAX_INTEGER_BITS).contains(&bits)) {
        Some(format!("is outside the limits of 1 to {MAX_INTEGER_BITS} bits for an integer"))
    } else {
        (of.element() != of).then(|| problem_with(of.element())).flatten()
    }
}

fn problem_with_global(op: Op, of: Type) -> Option<String> {
    let repeated = global_type(op).and(op.attr("initial_value"))?.as_splat()?;
    let is_zero = repeated.as_int() == Some(0) || repeated.as_float().map(f64::to_bits) == Some(0);
    (!is_zero && elements(of) > MAX_INITIALIZED_ELEMENTS).then(|| {
        format!("has more than the limit of {MAX_INITIALIZED_ELEMENTS} initialized elements")
    })
}
