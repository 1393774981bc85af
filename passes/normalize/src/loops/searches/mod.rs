//! `--split-searches`: a `while` that walks through memory until it finds something looks ahead first.
//!
//! ```text
//! while (i < n && a[i] != key) {        p = 0;  while (p + L <= limit && !any(stops(p .. p + L))) p += L
//!   s += a[i]; i++               =>     p += the first of the next L iterations that stops
//! }                                     for t = 0 to p { s += a[i + t] };  the while loop, from there
//! ```
//!
//! The new counted loops can be vectorized. Looking ahead reads elements that the source may not, so
//! `limit` keeps it inside the buffers.

mod horizon;
mod path;

use super::inductions;
use crate::is_marked;
use horizon::Horizon;
use path::Path;
use polyhex_analysis::{Ranges, TARGET_OPTIONS, attributes::AS_WRITTEN, options_of};
use polyhex_ir::prelude::*;
use std::collections::HashSet;

/// The registers that one step of looking ahead tests.
const REGISTERS: usize = 2;

pub struct SplitSearches;

impl Pass for SplitSearches {
    const NAME: &str = "split-searches";
    const SUMMARY: &str = "Find where a while loop stops by looking ahead in counted loops";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let (target, ranges) = (options_of(root, given)?.target, Ranges::new(root, given)?);
        for nest in root.descendants().into_iter().filter_map(While::of) {
            let is_plain = !is_marked(nest.op())
                && nest.descendants().into_iter().all(|op| !op.is_loop() && op.effects().is_some())
                && nest.descendants().into_iter().any(|op| op.is("memref.load"))
                && !nest.ancestors().any(|outer| outer.has_attr(AS_WRITTEN));
            if let Some(path) = is_plain.then(|| Path::of(nest)).flatten() {
                split(nest, &path, &ranges, |bits| (REGISTERS * target.lanes(bits)) as i64);
            }
        }
        Ok(())
    }
}

/// `block_for` gives the iterations to test at a time, for elements of so many bits.
fn split<'c>(
    nest: While<'c>,
    path: &Path<'c>,
    ranges: &Ranges<'c>,
    block_for: impl Fn(u32) -> i64,
) {
    // All is built in a region of its own, which goes away again if the loop is no search.
    let b = Builder::before(nest.op());
    let holder = b.op("scf.execute_region").regions(1).build();
    let inside = Builder::at_end(holder.region(0).add_block(&[]), b.location());
    let count = inside.poison(b.ctx().index_type());
    let (passing, tests, entry_tests) = path.as_counted_loop(inside, count);
    let end = inside.scf_yield(&passing.results());
    // An op keeps track of the tests while their values are replaced.
    let keeper = Builder::before(passing.body().last().unwrap_or(end))
        .op("builtin.unrealized_conversion_cast");
    let keeper = keeper.operands(&tests).results(&[b.ctx().int_type(1)]).build();
    inductions::remove(passing.op(), ranges);
    let tests = keeper.operands();
    keeper.erase();

    if let Some(horizon) = Horizon::of(passing, &tests, &entry_tests, ranges, &block_for) {
        let block = block_for(horizon.element_bits);
        let found = look_ahead(Builder::before(passing.op()), &horizon, block);
        move_users(count, passing.op());
        count.replace_uses(found);
        nest.set_operands(&b.inline(holder.body(), &[]));
        nest.location()
            .remark_done(format!("looks ahead for its end, {block} iterations at a time"));
    }
    holder.erase();
}

/// Moves the ops before `place` that are computed from `value` down to it.
fn move_users<'c>(value: Value<'c>, place: Op<'c>) {
    let mut late = HashSet::from([value]);
    for op in place.block().ops().take_while(|&op| op != place) {
        if op.operands().iter().any(|operand| late.contains(operand)) {
            late.extend(op.results());
            op.move_before(place);
        }
    }
}

/// The number of iterations that surely pass all tests.
fn look_ahead<'c>(b: Builder<'c>, horizon: &Horizon<'c>, block: i64) -> Value<'c> {
    let [zero, one, length] = [0, 1, block].map(|it| b.index(it));
    let blocks = b.empty_while(&[zero]);
    let (test, done) =
        (Builder::at_end(blocks.before(), b.location()), blocks.before().argument(0));
    let is_whole = test.cmpi(Predicate::Sge, test.subi(horizon.limit, done), length);
    let passes = test.if_else(is_whole, &[is_whole.ty()], |b, is_whole| {
        let any = |b: Builder<'c>, at, any: &[Value<'c>]| {
            vec![b.ori(any[0], horizon.stops(b, b.addi(done, at)))]
        };
        vec![if is_whole {
            b.not(b.for_loop(zero, length, one, &[b.bool(false)], any).result(0))
        } else {
            b.bool(false)
        }]
    });
    test.op("scf.condition").operands(&[passes.result(0), done]).build();
    let next = Builder::at_end(blocks.after(), b.location());
    next.scf_yield(&[next.addi(blocks.after().argument(0), length)]);

    let (done, narrow) = (blocks.result(0), b.ctx().int_type(horizon.element_bits.clamp(16, 32)));
    let left = b.minsi(b.subi(horizon.limit, done), length);
    let none = b.resize(left, narrow, true);
    let first = b.for_loop(zero, left, one, &[none], |b, at, first| {
        vec![b.minsi(
            first[0],
            b.select(horizon.stops(b, b.addi(done, at)), b.resize(at, narrow, true), none),
        )]
    });
    b.addi(done, b.resize(first.result(0), done.ty(), true))
}
