//! Exact integer expressions in a nest's loop counters and parameters, and tests on them.

use itertools::Itertools;
use num_integer::Integer;
use polyhex_analysis::Range;
use std::{
    collections::BTreeMap,
    ops::{Add, Mul, Neg, Sub},
    rc::Rc,
};

/// The guard sees to it that each parameter and loop bound of a kernel lies in this range.
pub const SMALL: Range = Range::new(i32::MIN as i128, i32::MAX as i128);

/// A value of LLVM or a loop, by its number, with the range in which it lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    pub number: usize,
    /// How the value's bits are read.
    pub is_signed: bool,
    bounds: [i128; 2],
}

impl Symbol {
    pub fn new(number: usize, is_signed: bool, range: Range) -> Self {
        Self { number, is_signed, bounds: [range.low, range.high] }
    }

    pub fn range(self) -> Range {
        Range::new(self.bounds[0], self.bounds[1])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    /// The counter of a counted loop.
    Counter(Symbol),
    /// A value that is the same throughout the nest.
    Parameter(Symbol),
    /// Any other value of the nest.
    Data(Symbol),
    /// The ends of the data that a load reads from a table, which the guard finds.
    Least(Symbol),
    Greatest(Symbol),
    /// Where a pointer points that is the same throughout the nest.
    Address(usize),
    /// This constant, kept apart since it is the length of a row in a declared array type.
    Row(i128),
    /// The constant 1. It marks the terms that lead to the start of an array, as of a struct's member.
    Start,
    /// An invariant sum that is not multiplied out, such as the `w + 2` of `y * (w + 2)`.
    Group(Rc<Polynomial>),
    Min(Rc<[Polynomial; 2]>),
    Max(Rc<[Polynomial; 2]>),
    /// The quotient by a positive number, rounded down.
    Floor(Rc<Polynomial>, i128),
    /// What that leaves.
    Remainder(Rc<Polynomial>, i128),
    Select(Rc<Test>, Rc<[Polynomial; 2]>),
}

/// A product of sorted atoms. The empty one is 1.
pub type Monomial = Vec<Atom>;

/// Each monomial with its coefficient, which is not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Polynomial(BTreeMap<Monomial, i128>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Test {
    NonNegative(Polynomial),
    All(Vec<Test>),
    Any(Vec<Test>),
}

impl Atom {
    pub fn operands(&self) -> Vec<&Polynomial> {
        match self {
            Self::Group(inner) | Self::Floor(inner, _) | Self::Remainder(inner, _) => vec![inner],
            Self::Min(pair) | Self::Max(pair) => pair.iter().collect(),
            Self::Select(test, pair) => test.operands().into_iter().chain(&**pair).collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_invariant(&self) -> bool {
        !matches!(self, Self::Counter(_) | Self::Data(_))
            && self.operands().into_iter().all(Polynomial::is_invariant)
    }

    pub fn range(&self) -> Range {
        match self {
            Self::Counter(it) | Self::Parameter(it) | Self::Data(it) => it.range(),
            Self::Least(it) | Self::Greatest(it) => it.range().intersection(SMALL),
            Self::Address(_) => Range::new(0, u64::MAX.into()),
            Self::Row(length) => Range::point(*length),
            Self::Start => Range::point(1),
            Self::Group(inner) => inner.range(),
            Self::Min(pair) => pair[0].range().min(pair[1].range()),
            Self::Max(pair) => pair[0].range().max(pair[1].range()),
            Self::Floor(inner, divisor) => inner.range().floor_div(*divisor),
            Self::Remainder(_, divisor) => Range::new(0, divisor - 1),
            Self::Select(_, pair) => pair[0].range().union(pair[1].range()),
        }
    }
}

impl Polynomial {
    pub fn term(mut monomial: Monomial, coefficient: i128) -> Self {
        monomial.sort();
        Self((coefficient != 0).then_some((monomial, coefficient)).into_iter().collect())
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, i128)> {
        self.0.iter().map(|(monomial, &coefficient)| (monomial, coefficient))
    }

    /// The terms for which `keep` holds.
    pub fn filter(&self, keep: impl Fn(&Monomial, i128) -> bool) -> Self {
        Self(self.terms().filter(|it| keep(it.0, it.1)).map(|it| (it.0.clone(), it.1)).collect())
    }

    pub fn coefficient(&self, monomial: &[Atom]) -> i128 {
        self.0.get(monomial).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.coefficient(&[]))
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        let (monomial, 1) = self.terms().exactly_one().ok()? else { return None };
        monomial.iter().exactly_one().ok()
    }

    /// Also those inside others.
    pub fn atoms(&self) -> Vec<&Atom> {
        let own = self.0.keys().flatten();
        own.flat_map(|atom| atom.operands().into_iter().flat_map(Self::atoms).chain([atom]))
            .collect()
    }

    pub fn is_invariant(&self) -> bool {
        self.0.keys().flatten().all(Atom::is_invariant)
    }

    pub fn has_data(&self) -> bool {
        self.atoms().into_iter().any(|atom| matches!(atom, Atom::Data(_)))
    }

    pub fn has_address(&self) -> bool {
        self.0.keys().flatten().any(|atom| matches!(atom, Atom::Address(_)))
    }

    /// Whether whatever varies has only constant factors.
    pub fn is_affine(&self) -> bool {
        self.0.keys().all(|monomial| match &monomial[..] {
            [atom] => atom.is_invariant() || atom.operands().into_iter().all(Self::is_affine),
            atoms => atoms.iter().all(Atom::is_invariant),
        })
    }

    pub fn range(&self) -> Range {
        let product = |(monomial, coefficient): (&Monomial, i128)| {
            monomial.iter().fold(Range::point(coefficient), |product, atom| product * atom.range())
        };
        self.terms().map(product).sum()
    }

    /// The greatest common divisor of the coefficients, which is 0 for the polynomial 0.
    pub fn divisor(&self) -> i128 {
        self.0.values().fold(0, |all, it| all.gcd(it))
    }

    /// Rounds each coefficient down.
    pub fn divide(&self, divisor: i128) -> Self {
        self.terms().map(|it| Self::term(it.0.clone(), it.1.div_euclid(divisor))).sum()
    }

    /// With each atom for which `replace` gives something replaced by that.
    pub fn substitute(&self, replace: &impl Fn(&Atom) -> Option<Self>) -> Self {
        let both = |pair: &[Self; 2]| pair.each_ref().map(|it| it.substitute(replace));
        let atom = |atom: &Atom| match (replace(atom), atom) {
            (Some(new), _) => new,
            (_, Atom::Min(pair)) => Self::min(both(pair)),
            (_, Atom::Max(pair)) => Self::max(both(pair)),
            (_, Atom::Floor(inner, divisor)) => inner.substitute(replace).floor(*divisor),
            (_, Atom::Remainder(inner, divisor)) => inner.substitute(replace).remainder(*divisor),
            (_, Atom::Select(test, pair)) => Self::select(test.substitute(replace), both(pair)),
            _ => atom.clone().into(),
        };
        let product = |(monomial, coefficient): (&Monomial, i128)| {
            monomial.iter().fold(Self::from(coefficient), |product, it| product * atom(it))
        };
        self.terms().map(product).sum()
    }

    pub fn with_counter(&self, looped: usize, value: &Self) -> Self {
        self.substitute(&|atom| atom_counts(atom, looped).then(|| value.clone()))
    }

    pub fn has_counter(&self, looped: usize) -> bool {
        self.atoms().into_iter().any(|atom| atom_counts(atom, looped))
    }

    /// Without the marks of [`Atom::Row`] and [`Atom::Start`].
    pub fn plain(&self) -> Self {
        self.substitute(&|atom| match atom {
            Atom::Row(_) | Atom::Start => Some(atom.range().low.into()),
            _ => None,
        })
    }

    /// An invariant polynomial as one term.
    pub fn grouped(&self) -> Self {
        if self.0.len() <= 1 {
            return self.clone();
        }
        let plain = self.plain();
        let sign = plain.0.values().next_back().map_or(1, |it| it.signum());
        match plain.divisor() * sign {
            0 => plain,
            factor => Self::term(vec![Atom::Group(plain.divide(factor).into())], factor),
        }
    }

    pub fn min([left, right]: [Self; 2]) -> Self {
        match Test::at_most(&left, &right).outcome() {
            Some(is_left) => {
                if is_left {
                    left
                } else {
                    right
                }
            }
            None => Atom::Min([left, right].into()).into(),
        }
    }

    pub fn max([left, right]: [Self; 2]) -> Self {
        match Test::at_most(&right, &left).outcome() {
            Some(is_left) => {
                if is_left {
                    left
                } else {
                    right
                }
            }
            None => Atom::Max([left, right].into()).into(),
        }
    }

    pub fn select(test: Test, [then, otherwise]: [Self; 2]) -> Self {
        match test.outcome() {
            Some(holds) => {
                if holds {
                    then
                } else {
                    otherwise
                }
            }
            None if then == otherwise => then,
            None => Atom::Select(test.into(), [then, otherwise].into()).into(),
        }
    }

    pub fn floor(&self, divisor: i128) -> Self {
        let whole = self.filter(|_, coefficient| coefficient % divisor == 0);
        let rest = self.clone() - whole.clone();
        let quotient: Self = match rest.range().floor_div(divisor).as_point() {
            Some(number) => i128::from(number).into(),
            None => Atom::Floor(rest.into(), divisor).into(),
        };
        whole.divide(divisor) + quotient
    }

    pub fn remainder(&self, divisor: i128) -> Self {
        let rest = self.filter(|_, coefficient| coefficient % divisor != 0);
        match rest.range().floor_div(divisor).as_point() {
            Some(quotient) => rest - Self::from(i128::from(quotient) * divisor),
            None => Atom::Remainder(rest.into(), divisor).into(),
        }
    }
}

fn atom_counts(atom: &Atom, looped: usize) -> bool {
    matches!(atom, Atom::Counter(counter) if counter.number == looped)
}

impl From<i128> for Polynomial {
    fn from(number: i128) -> Self {
        Self::term(Vec::new(), number)
    }
}

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        Self::term(vec![atom], 1)
    }
}

impl<Other: Into<Self>> Add<Other> for Polynomial {
    type Output = Self;

    fn add(mut self, other: Other) -> Self {
        for (monomial, coefficient) in other.into().0 {
            let own = self.0.entry(monomial).or_default();
            *own = own.saturating_add(coefficient);
        }
        self.0.retain(|_, coefficient| *coefficient != 0);
        self
    }
}

impl<Other: Into<Self>> Sub<Other> for Polynomial {
    type Output = Self;

    fn sub(self, other: Other) -> Self {
        self.add(other.into().neg())
    }
}

impl<Other: Into<Self>> Mul<Other> for Polynomial {
    type Output = Self;

    fn mul(self, other: Other) -> Self {
        let other = other.into();
        let pairs = self.0.iter().cartesian_product(&other.0);
        pairs.map(|(a, b)| Self::term([&a.0[..], b.0].concat(), a.1.saturating_mul(*b.1))).sum()
    }
}

impl Neg for Polynomial {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1
    }
}

impl std::iter::Sum for Polynomial {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}

impl Test {
    pub fn at_most(left: &Polynomial, right: &Polynomial) -> Self {
        Self::NonNegative(right.clone() - left.clone())
    }

    pub fn less(left: &Polynomial, right: &Polynomial) -> Self {
        Self::NonNegative(right.clone() - left.clone() - 1)
    }

    pub fn equal(left: &Polynomial, right: &Polynomial) -> Self {
        Self::All(vec![Self::at_most(left, right), Self::at_most(right, left)])
    }

    pub fn within(value: &Polynomial, range: Range) -> Self {
        let [low, high] = [range.low, range.high].map(Polynomial::from);
        Self::All(vec![Self::at_most(&low, value), Self::at_most(value, &high)])
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::NonNegative(value) => Self::NonNegative(-value.clone() - 1),
            Self::All(parts) => Self::Any(parts.iter().map(Self::negated).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::negated).collect()),
        }
    }

    pub fn operands(&self) -> Vec<&Polynomial> {
        match self {
            Self::NonNegative(value) => vec![value],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::operands).collect(),
        }
    }

    pub fn substitute(&self, replace: &impl Fn(&Atom) -> Option<Polynomial>) -> Self {
        let each = |parts: &[Self]| parts.iter().map(|it| it.substitute(replace)).collect();
        match self {
            Self::NonNegative(value) => Self::NonNegative(value.substitute(replace)),
            Self::All(parts) => Self::All(each(parts)),
            Self::Any(parts) => Self::Any(each(parts)),
        }
    }

    /// What the ranges of its atoms alone say.
    pub fn outcome(&self) -> Option<bool> {
        let (parts, deciding) = match self {
            Self::NonNegative(value) => {
                let range = value.range();
                return (range.low >= 0 || range.high < 0).then_some(range.low >= 0);
            }
            Self::All(parts) => (parts, false),
            Self::Any(parts) => (parts, true),
        };
        let outcomes = parts.iter().map(Self::outcome).collect_vec();
        match outcomes.contains(&Some(deciding)) {
            true => Some(deciding),
            false => (!outcomes.contains(&None)).then_some(!deciding),
        }
    }
}
