//! Shows that an affine form equals the machine value that it stands for, which may have wrapped.
//!
//! A form agrees with its value modulo the size of the type, so the two are equal wherever the form
//! lies in the type's range. If that holds for ordinary parameters only, it becomes an
//! [`Assumption`], which the generated code tests once, before the nest.

use super::{Indices, as_constant};
use indexmap::IndexMap;
use polyhex_analysis::Range;
use polyhex_isl::{self as isl, Dim, MultiAff, PwAff, Set, Val};

/// A form that wraps for parameters of so few bits wraps on purpose, as a hash does.
const ORDINARY_BITS: u32 = 8;

/// What must be true of the parameters for the forms read so far to be exact.
#[derive(Clone, Default)]
pub struct Assumption {
    /// That all are [small](super::Widths::small).
    small: bool,
    /// And that they lie in none of these sets, which are kept by their text.
    pub excluded: IndexMap<String, Set>,
}

impl Assumption {
    pub fn is_needed(&self) -> bool {
        self.small
    }
}

/// How much may be assumed of the parameters in order that a form fits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Credit {
    None,
    Small,
    Ordinary,
}

impl Indices<'_, '_> {
    /// Whether `form` stays in `range`. What that takes is added to the assumption.
    pub(super) fn fits(&mut self, form: &PwAff, range: Range, credit: Credit) -> isl::Result<bool> {
        let outside = self.outside(form, range)?;
        self.rule_out(&outside, credit)
    }

    pub fn fits_index(&mut self, form: &PwAff) -> isl::Result<bool> {
        self.fits(form, Range::signed(self.widths().index_bits), Credit::Ordinary)
    }

    /// Whether `form` stays in `range` if the parameters are small. Nothing is assumed.
    pub(super) fn usually_fits(&self, form: &PwAff, range: Range) -> isl::Result<bool> {
        self.parameters
            .constrain(&self.outside(form, range)?, Some(self.widths().small()))?
            .is_empty()
    }

    /// Whether `form` is the subscript itself, given that this is within its array whenever the access
    /// runs. An access that `always` runs does so at each point of the domain.
    pub fn is_exact_subscript(&mut self, form: &PwAff, always: bool) -> isl::Result<bool> {
        // No other number in this range is congruent to a subscript.
        let whole = Range::signed(self.widths().index_bits);
        let range = Range { high: 2 * whole.high + 1, ..whole };
        if let Some(number) = as_constant(form)? {
            return Ok(number.to_i64().is_some_and(|number| range.contains(number)));
        }
        let text = form.to_string();
        if self.plain_subscripts.contains(&text) {
            return Ok(true);
        }
        let mut outside = self.outside(form, range)?;
        if outside.is_empty()? {
            self.plain_subscripts.insert(text);
            return Ok(true);
        }
        // In such steps a form cannot leave the range without passing through values that are out
        // of bounds. So by induction it is exact everywhere if it is where the loops start.
        if always && has_steps_within(form, whole)? {
            outside = outside.intersect(&self.first_points()?)?;
        }
        self.rule_out(&outside, Credit::Ordinary)
    }

    /// The points of the domain at which `form` is not in `range`.
    fn outside(&self, form: &PwAff, range: Range) -> isl::Result<Set> {
        let end = |value: i128| PwAff::val_on_domain(&self.universe, &number(form.ctx(), value)?);
        let outside = form.lt_set(&end(range.low)?)?.union(&form.gt_set(&end(range.high)?)?)?;
        self.parameters.constrain(&self.domain, None)?.intersect(&outside)
    }

    /// Whether none of the `points` exists, perhaps by a new assumption.
    fn rule_out(&mut self, points: &Set, credit: Credit) -> isl::Result<bool> {
        if points.is_empty()? {
            return Ok(true);
        } else if credit == Credit::None {
            return Ok(false);
        }
        let left = self.parameters.constrain(points, Some(self.widths().small()))?;
        if !left.is_empty()? {
            let ordinary = Some(Range::signed(ORDINARY_BITS));
            if credit == Credit::Small
                || !self.parameters.constrain(points, ordinary)?.is_empty()?
            {
                return Ok(false);
            }
            let small = Set::universe(&left.get_space()?.params()?)?;
            let small = self.parameters.constrain(&small, Some(self.widths().small()))?;
            let excluded = left.params()?.remove_divs()?.gist(&small)?.coalesce()?;
            self.parameters.assumption.excluded.insert(excluded.to_string(), excluded);
        }
        self.parameters.assumption.small = true;
        self.assumed += 1;
        Ok(true)
    }

    /// The points of the domain that follow no other along any axis.
    fn first_points(&mut self) -> isl::Result<Set> {
        if let Some(known) = &self.first_points {
            return Ok(known.clone());
        }
        let same = MultiAff::identity(&self.domain.get_space()?.map_from_set()?)?;
        let mut first = self.domain.clone();
        for axis in 0..self.domain.dim(Dim::Set)? {
            let previous = same.set_at(axis, &same.get_at(axis)?.add_constant_si(-1)?)?;
            first = first.subtract(&self.domain.preimage_multi_aff(&previous)?)?.coalesce()?;
        }
        Ok(self.first_points.insert(first).clone())
    }
}

/// Whether `form` changes by a number in `range` when one iterator grows by one.
fn has_steps_within(form: &PwAff, range: Range) -> isl::Result<bool> {
    let [(_, aff)] = &form.pieces()?[..] else { return Ok(false) };
    for axis in 0..aff.dim(Dim::In)? {
        let step = aff.get_coefficient_val(Dim::In, axis)?.to_i64();
        if !step.is_some_and(|step| range.contains(step)) {
            return Ok(false);
        }
    }
    Ok(!aff.involves_locals()?)
}

fn number(ctx: &isl::Ctx, value: i128) -> isl::Result<Val> {
    match i64::try_from(value) {
        Ok(value) => Val::int_from_si(ctx, value),
        Err(_) => Val::read_from_str(ctx, &value.to_string()),
    }
}
