//! Rolling buffers: once its producer and consumers share a loop, a local array needs only the few
//! rows that lie between them.

use super::hyperplane::{iterator, point, range, tuple};
use super::nest::Nest;
use super::plan::{Loop, Planner};
use crate::model::{Access, Scop};
use polyhex_isl::{Aff, Dim, Map, Result};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Rolling {
    pub array: usize,
    dimension: usize,
    /// A power of two, or one.
    rows: i64,
    /// By statement, the loops further out. Their iterations may run on several threads, and so
    /// must not meet in a row.
    outer: BTreeMap<usize, Vec<Aff>>,
    /// Each value of the statements' last iterator has a buffer of its own.
    pub per_chunk: bool,
}

impl Planner<'_, '_> {
    /// Nothing outside the scop sees the array.
    pub fn is_local(&self, array: usize) -> bool {
        self.scop.arrays[array].temporary || self.scop.is_private_buffer(array)
    }

    /// Rolls the local arrays that live only inside `outer`. Returns whether any keeps
    /// several rows.
    pub fn roll_buffers(&mut self, nest: &Nest, outer: &Loop) -> Result<bool> {
        let mut keeps_rows = false;
        for array in 0..self.scop.arrays.len() {
            let is_rolled = self.effects.rollings.iter().any(|rolling| rolling.array == array);
            if is_rolled || nest.tiled || !self.is_local(array) {
                continue;
            }
            if let Some(rolling) = self.window(nest, outer, array)? {
                let users =
                    users(self.scop, array).map(|(statement, _, _)| statement).collect::<Vec<_>>();
                self.remark(
                    &nest.only(&users[..1]),
                    format!("fused with its consumers, through a {}-row buffer", rolling.rows),
                );
                keeps_rows |= rolling.rows > 1;
                self.effects.rollings.push(rolling);
            }
        }
        Ok(keeps_rows)
    }

    /// If every access is to a row within a fixed distance of the loop's counter, rows that lie
    /// further apart than that are never in use together.
    fn window(&self, nest: &Nest, outer: &Loop, array: usize) -> Result<Option<Rolling>> {
        let mut all = Vec::new();
        for (statement, index, access) in users(self.scop, array) {
            let pattern = &self.profiles[statement].accesses[index];
            match nest.part(statement) {
                Some(part)
                    if pattern.regular
                        && self.scop.statements[statement].domain.is_subset(&part.domain)? =>
                {
                    all.push((part, pattern, access));
                }
                _ => return Ok(None),
            }
        }
        let Some((first, pattern, _)) = all.first() else { return Ok(None) };
        let profile = self.profile(first);
        let is_large = pattern.footprint(&first.open, &profile.extents) > self.machine.first_cache;
        let dimension = pattern.driven_by(outer.axis[&first.statement]).next();
        let Some(dimension) = dimension.filter(|_| is_large) else {
            return Ok(None);
        };

        let (mut lowest, mut highest) = (i64::MAX, i64::MIN);
        let mut outer_loops_of_element: Option<Map> = None;
        for (part, _, access) in &all {
            let offset = access
                .affine_subscripts()?
                .get_at(dimension)?
                .sub(outer.level.of(part.statement)?)?;
            let (Some(low), Some(high)) = range(&part.domain.apply(&Map::from_aff(&offset)?)?, 0)?
            else {
                return Ok(None);
            };
            (lowest, highest) = (lowest.min(low), highest.max(high));
            let outer_loops = Map::from_multi_aff(&tuple(&part.domain, &part.outer)?)?;
            let own = access
                .relation
                .intersect_domain(&part.domain)?
                .reverse()?
                .apply_range(&outer_loops)?;
            outer_loops_of_element =
                Some(outer_loops_of_element.map_or(Ok(own.clone()), |all| all.union(&own))?);
        }
        // No value may pass from one run of the loop to the next.
        if !outer_loops_of_element.map_or(Ok(false), |map| map.is_single_valued())? {
            return Ok(None);
        }
        let rows = highest.saturating_sub(lowest).saturating_add(1);
        // Sharing rows between iterations would make a parallel loop serial.
        let pays = rows <= self.trips(&outer.axis) / 4
            && (rows == 1 || !nest.is_parallel(&outer.level)?);
        Ok(pays.then(|| Rolling {
            array,
            dimension,
            rows: (rows as u64).next_power_of_two() as i64,
            outer: all.iter().map(|(part, ..)| (part.statement, part.outer.clone())).collect(),
            per_chunk: false,
        }))
    }
}

/// Each access to `array`, with its statement and its position there.
fn users<'s, 'c>(
    scop: &'s Scop<'c>,
    array: usize,
) -> impl Iterator<Item = (usize, usize, &'s Access<'c>)> {
    let accesses = scop.statements.iter().enumerate().flat_map(|(statement, own)| {
        own.accesses.iter().enumerate().map(move |(index, access)| (statement, index, access))
    });
    accesses.filter(move |(_, _, access)| access.array == array)
}

impl Rolling {
    pub fn apply(&self, scop: &mut Scop) -> Result<()> {
        // Code generation drops a dimension that the enclosing loops fix, and gives each thread its own.
        if self.rows == 1 && !self.per_chunk {
            scop.make_temporary(self.array);
            return Ok(());
        }
        let (element, rank) =
            (scop.arrays[self.array].element, scop.arrays[self.array].shape.len());
        let leading = self.outer.values().next().map_or(0, Vec::len) + usize::from(self.per_chunk);
        let buffer = scop.add_temporary(element, leading + rank);
        let rolled = |(statement, index, access): (usize, usize, &Access)| {
            let domain = &scop.statements[statement].domain;
            let mut subscripts = access.affine_subscripts()?.get_list()?;
            if self.rows > 1 {
                subscripts[self.dimension] = point(&subscripts[self.dimension], self.rows)?;
            }
            // The statement may have gained an iterator for its chunk since.
            let (depth, id) = (domain.dim(Dim::Set)?, domain.get_tuple_id()?);
            let widened = |value: &Aff| {
                value.add_dims(Dim::In, depth - value.dim(Dim::In)?)?.set_tuple_id(Dim::In, &id)
            };
            let mut leading =
                self.outer[&statement].iter().map(widened).collect::<Result<Vec<_>>>()?;
            if self.per_chunk {
                leading.push(iterator(domain, depth - 1)?);
            }
            Ok((statement, index, tuple(domain, &[leading, subscripts].concat())?))
        };
        for (statement, index, subscripts) in
            users(scop, self.array).map(rolled).collect::<Result<Vec<_>>>()?
        {
            scop.redirect(statement, index, buffer, &subscripts)?;
        }
        Ok(())
    }
}
