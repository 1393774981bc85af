//! `pack-factor LOOP LOAD [FIELDS] COLUMN=LANES`: what a sum of integer products must be like for
//! one of its factors to be packed ahead of a loop. `factor_statements` does the packing.

use super::accesses::{find_access, is_contiguous, varies};
use super::editor::{Edit, Editor, Path, Refusal};
use super::factors::{COLUMN, Products, ROW, Uses};
use super::hyperplane::{counted_iterator, range};
use super::script::{Fields, Sized};
use crate::model::Scop;
use crate::tree::LoopMark;
use itertools::Itertools;
use polyhex_isl::{Aff, Dim, Set};

/// The loops over a row's sums are unrolled if it has no more, so that each can be a register.
pub const MOST_ROW_SUMS: i64 = 4;

#[derive(Clone)]
pub struct FactorPack {
    pub sum: Sum,
    /// The loop before which the factor is packed.
    pub place: Place,
    /// The loop whose iterations are the lanes, and its iterator.
    pub columns: Place,
    pub column: usize,
    /// Bytes that are to change their sign are moved by 128.
    pub fields: Fields,
}

#[derive(Clone)]
pub struct Place {
    pub name: String,
    /// The values that the statement gives the loops round this one.
    pub outer: Vec<Aff>,
}

/// The innermost loops round a statement that only add to one element, each over a range that
/// starts at a constant and that no other iterator changes.
#[derive(Clone)]
pub struct Sum {
    pub statement: usize,
    /// The outermost of them.
    pub path: Path,
    pub name: String,
    /// Their iterators, outermost first, and the first value of each.
    pub iterators: Vec<usize>,
    pub starts: Vec<i64>,
}

impl Sum {
    /// The position in `iterators` of the one whose neighbouring values share a word: the longest
    /// along which the row's factor is contiguous, or else the longest.
    pub fn grouped(&self, scop: &Scop, row: &Uses) -> Edit<usize> {
        let statement = &scop.statements[self.statement];
        let merit = |at: usize| {
            let iterator = self.iterators[at];
            let last = range(&statement.domain, iterator)?.1.unwrap_or(i64::MAX);
            let length = last.saturating_sub(self.starts[at]).saturating_add(1);
            let is_dense = |&load: &usize| is_contiguous(&statement.accesses[load], iterator);
            Ok(((length >= 4 && row.loads.iter().all(is_dense), length), at))
        };
        let merits = (0..self.iterators.len()).map(merit).collect::<Edit<Vec<_>>>()?;
        Ok(merits.into_iter().max().map_or(0, |(_, at)| at))
    }
}

impl Editor {
    pub fn pack_factor(
        &mut self,
        scop: &Scop,
        (name, load): (&str, &str),
        (columns, lanes): &Sized,
        fields: Fields,
    ) -> Edit {
        let (statement, access) = find_access(scop, load)?;
        let (path, column_path) = (self.find(name)?, self.find(columns)?);
        let (storage, own) = (&self.storage, &scop.statements[statement].name);
        if storage.factors.iter().any(|pack| pack.sum.statement == statement)
            || storage.microkernels.iter().any(|kernel| kernel.statement == statement)
            || !storage.overlaps.is_empty()
        {
            let why = format!("{own} is packed already, in a microkernel, or beside an 'overlap'");
            return Err(Refusal(why));
        }
        let sum = self.sum_of(scop, statement)?;
        let Some(sum) = sum.filter(|sum| self.enclosing(&sum.path).contains(&column_path)) else {
            return Err(Refusal(format!(
                "inside '{columns}', {own} must be alone in loops that add to one element, from constant starts"
            )));
        };
        if !column_path.starts_with(&path) {
            return Err(Refusal(format!("'{columns}' must be '{name}' or inside it")));
        }
        let column = counted_iterator(&self.value(&column_path, statement)?)?;
        let found =
            column.and_then(|it| Some((it, Products::of(scop, statement, it, &sum.iterators)?)));
        let Some((column, products)) =
            found.filter(|(_, products)| products.uses(COLUMN).loads.contains(&access))
        else {
            return Err(Refusal(format!(
                "{own} must add products to an i32, of which only the factors with '{load}' vary with '{columns}'"
            )));
        };
        for (side, path) in [(COLUMN, &path), (ROW, &column_path)] {
            if self.changes(scop, path, statement, &products.uses(side))? {
                let name = &self.member(path).name;
                return Err(Refusal(format!("'{name}' writes an array that a factor reads")));
            }
        }

        self.mark(columns, LoopMark::Vectorize(*lanes as u32).text())?;
        // New statements go before these loops, so each must start a band.
        for path in [&path, &column_path, &sum.path] {
            self.notes_at(path).joined = false;
        }
        let place = |path: &Path| -> Edit<Place> {
            let outer = self.outer_values(path, statement)?;
            Ok(Place { name: self.member(path).name.clone(), outer })
        };
        let (place, columns) = (place(&path)?, place(&column_path)?);
        // The vectorizer can then tell that a panel is at most one vector wide.
        if !self.notes(&columns.name).tile_sizes.is_empty() {
            self.rebase(&columns.name)?;
        }
        self.freeze(&path, "pack-factor");
        self.storage.factors.push(FactorPack { sum, place, columns, column, fields });
        Ok(())
    }

    /// Whether the loop at `path` writes an array that `statement` reads by one of these loads.
    pub fn changes(
        &self,
        scop: &Scop,
        path: &[usize],
        statement: usize,
        read: &Uses,
    ) -> Edit<bool> {
        let accesses = &scop.statements[statement].accesses;
        let arrays = read.loads.iter().map(|&load| accesses[load].array).collect_vec();
        Ok(self.statements_at(path)?.into_iter().map(|own| &scop.statements[own]).any(|own| {
            own.opaque || own.accesses.iter().any(|it| it.is_write() && arrays.contains(&it.array))
        }))
    }

    /// `None` unless the statement is a reduction, in one place of the tree, with such loops.
    pub fn sum_of(&self, scop: &Scop, statement: usize) -> Edit<Option<Sum>> {
        let own = &scop.statements[statement];
        let Some(reduction) = own.reduction else { return Ok(None) };
        let holds = |path: &Path| {
            self.tree.at(path).children.is_empty()
                && self.statements_at(path).is_ok_and(|all| all == [statement])
        };
        let Ok(mut path) = self.paths(Vec::new()).into_iter().filter(holds).exactly_one() else {
            return Ok(None);
        };
        if !own.domain.is_subset(&self.instances(&path, statement)?)? {
            return Ok(None);
        }
        let (mut iterators, mut starts) = (Vec::new(), Vec::new());
        while let Some(outer) = self.enclosing(&path).pop().filter(|it| it.len() + 1 == path.len())
            && let Some(iterator) = counted_iterator(&self.value(&outer, statement)?)?
            && !varies(&own.accesses[reduction.store], iterator)
            && let Some(start) = own_range_start(&own.domain, iterator)?
            && self.is_only_loop_over(&outer, statement, iterator)?
        {
            iterators.insert(0, iterator);
            starts.insert(0, start);
            path = outer;
        }
        Ok((!iterators.is_empty()).then(|| {
            let name = self.member(&path).name.clone();
            Sum { statement, path, name, iterators, starts }
        }))
    }

    /// No loop round the one at `path` depends on `iterator`, as one over its tiles would.
    fn is_only_loop_over(&self, path: &[usize], statement: usize, iterator: usize) -> Edit<bool> {
        let outer = self.outer_values(path, statement)?;
        Ok(outer.iter().all(|value| value.involves_dims(Dim::In, iterator, 1) == Ok(false)))
    }
}

/// The values that `iterator` takes in `domain`, with all other iterators left free.
pub fn values_of(domain: &Set, iterator: usize) -> Edit<Set> {
    let later = domain.dim(Dim::Set)? - iterator - 1;
    domain.eliminate(Dim::Set, iterator + 1, later)?.eliminate(Dim::Set, 0, iterator)?.coalesce()
}

/// The first value of `iterator`, if that is a constant, and the others follow without gaps up to an
/// end that depends on no other iterator.
fn own_range_start(domain: &Set, iterator: usize) -> Edit<Option<i64>> {
    let Some(start) = range(domain, iterator)?.0.and_then(|it| i32::try_from(it).ok()) else {
        return Ok(None);
    };
    let (own, others) = (values_of(domain, iterator)?, domain.eliminate(Dim::Set, iterator, 1)?);
    let whole = own.remove_divs()?.simple_hull()?.to_set()?.intersect(&others)?;
    let first = others.fix_si(Dim::Set, iterator, start)?;
    Ok((whole.is_subset(domain)? && first.is_subset(domain)?).then_some(start.into()))
}
