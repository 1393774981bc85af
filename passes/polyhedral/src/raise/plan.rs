//! Works out the statements of a scop, without changing the IR.
//!
//! Loops and conditions that are affine become domains. The straight-line code between them becomes
//! pieces, with any other loop or condition kept whole inside.

use super::admit::{self, Obstacle, Reason};
use super::loops::{LoopNames, counts_iterations};
use super::split::{self, Step, Values};
use crate::codegen;
use crate::index::{Affine, Indices, Parameters, Widths, iterator, optional};
use crate::model::{is_measurable, known_effects, locate};
use crate::tree::{SourceOrder, Tree};
use indexmap::IndexSet;
use polyhex_analysis::CountedLoop;
use polyhex_ir::prelude::*;
use polyhex_isl::{self as isl, Dim, Map, PwAff, Set, Space, UnionSet, Val};
use std::{iter::zip, rc::Rc};

const BUDGET: u64 = 1_000_000;
/// Reading subscripts is linear work, which should not keep a long body from its overlap check.
const BUDGET_PER_OP: u64 = 1_000;
/// A condition that splits a domain into more parts stays in its statement.
const MAX_DOMAIN_PARTS: usize = 4;

/// A place in the nest.
#[derive(Clone)]
pub struct Site<'c> {
    pub domain: Set,
    /// The loops round it, with their names.
    pub loops: Vec<(CountedLoop<'c>, String)>,
    /// The position of each of these loops among its siblings.
    positions: Vec<i32>,
    inductions: Vec<(Value<'c>, PwAff)>,
}

/// What will be one statement.
pub struct Piece<'c> {
    pub site: Rc<Site<'c>>,
    pub position: i32,
    pub steps: Vec<Step<'c>>,
}

pub struct ScopPlan<'c> {
    pub ctx: isl::Ctx,
    /// The nests and the ops between them.
    pub ops: IndexSet<Op<'c>>,
    block: Block<'c>,
    pub parameters: Parameters<'c>,
    pub pieces: Vec<Piece<'c>>,
    pub values: Values<'c>,
    pub next_position: i32,
}

impl<'c> From<(Op<'c>, isl::Error)> for Obstacle<'c> {
    fn from((op, error): (Op<'c>, isl::Error)) -> Self {
        Self { op, reason: Reason::Isl(error) }
    }
}

/// Whether `value` is defined by one of `ops`, which are in `block`, or in one of them.
fn is_inside<'c>(ops: &IndexSet<Op<'c>>, block: Block<'c>, value: Value<'c>) -> bool {
    let owner = value.definer().or_else(|| value.block().parent());
    let outermost = owner
        .into_iter()
        .flat_map(Op::ancestors)
        .find(|op| op.parent().is_none() || op.block() == block);
    outermost.is_some_and(|op| ops.contains(&op))
}

impl<'c> ScopPlan<'c> {
    pub fn new(nest: Op<'c>) -> Self {
        Self {
            ctx: isl::Ctx::new(),
            ops: IndexSet::new(),
            block: nest.block(),
            parameters: Parameters::new(Vec::new(), true, Widths::at(nest)),
            pieces: Vec::new(),
            values: Values::default(),
            next_position: 0,
        }
    }

    pub fn first_op(&self) -> Op<'c> {
        self.ops[0]
    }

    pub fn is_inside(&self, value: Value<'c>) -> bool {
        is_inside(&self.ops, self.block, value)
    }

    pub fn top_site(&self) -> isl::Result<Rc<Site<'c>>> {
        let domain = Set::universe(&Space::set_alloc(&self.ctx, 0, 0)?)?;
        Ok(Rc::new(Site {
            domain,
            loops: Vec::new(),
            positions: Vec::new(),
            inductions: Vec::new(),
        }))
    }

    /// Adds `nest` and the ops before it, or else stays as it was.
    pub fn add(
        &mut self,
        between: &[Op<'c>],
        nest: Op<'c>,
        names: &mut LoopNames,
    ) -> Result<(), Obstacle<'c>> {
        let sizes = (self.ops.len(), self.parameters.list.len(), self.pieces.len());
        let assumption = self.parameters.assumption.clone();
        let budget = BUDGET + BUDGET_PER_OP * nest.descendants().len() as u64;
        let ops = [between, &[nest]].concat();
        self.ops.extend(&ops);
        let (ctx, mut walk) =
            (self.ctx.clone(), Walk { plan: self, names, nest, earlier_pieces: sizes.2 });
        let result = ctx.with_budget(budget, || {
            let (top, mut position) =
                (walk.plan.top_site().map_err(|error| (nest, error))?, walk.plan.next_position);
            walk.block(&ops, Vec::new(), &top, &mut position)?;
            walk.plan.next_position = position;
            Ok(try_generating(&walk.plan.pieces[sizes.2..]).map_err(|error| (nest, error))?)
        });
        if result.is_err() {
            self.ops.truncate(sizes.0);
            self.parameters.list.truncate(sizes.1);
            self.parameters.assumption = assumption;
            self.pieces.truncate(sizes.2);
        }
        result
    }

    fn with_indices<T>(
        &mut self,
        site: &Site<'c>,
        work: impl FnOnce(&mut Indices<'_, 'c>) -> Affine<T>,
    ) -> isl::Result<Option<T>> {
        let is_inside = |value| is_inside(&self.ops, self.block, value);
        let assumption = self.parameters.assumption.clone();
        let mut indices =
            Indices::new(&site.domain, &site.inductions, &mut self.parameters, &is_inside)?;
        let found = optional(work(&mut indices))?;
        if found.is_none() {
            self.parameters.assumption = assumption;
        }
        Ok(found)
    }
}

struct Walk<'a, 'c> {
    plan: &'a mut ScopPlan<'c>,
    names: &'a mut LoopNames,
    nest: Op<'c>,
    /// How many pieces the plan had before this nest.
    earlier_pieces: usize,
}

impl<'c> Walk<'_, 'c> {
    /// `results` pairs the values that the block yields with those that they become.
    fn block(
        &mut self,
        ops: &[Op<'c>],
        results: Vec<(Value<'c>, Value<'c>)>,
        site: &Rc<Site<'c>>,
        position: &mut i32,
    ) -> Result<(), Obstacle<'c>> {
        let mut steps = Vec::new();
        for &op in ops {
            let obstacle = |reason| Obstacle { op, reason };
            if let Some(inner) = self.enter_loop(op, site).map_err(|error| (op, error))? {
                self.raise_loop(inner, site, &mut steps, position)?;
            } else if op == self.nest {
                return Err(obstacle(Reason::Bounds));
            } else if let Some(domains) =
                self.enter_branch(op, site).map_err(|error| (op, error))?
            {
                self.flush(&mut steps, site, position)?;
                self.raise_branch(op, domains, site, position)?;
            } else if op.is_allocation() {
                self.plan
                    .values
                    .add_buffer(op.result(0), site.loops.len())
                    .then_some(())
                    .ok_or(obstacle(Reason::ChoosesMemory))?;
            } else if admit::holds_nest(op) {
                return Err(obstacle(Reason::HoldsNest));
            } else if !op.is("memref.dealloc") {
                steps.push(Step::Op(op));
            }
        }
        steps.push(Step::Assign(results));
        self.flush(&mut steps, site, position)
    }

    /// The site inside `op`, if that is an affine loop. It still lacks its name and position.
    fn enter_loop(&mut self, op: Op<'c>, site: &Site<'c>) -> isl::Result<Option<Site<'c>>> {
        let depth = site.loops.len();
        let Some(found) = CountedLoop::of(op) else { return Ok(None) };
        if self.plan.parameters.widths.wrap(found.step) != found.step {
            return Ok(None);
        }
        let mut inner = site.clone();
        inner.domain = site.domain.add_dims(Dim::Set, 1)?;
        for (_, form) in &mut inner.inductions {
            *form = form.add_dims(Dim::In, 1)?;
        }
        let count = iterator(&inner.domain, depth)?;
        let entered = self.plan.with_indices(&inner, |indices| {
            if op.has_attr("unsignedCmp") {
                indices.unsigned(op.operand(0)).and(indices.unsigned(op.operand(1)))?;
            }
            let mut domain = inner.domain.clone();
            let mut induction = count.clone();
            if counts_iterations(&found) {
                let start =
                    indices.extreme(&found.lower.expressions, &found.lower.operands, true)?;
                induction =
                    start.add(&count.scale_val(&Val::int_from_si(domain.ctx(), found.step)?)?)?;
                domain = domain.intersect(&count.nonneg_set()?)?;
            } else {
                for lower in &found.lower.expressions {
                    domain = domain
                        .intersect(
                            &induction
                                .ge_set(&indices.exact_expression(lower, &found.lower.operands)?)?,
                        )?
                        .coalesce()?;
                }
            }
            for upper in &found.upper.expressions {
                domain = domain
                    .intersect(
                        &induction
                            .lt_set(&indices.exact_expression(upper, &found.upper.operands)?)?,
                    )?
                    .coalesce()?;
            }
            Ok((domain, induction))
        })?;
        let Some((domain, induction)) = entered else { return Ok(None) };
        if domain.n_basic_set()? > 2 * MAX_DOMAIN_PARTS {
            return Ok(None);
        }
        inner.domain = domain;
        inner.inductions.push((found.induction(), induction));
        inner.loops.push((found, String::new()));
        Ok(Some(inner))
    }

    fn raise_loop(
        &mut self,
        mut inner: Site<'c>,
        site: &Rc<Site<'c>>,
        steps: &mut Vec<Step<'c>>,
        position: &mut i32,
    ) -> Result<(), Obstacle<'c>> {
        let depth = site.loops.len();
        let found = inner.loops[depth].0.clone();
        inner.loops[depth].1 = self.names.name(found.op, depth);
        self.plan.values.add_loop(&found, depth);
        steps.push(Step::Assign(zip(found.carried(), found.initial.clone()).collect()));
        self.flush(steps, site, position)?;
        inner.positions.push(*position);
        *position += 1;
        self.region(found.op.body(), found.carried(), &Rc::new(inner), &mut 0)
    }

    /// The domains of the two regions of `op`, if that is an affine condition worth splitting at.
    fn enter_branch(&mut self, op: Op<'c>, site: &Site<'c>) -> isl::Result<Option<[Set; 2]>> {
        // One that only picks values is better left in its statement.
        if !admit::is_branch(op)
            || (op.result_count() > 0 && !op.descendants().into_iter().any(admit::is_loop))
        {
            return Ok(None);
        }
        let holds = self.plan.with_indices(site, |indices| {
            match op.attr("condition").and_then(AttributeExt::as_integer_set) {
                Some(set) => indices.strictly(|strict| strict.integer_set(&set, &op.operands())),
                None => indices.strictly(|strict| strict.condition(op.operand(0))),
            }
        })?;
        let Some(holds) = holds else { return Ok(None) };
        let then = site.domain.intersect(&holds)?.coalesce()?;
        let otherwise = if op.region(1).first().is_some() {
            site.domain.subtract(&holds)?.coalesce()?
        } else {
            then.clone()
        };
        Ok((then.n_basic_set()?.max(otherwise.n_basic_set()?) <= MAX_DOMAIN_PARTS)
            .then_some([then, otherwise]))
    }

    fn raise_branch(
        &mut self,
        op: Op<'c>,
        domains: [Set; 2],
        site: &Site<'c>,
        position: &mut i32,
    ) -> Result<(), Obstacle<'c>> {
        self.plan.values.add_results(op, site.loops.len());
        for (block, domain) in zip(op.regions().filter_map(Region::first), domains) {
            self.region(block, op.results(), &Rc::new(Site { domain, ..site.clone() }), position)?;
        }
        Ok(())
    }

    fn region(
        &mut self,
        block: Block<'c>,
        targets: Vec<Value<'c>>,
        site: &Rc<Site<'c>>,
        position: &mut i32,
    ) -> Result<(), Obstacle<'c>> {
        let results = zip(targets, block.yielded()).collect();
        polyhex_ir::deeper(|| {
            self.block(&block.body_ops().collect::<Vec<_>>(), results, site, position)
        })
    }

    /// Turns the straight-line code so far into pieces.
    fn flush(
        &mut self,
        steps: &mut Vec<Step<'c>>,
        site: &Rc<Site<'c>>,
        position: &mut i32,
    ) -> Result<(), Obstacle<'c>> {
        let (nest, steps) = (self.nest, std::mem::take(steps));
        if let Some(op) = self.find_parameters(&steps, site).map_err(|error| (nest, error))? {
            return Err(Obstacle { op, reason: Reason::OddLayout });
        }
        let ScopPlan { ops, block, values, .. } = &mut *self.plan;
        let groups =
            split::split(steps, site.loops.len(), values, &|value| is_inside(ops, *block, value));
        if groups.is_empty() || site.domain.is_empty().map_err(|error| (nest, error))? {
            return Ok(());
        }
        for steps in groups {
            self.plan.pieces.push(Piece { site: site.clone(), position: *position, steps });
            *position += 1;
        }
        match self.plan.pieces.len() - self.earlier_pieces > admit::MAX_STATEMENTS {
            true => Err(Obstacle { op: nest, reason: Reason::TooManyStatements }),
            false => Ok(()),
        }
    }

    /// Makes parameters of what the subscripts use. Returns an op whose memory cannot be checked.
    fn find_parameters(
        &mut self,
        steps: &[Step<'c>],
        site: &Site<'c>,
    ) -> isl::Result<Option<Op<'c>>> {
        let widths = self.plan.parameters.widths;
        let ops =
            steps.iter().filter_map(|step| if let Step::Op(op) = step { Some(*op) } else { None });
        let (assumption, mut sizes_storage) = (self.plan.parameters.assumption.clone(), false);
        let unchecked = self.plan.with_indices(site, |indices| {
            for op in ops.flat_map(Op::subtree) {
                for memref in
                    known_effects(op).unwrap_or_default().into_iter().filter_map(|effect| effect.on)
                {
                    let (place, assumes) =
                        indices.watching(|indices| locate(op, memref, false, indices));
                    let array = place?.0;
                    sizes_storage |= assumes && indices.is_inside(array);
                    if !is_measurable(array, widths) {
                        return Ok(Some(op));
                    }
                }
            }
            Ok(None)
        })?;
        // The source order computes subscripts as they are written, but for those of temporaries.
        if !sizes_storage {
            self.plan.parameters.assumption = assumption;
        }
        Ok(unchecked.flatten())
    }
}

impl Piece<'_> {
    /// The domain and the source order of this piece as the statement `name`.
    pub fn domain_and_order(&self, name: &str) -> isl::Result<(Set, Map)> {
        let mut domain = self.site.domain.remove_redundancies()?.set_tuple_name(name)?;
        for (depth, (_, name)) in self.site.loops.iter().enumerate() {
            domain = domain.set_dim_name(Dim::Set, depth, name)?;
        }
        let mut order = Map::from_domain(&Set::universe(&domain.get_space()?)?)?;
        order = order.add_dims(Dim::Out, 2 * self.site.loops.len() + 1)?;
        for (depth, &position) in self.site.positions.iter().chain([&self.position]).enumerate() {
            order = order.fix_si(Dim::Out, 2 * depth, position)?;
            if depth > 0 {
                order = order.equate(Dim::In, depth - 1, Dim::Out, 2 * depth - 1)?;
            }
        }
        Ok((domain, order))
    }
}

/// The source order is every later pass's last resort, so it must be within isl's power.
fn try_generating(pieces: &[Piece]) -> isl::Result<()> {
    let is_plain =
        |domain: &Set| domain.n_basic_set() == Ok(1) && domain.involves_locals() == Ok(false);
    if pieces.iter().all(|piece| is_plain(&piece.site.domain)) {
        return Ok(());
    }
    let (mut instances, mut orders) =
        (UnionSet::empty_ctx(pieces[0].site.domain.ctx())?, Vec::new());
    for (number, piece) in pieces.iter().enumerate() {
        let (domain, order) = piece.domain_and_order(&format!("S{number}"))?;
        orders.push(SourceOrder::new(domain.get_space()?, &order)?);
        instances = instances.add_set(&domain)?;
    }
    let schedule = codegen::compact(Tree::from_source_order(&orders)?).to_isl(&instances)?;
    isl::AstBuild::alloc(instances.ctx())?.node_from_schedule(&schedule).map(drop)
}
