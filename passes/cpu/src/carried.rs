//! `--cpu-split-carried`: a loop carries each register of a vector of 3, 5, 6... registers by itself.
//!
//! ```text
//! scf.for iter_args(%a : vector<48xf32>)    =>    scf.for iter_args(%a0, %a1, %a2 : vector<16xf32>)
//! ```
//!
//! Between blocks, LLVM takes a vector apart into scalars unless its length is a power of two. The
//! loop's arithmetic is split too, since LLVM is very slow to price the shuffles that would join its operands.

use crate::registers::{join, split};
use polyhex_analysis::{TARGET_OPTIONS, Target, options_of};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

pub struct SplitCarried;

impl Pass for SplitCarried {
    const NAME: &str = "cpu-split-carried";
    const SUMMARY: &str = "Carry a vector whose length is no power of two as its registers";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let target = options_of(root, given)?.target;
        for nest in root.descendants_inside_out().into_iter().filter_map(For::of) {
            if nest.result_types().into_iter().any(|of| register_lanes(&target, of).is_some()) {
                Splitter { target: &target, joined: HashMap::new() }.split_loop(nest);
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

struct Splitter<'t, 'c> {
    target: &'t Target,
    /// The pieces of each value that has been put together from them.
    joined: HashMap<Value<'c>, Vec<Value<'c>>>,
}

impl<'c> Splitter<'_, 'c> {
    fn split_loop(&mut self, nest: For<'c>) {
        let (b, types) = (Builder::before(nest.op()), nest.result_types());
        let (initial, bounds) = (self.pieces(b, &nest.initial()), nest.operands());
        let new = b.for_loop(bounds[0], bounds[1], bounds[2], &initial, |b, induction, carried| {
            let (body, mut mapping) = (nest.body(), Mapping::default());
            let arguments = [vec![induction], self.wholes(b, &types, carried)].concat();
            mapping.insert_all(&body.arguments(), &arguments);
            for op in body.body_ops() {
                let copy = b.copy(op, &mut mapping);
                if let Some(whole) = self.split_arithmetic(copy) {
                    mapping.insert(op.result(0), whole);
                    copy.erase();
                }
            }
            self.pieces(b, &mapping.get_all(&body.yielded()))
        });
        nest.attrs().into_iter().for_each(|(name, value)| new.set_attr(name, value));
        nest.replace(&self.wholes(b, &types, &new.results()));
    }

    /// The result of a broadcast or an elementwise op, computed register by register.
    fn split_arithmetic(&mut self, op: Op<'c>) -> Option<Value<'c>> {
        let [of] = op.result_types()[..] else { return None };
        let (each, b, operands) =
            (register_lanes(self.target, of)?, Builder::before(op), op.operands());
        let count = of.lanes()? / each;
        let pieces = if op.is("vector.broadcast") && !operands[0].ty().is_vector() {
            vec![b.broadcast(operands[0], each); count]
        } else {
            let is_uniform = !operands.is_empty() && operands.iter().all(|it| it.ty() == of);
            (op.is_elementwise() && is_uniform).then_some(())?;
            let all = self.pieces(b, &operands);
            let piece = |at: usize| {
                let own = Vec::from_iter(all[at..].iter().step_by(count).copied());
                b.op_like(op).operands(&own).value(own[0].ty())
            };
            (0..count).map(piece).collect()
        };
        self.wholes(b, &[of], &pieces).pop()
    }

    /// The pieces of all `values`, one after the other.
    fn pieces(&self, b: Builder<'c>, values: &[Value<'c>]) -> Vec<Value<'c>> {
        let of_one = |&value: &Value<'c>| match register_lanes(self.target, value.ty()) {
            Some(lanes) => {
                self.joined.get(&value).cloned().unwrap_or_else(|| split(b, value, lanes))
            }
            None => vec![value],
        };
        values.iter().flat_map(of_one).collect()
    }

    /// The values of these types that `pieces` make up.
    fn wholes(
        &mut self,
        b: Builder<'c>,
        types: &[Type<'c>],
        mut pieces: &[Value<'c>],
    ) -> Vec<Value<'c>> {
        let next = |&of: &Type<'c>| {
            let lanes = register_lanes(self.target, of).zip(of.lanes());
            let count = lanes.map_or(1, |(each, all)| all / each);
            let own = pieces.split_off(..count).unwrap_or_default();
            let whole = join(b, own);
            self.joined.insert(whole, own.to_vec());
            whole
        };
        types.iter().map(next).collect()
    }
}
