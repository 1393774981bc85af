//! Cuts the loops of a contraction into blocks for the caches, and into shares for threads.

use super::band::{PermutableBand, permutable_band};
use super::contraction::{Contraction, Kernel};
use super::machine::{RegisterTile, ceiling, even_blocks};
use super::nest::Nest;
use super::plan::Planner;
use crate::apply::hyperplane::{Hyperplane, counted_iterator, iterator, range};
use polyhex_isl::Result;
use std::collections::BTreeMap;

/// The least side of a wavefront's blocks. Each packs its operands for itself.
const LEAST_WAVEFRONT_SIDE: i64 = 96;
/// Fixed shares must keep the threads busy for this part of the time.
const LEAST_BALANCE: f64 = 0.9;

/// The loops of a contraction, for all statements of its nest, and how they are cut.
pub struct Blocking {
    /// By iterator of the first kernel.
    pub levels: BTreeMap<usize, Hyperplane>,
    /// In the order in which they run within one iteration.
    pub statements: Vec<usize>,
    /// The reduction that is cut into blocks. Those before it run outside the tile, the rest inside.
    pub cut: usize,
    pub steps: i64,
    pub panels: i64,
    pub tile: RegisterTile,
    sharing: Sharing,
}

/// What a thread takes at a time.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// An iteration of the outermost loop that is parallel, if there are threads at all.
    Outermost,
    /// A block of columns.
    Columns,
    /// So many iterations of the first loop over rows, with all their blocks.
    Rows(i64),
    /// A strip of a block. That evens out triangles and unknown sizes, but threads meet often.
    Strips,
    /// A block of so many rows, from one anti-diagonal. Only those are parallel in a factorization.
    Wavefront(i64),
}

/// A loop outside the register tile.
pub struct OuterLoop {
    pub iterator: usize,
    /// `None` if it is the loop over the iterator itself.
    pub tile_size: Option<i64>,
    /// Threads share the first loop that is parallel and has iterations enough.
    pub trips: i64,
}

impl Planner<'_, '_> {
    pub fn blocking(&self, nest: &Nest, contraction: &Contraction) -> Result<Option<Blocking>> {
        let first = &contraction.kernels[0];
        let needs = first.needs(self);
        let tiles = self.machine.register_tiles(&needs);
        let Some(tile) = self.ask("register tile", nest).among(tiles) else { return Ok(None) };
        let Some(PermutableBand { levels, statements }) = levels_by_role(nest, contraction)? else {
            return Ok(None);
        };
        let levels = first.roles().into_iter().zip(levels).collect();

        let profile = &self.profiles[first.statement];
        let vector_bytes = needs.shared_vectors * tile.columns * needs.element_bytes;
        let most = self
            .machine
            .steps_per_block(vector_bytes + needs.row_scalars * tile.rows * needs.element_bytes);
        let most = self.ask("terms in a block", nest).size(most, 1);
        let (mut cut, mut inner_steps) = (first.reductions.len() - 1, 1);
        while cut > 0
            && let Some(bound) = profile.bounds[first.reductions[cut]]
            && bound.saturating_mul(inner_steps) <= most
        {
            (cut, inner_steps) = (cut - 1, inner_steps * bound.max(1));
        }
        let steps = even_blocks(profile.extents[first.reductions[cut]], most / inner_steps);
        let most = self.machine.block_bytes(tile) / (vector_bytes * steps * inner_steps).max(1);
        let most = self.ask("columns in a block", nest).size(most, 1);
        let panels = even_blocks(ceiling(needs.columns, tile.columns), most);
        let sharing = Sharing::Outermost;
        let mut blocking = Blocking { levels, statements, cut, steps, panels, tile, sharing };
        if self.wants_threads(nest) && !self.shares_batch(nest, first, &blocking)? {
            self.share(nest, contraction, &mut blocking)?;
        }
        Ok(Some(blocking))
    }

    fn shares_batch(&self, nest: &Nest, kernel: &Kernel, blocking: &Blocking) -> Result<bool> {
        let extents = &self.profiles[kernel.statement].extents;
        for iterator in &kernel.batch {
            if self.machine.divides_evenly(extents[*iterator])
                && nest.is_parallel(&blocking.levels[iterator])?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Prefers shares with which threads meet only once.
    fn share(&self, nest: &Nest, contraction: &Contraction, blocking: &mut Blocking) -> Result<()> {
        let (kernel, threads) = (&contraction.kernels[0], self.machine.threads);
        let (tile, extents) = (blocking.tile, &self.profiles[kernel.statement].extents);
        let is_even = self.machine.threads_are_known && self.is_rectangular(nest, kernel)?;
        let balance = |extent: i64, share: i64| {
            extent as f64 / (ceiling(ceiling(extent, share), threads) * threads * share) as f64
        };

        let all_panels = ceiling(extents[kernel.column], tile.columns);
        let blocks = ceiling(ceiling(all_panels, blocking.panels), threads) * threads;
        let panels = ceiling(all_panels, blocks);
        let [row, column, first_row] =
            [kernel.row, kernel.column, first_row(kernel)].map(|own| blocking.levels[&own].clone());
        let by_columns = nest.is_parallel(&column)?;
        let (rows, unit) = match kernel.more_rows.first() {
            Some(&outer) => (extents[outer], 1),
            None => (extents[kernel.row], tile.rows),
        };
        let row_share = ceiling(ceiling(rows, unit), threads) * unit;
        let strips = kernel.more_rows.iter().map(|&outer| extents[outer]);
        let strips = strips.fold(extents[kernel.row] / tile.rows, i64::saturating_mul);

        if is_even
            && by_columns
            && balance(extents[kernel.column], panels * tile.columns) >= LEAST_BALANCE
        {
            (blocking.sharing, blocking.panels) = (Sharing::Columns, panels);
        } else if is_even
            && balance(rows, row_share) >= LEAST_BALANCE
            && nest.is_parallel(&first_row)?
        {
            blocking.sharing = Sharing::Rows(row_share);
        } else if strips >= 8 * threads && nest.is_parallel(&row)? {
            blocking.sharing = Sharing::Strips;
        } else if by_columns {
            blocking.panels = panels;
        } else if kernel.more_rows.is_empty()
            && kernel.reductions.len() == 1
            && rows.min(extents[kernel.column]) >= 4 * LEAST_WAVEFRONT_SIDE
            && nest.permits(&row)?
            && nest.permits(&column)?
        {
            let wanted = (rows / (6 * threads)).min(blocking.steps).max(LEAST_WAVEFRONT_SIDE);
            let side = tile.square_side(wanted);
            blocking.sharing = Sharing::Wavefront(ceiling(side, tile.rows) * tile.rows);
            (blocking.steps, blocking.panels) = (side, ceiling(side, tile.columns));
        }
        Ok(())
    }

    /// Equal ranges of rows or columns are equal work, of a size that is known.
    fn is_rectangular(&self, nest: &Nest, kernel: &Kernel) -> Result<bool> {
        let Some(part) = nest.part(kernel.statement) else { return Ok(false) };
        let profile = self.profile(part);
        let mut counted = kernel.more_rows.iter().chain([&kernel.row, &kernel.column]);
        let is_known =
            |&iterator: &usize| profile.bounds[iterator] == Some(profile.extents[iterator]);
        Ok(counted.all(is_known) && part.domain.is_box()?)
    }
}

impl Blocking {
    pub fn is_wavefront(&self) -> bool {
        matches!(self.sharing, Sharing::Wavefront(_))
    }

    /// The loops down to a block, and those from there down to a strip of rows.
    pub fn outer_loops(
        &self,
        kernel: &Kernel,
        extents: &[i64],
        threads: i64,
    ) -> [Vec<OuterLoop>; 2] {
        let whole =
            |&iterator: &usize| OuterLoop { iterator, tile_size: None, trips: extents[iterator] };
        let tiles = |iterator, size, trips| OuterLoop { iterator, tile_size: Some(size), trips };
        let width = self.panels * self.tile.columns;
        let columns = |trips| tiles(kernel.column, width, trips);

        let mut blocks: Vec<_> = kernel.batch.iter().map(whole).collect();
        blocks.extend(match self.sharing {
            Sharing::Outermost => vec![columns(ceiling(extents[kernel.column], width))],
            Sharing::Columns => vec![columns(threads)],
            Sharing::Rows(share) => vec![tiles(first_row(kernel), share, threads), columns(1)],
            Sharing::Strips => vec![columns(1)],
            Sharing::Wavefront(rows) => vec![tiles(kernel.row, rows, 1), columns(threads)],
        });
        blocks.extend(
            kernel.reductions[..self.cut].iter().map(|own| OuterLoop { trips: 1, ..whole(own) }),
        );
        blocks.push(tiles(kernel.reductions[self.cut], self.steps, 1));
        let mut strips: Vec<_> = kernel.more_rows.iter().map(whole).collect();
        strips.push(tiles(kernel.row, self.tile.rows, extents[kernel.row] / self.tile.rows));
        [blocks, strips]
    }
}

fn first_row(kernel: &Kernel) -> usize {
    kernel.more_rows.first().copied().unwrap_or(kernel.row)
}

/// The loops in the order of [`Kernel::roles`].
fn levels_by_role(nest: &Nest, contraction: &Contraction) -> Result<Option<PermutableBand>> {
    let roles = contraction.kernels[0].roles();
    if let [part] = &nest.parts[..] {
        // Tiles start where the loop does.
        let from_zero = |position| {
            let level = Hyperplane([(part.statement, iterator(&part.domain, position)?)].into());
            level.shifted(range(&part.domain, position)?.0.and_then(i64::checked_neg).unwrap_or(0))
        };
        let levels = roles.into_iter().map(from_zero).collect::<Result<_>>()?;
        return Ok(Some(PermutableBand { levels, statements: vec![part.statement] }));
    }
    // isl finds where the shallower statements fit among the iterations of the deep ones.
    let Some(band) = permutable_band(nest)? else { return Ok(None) };
    let level = |role: usize| {
        let agreed = |level: &&Hyperplane| {
            contraction.kernels.iter().all(|kernel| {
                level.of(kernel.statement).and_then(counted_iterator)
                    == Ok(Some(kernel.roles()[role]))
            })
        };
        band.levels.iter().find(agreed).cloned()
    };
    let levels: Option<Vec<_>> = (0..roles.len()).map(level).collect();
    Ok(levels.map(|levels| PermutableBand { levels, ..band }))
}
