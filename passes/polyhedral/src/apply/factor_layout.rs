//! Where `pack-factor` keeps the cores of a factor, and how new statements get at them.
//!
//! Bytes go four to a word, `pairs` two, and other cores one to an element. The last subscript is the column. The
//! values of the grouped iterator that fill no word have a buffer of their own.

use super::editor::{Edit, Refusal};
use super::factor_pack::{FactorPack, Place, values_of};
use super::factors::{COLUMN, Products, ROW, WORD_BITS};
use super::hyperplane::{iterator, point, range, tile, tuple, with_value};
use super::script::Fields;
use crate::model::{NewStatement, Scop, Statement};
use itertools::Itertools;
use polyhex_analysis::{Int, attributes::ROW_MULTIPLE};
use polyhex_ir::prelude::*;
use polyhex_isl::{Aff, Dim, Map, MultiAff, Set, Val};

/// A row of a buffer is a whole number of the widest vectors.
const ROW_BITS: u32 = 1024;

/// Instances that are packed alike. They are in the statement's space, but the grouped iterator
/// counts groups.
pub struct Phase {
    pub name: &'static str,
    pub groups: Set,
    /// The first value of the grouped iterator in a group, and the number of values.
    pub first: Aff,
    pub length: i64,
    /// The group's subscript in the buffer.
    slot: Aff,
    pub buffer: usize,
}

/// A statement, and how one of its factors is packed.
pub struct Packer<'a, 'c> {
    pub pack: &'a FactorPack,
    pub source: Statement<'c>,
    pub products: Products<'c>,
    /// The iterators of the sum, with the grouped one last.
    pub summed: Vec<usize>,
    grouped: usize,
    /// The other iterators that the packed factor depends on, apart from the column.
    pub batch: Vec<usize>,
    /// What is added to each core of the packed factor, and taken off its offset.
    pub bias: i64,
}

impl<'a, 'c> Packer<'a, 'c> {
    pub fn new(scop: &Scop<'c>, pack: &'a FactorPack) -> Edit<Self> {
        let FactorPack { sum, column, .. } = pack;
        let products = Products::of(scop, sum.statement, *column, &sum.iterators)
            .ok_or_else(|| Refusal("the statement is no sum of products any more".into()))?;
        let mut summed = sum.iterators.clone();
        let grouped = summed.remove(sum.grouped(scop, &products.uses(ROW))?);
        summed.push(grouped);
        let mut batch = products.uses(COLUMN).iterators.into_iter().collect_vec();
        batch.retain(|iterator| iterator != column && !summed.contains(iterator));
        let bias = match (pack.fields, products.bits, products.range(COLUMN).low < 0) {
            (Fields::UnsignedBytes, 8, true) => 128,
            (Fields::SignedBytes, 8, false) => -128,
            _ => 0,
        };
        let source = scop.statements[sum.statement].clone();
        Ok(Self { pack, source, products, summed, grouped, batch, bias })
    }

    /// The cores in a word, if they share words.
    pub fn per_word(&self) -> Option<i64> {
        match (self.products.bits, self.pack.fields) {
            (8, _) => Some(4),
            (16, Fields::Pairs) if self.products.terms.len() <= 2 => Some(2),
            _ => None,
        }
    }

    /// The whole words, and the rest.
    pub fn phases(&self, scop: &mut Scop<'c>) -> Edit<Vec<Phase>> {
        let (domain, terms) = (&self.source.domain, self.products.terms.len() as i64);
        let length = self.per_word().map_or(1, |cores| cores / terms);
        let own = iterator(domain, self.grouped)?;
        let (start, last) = range(domain, self.grouped)?;
        let start = start.unwrap_or(0);
        let first = plus(&own.scale_val(&Val::int_from_si(&scop.ctx, length)?)?, start)?;
        let end = self.with_grouped(&plus(&first, length - 1)?)?;
        let whole = domain.preimage_multi_aff(&end)?.lower_bound_si(Dim::Set, self.grouped, 0)?;
        let group = tile(&plus(&own, -start)?, length)?;
        let in_whole = whole.preimage_multi_aff(&self.with_grouped(&group)?)?;
        let rest = domain.subtract(&in_whole)?.coalesce()?;

        let mut parts = vec![("", whole, first, length, own.clone())];
        // A rest of one length is one group. Any other goes one value at a time.
        let values = values_of(domain, self.grouped)?;
        let always_reaches = |last: i64| {
            let all = with_value(&values.eliminate(Dim::Set, self.grouped, 1)?, &own, last)?;
            all.is_subset(&values)
        };
        let slot = point(&plus(&own, -start)?, length)?;
        parts.push(match last {
            Some(last) if always_reaches(last)? => {
                let count = (last - start + 1) % length;
                ("_rest", with_value(&rest, &own, last - count + 1)?, own, count, slot)
            }
            _ => ("_rest", rest, own, 1, slot),
        });

        let mut phases = Vec::new();
        for (name, groups, first, length, slot) in parts {
            if !groups.is_empty()? {
                let rank = 2 + self.batch.len() + self.summed.len() - usize::from(terms == 1);
                let buffer = self.add_buffer(scop, self.element_bits(), rank);
                phases.push(Phase { name, groups, first, length, slot, buffer });
            }
        }
        Ok(phases)
    }

    /// A buffer has a leading subscript for each loop round the place where it is filled. So code
    /// generation knows that their iterations do not share it.
    pub fn add_buffer(&self, scop: &mut Scop<'c>, bits: u32, rank: usize) -> usize {
        let ctx = scop.op.ctx();
        let array = scop.add_temporary(ctx.int_type(bits), self.pack.place.outer.len() + rank);
        let multiple = ctx.i64_attr((ROW_BITS / bits).into());
        scop.arrays[array].memref.definer().inspect(|op| op.set_attr(ROW_MULTIPLE, multiple));
        array
    }

    fn element_bits(&self) -> u32 {
        if self.per_word().is_some() { WORD_BITS } else { self.products.bits }
    }

    /// The statement's iterators, with `value` in place of the grouped one.
    pub fn with_grouped(&self, value: &Aff) -> Edit<MultiAff> {
        let space = self.source.domain.get_space()?;
        MultiAff::identity_on_domain_space(&space)?.set_at(self.grouped, value)
    }

    /// The elements of a phase's buffer that a group has, after the leading subscripts. Bytes of all
    /// terms share one.
    pub fn elements(&self, phase: &Phase) -> Edit<Vec<Vec<Aff>>> {
        let domain = &self.source.domain;
        let outer = self.batch.iter().chain(&self.summed[..self.summed.len() - 1]);
        let outer: Vec<_> = outer.map(|&own| iterator(domain, own)).try_collect()?;
        let terms = self.products.terms.len();
        let element = |term: usize| {
            let zero = domain.get_space()?.zero_aff_on_domain()?;
            let term = (terms > 1).then(|| plus(&zero, term as i64)).transpose()?;
            let inner = [phase.slot.clone()].into_iter().chain(term);
            let column = iterator(domain, self.pack.column)?;
            Ok(outer.iter().cloned().chain(inner).chain([column]).collect())
        };
        (0..if self.per_word().is_some() { 1 } else { terms }).map(element).collect()
    }

    /// The cores of one side in a group, as words. `frame` says which group.
    pub fn cores(
        &self,
        body: &mut NewStatement<'_, 'c>,
        frame: &Frame,
        phase: &Phase,
        side: usize,
    ) -> Edit<Vec<Value<'c>>> {
        let mut cores = Vec::new();
        for member in 0..phase.length {
            let at = self.with_grouped(&plus(&phase.first, member)?)?;
            let at = at.pullback_multi_aff(&frame.instance)?;
            for factor in self.products.side(side) {
                let core = body.recompute(&self.source, factor.core, &at)?;
                cores.push(to_word(body.builder(), core));
            }
        }
        Ok(cores)
    }

    /// The packed cores of a group, as words.
    pub fn unpack(
        &self,
        body: &mut NewStatement<'_, 'c>,
        frame: &Frame,
        phase: &Phase,
    ) -> Edit<Vec<Value<'c>>> {
        let (b, bits) = (body.builder(), self.products.bits);
        let range = self.products.range(COLUMN);
        let is_pair = bits == 16 && self.per_word().is_some();
        let is_signed =
            range.low + i128::from(self.bias) < 0 || is_pair && range.fits(Int::signed(bits));
        let elements = self.elements(phase)?;
        let fields = phase.length * (self.products.terms.len() / elements.len()) as i64;
        let mut cores = Vec::new();
        for element in elements {
            let packed = body.load(phase.buffer, &frame.subscripts(&element)?)?;
            cores.extend((0..fields).map(|field| {
                let field = b.shrui(packed, b.int(packed.ty(), field * i64::from(bits)));
                let field = b.resize(field, b.ctx().int_type(bits), false);
                b.resize(field, b.ctx().int_type(WORD_BITS), is_signed)
            }));
        }
        Ok(cores)
    }

    pub fn offset(
        &self,
        body: &mut NewStatement<'_, 'c>,
        frame: &Frame,
        side: usize,
    ) -> Edit<Value<'c>> {
        let b = body.builder();
        let mut total = word(b, if side == COLUMN { -self.bias } else { 0 });
        for &(offset, is_subtracted) in self.products.offsets(side) {
            let offset = to_word(b, body.recompute(&self.source, offset, &frame.instance)?);
            total = if is_subtracted { b.subi(total, offset) } else { b.addi(total, offset) };
        }
        Ok(total)
    }

    /// The frame of a statement that runs before `place`, once for all of `instances` that differ only
    /// in iterators that are not among `loops`.
    pub fn ahead_of(
        &self,
        place: &Place,
        name: &str,
        instances: &Set,
        loops: &[usize],
    ) -> Edit<Frame> {
        let (domain, depth) = (&self.source.domain, self.source.domain.dim(Dim::Set)?);
        let (zero, mut values) = (domain.get_space()?.zero_aff_on_domain()?, Vec::new());
        for own in 0..depth {
            // The row's factor may be in a window, whose subscripts need the loops round it.
            let is_outer = |value: &Aff| value.plain_is_equal(&iterator(domain, own)?);
            let is_kept =
                loops.contains(&own) || place.outer.iter().any(|it| is_outer(it) == Ok(true));
            values.push(match is_kept {
                true => iterator(domain, own)?,
                false => plus(&zero, range(domain, own)?.0.unwrap_or(0))?,
            });
        }
        let to_new = Map::from_multi_aff(&tuple(domain, &[values, place.outer.clone()].concat())?)?;
        let to_outer = Map::from_multi_aff(&tuple(domain, &place.outer)?)?;
        let instances = to_outer.intersect_domain(instances)?.reverse()?.apply_range(&to_new)?;
        let name = format!("{}_{name}", self.source.name);
        let instances = instances.set_tuple_name(Dim::Out, &name)?.coalesce()?;
        let own = instances.range()?.coalesce()?;
        let all = (0..depth + place.outer.len()).map(|position| iterator(&own, position));
        let all: Vec<_> = all.try_collect()?;
        let instance =
            tuple(&own, &all[..depth])?.set_tuple_id(Dim::Out, &domain.get_tuple_id()?)?;
        Ok(Frame { domain: own, instances, instance, leading: all[depth..].to_vec() })
    }

    /// The frame of a statement that has the iterators of the source, and reads buffers that are
    /// filled before `place`.
    pub fn inside(&self, place: &Place) -> Edit<Frame> {
        let domain = self.source.domain.clone();
        let instance = MultiAff::identity_on_domain_space(&domain.get_space()?)?;
        let instances = Map::from_range(&domain)?;
        Ok(Frame { domain, instances, instance, leading: place.outer.clone() })
    }
}

/// How a new statement relates to the source and to the buffers. One that runs ahead of a loop has
/// the iterators of the source, and then one for each loop round it.
pub struct Frame {
    pub domain: Set,
    /// From the values of the loops round it.
    pub instances: Map,
    /// From its iterators to those of the source.
    pub instance: MultiAff,
    /// The first subscripts of the buffers.
    leading: Vec<Aff>,
}

impl Frame {
    /// `element` is in terms of the source's iterators.
    pub fn subscripts(&self, element: &[Aff]) -> Edit<MultiAff> {
        let element = element.iter().map(|value| value.pullback_multi_aff(&self.instance));
        tuple(&self.domain, &[self.leading.clone(), element.try_collect()?].concat())
    }
}

fn plus(value: &Aff, number: i64) -> Edit<Aff> {
    value.add_constant_val(&Val::int_from_si(value.ctx(), number)?)
}

pub fn word(b: Builder, number: i64) -> Value {
    b.int(b.ctx().int_type(WORD_BITS), number)
}

pub fn to_word<'c>(b: Builder<'c>, value: Value<'c>) -> Value<'c> {
    b.resize(value, b.ctx().int_type(WORD_BITS), true)
}
