//! Checks what a function needs of its run-time sizes. `compiler/src/binding/bounds.rs` finds that.

use crate::description::{Description, Parameter, SIZES};
use pyo3::{exceptions::PyValueError, prelude::*};

#[derive(FromPyObject)]
pub enum Requirement {
    /// If all the trip counts are positive, the index is less than the size, and not negative.
    #[pyo3(from_item_all)]
    Holds { place: String, size_slot: usize, index: Form, trips: Vec<Form> },
    /// If all the trip counts are positive, two sizes are the same.
    #[pyo3(from_item_all)]
    Equal { place: String, one: Form, other: Form, trips: Vec<Form> },
}

/// `constant + Σ factor × slot + Σ factor × remainder`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Form {
    constant: i64,
    /// A slot, its factor, and its bytes if it is unsigned, or else 0.
    terms: Vec<[i64; 3]>,
    #[pyo3(default)]
    remainders: Vec<Remainder>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Remainder {
    of: Form,
    divisor: i64,
    factor: i64,
}

impl Form {
    fn value(&self, frame: &[i64]) -> i128 {
        let start = self.remainders.iter().fold(self.constant.into(), |sum: i128, it| {
            let remainder = it.of.value(frame).rem_euclid(it.divisor.into());
            sum.saturating_add(remainder * i128::from(it.factor))
        });
        self.terms.iter().fold(start, |sum, &[slot, factor, bytes]| {
            let signed = i128::from(frame[slot as usize]);
            let value = if bytes == 0 { signed } else { signed & ((1 << (8 * bytes)) - 1) };
            sum.saturating_add(value * i128::from(factor))
        })
    }

    /// Such as "3 (from dimension 0 of 'x')".
    fn explain(&self, function: &Description, frame: &[i64]) -> String {
        let sources = self.terms.iter().map(|&[slot, ..]| name_slot(function, slot as usize));
        match Vec::from_iter(sources).join(" and ") {
            none if none.is_empty() => self.value(frame).to_string(),
            sources => format!("{} (from {sources})", self.value(frame)),
        }
    }
}

fn name_slot(function: &Description, slot: usize) -> String {
    match function.arguments.iter().rfind(|argument| argument.slot <= slot) {
        Some(Parameter { name, shape: Some(_), slot: first, .. }) => {
            format!("dimension {} of '{name}'", slot - first - SIZES)
        }
        Some(Parameter { name, .. }) => format!("'{name}'"),
        None => String::new(),
    }
}

impl Requirement {
    #[inline]
    pub fn check(&self, function: &Description, frame: &[i64]) -> PyResult<()> {
        let (Self::Holds { trips, .. } | Self::Equal { trips, .. }) = self;
        let is_met = match self {
            Self::Holds { size_slot, index, .. } => {
                (0..frame[*size_slot].into()).contains(&index.value(frame))
            }
            Self::Equal { one, other, .. } => one.value(frame) == other.value(frame),
        } || trips.iter().any(|count| count.value(frame) <= 0);
        if is_met { Ok(()) } else { Err(self.refusal(function, frame)) }
    }

    #[cold]
    fn refusal(&self, function: &Description, frame: &[i64]) -> PyErr {
        let explain = |form: &Form| form.explain(function, frame);
        let why = match self {
            Self::Holds { place, size_slot, index, .. } => format!(
                "{} has the size {}, and {place} uses the index {}",
                name_slot(function, *size_slot),
                frame[*size_slot],
                explain(index)
            ),
            Self::Equal { place, one, other, .. } => {
                format!("{place} needs equal sizes, not {} and {}", explain(one), explain(other))
            }
        };
        PyValueError::new_err(format!("{}(): {why}", function.name))
    }
}
