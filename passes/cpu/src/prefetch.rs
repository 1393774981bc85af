//! `--cpu-prefetch`: while loops read one block of a large array again and again, the next block is
//! fetched, a little in each step.
//!
//! The first strip of rows would otherwise wait for memory, which is then idle for all other strips.
//!
//! ```text
//! for p { for i { for k { load W[p, k, 0]; prefetch W[p + 1] + (i * K + k) * stride } } }
//! ```

use polyhex_analysis::{Linear, TARGET_OPTIONS, Target, options_of};
use polyhex_ir::{MemRefTypeExt, prelude::*};
use std::{collections::HashSet, iter::zip};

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
                // Between the loads of neighbouring bytes, it would keep LLVM from joining them.
                reuse.prefetch(Builder::at_start(load.block(), load.location()), &target);
            }
        }
        Ok(())
    }
}

struct Reuse<'c> {
    array: Value<'c>,
    /// Of the array, and of a block.
    elements: i64,
    block_elements: i64,
    element_bytes: i64,
    /// Where the current block starts.
    start: Linear<'c>,
    /// Those that stay in the block, outermost first, with their iterations.
    loops: Vec<(For<'c>, i64)>,
}

impl<'c> Reuse<'c> {
    fn of(load: Op<'c>, target: &Target) -> Option<Self> {
        let (array, vector) = (load.operand(0), load.result(0).ty());
        let shape = array.ty().static_shape().filter(|_| array.ty().has_identity_layout())?;
        let elements = i64::from(
            shape.iter().try_fold(1, |all: i32, &size| all.checked_mul(size.try_into().ok()?))?,
        );
        let element_bytes = i64::from(vector.bits()? / 8);
        (is_input(array) && elements * element_bytes >= FEWEST_BYTES).then_some(())?;
        let mut start = zip(&load.operands()[1..], &shape)
            .fold(Linear::constant(0), |high, (&subscript, &size)| {
                high * size + Linear::of(subscript)
            });

        let (mut span, mut is_reused, mut loops) = (vector.lanes()? as i64, false, Vec::new());
        let mut around = load.ancestors().skip(1).map_while(For::of);
        let block_elements = loop {
            let nest = around.next().filter(|nest| nest.induction().ty().is_index())?;
            let stride = start.factor(nest.induction()).checked_mul(nest.step().constant_int()?)?;
            if is_reused && stride >= span {
                break stride;
            }
            let trips = i64::from(i32::try_from(nest.trip_count()?).ok()?);
            (trips > 0 && (0..elements).contains(&stride)).then_some(())?;
            is_reused |= stride == 0 && trips > 1;
            span = span.checked_add(stride * (trips - 1))?;
            start = start.without(nest.induction());
            loops.insert(0, (nest, trips));
        };
        let sizes =
            FEWEST_BLOCK_BYTES / element_bytes..=target.caches.bytes[1] as i64 / 2 / element_bytes;
        let is_dense = block_elements / 2 <= span && block_elements < elements;
        let is_known =
            start.terms.keys().chain([&array]).all(|it| !it.is_defined_in(loops[0].0.op()));
        (sizes.contains(&block_elements) && is_dense && is_known).then_some(Self {
            array,
            elements,
            block_elements,
            element_bytes,
            start,
            loops,
        })
    }

    fn prefetch(&self, b: Builder<'c>, target: &Target) {
        let steps = self.loops.iter().fold(1, |all: i64, it| all.saturating_mul(it.1));
        let line = target.caches.line_bytes as i64 / self.element_bytes;
        // Rounding down keeps the addresses inside the block.
        let stride = (self.block_elements / steps).min(MOST_LINES_IN_A_STEP * line);
        if stride == 0 {
            return;
        }

        let outside = Builder::before(self.loops[0].0.op());
        let next = outside.addi(self.start.build(outside), outside.index(self.block_elements));
        let next =
            outside.binary("arith.minui", next, outside.index(self.elements - self.block_elements));
        let flat = self.array.ty().memref_shaped(&[Some(self.elements)]);
        let flat = outside.reinterpret_cast(self.array, flat, &[], &[], &[]);
        let step = self.loops.iter().fold(b.index(0), |outer, &(nest, trips)| {
            let iteration =
                b.binary("arith.divui", b.subi(nest.induction(), nest.lower()), nest.step());
            b.addi(b.muli(outer, b.index(trips)), iteration)
        });
        let first = b.addi(next, b.muli(step, b.index(stride)));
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

/// A local buffer was written a moment ago, and is still cached.
fn is_input(array: Value) -> bool {
    let mut base = array;
    while let Some(view) = base.definer().filter(|op| op.is_pure() && op.operand_count() > 0) {
        base = view.operand(0);
    }
    base.definer().is_none_or(|op| op.is("memref.get_global"))
}
