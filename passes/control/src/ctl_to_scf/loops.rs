//! `ctl.for` and `ctl.while`.

use super::{Encoding, Lowering, Outcome};
use crate::induction::Induction;
use polyhex_dialect_ctl::{Exit, ExitKind};
use polyhex_ir::prelude::*;
use std::iter;

impl<'c> Lowering<'_, 'c> {
    /// `encoding` is the loop's own: leaving it, then the exits that cross it.
    pub(super) fn lower_loop(
        &mut self,
        b: Builder<'c>,
        op: Op<'c>,
        encoding: &Encoding<'c>,
    ) -> Vec<Value<'c>> {
        let breaks = Exit::all_to(op).iter().any(|exit| exit.kind == ExitKind::Break);
        if breaks || self.escapes.contains_key(&op) {
            self.lower_loop_with_exits(b, op, encoding)
        } else {
            self.lower_to_twin(b, op)
        }
    }

    fn lower_to_twin(&mut self, b: Builder<'c>, op: Op<'c>) -> Vec<Value<'c>> {
        let twin = b.op(if op.is("ctl.for") { "scf.for" } else { "scf.while" });
        let twin = twin.operands(&op.operands()).results(&op.result_types()).attrs(&op.attrs());
        let twin = twin.regions(op.region_count()).build();
        for (index, (old, new)) in iter::zip(op.regions(), twin.regions()).enumerate() {
            let mut arguments = old.entry().arguments();
            let (outcome, terminator) = if index + 1 == op.region_count() {
                arguments.pop();
                (Outcome::Repeat(op), "scf.yield")
            } else {
                (Outcome::Decide(op), "scf.condition")
            };
            let b = start_block(new, &arguments, op.location());
            let values =
                self.lower_block(b, old.entry(), &b.block().arguments(), &Encoding::new([outcome]));
            b.op(terminator).operands(&values).build();
        }
        twin.results()
    }

    /// ```text
    ///   scf.while (carried, i) {
    ///     state = scf.if test { body } else { leave }
    ///     scf.condition(state reports a repeat) state, i
    ///   } do { scf.yield the carried values in state, i + step }
    /// ```
    ///
    /// The carried values come first on both sides, as bufferization needs.
    fn lower_loop_with_exits(
        &mut self,
        b: Builder<'c>,
        op: Op<'c>,
        encoding: &Encoding<'c>,
    ) -> Vec<Value<'c>> {
        let repeat = Outcome::Repeat(op);
        let iteration =
            Encoding::new(iter::once(repeat).chain(encoding.outcomes().iter().copied()));
        let induction = op.is("ctl.for").then(|| Induction::of(op));
        let mut initial = op.operands().split_off(if induction.is_some() { 3 } else { 0 });
        initial.extend(induction.map(|induction| induction.lower));

        // With one way out, the flag has done its work once it is the condition.
        let mut types = iteration.types(b.ctx());
        types.truncate(types.len() - usize::from(encoding.outcomes().len() == 1));
        let state_size = types.len();
        types.extend(induction.map(|induction| induction.lower.ty()));
        let lowered = b
            .op("scf.while")
            .operands(&initial)
            .results(&types)
            .attrs(&op.discardable_attrs())
            .regions(2)
            .build();

        let before = start_block(lowered.region(0), &initial, op.location());
        let mut carried = before.block().arguments();
        let current = induction.and_then(|_| carried.pop());
        let state = match induction.zip(current) {
            Some((induction, current)) => {
                let arguments = [&[current], &carried[..]].concat();
                self.decide(
                    before,
                    op,
                    induction.in_range(before, current),
                    &arguments,
                    &carried,
                    &iteration,
                )
            }
            None => self.lower_block(before, op.body(), &carried, &iteration),
        };
        let again = iteration.reports(before, &mut self.codes, &state, repeat);
        before
            .op("scf.condition")
            .operands(&[again])
            .operands(&state[..state_size])
            .operands(current.as_slice())
            .build();

        let after = start_block(lowered.region(1), &lowered.results(), op.location());
        let forwarded = after.block().arguments();
        let mut next = iteration.decode(&forwarded, repeat);
        next.extend(induction.map(|induction| advance(after, induction, forwarded[state_size])));
        after.scf_yield(&next);

        encoding.pass_on(b, &mut self.codes, &iteration, &lowered.results())
    }

    /// Runs the loop's body on `arguments` if `condition` holds, and else leaves with `results`.
    pub(super) fn decide(
        &mut self,
        b: Builder<'c>,
        op: Op<'c>,
        condition: Value<'c>,
        arguments: &[Value<'c>],
        results: &[Value<'c>],
        iteration: &Encoding<'c>,
    ) -> Vec<Value<'c>> {
        let body = op.region(op.region_count() - 1).entry();
        let decision = b.if_else(condition, &iteration.types(b.ctx()), |b, taken| match taken {
            true => self.lower_block(b, body, arguments, iteration),
            false => iteration.encode(b, &mut self.codes, Outcome::Leave(op), results),
        });
        decision.results()
    }
}

fn advance<'c>(b: Builder<'c>, induction: Induction<'c>, value: Value<'c>) -> Value<'c> {
    let next = b.addi(value, induction.step);
    if induction.may_overflow() {
        b.select(induction.has_next(b, value), next, induction.upper)
    } else {
        next
    }
}

/// Gives `region` a block with arguments like `models`, and builds there.
fn start_block<'c>(
    region: Region<'c>,
    models: &[Value<'c>],
    location: Location<'c>,
) -> Builder<'c> {
    let block = region.add_block(&[]);
    for model in models {
        block.add_argument(model.ty(), model.location());
    }
    Builder::at_end(block, location)
}
