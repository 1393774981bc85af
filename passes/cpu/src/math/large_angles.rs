//! Payne and Hanek's reduction, for angles so large that it takes hundreds of bits of π.
//!
//! Such angles are rare. So one private function reduces them, a lane at a time, behind a branch.

use super::coefficients::TWO_OVER_PI;
use super::real::Real;
use polyhex_analysis::{Combiner, symbols::Names};
use polyhex_ir::{DYNAMIC, prelude::*};
use polyhex_vector::legalize::floats::Bits;

/// The bits of [`TWO_OVER_PI`].
const TABLE_BITS: i64 = 1216;
/// The number of quarter turns is kept modulo 4, in fixed point with so many bits in all.
const WIDTH: i64 = 192;
/// π / 4 times 2^64.
const QUARTER_PI: u64 = 0xc90f_daa2_2168_c235;
/// The remainder is converted in pieces of so many bits, each of which an `f64` holds.
const PIECE: i64 = 48;

pub struct LargeAngles<'c> {
    module: Op<'c>,
    function: Option<String>,
}

impl<'c> LargeAngles<'c> {
    pub fn new(module: Op<'c>) -> Self {
        Self { module, function: None }
    }

    /// `r` and `q`, such that `x = r + q π/2` give or take whole turns. Where `is_large` does not
    /// hold, they are `x` and 0.
    pub fn reduce(&mut self, x: Real<'c>, is_large: Bits<'c>) -> (Real<'c>, Real<'c>) {
        let (b, of, module) = (x.b, x.value.ty(), self.module);
        let name = self.function.get_or_insert_with(|| define(module, x));
        let unreduced = [x.value, x.like(0.0).value];
        let scalar = |b: Builder<'c>, angle: Value<'c>| {
            let wide = Real { b, ..x }.with(angle).to_double().value;
            let results = b.call(name, &[wide], &[wide.ty(); 2]).results().into_iter();
            let narrow = |value| Real { b, ..x }.with(value).to_single().value;
            results.map(|value| if wide == angle { value } else { narrow(value) }).collect()
        };
        let reduced = match of.lanes() {
            None => rarely(b, is_large.value, &unreduced, |b| scalar(b, x.value)),
            Some(lanes) => {
                let any = b.op("vector.reduction").operands(&[is_large.value]);
                let any = any.attr("kind", Combiner::Or.kind(b.ctx())).value(b.ctx().int_type(1));
                rarely(b, any, &unreduced, |b| {
                    let [first, end, step] = [0, lanes as i64, 1].map(|it| b.index(it));
                    let each = b.for_loop(first, end, step, &unreduced, |b, lane, so_far| {
                        let parts: Vec<_> = scalar(b, at_lane(b, "extract", &[x.value, lane]));
                        let pairs = parts.into_iter().zip(so_far);
                        pairs
                            .map(|(part, &into)| at_lane(b, "insert", &[part, into, lane]))
                            .collect()
                    });
                    let pairs = each.results().into_iter().zip(unreduced);
                    pairs.map(|(new, old)| b.select(is_large.value, new, old)).collect()
                })
            }
        };
        (x.with(reduced[0]), x.with(reduced[1]))
    }
}

/// What `rare` builds if `condition` holds, and else `usual`.
fn rarely<'c>(
    b: Builder<'c>,
    condition: Value<'c>,
    usual: &[Value<'c>],
    rare: impl Fn(Builder<'c>) -> Vec<Value<'c>>,
) -> Vec<Value<'c>> {
    let unlikely = b.op("llvm.intr.expect").operands(&[condition, b.bool(false)]);
    let types = Vec::from_iter(usual.iter().map(|value| value.ty()));
    let branch = |b, holds| if holds { rare(b) } else { usual.to_vec() };
    b.if_else(unlikely.value(condition.ty()), &types, branch).results()
}

/// `vector.extract` or `vector.insert`, whose last operand is the lane.
fn at_lane<'c>(b: Builder<'c>, verb: &str, operands: &[Value<'c>]) -> Value<'c> {
    let vector = operands[operands.len() - 2].ty();
    b.op(&format!("vector.{verb}"))
        .operands(operands)
        .attr("static_position", b.ctx().dense_i64_attr(&[DYNAMIC]))
        .value(if verb == "insert" { vector } else { vector.element() })
}

/// Adds the function from an `f64` of at least 1 to `r` and `q`, and returns its name.
fn define<'c>(module: Op<'c>, model: Real<'c>) -> String {
    let (name, ctx) = (Names::of(module).fresh("reduce.angle"), module.ctx());
    let (double, location) = (ctx.parse_type("f64"), model.b.location());
    let function =
        Builder::at_start(module.body(), location).declare_function(&name, &[double], &[double; 2]);
    function.set_flag("no_inline");
    let body = function.region(0).add_block(&[double]);
    let b = Builder::at_end(body, location);
    let x = Real { b, ..model }.with(body.argument(0));

    // `|x|` is `significand * 2^(biased - 1075)`. The table's earlier bits make whole turns of it.
    let (size, table_type) = (x.abs().bits(), ctx.int_type(TABLE_BITS as u32));
    let (biased, significand) = ((size >> 52).max(1023), size & ((1 << 52) - 1) | 1 << 52);
    let table = b.constant(table_type, ctx.parse_attr(&format!("{TWO_OVER_PI} : {table_type}")));
    let later_bits = size.like(TABLE_BITS + 1075 - (WIDTH - 2)) - biased;
    let window = (size.with(table) >> later_bits.resize(TABLE_BITS, false)).resize(WIDTH, false);
    let turns = window * significand.resize(WIDTH, false);

    let fraction = turns << 2;
    let nearest = ((turns >> (WIDTH - 2)) + (fraction >> (WIDTH - 1))).resize(64, false);
    let rest =
        fraction.binary("arith.shrsi", 64) * size.like(QUARTER_PI as i64).resize(WIDTH, false);
    let as_float = |integer: Bits<'c>| x.with(b.cast("arith.sitofp", integer.value, double));
    let piece = |number: i64| {
        let lowest = WIDTH - PIECE * (number + 1);
        let bits = rest.binary("arith.shrsi", lowest).resize(64, false);
        let bits = if number == 0 { bits } else { bits & ((1 << PIECE) - 1) };
        as_float(bits) * 2f64.powi((lowest + 1 - WIDTH) as i32)
    };
    // An infinity becomes a NaN.
    let nan_unless_finite = x + -x;
    let (r, sign) = (piece(0) + piece(1) + piece(2) + nan_unless_finite, x.like(1.0).copysign(x));
    b.func_return(&[(r * sign).value, (as_float(nearest) * sign).value]);
    name
}
