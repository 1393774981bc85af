//! Guesses an array's inner extents from its flat subscripts, and finds when the guess holds.

use super::polynomial::{Factors, Polynomial};
use itertools::Itertools;
use polyhex_ir::Value;
use polyhex_isl::{Aff, Dim, Id, MultiAff, MultiPwAff, PwAff, Result, Set, Space, Val};

/// A smaller constant stride is more likely a step within a row, as between the pixels of an image.
const MIN_ROW_LENGTH: i64 = 8;

/// One access to the flat array.
pub struct Flat {
    /// The statement, and the access in it.
    pub place: (usize, usize),
    pub domain: Set,
    pub subscript: Polynomial,
}

#[derive(Clone, Copy)]
pub enum Extent<'c> {
    Constant(i64),
    Value(Value<'c>),
}

impl Extent<'_> {
    pub fn constant(self) -> Option<i64> {
        if let Self::Constant(size) = self { Some(size) } else { None }
    }
}

pub struct Shape<'c> {
    /// Of all dimensions but the outermost.
    pub extents: Vec<Extent<'c>>,
    pub subscripts: Vec<((usize, usize), MultiAff)>,
    /// The parameter values for which every subscript is within its extent.
    pub holds: Set,
}

/// The parameter that stands for the outermost extent of an array.
pub fn rows_name(array: usize) -> String {
    format!("rows{array}")
}

/// Inner extents with their forms in the parameters, and each access's subscripts; all innermost first.
type Guess<'c> = (Vec<(Extent<'c>, PwAff)>, Vec<Vec<PwAff>>);

/// `length` is that of the flat array, if it is static.
pub fn find<'c>(
    flats: &[Flat],
    factors: &Factors<'c>,
    array: usize,
    length: Option<i64>,
) -> Result<Option<Shape<'c>>> {
    let guess =
        if factors.values.is_empty() { by_constants(flats)? } else { by_factors(flats, factors)? };
    let Some((extents, subscripts)) = guess.filter(|(extents, _)| !extents.is_empty()) else {
        return Ok(None);
    };
    let ctx = flats[0].domain.ctx();
    let everywhere = Set::universe(&Space::params_alloc(ctx, 0)?)?;
    let constant_rows =
        extents.iter().fold(length, |rows, (extent, _)| Some(rows? / extent.constant()?));
    let rows = match constant_rows {
        Some(rows) => PwAff::val_on_domain(&everywhere, &Val::int_from_si(ctx, rows)?)?,
        None => PwAff::param_on_domain_id(&everywhere, &Id::new(ctx, &rows_name(array))?)?,
    };
    // A subscript within the array has not wrapped, if its type can count the array's elements.
    if factors.narrowest.is_some_and(|bits| {
        bits < 32 || (bits == 32 && length.is_some_and(|length| length > i32::MAX.into()))
    }) {
        return Ok(None);
    }

    let (mut fails, mut found) = (Set::empty(&everywhere.get_space()?)?, Vec::new());
    for (flat, mut own) in flats.iter().zip(subscripts) {
        for (dimension, (_, extent)) in extents.iter().enumerate() {
            let Some(failing) = carry(&mut own[dimension..], extent, &flat.domain)? else {
                return Ok(None);
            };
            fails = fails.union(&failing)?.coalesce()?;
        }
        fails = fails.union(&outside(&own[extents.len()], &rows, &flat.domain)?)?.coalesce()?;
        let mut dimensions = own.iter().rev().map(MultiPwAff::from_pw_aff);
        let Some(outermost) = dimensions.next() else { return Ok(None) };
        let all = dimensions.try_fold(outermost?, |all, next| all.flat_range_product(&next?))?;
        found.push((flat.place, all.as_multi_aff()?));
    }
    let holds = fails.complement()?.coalesce()?;
    let extents = extents.into_iter().rev().map(|(extent, _)| extent).collect();
    Ok((!holds.is_empty()?).then_some(Shape { extents, subscripts: found, holds }))
}

/// The parameter values for which `subscript` leaves `0..extent` somewhere in `domain`.
fn outside(subscript: &PwAff, extent: &PwAff, domain: &Set) -> Result<Set> {
    let extent = extent.insert_domain(&domain.get_space()?)?;
    domain.subtract(&subscript.nonneg_set()?.intersect(&subscript.lt_set(&extent)?)?)?.params()
}

/// Moves whole rows from the first of `subscripts` to the second until the first can be within
/// `extent`, as `i * n + j - n` needs. Returns where it still is not.
fn carry(subscripts: &mut [PwAff], extent: &PwAff, domain: &Set) -> Result<Option<Set>> {
    let (ctx, row) = (domain.ctx(), extent.insert_domain(&domain.get_space()?)?);
    let constant = |form: &PwAff| form.as_aff()?.get_constant_val();
    let nearest = if row.is_cst()? {
        constant(&subscripts[0])?.div(&constant(&row)?)?.floor()?
    } else {
        Val::zero(ctx)?
    };
    for more in [0, 1, -1, 2, -2] {
        let rows = nearest.add(&Val::int_from_si(ctx, more)?)?;
        let column = subscripts[0].sub(&row.scale_val(&rows)?)?;
        let fails = outside(&column, extent, domain)?;
        if !domain.params()?.is_subset(&fails)? {
            (subscripts[0], subscripts[1]) = (column, subscripts[1].add_constant_val(&rows)?);
            return Ok(Some(fails));
        }
    }
    Ok(None)
}

/// The products that occur must be `1`, `m`, `n * m` and so on, each with one more factor.
fn by_factors<'c>(flats: &[Flat], factors: &Factors<'c>) -> Result<Option<Guess<'c>>> {
    let products =
        flats.iter().flat_map(|flat| flat.subscript.0.keys().cloned()).chain([Vec::new()]);
    let products =
        products.sorted_by_key(|product| (product.len(), product.clone())).dedup().collect_vec();
    let mut extents = Vec::new();
    for (inner, outer) in products.iter().tuple_windows() {
        let is_extra = |&at: &usize| outer[..at].iter().chain(&outer[at + 1..]).eq(inner);
        let Some(extra) = (0..outer.len()).find(is_extra) else { return Ok(None) };
        let (value, form) = &factors.values[outer[extra]];
        extents.push((Extent::Value(*value), form.clone()));
    }
    let subscripts = |flat: &Flat| {
        let zero = PwAff::from_aff(&flat.domain.get_space()?.zero_aff_on_domain()?)?;
        Ok(products
            .iter()
            .map(|product| flat.subscript.0.get(product).unwrap_or(&zero).clone())
            .collect())
    };
    Ok(Some((extents, flats.iter().map(subscripts).collect::<Result<_>>()?)))
}

/// A row's length is the least large coefficient of an iterator that divides all greater ones.
fn by_constants<'c>(flats: &[Flat]) -> Result<Option<Guess<'c>>> {
    let mut rest = flats
        .iter()
        .map(|flat| flat.subscript.0[&Vec::new()].as_aff())
        .collect::<Result<Vec<_>>>()?;
    if rest.iter().any(|aff| aff.involves_locals() != Ok(false)) {
        return Ok(None);
    }
    let (ctx, mut extents, mut subscripts) =
        (flats[0].domain.ctx(), Vec::new(), vec![Vec::new(); flats.len()]);
    loop {
        let mut steps = Vec::new();
        for aff in &rest {
            for position in 0..aff.dim(Dim::In)? {
                steps.extend(
                    aff.get_coefficient_val(Dim::In, position)?
                        .abs()?
                        .to_i64()
                        .filter(|&step| step > 0),
                );
            }
        }
        let steps = steps.into_iter().sorted().dedup().collect_vec();
        let is_row = |&row: &i64| {
            row >= MIN_ROW_LENGTH && steps.iter().all(|&step| step < row || step % row == 0)
        };
        let Some(row) = steps.iter().skip(1).copied().find(is_row) else { break };
        let length = Val::int_from_si(ctx, row)?;
        for (aff, own) in rest.iter_mut().zip(&mut subscripts) {
            let rows = whole_multiples(aff, &length)?;
            own.push(PwAff::from_aff(&aff.sub(&rows)?)?);
            *aff = rows.scale_down_val(&length)?;
        }
        extents.push((
            Extent::Constant(row),
            PwAff::val_on_domain(&Set::universe(&Space::params_alloc(ctx, 0)?)?, &length)?,
        ));
    }
    for (aff, own) in rest.iter().zip(&mut subscripts) {
        own.push(PwAff::from_aff(aff)?);
    }
    Ok(Some((extents, subscripts)))
}

/// The terms of `aff` whose coefficients are multiples of `length`, without its constant.
fn whole_multiples(aff: &Aff, length: &Val) -> Result<Aff> {
    let mut terms = aff.set_constant_si(0)?;
    for kind in [Dim::In, Dim::Param] {
        for position in 0..aff.dim(kind)? {
            if !aff.get_coefficient_val(kind, position)?.is_divisible_by(length)? {
                terms = terms.set_coefficient_si(kind, position, 0)?;
            }
        }
    }
    Ok(terms)
}
