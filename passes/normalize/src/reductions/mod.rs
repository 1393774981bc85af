//! `--normalize-reductions`: each way to write the update of an accumulator becomes one op.
//!
//! ```text
//! if (a[i] < m) { m = a[i] }        =>    m = min(m, a[i])
//! s = a[i] + s                      =>    s = s + a[i]
//! ```
//!
//! A conditional store becomes a plain one only where the source writes that element anyway.

mod branches;
mod extremes;

use crate::{is_marked, loops_around, open_ops};
use branches::{choose_results, reuse_loads, store_always};
use polyhex_analysis::{Combiner, ElementAccess, Ranges, TARGET_OPTIONS};
use polyhex_ir::prelude::*;

pub struct NormalizeReductions;

impl Pass for NormalizeReductions {
    const NAME: &str = "normalize-reductions";
    const SUMMARY: &str =
        "Spell each update of an accumulator as one op, with the accumulator first";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let ranges = Ranges::new(root, given)?;
        let in_loops =
            || open_ops(root).into_iter().filter(|&op| loops_around(op).next().is_some());
        for branch in in_loops().filter_map(If::of).filter(|branch| !is_marked(branch.op())) {
            reuse_loads(branch);
            choose_results(branch).or_else(|| store_always(branch, &ranges));
        }
        for select in in_loops().filter(|op| op.is("arith.select")) {
            if let Some(extreme) = extremes::of_select(select) {
                let test = select.operand(0);
                select.replace(&[extreme]);
                // It would count as a use of the accumulator.
                test.definer().filter(|_| !test.is_used()).inspect(|test| test.erase());
            }
        }
        for op in in_loops().filter(|&op| Combiner::of(op).is_some()) {
            if is_accumulator(op, op.operand(1)) && !is_accumulator(op, op.operand(0)) {
                op.set_operands(&[op.operand(1), op.operand(0)]);
            }
        }
        in_loops().for_each(|op| _ = extremes::narrow(op));
        Ok(())
    }
}

/// Whether `operand` is a carried value, or is loaded from where the result of `op` is stored.
fn is_accumulator<'c>(op: Op<'c>, operand: Value<'c>) -> bool {
    let Some(definer) = operand.definer() else {
        let is_for = |nest: Op| nest.is("scf.for") || nest.is("affine.for");
        return operand.number() > 0 && operand.block().parent().is_some_and(is_for);
    };
    ElementAccess::of(definer).is_some_and(|load| {
        let mut stores = op.result(0).users().into_iter().filter_map(ElementAccess::of);
        stores.any(|store| store.stored.is_some() && store.is_same_element(&load))
    })
}
