//! `for` and `while`. Every branch back to a loop's head carries the loop's annotation.

use super::site::{Site, add_arguments, branch, passed_values, yield_of};
use crate::induction::Induction;
use polyhex_dialect_ctl::{Exit, ExitKind};
use polyhex_ir::prelude::*;
use std::iter;

pub(super) struct Loops<'c> {
    no_signed_wrap: Attribute<'c>,
    no_unsigned_wrap: Attribute<'c>,
}

impl<'c> Loops<'c> {
    pub fn new(ctx: Ctx<'c>) -> Self {
        Self {
            no_signed_wrap: ctx.parse_attr("#arith.overflow<nsw>"),
            no_unsigned_wrap: ctx.parse_attr("#arith.overflow<nuw>"),
        }
    }

    /// ```text
    ///   ──▶ ^head(i, carried) ── i < upper ──▶ ^body ── yield, continue ──▶ ^latch: i + step ─┐
    ///         │     ▲                            │ break                                      │
    ///         │     └────────────────────────────┼────────────────────────────────────────────┘
    ///         └──────────────▶ ^after ◀──────────┘
    /// ```
    ///
    /// With one way to the latch, it is part of that block. If the step may overflow, the latch
    /// tests first, and may leave too.
    pub fn lower_for(&self, op: Op<'c>) {
        let (site, induction) = (Site::open(op), Induction::of(op));
        let initial = op.operands().split_off(3);
        let head = site.new_block(op.body().arguments().into_iter().take(1 + initial.len()));
        let arguments = head.arguments();
        let (current, carried) = (arguments[0], &arguments[1..]);
        site.entry().br(head, &[&[induction.lower], &initial[..]].concat());

        let body = site.take(op.body(), &arguments);
        let (breaks, repeats) = ways_out(op, body);
        let may_overflow = induction.may_overflow();
        let step = |b: Builder<'c>, values: &[Value<'c>]| {
            let flags =
                if induction.is_unsigned { self.no_unsigned_wrap } else { self.no_signed_wrap };
            let next = b
                .op("arith.addi")
                .operands(&[current, induction.step])
                .attr("overflowFlags", flags);
            let next = [&[next.value(current.ty())], values].concat();
            let back = match may_overflow {
                true => {
                    b.cond_br(induction.has_next(b, current), (head, &next), (site.after, values))
                }
                false => b.br(head, &next),
            };
            annotate(op, back);
        };
        match repeats[..] {
            [] => {}
            [only] => {
                step(Builder::before(only).at(op.location()), &passed_values(only));
                only.erase();
            }
            _ => {
                let latch = site.new_block(carried.iter().copied());
                step(Builder::at_end(latch, op.location()), &latch.arguments());
                for for_op in repeats {
                    branch(for_op, latch);
                }
            }
        }

        let b = Builder::at_end(head, op.location());
        let in_range = induction.in_range(b, current);
        if breaks.is_empty() && !may_overflow {
            b.cond_br(in_range, (body, &[]), (site.after, &[]));
            site.close_with(carried);
        } else {
            b.cond_br(in_range, (body, &[]), (site.after, carried));
            close_with_breaks(site, breaks);
        }
    }

    /// ```text
    ///   ──▶ ^test(carried) ── true ──▶ ^body ── yield, continue ──▶ ^test
    ///         │ false                    │ break
    ///         └────────▶ ^after ◀────────┘
    /// ```
    ///
    /// A body that only hands values on is left out, which gives a do-while loop of one block.
    pub fn lower_while(&self, op: Op<'c>) {
        let site = Site::open(op);
        let test = op.body();
        test.move_before(site.after);
        site.entry().br(test, &op.operands());
        let old_body = op.region(1).entry();
        let Some(condition) = yield_of(test) else {
            // The test always exits, so the body is dead. Its ops are still to be lowered.
            let body = site.take(old_body, &[]);
            add_arguments(body, op.results());
            iter::zip(old_body.arguments(), body.arguments())
                .for_each(|(old, new)| old.replace_uses(new));
            let (breaks, repeats) = ways_out(op, body);
            return close_with_breaks(site, [breaks, repeats].concat());
        };

        let forwarded = condition.operands().split_off(1);
        let body = site.take(old_body, &forwarded);
        let (breaks, repeats) = ways_out(op, body);
        let leave = (site.after, if breaks.is_empty() { &[][..] } else { &forwarded });
        let b = Builder::before(condition);
        if repeats.len() == 1 && body.first() == Some(repeats[0]) {
            annotate(
                op,
                b.cond_br(condition.operand(0), (test, &passed_values(repeats[0])), leave),
            );
            body.erase();
        } else {
            b.cond_br(condition.operand(0), (body, &[]), leave);
            repeats.into_iter().for_each(|for_op| annotate(op, branch(for_op, test)));
        }
        condition.erase();
        if breaks.is_empty() {
            site.close_with(&forwarded)
        } else {
            close_with_breaks(site, breaks)
        }
    }
}

/// The terminators that leave the loop, and those that start its next iteration.
fn ways_out<'c>(op: Op<'c>, body: Block<'c>) -> (Vec<Op<'c>>, Vec<Op<'c>>) {
    let (mut breaks, mut repeats) = (Vec::new(), Vec::from_iter(yield_of(body)));
    for exit in Exit::all_to(op) {
        match exit.kind {
            ExitKind::Break => breaks.push(exit.op),
            ExitKind::Continue => repeats.push(exit.op),
        }
    }
    (breaks, repeats)
}

fn close_with_breaks<'c>(site: Site<'c>, breaks: Vec<Op<'c>>) {
    for exit in breaks {
        branch(exit, site.after);
    }
    site.close();
}

/// LLVM reads a loop's annotation from its back edges.
fn annotate<'c>(looping: Op<'c>, back_edge: Op<'c>) {
    for (name, value) in looping.discardable_attrs() {
        if !name.starts_with("polyhex.") && value.to_string().starts_with("#llvm.") {
            back_edge.set_attr(name, value);
        }
    }
}
