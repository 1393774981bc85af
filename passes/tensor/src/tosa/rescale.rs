//! `--narrow-rescales`: computes a `tosa.rescale` by constants with one Q31 product.
//!
//! TOSA rounds and shifts a product of 64 bits. Where all shifts `s` are on one side of 32, the same
//! number comes from the product's high word, which is far less work in vectors:
//!
//! ```text
//! s < 32, if the left shift loses no bit   ((v << 31 - s) * m + 2^30) >> 31
//! s ≥ 32                                   ((h >> s - 32) + 1) >> 1, where
//!     single rounding                      h = (v * m) >> 31
//!     double rounding                      h = ((v * m + 2^30) >> 31) - (v < 0)
//! ```
//!
//! Any other rescale is left to upstream's lowering.

use super::{constant_ints, is_case, tosa_ops};
use crate::generic::{self, projection};
use itertools::Itertools;
use polyhex_ir::{ShapedExt, prelude::*};

pub struct NarrowRescales;

impl Pass for NarrowRescales {
    const NAME: &str = "narrow-rescales";
    const SUMMARY: &str = "Compute each tosa.rescale by constants from the high word of a product";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        tosa_ops(root).filter_map(Rescale::of).for_each(|rescale| rescale.lower());
        Ok(())
    }
}

struct Rescale<'c> {
    op: Op<'c>,
    /// One for all channels, or one for each.
    multipliers: Vec<i64>,
    /// The amounts of the shift that goes before or after the product.
    amounts: Vec<i64>,
    shifts_right: bool,
    input_zero: i64,
    output_zero: i64,
}

impl<'c> Rescale<'c> {
    fn of(op: Op<'c>) -> Option<Self> {
        let is_set = |name| op.attr(name).and_then(AttributeExt::as_bool) == Some(true);
        let is_signed = !is_set("input_unsigned") && !is_set("output_unsigned");
        (op.is("tosa.rescale") && is_set("scale32") && is_signed).then_some(())?;
        let width = |of: Type| {
            of.bits().filter(|it| [8, 16, 32].contains(it) && !of.element().is_unsigned())
        };
        let (from, to) = (width(op.operand(0).ty())?, width(op.result(0).ty())?);
        let [multipliers, shifts, input_zero, output_zero] =
            [1, 2, 3, 4].map(|at| constant_ints(op.operand(at)));
        let (multipliers, shifts) = (multipliers?, shifts?);
        let (&input_zero, &output_zero) = (input_zero?.first()?, output_zero?.first()?);
        let (&least, &most) = shifts.iter().minmax().into_option()?;

        let shifts_right = least >= 32 && most <= 62;
        let value_bits = i64::from(from) + i64::from(input_zero != 0);
        let shifts_left = most < 32 && least >= value_bits - 1;
        // The sum with a zero point must not wrap, as it would near the ends of a word.
        let adds_safely = output_zero == 0 || to == 8 && least >= value_bits;
        let amount = |shift: i64| if shifts_right { shift - 32 } else { 31 - shift };
        let amounts = shifts.into_iter().map(amount).collect();
        ((shifts_right || shifts_left) && adds_safely && multipliers.iter().all(|&it| it >= 0))
            .then_some(Self { op, multipliers, amounts, shifts_right, input_zero, output_zero })
    }

    fn lower(&self) {
        let (b, input, of) = (Builder::before(self.op), self.op.operand(0), self.op.result(0).ty());
        let (rank, word) = (of.rank(), b.ctx().int_type(32));
        let mut operands = vec![(input, projection(rank, 0..rank))];
        let lists = [&self.multipliers, &self.amounts];
        for list in lists.into_iter().filter(|list| !list.iter().all_equal()) {
            let channels = word.tensor_of(&[Some(list.len() as i64)]);
            operands.push((
                b.constant(channels, channels.ints_attr(list)),
                projection(rank, [rank - 1]),
            ));
        }
        let size = |at: usize| {
            let dim = b.op("tensor.dim").operands(&[input, b.index(at as i64)]);
            dim.value(b.ctx().index_type())
        };
        let sizes = of.shape().iter().positions(Option::is_none).map(size).collect_vec();
        let output = b.op("tensor.empty").operands(&sizes).value(of);
        operands.push((output, projection(rank, 0..rank)));

        let lowered = generic::build(b, &operands, |b, elements| {
            let mut per_channel = elements[1..].iter().copied();
            let [multiplier, amount] = lists.map(|list| match list.iter().all_equal_value() {
                Ok(&one) => b.int(word, one),
                Err(_) => per_channel.next().expect("each such list is an operand"),
            });
            let value = b.subi(b.resize(elements[0], word, true), b.int(word, self.input_zero));
            self.finish(b, self.scale(b, value, multiplier, amount))
        });
        self.op.replace(&lowered.results());
    }

    /// The scaled value, in 64 bits.
    fn scale(
        &self,
        b: Builder<'c>,
        value: Value<'c>,
        multiplier: Value<'c>,
        amount: Value<'c>,
    ) -> Value<'c> {
        let (word, long) = (value.ty(), b.ctx().int_type(64));
        let widen = |it| b.resize(it, long, true);
        let high = |value, half: i64| {
            let product = b.addi(b.muli(widen(value), widen(multiplier)), b.int(long, half));
            // No multiplier is negative, so this never saturates. But Q31 instructions would.
            saturate(b, b.shrsi(product, b.int(long, 31)), 32)
        };
        if !self.shifts_right {
            return high(b.shli(value, amount), 1 << 30);
        }
        let is_double = is_case(self.op, "rounding_mode", "DOUBLE_ROUND");
        let mut high = b.resize(high(value, i64::from(is_double) << 30), word, true);
        if is_double && !self.drops_negatives() {
            high = b.addi(high, b.shrsi(value, b.int(word, 31)));
        }
        b.shrsi(b.addi(widen(b.shrsi(high, amount)), b.int(long, 1)), b.int(long, 1))
    }

    /// Adds the zero point, and saturates.
    fn finish(&self, b: Builder<'c>, mut scaled: Value<'c>) -> Value<'c> {
        let to = self.op.result(0).ty().element();
        let bits = to.bits().expect("the result is an integer");
        if self.output_zero != 0 {
            // Saturating first changes no byte, and lets the sum be one of halfwords.
            scaled = b.addi(saturate(b, scaled, 16), b.int(scaled.ty(), self.output_zero));
        }
        b.resize(saturate(b, scaled, bits), to, true)
    }

    /// Whether all negative values end as the same number, as after a ReLU, however they are rounded.
    fn drops_negatives(&self) -> bool {
        let result = self.op.result(0);
        let clamps =
            |user: Op| user.is("tosa.clamp") && user.int_attr("min_val") >= Some(self.output_zero);
        self.output_zero == i8::MIN.into() || result.users().into_iter().all(clamps)
    }
}

fn saturate<'c>(b: Builder<'c>, value: Value<'c>, bits: u32) -> Value<'c> {
    let (of, limit) = (value.ty(), 1 << (bits - 1));
    b.minsi(b.maxsi(value, b.int(of, -limit)), b.int(of, limit - 1))
}
