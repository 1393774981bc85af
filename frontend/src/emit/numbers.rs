//! Writes polynomials as `arith`.

use super::{Argument, Emitter, Name};
use crate::{
    analysis::{Atom, Polynomial, Test},
    llvm::Type,
};
use itertools::Itertools;
use polyhex_analysis::Int;

/// The type in which a kernel holds a pointer's offset is `index`.
const INDEX: Type = Type::Pointer;

impl Emitter<'_, '_> {
    pub(super) fn int(&mut self, number: i128, ty: Type) -> Name {
        let bits = if let Type::Int(bits) = ty { bits } else { self.analysis.forms.index_bits };
        match ty {
            Type::Int(1) => self.constant((number & 1 == 1).to_string()),
            _ => self.constant(format!("{} : {ty}", Int::signed(bits).wrap(number))),
        }
    }

    pub(super) fn index(&mut self, value: &Polynomial) -> Name {
        self.polynomial(value, INDEX)
    }

    /// Modulo the size of the type.
    pub(super) fn polynomial(&mut self, value: &Polynomial, ty: Type) -> Name {
        let (value, mut sum) = (value.plain(), None::<Name>);
        // What the inner loops change comes last, so that the rest can leave them.
        let order = |it: &(&Vec<Atom>, i128)| {
            (it.0.is_empty(), !it.0.iter().all(Atom::is_invariant), it.1 < 0)
        };
        for (monomial, coefficient) in value.terms().sorted_by_key(order) {
            let is_subtracted = coefficient < 0 && sum.is_some() && !monomial.is_empty();
            let scale = if is_subtracted { -coefficient } else { coefficient };
            let mut factors = monomial.iter().map(|atom| self.factor(atom, ty)).collect_vec();
            if scale != 1 || factors.is_empty() {
                factors.push(self.int(scale, ty));
            }
            let term = factors
                .into_iter()
                .reduce(|a, b| self.binary("muli", &a, &b, ty))
                .expect("it has one");
            sum = Some(match sum {
                Some(sum) => {
                    self.binary(if is_subtracted { "subi" } else { "addi" }, &sum, &term, ty)
                }
                None => term,
            });
        }
        sum.unwrap_or_else(|| self.int(0, ty))
    }

    pub(super) fn binary(&mut self, op: &str, left: &str, right: &str, ty: Type) -> Name {
        self.define(format!("arith.{op} {left}, {right} : {ty}"))
    }

    fn factor(&mut self, atom: &Atom, ty: Type) -> Name {
        let (name, own, is_signed) = match atom {
            Atom::Data(symbol) => {
                let value = self.analysis.forms.value(symbol.number);
                (self.known(value), value.ty(), symbol.is_signed)
            }
            _ => (self.atom(atom), INDEX, true),
        };
        let cast = match (own, ty) {
            _ if own == ty => return name,
            (Type::Int(from), Type::Int(to)) if from > to => "trunci",
            (Type::Int(_), Type::Int(_)) => {
                if is_signed {
                    "extsi"
                } else {
                    "extui"
                }
            }
            _ => {
                if is_signed {
                    "index_cast"
                } else {
                    "index_castui"
                }
            }
        };
        self.define(format!("arith.{cast} {name} : {own} to {ty}"))
    }

    fn atom(&mut self, atom: &Atom) -> Name {
        let (op, left, right) = match atom {
            _ if atom.is_invariant() => return self.parameter(atom),
            Atom::Counter(symbol) => return self.counters[&symbol.number].clone(),
            Atom::Min(pair) => ("minsi", &pair[0], pair[1].clone()),
            Atom::Max(pair) => ("maxsi", &pair[0], pair[1].clone()),
            Atom::Floor(inner, by) if by.count_ones() == 1 => {
                ("shrsi", &**inner, i128::from(by.ilog2()).into())
            }
            Atom::Floor(inner, by) if inner.range().low >= 0 => ("divsi", &**inner, (*by).into()),
            Atom::Floor(inner, by) => ("floordivsi", &**inner, (*by).into()),
            Atom::Remainder(inner, by) if by.count_ones() == 1 => {
                ("andi", &**inner, (by - 1).into())
            }
            Atom::Remainder(inner, by) if inner.range().low >= 0 => {
                ("remsi", &**inner, (*by).into())
            }
            Atom::Remainder(inner, by) => ("subi", &**inner, inner.floor(*by) * *by),
            Atom::Select(test, pair) => {
                let (test, [then, otherwise]) =
                    (self.test(test), pair.each_ref().map(|it| self.index(it)));
                return self.define(format!("arith.select {test}, {then}, {otherwise} : index"));
            }
            _ => unreachable!("the others are data or invariant"),
        };
        let (left, right) = (self.index(left), self.index(&right));
        self.binary(op, &left, &right, INDEX)
    }

    /// Its narrow type tells the passes that sums of it do not wrap.
    fn parameter(&mut self, atom: &Atom) -> Name {
        if !self.parameters.contains_key(atom) {
            let narrow = self.formal("i32", Argument::Parameter(atom.clone()));
            let name = self.define_first(format!("arith.index_cast {narrow} : i32 to index"));
            self.parameters.insert(atom.clone(), name);
        }
        self.parameters[atom].clone()
    }

    fn test(&mut self, test: &Test) -> Name {
        let (parts, join) = match test {
            Test::NonNegative(value) => {
                let (value, zero) = (self.index(value), self.int(0, INDEX));
                return self.binary("cmpi sge,", &value, &zero, INDEX);
            }
            Test::All(parts) => (parts, "andi"),
            Test::Any(parts) => (parts, "ori"),
        };
        let parts = parts.iter().map(|part| self.test(part)).collect_vec();
        let all = parts.into_iter().reduce(|a, b| self.binary(join, &a, &b, Type::Int(1)));
        all.unwrap_or_else(|| self.int((join == "andi").into(), Type::Int(1)))
    }
}
