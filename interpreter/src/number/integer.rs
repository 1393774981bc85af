//! Integer ops of any width. Each is defined once, on exact numbers.

use super::Number;
use crate::{
    Machine,
    fault::{Step, require},
    kernel::{Kernel, kernel, total},
    translate::keywords,
    value::{Lane, Mark},
};
use num_bigint::BigInt;
use polyhex_ir::Op;

/// What the flags of an op promise. A broken promise gives `poison`.
#[derive(Clone, Copy, Default)]
pub struct Promises {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub exact: bool,
    pub poison: Mark,
}

impl Promises {
    pub fn of(op: Op, poison: Mark) -> Self {
        let flags = keywords(op, "overflowFlags");
        let [no_signed_wrap, no_unsigned_wrap] =
            ["nsw", "nuw"].map(|flag| flags.iter().any(|given| given == flag));
        Self { no_signed_wrap, no_unsigned_wrap, exact: op.has_attr("isExact"), poison }
    }

    /// Whether the exact results, of operands read with and without a sign, fit as promised.
    #[inline(always)]
    pub fn hold<N: Number>(self, width: u32, signed: impl FnOnce() -> N, unsigned: &N) -> bool {
        let fits_signed = |exact: N| exact.signed(width) == exact;
        (!self.no_unsigned_wrap || unsigned.unsigned(width) == *unsigned)
            && (!self.no_signed_wrap || fits_signed(signed()))
    }
}

macro_rules! operators {
    ($($operator:ident: $($name:literal)|+,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        enum Operator { $($operator),* }

        /// The op of two operands with this name in `arith`, `index` or `math`, or the kind of
        /// reduction.
        pub fn binary(name: &str, width: u32, promises: Promises) -> Option<Kernel> {
            let operator = match name { $($($name)|+ => Operator::$operator,)* _ => return None };
            Some(match operator {
                _ if width > 64 => kernel(move |m, lanes| apply::<BigInt>(m, operator, width, promises, lanes)),
                $(Operator::$operator => kernel(move |m, lanes| {
                    apply::<i128>(m, Operator::$operator, width.min(64), promises, lanes)
                }),)*
            })
        }
    };
}

operators! {
    Add: "addi" | "add",
    Sub: "subi" | "sub",
    Mul: "muli" | "mul",
    And: "andi" | "and",
    Or: "ori" | "or",
    Xor: "xori" | "xor",
    MinSigned: "minsi" | "mins",
    MaxSigned: "maxsi" | "maxs",
    MinUnsigned: "minui" | "minu",
    MaxUnsigned: "maxui" | "maxu",
    ShiftLeft: "shli" | "shl",
    ShiftRightSigned: "shrsi" | "shrs",
    ShiftRightUnsigned: "shrui" | "shru",
    DivSigned: "divsi" | "divs",
    DivUnsigned: "divui" | "divu",
    RemSigned: "remsi" | "rems",
    RemUnsigned: "remui" | "remu",
    CeilDivSigned: "ceildivsi" | "ceildivs",
    CeilDivUnsigned: "ceildivui" | "ceildivu",
    FloorDivSigned: "floordivsi" | "floordivs",
    Carry: "addui_extended",
    HighSigned: "mulsi_extended",
    HighUnsigned: "mului_extended",
    Power: "ipowi",
}

#[inline(always)]
fn apply<N: Number>(
    m: &Machine,
    operator: Operator,
    width: u32,
    promises: Promises,
    lanes: [Lane; 2],
) -> Step<Lane> {
    use Operator::*;
    let (a, b): (N, N) = (m.unpack(lanes[0].bits, width), m.unpack(lanes[1].bits, width));
    let (sa, sb) = (a.signed(width), b.signed(width));
    let mark = Lane::derived(0, &lanes).mark;
    let poison = Ok(Lane::poison(mark.max(promises.poison)));
    let wrapping = |unsigned: N, signed: &dyn Fn() -> N| {
        let holds = promises.hold(width, signed, &unsigned);
        (unsigned, holds)
    };
    let (result, holds) = match operator {
        Add => wrapping(a + b, &|| sa.clone() + sb.clone()),
        Sub => wrapping(a - b, &|| sa.clone() - sb.clone()),
        Mul => wrapping(a.times(b), &|| sa.clone().times(sb.clone())),
        And => (a & b, true),
        Or => (a | b, true),
        Xor => (a ^ b, true),
        MinSigned => (sa.min(sb), true),
        MaxSigned => (sa.max(sb), true),
        MinUnsigned => (a.min(b), true),
        MaxUnsigned => (a.max(b), true),
        ShiftLeft | ShiftRightSigned | ShiftRightUnsigned => {
            let by = b.low_word() as u32;
            let is_exact = !promises.exact || by < width && a.clone() >> by << by == a;
            match operator {
                _ if b >= N::from(width.into()) => (a, false),
                ShiftLeft => wrapping(a << by, &|| sa.clone() << by),
                ShiftRightSigned => (sa >> by, is_exact),
                _ => (a >> by, is_exact),
            }
        }
        DivSigned | DivUnsigned | RemSigned | RemUnsigned | CeilDivSigned | CeilDivUnsigned
        | FloorDivSigned => {
            if lanes[1].mark.is_poison() {
                m.decide(lanes[1], "it is a divisor")?;
            }
            require!(!b.is_zero(), "a division by zero");
            let is_signed = !matches!(operator, DivUnsigned | RemUnsigned | CeilDivUnsigned);
            let (a, b) = if is_signed { (sa, sb) } else { (a, b) };
            let overflows = b == -N::one() && a == -(N::one() << (width - 1));
            require!(!overflows || mark.is_poison(), "a signed division overflows");
            let is_exact = !promises.exact || a.is_multiple_of(&b);
            match operator {
                DivSigned | DivUnsigned => (a / b, is_exact),
                RemSigned | RemUnsigned => (a % b, true),
                FloorDivSigned => (a.div_floor(&b), true),
                _ => (a.div_ceil(&b), true),
            }
        }
        Carry => return Ok(Lane { bits: ((a + b) >> width).low_word(), mark }),
        HighSigned => (sa.times(sb) >> width, true),
        HighUnsigned => (a.times(b) >> width, true),
        Power if mark.is_poison() => (a, true),
        Power => (power(sa, sb, width)?, true),
    };
    match holds || mark.is_poison() {
        true => Ok(Lane { bits: m.pack(result, width), mark }),
        false => poison,
    }
}

fn power<N: Number>(mut base: N, mut exponent: N, width: u32) -> Step<N> {
    if exponent.is_negative() {
        require!(!base.is_zero(), "zero is raised to a negative power");
        if !base.abs().is_one() {
            return Ok(N::zero());
        }
        exponent = -exponent;
    }
    let mut result = N::one();
    while !exponent.is_zero() {
        if exponent.is_odd() {
            result = result.times(base.clone()).signed(width);
        }
        (base, exponent) = (base.clone().times(base).signed(width), exponent >> 1);
    }
    Ok(result)
}

/// The ops of `math` on one integer.
pub fn unary(name: &str, width: u32) -> Option<Kernel> {
    let function: fn(BigInt, u32) -> BigInt = match name {
        "absi" => |a, width| a.signed(width).into_parts().1.into(),
        "ctlz" => |a, width| (u64::from(width) - a.bits()).into(),
        "cttz" => |a, width| a.trailing_zeros().unwrap_or(width.into()).into(),
        "ctpop" => |a, _| a.magnitude().count_ones().into(),
        _ => return None,
    };
    Some(total(move |m, [a]| m.pack(function(m.unpack(a, width), width), width)))
}

/// `predicate` is that of `arith.cmpi`.
pub fn compare(predicate: &str, width: u32) -> Option<Kernel> {
    let is_signed = predicate.starts_with('s');
    // The answers for less, equal and greater.
    let answers: [u64; 3] = match predicate.trim_start_matches(['s', 'u']) {
        "eq" => [0, 1, 0],
        "ne" => [1, 0, 1],
        "lt" => [1, 0, 0],
        "le" => [1, 1, 0],
        "gt" => [0, 0, 1],
        "ge" => [0, 1, 1],
        _ => return None,
    };
    let answer = move |order: std::cmp::Ordering| answers[(order as i8 + 1) as usize];
    if width <= 64 {
        // Flipping the sign bit turns the signed order into the unsigned one.
        let flip = u64::from(is_signed) << (width - 1);
        return Some(total(move |_, [a, b]| answer((a ^ flip).cmp(&(b ^ flip)))));
    }
    Some(total(move |m, operands: [u64; 2]| {
        let [a, b] = operands.map(|bits| m.integer::<BigInt>(bits, width, is_signed));
        answer(a.cmp(&b))
    }))
}

impl Machine {
    /// The number in a lane.
    #[inline(always)]
    pub(crate) fn integer<N: Number>(&self, bits: u64, width: u32, is_signed: bool) -> N {
        let number: N = self.unpack(bits, width);
        if is_signed { number.signed(width) } else { number }
    }
}
