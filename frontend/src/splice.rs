//! Puts a kernel's guard and call before the region that it replaces.
//!
//! ```text
//! preheader:  ...; if (!tests) goto source       one such branch before each load or scan, and one at last
//!             kernel(...); goto end
//! source:     the region, as it was
//! end:        a phi for each result
//! ```
//!
//! The guard computes in 64 bits. Whatever could overflow there is first tested to be small.

use crate::{
    analysis::{Analysis, Atom, Forms, Polynomial, SMALL, Scans, Symbol, Test},
    emit::Argument,
    llvm::{Block, Builder, Opcode::*, Predicate::*, Type, Unit, Value},
};
use itertools::Itertools;
use polyhex_analysis::{Int, Range};
use std::collections::HashMap;

/// No product is larger, so that a sum of a hundred of them still fits.
const LARGEST_PRODUCT: i128 = 1 << 56;

pub fn call_kernel(unit: &Unit, analysis: &Analysis, symbol: &str, arguments: &[Argument]) {
    let (forms, region) = (&analysis.forms, analysis.forms.region);
    let flow = region.flow;
    let (end, mut results) = (flow.nodes[region.end].block, Vec::new());
    // Their users are listed before the guard adds its own.
    let later_users = |result: &Value| {
        result.users().into_iter().filter(|&it| !region.contains(it)).collect_vec()
    };
    let users: HashMap<_, _> =
        analysis.uses.results.iter().map(|it| (*it, later_users(it))).collect();
    // The kernel's path skips the marks of where a local array lives, so it must live throughout.
    let marked = region
        .instructions()
        .filter(|&it| marks_lifetime(it))
        .map(|it| it.operand(0))
        .unique()
        .collect_vec();
    for local in marked.into_iter().filter(|it| it.block().is_some()) {
        local.users().into_iter().filter(|&it| marks_lifetime(it)).for_each(Value::erase);
    }
    let entry = Builder::before(unit, flow.nodes[0].block.instructions()[0]);
    let index = Type::Int(forms.index_bits);
    let cell = |it: &Value| entry.alloca(if it.ty() == Type::Pointer { index } else { it.ty() });
    let cells: HashMap<_, _> = analysis.uses.results.iter().map(|it| (*it, cell(it))).collect();

    let b = Builder::before(unit, flow.terminator(region.preheader));
    let source = b.reopen(flow.nodes[region.preheader].block);
    let mut guard = Guard {
        b: &b,
        forms,
        scans: &analysis.scans,
        source,
        pending: Vec::new(),
        atoms: HashMap::new(),
        loaded: HashMap::new(),
    };
    for (&load, plan) in &analysis.uses.loads {
        plan.tests.iter().for_each(|test| guard.require(test));
        let pointer = guard.pointer(&plan.address);
        guard.branch();
        guard.loaded.insert(load, b.load(load.ty(), pointer, load.alignment()));
    }
    analysis.scans.tests.iter().chain(&analysis.tests).for_each(|test| guard.require(test));
    let pass = |argument: &Argument| match argument {
        Argument::Pointer(address) => guard.pointer(address),
        Argument::Size(size) => b.resize(guard.number(size).value, forms.index_bits, true),
        Argument::Parameter(atom) => {
            let number = guard.atom(atom);
            b.resize(guard.limit(number, SMALL).value, 32, true)
        }
        Argument::Scalar(value) if value.ty() == Type::Int(1) => b.resize(*value, 8, false),
        Argument::Scalar(value) => *value,
        Argument::Result(result, _) => cells[result],
    };
    let passed = arguments.iter().map(pass).collect_vec();
    guard.branch();
    b.call_local(symbol, &passed);
    for argument in arguments {
        let Argument::Result(result, base) = argument else { continue };
        results.push((
            *result,
            match base {
                Some(base) => b.offset(guard.value(*base), b.load(index, cells[result], 1)),
                None => b.load(result.ty(), cells[result], 1),
            },
        ));
    }
    let called = b.jump(end);

    let phis = end.phis();
    for &unused in phis.iter().filter(|phi| !users.contains_key(phi)) {
        unused.add_incoming(called, unused.poison_like());
    }
    let b = Builder::before(unit, end.instructions()[0]);
    for (result, from_kernel) in results {
        let phi = if phis.contains(&result) { result } else { b.phi(result.ty()) };
        if phi != result {
            users[&result].iter().for_each(|user| user.replace_operand(result, phi));
            flow.nodes[region.end]
                .predecessors
                .iter()
                .for_each(|&it| phi.add_incoming(flow.nodes[it].block, result));
        }
        phi.add_incoming(called, from_kernel);
    }
}

fn marks_lifetime(instruction: Value) -> bool {
    instruction.intrinsic().as_deref() == Some("lifetime")
}

#[derive(Clone, Copy)]
struct Number {
    value: Value,
    /// It holds if the tests so far do. For an address it says nothing, and the arithmetic wraps.
    range: Range,
}

struct Guard<'g, 'a> {
    b: &'g Builder,
    forms: &'g Forms<'a>,
    scans: &'g Scans,
    /// Where the region now starts.
    source: Block,
    /// The tests since the last branch.
    pending: Vec<Value>,
    atoms: HashMap<Atom, Number>,
    loaded: HashMap<Value, Value>,
}

impl Guard<'_, '_> {
    fn branch(&mut self) {
        if let Some(all) = self.pending.drain(..).reduce(|a, b| self.b.binary(LLVMAnd, a, b)) {
            self.b.require(all, self.source);
        }
    }

    fn require(&mut self, test: &Test) {
        let holds = self.test(test);
        self.pending.push(holds);
    }

    fn test(&mut self, test: &Test) -> Value {
        let b = self.b;
        let (parts, join) = match test {
            // Its parameters are read even if its outcome is known, since that rests on their ranges.
            Test::NonNegative(value) => {
                let number = self.number(value).value;
                return test.outcome().map_or_else(
                    || b.compare(LLVMIntSGE, number, b.int(64, 0)),
                    |it| b.int(1, it.into()),
                );
            }
            Test::All(parts) => (parts, LLVMAnd),
            Test::Any(parts) => (parts, LLVMOr),
        };
        parts.iter().fold(b.int(1, (join == LLVMAnd).into()), |all, part| {
            b.binary(join, all, self.test(part))
        })
    }

    fn value(&self, value: Value) -> Value {
        self.loaded.get(&value).copied().unwrap_or(value)
    }

    fn pointer(&mut self, address: &Polynomial) -> Value {
        let base = self.forms.base(address).expect("an address has a base");
        let offset =
            self.number(&address.filter(|monomial, _| !matches!(monomial[..], [Atom::Address(_)])));
        self.b.offset(self.value(base), self.b.resize(offset.value, self.forms.index_bits, true))
    }

    fn constant(&mut self, number: i128) -> Number {
        if number.abs() > 1 << 62 {
            self.pending.push(self.b.int(1, 0));
        }
        Number { value: self.b.int(64, number as i64), range: Range::point(number) }
    }

    /// Tests that a number lies in a range.
    fn limit(&mut self, number: Number, range: Range) -> Number {
        if !number.range.within(range) {
            let b = self.b;
            let above = b.binary(LLVMSub, number.value, b.int(64, range.low as i64));
            self.pending.push(b.compare(
                LLVMIntULE,
                above,
                b.int(64, (range.high - range.low) as i64),
            ));
        }
        Number { range: number.range.intersection(range), ..number }
    }

    fn number(&mut self, value: &Polynomial) -> Number {
        let mut sum = self.constant(0);
        for (monomial, coefficient) in value.terms() {
            let mut product = self.constant(coefficient);
            for atom in monomial {
                let factor = self.atom(atom);
                product = self.multiply(product, factor);
            }
            sum = Number {
                value: self.b.binary(LLVMAdd, sum.value, product.value),
                range: sum.range + product.range,
            };
        }
        sum
    }

    fn multiply(&mut self, mut a: Number, mut b: Number) -> Number {
        if a.range.magnitude() > 1 && (a.range * b.range).magnitude() > LARGEST_PRODUCT {
            let around_zero = |most: i128| Range::new(-most, most);
            if a.range.as_point().is_none() {
                a = self.limit(
                    a,
                    around_zero(
                        (LARGEST_PRODUCT / b.range.magnitude()).max(LARGEST_PRODUCT.isqrt()),
                    ),
                );
            }
            b = self.limit(b, around_zero(LARGEST_PRODUCT / a.range.magnitude().max(1)));
        }
        Number { value: self.b.binary(LLVMMul, a.value, b.value), range: a.range * b.range }
    }

    fn atom(&mut self, atom: &Atom) -> Number {
        if let Some(&known) = self.atoms.get(atom) {
            return known;
        }
        let b = self.b;
        let mut both = |pair: &[Polynomial; 2]| pair.each_ref().map(|it| self.number(it));
        let number = match atom {
            Atom::Parameter(symbol) => self.parameter(*symbol),
            Atom::Least(symbol) | Atom::Greatest(symbol) => {
                self.scan(*symbol);
                self.atoms[atom]
            }
            Atom::Address(number) => Number {
                value: b.resize(b.freeze(self.value(self.forms.value(*number))), 64, false),
                range: atom.range(),
            },
            Atom::Row(_) | Atom::Start => self.constant(atom.range().low),
            Atom::Group(inner) => self.number(inner),
            Atom::Min(pair) | Atom::Max(pair) => {
                let [x, y] = both(pair);
                let predicate = if matches!(atom, Atom::Min(_)) { LLVMIntSLT } else { LLVMIntSGT };
                let value = b.select(b.compare(predicate, x.value, y.value), x.value, y.value);
                Number { value, range: x.range.union(y.range).intersection(atom.range()) }
            }
            Atom::Select(test, pair) => {
                let [x, y] = both(pair);
                Number {
                    value: b.select(self.test(test), x.value, y.value),
                    range: x.range.union(y.range),
                }
            }
            Atom::Floor(inner, divisor) => self.floor(inner, *divisor),
            Atom::Remainder(inner, divisor) => {
                let whole = b.binary(
                    LLVMMul,
                    self.floor(inner, *divisor).value,
                    b.int(64, *divisor as i64),
                );
                Number {
                    value: b.binary(LLVMSub, self.number(inner).value, whole),
                    range: atom.range(),
                }
            }
            Atom::Counter(_) | Atom::Data(_) => unreachable!("the guard has only invariants"),
        };
        self.atoms.insert(atom.clone(), number);
        number
    }

    /// The source may never look at a parameter, so that may be poison.
    fn parameter(&mut self, symbol: Symbol) -> Number {
        self.integer(self.value(self.forms.value(symbol.number)), symbol.is_signed, symbol.range())
    }

    fn integer(&mut self, given: Value, signed: bool, range: Range) -> Number {
        let Type::Int(bits) = given.ty() else { unreachable!("a parameter is an integer") };
        let value = self.b.resize(self.b.freeze(given), 64, signed);
        self.limit(Number { value, range: Int { bits, signed }.range() }, range)
    }

    /// Finds both ends of a table.
    fn scan(&mut self, symbol: Symbol) {
        let (b, load, bits) = (self.b, self.forms.value(symbol.number), self.forms.index_bits);
        let table = self.scans.table(self.forms, symbol).expect("only a table has ends");
        let (first, count) = (self.pointer(&table.first), self.number(&table.count).value);
        self.branch();
        let read = |pointer| b.freeze(b.load(load.ty(), pointer, load.alignment()));
        let (start, step) = (read(first), b.int(bits, table.step as i64));
        let less = if symbol.is_signed { LLVMIntSLT } else { LLVMIntULT };
        let count = b.resize(count, bits, true);
        let [_, least, greatest] =
            b.repeat(count, [first, start, start], |[at, least, greatest]| {
                let entry = read(at);
                let least = b.select(b.compare(less, entry, least), entry, least);
                [
                    b.offset(at, step),
                    least,
                    b.select(b.compare(less, greatest, entry), entry, greatest),
                ]
            });
        for (end, value) in [(Atom::Least(symbol), least), (Atom::Greatest(symbol), greatest)] {
            let number = self.integer(value, symbol.is_signed, end.range());
            self.atoms.insert(end, number);
        }
    }

    fn floor(&mut self, dividend: &Polynomial, divisor: i128) -> Number {
        let (b, dividend, by) = (self.b, self.number(dividend), self.b.int(64, divisor as i64));
        let value = if divisor.count_ones() == 1 {
            b.binary(LLVMAShr, dividend.value, b.int(64, divisor.ilog2().into()))
        } else {
            // All ones if the remainder is negative.
            let correction =
                b.binary(LLVMAShr, b.binary(LLVMSRem, dividend.value, by), b.int(64, 63));
            b.binary(LLVMAdd, b.binary(LLVMSDiv, dividend.value, by), correction)
        };
        Number { value, range: dividend.range.floor_div(divisor) }
    }
}
