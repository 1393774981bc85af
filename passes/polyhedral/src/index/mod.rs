//! Reads integer values of the IR as piecewise affine functions of iterators and parameters.
//!
//! Machine arithmetic wraps and isl's does not. Sums and multiples agree modulo the type's size,
//! so a value is checked against its type's range only where that matters: before it is divided,
//! compared, extended, or used as a bound or a subscript.

mod arith;
mod parameters;
mod wrapping;

pub use parameters::{Parameter, Parameters, Widths};
pub use wrapping::Assumption;

use polyhex_analysis::flags::has_overflow;
use polyhex_ir::{AffineExpr, AffineOperator, IntegerSet, deeper, prelude::*};
use polyhex_isl::{self as isl, Dim, Id, LocalSpace, PwAff, Set, Val};
use std::collections::{HashMap, HashSet};
use wrapping::Credit;

/// More pieces than this make every later step slow.
const MAX_PIECES: usize = 9;
/// How many ops outside the scop are looked through in search of a simpler parameter.
const MAX_OUTER_DEPTH: usize = 8;

/// Why a value has no affine form.
#[derive(Clone, Debug)]
pub enum Stop {
    NotAffine,
    Isl(isl::Error),
}

impl From<isl::Error> for Stop {
    fn from(error: isl::Error) -> Self {
        Self::Isl(error)
    }
}

pub type Affine<T> = Result<T, Stop>;

/// Keeps isl's failures as errors, and turns the rest into `None`.
pub fn optional<T>(result: Affine<T>) -> isl::Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(Stop::NotAffine) => Ok(None),
        Err(Stop::Isl(error)) => Err(error),
    }
}

/// The values at one place in a loop nest. Results hold within `domain` only.
pub struct Indices<'a, 'c> {
    domain: Set,
    universe: Set,
    parameters: &'a mut Parameters<'c>,
    /// Whether a value is computed in the scop, and so cannot be a parameter.
    is_inside: &'a dyn Fn(Value<'c>) -> bool,
    /// By value, and by whether the reading was strict: the form, and whether it rests on an assumption.
    known: HashMap<(Value<'c>, bool), Option<(PwAff, bool)>>,
    /// How often a form has rested on an assumption.
    assumed: usize,
    first_points: Option<Set>,
    /// The subscripts, as text, that are exact wherever they are in bounds.
    plain_subscripts: HashSet<String>,
    strict: bool,
    iterators: Vec<Value<'c>>,
    outer_depth: usize,
}

impl<'a, 'c> Indices<'a, 'c> {
    pub fn new(
        domain: &Set,
        iterators: &[(Value<'c>, PwAff)],
        parameters: &'a mut Parameters<'c>,
        is_inside: &'a dyn Fn(Value<'c>) -> bool,
    ) -> isl::Result<Self> {
        Ok(Self {
            domain: domain.clone(),
            universe: Set::universe(&domain.get_space()?)?,
            parameters,
            is_inside,
            known: iterators
                .iter()
                .flat_map(|(value, form)| {
                    [false, true].map(|strict| ((*value, strict), Some((form.clone(), false))))
                })
                .collect(),
            assumed: 0,
            first_points: None,
            plain_subscripts: HashSet::new(),
            strict: false,
            iterators: iterators.iter().map(|(value, _)| *value).collect(),
            outer_depth: 0,
        })
    }

    pub fn is_inside(&self, value: Value<'c>) -> bool {
        (self.is_inside)(value)
    }

    pub fn widths(&self) -> Widths {
        self.parameters.widths
    }

    /// Also tells whether what `read` finds rests on the [`Assumption`].
    pub fn watching<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let before = self.assumed;
        (read(self), self.assumed != before)
    }

    pub fn constant(&self, value: i64) -> isl::Result<PwAff> {
        PwAff::val_on_domain(&self.universe, &Val::int_from_si(self.domain.ctx(), value)?)
    }

    /// The value, up to a multiple of its type's size.
    pub fn value(&mut self, value: Value<'c>) -> Affine<PwAff> {
        if let Some(known) = self.known.get(&(value, self.strict)) {
            let (form, assumes) = known.clone().ok_or(Stop::NotAffine)?;
            self.assumed += usize::from(assumes);
            return Ok(form);
        }
        let (form, assumes) = self.watching(|this| deeper(|| this.compute(value)));
        let form = optional(form.and_then(simple_enough))?;
        self.known.insert((value, self.strict), form.clone().map(|form| (form, assumes)));
        form.ok_or(Stop::NotAffine)
    }

    /// The value as a signed number.
    pub fn exact(&mut self, value: Value<'c>) -> Affine<PwAff> {
        let form = self.value(value)?;
        let credit = match value.definer() {
            Some(op) if op.dialect() == "affine" => Credit::Ordinary,
            _ if self.strict || !value.ty().is_index() => Credit::None,
            _ => Credit::Small,
        };
        if self.cannot_wrap(value, MAX_OUTER_DEPTH)
            || self.fits(&form, self.widths().range_of(value.ty()), credit)?
        {
            Ok(form)
        } else if self.is_inside(value) {
            Err(Stop::NotAffine)
        } else {
            let name = self.parameters.add(value).ok_or(Stop::NotAffine)?;
            let form = self.parameter(&name)?;
            let entry = |strict| ((value, strict), Some((form.clone(), false)));
            self.known.extend([false, true].map(entry));
            Ok(form)
        }
    }

    /// In a bound or a subscript, `arith` on `index` may be assumed not to wrap. Conditions and
    /// dividends get no such credit: hashes wrap on purpose, and would always fail the test.
    pub fn strictly<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.strict, true);
        let result = read(self);
        self.strict = outer;
        result
    }

    /// The expression as a signed number.
    pub fn exact_expression(
        &mut self,
        expression: &AffineExpr,
        operands: &[Value<'c>],
    ) -> Affine<PwAff> {
        if let AffineExpr::Operand(position) = expression {
            return self.exact(operands[*position]);
        }
        let form = self.expression(expression, operands)?;
        self.fits_index(&form)?.then_some(form).ok_or(Stop::NotAffine)
    }

    /// The expression, up to a multiple of the size of `index`.
    pub fn expression(&mut self, expression: &AffineExpr, operands: &[Value<'c>]) -> Affine<PwAff> {
        let (operator, left, right) = match expression {
            AffineExpr::Operand(position) if self.strict => return self.exact(operands[*position]),
            AffineExpr::Operand(position) => return self.value(operands[*position]),
            AffineExpr::Constant(value) => return Ok(self.constant(self.widths().wrap(*value))?),
            AffineExpr::Binary(operator, left, right) => (operator, left, right),
        };
        let left = deeper(|| match operator {
            AffineOperator::Add | AffineOperator::Mul => self.expression(left, operands),
            _ => self.strictly(|strict| strict.exact_expression(left, operands)),
        })?;
        let right = deeper(|| match operator {
            AffineOperator::Add | AffineOperator::Mul => self.expression(right, operands),
            _ => self.exact_expression(right, operands),
        })?;
        simple_enough(match operator {
            AffineOperator::Add => left.add(&right)?,
            AffineOperator::Mul => product(&left, &right)?,
            AffineOperator::FloorDiv => left.scale_down_val(&divisor(&right)?)?.floor()?,
            AffineOperator::CeilDiv => left.scale_down_val(&divisor(&right)?)?.ceil()?,
            AffineOperator::Mod => left.mod_val(&divisor(&right)?)?,
        })
    }

    /// Where an `affine.if` takes its first branch.
    pub fn integer_set(&mut self, set: &IntegerSet, operands: &[Value<'c>]) -> Affine<Set> {
        let mut holds = self.universe.clone();
        for equality in &set.equalities {
            holds = holds.intersect(&self.exact_expression(equality, operands)?.zero_set()?)?;
        }
        for inequality in &set.inequalities {
            holds = holds.intersect(&self.exact_expression(inequality, operands)?.nonneg_set()?)?;
        }
        Ok(holds)
    }

    /// Drops the pieces of `form` that lie outside the domain.
    pub fn simplified(&self, form: PwAff) -> isl::Result<PwAff> {
        if form.n_piece()? > 1 { form.gist(&self.domain)?.coalesce() } else { Ok(form) }
    }

    fn compute(&mut self, value: Value<'c>) -> Affine<PwAff> {
        if !is_small_integer(value.ty()) {
            return Err(Stop::NotAffine);
        }
        if let Some(name) = self.parameters.name_of(value) {
            return self.parameter(&name);
        }
        if let Some(constant) = self.widths().constant(value) {
            return Ok(self.constant(constant)?);
        }
        let definer = value.definer();
        if self.is_inside(value) {
            return self.operation(definer.ok_or(Stop::NotAffine)?);
        }
        if let Some(op) =
            definer.filter(|&op| self.outer_depth < MAX_OUTER_DEPTH && arith::is_linear(op))
        {
            self.outer_depth += 1;
            let form = self.operation(op).and_then(|form| {
                let is_plain =
                    self.cannot_wrap(value, MAX_OUTER_DEPTH) || self.is_tame(&form, op)?;
                is_plain.then_some(form).ok_or(Stop::NotAffine)
            });
            self.outer_depth -= 1;
            if let Some(form) = optional(form)? {
                return Ok(form);
            }
        }
        let name = self.parameters.add(value).ok_or(Stop::NotAffine)?;
        self.parameter(&name)
    }

    fn parameter(&self, name: &str) -> Affine<PwAff> {
        Ok(PwAff::param_on_domain_id(&self.universe, &Id::new(self.domain.ctx(), name)?)?)
    }

    /// Whether [`Indices::value`] is exact by construction.
    fn cannot_wrap(&self, value: Value<'c>, depth: usize) -> bool {
        let is_given = self.iterators.contains(&value) || self.parameters.name_of(value).is_some();
        let Some(op) = value.definer().filter(|&op| !is_given && arith::may_wrap(op)) else {
            return true;
        };
        let operands_exact =
            || op.operands().iter().all(|&operand| self.cannot_wrap(operand, depth - 1));
        depth > 0 && has_overflow(op, "nsw") && operands_exact()
    }

    /// Whether `form`, the result of `op` from outside the scop, serves better than a new parameter.
    fn is_tame(&mut self, form: &PwAff, op: Op<'c>) -> isl::Result<bool> {
        let of = op.result(0).ty();
        let range = self.widths().range_of(of);
        if op.dialect() == "affine" {
            Ok(true)
        } else if of.is_index() && !self.strict {
            self.usually_fits(form, range)
        } else {
            self.fits(form, range, Credit::None)
        }
    }

    fn always(&self, condition: &Set) -> isl::Result<bool> {
        self.domain.is_subset(condition)
    }
}

/// Iterator number `position` of the space of `domain`.
pub fn iterator(domain: &Set, position: usize) -> isl::Result<PwAff> {
    PwAff::var_on_domain(&LocalSpace::from_space(&domain.get_space()?)?, Dim::Set, position)
}

pub fn is_small_integer(of: Type) -> bool {
    of.is_index() || (of.is_int() && of.bits().is_some_and(|bits| (1..=64).contains(&bits)))
}

fn simple_enough(form: PwAff) -> Affine<PwAff> {
    let form = if form.n_piece()? > MAX_PIECES { form.coalesce()? } else { form };
    (form.n_piece()? <= MAX_PIECES).then_some(form).ok_or(Stop::NotAffine)
}

fn as_constant(form: &PwAff) -> isl::Result<Option<Val>> {
    match &form.pieces()?[..] {
        [(_, aff)] if aff.is_cst()? => aff.get_constant_val().map(Some),
        _ => Ok(None),
    }
}

fn product(left: &PwAff, right: &PwAff) -> Affine<PwAff> {
    match (as_constant(left)?, as_constant(right)?) {
        (_, Some(factor)) => Ok(left.scale_val(&factor)?),
        (Some(factor), _) => Ok(right.scale_val(&factor)?),
        _ => Err(Stop::NotAffine),
    }
}

fn divisor(form: &PwAff) -> Affine<Val> {
    as_constant(form)?.filter(|value| value.is_pos() == Ok(true)).ok_or(Stop::NotAffine)
}
