//! Minima and maxima: as one op, in the width of the elements that they choose among.

use polyhex_analysis::flags::has_fast_math;
use polyhex_ir::prelude::*;

/// `a < b ? a : b` is a minimum, also if the comparison is of extensions of `a` and `b`.
pub fn of_select(select: Op<'_>) -> Option<Value<'_>> {
    use Predicate::*;
    let (test, mut arms) = (select.operand(0).definer()?, [select.operand(1), select.operand(2)]);
    let mut sides = [0, 1].map(|at| (test.operand_count() == 2).then(|| test.operand(at)));
    let (is_less, mut kind) = match Predicate::of(test) {
        Some(predicate @ (Slt | Sle | Sgt | Sge)) => (matches!(predicate, Slt | Sle), "si"),
        Some(predicate @ (Ult | Ule | Ugt | Uge)) => (matches!(predicate, Ult | Ule), "ui"),
        // Floats agree but for NaN and the sign of zero. The predicates are ogt, oge, olt, ole, and so on.
        None if test.is("arith.cmpf")
            && has_fast_math(test, "nnan")
            && has_fast_math(test, "nsz") =>
        {
            let order = test.int_attr("predicate").filter(|it| matches!(it, 2..=5 | 9..=12))?;
            (matches!(order, 4 | 5 | 11 | 12), "imumf")
        }
        _ => return None,
    };
    if sides[0]?.ty() != arms[0].ty() {
        let name = sides[0]?.definer()?.name();
        kind = match (name, kind) {
            ("arith.extsi", kind) => kind,
            ("arith.extui", _) => "ui",
            _ => return None,
        };
        sides = sides.map(|side| Some(side?.defined_by(name)?.operand(0)));
        let narrow = |arm: Value<'_>| arm.defined_by("arith.trunci").is_some();
        arms = arms.map(|arm| if narrow(arm) { undo_truncation(arm) } else { arm });
    }
    let sides = [sides[0]?, sides[1]?];
    let is_minimum =
        (arms == sides || arms == [sides[1], sides[0]]).then_some(is_less == (arms == sides))?;
    let name = format!("arith.{}{kind}", if is_minimum { "min" } else { "max" });
    Some(Builder::before(select).binary(&name, arms[0], arms[1]))
}

/// `x` for `trunci(ext(x))`.
fn undo_truncation(value: Value<'_>) -> Value<'_> {
    let wide = value.definer().and_then(|truncation| truncation.operand(0).definer());
    let origin =
        wide.filter(|op| op.is("arith.extsi") || op.is("arith.extui")).map(|op| op.operand(0));
    origin.filter(|origin| origin.ty() == value.ty()).unwrap_or(value)
}

/// `m = max(m, ext(x))` carries `m` in the type of `x`, if it starts as a constant that fits there.
pub fn narrow(op: Op) -> Option<()> {
    let (kind, order) = op.name().strip_prefix("arith.")?.split_at_checked(3)?;
    (matches!(kind, "min" | "max") && matches!(order, "si" | "ui")).then_some(())?;
    let (carried, extension) = (op.operand(0), op.operand(1).definer()?);
    let is_signed = extension.is("arith.extsi");
    let term = (is_signed || extension.is("arith.extui")).then(|| extension.operand(0))?;
    let (nest, end, at) =
        (op.parent()?, op.block().terminator()?, carried.number().checked_sub(1)?);
    let is_carried = (nest.is("scf.for") || nest.is("affine.for"))
        && op.block().arguments().contains(&carried)
        && end.operand(at) == op.result(0);
    let (wide, of) = (carried.ty(), term.ty());
    (is_carried && of.is_int() && carried.has_one_use() && op.result(0).has_one_use())
        .then_some(())?;

    let (position, count) = (
        nest.operand_count() - nest.result_count() + at,
        1i64 << of.bits().filter(|&it| it <= 32)?,
    );
    let least = if is_signed { -count / 2 } else { 0 };
    let first =
        nest.operand(position).constant_int().filter(|it| (least..least + count).contains(it))?;
    nest.set_operand(position, Builder::before(nest).int(of, first));
    let (result, uses) = (nest.result(at), nest.result(at).uses());
    [carried, result].into_iter().for_each(|value| value.set_type(of));
    let name = format!("arith.{kind}{}", if is_signed { order } else { "ui" });
    op.replace(&[Builder::before(op).binary(&name, carried, term)]);
    let extended = Builder::after(nest).resize(result, wide, is_signed);
    uses.into_iter().for_each(|found| found.user.set_operand(found.index, extended));
    Some(())
}
