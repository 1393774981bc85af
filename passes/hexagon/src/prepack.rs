//! `--hvx-prepack`: an operand is rearranged once, not once for each row that uses it.
//!
//! ```text
//! for i                                  for k: packed[k] = interleave(b[k], ..., b[k + 3])
//!   for k                          ──▶   for i
//!     use(interleave(b[k], ...))           for k: use(packed[k])
//! ```
//!
//! The inner loops have constant bounds, and the packed copy is no larger than what was loaded.

use std::collections::HashMap;

use indexmap::IndexSet;
use polyhex_analysis::{
    TARGET_OPTIONS,
    attributes::{AS_WRITTEN, SCRATCH},
    memory::is_constant_in,
    options_of,
};
use polyhex_dialect_hvx::{HvxOp, Kind};
use polyhex_ir::prelude::*;
use polyhex_vector::integer::functions_with_integer_vectors;

/// A larger packed copy would crowd its source out of the cache.
const MOST_BYTES: usize = 256 << 10;
/// With fewer uses of each packed vector, the extra store and load eat the gain.
const LEAST_USES: u64 = 4;
/// How many loops a packed copy may span.
const MOST_LOOPS: usize = 4;

pub struct Prepack;

impl Pass for Prepack {
    const NAME: &'static str = "hvx-prepack";
    const SUMMARY: &'static str =
        "Rearrange the operands of HVX code once, before the loop that reuses them";
    const OPTIONS: &'static [PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let register = options_of(root, given)?.target.vector_bytes;
        for function in functions_with_integer_vectors(root) {
            let loops = function.descendants().into_iter().filter_map(For::of);
            for inner in loops.filter(|inner| {
                !inner.is_erased() && inner.children().all(|op| op.region_count() == 0)
            }) {
                let found =
                    (1..=MOST_LOOPS).find_map(|depth| Packing::find(inner, depth, register));
                if let Some(packing) = found.filter(|packing| packing.bytes() <= MOST_BYTES) {
                    packing.apply(function, register);
                }
            }
        }
        Ok(())
    }
}

struct Packing<'c> {
    /// The loop whose iterations all do the same rearranging.
    outer: For<'c>,
    /// The loops within it, outermost first, with their trip counts.
    nest: Vec<(For<'c>, usize)>,
    /// The ops that compute `packed`, in order.
    ops: Vec<Op<'c>>,
    packed: Vec<Value<'c>>,
}

fn size(value: Value) -> usize {
    value.ty().lanes().unwrap_or(0) * value.ty().bits().unwrap_or(0) as usize / 8
}

impl<'c> Packing<'c> {
    fn find(inner: For<'c>, depth: usize, register: usize) -> Option<Self> {
        let mut loops: Vec<For> = inner.ancestors().map_while(For::of).take(depth + 1).collect();
        let outer = loops.pop().filter(|_| loops.len() == depth)?;
        if outer.has_attr(AS_WRITTEN) || outer.trip_count().is_some_and(|trips| trips < LEAST_USES)
        {
            return None;
        }
        let counted = |for_op: For<'c>| {
            let trips =
                for_op.trip_count().filter(|&trips| 0 < trips && trips <= MOST_BYTES as u64)?;
            for_op.induction().ty().is_index().then_some((for_op, trips as usize))
        };
        let nest: Vec<_> = loops.into_iter().rev().map(counted).collect::<Option<_>>()?;
        inner.children().find(|&op| is_work(op))?;

        let (same, loaded) = same_in_each_iteration(outer, &nest);
        let is_needed = |value: &Value<'c>| value.users().iter().any(|user| !same.contains(user));
        let packed: Vec<Value> = loaded
            .into_iter()
            .filter(|value| value.block() == inner.body())
            .filter(is_needed)
            .collect();
        let mut ops: IndexSet<Op> = packed.iter().filter_map(|value| value.definer()).collect();
        for &op in same.iter().rev() {
            if ops.contains(&op) {
                ops.extend(
                    op.operands()
                        .into_iter()
                        .filter_map(Value::definer)
                        .filter(|op| same.contains(op)),
                );
            }
        }
        let ops: Vec<Op> = same.into_iter().filter(|op| ops.contains(op)).collect();
        let is_load = |op: &&Op<'c>| op.is("vector.load") && op.block() == inner.body();
        let read: usize = ops.iter().filter(is_load).map(|op| size(op.result(0))).sum();
        let written: usize = packed.iter().copied().map(size).sum();
        let work = ops.iter().filter(|&&op| is_work(op) && op.block() == inner.body()).count();
        let is_whole = |&value: &Value<'c>| {
            size(value) >= register
                && size(value).is_multiple_of(register)
                && value.ty().bits() >= Some(8)
        };
        let pays = written <= read && written > 0 && 2 * work * register >= written;
        (pays && packed.iter().all(is_whole)).then_some(Self { outer, nest, ops, packed })
    }

    /// The bytes that one iteration of the innermost loop packs.
    fn stride(&self) -> usize {
        self.packed.iter().copied().map(size).sum()
    }

    fn bytes(&self) -> usize {
        self.nest.iter().fold(self.stride(), |bytes, &(_, trips)| bytes.saturating_mul(trips))
    }

    fn apply(&self, function: Op<'c>, register: usize) {
        let location = self.outer.location();
        let byte = function.ctx().int_type(8);
        let kind = byte.memref_of(&[Some(self.bytes() as i64)]);
        let buffer =
            Builder::at_start(function.body(), location).alloca(kind, &[], Some(register as u32));
        buffer.definer().inspect(|op| op.set_flag(SCRATCH));
        let aligned = |op: Op<'c>| op.set_attr("alignment", op.ctx().i64_attr(register as i64));

        let fill = |mut builder: Builder<'c>| {
            let mut mapping = Mapping::default();
            for (for_op, _) in &self.nest {
                let [lower, upper, step] =
                    [0, 1, 2].map(|index| constant(builder, for_op.operand(index)));
                let copy = builder.empty_for(lower, upper, step, &[]);
                mapping.insert(for_op.induction(), copy.induction());
                builder = Builder::before(Builder::at_end(copy.body(), location).scf_yield(&[]));
            }
            self.ops.iter().for_each(|&op| _ = builder.copy(op, &mut mapping));
            for (&value, at) in self.packed.iter().zip(self.places(builder, &mapping)) {
                let bytes = builder.bitcast(mapping.get(value), byte.with_lanes(size(value)));
                aligned(builder.store(bytes, buffer, &[at]));
            }
        };
        let before = Builder::before(self.outer.op());
        if self.outer.trip_count().is_some() {
            fill(before);
        } else {
            // If the loop does not run, its loads may be out of bounds.
            let less = if self.outer.is_unsigned() { Predicate::Ult } else { Predicate::Slt };
            before.if_then(before.cmpi(less, self.outer.lower(), self.outer.upper()), fill);
        }

        let start = Builder::at_start(self.packed[0].block(), location);
        for (&value, at) in self.packed.iter().zip(self.places(start, &Mapping::default())) {
            let builder = Builder::after_value(value);
            let bytes = builder.load(byte.with_lanes(size(value)), buffer, &[at]);
            bytes.definer().into_iter().for_each(aligned);
            value.replace_uses(builder.bitcast(bytes, value.ty()));
        }
        self.outer.erase_dead_ops();
        location.remark_done(format_args!(
            "packed {} bytes of an operand once, before this loop",
            self.bytes()
        ));
    }

    /// Where each packed value of the present iteration lies in the buffer.
    fn places(&self, builder: Builder<'c>, mapping: &Mapping<'c>) -> Vec<Value<'c>> {
        let mut start = builder.index(0);
        let mut stride = self.bytes() as i64;
        for &(for_op, trips) in &self.nest {
            stride /= trips as i64;
            let done =
                builder.subi(mapping.get(for_op.induction()), constant(builder, for_op.lower()));
            let step = for_op.step().constant_int().unwrap_or(1);
            let common = if stride % step == 0 { step } else { 1 };
            let steps = builder.divui(done, builder.index(step / common));
            start = builder.addi(start, builder.muli(steps, builder.index(stride / common)));
        }
        let offsets = self
            .packed
            .iter()
            .scan(0, |end, &value| Some(std::mem::replace(end, *end + size(value))));
        offsets.map(|offset| builder.addi(start, builder.index(offset as i64))).collect()
    }
}

/// A copy of a constant bound, which may be defined too late for the new loops.
fn constant<'c>(builder: Builder<'c>, bound: Value<'c>) -> Value<'c> {
    builder.index(bound.constant_int().unwrap_or(0))
}

/// Whether the op is an instruction, and not just a new name for registers.
fn is_work(op: Op) -> bool {
    HvxOp::new(op)
        .is_some_and(|op| !matches!(op.instruction().kind(), Kind::Lo | Kind::Hi | Kind::Combine))
}

/// The ops of the nest that do the same in each iteration of `outer`, in order, and those of their
/// results that come from vector loads.
fn same_in_each_iteration<'c>(
    outer: For<'c>,
    nest: &[(For<'c>, usize)],
) -> (IndexSet<Op<'c>>, IndexSet<Value<'c>>) {
    let (mut same, mut loaded) = (IndexSet::new(), IndexSet::new());
    let mut constant_memrefs = HashMap::new();
    let bodies = std::iter::once(outer).chain(nest.iter().map(|&(for_op, _)| for_op));
    for op in bodies.flat_map(|for_op| for_op.body().body_ops()) {
        let is_same = |value: Value<'c>| {
            !value.is_defined_in(outer.op())
                || nest.iter().any(|(for_op, _)| for_op.induction() == value)
                || value.definer().is_some_and(|op| same.contains(&op))
        };
        if op.region_count() > 0 || !op.operands().into_iter().all(is_same) {
            continue;
        }
        let is_load = op.is("vector.load")
            && *constant_memrefs
                .entry(op.operand(0))
                .or_insert_with(|| is_constant_in(outer.op(), op.operand(0)));
        if is_load || op.is_pure() {
            if is_load || op.operands().iter().any(|operand| loaded.contains(operand)) {
                loaded.extend(op.results());
            }
            same.insert(op);
        }
    }
    (same, loaded)
}
