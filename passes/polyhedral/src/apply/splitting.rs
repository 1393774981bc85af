//! Index-set splitting: the commands that give parts of a statement's instances loops of their own.

use super::accesses::find_access;
use super::affine::read_value;
use super::editor::{Edit, Editor, Refusal, loop_of};
use super::hyperplane::{image, mapped_into, preceding, tuple, with_value};
use super::script::Sized;
use crate::model::{Scop, Statement};
use itertools::Itertools;
use polyhex_isl::{Aff, AstLoopType, PwAff, Set, UnionSet, Val};

impl Editor {
    /// Replaces the subtree at `path` by a copy for each phase that has instances. A phase has a
    /// suffix for the names of its loops, and a set for each statement.
    pub(super) fn in_phases(
        &mut self,
        path: &[usize],
        phases: Vec<(Option<&str>, Vec<Set>)>,
    ) -> Edit {
        let mut parts = Vec::new();
        for (suffix, sets) in phases {
            let mut filter = UnionSet::empty_ctx(self.domain.ctx())?;
            for set in sets.iter().map(Set::coalesce).collect::<Edit<Vec<_>>>()? {
                filter = if set.is_empty()? { filter } else { filter.add_set(&set)? };
            }
            parts.push((filter, suffix));
        }
        self.replicate(path, parts)
    }

    /// Splits a loop over one statement at the iteration that overwrites what `load` reads.
    pub fn pivot(&mut self, scop: &Scop, name: &str, load: &str) -> Edit {
        let (path, (statement, read)) = (self.find(name)?, find_access(scop, load)?);
        if self.statements_at(&path)? != [statement] {
            return Err(Refusal(format!("'{name}' must hold only the statement of '{load}'")));
        }
        let time = self.outer_values(&[&path[..], &[0]].concat(), statement)?;
        let phases = round_pivot(
            &scop.statements[statement],
            read,
            &self.instances(&path, statement)?,
            &time,
        )?;
        let Some(phases) = phases else {
            return Err(Refusal(format!("the statement does not write the array of '{load}'")));
        };
        self.in_phases(
            &path,
            PIVOT_PHASES.map(Some).into_iter().zip(phases.map(|set| vec![set])).collect(),
        )
    }

    /// Gives the loop a second version, for the sizes at which some iterator of `statement` stays
    /// below its number in `least`.
    pub fn version(&mut self, name: &str, statement: &str, least: &[Sized]) -> Edit {
        let path = self.find(name)?;
        let domain = self.instances(&path, self.statement(statement)?)?;
        let all = domain.params()?;
        let mut large = Set::universe(&all.get_space()?)?;
        for (iterator, least) in least {
            let least = Val::int_from_si(domain.ctx(), -least)?;
            let beyond =
                PwAff::from_aff(&read_value(iterator, &domain)?.add_constant_val(&least)?)?;
            let sizes =
                domain.intersect(&beyond.nonneg_set()?)?.params()?.remove_divs()?.gist(&all)?;
            // A size that is small in every run needs no test.
            if !sizes.is_empty()? {
                large = large.intersect(&sizes)?;
            }
        }
        let large = large.coalesce()?;
        if large.plain_is_universe()? {
            return Err(Refusal("these sizes do not depend on the parameters".into()));
        }
        let (mut at_large, mut at_small) = (Vec::new(), Vec::new());
        for statement in self.statements_at(&path)? {
            let own = self.instances(&path, statement)?;
            at_small.push(own.subtract(&own.intersect_params(&large)?)?);
            at_large.push(own.intersect_params(&large)?);
        }
        self.in_phases(&path, vec![(None, at_large), (Some("small"), at_small)])
    }

    /// Unrolls a strip of rows into the loop inside it, each row `lag` iterations behind the one
    /// above. Columns that only some rows have run row by row, before or after the others, and
    /// statements that are in no inner loop run after.
    ///
    /// ```text
    /// row 0   b b J J J J
    /// row 1     b J J J J a        b: before, J: jammed, a: after
    /// row 2       J J J J a a
    /// ```
    pub fn jam(&mut self, (name, lag): &Sized) -> Edit {
        let path = self.find(name)?;
        let (name, rows) = (&self.member(&path).name.clone(), self.strip_length(&path)?);
        let mut inner = self.branches(&[&path[..], &[0]].concat());
        inner.retain(|branch| loop_of(self.tree.at(branch)).is_some());

        let (mut cells, mut full_cells) = (Vec::new(), None::<Set>);
        for branch in &inner {
            let statements = self.statements_at(branch)?;
            let row = self.hyperplane(&path, &statements)?.point(rows)?;
            let column = self.hyperplane(branch, &statements)?.plus(&row.scaled(*lag)?)?;
            for (statement, column) in column.0 {
                let domain = self.instances(&path, statement)?;
                let cell =
                    tuple(&domain, &[self.outer_values(&path, statement)?, vec![column]].concat())?;
                for end in [0, rows - 1] {
                    let own = image(&with_value(&domain, row.of(statement)?, end)?, &cell)?;
                    full_cells =
                        Some(full_cells.map_or(Ok(own.clone()), |all| all.intersect(&own))?);
                }
                cells.push((statement, cell));
            }
        }
        let full_cells = match full_cells {
            Some(full) if !full.is_empty()? && cells.iter().map(|(own, _)| own).all_unique() => {
                full
            }
            _ => return Err(Refusal(format!("the iterations of '{name}' share no inner loop"))),
        };
        let earlier_cells = preceding(&full_cells)?.subtract(&full_cells)?;
        let (mut before, mut full, mut after) = (Vec::new(), Vec::new(), Vec::new());
        for statement in self.statements_at(&path)? {
            let mut rest = self.instances(&path, statement)?;
            if let Some((_, cell)) = cells.iter().find(|(own, _)| *own == statement) {
                let (jammed, earlier) = (
                    mapped_into(&rest, cell, &full_cells)?,
                    mapped_into(&rest, cell, &earlier_cells)?,
                );
                rest = rest.subtract(&jammed)?.subtract(&earlier)?;
                full.push(jammed);
                before.push(earlier);
            }
            after.push(rest);
        }

        let columns = inner.iter().map(|branch| self.member(branch).name.clone()).collect_vec();
        self.in_phases(
            &path,
            vec![(Some("before"), before), (None, full), (Some("after"), after)],
        )?;
        self.fuse(&columns.iter().map(String::as_str).collect_vec())?;
        self.rebase(name)?;
        if *lag != 0 {
            self.skew(&columns[0], &[(name.clone(), *lag)])?;
        }
        self.interchange(&[&columns[0], name])?;
        self.set_option(name, AstLoopType::Unroll)
    }
}

/// The suffixes of the loops that [`Editor::pivot`] makes.
pub const PIVOT_PHASES: [&str; 3] = ["before", "pivot", "after"];

/// The `instances` before, at and after those that overwrite what their own access `read` reads,
/// in the last loop of `time`. `None` if the statement does not write that array.
pub fn round_pivot(
    statement: &Statement,
    read: usize,
    instances: &Set,
    time: &[Aff],
) -> Edit<Option<[Set; 3]>> {
    let read = &statement.accesses[read];
    let write = statement.accesses.iter().find(|own| own.is_write() && own.array == read.array);
    let Some(write) = write else { return Ok(None) };
    let pivot = write.relation.intersect(&read.relation)?.domain()?.intersect(instances)?;
    let time = tuple(instances, time)?;
    let before = mapped_into(instances, &time, &preceding(&image(&pivot, &time)?)?)?;
    let after = instances.subtract(&before)?.subtract(&pivot)?;
    Ok(Some([before.subtract(&pivot)?, pivot, after]))
}
