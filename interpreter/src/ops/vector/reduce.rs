//! Reductions, contractions and scans. Each combines its terms with the accumulator one at a time,
//! in lexicographic order, and skips those whose mask is off.

use super::outer_mask;
use crate::{
    Machine,
    code::{Instruction, Slot, compute, instruction},
    fault::Step,
    kernel::{Kernel, kernel},
    number::{Format, convert, float},
    ops::{
        arith::{Neutral, combiner},
        view::dimension,
    },
    shape::{self, dot, for_each_point, row_major_strides},
    translate::{Translator, keywords},
    value::Lane,
};
use polyhex_ir::{AttributeExt, Op, Type, TypeExt, indexing_maps};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (operands, result, of) = (t.operands(op), t.result(op), op.result(0).ty());
    let kind = Some(keywords(op, "kind").remove(0))
        .filter(|kind| !kind.is_empty())
        .unwrap_or("add".into());
    let (combine, mask) = (combiner(t, op, &kind, of)?, outer_mask(t, op));
    let shape_of = |at: usize| op.operand(at).ty().static_shape();
    let all = |rank: usize| (0..rank as i64).collect::<Vec<_>>();
    let (space, maps, step) = match name {
        "reduction" => {
            let neutral = Neutral::new(t, &kind, of)?;
            return reduction(operands, mask, result, combine, neutral, kind == "add");
        }
        "scan" => return scan(t, op, combine),
        "multi_reduction" => {
            let (space, reduced) = (shape_of(0)?, op.ints_attr("reduction_dims")?);
            let kept = all(space.len()).into_iter().filter(|dim| !reduced.contains(dim)).collect();
            let step = kernel(move |m, [term, sum]| combine.apply(m, &[sum, term]));
            (space.clone(), vec![all(space.len()), kept], step)
        }
        "outerproduct" => {
            let space = of.static_shape()?;
            let maps = vec![vec![0], all(space.len())[1..].to_vec(), all(space.len())];
            let step = match Format::of(of) {
                _ if operands.len() == 2 => combiner(t, op, "mul", of)?,
                Some(format) if kind == "add" => {
                    float::operation("fma", 3, format, float::FastMath::of(t, op))?
                }
                _ => multiply_and(t, op, combine)?,
            };
            (space, maps, step)
        }
        _ => {
            let maps = indexing_maps(op)?;
            let mut space = vec![1; maps[0].dims];
            let maps = maps.iter().map(|map| map.results.iter().map(dimension).collect());
            let maps = maps.collect::<Option<Vec<Vec<_>>>>()?;
            for (at, map) in maps.iter().enumerate() {
                map.iter().zip(shape_of(at)?).for_each(|(&dim, size)| space[dim as usize] = size);
            }
            (space, maps, multiply_and(t, op, combine)?)
        }
    };
    // For each operand, and last for the result, the step that each loop takes in it.
    let strides_of = |map: &Vec<i64>| {
        let mut strides = vec![0; space.len()];
        map.iter()
            .zip(row_major_strides(&shape::permuted(&space, map)))
            .for_each(|(&dim, by)| strides[dim as usize] = by);
        strides
    };
    let (strides, shape): (Vec<_>, _) = (maps.iter().map(strides_of).collect(), of.static_shape()?);
    let (terms, unset) = (strides.len() - 1, Lane::poison(t.poison(op)));
    compute(result, move |m| {
        let sources: Vec<_> = operands[..terms].iter().map(|&slot| m.array(slot)).collect();
        let mut sums = match operands.get(terms) {
            Some(&accumulator) => m.owned_array(accumulator)?,
            None => m.splat(&shape, unset)?,
        };
        m.spend(shape::count(&space).saturating_mul(2))?;
        let mut lanes = [Lane::default(); 3];
        for_each_point(&space, |point| {
            let sum = &mut sums.lanes[dot(point, &strides[terms]) as usize];
            for (at, source) in sources.iter().enumerate() {
                lanes[at] = source.lanes[dot(point, &strides[at]) as usize];
            }
            lanes[terms] = *sum;
            *sum =
                is_on(m, mask, shape::position(point, &space)).select(step.apply(m, &lanes)?, *sum);
            Ok(())
        })?;
        Ok(sums)
    })
}

fn is_on(m: &Machine, mask: Option<Slot>, at: usize) -> Lane {
    mask.map_or(Lane::new(1), |mask| m.object(mask).lanes()[at])
}

/// Extends two factors to the type of the accumulator, multiplies them, and combines.
fn multiply_and<'c>(t: &mut Translator<'c>, op: Op<'c>, combine: Kernel) -> Option<Kernel> {
    let of = op.result(0).ty();
    let extension = |from: Type| match from.element().is_float() {
        true => Some(convert::float_to_float(Format::of(from)?, Format::of(of)?, None)),
        false if of.element().is_float() => None,
        false => Some(convert::resize(
            t.element(from)?.bits,
            t.element(of)?.bits,
            true,
            Default::default(),
        )),
    };
    let (left, right) = (extension(op.operand(0).ty())?, extension(op.operand(1).ty())?);
    let multiply = combiner(t, op, "mul", of)?;
    Some(kernel(move |m, [a, b, sum]| {
        let product = multiply.apply(m, &[left.apply(m, &[a])?, right.apply(m, &[b])?])?;
        combine.apply(m, &[sum, product])
    }))
}

/// The accumulator is optional, so the first lane that is on may start the reduction. A sum
/// starts from +0, as in upstream's lowering.
fn reduction(
    operands: Vec<Slot>,
    mask: Option<Slot>,
    result: Slot,
    combine: Kernel,
    neutral: Neutral,
    is_sum: bool,
) -> Option<Instruction> {
    compute(result, move |m| {
        let lanes = m.object(operands[0]).lanes();
        m.spend(lanes.len())?;
        let start = operands.get(1).map(|&slot| m.lane(slot));
        let (mut sum, mut mark) = (start.or(is_sum.then(|| neutral.lane(m))), Default::default());
        for (at, &lane) in lanes.iter().enumerate() {
            let on = is_on(m, mask, at);
            mark = on.mark.max(mark);
            if on.bits != 0 {
                sum = Some(sum.map_or(Ok(lane), |sum| combine.apply(m, &[sum, lane]))?);
            }
        }
        Ok(sum.unwrap_or_else(|| neutral.lane(m)).marked(mark))
    })
}

/// An inclusive scan does not read its initial value.
fn scan<'c>(t: &mut Translator<'c>, op: Op<'c>, combine: Kernel) -> Option<Instruction> {
    let (operands, results) = (t.operands(op), t.results(op));
    let (shape, dim) = (op.result(0).ty().static_shape()?, op.int_attr("reduction_dim")? as usize);
    let (length, stride) = (shape[dim] as usize, shape::count(&shape[dim + 1..]));
    let is_inclusive = op.attr("inclusive")?.as_bool()?;
    instruction(move |m| -> Step {
        let (source, mut last) = (m.array(operands[0]), m.owned_array(operands[1])?);
        let mut scanned = m.splat(&shape, Lane::default())?;
        for at in 0..source.lanes.len() {
            let sum = &mut last.lanes[at / (length * stride) * stride + at % stride];
            *sum = match (at / stride % length, is_inclusive) {
                (0, true) => source.lanes[at],
                (0, false) => *sum,
                (_, true) => combine.apply(m, &[*sum, source.lanes[at]])?,
                (_, false) => combine.apply(m, &[*sum, source.lanes[at - stride]])?,
            };
            scanned.lanes[at] = *sum;
        }
        m.set_all(&results, vec![scanned.into(), last.into()]);
        Ok(())
    })
}
