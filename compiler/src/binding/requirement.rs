//! A condition on the sizes and scalars of a call, which a binding checks first.

use polyhex_ir::SourcePosition;
use serde_json::{Value as Json, json};
use std::collections::BTreeMap;

/// What the caller knows, by the number of the argument.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Value(usize),
    /// In one dimension.
    Size(usize, usize),
}

/// `constant + Σ factor × symbol`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Form {
    pub terms: BTreeMap<Symbol, i64>,
    pub constant: i64,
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
    /// Two sizes are the same.
    Equal(Form, Form),
}

pub struct Requirement(pub Need, pub Option<SourcePosition>);

impl Requirement {
    pub fn to_json(&self, slot_of: impl Fn(Symbol) -> usize + Copy) -> Json {
        let form = |form: &Form| {
            let terms = form.terms.iter().map(|(&symbol, factor)| json!([slot_of(symbol), factor]));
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
            Need::Equal(one, other) => {
                json!({"place": place, "one": form(one), "other": form(other)})
            }
        }
    }
}
