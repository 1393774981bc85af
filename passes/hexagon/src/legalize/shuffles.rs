//! Replaces the shuffles of registers and pairs by the instructions of their plans.

use super::permute::{Half, LOOKUP_SEGMENT, Merge, Network, Permutation, Reorder, lookup_segments};
use super::trace::{Choice, Register, Tracer};
use super::{masks, registers};
use polyhex_dialect_hvx::{Hvx, Instruction};
use polyhex_ir::prelude::*;
use std::collections::{HashMap, HashSet};

pub fn select(root: Op, hvx: Hvx) {
    let mut tracer = Tracer::new(hvx);
    let shuffles: Vec<_> = root.descendants().into_iter().filter(|&op| tracer.add(op)).collect();
    // Users first: a shuffle that they all see through is never planned.
    let is_shuffle: HashSet<_> = shuffles.iter().copied().collect();
    let mut pending: Vec<_> = shuffles
        .iter()
        .map(|op| op.result(0))
        .filter(|&value| escapes(value, &is_shuffle))
        .collect();
    let mut choices = HashMap::new();
    while let Some(value) = pending.pop() {
        if value.definer().is_some_and(|op| is_shuffle.contains(&op))
            && !choices.contains_key(&value)
        {
            let parts = 0..registers(hvx, value.ty()).unwrap_or(1);
            let parts: Vec<_> = parts.map(|part| tracer.choose(Register { value, part })).collect();
            pending
                .extend(parts.iter().flat_map(|choice| &choice.sources).map(|source| source.value));
            choices.insert(value, parts);
        }
    }
    let mut emitter = Emitter {
        hvx,
        built: HashMap::new(),
        as_bytes: HashMap::new(),
        deals: Vec::new(),
        replaced: HashMap::new(),
    };
    for op in shuffles {
        if let Some(parts) = choices.get(&op.result(0)) {
            emitter.replace(op, parts);
        }
    }
    emitter.pack_lone_halves();
    for op in root.descendants() {
        if let Some(instruction) = unpacking(hvx, op) {
            op.replace(&[hvx.build(Builder::before(op), instruction, &op.operands())]);
        }
    }
}

/// The instruction for an extension of a register to a pair.
fn unpacking(hvx: Hvx, op: Op) -> Option<Instruction> {
    let instructions = match op.name() {
        "arith.extsi" => [Instruction::vunpackb, Instruction::vunpackh],
        "arith.extui" => [Instruction::vunpackub, Instruction::vunpackuh],
        _ => return None,
    };
    let (from, to) = (op.operand(0).ty(), op.result(0).ty());
    (registers(hvx, from)? == 1 && registers(hvx, to)? == 2)
        .then(|| instructions[usize::from(from.bits() == Some(16))])
}

/// Whether any op but these shuffles needs `value`.
fn escapes<'c>(value: Value<'c>, shuffles: &HashSet<Op<'c>>) -> bool {
    value.users().iter().any(|user| match user.name() {
        "vector.bitcast" | "hvx.lo" | "hvx.hi" | "hvx.combine" => {
            polyhex_ir::deeper(|| escapes(user.result(0), shuffles))
        }
        _ => !shuffles.contains(user),
    })
}

/// An instruction on byte registers and a constant, in a block.
type Key<'c> = (Block<'c>, Instruction, Vec<Value<'c>>, Option<i32>);

struct Emitter<'c> {
    hvx: Hvx,
    /// What was built, so that the registers of one result share their pairs.
    built: HashMap<Key<'c>, Value<'c>>,
    as_bytes: HashMap<(Block<'c>, Value<'c>), Value<'c>>,
    /// Each `vdeal` of bytes or halfwords, with that size.
    deals: Vec<(Value<'c>, usize)>,
    replaced: HashMap<Register<'c>, Value<'c>>,
}

impl<'c> Emitter<'c> {
    fn replace(&mut self, op: Op<'c>, parts: &[Choice<'c>]) {
        let (b, value) = (Builder::before(op), op.result(0));
        let mut registers = Vec::new();
        for (part, choice) in parts.iter().enumerate() {
            let sources: Vec<_> =
                choice.sources.iter().map(|&source| self.source(b, source)).collect();
            let register = if sources.is_empty() {
                b.poison(self.bytes(b, 1))
            } else {
                self.emit(b, &choice.plan, &sources)
            };
            self.replaced.insert(Register { value, part }, register);
            registers.push(register);
        }
        let pair_of = |register: Value<'c>, half| register.defined_by(half).map(|op| op.operand(0));
        let whole = match registers[..] {
            [low, high] => match pair_of(low, "hvx.lo") {
                Some(pair) if pair_of(high, "hvx.hi") == Some(pair) => pair,
                _ => self.hvx.combine(b, high, low),
            },
            _ => registers[0],
        };
        value.replace_uses(bitcast(b, whole, value.ty()));
    }

    fn bytes(&self, b: Builder<'c>, registers: usize) -> Type<'c> {
        b.ctx().int_type(8).with_lanes(registers * self.hvx.length())
    }

    fn source(&mut self, b: Builder<'c>, register: Register<'c>) -> Value<'c> {
        if let Some(&replacement) = self.replaced.get(&register) {
            return replacement;
        }
        let count = registers(self.hvx, register.value.ty()).unwrap_or(1);
        let (value, of) = (register.value, self.bytes(b, count));
        let bytes =
            *self.as_bytes.entry((b.block(), value)).or_insert_with(|| b.bitcast(value, of));
        if count == 1 { bytes } else { self.half(b, bytes, [Half::Low, Half::High][register.part]) }
    }

    fn half(&mut self, b: Builder<'c>, pair: Value<'c>, half: Half) -> Value<'c> {
        self.build(
            b,
            if half == Half::Low { Instruction::lo } else { Instruction::hi },
            &[pair],
            None,
        )
    }

    /// Builds an instruction whose last operand may be a constant, and returns its result as bytes.
    fn build(
        &mut self,
        b: Builder<'c>,
        instruction: Instruction,
        operands: &[Value<'c>],
        constant: Option<i32>,
    ) -> Value<'c> {
        let key = (b.block(), instruction, operands.to_vec(), constant);
        if let Some(&result) = self.built.get(&key) {
            return result;
        }
        let operands: Vec<_> = operands
            .iter()
            .copied()
            .chain(constant.map(|constant| self.hvx.word(b, constant)))
            .collect();
        let result = self.hvx.build(b, instruction, &operands);
        let result =
            b.bitcast(result, self.bytes(b, registers(self.hvx, result.ty()).unwrap_or(1)));
        self.built.insert(key, result);
        result
    }

    fn emit(&mut self, b: Builder<'c>, plan: &Permutation, sources: &[Value<'c>]) -> Value<'c> {
        let constant = |of: Type<'c>, bytes: &[u8]| {
            b.ints(of, &Vec::from_iter(bytes.iter().map(|&byte| i64::from(byte))))
        };
        match plan {
            Permutation::Source(number) => sources[*number],
            Permutation::Reorder(reorder, input) => {
                let input = self.emit(b, input, sources);
                let instruction = match *reorder {
                    Reorder::Rotate(start) => {
                        return self.merge(b, Merge::Align(start), input, input);
                    }
                    Reorder::Interleave(1) => Instruction::vshuffb,
                    Reorder::Interleave(_) => Instruction::vshuffh,
                    Reorder::Deinterleave(1) => Instruction::vdealb,
                    Reorder::Deinterleave(_) => Instruction::vdealh,
                };
                self.build(b, instruction, &[input], None)
            }
            Permutation::Merge(merge, [low, high]) => {
                let (low, high) = (self.emit(b, low, sources), self.emit(b, high, sources));
                self.merge(b, *merge, low, high)
            }
            Permutation::Blend(mask, [off, on]) => {
                let (off, on) = (self.emit(b, off, sources), self.emit(b, on, sources));
                b.select(masks::constant(b, self.hvx, mask), on, off)
            }
            Permutation::Route(network, control, input) => {
                let input = self.emit(b, input, sources);
                let instruction = if *network == Network::Delta {
                    Instruction::vdelta
                } else {
                    Instruction::vrdelta
                };
                self.hvx.build(b, instruction, &[input, constant(input.ty(), control)])
            }
            Permutation::Lookup(indices, tables) => {
                let tables: Vec<_> =
                    tables.iter().map(|table| self.emit(b, table, sources)).collect();
                let index = constant(tables[0].ty(), indices);
                let found =
                    lookup_segments(indices).fold(None, |so_far: Option<Value<'c>>, segment| {
                        let instruction = if so_far.is_some() {
                            Instruction::vlutvvb_oracc
                        } else {
                            Instruction::vlutvvb
                        };
                        let operands: Vec<_> = so_far
                            .into_iter()
                            .chain([index, tables[segment * LOOKUP_SEGMENT / self.hvx.length()]])
                            .collect();
                        Some(self.build(b, instruction, &operands, Some(segment as i32)))
                    });
                found.unwrap_or(index)
            }
        }
    }

    fn merge(
        &mut self,
        b: Builder<'c>,
        merge: Merge,
        low: Value<'c>,
        high: Value<'c>,
    ) -> Value<'c> {
        /// `valign` and `vlalign` take a distance below this without a scalar register.
        const IMMEDIATE: usize = 8;
        let width = self.hvx.length();
        let (instruction, constant, half) = match merge {
            Merge::Align(start) if width - start < IMMEDIATE => {
                (Instruction::vlalignb, Some(width - start), None)
            }
            Merge::Align(start) => (Instruction::valignb, Some(start), None),
            Merge::Shuffle(1, Half::Low) => (Instruction::vshuffeb, None, None),
            Merge::Shuffle(1, Half::High) => (Instruction::vshuffob, None, None),
            Merge::Shuffle(2, Half::Low) => (Instruction::vshufeh, None, None),
            Merge::Shuffle(2, Half::High) => (Instruction::vshufoh, None, None),
            Merge::Shuffle(control, half) => (Instruction::vshuffvdd, Some(control), Some(half)),
            Merge::Deal(control, half) => (Instruction::vdealvdd, Some(control), Some(half)),
        };
        let result =
            self.build(b, instruction, &[high, low], constant.map(|constant| constant as i32));
        match merge {
            Merge::Deal(control, _) if width - control <= 2 => {
                self.deals.push((result, width - control))
            }
            _ => {}
        }
        half.map_or(result, |half| self.half(b, result, half))
    }

    /// Half of a `vdeal` is a `vpack`, which needs neither a pair nor the shift unit.
    fn pack_lone_halves(&self) {
        for &(pair, size) in &self.deals {
            let (&[half], Some(deal)) = (&pair.users()[..], pair.definer()) else { continue };
            let instructions = match half.name() {
                "hvx.lo" => [Instruction::vpackeb, Instruction::vpackeh],
                "hvx.hi" => [Instruction::vpackob, Instruction::vpackoh],
                _ => continue,
            };
            let b = Builder::before(half);
            let packed = self.hvx.build(b, instructions[size - 1], &deal.operands()[..2]);
            half.replace(&[b.bitcast(packed, half.result(0).ty())]);
        }
    }
}

/// A bitcast, or the value that an earlier one was made from.
fn bitcast<'c>(b: Builder<'c>, value: Value<'c>, to: Type<'c>) -> Value<'c> {
    let original = value.defined_by("vector.bitcast").map(|op| op.operand(0));
    b.bitcast(original.unwrap_or(value), to)
}
