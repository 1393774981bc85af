//! Packs a factor of each sum of integer products, for a target with dot-product instructions.
//!
//! The loops are in their final order by now: rows, then columns, then the sum. The columns get the
//! lanes, and the vectorizer takes several rows at a time.

use super::machine::ceiling;
use super::plan::Planner;
use super::tile_shapes::SumTile;
use crate::apply::accesses::access_name;
use crate::apply::editor::Path;
use crate::apply::factor_pack::{MOST_ROW_SUMS, Sum};
use crate::apply::factors::{COLUMN, Products, ROW, WORD_BITS};
use crate::apply::hyperplane::counted_iterator;
use crate::apply::script::Fields;
use itertools::Itertools;
use polyhex_analysis::Int;
use polyhex_isl::Result;

/// With fewer columns, most lanes would be idle.
pub const FEWEST_COLUMNS: i64 = 8;
/// The registers of sums for one row. Four rows of them leave room for the packed words.
const ROW_REGISTERS: i64 = 4;
/// So many rows repay the copy of a factor.
const FEWEST_ROWS: i64 = 8;
/// With lanes along the sum, adding up the lanes of a result takes as long as so many of its terms.
const TERMS_PER_REDUCTION: i64 = 512;
/// To add up a row's factor takes longer than unsigned bytes save in fewer terms than this.
const FEWEST_TERMS_TO_RAISE: i64 = 48;
/// Fewer ops only move a sum to its place.
const FEWEST_OPS_TO_FINISH: usize = 5;

/// A loop round a sum.
struct Level {
    path: Path,
    name: String,
    iterator: usize,
    trips: i64,
}

impl Planner<'_, '_> {
    pub fn pack_dot_products(&mut self) -> Result<()> {
        let packs_all = self.machine.target.packed_operand_bytes > 0;
        for (statement, tile) in self.tiles.iter().enumerate() {
            let tile = tile.as_ref().filter(|tile| tile.packs);
            if (packs_all || tile.is_some())
                && let Some(sum) = self.draft.editor.sum_of(self.scop, statement).unwrap_or(None)
            {
                self.attempt(|this| this.pack_factor(&sum, tile))?;
            }
        }
        Ok(())
    }

    /// A `tile` has settled the columns and their lanes, and that packing pays.
    fn pack_factor(&mut self, sum: &Sum, tile: Option<&SumTile>) -> Result<bool> {
        let (scop, statement) = (self.scop, sum.statement);
        let (profile, mut levels) = (&self.profiles[statement], self.levels(sum)?);
        let is_column = |level: &Level| {
            tile.map_or(level.trips >= FEWEST_COLUMNS, |it| it.column == level.iterator)
        };
        let Some(last) = levels.iter().rposition(is_column) else {
            return Ok(false);
        };
        let inner = levels.split_off(last + 1);
        let column = levels[last].iterator;
        let Some(products) = Products::of(scop, statement, column, &sum.iterators) else {
            return Ok(false);
        };
        let packed = products.uses(COLUMN);
        let varies = |iterator: usize| packed.iterators.contains(&iterator);
        let is_summed =
            |&&load: &&usize| sum.iterators.iter().any(|&i| profile.accesses[load].varies(i));
        let (Some(&load), Some(result)) = (packed.loads.iter().find(is_summed), profile.write())
        else {
            return Ok(false);
        };
        let is_temporary = scop.arrays[result.array].temporary;
        if !result.varies(column) || !is_temporary && result.strides[column] != 1 {
            return Ok(false);
        }

        let mut first = last;
        while first > 0
            && !self.draft.editor.changes(scop, &levels[first - 1].path, statement, &packed)?
        {
            first -= 1;
        }
        let first = (first..last).find(|&at| !varies(levels[at].iterator)).unwrap_or(last);
        let trips = |packs: bool| {
            let chosen =
                levels[first..].iter().chain(&inner).filter(|it| varies(it.iterator) == packs);
            chosen.map(|level| level.trips).fold(1, i64::saturating_mul)
        };
        let terms = sum.iterators.iter().map(|&own| profile.extents[own]);
        let terms = terms.fold(products.terms.len() as i64, i64::saturating_mul);
        let (rows, columns) = (trips(false), levels[last].trips);
        let bytes = trips(true).saturating_mul(terms).saturating_mul((products.bits / 8).into());
        let is_large = bytes > self.machine.cache_bytes(2) / 2;

        let source = &profile.accesses[load];
        // Words of four bytes, side by side, are packed already.
        let is_packed = tile.is_none()
            && (products.terms.len(), packed.loads.len()) == (4, 1)
            && (source.element_bytes, source.strides[column]) == (4, 1);
        let has_offsets = [ROW, COLUMN].map(|side| !products.offsets(side).is_empty());
        let pays = match source.strides[column] {
            _ if tile.is_some() || is_packed => true,
            1 => rows >= FEWEST_ROWS && (products.bits == 8 || has_offsets.contains(&true)),
            _ => {
                rows.saturating_mul(TERMS_PER_REDUCTION + terms)
                    >= FEWEST_ROWS.saturating_mul(terms)
            }
        };
        let pays = self.oracle.ask("packed factor", statement, 0).whether(pays);
        if !pays && source.strides[column] != 1 && inner.iter().all(|level| level.trips == 1) {
            return self.finish_apart(statement, &levels[last]);
        }
        // The copy of a sliding window holds each element many times.
        let slides = source.has_reuse(&packed.iterators.iter().copied().collect_vec());
        let is_unbounded = packed.iterators.iter().any(|&own| profile.bounds[own].is_none());
        if !pays || terms < 3 || slides && (is_large || is_unbounded || rows < FEWEST_ROWS) {
            return Ok(false);
        }

        let lanes = tile.map_or_else(
            || self.lanes_for(statement, columns, ROW_REGISTERS + i64::from(is_packed)),
            |tile| tile.lanes,
        );
        let (mut place, name) = (levels[first].name.clone(), &levels[last].name);
        // The outermost loop from here on, and its iterations.
        let mut outermost = vec![(place.clone(), levels[first].trips)];
        let by_panels = is_large || tile.is_some() || profile.bounds[column].is_none();
        if columns > lanes && self.oracle.ask("panels", statement, 0).whether(by_panels) {
            // One panel of columns at a time, unless another stage shares the loops.
            self.attempt(|this| {
                let panels = this.strip_mine(name, lanes)?;
                let rows = levels[first..last].iter().map(|level| &level.name);
                this.interchange(&[&panels].into_iter().chain(rows).collect_vec())?;
                outermost.insert(0, (panels, ceiling(columns, lanes)));
                Ok(true)
            })?;
        }
        if is_packed {
            return self.run(format!("vectorize {name}={lanes}")).and_then(|()| self.is_legal());
        }
        if let Some(tile) = tile {
            self.share_packed_product(statement, tile, &outermost)?;
        }
        let fields = self.fields(statement, &products, terms);
        let raises = matches!(fields, Fields::UnsignedBytes | Fields::SignedBytes);
        // The sums of a row's factor stay in registers only if the windows of a pool are unrolled.
        let windows = inner.iter().map(|level| level.trips).fold(1, i64::saturating_mul);
        if (raises || has_offsets[COLUMN]) && windows <= MOST_ROW_SUMS {
            for level in inner.iter().filter(|level| level.trips > 1) {
                self.try_to(format!("unroll {}", level.name))?;
            }
        }
        place += &format!(" {}", access_name(&scop.statements[statement], load));
        place.extend(fields.keyword().map(|keyword| format!(" {keyword}")));
        self.run(format!("pack-factor {place} {name}={lanes}"))?;
        let remark = "a factor of its products is packed before this loop";
        self.draft.remarks.push((statement, Some(levels[first].iterator), remark.into()));
        self.is_legal()
    }

    /// The form of the packed factor that the target multiplies best with the row's.
    fn fields(&self, statement: usize, products: &Products, terms: i64) -> Fields {
        let (target, is_signed) = (&self.machine.target, products.range(COLUMN).low < 0);
        let has_dot = |column_is_signed| {
            let mut readings =
                Int::both(8).into_iter().filter(|&int| products.range(ROW).fits(int));
            readings.any(|row| target.dot_products.of_bytes(row.signed, column_is_signed))
        };
        let changes_sign = match target.packed_operand_bytes {
            0 => !has_dot(is_signed) && has_dot(!is_signed),
            _ => {
                let pays = !products.offsets(COLUMN).is_empty() || terms >= FEWEST_TERMS_TO_RAISE;
                is_signed && self.oracle.ask("unsigned bytes", statement, 0).whether(pays)
            }
        };
        match products.bits {
            8 if changes_sign && is_signed => Fields::UnsignedBytes,
            8 if changes_sign => Fields::SignedBytes,
            16 if target.dot_products.pairs => Fields::Pairs,
            _ => Fields::AsTheyAre,
        }
    }

    /// Gives threads the first of `loops`: the panels if there are several, and else the rows.
    fn share_packed_product(
        &mut self,
        statement: usize,
        tile: &SumTile,
        loops: &[(String, i64)],
    ) -> Result<()> {
        let editor = &self.draft.editor;
        let work = self.profiles[statement].extents.iter().copied().fold(1, i64::saturating_mul);
        if !self.pays_for_threads(work) || editor.is_in_threads(&editor.find(&loops[0].0)?) {
            return Ok(());
        }
        // Threads that share rows each pack for themselves, so they take as many as they can.
        let (name, trips) = &loops[0];
        let rows = tile.rows.first().map_or(tile.lanes, |&(_, copies)| copies);
        let share = ceiling(ceiling(*trips, rows), self.machine.threads) * rows;
        self.attempt(|this| {
            let shared = if loops.len() > 1 { name.clone() } else { this.strip_mine(name, share)? };
            this.share_among_threads(&shared).and_then(|()| this.is_legal())
        })
        .map(drop)
    }

    /// The lanes will run along the sum. So what starts and finishes the sums gets column loops of its
    /// own, and with them lanes too.
    fn finish_apart(&mut self, statement: usize, columns: &Level) -> Result<bool> {
        let mut all = self.draft.editor.statements_at(&columns.path)?;
        let later = all.split_off(all.partition_point(|&own| own <= statement));
        let ops = later.iter().map(|&own| self.scop.statements[own].op.children().count());
        if ops.sum::<usize>() < FEWEST_OPS_TO_FINISH {
            return Ok(false);
        }
        let groups = [&all[..all.len() - 1], &[statement], &later];
        let groups = groups.iter().filter(|it| !it.is_empty()).map(|it| self.statement_names(it));
        self.run(format!("fission {} {}", columns.name, groups.format(" / ")))?;
        self.is_legal()
    }

    fn is_legal(&self) -> Result<bool> {
        let editor = &self.draft.editor;
        Ok(editor.check(self.scop, &mut editor.assemble()?)?.is_none())
    }

    /// The loops round the sum, outermost first, up to one that counts no single iterator.
    fn levels(&self, sum: &Sum) -> Result<Vec<Level>> {
        let (editor, mut levels) = (&self.draft.editor, Vec::new());
        for path in editor.enclosing(&sum.path).into_iter().rev() {
            let Some(iterator) = counted_iterator(&editor.value(&path, sum.statement)?)? else {
                break;
            };
            let trips = self.profiles[sum.statement].extents[iterator];
            levels.insert(
                0,
                Level { name: editor.member(&path).name.clone(), path, iterator, trips },
            );
        }
        Ok(levels)
    }

    /// The lanes that cover the columns with the fewest idle registers, and then in the fewest steps.
    fn lanes_for(&self, statement: usize, columns: i64, most_registers: i64) -> i64 {
        let each = self.machine.lanes((WORD_BITS / 8).into());
        let registers = ceiling(columns, each);
        let widths = (registers.min(ROW_REGISTERS - 1)..=most_registers).rev();
        let ranked = widths.sorted_by_key(|&width| ceiling(registers, width) * width);
        let ranked = ranked.chain([2, 1, 6, 8].into_iter().filter(|&it| it <= registers)).unique();
        each * self
            .oracle
            .ask("lanes of a panel", statement, 0)
            .among(ranked)
            .unwrap_or(ROW_REGISTERS)
    }
}
