//! Which tensor is an update of which, also through loops, branches and calls.
//!
//! An update has the sizes of what it updates, so the two can share a buffer. That is all that
//! soundness needs from here: whether they do share one is decided by liveness.

use super::cfg::exits;
use crate::generic::Generic;
use polyhex_ir::{ShapedExt, deeper, prelude::*};
use std::{
    collections::{HashMap, HashSet},
    iter,
};

/// How a function takes and gives tensors. By default it only reads its arguments, and the caller
/// frees each result.
#[derive(Clone, Default)]
pub struct Convention {
    /// The arguments that it may write.
    pub writable: HashSet<usize>,
    /// The results that are in the buffer of such an argument, and which.
    pub in_place: HashMap<usize, usize>,
}

#[derive(Default)]
pub struct Chains<'c> {
    functions: HashMap<&'c str, Function<'c>>,
    /// The functions that are values too. Their callers know no convention but the default.
    indirect: HashSet<&'c str>,
    started: HashSet<Function<'c>>,
    conventions: HashMap<Function<'c>, Convention>,
    previous: HashMap<Value<'c>, Value<'c>>,
    updated_operands: HashMap<Value<'c>, usize>,
}

/// Whether `op` runs one of its regions once, and gives what that yields.
pub fn is_branch(op: Op) -> bool {
    matches!(
        op.name(),
        "scf.if" | "scf.index_switch" | "scf.execute_region" | "memref.alloca_scope"
    )
}

/// Whether `op` gives the elements of a tensor or memref in another shape.
pub fn regroups(op: Op) -> bool {
    op.name().ends_with(".expand_shape") || op.name().ends_with(".collapse_shape")
}

/// The operand that an op without regions updates.
pub fn destination(op: Op) -> Option<usize> {
    match op.name() {
        "tensor.insert" | "tensor.insert_slice" | "vector.transfer_write" => Some(1),
        "vector.scatter" => Some(0),
        _ => None,
    }
}

impl<'c> Chains<'c> {
    pub fn of(root: Op<'c>, functions: &[Function<'c>]) -> Self {
        let constants = root.descendants().into_iter().filter(|op| op.is("func.constant"));
        let mut chains = Self {
            functions: functions.iter().map(|&function| (function.symbol(), function)).collect(),
            indirect: constants.filter_map(|op| op.str_attr("value")).collect(),
            ..Self::default()
        };
        functions.iter().for_each(|&function| chains.analyze(function));
        chains
    }

    pub fn convention(&self, function: Function<'c>) -> &Convention {
        &self.conventions[&function]
    }

    pub fn is_indirect(&self, function: Function<'c>) -> bool {
        self.indirect.contains(function.symbol())
    }

    pub fn callee(&self, call: Op<'c>) -> Option<Function<'c>> {
        self.functions.get(call.str_attr("callee").filter(|_| call.is("func.call"))?).copied()
    }

    /// `tensor`, then the tensor that it updates, and so on.
    pub fn chain(&self, tensor: Value<'c>) -> impl Iterator<Item = Value<'c>> {
        iter::successors(Some(tensor), |tensor| self.previous.get(tensor).copied())
    }

    /// The tensor that `tensor` updates.
    pub fn previous(&self, tensor: Value<'c>) -> Option<Value<'c>> {
        self.previous.get(&tensor).copied()
    }

    /// The position of that tensor among the operands of the op that gives `tensor`.
    pub fn updated_operand(&self, tensor: Value<'c>) -> Option<usize> {
        self.updated_operands.get(&tensor).copied()
    }

    /// The argument of `block` that `tensor` is an update of.
    fn argument_behind(&self, tensor: Value<'c>, block: Block<'c>) -> Option<usize> {
        let first =
            self.chain(tensor).take_while(|link| link.block().region() == block.region()).last()?;
        (first.definer().is_none() && first.block() == block && is_ranked_tensor(first))
            .then(|| first.number())
    }

    fn analyze(&mut self, function: Function<'c>) {
        if self.conventions.contains_key(&function) {
            return;
        }
        let is_recursive = !self.started.insert(function);
        if !is_recursive {
            for op in function.descendants_inside_out() {
                if let Some(callee) = self.callee(op) {
                    deeper(|| self.analyze(callee));
                }
                self.link(op);
            }
            self.link_blocks(function.region(0));
        }
        // A recursive call settles the convention before the body is known.
        if !self.conventions.contains_key(&function) {
            let convention =
                self.choose_convention(function, !is_recursive && !function.is_declaration());
            self.conventions.insert(function, convention);
        }
    }

    fn choose_convention(&self, function: Function<'c>, knows_body: bool) -> Convention {
        if self.is_indirect(function) && !function.is_declaration() {
            return Convention::default();
        }
        let is_internal =
            knows_body && !function.is_public() && !function.has_attr("llvm.emit_c_interface");
        let (inputs, results) = function.signature();
        let is_writable = |&at: &usize| {
            let attribute = |name| function.argument_attr(at, name);
            let access = attribute("bufferization.access").and_then(AttributeExt::as_str);
            let declared = attribute("bufferization.writable").and_then(AttributeExt::as_bool);
            let is_inferred = || match function.is_declaration() {
                true => access.is_some_and(|access| access.contains("write")),
                false => is_internal && self.would_be_copied(function.body().argument(at)),
            };
            inputs[at].is_tensor() && declared.unwrap_or_else(is_inferred)
        };
        let writable: HashSet<_> = (0..inputs.len()).filter(is_writable).collect();
        let mut free = writable.clone();
        let argument = |result| {
            let behind =
                |exit: Op<'c>| self.argument_behind(*exit.operands().get(result)?, function.body());
            let at = unanimous(exits(function.region(0)).map(behind))?;
            free.remove(&at).then_some((result, at))
        };
        let in_place = (0..results.len()).filter(|_| knows_body).filter_map(argument).collect();
        Convention { writable, in_place }
    }

    /// Whether a function that could not write this argument would copy it.
    fn would_be_copied(&self, tensor: Value<'c>) -> bool {
        tensor.uses().into_iter().any(|polyhex_ir::Use { user, index }| {
            if let Some(generic) = Generic::of(user) {
                index >= generic.inputs && !generic.overwrites(index)
            } else if let Some(callee) = self.callee(user) {
                self.conventions[&callee].writable.contains(&index)
            } else if user.is("tensor.cast") || regroups(user) {
                deeper(|| self.would_be_copied(user.result(0)))
            } else {
                destination(user) == Some(index)
                    || user.is_terminator()
                    || matches!(user.name(), "scf.for" | "scf.while")
            }
        })
    }

    fn link(&mut self, op: Op<'c>) {
        for result in op.results().into_iter().filter(|&result| is_ranked_tensor(result)) {
            let outer = |exit: Op<'c>| {
                self.chain(*exit.operands().get(result.number())?)
                    .find(|link| !link.is_defined_in(op))
            };
            if is_branch(op) {
                let previous = unanimous(op.regions().flat_map(exits).map(outer));
                self.previous.extend(previous.map(|previous| (result, previous)));
            } else if regroups(op) {
                self.previous.extend(self.before_regrouping(result).map(|old| (result, old)));
            } else if let Some(at) = self
                .find_operand(op, result.number())
                .filter(|&at| is_ranked_tensor(op.operand(at)))
            {
                self.previous.insert(result, op.operand(at));
                self.updated_operands.insert(result, at);
            }
        }
    }

    /// The tensor of the same static shape that was reshaped, perhaps updated, and reshaped back.
    fn before_regrouping(&self, tensor: Value<'c>) -> Option<Value<'c>> {
        tensor.ty().static_shape()?;
        let source = |link: &Value<'c>| match link.definer() {
            Some(op) if regroups(op) => Some(op.operand(0)),
            _ => self.previous(*link),
        };
        iter::successors(source(&tensor), source).find(|link| link.ty() == tensor.ty())
    }

    /// Links each argument of a later block to the function's, if all that reaches it updates that.
    fn link_blocks(&mut self, body: Region<'c>) {
        let mut passed_to: HashMap<_, Vec<_>> = HashMap::new();
        let mut pending = Vec::new();
        for branch in body.blocks().filter_map(Block::last).filter(|end| end.is("cf.br")) {
            let pairs = iter::zip(branch.operands(), branch.successors()[0].arguments());
            for (passed, argument) in pairs.filter(|&(passed, _)| is_ranked_tensor(passed)) {
                let first = self.chain(passed).last().unwrap_or(passed);
                passed_to.entry(first).or_default().push(argument);
                if first.definer().is_some() || first.block() == body.entry() {
                    pending.push((argument, Some(first).filter(|it| it.definer().is_none())));
                }
            }
        }
        // An argument has no origin yet, then one, and `None` once there are two.
        let mut origins = HashMap::new();
        while let Some((argument, origin)) = pending.pop() {
            let known = origins.get(&argument).copied();
            let joined = origin.filter(|_| known.is_none_or(|known| known == origin));
            if origins.insert(argument, joined) != Some(joined) {
                pending.extend(
                    passed_to.get(&argument).into_iter().flatten().map(|&next| (next, joined)),
                );
            }
        }
        self.previous
            .extend(origins.into_iter().filter_map(|(argument, origin)| Some((argument, origin?))));
    }

    fn find_operand(&self, op: Op<'c>, result: usize) -> Option<usize> {
        let yielded = |region: usize, at| Some(op.region(region).entry().terminator()?.operand(at));
        match op.name() {
            "tensor.cast" => Some(0),
            "linalg.generic" => Some(op.operand_count() - op.result_count() + result),
            "func.call" => self.conventions[&self.callee(op)?].in_place.get(&result).copied(),
            "scf.for" => {
                let carried = self.argument_behind(yielded(0, result)?, op.body())?;
                (carried == result + 1).then_some(result + 3)
            }
            "scf.while" => {
                let carried = self.argument_behind(yielded(0, result + 1)?, op.body())?;
                let forwarded = self.argument_behind(yielded(1, carried)?, op.region(1).entry())?;
                (forwarded == result).then_some(carried)
            }
            _ => destination(op),
        }
    }
}

fn is_ranked_tensor(value: Value) -> bool {
    value.ty().is_tensor() && !value.ty().is_unranked()
}

/// The one answer that all give.
fn unanimous<T: PartialEq>(mut answers: impl Iterator<Item = Option<T>>) -> Option<T> {
    let first = answers.next()?;
    answers.all(|answer| answer == first).then_some(first)?
}
