//! The values from outside a scop that its isl text names, and the ranges in which they lie.

use super::Assumption;
use polyhex_analysis::affine::Bound;
use polyhex_analysis::{CountedLoop, IndexWidth, Range, Target, attributes::OPTIONS};
use polyhex_ir::{AffineExpr, prelude::*};
use polyhex_isl::{self as isl, Dim, Set, Val};

/// Each parameter is a dimension of every set, so past this many, values count as data.
const MAX_PARAMETERS: usize = 24;

/// What follows from the width of `index`.
#[derive(Clone, Copy, Debug)]
pub struct Widths {
    pub index_bits: u32,
}

impl Widths {
    /// For the target that is recorded round `op`.
    pub fn at(op: Op) -> Self {
        let name = op.ancestors().find_map(|op| op.attr(OPTIONS)?.entry("target")?.as_str());
        let target =
            name.filter(|&name| name != "host").and_then(|name| Target::new(name, 128).ok());
        Self { index_bits: target.map_or(usize::BITS, |target| target.index_bits) }
    }

    pub fn range_of(self, of: Type) -> Range {
        Range::signed(of.bits().unwrap_or(self.index_bits))
    }

    /// Parameters in this range leave room for the sums and multiples in loop bounds.
    pub fn small(self) -> Range {
        Range::signed(if self.index_bits < 64 { self.index_bits - 5 } else { 48 })
    }

    /// The `index` that `number` stands for.
    pub fn wrap(self, number: i64) -> i64 {
        IndexWidth(self.index_bits).wrap(number)
    }

    pub fn constant(self, value: Value) -> Option<i64> {
        let number = value.constant_int()?;
        Some(if value.ty().is_index() { self.wrap(number) } else { number })
    }

    pub fn range_of_value(self, value: Value) -> Range {
        let whole = self.range_of(value.ty());
        match value.definer() {
            // No 64-bit machine addresses more.
            Some(op) if op.is("memref.dim") && self.index_bits == 64 => {
                Range { low: 0, ..self.small() }
            }
            Some(op) if op.is("memref.dim") => Range { low: 0, ..whole },
            None => self.range_of_induction(value).unwrap_or(whole),
            _ => self.constant(value).map_or(whole, Range::from),
        }
    }

    /// For a loop with small constant bounds, which no pass changes while a scop is in it.
    fn range_of_induction(self, value: Value) -> Option<Range> {
        let nest = CountedLoop::of_induction(value)?;
        let end = |bound: &Bound| match bound.expressions[..] {
            [AffineExpr::Constant(number)] => Some(number),
            [AffineExpr::Operand(position)] => bound.operands[position].constant_int(),
            _ => None,
        };
        let (low, high) = (i128::from(end(&nest.lower)?), i128::from(end(&nest.upper)?) - 1);
        let is_plain = 0 <= low && low <= high && high + i128::from(nest.step) <= self.small().high;
        is_plain.then_some(Range { low, high })
    }
}

#[derive(Clone, Debug)]
pub struct Parameter<'c> {
    pub name: String,
    pub value: Value<'c>,
}

pub struct Parameters<'c> {
    pub list: Vec<Parameter<'c>>,
    /// Whether other values may become parameters.
    pub open: bool,
    pub widths: Widths,
    pub assumption: Assumption,
}

impl<'c> Parameters<'c> {
    pub fn new(list: Vec<Parameter<'c>>, open: bool, widths: Widths) -> Self {
        Self { list, open, widths, assumption: Assumption::default() }
    }

    pub(super) fn name_of(&self, value: Value<'c>) -> Option<String> {
        self.list
            .iter()
            .find(|parameter| parameter.value == value)
            .map(|parameter| parameter.name.clone())
    }

    pub(super) fn add(&mut self, value: Value<'c>) -> Option<String> {
        (self.open && self.list.len() < MAX_PARAMETERS).then(|| {
            let name = format!("n{}", self.list.len());
            self.list.push(Parameter { name: name.clone(), value });
            name
        })
    }

    /// `set`, with each parameter within its range, and within `limit`.
    pub(super) fn constrain(&self, set: &Set, limit: Option<Range>) -> isl::Result<Set> {
        let mut set = set.clone();
        for parameter in &self.list {
            let range = self.widths.range_of_value(parameter.value);
            let range = limit.map_or(range, |limit| range.intersection(limit));
            let [low, high] =
                [range.low, range.high].map(|end| Val::int_from_si(set.ctx(), end as i64));
            let id = isl::Id::new(set.ctx(), &parameter.name)?;
            set = set.align_params(&set.get_space()?.add_param_id(&id)?)?;
            let position = set.find_dim_by_id(Dim::Param, &id)? as usize;
            set = set.lower_bound_val(Dim::Param, position, &low?)?.upper_bound_val(
                Dim::Param,
                position,
                &high?,
            )?;
        }
        Ok(set)
    }
}
