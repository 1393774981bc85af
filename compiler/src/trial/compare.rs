//! Finds the first difference between two calls.

use super::{
    data::{sign_extend, to_float},
    expected::{Expected, ExpectedOutput},
    harness::{Output, Reply},
    printed,
};
use crate::signature::Scalar;
use itertools::Itertools;
use polyhex_interpreter::Mark;
use std::fmt;

/// Where two calls differ, and how.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Such as `argument 2 at [3, 17]`.
    pub place: String,
    pub expected: String,
    pub found: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} is {}, and should be {}", self.place, self.found, self.expected)
    }
}

/// How far an inexact float may lie from the expected one.
#[derive(Clone, Copy)]
pub struct Tolerance(f64);

impl Tolerance {
    /// For floats of this width, among which none is greater than `largest`. Tiny ones may underflow.
    pub fn new(bits: u32, largest: f64) -> Self {
        let least_normal = match bits {
            64 => f64::MIN_POSITIVE,
            32 => f32::MIN_POSITIVE.into(),
            _ => half::f16::MIN_POSITIVE.into(),
        };
        Self(largest * Mark::relative_error(bits) + least_normal)
    }

    pub fn largest(values: impl Iterator<Item = f64>) -> f64 {
        values
            .filter(|value| value.is_finite())
            .fold(0.0, |largest, value| value.abs().max(largest))
    }

    pub fn widened(self, by: f64) -> Self {
        Self(self.0 + by)
    }

    /// Where rounding errors grow, as by cancellation, the `perturbed` values show how much.
    /// Whether a value overflows depends on the order of the ops, so then any is admitted.
    pub fn admits(self, expected: f64, perturbed: impl Iterator<Item = f64>, found: f64) -> bool {
        let mut spread: f64 = 0.0;
        for value in perturbed.chain([expected]) {
            if !value.is_finite() {
                return true;
            }
            spread = spread.max((value - expected).abs());
        }
        (found - expected).abs() <= self.0 + 4.0 * spread
    }
}

/// NaNs equal each other. `perturbed` is what the source gives with rounding errors.
pub fn first_mismatch(
    expected: &Expected,
    perturbed: &[Expected],
    found: &Reply,
) -> Option<Mismatch> {
    let in_outputs =
        expected.outputs.iter().zip(&found.outputs).enumerate().find_map(|(at, (one, other))| {
            let perturbed: Vec<_> = perturbed.iter().map(|run| &run.outputs[at].output).collect();
            compare(one, expected.path, &perturbed, other)
        });
    in_outputs.or_else(|| {
        let perturbed: Vec<_> = perturbed.iter().map(|run| &run.printed).collect();
        printed::first_mismatch(&expected.printed, &perturbed, &found.printed)
    })
}

fn compare(
    expected: &ExpectedOutput,
    path: Mark,
    perturbed: &[&Output],
    found: &Output,
) -> Option<Mismatch> {
    let ExpectedOutput { output: expected, marks } = expected;
    let label = &found.label;
    if let Some(byte) = found.stray_write.filter(|_| expected.stray_write.is_none()) {
        return Some(Mismatch {
            place: format!("byte {byte} of {label}, outside it,"),
            expected: "untouched".into(),
            found: "written".into(),
        });
    }
    if expected.shape != found.shape {
        return Some(Mismatch {
            place: format!("the shape of {label}"),
            expected: expected.shape.iter().join("x"),
            found: found.shape.iter().join("x"),
        });
    }
    if expected.elements == found.elements {
        return None;
    }
    let scalar = found.scalar;
    let defined = expected.elements.iter().zip(marks).filter(|(_, mark)| **mark <= Mark::INEXACT);
    let largest = Tolerance::largest(defined.filter_map(|(&bits, _)| to_float(scalar, bits)));
    let tolerance = Tolerance::new(found.bits, largest);
    let agree = |at: usize| {
        let (bits, found_bits, mark) = (expected.elements[at], found.elements[at], marks[at]);
        // The host's index may be wider than the target's.
        if sign_extend(bits, found.bits) == found_bits || mark > Mark::INEXACT {
            return true;
        }
        let mut perturbed = perturbed.iter().filter_map(|run| run.elements.get(at).copied());
        match (to_float(scalar, bits), to_float(scalar, found_bits)) {
            (Some(one), Some(other)) if mark.max(path) == Mark::INEXACT => {
                tolerance.admits(one, perturbed.filter_map(|bits| to_float(scalar, bits)), other)
            }
            (Some(one), Some(other)) => one.is_nan() && other.is_nan(),
            _ => mark == Mark::INEXACT || perturbed.any(|other| other != bits),
        }
    };
    let first = (0..marks.len()).find(|&at| !agree(at))?;
    let show = |output: &Output| show(scalar, output.elements[first], output.bits);
    let place = if found.shape.is_empty() {
        label.clone()
    } else {
        format!("{label} at {:?}", subscripts(first as u64, &found.shape))
    };
    Some(Mismatch { place, expected: show(expected), found: show(found) })
}

fn show(scalar: Scalar, element: u64, bits: u32) -> String {
    let raw = element & u64::MAX >> (64 - bits);
    match to_float(scalar, element) {
        Some(value) if scalar != Scalar::F64 => format!("{:?} ({raw:#x})", value as f32),
        Some(value) => format!("{value:?} ({raw:#x})"),
        None => format!("{} ({raw:#x})", element as i64),
    }
}

fn subscripts(mut flat: u64, shape: &[u64]) -> Vec<u64> {
    let mut at = vec![0; shape.len()];
    for (subscript, size) in at.iter_mut().zip(shape).rev() {
        (*subscript, flat) = (flat % size, flat / size);
    }
    at
}
