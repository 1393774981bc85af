//! Traces the bytes of a register back through chains of shuffles, and chooses how far to go.

use super::permute::{Byte, PERMUTE, Permutation, Planner};
use super::registers;
use indexmap::IndexSet;
use polyhex_dialect_hvx::Hvx;
use polyhex_ir::prelude::*;
use polyhex_target::Cost;
use std::collections::HashMap;
use std::rc::Rc;

/// A single register, or one of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register<'c> {
    pub value: Value<'c>,
    pub part: usize,
}

/// For each byte of a register, its register and position; `None` for poison.
type Bytes<'c> = Vec<Option<(Register<'c>, usize)>>;

/// How to compute a register from others.
#[derive(Clone)]
pub struct Choice<'c> {
    pub plan: Rc<Permutation>,
    pub sources: Vec<Register<'c>>,
    /// With that of the shuffles that are needed for this one alone.
    cost: Cost,
}

/// How many shuffles deep a byte is followed where they have other users.
const SHARED_DEPTH: usize = 4;
/// The same where they have none. A register from so many sources is still planned as one.
const PRIVATE_DEPTH: usize = 64;
/// A chain from at most so many sources is also tried as it is written.
const FEW_SOURCES: usize = 4;

pub struct Tracer<'c> {
    hvx: Hvx,
    planner: Planner,
    /// The direct origins of each shuffle's registers.
    origins: HashMap<Register<'c>, Bytes<'c>>,
    /// Whether only one op uses a shuffle.
    is_private: HashMap<Value<'c>, bool>,
    choices: HashMap<Register<'c>, Choice<'c>>,
}

/// The one op that uses `value`, directly or through bitcasts.
fn has_one_user(mut value: Value) -> bool {
    loop {
        let users = value.users();
        match users.first() {
            Some(&user) if users.iter().any(|&other| other != user) => return false,
            Some(user) if user.is("vector.bitcast") => value = user.result(0),
            _ => return true,
        }
    }
}

impl<'c> Tracer<'c> {
    pub fn new(hvx: Hvx) -> Self {
        let planner = Planner::new(hvx.length());
        Self {
            hvx,
            planner,
            origins: HashMap::new(),
            is_private: HashMap::new(),
            choices: HashMap::new(),
        }
    }

    /// Notes `op` if it is a shuffle of registers or pairs, and says whether it is.
    pub fn add(&mut self, op: Op<'c>) -> bool {
        let fits = |value: Value| matches!(registers(self.hvx, value.ty()), Some(1 | 2));
        if !op.is("vector.shuffle") || !op.operands().into_iter().chain(op.results()).all(fits) {
            return false;
        }
        let (value, width) = (op.result(0), self.hvx.length());
        let size = value.ty().bits().unwrap_or(8) as usize / 8;
        let parts = |operand: Value<'c>| {
            (0..registers(self.hvx, operand.ty()).unwrap_or(1)).map(move |part| (operand, part))
        };
        let inputs: Vec<_> = op
            .operands()
            .into_iter()
            .flat_map(parts)
            .map(|(value, part)| self.resolve(value, part))
            .collect();
        let lanes = op.ints_attr("mask").unwrap_or_default();
        let byte = |position: usize| {
            let from = usize::try_from(lanes[position / size]).ok()? * size + position % size;
            Some((inputs[from / width]?, from % width))
        };
        for part in 0..lanes.len() * size / width {
            self.origins.insert(
                Register { value, part },
                (part * width..(part + 1) * width).map(byte).collect(),
            );
        }
        self.is_private.insert(value, has_one_user(value));
        true
    }

    /// The register itself, behind the ops that only rename it; `None` for poison.
    fn resolve(&self, mut value: Value<'c>, mut part: usize) -> Option<Register<'c>> {
        while let Some(op) = value.definer() {
            let is_from =
                |count| op.operand_count() > 0 && registers(self.hvx, op.operand(0).ty()) == count;
            (value, part) = match op.name() {
                "ub.poison" => return None,
                "vector.bitcast" if is_from(registers(self.hvx, value.ty())) => {
                    (op.operand(0), part)
                }
                "hvx.lo" if is_from(Some(2)) => (op.operand(0), 0),
                "hvx.hi" if is_from(Some(2)) => (op.operand(0), 1),
                "hvx.combine" if is_from(Some(1)) => (op.operand(1 - part), 0),
                _ => break,
            };
        }
        Some(Register { value, part })
    }

    /// The cheapest way to compute a register of a shuffle that was added.
    pub fn choose(&mut self, register: Register<'c>) -> Choice<'c> {
        if let Some(choice) = self.choices.get(&register) {
            return choice.clone();
        }
        let direct = self.origins[&register].clone();
        let private = self.follow(&direct, PRIVATE_DEPTH, |source| self.is_private[&source]);
        let shared = self.follow(&private, SHARED_DEPTH, |_| true);
        let mut best = self.plan(&private);
        let is_short = best.sources.len() <= FEW_SOURCES && best.cost > PERMUTE;
        let others = [
            (is_short && direct != private).then_some(direct),
            (shared != private).then_some(shared),
        ];
        for bytes in others.into_iter().flatten() {
            let choice = polyhex_ir::deeper(|| self.plan(&bytes));
            if choice.cost < best.cost {
                best = choice;
            }
        }
        self.choices.insert(register, best.clone());
        best
    }

    fn follow(
        &self,
        bytes: &Bytes<'c>,
        depth: usize,
        through: impl Fn(Value<'c>) -> bool,
    ) -> Bytes<'c> {
        let follow = |mut byte: (Register<'c>, usize)| {
            for _ in 0..depth {
                match self.origins.get(&byte.0) {
                    Some(origins) if through(byte.0.value) => byte = origins[byte.1]?,
                    _ => break,
                }
            }
            Some(byte)
        };
        bytes.iter().map(|byte| byte.and_then(follow)).collect()
    }

    /// A register whose bytes are wanted a few times may also count as so many sources. That makes
    /// an interleave with a repeated operand, such as grey to RGBA, an ordinary one.
    fn plan(&mut self, bytes: &Bytes<'c>) -> Choice<'c> {
        let mut uses = HashMap::new();
        let count = |byte| *uses.entry(byte).and_modify(|count| *count += 1).or_insert(0);
        let copies: Vec<usize> = bytes.iter().map(count).collect();
        let most = bytes.iter().zip(&copies).filter_map(|(byte, &copy)| byte.and(Some(copy))).max();
        let plain = self.plan_copies(bytes, |_| 0);
        let has_repeats = most.is_some_and(|most| (1..FEW_SOURCES).contains(&most));
        let apart =
            (has_repeats && plain.cost > PERMUTE).then(|| self.plan_copies(bytes, |to| copies[to]));
        let mut choice = apart.filter(|apart| apart.cost < plain.cost).unwrap_or(plain);
        for source in IndexSet::<_>::from_iter(choice.sources.clone()) {
            if self.is_private.get(&source.value) == Some(&true) {
                choice.cost += self.choose(source).cost;
            }
        }
        choice
    }

    /// `copy` says which copy of its register each position is taken from.
    fn plan_copies(&mut self, bytes: &Bytes<'c>, copy: impl Fn(usize) -> usize) -> Choice<'c> {
        let mut sources = IndexSet::new();
        let number = |(to, byte): (usize, &Option<_>)| {
            let (register, position) = (*byte)?;
            Some(Byte { source: sources.insert_full((register, copy(to))).0, position })
        };
        let wanted: Vec<_> = bytes.iter().enumerate().map(number).collect();
        let plan = self.planner.plan(&wanted);
        Choice {
            cost: plan.cost(),
            plan,
            sources: sources.into_iter().map(|(register, _)| register).collect(),
        }
    }
}
