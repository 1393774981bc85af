//! Replaces the planned loops with their scop.
//!
//! Statements are built last first, so that each knows which of its values later ones want. Such a
//! value goes through a temporary with one element for each iteration of the loops round it, and so
//! orders nothing but its own uses.

use super::admit::is_loop;
use super::loops::{counts_iterations, walks_down};
use super::plan::{Piece, ScopPlan};
use super::split::{MAX_REPEATED_OPS, Step, is_cheap};
use crate::expression::test_assumption;
use crate::index::Parameters;
use crate::model::{Origin, Scop, Spelling, known_effects, retarget};
use polyhex_analysis::attributes::{AS_WRITTEN, IN_RANGE};
use polyhex_analysis::lifetime::stack_builder;
use polyhex_analysis::memory;
use polyhex_analysis::{ElementAccess, affine::Bound};
use polyhex_dialect_poly::Notation;
use polyhex_ir::{EffectKind, deeper, prelude::*};
use polyhex_isl as isl;
use std::collections::{HashMap, HashSet};

pub fn build(plan: ScopPlan) -> isl::Result<()> {
    let (first, ctx) = (plan.first_op(), plan.first_op().ctx());
    let names: Vec<_> =
        plan.parameters.list.iter().map(|parameter| parameter.name.clone()).collect();
    let values: Vec<_> = plan.parameters.list.iter().map(|parameter| parameter.value).collect();
    let name_attrs: Vec<_> = names.iter().map(|name| ctx.string_attr(name)).collect();
    let check = range_check(&plan);
    let place = match check {
        Some(check) => Builder::at_start(check.then_block(), first.location()),
        None => Builder::before(first),
    };
    let scop = place
        .op("poly.scop")
        .operands(&values)
        .attr("names", ctx.array_attr(&name_attrs))
        .regions(2)
        .build();
    scop.region(0).add_block(&[]);

    let mut builder = ScopBuilder {
        plan: &plan,
        scop,
        check,
        temporaries: HashMap::new(),
        downward: HashMap::new(),
        written: written_memrefs(&plan),
    };
    let results = Piece { site: plan.top_site()?, position: plan.next_position, steps: Vec::new() };
    let mut statements =
        Vec::from_iter(builder.results_statement(&results).map(|op| (op, &results)));
    for piece in plan.pieces.iter().rev() {
        statements.extend(builder.statement(piece).map(|op| (op, piece)));
    }

    let notation = Notation::new(&plan.ctx, names);
    for (number, &(op, piece)) in statements.iter().rev().enumerate() {
        let (domain, order) = piece.domain_and_order(&format!("S{number}"))?;
        op.set_attr("domain", ctx.string_attr(&notation.write(&domain)));
        op.set_attr("order", ctx.string_attr(&notation.write(&order)));
        op.move_to_end(scop.body());
    }
    match check.and_then(If::else_block) {
        Some(fallback) => keep_as_written(&plan, fallback),
        None => plan.ops.iter().rev().for_each(|op| op.erase()),
    }
    if statements.is_empty() {
        scop.erase();
        return Ok(());
    }
    let mut scop = Scop::read_in(scop, &plan.ctx)?;
    scop.write_tree(scop.source_tree()?, Origin::Raised, Spelling::Short);
    Ok(())
}

/// An empty `scf.if` on what the plan assumes of its parameters, unless that is always true.
fn range_check<'c>(plan: &ScopPlan<'c>) -> Option<If<'c>> {
    let Parameters { list, widths, assumption, .. } = &plan.parameters;
    let b = Builder::before(plan.first_op());
    let holds = assumption.is_needed().then(|| test_assumption(b, assumption, list, *widths))??;
    let check = b.if_else(holds, &[], |_, _| Vec::new());
    check.set_flag(IN_RANGE);
    Some(check)
}

fn keep_as_written<'c>(plan: &ScopPlan<'c>, fallback: Block<'c>) {
    for &op in plan.ops.iter().rev() {
        Builder::at_start(fallback, op.location()).adopt(op);
        let loops = op.subtree().into_iter().filter(|&op| is_loop(op));
        loops.for_each(|op| op.set_flag(AS_WRITTEN));
    }
}

fn written_memrefs<'c>(plan: &ScopPlan<'c>) -> Vec<Value<'c>> {
    let ops = plan.ops.iter().flat_map(|op| op.subtree());
    let effects = ops.flat_map(|op| known_effects(op).unwrap_or_default());
    let roots = effects
        .filter(|effect| effect.kind != EffectKind::Read)
        .filter_map(|effect| effect.on.map(memory::root));
    roots.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

struct ScopBuilder<'a, 'c> {
    plan: &'a ScopPlan<'c>,
    scop: Op<'c>,
    check: Option<If<'c>>,
    /// For each value or buffer that lives in a temporary.
    temporaries: HashMap<Value<'c>, Value<'c>>,
    /// For each loop that has been asked, whether it walks down through memory.
    downward: HashMap<Op<'c>, bool>,
    written: Vec<Value<'c>>,
}

/// A statement in the making.
struct Body<'a, 'c> {
    op: Op<'c>,
    piece: &'a Piece<'c>,
    b: Builder<'c>,
    copies: Mapping<'c>,
}

impl<'c> ScopBuilder<'_, 'c> {
    fn start<'a>(&self, piece: &'a Piece<'c>, location: Location<'c>) -> Body<'a, 'c> {
        let op =
            Builder::at_end(self.scop.body(), location).op("poly.statement").regions(1).build();
        let block = op.region(0).add_block(&[]);
        for (found, _) in &piece.site.loops {
            block.add_argument(op.ctx().index_type(), found.op.location());
        }
        Body { op, piece, b: Builder::at_end(block, location), copies: Mapping::default() }
    }

    /// Hands the values that are used after the scop over in stack slots.
    fn results_statement(&mut self, piece: &Piece<'c>) -> Option<Op<'c>> {
        let plan = self.plan;
        let is_later = |user: Op<'c>| !user.ancestors().any(|op| plan.ops.contains(&op));
        let results = plan.ops.iter().flat_map(|op| op.results());
        let results: Vec<_> =
            results.filter(|result| result.users().into_iter().any(is_later)).collect();
        let mut body = self.start(piece, results.first()?.location());
        for result in results {
            let slot = stack_builder(self.scop).alloca(result.ty().memref_of(&[]), &[], None);
            let value = self.value(result, &mut body);
            body.b.store(value, slot, &[]);
            let whole = self.check.map_or(self.scop, If::op);
            let loaded = Builder::after(whole).load(result.ty(), slot, &[]);
            result.replace_uses_if(loaded, |found| is_later(found.user));
            if let Some(end) = self.check.and_then(If::else_block).and_then(Block::terminator) {
                Builder::before(end).store(result, slot, &[]);
            }
        }
        Some(body.op)
    }

    fn statement(&mut self, piece: &Piece<'c>) -> Option<Op<'c>> {
        let steps = self.live_steps(piece);
        let location = match steps.last()? {
            Step::Op(op) => op.location(),
            Step::Assign(pairs) => pairs[0]
                .1
                .definer()
                .filter(|_| self.plan.is_inside(pairs[0].1))
                .map_or(pairs[0].0.location(), Op::location),
        };
        let mut body = self.start(piece, location);
        for step in steps {
            match step {
                Step::Op(op) => {
                    self.copy(*op, &mut body);
                    for result in op
                        .results()
                        .into_iter()
                        .filter(|result| self.temporaries.contains_key(result))
                        .collect::<Vec<_>>()
                    {
                        self.store(result, body.copies.get(result), &body);
                    }
                }
                Step::Assign(pairs) => {
                    let values: Vec<_> =
                        pairs.iter().map(|&(_, value)| self.value(value, &mut body)).collect();
                    for ((target, _), value) in pairs.iter().zip(values) {
                        self.store(self.plan.values.variables[target], value, &body);
                    }
                }
            }
        }
        Some(body.op)
    }

    /// The steps that have an effect, or a result that something wants.
    fn live_steps<'a>(&self, piece: &'a Piece<'c>) -> Vec<&'a Step<'c>> {
        let (mut wanted, mut live) = (HashSet::new(), Vec::new());
        for step in piece.steps.iter().rev() {
            if let Step::Op(op) = step
                && op.effects().is_some_and(|effects| {
                    effects.iter().all(|effect| effect.kind == EffectKind::Read)
                })
                && !op
                    .results()
                    .iter()
                    .any(|result| wanted.contains(result) || self.temporaries.contains_key(result))
            {
                continue;
            }
            wanted.extend(step.operands());
            live.push(step);
        }
        live.reverse();
        live
    }

    fn copy(&mut self, op: Op<'c>, body: &mut Body<'_, 'c>) {
        let is_buffer = |value: &Value<'c>| {
            value.definer().is_some_and(Op::is_allocation) && self.plan.is_inside(*value)
        };
        let (buffers, others): (Vec<_>, Vec<_>) =
            Step::Op(op).operands().into_iter().partition(is_buffer);
        for operand in others {
            self.value(operand, body);
        }
        let copy = body.b.copy(op, &mut body.copies);
        for (old, new) in std::iter::zip(op.subtree(), copy.subtree()) {
            if let Some(buffer) = ElementAccess::of(old)
                .map(|access| access.memref)
                .filter(|memref| buffers.contains(memref))
            {
                let (temporary, outer) = self.place(buffer, body);
                body.copies.insert_all(&old.results(), &retarget(new, temporary, &outer));
            } else if old.is("memref.dealloc") && buffers.contains(&old.operand(0)) {
                new.erase();
            }
        }
    }

    /// What stands for `value` in the statement.
    fn value(&mut self, value: Value<'c>, body: &mut Body<'_, 'c>) -> Value<'c> {
        if body.copies.contains(value) || !self.plan.is_inside(value) {
            return body.copies.get(value);
        }
        let mut budget = MAX_REPEATED_OPS / 4;
        if let Some(depth) =
            body.piece.site.loops.iter().position(|(found, _)| found.induction() == value)
        {
            let induction = self.induction(depth, body);
            body.copies.insert(value, induction);
        } else if let Some(op) = value
            .definer()
            .filter(|_| value.ty().is_memref() || self.can_repeat(value, &mut budget))
        {
            deeper(|| self.copy(op, body));
        } else {
            let (temporary, outer) =
                self.place(self.plan.values.variables.get(&value).copied().unwrap_or(value), body);
            body.copies.insert(value, body.b.load(value.ty(), temporary, &outer));
        }
        body.copies.get(value)
    }

    /// Whether computing `value` again, later, gives the same.
    fn can_repeat(&self, value: Value<'c>, budget: &mut usize) -> bool {
        if self.plan.values.is_free(value) || !self.plan.is_inside(value) {
            return true;
        }
        let Some(op) = value.definer().filter(|_| *budget > 0) else { return false };
        *budget -= 1;
        let is_constant = |access: ElementAccess<'c>| {
            !self.written.iter().any(|&other| memory::may_alias(access.memref, other))
        };
        ElementAccess::of(op).map_or_else(|| is_cheap(op), is_constant)
            && op.operands().into_iter().all(|operand| self.can_repeat(operand, budget))
    }

    fn induction(&mut self, depth: usize, body: &mut Body<'_, 'c>) -> Value<'c> {
        let (found, b) = (&body.piece.site.loops[depth].0, body.b);
        let of = found.induction().ty();
        let iterator = b.resize(body.op.body().argument(depth), of, true);
        if !counts_iterations(found) {
            return iterator;
        }
        let operands =
            found.lower.operands.iter().map(|&operand| self.value(operand, body)).collect();
        let start = Bound { operands, ..found.lower.clone() }.greatest(b);
        b.addi(start, b.muli(iterator, b.int(of, found.step)))
    }

    fn store(&mut self, variable: Value<'c>, value: Value<'c>, body: &Body<'_, 'c>) {
        let (temporary, outer) = self.place(variable, body);
        body.b.store(value, temporary, &outer);
    }

    /// The temporary of a value or buffer, and the subscripts that pick this iteration's part of it.
    fn place(&mut self, variable: Value<'c>, body: &Body<'_, 'c>) -> (Value<'c>, Vec<Value<'c>>) {
        let (of, depth) = (variable.ty(), self.plan.values.depths[&variable]);
        let temporary = self.temporaries.entry(variable).or_insert_with(|| {
            let (element, own) =
                if of.is_memref() { (of.element(), of.shape()) } else { (of, Vec::new()) };
            let b = Builder::at_start(self.scop.body(), variable.location());
            b.op("poly.temporary").value(element.memref_of(&[vec![None; depth], own].concat()))
        });
        // It runs the way of the arrays beside it, so that no vector need be reversed.
        let loops = body.piece.site.loops[..depth].iter().zip(body.op.body().arguments());
        let subscripts = loops.map(|((found, _), iterator)| {
            match self.downward.entry(found.op).or_insert_with(|| walks_down(found)) {
                true => body.b.subi(body.b.index(0), iterator),
                false => iterator,
            }
        });
        (*temporary, subscripts.collect())
    }
}
