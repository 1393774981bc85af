//! Writes instructions as `arith`, `math` and `memref` ops.
//!
//! Overflow flags are dropped, so integers wrap. That is one of the things that C allows there.

use super::{Argument, Emitter, Name};
use crate::{
    Refusal, Result,
    analysis::Definition,
    llvm::{Opcode::*, Type, Value},
};
use itertools::Itertools;

/// By the bits of `LLVMFastMathFlags`, from the lowest.
const FAST_MATH: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
/// Intrinsics and functions of libm that the `math` dialect has under the same name.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 \
                    floor fma log log10 log1p log2 round roundeven sin sinh sqrt tan tanh trunc";

impl Emitter<'_, '_> {
    /// The name of a number that has been written, or comes from outside.
    pub(super) fn known(&mut self, value: Value) -> Name {
        if let Some(name) = self.values.get(&value) {
            return name.clone();
        }
        let ty = value.ty();
        if let Some(bits) =
            value.as_int().or(value.float_bits()).or(value.is_undefined().then_some(0))
        {
            return self.bits(bits, ty);
        }
        assert!(
            !self.analysis.forms.region.contains(value),
            "a value is used before it is written"
        );
        // The passes make use of a narrow type.
        let is_extension = value.block().is_some() && (value.is(LLVMSExt) || value.is(LLVMZExt));
        let name = if is_extension && value.operand(0).ty() != Type::Other {
            let (op, narrow) =
                (if value.is(LLVMSExt) { "extsi" } else { "extui" }, self.known(value.operand(0)));
            self.define_first(format!("arith.{op} {narrow} : {} to {ty}", value.operand(0).ty()))
        } else if ty == Type::Int(1) {
            let byte = self.formal("i8", Argument::Scalar(value));
            self.define_first(format!("arith.trunci {byte} : i8 to i1"))
        } else {
            self.formal(ty.to_string(), Argument::Scalar(value))
        };
        self.values.insert(value, name.clone());
        name
    }

    pub(super) fn bits(&mut self, bits: i64, ty: Type) -> Name {
        match ty {
            Type::Float(32) => self.constant(format!("0x{:08X} : f32", bits as u32)),
            Type::Float(_) => self.constant(format!("0x{bits:016X} : f64")),
            _ => self.int(bits.into(), ty),
        }
    }

    pub(super) fn operand(&mut self, value: Value) -> Result<Name> {
        match value.ty() {
            Type::Other | Type::Void => {
                Err(Refusal::at(value, "computes in a type that has no lanes"))
            }
            Type::Pointer if !value.is_undefined() => {
                let forms = &mut self.analysis.forms;
                let address = forms.form(value).value;
                let offset =
                    address.clone() - forms.address(forms.base(&address).expect("it was checked"));
                Ok(self.index(&offset))
            }
            _ => Ok(self.known(value)),
        }
    }

    /// Writes it if the kernel needs it. A phi that is not closed gets its value from `control`.
    pub(super) fn instruction(&mut self, op: Value) -> Result<()> {
        let Some(definition) = self.analysis.uses.values.get(&op).cloned() else { return Ok(()) };
        if !op.is(LLVMPHI) {
            self.locate(op.position());
        }
        let name = match definition {
            Definition::Closed(value) => self.polynomial(&value, op.ty()),
            Definition::Comparison(pair) => {
                let [left, right] = pair.map(|it| self.index(&it));
                self.binary(
                    &format!("cmpi {},", predicate(op).replace('u', "s")),
                    &left,
                    &right,
                    Type::Pointer,
                )
            }
            Definition::AsWritten if op.is(LLVMPHI) => return Ok(()),
            Definition::AsWritten if op.is_plain_access() => self.access(op)?,
            Definition::AsWritten => self.compute(op)?,
        };
        self.values.insert(op, name);
        Ok(())
    }

    fn access(&mut self, op: Value) -> Result<Name> {
        let (buffer, subscripts) = self.analysis.accesses[&op].clone();
        let subscripts = subscripts.iter().map(|it| self.index(it)).join(", ");
        let (memref, ty) = &self.memrefs[buffer];
        let element = format!("{memref}[{subscripts}] : {ty}");
        if op.is(LLVMLoad) {
            return Ok(self.define(format!("memref.load {element}")));
        }
        let value = self.operand(op.operand(0))?;
        self.line(format!("memref.store {value}, {element}"));
        Ok(Name::new())
    }

    fn compute(&mut self, op: Value) -> Result<Name> {
        let operands: Vec<_> =
            op.operands().into_iter().map(|it| self.operand(it)).try_collect()?;
        let (all, ty, flags) = (operands.join(", "), op.ty(), fast_math(op));
        let from = op.operands().first().map_or(ty, |it| it.ty());
        let plain = |name: &str| format!("arith.{name} {all}{flags} : {ty}");
        let cast = |name: &str| format!("arith.{name} {all} : {from} to {ty}");
        let text = match op.opcode().expect("it is an instruction") {
            LLVMAdd => plain("addi"),
            LLVMSub => plain("subi"),
            LLVMMul => plain("muli"),
            LLVMSDiv => plain("divsi"),
            LLVMUDiv => plain("divui"),
            LLVMSRem => plain("remsi"),
            LLVMURem => plain("remui"),
            LLVMShl => plain("shli"),
            LLVMAShr => plain("shrsi"),
            LLVMLShr => plain("shrui"),
            LLVMAnd => plain("andi"),
            LLVMOr => plain("ori"),
            LLVMXor => plain("xori"),
            LLVMFAdd => plain("addf"),
            LLVMFSub => plain("subf"),
            LLVMFMul => plain("mulf"),
            LLVMFDiv => plain("divf"),
            LLVMFNeg => plain("negf"),
            LLVMTrunc => cast("trunci"),
            LLVMSExt => cast("extsi"),
            LLVMZExt => cast("extui"),
            LLVMFPTrunc => cast("truncf"),
            LLVMFPExt => cast("extf"),
            LLVMFPToSI => cast("fptosi"),
            LLVMFPToUI => cast("fptoui"),
            LLVMSIToFP => cast("sitofp"),
            LLVMUIToFP => cast("uitofp"),
            LLVMBitCast => cast("bitcast"),
            LLVMFreeze => return Ok(all),
            LLVMSelect => match as_extreme(op) {
                Some((name, from)) => {
                    format!("{name} {} : {ty}", from.iter().map(|&at| &operands[at]).join(", "))
                }
                None => format!("arith.select {all} : {ty}"),
            },
            LLVMICmp => format!("arith.cmpi {}, {all} : {from}", predicate(op)),
            LLVMFCmp => {
                let name = format!("{:?}", op.float_predicate()).to_lowercase();
                format!(
                    "arith.cmpf {}, {all}{flags} : {from}",
                    name.trim_start_matches("llvmreal").trim_start_matches("predicate")
                )
            }
            LLVMCall => self.call(op, &operands)?,
            other => {
                return Err(Refusal::at(
                    op,
                    format!("has LLVM's {}", format!("{other:?}")[4..].to_lowercase()),
                ));
            }
        };
        Ok(self.define(text))
    }

    fn call(&mut self, call: Value, operands: &[Name]) -> Result<String> {
        let (ty, flags) = (call.ty(), fast_math(call));
        let in_libm = |name: String| match ty {
            Type::Float(32) => name.strip_suffix('f').map(String::from),
            _ => {
                Some(name).filter(|it| ty == Type::Float(64) && MATH.split(' ').contains(&&it[..]))
            }
        };
        let name = call.intrinsic().or_else(|| in_libm(call.library_callee()?)).unwrap_or_default();
        let (op, count) = match &name[..] {
            // `prepare` has left only those that the code generator fuses.
            "fmuladd" => ("math.fma".into(), 3),
            "fabs" => ("math.absf".into(), 1),
            "abs" => ("math.absi".into(), 1),
            "pow" => ("math.powf".into(), 2),
            "ctlz" | "cttz" | "ctpop" => (format!("math.{name}"), 1),
            "smin" | "smax" | "umin" | "umax" => {
                (format!("arith.{}{}i", &name[1..], &name[..1]), 2)
            }
            "minnum" | "maxnum" | "minimum" | "maximum" => (format!("arith.{name}f"), 2),
            _ if MATH.split(' ').contains(&&name[..]) => (format!("math.{name}"), operands.len()),
            _ => {
                let callee = call.callee().map_or("a function".into(), |it| it.name());
                return Err(Refusal::at(call, format!("calls {callee}")));
            }
        };
        Ok(format!("{op} {}{flags} : {ty}", operands[..count].join(", ")))
    }
}

/// C writes a minimum, a maximum and an absolute value with `?:`. Gives the op for such a select of
/// integers, and which of its operands that takes.
fn as_extreme(select: Value) -> Option<(String, &'static [usize])> {
    let [test, then, otherwise] = [0, 1, 2].map(|at| select.operand(at));
    (test.block().is_some() && test.is(LLVMICmp) && matches!(select.ty(), Type::Int(_)))
        .then_some(())?;
    let (left, right, order) = (test.operand(0), test.operand(1), predicate(test));
    let (sign, is_less) = (order.get(..1).filter(|_| order.len() == 3)?, order.contains('l'));
    let negates =
        |it: Value| it.is(LLVMSub) && it.operand(0).as_int() == Some(0) && it.operand(1) == left;
    let (below_zero, above_zero) = if is_less { (then, otherwise) } else { (otherwise, then) };
    if sign == "s" && right.as_int() == Some(0) && negates(below_zero) && above_zero == left {
        return Some(("math.absi".into(), if is_less { &[2] } else { &[1] }));
    }
    let takes_left =
        [[right, left], [left, right]].iter().position(|&it| it == [then, otherwise])? == 1;
    Some((format!("arith.{}{sign}i", if takes_left == is_less { "min" } else { "max" }), &[1, 2]))
}

/// Of an `icmp`, as MLIR spells it.
fn predicate(icmp: Value) -> String {
    format!("{:?}", icmp.predicate()).trim_start_matches("LLVMInt").to_lowercase()
}

fn fast_math(op: Value) -> String {
    let flags = op.fast_math_flags();
    let names =
        FAST_MATH.iter().enumerate().filter(|(bit, _)| flags >> bit & 1 == 1).map(|it| it.1);
    if flags == 0 { String::new() } else { format!(" fastmath<{}>", names.format(",")) }
}
