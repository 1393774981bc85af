//! Cheaper forms of what fusion brings together in one expression.

use super::{
    arithmetic::Number,
    expr::{Id, Reduce},
    model::Graph,
    quantized::small_integer,
};
use polyhex_analysis::Int;
use polyhex_ir::prelude::*;

/// An `f32` of this size has a last bit that is worth 1, and 22 low bits of zero.
const ROUNDER: f64 = (3 << 22) as f64;

pub fn simplify(graph: &mut Graph) {
    graph.replace_nests(|graph, mut nest| {
        let (lane, location) = (nest.loops.last().copied(), nest.location);
        nest.stores[0].value = graph.rewrite(nest.value(), &mut |graph, id| {
            let exact = [
                undo_widening,
                narrow_conversion,
                multiply_out,
                quantize_by_adding,
                extreme_of_bits,
            ];
            let new = exact.into_iter().find_map(|rule| rule(graph, id));
            if new.is_some() || !graph.options.fast_math {
                return new;
            }
            let product = reciprocal(graph, id, lane);
            merge_scales(graph, product.unwrap_or(id), location).or(product)
        });
        vec![nest]
    });
}

/// `trunc(ext(x)) = x`
fn undo_widening(graph: &mut Graph, id: Id) -> Option<Id> {
    let [wide] = graph.as_op(id, "arith.trunci")?;
    let [narrow] = graph.as_op(wide, "arith.extsi").or(graph.as_op(wide, "arith.extui"))?;
    (graph.ty(narrow) == graph.ty(id)).then_some(narrow)
}

/// `float(i64(byte) - zero) = float(i32(byte) - zero)`
fn narrow_conversion(graph: &mut Graph, id: Id) -> Option<Id> {
    let [wide] = graph.as_op(id, "arith.sitofp").filter(|&[it]| graph.ty(it).bits() == Some(64))?;
    let [widened, zero] = graph.as_op(wide, "arith.subi")?;
    let [(left, left_range), (right, right_range)] =
        [small_integer(graph, widened)?, small_integer(graph, zero)?];
    (left_range - right_range).fits(Int::signed(32)).then(|| {
        let difference = graph.subtract(left, right);
        graph.apply("arith.sitofp", &[difference], graph.ty(id))
    })
}

/// `x ^ 2 = x * x`, and under `--fast-math` likewise for 3 and 4.
fn multiply_out(graph: &mut Graph, id: Id) -> Option<Id> {
    let is_fast = graph.options.fast_math;
    let [base, power] =
        graph.as_op(id, "math.fpowi").or(graph.as_op(id, "math.powf").filter(|_| is_fast))?;
    let power = graph.as_float(power).or(graph.as_int(power).map(|it| it as f64))?;
    let is_small = power == 2.0 || is_fast && [3.0, 4.0].contains(&power);
    is_small.then(|| (1..power as usize).fold(base, |product, _| graph.multiply(product, base)))
}

/// `int(clamp(roundeven(x) + zero, low, high)) = bits(clamp(x, low - zero, high - zero) + ROUNDER) + zero`
///
/// For a NaN the conversion is poison, so the clamp need not keep one.
fn quantize_by_adding(graph: &mut Graph, id: Id) -> Option<Id> {
    let [clamped] = graph.as_op(id, "arith.fptoui").or(graph.as_op(id, "arith.fptosi"))?;
    let (float, bits) = (graph.ty(clamped), graph.ty(id).bits().filter(|&bits| bits <= 16)?);
    let has_floats = float.bits() == Some(32) && graph.options.target.float_lane_bits.contains(&32);
    let [raised, high] = graph.as_op(clamped, "arith.minimumf").filter(|_| has_floats)?;
    let [shifted, low] = graph.as_op(raised, "arith.maximumf")?;
    let is_small = |bound: &f64| bound.fract() == 0.0 && bound.abs() <= 65536.0;
    graph.as_float(low).filter(is_small).zip(graph.as_float(high).filter(is_small))?;
    let [rounded, zero] =
        graph.as_op(shifted, "arith.addf").unwrap_or([shifted, graph.float(float, 0.0)]);
    let ([mut value], (whole_zero, _)) =
        (graph.as_op(rounded, "math.roundeven")?, small_integer(graph, zero)?);
    let exact = graph.attrs(&[]);
    for (bound, test) in [(low, FloatTest::Greater), (high, FloatTest::Less)] {
        let bound = graph.op("arith.subf", exact, &[bound, zero], float);
        let is_inside = graph.compare(test, value, bound);
        value = graph.apply("arith.select", &[is_inside, value, bound], float);
    }
    // An even zero point changes no tie, so it can be added at once.
    let even = graph.as_int(whole_zero).filter(|it| it % 2 == 0).unwrap_or(0);
    let (rounder, added) =
        (graph.float(float, ROUNDER + even as f64), graph.int(graph.ty(whole_zero), even));
    let sum = graph.op("arith.addf", exact, &[value, rounder], float);
    let (word, rest) = (
        graph.apply("arith.bitcast", &[sum], graph.ty(whole_zero)),
        graph.subtract(whole_zero, added),
    );
    let word = graph.add(word, rest);
    Some(graph.resize(word, bits, true))
}

/// The maximum or minimum of a row of floats, as that of integers in the same order.
///
/// The float op has to order zeros and keep NaNs, which takes many instructions at each step of a
/// reduction across lanes.
fn extreme_of_bits(graph: &mut Graph, id: Id) -> Option<Id> {
    let (reduce, float) = (graph.as_reduce(id)?.clone(), graph.ty(id));
    let kinds =
        [("arith.maximumf", "arith.maxsi", i32::MAX), ("arith.minimumf", "arith.minsi", i32::MIN)];
    let ([a, b], name, nan) =
        kinds.into_iter().find_map(|it| Some((graph.as_op(reduce.step, it.0)?, it.1, it.2)))?;
    let term = if a == reduce.accumulator { b } else { a };
    let is_along_row = graph.load_stride(graph.main_load(term)?, *reduce.loops.last()?) == 1.0;
    let is_plain = [a, b].contains(&reduce.accumulator) && !graph.uses(term, reduce.accumulator);
    let has_floats = float.is_float()
        && float.bits() == Some(32)
        && graph.options.target.float_lane_bits.contains(&32);
    if !is_plain || !is_along_row || !has_floats || graph.iterations(&reduce.loops) < 16.0 {
        return None;
    }
    let word = graph.ctx.int_type(32);
    let [sign, magnitude, nan] = [31, i32::MAX, nan].map(|it| graph.int(word, it.into()));
    // A negative number's magnitude is inverted. Doing so twice gives the float again.
    let reorder = |graph: &mut Graph<'_>, bits| {
        let word = graph.ty(bits);
        let is_negative = graph.apply("arith.shrsi", &[bits, sign], word);
        let inverted = graph.apply("arith.andi", &[is_negative, magnitude], word);
        graph.apply("arith.xori", &[bits, inverted], word)
    };
    let [initial, term] = [reduce.initial, term].map(|value| {
        let bits = graph.apply("arith.bitcast", &[value], word);
        let (is_nan, key) =
            (graph.compare(FloatTest::Unordered, value, value), reorder(graph, bits));
        graph.apply("arith.select", &[is_nan, nan, key], word)
    });
    let accumulator = graph.accumulator(word);
    let step = graph.apply(name, &[accumulator, term], word);
    let key = graph.reduce(Reduce { loops: reduce.loops, accumulator, initial, step });
    let bits = reorder(graph, key);
    Some(graph.apply("arith.bitcast", &[bits], float))
}

/// Whether all elements of a constant are. One that has overflowed would make NaNs of finite results.
fn is_finite<'c>(graph: &mut Graph<'c>, id: Id, location: Location<'c>) -> bool {
    let number = Number::of(graph.ty(id), &graph.options);
    number
        .zip(graph.lanes_of(id, location))
        .is_some_and(|(number, all)| all.iter().all(|&it| number.decode(it).is_finite()))
}

/// `x / y = x * (1 / y)`, if `y` changes less often.
fn reciprocal(graph: &mut Graph, id: Id, lane: Option<Id>) -> Option<Id> {
    let [dividend, divisor] =
        graph.as_op(id, "arith.divf").filter(|_| graph.ty(id).bits() >= Some(32))?;
    let is_rare = graph.free(divisor).len() < graph.free(dividend).len()
        && graph.ty(id).is_float()
        && (graph.is_constant(divisor) || !graph.uses(divisor, lane?));
    is_rare.then(|| {
        let one = graph.float(graph.ty(id), 1.0);
        let inverse = graph.apply("arith.divf", &[one, divisor], graph.ty(id));
        graph.multiply(dividend, inverse)
    })
}

/// The operands of the op `name`, if just one is constant. That comes second.
fn with_constant(graph: &Graph, id: Id, name: &str) -> Option<[Id; 2]> {
    let [a, b] = graph.as_op(id, name)?;
    let [is_a, is_b] = [a, b].map(|it| graph.is_constant(it));
    (is_a != is_b).then_some(if is_a { [b, a] } else { [a, b] })
}

/// `(x * a + b) * c = x * (a * c) + b * c`, for constants `a`, `b` and `c`.
fn merge_scales<'c>(graph: &mut Graph<'c>, id: Id, location: Location<'c>) -> Option<Id> {
    let [inner, c] =
        with_constant(graph, id, "arith.mulf").filter(|_| graph.ty(id).bits() >= Some(32))?;
    let sum = with_constant(graph, inner, "arith.addf");
    let [x, a] = with_constant(graph, sum.map_or(inner, |it| it[0]), "arith.mulf")?;
    let scale = graph.multiply(a, c);
    let offset = sum.map(|[_, b]| graph.multiply(b, c));
    [scale].into_iter().chain(offset).all(|it| is_finite(graph, it, location)).then_some(())?;
    let scaled = graph.multiply(x, scale);
    Some(offset.map_or(scaled, |it| graph.add(scaled, it)))
}
