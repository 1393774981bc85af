//! Unroll-and-jam of the loop around the innermost one.
//!
//! An innermost loop that is a chain of dependent steps waits on their latency, so several rows run
//! side by side, each trailing the one above if it needs its results. Independent rows that only
//! load become lanes, since the vectorizer transposes their loads. A loop that adds every row
//! into the same vector, or whose rows read each other's neighbours, loads them once per strip.

use super::nest::{Axis, Loop, Nest, Part};
use super::plan::Planner;
use crate::apply::hyperplane::Hyperplane;
use itertools::Itertools;
use polyhex_analysis::ElementAccess;
use polyhex_ir::prelude::{Op, Type, TypeExt};
use polyhex_isl::{MultiAff, Result};

/// Independent chains that keep a core's arithmetic units busy.
const CHAINS: usize = 8;
pub const ROWS_SHARING_LOADS: i64 = 4;
/// Wider elements are loaded as fast one by one as they are transposed.
const TRANSPOSED_BYTES: i64 = 4;
const MAX_SKEW: i64 = 4;
/// This far behind, and a vector and a half, a wide load never has to wait for a narrow store of
/// the row above.
const SAFE_SKEW: i64 = 8;
/// Below this many iterations, the core overlaps successive rows by itself.
const MIN_ROW: i64 = 16;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gain {
    None,
    Traffic,
    /// As `Latency`, where the rows can be the lanes of a vector.
    Lanes,
    Latency,
}

impl Planner<'_, '_> {
    /// `row` is the nest inside one iteration of `outer`, which is called `name`. It is one loop deep.
    pub fn jam(&mut self, nest: &Nest, outer: &Loop, name: &str, row: &Nest) -> Result<bool> {
        let mut groups = Vec::new();
        for stage in self.stages(row)? {
            let gain = match &stage.outer {
                Some(inner) => match self.gain(&row.only(&stage.statements), outer, inner)? {
                    Gain::Latency
                        if self.transposes(&nest.only(&stage.statements), outer, inner)? =>
                    {
                        Gain::Lanes
                    }
                    gain => gain,
                },
                None => Gain::None,
            };
            groups.push((stage.statements, gain));
        }
        let serial = groups.iter().filter(|(_, gain)| *gain == Gain::Latency);
        // A sum that runs in lanes has several chains of its own.
        let chains = |part: &Part| if self.is_reorderable_sum(part) { 2 } else { 1 };
        let rows = match serial
            .map(|(statements, _)| row.only(statements).parts.iter().map(chains).sum())
            .max()
        {
            Some(1) => CHAINS as i64,
            Some(2..=CHAINS) => CHAINS as i64 / 2,
            None if groups.iter().any(|(_, gain)| *gain == Gain::Lanes) => self.row_lanes(),
            _ if groups.iter().any(|(_, gain)| *gain == Gain::Traffic) => ROWS_SHARING_LOADS,
            _ => return Ok(false),
        };
        let others = [1, 2 * rows, rows / 2, rows * 3 / 2, rows * 3 / 4];
        let ranked = [rows].into_iter().chain(others).unique();
        let rows = self.ask("jammed rows", nest).among(ranked).unwrap_or(rows);
        let strips = self.trips(&outer.axis) / rows;
        if rows == 1 || strips == 0 {
            return Ok(false);
        }

        let strip_level = outer.level.tile(rows)?;
        let is_shared = self.takes_threads(nest, &strip_level, strips)?;
        let strip_name = self.strip_mine(name, rows)?;
        match is_shared {
            true => self.share_among_threads(&strip_name)?,
            false => self.run(format!("option {strip_name} atomic"))?,
        }
        let (threaded, parent) = (nest.threaded || is_shared, Some(strip_name));
        let strip = Nest { threaded, tiled: true, parent, ..nest.within(&strip_level)? };
        let mut bonds = self.bonds(row);
        bonds.extend(groups.iter().map(|(statements, _)| statements.clone()));
        let (components, mut jammed_any) = (strip.components(&bonds), false);
        self.arrange(&strip, &components)?;
        for statements in components {
            let own = groups.iter().filter(|(group, _)| statements.contains(&group[0]));
            let gain = own.map(|(_, gain)| *gain).max().unwrap_or(Gain::None);
            let (part, first) = (strip.only(&statements), statements[0]);
            let name = self.loop_over(&part, first, outer.axis[&first])?;
            if gain == Gain::Lanes
                && rows == self.row_lanes()
                && self.try_to(format!("vectorize {name}={rows}"))?
            {
                self.remark(&part, format!("{rows} rows run side by side, in lanes"));
                jammed_any = true;
            } else if gain != Gain::None
                && self.attempt(|this| this.jam_strip(&part, outer, &name, rows, gain))?
            {
                jammed_any = true;
            } else {
                self.plan(&part.inside(outer, &name)?)?;
            }
        }
        Ok(jammed_any)
    }

    fn row_lanes(&self) -> i64 {
        self.machine.lanes(TRANSPOSED_BYTES).max(CHAINS as i64)
    }

    /// Whether the chains along `inner` are independent, keep their order, and only load along their rows.
    fn transposes(&self, nest: &Nest, outer: &Loop, inner: &Loop) -> Result<bool> {
        let loads_rows = |part: &Part| {
            let column = inner.axis[&part.statement];
            let mut moving = self.profile(part).accesses.iter().filter(|it| it.varies(column));
            !self.is_reorderable_sum(part)
                && part.domain.is_box() == Ok(true)
                && self.scop.statements[part.statement].op.descendants().into_iter().all(has_lanes)
                && moving.all(|it| {
                    it.regular
                        && !it.writes
                        && it.strides[column] == 1
                        && it.element_bytes <= TRANSPOSED_BYTES
                })
        };
        Ok(nest.parts.iter().all(loads_rows)
            && self.trips(&outer.axis) >= self.row_lanes()
            && nest.is_parallel(&outer.level)?)
    }

    /// The vectorizer may run it in lanes although it is serial.
    pub fn is_reorderable_sum(&self, part: &Part) -> bool {
        self.scop.statements[part.statement]
            .reduction
            .is_some_and(|reduction| reduction.reorderable)
    }

    fn gain(&self, row: &Nest, outer: &Loop, inner: &Loop) -> Result<Gain> {
        if self.trips(&inner.axis) < MIN_ROW {
            return Ok(Gain::None);
        }
        if !row.is_parallel(&inner.level)? {
            // Rows side by side would hide a search from the vectorizer, which has chains enough.
            let searches = |part: &Part| {
                !self.is_reorderable_sum(part)
                    && self.reduces_in_lanes(part, inner.axis[&part.statement])
            };
            let has_lanes = row.parts.iter().all(searches)
                || self.only_reads_ahead(row, inner)?
                || self.is_scan(row, inner)?
                || self.find_pivot(row, inner)?.is_some();
            return Ok(if has_lanes { Gain::None } else { Gain::Latency });
        }
        let sums_rows = |part: &Part| {
            let mut writes = self.profile(part).accesses.iter().filter(|access| access.writes);
            writes.any(|write| !write.varies(outer.axis[&part.statement]))
        };
        let mut saves_loads = row.parts.iter().any(sums_rows);
        for part in &row.parts {
            saves_loads = saves_loads || self.rows_share_loads(part, outer, inner)?;
        }
        Ok(if saves_loads { Gain::Traffic } else { Gain::None })
    }

    /// A good share of the next row's loads are of vectors that this row loads too.
    fn rows_share_loads(&self, part: &Part, outer: &Loop, inner: &Loop) -> Result<bool> {
        let (row, column) = (outer.axis[&part.statement], inner.axis[&part.statement]);
        let accesses =
            self.scop.statements[part.statement].accesses.iter().zip(&self.profile(part).accesses);
        let loads: Vec<_> = accesses
            .filter(|(_, p)| !p.writes && p.regular && p.varies(row) && p.strides[column] == 1)
            .collect();
        let step = MultiAff::identity_on_domain_space(&part.domain.get_space()?)?;
        let step = step.set_at(row, &step.get_at(row)?.add_constant_si(1)?)?;
        let mut shared = 0;
        for (load, _) in &loads {
            let next = load.relation.preimage_domain_multi_aff(&step)?;
            shared += usize::from(loads.iter().any(|(other, _)| {
                other.array == load.array && other.relation.is_equal(&next) == Ok(true)
            }));
        }
        Ok(shared > 0 && 4 * shared >= loads.len())
    }

    /// `name` is the loop over the strip's rows.
    fn jam_strip(
        &mut self,
        strip: &Nest,
        outer: &Loop,
        name: &str,
        rows: i64,
        gain: Gain,
    ) -> Result<bool> {
        let inner_iterator = |part: &Part| {
            let inner = part.open.iter().find(|&&iterator| iterator != outer.axis[&part.statement]);
            Some((part.statement, *inner?))
        };
        let inner: Axis = strip.parts.iter().filter_map(inner_iterator).collect();
        let looped = strip.only(&inner.keys().copied().collect::<Vec<_>>());
        let Some(skew) = least_skew(&looped, &outer.level, &looped.hyperplane(&inner), gain)?
        else {
            return Ok(false);
        };
        let writes = looped.parts.iter().filter_map(|part| self.profile(part).write());
        let lanes = writes.map(|write| self.machine.lanes(write.element_bytes)).min().unwrap_or(1);
        let has_room = |safe: &i64| skew > 0 && self.trips(&inner) >= 8 * rows * safe;
        let skew =
            [SAFE_SKEW.max(lanes * 3 / 2), SAFE_SKEW].into_iter().find(has_room).unwrap_or(skew);

        let row = Nest { parent: Some(name.to_owned()), ..looped.clone() };
        for (&statement, &iterator) in &inner {
            self.count_as(&self.loop_over(&row, statement, iterator)?, &looped.hyperplane(&inner))?;
        }
        let edges = ["before", "after"].map(|suffix| self.copy_name(name, suffix));
        self.run(if skew == 0 { format!("jam {name}") } else { format!("jam {name}={skew}") })?;
        let editor = &self.draft.editor;
        let path = editor.enclosing(&editor.find(name)?).pop().unwrap_or_default();
        let column_name = editor.member(&path).name.clone();
        let column = Loop { level: editor.hyperplane(&path, &looped.statements())?, axis: inner };
        let is_parallel = |full: Nest| full.is_parallel(&column.level);
        if gain == Gain::Traffic && self.part_in(&looped, name)?.map_or(Ok(false), is_parallel)? {
            self.run(format!("vectorize {column_name}"))?;
        } else if !looped.parts.iter().all(|part| self.is_reorderable_sum(part)) {
            self.run(format!("vectorize {column_name}=1"))?;
        }
        self.plan(&looped.inside(&column, &column_name)?.inside(outer, name)?)?;
        for edge in edges {
            if let Some(part) = self.part_in(strip, &edge)? {
                self.plan(&part.inside(outer, &edge)?)?;
            }
        }

        let editor = &self.draft.editor;
        let mut tree = editor.subtree(&editor.body(strip.parent.as_deref())?)?;
        tree.prune(&editor.filter(&strip.statements())?)?;
        if !strip.allows(tree)? {
            return Ok(false);
        }
        let trailing =
            if skew > 0 { format!(", each {skew} behind the one above") } else { String::new() };
        self.remark(&looped, format!("{rows} rows run side by side{trailing}"));
        Ok(true)
    }
}

/// Whether the op is sure to become cheap vector code.
fn has_lanes(op: Op) -> bool {
    let is_number = |of: Type| of.is_index() || matches!(of.bits(), Some(1 | 8 | 16 | 32 | 64));
    let is_plain = match ElementAccess::of(op) {
        Some(access) => {
            let layout = access.memref.ty().strides_and_offset();
            layout.is_some_and(|(strides, _)| strides.last().is_none_or(|&last| last == Some(1)))
        }
        None => {
            let divides =
                matches!(op.name(), "arith.divsi" | "arith.divui" | "arith.remsi" | "arith.remui");
            op.is("scf.if")
                || op.is_terminator()
                || op.is_pure() && op.result_count() == 1 && !divides
        }
    };
    is_plain && op.result_types().into_iter().all(is_number)
}

/// How many columns each row must trail the one above it. Chains must not wait for each other
/// within a column, and vectors cannot be skewed.
fn least_skew(
    strip: &Nest,
    row: &Hyperplane,
    column: &Hyperplane,
    gain: Gain,
) -> Result<Option<i64>> {
    if gain == Gain::Traffic {
        return Ok(strip.permits(column)?.then_some(0));
    }
    for skew in 0..=MAX_SKEW {
        let skewed = column.plus(&row.scaled(skew)?)?;
        if strip.permits(&skewed)? && strip.within(&skewed)?.is_parallel(row)? {
            return Ok(Some(skew));
        }
    }
    Ok(None)
}
