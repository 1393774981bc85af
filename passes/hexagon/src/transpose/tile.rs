//! Transposes one tile, register by register.
//!
//! Number the tile's elements row by row. Interleaving the first half of its registers with the
//! second rotates the bits of that number left by one, and dealing rotates them right. A transpose
//! swaps the bits of the row with those of the column, so it is `log2(rows)` interleavings, or
//! `log2(columns)` dealings. Any `k` steps in a row mix only groups of `2^k` registers, so a tile
//! that is larger than the register file takes two passes.

use super::nest::{Site, Subscript};
use polyhex_analysis::{Linear, memory};
use polyhex_dialect_hvx::{Hvx, Instruction};
use polyhex_ir::prelude::*;
use std::iter::zip;

/// A pass holds 2^4 registers, and needs a few more while it permutes them.
const MOST_STEPS: u32 = 4;

/// One of the two levels that a tile spans.
#[derive(Clone)]
pub struct Side<'c> {
    pub level: usize,
    /// A power of two, and at most a register's lanes.
    pub size: i64,
    /// How many of them the nest has, unless it surely has all.
    pub live: Option<Value<'c>>,
}

/// A tile in memory. If its rows are shorter than a register, they follow one another closely.
pub struct Panel<'c> {
    pub site: Site<'c>,
    pub view: Value<'c>,
    /// The iterators at the tile's first element.
    pub corner: Vec<Linear<'c>>,
    pub rows: Side<'c>,
    pub columns: Side<'c>,
}

impl<'c> Panel<'c> {
    /// A whole tile in `buffer`.
    pub fn scratch(buffer: Value<'c>, rows: &Side<'c>, columns: &Side<'c>, levels: usize) -> Self {
        let mut factors = vec![0; levels];
        (factors[rows.level], factors[columns.level]) = (columns.size, 1);
        let subscripts = vec![Subscript { base: Linear::default(), factors }];
        let [rows, columns] = [rows, columns].map(|side| Side { live: None, ..*side });
        let site = Site { memref: buffer, strides: vec![Some(1)], subscripts };
        Self { site, view: buffer, corner: vec![Linear::default(); levels], rows, columns }
    }

    fn rows_per_register(&self, ty: Type) -> i64 {
        ty.lanes().unwrap_or(1) as i64 / self.columns.size
    }

    fn iterators(&self, register: &Linear<'c>, ty: Type) -> Vec<Linear<'c>> {
        let mut iterators = self.corner.clone();
        let row = &mut iterators[self.rows.level];
        *row = row.clone() + register.clone() * self.rows_per_register(ty);
        iterators
    }

    /// The lanes of a register that the nest has, unless it has all.
    fn mask(&self, b: Builder<'c>, register: &Linear<'c>, ty: Type<'c>) -> Option<Value<'c>> {
        let rows_left =
            |live| (Linear::of(live) - register.clone() * self.rows_per_register(ty)).build(b);
        let columns = self.columns.live.unwrap_or_else(|| b.index(self.columns.size));
        let count = match self.rows.live {
            None => self.columns.live?,
            Some(live) => b.muli(
                b.maxsi(b.minsi(rows_left(live), b.index(self.rows_per_register(ty))), b.index(0)),
                columns,
            ),
        };
        Some(b.create_mask(count, ty.lanes()?))
    }

    /// Declares the access aligned, if its address is a multiple of the register's size.
    fn declare_alignment(&self, access: Op<'c>, iterators: &[Linear<'c>], ty: Type<'c>) {
        let lanes = ty.lanes().unwrap_or(1) as i64;
        let bytes = lanes * i64::from(ty.bits().unwrap_or(8) / 8);
        let is_whole = zip(&self.site.subscripts, &self.site.strides).all(|(subscript, stride)| {
            let offset = subscript.at(iterators) * stride.unwrap_or(1);
            offset.terms.values().chain([&offset.constant]).all(|part| part % lanes == 0)
        });
        if is_whole && memory::alignment(self.site.memref) >= bytes as u64 {
            access.set_attr("alignment", ty.ctx().i64_attr(bytes));
        }
    }

    fn load(&self, b: Builder<'c>, register: Linear<'c>, ty: Type<'c>) -> Value<'c> {
        let iterators = self.iterators(&register, ty);
        let indices = self.site.indices(b, &iterators);
        let value = match self.mask(b, &register, ty) {
            Some(mask) => b.masked_load(self.view, &indices, mask, b.poison(ty)),
            None => b.load(ty, self.view, &indices),
        };
        self.declare_alignment(value.definer().expect("it was just built"), &iterators, ty);
        value
    }

    fn store(&self, b: Builder<'c>, register: Linear<'c>, value: Value<'c>) {
        let iterators = self.iterators(&register, value.ty());
        let indices = self.site.indices(b, &iterators);
        let store = match self.mask(b, &register, value.ty()) {
            Some(mask) => b.masked_store(value, self.view, &indices, mask),
            None => b.store(value, self.view, &indices),
        };
        self.declare_alignment(store, &iterators, value.ty());
    }
}

/// Transposes `from` into `to`, whose rows are its columns. `scratch` gives a buffer for a tile.
pub fn transpose<'c>(
    b: Builder<'c>,
    hvx: Hvx,
    from: &Panel<'c>,
    to: &Panel<'c>,
    scratch: impl FnOnce() -> Value<'c>,
) {
    let (rows, columns) = (from.rows.size, from.columns.size);
    let element = from.view.ty().element();
    let lanes = hvx.length() * 8 / element.bits().unwrap_or(8) as usize;
    let registers = rows * columns / lanes as i64;
    let mover =
        Mover { hvx, ty: element.with_lanes(lanes), registers, interleaves: rows <= columns };
    let steps = rows.min(columns).ilog2();
    if registers <= 1 << MOST_STEPS {
        return mover.pass(b, from, to, steps);
    }
    let between = Panel::scratch(scratch(), &from.rows, &from.columns, from.corner.len());
    mover.pass(b, from, &between, steps / 2);
    mover.pass(b, &between, to, steps - steps / 2);
}

struct Mover<'c> {
    hvx: Hvx,
    ty: Type<'c>,
    /// Those of the whole tile.
    registers: i64,
    interleaves: bool,
}

impl<'c> Mover<'c> {
    fn pass(&self, b: Builder<'c>, from: &Panel<'c>, to: &Panel<'c>, steps: u32) {
        let size = self.registers.min(1 << steps);
        let groups = self.registers / size;
        b.for_loop(b.index(0), b.index(groups), b.index(1), &[], |b, group, _| {
            // Interleaving takes registers that lie far apart and gives neighbours.
            let register = |member: i64, apart: bool| match apart {
                true => Linear::term(group) + Linear::constant(member * groups),
                false => Linear::term(group) * size + Linear::constant(member),
            };
            let loaded =
                (0..size).map(|member| from.load(b, register(member, self.interleaves), self.ty));
            let moved =
                (0..steps).fold(loaded.collect(), |values: Vec<_>, _| self.step(b, &values));
            for (member, value) in zip(0.., moved) {
                to.store(b, register(member, !self.interleaves), value);
            }
            Vec::new()
        });
    }

    fn step(&self, b: Builder<'c>, values: &[Value<'c>]) -> Vec<Value<'c>> {
        let (hvx, half) = (self.hvx, values.len() / 2);
        let control = hvx.word(b, -(self.ty.bits().unwrap_or(8) as i32 / 8));
        let instruction =
            if self.interleaves { Instruction::vshuffvdd } else { Instruction::vdealvdd };
        let mut next = values.to_vec();
        for n in 0..half {
            let (apart, beside) = ([n, n + half], [2 * n, 2 * n + 1]);
            let ([low, high], to) =
                if self.interleaves { (apart, beside) } else { (beside, apart) };
            let pair = hvx.build(b, instruction, &[values[high], values[low], control]);
            (next[to[0]], next[to[1]]) = (hvx.lo(b, pair), hvx.hi(b, pair));
        }
        next
    }
}
