//! One dimension of a schedule, and the isl arithmetic that commands and the scheduler share.

use itertools::Itertools;
use polyhex_isl::{Aff, Ctx, Dim, Error, LocalSpace, Map, MultiAff, PwAff, Result, Set};
use polyhex_isl::{UnionPwAff, Val};
use std::collections::BTreeMap;

/// The value that each statement gives a loop, by the statement's index in the scop.
#[derive(Clone, Debug, Default)]
pub struct Hyperplane(pub BTreeMap<usize, Aff>);

impl Hyperplane {
    pub fn statements(&self) -> Vec<usize> {
        self.0.keys().copied().collect()
    }

    pub fn of(&self, statement: usize) -> Result<&Aff> {
        self.0.get(&statement).ok_or_else(|| Error::Invalid("a statement lacks a loop".into()))
    }

    fn map(&self, change: impl Fn(usize, &Aff) -> Result<Aff>) -> Result<Self> {
        let changed = self.0.iter().map(|(&index, value)| Ok((index, change(index, value)?)));
        changed.collect::<Result<_>>().map(Self)
    }

    /// The number of the tile.
    pub fn tile(&self, size: i64) -> Result<Self> {
        self.map(|_, value| tile(value, size))
    }

    /// The position within the tile.
    pub fn point(&self, size: i64) -> Result<Self> {
        self.map(|_, value| point(value, size))
    }

    pub fn shifted(&self, by: i64) -> Result<Self> {
        self.map(|_, value| value.add_constant_val(&Val::int_from_si(value.ctx(), by)?))
    }

    pub fn scaled(&self, by: i64) -> Result<Self> {
        self.map(|_, value| value.scale_val(&Val::int_from_si(value.ctx(), by)?))
    }

    pub fn plus(&self, other: &Self) -> Result<Self> {
        self.map(|index, value| value.add(other.of(index)?))
    }

    pub fn is_equal(&self, other: &Self) -> Result<bool> {
        self.0.iter().try_fold(true, |equal, (&index, value)| {
            Ok(equal && value.plain_is_equal(other.of(index)?)?)
        })
    }

    /// How far the pairs of `relation`, from one statement to another, advance in this dimension.
    pub fn distances(&self, from: usize, to: usize, relation: &Map) -> Result<Set> {
        let value = |statement| Map::from_aff(self.of(statement)?);
        relation.apply_domain(&value(from)?)?.apply_range(&value(to)?)?.deltas()
    }

    pub fn schedule(&self, ctx: &Ctx) -> Result<UnionPwAff> {
        let none = UnionPwAff::empty_ctx(ctx)?;
        self.0.values().try_fold(none, |all, value| all.add_pw_aff(&PwAff::from_aff(value)?))
    }
}

/// The integer coefficient of each iterator, if `value` is one expression without divisions.
pub fn linear_coefficients(value: &PwAff) -> Result<Option<Vec<i64>>> {
    let [(_, aff)] = &value.pieces()?[..] else { return Ok(None) };
    if aff.dim(Dim::Div)? > 0 {
        return Ok(None);
    }
    let coefficient = |iterator| Ok(aff.get_coefficient_val(Dim::In, iterator)?.to_i64());
    (0..aff.dim(Dim::In)?).map(coefficient).collect()
}

/// The only iterator in `value`, if that counts it upwards in steps of one.
pub fn counted_iterator(value: &Aff) -> Result<Option<usize>> {
    let linear = linear_coefficients(&PwAff::from_aff(value)?)?.unwrap_or_default();
    let used = linear.iter().positions(|&coefficient| coefficient != 0).exactly_one().ok();
    Ok(used.filter(|&iterator| linear[iterator] == 1))
}

pub fn iterator(domain: &Set, position: usize) -> Result<Aff> {
    Aff::var_on_domain(&LocalSpace::from_space(&domain.get_space()?)?, Dim::Set, position)
}

pub fn tile(value: &Aff, size: i64) -> Result<Aff> {
    value.scale_down_val(&Val::int_from_si(value.ctx(), size)?)?.floor()
}

pub fn point(value: &Aff, size: i64) -> Result<Aff> {
    value.mod_val(&Val::int_from_si(value.ctx(), size)?)
}

/// The function from `domain`'s space to an unnamed tuple of `values`.
pub fn tuple(domain: &Set, values: &[Aff]) -> Result<MultiAff> {
    let empty = MultiAff::zero(&domain.get_space()?.from_domain()?)?;
    values.iter().try_fold(empty, |all, value| all.flat_range_product(&MultiAff::from_aff(value)?))
}

pub fn image(set: &Set, function: &MultiAff) -> Result<Set> {
    set.apply(&Map::from_multi_aff(function)?)?.compute_divs()?.coalesce()
}

/// The part of `set` that `function` maps into `targets`.
pub fn mapped_into(set: &Set, function: &MultiAff, targets: &Set) -> Result<Set> {
    set.intersect(&targets.preimage_multi_aff(function)?)?.coalesce()
}

/// The part of `set` in which `value` is `number`.
pub fn with_value(set: &Set, value: &Aff, number: i64) -> Result<Set> {
    let value = tuple(set, std::slice::from_ref(value))?;
    let wanted = Set::universe(&value.get_space()?.range()?)?.fix_si(Dim::Set, 0, number as i32)?;
    mapped_into(set, &value, &wanted)
}

/// The tuples that come before one of `set` in the last dimension, and equal it in the others.
pub fn preceding(set: &Set) -> Result<Set> {
    let last = set.dim(Dim::Set)?.saturating_sub(1);
    let earlier = Map::universe(&set.get_space()?.map_from_set()?)?;
    let earlier = (0..last).try_fold(earlier, |map, d| map.equate(Dim::In, d, Dim::Out, d))?;
    set.apply(&earlier.order_gt(Dim::In, last, Dim::Out, last)?)?.compute_divs()?.coalesce()
}

/// The least and greatest value of a dimension over all parameter values, where they exist.
pub fn range(set: &Set, position: usize) -> Result<(Option<i64>, Option<i64>)> {
    Ok((set.dim_min_val(position)?.to_i64(), set.dim_max_val(position)?.to_i64()))
}
