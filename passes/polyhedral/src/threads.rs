//! `--threads-to-omp`: loops marked `polyhex.threads` become OpenMP loops.
//!
//! ```text
//! scf.for %i {polyhex.threads} { body }  =>  omp.parallel if(work is large) {
//!                                              omp.wsloop schedule(dynamic) { body } }
//! ```
//!
//! The scheduler has to guess run-time sizes, so the work is estimated again when they are known.

mod chunks;
mod estimate;
mod tasks;

pub use chunks::DealChunks;
pub use tasks::OutlineTasks;

use itertools::Itertools;
use polyhex_analysis::attributes::THREADS;
use polyhex_analysis::{Options, TARGET_OPTIONS, options_of};
use polyhex_control::runtime::ask_openmp;
use polyhex_ir::prelude::*;
use polyhex_target::Cost;

/// The guess for a load, a store or an operation on one vector register.
const OPERATION: Cost = Cost::cycles(1.0);
/// The least work of a chunk of equal iterations. Smaller ones would move between the cores' caches.
const CHUNK_WORK: Cost = Cost::cycles(400_000.0);
/// Each thread takes at least so many chunks of unequal iterations, as of a triangular loop.
const FEWEST_UNEVEN_CHUNKS: i64 = 4;
const MOST_CHUNKS: i64 = 16;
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
                Some(marked) if has_openmp && !is_nested => lower(marked, &options, shares)?,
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
fn pays_for_threads<'c>(
    marked: For<'c>,
    work: Value<'c>,
    options: &Options,
    shares: f64,
) -> Value<'c> {
    let b = Builder::before(marked.op());
    let is_repeated =
        marked.op().ancestors().skip(1).any(|op| op.is("scf.for") || op.is("scf.while"));
    let costs = options.target.costs;
    let fork = if is_repeated { costs.repeated_fork } else { costs.fork * shares.recip() };
    b.cmpi(Predicate::Sge, work, b.index((fork / OPERATION) as i64))
}

/// The iterations that a thread takes at a time, such that each gets as many chunks.
fn chunk_size<'c>(
    marked: For<'c>,
    work: Value<'c>,
    threads: Value<'c>,
    is_even: Value<'c>,
) -> Value<'c> {
    let b = Builder::before(marked.op());
    let least = b.muli(threads, b.index((CHUNK_WORK / OPERATION) as i64));
    let each = b.binary("arith.ceildivui", work, least);
    let fewest = b.select(is_even, b.index(1), b.index(FEWEST_UNEVEN_CHUNKS));
    let each = b.maxsi(b.binary("arith.minui", each, b.index(MOST_CHUNKS)), fewest);
    let trips = trips(b, marked.lower(), marked.upper(), marked.step());
    b.maxsi(b.binary("arith.divui", trips, b.muli(each, threads)), b.index(1))
}

fn lower(marked: For, options: &Options, shares: f64) -> Result<()> {
    let (b, location) = (Builder::before(marked.op()), marked.op().location());
    let (ctx, work) = (b.ctx(), estimate::work(marked, &options.target));
    let pays = pays_for_threads(marked, work, options, shares);
    let (threads, count) = match options.threads.into() {
        0 => {
            let module = marked.ancestors().find(|op| op.is("builtin.module")).expect("the root");
            (ask_openmp(b, "omp_get_max_threads", module)?, Vec::new())
        }
        threads => (b.index(threads), vec![b.int(ctx.int_type(32), threads)]),
    };
    let slope = estimate::slope(marked, work, &options.target);
    let chunk = chunk_size(marked, work, threads, slope.is_even);
    let last = b.subi(trips(b, marked.lower(), marked.upper(), marked.step()), b.index(1));
    let last = b.addi(marked.lower(), b.muli(last, marked.step()));

    let team = b.op("omp.parallel").operand_groups(&[&[], &[], &[pays], &count, &[], &[]]);
    let b = Builder::at_end(team.regions(1).build().region(0).add_block(&[]), location);
    let shared = b
        .op("omp.wsloop")
        .operand_groups(&[&[], &[], &[], &[], &[], &[], &[chunk]])
        .attr("schedule_kind", ctx.parse_attr("#omp<schedulekind dynamic>"))
        .attr("nowait", ctx.unit_attr())
        .attr(THREADS, ctx.unit_attr())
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
    // The longest iterations go first, so that short ones are left to even out the end.
    let mirrored = b.subi(last, b.subi(body.argument(0), marked.lower()));
    b.inline(marked.body(), &[b.select(slope.is_rising, mirrored, body.argument(0))]);
    b.op("memref.alloca_scope.return").build();
    marked.op().erase();
    Ok(())
}

fn trips<'c>(b: Builder<'c>, lower: Value<'c>, upper: Value<'c>, step: Value<'c>) -> Value<'c> {
    let span = b.binary("arith.maxsi", b.subi(upper, lower), b.index(0));
    b.binary("arith.ceildivui", span, step)
}
