//! Cuts a contraction's body into operands: the largest expressions that rows or columns share.
//!
//! In `c[i, j] += alpha * a[i, k] * b[k, j]` they are `alpha * a[i, k]` and `b[k, j]`. Computing such
//! an expression once, while packing, gives the same bits as computing it at each use.

use super::accesses::varies;
use crate::model::{AccessKind, Statement};
use polyhex_ir::prelude::*;
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Default)]
pub struct Operand {
    /// The position in the statement's body of the op that gives the value.
    pub position: usize,
    /// The statement's accesses that it reads.
    pub loads: BTreeSet<usize>,
    /// It is more than a load.
    pub is_computed: bool,
    pub iterators: BTreeSet<usize>,
}

impl Operand {
    pub fn varies(&self, iterator: usize) -> bool {
        self.iterators.contains(&iterator)
    }

    pub fn is_shared_vector(&self, row: usize, column: usize) -> bool {
        self.varies(column) && !self.varies(row)
    }
}

/// The access reads or writes the element that the statement writes.
pub fn is_accumulator(statement: &Statement, access: usize) -> bool {
    let own = &statement.accesses[access];
    let mut writes = statement.accesses.iter().filter(|other| other.kind != AccessKind::Read);
    writes
        .any(|write| write.array == own.array && write.relation.is_equal(&own.relation) == Ok(true))
}

/// The op has one result, of whole bytes.
fn fits_a_buffer(op: Op) -> bool {
    op.result_count() == 1 && matches!(op.result(0).ty().bits(), Some(8 | 16 | 32 | 64))
}

/// `None` unless the body is straight-line code on scalars.
pub fn operands(statement: &Statement, row: usize, column: usize) -> Option<Vec<Operand>> {
    let depth = statement.op.body().arguments().len();
    let ops: Vec<Op> = statement.op.body().ops().collect();
    let is_scalar = |op: &Op| {
        op.result_types().iter().all(|result| result.is_int_or_index() || result.is_float())
    };
    if !ops.iter().all(|op| op.region_count() == 0 && is_scalar(op)) {
        return None;
    }

    // The values that could be computed ahead of the tile.
    let mut movable: HashMap<Value, Operand> = HashMap::new();
    let mut used = BTreeSet::new();
    for (position, &op) in ops.iter().enumerate() {
        let access = statement.accesses.iter().position(|access| access.op == op);
        let mut operand = Operand { position, ..Operand::default() };
        if let Some(access) = access.filter(|&access| !is_accumulator(statement, access)) {
            operand.iterators =
                (0..depth).filter(|&i| varies(&statement.accesses[access], i)).collect();
            operand.loads.insert(access);
            movable.insert(op.result(0), operand);
            continue;
        }
        let inputs: Vec<_> =
            op.operands().into_iter().filter(|v| v.is_defined_in(statement.op)).collect();
        let known: Vec<_> = inputs.iter().filter_map(|input| movable.get(input)).collect();
        for input in &known {
            operand.iterators.extend(&input.iterators);
            operand.loads.extend(&input.loads);
        }
        let is_shared = !(operand.varies(row) && operand.varies(column));
        if is_shared && known.len() == inputs.len() && op.is_pure() && fits_a_buffer(op) {
            movable.insert(op.result(0), Operand { is_computed: true, ..operand });
        } else {
            used.extend(known.iter().map(|input| input.position));
        }
    }
    Some(used.into_iter().map(|position| movable[&ops[position].result(0)].clone()).collect())
}
