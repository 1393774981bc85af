//! `--outline-long-blocks`: moves runs of ops from a very long block into functions of their own.
//!
//! ```text
//! func @f { A B C ... }    =>    func @f { call @f.part0; call @f.part1 ... }    func @f.part0 { A B } ...
//! ```
//!
//! Many of LLVM's passes take quadratic time in the size of a block, a loop or a function. Bounding
//! that size makes its time linear. No kernel of an ordinary size is touched.

use indexmap::IndexSet;
use polyhex_analysis::recorded_options;
use polyhex_ir::{deeper, prelude::*};
use std::collections::{HashMap, HashSet};

/// A block with no more ops, at any depth, stays whole.
const MOST_OPS: usize = 4000;
/// A part takes no further op once it has so many.
const PART_OPS: usize = 800;
/// A shorter run is not worth a call.
const FEWEST_OPS: usize = 100;
/// LLVM compares scalar accesses in pairs, so each counts as so many ops.
const SCALAR_ACCESS_OPS: usize = 6;
/// The longest chain of ops that a part computes again, to save an argument.
const REPEATED_DEPTH: usize = 12;

pub struct OutlineLongBlocks;

impl Pass for OutlineLongBlocks {
    const NAME: &str = "outline-long-blocks";
    const SUMMARY: &str = "Cut very long code into functions, on which LLVM takes linear time";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        if !recorded_options(root).is_ok_and(|options| options.optimize) {
            return Ok(());
        }
        let ops = root.descendants();
        let mut taken =
            ops.iter().filter_map(|op| op.str_attr("sym_name")).map(String::from).collect();
        for function in ops.into_iter().filter_map(Function::of) {
            Outliner { function, taken: &mut taken, parts: 0, depths: HashMap::new() }
                .visit(*function);
        }
        Ok(())
    }
}

struct Outliner<'a, 'c> {
    function: Function<'c>,
    /// The symbols of the module.
    taken: &'a mut HashSet<String>,
    parts: usize,
    /// See [`Outliner::depth`].
    depths: HashMap<Value<'c>, Option<usize>>,
}

impl<'c> Outliner<'_, 'c> {
    /// Cuts the long blocks in `op`, and returns the size that is left.
    fn visit(&mut self, op: Op<'c>) -> usize {
        let own = match op.name() {
            "func.call" => 1 + op.operand_count(),
            "memref.load" | "memref.store" => SCALAR_ACCESS_OPS,
            _ => 1,
        };
        let blocks = op.regions().flat_map(Region::blocks);
        own + blocks.map(|block| deeper(|| self.cut(block))).sum::<usize>()
    }

    fn cut(&mut self, block: Block<'c>) -> usize {
        let sized: Vec<_> = block.ops().map(|op| (op, self.visit(op))).collect();
        let mut total = sized.iter().map(|entry| entry.1).sum();
        if total <= MOST_OPS {
            return total;
        }
        // From the end, so that a part does not return what the later ones compute again.
        let (mut run, mut size) = (Vec::new(), 0);
        for (number, &(op, own)) in sized.iter().enumerate().rev() {
            // Each branch of an `if` may have stayed whole.
            let joins = own <= MOST_OPS * op.region_count().max(1) && can_move(op);
            if joins {
                run.push(op);
                size += own;
            }
            if !joins || size >= PART_OPS || number == 0 {
                let ops: Vec<_> = run.drain(..).rev().collect();
                if let Some(call) = (size >= FEWEST_OPS).then(|| self.outline(&ops)).flatten() {
                    total = total - size + self.visit(call);
                }
                size = 0;
            }
        }
        total
    }

    /// Replaces neighbouring `ops` by a call, unless a value that would cross it cannot.
    fn outline(&mut self, ops: &[Op<'c>]) -> Option<Op<'c>> {
        let all: Vec<_> =
            ops.iter().flat_map(|&op| op.descendants().into_iter().chain([op])).collect();
        let inside: HashSet<_> = all.iter().copied().collect();
        let is_inside = |value: &Value<'c>| {
            value
                .definer()
                .or_else(|| value.block().parent())
                .is_some_and(|op| inside.contains(&op))
        };
        let (mut inputs, mut repeated) = (IndexSet::new(), IndexSet::new());
        for value in all.iter().flat_map(|op| op.operands()).filter(|value| !is_inside(value)) {
            self.capture(value, &mut inputs, &mut repeated);
        }
        let results = ops.iter().flat_map(|op| op.results());
        let outputs: Vec<_> = results
            .filter(|result| result.users().iter().any(|user| !inside.contains(user)))
            .collect();
        let is_input = |value: &Value| value.ty().is_memref() || can_cross(value.ty());
        if !inputs.iter().all(is_input) {
            return None;
        }
        // What the rest of the block can compute again stays there too.
        let (kept, outputs): (Vec<_>, Vec<_>) =
            outputs.into_iter().partition(|&value| self.depth(value).is_some());
        if !outputs.iter().all(|value| can_cross(value.ty())) {
            return None;
        }
        let mut staying = IndexSet::new();
        kept.iter().for_each(|&value| self.capture(value, &mut IndexSet::new(), &mut staying));

        let inputs = Vec::from_iter(inputs);
        let types =
            |values: &[Value<'c>]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
        let (name, location) = (self.fresh_name(), ops[0].location());
        let part = Builder::after(*self.function).declare_function(
            &name,
            &types(&inputs),
            &types(&outputs),
        );
        // Upstream drops `no_inline`. Unrolling would make the parts long again.
        part.set_attr("passthrough", part.ctx().parse_attr(r#"["noinline", "optsize"]"#));
        let body = part.region(0).add_block(&types(&inputs));
        let (b, mut copies) = (Builder::at_end(body, location), Mapping::default());
        copies.insert_all(&inputs, &body.arguments());
        repeated.iter().chain(ops).for_each(|&op| _ = b.copy(op, &mut copies));
        b.func_return(&copies.get_all(&outputs));

        let call = Builder::before(ops[0]).call(&name, &inputs, &types(&outputs));
        std::iter::zip(outputs, call.results()).for_each(|(old, new)| old.replace_uses(new));
        ops.iter().rev().filter(|op| !staying.contains(*op)).for_each(|op| op.erase());
        Some(call)
    }

    /// Finds the arguments behind `value`, and the ops that compute it from them, operands first.
    fn capture(
        &mut self,
        value: Value<'c>,
        inputs: &mut IndexSet<Value<'c>>,
        repeated: &mut IndexSet<Op<'c>>,
    ) {
        match value.definer().filter(|_| self.depth(value).is_some()) {
            Some(op) if !repeated.contains(&op) => {
                op.operands()
                    .into_iter()
                    .for_each(|operand| self.capture(operand, inputs, repeated));
                repeated.insert(op);
            }
            Some(_) => {}
            None => _ = inputs.insert(value),
        }
    }

    /// The length of the chain of pure ops that computes `value` from arguments of blocks and from
    /// buffers, if there is a short one. Addresses and constants have one.
    fn depth(&mut self, value: Value<'c>) -> Option<usize> {
        if let Some(&known) = self.depths.get(&value) {
            return known;
        }
        let op = value.definer().filter(|op| op.is_pure() && op.region_count() == 0)?;
        let below = op.operands().into_iter().try_fold(0, |most, operand| {
            let is_leaf = operand.definer().is_none_or(is_allocation);
            Some(if is_leaf { most } else { deeper(|| self.depth(operand))?.max(most) })
        });
        let depth = below.map(|below| below + 1).filter(|&depth| depth <= REPEATED_DEPTH);
        self.depths.insert(value, depth);
        depth
    }

    fn fresh_name(&mut self) -> String {
        loop {
            let name = format!("{}.part{}", self.function.symbol(), self.parts);
            self.parts += 1;
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

fn is_allocation(op: Op) -> bool {
    op.is("memref.alloc") || op.is("memref.alloca")
}

/// Whether `op` means the same in another function.
fn can_move(op: Op) -> bool {
    let is_bound = |op: Op| {
        op.is("memref.alloca")
            || matches!(op.dialect(), "omp" | "ctl")
            || matches!(op.name(), "llvm.alloca" | "llvm.intr.stacksave" | "llvm.intr.stackrestore")
    };
    !op.might_be_terminator()
        && !is_allocation(op)
        && !op.descendants().into_iter().chain([op]).any(is_bound)
}

/// Whether every target passes the type plainly. A vector of bits or of odd lanes has no one form in
/// memory, and Hexagon's back end stops at a long run of `f16` on the stack.
fn can_cross(of: Type) -> bool {
    let is_plain = |bits: u32| bits >= 8 && bits.is_power_of_two();
    let is_row = of.is_vector() && of.rank() == 1 && of.bits().is_some_and(is_plain);
    (of.is_int_or_index() || of.is_float() || is_row) && of.element() != of.ctx().parse_type("f16")
}
