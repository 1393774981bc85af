//! Float ops. The basic ones are computed as doubles and rounded again, which gives the same as
//! rounding once, since a double has more than twice the digits of the narrower formats.

use super::Format;
use crate::{
    kernel::{Kernel, kernel, total},
    translate::{Translator, keywords},
    value::{Lane, Mark},
};
use polyhex_ir::Op;

/// What the `fastmath` flags of an op allow.
#[derive(Clone, Copy, Default)]
pub struct FastMath {
    no_nan: bool,
    no_infinity: bool,
    /// The least mark of a result.
    pub mark: Mark,
    poison: Mark,
}

impl FastMath {
    pub fn of<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Self {
        let flags = keywords(op, "fastmath");
        let has = |flag: &str| flags.iter().any(|given| given == flag || given == "fast");
        let is_inexact = t.semantics.fast_math
            || ["reassoc", "nsz", "arcp", "contract", "afn"].into_iter().any(has);
        let mark = if is_inexact { Mark::INEXACT } else { Mark::EXACT };
        Self { no_nan: has("nnan"), no_infinity: has("ninf"), mark, poison: t.poison(op) }
    }

    /// For an op whose last bits no standard fixes.
    pub fn inexact(self) -> Self {
        Self { mark: Mark::INEXACT, ..self }
    }

    /// Applies the flags to a kernel whose `N` operands have the formats `from`.
    pub fn apply<const N: usize>(
        self,
        inner: Kernel,
        from: [Option<Format>; N],
        to: Option<Format>,
    ) -> Kernel {
        if !self.no_nan && !self.no_infinity && self.mark == Mark::EXACT {
            return inner;
        }
        let is_excluded = move |(lane, format): (Lane, Option<Format>)| {
            let value = format.map_or(0.0, |format| format.to_f64(lane.bits));
            self.no_nan && value.is_nan() || self.no_infinity && value.is_infinite()
        };
        kernel(move |m, lanes: [Lane; N]| {
            let mut result = inner.apply(m, &lanes)?;
            if let (Mark::INEXACT, Some(to)) = (self.mark, to) {
                result.bits = m.perturbed(result.bits, to);
            }
            let is_poison = !result.mark.is_poison()
                && lanes.into_iter().zip(from).chain([(result, to)]).any(is_excluded);
            Ok(result.marked(if is_poison { self.poison } else { self.mark }))
        })
    }
}

fn arithmetic<const N: usize>(
    format: Format,
    function: impl Fn([f64; N]) -> f64 + 'static,
) -> Kernel {
    total(move |_, operands: [u64; N]| {
        format.nearest(function(std::array::from_fn(|at| format.to_f64(operands[at]))))
    })
}

/// The lesser or the greater, where -0 is less than +0.
fn extreme(format: Format, is_maximum: bool, nan_wins: bool) -> Kernel {
    total(move |_, [a, b]| {
        let (x, y) = (format.to_f64(a), format.to_f64(b));
        let first_wins = match (x.is_nan(), y.is_nan()) {
            (false, false) => x.total_cmp(&y).is_gt() == is_maximum,
            (first_is_nan, _) => first_is_nan == nan_wins,
        };
        if first_wins { a } else { b }
    })
}

/// The function of libm with this name. Formats narrower than a double use its `float` version.
pub fn library(name: &str, format: Format) -> Option<Kernel> {
    let is_double = format == Format::F64;
    if let Some((single, double)) = polyhex_libm::unary(name) {
        let call = move |[x]: [f64; 1]| if is_double { double(x) } else { single(x as f32).into() };
        return Some(arithmetic(format, call));
    }
    let (single, double) = polyhex_libm::binary(name)?;
    Some(arithmetic(format, move |[x, y]| match is_double {
        true => double(x, y),
        false => single(x as f32, y as f32).into(),
    }))
}

/// The op with this name in `arith` or `math`, or the kind of reduction.
pub fn operation(name: &str, arity: usize, format: Format, flags: FastMath) -> Option<Kernel> {
    let sign = format.sign_bit();
    let inner = match name {
        "addf" | "add" => arithmetic(format, |[a, b]| a + b),
        "subf" => arithmetic(format, |[a, b]| a - b),
        "mulf" | "mul" => arithmetic(format, |[a, b]| a * b),
        "divf" => arithmetic(format, |[a, b]| a / b),
        "remf" => library("fmod", format)?,
        "powf" => library("pow", format)?,
        "square" => arithmetic(format, |[a]| a * a),
        "rsqrt" => arithmetic(format, move |[a]| 1.0 / format.to_f64(format.nearest(a.sqrt()))),
        "negf" => total(move |_, [a]| a ^ sign),
        "absf" => total(move |_, [a]| a & !sign),
        "copysign" => kernel(move |_, [a, b]: [Lane; 2]| {
            Ok(Lane::derived(a.bits & !sign | b.bits & sign, &[a, as_bits(b, format)]))
        }),
        "maximumf" => extreme(format, true, true),
        "minimumf" => extreme(format, false, true),
        "maxnumf" => extreme(format, true, false),
        "minnumf" => extreme(format, false, false),
        "fma" => total(move |_, operands| format.fused(operands)),
        "clampf" => {
            let (least, greatest) = (extreme(format, false, true), extreme(format, true, true));
            kernel(move |m, [x, low, high]| greatest.apply(m, &[least.apply(m, &[x, high])?, low]))
        }
        _ => library(name, format)?,
    };
    let inner = match name {
        "floor" | "ceil" | "round" | "roundeven" | "trunc" => discontinuous(inner),
        _ => inner,
    };
    let format = Some(format);
    Some(match arity {
        1 => flags.apply(inner, [format], format),
        2 => flags.apply(inner, [format; 2], format),
        _ => flags.apply(inner, [format; 3], format),
    })
}

/// A float whose bits are looked at. The sign and the payload of a NaN differ between machines.
pub fn as_bits(float: Lane, format: Format) -> Lane {
    float.marked(if format.to_f64(float.bits).is_nan() { Mark::UNPREDICTABLE } else { Mark::EXACT })
}

/// A function of one operand in whose last bit a whole step of the result may hang.
pub fn discontinuous(inner: Kernel) -> Kernel {
    kernel(move |m, [x]| {
        let mark = if x.mark == Mark::INEXACT { Mark::UNPREDICTABLE } else { Mark::EXACT };
        Ok(inner.apply(m, &[x])?.marked(mark))
    })
}

/// `predicate` is the number that `arith.cmpf` has for it.
pub fn compare(predicate: i64, format: Format) -> Option<Kernel> {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    const UNORDERED: u8 = 8;
    const RELATIONS: [u8; 6] =
        [EQUAL, GREATER, GREATER | EQUAL, LESS, LESS | EQUAL, LESS | GREATER];
    let accepted = match predicate as usize {
        0 => 0,
        ordered @ 1..=6 => RELATIONS[ordered - 1],
        7 => !UNORDERED,
        unordered @ 8..=13 => RELATIONS[unordered - 8] | UNORDERED,
        14 => UNORDERED,
        15 => !0,
        _ => return None,
    };
    // A difference that should be 0 is left with the error of its terms, which are taken to be near 1.
    let tests_equality = (accepted & LESS == 0) == (accepted & GREATER == 0);
    let least = if tests_equality { 1.0 } else { 0.0 };
    Some(kernel(move |_, operands: [Lane; 2]| {
        let [a, b] = operands.map(|lane| format.to_f64(lane.bits));
        let order = a.partial_cmp(&b).map_or(UNORDERED, |order| 1 << (order as i8 + 1));
        let result = Lane::derived((accepted & order != 0).into(), &operands);
        // Another rounding may turn a close call.
        let is_close = (a - b).abs() < a.abs().max(least) * Mark::relative_error(format.bits());
        let is_open = is_close && result.mark == Mark::INEXACT;
        Ok(result.marked(if is_open { Mark::UNPREDICTABLE } else { Mark::EXACT }))
    }))
}

pub fn classify(name: &str, format: Format) -> Option<Kernel> {
    let test: fn(Format, u64) -> bool = match name {
        "isnan" => |format, bits| format.to_f64(bits).is_nan(),
        "isinf" => |format, bits| format.to_f64(bits).is_infinite(),
        "isfinite" => |format, bits| format.to_f64(bits).is_finite(),
        "isnormal" => Format::is_normal,
        _ => return None,
    };
    Some(total(move |_, [a]| test(format, a).into()))
}

/// A power by repeated squaring, with a signed exponent of `width` bits.
pub fn integer_power(format: Format, width: u32) -> Kernel {
    let rounded = move |value| format.to_f64(format.nearest(value));
    total(move |m, [base, exponent]| {
        let exponent: num_bigint::BigInt = m.integer(exponent, width, true);
        let (mut base, mut result) = (format.to_f64(base), 1.0);
        for bit in 0..exponent.bits() {
            if exponent.magnitude().bit(bit) {
                result = rounded(result * base);
            }
            base = rounded(base * base);
        }
        format.nearest(if exponent < 0.into() { 1.0 / result } else { result })
    })
}
