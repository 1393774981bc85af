//! Computes expressions in `arith`, each in a type that it cannot overflow.
//!
//! Every value has a range, from the types of the parameters and the bounds of the loops. A sum
//! that wraps on the way is still right if its total fits, so only totals count. Nearly everything
//! fits in `index`. What does not is computed in `i64` or `i128`.

use super::{Atom, Division, Expr, Test};
use crate::index::{Parameter, Widths};
use polyhex_analysis::Range;
use polyhex_ir::{deeper, prelude::*};
use std::collections::BTreeMap;

pub struct Ranges {
    pub index_bits: u32,
    parameters: Vec<Range>,
    /// The range of each iterator, by the depth of its loop.
    pub loops: BTreeMap<usize, Range>,
}

impl Ranges {
    pub fn new(parameters: &[Parameter], widths: Widths, are_small: bool) -> Self {
        let range = |value| {
            let range = widths.range_of_value(value);
            let small = range.intersection(widths.small());
            if are_small && !small.is_empty() { small } else { range }
        };
        let parameters = parameters.iter().map(|parameter| range(parameter.value)).collect();
        Self { index_bits: widths.index_bits, parameters, loops: BTreeMap::new() }
    }

    pub fn of(&self, expr: &Expr) -> Range {
        let term =
            |(factor, atom): &(i128, Atom)| deeper(|| self.of_atom(atom)) * Range::point(*factor);
        Range::point(expr.constant) + expr.terms.iter().map(term).sum()
    }

    fn of_atom(&self, atom: &Atom) -> Range {
        let combine = |choose: fn(Range, Range) -> Range| {
            let choices = atom.operands().into_iter().map(|choice| self.of(choice));
            choices.reduce(choose).unwrap_or(Range::point(0))
        };
        match atom {
            Atom::Parameter(number) => self.parameters[*number],
            Atom::Loop(depth) => self.loops[depth],
            Atom::Divide(Division::Remainder | Division::Divisibility, _, by) => {
                Range::new(-by, *by)
            }
            Atom::Divide(_, dividend, by) => self.of(dividend).floor_div(*by),
            Atom::Min(_) => combine(Range::min),
            Atom::Max(_) => combine(Range::max),
            Atom::Select(parts) => self.of(&parts.1).union(self.of(&parts.2)),
        }
    }

    pub fn bits_of_range(&self, range: Range) -> u32 {
        [self.index_bits, 64]
            .into_iter()
            .find(|&bits| range.within(Range::signed(bits)))
            .unwrap_or(128)
    }

    /// The width in which `expr` is exact.
    pub fn bits(&self, expr: &Expr) -> u32 {
        self.bits_of_range(self.of(expr)).max(self.inner_bits(expr))
    }

    /// The width in which `expr` is right but for wrapping.
    pub fn inner_bits(&self, expr: &Expr) -> u32 {
        let of_atom = |atom: &Atom| {
            let divisor = if let Atom::Divide(_, _, by) = atom { *by } else { 0 };
            let operands = atom.operands().into_iter().map(|operand| deeper(|| self.bits(operand)));
            operands.fold(self.bits_of_range(Range::new(0, divisor)), u32::max)
        };
        expr.terms.iter().map(|(_, atom)| of_atom(atom)).fold(self.index_bits, u32::max)
    }

    pub fn test_bits(&self, test: &Test) -> u32 {
        test.operands()
            .into_iter()
            .map(|operand| self.bits(operand))
            .fold(self.index_bits, u32::max)
    }
}

pub struct Arithmetic<'c> {
    pub ranges: Ranges,
    pub parameters: Vec<Value<'c>>,
    pub loops: BTreeMap<usize, Value<'c>>,
}

impl<'c> Arithmetic<'c> {
    pub fn new(parameters: &[Parameter<'c>], widths: Widths, are_small: bool) -> Self {
        let ranges = Ranges::new(parameters, widths, are_small);
        let parameters = parameters.iter().map(|parameter| parameter.value).collect();
        Self { ranges, parameters, loops: BTreeMap::new() }
    }

    pub fn integer(&self, b: Builder<'c>, bits: u32) -> Type<'c> {
        if bits == self.ranges.index_bits { b.ctx().index_type() } else { b.ctx().int_type(bits) }
    }

    /// An expression whose value is known to fit, as an iterator's or a subscript's does.
    pub fn index(&self, b: Builder<'c>, expr: &Expr) -> Value<'c> {
        let value = self.sum(b, expr, self.integer(b, self.ranges.inner_bits(expr)));
        b.resize(value, b.ctx().index_type(), true)
    }

    pub fn test(&self, b: Builder<'c>, test: &Test) -> Value<'c> {
        match test {
            Test::Compare(predicate, left, right) => {
                let of = self.integer(b, self.ranges.test_bits(test));
                b.cmpi(*predicate, self.sum(b, left, of), self.sum(b, right, of))
            }
            Test::And(parts) => deeper(|| b.andi(self.test(b, &parts[0]), self.test(b, &parts[1]))),
            Test::Or(parts) => deeper(|| b.ori(self.test(b, &parts[0]), self.test(b, &parts[1]))),
        }
    }

    pub fn sum(&self, b: Builder<'c>, expr: &Expr, of: Type<'c>) -> Value<'c> {
        let mut sum = None;
        for (factor, atom) in &expr.terms {
            let value = deeper(|| self.atom(b, atom, of));
            sum = Some(match (sum, *factor) {
                (None, 1) => value,
                (None, factor) => b.muli(value, constant(b, of, factor)),
                (Some(sum), 1) => b.addi(sum, value),
                (Some(sum), -1) => b.subi(sum, value),
                (Some(sum), factor) => b.addi(sum, b.muli(value, constant(b, of, factor))),
            });
        }
        match (sum, expr.constant) {
            (Some(sum), 0) => sum,
            (Some(sum), offset) => b.addi(sum, constant(b, of, offset)),
            (None, value) => constant(b, of, value),
        }
    }

    fn atom(&self, b: Builder<'c>, atom: &Atom, of: Type<'c>) -> Value<'c> {
        let fold = |name: &str| {
            let values = atom.operands().into_iter().map(|choice| self.sum(b, choice, of));
            values.reduce(|left, right| b.binary(name, left, right)).unwrap_or_else(|| b.int(of, 0))
        };
        match atom {
            Atom::Parameter(number) => b.resize(self.parameters[*number], of, true),
            Atom::Loop(depth) => b.resize(self.loops[depth], of, true),
            Atom::Divide(kind, dividend, by) => divide(b, *kind, self.sum(b, dividend, of), *by),
            Atom::Min(_) => fold("arith.minsi"),
            Atom::Max(_) => fold("arith.maxsi"),
            Atom::Select(parts) => b.select(
                self.test(b, &parts.0),
                self.sum(b, &parts.1, of),
                self.sum(b, &parts.2, of),
            ),
        }
    }
}

fn divide<'c>(b: Builder<'c>, kind: Division, dividend: Value<'c>, by: i128) -> Value<'c> {
    let shift = (by.count_ones() == 1).then(|| by.trailing_zeros().into());
    let (name, right) = match (kind, shift) {
        (Division::Remainder | Division::Divisibility, Some(_)) => ("arith.andi", by - 1),
        (_, Some(shift)) => ("arith.shrsi", shift),
        (Division::Floor, None) => ("arith.floordivsi", by),
        (Division::Exact, None) => ("arith.divsi", by),
        (Division::Quotient, None) => ("arith.divui", by),
        (Division::Remainder, None) => ("arith.remui", by),
        (Division::Divisibility, None) => ("arith.remsi", by),
    };
    b.binary(name, dividend, constant(b, dividend.ty(), right))
}

pub fn constant<'c>(b: Builder<'c>, of: Type<'c>, value: i128) -> Value<'c> {
    match of.bits() {
        Some(128) => b.constant(of, b.ctx().parse_attr(&format!("{value} : i128"))),
        _ => b.int(of, value as i64),
    }
}
