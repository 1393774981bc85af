//! Recurrences along rows, such as recursive filters, and reductions of rows shorter than a vector.
//!
//! Only different rows can be the lanes of such a loop, and in memory they lie far apart. So each
//! strip of rows gets a transposed copy of what it touches:
//!
//! ```text
//! for each strip
//!   copy[x][row] = source[row][x]      the columns that are read before they are written
//!   for row { the body, on copy }      contiguous in `row`, for the vectorizer
//!   result[row][x] = copy[x][row]      exactly the columns that are written
//! ```
//!
//! The copies are plain nests, which the rest of the pass turns into tiles.

use itertools::Itertools;
use polyhex_analysis::{Linear, attributes, memory::may_alias_in};
use polyhex_dialect_hvx::Hvx;
use polyhex_ir::prelude::*;
use std::{collections::HashSet, ops::Range};

/// With fewer rows or columns, the copies cost more than they save.
const FEWEST: i64 = 16;
const MOST_BUFFER_BYTES: i64 = 1 << 22;
const MOST_OPS: usize = 500;

/// The accesses to one row of a memref.
struct Row<'c> {
    memref: Value<'c>,
    /// All subscripts but the last.
    subscripts: Vec<Linear<'c>>,
    touches: Vec<Touch<'c>>,
}

struct Touch<'c> {
    access: Access<'c>,
    /// The column is `direction × iterator + offset`, and the direction is 0 outside a loop.
    direction: i64,
    offset: i64,
    columns: Range<i64>,
}

pub struct Sweep<'c> {
    outer: For<'c>,
    rows: Vec<Row<'c>>,
    lanes: i64,
}

impl<'c> Sweep<'c> {
    pub fn plan(outer: For<'c>, hvx: Hvx) -> Option<Self> {
        let is_flat = |op: Op| op.children().all(|child| child.region_count() == 0);
        let few_rows = outer.trip_count().is_some_and(|trips| trips < FEWEST as u64);
        (outer.has_unit_step()
            && outer.result_count() == 0
            && !few_rows
            && outer.children().all(is_flat))
        .then_some(())?;
        let ops = Some(outer.descendants()).filter(|ops| ops.len() <= MOST_OPS)?;

        let (mut accesses, mut loops) = (Vec::new(), Vec::new());
        for op in ops {
            let is_integer =
                |value: &Value| value.ty().is_int_or_index() && value.ty().bits() <= Some(32);
            op.results().iter().all(is_integer).then_some(())?;
            match (For::of(op), Access::of(op)) {
                (Some(inner), _)
                    if inner.has_unit_step() && inner.trip_count() >= Some(FEWEST as u64) =>
                {
                    loops.push(inner)
                }
                (_, Some(access)) if is_integer(&access.value) => accesses.push(access),
                _ => {
                    (op.region_count() == 0 && (op.is_pure() || op.is_terminator())).then_some(())?
                }
            }
        }
        let mut rows: Vec<Row> = Vec::new();
        for access in &accesses {
            let moves = |&index: &Value<'c>| Linear::of(index).factor(outer.induction()) != 0;
            let is_affected = access.is_store || access.indices.iter().any(moves);
            if is_affected && !is_one_per_row(outer, access, &accesses) {
                let row = Row::of(outer, access)?;
                match rows
                    .iter_mut()
                    .find(|known| known.memref == row.memref && known.subscripts == row.subscripts)
                {
                    Some(known) => known.touches.extend(row.touches),
                    None => rows.push(row),
                }
            }
        }
        let is_private = |row: &Row<'c>| {
            let sharing =
                accesses.iter().filter(|other| may_alias_in(outer.op(), other.memref, row.memref));
            row.stores().next().is_none() || sharing.count() == row.touches.len()
        };
        let recurs = loops.iter().any(|&inner| stores_its_state(inner))
            || rows.iter().any(Row::reads_earlier_stores);
        let lanes = hvx.length() as i64 * 8
            / i64::from(rows.iter().filter_map(|row| row.memref.ty().bits()).min()?);
        let fits = |row: &Row| row.width().saturating_mul(lanes * 4) <= MOST_BUFFER_BYTES;
        let is_short =
            |inner: &For| inner.result_count() > 0 && inner.trip_count() <= Some(lanes as u64 / 2);
        let fills_strips = outer.trip_count().is_none_or(|trips| trips >= lanes as u64);
        let reduces = fills_strips && !loops.is_empty() && loops.iter().all(is_short);
        ((recurs || reduces) && rows.iter().all(is_private) && rows.iter().all(fits))
            .then_some(Self { outer, rows, lanes })
    }

    pub fn replace(self, hvx: Hvx) {
        let (outer, lanes) = (self.outer, self.lanes);
        let b = Builder::before(outer.op());
        outer.location().remark_done(format_args!(
            "runs on transposed strips of {lanes} rows, which become the lanes"
        ));
        let allocate = |row: &Row<'c>| {
            let of = row.memref.ty().element().memref_of(&[Some(row.width()), Some(lanes)]);
            let copy = b.alloc(of, &[], Some(hvx.length() as u32));
            copy.definer().inspect(|op| op.set_flag(attributes::SCRATCH));
            copy
        };
        let copies = self.rows.iter().map(allocate).collect_vec();
        let trips = outer.trip_count().map_or_else(
            || b.subi(b.maxsi(outer.upper(), outer.lower()), outer.lower()),
            |trips| b.index(trips as i64),
        );
        let strips = match trips.constant_int() {
            Some(trips) => b.index((trips - 1) / lanes + 1),
            None => b.binary("arith.ceildivsi", trips, b.index(lanes)),
        };
        b.for_loop(b.index(0), strips, b.index(1), &[], |b, strip, _| {
            let done = Linear::term(strip) * lanes;
            let count = match trips.constant_int() {
                Some(trips) if trips < lanes || trips % lanes == 0 => b.index(trips.min(lanes)),
                _ => b.minsi(b.subi(trips, done.build(b)), b.index(lanes)),
            };
            self.strip(b, &copies, Linear::of(outer.lower()) + done, count);
            Vec::new()
        });
        copies.into_iter().for_each(|copy| _ = b.dealloc(copy));
        outer.erase();
    }

    fn strip(&self, b: Builder<'c>, copies: &[Value<'c>], first: Linear<'c>, count: Value<'c>) {
        let iterator = self.outer.induction();
        let each_row = |b: Builder<'c>, body: &dyn Fn(Builder<'c>, Value<'c>)| {
            let level = b.for_loop(b.index(0), count, b.index(1), &[], |b, lane, _| {
                body(b, lane);
                Vec::new()
            });
            level.set_flag(attributes::INDEPENDENT);
        };
        let transfer = |row: &Row<'c>, copy: Value<'c>, columns: Range<i64>, inward: bool| {
            b.for_loop(
                b.index(columns.start),
                b.index(columns.end),
                b.index(1),
                &[],
                |b, column, _| {
                    each_row(b, &|b, lane| {
                        let at = |form: &Linear<'c>| {
                            form.clone().without(iterator)
                                + (first.clone() + Linear::term(lane)) * form.factor(iterator)
                        };
                        let indices = row
                            .subscripts
                            .iter()
                            .map(|form| at(form).build(b))
                            .chain([column])
                            .collect_vec();
                        let (own, copied) =
                            ((row.memref, &indices[..]), (copy, &[column, lane][..]));
                        let (from, to) = if inward { (own, copied) } else { (copied, own) };
                        b.store(b.load(copy.ty().element(), from.0, from.1), to.0, to.1);
                    });
                    Vec::new()
                },
            );
        };

        for (row, &copy) in self.rows.iter().zip(copies) {
            for Range { start, end } in row.read_first() {
                // Reading a few columns more keeps the tiles aligned.
                let start =
                    if end - start >= self.lanes { start - start % self.lanes } else { start };
                transfer(row, copy, start..end, true);
            }
        }
        each_row(b, &|b, lane| {
            let mut mapping = Mapping::default();
            mapping.insert(iterator, (first.clone() + Linear::term(lane)).build(b));
            for op in self.outer.body().body_ops() {
                for (old, new) in op.subtree().into_iter().zip(b.copy(op, &mut mapping).subtree()) {
                    let owner = self
                        .rows
                        .iter()
                        .position(|row| row.touches.iter().any(|touch| touch.access.op == old));
                    if let Some((row, access)) = owner.zip(Access::of(new)) {
                        let stored = access.is_store.then_some(access.value);
                        let place = [copies[row], access.indices[access.indices.len() - 1], lane];
                        new.set_operands(&[stored.as_slice(), &place].concat());
                    }
                }
            }
        });
        for (row, &copy) in self.rows.iter().zip(copies) {
            let written = merged(row.stores().map(|store| store.columns.clone()));
            written.into_iter().for_each(|columns| transfer(row, copy, columns, false));
        }
    }
}

impl<'c> Row<'c> {
    /// The row of `access`, if each iteration of `outer` has its own, and the columns are known.
    fn of(outer: For<'c>, access: &Access<'c>) -> Option<Self> {
        let (memref, (&column, subscripts)) = (access.memref, access.indices.split_last()?);
        let subscripts = subscripts.iter().map(|&index| Linear::of(index)).collect_vec();
        let is_fixed = |form: &Linear<'c>| {
            form.terms
                .keys()
                .all(|&term| term == outer.induction() || !term.is_defined_in(outer.op()))
        };
        let moves = subscripts.iter().any(|form| form.factor(outer.induction()) != 0);
        let is_plain = [Some(8), Some(16), Some(32)].contains(&memref.ty().bits())
            && !memref.is_defined_in(outer.op());
        // Distinct subscripts are distinct elements only in a layout like the identity.
        (moves && is_plain && subscripts.iter().all(is_fixed) && memref.ty().has_identity_layout())
            .then_some(())?;

        let column = Linear::of(column);
        let (direction, offset, counted) =
            match For::of(access.op.parent()?).filter(|inner| inner.op() != outer.op()) {
                Some(inner) => {
                    let counted = inner.lower().constant_int()?..inner.upper().constant_int()?;
                    let direction = Some(column.factor(inner.induction()))
                        .filter(|factor| [1, -1].contains(factor))?;
                    (direction, column.without(inner.induction()).as_constant()?, counted)
                }
                None => (0, column.as_constant()?, 0..1),
            };
        let ends = [counted.start, counted.end - 1]
            .map(|iterator| iterator.saturating_mul(direction).saturating_add(offset));
        let columns = Some(ends[0].min(ends[1])..ends[0].max(ends[1]).saturating_add(1))
            .filter(|all| all.start >= 0)?;
        Some(Self {
            memref,
            subscripts,
            touches: vec![Touch { access: access.clone(), direction, offset, columns }],
        })
    }

    fn width(&self) -> i64 {
        self.touches.iter().map(|touch| touch.columns.end).max().unwrap_or(0)
    }

    fn stores(&self) -> impl Iterator<Item = &Touch<'c>> {
        self.touches.iter().filter(|touch| touch.access.is_store)
    }

    fn reads_earlier_stores(&self) -> bool {
        let loads = self.touches.iter().filter(|touch| !touch.access.is_store);
        loads.into_iter().any(|load| self.stores().any(|store| load.trails(store)))
    }

    /// The columns that may be loaded before they are stored.
    fn read_first(&self) -> Vec<Range<i64>> {
        let loads = self.touches.iter().enumerate().filter(|(_, touch)| !touch.access.is_store);
        merged(loads.map(|(position, load)| {
            let has_run = |store: &&Touch<'c>| {
                store.direction == 0 || store.access.op.block() != load.access.op.block()
            };
            let finished = self.touches[..position]
                .iter()
                .filter(|touch| touch.access.is_store)
                .filter(has_run);
            let stored = finished.chain(self.stores().filter(|store| load.trails(store)));
            merged(stored.map(|store| store.columns.clone())).into_iter().fold(
                load.columns.clone(),
                |left, stored| {
                    let start = if stored.contains(&left.start) { stored.end } else { left.start };
                    start..if stored.contains(&(left.end - 1)) { stored.start } else { left.end }
                },
            )
        }))
    }
}

impl<'c> Touch<'c> {
    /// Whether this meets each column in a later iteration of one loop than `store` does.
    fn trails(&self, store: &Touch<'c>) -> bool {
        let together =
            self.access.op.block() == store.access.op.block() && self.direction == store.direction;
        together && (store.offset - self.offset).signum() * self.direction > 0
    }
}

/// Whether `access` is to an element of each row's own, next to that of the next row. It needs no copy.
fn is_one_per_row<'c>(outer: For<'c>, access: &Access<'c>, all: &[Access<'c>]) -> bool {
    let forms =
        |access: &Access<'c>| access.indices.iter().map(|&index| Linear::of(index)).collect_vec();
    let mut own = forms(access);
    let is_same = |other: &Access<'c>| other.memref == access.memref && forms(other) == own;
    let conflicts = |other: &Access<'c>| {
        (access.is_store || other.is_store)
            && may_alias_in(outer.op(), other.memref, access.memref)
            && !is_same(other)
    };
    if all.iter().any(conflicts) || access.memref.is_defined_in(outer.op()) {
        return false;
    }
    own.last_mut()
        .into_iter()
        .for_each(|last| *last = last.clone() - Linear::term(outer.induction()));
    !own.is_empty()
        && access.memref.ty().has_identity_layout()
        && own.iter().all(|form| form.terms.keys().all(|term| !term.is_defined_in(outer.op())))
}

/// The same columns, in as few ranges as possible.
fn merged(ranges: impl Iterator<Item = Range<i64>>) -> Vec<Range<i64>> {
    let sorted = ranges.filter(|range| !range.is_empty()).sorted_by_key(|range| range.start);
    sorted
        .coalesce(|a, b| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) })
        .collect()
}

/// Whether the loop stores something that is computed from a carried value. A reduction does not.
fn stores_its_state(inner: For) -> bool {
    let mut state: HashSet<Value> = inner.carried().into_iter().collect();
    inner.body().body_ops().any(|op| {
        let uses_state = op.operands().iter().any(|operand| state.contains(operand));
        state.extend(op.results().into_iter().filter(|_| uses_state));
        uses_state && op.is("memref.store")
    })
}
