//! `--legalize-vector-arguments`: LLVM's Hexagon back end cannot put a mask, or a vector of `f16`, on
//! the stack, where late arguments and large results go. So they cross each call as vectors of integers.
//!
//! ```text
//! call @f(%m) : (vector<4xi1>) -> ()   becomes   %w = arith.extsi %m : ... to vector<4xi16>
//!                                                call @f(%w) : (vector<4xi16>) -> ()
//! ```
//!
//! The new signature depends only on the old one, so callers and callees agree across modules.

use polyhex_analysis::{TARGET_OPTIONS, options_of};
use polyhex_ir::prelude::*;

pub struct LegalizeVectorArguments;

impl Pass for LegalizeVectorArguments {
    const NAME: &str = "legalize-vector-arguments";
    const SUMMARY: &str = "Pass and return vectors of i1 or f16 as vectors of integers";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let register_bits = 8 * options_of(root, given)?.target.vector_bytes as u32;
        let convention = Convention { register_bits };
        for op in root.descendants() {
            match op.name() {
                // An intrinsic has the signature that LLVM gives it.
                "llvm.func" | "llvm.call" if is_intrinsic(op) => {}
                "func.func" | "llvm.func" => convention.change_function(op),
                "func.call" | "func.call_indirect" | "func.return" | "llvm.call" => {
                    convention.change_call(op)
                }
                "llvm.return" if op.parent().is_some_and(|parent| parent.is("llvm.func")) => {
                    convention.change_call(op)
                }
                "func.constant" => convention.receive(Builder::after(op), op.result(0), true),
                _ => {}
            }
        }
        Ok(())
    }
}

fn is_intrinsic(op: Op) -> bool {
    op.str_attr("sym_name").or(op.str_attr("callee")).is_some_and(|name| name.starts_with("llvm."))
}

struct Convention {
    register_bits: u32,
}

impl Convention {
    /// For a mask, the lanes that its predicate register stands for; for halves, their bits.
    fn passed<'c>(&self, of: Type<'c>) -> Type<'c> {
        if of.is_vector() && of.element() == of.ctx().parse_type("f16") {
            return of.with_bits(16);
        }
        if !of.is_vector() || of.bits() != Some(1) {
            return of;
        }
        let lanes = of.shape().last().copied().flatten().unwrap_or(1) as u32;
        let whole = if lanes <= 8 { 64 } else { self.register_bits };
        of.with_bits((whole / lanes.next_power_of_two()).clamp(8, 32))
    }

    fn passed_signature<'c>(&self, of: Type<'c>) -> Type<'c> {
        let Some((inputs, results)) = of.signature() else { return self.passed_llvm_signature(of) };
        let [inputs, results] = [inputs, results]
            .map(|types| types.into_iter().map(|of| self.passed(of)).collect::<Vec<_>>());
        of.ctx().function_type(&inputs, &results)
    }

    /// Works on the text, `!llvm.func<result (input, input)>`, in which the result and the inputs are
    /// inside one pair of angle brackets.
    fn passed_llvm_signature<'c>(&self, of: Type<'c>) -> Type<'c> {
        let (old, mut new, mut depth) = (of.to_string(), String::new(), 0);
        for word in old.split_inclusive(['<', '>', '(', ' ']) {
            new += word;
            depth += i32::from(word.ends_with('<')) - i32::from(word.ends_with('>'));
            if depth == 1 && (word.ends_with("xi1>") || word.ends_with("xf16>")) {
                let vector = new.split_off(new.rfind("vector<").unwrap_or(0));
                new += &self.passed(of.ctx().parse_type(&vector)).to_string();
            }
        }
        if new == old { of } else { of.ctx().parse_type(&new) }
    }

    fn change_function(&self, function: Op) {
        let Some(of) = function.attr("function_type").and_then(AttributeExt::as_type) else {
            return;
        };
        function.set_attr("function_type", function.ctx().type_attr(self.passed_signature(of)));
        if let Some(entry) = function.region(0).first() {
            let b = Builder::at_start(entry, function.location());
            entry.arguments().into_iter().for_each(|argument| self.receive(b, argument, false));
        }
    }

    fn change_call(&self, call: Op) {
        let b = Builder::before(call);
        if let Some(variadic) = call.attr("var_callee_type").and_then(AttributeExt::as_type) {
            call.set_attr("var_callee_type", b.ctx().type_attr(self.passed_signature(variadic)));
        }
        for (number, operand) in call.operands().into_iter().enumerate() {
            let is_callee = number == 0 && call.is("func.call_indirect");
            let (of, name) = match is_callee {
                true => (self.passed_signature(operand.ty()), RETYPE),
                false if operand.ty().element().is_float() => {
                    (self.passed(operand.ty()), "arith.bitcast")
                }
                false => (self.passed(operand.ty()), "arith.extsi"),
            };
            if of != operand.ty() {
                call.set_operand(number, b.cast(name, operand, of));
            }
        }
        for result in call.results() {
            self.receive(Builder::after(call), result, false);
        }
    }

    /// Gives `value` the type in which it is passed, and its users one of the old type.
    fn receive<'c>(&self, b: Builder<'c>, value: Value<'c>, is_function: bool) {
        let (old, uses) = (value.ty(), value.uses());
        let new = if is_function { self.passed_signature(old) } else { self.passed(old) };
        if new == old {
            return;
        }
        value.set_type(new);
        let restored = match is_function {
            true => b.cast(RETYPE, value, old),
            false if old.element().is_float() => b.cast("arith.bitcast", value, old),
            false => b.cmpi(Predicate::Slt, value, b.zero(new)),
        };
        uses.into_iter().for_each(|found| found.user.set_operand(found.index, restored));
    }
}

/// Functions of every type are lowered to pointers, so this cast then disappears.
const RETYPE: &str = "builtin.unrealized_conversion_cast";
