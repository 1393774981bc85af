//! Splits the vectors that pass along branches, round loops, and between private functions.
//!
//! How a vector is passed depends on its type alone, so each end can be rewritten on its own.

use indexmap::IndexSet;
use polyhex_ir::{deeper, prelude::*};
use std::collections::{HashMap, HashSet};
use std::iter;

const STRUCTURED: [&str; 5] =
    ["scf.for", "scf.while", "scf.if", "scf.index_switch", "scf.execute_region"];

/// The functions of which every call is a `func.call` in `root`.
fn functions_to_split<'c>(root: Op<'c>) -> HashSet<&'c str> {
    let is_internal = |function: &Function| {
        !function.is_public()
            && !function.is_declaration()
            && !function.has_attr("llvm.emit_c_interface")
    };
    let mut names: HashSet<_> = root
        .children()
        .filter_map(Function::of)
        .filter(is_internal)
        .map(Function::symbol)
        .collect();
    for op in root.descendants() {
        if op.is("builtin.module") {
            // Its symbols may hide these.
            return HashSet::new();
        }
        if op.is("func.constant") {
            names.remove(op.str_attr("value").unwrap_or(""));
        }
    }
    names
}

/// The blocks that can run, each before those that it dominates.
fn reachable_blocks(region: Region) -> IndexSet<Block> {
    let mut order = IndexSet::from_iter(region.first());
    let mut next = 0;
    // Every path to a block passes its dominators, so a breadth-first search meets them first.
    while let Some(&block) = order.get_index(next) {
        order.extend(block.last().map(Op::successors).unwrap_or_default());
        next += 1;
    }
    order
}

/// The progress of a [`Passing`]. The old ops stay until all are split, and are then erased together.
pub struct Progress<'c> {
    pub replaced: Vec<Op<'c>>,
    /// The block that takes the place of one whose arguments were split.
    new_blocks: HashMap<Block<'c>, Block<'c>>,
    old_blocks: Vec<Block<'c>>,
    has_unreachable_code: bool,
    /// The functions whose signatures are split.
    functions: HashSet<&'c str>,
}

impl<'c> Progress<'c> {
    pub fn new(root: Op<'c>) -> Self {
        Self {
            replaced: Vec::new(),
            new_blocks: HashMap::new(),
            old_blocks: Vec::new(),
            has_unreachable_code: false,
            functions: functions_to_split(root),
        }
    }

    fn erase_replaced(&mut self) {
        let results = self.replaced.iter().flat_map(|op| op.results());
        let values: Vec<_> =
            results.chain(self.old_blocks.iter().flat_map(|block| block.arguments())).collect();
        self.replaced.iter().for_each(|op| op.erase());
        // Only unreachable code can use a value before it is defined.
        for found in values.into_iter().filter(|_| self.has_unreachable_code).flat_map(Value::uses)
        {
            let poison = Builder::before(found.user).poison(found.user.operand(found.index).ty());
            found.user.set_operand(found.index, poison);
        }
        self.old_blocks.iter().for_each(|block| block.erase());
    }
}

/// A rewrite that replaces vectors by their pieces.
pub trait Passing<'c> {
    fn progress(&mut self) -> &mut Progress<'c>;

    /// Rewrites one op and those in it. Its operands have been visited.
    fn split_op(&mut self, op: Op<'c>);

    /// The types that are passed instead of `of`; `None` if it is passed as it is.
    fn piece_types(&self, of: Type<'c>) -> Option<Vec<Type<'c>>>;

    /// What to pass for any value.
    fn send(&mut self, b: Builder<'c>, value: Value<'c>) -> Vec<Value<'c>>;

    /// Records that `value` has arrived as `pieces`.
    fn receive(&mut self, b: Builder<'c>, value: Value<'c>, pieces: Vec<Value<'c>>);

    fn split_all(&mut self, root: Op<'c>) {
        root.regions().for_each(|region| self.split_region(region, false));
        self.progress().erase_replaced();
    }

    /// Visits each definition before its uses.
    fn split_region(&mut self, region: Region<'c>, splits_entry: bool) {
        for op in self.split_block_arguments(region, splits_entry) {
            deeper(|| self.split_op(op));
        }
    }

    fn is_passed_split(&self, of: Type<'c>) -> bool {
        self.piece_types(of).is_some()
    }

    fn passed_types(&self, of: Type<'c>) -> Vec<Type<'c>> {
        self.piece_types(of).unwrap_or_else(|| vec![of])
    }

    fn all_passed_types(&self, types: impl IntoIterator<Item = Type<'c>>) -> Vec<Type<'c>> {
        types.into_iter().flat_map(|of| self.passed_types(of)).collect()
    }

    fn receive_all(&mut self, b: Builder<'c>, old: &[Value<'c>], new: &[Value<'c>]) {
        let mut new = new.iter().copied();
        for &value in old {
            let pieces: Vec<_> = new.by_ref().take(self.passed_types(value.ty()).len()).collect();
            match self.is_passed_split(value.ty()) {
                true => self.receive(b, value, pieces),
                false => value.replace_uses(pieces[0]),
            }
        }
    }

    /// Replaces the blocks whose arguments need splitting, and returns the ops in visiting order.
    fn split_block_arguments(&mut self, region: Region<'c>, splits_entry: bool) -> Vec<Op<'c>> {
        let mut blocks = reachable_blocks(region);
        let unreachable: Vec<_> = region.blocks().filter(|block| !blocks.contains(block)).collect();
        self.progress().has_unreachable_code |= !unreachable.is_empty();
        blocks.extend(unreachable);
        let ops = blocks.iter().flat_map(|block| block.ops()).collect();
        let branches_plainly = has_only_cf_branches(region);
        for (number, old) in blocks.into_iter().enumerate() {
            let arguments = old.arguments();
            let may_split = if number == 0 { splits_entry } else { branches_plainly };
            if may_split && arguments.iter().any(|argument| self.is_passed_split(argument.ty())) {
                let new = old.add_block_after(
                    &self.all_passed_types(arguments.iter().map(|argument| argument.ty())),
                );
                new.move_before(old);
                old.ops().for_each(|op| op.move_to_end(new));
                self.receive_all(
                    Builder::at_start(new, arguments[0].location()),
                    &arguments,
                    &new.arguments(),
                );
                self.progress().new_blocks.insert(old, new);
                self.progress().old_blocks.push(old);
            }
        }
        ops
    }

    /// Builds the replacement of `op`, if it passes a value that is split.
    fn split_control(&mut self, op: Op<'c>) -> Option<()> {
        let Progress { functions, new_blocks, .. } = self.progress();
        let is_split = |name: Option<&str>| name.is_some_and(|name| functions.contains(name));
        let passes_values = match op.name() {
            "func.func" => is_split(op.str_attr("sym_name")),
            "func.call" => is_split(op.str_attr("callee")),
            "func.return" => is_split(op.parent()?.str_attr("sym_name")),
            "scf.yield" | "scf.condition" => STRUCTURED.contains(&op.parent()?.name()),
            "cf.br" | "cf.cond_br" | "cf.switch" => {
                op.operand_count() > 0
                    && op.successors().iter().any(|block| new_blocks.contains_key(block))
            }
            name => STRUCTURED.contains(&name),
        };
        passes_values.then_some(())?;
        let (inputs, outputs) = match Function::of(op) {
            Some(function) => function.signature(),
            None => (op.operands().into_iter().map(Value::ty).collect(), op.result_types()),
        };
        inputs.iter().chain(&outputs).any(|&of| self.is_passed_split(of)).then_some(())?;

        let b = Builder::before(op);
        let operands: Vec<_> =
            op.operands().into_iter().flat_map(|operand| self.send(b, operand)).collect();
        let successors: Vec<_> = op
            .successors()
            .into_iter()
            .map(|block| *self.progress().new_blocks.get(&block).unwrap_or(&block))
            .collect();
        let results = self.all_passed_types(op.result_types());
        let new =
            b.op_like(op).operands(&operands).successors(&successors).results(&results).build();
        self.update_attributes(new, &inputs, &outputs);
        for (from, to) in op.regions().zip(new.regions()) {
            to.take_blocks(from);
            self.split_region(to, true);
        }
        self.receive_all(b, &op.results(), &new.results());
        Some(())
    }

    /// Updates the attributes that count or describe the values that `op` passed before.
    fn update_attributes(&self, op: Op<'c>, inputs: &[Type<'c>], outputs: &[Type<'c>]) {
        let ctx = op.ctx();
        for name in ["operandSegmentSizes", "case_operand_segments"] {
            let Some(sizes) = op.ints_attr(name) else { continue };
            // The groups of either attribute end with the last operand.
            let mut rest =
                inputs[inputs.len() - sizes.iter().sum::<i64>() as usize..].iter().copied();
            let split = sizes
                .iter()
                .map(|&size| self.all_passed_types(rest.by_ref().take(size as usize)).len() as i32);
            op.set_attr(name, ctx.dense_i32_attr(&Vec::from_iter(split)));
        }
        for (name, types) in [("arg_attrs", inputs), ("res_attrs", outputs)] {
            let Some(attrs) = op.attr(name).and_then(AttributeExt::as_list) else { continue };
            let split = attrs
                .into_iter()
                .zip(types)
                .flat_map(|(attr, &of)| iter::repeat_n(attr, self.passed_types(of).len()));
            op.set_attr(name, ctx.array_attr(&Vec::from_iter(split)));
        }
        if op.is("func.func") {
            let [inputs, outputs] =
                [inputs, outputs].map(|types| self.all_passed_types(types.iter().copied()));
            op.set_attr("function_type", ctx.type_attr(ctx.function_type(&inputs, &outputs)));
        }
    }
}

fn has_only_cf_branches(region: Region) -> bool {
    region
        .blocks()
        .filter_map(Block::last)
        .all(|last| last.dialect() == "cf" || last.successors().is_empty())
}
