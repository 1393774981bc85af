//! Both sides of a call. See [`Convention`].

use super::{
    Bufferizer, buffer_type,
    chains::Convention,
    control::Contract,
    storage::{Right, Tensor},
    views::retyped,
};
use crate::shape::sizes_of;
use polyhex_analysis::attributes::{NEW_BUFFER, TENSOR_RESULTS, UPDATED_ARGUMENT};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

impl<'c> Bufferizer<'_, 'c> {
    pub fn function(&mut self, function: Function<'c>) -> Result<()> {
        let convention = self.chains.convention(function);
        let b = Builder::at_start(function.body(), function.location());
        let mut contract = Contract::default();
        for argument in function.body().arguments().into_iter().filter(|it| it.ty().is_tensor()) {
            argument.set_type(buffer_type(argument.ty()));
            let buffer = self.add_storage(argument);
            if convention.writable.contains(&argument.number()) {
                contract.rights.insert(buffer.storage, Right::Write);
            }
            let tensor = Tensor::stored(buffer, sizes_of(b, argument));
            contract.arguments_in_place.insert(argument.number(), tensor);
        }
        for (&result, argument) in &convention.in_place {
            contract.results_in_place.insert(result, contract.arguments_in_place[argument].clone());
        }
        mark_tensor_results(function, convention);
        self.region(function.region(0), &contract)
    }

    pub fn call(&mut self, b: Builder<'c>, op: Op<'c>) {
        let (chains, default) = (self.chains, Convention::default());
        let convention = chains.callee(op).map_or(&default, |callee| chains.convention(callee));
        let (mut operands, mut passed) = (op.operands(), HashMap::new());
        for at in self.liveness.tensor_operands(op) {
            let buffer = match convention.writable.contains(&at) {
                true => self.dense_overwritable(b, op, at),
                false => self.dense(b, operands[at]),
            };
            passed.insert(at, Tensor::stored(buffer, self.tensor(operands[at]).sizes));
            operands[at] = buffer.memref;
        }
        op.set_operands(&operands);
        let b = Builder::after(op);
        for result in op.results().into_iter().filter(|result| result.ty().is_tensor()) {
            match convention.in_place.get(&result.number()) {
                Some(argument) => {
                    self.bind(result, retyped(b, passed[argument].clone(), result.ty()))
                }
                None => self.receive(b, result),
            }
            result.set_type(buffer_type(result.ty()));
        }
    }
}

fn mark_tensor_results(function: Function, convention: &Convention) {
    let kind = |(number, of): (usize, Type)| match of.is_tensor() {
        true if convention.in_place.contains_key(&number) => UPDATED_ARGUMENT,
        true => NEW_BUFFER,
        false => 0,
    };
    let kinds: Vec<_> = function.signature().1.into_iter().enumerate().map(kind).collect();
    if kinds.iter().any(|&kind| kind != 0) {
        function.set_attr(TENSOR_RESULTS, function.ctx().dense_i64_attr(&kinds));
    }
}

/// Converts the types of functions, and of the values that are functions.
pub fn convert_signatures(root: Op) {
    for op in root.descendants() {
        let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
        for value in arguments.chain(op.results()).filter(|value| value.ty().signature().is_some())
        {
            value.set_type(buffer_type(value.ty()));
        }
        if let Some(function) = Function::of(op) {
            let (ctx, (inputs, results)) = (op.ctx(), function.signature());
            op.set_attr(
                "function_type",
                ctx.type_attr(buffer_type(ctx.function_type(&inputs, &results))),
            );
        }
    }
}
