//! `--promote-scalars`: keeps the elements of small local buffers in SSA values (mem2reg).
//!
//! ```text
//! t = alloca;  t[] = 0
//! for i { t[] = t[] + a[i] }      =>    r = for i iter_args(t = 0) { yield t + a[i] }
//! use(t[])                              use(r)
//! ```
//!
//! A buffer qualifies if it is only loaded and stored, at constant subscripts, so nothing aliases
//! it. A loop or branch carries an element only if it writes it and a later load may see that.

use crate::{is_marked, is_number, is_sealed, open_ops};
use indexmap::IndexSet;
use polyhex_analysis::{ElementAccess, affine::Bound};
use polyhex_ir::{AffineExpr, deeper, prelude::*};
use std::collections::{BTreeSet, HashMap};
use std::iter::zip;

/// Enough for the channels of a pixel. More is an array, which may be worth a vector.
const MOST_ELEMENTS: i64 = 4;

/// Elements of buffers, by number.
type Cells = BTreeSet<usize>;

pub struct PromoteScalars;

impl Pass for PromoteScalars {
    const NAME: &str = "promote-scalars";
    const SUMMARY: &str = "Keep the elements of small local buffers in values that loops carry";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let mut promoter = Promoter::of(open_ops(root));
        if !promoter.left_to_privatize.is_empty() {
            let is_kept = |op: &Op| match &promoter.roles[op] {
                Role::Allocates(cells) => cells.is_disjoint(&promoter.left_to_privatize),
                _ => false,
            };
            promoter = Promoter::of(promoter.buffers.iter().copied().filter(is_kept).collect());
        }
        promoter.blocks().into_iter().for_each(|block| promoter.rewrite(block));
        promoter.buffers.into_iter().for_each(Op::erase);
        Ok(())
    }
}

enum Role {
    Allocates(Cells),
    Loads(usize),
    Stores(usize),
    Frees,
}

#[derive(Default)]
struct Promoter<'c> {
    buffers: Vec<Op<'c>>,
    /// The functions that hold them.
    scopes: IndexSet<Op<'c>>,
    roles: HashMap<Op<'c>, Role>,
    /// For an op with regions, the cells from outside that it may read before it writes them.
    exposed: HashMap<Op<'c>, Cells>,
    /// For an op with regions, the cells from outside that it writes. `plan` drops the dead ones.
    carried: HashMap<Op<'c>, Cells>,
    /// The cells of which only the last value leaves a `for`. Carrying that would order the iterations,
    /// which `--poly-privatize` avoids.
    left_to_privatize: Cells,
    /// What each cell holds at the op that is being rewritten.
    contents: Vec<Option<Value<'c>>>,
    /// What they held before, to be restored at the end of a block.
    history: Vec<(usize, Option<Value<'c>>)>,
}

impl<'c> Promoter<'c> {
    /// Plans for those of `ops` that allocate a buffer which qualifies.
    fn of(ops: Vec<Op<'c>>) -> Self {
        let mut this = Self::default();
        ops.into_iter().for_each(|op| _ = this.admit(op));
        for block in this.blocks() {
            this.find_exposed(block);
            this.plan(block, Cells::new());
        }
        this
    }

    fn blocks(&self) -> Vec<Block<'c>> {
        self.scopes.iter().flat_map(|scope| scope.regions()).flat_map(Region::blocks).collect()
    }

    fn admit(&mut self, allocation: Op<'c>) -> Option<()> {
        matches!(allocation.name(), "memref.alloca" | "memref.alloc").then_some(())?;
        let (buffer, mut elements) = (allocation.result(0), IndexSet::new());
        let (of, shape) = (buffer.ty().element(), buffer.ty().static_shape()?);
        let count = shape.iter().try_fold(1i64, |count, &size| count.checked_mul(size))?;
        (is_number(of) && count <= MOST_ELEMENTS && buffer.ty().has_identity_layout())
            .then_some(())?;
        let scope = allocation.ancestors().find(|op| op.is_isolated_from_above())?;

        let (mut roles, mut writers) = (Vec::new(), Vec::new());
        for user in buffer.users() {
            let path = path_from(allocation.block(), user)?;
            if user.is("memref.dealloc") {
                roles.push((user, Role::Frees));
                continue;
            }
            let access = ElementAccess::of(user).filter(|access| access.memref == buffer)?;
            let element = if count == 1 { Vec::new() } else { constants(&access.subscripts)? };
            let cell = self.contents.len() + elements.insert_full(element).0;
            if access.stored.is_some() {
                path.iter().all(|&op| can_carry(op)).then_some(())?;
                writers.extend(path.into_iter().map(|op| (op, cell)));
                roles.push((user, Role::Stores(cell)));
            } else {
                let is_plain =
                    |op: &Op| matches!(op.dialect(), "scf" | "affine") && !is_sealed(*op);
                path.iter().all(is_plain).then_some(())?;
                roles.push((user, Role::Loads(cell)));
            }
        }
        let cells = self.contents.len()..self.contents.len() + elements.len();
        self.contents.resize(cells.end, None);
        self.roles
            .extend(roles.into_iter().chain([(allocation, Role::Allocates(cells.collect()))]));
        writers
            .into_iter()
            .for_each(|(op, cell)| _ = self.carried.entry(op).or_default().insert(cell));
        self.buffers.push(allocation);
        self.scopes.insert(scope);
        Some(())
    }

    /// Turns the cells that are live after `op` into those that are live before it.
    fn step_back(&self, op: Op<'c>, live: &mut Cells) {
        match self.roles.get(&op) {
            Some(Role::Allocates(cells)) => cells.iter().for_each(|cell| _ = live.remove(cell)),
            Some(Role::Loads(cell)) => _ = live.insert(*cell),
            Some(Role::Stores(cell)) => _ = live.remove(cell),
            _ => live.extend(self.exposed.get(&op).into_iter().flatten()),
        }
    }

    fn find_exposed(&mut self, block: Block<'c>) -> Cells {
        let mut live = Cells::new();
        for op in block.ops().rev() {
            for inner in blocks_of(op) {
                let exposed = deeper(|| self.find_exposed(inner));
                self.exposed.entry(op).or_default().extend(exposed);
            }
            self.step_back(op, &mut live);
        }
        live
    }

    fn plan(&mut self, block: Block<'c>, mut live: Cells) {
        for op in block.ops().rev() {
            if let Some(carried) = self.carried.get_mut(&op) {
                let is_read_again = |cell| op.is_loop() && self.exposed[&op].contains(&cell);
                carried.retain(|&cell| live.contains(&cell) || is_read_again(cell));
                if op.name().ends_with(".for") {
                    self.left_to_privatize.extend(carried.difference(&self.exposed[&op]));
                }
            }
            for inner in blocks_of(op) {
                let live_at_end = self.carried.get(&op).cloned().unwrap_or_default();
                deeper(|| self.plan(inner, live_at_end));
            }
            self.step_back(op, &mut live);
        }
    }

    fn rewrite(&mut self, block: Block<'c>) {
        for op in block.ops() {
            match self.roles.get(&op) {
                Some(Role::Allocates(cells)) => {
                    let any = Builder::before(op).zero(op.result(0).ty().element());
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

/// A function inside another op is visited on its own.
fn blocks_of(op: Op<'_>) -> impl Iterator<Item = Block<'_>> {
    op.regions().filter(move |_| !op.is_isolated_from_above()).flat_map(Region::blocks)
}

/// The ops between `block` and `op`, if `op` is somewhere in it.
fn path_from<'c>(block: Block<'c>, op: Op<'c>) -> Option<Vec<Op<'c>>> {
    let depth =
        op.ancestors().position(|outer| outer.parent().is_some() && outer.block() == block)?;
    Some(op.ancestors().skip(1).take(depth).collect())
}

fn can_carry(op: Op) -> bool {
    matches!(op.name(), "scf.for" | "scf.while" | "scf.if" | "affine.for" | "affine.if")
        && !is_marked(op)
}

fn constants(subscripts: &Bound) -> Option<Vec<i64>> {
    let constant = |expression: &AffineExpr| match *expression {
        AffineExpr::Constant(number) => Some(number),
        AffineExpr::Operand(position) => subscripts.operands[position].constant_int(),
        AffineExpr::Binary(..) => None,
    };
    let numbers = subscripts.expressions.iter().map(constant);
    numbers.map(|number| number.filter(|number| (0..MOST_ELEMENTS).contains(number))).collect()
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
