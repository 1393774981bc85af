//! `--legalize-vector-arguments`: late arguments and large results go on the stack, where LLVM
//! garbles lanes of odd widths, such as `i12`, and on Hexagon also masks and `f16`. So those cross each
//! call as vectors of plain integers.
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
    const SUMMARY: &str =
        "Pass and return vectors of odd lanes, and on Hexagon of i1 or f16, as plain integers";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let target = options_of(root, given)?.target;
        let hvx_bits = target.is_hexagon().then_some(8 * target.vector_bytes as u32);
        let convention = Convention { hvx_bits };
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
    hvx_bits: Option<u32>,
}

impl Convention {
    /// For a mask, the lanes that its predicate register stands for; for halves, their bits; for odd
    /// lanes, the next width that the machine has.
    fn passed<'c>(&self, of: Type<'c>) -> Type<'c> {
        let Some(bits) = of.bits().filter(|_| of.is_vector()) else { return of };
        let (element, whole_bytes) = (of.element(), bits.next_power_of_two().max(8));
        match self.hvx_bits {
            Some(_) if element == of.ctx().parse_type("f16") => of.with_bits(16),
            Some(register_bits) if bits == 1 => {
                let lanes = of.shape().last().copied().flatten().unwrap_or(1) as u32;
                let whole = if lanes <= 8 { 64 } else { register_bits };
                of.with_bits((whole / lanes.next_power_of_two()).clamp(8, 32))
            }
            _ if !element.is_float() && bits > 1 && bits != whole_bytes => {
                of.with_bits(whole_bytes)
            }
            _ => of,
        }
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
            let start = new.strip_suffix(word).and_then(|before| before.strip_suffix("vector<"));
            if let Some(start) = start.map(str::len).filter(|_| depth == 1) {
                let vector = new.split_off(start);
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
                let operand = retype(b, operand, signless(operand.ty()));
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
            false if old.bits() != Some(1) => b.cast("arith.trunci", value, signless(old)),
            false => b.cmpi(Predicate::Slt, value, b.zero(new)),
        };
        let restored = retype(b, restored, old);
        uses.into_iter().for_each(|found| found.user.set_operand(found.index, restored));
    }
}

/// Functions of every type are lowered to pointers, and integers lose their sign, so this cast then
/// disappears.
const RETYPE: &str = "builtin.unrealized_conversion_cast";

fn retype<'c>(b: Builder<'c>, value: Value<'c>, of: Type<'c>) -> Value<'c> {
    if value.ty() == of { value } else { b.cast(RETYPE, value, of) }
}

/// `arith` takes no `si12` or `ui12`.
fn signless(of: Type<'_>) -> Type<'_> {
    of.bits().filter(|_| !of.element().is_float()).map_or(of, |bits| of.with_bits(bits))
}
