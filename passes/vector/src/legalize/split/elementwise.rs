//! Splits the ops that treat each lane on its own.

use super::forms::integers_to_mask;
use super::{Form, SCALARS, Splitter};
use crate::common::{lanes::count, registers::is_mask};
use itertools::Itertools;
use polyhex_ir::prelude::*;

/// What any vector unit can do in its registers. LLVM may take other ops apart, lane by lane.
const BASIC_OPS: [&str; 20] = [
    "arith.addi",
    "arith.subi",
    "arith.muli",
    "arith.andi",
    "arith.ori",
    "arith.xori",
    "arith.shli",
    "arith.shrsi",
    "arith.shrui",
    "arith.minsi",
    "arith.minui",
    "arith.maxsi",
    "arith.maxui",
    "arith.cmpi",
    "arith.select",
    "arith.bitcast",
    "math.absi",
    "math.ctlz",
    "math.cttz",
    "math.ctpop",
];

const DIVISIONS: [&str; 7] = [
    "arith.divsi",
    "arith.divui",
    "arith.remsi",
    "arith.remui",
    "arith.ceildivsi",
    "arith.ceildivui",
    "arith.floordivsi",
];

impl<'c> Splitter<'c, '_> {
    pub(super) fn split_elementwise(&mut self, op: Op<'c>) -> Option<()> {
        let is_known = matches!(op.dialect(), "arith" | "math") || op.is("vector.fma");
        (is_known && op.is_elementwise()).then_some(())?;
        let (b, result) = (Builder::before(op), op.result(0));
        if self.split_cast(op).or_else(|| self.split_mask_select(op)).is_some() {
            return Some(());
        }
        let form = self.elementwise_form(op);
        if form == SCALARS {
            self.remark_scalars(op);
        }
        let pieces = count(result.ty()).div_ceil(form);
        let split = |operand: Value<'c>| match operand.ty().is_vector() {
            true => self.pieces(operand, form),
            false => vec![operand; pieces].into(),
        };
        let operands: Vec<_> = op.operands().into_iter().map(split).collect();
        let types: Vec<_> =
            op.result_types().iter().map(|of| self.piece_type(of.element(), form)).collect();
        let name = if op.is("vector.fma") && form == SCALARS { "math.fma" } else { op.name() };
        let attrs = op.attrs();
        let build = |piece: usize| {
            let operands: Vec<_> = operands.iter().map(|pieces| pieces[piece]).collect();
            b.op(name).attrs(&attrs).operands(&operands).results(&types).build()
        };
        let built: Vec<_> = (0..pieces).map(build).collect();
        for result in op.results() {
            self.define(
                b,
                result,
                form,
                Vec::from_iter(built.iter().map(|op| op.result(result.number()))),
            );
        }
        Some(())
    }

    fn elementwise_form(&self, op: Op<'c>) -> Form {
        let types = op.operands().into_iter().chain(op.results()).map(Value::ty);
        let mut numbers = types.filter(|&of| of.is_vector() && !is_mask(of)).peekable();
        if numbers.peek().is_none() {
            return if matches!(op.name(), "arith.andi" | "arith.ori" | "arith.xori") {
                self.mask_form(op)
            } else {
                SCALARS
            };
        }
        let runs_in_registers = match op.name() {
            // A padding lane may be zero, so only a constant divisor is safe. It becomes a product.
            name if DIVISIONS.contains(&name) => {
                op.operand(1).constant_int().is_some_and(|divisor| divisor > 0)
            }
            name if !self.target.has_lane_moves => BASIC_OPS.contains(&name),
            name => !name.starts_with("arith.index_cast"),
        };
        let form = numbers.map(|of| self.usual_form(of)).all_equal_value().ok();
        form.filter(|_| runs_in_registers).unwrap_or(SCALARS)
    }

    /// The form for an op on masks alone: that of an operand, if it has one.
    fn mask_form(&self, op: Op<'c>) -> Form {
        let masks = op.operands().into_iter().filter(|operand| operand.ty().is_vector());
        masks
            .filter_map(|mask| self.own_form(mask))
            .max()
            .unwrap_or(self.usual_form(op.result(0).ty()))
    }

    /// It stays a select, since a lane that is not selected may be poison.
    fn split_mask_select(&mut self, op: Op<'c>) -> Option<()> {
        (op.is("arith.select") && is_mask(op.result(0).ty())).then_some(())?;
        let (b, condition, form) = (Builder::before(op), op.operand(0), self.mask_form(op));
        (form != SCALARS).then_some(())?;
        let (then, otherwise) =
            (self.pieces(op.operand(1), form), self.pieces(op.operand(2), form));
        let conditions = match condition.ty().is_vector() {
            true => self.pieces(condition, form),
            false => vec![
                b.create_mask(b.select(condition, b.index(form as i64), b.index(0)), form);
                then.len()
            ]
            .into(),
        };
        let select = |piece: usize| b.select(conditions[piece], then[piece], otherwise[piece]);
        self.define(b, op.result(0), form, Vec::from_iter((0..then.len()).map(select)));
        Some(())
    }

    /// An extension or truncation of integers in registers.
    fn split_cast(&mut self, op: Op<'c>) -> Option<()> {
        let signed = match op.name() {
            "arith.extsi" | "arith.index_cast" => true,
            "arith.extui" | "arith.index_castui" | "arith.trunci" => false,
            _ => return None,
        };
        let (b, source, result) = (Builder::before(op), op.operand(0), op.result(0));
        let (from, to) = (self.usual_form(source.ty()), self.usual_form(result.ty()));
        (from != SCALARS && to != SCALARS).then_some(())?;
        let (form, pieces) = if is_mask(source.ty()) {
            let of = self.integers(b, to);
            let extend = |&mask: &Value<'c>| {
                b.select(mask, b.int(of, if signed { -1 } else { 1 }), b.int(of, 0))
            };
            (to, self.pieces(source, to).iter().map(extend).collect())
        } else if is_mask(result.ty()) {
            let of = self.integers(b, from);
            let negate_low_bit =
                |&piece: &Value<'c>| b.subi(b.int(of, 0), b.andi(piece, b.int(of, 1)));
            (
                from,
                integers_to_mask(
                    b,
                    &Vec::from_iter(self.pieces(source, from).iter().map(negate_low_bit)),
                ),
            )
        } else {
            let registers = self.pieces(source, from).to_vec();
            (to, self.resize(b, registers, self.integers(b, to), count(result.ty()), signed))
        };
        self.define(b, result, form, pieces);
        Some(())
    }
}
