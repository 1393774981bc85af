//! The vector ops that are legal on a CPU, and yet become one scalar instruction or call for each
//! lane. `test/tools/explain/back-end.mlir` holds this list to LLVM's assembly.

use crate::Target;
use polyhex_ir::{melior::ir::TypeLike, prelude::*};
use polyhex_target::Architecture::{Aarch64, X86};

/// The ops of `math` for which no CPU has an instruction.
const LIBM_FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 \
                              expm1 log log10 log1p log2 powf sin sincos sinh tan tanh";

/// The ops that round their result to its type.
const ROUNDING: [&str; 8] = [
    "arith.addf",
    "arith.subf",
    "arith.mulf",
    "arith.divf",
    "arith.truncf",
    "arith.sitofp",
    "arith.uitofp",
    "math.sqrt",
];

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
    let is_libm = |name| LIBM_FUNCTIONS.split(' ').any(|known| known == name);
    let (is_x86, has_avx512) = (target.architecture == X86, target.vector_bytes == 64);
    // The conversions of `f16` came to x86 along with fused multiply-adds.
    let rounds_in_software = to.is_bf16() || to.is_f16() && (!target.has_fma || is_64(from));
    let converts_64_bits = match op.name() {
        "arith.sitofp" | "arith.uitofp" if !is_64(to) => is_64(from) && !has_avx512,
        "arith.sitofp" => is_64(from) && is_x86 && !has_avx512,
        "arith.fptosi" | "arith.fptoui" => is_64(to) && is_x86 && !has_avx512,
        _ => false,
    };
    Some(match op.name() {
        name if name == "arith.remf" || name.strip_prefix("math.").is_some_and(is_libm) => {
            "each lane is a call of the math library"
        }
        "math.fma" if !target.has_fma => "each lane is a call of the math library",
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
