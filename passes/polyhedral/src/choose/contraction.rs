//! Recognises contractions from their reuse: each result is updated many times, and neighbouring
//! results share operands. The element type and the operators do not matter.

use super::machine::KernelNeeds;
use super::nest::{Loop, Nest, Part};
use super::plan::Planner;
use super::profile::Pattern;
use crate::apply::operands::{Operand, operands};
use polyhex_isl::Result;

/// Packing an operand costs about as much as using it for a few rows, so this many hide the cost.
pub const ROWS_PER_PACKING: i64 = 48;

/// The deepest statements of a nest. They agree on the role of each loop.
pub struct Contraction {
    pub kernels: Vec<Kernel>,
}

/// The roles of one statement's open iterators.
pub struct Kernel {
    pub statement: usize,
    /// The result is contiguous along it, so it runs in the lanes.
    pub column: usize,
    /// It is unrolled, and its iterations share the vectors that they load.
    pub row: usize,
    /// They update the same result, and keep their order.
    pub reductions: Vec<usize>,
    /// Further iterators along which the shared vectors stay the same.
    pub more_rows: Vec<usize>,
    /// The rest: each iteration is a contraction of its own.
    pub batch: Vec<usize>,
    pub operands: Vec<Operand>,
}

impl Contraction {
    pub fn find(planner: &Planner, nest: &Nest) -> Option<Self> {
        let deepest = nest.parts.iter().filter(|part| part.open.len() == nest.depth());
        let kernels: Vec<_> =
            deepest.map(|part| Kernel::find(planner, part)).collect::<Option<_>>()?;
        let shape = |kernel: &Kernel| (kernel.reductions.len(), kernel.more_rows.len());
        let agree = kernels.iter().all(|kernel| shape(kernel) == shape(&kernels[0]));
        (agree && !kernels.is_empty()).then_some(Self { kernels })
    }
}

impl Kernel {
    pub fn find(planner: &Planner, part: &Part) -> Option<Self> {
        let profile = planner.profile(part);
        let result = profile.write()?;
        if part.open.len() < 3 || !profile.accesses.iter().all(|access| access.regular) {
            return None;
        }
        let (parallel, reductions): (Vec<usize>, Vec<usize>) =
            part.open.iter().partition(|&&iterator| result.varies(iterator));
        let extent = |iterator: usize| profile.extents[iterator];
        let steps = reductions.iter().map(|&own| extent(own)).fold(1, i64::saturating_mul);
        let lanes = planner.machine.lanes(planner.scop.arrays[result.array].lane_bytes());
        let is_contiguous = |&&iterator: &&usize| result.strides[iterator] == 1;
        let column = *parallel.iter().find(is_contiguous)?;
        if steps < 4 || extent(column) < lanes || result.has_reuse(&parallel) {
            return None;
        }

        let steps_through = |access: &&Pattern| reductions.iter().any(|&own| access.varies(own));
        let vectors = || profile.accesses.iter().filter(steps_through).filter(|a| a.varies(column));
        let merit = |&&row: &&usize| {
            let shared = vectors().filter(|access| !access.varies(row)).count();
            (extent(row) >= 4, shared, extent(row).min(ROWS_PER_PACKING))
        };
        let row = *parallel.iter().filter(|&&i| i != column && extent(i) > 1).max_by_key(merit)?;
        // A vector that only one row uses must come cheaply from the cache.
        let is_cheap =
            |access: &Pattern| access.strides[column] <= 2 && access.has_reuse(&part.open);
        if vectors().next().is_none()
            || !vectors().all(|access| !access.varies(row) || is_cheap(access))
        {
            return None;
        }

        if planner.sums_a_window(part) && vectors().any(|access| access.varies(row)) {
            return None;
        }

        let operands = operands(&planner.scop.statements[part.statement], row, column)?;
        let moves_shared = |iterator: usize| {
            operands
                .iter()
                .any(|operand| operand.is_shared_vector(row, column) && operand.varies(iterator))
        };
        let others = parallel.iter().filter(|&&iterator| iterator != row && iterator != column);
        let has_shared = moves_shared(column);
        let (batch, more_rows) =
            others.partition(|&&iterator| !has_shared || moves_shared(iterator));
        Some(Self {
            statement: part.statement,
            column,
            row,
            reductions,
            more_rows,
            batch,
            operands,
        })
    }

    /// The iterators from the batch to the reduction dimensions.
    pub fn roles(&self) -> Vec<usize> {
        [&self.batch[..], &self.more_rows, &[self.row, self.column], &self.reductions].concat()
    }

    pub fn needs(&self, planner: &Planner) -> KernelNeeds {
        let profile = &planner.profiles[self.statement];
        let count = |row: bool, column: bool| {
            let matches =
                |o: &&Operand| (o.varies(self.row), o.varies(self.column)) == (row, column);
            self.operands.iter().filter(matches).count() as i64
        };
        KernelNeeds {
            element_bytes: profile
                .write()
                .map_or(8, |result| planner.scop.arrays[result.array].lane_bytes()),
            shared_vectors: count(false, true),
            row_scalars: count(true, false),
            constants: count(false, false),
            own_vectors: count(true, true),
            rows: profile.extents[self.row],
            columns: profile.extents[self.column],
        }
    }
}

impl Planner<'_, '_> {
    /// An outer loop that the register tiles do not need, and that neighbours can therefore share.
    pub fn spare_loop(&self, nest: &Nest, contraction: &Contraction) -> Result<Option<Loop>> {
        for candidate in self.shared_loops(nest) {
            let is_spare = |kernel: &Kernel| {
                let iterator = candidate.axis[&kernel.statement];
                let rows = self.profiles[kernel.statement].extents[kernel.row];
                kernel.batch.contains(&iterator)
                    || (kernel.more_rows.contains(&iterator) && rows >= 2 * ROWS_PER_PACKING)
            };
            if contraction.kernels.iter().all(is_spare) && nest.permits(&candidate.level)? {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }
}
