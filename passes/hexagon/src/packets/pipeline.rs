//! Software pipelining, one rotation at a time.
//!
//! ```text
//! for i in 0..n { head(i); rest(i) }
//!     =>    head(0);  for i in 0..n-1 { head(i + 1); rest(i) };  rest(n - 1)
//! ```

use std::collections::HashMap;

use indexmap::IndexSet;
use polyhex_ir::prelude::*;

use super::{
    body::{is_free, writes},
    hardware::leave_rolled,
};

/// Runs each op one iteration ahead of those of the next stage. No load may read what an earlier
/// store wrote. Returns the loop of the steady state.
pub fn pipeline<'c>(
    mut for_op: For<'c>,
    mut stages: HashMap<Op<'c>, usize>,
    count: usize,
) -> For<'c> {
    if for_op.trip_count().is_none() {
        keep_for_short_runs(for_op, count);
    }
    for last_ahead in 0..count - 1 {
        for_op = rotate(for_op, &mut stages, last_ahead);
    }
    // LLVM may not know that the loads can pass the stores.
    let end = Builder::before(for_op.body().last().expect("a loop yields"));
    for_op.body().body_ops().filter(|&op| writes(op)).for_each(|store| end.adopt(store));
    for_op
}

/// Puts `for_op` under a test that it runs at least `least` times, with a copy for other cases.
fn keep_for_short_runs(for_op: For, least: usize) {
    let b = Builder::before(for_op.op());
    let span = b.subi(b.maxsi(for_op.upper(), for_op.lower()), for_op.lower());
    let step = for_op.step().constant_int().unwrap_or(1);
    let long = b.cmpi(Predicate::Ugt, span, b.index(step * (least as i64 - 1)));
    let uses: Vec<_> = for_op.results().into_iter().map(Value::uses).collect();
    let test = b.if_else(long, &for_op.result_types(), |b, long| {
        if long {
            b.adopt(for_op.op());
            return for_op.results();
        }
        let copy = b.copy(for_op.op(), &mut Mapping::default());
        leave_rolled(copy, false);
        copy.results()
    });
    for (uses, result) in uses.into_iter().zip(test.results()) {
        uses.into_iter().for_each(|found| found.user.set_operand(found.index, result));
    }
}

/// A constant if `value` is one, so that trip counts stay known.
pub fn plus<'c>(b: Builder<'c>, value: Value<'c>, amount: i64) -> Value<'c> {
    match value.constant_int() {
        _ if amount == 0 => value,
        Some(constant) => b.index(constant.wrapping_add(amount)),
        None => b.addi(value, b.index(amount)),
    }
}

fn rotate<'c>(old: For<'c>, stages: &mut HashMap<Op<'c>, usize>, last_ahead: usize) -> For<'c> {
    let ops: Vec<Op<'c>> = old.body().body_ops().collect();
    let ahead = |op: &Op<'c>| stages.get(op).is_none_or(|&stage| stage <= last_ahead);
    let head: Vec<Op<'c>> = ops.iter().copied().filter(ahead).collect();
    // Free ops are repeated where they are needed, which spares a register.
    let mut needed: IndexSet<Value<'c>> = old.yielded().into_iter().collect();
    let (mut rest, mut handed) = (Vec::new(), Vec::new());
    for &op in ops.iter().rev() {
        let used = op.results().into_iter().filter(|result| needed.contains(result));
        let used: Vec<Value<'c>> = used.collect();
        if !ahead(&op) || is_free(op) && !used.is_empty() {
            rest.push(op);
            needed.extend(op.operands());
        } else {
            handed.extend(used);
        }
    }
    rest.reverse();

    let mut copy = |b: Builder<'c>, ops: &[Op<'c>], mapping: &mut Mapping<'c>| {
        for &op in ops {
            let copy = b.copy(op, mapping);
            if let Some(&stage) = stages.get(&op) {
                stages.insert(copy, stage);
            }
        }
    };
    let iteration = |induction: Value<'c>, state: &[Value<'c>]| {
        let mut mapping = Mapping::default();
        mapping.insert(old.induction(), induction);
        mapping.insert_all(&[old.carried(), handed.clone()].concat(), state);
        mapping
    };
    let (b, step) = (Builder::before(old.op()), old.step().constant_int().unwrap_or(1));
    let mut first = iteration(old.lower(), &old.initial());
    copy(b, &head, &mut first);
    let initial = [old.initial(), first.get_all(&handed)].concat();
    let last = match old.trip_count() {
        Some(trips) => plus(b, old.lower(), (trips as i64 - 1) * step),
        None => {
            let span = plus(b, b.subi(old.upper(), old.lower()), -1);
            b.addi(old.lower(), b.subi(span, b.remui(span, old.step())))
        }
    };
    let new = b.for_loop(old.lower(), last, old.step(), &initial, |b, induction, state| {
        let mut now = iteration(induction, state);
        copy(b, &rest, &mut now);
        let carried = now.get_all(&old.yielded());
        let mut next = iteration(plus(b, induction, step), &carried);
        copy(b, &head, &mut next);
        [carried, next.get_all(&handed)].concat()
    });
    let mut closing = iteration(last, &new.results());
    copy(b, &rest, &mut closing);
    old.replace(&closing.get_all(&old.yielded()));
    new
}
