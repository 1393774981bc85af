//! Which sums get a [tile of registers](super::sum_tiles), and of what shape.

use super::machine::{Machine, ceiling};
use super::oracle::{Choice, Oracle};
use super::profile::{Pattern, Profile};
use crate::apply::factors::{COLUMN, Products, WORD_BITS};
use crate::model::Scop;
use itertools::{Itertools, iproduct};
use polyhex_target::{Cost, DotProducts};

/// A core prefetches so many rows at once, however far apart they lie.
const MOST_STREAMS: i64 = 49;
/// Strides up to this many elements are shuffles of contiguous loads.
const DENSE_STRIDE: i64 = 4;
const FEWEST_COLUMNS: i64 = 4;
const MOST_VECTORS: i64 = 4;
const MOST_ROWS: i64 = 14;
/// A short sum is unrolled, and more rows of it would only spill, unless they share whole vectors.
const MOST_FILTER_ROWS: i64 = 4;
/// Rows at distances that are not constants each take an address register.
const MOST_ADDRESSED_ROWS: i64 = 8;
/// So many rows repay the copy of a factor of integer products.
const FEWEST_ROWS_TO_PACK: i64 = 4;
/// So many steps are unrolled, and the scalars that all tiles share are loaded once.
const UNROLLED_STEPS: i64 = 16;
/// What another copy of the tile's code, for rows or columns that are left over, has to save.
const REMAINDER_MARGIN: f64 = 1.01;
/// A multiple of the sides of all tiles for sizes that are not known.
const EVEN_EXTENT: i64 = 840 * 32;
/// The time that a vector takes to come from the second cache.
const FROM_SECOND_CACHE: Cost = Cost::cycles(2.0);

#[derive(Clone)]
pub struct SumTile {
    /// The iterator in the lanes.
    pub column: usize,
    pub lanes: i64,
    /// Up to two iterators, outermost first, each with the number of its iterations that run together.
    pub rows: Vec<(usize, i64)>,
    /// The iterators that choose among vectors too many for the cache. They go outermost.
    pub panels: Vec<usize>,
    pub summed: Vec<usize>,
    /// A factor is to be packed for dot-product instructions.
    pub packs: bool,
    /// A subscript is clamped, or otherwise not linear.
    pub has_borders: bool,
}

/// A statement that updates its results, and a choice of the column.
struct Candidate<'a> {
    machine: &'a Machine,
    profile: &'a Profile,
    results: Vec<&'a Pattern>,
    /// Those that differ only by a constant count as one.
    operands: Vec<&'a Pattern>,
    parallel: Vec<usize>,
    summed: Vec<usize>,
    column: usize,
    /// Of a lane.
    bytes: i64,
    packs: bool,
}

impl SumTile {
    pub fn choose(
        scop: &Scop,
        machine: &Machine,
        oracle: &Oracle,
        profiles: &[Profile],
        statement: usize,
    ) -> Option<Self> {
        let (own, profile) = (&scop.statements[statement], &profiles[statement]);
        let (results, reads): (Vec<_>, Vec<_>) = profile.accesses.iter().partition(|it| it.writes);
        let first = *results.first()?;
        let counts = |&iterator: &usize| profile.extents[iterator] > 1;
        let (parallel, summed): (Vec<_>, Vec<_>) =
            (0..profile.extents.len()).filter(counts).partition(|&it| first.varies(it));
        let is_result = |read: &&Pattern| results.iter().any(|it| it.array == read.array);
        let (updated, operands): (Vec<&Pattern>, Vec<_>) = reads.into_iter().partition(is_result);
        let is_like_first = |it: &&Pattern| {
            it.regular
                && parallel.iter().all(|&i| it.varies(i))
                && !summed.iter().any(|&i| it.varies(i))
        };
        let updates_in_place = own.accesses.iter().filter(|it| it.is_write()).all(|write| {
            let mut same_array = own.accesses.iter().filter(|it| it.array == write.array);
            same_array.all(|it| it.relation.is_equal(&write.relation) == Ok(true))
        });
        let is_sum = !summed.is_empty()
            && updates_in_place
            && (1..=results.len()).contains(&updated.len())
            && results.iter().chain(&updated).all(is_like_first)
            && !first.has_reuse(&parallel)
            && own.domain.is_box() == Ok(true);
        // A sum that reads what an earlier iteration of its own loops has written is a recurrence.
        let is_input = |read: &&Pattern| {
            let in_same_sum =
                |other: &&Profile| summed.iter().any(|&i| other.loops.contains(&profile.loops[i]));
            !profiles
                .iter()
                .filter(in_same_sum)
                .flat_map(|it| &it.accesses)
                .any(|it| it.writes && it.array == read.array)
        };
        (is_sum && operands.iter().all(is_input)).then_some(())?;

        let bytes = results.iter().map(|it| scop.arrays[it.array].lane_bytes()).max()?;
        let mut distinct = Vec::new();
        operands
            .into_iter()
            .for_each(|it| distinct.extend((!distinct.contains(&it)).then_some(it)));
        let tile = |&column: &usize| {
            let has_dots = |products: &Products| match machine.target.dot_products {
                DotProducts { pairs: true, .. } => products.bits < WORD_BITS,
                dots => products.bits == 8 && dots.like_bytes,
            };
            let is_packed = |products: &Products| {
                let is_word =
                    |&load: &usize| profile.accesses[load].element_bytes * 8 == WORD_BITS.into();
                products.terms.len() as u32 * products.bits == WORD_BITS
                    && products.uses(COLUMN).loads.iter().exactly_one().is_ok_and(is_word)
            };
            let packs = Products::of(scop, statement, column, &summed)
                .is_some_and(|it| has_dots(&it) && !is_packed(&it));
            let (results, operands) = (results.clone(), distinct.clone());
            let (parallel, summed) = (parallel.clone(), summed.clone());
            let mut candidate = Candidate {
                machine,
                profile,
                results,
                operands,
                parallel,
                summed,
                column,
                bytes,
                packs,
            };
            candidate.packs &= candidate.repays_packing();
            let finishing = candidate.finishing_stride(scop, profiles)?;
            let is_suited = candidate.is_suited() && !candidate.is_minor(profiles);
            let is_suited = oracle.ask("sums in registers", statement, column).whether(is_suited);
            let choice = oracle.ask("tile of sums", statement, column);
            let (cost, tile) = is_suited.then(|| candidate.shape(choice))??;
            Some((finishing > DENSE_STRIDE, cost, tile))
        };
        let long = parallel.iter().rev().filter(|&&it| profile.extents[it] >= FEWEST_COLUMNS);
        long.filter_map(tile).min_by_key(|&(scatters, cost, _)| (scatters, cost)).map(|it| it.2)
    }
}

impl Candidate<'_> {
    fn count(&self, iterators: impl IntoIterator<Item = usize>) -> i64 {
        iterators.into_iter().map(|it| self.profile.extents[it]).fold(1, i64::saturating_mul)
    }

    fn steps(&self) -> i64 {
        self.count(self.summed.iter().copied())
    }

    fn is_summed(&self, operand: &Pattern) -> bool {
        self.summed.iter().any(|&iterator| operand.varies(iterator))
    }

    /// The operands of which each step loads new vectors.
    fn streams(&self) -> impl Iterator<Item = &Pattern> {
        self.operands.iter().copied().filter(|it| it.varies(self.column) && self.is_summed(it))
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        self.parallel.iter().copied().filter(|&it| it != self.column)
    }

    fn footprint(&self, operand: &Pattern) -> i64 {
        operand.footprint(&Vec::from_iter(0..self.profile.extents.len()), &self.profile.extents)
    }

    /// The stride along the column with which the results reach memory. `None` if each step would scatter.
    fn finishing_stride(&self, scop: &Scop, profiles: &[Profile]) -> Option<i64> {
        let is_real = |it: &&Pattern| !scop.arrays[it.array].temporary;
        let own =
            self.results.iter().copied().filter(is_real).map(|it| it.strides[self.column]).max();
        let uses_result =
            |other: &&Profile| other.accesses.iter().any(|it| it.array == self.results[0].array);
        let strides = profiles.iter().filter(uses_result).flat_map(|other| {
            let column = other.loops.iter().position(|&it| it == self.profile.loops[self.column]);
            let stores = other.accesses.iter().filter(is_real).filter(|it| it.writes);
            stores.filter_map(move |it| Some(it.strides[column?]))
        });
        let stride = strides.max().unwrap_or(0);
        let amortizes = !self.packs && self.steps() > MOST_STREAMS;
        (own.is_none_or(|own| own <= DENSE_STRIDE) && (stride <= DENSE_STRIDE || amortizes))
            .then_some(stride)
    }

    /// How many results use each element of `stream`.
    fn sharing(&self, stream: &Pattern) -> i64 {
        self.count(self.others().filter(|&it| !stream.varies(it)))
    }

    fn repays_packing(&self) -> bool {
        self.streams().all(|it| it.regular && self.sharing(it) >= FEWEST_ROWS_TO_PACK)
    }

    /// Whether the sum is short, and the lesser part of its column's work. A tile would take the
    /// registers of the rest.
    fn is_minor(&self, profiles: &[Profile]) -> bool {
        let in_column =
            profiles.iter().filter(|it| it.loops.contains(&self.profile.loops[self.column]));
        self.steps() <= UNROLLED_STEPS
            && in_column.map(Profile::work).fold(0, i64::saturating_add) / 2 > self.profile.work()
    }

    /// Whether the tile is fed fast enough without cache blocks and packing.
    fn is_suited(&self) -> bool {
        let (extents, lanes) = (&self.profile.extents, self.machine.lanes(self.bytes));

        // So few columns are better unrolled under a longer loop, unless they are those of a small matrix.
        let is_matrix = self.streams().next().is_some()
            && self.operands.iter().all(|it| self.others().any(|row| it.varies(row)));
        if extents[self.column] == FEWEST_COLUMNS && !is_matrix {
            return false;
        } else if self.packs {
            return true;
        }
        let [first_cache, second_cache] = [1, 2].map(|level| self.machine.cache_bytes(level));
        let is_cheap = |stream: &Pattern| {
            let span = |&it: &usize| (extents[it] - 1).saturating_mul(stream.strides[it]);
            let span = self.summed.iter().map(span).fold(1, i64::saturating_add);
            let is_panel = span <= self.steps().saturating_mul(MOST_VECTORS * lanes);
            let is_compact = span.saturating_mul(stream.element_bytes)
                <= if is_panel { second_cache * 3 / 4 } else { first_cache.max(second_cache / 8) };
            let stays_cached = self.sharing(stream) < FEWEST_ROWS_TO_PACK
                || self.footprint(stream) <= second_cache / 2;
            let is_narrow =
                extents[self.column] < lanes && self.sharing(stream) >= FEWEST_ROWS_TO_PACK;
            stream.strides[self.column] <= DENSE_STRIDE
                && (is_compact || is_narrow || self.steps() <= MOST_STREAMS && stays_cached)
        };
        self.streams().all(is_cheap)
    }

    fn shape(&self, choice: Choice) -> Option<(Cost, SumTile)> {
        let (extents, each) = (&self.profile.extents, self.machine.lanes(self.bytes));
        let is_panel = |&iterator: &usize| {
            let is_large = |it: &&Pattern| self.footprint(it) > self.machine.cache_bytes(2) / 2;
            let is_shared = |it: &&Pattern| self.others().any(|row| !it.varies(row));
            let mut large = self.streams().filter(is_large).filter(is_shared).peekable();
            large.peek().is_some() && large.all(|it| it.varies(iterator))
        };
        let (panels, others): (Vec<_>, Vec<_>) = self.others().partition(is_panel);
        let has_borders = self.operands.iter().any(|it| !it.regular && it.varies(self.column));
        let is_strided = !self.packs && self.streams().any(|it| it.strides[self.column] > 1);
        let others = if has_borders || is_strided || self.streams().next().is_none() {
            Vec::new()
        } else {
            others
        };
        let most = if self.steps() <= UNROLLED_STEPS { MOST_FILTER_ROWS } else { MOST_ROWS };
        let choices = |&row: &usize| (2..=extents[row].min(most)).map(move |copies| (row, copies));
        let rows = (0..=2).flat_map(|count| others.iter().combinations(count));
        let rows = rows
            .flat_map(|rows| rows.into_iter().map(choices).multi_cartesian_product())
            .collect_vec();
        let priced = |(rows, vectors): (&Vec<(usize, i64)>, i64)| {
            self.fits(rows, vectors).then(|| (self.cost(rows, vectors), rows.clone(), vectors))
        };
        let is_known = self.profile.bounds[self.column].is_some();
        let widths =
            (1..=MOST_VECTORS).filter(|&vectors| vectors != 3 || self.bytes == 4 && is_known);
        let widths = widths.filter(|&vectors| !is_strided || vectors <= 2);
        let ranked = iproduct!(&rows, widths).filter_map(priced).sorted_by_key(|it| it.0);
        let (cost, rows, vectors) = choice.among(ranked)?;
        let lanes = (vectors * each).min((extents[self.column] as u64).next_power_of_two() as i64);
        let Self { column, packs, .. } = *self;
        Some((
            cost,
            SumTile {
                column,
                lanes,
                rows,
                panels,
                summed: self.summed.clone(),
                packs,
                has_borders,
            },
        ))
    }

    /// How many different values of `operand` the rows use in a step. Rows of a filter share theirs
    /// with other steps.
    fn copies(&self, operand: &Pattern, rows: &[(usize, i64)]) -> f64 {
        let of_row = |&(row, copies): &(usize, i64)| {
            let subscript = operand.coefficients.iter().find(|subscript| subscript[row] != 0);
            let Some(subscript) = subscript else { return 1.0 };
            let taps = self.count(self.summed.iter().copied().filter(|&it| subscript[it] == 1));
            let taps = if self.steps() <= UNROLLED_STEPS { taps } else { 1 };
            (((copies - 1) * subscript[row].abs().min(taps) + taps) as f64) / taps as f64
        };
        rows.iter().map(of_row).product()
    }

    fn fits(&self, rows: &[(usize, i64)], vectors: i64) -> bool {
        let target = &self.machine.target;
        let copies = |it: &Pattern| {
            rows.iter().filter(|row| it.varies(row.0)).map(|row| row.1).product::<i64>()
        };
        let all: i64 = rows.iter().map(|row| row.1).product();
        let is_held =
            |it: &&&Pattern| it.varies(self.column) && (!self.is_summed(it) || copies(it) < all);
        let held: i64 = self.operands.iter().filter(is_held).map(|it| copies(it) * vectors).sum();
        // Without an instruction for bytes, each word is taken apart into its even and its odd ones.
        let has_bytes = self.operands.iter().any(|it| it.element_bytes == 1);
        let is_split =
            has_bytes && !target.dot_products.mixed_bytes && !target.dot_products.like_bytes;
        let working = match self.streams().next() {
            None => 3 * vectors,
            Some(_) if is_split => held + 4,
            Some(_) if self.steps() <= UNROLLED_STEPS => target.vector_registers as i64 / 4,
            Some(_) => 1 + i64::from(!self.machine.fuses_products),
        };
        let is_addressed = |&(row, _): &(usize, i64)| {
            self.profile.bounds[row].is_none() || self.profile.bounds.contains(&None)
        };
        // A row that shares no stream is only more columns, at addresses of their own.
        let is_column = |&(row, _): &(usize, i64)| self.streams().all(|it| it.varies(row));
        let is_widest = vectors == MOST_VECTORS
            || vectors * self.machine.lanes(self.bytes) >= self.profile.extents[self.column];
        all * vectors * self.results.len() as i64 + held + working <= target.vector_registers as i64
            && (self.steps() > UNROLLED_STEPS
                || all <= MOST_FILTER_ROWS
                || self.streams().any(|it| copies(it) == 1))
            && (is_widest || !rows.iter().any(is_column))
            && (all <= MOST_ADDRESSED_ROWS || !rows.iter().any(is_addressed))
    }

    /// Of one step for all results.
    fn cost(&self, rows: &[(usize, i64)], vectors: i64) -> Cost {
        let (extents, each) = (&self.profile.extents, self.machine.lanes(self.bytes));
        let pieces = |extent: i64, size: i64| {
            [(size, extent / size), (extent % size, 1)]
                .into_iter()
                .filter(|piece| piece.0 * piece.1 > 0)
        };
        // A guessed extent leaves nothing over.
        let extent = |iterator: usize| {
            self.profile.bounds[iterator].map_or(EVEN_EXTENT, |_| extents[iterator])
        };
        let of_rows = rows
            .iter()
            .map(|&(row, copies)| pieces(extent(row), copies).map(move |piece| (row, piece)));
        let tiles = iproduct!(
            of_rows.multi_cartesian_product(),
            pieces(ceiling(extent(self.column), each), vectors)
        );
        let costs = tiles.map(|(pieces, (vectors, columns))| {
            let rows = pieces.iter().map(|&(row, (copies, _))| (row, copies)).collect_vec();
            let count: f64 = pieces.iter().map(|&(_, (_, count))| count as f64).product();
            self.step(&rows, vectors) * (count * columns as f64)
        });
        let costs = costs.collect_vec();
        let outer: f64 = self
            .others()
            .filter(|&it| rows.iter().all(|row| row.0 != it))
            .map(|it| extent(it) as f64)
            .product();
        let margin = REMAINDER_MARGIN.powi(costs.len() as i32) * self.imbalance(vectors * each);
        costs.iter().copied().sum::<Cost>() * (outer * margin)
    }

    /// Threads take whole panels of a packed factor. This is how much longer the busiest then works.
    fn imbalance(&self, lanes: i64) -> f64 {
        let Machine { threads, threads_are_known, .. } = *self.machine;
        match self.profile.bounds[self.column].map(|columns| ceiling(columns, lanes)) {
            Some(panels @ 2..) if self.packs && threads_are_known => {
                (ceiling(panels, threads) * threads) as f64 / panels as f64
            }
            _ => 1.0,
        }
    }

    /// Of one step of one tile.
    fn step(&self, rows: &[(usize, i64)], vectors: i64) -> Cost {
        let target = &self.machine.target;
        let port = Cost::cycles(1.0 / f64::from(target.multiply_ports));
        let panel_bytes = self.steps().saturating_mul(vectors * target.vector_bytes as i64);
        let is_far =
            panel_bytes / if self.packs { 4 } else { 1 } > self.machine.cache_bytes(1) * 2 / 3;
        let load = |operand: &&Pattern| {
            let is_hoisted = self.steps() <= UNROLLED_STEPS
                && !self.parallel.iter().any(|&it| operand.varies(it));
            let each = match operand.varies(self.column) {
                _ if is_hoisted || !self.is_summed(operand) => Cost::ZERO,
                true if is_far => FROM_SECOND_CACHE * vectors as f64,
                true => port * (2 * vectors) as f64,
                false => port,
            };
            each * self.copies(operand, rows)
        };
        let loads: Cost = self.operands.iter().map(load).sum();
        let accumulators =
            rows.iter().map(|row| row.1).product::<i64>() * vectors * self.results.len() as i64;
        // The loads and the branch count a little even where arithmetic hides them.
        (port * accumulators as f64).max(loads).max(target.costs.float_latency)
            + loads * 0.25
            + port
    }
}
