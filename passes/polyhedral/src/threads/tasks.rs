//! `--outline-tasks`: on a target without OpenMP, each loop marked `polyhex.threads` is cut into bands.
//!
//! ```text
//! scf.for %i {polyhex.threads} { body }  =>  scf.for %t = 0 to (work is large ? threads : 1) {polyhex.tasks}
//!                                              { call @f.task(..., band %t) }
//!                                            func @f.task(..., band) { scf.for %i in band { body } }
//! ```
//!
//! It runs before the vectorizer. Later passes see an ordinary function, so the stack buffers that they
//! add are each task's own. Its arguments say what was known of their overlap and alignment.

use super::{estimate, is_plain, pays_for_threads, trips};
use indexmap::IndexSet;
use polyhex_analysis::attributes::{AS_WRITTEN, TASK, TASKS, THREADS};
use polyhex_analysis::memory::{self, Buffer};
use polyhex_analysis::{
    Linear, Options, TARGET_OPTIONS, Target, bytes, lifetime::is_live_in, options_of,
};
use polyhex_ir::{deeper, prelude::*};

/// For `--threads 0`: no DSP has more vector units.
const DEFAULT_TASKS: u32 = 4;

pub struct OutlineTasks;

impl Pass for OutlineTasks {
    const NAME: &str = "outline-tasks";
    const SUMMARY: &str = "Without OpenMP, cut the loops that are marked for threads into tasks";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        if options.target.has_threads || options.threads == 1 {
            return Ok(());
        }
        // All are judged first, since the call of one task would hide that it frees nothing.
        let marked = root.descendants().into_iter().filter(|op| op.has_attr(THREADS));
        let loops: Vec<_> = marked.filter_map(For::of).filter(|&it| can_outline(it)).collect();
        for marked in loops {
            let function = marked.ancestors().find_map(Function::of);
            let Some(function) = function.filter(|_| !marked.is_erased()) else { continue };
            marked.subtree().into_iter().for_each(|op| op.remove_attr(THREADS));
            let (captures, grain) = (Captures::of(marked), grain(marked, &options.target));
            let task = build_task(function, marked, &captures, grain);
            call_in_bands(marked, (task, captures), grain, &options);
        }
        Ok(())
    }
}

/// What a loop takes from outside.
#[derive(Default)]
struct Captures<'c> {
    inputs: IndexSet<Value<'c>>,
    /// The pure ops that a task computes again, operands first. They show what its indices and views are.
    repeated: IndexSet<Op<'c>>,
}

impl<'c> Captures<'c> {
    fn of(marked: For<'c>) -> Self {
        let mut captures = Self::default();
        let used = marked.subtree().into_iter().flat_map(Op::operands);
        used.filter(|value| !value.is_defined_in(marked.op())).for_each(|it| captures.add(it));
        captures
    }

    fn add(&mut self, value: Value<'c>) {
        // A reshape reads its sizes from a buffer, which may have changed since.
        let can_repeat =
            |op: &Op| op.is_pure() && op.region_count() == 0 && !op.is("memref.reshape");
        match value.definer().filter(can_repeat) {
            Some(op) if self.repeated.contains(&op) => {}
            Some(op) => {
                op.operands().into_iter().for_each(|operand| deeper(|| self.add(operand)));
                self.repeated.insert(op);
            }
            None => _ = self.inputs.insert(value),
        }
    }
}

fn can_outline(marked: For) -> bool {
    let can_pass = |input| can_pass(marked.op(), input);
    let can = is_plain(marked) && Captures::of(marked).inputs.into_iter().all(can_pass);
    if !can {
        marked.location().remark_missed("runs on one thread: a task cannot take its values");
    }
    can
}

/// A function may read an argument in a branch that is not taken. So a buffer that may have been
/// freed can be passed only if no branch guards its use.
fn can_pass<'c>(place: Op<'c>, input: Value<'c>) -> bool {
    let of = input.ty();
    if !of.is_memref() {
        return of.is_int_or_index() || of.is_float() || of.is_vector();
    }
    let branches = place.descendants().into_iter().filter(|op| op.region_count() > 1);
    let mut guarded = branches.flat_map(Op::descendants).flat_map(Op::operands);
    is_live_in(place, input) || !guarded.any(|used| memory::root(used) == memory::root(input))
}

/// The iterations that stay together. If the loop walks along the rows that its inner loops use, it
/// will be in the lanes, and a band should be whole vectors.
fn grain(marked: For, target: &Target) -> i64 {
    /// As between the pixels of an image with four channels.
    const LONGEST_STRIDE: u64 = 4;
    let (counter, step) = (marked.induction(), marked.step().constant_int().unwrap_or(0));
    let lanes = |op: Op| {
        let access = Access::of(op).filter(|_| op.dialect() == "memref")?;
        let mut subscripts: Vec<_> = access.indices.iter().map(|&it| Linear::of(it)).collect();
        let last = subscripts.pop()?;
        let stride = last.factor(counter).saturating_mul(step).unsigned_abs();
        let mut terms = subscripts.iter().chain([&last]).flat_map(|it| it.terms.keys());
        let moves_inside = terms.any(|&term| term != counter && term.is_defined_in(marked.op()));
        let bytes = bytes::of_element(access.memref.ty().element(), target.index_bits);
        ((1..=LONGEST_STRIDE).contains(&stride) && moves_inside)
            .then(|| (target.vector_bytes as u64 / bytes) as i64)
    };
    marked.descendants().into_iter().filter_map(lanes).fold(1, i64::max)
}

/// Its arguments are the inputs, then the first grain of a band and the end of it, counted from 0.
fn build_task<'c>(
    parent: Function<'c>,
    marked: For<'c>,
    captures: &Captures<'c>,
    grain: i64,
) -> Function<'c> {
    let (ctx, inputs) = (parent.ctx(), Vec::from_iter(captures.inputs.iter().copied()));
    let mut names = (0..).map(|number| format!("{}.task{number}", parent.symbol()));
    let name = names.find(|name| parent.look_up_symbol(name).is_none()).expect("it is endless");
    let types: Vec<_> = inputs.iter().map(|it| it.ty()).chain([ctx.index_type(); 2]).collect();
    let task = Builder::after(parent.op()).declare_function(&name, &types, &[]);
    let facts = inputs.iter().map(|&input| facts(marked.op(), input, &inputs));
    let facts: Vec<_> = facts.chain([ctx.dictionary_attr(&[]); 2]).collect();
    task.set_attr("arg_attrs", ctx.array_attr(&facts));
    task.set_flag(TASK);

    let body = task.region(0).add_block(&types);
    let (b, mut copies) = (Builder::at_end(body, marked.location()), Mapping::default());
    copies.insert_all(&inputs, &body.arguments());
    captures.repeated.iter().for_each(|&op| _ = b.copy(op, &mut copies));
    let band = For::of(b.copy(marked.op(), &mut copies)).expect("a copy of a loop");
    b.func_return(&[]);

    let (b, [lower, upper, step]) =
        (Builder::before(band.op()), [band.lower(), band.upper(), band.step()]);
    let iterations = |grains| if grain == 1 { grains } else { b.muli(grains, b.index(grain)) };
    // The maximum changes nothing, and keeps the range of the counter known.
    let first = iterations(b.maxsi(body.argument(inputs.len()), b.index(0)));
    let end = b.minsi(iterations(body.argument(inputs.len() + 1)), trips(b, lower, upper, step));
    let is_counted_from_zero = lower.constant_int() == Some(0) && band.has_unit_step();
    band.set_operands(&[first, end, b.index(1)]);
    if !is_counted_from_zero {
        let (b, counter) = (Builder::at_start(band.body(), band.location()), band.induction());
        let distance = b.muli(counter, step);
        let iteration = b.addi(lower, distance);
        counter.replace_uses_if(iteration, |found| Some(found.user) != distance.definer());
    }
    task
}

/// The attributes of the argument that `input` becomes.
fn facts<'c>(place: Op<'c>, input: Value<'c>, inputs: &[Value<'c>]) -> Attribute<'c> {
    let (ctx, mut facts) = (place.ctx(), Vec::new());
    if input.ty().is_memref() {
        let own = Buffer::at(place, input);
        let is_apart = |other: Value<'c>| {
            !other.ty().is_unranked_memref()
                && (!other.ty().is_memref() || !own.may_alias(&Buffer::at(place, other)))
        };
        let used = place.descendants().into_iter().flat_map(Op::operands);
        let mut others = used
            .filter(|&other| memory::root(other) != memory::root(input))
            .chain(inputs.iter().copied().filter(|&other| other != input));
        // A call may reach the buffer in another way.
        if place.effects().is_some() && others.all(is_apart) {
            facts.push(("llvm.noalias", ctx.unit_attr()));
        }
        let alignment = memory::alignment(input);
        if alignment > 1 && input.ty().has_identity_layout() {
            facts.push(("llvm.align", ctx.i64_attr(alignment as i64)));
        }
    }
    ctx.dictionary_attr(&facts)
}

/// The bands differ by at most one grain.
fn call_in_bands<'c>(
    marked: For<'c>,
    (task, captures): (Function<'c>, Captures<'c>),
    grain: i64,
    options: &Options,
) {
    let most = i64::from(if options.threads == 0 { DEFAULT_TASKS } else { options.threads });
    let (b, work) = (Builder::before(marked.op()), estimate::work(marked, &options.target));
    let pays = pays_for_threads(marked, work, options, 1.0);
    let [zero, one, threads] = [0, 1, most].map(|number| b.index(number));
    let trips = trips(b, marked.lower(), marked.upper(), marked.step());
    let grains = b.binary("arith.ceildivui", trips, b.index(grain));
    let count = b.select(pays, b.maxui(b.minui(grains, threads), one), one);
    let length = b.select(pays, b.divui(grains, threads), grains);
    let longer = b.select(pays, b.remui(grains, threads), zero);
    let tasks = b.for_loop(zero, count, one, &[], |b, number, _| {
        let start = |number| b.addi(b.muli(number, length), b.minui(number, longer));
        let band = [start(number), start(b.addi(number, b.index(1)))];
        b.call(task.symbol(), &captures.inputs.into_iter().chain(band).collect::<Vec<_>>(), &[]);
        vec![]
    });
    tasks.set_attr(TASKS, b.ctx().i64_attr(most));
    tasks.set_flag(AS_WRITTEN);
    marked.op().erase();
}
