//! `--cpu-prefetch`: while loops read one block of a large array again and again, the next block is
//! fetched, a little in each step.
//!
//! The first strip of rows would otherwise wait for memory, which is then idle for all other strips.
//!
//! ```text
//! for p { for i { for k { load W[p, k, 0]; prefetch W[p + 1] + (i * K + k) * stride } } }
//! ```

use polyhex_analysis::{TARGET_OPTIONS, Target, options_of};
use polyhex_ir::{MemRefTypeExt, prelude::*};
use std::collections::HashSet;

/// A smaller array is likely to be in the second cache already.
const FEWEST_BYTES: i64 = 128 << 10;
/// A smaller block is read too soon after it was asked for.
const FEWEST_BLOCK_BYTES: i64 = 4 << 10;
const MOST_LINES_IN_A_STEP: i64 = 2;
/// As `__builtin_prefetch` counts: into the second cache.
const LOCALITY: i32 = 2;

pub struct Prefetch;

impl Pass for Prefetch {
    const NAME: &str = "cpu-prefetch";
    const SUMMARY: &str = "Fetch the next block of an array while loops reuse the current one";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let (target, mut served) = (options_of(root, given)?.target, HashSet::new());
        for load in root.descendants().into_iter().filter(|op| op.is("vector.load")) {
            if served.insert((load.parent(), load.operand(0)))
                && let Some(reuse) = Reuse::of(load, &target)
            {
                reuse.prefetch(Builder::before(load), &target);
            }
        }
        Ok(())
    }
}

struct Reuse<'c> {
    array: Value<'c>,
    shape: Vec<i64>,
    /// The leading subscripts, which choose the block.
    block: Vec<Value<'c>>,
    /// Those that stay in the block, outermost first, with their iterations.
    loops: Vec<(For<'c>, i64)>,
    element_bytes: i64,
}

impl<'c> Reuse<'c> {
    fn of(load: Op<'c>, target: &Target) -> Option<Self> {
        let (array, subscripts) = (load.operand(0), &load.operands()[1..]);
        let shape = array.ty().static_shape().filter(|_| array.ty().has_identity_layout())?;
        let element_bytes = i64::from(load.result(0).ty().bits()? / 8);
        let bytes = |from: usize| {
            shape[from..].iter().fold(element_bytes, |all, &size| all.saturating_mul(size))
        };
        let is_input = array.definer().is_none_or(|op| op.is("memref.get_global"));
        (is_input && bytes(0) >= FEWEST_BYTES).then_some(())?;

        let counted = |op: Op<'c>| {
            let nest = For::of(op).filter(|it| it.induction().ty().is_index())?;
            Some((nest, i64::from(i32::try_from(nest.trip_count()?).ok()?)))
        };
        let around = Vec::from_iter(load.ancestors().map_while(counted));
        let repeats = |nest: For| !subscripts.iter().any(|&it| varies(it, nest));
        let reusing = around.iter().position(|&(nest, trips)| trips > 1 && repeats(nest))?;
        let fixed_in =
            |nest: For| subscripts.iter().take_while(|it| !it.is_defined_in(nest.op())).count();
        let leading = fixed_in(around[reusing].0);
        let sizes = FEWEST_BLOCK_BYTES..=target.caches.bytes[1] as i64 / 2;
        (sizes.contains(&bytes(leading)) && bytes(leading) < bytes(0)).then_some(())?;
        let mut loops =
            Vec::from_iter(around.into_iter().take_while(|it| fixed_in(it.0) >= leading));
        loops.reverse();
        (!array.is_defined_in(loops[0].0.op())).then_some(())?;
        Some(Self { array, shape, block: subscripts[..leading].to_vec(), loops, element_bytes })
    }

    fn prefetch(&self, b: Builder<'c>, target: &Target) {
        let (counts, within) = self.shape.split_at(self.block.len());
        let (blocks, size) = (counts.iter().product::<i64>(), within.iter().product::<i64>());
        let steps = self.loops.iter().fold(1, |all: i64, it| all.saturating_mul(it.1));
        let line = target.caches.line_bytes as i64 / self.element_bytes;
        // Rounding down keeps the addresses inside the block.
        let stride = (size / steps).min(MOST_LINES_IN_A_STEP * line);
        if stride == 0 {
            return;
        }

        let outside = Builder::before(self.loops[0].0.op());
        let number = |b: Builder<'c>, digits: Vec<(Value<'c>, i64)>| {
            digits
                .into_iter()
                .fold(b.index(0), |high, (digit, base)| b.addi(b.muli(high, b.index(base)), digit))
        };
        let current =
            number(outside, self.block.iter().copied().zip(counts.iter().copied()).collect());
        let next = outside.binary(
            "arith.minui",
            outside.addi(current, outside.index(1)),
            outside.index(blocks - 1),
        );
        let start = outside.muli(next, outside.index(size));
        let flat = self.array.ty().memref_shaped(&[Some(blocks * size)]);
        let flat = outside.reinterpret_cast(self.array, flat, &[], &[], &[]);

        let iteration = |&(nest, trips): &(For<'c>, i64)| {
            (b.binary("arith.divui", b.subi(nest.induction(), nest.lower()), nest.step()), trips)
        };
        let step = number(b, self.loops.iter().map(iteration).collect());
        let first = b.addi(start, b.muli(step, b.index(stride)));
        for offset in (0..stride).step_by(line as usize) {
            b.op("memref.prefetch")
                .operands(&[flat, b.addi(first, b.index(offset))])
                .attr("isWrite", b.ctx().bool_attr(false))
                .attr("localityHint", b.ctx().i32_attr(LOCALITY))
                .attr("isDataCache", b.ctx().bool_attr(true))
                .build();
        }
    }
}

/// Whether `value` is computed from the counter of `nest`, or from what it carries.
fn varies(value: Value, nest: For) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        match value.definer() {
            _ if !value.is_defined_in(nest.op()) || !seen.insert(value) => {}
            Some(op) if op.is_pure() && op.region_count() == 0 => pending.extend(op.operands()),
            None if For::of_induction(value).is_some_and(|inner| inner.op() != nest.op()) => {}
            _ => return true,
        }
    }
    false
}
