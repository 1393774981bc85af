//! Bounds a subscript that comes from a table, by having the guard read that table.
//!
//! ```text
//! for y, x { out[y][x] = in[y * stride + columns[x]] }      the guard finds the least and the greatest of columns[]
//! ```
//!
//! This is the inspector of an inspector-executor scheme. It is worth its time only where the nest
//! does more than one thing with each entry.

use super::{Atom, Forms, Polynomial, Symbol, Test, Uses};
use crate::{
    flow::{BlockId, LoopId},
    llvm::{Opcode::*, Type, Value},
};
use indexmap::IndexMap;
use itertools::Itertools;

/// Each doubles the places at which a subscript may have its ends.
const MOST_TABLES_IN_A_SUBSCRIPT: usize = 2;

/// The entries that one load reads. The source reads them all.
pub struct Table {
    pub first: Polynomial,
    /// In bytes.
    pub step: i128,
    pub count: Polynomial,
    looped: LoopId,
}

#[derive(Default)]
pub struct Scans {
    /// By their loads.
    pub tables: IndexMap<Value, Table>,
    /// The tables can be read if these hold.
    pub tests: Vec<Test>,
}

impl Scans {
    /// The tables that the guard could read. It reads only those of which it needs a bound.
    pub fn of(forms: &mut Forms, uses: &Uses) -> Self {
        let tables =
            uses.accesses.keys().filter_map(|&load| Some((load, table(forms, uses, load)?)));
        Self { tables: tables.collect(), tests: Vec::new() }
    }

    pub fn table(&self, forms: &Forms, symbol: Symbol) -> Option<&Table> {
        self.tables.get(&forms.value(symbol.number))
    }

    /// Whether all the data in a value comes from tables.
    pub fn bound(&self, forms: &Forms, value: &Polynomial) -> bool {
        data(&[forms.expanded(value)]).into_iter().all(|it| self.table(forms, it).is_some())
    }

    /// Tuples without data, with each table at one of its ends, that `block` certainly computes.
    pub fn attained(
        &self,
        forms: &mut Forms,
        block: BlockId,
        tuple: &[Polynomial],
    ) -> Option<Vec<Vec<Polynomial>>> {
        let tuple = tuple.iter().map(|it| forms.expanded(it)).collect_vec();
        let symbols = data(&tuple);
        let loops: Vec<_> =
            symbols.iter().map(|&it| Some(self.table(forms, it)?.looped)).collect::<Option<_>>()?;
        // Each entry then meets all values of the other counters.
        let is_free = |&looped: &LoopId| tuple.iter().all(|it| !it.has_counter(looped));
        ((1..=MOST_TABLES_IN_A_SUBSCRIPT).contains(&loops.len())
            && loops.iter().all_unique()
            && loops.iter().all(is_free)
            && fills_box(forms, block))
        .then_some(())?;
        let ends = symbols.iter().map(|&it| [Atom::Least(it), Atom::Greatest(it)]);
        let at_ends = |ends: Vec<Atom>| {
            let end = |atom: &Atom| {
                let at = symbols.iter().position(|&it| *atom == Atom::Data(it))?;
                Some(ends[at].clone().into())
            };
            tuple.iter().map(|it| it.substitute(&end)).collect()
        };
        Some(ends.multi_cartesian_product().map(at_ends).collect())
    }
}

fn data(values: &[Polynomial]) -> Vec<Symbol> {
    let atoms = values.iter().flat_map(Polynomial::atoms);
    atoms.filter_map(|it| if let Atom::Data(it) = it { Some(*it) } else { None }).unique().collect()
}

fn table(forms: &mut Forms, uses: &Uses, load: Value) -> Option<Table> {
    let (region, address) = (forms.region, uses.accesses[&load].plain());
    (load.is(LLVMLoad) && matches!(load.ty(), Type::Int(_))).then_some(())?;
    let moving = address.filter(|monomial, _| !monomial.iter().all(Atom::is_invariant));
    let (monomial, step) = moving.terms().exactly_one().ok()?;
    let [Atom::Counter(Symbol { number: looped, .. })] = monomial[..] else { return None };
    let is_reused = region.loops_around(looped).len() > 1
        || region.loops().any(|it| region.flow.parent(it) == Some(looped));
    let is_written = uses
        .accesses
        .iter()
        .any(|(access, own)| access.is(LLVMStore) && forms.base(own) == forms.base(&address));
    (is_reused && !is_written && fills_box(forms, region.block_of(load)?)).then_some(())?;
    let counted = forms.counted(looped)?;
    let first = address.with_counter(looped, &counted.lower);
    Some(Table { first, step, count: counted.upper - counted.lower, looped })
}

/// Whether a block runs for all combinations of its counters' values.
fn fills_box(forms: &mut Forms, block: BlockId) -> bool {
    let region = forms.region;
    region.always_runs(block)
        && region.loops_around(block).into_iter().all(|looped| {
            forms
                .counted(looped)
                .is_some_and(|it| it.lower.is_invariant() && it.upper.is_invariant())
        })
}
