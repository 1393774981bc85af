//! Finds a loop's induction variables, and how often it runs.
//!
//! ```text
//! for (p = a, n = w; n != 0; n--) *p++ = 0;    =>    for c = 0 to w { a[c] = 0 }
//! ```
//!
//! The loop is read up to three times: with a symbol for each phi, to see which grow by an
//! invariant step; with a counter from zero, to solve the exit test; and with its final counter.

use super::{
    Atom, Forms, Polynomial, SMALL, Symbol, Test,
    forms::{Form, Need},
};
use crate::{
    flow::{BlockId, LoopId},
    llvm::{Opcode::*, Predicate, Type, Value},
};
use itertools::Itertools;
use polyhex_analysis::Range;
use std::collections::BTreeSet;

/// The body runs for each value of a counter from `lower` to below `upper`.
#[derive(Clone)]
pub struct Counted {
    pub lower: Polynomial,
    pub upper: Polynomial,
    /// The only edge that leaves the loop.
    pub exit: (BlockId, BlockId),
    /// Whether the test follows the body, as in a `do`-`while`.
    pub tests_last: bool,
    /// They hold before the loop.
    pub needs: BTreeSet<Need>,
}

struct Induction {
    phi: Value,
    initial: Form,
    /// Exact if adding it never wraps.
    step: Form,
}

impl Forms<'_> {
    /// The loops round `looped` must have been asked for before.
    pub fn counted(&mut self, looped: LoopId) -> Option<Counted> {
        if let Some(known) = self.known.loops.get(&looped) {
            return known.clone();
        }
        self.known.loops.insert(looped, None);
        let before = self.known.clone();
        let found = self.count(looped);
        if found.is_none() {
            self.known = before;
        }
        found
    }

    fn count(&mut self, looped: LoopId) -> Option<Counted> {
        let flow = self.region.flow;
        let [preheader, latch] = flow.preheader_and_latch(looped)?;
        let exit = flow.exits(looped).into_iter().exactly_one().ok()?;
        let (header, tests_last) = (flow.nodes[looped].block, exit.0 == latch);
        // The last test of a `for` is dropped, so it must do nothing else.
        let only_tests =
            exit.0 == looped && !header.instructions().iter().any(|it| it.is(LLVMStore));
        let is_own =
            flow.nodes[exit.0].inner_loop == Some(looped) && flow.terminator(exit.0).is(LLVMBr);
        (is_own && (tests_last || only_tests)).then_some(())?;

        let phis = header
            .phis()
            .into_iter()
            .filter(|it| matches!(it.ty(), Type::Int(8..) | Type::Pointer));
        let incoming = |phi: Value, from: BlockId| phi.incoming_from(flow.nodes[from].block);
        let phis = phis.map(|phi| (phi, self.form(incoming(phi, preheader)))).collect_vec();
        let before = self.known.clone();
        let induction = |(phi, initial): (Value, Form)| {
            let (own, next) = (self.form(phi), self.form(incoming(phi, latch)));
            let step = Form { value: next.value.clone() - own.value, ..next };
            let is_fixed = step.value.is_invariant()
                && !step.value.has_address()
                && step.bounded().all(|it| !it.has_data());
            is_fixed.then_some(Induction { phi, initial, step })
        };
        let inductions = phis.into_iter().filter_map(induction).collect_vec();

        self.known = before.clone();
        let counter = |range| Polynomial::from(Atom::Counter(Symbol::new(looped, true, range)));
        self.bind(&inductions, &counter(Range::new(0, SMALL.high)));
        let mut trips = self.passed_tests(looped, exit)?;
        if tests_last {
            trips.need(&trips.value.clone(), Range::new(0, SMALL.high));
        }

        // The scheduler does best with the source's own counter.
        let first = own_start(&inductions).unwrap_or_default();
        let (lower, upper) = (
            first.value.clone(),
            first.value.clone() + trips.value.clone() + i128::from(tests_last),
        );
        trips.needs.extend(first.needs);
        trips.need(&lower, SMALL);
        trips.need(&upper, SMALL);
        let reach = Range::new(lower.range().low, lower.range().max(upper.range()).high);
        self.known = before;
        self.bind(&inductions, &(counter(reach.intersection(SMALL)) - lower.clone()));
        let counted = Counted { lower, upper, exit, tests_last, needs: trips.needs };
        self.known.loops.insert(looped, Some(counted.clone()));

        // What a `for` hands on must be known without its last test.
        let is_known = |phi: Value| {
            let value = incoming(phi, exit.0);
            flow.block_of(value) != Some(looped)
                || value.is(LLVMPHI)
                || self.exit_value(phi).is_some()
        };
        let exit_block = &flow.nodes[exit.1];
        (exit_block.predecessors.len() == 1
            && (tests_last || exit_block.block.phis().into_iter().all(is_known)))
        .then_some(counted)
    }

    /// Gives each induction variable its value after `done` iterations.
    fn bind(&mut self, inductions: &[Induction], done: &Polynomial) {
        for Induction { phi, initial, step } in inductions {
            let value = initial.value.clone() + step.value.grouped() * done.clone();
            let form = Form::from_parts(value, initial.is_exact && step.is_exact, &[initial, step]);
            self.known.forms.insert(*phi, form);
        }
    }

    /// How often the exit test lets the loop go on; if never, any number up to zero.
    fn passed_tests(&mut self, looped: LoopId, exit: (BlockId, BlockId)) -> Option<Form> {
        let flow = self.region.flow;
        let (test, stays_if) =
            (flow.terminator(exit.0).condition()?, flow.nodes[exit.0].successors[0] != exit.1);
        let until_equal = if stays_if { Predicate::LLVMIntNE } else { Predicate::LLVMIntEQ };
        let runs_until_equal = test.is(LLVMICmp) && test.predicate() == until_equal;
        let (margins, needs) = if runs_until_equal {
            let distance = self.difference(test)?;
            (vec![distance.value], distance.needs)
        } else {
            let condition = self.any_condition(test, 0)?;
            let holds = if stays_if { condition.test } else { condition.test.negated() };
            (conjuncts(holds)?, condition.needs)
        };

        let mut form = Form { needs, ..Form::default() };
        let mut counts = Vec::new();
        for margin in margins {
            let (first, slope) = self.linear_in(&margin, looped)?;
            counts.push(if runs_until_equal {
                // It must meet zero, and not by wrapping.
                let distance = first * -slope.signum();
                let most = SMALL.high.min((1 << self.bits(test.operand(0))) - 1);
                form.need(&distance, Range::new(0, most));
                form.need(&distance.remainder(slope.abs()), Range::point(0));
                distance.floor(slope.abs())
            } else {
                (slope < 0).then(|| (first - slope).floor(-slope))?
            });
        }
        let count = counts.into_iter().reduce(|left, right| Polynomial::min([left, right]))?;
        // What is linear in the counter is greatest and least at its ends.
        let is_linear =
            |it: &Polynomial| !it.has_counter(looped) || self.linear_in(it, looped).is_some();
        form.bounded().all(|it| is_linear(it) && !self.has_data_of(it, looped)).then_some(())?;
        let ends = [&Polynomial::default(), &count].map(|end| form.with_counter(looped, end));
        let mut trips = Form::from_parts(count.clone(), true, &[&ends[0], &ends[1]]);
        trips.need(&count, Range::new(count.range().low, SMALL.high));
        // The kernel computes these in `index`.
        for operand in
            count.atoms().into_iter().filter(|it| !it.is_invariant()).flat_map(Atom::operands)
        {
            trips.need(operand, Range::signed(self.index_bits));
        }
        count.is_affine().then_some(trips)
    }

    /// The value in the first iteration, and the constant by which each iteration changes it.
    fn linear_in(&self, value: &Polynomial, looped: LoopId) -> Option<(Polynomial, i128)> {
        let moving =
            value.filter(|monomial, _| Polynomial::term(monomial.clone(), 1).has_counter(looped));
        let (monomial, slope) = moving.terms().exactly_one().ok()?;
        let first = value.clone() - moving.clone();
        (matches!(monomial[..], [Atom::Counter(_)]) && !self.has_data_of(&first, looped))
            .then_some((first, slope))
    }

    fn has_data_of(&self, value: &Polynomial, looped: LoopId) -> bool {
        let flow = self.region.flow;
        let is_inside =
            |number| flow.block_of(self.value(number)).is_some_and(|it| flow.holds(looped, it));
        value.atoms().into_iter().any(|atom| matches!(atom, Atom::Data(it) if is_inside(it.number)))
    }

    /// A phi after a loop, if that does not change it, or if the counter's last value gives it.
    pub(super) fn exit_value(&mut self, phi: Value) -> Option<Form> {
        let flow = self.region.flow;
        let block = flow.block_of(phi)?;
        let [from] = flow.nodes[block].predecessors[..] else { return None };
        let looped = flow.loops_around(from).take_while(|&it| !flow.holds(it, block)).last()?;
        matches!(phi.ty(), Type::Int(_) | Type::Pointer).then_some(())?;
        let form = self.form(phi.incoming_from(flow.nodes[from].block));
        let all = || form.bounded().chain([&form.value]);
        all().all(|it| !self.has_data_of(it, looped)).then_some(())?;
        if !all().any(|it| it.has_counter(looped)) {
            return Some(form);
        }
        let Counted { lower, upper, tests_last, .. } = self.counted(looped)?;
        let last = match tests_last {
            true => upper - 1,
            // The guard tests that each loop runs at some time.
            false if (upper.clone() - lower.clone()).is_invariant() => upper,
            false => Polynomial::max([lower, upper]),
        };
        Some(form.with_counter(looped, &last))
    }
}

/// The start of a counter like the `j` of `for (j = i + 1; j < n; j++)`.
fn own_start(inductions: &[Induction]) -> Option<Form> {
    let counters = inductions.iter().filter(|it| matches!(it.phi.ty(), Type::Int(_)));
    let only = counters.filter(|it| it.step.value.as_constant() == Some(1)).exactly_one().ok()?;
    let start = &only.initial.value;
    (start.is_affine() && !start.has_address() && !start.has_data()).then(|| only.initial.clone())
}

/// The polynomials that must all be at least zero.
fn conjuncts(test: Test) -> Option<Vec<Polynomial>> {
    match test {
        Test::NonNegative(margin) => Some(vec![margin]),
        Test::All(parts) => {
            parts.into_iter().map(conjuncts).collect::<Option<Vec<_>>>().map(|it| it.concat())
        }
        Test::Any(_) => None,
    }
}
