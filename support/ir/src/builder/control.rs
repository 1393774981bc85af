//! `scf`, `cf` and `func` ops.

use crate::{Block, Builder, For, Function, If, Op, Value, While};
use melior::ir::Type;

impl<'c> Builder<'c> {
    /// An `scf.for` whose body is empty and still lacks its `scf.yield`.
    pub fn empty_for(
        self,
        lower: Value<'c>,
        upper: Value<'c>,
        step: Value<'c>,
        initial: &[Value<'c>],
    ) -> For<'c> {
        let types: Vec<_> = initial.iter().map(|value| value.ty()).collect();
        let op = self
            .op("scf.for")
            .operands(&[lower, upper, step])
            .operands(initial)
            .results(&types)
            .regions(1)
            .build();
        op.region(0).add_block(&[&[lower.ty()], &types[..]].concat());
        For(op)
    }

    /// An `scf.for`. `body` gets the induction variable and the carried values, and returns the next ones.
    pub fn for_loop(
        self,
        lower: Value<'c>,
        upper: Value<'c>,
        step: Value<'c>,
        initial: &[Value<'c>],
        body: impl FnOnce(Builder<'c>, Value<'c>, &[Value<'c>]) -> Vec<Value<'c>>,
    ) -> For<'c> {
        let built = self.empty_for(lower, upper, step, initial);
        let inside = Builder::at_end(built.body(), self.location());
        inside.scf_yield(&body(inside, built.induction(), &built.carried()));
        built
    }

    /// An `scf.while` whose two blocks are empty. It passes on values of the types that it carries.
    pub fn empty_while(self, initial: &[Value<'c>]) -> While<'c> {
        let types: Vec<_> = initial.iter().map(|value| value.ty()).collect();
        let op = self.op("scf.while").operands(initial).results(&types).regions(2).build();
        op.regions().for_each(|region| _ = region.add_block(&types));
        While(op)
    }

    /// An `scf.if` without results or an else region.
    pub fn if_then(self, condition: Value<'c>, then: impl FnOnce(Builder<'c>)) -> If<'c> {
        let op = self.op("scf.if").operands(&[condition]).regions(2).build();
        let inside = Builder::at_end(op.region(0).add_block(&[]), self.location());
        then(inside);
        inside.scf_yield(&[]);
        If(op)
    }

    /// An `scf.if`. `branch` is called for the then region, with `true`, and for the else region.
    pub fn if_else(
        self,
        condition: Value<'c>,
        results: &[Type<'c>],
        mut branch: impl FnMut(Builder<'c>, bool) -> Vec<Value<'c>>,
    ) -> If<'c> {
        let op = self.op("scf.if").operands(&[condition]).results(results).regions(2).build();
        for (region, taken) in op.regions().zip([true, false]) {
            let inside = Builder::at_end(region.add_block(&[]), self.location());
            inside.scf_yield(&branch(inside, taken));
        }
        If(op)
    }

    pub fn scf_yield(self, values: &[Value<'c>]) -> Op<'c> {
        self.op("scf.yield").operands(values).build()
    }

    pub fn br(self, to: Block<'c>, arguments: &[Value<'c>]) -> Op<'c> {
        self.op("cf.br").operands(arguments).successors(&[to]).build()
    }

    pub fn cond_br(
        self,
        condition: Value<'c>,
        then: (Block<'c>, &[Value<'c>]),
        otherwise: (Block<'c>, &[Value<'c>]),
    ) -> Op<'c> {
        self.op("cf.cond_br")
            .operand_groups(&[&[condition], then.1, otherwise.1])
            .successors(&[then.0, otherwise.0])
            .build()
    }

    /// A private `func.func` without a body.
    pub fn declare_function(
        self,
        name: &str,
        inputs: &[Type<'c>],
        results: &[Type<'c>],
    ) -> Function<'c> {
        let ctx = self.ctx();
        let op = self
            .op("func.func")
            .attr("sym_name", ctx.string_attr(name))
            .attr("sym_visibility", ctx.string_attr("private"))
            .attr("function_type", ctx.type_attr(ctx.function_type(inputs, results)));
        Function(op.regions(1).build())
    }

    pub fn call(self, callee: &str, arguments: &[Value<'c>], results: &[Type<'c>]) -> Op<'c> {
        self.op("func.call")
            .attr("callee", self.ctx().symbol_attr(callee))
            .operands(arguments)
            .results(results)
            .build()
    }

    pub fn func_return(self, values: &[Value<'c>]) -> Op<'c> {
        self.op("func.return").operands(values).build()
    }
}
