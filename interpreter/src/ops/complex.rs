//! The `complex` dialect. What has no one formula is computed in doubles, and marked as inexact.

use super::arith::bitcast;
use crate::{
    Machine,
    code::Instruction,
    kernel::{Kernel, elementwise, total},
    number::{Format, float::FastMath},
    translate::Translator,
};
use num_complex::Complex64;
use polyhex_ir::Op;

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let format =
        Format::of_complex(op.operand(0).ty()).or_else(|| Format::of_complex(op.result(0).ty()))?;
    let flags = FastMath::of(t, op);
    let (kernel, flags) = match exact(name, format) {
        Some(kernel) => (kernel, flags),
        None if name == "bitcast" => (bitcast(op.operand(0).ty()), flags),
        None => (approximate(t, op, name, format)?, flags.inexact()),
    };
    let kernel = match op.operand_count() {
        1 => flags.apply(kernel, [None], None),
        _ => flags.apply(kernel, [None; 2], None),
    };
    elementwise(kernel, t.operands(op), t.result(op))
}

fn read(m: &Machine, format: Format, bits: u64) -> Complex64 {
    let [re, im] = format.parts(m, bits).map(|part| format.to_f64(part));
    Complex64::new(re, im)
}

fn write(m: &Machine, format: Format, z: Complex64) -> u64 {
    format.complex(m, [z.re, z.im].map(|part| format.nearest(part)))
}

fn unary(format: Format, function: impl Fn(Complex64) -> Complex64 + 'static) -> Kernel {
    total(move |m, [z]| write(m, format, function(read(m, format, z))))
}

fn binary(
    format: Format,
    function: impl Fn(Complex64, Complex64) -> Complex64 + 'static,
) -> Kernel {
    total(move |m, [a, b]| write(m, format, function(read(m, format, a), read(m, format, b))))
}

fn exact(name: &str, format: Format) -> Option<Kernel> {
    let product = move |x: f64, y: f64| format.to_f64(format.nearest(x * y));
    Some(match name {
        "create" => total(move |m, parts| format.complex(m, parts)),
        "re" => total(move |m, [z]| format.parts(m, z)[0]),
        "im" => total(move |m, [z]| format.parts(m, z)[1]),
        "neg" => unary(format, |z| -z),
        "conj" => unary(format, |z| z.conj()),
        "eq" => total(move |m, [a, b]| (read(m, format, a) == read(m, format, b)).into()),
        "neq" => total(move |m, [a, b]| (read(m, format, a) != read(m, format, b)).into()),
        "add" => binary(format, |a, b| a + b),
        "sub" => binary(format, |a, b| a - b),
        "mul" => binary(format, move |a, b| {
            let re = product(a.re, b.re) - product(a.im, b.im);
            Complex64::new(re, product(a.im, b.re) + product(a.re, b.im))
        }),
        _ => return None,
    })
}

/// A finite number other than zero, as one near the unit circle times a size.
fn factor(z: Complex64) -> Option<(Complex64, f64)> {
    let size = z.re.abs().max(z.im.abs());
    (z.is_finite() && size > 0.0).then(|| (z / size, size))
}

fn divide(a: Complex64, b: Complex64) -> Complex64 {
    match (factor(a), factor(b)) {
        (Some((a, above)), Some((b, below))) if (above / below).is_finite() => {
            a / b * (above / below)
        }
        (Some((a, above)), Some((b, below))) => a / b * above / below,
        _ if a.is_finite() && b.is_infinite() => Complex64::ZERO,
        (None, Some((b, _))) => a / b,
        _ => a.fdiv(b),
    }
}

fn approximate(t: &Translator, op: Op, name: &str, format: Format) -> Option<Kernel> {
    let library = |name: &str| polyhex_libm::complex(&format!("c{name}"));
    let (exp, log, sqrt) = (library("exp")?, library("log")?, library("sqrt")?);
    let (one, i) = (Complex64::ONE, Complex64::I);
    Some(match name {
        "abs" => total(move |m, [z]| format.nearest(read(m, format, z).norm())),
        "angle" => total(move |m, [z]| format.nearest(read(m, format, z).arg())),
        "div" => binary(format, divide),
        "pow" => binary(format, move |z, power| match z == Complex64::ZERO {
            _ if power == Complex64::ZERO => one,
            true if power.re > 0.0 => Complex64::ZERO,
            _ => exp(power * log(z)),
        }),
        "atan2" => binary(format, move |y, x| {
            let size = y.norm().max(x.norm());
            let (y, x) = (y / size, x / size);
            -i * log(divide(x + i * y, sqrt(x * x + y * y)))
        }),
        "powi" => {
            let width = t.width(op.operand(1)).filter(|&width| width <= 32)?;
            total(move |m, [z, n]| {
                let (z, n) = (read(m, format, z), m.integer::<i128>(n, width, true));
                let power = z.powu(n.unsigned_abs() as u32);
                write(m, format, if n < 0 { power.finv() } else { power })
            })
        }
        // Near 0, adding or subtracting 1 would cancel every digit.
        "expm1" => unary(format, move |z| match z.norm() < 0.5 {
            true => {
                let re = z.re.exp_m1() * z.im.cos() - 2.0 * (z.im / 2.0).sin().powi(2);
                Complex64::new(re, exp(z).im)
            }
            false => exp(z) - 1.0,
        }),
        "log1p" => unary(format, move |z| match z.norm() < 0.5 {
            true => Complex64::new((2.0 * z.re + z.norm_sqr()).ln_1p() / 2.0, (z + 1.0).arg()),
            false => log(z + 1.0),
        }),
        "rsqrt" => unary(format, move |z| sqrt(z).finv()),
        "sign" => unary(format, |z| match factor(z) {
            Some((unit, _)) => unit / unit.norm(),
            None if z == Complex64::ZERO => z,
            None => z / z.norm(),
        }),
        _ => {
            let function = library(name)?;
            unary(format, move |z| function(z))
        }
    })
}
