//! Turns the elements of local buffers into SSA values (mem2reg on structured control flow).
//!
//! A loop or branch carries an element only if it writes it and a later load may see that.

use indexmap::IndexSet;
use polyhex_analysis::ElementAccess;
use polyhex_ir::{AffineExpr, deeper, prelude::*};
use std::collections::{BTreeSet, HashMap};
use std::iter::zip;

/// Elements of buffers, by number.
type Cells = BTreeSet<usize>;

enum Role {
    Allocates(Cells),
    Loads(usize),
    Stores(usize),
    Frees,
}

#[derive(Default)]
pub struct Promotion<'c> {
    buffers: Vec<Op<'c>>,
    /// The blocks that hold them.
    blocks: Vec<Block<'c>>,
    roles: HashMap<Op<'c>, Role>,
    /// For an op with regions, the cells from outside that it may read before it writes them.
    exposed: HashMap<Op<'c>, Cells>,
    /// For a branch, the cells that it writes on both sides.
    overwritten: HashMap<Op<'c>, Cells>,
    /// For an op with regions, the cells from outside that it writes. `drop_dead` drops the dead ones.
    carried: HashMap<Op<'c>, Cells>,
    /// The cells of which only the last value leaves a `for`.
    only_last_values: Cells,
    /// The cells that are written under a condition on data, and so depend on what they held.
    conditional: Cells,
    /// What each cell holds at the op that is being rewritten.
    contents: Vec<Option<Value<'c>>>,
    /// What they held before, to be restored at the end of a block.
    history: Vec<(usize, Option<Value<'c>>)>,
}

impl<'c> Promotion<'c> {
    /// `buffers` are allocated in `blocks` or below. Each is only freed, or accessed at an [`element`],
    /// and only `for`, `while` and `if` ops lie between it and its stores.
    pub fn plan(buffers: Vec<Op<'c>>, blocks: Vec<Block<'c>>) -> Self {
        let mut this = Self::default();
        buffers.iter().for_each(|&buffer| this.add(buffer));
        for &block in &blocks {
            this.find_exposed(block);
            this.drop_dead(block, Cells::new());
        }
        Self { buffers, blocks, ..this }
    }

    /// Whether a `for` would carry an element of `buffer` only to keep its last value.
    pub fn carries_last_value(&self, buffer: Op<'c>) -> bool {
        matches!(&self.roles[&buffer], Role::Allocates(cells) if !cells.is_disjoint(&self.only_last_values) && cells.is_disjoint(&self.conditional))
    }

    pub fn apply(mut self) {
        self.blocks.clone().into_iter().for_each(|block| self.rewrite(block));
        self.buffers.into_iter().for_each(Op::erase);
    }

    fn add(&mut self, buffer: Op<'c>) {
        let (first, mut elements) = (self.contents.len(), IndexSet::new());
        for user in buffer.result(0).users() {
            let Some(access) = ElementAccess::of(user) else {
                self.roles.insert(user, Role::Frees);
                continue;
            };
            let cell = first + elements.insert_full(element(&access)).0;
            self.roles
                .insert(user, access.stored.map_or(Role::Loads(cell), |_| Role::Stores(cell)));
            let writers = access.stored.and_then(|_| ops_between(buffer.block(), user));
            for op in writers.unwrap_or_default() {
                self.carried.entry(op).or_default().insert(cell);
            }
        }
        self.contents.resize(first + elements.len(), None);
        self.roles.insert(buffer, Role::Allocates((first..self.contents.len()).collect()));
    }

    /// Turns the cells that are live after `op` into those that are live before it.
    fn step_back(&self, op: Op<'c>, live: &mut Cells) {
        match self.roles.get(&op) {
            Some(Role::Allocates(cells)) => cells.iter().for_each(|cell| _ = live.remove(cell)),
            Some(Role::Loads(cell)) => _ = live.insert(*cell),
            Some(Role::Stores(cell)) => _ = live.remove(cell),
            _ => {
                self.overwritten.get(&op).into_iter().flatten().for_each(|it| _ = live.remove(it));
                live.extend(self.exposed.get(&op).into_iter().flatten())
            }
        }
    }

    fn find_exposed(&mut self, block: Block<'c>) -> Cells {
        let mut live = Cells::new();
        for op in block.ops().rev() {
            for inner in blocks_of(op) {
                let exposed = deeper(|| self.find_exposed(inner));
                self.exposed.entry(op).or_default().extend(exposed);
            }
            if op.name().ends_with(".if")
                && let [then, otherwise] = Vec::from_iter(blocks_of(op))[..]
            {
                let both = &self.always_written(then) & &self.always_written(otherwise);
                self.overwritten.insert(op, both);
            }
            self.step_back(op, &mut live);
        }
        live
    }

    fn always_written(&self, block: Block<'c>) -> Cells {
        let written = |op| match self.roles.get(&op) {
            Some(&Role::Stores(cell)) => Cells::from([cell]),
            _ => self.overwritten.get(&op).cloned().unwrap_or_default(),
        };
        block.ops().flat_map(written).collect()
    }

    fn drop_dead(&mut self, block: Block<'c>, mut live: Cells) {
        for op in block.ops().rev() {
            if let Some(carried) = self.carried.get_mut(&op) {
                let is_read_again = |cell| op.is_loop() && self.exposed[&op].contains(&cell);
                carried.retain(|&cell| live.contains(&cell) || is_read_again(cell));
                if op.name().ends_with(".for") {
                    self.only_last_values.extend(carried.difference(&self.exposed[&op]));
                } else if op.is("scf.if") && op.parent().is_some_and(Op::is_loop) {
                    self.conditional.extend(carried.iter());
                }
            }
            for inner in blocks_of(op) {
                let live_at_end = self.carried.get(&op).cloned().unwrap_or_default();
                deeper(|| self.drop_dead(inner, live_at_end));
            }
            self.step_back(op, &mut live);
        }
    }

    fn rewrite(&mut self, block: Block<'c>) {
        for op in block.ops() {
            match self.roles.get(&op) {
                Some(Role::Allocates(cells)) => {
                    let (b, of) = (Builder::before(op), op.result(0).ty().element());
                    let is_number = of.element().is_float() || of.element().is_int_or_index();
                    let any = if is_number { b.zero(of) } else { b.poison(of) };
                    self.hold(&cells.clone(), std::iter::repeat(any));
                }
                Some(Role::Loads(cell)) => op.replace(self.contents[*cell].as_slice()),
                Some(Role::Stores(cell)) => {
                    self.hold(&Cells::from([*cell]), [op.operand(0)]);
                    op.erase();
                }
                Some(Role::Frees) => op.erase(),
                None if op.region_count() > 0 => deeper(|| self.rewrite_regions(op)),
                None => {}
            }
        }
    }

    fn rewrite_regions(&mut self, op: Op<'c>) {
        let cells = self.carried.remove(&op).unwrap_or_default();
        let is_branch = op.name().ends_with(".if");
        if is_branch && !cells.is_empty() && op.region(1).first().is_none() {
            let end = format!("{}.yield", op.dialect());
            Builder::at_end(op.region(1).add_block(&[]), op.location()).op(&end).build();
        }
        let (first, saved) = (self.held(&cells), self.history.len());
        for block in blocks_of(op) {
            if !is_branch {
                self.hold(
                    &cells,
                    first.iter().map(|it| block.add_argument(it.ty(), op.location())),
                );
            }
            self.rewrite(block);
            if let Some(end) = block.terminator().filter(|_| !cells.is_empty()) {
                end.set_operands(&[end.operands(), self.held(&cells)].concat());
            }
            self.history.drain(saved..).rev().for_each(|(cell, old)| self.contents[cell] = old);
        }
        if !cells.is_empty() {
            self.hold(&cells, add_results(op, &first, !is_branch));
        }
    }

    fn held(&self, cells: &Cells) -> Vec<Value<'c>> {
        cells.iter().filter_map(|&cell| self.contents[cell]).collect()
    }

    fn hold(&mut self, cells: &Cells, values: impl IntoIterator<Item = Value<'c>>) {
        for (&cell, value) in zip(cells, values) {
            self.history.push((cell, self.contents[cell].replace(value)));
        }
    }
}

/// The subscripts of an access, if they are constants or its buffer has only one element.
pub fn element(access: &ElementAccess) -> Option<Vec<i64>> {
    let (shape, subscripts) = (access.memref.ty().static_shape()?, &access.subscripts);
    let is_scalar = shape.iter().all(|&size| size == 1);
    let constant = |(expression, size): (&AffineExpr, i64)| {
        let number = match *expression {
            _ if is_scalar => 0,
            AffineExpr::Constant(number) => number,
            AffineExpr::Operand(position) => subscripts.operands[position].constant_int()?,
            AffineExpr::Binary(..) => return None,
        };
        (0..size).contains(&number).then_some(number)
    };
    zip(&subscripts.expressions, shape).map(constant).collect()
}

/// A function inside another op is visited on its own.
fn blocks_of(op: Op<'_>) -> impl Iterator<Item = Block<'_>> {
    op.regions().filter(move |_| !op.is_isolated_from_above()).flat_map(Region::blocks)
}

/// The ops between `block` and `op`, if `op` is somewhere in it.
pub fn ops_between<'c>(block: Block<'c>, op: Op<'c>) -> Option<Vec<Op<'c>>> {
    let depth =
        op.ancestors().position(|outer| outer.parent().is_some() && outer.block() == block)?;
    Some(op.ancestors().skip(1).take(depth).collect())
}

/// Rebuilds `op` with a result like each of `first`, which a loop also takes as operands.
fn add_results<'c>(op: Op<'c>, first: &[Value<'c>], is_loop: bool) -> Vec<Value<'c>> {
    let operands = if is_loop { first } else { &[] };
    let mut new = Builder::before(op).op_like(op).operands(&op.operands()).operands(operands);
    if let Some(&[lower, upper, initial]) = op.ints_attr("operandSegmentSizes").as_deref() {
        let sizes = [lower, upper, initial + first.len() as i64].map(|size| size as i32);
        new = new.attr("operandSegmentSizes", op.ctx().dense_i32_attr(&sizes));
    }
    let added: Vec<_> = first.iter().map(|value| value.ty()).collect();
    let new = new.results(&op.result_types()).results(&added).build();
    zip(new.regions(), op.regions()).for_each(|(new, old)| new.take_blocks(old));
    let mut results = new.results();
    let added = results.split_off(op.result_count());
    op.replace(&results);
    added
}
