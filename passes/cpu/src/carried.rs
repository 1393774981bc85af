//! `--cpu-split-carried`: a loop carries each register of a vector of 3, 5, 6... registers by itself.
//!
//! ```text
//! scf.for iter_args(%a : vector<48xf32>)    =>    scf.for iter_args(%a0, %a1, %a2 : vector<16xf32>)
//! ```
//!
//! Between blocks, LLVM takes a vector apart into scalars unless its length is a power of two.

use crate::registers::{join, split};
use polyhex_analysis::{TARGET_OPTIONS, Target, options_of};
use polyhex_ir::prelude::*;

pub struct SplitCarried;

impl Pass for SplitCarried {
    const NAME: &str = "cpu-split-carried";
    const SUMMARY: &str = "Carry a vector whose length is no power of two as its registers";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let target = options_of(root, given)?.target;
        for nest in root.descendants_inside_out().into_iter().filter_map(For::of) {
            if nest.result_types().into_iter().any(|of| register_lanes(&target, of).is_some()) {
                split_loop(&target, nest);
            }
        }
        Ok(())
    }
}

/// The lanes of each piece, if a value of this type is to be split.
fn register_lanes(target: &Target, of: Type) -> Option<usize> {
    let (lanes, bits) = (of.lanes()?, of.bits().filter(|bits| [8, 16, 32, 64].contains(bits))?);
    let each = target.lanes(bits);
    (!lanes.is_power_of_two() && lanes.is_multiple_of(each)).then_some(each)
}

fn split_loop<'c>(target: &Target, nest: For<'c>) {
    let pieces = |b: Builder<'c>, values: &[Value<'c>]| -> Vec<Value<'c>> {
        let of_one = |&value: &Value<'c>| match register_lanes(target, value.ty()) {
            Some(lanes) => split(b, value, lanes),
            None => vec![value],
        };
        values.iter().flat_map(of_one).collect()
    };
    let wholes = |b: Builder<'c>, mut pieces: &[Value<'c>]| -> Vec<Value<'c>> {
        let next = |of: Type<'c>| {
            let count =
                register_lanes(target, of).zip(of.lanes()).map_or(1, |(each, all)| all / each);
            join(b, pieces.split_off(..count).unwrap_or_default())
        };
        nest.result_types().into_iter().map(next).collect()
    };
    let b = Builder::before(nest.op());
    let (initial, bounds) = (pieces(b, &nest.initial()), nest.operands());
    let copy = b.for_loop(bounds[0], bounds[1], bounds[2], &initial, |b, induction, carried| {
        pieces(b, &b.inline(nest.body(), &[vec![induction], wholes(b, carried)].concat()))
    });
    nest.attrs().into_iter().for_each(|(name, value)| copy.set_attr(name, value));
    nest.replace(&wholes(b, &copy.results()));
}
