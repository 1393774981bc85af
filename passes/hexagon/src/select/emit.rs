//! Writing plans into the IR.

use std::collections::HashMap;

use itertools::Itertools;
use polyhex_dialect_hvx::{Hvx, Kind};
use polyhex_ir::prelude::*;
use polyhex_vector::integer::{Import, Portable};

use super::long_loops::as_words;
use super::plan::{Output, Selection};
use super::program::{Reg, Step};
use super::registers::{join, slice};
use super::word::pack_word;

/// Builds every output where its root was, and moves the root's uses over to it.
pub fn emit<'c>(plans: &[Selection<'c>], import: &mut Import<'c>, hvx: Hvx) {
    let mut emitters: Vec<_> = plans
        .iter()
        .map(|plan| Emitter {
            plan,
            hvx,
            built: HashMap::new(),
            scalars: Portable::new(1),
            sealed_reads: Vec::new(),
        })
        .collect();
    let mut in_order = HashMap::new();
    for emitter in &mut emitters {
        remark(emitter.plan);
        for output in &emitter.plan.outputs {
            let value = emitter.output(import, output);
            output.uses.iter().for_each(|found| found.user.set_operand(found.index, value));
            if output.in_order {
                in_order.insert(output.value, value);
            }
        }
    }
    // A sealed input may have been read before its own plan was emitted.
    for read in emitters.iter().flat_map(|emitter| &emitter.sealed_reads) {
        let source = read.operand(0);
        read.replace(&[in_order.get(&source).copied().unwrap_or(source)]);
    }
}

/// Names, at the loop round a plan, the instructions that do more than one `arith` op would.
fn remark(plan: &Selection) {
    use Kind::*;
    let Some(for_op) = plan.outputs.first().and_then(|output| For::of(output.place.parent()?))
    else {
        return;
    };
    let results = plan.outputs.iter().flat_map(|output| output.regs.clone());
    let notable = |reg: Reg| match plan.program[reg] {
        Step::Apply(instruction, _) => {
            let is_plain = matches!(
                instruction.kind(),
                Lo | Hi | Combine | Splat | Add | Sub | And | Or | Xor | Not | Select | Eq | Gt
            );
            (!is_plain).then(|| instruction.name().trim_end_matches("_acc"))
        }
        _ => None,
    };
    let names =
        plan.program.needed(results, |_| false).into_iter().filter_map(notable).unique().join(", ");
    if !names.is_empty() {
        for_op.location().remark_done(format_args!("selected the HVX instructions {names}"));
    }
}

struct Emitter<'a, 'c> {
    plan: &'a Selection<'c>,
    hvx: Hvx,
    built: HashMap<Reg, Value<'c>>,
    scalars: Portable<'c>,
    /// Casts that change nothing, and stand for sealed inputs until all plans are emitted.
    sealed_reads: Vec<Op<'c>>,
}

impl<'c> Emitter<'_, 'c> {
    fn output(&mut self, import: &mut Import<'c>, output: &Output<'c>) -> Value<'c> {
        let builder = Builder::before(output.place).at(output.value.location());
        for reg in self
            .plan
            .program
            .needed(output.regs.iter().copied(), |reg| self.built.contains_key(&reg))
        {
            let value = self.step(import, builder, reg);
            self.built.insert(reg, value);
        }
        let registers: Vec<Value> = output.regs.iter().map(|reg| self.built[reg]).collect();
        let of = output.value.ty();
        let joined =
            join(builder, &registers, if of.bits() == Some(64) { as_words(of) } else { of });
        builder.bitcast(joined, of)
    }

    fn step(&mut self, import: &mut Import<'c>, builder: Builder<'c>, reg: Reg) -> Value<'c> {
        match self.plan.program[reg] {
            Step::Input { source, int, index } => {
                let origin = import.origin(source);
                let mut value = origin.value;
                if origin.sealed {
                    value = builder.cast("builtin.unrealized_conversion_cast", value, value.ty());
                    self.sealed_reads.extend(value.definer());
                }
                if int.bits == 64 {
                    let lanes = self.hvx.length() / 4;
                    let words = builder.bitcast(value, as_words(value.ty()));
                    return slice(builder, words, 2 * origin.first_lane + index * lanes, lanes);
                }
                let lanes = 8 * self.hvx.length() / int.bits as usize;
                let extended = builder.resize(value, value.ty().with_bits(int.bits), int.signed);
                slice(builder, extended, origin.first_lane + index * lanes, lanes)
            }
            Step::Scalar(id) => self.scalars.scalar(import, builder, id, 32),
            Step::Word { ref parts, bits } => {
                pack_word(import, &mut self.scalars, builder, parts, bits)
            }
            Step::Apply(instruction, ref operands) => {
                let operands: Vec<Value> = operands.iter().map(|reg| self.built[reg]).collect();
                self.hvx.build(builder, instruction, &operands)
            }
        }
    }
}
