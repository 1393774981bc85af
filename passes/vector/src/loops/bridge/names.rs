//! MLIR's names for the model's operations.

use crate::loops::model::{Combiner, Opcode};
use polyhex_ir::Op;

const OTHER_BINARY: [(Opcode, &str); 8] = [
    (Opcode::Sub, "arith.subi"),
    (Opcode::Shl, "arith.shli"),
    (Opcode::ShrS, "arith.shrsi"),
    (Opcode::ShrU, "arith.shrui"),
    (Opcode::DivS, "arith.divsi"),
    (Opcode::DivU, "arith.divui"),
    (Opcode::RemS, "arith.remsi"),
    (Opcode::RemU, "arith.remui"),
];

/// The opcode of an op whose operands and result have one type.
pub fn binary_opcode(op: Op) -> Option<Opcode> {
    let other = || OTHER_BINARY.into_iter().find(|entry| op.is(entry.1)).map(|entry| entry.0);
    Combiner::of(op).map(Opcode::Combine).or_else(other)
}

pub fn binary_name(opcode: &Opcode) -> &'static str {
    match opcode {
        Opcode::Combine(combiner) => combiner.name(),
        _ => OTHER_BINARY.iter().find(|entry| entry.0 == *opcode).map_or("", |entry| entry.1),
    }
}
