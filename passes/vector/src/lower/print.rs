//! `vector.print` of a vector, as loops that print its scalars.

use super::pieces::Pieces;
use super::values::{Lowered, Lowering, Site, sizes};
use polyhex_ir::{DYNAMIC, prelude::*};

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_print(&mut self, Site { op, b, .. }: Site<'c>) -> Lowered<'c> {
        let vector = op.is("vector.print").then(|| op.operand(0))?;
        let mut flat = Pieces::new(b, vector.ty()).vector(&self.lanes(vector));
        if flat.ty().element() == b.ctx().int_type(1) {
            flat = b.resize(flat, flat.ty().with_bits(8), false);
        }
        let sizes = if vector.ty().rank() == 0 { vec![1] } else { sizes(vector.ty()) };
        print_part(b, flat, &sizes, b.index(0));
        if op.attr("punctuation") != Some(punctuation(b, "no_punctuation")) {
            b.op_like(op).build();
        }
        Some(Vec::new())
    }
}

fn punctuation<'c>(b: Builder<'c>, name: &str) -> Attribute<'c> {
    b.ctx().parse_attr(&format!("#vector.punctuation<{name}>"))
}

fn print<'c>(b: Builder<'c>, scalars: &[Value<'c>], then: &str) {
    b.op("vector.print").operands(scalars).attr("punctuation", punctuation(b, then)).build();
}

/// Prints the part of `flat` with this `number`, among those of these `sizes`.
fn print_part<'c>(b: Builder<'c>, flat: Value<'c>, sizes: &[usize], number: Value<'c>) {
    let Some((&size, inner)) = sizes.split_first() else {
        let extract = b.op("vector.extract").operands(&[flat, number]);
        let extract = extract.attr("static_position", b.ctx().dense_i64_attr(&[DYNAMIC]));
        return print(b, &[extract.value(flat.ty().element())], "no_punctuation");
    };
    let (zero, size) = (b.index(0), b.index(size as i64));
    print(b, &[], "open");
    b.for_loop(zero, size, b.index(1), &[], |b, at, _| {
        b.if_then(b.cmpi(Predicate::Ne, at, zero), |b| print(b, &[], "comma"));
        print_part(b, flat, inner, b.addi(b.muli(number, size), at));
        Vec::new()
    });
    print(b, &[], "close");
}
