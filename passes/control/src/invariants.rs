//! `--hoist-invariants`: moves out of each loop what is the same in all iterations and cannot trap.
//!
//! ```text
//! for i { k = n * 4; a[i] = k }    =>    k = n * 4; for i { a[i] = k }
//! ```
//!
//! Upstream's code motion also moves a remainder out of a loop that may not run, and LLVM then takes
//! the divisor for other than zero.

use polyhex_ir::prelude::*;

pub struct HoistInvariants;

impl Pass for HoistInvariants {
    const NAME: &str = "hoist-invariants";
    const SUMMARY: &str =
        "Move out of each scf loop what is the same in all iterations and cannot trap";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let is_loop = |op: &Op| op.is("scf.for") || op.is("scf.while");
        for nest in root.descendants_inside_out().into_iter().filter(is_loop) {
            for op in nest.children().filter(|op| !op.is_terminator() && op.is_pure()) {
                let mut inputs = op.subtree().into_iter().flat_map(Op::operands);
                if inputs.all(|input| !input.is_defined_in(nest) || input.is_defined_in(op)) {
                    op.move_before(nest);
                }
            }
        }
        Ok(())
    }
}
