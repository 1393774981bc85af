//! The attributes through which passes tell later ones what they know.

/// On the module: the target and options. See [`crate::options_of`].
pub const OPTIONS: &str = "polyhex.options";

/// On an `scf.for`: no iteration depends on another.
pub const INDEPENDENT: &str = "polyhex.independent";

/// On an `scf.for`: vectorize this loop with so many lanes, or with any number if 0.
pub const VECTORIZE: &str = "polyhex.vectorize";

/// On an `scf.for`: run so many iterations together, by unrolling and jamming its vector code.
pub const INTERLEAVE: &str = "polyhex.interleave";

/// On an `scf.for`: share the iterations among threads.
pub const THREADS: &str = "polyhex.threads";

/// On an `scf.for`: each iteration is a task for the caller's threads, and there are at most so many.
pub const TASKS: &str = "polyhex.tasks";

/// On a private function: a task calls it, with arguments whose attributes are worth keeping.
pub const TASK: &str = "polyhex.task";

/// On a private function: it computes one layer of a graph of tensors.
pub const LAYER: &str = "polyhex.layer";

/// On a function that returned tensors: for each result, [`NEW_BUFFER`], [`UPDATED_ARGUMENT`], or 0 if
/// it was no tensor.
pub const TENSOR_RESULTS: &str = "polyhex.tensor_results";
/// A dense buffer that the caller frees.
pub const NEW_BUFFER: i64 = 1;
/// The buffer of a writable argument.
pub const UPDATED_ARGUMENT: i64 = 2;

/// On the module: whoever loads its object runs no destructor, so it keeps no memory between calls.
pub const NO_DESTRUCTOR: &str = "polyhex.no_destructor";

/// On a loop: it runs only when arguments overlap or indices wrap, so it is not worth more code.
pub const AS_WRITTEN: &str = "polyhex.as_written";

/// On the `scf.if` of an overlap check: in its then region, two memrefs with different roots do
/// not overlap if one of them is written, and no written memref overlaps itself.
pub const DISJOINT: &str = "polyhex.disjoint";

/// On a `memref.reinterpret_cast`: its strides give no two elements one address.
pub const DISTINCT: &str = "polyhex.distinct";

/// On a `memref.reinterpret_cast` of a flat memref: it starts and ends where that does, and its last
/// stride is 1.
pub const SPANS: &str = "polyhex.spans";

/// On an `scf.if` round a scop: its condition says that no bound wraps, and its else region holds the
/// source's loops. The overlap check joins it.
pub const IN_RANGE: &str = "polyhex.in_range";

/// On a load or store in a loop to vectorize: only such accesses touch its element in that loop.
pub const ACCUMULATOR: &str = "polyhex.accumulator";

/// On a load or an allocation: the least and the greatest signed value in any lane that matters.
pub const RANGE: &str = "polyhex.range";

/// On an `arith.truncf` to 16 bits: the ops that use its result may take its operand instead.
pub const EXCESS_PRECISION: &str = "polyhex.excess_precision";

/// On a `memref.alloca`: a pass added this buffer, and `--limit-stack` may move it to the heap.
pub const SCRATCH: &str = "polyhex.scratch";

/// On a `builtin.unrealized_conversion_cast` of a memref: a view of the same bytes as integers.
pub const SAME_BITS: &str = "polyhex.same_bits";

/// On the module: its code is for an emulator, whose HVX has this version and no floats.
pub const EMULATOR: &str = "polyhex.emulator";

/// On such a module: only the code's packets are wanted, not its results.
pub const COUNTED: &str = "polyhex.counted";

/// On the module: its layers are to be timed. See `--mark-layers`.
pub const PROFILED: &str = "polyhex.profiled";

/// On a `poly.temporary`: rows of a constant length are padded to a multiple of so many elements.
pub const ROW_MULTIPLE: &str = "polyhex.row_multiple";

/// On a function: the user's schedule for its scops.
pub const SCRIPT: &str = "poly.script";

/// On a function: a dictionary of such schedules, by the name of a [`LAYER`] that it will call.
pub const LAYER_SCRIPTS: &str = "poly.layer_scripts";
