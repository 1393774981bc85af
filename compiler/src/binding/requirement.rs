//! A condition on the sizes and scalars of a call, which a binding checks first.

use polyhex_ir::SourcePosition;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// What the caller knows, by the number of the argument.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// Read as a signed number.
    Value(usize),
    /// Read as an unsigned number of so many bytes.
    Unsigned(usize, usize),
    /// In one dimension.
    Size(usize, usize),
}

/// `constant + Σ factor × symbol`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Form {
    pub terms: BTreeMap<Symbol, i64>,
    pub constant: i64,
}

impl Form {
    /// `self + factor × other`, unless that overflows.
    pub fn plus(mut self, other: &Self, factor: i64) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for (&symbol, own) in &other.terms {
            let total = self.terms.entry(symbol).or_default();
            *total = total.checked_add(own.checked_mul(factor)?)?;
        }
        self.terms.retain(|_, factor| *factor != 0);
        Some(self)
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
    pub fn to_json(&self, slot_of: impl Fn(Symbol) -> usize + Copy) -> Json {
        let form = |form: &Form| {
            let terms = form.terms.iter().map(|(&symbol, factor)| {
                let unsigned_bytes =
                    if let Symbol::Unsigned(_, bytes) = symbol { bytes } else { 0 };
                json!([slot_of(symbol), factor, unsigned_bytes])
            });
            json!({"constant": form.constant, "terms": Vec::from_iter(terms)})
        };
        let place = self.1.as_ref().map_or("the function".into(), ToString::to_string);
        match &self.0 {
            Need::Holds { argument, dimension, index, trips } => json!({
                "place": place,
                "size_slot": slot_of(Symbol::Size(*argument, *dimension)),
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
