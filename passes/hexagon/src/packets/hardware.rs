//! Gives a loop the one form of which LLVM always makes a hardware loop.
//!
//! With a large step, LLVM turns the exit test into a shift. With many carried values, it may leave
//! the test at the top. Either way it then neither counts the loop in hardware nor pipelines it.

use polyhex_ir::prelude::*;

use super::pipeline::plus;

/// Replaces `for_op` by a loop that counts from zero, tests at the bottom, and that LLVM may not
/// unroll. With `may_pipeline`, LLVM may overlap its iterations.
pub fn make_countable<'c>(for_op: For<'c>, may_pipeline: bool) {
    let b = Builder::before(for_op.op());
    let results = match for_op.trip_count() {
        Some(0) => for_op.initial(),
        Some(1) => b.inline(for_op.body(), &[vec![for_op.lower()], for_op.initial()].concat()),
        Some(trips) => build(b, for_op, b.index(trips as i64), may_pipeline),
        None => {
            let entered = b.cmpi(Predicate::Slt, for_op.lower(), for_op.upper());
            let test = b.if_else(entered, &for_op.result_types(), |b, entered| {
                if !entered {
                    return for_op.initial();
                }
                let span = plus(b, b.subi(for_op.upper(), for_op.lower()), -1);
                build(b, for_op, plus(b, b.divui(span, for_op.step()), 1), may_pipeline)
            });
            test.results()
        }
    };
    for_op.replace(&results);
}

fn build<'c>(
    b: Builder<'c>,
    for_op: For<'c>,
    trips: Value<'c>,
    may_pipeline: bool,
) -> Vec<Value<'c>> {
    let initial = [vec![b.index(0)], for_op.initial()].concat();
    let types: Vec<Type<'c>> = initial.iter().map(|value| value.ty()).collect();
    let new = b.op("scf.while").operands(&initial).results(&types).regions(2).build();
    leave_rolled(new, may_pipeline);

    let body = new.region(0).add_block(&types);
    let (inside, mut state) = (Builder::at_end(body, for_op.location()), body.arguments());
    let next = plus(inside, state[0], 1);
    state[0] = inside.addi(inside.muli(state[0], for_op.step()), for_op.lower());
    let carried = inside.inline(for_op.body(), &state);
    let again = inside.cmpi(Predicate::Ne, next, trips);
    inside.op("scf.condition").operands(&[again, next]).operands(&carried).build();

    let back = new.region(1).add_block(&types);
    Builder::at_end(back, for_op.location()).scf_yield(&back.arguments());
    new.results()[1..].to_vec()
}

/// Tells LLVM not to unroll a loop.
pub fn leave_rolled(looping: Op, may_pipeline: bool) {
    let pipeline = if may_pipeline { "" } else { ", pipeline = <disable = true>" };
    let annotation = format!("#llvm.loop_annotation<unroll = <disable = true>{pipeline}>");
    looping.set_attr("loop_annotation", looping.ctx().parse_attr(&annotation));
}
