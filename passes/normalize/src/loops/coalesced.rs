//! Splits one loop that runs through rows into a loop over the rows and a loop along them.
//!
//! ```text
//! for p = 0 to 6400 { a[p / 100, p % 100] }    =>    for i = 0 to 64 { for j = 0 to 100 { a[i, j] } }
//! ```

use super::lowered;
use crate::{arithmetic, is_marked};
use polyhex_analysis::{CountedLoop, Ranges};
use polyhex_ir::{AffineExpr, AffineOperator, deeper, prelude::*};

/// A shorter period is a step within a row, which the vectorizer unrolls.
const SHORTEST_ROW: i64 = 16;

/// The number of iterations of a loop that counts from zero in ones, and may be split.
fn length<'c>(induction: Value<'c>, ranges: &Ranges<'c>) -> Option<i64> {
    let nest =
        CountedLoop::of_induction(induction).filter(|it| it.step == 1 && !is_marked(it.op))?;
    let (lower, upper) = ranges.constant_bounds(&nest)?;
    (induction.ty().is_index() && lower == 0 && (0..1 << 31).contains(&upper)).then_some(upper)
}

/// Strip-mines the loop of `induction` into whole rows of `row` iterations, if it has several.
/// Returns the two new induction variables, and the value that stands for the old one.
pub fn split<'c>(induction: Value<'c>, row: i64, ranges: &Ranges<'c>) -> Option<[Value<'c>; 3]> {
    let length =
        length(induction, ranges).filter(|&it| row >= SHORTEST_ROW && it > row && it % row == 0)?;
    let nest = lowered(induction)?;
    let (b, mut found) = (Builder::before(*nest), None);
    let [zero, one, rows, row] = [0, 1, length / row, row].map(|number| b.index(number));
    let outer = b.for_loop(zero, rows, one, &nest.initial(), |b, i, carried| {
        let inner = b.for_loop(zero, row, one, carried, |b, j, carried| {
            let start = arithmetic(b, "arith.muli", [i, row], true);
            let position = arithmetic(b, "arith.addi", [start, j], true);
            found = Some([i, j, position]);
            b.inline(nest.body(), &[&[position], carried].concat())
        });
        nest.discardable_attrs().into_iter().for_each(|(name, value)| inner.set_attr(name, value));
        inner.results()
    });
    nest.replace(&outer.results());
    found
}

/// Splits a loop whose induction variable is divided into a quotient and a remainder.
pub fn separate<'c>(induction: Value<'c>, ranges: &Ranges<'c>) {
    if length(induction, ranges).is_none_or(|length| length < 2 * SHORTEST_ROW) {
        return;
    }
    let is_taken =
        |operator| induction.users().into_iter().any(|op| divides_into_rows(op, operator));
    if is_taken(AffineOperator::Mod) && is_taken(AffineOperator::FloorDiv) {
        lowered(induction);
    }
    let divisions =
        |of: Value<'c>| of.users().into_iter().filter_map(move |op| Some((op, division(op, of)?)));
    let rows =
        divisions(induction).filter_map(|(_, (by, is_remainder))| is_remainder.then_some(by));
    let Some(row) = rows.filter(|&row| row >= SHORTEST_ROW).min() else { return };
    let is_divided = divisions(induction).any(|(_, found)| found == (row, false));
    let Some([i, j, position]) = is_divided.then(|| split(induction, row, ranges)).flatten() else {
        return;
    };
    // Remainders first, since one may be spelled with a quotient.
    let mut found: Vec<_> = divisions(position).filter(|(_, (by, _))| by % row == 0).collect();
    found.sort_by_key(|(_, (_, is_remainder))| !is_remainder);
    for (op, (by, is_remainder)) in found {
        let b = Builder::before(op);
        match (by / row, is_remainder) {
            (1, true) => op.replace(&[j]),
            (1, false) => op.replace(&[i]),
            (rows, false) => op.replace(&[b.divui(i, b.index(rows))]),
            (_, true) => {}
        }
    }
    separate(i, ranges);
}

/// The divisor, and whether the result is the remainder, if `op` divides the natural `dividend`.
fn division<'c>(op: Op<'c>, dividend: Value<'c>) -> Option<(i64, bool)> {
    let by = (op.operand_count() == 2 && op.operand(0) == dividend).then(|| op.operand(1))?;
    let constant = by.constant_int().filter(|by| (1..1 << 30).contains(by));
    match op.name() {
        "arith.divui" | "arith.divsi" | "arith.floordivsi" => Some((constant?, false)),
        "arith.remui" | "arith.remsi" => Some((constant?, true)),
        "arith.shrui" | "arith.shrsi" => Some((1 << constant.filter(|&bits| bits < 30)?, false)),
        "arith.andi" => Some((constant? + 1, true)).filter(|(by, _)| by.count_ones() == 1),
        // p - p / n * n
        "arith.subi" => {
            let product = by.defined_by("arith.muli")?;
            let found = division(product.operand(0).definer()?, dividend)?;
            (found == (product.operand(1).constant_int()?, false)).then_some((found.0, true))
        }
        _ => None,
    }
}

/// Whether an affine op applies `operator` to one of its operands and the length of a row.
fn divides_into_rows(op: Op, operator: AffineOperator) -> bool {
    fn applies(expression: &AffineExpr, wanted: AffineOperator) -> bool {
        let AffineExpr::Binary(operator, left, right) = expression else { return false };
        let sides = (&**left, &**right);
        *operator == wanted
            && matches!(sides, (AffineExpr::Operand(_), AffineExpr::Constant(SHORTEST_ROW..)))
            || deeper(|| applies(left, wanted) || applies(right, wanted))
    }
    let map = op.attr("map").and_then(AttributeExt::as_affine_map);
    op.is("affine.delinearize_index")
        || map.is_some_and(|map| map.results.iter().any(|result| applies(result, operator)))
}
