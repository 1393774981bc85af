//! HVX instructions on untyped registers, kept apart from the IR so that plans can be compared.

use std::collections::BTreeSet;
use std::ops::Index;

use indexmap::IndexSet;
use polyhex_dialect_hvx::Instruction;
use polyhex_target::{Cost, Units};
use polyhex_vector::integer::{Id, Int, Source};

/// The registers that a loop can spare for values that it does not change.
const SPARE_REGISTERS: usize = 16;

/// The result of a [`Step`]: a vector, a pair, a predicate or a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// One register of a source whose lanes have, or are extended to, the type `int`.
    Input {
        source: Source,
        int: Int,
        index: usize,
    },
    /// The low 32 bits of a uniform node.
    Scalar(Id),
    /// Uniform nodes of `bits` bits each, lowest first, repeated to fill a word.
    Word {
        parts: Vec<Id>,
        bits: u32,
    },
    Apply(Instruction, Vec<Reg>),
}

/// Steps in an order in which each follows its operands. Equal steps are one.
#[derive(Default)]
pub struct Program {
    steps: IndexSet<Step>,
    /// Of all steps so far.
    pub units: Units,
}

impl Index<Reg> for Program {
    type Output = Step;

    fn index(&self, reg: Reg) -> &Step {
        &self.steps[reg.0]
    }
}

impl Program {
    pub fn add(&mut self, step: Step) -> Reg {
        let (index, is_new) = self.steps.insert_full(step);
        if is_new && let Step::Apply(instruction, _) = self.steps[index] {
            self.units += instruction.units();
        }
        Reg(index)
    }

    pub fn apply(&mut self, instruction: Instruction, operands: &[Reg]) -> Reg {
        self.add(Step::Apply(instruction, operands.to_vec()))
    }

    /// The low and the high register of a pair.
    pub fn halves(&mut self, pair: Reg) -> [Reg; 2] {
        [Instruction::lo, Instruction::hi].map(|half| self.apply(half, &[pair]))
    }

    pub fn pair(&mut self, low: Reg, high: Reg) -> Reg {
        match (&self[low], &self[high]) {
            (Step::Apply(Instruction::lo, a), Step::Apply(Instruction::hi, b)) if a == b => a[0],
            _ => self.apply(Instruction::vcombine, &[high, low]),
        }
    }

    /// The steps that `results` need, in order, short of those for which `is_done` holds.
    pub fn needed(
        &self,
        results: impl IntoIterator<Item = Reg>,
        is_done: impl Fn(Reg) -> bool,
    ) -> BTreeSet<Reg> {
        let mut needed = BTreeSet::new();
        let mut pending: Vec<Reg> = results.into_iter().collect();
        while let Some(reg) = pending.pop() {
            if !is_done(reg)
                && needed.insert(reg)
                && let Step::Apply(_, operands) = &self[reg]
            {
                pending.extend(operands);
            }
        }
        needed
    }

    /// The cost of `results`. What depends only on invariant sources leaves the loop, and is free
    /// while there are registers to keep it in.
    pub fn cost(
        &self,
        results: impl IntoIterator<Item = Reg>,
        is_invariant: impl Fn(Source) -> bool,
    ) -> Cost {
        let mut units = Units::NONE;
        let (mut varying, mut kept) = (BTreeSet::new(), BTreeSet::<Reg>::new());
        for reg in self.needed(results, |_| false) {
            match &self[reg] {
                Step::Input { source, .. } if !is_invariant(*source) => {}
                Step::Apply(instruction, operands)
                    if operands.iter().any(|reg| varying.contains(reg)) =>
                {
                    units += instruction.units();
                    let is_vector =
                        |reg: &&Reg| matches!(self[**reg], Step::Input { .. } | Step::Apply(..));
                    kept.extend(
                        operands.iter().filter(|reg| !varying.contains(*reg)).filter(is_vector),
                    );
                }
                _ => continue,
            }
            varying.insert(reg);
        }
        units.alu += kept.len().saturating_sub(SPARE_REGISTERS) as u32;
        units.cost()
    }
}
