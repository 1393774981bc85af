//! Time skewing: several sweeps pass over one tile of a stencil's arrays while it is in the cache.

use super::band::permutable_band;
use super::jam::ROWS_SHARING_LOADS;
use super::machine::{ceiling, even_blocks};
use super::nest::{Nest, Part};
use super::plan::Planner;
use crate::apply::hyperplane::Hyperplane;
use itertools::Itertools;
use polyhex_isl::{Aff, Dim, Result, Val};

/// Rows stay long, so that their first and last vectors matter little.
const ROW_BYTES: i64 = 4096;
const MAX_SWEEPS: i64 = 32;

impl Planner<'_, '_> {
    /// The nest must pass [`Planner::is_repeated_stencil`].
    pub fn tile_time(&mut self, nest: &Nest) -> Result<bool> {
        let (Some(main), bytes) = (self.heaviest(nest), self.footprint(nest)) else {
            return Ok(false);
        };
        let (time, space) = (main.open[0], &main.open[1..]);
        let profile = self.profile(main);
        let Some(write) = profile.write() else { return Ok(false) };
        let Some(&row) = space.iter().find(|&&iterator| write.strides[iterator] == 1) else {
            return Ok(false);
        };
        let Some(band) = permutable_band(nest)? else { return Ok(false) };
        if band.levels.len() != main.open.len() {
            return Ok(false);
        }

        // One sweep over a tile fills half of the second cache, or of the first for a single row.
        let point_bytes = (bytes / (self.work(main) / profile.extents[time]).max(1)).max(1);
        let row_points = match space.len() {
            1 => (self.machine.cache_bytes(1) / 2 / point_bytes).max(64),
            _ => even_blocks(profile.extents[row], ROW_BYTES / write.element_bytes),
        };
        let line = self.machine.line(write.element_bytes);
        let row_points = ceiling(row_points, line) * line;
        let row_points = self.ask("columns in a tile", nest).size(row_points, line);
        let rows = (self.machine.cache_bytes(2) / 2 / point_bytes / row_points).max(1) as f64;
        let side = (rows.powf(1.0 / (space.len() - 1).max(1) as f64) as i64).max(1);
        let side = (side / ROWS_SHARING_LOADS).max(1) * ROWS_SHARING_LOADS;
        let side = self.ask("rows in a tile", nest).size(side, ROWS_SHARING_LOADS);
        let threaded = self.wants_threads(nest);
        let sweeps = match threaded {
            true => (profile.extents[time] / (4 * self.machine.threads)).clamp(4, MAX_SWEEPS),
            false => MAX_SWEEPS,
        };
        let sweeps = self.ask("sweeps in a tile", nest).size(sweeps, 1);

        let (mut over_time, mut over_rows, mut along_row) = (Vec::new(), Vec::new(), Vec::new());
        let mut inside = Nest { tiled: true, ..nest.clone() };
        for level in &band.levels {
            let involves = |iterator| level.of(main.statement)?.involves_dims(Dim::In, iterator, 1);
            let moves =
                space.iter().map(|&iterator| involves(iterator)).collect::<Result<Vec<_>>>()?;
            match moves.iter().rposition(|&moves| moves) {
                None => over_time.push((time, sweeps, level.clone())),
                Some(last) if !involves(row)? => {
                    over_rows.push((space[last], side, level.clone()));
                    count_like(&mut inside, level)?;
                }
                Some(_) if row_points < profile.extents[row] => {
                    let lanes = self.machine.lanes(write.element_bytes);
                    let aligned = skewed_by_whole_vectors(nest, level, lanes)?;
                    let level = if nest.permits(&aligned)? { aligned } else { level.clone() };
                    along_row.push((row, row_points, level));
                }
                Some(_) => {}
            }
        }
        let tiles = [&over_time[..], &over_rows, &along_row].concat();
        if over_time.is_empty() || tiles.len() < 2 {
            return Ok(false);
        }

        let mut names = self.tile_along(nest, main.statement, &tiles)?;
        if threaded {
            // Tiles on one anti-diagonal do not depend on each other.
            self.run(format!("skew {} {}=1", names[1], names[0]))?;
            names.swap(0, 1);
            self.interchange(&[&names[0], &names[1]])?;
            self.run(format!("parallel {}", names[1]))?;
            self.remark(nest, "runs on several threads, as a wavefront of tiles");
        }
        self.run(format!("option {} atomic", names.join(" ")))?;
        self.remark(
            nest,
            format!("skewed in time: {sweeps} sweeps per tile, rows of {row_points}"),
        );
        // The tile's bounds would make each dependence test costly, and they remove few dependences.
        self.plan(&Nest { parent: names.pop(), ..inside }).map(|()| true)
    }

    /// Each of `tiles` has an iterator of `statement` to be named after, a size, and the values to
    /// tile. Returns the new loops.
    fn tile_along(
        &mut self,
        nest: &Nest,
        statement: usize,
        tiles: &[(usize, i64, Hyperplane)],
    ) -> Result<Vec<String>> {
        let points: Vec<_> =
            tiles.iter().map(|tile| self.loop_over(nest, statement, tile.0)).try_collect()?;
        let sizes =
            points.iter().zip(tiles).map(|(name, (_, size, _))| format!("{name}={size}")).join(" ");
        let values =
            self.values(&nest.statements(), &tiles.iter().map(|tile| &tile.2).collect_vec())?;
        self.run(format!("tile {sizes} {values}"))?;
        let editor = &self.draft.editor;
        let outer = editor.enclosing(&editor.find(&points[0])?);
        Ok(outer.iter().tail(tiles.len()).map(|path| editor.member(path).name.clone()).collect())
    }

    /// The outermost loop repeats sweeps over more data than the second cache holds, each of which
    /// could run in vectors.
    pub fn is_repeated_stencil(&self, nest: &Nest) -> Result<bool> {
        if self.footprint(nest) <= self.machine.cache_bytes(2) {
            return Ok(false);
        }
        let shared = self.shared_loops(nest);
        let Some(time) = shared.first().filter(|time| self.trips(&time.axis) > 2) else {
            return Ok(false);
        };
        let sweeps = nest.parts.iter().all(|part| {
            let (own, accesses) = (time.axis[&part.statement], &self.profile(part).accesses);
            let space = &part.open[1..];
            let stays = accesses.iter().all(|access| {
                let is_small = !space.iter().any(|&iterator| access.varies(iterator));
                let is_private = self.scop.arrays[access.array].temporary;
                access.regular && (!access.varies(own) || is_small || is_private)
            });
            part.open[0] == own && stays
        });
        if !sweeps || nest.depth() < 2 || nest.is_parallel(&time.level)? {
            return Ok(false);
        }
        let step = nest.within(&time.level)?;
        Ok(step.edges.iter().all(|edge| edge.from < edge.to))
    }
}

/// The one iterator besides time that `value` counts, in steps of one.
fn counted_iterator(part: &Part, value: &Aff) -> Result<Option<usize>> {
    let mut counted = Vec::new();
    for &iterator in &part.open[1..] {
        let factor = value.get_coefficient_val(Dim::In, iterator)?;
        if !factor.is_zero()? {
            counted.push(factor.is_one()?.then_some(iterator));
        }
    }
    Ok(if let [only] = counted[..] { only } else { None })
}

/// Makes loops count as `level` does, so that strips of rows start where tiles do.
fn count_like(nest: &mut Nest, level: &Hyperplane) -> Result<()> {
    for part in &mut nest.parts {
        let value = level.of(part.statement)?;
        if let Some(iterator) = counted_iterator(part, value)? {
            part.loop_values[iterator] = value.clone();
        }
    }
    Ok(())
}

/// `level` with `lanes` times its skew, so that every sweep starts its rows at the same alignment.
fn skewed_by_whole_vectors(nest: &Nest, level: &Hyperplane, lanes: i64) -> Result<Hyperplane> {
    let mut skewed = level.clone();
    for part in &nest.parts {
        let value = level.of(part.statement)?;
        if let Some(iterator) = counted_iterator(part, value)? {
            let own = &part.loop_values[iterator];
            let skew = value.sub(own)?.scale_val(&Val::int_from_si(&nest.ctx, lanes)?)?;
            skewed.0.insert(part.statement, own.add(&skew)?);
        }
    }
    Ok(skewed)
}
