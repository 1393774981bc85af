//! `--hvx-select-floats`: vectors of floats become vectors of their bits, which HVX registers hold.
//!
//! ```text
//! %x = vector.load %m : vector<32xf32>        %x = vector.load %m_as_i32 : vector<32xi32>
//! %p = arith.mulf %x, %k                 =>   %p = hvx.float_mul ieee %x, %k
//! %s = arith.addf %p, %y                      %q = hvx.float_add qfloat_ieee %p, %y
//!                                             %s = hvx.to_ieee qfloat %q
//! ```
//!
//! An op moves bits, or becomes [qfloat instructions](qfloat) where the options allow them, or exact
//! integer code for `--hvx-select`. Any other op keeps its floats, and is later split into scalars.

mod moves;
mod newton;
mod qfloat;
mod webs;

use polyhex_analysis::flags::has_fast_math;
use polyhex_analysis::{Combiner, Options, TARGET_OPTIONS, options_of};
use polyhex_dialect_hvx::Hvx;
use polyhex_ir::prelude::*;
use polyhex_vector::legalize::floats::{Bits, Format, Steps, exact, uses_qfloats};
use std::collections::HashMap;

use crate::select::registers::{join, slice, split};

pub struct SelectFloats;

impl Pass for SelectFloats {
    const NAME: &'static str = "hvx-select-floats";
    const SUMMARY: &'static str =
        "Hold float vectors as integers, and compute with HVX floats or exact integer code";
    const OPTIONS: &'static [PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let options = options_of(root, given)?;
        if !options.target.is_hexagon() {
            return Ok(());
        }
        let ops = webs::worth_converting(root, &options);
        let mut selector = Selector {
            hvx: Hvx::new(options.target.vector_bytes),
            options,
            bits: HashMap::new(),
            registers: HashMap::new(),
            qfloats: HashMap::new(),
            halves: HashMap::new(),
        };
        let mut edges = Vec::new();
        for &op in &ops {
            if op.region_count() > 0 {
                edges.extend(selector.retype_results(op));
            } else if !op.is_terminator() {
                selector.convert(op);
            }
        }
        edges.into_iter().for_each(|edge| selector.connect(edge));
        if !ops.is_empty() {
            root.erase_dead_ops();
        }
        Ok(())
    }
}

type Registers<'c> = Vec<Value<'c>>;

/// Each float is known by the integer vector of its IEEE bits. What no op ends up using is erased.
struct Selector<'c> {
    options: Options,
    hvx: Hvx,
    /// For each value of floats. Those of a memref are its view as integers.
    bits: HashMap<Value<'c>, Value<'c>>,
    /// The registers that some bits were joined from.
    registers: HashMap<Value<'c>, Registers<'c>>,
    /// The qfloats that some bits were converted from.
    qfloats: HashMap<Value<'c>, Registers<'c>>,
    /// The `f16` that some bits were extended from.
    halves: HashMap<Value<'c>, Value<'c>>,
}

/// The op that a reduction of floats applies, if it may apply it in any order.
fn reorderable(reduction: Op) -> Option<&'static str> {
    let combiner = Combiner::of_kind(reduction, reduction.result(0).ty())?;
    let rounds = matches!(combiner, Combiner::AddF | Combiner::MulF);
    (!rounds || has_fast_math(reduction, "reassoc")).then(|| combiner.name())
}

impl<'c> Selector<'c> {
    fn convert(&mut self, op: Op<'c>) {
        let b = Builder::before(op);
        let result = match op.name() {
            "vector.reduction" => Some(self.reduce(b, op)),
            _ if moves::is_move(op) => self.move_bits(b, op),
            _ => {
                let operands = op.operands().into_iter();
                let operands = Vec::from_iter(operands.map(|it| Bits { b, value: self.bits(it) }));
                let result = self.select(op, &operands).or_else(|| exact(op, &operands));
                Some(result.expect("each op with a price has a form").value)
            }
        };
        op.replace(result.map(|value| self.as_type(b, value, op.result(0).ty())).as_slice());
    }

    /// Bits as the floats that they stand for, which the ops that are not converted go on using.
    fn as_type(&mut self, b: Builder<'c>, value: Value<'c>, of: Type<'c>) -> Value<'c> {
        if value.ty() == of {
            return value;
        }
        let floats = b.cast("arith.bitcast", value, of);
        self.bits.insert(floats, value);
        floats
    }

    fn registers(&mut self, bits: Bits<'c>) -> Registers<'c> {
        let known = self.registers.get(&bits.value).cloned();
        known.unwrap_or_else(|| split(bits.b, bits.value, self.hvx.length()))
    }

    fn joined(&mut self, b: Builder<'c>, registers: Registers<'c>, of: Type<'c>) -> Bits<'c> {
        let value = join(b, &registers, of);
        self.registers.insert(value, registers);
        Bits { b, value }
    }

    /// Folds the vector in half until one lane is left.
    fn reduce(&mut self, b: Builder<'c>, op: Op<'c>) -> Value<'c> {
        let (of, name) = (op.result(0).ty(), reorderable(op).expect("it has a price"));
        let format = Format::of(of).expect("it has a price");
        let mut total = Bits { b, value: self.bits(op.operand(0)) };
        let each = self.options.target.lanes(format.width as u32);
        let mut live = total.value.ty().lanes().unwrap_or(1);
        while live > 1 {
            let (half, whole) = (live / 2, total.value.ty().lanes().unwrap_or(1));
            let (low, high) = match half < each {
                true => {
                    let rotation =
                        Vec::from_iter((0..whole).map(|it| ((it + half) % whole) as i64));
                    (total.value, b.shuffle(total.value, total.value, &rotation))
                }
                false => (slice(b, total.value, 0, half), slice(b, total.value, half, half)),
            };
            let operands = [total.with(low), total.with(high)];
            let folded = self.apply(name, format, &operands);
            total = folded.or_else(|| format.apply(name, &operands)).expect("it has a price");
            live = half;
        }
        let total = b.cast("arith.bitcast", b.extract(total.value, 0), of);
        op.operands().get(1).map_or(total, |&initial| b.binary(name, initial, total))
    }

    fn uses_qfloats(&self, format: Format) -> bool {
        uses_qfloats(format, &self.options)
    }
}

/// What `op` would take in scalars for each lane, if it has a vector form. A move takes nothing.
fn scalar_steps(op: Op, options: &Options) -> Option<u32> {
    if op.is("vector.reduction") {
        Steps::in_vectors(reorderable(op)?, Format::of(op.result(0).ty())?, options)?;
        return op.operand(0).ty().lanes()?.is_power_of_two().then_some(1);
    }
    if moves::is_move(op) {
        return Some(0);
    }
    Steps::of(op, options).filter(|steps| steps.vector.is_some()).map(|steps| steps.scalar.into())
}
