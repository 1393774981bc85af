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
        "neg" => total(move |m, [z]| write(m, format, -read(m, format, z))),
        "conj" => total(move |m, [z]| write(m, format, read(m, format, z).conj())),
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

fn approximate(t: &Translator, op: Op, name: &str, format: Format) -> Option<Kernel> {
    let function: fn(Complex64) -> Complex64 = match name {
        "abs" => return Some(total(move |m, [z]| format.nearest(read(m, format, z).norm()))),
        "angle" => return Some(total(move |m, [z]| format.nearest(read(m, format, z).arg()))),
        "div" => return Some(binary(format, Complex64::fdiv)),
        "pow" => return Some(binary(format, Complex64::powc)),
        "atan2" => {
            let i = Complex64::I;
            return Some(binary(format, move |y, x| {
                -i * ((x + i * y) / (x * x + y * y).sqrt()).ln()
            }));
        }
        "powi" => {
            let width = t.width(op.operand(1)).filter(|&width| width <= 32)?;
            return Some(total(move |m, [z, n]| {
                write(m, format, read(m, format, z).powi(m.integer::<i128>(n, width, true) as i32))
            }));
        }
        "cos" => Complex64::cos,
        "sin" => Complex64::sin,
        "tan" => Complex64::tan,
        "tanh" => Complex64::tanh,
        "exp" => Complex64::exp,
        "expm1" => |z| z.exp() - 1.0,
        "log" => Complex64::ln,
        "log1p" => |z| (z + 1.0).ln(),
        "sqrt" => Complex64::sqrt,
        "rsqrt" => |z| z.sqrt().finv(),
        "sign" => |z| if z == Complex64::ZERO { z } else { z / z.norm() },
        _ => return None,
    };
    Some(total(move |m, [z]| write(m, format, function(read(m, format, z)))))
}
