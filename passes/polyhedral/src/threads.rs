//! `--threads-to-omp`: loops marked `polyhex.threads` become OpenMP loops.
//!
//! ```text
//! scf.for %i {polyhex.threads} { body }  =>  omp.parallel if(work is large) {
//!                                              omp.wsloop schedule(dynamic) { body } }
//! ```
//!
//! The scheduler has to guess run-time sizes, so the work is estimated again when they are known.

mod tasks;

pub use tasks::OutlineTasks;

use itertools::Itertools;
use polyhex_analysis::attributes::THREADS;
use polyhex_analysis::{Options, TARGET_OPTIONS, options_of};
use polyhex_ir::{deeper, prelude::*};
use polyhex_target::{Cost, DATA_DEPENDENT_TRIP_COUNT};

/// The guess for a load, a store or an operation on one vector register.
const OPERATION: Cost = Cost::cycles(1.0);
/// Threads take this many chunks between them, which evens out triangular loops.
const CHUNKS: i64 = 32;
/// Threads are woken once for the loops of a function, so up to this many share that cost.
const MOST_SHARES: usize = 4;

pub struct ThreadsToOmp;

impl Pass for ThreadsToOmp {
    const NAME: &str = "threads-to-omp";
    const SUMMARY: &str = "Run the loops that are marked for threads on OpenMP";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        let marked =
            Vec::from_iter(root.descendants().into_iter().filter(|op| op.has_attr(THREADS)));
        let function =
            |op: Op<'_>| op.ancestors().find_map(Function::of).map(|it| it.symbol().to_owned());
        let loops = marked.iter().map(|&op| function(op)).counts();
        for op in marked {
            let shares = loops[&function(op)].min(MOST_SHARES) as f64;
            let is_nested = op.ancestors().any(|outer| outer.is("omp.parallel"));
            let has_openmp = options.target.has_threads && options.threads != 1;
            match For::of(op).filter(|&marked| is_plain(marked)) {
                Some(marked) if has_openmp && !is_nested => lower(marked, &options, shares),
                _ => op.remove_attr(THREADS),
            }
        }
        Ok(())
    }
}

fn is_plain(marked: For) -> bool {
    marked.result_count() == 0 && marked.induction().ty().is_index() && !marked.is_unsigned()
}

/// Builds, before the loop, the test that it has enough work for its share of waking the threads.
fn pays_for_threads<'c>(marked: For<'c>, options: &Options, shares: f64) -> Value<'c> {
    let (b, register_bits) = (Builder::before(marked.op()), 8 * options.target.vector_bytes);
    let work = Estimate { b, outermost: marked.op(), middle: Mapping::default(), register_bits }
        .of_loop(marked);
    let is_repeated =
        marked.op().ancestors().skip(1).any(|op| op.is("scf.for") || op.is("scf.while"));
    let costs = options.target.costs;
    let fork = if is_repeated { costs.repeated_fork } else { costs.fork * shares.recip() };
    b.cmpi(Predicate::Sge, work, b.index((fork / OPERATION) as i64))
}

fn lower(marked: For, options: &Options, shares: f64) {
    let (b, location) = (Builder::before(marked.op()), marked.op().location());
    let (ctx, threads, pays) =
        (b.ctx(), options.threads, pays_for_threads(marked, options, shares));
    let count: Vec<_> =
        (threads > 0).then(|| b.int(ctx.int_type(32), threads.into())).into_iter().collect();
    let trips = trips(b, marked.lower(), marked.upper(), marked.step());
    let chunk = b.addi(b.binary("arith.divui", trips, b.index(CHUNKS)), b.index(1));

    let team = b.op("omp.parallel").operand_groups(&[&[], &[], &[pays], &count, &[], &[]]);
    let b = Builder::at_end(team.regions(1).build().region(0).add_block(&[]), location);
    let shared = b
        .op("omp.wsloop")
        .operand_groups(&[&[], &[], &[], &[], &[], &[], &[chunk]])
        .attr("schedule_kind", ctx.parse_attr("#omp<schedulekind dynamic>"))
        .attr("nowait", ctx.unit_attr())
        .regions(1)
        .build();
    b.op("omp.terminator").build();

    let b = Builder::at_end(shared.region(0).add_block(&[]), location);
    let nest = b.op("omp.loop_nest").operands(&[marked.lower(), marked.upper(), marked.step()]);
    let body = nest.regions(1).build().region(0).add_block(&[ctx.index_type()]);
    let b = Builder::at_end(body, location);
    // Stack buffers that an iteration takes are given back when it ends.
    let scope = b.op("memref.alloca_scope").regions(1).build();
    b.op("omp.yield").build();
    let b = Builder::at_end(scope.region(0).add_block(&[]), location);
    b.inline(marked.body(), &body.arguments());
    b.op("memref.alloca_scope.return").build();
    marked.op().erase();
}

fn trips<'c>(b: Builder<'c>, lower: Value<'c>, upper: Value<'c>, step: Value<'c>) -> Value<'c> {
    let span = b.binary("arith.maxsi", b.subi(upper, lower), b.index(0));
    b.binary("arith.ceildivui", span, step)
}

/// Counts the accesses and vector operations of a loop, as if each iteration were like the middle one.
struct Estimate<'c> {
    /// Before the outermost loop.
    b: Builder<'c>,
    outermost: Op<'c>,
    /// Copies of index computations, for the middle iteration of each loop.
    middle: Mapping<'c>,
    register_bits: usize,
}

impl<'c> Estimate<'c> {
    fn is_known(&self, value: Value<'c>) -> bool {
        self.middle.contains(value) || !value.is_defined_in(self.outermost)
    }

    /// The registers that the widest vector of `op` fills.
    fn registers(&self, op: Op<'c>) -> i64 {
        let bits = |ty: Type| Some(ty.lanes()? * ty.element().bits()? as usize);
        let widest = op
            .operands()
            .into_iter()
            .chain(op.results())
            .filter_map(|value| bits(value.ty()))
            .max();
        widest.unwrap_or(0).div_ceil(self.register_bits) as i64
    }

    fn of_loop(&mut self, counted: For<'c>) -> Value<'c> {
        let b = self.b;
        let bounds = [counted.lower(), counted.upper(), counted.step()];
        // An inner loop may never run, and so may have any step unless that is a constant.
        let has_step = counted.op() == self.outermost || counted.step().constant_int() > Some(0);
        if !has_step || !bounds.iter().all(|&bound| bound.ty().is_index() && self.is_known(bound)) {
            return self.of_unknown_loop(counted.op());
        }
        let [lower, upper, step] = bounds.map(|bound| self.middle.get(bound));
        let trips = trips(b, lower, upper, step);
        let half = b.muli(b.binary("arith.shrui", trips, b.index(1)), step);
        self.middle.insert(counted.induction(), b.addi(lower, half));
        b.muli(trips, self.of_blocks(counted.op()))
    }

    fn of_unknown_loop(&mut self, op: Op<'c>) -> Value<'c> {
        self.b.muli(self.of_blocks(op), self.b.index(DATA_DEPENDENT_TRIP_COUNT))
    }

    fn of_blocks(&mut self, parent: Op<'c>) -> Value<'c> {
        let (mut own, mut nested) = (0, self.b.index(0));
        for op in parent.children() {
            if op.region_count() > 0 {
                let work = deeper(|| match For::of(op) {
                    Some(inner) => self.of_loop(inner),
                    None if op.is("scf.while") => self.of_unknown_loop(op),
                    None => self.of_blocks(op),
                });
                nested = self.b.addi(nested, work);
            } else if !op.is_effect_free() {
                own += self.registers(op).max(1);
            } else if let registers @ 1.. = self.registers(op) {
                let computes = op.dialect() != "vector" && !op.is_terminator();
                own += if computes { registers } else { 0 };
            } else if op.is_pure()
                && (op.dialect() == "arith" || op.is("llvm.freeze"))
                && op.operands().into_iter().all(|operand| self.is_known(operand))
                && op.result_types().into_iter().all(TypeExt::is_int_or_index)
            {
                // The guessed iteration need not be one that runs, so it may overflow.
                let copy = self.b.copy(op, &mut self.middle);
                if copy.has_attr("overflowFlags") {
                    copy.set_attr("overflowFlags", copy.ctx().parse_attr("#arith.overflow<none>"));
                }
            }
        }
        self.b.addi(nested, self.b.index(own))
    }
}
