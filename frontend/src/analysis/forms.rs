//! Reads the integers and pointers of a region as polynomials.
//!
//! Machine arithmetic wraps and a polynomial does not, so the two agree only modulo the size of the
//! type. They must be equal before a value is extended, compared or divided. An `nsw` flag or the
//! ranges may show that. Otherwise it becomes a [`Need`], which the guard tests.

use super::{Atom, Counted, Polynomial, SMALL, Symbol};
use crate::{
    flow::LoopId,
    lengths,
    llvm::{Opcode::*, Step, Type, Value},
    region::Region,
};
use indexmap::IndexSet;
use polyhex_analysis::{Int, Range};
use std::collections::{BTreeSet, HashMap};

/// Subscripts and bounds are simpler. This also bounds the work on values that share their parts.
const MOST_ATOMS: usize = 40;
/// How far data is traced through the data that it is computed from.
pub(super) const DEEPEST_DEFINITION: usize = 4;
const LARGEST_COEFFICIENT: i128 = 1 << 40;
/// With a larger factor, a value is taken to wrap on purpose, as a hash does.
const LARGEST_TRUSTED_FACTOR: i128 = 1 << 20;

/// Something that a form takes for granted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// The polynomial lies between two numbers wherever the form is used.
    Within(Polynomial, [i128; 2]),
    /// A parameter of a wide type lies in its symbol's range.
    Small(Symbol),
}

#[derive(Clone, Debug, Default)]
pub struct Form {
    pub value: Polynomial,
    /// Whether it equals the value read as signed, and not only modulo the size of the type.
    pub is_exact: bool,
    pub needs: BTreeSet<Need>,
}

/// What is known so far. `counting` tries things out on a copy of it.
#[derive(Clone, Default)]
pub(super) struct Known {
    pub forms: HashMap<Value, Form>,
    /// `None` for a loop that does not count, or is being looked at.
    pub loops: HashMap<LoopId, Option<Counted>>,
}

pub struct Forms<'a> {
    pub region: &'a Region<'a>,
    pub index_bits: u32,
    pub(super) known: Known,
    /// By the numbers in their symbols.
    values: IndexSet<Value>,
    /// For data that is computed from other data, a polynomial that gives its bounds.
    pub(super) definitions: HashMap<Symbol, Polynomial>,
    /// The loads that count as parameters, by their addresses.
    pub(super) invariant_loads: Vec<(Form, Value)>,
    /// The base and the type of each store.
    stores: Vec<(Option<Value>, Type)>,
    pub(super) trusts_conditions: bool,
}

impl Form {
    pub fn exact(value: impl Into<Polynomial>) -> Self {
        Self { value: value.into(), is_exact: true, needs: BTreeSet::new() }
    }

    /// `value`, with the needs of all `parts`.
    pub fn from_parts(value: Polynomial, is_exact: bool, parts: &[&Self]) -> Self {
        Self { value, is_exact, needs: parts.iter().flat_map(|it| it.needs.clone()).collect() }
    }

    pub fn need(&mut self, value: &Polynomial, range: Range) {
        if !value.range().within(range) {
            self.needs.insert(Need::Within(value.clone(), [range.low, range.high]));
        }
    }

    /// The polynomials of its needs.
    pub fn bounded(&self) -> impl Iterator<Item = &Polynomial> {
        self.needs.iter().filter_map(|need| match need {
            Need::Within(value, _) => Some(value),
            Need::Small(_) => None,
        })
    }

    pub fn with_counter(&self, looped: LoopId, count: &Polynomial) -> Self {
        let mut new = Self { value: self.value.with_counter(looped, count), ..Self::default() };
        for need in &self.needs {
            match need {
                Need::Within(value, [low, high]) => {
                    new.need(&value.with_counter(looped, count), Range::new(*low, *high))
                }
                Need::Small(_) => _ = new.needs.insert(need.clone()),
            }
        }
        Self { is_exact: self.is_exact, ..new }
    }
}

impl<'a> Forms<'a> {
    /// With `trusts_conditions`, the operands of a comparison are assumed not to wrap.
    pub fn new(region: &'a Region<'a>, index_bits: u32, trusts_conditions: bool) -> Self {
        let stores = region.instructions().filter(|it| it.is(LLVMStore));
        Self {
            region,
            index_bits,
            known: Known::default(),
            values: IndexSet::new(),
            definitions: HashMap::new(),
            invariant_loads: Vec::new(),
            stores: stores.map(|it| (region.base_of(it.address()), it.accessed_type())).collect(),
            trusts_conditions,
        }
    }

    pub fn value(&self, number: usize) -> Value {
        self.values[number]
    }

    pub fn address(&mut self, pointer: Value) -> Polynomial {
        Atom::Address(self.values.insert_full(pointer).0).into()
    }

    /// The pointer in an address, if it has exactly one.
    pub fn base(&self, address: &Polynomial) -> Option<Value> {
        match address
            .filter(|it, _| it.iter().any(|it| matches!(it, Atom::Address(_))))
            .as_atom()?
        {
            Atom::Address(number) => Some(self.values[*number]),
            _ => None,
        }
    }

    /// Whether a form has the value's own symbol in it, so that the kernel must compute the value.
    pub fn is_opaque(&mut self, value: Value) -> bool {
        let form = self.form(value).value;
        self.stands_for(&form, value)
    }

    fn stands_for(&self, form: &Polynomial, value: Value) -> bool {
        form.atoms()
            .into_iter()
            .any(|it| matches!(it, Atom::Data(it) if self.values[it.number] == value))
    }

    /// With data replaced by its definitions, as far as it has any.
    pub(super) fn expanded(&self, value: &Polynomial) -> Polynomial {
        let definition = |atom: &Atom| match atom {
            Atom::Data(symbol) => self.definitions.get(symbol).cloned(),
            _ => None,
        };
        (0..DEEPEST_DEFINITION).fold(value.clone(), |it, _| it.substitute(&definition))
    }

    /// That, if it leaves no data, as of `(x * step) >> 16`.
    pub(super) fn without_data(&self, value: &Polynomial) -> Option<Polynomial> {
        Some(self.expanded(value)).filter(|it| !it.has_data())
    }

    pub(super) fn bits(&self, value: Value) -> u32 {
        if let Type::Int(bits) = value.ty() { bits } else { self.index_bits }
    }

    /// The form of an integer or a pointer.
    pub fn form(&mut self, value: Value) -> Form {
        if let Some(block) = self.region.block_of(value) {
            self.region.loops_around(block).into_iter().for_each(|it| _ = self.counted(it));
        }
        if let Some(known) = self.known.forms.get(&value) {
            return known.clone();
        }
        let region = self.region;
        let found = self.compute(value).filter(|form| is_simple_in(region, value, form));
        let form = found.unwrap_or_else(|| self.opaque(value, true));
        self.known.forms.insert(value, form.clone());
        form
    }

    /// A symbol for the value itself. A pointer of the region is its base and such an offset.
    pub(super) fn opaque(&mut self, value: Value, is_signed: bool) -> Form {
        self.hoist(value);
        let is_invariant =
            !self.region.contains(value) || self.invariant_loads.iter().any(|it| it.1 == value);
        if is_invariant && value.ty() == Type::Pointer {
            return Form::exact(self.address(value));
        }
        let (number, bits) = (self.values.insert_full(value).0, self.bits(value));
        let whole = Int { bits, signed: is_signed }.range();
        if is_invariant {
            let symbol = Symbol::new(number, is_signed, whole.intersection(SMALL));
            let needs = (!whole.within(SMALL)).then_some(Need::Small(symbol)).into_iter().collect();
            return Form { value: Atom::Parameter(symbol).into(), is_exact: is_signed, needs };
        }
        let base = (value.ty() == Type::Pointer).then(|| self.region.base_of(value)).flatten();
        let start = base.filter(|&base| base != value).map(|base| self.form(base).value);
        let start = start.filter(Polynomial::is_invariant).unwrap_or_default();
        Form {
            is_exact: is_signed,
            ..Form::exact(start + Atom::Data(Symbol::new(number, is_signed, whole)))
        }
    }

    /// Moves what computes an invariant value ahead of the region.
    fn hoist(&mut self, value: Value) -> bool {
        const DEEPEST: usize = 8;
        fn hoist(region: &Region, value: Value, depth: usize) -> bool {
            !region.contains(value)
                || depth < DEEPEST
                    && !value.is(LLVMPHI)
                    && value.is_pure()
                    && value.operands().into_iter().all(|it| hoist(region, it, depth + 1))
                    && value.hoist_before(region.flow.terminator(region.preheader))
        }
        hoist(self.region, value, 0)
    }

    /// A form that equals the value, read as signed or as unsigned.
    fn equal(&mut self, value: Value, is_signed: bool) -> Form {
        let (mut form, bits) = (self.form(value), self.bits(value));
        let whole = Int { bits, signed: is_signed }.range();
        if let Some(number) = form.value.as_constant() {
            return Form::from_parts(
                Int { bits, signed: is_signed }.wrap(number).into(),
                true,
                &[&form],
            );
        }
        if form.value.has_address() && !self.group_distance(&mut form) {
            return self.opaque(value, is_signed);
        }
        let range = form.value.range();
        if range.within(whole) || form.is_exact && (is_signed || range.low >= 0) {
            return form;
        }
        // The one number is both signed and unsigned where it is not negative.
        if bits < 32 || form.value.has_data() || !is_trusted(&form.value) {
            return self.opaque(value, is_signed);
        }
        let high = if form.is_exact { range.high } else { Range::signed(bits).high };
        form.need(&form.value.clone(), Range::new(whole.low, high));
        form
    }

    /// Like [`Forms::equal`], for a number that the kernel can hold in an `index`.
    pub(super) fn number(&mut self, value: Value, is_signed: bool) -> Option<Form> {
        let (mut form, index) = (self.equal(value, is_signed), Range::signed(self.index_bits));
        (form.value.range().within(index) || !form.value.has_data() && is_trusted(&form.value))
            .then_some(())?;
        form.need(&form.value.clone(), index);
        Some(form)
    }

    /// Makes one parameter of the distance between two pointers, if the form is such a distance.
    pub(super) fn group_distance(&self, form: &mut Form) -> bool {
        let addresses =
            form.value.filter(|it, _| it.iter().any(|it| matches!(it, Atom::Address(_))));
        let is_distance =
            addresses.terms().all(|(monomial, factor)| monomial.len() == 1 && factor.abs() == 1)
                && addresses.terms().map(|it| it.1).sum::<i128>() == 0;
        if is_distance && addresses != Polynomial::default() {
            let distance = addresses.grouped();
            form.need(&distance, SMALL);
            form.value = form.value.clone() - addresses + distance;
            form.is_exact = false;
        }
        is_distance
    }

    fn compute(&mut self, value: Value) -> Option<Form> {
        if let Some(number) = value.as_int() {
            return Some(Form::exact(i128::from(number)));
        }
        matches!(value.ty(), Type::Int(_) | Type::Pointer).then_some(())?;
        let is_inside = self.region.contains(value);
        let is_number = |at| matches!(value.operand(at).ty(), Type::Int(_));
        match value.opcode()? {
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl => self.arithmetic(value),
            LLVMGetElementPtr => self.element_address(value),
            LLVMSExt | LLVMZExt if is_number(0) => {
                Some(Form { is_exact: true, ..self.equal(value.operand(0), value.is(LLVMSExt)) })
            }
            LLVMTrunc if is_number(0) && is_inside => {
                Some(Form { is_exact: false, ..self.form(value.operand(0)) })
            }
            LLVMPtrToInt
                if value.operand(0).ty() == Type::Pointer
                    && self.bits(value) <= self.index_bits =>
            {
                let pointer = self.form(value.operand(0));
                Some(Form::from_parts(pointer.value.plain(), false, &[&pointer]))
            }
            LLVMPHI if is_inside => self.exit_value(value),
            LLVMLoad if is_inside => self.invariant_load(value),
            _ if !is_inside || value.ty() == Type::Pointer => None,
            _ => {
                let form = self.piecewise(value)?;
                Some(self.collapsed(value, form))
            }
        }
    }

    /// Data is best left in its own narrow type, so only its bounds are kept.
    fn collapsed(&mut self, value: Value, form: Form) -> Form {
        if form.value.is_affine() && !form.value.has_data() || self.stands_for(&form.value, value) {
            return form;
        }
        let (whole, range) = (Range::signed(self.bits(value)), form.value.range());
        if !form.is_exact && !range.within(whole) {
            return self.opaque(value, true);
        }
        let symbol = Symbol::new(self.values.insert_full(value).0, true, range.intersection(whole));
        self.definitions.insert(symbol, form.value.clone());
        Form::from_parts(Atom::Data(symbol).into(), true, &[&form])
    }

    fn arithmetic(&mut self, op: Value) -> Option<Form> {
        let [left, right] = [0, 1].map(|at| self.form(op.operand(at)));
        let is_exact = op.has_no_signed_wrap() && left.is_exact && right.is_exact;
        let (a, b) = (left.value.clone(), right.value.clone());
        let form = |value| Form::from_parts(value, is_exact, &[&left, &right]);
        match op.opcode()? {
            LLVMAdd => Some(form(a + b)),
            LLVMSub => Some(form(a - b)),
            _ if a.has_address() || b.has_address() => None,
            LLVMShl => Some(form(a * self.power_of_two(op.operand(1))?)),
            _ if a.as_constant().or(b.as_constant()).is_some() => Some(form(a * b)),
            _ => match [a.is_invariant(), b.is_invariant()] {
                [false, false] => Some(self.collapsed(op, form(a * b))),
                [true, false] => Some(form(a.grouped() * b)),
                [false, true] => Some(form(a * b.grouped())),
                [true, true] => Some(form(a.grouped() * b.grouped())),
            },
        }
    }

    fn power_of_two(&self, exponent: Value) -> Option<i128> {
        exponent
            .as_int()
            .filter(|it| (0..i64::from(self.bits(exponent)) - 1).contains(it))
            .map(|it| 1 << it)
    }

    fn element_address(&mut self, gep: Value) -> Option<Form> {
        let mut form = self.form(gep.operand(0));
        for step in gep.steps(self.region.flow.function)? {
            match step {
                Step::Member { bytes, .. } => form.value = form.value + i128::from(bytes),
                Step::Index { index, bytes, is_over_arrays, length } => {
                    let index = self.index(index)?;
                    if is_over_arrays || length.is_some() {
                        form.value = mark_start(form.value);
                    }
                    let size = match is_over_arrays && bytes > 0 {
                        true => Polynomial::from(Atom::Row(bytes.into())),
                        false => i128::from(bytes).into(),
                    };
                    form = Form::from_parts(
                        form.value.clone() + index.value.clone() * size,
                        true,
                        &[&form, &index],
                    );
                }
            }
        }
        Some(form)
    }

    fn index(&mut self, index: Value) -> Option<Form> {
        matches!(index.ty(), Type::Int(_)).then_some(())?;
        let mut form = if self.bits(index) < self.index_bits {
            self.equal(index, true)
        } else {
            self.form(index)
        };
        self.group_distance(&mut form).then_some(form)
    }

    /// If an access subscripts an array of a true length: the subscript, and that length.
    pub fn declared_subscript(&mut self, access: Value) -> Option<(Polynomial, u64)> {
        let (index, length) = lengths::subscript(self.region.flow.function, access)?;
        Some((self.index(index)?.value, length))
    }

    /// A load that may give the same value throughout the nest. The guard does it once, and tests
    /// that the nest does not write it.
    fn invariant_load(&mut self, load: Value) -> Option<Form> {
        let mut address = self.form(load.address());
        address.value = address.value.plain();
        let base = self.base(&address.value)?;
        let is_invariant = address.value.is_invariant() && address.bounded().next().is_none();
        (is_invariant && !self.stores.contains(&(Some(base), load.ty()))).then_some(())?;
        let is_same =
            |other: &&(Form, Value)| other.0.value == address.value && other.1.ty() == load.ty();
        let first = self.invariant_loads.iter().find(is_same).map(|it| it.1);
        if first.is_none() {
            let block = self.region.block_of(load)?;
            (self.is_in_variable(&address.value, load) || self.region.always_runs(block))
                .then_some(())?;
            self.invariant_loads.push((address, load));
        }
        Some(self.opaque(first.unwrap_or(load), true))
    }

    /// Whether a load from this address can be done at any time.
    pub(super) fn is_in_variable(&self, address: &Polynomial, load: Value) -> bool {
        let global = self.base(address).filter(|it| it.is_global() && address.atoms().len() == 1);
        let (first, bytes) =
            (address.coefficient(&[]), load.ty().bytes().unwrap_or(self.index_bits / 8));
        global
            .and_then(Value::variable_bytes)
            .is_some_and(|size| first >= 0 && first + i128::from(bytes) <= size.into())
    }

    /// Divisions, masks, minima and the like.
    fn piecewise(&mut self, op: Value) -> Option<Form> {
        let constant = || op.operand(1).as_int().filter(|&it| it > 0).map(i128::from);
        let derived = |value, from: &Form| Some(Form::from_parts(value, true, &[from]));
        match op.opcode()? {
            LLVMAShr | LLVMLShr => {
                let dividend = self.number(op.operand(0), op.is(LLVMAShr))?;
                let divisor =
                    self.power_of_two(op.operand(1)).filter(|&it| it > 1 && it <= SMALL.high)?;
                derived(dividend.value.floor(divisor), &dividend)
            }
            opcode @ (LLVMSDiv | LLVMSRem | LLVMUDiv | LLVMURem) => {
                let divisor = constant().filter(|&it| it > 1 && it <= SMALL.high)?;
                let mut dividend =
                    self.number(op.operand(0), matches!(opcode, LLVMSDiv | LLVMSRem))?;
                // C rounds toward zero, which is down only for these.
                let (value, range) = (dividend.value.clone(), dividend.value.range());
                (range.low >= 0 || !value.has_data() && !self.hoist(op)).then_some(())?;
                dividend.need(&value, Range::new(0, range.high));
                let is_quotient = matches!(opcode, LLVMSDiv | LLVMUDiv);
                derived(
                    if is_quotient { value.floor(divisor) } else { value.remainder(divisor) },
                    &dividend,
                )
            }
            LLVMAnd => {
                let (masked, mask) =
                    (self.form(op.operand(0)), constant().filter(|&it| it < SMALL.high)?);
                if (mask + 1).count_ones() == 1 && !masked.value.has_address() {
                    return derived(masked.value.remainder(mask + 1), &masked);
                }
                self.bounded_data(op, mask, &[])
            }
            LLVMOr | LLVMXor => {
                let [a, b] = [0, 1].map(|at| self.form(op.operand(at)));
                let both = a.value.range().union(b.value.range());
                both.within(Range::new(0, Range::signed(self.bits(op)).min(SMALL).high))
                    .then_some(())?;
                self.bounded_data(
                    op,
                    (both.high as u128 + 1).next_power_of_two() as i128 - 1,
                    &[&a, &b],
                )
            }
            LLVMSelect => self.choice(op),
            LLVMCall => {
                let name = op.intrinsic()?;
                let extreme = match &name[..] {
                    "smin" | "umin" => Polynomial::min,
                    "smax" | "umax" => Polynomial::max,
                    "abs" => {
                        let a = self.number(op.operand(0), true)?;
                        let size = Polynomial::max([a.value.clone(), -a.value.clone()]);
                        return Some(Form::from_parts(size, false, &[&a]));
                    }
                    _ => return None,
                };
                let is_signed = name.starts_with('s');
                let (a, b) = (
                    self.number(op.operand(0), is_signed)?,
                    self.number(op.operand(1), is_signed)?,
                );
                Some(Form::from_parts(
                    extreme([a.value.clone(), b.value.clone()]),
                    is_signed,
                    &[&a, &b],
                ))
            }
            _ => None,
        }
    }

    /// A symbol for a value from zero to `most`.
    fn bounded_data(&mut self, op: Value, most: i128, parts: &[&Form]) -> Option<Form> {
        let symbol = Symbol::new(self.values.insert_full(op).0, true, Range::new(0, most));
        (!self.hoist(op)).then(|| Form::from_parts(Atom::Data(symbol).into(), true, parts))
    }
}

fn is_simple_in(region: &Region, value: Value, form: &Form) -> bool {
    form.value.atoms().len() <= MOST_ATOMS
        && form.needs.len() <= MOST_ATOMS
        && form.value.terms().all(|it| it.1.abs() <= LARGEST_COEFFICIENT)
        // What is computed before the nest is a better parameter than a new need. But the size of a
        // variable-length array is extended with zeros, and must still be known as a loop's bound.
        && (region.contains(value) || value.is(LLVMZExt) || value.ty() == Type::Pointer || form.bounded().next().is_none())
}

fn is_trusted(value: &Polynomial) -> bool {
    value.terms().all(|(_, factor)| factor.abs() <= LARGEST_TRUSTED_FACTOR)
}

/// Marks the invariant offset at which an address enters an array type.
fn mark_start(address: Polynomial) -> Polynomial {
    let is_plain = |it: &Atom| {
        it.is_invariant() && !matches!(it, Atom::Address(_) | Atom::Row(_) | Atom::Start)
    };
    let is_in_array = address.atoms().into_iter().any(|it| matches!(it, Atom::Row(_)));
    let offset = address.filter(|monomial, _| !is_in_array && monomial.iter().all(is_plain));
    address - offset.clone() + offset * Atom::Start
}
