//! Gives each layer a function, and equal layers the same one.

use indexmap::IndexSet;
use polyhex_analysis::{attributes::LAYER, symbols::Names};
use polyhex_ir::{AttributeKey, prelude::*};
use std::collections::HashMap;

/// Two functions are equal if these lists are.
#[derive(PartialEq, Eq, Hash)]
enum Token<'c> {
    Op(&'c str, AttributeKey),
    Type(AttributeKey),
    /// A use of the value that was defined as this one in order.
    Use(usize),
}

pub struct Layers<'c> {
    module: Op<'c>,
    names: Names,
    /// The name of the next function that is kept.
    next: Option<String>,
    functions: HashMap<Vec<Token<'c>>, &'c str>,
}

impl<'c> Layers<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self { module, names: Names::of(module), next: None, functions: HashMap::new() }
    }

    /// A new function, and a builder in it. Its ops may use any value that `b` can.
    pub fn begin(&mut self, b: Builder<'c>) -> (Function<'c>, Builder<'c>) {
        let name = self
            .next
            .get_or_insert_with(|| self.names.fresh(&format!("layer.{}", self.functions.len())));
        let function =
            Builder::at_end(self.module.body(), b.location()).declare_function(name, &[], &[]);
        (function, Builder::at_end(function.region(0).add_block(&[]), b.location()))
    }

    /// Makes arguments of the values from outside, and calls the function or an equal one.
    pub fn finish(
        &mut self,
        b: Builder<'c>,
        function: Function<'c>,
        result: Value<'c>,
    ) -> Value<'c> {
        let (ctx, body) = (b.ctx(), function.body());
        Builder::at_end(body, b.location()).func_return(&[result]);
        let mut captured = IndexSet::new();
        for op in function.descendants() {
            for (at, operand) in op.operands().into_iter().enumerate() {
                if !operand.is_defined_in(function.op()) {
                    let (number, is_new) = captured.insert_full(operand);
                    if is_new {
                        body.add_argument(operand.ty(), b.location());
                    }
                    op.set_operand(at, body.argument(number));
                }
            }
        }
        let arguments = Vec::from_iter(captured);
        let types: Vec<_> = arguments.iter().map(|it| it.ty()).collect();
        function
            .set_attr("function_type", ctx.type_attr(ctx.function_type(&types, &[result.ty()])));
        function.set_flag(LAYER);
        function.set_attr("passthrough", ctx.parse_attr(r#"["noinline"]"#));
        let name = *self.functions.entry(tokens(function)).or_insert(function.symbol());
        let call = b.call(name, &arguments, &[result.ty()]);
        match name == function.symbol() {
            true => self.next = None,
            false => function.erase(),
        }
        call.result(0)
    }
}

fn tokens<'c>(function: Function<'c>) -> Vec<Token<'c>> {
    let (ctx, mut tokens, mut values) = (function.ctx(), Vec::new(), IndexSet::new());
    for op in function.subtree() {
        if op != function.op() {
            tokens.push(Token::Op(op.name(), AttributeKey::of(ctx.dictionary_attr(&op.attrs()))));
        }
        tokens
            .extend(op.operands().iter().filter_map(|it| values.get_index_of(it)).map(Token::Use));
        let arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
        for value in arguments.chain(op.results()) {
            tokens.push(Token::Type(AttributeKey::of(ctx.type_attr(value.ty()))));
            values.insert(value);
        }
    }
    tokens
}
