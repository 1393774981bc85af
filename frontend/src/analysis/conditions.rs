//! Reads comparisons as tests on polynomials, and selects as minima, maxima and choices.

use super::{
    Atom, Forms, Polynomial, Test,
    forms::{Form, Need},
};
use crate::llvm::{Opcode::*, Predicate, Type, Value};
use polyhex_analysis::Range;
use std::collections::BTreeSet;

/// Where an `i1` is true.
#[derive(Clone)]
pub struct Condition {
    pub test: Test,
    pub needs: BTreeSet<Need>,
}

impl Forms<'_> {
    pub(super) fn choice(&mut self, select: Value) -> Option<Form> {
        let Condition { test, needs } = self.any_condition(select.operand(0), 0)?;
        let is_unsigned =
            select.operand(0).is(LLVMICmp) && !is_signed(select.operand(0).predicate());
        let then = self.number(select.operand(1), !is_unsigned)?;
        let otherwise = self.number(select.operand(2), !is_unsigned)?;
        let mut form = Form::from_parts(Polynomial::default(), !is_unsigned, &[&then, &otherwise]);
        form.needs.extend(needs);
        let arms = [then.value, otherwise.value];
        let extreme = self.as_extreme(&test, [&arms[0], &arms[1]], &mut form);
        let extreme =
            extreme.or_else(|| self.as_extreme(&test.negated(), [&arms[1], &arms[0]], &mut form));
        form.value = extreme.unwrap_or_else(|| {
            let value = Polynomial::select(test.clone(), arms);
            if !value.has_data() {
                test.operands()
                    .into_iter()
                    .for_each(|it| form.need(it, Range::signed(self.index_bits)));
            }
            value
        });
        Some(form)
    }

    /// `a > b ? a : b` is a maximum. So is the clamp `a > v ? a : min(v, limit)`, if `a <= limit`.
    fn as_extreme(
        &self,
        test: &Test,
        [a, b]: [&Polynomial; 2],
        form: &mut Form,
    ) -> Option<Polynomial> {
        let Test::NonNegative(margin) = test else { return None };
        let tests_order = |greater: &Polynomial, less: &Polynomial| {
            matches!((greater.clone() - less.clone() - margin.clone()).as_constant(), Some(0 | 1))
        };
        let pair = || [a.clone(), b.clone()];
        if tests_order(a, b) {
            return Some(Polynomial::max(pair()));
        } else if tests_order(b, a) {
            return Some(Polynomial::min(pair()));
        }
        let inner = match b.as_atom()? {
            Atom::Data(symbol) => self.definitions.get(symbol)?.as_atom()?,
            atom => atom,
        };
        let (Atom::Min(both) | Atom::Max(both)) = inner else { return None };
        let is_min = matches!(inner, Atom::Min(_));
        let fits = |v| if is_min { tests_order(a, v) } else { tests_order(v, a) };
        let [_, limit] =
            [[0, 1], [1, 0]].map(|it| it.map(|at| &both[at])).into_iter().find(|it| fits(it[0]))?;
        let room = (limit.clone() - a.clone()) * if is_min { 1 } else { -1 };
        room.is_invariant().then_some(())?;
        form.need(&room, Range::new(0, room.range().high));
        Some(if is_min { Polynomial::max(pair()) } else { Polynomial::min(pair()) })
    }

    /// The operands of an `icmp` as numbers. Those of two pointers are their distance and zero.
    pub fn compared(&mut self, icmp: Value) -> Option<[Form; 2]> {
        let [left, right] = [0, 1].map(|at| icmp.operand(at));
        match left.ty() {
            Type::Int(_) => {
                let is_signed = is_signed(icmp.predicate());
                Some([self.number(left, is_signed)?, self.number(right, is_signed)?])
            }
            Type::Pointer => {
                let mut distance = self.difference(icmp)?;
                if !distance.value.has_data() {
                    distance.need(&distance.value.clone(), Range::signed(self.index_bits));
                }
                Some([distance, Form::exact(0)])
            }
            _ => None,
        }
    }

    /// The first operand of an `icmp` less the second, modulo the size of their type.
    pub(super) fn difference(&mut self, icmp: Value) -> Option<Form> {
        matches!(icmp.operand(0).ty(), Type::Int(_) | Type::Pointer).then_some(())?;
        let [left, right] = [0, 1].map(|at| self.form(icmp.operand(at)));
        let is_pointer = icmp.operand(0).ty() == Type::Pointer;
        let is_placed = |it: &Form| !is_pointer || self.base(&it.value).is_some();
        (is_placed(&left) && is_placed(&right)).then_some(())?;
        let value = (left.value.clone() - right.value.clone()).plain();
        let mut form = Form::from_parts(value, false, &[&left, &right]);
        self.group_distance(&mut form).then_some(form)
    }

    /// An `i1` that is an affine test of counters and parameters.
    pub fn condition(&mut self, value: Value) -> Option<Condition> {
        let found = self.any_condition(value, 0)?;
        let is_affine =
            found.test.operands().into_iter().all(|it| it.is_affine() && !it.has_data());
        let is_certain = found.needs.iter().all(|it| matches!(it, Need::Small(_)));
        (is_affine && (self.trusts_conditions || is_certain)).then_some(found)
    }

    pub(super) fn any_condition(&mut self, value: Value, depth: usize) -> Option<Condition> {
        const DEEPEST: usize = 6;
        (value.ty() == Type::Int(1) && depth < DEEPEST).then_some(())?;
        let mut join = |parts: [usize; 2], join: fn(Vec<Test>) -> Test| {
            let [a, b] = parts.map(|at| self.any_condition(value.operand(at), depth + 1));
            let (a, b) = (a?, b?);
            Some(Condition { test: join(vec![a.test, b.test]), needs: &a.needs | &b.needs })
        };
        match value.opcode() {
            Some(LLVMAnd) => join([0, 1], Test::All),
            Some(LLVMOr) => join([0, 1], Test::Any),
            Some(LLVMSelect) if value.operand(2).as_int() == Some(0) => join([0, 1], Test::All),
            Some(LLVMSelect) if value.operand(1).as_int() == Some(-1) => join([0, 2], Test::Any),
            Some(LLVMXor) if value.operand(1).as_int() == Some(-1) => {
                let inner = self.any_condition(value.operand(0), depth + 1)?;
                Some(Condition { test: inner.test.negated(), ..inner })
            }
            Some(LLVMICmp) => {
                use Predicate::*;
                let [left, right] = self.compared(value)?;
                let (a, b) = (&left.value, &right.value);
                let test = match value.predicate() {
                    LLVMIntEQ => Test::equal(a, b),
                    LLVMIntNE => Test::equal(a, b).negated(),
                    LLVMIntSLT | LLVMIntULT => Test::less(a, b),
                    LLVMIntSLE | LLVMIntULE => Test::at_most(a, b),
                    LLVMIntSGT | LLVMIntUGT => Test::less(b, a),
                    LLVMIntSGE | LLVMIntUGE => Test::at_most(b, a),
                };
                Some(Condition { test, needs: &left.needs | &right.needs })
            }
            _ => None,
        }
    }
}

/// An equality counts as signed.
fn is_signed(predicate: Predicate) -> bool {
    use Predicate::*;
    !matches!(predicate, LLVMIntULT | LLVMIntULE | LLVMIntUGT | LLVMIntUGE)
}
