//! What scalar ops give, on rows of lanes. An integer's lane is sign-extended, and a float's holds its bits.
//!
//! Where an op's result is poison or undefined, any value stands for it.

use half::{bf16, f16};
use polyhex_analysis::Options;
use polyhex_ir::prelude::*;
use std::iter::zip;

/// A type whose values can be computed at compile time.
#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Int(u32),
    F16,
    Bf16,
    F32,
    F64,
}

impl Number {
    pub fn of(ty: Type, options: &Options) -> Option<Self> {
        match ty.bits() {
            _ if ty.is_index() => Some(Self::Int(options.target.index_bits)),
            Some(bits @ 1..=64) if ty == ty.ctx().int_type(bits) => Some(Self::Int(bits)),
            _ if !ty.is_float() => None,
            Some(32) => Some(Self::F32),
            Some(64) => Some(Self::F64),
            Some(16) => Some(if ty.to_string() == "bf16" { Self::Bf16 } else { Self::F16 }),
            _ => None,
        }
    }

    /// The lane for these low bits.
    pub fn wrap(self, bits: u64) -> u64 {
        match self {
            Self::Int(width) => ((bits << (64 - width)) as i64 >> (64 - width)) as u64,
            Self::F16 | Self::Bf16 => bits & 0xffff,
            Self::F32 => bits & 0xffff_ffff,
            Self::F64 => bits,
        }
    }

    fn unsigned(self, lane: u64) -> u64 {
        if let Self::Int(width) = self { lane & u64::MAX >> (64 - width) } else { lane }
    }

    pub fn decode(self, lane: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(lane as u16).to_f64(),
            Self::Bf16 => bf16::from_bits(lane as u16).to_f64(),
            Self::F32 => f32::from_bits(lane as u32).into(),
            _ => f64::from_bits(lane),
        }
    }

    /// To a 16-bit float, only what `f32` holds exactly is rounded correctly.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f32(value as f32).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value as f32).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}

/// Computes a row of results from rows of operands.
pub type Kernel = Box<dyn Fn(&[&[u64]], &mut [u64])>;

fn unary(function: impl Fn(u64) -> u64 + 'static) -> Option<Kernel> {
    Some(Box::new(move |rows, out| zip(out, rows[0]).for_each(|(out, &a)| *out = function(a))))
}

fn binary(function: impl Fn(u64, u64) -> u64 + 'static) -> Option<Kernel> {
    Some(Box::new(move |rows, out| {
        zip(out, zip(rows[0], rows[1])).for_each(|(out, (&a, &b))| *out = function(a, b))
    }))
}

/// The op `name` whose last operand is of type `from`; `None` if it is left to run time.
pub fn kernel(
    name: &str,
    attrs: Attribute,
    from: Type,
    to: Type,
    options: &Options,
) -> Option<Kernel> {
    let (from, to) = (Number::of(from, options)?, Number::of(to, options)?);
    let name = name.strip_prefix("arith.").or(name.strip_prefix("math."))?;
    let predicate = attrs.entry("predicate").and_then(AttributeExt::as_int);
    match (name, from, to) {
        _ if attrs.entry("roundingmode").is_some() => None,
        ("select", ..) => Some(Box::new(|rows, out| {
            for (lane, out) in out.iter_mut().enumerate() {
                *out = rows[if rows[0][lane] != 0 { 1 } else { 2 }][lane];
            }
        })),
        ("bitcast", ..) => unary(move |a| to.wrap(a)),
        (_, Number::Int(_), Number::Int(_)) => of_integers(name, predicate, from, to),
        ("sitofp", _, Number::F32) => unary(|a| (a as i64 as f32).to_bits().into()),
        ("sitofp", _, Number::F64) => unary(|a| (a as i64 as f64).to_bits()),
        ("uitofp", _, Number::F32) => unary(move |a| (from.unsigned(a) as f32).to_bits().into()),
        ("uitofp", _, Number::F64) => unary(move |a| (from.unsigned(a) as f64).to_bits()),
        (_, Number::Int(_), _) => None,
        ("fptosi", ..) => unary(move |a| to.wrap(from.decode(a) as i64 as u64)),
        ("fptoui", ..) => unary(move |a| to.wrap(from.decode(a) as u64)),
        ("extf", ..) | ("truncf", Number::F32, _) | ("truncf", _, Number::F32) => {
            unary(move |a| to.encode(from.decode(a)))
        }
        ("cmpf", ..) => {
            // For each predicate, whether it holds for unordered, less, equal and greater operands.
            const HOLDS: [u8; 16] = [0, 2, 1, 3, 4, 6, 5, 7, 10, 9, 11, 12, 14, 13, 8, 15];
            let holds = *HOLDS.get(predicate? as usize)?;
            binary(move |a, b| {
                let bit = from.decode(a).partial_cmp(&from.decode(b)).map_or(3, |it| 1 - it as i8);
                to.wrap((holds >> bit).into())
            })
        }
        (_, Number::F32 | Number::F64, _) => of_floats(name, to, options.fast_math),
        _ => None,
    }
}

fn of_integers(name: &str, predicate: Option<i64>, from: Number, to: Number) -> Option<Kernel> {
    macro_rules! signed {
        ($function:expr) => {
            binary(move |a, b| to.wrap($function(a as i64, b as i64) as u64))
        };
    }
    macro_rules! unsigned {
        ($function:expr) => {
            binary(move |a, b| to.wrap($function(from.unsigned(a), from.unsigned(b)) as u64))
        };
    }
    match (name, predicate) {
        ("extsi" | "trunci" | "index_cast", _) => unary(move |a| to.wrap(a)),
        ("extui" | "index_castui", _) => unary(move |a| to.wrap(from.unsigned(a))),
        ("absi", _) => unary(move |a| to.wrap((a as i64).unsigned_abs())),
        ("addi", _) => signed!(i64::wrapping_add),
        ("subi", _) => signed!(i64::wrapping_sub),
        ("muli", _) => signed!(i64::wrapping_mul),
        ("andi", _) => binary(|a, b| a & b),
        ("ori", _) => binary(|a, b| a | b),
        ("xori", _) => binary(|a, b| a ^ b),
        ("shli", _) => unsigned!(|a: u64, b| a.wrapping_shl(b as u32)),
        ("shrui", _) => unsigned!(|a: u64, b| a.wrapping_shr(b as u32)),
        ("shrsi", _) => signed!(|a: i64, b| a.wrapping_shr(b as u32)),
        ("divsi", _) => signed!(|a: i64, b| a.checked_div(b).unwrap_or(0)),
        ("remsi", _) => signed!(|a: i64, b| a.checked_rem(b).unwrap_or(0)),
        ("divui", _) => unsigned!(|a: u64, b| a.checked_div(b).unwrap_or(0)),
        ("remui", _) => unsigned!(|a: u64, b| a.checked_rem(b).unwrap_or(0)),
        ("minsi", _) => signed!(i64::min),
        ("maxsi", _) => signed!(i64::max),
        ("minui", _) => unsigned!(u64::min),
        ("maxui", _) => unsigned!(u64::max),
        ("cmpi", Some(0)) => signed!(|a, b| a == b),
        ("cmpi", Some(1)) => signed!(|a, b| a != b),
        ("cmpi", Some(2)) => signed!(|a, b| a < b),
        ("cmpi", Some(3)) => signed!(|a, b| a <= b),
        ("cmpi", Some(4)) => signed!(|a, b| a > b),
        ("cmpi", Some(5)) => signed!(|a, b| a >= b),
        ("cmpi", Some(6)) => unsigned!(|a, b| a < b),
        ("cmpi", Some(7)) => unsigned!(|a, b| a <= b),
        ("cmpi", Some(8)) => unsigned!(|a, b| a > b),
        ("cmpi", Some(9)) => unsigned!(|a, b| a >= b),
        _ => None,
    }
}

/// `f64` has over twice the bits of `f32`, so rounding twice gives what rounding once does.
fn of_floats(name: &str, ty: Number, is_fast: bool) -> Option<Kernel> {
    macro_rules! one {
        ($function:expr) => {
            unary(move |a| ty.encode($function(ty.decode(a))))
        };
    }
    macro_rules! two {
        ($function:expr) => {
            binary(move |a, b| ty.encode($function(ty.decode(a), ty.decode(b))))
        };
    }
    let sign = ty.encode(-0.0);
    let pick = |a: f64, b: f64, wants_greater| match a.is_nan() || b.is_nan() {
        true => f64::NAN,
        false if a.total_cmp(&b).is_gt() == wants_greater => a,
        false => b,
    };
    match name {
        "addf" => two!(|a, b| a + b),
        "subf" => two!(|a, b| a - b),
        "mulf" => two!(|a, b| a * b),
        "divf" => two!(|a, b| a / b),
        "maximumf" => two!(|a, b| pick(a, b, true)),
        "minimumf" => two!(|a, b| pick(a, b, false)),
        "negf" => unary(move |a| a ^ sign),
        "absf" => unary(move |a| a & !sign),
        "sqrt" => one!(f64::sqrt),
        "rsqrt" => one!(|a: f64| 1.0 / ty.decode(ty.encode(a.sqrt()))),
        "floor" => one!(f64::floor),
        "ceil" => one!(f64::ceil),
        "trunc" => one!(f64::trunc),
        "round" => one!(f64::round),
        "roundeven" => one!(f64::round_ties_even),
        // The target's library may round these otherwise.
        "exp" if is_fast => one!(f64::exp),
        "log" if is_fast => one!(f64::ln),
        "sin" if is_fast => one!(f64::sin),
        "cos" if is_fast => one!(f64::cos),
        "tanh" if is_fast => one!(f64::tanh),
        "powf" if is_fast => two!(f64::powf),
        _ => None,
    }
}
