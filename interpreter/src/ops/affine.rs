//! The `affine` dialect.

use super::{
    access,
    control::{Arms, Counted},
};
use crate::{
    Machine,
    affine::Expr,
    code::{Instruction, Slot, compute, instruction},
    fault::{Step, require},
    translate::Translator,
    value::Lane,
};
use polyhex_ir::{AttributeExt, Op};

/// The greatest or the least of some expressions.
pub struct Bound {
    exprs: Vec<Expr>,
    is_maximum: bool,
}

impl Bound {
    pub fn new(exprs: Vec<Expr>, is_maximum: bool) -> Self {
        Self { exprs, is_maximum }
    }

    fn lane(&self, m: &Machine) -> Step<Lane> {
        self.exprs[1..].iter().try_fold(self.exprs[0].lane(m)?, |best, expr| {
            let next = expr.lane(m)?;
            let wins = (m.signed_index(next.bits) > m.signed_index(best.bits)) == self.is_maximum;
            Ok(Lane::derived(if wins { next.bits } else { best.bits }, &[best, next]))
        })
    }

    pub fn index(&self, m: &Machine) -> Step<i64> {
        Ok(m.signed_index(m.decide(self.lane(m)?, "it bounds a loop")?))
    }
}

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let operands = t.operands(op);
    let map =
        |name, operands: &[Slot]| Some(Expr::of_map(&op.attr(name)?.as_affine_map()?, operands));
    match name {
        "apply" | "min" | "max" => {
            let exprs = map("map", &operands).filter(|exprs| !exprs.is_empty())?;
            let (bound, result) = (Bound::new(exprs, name == "max"), t.result(op));
            instruction(move |m| bound.lane(m).map(|lane| m.set_lane(result, lane)))
        }
        "load" | "vector_load" => access::load(t, op, 0, map("map", &operands[1..])?),
        "store" | "vector_store" => access::store(t, op, 1, map("map", &operands[2..])?),
        "prefetch" => instruction(|_| Ok(())),
        "for" => {
            let [lower, upper, initial] = t.groups(op)?;
            let lower = Bound::new(map("lowerBoundMap", &lower)?, true);
            let upper = Bound::new(map("upperBoundMap", &upper)?, false);
            let (counted, step) = (Counted::new(t, op, &initial)?, op.int_attr("step")?);
            instruction(move |m| {
                counted.run::<i128>(m, lower.index(m)?.into(), upper.index(m)?.into(), step.into())
            })
        }
        "if" => {
            let (set, arms) = (op.attr("condition")?.as_integer_set()?, Arms::new(t, op));
            let [zero, not_negative] = [set.equalities, set.inequalities].map(|exprs| {
                exprs.iter().map(|expr| Expr::new(expr, &operands)).collect::<Vec<_>>()
            });
            instruction(move |m| {
                let mut holds = true;
                zero.iter().try_for_each(|expr| expr.index(m).map(|value| holds &= value == 0))?;
                not_negative
                    .iter()
                    .try_for_each(|expr| expr.index(m).map(|value| holds &= value >= 0))?;
                arms.run(m, usize::from(!holds))
            })
        }
        "linearize_index" => linearize(t, op),
        "delinearize_index" => {
            let (basis, results) = (t.mixed(op, "static_basis", &operands[1..])?, t.results(op));
            instruction(move |m| {
                let (whole, basis) = (m.lane(operands[0]), basis.get(m)?);
                let mut rest = m.signed_index(whole.bits);
                for (&result, &size) in results[1..].iter().rev().zip(basis.iter().rev()) {
                    require!(size > 0, "an element of the basis is {size}");
                    m.set_lane(result, m.index_lane(rest.rem_euclid(size)).marked(whole.mark));
                    rest = rest.div_euclid(size);
                }
                m.set_lane(results[0], m.index_lane(rest).marked(whole.mark));
                Ok(())
            })
        }
        _ => None,
    }
}

fn linearize<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let [indices, basis] = t.groups(op)?;
    let basis = t.mixed(op, "static_basis", &basis)?;
    compute(t.result(op), move |m| {
        // The basis may leave out the outermost size.
        let mut sizes = basis.get(m)?;
        let (mut sum, mut stride) = (Lane::new(0), 1u64);
        for &index in indices.iter().rev() {
            let index = m.lane(index);
            sum = Lane::derived(
                sum.bits.wrapping_add(index.bits.wrapping_mul(stride)),
                &[sum, index],
            );
            stride = stride.wrapping_mul(sizes.pop().unwrap_or(1) as u64);
        }
        Ok(m.index_lane(sum.bits as i64).marked(sum.mark))
    })
}
