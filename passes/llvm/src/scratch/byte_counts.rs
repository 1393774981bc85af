//! Arithmetic on numbers of bytes. It saturates, so an overflow ends as the largest number.

use polyhex_analysis::bytes;
use polyhex_ir::prelude::*;

/// Builds on unsigned `index` values.
#[derive(Clone, Copy)]
pub struct ByteCounts<'c> {
    pub b: Builder<'c>,
    pub index_bits: u32,
}

impl<'c> ByteCounts<'c> {
    /// `SIZE_MAX`
    pub fn too_many(self) -> Value<'c> {
        self.b.index(-1)
    }

    /// The count, if it is a constant below half of the address space.
    pub fn fixed(self, count: Value<'c>) -> Option<i64> {
        count.constant_int().filter(|count| count >> (self.index_bits - 1) == 0)
    }

    /// A model has thousands of counts, and most are constants.
    fn folded(self, counts: [Value<'c>; 2], by: fn(i64, i64) -> Option<i64>) -> Option<Value<'c>> {
        let count = by(self.fixed(counts[0])?, self.fixed(counts[1])?)?;
        (count >> (self.index_bits - 1) == 0).then(|| self.b.index(count))
    }

    pub fn max(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        match self.fixed(left).zip(self.fixed(right)) {
            Some((first, second)) if first < second => right,
            Some(_) => left,
            None => self.b.maxui(left, right),
        }
    }

    pub fn sum(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if let Some(sum) = self.folded([left, right], i64::checked_add) {
            return sum;
        }
        let (b, sum) = (self.b, self.b.addi(left, right));
        b.select(b.cmpi(Predicate::Ult, sum, left), self.too_many(), sum)
    }

    pub fn product(self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        if let Some(product) = self.folded([left, right], i64::checked_mul) {
            return product;
        }
        let (b, word) = (self.b, self.b.ctx().int_type(self.index_bits));
        let factors = [left, right].map(|factor| b.resize(factor, word, true));
        let wide = b.op("arith.mului_extended").operands(&factors).results(&[word; 2]).build();
        let fits = b.cmpi(Predicate::Eq, wide.result(1), b.zero(word));
        b.select(fits, b.resize(wide.result(0), left.ty(), true), self.too_many())
    }

    /// A saturated count stays above half of the address space.
    pub fn round_up(self, count: Value<'c>, alignment: u64) -> Value<'c> {
        let (b, alignment) = (self.b, alignment as i64);
        if self.fixed(count).is_some_and(|count| count % alignment == 0) {
            return count;
        }
        let above = self.sum(count, b.index(alignment - 1));
        match self.fixed(above) {
            Some(above) => b.index(above & -alignment),
            None => b.andi(above, b.index(-alignment)),
        }
    }

    /// Of a memref with these dynamic sizes.
    pub fn of_buffer(self, of: Type<'c>, sizes: &[Value<'c>]) -> Value<'c> {
        let fixed = bytes::of_static_part(of, self.index_bits);
        let fits = fixed >> (self.index_bits - 1) == 0;
        let fixed = if fits { self.b.index(fixed as i64) } else { self.too_many() };
        sizes.iter().fold(fixed, |count, &size| self.product(count, size))
    }
}
