//! The elementwise ops of `arith`, `index` and `math`.

use crate::{
    Machine,
    code::{Instruction, Slot, instruction},
    kernel::{Kernel, elementwise, kernel},
    number::{
        Format, convert,
        float::{self, FastMath},
        integer::{self, Promises},
    },
    translate::{Translator, keywords},
    value::{Lane, Mark},
};
use num_bigint::BigInt;
use polyhex_ir::{AttributeExt, Op, Type, TypeExt};

const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (operands, results) = (t.operands(op), t.results(op));
    let names = match name {
        "select" if operands[0].is_scalar() && !results[0].is_scalar() => {
            return select_whole(operands, results[0]);
        }
        "addui_extended" => ["addi", name],
        "mulsi_extended" | "mului_extended" => ["muli", name],
        "sincos" => ["sin", "cos"],
        _ => return elementwise(lane_function(t, op, name)?, operands, results[0]),
    };
    let operands = t.slots(&op.operands());
    let [first, second] = [0, 1]
        .map(|at| elementwise(lane_function(t, op, names[at])?, operands.clone(), results[at]));
    let (first, second) = (first?, second?);
    instruction(move |m| first(m).and_then(|()| second(m)))
}

/// Chooses between two vectors, tensors or memrefs.
fn select_whole(operands: Vec<Slot>, result: Slot) -> Option<Instruction> {
    instruction(move |m| {
        let condition = m.lane(operands[0]);
        let chosen = operands[if condition.bits != 0 { 1 } else { 2 }];
        let value = if condition.mark == Mark::EXACT || m.object(chosen).lanes().is_empty() {
            m.condition(operands[0])?;
            m.get(chosen)
        } else {
            let mut array = m.owned_array(chosen)?;
            array.lanes.iter_mut().for_each(|lane| *lane = lane.marked(condition.mark));
            array.into()
        };
        m.set(result, value);
        Ok(())
    })
}

fn lane_function<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Kernel> {
    let (source, result) = (*op.operands().first()?, op.result(0));
    let (from, to) = (Format::of(source.ty()), Format::of(result.ty()));
    let (width, result_width) = (t.width(source)?, t.width(result)?);
    let (promises, flags) = (Promises::of(op, t.poison(op)), FastMath::of(t, op));
    Some(match name {
        "select" => kernel(|_, [condition, then, otherwise]: [Lane; 3]| {
            Ok(condition.select(then, otherwise))
        }),
        "bitcast" => bitcast(source.ty()),
        "extsi" | "index_cast" | "casts" => convert::resize(width, result_width, true, promises),
        "extui" | "trunci" | "index_castui" | "castu" => {
            convert::resize(width, result_width, false, promises)
        }
        "sitofp" | "uitofp" => convert::integer_to_float(width, to?, name == "sitofp"),
        "fptosi" | "fptoui" => {
            convert::float_to_integer(from?, result_width, name == "fptosi", promises.poison)
        }
        "extf" | "truncf" => {
            let mode = op.int_attr("roundingmode");
            flags.apply(convert::float_to_float(from?, to?, mode), [from], to)
        }
        "cmpi" => integer::compare(INTEGER_PREDICATES[op.int_attr("predicate")? as usize], width)?,
        "cmp" => integer::compare(keywords(op, "pred")[0].rsplit(' ').next()?, width)?,
        "cmpf" => flags.apply(float::compare(op.int_attr("predicate")?, from?)?, [from; 2], None),
        "isnan" | "isinf" | "isfinite" | "isnormal" => {
            flags.apply(float::classify(name, from?)?, [from], None)
        }
        "fpowi" => {
            let power = float::integer_power(from?, t.width(op.operand(1))?);
            flags.inexact().apply(power, [from, None], to)
        }
        "powf" if is_constant_two(op.operand(1)) => float::operation("square", 1, from?, flags)?,
        _ if source.ty().element().is_float() => {
            float::operation(name, op.operand_count(), from?, flags)?
        }
        _ => integer::binary(name, width, promises).or_else(|| integer::unary(name, width))?,
    })
}

/// The last bits of an inexact float may become any bits of the result.
pub fn bitcast(from: Type) -> Kernel {
    let format = Format::of(from);
    float::discontinuous(kernel(move |_, [x]| {
        Ok(format.map_or(x, |format| float::as_bits(x, format)))
    }))
}

fn is_constant_two(value: polyhex_ir::Value) -> bool {
    let constant = value.defined_by("arith.constant").and_then(|op| op.attr("value"));
    constant.and_then(|attr| attr.as_splat().unwrap_or(attr).as_float()) == Some(2.0)
}

/// The kernel that combines two scalars of a type, for a kind of reduction such as `maxsi`.
pub fn combiner<'c>(t: &mut Translator<'c>, op: Op<'c>, kind: &str, of: Type) -> Option<Kernel> {
    match of.element().is_float() {
        true => float::operation(kind, 2, Format::of(of)?, FastMath::of(t, op)),
        false => integer::binary(kind, t.element(of)?.bits, Promises::default()),
    }
}

/// The name of an `AtomicRMWKind`.
pub fn atomic_kind(number: i64) -> Option<&'static str> {
    let kinds = "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf \
        muli ori xori";
    kinds.split(' ').nth(number as usize)
}

/// What a reduction of no value gives.
pub struct Neutral {
    bits: BigInt,
    width: u32,
}

impl Neutral {
    pub fn new(t: &Translator, kind: &str, of: Type) -> Option<Self> {
        let (width, format) = (t.element(of)?.bits, Format::of(of));
        let (float, sign) =
            (|value| Some(format?.nearest(value).into()), BigInt::from(1) << (width - 1));
        let bits = match kind {
            "add" | "addf" | "addi" | "or" | "ori" | "xor" | "xori" | "maxu" | "maxui" => 0.into(),
            "mul" | "muli" | "mulf" => float(1.0).unwrap_or(1.into()),
            "and" | "andi" | "minu" | "minui" => (-1).into(),
            "maxs" | "maxsi" => sign,
            "mins" | "minsi" => sign - 1,
            "maximumf" => float(f64::NEG_INFINITY)?,
            "minimumf" => float(f64::INFINITY)?,
            "maxnumf" | "minnumf" => float(f64::NAN)?,
            _ => return None,
        };
        Some(Self { bits, width })
    }

    pub fn lane(&self, m: &Machine) -> Lane {
        Lane::new(m.pack(self.bits.clone(), self.width))
    }
}
