//! The loops, conditions and statement instances of a generated program.

use super::storage::Place;
use crate::expression::{Expr, Test};
use crate::tree::LoopMark;
use polyhex_isl::UnionSet;

pub enum Code {
    Loop(Loop),
    If(Test, Vec<Code>, Vec<Code>),
    Run(Instance),
}

pub struct Loop {
    /// The number of band members above the one that this loop comes from.
    pub depth: usize,
    pub lower: Expr,
    /// The first value that is not reached.
    pub upper: Expr,
    pub step: i128,
    pub flags: Flags,
    pub body: Vec<Code>,
}

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub independent: bool,
    pub mark: Option<LoopMark>,
}

pub struct Instance {
    pub statement: usize,
    /// All that run here.
    pub instances: UnionSet,
    pub iterators: Vec<Expr>,
    pub places: Vec<Place<Expr>>,
}

/// Every statement instance in `codes`, in order.
pub fn instances(codes: &[Code]) -> impl Iterator<Item = &Instance> {
    let mut pending: Vec<_> = codes.iter().rev().collect();
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Code::Run(instance) => return Some(instance),
                Code::Loop(inner) => pending.extend(inner.body.iter().rev()),
                Code::If(_, then, otherwise) => pending.extend(then.iter().chain(otherwise).rev()),
            }
        }
    })
}
