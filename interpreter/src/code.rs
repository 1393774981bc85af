//! Translated code: closures over the slots of a frame.

use crate::{
    FaultKind, Machine,
    fault::{Halt, Step},
    program::Site,
    value::{Lane, Value},
};
use std::mem;

/// Calls may nest deeper than on any real stack of the usual size.
const DEEPEST_CALL: usize = 1 << 20;

/// Where a frame holds an SSA value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub number: u32,
    pub kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Scalar,
    Object,
    /// An object that nothing reads after this use, which may therefore take it.
    LastUse,
}

impl Slot {
    pub fn is_scalar(self) -> bool {
        self.kind == SlotKind::Scalar
    }

    pub fn last_use(self) -> Self {
        if self.is_scalar() { self } else { Self { kind: SlotKind::LastUse, ..self } }
    }
}

/// The values of one call. Scalars lie apart, so that writing one frees nothing.
#[derive(Clone, Default)]
pub struct Frame {
    pub scalars: Vec<Lane>,
    pub objects: Vec<Value>,
}

pub type Instruction = Box<dyn Fn(&mut Machine) -> Step>;

pub fn instruction(run: impl Fn(&mut Machine) -> Step + 'static) -> Option<Instruction> {
    Some(Box::new(run))
}

/// An instruction with one result.
pub fn compute<V: Into<Value>>(
    result: Slot,
    run: impl Fn(&mut Machine) -> Step<V> + 'static,
) -> Option<Instruction> {
    instruction(move |m| run(m).map(|value| m.set(result, value.into())))
}

pub fn lacking(what: String) -> Instruction {
    Box::new(move |_| Err(Halt::new(FaultKind::Lacking, &what)))
}

pub struct Block {
    pub arguments: Vec<Slot>,
    pub code: Vec<(Instruction, Site)>,
    /// The operands of a terminator that hands values to the op around it.
    pub yields: Vec<Slot>,
    /// Whether it ends in a branch, which sets [`Machine::successor`].
    pub branches: bool,
}

impl Block {
    #[inline]
    pub fn run(&self, m: &mut Machine) -> Step {
        m.spend(self.code.len() + 1)?;
        for (instruction, site) in &self.code {
            instruction(m).map_err(|halt| halt.at(*site))?;
        }
        Ok(())
    }

    /// Runs a block that yields one scalar.
    pub fn evaluate(&self, m: &mut Machine) -> Step<Lane> {
        self.run(m).map(|()| m.lane(self.yields[0]))
    }
}

pub struct Region(pub Vec<Block>);

impl Region {
    /// Gives the slots of what the region yields.
    pub fn run(&self, m: &mut Machine) -> Step<&[Slot]> {
        let mut block = &self.0[0];
        loop {
            block.run(m)?;
            if !block.branches {
                return Ok(&block.yields);
            }
            block = &self.0[m.successor];
        }
    }
}

pub struct Function {
    pub body: Region,
    /// A new frame, which holds the scalar constants.
    pub frame: Frame,
}

impl Function {
    pub fn call(&self, m: &mut Machine, arguments: Vec<Value>) -> Step<Vec<Value>> {
        if m.depth == DEEPEST_CALL {
            return Err(Halt::new(FaultKind::OutOfSteps, "calls nest too deeply"));
        }
        m.spend(self.frame.scalars.len() / 8)?;
        let caller = mem::replace(&mut m.frame, self.frame.clone());
        m.set_all(&self.body.0[0].arguments, arguments);
        m.depth += 1;
        let results = polyhex_ir::deeper(|| {
            m.allocation_scope(|m| self.body.run(m).map(|results| m.get_all(results)))
        });
        m.depth -= 1;
        m.frame = caller;
        results
    }
}
