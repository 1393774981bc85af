//! Accesses to the aligned line that holds an element, as masked accesses to the buffer.

use super::{
    Expansion,
    lanes::{self, LanesExt},
};
use polyhex_ir::{Layout, prelude::*};
use std::iter::zip;

/// A line within a flat view of a buffer. Positions count the buffer's elements.
struct Line<'c> {
    buffer: Value<'c>,
    /// Where the line starts, which may be before the buffer.
    start: Value<'c>,
    /// One past the memref's last element.
    end: Value<'c>,
    /// A line of the buffer's elements.
    ty: Type<'c>,
}

impl<'c> Expansion<'c> {
    pub(super) fn load_line(&self, enable: Option<Value<'c>>) -> Value<'c> {
        let (b, line) = (self.b, self.line());
        let lanes = line.ty.lanes().unwrap_or(1);
        let end = enable.map_or(line.end, |enable| b.select(enable, line.end, line.start));
        let before_end = b.create_mask(b.subi(end, line.start), lanes);
        let before_buffer = b.create_mask(b.subi(b.index(0), line.start), lanes);
        let inside = b.andi(before_end, b.not(before_buffer));
        b.bitcast(
            b.masked_load(line.buffer, &[line.start], inside, b.zero(line.ty)),
            self.result_type(),
        )
    }

    pub(super) fn store_line(&self, predicate: Value<'c>, value: Value<'c>) {
        let (b, line) = (self.b, self.line());
        let (lanes, elements) = (lanes::count(value), line.ty.lanes().unwrap_or(1));
        let mask = b.pick(predicate, elements, |element| element * lanes / elements);
        b.masked_store(b.bitcast(value, line.ty), line.buffer, &[line.start], mask);
    }

    fn line(&self) -> Line<'c> {
        let (b, ctx) = (self.b, self.b.ctx());
        let (memref, indices) = self.op.address().expect("the row has an address");
        let (element, bytes) = (memref.ty().element(), lanes::bits(memref) / 8);
        let layout = Layout::of(b, memref);
        let spans = zip(&layout.sizes, &layout.strides)
            .map(|(&size, &stride)| b.muli(b.add_constant(size, -1), stride));
        let end = spans.fold(b.add_constant(layout.offset, 1), |end, span| {
            b.addi(end, b.maxsi(span, b.index(0)))
        });
        let buffer = b.reinterpret_cast(layout.base, element.memref_of(&[None]), &[], &[end], &[]);
        let into_line =
            b.shift_right(self.op.hvx().line_offset(b, memref, &indices), bytes.ilog2(), false);
        let start =
            b.subi(layout.position(b, &indices), b.resize(into_line, ctx.index_type(), true));
        Line { buffer, start, end, ty: element.with_lanes(self.length() / bytes as usize) }
    }
}
