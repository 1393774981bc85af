//! Sizes of register tiles and cache blocks, from the target's description.

use crate::apply::tile_parts::panel_lanes;
use itertools::Itertools;
use polyhex_target::{Cost, Options, Target};

const MAX_BLOCK_BYTES: i64 = 1 << 20;
/// The number of threads to plan for when that is left to the run time.
const LIKELY_CORES: i64 = 8;

/// The target, and what the options make of it.
pub struct Machine {
    pub target: Target,
    pub threads: i64,
    pub threads_are_known: bool,
    /// A product needs no register of its own before it is added.
    pub fuses_products: bool,
}

/// What one step of a contraction needs, per vector of one row.
pub struct KernelNeeds {
    pub element_bytes: i64,
    /// Vectors that all rows share.
    pub shared_vectors: i64,
    /// Scalars that all vectors of a row share.
    pub row_scalars: i64,
    /// Scalars that the whole tile shares.
    pub constants: i64,
    /// Vectors that nothing shares.
    pub own_vectors: i64,
    pub rows: i64,
    pub columns: i64,
}

/// Accumulators that stay in registers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RegisterTile {
    pub rows: i64,
    /// A whole number of registers.
    pub columns: i64,
}

impl Machine {
    pub fn new(options: &Options) -> Self {
        let target = &options.target;
        Self {
            target: target.clone(),
            threads: if options.threads == 0 { LIKELY_CORES } else { options.threads.into() },
            threads_are_known: options.threads != 0,
            fuses_products: options.fast_math && target.has_fma,
        }
    }

    /// The size of the first, second or third cache.
    pub fn cache_bytes(&self, level: usize) -> i64 {
        self.target.caches.bytes[level - 1] as i64
    }

    /// How many elements fill a cache line.
    pub fn line(&self, element_bytes: i64) -> i64 {
        (self.target.caches.line_bytes as i64 / element_bytes).max(1)
    }

    pub fn lanes(&self, element_bytes: i64) -> i64 {
        (self.target.vector_bytes as i64 / element_bytes).max(1)
    }

    /// The tiles that do not spill, by the cycles in which they cover the whole result.
    pub fn register_tiles(&self, needs: &KernelNeeds) -> Vec<RegisterTile> {
        let lanes = self.lanes(needs.element_bytes);
        let scratch = i64::from(!self.fuses_products) + i64::from(needs.row_scalars > 1);
        let fits = |&(rows, vectors): &(i64, i64)| {
            let operands = vectors * needs.shared_vectors
                + needs.row_scalars
                + needs.constants
                + needs.own_vectors;
            rows * vectors + operands + scratch <= self.target.vector_registers as i64
        };
        let port = Cost::cycles(1.0 / f64::from(self.target.multiply_ports));
        // The loads and the branch count a little even where arithmetic hides them.
        let step = |rows: i64, vectors: i64| {
            let products = (needs.shared_vectors + needs.own_vectors).max(1);
            let arithmetic = port * (rows * vectors * products) as f64;
            let loads = vectors * (needs.shared_vectors + rows * needs.own_vectors)
                + rows * needs.row_scalars
                + needs.constants;
            let loads = port * loads as f64;
            arithmetic.max(loads).max(self.target.costs.float_latency) + loads * 0.25 + port
        };
        // Rows that fill no tile run one at a time, and so cost a step each.
        let cost = |&(rows, vectors): &(i64, i64)| {
            let width = vectors * lanes;
            let panels = ceiling(needs.columns, width);
            // One wide panel is faster than two narrower ones, which each load the rows' scalars.
            let rest = if panels > 2 { needs.columns - (panels - 1) * width } else { width };
            let last = ceiling(panel_lanes(rest, width), lanes);
            let strip = step(rows, vectors) * (panels - 1) as f64 + step(rows, last);
            let single_row = step(1, vectors) * panels as f64;
            strip * (needs.rows / rows) as f64 + single_row * (needs.rows % rows) as f64
        };
        // More than eight rows run out of address registers, and LLVM breaks up an accumulator of
        // three registers.
        let shapes =
            [1, 2, 4].into_iter().flat_map(|vectors| (2..=8).map(move |rows| (rows, vectors)));
        let ranked = shapes.filter(fits).sorted_by_cached_key(cost);
        ranked.map(|(rows, vectors)| RegisterTile { rows, columns: vectors * lanes }).collect()
    }

    /// How many steps of a sum run between loading and storing the accumulators: as many as keep
    /// the operands of one register tile in the first cache.
    pub fn steps_per_block(&self, step_bytes: i64) -> i64 {
        (self.cache_bytes(1) / step_bytes.max(1)).clamp(64, 384)
    }

    /// The bytes of shared vectors in a block. Wide blocks read the other operand fewer times, so
    /// they spill into the third cache where that can feed the tile.
    pub fn block_bytes(&self, tile: RegisterTile) -> i64 {
        let loaded_per_cycle = self.target.vector_bytes * self.target.multiply_ports as usize;
        let can_feed =
            loaded_per_cycle <= self.target.caches.third_bytes_per_cycle * tile.rows as usize;
        let share = if can_feed { self.cache_bytes(3) / 16 } else { 0 };
        share.min(MAX_BLOCK_BYTES).max(self.cache_bytes(2) / 2)
    }

    /// No thread waits long for the others if they share so many equal iterations.
    pub fn divides_evenly(&self, trips: i64) -> bool {
        trips >= 4 * self.threads || (trips >= self.threads && trips % self.threads == 0)
    }
}

impl RegisterTile {
    /// About `wanted`, and if possible a whole number of tiles each way: isl then has far fewer
    /// cases to tell apart where blocks meet a diagonal.
    pub fn square_side(self, wanted: i64) -> i64 {
        let is_whole = |side: &i64| side % self.rows == 0 && side % self.columns == 0;
        (1..=wanted).rfind(is_whole).unwrap_or(wanted)
    }
}

pub fn ceiling(dividend: i64, divisor: i64) -> i64 {
    (dividend - 1) / divisor + 1
}

/// The size of equal blocks, no larger than `most`, that cover `extent`.
pub fn even_blocks(extent: i64, most: i64) -> i64 {
    ceiling(extent, ceiling(extent, most.max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product_tile(target: &str, rows: i64, columns: i64) -> (i64, i64) {
        let machine = Machine::new(&Options::new(Target::new(target, 128).unwrap()));
        let (shared_vectors, row_scalars, constants, own_vectors) = (1, 1, 0, 0);
        let needs = KernelNeeds {
            element_bytes: 8,
            shared_vectors,
            row_scalars,
            constants,
            own_vectors,
            rows,
            columns,
        };
        let tile = machine.register_tiles(&needs)[0];
        (tile.rows, tile.columns)
    }

    #[test]
    fn tiles_follow_the_registers() {
        assert_eq!(product_tile("x86-64-v2", 1200, 1200), (6, 4));
        assert_eq!(product_tile("x86-64-v3", 1200, 1200), (6, 8));
        assert_eq!(product_tile("x86-64-v4", 1200, 960), (6, 32));
        assert_eq!(product_tile("aarch64", 1200, 1200), (6, 8));
    }

    #[test]
    fn tiles_divide_small_results() {
        assert_eq!(product_tile("x86-64-v3", 10, 8), (5, 8));
        assert_eq!(product_tile("x86-64-v3", 64, 4), (8, 4));
    }
}
