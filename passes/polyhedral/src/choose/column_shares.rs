//! Threads for a nest that adds rows into one vector, as a vector times a matrix does.
//!
//! ```text
//! for k: for j: y[j] += x[k] * a[k, j]
//!     =>    for each thread's share of the columns: for k: for j in the share: ...
//! ```
//!
//! Only the inner loop is parallel, and threads that shared it would meet after every row.

use super::machine::ceiling;
use super::nest::{Loop, Nest, Part};
use super::plan::Planner;
use crate::apply::accesses::accesses_to;
use polyhex_isl::Result;

/// Of each row, a thread reads at least so many cache lines.
const FEWEST_LINES: i64 = 4;

impl Planner<'_, '_> {
    /// `column` is to be the innermost loop, inside `rows`. Whether the whole nest has been planned.
    pub fn share_columns(
        &mut self,
        nest: &Nest,
        rows: &[Loop],
        column: &Loop,
        earlier: &[usize],
    ) -> Result<bool> {
        let Some(share) = self.column_share(nest, rows, column) else { return Ok(false) };
        self.attempt_apart(nest, earlier, |this| {
            let level = column.level.tile(share)?;
            if !this.takes_threads(nest, &level, this.machine.threads)? {
                return Ok(false);
            }
            let columns = this.make_outermost(nest, column)?;
            let shares = this.strip_mine(&columns, share)?;
            this.share_among_threads(&shares)?;
            let inside = Nest { threaded: true, parent: Some(shares), ..nest.within(&level)? };
            this.plan(&inside).map(|()| true)
        })
    }

    /// The columns for each thread, if their number is known and no loop of `rows` can take threads.
    fn column_share(&self, nest: &Nest, rows: &[Loop], column: &Loop) -> Option<i64> {
        let part = self.heaviest(nest).filter(|_| !self.order_only && self.wants_threads(nest))?;
        let (profile, iterator) = (self.profile(part), column.axis[&part.statement]);
        let columns = profile.extents[iterator];
        let result = profile.write().filter(|_| profile.bounds[iterator] == Some(columns))?;
        // No two threads then write one line of an aligned result.
        let line = self.machine.line(result.element_bytes);
        let lines = ceiling(ceiling(columns, line), self.machine.threads).max(FEWEST_LINES);
        let is_summed =
            |row: &Loop| self.trips(&row.axis) == 1 || !result.varies(row.axis[&part.statement]);
        let has_two_shares = 2 * columns > 3 * lines * line;
        let is_suited = has_two_shares && part.outer.is_empty() && rows.iter().all(is_summed);
        (is_suited && !self.shares_matrix(nest, part)).then_some(lines * line)
    }

    /// Whether another nest uses a matrix that `part` reads once. Fusing the two saves a pass
    /// over it, which is worth as much as a second thread.
    fn shares_matrix(&self, nest: &Nest, part: &Part) -> bool {
        let matrices = self.profile(part).accesses.iter().filter(|it| !it.has_reuse(&part.open));
        let mut uses = matrices.flat_map(|it| accesses_to(self.scop, it.array));
        uses.any(|(statement, ..)| nest.part(statement).is_none())
    }
}
