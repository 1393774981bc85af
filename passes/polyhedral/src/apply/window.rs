//! `window ACCESS LOOP=ROWS`: a sliding window. Once its producer and consumers share a loop, a local
//! array needs only the few rows that lie between them.
//!
//! ```text
//! for i: t[i + 1] = ...; ... = t[i - 1]    =>    for i: t[(i + 1) mod 4] = ...; ... = t[(i - 1) mod 4]
//! ```
//!
//! If every access is to a row within a fixed distance of the loop's value, rows that lie further
//! apart than that are never in use together.

use super::accesses::{accesses_to, coefficients, find_access};
use super::editor::{Edit, Editor, Refusal};
use super::hyperplane::{iterator, point, range, tuple};
use super::script::Sized;
use crate::model::{Access, Scop};
use polyhex_isl::{Aff, Dim, Map, Result};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Window {
    pub array: usize,
    /// The loop along which it slides.
    pub name: String,
    pub rows: i64,
    dimension: usize,
    /// By statement, the loops further out. Their iterations may run on several threads, and so
    /// must not meet in a row.
    outer: BTreeMap<usize, Vec<Aff>>,
}

/// Nothing outside the scop sees the array.
pub fn is_local(scop: &Scop, array: usize) -> bool {
    scop.arrays[array].temporary || scop.is_private_buffer(array)
}

impl Editor {
    /// Without a loop, the array becomes a temporary, which gets the room that the schedule needs.
    pub fn window(&mut self, scop: &Scop, access: &str, along: Option<&Sized>) -> Edit {
        let (statement, position) = find_access(scop, access)?;
        let array = scop.statements[statement].accesses[position].array;
        if !is_local(scop, array) {
            return Err(Refusal(format!("the array of '{access}' is seen outside this scop")));
        }
        if self.storage.has_window(array) || self.storage.temporaries.contains(&array) {
            return Err(Refusal(format!("the array of '{access}' already has a window")));
        }
        let Some(&(ref name, rows)) = along else {
            self.storage.temporaries.push(array);
            return Ok(());
        };
        let path = self.find(name)?;
        let least = self.least_window(scop, &path, array)?;
        if rows < least.rows {
            return Err(Refusal(format!("{} rows are in use together", least.rows)));
        }
        if rows > 1 && self.loop_mark(&path).is_some() {
            return Err(Refusal(format!(
                "the iterations of '{name}' run at once, and so cannot share rows"
            )));
        }
        // The copy of a packed operand has only the iterators with which the operand varies.
        for kernel in &self.storage.microkernels {
            let accesses = &scop.statements[kernel.statement].accesses;
            for operand in kernel.packs.iter().map(|pack| &pack.operand) {
                let ignores = |value: &Aff| {
                    let mut ignored =
                        (0..value.dim(Dim::In).unwrap_or(0)).filter(|&own| !operand.varies(own));
                    ignored.any(|own| value.involves_dims(Dim::In, own, 1) != Ok(false))
                };
                if operand.loads.iter().any(|&load| accesses[load].array == array)
                    && least.outer[&kernel.statement].iter().any(ignores)
                {
                    return Err(Refusal(format!(
                        "the array of '{access}' is packed across an outer loop"
                    )));
                }
            }
        }
        self.storage.windows.push(least.with_rows(rows));
        self.freeze(&path, "window");
        Ok(())
    }

    /// The smallest window of `array` along the loop at `path`.
    pub fn least_window(&self, scop: &Scop, path: &[usize], array: usize) -> Edit<Window> {
        let name = self.member(path).name.clone();
        let unfit = |why| Refusal(format!("the array cannot slide along '{name}': {why}"));
        let (mut dimension, mut outer) = (None, BTreeMap::new());
        let (mut lowest, mut highest) = (i64::MAX, i64::MIN);
        let mut outer_loops_of_element: Option<Map> = None;
        for (statement, _, access) in accesses_to(scop, array) {
            self.require_whole(scop, path, statement)?;
            let subscripts =
                coefficients(access).ok_or_else(|| unfit("an access is not linear"))?;
            let (domain, value) =
                (&scop.statements[statement].domain, self.value(path, statement)?);
            let moves = |subscript: &Vec<i64>| {
                (0..subscript.len()).any(|own| {
                    subscript[own] != 0 && value.involves_dims(Dim::In, own, 1) == Ok(true)
                })
            };
            dimension = dimension.or(subscripts.iter().position(moves));
            let dimension = dimension.ok_or_else(|| unfit("no subscript follows the loop"))?;
            let offset = access.affine_subscripts()?.get_at(dimension)?.sub(&value)?;
            let (Some(low), Some(high)) = range(&domain.apply(&Map::from_aff(&offset)?)?, 0)?
            else {
                return Err(unfit("a subscript strays from the loop without bound"));
            };
            (lowest, highest) = (lowest.min(low), highest.max(high));

            outer.insert(statement, self.outer_values(path, statement)?);
            let outer_loops = Map::from_multi_aff(&tuple(domain, &outer[&statement])?)?;
            let own =
                access.relation.intersect_domain(domain)?.reverse()?.apply_range(&outer_loops)?;
            outer_loops_of_element =
                Some(outer_loops_of_element.map_or(Ok(own.clone()), |all| all.union(&own))?);
        }
        let is_contained =
            outer_loops_of_element.map_or(Ok(false), |map| map.is_single_valued())?;
        let dimension = dimension.filter(|_| is_contained);
        let dimension =
            dimension.ok_or_else(|| unfit("several runs of the loop use one element"))?;
        let rows = highest.saturating_sub(lowest).saturating_add(1);
        Ok(Window { array, name, rows, dimension, outer })
    }
}

impl Window {
    pub fn with_rows(self, rows: i64) -> Self {
        Self { rows, ..self }
    }

    /// With `per_tile`, each value of the statements' last iterator has a buffer of its own.
    /// `origins` has, for each statement, the one that it was made from.
    pub fn apply(&self, scop: &mut Scop, per_tile: bool, origins: &[usize]) -> Result<()> {
        // Code generation drops a dimension that the enclosing loops fix, and gives each thread its own.
        if self.rows == 1 && !per_tile {
            scop.make_temporary(self.array);
            return Ok(());
        }
        let (element, rank) =
            (scop.arrays[self.array].element, scop.arrays[self.array].shape.len());
        let leading = self.outer.values().next().map_or(0, Vec::len) + usize::from(per_tile);
        let buffer = scop.add_temporary(element, leading + rank);
        let folded = |(statement, index, access): (usize, usize, &Access)| {
            let domain = &scop.statements[statement].domain;
            let mut subscripts = access.affine_subscripts()?.get_list()?;
            if self.rows > 1 {
                subscripts[self.dimension] = point(&subscripts[self.dimension], self.rows)?;
            }
            // The statement may have gained an iterator for its tile since.
            let (depth, id) = (domain.dim(Dim::Set)?, domain.get_tuple_id()?);
            let widened = |value: &Aff| {
                value.add_dims(Dim::In, depth - value.dim(Dim::In)?)?.set_tuple_id(Dim::In, &id)
            };
            let mut leading =
                self.outer[&origins[statement]].iter().map(widened).collect::<Result<Vec<_>>>()?;
            if per_tile {
                leading.push(iterator(domain, depth - 1)?);
            }
            Ok((statement, index, tuple(domain, &[leading, subscripts].concat())?))
        };
        for (statement, index, subscripts) in
            accesses_to(scop, self.array).map(folded).collect::<Result<Vec<_>>>()?
        {
            scop.redirect(statement, index, buffer, &subscripts)?;
        }
        Ok(())
    }
}
