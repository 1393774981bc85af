//! `microkernel i j k`: a tile of a contraction whose accumulators stay in vector registers.
//!
//! ```text
//! for i, for j, for k    =>    for i.before, for j.before (lanes), for k.before
//!                              for j.full (lanes), for k.full, for i.full (unrolled)
//!                              for j.narrow (fewer lanes), for k.narrow, for i.narrow (unrolled)
//!                              for i.after, for j.after (lanes), for k.after
//!                              for k.scalar, for i.scalar, for j.scalar
//! ```
//!
//! `tile_parts` sorts the instances into these five nests. Every result keeps the order of its
//! updates, and in the vector nests nothing but those updates touches it.

use super::accesses::{coefficients, varies};
use super::editor::{Edit, Editor, Notes, Refusal, loop_of};
use super::hyperplane::{Hyperplane, counted_iterator};
use super::operands::{Operand, operands};
use super::packing::Pack;
use super::tile_parts::{Tiling, tile_parts};
use crate::model::{Scop, Statement};
use crate::tree::LoopMark;
use itertools::Itertools;
use polyhex_analysis::limits::MAX_VECTOR_ELEMENTS;
use polyhex_isl::{Aff, AstLoopType, Dim, Set};

/// The instances of one statement that run in register tiles.
#[derive(Clone)]
pub struct Microkernel {
    pub statement: usize,
    pub instances: Set,
    /// The loop of which one iteration is one tile.
    pub tile_loop: String,
    /// The row, the column and the reduction dimensions.
    pub dimensions: Vec<Dimension>,
    pub lanes: i64,
    pub operands: Vec<Operand>,
    pub packs: Vec<Pack>,
}

/// A loop inside a register tile.
#[derive(Clone)]
pub struct Dimension {
    pub iterator: usize,
    pub value: Aff,
    pub tile_sizes: Vec<i64>,
}

impl Editor {
    /// `loops` are the row, the column and the reduction dimensions.
    pub fn microkernel(&mut self, scop: &Scop, loops: &[&str]) -> Edit {
        let paths = self.perfect_nest(loops)?;
        let names = paths.iter().map(|path| self.member(path).name.clone()).collect_vec();
        let top = paths.iter().min().cloned().unwrap_or_default();
        let tiling = self.tiling(&top, &paths)?;
        let tile_path = &top[..top.len() - 1];
        let tile_loop = self.member(tile_path).name.clone();

        let (mut phases, mut rest) = (Vec::new(), tiling.instances.clone());
        for (&statement, instances) in &tiling.instances {
            let dimensions = self.dimensions(&paths, statement)?;
            let Some(operands) = updates_a_tile(&scop.statements[statement], &dimensions) else {
                continue;
            };
            let name = &scop.statements[statement].name;
            if self.storage.microkernels.iter().any(|kernel| kernel.statement == statement) {
                return Err(Refusal(format!("{name} already has a microkernel")));
            }
            let parts = tile_parts(scop, &tiling, statement)?
                .ok_or_else(|| Refusal(format!("no tile of {name} is full")))?;
            rest.insert(statement, instances.subtract(&parts.vectorized)?);
            phases.push(("before", tiling.columns, vec![parts.before]));
            phases.push(("full", tiling.columns, vec![parts.full]));
            phases.extend(parts.narrow.map(|(set, lanes)| ("narrow", lanes, vec![set])));
            phases.push(("after", tiling.columns, vec![parts.after]));
            self.storage.microkernels.push(Microkernel {
                statement,
                instances: parts.vectorized,
                tile_loop: tile_loop.clone(),
                dimensions,
                lanes: tiling.columns,
                operands,
                packs: Vec::new(),
            });
        }
        if phases.is_empty() {
            return Err(Refusal(format!(
                "no statement updates an element that '{}' and '{}' choose and the other loops do not, \
                 in straight-line code with linear subscripts",
                names[0], names[1]
            )));
        }

        phases.push(("scalar", 1, rest.into_values().collect()));
        phases.retain(|(.., sets)| sets.iter().any(|set| set.is_empty() != Ok(true)));
        let (kinds, phases): (Vec<_>, Vec<_>) = phases
            .into_iter()
            .map(|(kind, lanes, sets)| ((kind, lanes), (Some(kind), sets)))
            .unzip();

        // The first reduction dimension may or may not be cut into blocks.
        let is_cut = self.strip_length(&paths[2]).is_ok();
        names[..2 + usize::from(is_cut)].iter().try_for_each(|name| self.rebase(name))?;
        paths.iter().for_each(|path| *self.notes_at(path) = Notes::default());
        self.in_phases(&top, phases)?;
        for (branch, &(kind, lanes)) in self.branches(&top).iter().zip(&kinds) {
            let copies = paths.iter().map(|path| [&branch[..], &path[top.len()..]].concat());
            let copies = copies.map(|path| self.member(&path).name.clone()).collect_vec();
            self.shape_phase(kind, &copies.iter().map(String::as_str).collect_vec(), lanes)?;
        }

        // In a factorization, the scalar instances of a tile may have to come first.
        if !self.keeps_order(scop, tile_path)? {
            self.tree.at_mut(&top).children.rotate_right(usize::from(kinds.len() > 1));
            if !matches!(kinds[..], [.., ("scalar", _)]) || !self.keeps_order(scop, tile_path)? {
                return Err(Refusal("these tiles would break a dependence".into()));
            }
        }
        self.freeze(tile_path, "microkernel");
        Ok(())
    }

    /// `top` is the outermost of `paths`.
    fn tiling(&self, top: &[usize], paths: &[Vec<usize>]) -> Edit<Tiling> {
        let (rows, columns) = (self.strip_length(&paths[0])?, self.strip_length(&paths[1])?);
        let is_loop = |path: &[usize]| loop_of(self.tree.at(path)).is_some();
        let inside = self.paths(top.to_vec()).into_iter().filter(|path| is_loop(path));
        if inside.count() != paths.len()
            || !top.split_last().is_some_and(|(_, above)| is_loop(above))
        {
            return Err(Refusal("these must be all the loops inside the loops over tiles".into()));
        }
        if !(2..=MAX_VECTOR_ELEMENTS.into()).contains(&columns) {
            return Err(Refusal(format!("a tile has from 2 to {MAX_VECTOR_ELEMENTS} columns")));
        }
        let (statements, mut outer) = (self.statements_at(top)?, Vec::new());
        for path in self.enclosing(top) {
            if let Some(LoopMark::Vectorize(_)) = self.loop_mark(&path) {
                return Err(Refusal(format!(
                    "'{}' is vectorized already",
                    self.member(&path).name
                )));
            }
            let level = self.hyperplane(&path, &statements)?;
            if level.0.values().all(|value| value.dim(Dim::Div) == Ok(0)) {
                outer.push(level);
            }
        }
        let level = |path: &Vec<usize>| self.hyperplane(path, &statements);
        let instances = statements.iter().map(|&own| Ok((own, self.instances(top, own)?)));
        Ok(Tiling {
            instances: instances.collect::<Edit<_>>()?,
            outer,
            row: level(&paths[0])?,
            column: level(&paths[1])?,
            reductions: paths[2..].iter().map(level).collect::<Edit<Vec<Hyperplane>>>()?,
            rows,
            columns,
        })
    }

    /// Empty unless each of the loops counts one iterator of `statement`.
    fn dimensions(&self, paths: &[Vec<usize>], statement: usize) -> Edit<Vec<Dimension>> {
        let mut all = Vec::new();
        for path in paths {
            let value = self.value(path, statement)?;
            let Some(iterator) = counted_iterator(&value)? else { return Ok(Vec::new()) };
            all.push(Dimension {
                iterator,
                value,
                tile_sizes: self.notes(&self.member(path).name).tile_sizes,
            });
        }
        Ok(all)
    }

    /// Orders and marks the row, the column and the reduction dimensions of one nest.
    fn shape_phase(&mut self, kind: &str, loops: &[&str], lanes: i64) -> Edit {
        let (row, column, reductions) = (&loops[..1], &loops[1..2], &loops[2..]);
        let has_all_rows = matches!(kind, "full" | "narrow");
        let order = match kind {
            _ if has_all_rows => [column, reductions, row],
            // With the reduction outermost, successive instances update different results.
            "scalar" => [reductions, row, column],
            _ => [row, column, reductions],
        };
        self.interchange(&order.concat())?;
        if has_all_rows {
            self.set_option(row[0], AstLoopType::Unroll)?;
        }
        self.mark(column[0], LoopMark::Vectorize(lanes as u32).text())
    }
}

/// The statement's operands, if the row and the column choose the one element that it writes, and
/// the other dimensions do not.
fn updates_a_tile(statement: &Statement, dimensions: &[Dimension]) -> Option<Vec<Operand>> {
    let iterators = dimensions.iter().map(|dimension| dimension.iterator).collect_vec();
    let &[row, column, ..] = &iterators[..] else { return None };
    let result = statement.accesses.iter().filter(|access| access.is_write()).exactly_one().ok()?;
    let is_contraction = !statement.opaque
        && iterators.iter().all_unique()
        && iterators.iter().all(|&own| varies(result, own) == (own == row || own == column))
        && statement.accesses.iter().all(|access| coefficients(access).is_some());
    operands(statement, row, column).filter(|_| is_contraction)
}
