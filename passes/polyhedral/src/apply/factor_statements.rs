//! Carries out `pack-factor`. With `x` and `y` for the cores of the factors, and `a` and `b` for
//! their offsets:
//!
//! ```text
//! for i, j:                               for j, q: words[q, j] = y[j, 4q], ..., y[j, 4q + 3]
//!   for k:                                for j: columns[j] = Σ (y[j, k] + b)
//!     s += (x[i, k] + a) * (y[j, k] + b)  for i:
//!                                           row = Σ x[i, k]
//!                                           for j:
//!                                             s += a * columns[j] + b * row
//!                                             for q: s += x[i, 4q .. 4q + 3] · words[q, j]
//! ```
//!
//! Sums wrap, so this is exact.

use super::accesses::is_contiguous;
use super::editor::Edit;
use super::extension::{Added, Over, extend, start_of};
use super::factor_layout::{Frame, Packer, Phase, to_word, word};
use super::factor_pack::{FactorPack, MOST_ROW_SUMS};
use super::factors::{COLUMN, ROW, WORD_BITS};
use super::hyperplane::{iterator, range};
use crate::model::{NewStatement, Scop};
use crate::tree::Tree;
use itertools::Itertools;
use polyhex_ir::prelude::*;
use polyhex_isl::{Aff, Dim, Map, MultiAff};

impl FactorPack {
    pub fn apply(&self, scop: &mut Scop, tree: &mut Tree) -> Edit {
        scop.guard();
        let packer = Packer::new(scop, self)?;
        let phases = packer.phases(scop)?;
        let mut ahead = Vec::new();
        for phase in &phases {
            ahead.push(packer.fill(scop, phase)?);
        }
        let columns = match packer.products.offsets(ROW) {
            [] => None,
            _ => Some(packer.sum_columns(scop, &phases, &mut ahead)?),
        };
        let mut per_row = Vec::new();
        let row = match (packer.products.offsets(COLUMN), packer.bias) {
            ([], 0) => None,
            _ => Some(packer.sum_row(scop, &mut per_row)?),
        };
        let path = start_of(tree, &self.sum.name)?;
        let reach = tree.reach(&scop.domain()?, &path)?;
        let own = packer.source.domain.to_union_set()?;
        let outer = reach.prefix.intersect_domain(&own)?.as_map()?;
        let dots: Vec<_> = phases.iter().map(|it| packer.dot(scop, it, &outer)).try_collect()?;
        packer.correct(scop, columns, row)?;

        *tree.at_mut(&path) = Tree::leaf();
        extend(tree.at_mut(&path), &own, dots, false)?;
        for (place, added) in [(&self.columns, per_row), (&self.place, ahead)] {
            // Where the two are one loop, the second node goes inside the first.
            let path = start_of(tree, &place.name)?;
            let present = tree.reach(&scop.domain()?, &path)?.instances()?;
            extend(tree.at_mut(&path), &present, added, true)?;
        }
        Ok(())
    }
}

impl<'c> Packer<'_, 'c> {
    fn fill(&self, scop: &mut Scop<'c>, phase: &Phase) -> Edit<Added> {
        let loops = [&self.batch[..], &self.summed, &[self.pack.column]].concat();
        let name = format!("pack{}", phase.name);
        let frame = self.ahead_of(&self.pack.place, &name, &phase.groups, &loops)?;
        let mut body = scop.new_statement(self.pack.sum.statement, &frame.domain)?;
        let (b, cores) = (body.builder(), self.cores(&mut body, &frame, phase, COLUMN)?);
        let narrow = |core| b.resize(core, b.ctx().int_type(self.products.bits), false);
        let mut packed = cores.into_iter().map(narrow).collect_vec();
        if self.per_word().is_some() {
            let place = |(byte, at): (&Value<'c>, i64)| {
                b.shli(
                    b.resize(*byte, b.ctx().int_type(WORD_BITS), false),
                    word(b, i64::from(self.products.bits) * at),
                )
            };
            let bytes = total(b, packed.iter().zip(0..).map(place));
            packed = vec![b.xori(bytes, word(b, (self.bias.abs() * 0x0101_0101) as i32 as i64))];
        }
        for (value, element) in packed.into_iter().zip(self.elements(phase)?) {
            body.store(value, phase.buffer, &frame.subscripts(&element)?)?;
        }
        body.finish()?;
        // Otherwise the copy is a transposition, which needs both its loops.
        let is_dense = |&load: &usize| is_contiguous(&self.source.accesses[load], self.pack.column);
        match self.products.uses(COLUMN).loads.iter().all(is_dense) {
            true => Added::new(frame.instances, &self.columns_in_lanes(&loops)),
            false => Added::new(frame.instances, &plain(&loops)),
        }
    }

    fn columns_in_lanes(&self, loops: &[usize]) -> Vec<Over> {
        let over =
            |&own| if own == self.pack.column { Over::InLanes(own) } else { Over::Plain(own) };
        loops.iter().map(over).collect()
    }

    /// Returns the buffer of the sums.
    fn sum_columns(
        &self,
        scop: &mut Scop<'c>,
        phases: &[Phase],
        all: &mut Vec<Added>,
    ) -> Edit<usize> {
        let FactorPack { place, sum, .. } = self.pack;
        let (results, element) =
            (self.column_iterators(), self.element_of(&self.column_iterators())?);
        let sums = self.add_buffer(scop, WORD_BITS, results.len());
        let frame = self.ahead_of(place, "columns", &self.source.domain, &results)?;
        all.push(self.clear(scop, frame, (sums, &element), &plain(&results))?);
        for phase in phases {
            let loops = [&results[..], &self.summed].concat();
            let name = format!("column_terms{}", phase.name);
            let frame = self.ahead_of(place, &name, &phase.groups, &loops)?;
            let mut body = scop.new_statement(sum.statement, &frame.domain)?;
            let (b, cores) = (body.builder(), self.unpack(&mut body, &frame, phase)?);
            let offsets =
                b.muli(self.offset(&mut body, &frame, COLUMN)?, word(b, cores.len() as i64));
            add_to(
                &mut body,
                sums,
                &frame.subscripts(&element)?,
                cores.into_iter().chain([offsets]),
            )?;
            body.finish()?;
            all.push(Added::new(frame.instances, &self.columns_in_lanes(&loops))?);
        }
        Ok(sums)
    }

    /// Returns the buffer of the sums.
    fn sum_row(&self, scop: &mut Scop<'c>, all: &mut Vec<Added>) -> Edit<usize> {
        let (place, domain) = (&self.pack.columns, &self.source.domain);
        let (results, element) = (self.row_iterators()?, self.element_of(&self.row_iterators()?)?);
        let of = scop.op.ctx().int_type(WORD_BITS);
        let sums = scop.add_temporary(of, place.outer.len() + results.len());
        let frame = self.ahead_of(place, "row", domain, &results)?;
        let count = |&own: &usize| {
            let (low, high) = range(domain, own).ok()?;
            high?.checked_sub(low?)?.checked_add(1)
        };
        let count = results.iter().try_fold(1i64, |all, own| all.checked_mul(count(own)?));
        let is_few = count.is_some_and(|count| count <= MOST_ROW_SUMS);
        let over = if is_few { Over::Unrolled } else { Over::Plain };
        let over_results = results.iter().copied().map(over).collect_vec();
        all.push(self.clear(scop, frame, (sums, &element), &over_results)?);

        let loops = [&results[..], &self.summed].concat();
        let frame = self.ahead_of(place, "row_terms", domain, &loops)?;
        let mut body = scop.new_statement(self.pack.sum.statement, &frame.domain)?;
        let mut cores = Vec::new();
        for factor in self.products.side(ROW) {
            let core = body.recompute(&self.source, factor.core, &frame.instance)?;
            let b = body.builder();
            cores.push(b.muli(to_word(b, core), word(b, self.row_weight().unwrap_or(1))));
        }
        add_to(&mut body, sums, &frame.subscripts(&element)?, cores)?;
        body.finish()?;
        all.push(Added::new(frame.instances, &[over_results, plain(&self.summed)].concat())?);
        Ok(sums)
    }

    /// The offset of the packed factor, if the row's sum can take it in as a weight for nothing.
    fn row_weight(&self) -> Option<i64> {
        self.products.offsets(COLUMN).is_empty().then_some(-self.bias)
    }

    fn column_iterators(&self) -> Vec<usize> {
        [&self.batch[..], &[self.pack.column]].concat()
    }

    /// What the row's factor depends on, apart from the loops of the sum and those round the columns.
    fn row_iterators(&self) -> Edit<Vec<usize>> {
        let mut all = Vec::new();
        for own in self.products.uses(ROW).iterators {
            let value = iterator(&self.source.domain, own)?;
            let is_outer = |outer: &Aff| outer.plain_is_equal(&value) == Ok(true);
            if !self.summed.contains(&own) && !self.pack.columns.outer.iter().any(is_outer) {
                all.push(own);
            }
        }
        Ok(all)
    }

    fn element_of(&self, iterators: &[usize]) -> Edit<Vec<Aff>> {
        iterators.iter().map(|&own| iterator(&self.source.domain, own)).collect()
    }

    fn clear(
        &self,
        scop: &mut Scop<'c>,
        frame: Frame,
        (sums, element): (usize, &[Aff]),
        loops: &[Over],
    ) -> Edit<Added> {
        let mut body = scop.new_statement(self.pack.sum.statement, &frame.domain)?;
        body.store(word(body.builder(), 0), sums, &frame.subscripts(element)?)?;
        body.finish()?;
        Added::new(frame.instances, loops)
    }

    /// Adds the products of the cores. `outer` maps instances to the loops round the sum.
    fn dot(&self, scop: &mut Scop<'c>, phase: &Phase, outer: &Map) -> Edit<Added> {
        let name = format!("{}_dot{}", self.source.name, phase.name);
        let any_group = Map::from_multi_aff(&self.with_grouped(&phase.first)?)?;
        let instances = any_group.intersect_domain(&phase.groups)?.apply_range(outer)?.reverse()?;
        let instances = instances.set_tuple_name(Dim::Out, &name)?.coalesce()?;
        let frame = self.inside(&self.pack.place)?;
        let mut body =
            scop.new_statement(self.pack.sum.statement, &instances.range()?.coalesce()?)?;
        let (b, rows) = (body.builder(), self.cores(&mut body, &frame, phase, ROW)?);
        let columns = self.unpack(&mut body, &frame, phase)?;
        self.add_to_result(&mut body, rows.into_iter().zip(columns).map(|(x, y)| b.muli(x, y)))?;
        body.finish()?;
        Added::new(instances, &plain(&self.summed))
    }

    /// Leaves the statement one instance for each sum, which adds what the offsets contribute.
    fn correct(&self, scop: &mut Scop<'c>, columns: Option<usize>, row: Option<usize>) -> Edit {
        let sum = &self.pack.sum;
        let mut firsts = self.source.domain.clone();
        for (&own, &start) in sum.iterators.iter().zip(&sum.starts) {
            firsts = firsts.fix_si(Dim::Set, own, start as i32)?;
        }
        let (mut body, mut terms) = (scop.extend_body(sum.statement, &firsts), Vec::new());
        for (sums, place, results, side) in [
            (columns, &self.pack.place, self.column_iterators(), ROW),
            (row, &self.pack.columns, self.row_iterators()?, COLUMN),
        ] {
            let (Some(sums), frame) = (sums, self.inside(place)?) else { continue };
            let total = body.load(sums, &frame.subscripts(&self.element_of(&results)?)?)?;
            terms.push(match self.row_weight().filter(|_| side == COLUMN) {
                Some(_) => total,
                None => body.builder().muli(total, self.offset(&mut body, &frame, side)?),
            });
        }
        self.add_to_result(&mut body, terms)?;
        body.replace_body(sum.statement);
        Ok(())
    }

    fn add_to_result(
        &self,
        body: &mut NewStatement<'_, 'c>,
        terms: impl IntoIterator<Item = Value<'c>>,
    ) -> Edit {
        let result = self.source.accesses.iter().find(|access| access.is_write());
        let result = result.expect("a reduction has a store");
        add_to(body, result.array, &result.affine_subscripts()?, terms)
    }
}

fn plain(iterators: &[usize]) -> Vec<Over> {
    iterators.iter().copied().map(Over::Plain).collect()
}

fn total<'c>(b: Builder<'c>, terms: impl IntoIterator<Item = Value<'c>>) -> Value<'c> {
    terms.into_iter().reduce(|sum, term| b.addi(sum, term)).unwrap_or_else(|| word(b, 0))
}

fn add_to<'c>(
    body: &mut NewStatement<'_, 'c>,
    array: usize,
    at: &MultiAff,
    terms: impl IntoIterator<Item = Value<'c>>,
) -> Edit {
    let old = body.load(array, at)?;
    body.store(total(body.builder(), [old].into_iter().chain(terms)), array, at)
}
