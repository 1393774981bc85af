//! Identities of integers. Each holds at every width, and no op that is built has a flag.

use super::{IndexWidth, constants::is_flat};
use polyhex_analysis::{Combiner, flags::has_overflow};
use polyhex_ir::prelude::*;

/// A simpler value that equals the op's result wherever that is not poison.
pub fn simplify(op: Op<'_>, index: IndexWidth) -> Option<Value<'_>> {
    let name = op.name().strip_prefix("arith.")?;
    if op.result_count() != 1 || !is_flat(op.result(0).ty()) && !op.result(0).ty().is_memref() {
        return None;
    }
    match name {
        "select" => select(op),
        "cmpi" => compare(op),
        "extsi" | "extui" | "trunci" => resize(op),
        _ if op.operand_count() == 2 => identity(op, name).or_else(|| combine(op, name, index)),
        _ => None,
    }
}

/// `c + x` = `x + c`, so that other rules and passes look for a constant on one side.
pub fn put_constant_last(op: Op) -> bool {
    let commutes = Combiner::of(op).is_some() || op.is("arith.cmpi");
    if !commutes || op.operand(0).constant().is_none() || op.operand(1).constant().is_some() {
        return false;
    }
    if let Some(predicate) = Predicate::of(op) {
        op.set_attr("predicate", op.ctx().i64_attr(predicate.swapped() as i64));
    }
    op.set_operands(&[op.operand(1), op.operand(0)]);
    true
}

/// `x + 0` = `x`, `x & 0` = `0`, `x - x` = `0`, and their like.
fn identity<'c>(op: Op<'c>, name: &str) -> Option<Value<'c>> {
    let (x, y) = (op.operand(0), op.operand(1));
    let zero = || Builder::before(op).zero(x.ty());
    match (name, y.constant_int()) {
        ("addi" | "subi" | "ori" | "xori" | "shli" | "shrsi" | "shrui", Some(0)) => Some(x),
        ("muli" | "divsi" | "divui" | "floordivsi" | "ceildivsi" | "ceildivui", Some(1)) => Some(x),
        ("andi", Some(-1)) => Some(x),
        ("muli" | "andi", Some(0)) | ("ori", Some(-1)) => Some(y),
        ("remsi" | "remui", Some(1)) => Some(zero()),
        ("andi" | "ori" | "minsi" | "minui" | "maxsi" | "maxui", _) if x == y => Some(x),
        ("subi" | "xori", _) if x == y => Some(zero()),
        _ => None,
    }
}

fn operands_of<'c>(value: Value<'c>, name: &str) -> Option<(Value<'c>, Value<'c>)> {
    value.defined_by(name).map(|op| (op.operand(0), op.operand(1)))
}

/// `x`, if `value` is `!x`.
pub fn negated(value: Value<'_>) -> Option<Value<'_>> {
    operands_of(value, "arith.xori")
        .filter(|(_, ones)| ones.constant_int() == Some(-1))
        .map(|(x, _)| x)
}

/// Rules about an op and the op that gives it an operand.
fn combine<'c>(op: Op<'c>, name: &str, index: IndexWidth) -> Option<Value<'c>> {
    let (b, x, y) = (Builder::before(op), op.operand(0), op.operand(1));
    let either_way = [(x, y), (y, x)].into_iter();
    let cancelled = match name {
        // (a - y) + y = a
        "addi" => either_way.clone().find_map(|(x, y)| {
            operands_of(x, "arith.subi").filter(|&(_, taken)| taken == y).map(|(a, _)| a)
        }),
        // (a + y) - y = a
        "subi" => operands_of(x, "arith.addi")
            .and_then(|(a, c)| (c == y).then_some(a).or((a == y).then_some(c))),
        // !!a = a, and !(a < c) = a >= c
        "xori" if y.constant_int() == Some(-1) => negated(x).or_else(|| {
            let test = x.definer()?;
            Some(b.cmpi(Predicate::of(test)?.negated(), test.operand(0), test.operand(1)))
        }),
        _ => None,
    };
    // The rules below would lose what a flag tells the scheduler.
    if cancelled.is_some() || has_flags(op) {
        return cancelled;
    }
    match name {
        // x + a * -1 = x - a, as affine maps spell a difference
        "addi" if y.constant().is_none() => either_way.into_iter().find_map(|(x, y)| {
            let (a, factor) = operands_of(y, "arith.muli")?;
            (factor.constant_int() == Some(-1)).then(|| b.subi(x, a))
        }),
        // (a ± c) ± d = a + (±c ± d)
        "addi" | "subi" => {
            let (inner, outer) = (added_constant(x.definer()?)?, added_constant(op)?);
            let sum = index.constant(b, x.ty(), inner.wrapping_add(outer));
            Some(b.addi(x.definer()?.operand(0), sum))
        }
        // (a * c) * d = a * (c * d)
        "muli" => {
            let inner = x.defined_by("arith.muli").filter(|&inner| !has_flags(inner))?;
            let product = inner.operand(1).constant_int()?.wrapping_mul(y.constant_int()?);
            Some(b.muli(inner.operand(0), index.constant(b, x.ty(), product)))
        }
        _ => None,
    }
}

fn has_flags(op: Op) -> bool {
    has_overflow(op, "nsw") || has_overflow(op, "nuw")
}

fn added_constant(op: Op) -> Option<i64> {
    let constant = match op.name() {
        "arith.addi" => op.operand(1).constant_int()?,
        "arith.subi" => op.operand(1).constant_int()?.wrapping_neg(),
        _ => return None,
    };
    (!has_flags(op)).then_some(constant)
}

fn select(op: Op<'_>) -> Option<Value<'_>> {
    let (b, condition) = (Builder::before(op), op.operand(0));
    let (then, otherwise) = (op.operand(1), op.operand(2));
    let is_poison = |value: Value| value.defined_by("ub.poison").is_some();
    let is_boolean = then.ty() == condition.ty();
    match (condition.constant_int(), then.constant_int(), otherwise.constant_int()) {
        (Some(0), ..) => Some(otherwise),
        (Some(_), ..) => Some(then),
        _ if then == otherwise || is_poison(otherwise) => Some(then),
        _ if is_poison(then) => Some(otherwise),
        (_, Some(-1), Some(0)) if is_boolean => Some(condition),
        (_, Some(0), Some(-1)) if is_boolean => Some(b.not(condition)),
        _ => negated(condition).map(|opposite| b.select(opposite, otherwise, then)),
    }
}

fn compare(op: Op<'_>) -> Option<Value<'_>> {
    use Predicate::*;
    let (b, x, y, predicate) =
        (Builder::before(op), op.operand(0), op.operand(1), Predicate::of(op)?);
    let of = op.result(0).ty();
    if x == y {
        return Some(b.int(of, matches!(predicate, Eq | Sle | Sge | Ule | Uge).into()));
    }
    // extend(flag) != 0 is flag, as C spells a condition.
    let extension = x.defined_by("arith.extui").or(x.defined_by("arith.extsi"));
    let flag = extension.map_or(x, |extension| extension.operand(0));
    match (predicate, y.constant_int()) {
        (Ne, Some(0)) if flag.ty() == of => Some(flag),
        (Eq, Some(0)) if flag.ty() == of => Some(b.not(flag)),
        _ => None,
    }
}

/// Two changes of width that are one.
fn resize(op: Op<'_>) -> Option<Value<'_>> {
    let inner = op.operand(0).definer()?;
    let signed = match (inner.name(), op.name()) {
        ("arith.extsi", "arith.extsi" | "arith.trunci") => true,
        ("arith.extui", _) | ("arith.trunci", "arith.trunci") => false,
        _ => return None,
    };
    Some(Builder::before(op).resize(inner.operand(0), op.result(0).ty(), signed))
}
