//! `--cpu-inline-math`: math functions that may be approximated become plain arithmetic.
//!
//! ```text
//! math.exp %x : vector<16xf32>    =>    %n = round(%x / ln 2);  %r = %x - %n ln 2;  2^%n * P(%r)
//! ```
//!
//! Each result is within 4 ulp over the whole range, and special values are as in C. The new ops
//! have no fast-math flags, since the formulas rely on the order of their roundings. Scalars get the
//! same formulas as vectors. Upstream's approximations have no `f64`, and are less accurate.

mod coefficients;
mod error_function;
mod exponential;
mod inverse;
mod large_angles;
mod logarithm;
mod power;
mod real;
mod trigonometric;

use large_angles::LargeAngles;
use polyhex_analysis::{Options, TARGET_OPTIONS, flags::has_fast_math, options_of};
use polyhex_ir::prelude::*;
use real::Real;

pub struct InlineMath;

impl Pass for InlineMath {
    const NAME: &str = "cpu-inline-math";
    const SUMMARY: &str =
        "Under --fast-math or afn, compute exp, log, sin and their kin inline, within 4 ulp";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(module: Op, given: &PassOptions) -> Result<()> {
        let (options, mut angles) = (options_of(module, given)?, LargeAngles::new(module));
        let candidates = || {
            let ops = module.descendants().into_iter();
            ops.filter(|&op| op.dialect() == "math" && may_approximate(op, &options))
        };
        candidates().filter(|op| op.is("math.sqrt")).for_each(multiply_by_reciprocal_root);
        for op in candidates() {
            let operand = |at| Real::new(Builder::before(op), &options.target, op.operand(at));
            if let Some(results) = expand(op, operand, &mut angles) {
                op.replace(&Vec::from_iter(results.into_iter().map(|result| result.value)));
            }
        }
        Ok(())
    }
}

fn may_approximate(op: Op, options: &Options) -> bool {
    let of = op.result(0).ty();
    let has_lanes = of.bits().is_some_and(|bits| options.target.float_lane_bits.contains(&bits));
    (of.is_float() || of.lanes().is_some() && of.element().is_float())
        && has_lanes
        && (options.fast_math || has_fast_math(op, "afn"))
}

fn expand<'c>(
    op: Op<'c>,
    operand: impl Fn(usize) -> Real<'c>,
    angles: &mut LargeAngles<'c>,
) -> Option<Vec<Real<'c>>> {
    let x = operand(0);
    Some(vec![match op.name().strip_prefix("math.")? {
        "exp" => x.exp(),
        "exp2" => x.exp2(),
        "expm1" => x.expm1(),
        "sinh" => x.sinh(),
        "cosh" => x.cosh(),
        "tanh" => x.tanh(),
        "log" => x.log(),
        "log2" => x.log2(),
        "log10" => x.log10(),
        "log1p" => x.log1p(),
        "asinh" => x.asinh(),
        "acosh" => x.acosh(),
        "atanh" => x.atanh(),
        "sin" => x.sin(angles),
        "cos" => x.cos(angles),
        "tan" => x.tan(angles),
        "sincos" => return Some(vec![x.sin(angles), x.cos(angles)]),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "atan2" => x.atan2(operand(1)),
        "erf" => x.erf(),
        "erfc" => x.erfc(),
        "powf" => x.pow(operand(1)),
        "cbrt" => x.cbrt(),
        "rsqrt" => x.rsqrt(),
        _ => return None,
    }])
}

/// `a / sqrt(x)` is `a * rsqrt(x)`, if the root has no other use.
fn multiply_by_reciprocal_root(root: Op) {
    let uses = root.result(0).uses();
    let divides = |found: &polyhex_ir::Use| {
        found.user.is("arith.divf") && found.index == 1 && has_fast_math(found.user, "arcp")
    };
    if !uses.iter().all(divides) {
        return;
    }
    let b = Builder::before(root);
    let inverse = b.op("math.rsqrt").attrs(&root.attrs()).operands(&root.operands());
    let inverse = inverse.value(root.result(0).ty());
    for division in uses.into_iter().map(|found| found.user) {
        let product = Builder::before(division).op("arith.mulf").attrs(&division.attrs());
        division.replace(&[product.operands(&[division.operand(0), inverse]).value(inverse.ty())]);
    }
    root.erase();
}
