//! The vector ops that are legal on a CPU, and yet become one scalar instruction or call for each
//! lane. `test/tools/explain/back-end.mlir` holds this list to LLVM's assembly.

use crate::Target;
use polyhex_ir::{melior::ir::TypeLike, prelude::*};
use polyhex_target::Architecture::{Aarch64, X86};

/// The ops of `math` for which no CPU has an instruction.
const LIBM_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 \
                              expm1 log log10 log1p log2 powf sin sincos sinh tan tanh";

/// The roundings to 16 bits that `--inline-half-conversions` leaves, where a step through `f32` would round twice.
const ROUNDING: [&str; 3] = ["arith.truncf", "arith.sitofp", "arith.uitofp"];

/// Whether `op` is a call of the math library, or one for each lane.
pub(super) fn calls_library(op: Op, target: &Target) -> bool {
    is_function(op)
        || op.is("arith.remf")
        || op.is("math.fma") && !target.has_fma && !target.is_hexagon()
}

/// Whether `--cpu-inline-math` would take `op`, if it were allowed to.
pub(super) fn has_inline_form(op: Op, target: &Target) -> bool {
    let has_lanes = |bits: u32| target.float_lane_bits.contains(&bits.max(32));
    is_function(op) && op.result(0).ty().bits().is_some_and(has_lanes)
}

fn is_function(op: Op) -> bool {
    let name = op.name().strip_prefix("math.");
    name.is_some_and(|name| LIBM_FUNCTIONS.split(' ').any(|known| known == name))
}

/// Why `op` is taken apart, if it is a vector op and will be.
pub(super) fn scalarizes(op: Op, target: &Target) -> Option<&'static str> {
    if !matches!(op.dialect(), "arith" | "math") || op.operand_count() == 0 {
        return None;
    }
    op.result(0).ty().lanes().filter(|&lanes| lanes > 1)?;
    let (from, to) = (op.operand(0).ty().element(), op.result(0).ty().element());
    let is_64 = |of: Type| of.bits().unwrap_or(target.index_bits) == 64;
    // LLVM shifts in place of multiplying or dividing by these.
    let is_by_power_of_two =
        || op.operand(1).constant_int().is_some_and(|by| by.unsigned_abs().is_power_of_two());
    let (is_x86, has_avx512) = (target.architecture == X86, target.vector_bytes == 64);
    let rounds_in_software =
        to.is_bf16() || to.is_f16() && (!target.has_half_conversions || is_64(from));
    let converts_64_bits = match op.name() {
        "arith.sitofp" | "arith.uitofp" if !is_64(to) => is_64(from) && !has_avx512,
        "arith.sitofp" => is_64(from) && is_x86 && !has_avx512,
        "arith.fptosi" | "arith.fptoui" => is_64(to) && is_x86 && !has_avx512,
        _ => false,
    };
    Some(match op.name() {
        _ if calls_library(op, target) => "each lane is a call of the math library",
        "math.ipowi" | "math.fpowi" => "each lane is a loop over the exponent's bits",
        _ if op.is_integer_division() && op.operand(1).constant().is_none() => {
            "the vector unit cannot divide integers"
        }
        _ if op.is_integer_division() && is_64(to) && !is_by_power_of_two() => {
            "the vector unit cannot divide 64-bit integers, even by a constant"
        }
        "arith.muli" if target.architecture == Aarch64 && is_64(to) && !is_by_power_of_two() => {
            "the vector unit cannot multiply 64-bit integers"
        }
        name if is_x86 && rounds_in_software && ROUNDING.contains(&name) => {
            "each lane is rounded to 16 bits by a call"
        }
        _ if converts_64_bits => "the vector unit has no such conversion of 64-bit integers",
        _ => return None,
    })
}
