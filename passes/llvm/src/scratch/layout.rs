//! Where each request lies in the scratch memory.
//!
//! The largest are placed first, each in the lowest gap that those live at the same time leave:
//! "greedy by size". Run-time sizes are guessed for that, so only the order is kept. In the code, a
//! request starts where the last of those below it ends.

use super::{
    Module,
    byte_counts::ByteCounts,
    lifetime::overlap,
    requests::{Kind, Request, likely_bytes},
};
use itertools::Itertools;
use polyhex_analysis::attributes::TASKS;
use polyhex_control::runtime::ask_openmp;
use polyhex_ir::prelude::*;
use std::{cmp::Reverse, collections::HashMap};

/// Stands for the threads of a loop where requests are put in order.
const LIKELY_THREADS: u64 = 4;

/// The requests of the function, or of one thread of a parallel loop, from the lowest up.
pub struct Layout {
    slots: Vec<Slot>,
    pub likely_bytes: u64,
}

struct Slot {
    request: usize,
    /// The slots that it must start after.
    below: Vec<usize>,
    /// That of each thread, if the request is a parallel loop.
    inner: Option<Layout>,
}

/// A request's memory, as `index` values.
#[derive(Clone, Copy)]
pub struct Place<'c> {
    /// From the start of the function's memory, or of the thread's.
    pub offset: Value<'c>,
    /// Of one copy of a buffer, or of one thread.
    pub bytes: Value<'c>,
}

impl Layout {
    pub fn of<'c>(requests: &[Request<'c>], module: &Module<'c>) -> Self {
        Self::of_team(None, requests, module)
    }

    fn of_team<'c>(team: Option<Op<'c>>, requests: &[Request<'c>], module: &Module<'c>) -> Self {
        let guess = |number: usize| {
            let Request { op, kind, .. } = &requests[number];
            let inner =
                matches!(kind, Kind::Team).then(|| Self::of_team(Some(*op), requests, module));
            let bytes = match (kind, &inner) {
                (Kind::Buffer { carriers, .. }, _) => {
                    likely_bytes(*op, module.index_bits).saturating_mul(1 + carriers.len() as u64)
                }
                (_, Some(inner)) => inner.likely_bytes.saturating_mul(LIKELY_THREADS),
                _ => module.callee(*op).map_or(0, |callee| callee.likely_bytes),
            };
            // The cap keeps sums of guesses from overflowing.
            let bytes = bytes.clamp(1, 1 << 40).next_multiple_of(module.alignment);
            (bytes, Slot { request: number, below: Vec::new(), inner })
        };
        let meet = |first: &Slot, second: &Slot| {
            overlap(&requests[first.request].lifetime, &requests[second.request].lifetime)
        };
        let members = requests.iter().positions(|request| request.team == team);
        let mut placed = Vec::<(u64, u64, Slot)>::new();
        for (bytes, slot) in members.map(guess).sorted_by_key(|&(bytes, _)| Reverse(bytes)) {
            let mut start = 0;
            for &(from, to, _) in placed.iter().filter(|(.., other)| meet(&slot, other)) {
                if start + bytes > from {
                    start = start.max(to);
                }
            }
            let position = placed.partition_point(|&(from, ..)| from <= start);
            placed.insert(position, (start, start + bytes, slot));
        }
        let likely_bytes = placed.iter().map(|&(_, end, _)| end).max().unwrap_or(0);
        let mut slots = placed.into_iter().map(|(.., slot)| slot).collect_vec();
        for upper in 0..slots.len() {
            for lower in (0..upper).rev() {
                let is_implied = |&between: &usize| meet(&slots[between], &slots[lower]);
                if meet(&slots[upper], &slots[lower]) && !slots[upper].below.iter().any(is_implied)
                {
                    slots[upper].below.push(lower);
                }
            }
        }
        Self { slots, likely_bytes }
    }

    /// Computes the places from the `sizes` of buffers and calls, and returns the bytes of all.
    pub fn build<'c>(
        &self,
        counts: ByteCounts<'c>,
        (requests, sizes): (&[Request<'c>], &HashMap<Op<'c>, Value<'c>>),
        module: &Module<'c>,
        places: &mut HashMap<Op<'c>, Place<'c>>,
    ) -> Result<Value<'c>> {
        let (b, mut ends) = (counts.b, Vec::new());
        let highest = |ends: Vec<_>| {
            ends.into_iter().reduce(|a, c| counts.max(a, c)).unwrap_or_else(|| b.index(0))
        };
        for slot in &self.slots {
            let Request { op, kind, .. } = &requests[slot.request];
            let bytes = match &slot.inner {
                Some(inner) => inner.build(counts, (requests, sizes), module, places)?,
                // A block that nothing branches to has no size.
                None => sizes.get(op).copied().unwrap_or_else(|| b.index(0)),
            };
            let bytes = counts.round_up(bytes, module.alignment);
            let all = match kind {
                Kind::Team => counts.product(bytes, thread_count(b, *op, module)?),
                Kind::Buffer { carriers, .. } if !carriers.is_empty() => {
                    counts.product(bytes, b.index(1 + carriers.len() as i64))
                }
                _ => bytes,
            };
            let offset = highest(slot.below.iter().map(|&lower| ends[lower]).collect());
            ends.push(counts.sum(offset, all));
            places.insert(*op, Place { offset, bytes });
        }
        Ok(highest(ends))
    }
}

/// The most threads that run a parallel loop.
fn thread_count<'c>(b: Builder<'c>, team: Op<'c>, module: &Module<'c>) -> Result<Value<'c>> {
    if let Some(count) = team.int_attr(TASKS) {
        return Ok(b.index(count));
    }
    match team.operand_groups()[3].first().map(|count| count.constant_int()) {
        Some(Some(count)) => Ok(b.index(count)),
        Some(None) => Err(team.error("allocates in a number of threads that is not constant")),
        None => ask_openmp(b, "omp_get_max_threads", module.op),
    }
}

/// Which of those threads runs the code that `b` builds.
pub fn thread_number<'c>(b: Builder<'c>, team: Op<'c>, module: &Module<'c>) -> Result<Value<'c>> {
    match For::of(team) {
        Some(tasks) => Ok(tasks.induction()),
        None => ask_openmp(b, "omp_get_thread_num", module.op),
    }
}
