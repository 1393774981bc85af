//! Ops whose operands are all constants.

use polyhex_analysis::IndexWidth;
use polyhex_ir::{AffineExpr, AffineOperator, deeper, prelude::*};

/// The ops whose value upstream computes for us, exactly, with LLVM's `APInt` and `APFloat`.
#[rustfmt::skip]
const EVALUATED: &[&str] = &[
    "addi", "subi", "muli", "divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi",
    "ceildivui", "andi", "ori", "xori", "shli", "shrsi", "shrui", "minsi", "minui", "maxsi",
    "maxui", "cmpi", "extsi", "extui", "trunci",
    "addf", "subf", "mulf", "divf", "negf", "cmpf", "extf", "sitofp", "uitofp",
];

/// A scalar, or a vector of one dimension.
pub fn is_flat(ty: Type) -> bool {
    ty.element() == ty || ty.lanes().is_some()
}

/// The constant that `op` computes.
pub fn evaluate(op: Op<'_>, index: IndexWidth) -> Option<Value<'_>> {
    if op.result_count() != 1 || !matches!(op.dialect(), "arith" | "affine" | "vector") {
        return None;
    }
    let (b, of) = (Builder::before(op), op.result(0).ty());
    let scalar = |value: Value<'_>| value.constant().is_some() && is_flat(value.ty());
    if !is_flat(of) || !op.operands().into_iter().all(scalar) {
        return None;
    }
    let number = match op.name() {
        "vector.broadcast" => return Some(b.constant(of, of.splat_attr(element(op.operand(0))?))),
        "affine.apply" | "affine.max" => map_results(op, index)?.into_iter().max()?,
        "affine.min" => map_results(op, index)?.into_iter().min()?,
        "arith.index_cast" if index.of(of) <= 64 => op.operand(0).constant_int()?,
        "arith.index_castui" if index.of(of) <= 64 => {
            let unused = 64u32.checked_sub(index.of(op.operand(0).ty()))?;
            (op.operand(0).constant_int()? as u64 & u64::MAX >> unused) as i64
        }
        name if EVALUATED.contains(&name.strip_prefix("arith.")?) => {
            let value = evaluate_upstream(op, index)?;
            if !of.element().is_index() {
                return Some(b.constant(of, of.splat_attr(value)));
            }
            value.as_int()?
        }
        _ => return None,
    };
    Some(index.constant(b, of, number))
}

/// A scalar constant, or the one value of a splat.
fn element(value: Value<'_>) -> Option<Attribute<'_>> {
    if value.ty().is_vector() { value.constant()?.as_splat() } else { value.constant() }
}

/// Upstream folds a copy of the op on scalars, with an integer in the place of `index`.
fn evaluate_upstream(op: Op<'_>, index: IndexWidth) -> Option<Attribute<'_>> {
    let b = Builder::before(op);
    let values: Vec<_> = op.operands().into_iter().map(element).collect::<Option<_>>()?;
    let operands = std::iter::zip(op.operands(), values).map(|(operand, value)| {
        let of = index.as_integer(operand.ty().element());
        b.constant(of, value.as_int().map_or(value, |number| of.int_attr(number)))
    });
    let operands: Vec<_> = operands.collect();
    let result = index.as_integer(op.result(0).ty().element());
    let copy = b.op_like(op).operands(&operands).results(&[result]).build();
    let value = copy.fold_to_constant();
    copy.erase();
    operands.into_iter().filter_map(Value::definer).for_each(Op::erase);
    value
}

fn map_results(op: Op, index: IndexWidth) -> Option<Vec<i64>> {
    let map = op.attr("map")?.as_affine_map()?;
    map.results.iter().map(|result| evaluate_affine(result, &op.operands(), index)).collect()
}

pub fn evaluate_affine(of: &AffineExpr, operands: &[Value], index: IndexWidth) -> Option<i64> {
    Some(index.wrap(match of {
        AffineExpr::Constant(value) => *value,
        AffineExpr::Operand(position) => operands.get(*position)?.constant_int()?,
        AffineExpr::Binary(operator, left, right) => {
            let side = |side| deeper(|| evaluate_affine(side, operands, index));
            let (left, right) = (side(left)?, side(right)?);
            match operator {
                AffineOperator::Add => left.wrapping_add(right),
                AffineOperator::Mul => left.wrapping_mul(right),
                _ if right <= 0 => return None,
                AffineOperator::Mod => left.rem_euclid(right),
                AffineOperator::FloorDiv => left.div_euclid(right),
                AffineOperator::CeilDiv => left.div_euclid(right) + i64::from(left % right != 0),
            }
        }
    }))
}

/// Cuts a constant `index`, or a vector of them, to the target's width.
pub fn wrap_constant(op: Op, index: IndexWidth) {
    if !op.is("arith.constant") || index.0 == 64 {
        return;
    }
    let (result, of) = (op.result(0), op.result(0).ty());
    if !of.element().is_index() || of.is_tensor() {
        return;
    }
    if let Some(value) = result.constant_int() {
        op.set_attr("value", of.int_attr(index.wrap(value)));
    } else if let Some(lanes) = op.ints_attr("value") {
        let lanes: Vec<_> = lanes.into_iter().map(|lane| index.wrap(lane)).collect();
        op.set_attr("value", of.ints_attr(&lanes));
    }
}
