//! A condition on the sizes and scalars of a call, which a binding checks first.

use super::descriptor::SIZES;
use polyhex_ir::SourcePosition;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// What the caller knows, by the number of the argument.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// Read as a signed number.
    Value(usize),
    /// Read as an unsigned number of so many bytes.
    Unsigned(usize, usize),
    /// In one dimension.
    Size(usize, usize),
    /// Of a division by a positive number.
    Remainder(Form, i64),
}

/// `constant + Σ factor × symbol`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Form {
    pub terms: BTreeMap<Symbol, i64>,
    pub constant: i64,
}

impl Form {
    /// `self + factor × other`, unless that overflows.
    pub fn plus(mut self, other: &Self, factor: i64) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for (symbol, own) in &other.terms {
            let total = self.terms.entry(symbol.clone()).or_default();
            *total = total.checked_add(own.checked_mul(factor)?)?;
        }
        self.terms.retain(|_, factor| *factor != 0);
        Some(self)
    }

    fn to_json(&self, slots: &[usize]) -> Json {
        let (mut terms, mut remainders) = (Vec::new(), Vec::new());
        for (symbol, factor) in &self.terms {
            match *symbol {
                Symbol::Value(at) => terms.push(json!([slots[at], factor, 0])),
                Symbol::Unsigned(at, bytes) => terms.push(json!([slots[at], factor, bytes])),
                Symbol::Size(at, dimension) => {
                    terms.push(json!([slots[at] + SIZES + dimension, factor, 0]))
                }
                Symbol::Remainder(ref of, divisor) => remainders
                    .push(json!({"of": of.to_json(slots), "divisor": divisor, "factor": factor})),
            }
        }
        json!({"constant": self.constant, "terms": terms, "remainders": remainders})
    }
}

impl From<Symbol> for Form {
    fn from(symbol: Symbol) -> Self {
        Self { terms: [(symbol, 1)].into(), constant: 0 }
    }
}

impl From<i64> for Form {
    fn from(constant: i64) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }
}

#[derive(PartialEq, Eq, Hash)]
pub enum Need {
    /// If all the trip counts are positive, the index lies in a dimension of an argument.
    Holds { argument: usize, dimension: usize, index: Form, trips: Vec<Form> },
    /// If all the trip counts are positive, two sizes are the same.
    Equal { one: Form, other: Form, trips: Vec<Form> },
}

pub struct Requirement(pub Need, pub Option<SourcePosition>);

impl Requirement {
    /// `slots` has the first slot of each argument.
    pub fn to_json(&self, slots: &[usize]) -> Json {
        let form = |form: &Form| form.to_json(slots);
        let place = self.1.as_ref().map_or("the function".into(), ToString::to_string);
        match &self.0 {
            Need::Holds { argument, dimension, index, trips } => json!({
                "place": place,
                "size_slot": slots[*argument] + SIZES + dimension,
                "index": form(index),
                "trips": Vec::from_iter(trips.iter().map(form)),
            }),
            Need::Equal { one, other, trips } => json!({
                "place": place,
                "one": form(one),
                "other": form(other),
                "trips": Vec::from_iter(trips.iter().map(form)),
            }),
        }
    }
}
