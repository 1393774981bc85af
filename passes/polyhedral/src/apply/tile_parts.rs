//! Sorts the instances of a contraction by what a register tile can do with them.
//!
//! An instance runs in vectors if its tile does not write its operands, and if all lanes take the
//! same steps. Where every row of the tile takes a step, the rows run together. The few instances
//! that are left, next to a diagonal, run one by one.

use super::hyperplane::{
    Hyperplane, image, mapped_into, point, preceding, range, tile, tuple, with_value,
};
use super::operands::is_accumulator;
use crate::model::Scop;
use polyhex_isl::{Aff, Dim, Map, MultiAff, Result, Set};
use std::collections::BTreeMap;

/// The statements in a register tile, and their loops.
pub struct Tiling {
    pub instances: BTreeMap<usize, Set>,
    /// The loops round the tile, but for those over tiles.
    pub outer: Vec<Hyperplane>,
    pub row: Hyperplane,
    pub column: Hyperplane,
    pub reductions: Vec<Hyperplane>,
    pub rows: i64,
    pub columns: i64,
}

pub struct TileParts {
    /// The union of the others.
    pub vectorized: Set,
    /// Steps that all rows of a tile take.
    pub full: Set,
    /// Such steps in a last panel that needs fewer lanes, and those lanes.
    pub narrow: Option<(Set, i64)>,
    /// Steps of single rows, before and after the full ones.
    pub before: Set,
    pub after: Set,
}

/// Coordinates of one statement's instances.
struct Coordinates<'a> {
    domain: &'a Set,
    /// Everything that is fixed outside the rows and columns.
    outer: Vec<Aff>,
    /// `outer`, the strip and the panel.
    tile: Vec<Aff>,
    row: Aff,
    column: Aff,
    /// Outermost first.
    reductions: Vec<Aff>,
}

impl<'a> Coordinates<'a> {
    fn new(tiling: &'a Tiling, statement: usize) -> Result<Self> {
        let value = |level: &Hyperplane| level.of(statement).cloned();
        let values = |levels: &[Hyperplane]| levels.iter().map(value).collect::<Result<Vec<_>>>();
        let (outer, row, column) =
            (values(&tiling.outer)?, value(&tiling.row)?, value(&tiling.column)?);
        Ok(Self {
            domain: &tiling.instances[&statement],
            tile: [outer.clone(), vec![tile(&row, tiling.rows)?, tile(&column, tiling.columns)?]]
                .concat(),
            outer,
            row,
            column,
            reductions: values(&tiling.reductions)?,
        })
    }

    fn tuple(&self, head: &[Aff], tail: &[&Aff]) -> Result<MultiAff> {
        tuple(self.domain, &head.iter().chain(tail.iter().copied()).cloned().collect::<Vec<_>>())
    }

    /// The instances of `set` that agree in `function` with none of `excluded`.
    fn without(&self, set: &Set, function: &MultiAff, excluded: &Set) -> Result<Set> {
        set.subtract(&excluded.remove_divs()?.coalesce()?.preimage_multi_aff(function)?)?.coalesce()
    }

    /// The tuples `[group, member, steps]` that `set` lacks, although it has that member of the
    /// group, and has those steps for another member.
    fn gaps(&self, set: &Set, group: &[Aff], member: &Aff, steps: &[Aff]) -> Result<Set> {
        let all = [group, std::slice::from_ref(member), steps].concat();
        let present = image(set, &tuple(self.domain, &all)?)?;
        let members = present.eliminate(Dim::Set, group.len() + 1, steps.len())?;
        members.intersect(&present.eliminate(Dim::Set, group.len(), 1)?)?.subtract(&present)
    }

    /// Drops the values of `member` that lack some of the inner steps, as at a padded border.
    fn with_all_inner_steps(&self, set: &Set, other: &Aff, member: &Aff) -> Result<Set> {
        let inner = &self.reductions[1..];
        if inner.is_empty() {
            return Ok(set.clone());
        }
        let group = [&self.outer[..], std::slice::from_ref(other)].concat();
        let gaps = self.gaps(set, &group, member, &self.reductions)?;
        let incomplete = gaps.project_out(Dim::Set, group.len() + 1, self.reductions.len())?;
        self.without(set, &self.tuple(&group, &[member])?, &incomplete)
    }
}

/// `None` if no tile is full.
pub fn tile_parts(scop: &Scop, tiling: &Tiling, statement: usize) -> Result<Option<TileParts>> {
    let at = Coordinates::new(tiling, statement)?;
    let step = &at.reductions[0];

    let tile_step = at.tuple(&at.tile, &[step])?;
    let conflicts = image(&reading_own_tile(scop, tiling, statement)?, &tile_step)?;
    let vectorized = at.without(at.domain, &tile_step, &conflicts)?;
    let vectorized = at.with_all_inner_steps(&vectorized, &at.row, &at.column)?;
    let tile_row = [&at.tile[..], std::slice::from_ref(&at.row)].concat();
    let ragged = at.gaps(&vectorized, &tile_row, &at.column, &at.reductions[..1])?;
    let ragged = ragged.project_out(Dim::Set, tile_row.len(), 1)?;
    let vectorized = at.without(&vectorized, &at.tuple(&tile_row, &[step])?, &ragged)?;

    let candidates = at.with_all_inner_steps(&vectorized, &at.column, &at.row)?;
    let lane_step = at.tuple(&at.tile[..at.tile.len() - 1], &[&at.column, step])?;
    let row = point(&at.row, tiling.rows)?;
    let steps_of_row = |number| image(&with_value(&candidates, &row, number)?, &lane_step);
    let full_steps = steps_of_row(0)?.intersect(&steps_of_row(tiling.rows - 1)?)?.coalesce()?;
    let full = mapped_into(&candidates, &lane_step, &full_steps)?;
    if full.is_empty()? {
        return Ok(None);
    }
    let edge = vectorized.subtract(&full)?.coalesce()?;
    let before = mapped_into(&edge, &lane_step, &preceding(&full_steps)?)?;
    let after = edge.subtract(&before)?.coalesce()?;
    let narrow = narrow_panel(&at, &full, tiling.columns)?;
    let full = match &narrow {
        Some((narrow, _)) => full.subtract(narrow)?.coalesce()?,
        None => full,
    };
    Ok(Some(TileParts { vectorized, full, narrow, before, after }))
}

/// The lanes of a panel that has only `used` of a tile's `columns`.
pub fn panel_lanes(used: i64, columns: i64) -> i64 {
    ((used.max(2) as u64).next_power_of_two() as i64).min(columns)
}

/// The part of `full` in the last panel, with its lanes, if at all sizes those are fewer than `columns`.
fn narrow_panel(at: &Coordinates, full: &Set, columns: i64) -> Result<Option<(Set, i64)>> {
    let (_, last) = range(&image(full, &at.tuple(&[], &[&at.column])?)?, 0)?;
    let Some(last) = last.filter(|&last| i32::try_from(last).is_ok()) else { return Ok(None) };
    let lanes = panel_lanes(last.rem_euclid(columns) + 1, columns);
    if lanes == columns {
        return Ok(None);
    }
    let panel = with_value(full, &tile(&at.column, columns)?, last.div_euclid(columns))?;
    Ok(full.params()?.is_subset(&panel.params()?)?.then_some((panel, lanes)))
}

/// The instances with an operand that some instance of the same register tile writes.
fn reading_own_tile(scop: &Scop, tiling: &Tiling, statement: usize) -> Result<Set> {
    let tile_of = |statement| {
        let at = Coordinates::new(tiling, statement)?;
        Map::from_multi_aff(&at.tuple(&at.tile, &[])?)?.intersect_domain(at.domain)
    };
    let own = &scop.statements[statement];
    let mut found = Set::empty(&own.domain.get_space()?)?;
    for (_, read) in own.accesses.iter().enumerate().filter(|&(at, _)| !is_accumulator(own, at)) {
        for &writer in tiling.instances.keys() {
            let accesses = scop.statements[writer].accesses.iter();
            for write in accesses.filter(|write| write.is_write() && write.array == read.array) {
                let written = tile_of(writer)?.reverse()?.apply_range(&write.relation)?;
                let in_own_tile = tile_of(statement)?.apply_range(&written)?;
                found = found.union(&in_own_tile.intersect(&read.relation)?.domain()?)?;
            }
        }
    }
    Ok(found)
}
