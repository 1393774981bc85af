//! `--pin-rounding`: spells out some float ops, so that every target and level rounds them alike.
//!
//! ```text
//! vector.fma a, b, c    =>    math.fma a, b, c
//! math.powf x, 2.0      =>    x * x
//! ```
//!
//! It runs before any optimizing step, which could reveal more constants.

use polyhex_ir::prelude::*;

pub struct PinRounding;

impl Pass for PinRounding {
    const NAME: &str = "pin-rounding";
    const SUMMARY: &str = "Square by multiplying, fuse each vector.fma, and spell out rounding modes and the rounding of f64 to 16 bits";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in root.descendants() {
            match op.name() {
                "vector.fma" => always_fuse(op),
                "math.powf" => multiply_square(op),
                "arith.truncf" if op.has_attr("roundingmode") => round_by_mode(op),
                "arith.truncf" => round_to_odd_first(op),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Upstream lowers `vector.fma` to a multiply-add that LLVM fuses only where that is cheap.
fn always_fuse(fma: Op) {
    let fused = Builder::before(fma).op("math.fma").operands(&fma.operands());
    fma.replace(&[fused.value(fma.result(0).ty())]);
}

/// Other powers stay calls of libm, whose result may differ from the product's in the last bit.
fn multiply_square(power: Op) {
    let (base, exponent) = (power.operand(0), power.operand(1).constant());
    if exponent.and_then(|exponent| exponent.as_splat().unwrap_or(exponent).as_float()) == Some(2.0)
    {
        let product = Builder::before(power).op("arith.mulf").operands(&[base, base]);
        let product = product.results(&[base.ty()]).build();
        power.attr("fastmath").into_iter().for_each(|flags| product.set_attr("fastmath", flags));
        power.replace(&product.results());
    }
}

/// LLVM's Hexagon code for f64 to bf16 is wrong, the helper of MLIR's runner rounds twice, and f16 takes
/// a call. An f32 that is cut toward zero, and made odd if it lost anything, rounds as the f64 would.
fn round_to_odd_first(truncation: Op) {
    let (wide, ctx) = (truncation.operand(0), truncation.ctx());
    let is_affected = wide.ty().bits() == Some(64)
        && !wide.ty().is_tensor()
        && truncation.result(0).ty().bits() == Some(16);
    if !is_affected {
        return;
    }
    let b = Builder::before(truncation);
    let nearest = b.cast("arith.truncf", wide, wide.ty().with_element(ctx.parse_type("f32")));
    let [kept, given] = [b.cast("arith.extf", nearest, wide.ty()), wide]
        .map(|value| b.cast("math.absf", value, wide.ty()));
    let word = b.float_bits(nearest);
    let flag = |test| b.resize(b.cmpf(test, kept, given), word.ty(), false);
    let odd = b.ori(b.subi(word, flag(FloatTest::Greater)), flag(FloatTest::Unequal));
    truncation.set_operand(0, b.cast("arith.bitcast", odd, nearest.ty()));
}

/// LLVM ignores a conversion's rounding mode, or cannot select it. The result is one of the two
/// neighbours of the value, and the nearest one tells which those are.
fn round_by_mode(truncation: Op) {
    const DOWNWARD: i64 = 1;
    const UPWARD: i64 = 2;
    const TOWARD_ZERO: i64 = 3;
    const TIES_AWAY: i64 = 4;
    let (wide, nearest) = (truncation.operand(0), truncation.result(0));
    if wide.ty().is_tensor() {
        return;
    }
    let (b, uses) = (Builder::after(truncation), nearest.uses());
    let magnitude = |value| b.cast("math.absf", value, wide.ty());
    let float = |word| b.cast("arith.bitcast", word, nearest.ty());
    let size = |word| magnitude(b.cast("arith.extf", float(word), wide.ty()));
    let (word, given) = (b.float_bits(nearest), magnitude(wide));
    let flag = |test| b.resize(b.cmpf(test, size(word), given), word.ty(), false);
    let (inner, outer) =
        (b.subi(word, flag(FloatTest::Greater)), b.addi(word, flag(FloatTest::Less)));
    let has_sign = |test| b.cmpf(test, wide, b.float(wide.ty(), 0.0));
    let rounded = match truncation.int_attr("roundingmode") {
        Some(DOWNWARD) => b.select(has_sign(FloatTest::Less), outer, inner),
        Some(UPWARD) => b.select(has_sign(FloatTest::Greater), outer, inner),
        Some(TOWARD_ZERO) => inner,
        Some(TIES_AWAY) => {
            let (below, above) = (b.subf(given, size(inner)), b.subf(size(outer), given));
            b.select(b.cmpf(FloatTest::Equal, below, above), outer, word)
        }
        _ => word,
    };
    let rounded = float(rounded);
    uses.into_iter().for_each(|found| found.user.set_operand(found.index, rounded));
    truncation.remove_attr("roundingmode");
    round_to_odd_first(truncation);
}
