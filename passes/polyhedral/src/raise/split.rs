//! Cuts straight-line code into statements, and records how values can cross between them.
//!
//! Small statements give the scheduler freedom, but a value that crosses a cut needs memory. So
//! code is cut after a store only where nothing loaded is still wanted. What is computed from
//! iterators alone never prevents a cut: each statement computes it anew.

use polyhex_analysis::{CountedLoop, ElementAccess};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// Code that would fall into more statements, as unrolled code does, stays whole.
const MAX_PIECES: usize = 12;
/// The most ops that are repeated to save a value from crossing in memory.
pub const MAX_REPEATED_OPS: usize = 64;

/// What is known of the values that a scop defines.
#[derive(Default)]
pub struct Values<'c> {
    /// The number of loops round each definition.
    pub depths: HashMap<Value<'c>, usize>,
    /// For what needs no memory to compute, the number of ops that it takes.
    free: HashMap<Value<'c>, usize>,
    /// For a carried value, or the result of a raised loop or condition, the value that names its variable.
    pub variables: HashMap<Value<'c>, Value<'c>>,
}

impl<'c> Values<'c> {
    pub fn is_free(&self, value: Value<'c>) -> bool {
        self.free.contains_key(&value)
    }

    /// Records a buffer that is allocated in a loop, if a temporary can take its place.
    pub fn add_buffer(&mut self, buffer: Value<'c>, depth: usize) -> bool {
        let is_direct = |op: &Op<'c>| {
            ElementAccess::of(*op)
                .map_or(op.is("memref.dealloc"), |access| access.stored != Some(buffer))
        };
        self.depths.insert(buffer, depth);
        self.free.insert(buffer, 0);
        buffer.ty().static_shape().is_some()
            && buffer.ty().has_identity_layout()
            && buffer.users().iter().all(is_direct)
    }

    pub fn add_results(&mut self, branch: Op<'c>, depth: usize) {
        for result in branch.results() {
            self.depths.insert(result, depth);
            self.variables.insert(result, result);
        }
    }

    pub fn add_loop(&mut self, found: &CountedLoop<'c>, depth: usize) {
        self.free.insert(found.induction(), 0);
        for ((carried, result), &initial) in
            found.carried().into_iter().zip(found.op.results()).zip(&found.initial)
        {
            let outer = self
                .variables
                .get(&initial)
                .copied()
                .filter(|_| is_handed_through(found.op, initial, result));
            self.depths.insert(carried, depth);
            self.variables.extend([carried, result].map(|value| (value, outer.unwrap_or(carried))));
        }
    }

    fn add_op(&mut self, op: Op<'c>, depth: usize, is_inside: &dyn Fn(Value<'c>) -> bool) {
        self.depths.extend(op.results().into_iter().map(|result| (result, depth)));
        let cost = |value: Value<'c>| {
            if is_inside(value) { self.free.get(&value).copied() } else { Some(0) }
        };
        let cost = op
            .operands()
            .into_iter()
            .map(cost)
            .sum::<Option<usize>>()
            .filter(|&cost| cost < MAX_REPEATED_OPS);
        if let Some(cost) = cost.filter(|_| is_cheap(op)) {
            self.free.extend(op.results().into_iter().map(|result| (result, cost + 1)));
        }
    }
}

pub fn is_cheap(op: Op) -> bool {
    op.region_count() == 0 && op.is_effect_free() && op.dialect() != "math"
}

/// Whether an outer loop only passes its carried value through `inner`, as a nested sum does.
fn is_handed_through<'c>(inner: Op<'c>, initial: Value<'c>, result: Value<'c>) -> bool {
    let is_carried =
        initial.definer().is_none() && initial.block() == inner.block() && initial.has_one_use();
    let is_yielded = matches!(result.uses()[..], [only] if Some(only.user) == inner.block().terminator() && only.index + 1 == initial.number());
    is_carried && is_yielded
}

#[derive(Clone)]
pub enum Step<'c> {
    Op(Op<'c>),
    /// Sets carried values or results, all at once: pairs of a target and its new value.
    Assign(Vec<(Value<'c>, Value<'c>)>),
}

impl<'c> Step<'c> {
    /// All values that the step uses, in its regions too.
    pub fn operands(&self) -> Vec<Value<'c>> {
        match self {
            Step::Op(op) => {
                let all = op.descendants().into_iter().chain([*op]).flat_map(Op::operands);
                all.filter(|operand| op.region_count() == 0 || !operand.is_defined_in(*op))
                    .collect()
            }
            Step::Assign(pairs) => pairs.iter().map(|&(_, value)| value).collect(),
        }
    }
}

/// The steps of each statement. Free ops are left out.
pub fn split<'c>(
    steps: Vec<Step<'c>>,
    depth: usize,
    values: &mut Values<'c>,
    is_inside: &dyn Fn(Value<'c>) -> bool,
) -> Vec<Vec<Step<'c>>> {
    let mut kept = Vec::new();
    for mut step in steps {
        let is_needed = match &mut step {
            Step::Op(op) => {
                values.add_op(*op, depth, is_inside);
                !op.results().first().is_some_and(|&result| values.is_free(result))
            }
            Step::Assign(pairs) => {
                pairs.retain(|(target, value)| {
                    values.variables.get(target) != values.variables.get(value)
                });
                !pairs.is_empty()
            }
        };
        kept.extend(is_needed.then_some(step));
    }

    // `reach[n]` is the last step that must share a statement with step `n`.
    let mut reach: Vec<_> = (0..kept.len()).collect();
    let mut sources = HashMap::new();
    for (number, step) in kept.iter().enumerate() {
        for operand in step.operands() {
            if let Some(&source) = sources.get(&operand) {
                reach[source] = number;
            }
        }
        if let Step::Op(op) = step {
            sources.extend(op.results().into_iter().map(|result| (result, number)));
            // A scalar in memory ties its store to its loads just as a value does.
            if let Some(access) = ElementAccess::of(*op)
                .filter(|access| access.stored.is_some() && is_scalar(access.memref))
            {
                sources.insert(access.memref, number);
            }
        }
    }

    let (mut groups, mut tied_until) = (vec![Vec::new()], 0);
    for (number, step) in kept.into_iter().enumerate() {
        tied_until = tied_until.max(reach[number]);
        let stores = !matches!(step, Step::Op(op) if op.result_count() > 0);
        groups.last_mut().into_iter().for_each(|group: &mut Vec<Step>| group.push(step.clone()));
        groups.extend((stores && tied_until == number).then(Vec::new));
    }
    groups.retain(|group| !group.is_empty());
    if groups.len() > MAX_PIECES { vec![groups.concat()] } else { groups }
}

fn is_scalar(memref: Value) -> bool {
    memref.ty().shape().iter().all(|&size| size == Some(1))
}
