//! How control leaves a region, and how `scf`, which has one way out, tells the ways apart.

use indexmap::IndexSet;
use polyhex_dialect_ctl::{Exit, ExitKind, carried_types};
use polyhex_ir::{ShapedExt, prelude::*};
use std::collections::HashMap;

/// Where a terminator sends control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Outcome<'c> {
    /// Past the op, with its results.
    Leave(Op<'c>),
    /// To the next iteration of a loop.
    Repeat(Op<'c>),
    /// From the test of a `ctl.while`, with the condition first.
    Decide(Op<'c>),
}

impl<'c> Outcome<'c> {
    /// The outcome of a `ctl` terminator, and the values that it passes.
    pub fn of(terminator: Op<'c>) -> Option<(Self, Vec<Value<'c>>)> {
        if let Some(exit) = Exit::of(terminator) {
            let outcome = match exit.kind {
                ExitKind::Break => Self::Leave(exit.target()?),
                ExitKind::Continue => Self::Repeat(exit.target()?),
            };
            return Some((outcome, exit.values()));
        }
        let parent = terminator.is("ctl.yield").then(|| terminator.parent())??;
        let outcome = match parent.name() {
            "ctl.while" if terminator.block() == parent.body() => Self::Decide(parent),
            "ctl.while" | "ctl.for" => Self::Repeat(parent),
            _ => Self::Leave(parent),
        };
        Some((outcome, terminator.operands()))
    }

    pub fn op(self) -> Op<'c> {
        let (Self::Leave(op) | Self::Repeat(op) | Self::Decide(op)) = self;
        op
    }

    fn types(self) -> Vec<Type<'c>> {
        match self {
            Self::Leave(op) => op.result_types(),
            Self::Repeat(op) => carried_types(op).unwrap_or_default(),
            Self::Decide(op) => [vec![op.ctx().int_type(1)], op.result_types()].concat(),
        }
    }
}

/// The values with which an `scf` region reports one of several outcomes: slots, then a flag.
///
/// Only one outcome happens, so all share the slots: the n-th value of a type goes in the n-th slot
/// of that type. One outcome needs no flag, and two need an `i1`, true for the first. More need an
/// `i32` whose codes are the same in every encoding, so that it passes outwards as it is.
pub(super) struct Encoding<'c> {
    outcomes: IndexSet<Outcome<'c>>,
    slots: Vec<Slot<'c>>,
}

/// A type, and how many values of it come earlier.
type Slot<'c> = (Type<'c>, usize);

/// The `i32` that stands for each outcome.
#[derive(Default)]
pub(super) struct Codes<'c>(HashMap<Outcome<'c>, i64>);

impl<'c> Codes<'c> {
    fn constant(&mut self, b: Builder<'c>, outcome: Outcome<'c>) -> Value<'c> {
        let unused = self.0.len() as i64;
        b.int(b.ctx().int_type(32), *self.0.entry(outcome).or_insert(unused))
    }
}

impl<'c> Encoding<'c> {
    /// The values of the first outcome keep their order, at the front.
    pub fn new(outcomes: impl IntoIterator<Item = Outcome<'c>>) -> Self {
        let outcomes = IndexSet::from_iter(outcomes);
        let mut slots = Vec::new();
        for slot in outcomes.iter().flat_map(|outcome| slots_for(outcome.types())) {
            if !slots.contains(&slot) {
                slots.push(slot);
            }
        }
        Self { outcomes, slots }
    }

    pub fn outcomes(&self) -> &IndexSet<Outcome<'c>> {
        &self.outcomes
    }

    pub fn types(&self, ctx: Ctx<'c>) -> Vec<Type<'c>> {
        let flag = match self.outcomes.len() {
            1 => None,
            2 => Some(ctx.int_type(1)),
            _ => Some(ctx.int_type(32)),
        };
        self.slots.iter().map(|&(of, _)| of).chain(flag).collect()
    }

    pub fn encode(
        &self,
        b: Builder<'c>,
        codes: &mut Codes<'c>,
        outcome: Outcome<'c>,
        values: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        let mut state = self.fill(b, &slots_for(outcome.types()), values);
        match self.outcomes.len() {
            1 => {}
            2 => state.push(b.bool(outcome == self.outcomes[0])),
            _ => state.push(codes.constant(b, outcome)),
        }
        state
    }

    /// The values of `outcome`, if that is what `state` reports.
    pub fn decode(&self, state: &[Value<'c>], outcome: Outcome<'c>) -> Vec<Value<'c>> {
        slots_for(outcome.types())
            .into_iter()
            .filter_map(|slot| find(&self.slots, state, slot))
            .collect()
    }

    /// Whether `state` reports `outcome`, which must be the first unless there are more than two.
    pub fn reports(
        &self,
        b: Builder<'c>,
        codes: &mut Codes<'c>,
        state: &[Value<'c>],
        outcome: Outcome<'c>,
    ) -> Value<'c> {
        let flag = state[self.slots.len()];
        if self.outcomes.len() == 2 {
            flag
        } else {
            b.cmpi(Predicate::Eq, flag, codes.constant(b, outcome))
        }
    }

    /// Encodes anew a `state` of `inner` that reports any of its outcomes but the first.
    pub fn pass_on(
        &self,
        b: Builder<'c>,
        codes: &mut Codes<'c>,
        inner: &Self,
        state: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        if inner.outcomes.len() == 2 {
            return self.encode(
                b,
                codes,
                inner.outcomes[1],
                &inner.decode(state, inner.outcomes[1]),
            );
        }
        let mut passed = self.fill(b, &inner.slots, state);
        passed.push(match self.outcomes.len() {
            2 => inner.reports(b, codes, state, self.outcomes[0]),
            _ => state[inner.slots.len()],
        });
        passed
    }

    fn fill(&self, b: Builder<'c>, slots: &[Slot<'c>], values: &[Value<'c>]) -> Vec<Value<'c>> {
        self.slots
            .iter()
            .map(|&slot| find(slots, values, slot).unwrap_or_else(|| unread_value(b, slot.0)))
            .collect()
    }
}

fn slots_for(types: Vec<Type<'_>>) -> Vec<Slot<'_>> {
    let earlier = |at: usize| types[..at].iter().filter(|&&other| other == types[at]).count();
    (0..types.len()).map(|at| (types[at], earlier(at))).collect()
}

fn find<'c>(slots: &[Slot<'c>], values: &[Value<'c>], slot: Slot<'c>) -> Option<Value<'c>> {
    slots.iter().position(|&other| other == slot).map(|at| values[at])
}

/// A value for a slot that nothing will read. It is poison only as a last resort: upstream joins
/// nested conditions with an `andi`, which spreads poison, and has no buffer for a poison tensor.
fn unread_value<'c>(b: Builder<'c>, of: Type<'c>) -> Value<'c> {
    let number = if of.is_vector() { of.element() } else { of };
    if number.is_index()
        || number.is_float()
        || number.bits().is_some_and(|bits| number == b.ctx().int_type(bits))
    {
        return b.zero(of);
    }
    if !of.is_tensor() {
        return b.poison(of);
    }
    let sizes: Vec<_> =
        of.shape().iter().filter(|extent| extent.is_none()).map(|_| b.index(0)).collect();
    let ranked = b.op("tensor.empty").operands(&sizes);
    if of.is_unranked() {
        let scalar = b.ctx().parse_type(&format!("tensor<{}>", of.element()));
        b.cast("tensor.cast", ranked.value(scalar), of)
    } else {
        ranked.value(of)
    }
}
