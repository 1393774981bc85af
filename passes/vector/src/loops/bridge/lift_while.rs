//! Reads an `scf.while` as an [open loop](Loop::is_open).
//!
//! ```text
//! while (before(x)) x = after(x)    =>    for ever carrying (on, x) = before(x0) { if on { (on, x) = before(after(x)) } }
//! ```

use polyhex_ir::prelude::*;
use polyhex_target::DATA_DEPENDENT_TRIP_COUNT;

use super::Lifter;
use crate::loops::model::{self as model, Id, Loop, Opcode, Source, Ty};

impl<'c> Lifter<'c> {
    /// Appends the loop, and returns its results.
    pub(super) fn while_loop(
        &mut self,
        nest: While<'c>,
        source: Source,
        out: &mut model::Block,
    ) -> Vec<Id> {
        let initial = self.values(&nest.operands());
        let first = out.append(self.block_with(nest.before(), &initial));
        let (zero, never) = (self.graph.index(0), self.graph.op(Opcode::Never, &[], Ty::INDEX));
        let mut open = Loop::new(&mut self.graph, zero, never, 1, first, source);
        open.marks.derived_trips = Some(DATA_DEPENDENT_TRIP_COUNT as f64);

        let (is_on, old) = (open.arguments[0], &open.arguments);
        let mut step = self.block_with(nest.after(), &old[1..]);
        step.yields = step.append(self.block_with(nest.before(), &step.yields.clone()));
        let mut next = match step.stmts.is_empty() {
            // A lane that has finished may go on computing what nothing reads.
            true => {
                let is_read = |at: usize| at == 0 || nest.result(at - 1).is_used();
                let next = |(at, &new): (usize, &Id)| {
                    if is_read(at) { self.graph.select(is_on, new, old[at]) } else { new }
                };
                step.yields.iter().enumerate().map(next).collect()
            }
            false => {
                open.body.branch(&mut self.graph, is_on, step, model::Block::yielding(old.clone()))
            }
        };
        next[0] = self.graph.op(Opcode::GoesOn, &[next[0]], Ty::BOOL);
        open.body.yields = next;
        out.push_loop(open).split_off(1)
    }

    fn block_with(&mut self, block: Block<'c>, arguments: &[Id]) -> model::Block {
        self.ids.extend(block.arguments().into_iter().zip(arguments.iter().copied()));
        self.block(block)
    }
}
