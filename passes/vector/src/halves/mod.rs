//! `--inline-half-conversions`: `f16` and `bf16` are computed in `f32`, and converted without calls.
//!
//! ```text
//! %s = arith.addf %a, %b : bf16    =>    %w = round(extend(%a) + extend(%b));  %s = truncate(%w)
//! ```
//!
//! An `f32` has enough digits that rounding a sum, product, quotient or root twice does no harm. The
//! next op takes `%w`, also in the next iteration of a loop. An op that may be reassociated or fused
//! leaves its rounding to the last op of such a chain.

mod conversions;
mod products;

pub use products::WidenHalfProducts;

use crate::integer::retype_carried;
use crate::legalize::floats::Format;
use conversions::Conversions;
use polyhex_analysis::attributes::EXCESS_PRECISION;
use polyhex_analysis::{Combiner, TARGET_OPTIONS, Target, flags::has_fast_math, options_of};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// The ops of `arith` and `math` whose result in `f32`, rounded again, is their result in 16 bits.
const THROUGH_F32: &str = "addf subf mulf divf remf minimumf maximumf minnumf maxnumf cmpf sitofp uitofp \
                           fptosi fptoui extf truncf sqrt floor ceil trunc round roundeven exp exp2 expm1 \
                           log log2 log10 log1p powf sin cos tan sinh cosh tanh asin acos atan atan2 \
                           asinh acosh atanh cbrt erf erfc";
/// Those that are only worth it next to the others, or that round otherwise than in 16 bits.
const EXACT: [&str; 3] = ["arith.negf", "math.absf", "arith.select"];
const ROUNDING_OTHERWISE: [&str; 2] = ["math.fma", "math.rsqrt"];
/// The widest integer that an `f32` holds.
const SINGLE_DIGITS: u32 = 24;

pub struct InlineHalves;

impl Pass for InlineHalves {
    const NAME: &'static str = "inline-half-conversions";
    const SUMMARY: &'static str = "Compute f16 and bf16 in f32, and convert without calls";
    const OPTIONS: &'static [PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        let mut widener = Widener { target: &options.target, singles: HashMap::new() };
        let mut ops = root.descendants();
        ops.retain(|op| {
            op.operands().into_iter().chain(op.results()).any(|it| widener.is_half(it.ty()))
        });
        if options.optimize && !ops.is_empty() {
            ops.into_iter().filter_map(For::of).for_each(|nest| widener.carry_singles(nest));
            root.descendants().into_iter().for_each(|op| _ = widener.rewrite(op));
            root.erase_dead_ops();
        }
        Ok(())
    }
}

fn may_keep_digits(op: Op) -> bool {
    match op.name() {
        "arith.truncf" => op.has_attr(EXCESS_PRECISION),
        _ => has_fast_math(op, "contract") || has_fast_math(op, "reassoc"),
    }
}

fn is_listed(op: Op) -> bool {
    matches!(op.name().split_once('.'), Some(("arith" | "math", name)) if THROUGH_F32.split(' ').any(|it| it == name))
}

struct Widener<'a, 'c> {
    target: &'a Target,
    /// The `f32` that each new half was truncated from.
    singles: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Widener<'_, 'c> {
    /// Where vectors hold no IEEE floats, theirs are selected elsewhere, and `bf16` is never scalar code.
    fn is_half(&self, of: Type) -> bool {
        let is_plain = of.is_float() || of.lanes().is_some();
        match (is_plain && of.bits() == Some(16)).then(|| Format::of(of)).flatten() {
            Some(format) if self.target.float_lane_bits.is_empty() => {
                format == Format::F16 && !of.is_vector()
            }
            format => format.is_some(),
        }
    }

    fn conversions(&self, b: Builder<'c>) -> Conversions<'c> {
        Conversions { b, has_f16: self.target.has_half_conversions }
    }

    /// A loop that computes a half carries its `f32`.
    fn carry_singles(&mut self, nest: For<'c>) {
        for (at, next) in nest.yielded().into_iter().enumerate() {
            let is_computed = |op: Op| is_listed(op) || For::of(op).is_some();
            if self.is_half(next.ty()) && next.definer().is_some_and(is_computed) {
                retype_carried(nest, at, Format::F32.floats(next.ty()), |b, value, to| {
                    let is_wide = to.bits() == Some(32);
                    let name = if is_wide { "arith.extf" } else { "arith.truncf" };
                    let converted = b.op(name).operands(&[value]).results(&[to]).build();
                    // It has been rounded already, if it had to be.
                    converted.set_flag(EXCESS_PRECISION);
                    converted.result(0)
                });
            }
        }
    }

    fn single(&self, b: Builder<'c>, value: Value<'c>) -> Value<'c> {
        let scalar = value.defined_by("vector.broadcast").map(|op| op.operand(0));
        match (self.singles.get(&value), scalar.filter(|scalar| scalar.ty().is_float())) {
            _ if !self.is_half(value.ty()) => value,
            (Some(&single), _) => single,
            (None, Some(scalar)) => {
                b.cast("vector.broadcast", self.single(b, scalar), Format::F32.floats(value.ty()))
            }
            (None, None) => self.conversions(b).extend(value),
        }
    }

    /// Whether the op is to be done in `f32`, and if so, whether its result must then be rounded.
    fn rounds(&self, op: Op<'c>) -> Option<bool> {
        let (from, to) = (op.operand(0).ty(), op.result(0).ty());
        let is_relaxed = may_keep_digits(op);
        match op.name() {
            name if EXACT.contains(&name) => {
                op.operands().iter().any(|it| self.singles.contains_key(it)).then_some(false)
            }
            name if ROUNDING_OTHERWISE.contains(&name) => is_relaxed.then_some(false),
            "vector.reduction" if !op.parent()?.is("vector.mask") => {
                (is_relaxed || Combiner::of_kind(op, to)?.is_extreme()).then_some(false)
            }
            "arith.truncf" if from.bits() != Some(32) => None,
            // A larger integer overflows an `f16` anyway.
            "arith.sitofp" | "arith.uitofp" if from.bits() > Some(SINGLE_DIGITS) => {
                (Format::of(to) == Some(Format::F16)).then_some(true)
            }
            _ => is_listed(op).then_some(!is_relaxed),
        }
    }

    fn rewrite(&mut self, op: Op<'c>) -> Option<()> {
        (op.operand_count() > 0 && op.result_count() == 1).then_some(())?;
        let (b, to) = (Builder::before(op), op.result(0).ty());
        let gives_half = self.is_half(to);
        (gives_half || self.is_half(op.operand(0).ty())).then_some(())?;
        let rounds = self.rounds(op)?;
        let operands = Vec::from_iter(op.operands().into_iter().map(|value| self.single(b, value)));
        let wide = if gives_half { Format::F32.floats(to) } else { to };
        let exact = match op.name() {
            "arith.extf" | "arith.truncf" if operands[0].ty() == wide => operands[0],
            _ => b.op_like(op).operands(&operands).value(wide),
        };
        if !gives_half {
            op.replace(&[exact]);
            return Some(());
        }
        let (conversions, format) = (self.conversions(b), Format::of(to)?);
        // These give no NaN but the machine's own and their operands'.
        let keeps_nans =
            matches!(op.name(), "arith.addf" | "arith.subf" | "arith.mulf" | "arith.divf");
        let half = conversions.truncate(exact, format);
        let rounded = match format {
            _ if !rounds => exact,
            Format::BF16 if keeps_nans => conversions.round_to_bf16(exact),
            _ => conversions.extend(half),
        };
        self.singles.insert(half, rounded);
        op.replace(&[half]);
        Some(())
    }
}
