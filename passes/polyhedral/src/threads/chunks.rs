//! `--deal-chunks`: the threads of our own OpenMP loops take their chunks without the runtime.
//!
//! ```text
//! omp.wsloop schedule(dynamic, chunk) { body }  =>  piece = the first half of this thread's share
//!                                                   while piece is not past the end:
//!                                                     for i in piece { body }
//!                                                     piece = the chunk at atomic_add(dealt, chunk)
//! ```
//!
//! OpenMP's dynamic schedule adds several microseconds to each loop. A fixed first piece also finds
//! its data in the same core's cache each time. The pass runs late, since `--plan-scratch` must
//! know which iterations there are.

use super::trips;
use polyhex_analysis::{attributes::THREADS, lifetime::stack_builder};
use polyhex_control::runtime::{Update, ask_openmp, atomic};
use polyhex_ir::prelude::*;

pub struct DealChunks;

impl Pass for DealChunks {
    const NAME: &str = "deal-chunks";
    const SUMMARY: &str = "Share the iterations of our OpenMP loops through an atomic counter";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        let is_ours = |op: &Op| op.is("omp.wsloop") && op.has_attr(THREADS);
        for shared in module.descendants().into_iter().filter(is_ours) {
            let team = shared.parent().filter(|it| it.is("omp.parallel"));
            let nest = shared.children().find(|it| it.is("omp.loop_nest"));
            if let (Some(team), Some(nest), &[chunk]) = (team, nest, &shared.operands()[..])
                && nest.operand_count() == 3
                && chunk.ty().is_index()
            {
                deal(module, team, nest, chunk)?;
                shared.erase();
            }
        }
        Ok(())
    }
}

fn deal<'c>(module: Op<'c>, team: Op<'c>, nest: Op<'c>, chunk: Value<'c>) -> Result<()> {
    let (b, index) = (Builder::before(team), team.ctx().index_type());
    let word = b.ctx().int_type(64);
    let dealt = stack_builder(team).alloca(word.memref_of(&[]), &[], None);
    // A profile tells layers apart by the places of their accesses, and these are not the source's.
    let nowhere = b.ctx().unknown_location();
    b.at(nowhere).store(b.int(word, 0), dealt, &[]);

    let b = Builder::before(nest.parent().unwrap_or(nest));
    let [lower, upper, step] = [0, 1, 2].map(|at| nest.operand(at));
    let (trips, one) = (trips(b, lower, upper, step), b.index(1));
    let threads = ask_openmp(b, "omp_get_num_threads", module)?;
    let chunks_each = b.binary("arith.divui", trips, b.muli(chunk, threads));
    let first_size =
        b.muli(chunk, b.maxsi(b.binary("arith.shrui", b.addi(chunks_each, one), one), one));
    let first = b.muli(ask_openmp(b, "omp_get_thread_num", module)?, first_size);
    let fixed = b.muli(threads, first_size);

    let pieces = b.empty_while(&[first, first_size]).op();
    let [test, body] = [0, 1].map(|at| pieces.region(at).entry());
    let b = Builder::at_end(test, nest.location());
    let goes_on = b.cmpi(Predicate::Slt, test.argument(0), trips);
    b.op("scf.condition").operands(&[goes_on]).operands(&test.arguments()).build();

    let (b, start) = (Builder::at_end(body, nest.location()), body.argument(0));
    let end = b.minsi(b.addi(start, body.argument(1)), trips);
    b.for_loop(start, end, one, &[], |b, number, _| {
        b.inline(nest.body(), &[b.addi(lower, b.muli(number, step))])
    });
    let next = b.if_else(b.cmpi(Predicate::Slt, fixed, trips), &[index], |b, has_more| {
        if !has_more {
            return vec![trips];
        }
        let before = atomic(b.at(nowhere), Update::Add, dealt, b.resize(chunk, word, true));
        vec![b.addi(fixed, b.resize(before, index, true))]
    });
    b.scf_yield(&[next.result(0), chunk]);
    Ok(())
}
