//! Parallel loops, which run in lexicographic order.

use super::{
    affine::Bound,
    arith::{Neutral, atomic_kind, combiner},
    slice::Slice,
};
use crate::{
    Machine,
    affine::Expr,
    code::{Block, Instruction, instruction},
    fault::{Step, require},
    shape::for_each_point,
    translate::Translator,
};
use itertools::izip;
use polyhex_ir::{AttributeExt, Op};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    match op.name() {
        "scf.parallel" => scf_parallel(t, op),
        "scf.forall" => forall(t, op),
        _ => affine_parallel(t, op),
    }
}

/// Runs the body and then `after` at each point from the lower bounds to the upper, by the steps.
fn iterate(
    m: &mut Machine,
    body: &Block,
    [lower, upper, steps]: [Vec<i64>; 3],
    mut after: impl FnMut(&mut Machine) -> Step,
) -> Step {
    require!(steps.iter().all(|&step| step > 0), "the step of a loop is not positive");
    let trips = izip!(&lower, &upper, &steps).map(|(&lower, &upper, &step)| {
        upper.max(lower).abs_diff(lower).div_ceil(step as u64).min(i64::MAX as u64) as i64
    });
    for_each_point(&trips.collect::<Vec<_>>(), |point| {
        for (&counter, trip, lower, step) in izip!(&body.arguments, point, &lower, &steps) {
            m.set_index(counter, lower.wrapping_add(trip.wrapping_mul(*step)));
        }
        body.run(m)?;
        after(m)
    })
}

fn scf_parallel<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let [lower, upper, steps, initial] = t.groups(op)?;
    let (body, results) = (t.block(op.body()), t.results(op));
    let reductions: Vec<_> = op.body().last()?.regions().map(|r| t.block(r.entry())).collect();
    instruction(move |m| {
        m.assign(&results, &initial);
        let bounds = [m.indices(&lower)?, m.indices(&upper)?, m.indices(&steps)?];
        iterate(m, &body, bounds, |m| {
            for (reduction, &result, &next) in izip!(&reductions, &results, &body.yields) {
                m.assign(&reduction.arguments, &[result.last_use(), next]);
                reduction.run(m)?;
                m.assign(&[result], &reduction.yields);
            }
            Ok(())
        })
    })
}

fn forall<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let [lower, upper, steps, outputs] = t.groups(op)?;
    let lower = t.mixed(op, "staticLowerBound", &lower)?;
    let upper = t.mixed(op, "staticUpperBound", &upper)?;
    let steps = t.mixed(op, "staticStep", &steps)?;
    let (body, results) = (t.block(op.body()), t.results(op));
    let rank = body.arguments.len() - outputs.len();
    let mut inserts = Vec::new();
    for insert in op.body().last()?.body().ops() {
        insert.is("tensor.parallel_insert_slice").then_some(())?;
        let [source, _, offsets, sizes, strides] = t.groups(insert)?;
        let slice = Slice::new(t, insert, [offsets, sizes, strides])?;
        let result = results[insert.operand(1).number() - rank];
        inserts.push((source[0], slice, result, t.site(insert)));
    }
    instruction(move |m| {
        // Every iteration sees the outputs as they were before the loop.
        let initial = m.get_all(&outputs);
        m.set_all(&results, initial.clone());
        let shared = &body.arguments[rank..];
        m.set_all(shared, initial.clone());
        iterate(m, &body, [lower.get(m)?, upper.get(m)?, steps.get(m)?], |m| {
            for (source, slice, result, site) in &inserts {
                let updated =
                    slice.insert(m, *source, result.last_use()).map_err(|h| h.at(*site))?;
                m.set(*result, updated.into());
            }
            m.set_all(shared, initial.clone());
            Ok(())
        })
    })
}

fn affine_parallel<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let operands = t.operands(op);
    let mut operands = &operands[..];
    let mut bounds = |side: &str, is_lower| {
        let map = op.attr(&format!("{side}BoundsMap"))?.as_affine_map()?;
        let mut exprs = Expr::of_map(&map, operands.split_off(..map.operand_count())?).into_iter();
        let groups = op.ints_attr(&format!("{side}BoundsGroups"))?.into_iter();
        let bound = |size| Bound::new(exprs.by_ref().take(size as usize).collect(), is_lower);
        Some(groups.map(bound).collect::<Vec<_>>())
    };
    let (lower, upper, steps) =
        (bounds("lower", true)?, bounds("upper", false)?, op.ints_attr("steps")?);
    let mut reductions = Vec::new();
    for (kind, result) in op.ints_attr("reductions")?.into_iter().zip(op.results()) {
        let (kind, of) = (atomic_kind(kind)?, result.ty());
        let slot = Some(t.slot(result)).filter(|slot| slot.is_scalar())?;
        reductions.push((combiner(t, op, kind, of)?, Neutral::new(t, kind, of)?, slot));
    }
    let body = t.block(op.body());
    instruction(move |m| {
        for (_, neutral, result) in &reductions {
            m.set_lane(*result, neutral.lane(m));
        }
        let all = |bounds: &[Bound]| bounds.iter().map(|bound| bound.index(m)).collect::<Step<_>>();
        let bounds = [all(&lower)?, all(&upper)?, steps.clone()];
        iterate(m, &body, bounds, |m| {
            for ((combine, _, result), &next) in reductions.iter().zip(&body.yields) {
                m.set_lane(*result, combine.apply(m, &[m.lane(*result), m.lane(next)])?);
            }
            Ok(())
        })
    })
}
