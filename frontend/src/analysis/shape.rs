//! Reads the offsets into one array as subscripts: delinearization, by the factors that occur.
//!
//! ```text
//! (y + 1) * w * 3 + x * 3 + c    =>    [y + 1, 3 * x + c]    with the strides 3 * w and 1
//! ```
//!
//! Any reading gives the right address. Whether columns stay within their rows is tested later.

use super::{Atom, Monomial, Polynomial};
use itertools::Itertools;
use num_integer::Integer;
use std::{cmp::Reverse, collections::BTreeMap};

/// A smaller constant factor is more likely a step within a row, as between pixels.
const SHORTEST_ROW: i128 = 8;

/// A number of elements: a constant times parameters, and perhaps a declared row length.
#[derive(Clone, PartialEq, Eq)]
pub struct Stride {
    atoms: Monomial,
    factor: i128,
}

impl Stride {
    pub fn value(&self) -> Polynomial {
        Polynomial::term(self.atoms.clone(), self.factor).plain()
    }

    /// Whether it is the size of an array type in the source.
    pub fn is_declared(&self) -> bool {
        matches!(self.atoms[..], [Atom::Row(_)])
    }

    fn divide(&self, monomial: &Monomial, coefficient: i128) -> Option<Polynomial> {
        let mut rest = monomial.clone();
        for atom in &self.atoms {
            rest.remove(rest.iter().position(|it| it == atom)?);
        }
        (coefficient % self.factor == 0)
            .then(|| Polynomial::term(rest, coefficient / self.factor).plain())
    }
}

/// An offset in bytes as one in elements, if it is one.
pub fn in_elements(offset: &Polynomial, bytes: i128) -> Option<Polynomial> {
    let term = |(monomial, coefficient): (&Monomial, i128)| {
        let mut atoms = monomial.clone();
        match atoms
            .iter_mut()
            .find_map(|it| if let Atom::Row(length) = it { Some(length) } else { None })
        {
            Some(length) => {
                (*length % bytes == 0).then(|| *length /= bytes)?;
                Some(Polynomial::term(atoms, coefficient))
            }
            None => {
                (coefficient % bytes == 0).then(|| Polynomial::term(atoms, coefficient / bytes))
            }
        }
    };
    offset.terms().map(term).sum()
}

/// The invariant factors of a value's varying terms, each with the affine sum that it multiplies.
/// The invariant terms go with the factor 1.
pub fn by_factors(value: &Polynomial) -> Vec<(Polynomial, Polynomial)> {
    let mut parts = BTreeMap::<Monomial, Polynomial>::new();
    for (monomial, coefficient) in value.terms() {
        let varies = !monomial.iter().all(Atom::is_invariant);
        let (factor, rest) = monomial.iter().cloned().partition(|it| varies && it.is_invariant());
        let part = parts.entry(factor).or_default();
        *part = part.clone() + Polynomial::term(rest, coefficient);
    }
    parts.into_iter().map(|(factor, part)| (Polynomial::term(factor, 1), part)).collect()
}

/// The strides that the offsets suggest, from the longest down to 1. With `guesses_rows`, large
/// constant factors count too, unless a type declares the rows.
pub fn strides(offsets: &[Polynomial], guesses_rows: bool) -> Vec<Stride> {
    let terms = || offsets.iter().flat_map(Polynomial::terms);
    let factors =
        terms().filter_map(|(monomial, _)| match monomial.iter().all(Atom::is_invariant) {
            true => {
                monomial.iter().find(|it| matches!(it, Atom::Row(_))).map(|row| vec![row.clone()])
            }
            false => Some(monomial.iter().filter(|it| it.is_invariant()).cloned().collect()),
        });
    let stride = |atoms: Monomial| {
        let unit = Stride { atoms, factor: 1 };
        let multiples =
            terms().filter(|it| !unit.is_declared() && unit.divide(it.0, it.1).is_some());
        Stride { factor: multiples.fold(0, |all, it| all.gcd(&it.1)).max(1), ..unit }
    };
    let mut strides = factors.filter(|it| !it.is_empty()).unique().map(stride).collect_vec();
    if guesses_rows && strides.is_empty() {
        let counted = terms().filter(|it| matches!(it.0[..], [ref atom] if !atom.is_invariant()));
        let steps = counted.map(|it| it.1.abs()).sorted().dedup().collect_vec();
        for &step in steps.iter().skip(1) {
            let is_long = step >= SHORTEST_ROW * strides.last().map_or(1, |it| it.factor);
            if is_long && steps.iter().all(|&other| other < step || other % step == 0) {
                strides.push(Stride { atoms: Vec::new(), factor: step });
            }
        }
    }
    let size = |it: &Stride| it.value().terms().map(|(atoms, factor)| (atoms.len(), factor)).next();
    strides.sort_by_key(|it| Reverse((size(it), it.atoms.len())));
    strides.push(Stride { atoms: Vec::new(), factor: 1 });
    strides
}

pub fn subscripts(offset: &Polynomial, strides: &[Stride]) -> Vec<Polynomial> {
    let (mut found, last) = (vec![Polynomial::default(); strides.len()], strides.len() - 1);
    for (monomial, coefficient) in offset.terms() {
        let quotient =
            |(at, stride): (usize, &Stride)| Some((at, stride.divide(monomial, coefficient)?));
        let (at, part) = strides.iter().enumerate().find_map(quotient).expect("1 divides it");
        found[at] = found[at].clone() + part;
    }
    // In `y * w + (w - 1 - x)`, the second `w` is no row.
    let runs_backwards = found[last].terms().all(|it| it.1 < 0)
        && !found[last].is_invariant()
        && found[last].coefficient(&[]) < 0;
    if let [.., row, _] = strides
        && row.value().as_constant().is_none()
        && runs_backwards
        && found[last - 1].coefficient(&[]) > 0
    {
        found[last - 1] = found[last - 1].clone() - 1;
        found[last] = found[last].clone() + row.value();
    }
    // A constant may hold whole rows, as in `y * 64 + x - 65`.
    for (at, stride) in strides[..last].iter().enumerate() {
        let (Some(length), constant) = (stride.value().as_constant(), found[last].coefficient(&[]))
        else {
            continue;
        };
        let rows = match stride.is_declared() {
            true if found[at] != Polynomial::default() => 0,
            true => constant / length,
            false => nearest_rows(&found[last], length),
        };
        (found[at], found[last]) = (found[at].clone() + rows, found[last].clone() - rows * length);
    }
    found
}

/// The whole rows to take from a column so that it lies about within a row.
fn nearest_rows(column: &Polynomial, length: i128) -> i128 {
    let range = column.range();
    let is_known = range.high.saturating_sub(range.low) <= length;
    let middle = if is_known {
        range.low.midpoint(range.high)
    } else {
        column.coefficient(&[]) + length / 2
    };
    middle.div_euclid(length)
}
