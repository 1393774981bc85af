//! Compares printed text word by word, so that a number can have a tolerance.

use super::{
    compare::{Mismatch, Tolerance},
    reach::Traits,
};
use itertools::{EitherOrBoth, Itertools};
use polyhex_interpreter::{Mark, Printed, Vague};
use std::ops::Range;

/// The relative error of the six digits that a float is printed with.
const PRINTED_PRECISION: f64 = 1e-5;

/// The numbers and names, and the runs of other bytes between them.
fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b".+-".contains(byte);
    text.chunk_by(move |a, b| is_in_word(a) == is_in_word(b)).scan(0, |end, word| {
        *end += word.len();
        Some(*end - word.len()..*end)
    })
}

fn number(word: &[u8]) -> Option<f64> {
    str::from_utf8(word).ok()?.parse().ok()
}

/// Marks what a compiled program has printed, by the look of it.
pub fn guess_marks(text: Vec<u8>, traits: Traits) -> Printed {
    let (mut vague, mut is_in_layout) = (Vec::new(), false);
    for bytes in words(&text) {
        let word = &text[bytes.clone()];
        // `printMemref` starts with a line that has an address.
        is_in_layout = word == b"base" || is_in_layout && !word.contains(&b'\n');
        let mark = match number(word) {
            _ if is_in_layout && word[0].is_ascii_digit() => Mark::UNPREDICTABLE,
            Some(_) if traits.is_unpredictable => Mark::UNPREDICTABLE,
            // A float has an exponent before it has seven digits.
            Some(value) if traits.is_inexact && (value.abs() < 1e6 || word.contains(&b'e')) => {
                Mark::INEXACT
            }
            _ => continue,
        };
        vague.push(Vague { bytes, mark, float_bits: Some(32) });
    }
    Printed { text, vague }
}

/// `perturbed` is what the source prints with rounding errors.
pub fn first_mismatch(
    expected: &Printed,
    perturbed: &[&Printed],
    found: &[u8],
) -> Option<Mismatch> {
    let value =
        |printed: &Printed, at: usize| number(&printed.text[printed.vague.get(at)?.bytes.clone()]);
    let inexact = (0..expected.vague.len()).filter(|&at| {
        expected.vague[at].mark == Mark::INEXACT && expected.vague[at].float_bits.is_some()
    });
    let largest = Tolerance::largest(inexact.filter_map(|at| value(expected, at)));
    let agree = |word: Range<usize>, found: &[u8]| {
        let at = expected.vague.partition_point(|vague| vague.bytes.end <= word.start);
        let vague = expected.vague.get(at).filter(|vague| vague.bytes.start < word.end);
        let word = &expected.text[word];
        // The sign of a NaN differs between machines.
        let unsigned = |word| String::from_utf8_lossy(word).replace("-nan", "nan");
        match (vague, number(word), number(found)) {
            _ if word == found || unsigned(word) == unsigned(found) => true,
            (
                Some(&Vague { mark: Mark::INEXACT, float_bits: Some(bits), .. }),
                Some(one),
                Some(other),
            ) => {
                let tolerance =
                    Tolerance::new(bits, largest).widened(one.abs() * PRINTED_PRECISION);
                tolerance.admits(
                    one,
                    perturbed.iter().filter_map(|printed| value(printed, at)),
                    other,
                )
            }
            (vague, ..) => vague.is_some(),
        }
    };
    let (ours, theirs) =
        words(&expected.text).zip_longest(words(found)).find_map(|pair| match pair {
            EitherOrBoth::Both(one, other) if agree(one.clone(), &found[other.clone()]) => None,
            pair => Some(
                pair.map_any(|one| one.start, |other| other.start)
                    .or(expected.text.len(), found.len()),
            ),
        })?;
    let line_at = |text: &[u8], at: usize| {
        let number = text[..at].iter().filter(|&&byte| byte == b'\n').count();
        (
            number,
            format!("{:?}", String::from_utf8_lossy(text).split('\n').nth(number).unwrap_or("")),
        )
    };
    let ((line, expected), (_, found)) = (line_at(&expected.text, ours), line_at(found, theirs));
    Some(Mismatch { place: format!("printed line {}", line + 1), expected, found })
}
