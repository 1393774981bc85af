//! Branches and sequential loops: `cf`, `scf` and `ctl`.

use crate::{
    FaultKind, Machine,
    code::{Block, Instruction, Slot, instruction},
    fault::{Halt, Reason, Step, require},
    number::Number,
    translate::Translator,
    value::Lane,
};
use polyhex_ir::{AttributeExt, Op};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let (operands, results) = (t.operands(op), t.results(op));
    match op.name() {
        "cf.br" | "cf.cond_br" | "cf.switch" => branch(t, op, operands),
        "cf.assert" => {
            let message = format!("an assertion failed: {}", op.str_attr("msg")?);
            instruction(move |m| match m.condition(operands[0])? {
                true => Ok(()),
                false => Err(Halt::new(FaultKind::Aborted, &message)),
            })
        }
        "ub.unreachable" => {
            instruction(|_| Err(Halt::new(FaultKind::Undefined, "`ub.unreachable` is reached")))
        }
        "scf.if" | "ctl.if" => {
            let (arms, condition) = (Arms::new(t, op), operands[0]);
            instruction(move |m| arms.run(m, usize::from(!m.condition(condition)?)))
        }
        "scf.index_switch" | "ctl.switch" => {
            let (arms, cases) = (Arms::new(t, op), Cases::new(t, op, op.ints_attr("cases")?)?);
            instruction(move |m| arms.run(m, cases.choose(m)?))
        }
        "scf.execute_region" => {
            let region = t.region(op.region(0));
            instruction(move |m| region.run(m).map(|yields| m.assign(&results, yields)))
        }
        "scf.for" | "ctl.for" => for_loop(t, op, &operands),
        "scf.while" | "ctl.while" => while_loop(t, op, operands, results),
        "ctl.scope" => {
            let (label, body) = (label(t, op, 0), t.block(op.body()));
            instruction(move |m| {
                if run_labelled(m, &body, label)? == Ended::Yield {
                    m.assign(&results, &body.yields);
                }
                Ok(())
            })
        }
        "ctl.break" | "ctl.continue" => {
            let (target, leaves) = (op.operand(0).block().parent()?, op.is("ctl.break"));
            let to = match target.body().arguments() {
                _ if leaves => t.results(target),
                arguments if target.is("ctl.for") => t.slots(&arguments[1..arguments.len() - 1]),
                arguments => t.slots(&arguments),
            };
            instruction(move |m| {
                m.assign(&to, &operands[1..]);
                Err(Halt(Box::new(Reason::Exit { label: operands[0].number, leaves })))
            })
        }
        _ => None,
    }
}

/// The regions of an op that runs one of them.
pub struct Arms {
    arms: Vec<Option<Block>>,
    results: Vec<Slot>,
}

impl Arms {
    pub fn new<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Self {
        let arms = op.regions().map(|arm| Some(t.block(arm.first()?))).collect();
        Self { arms, results: t.results(op) }
    }

    #[inline]
    pub fn run(&self, m: &mut Machine, arm: usize) -> Step {
        let Some(arm) = &self.arms[arm] else { return Ok(()) };
        arm.run(m).map(|()| m.assign(&self.results, &arm.yields))
    }
}

/// The values that a switch compares its first operand with.
struct Cases {
    selector: Slot,
    width: u32,
    values: Vec<i64>,
}

impl Cases {
    fn new<'c>(t: &mut Translator<'c>, op: Op<'c>, values: Vec<i64>) -> Option<Self> {
        let width = t.width(op.operand(0)).filter(|&width| width <= 64)?;
        Some(Self { selector: t.operand(op, 0), width, values })
    }

    /// 0 for the default, and the cases from 1.
    fn choose(&self, m: &Machine) -> Step<usize> {
        let bits = m.decide(m.lane(self.selector), "it decides a branch")?;
        let value = i128::from(bits).signed(self.width) as i64;
        Ok(self.values.iter().position(|&case| case == value).map_or(0, |at| at + 1))
    }
}

fn branch<'c>(t: &mut Translator<'c>, op: Op<'c>, operands: Vec<Slot>) -> Option<Instruction> {
    let mut passed = &operands[usize::from(!op.is("cf.br"))..];
    let mut edges = Vec::new();
    for block in op.successors() {
        let from = passed.split_off(..block.argument_count())?.to_vec();
        edges.push((t.block_numbers[&block], t.slots(&block.arguments()), from));
    }
    let take = move |m: &mut Machine, edge: usize| {
        let (successor, to, from) = &edges[edge];
        m.assign(to, from);
        m.successor = *successor;
        Ok(())
    };
    match op.name() {
        "cf.br" => instruction(move |m| take(m, 0)),
        "cf.cond_br" => instruction(move |m| take(m, usize::from(!m.condition(operands[0])?))),
        _ => {
            let values = op.attr("case_values").map_or(Some(Vec::new()), AttributeExt::as_ints)?;
            let cases = Cases::new(t, op, values)?;
            instruction(move |m| take(m, cases.choose(m)?))
        }
    }
}

/// The number by which exits name a `ctl` op: the slot of the last argument of its body.
fn label<'c>(t: &mut Translator<'c>, op: Op<'c>, region: usize) -> Option<u32> {
    let label = op.region(region).entry().arguments().pop().filter(|_| op.dialect() == "ctl")?;
    Some(t.slot(label).number)
}

#[derive(PartialEq)]
enum Ended {
    Yield,
    Continue,
    Break,
}

#[inline(always)]
fn run_labelled(m: &mut Machine, body: &Block, own: Option<u32>) -> Step<Ended> {
    let Err(halt) = body.run(m) else { return Ok(Ended::Yield) };
    match *halt.0 {
        Reason::Exit { label, leaves: true } if Some(label) == own => Ok(Ended::Break),
        Reason::Exit { label, .. } if Some(label) == own => Ok(Ended::Continue),
        _ => Err(halt),
    }
}

/// A counted loop of `scf`, `ctl` or `affine`.
pub struct Counted {
    body: Block,
    label: Option<u32>,
    initial: Vec<Slot>,
    carried: Vec<Slot>,
    results: Vec<Slot>,
    width: u32,
}

impl Counted {
    pub fn new<'c>(t: &mut Translator<'c>, op: Op<'c>, initial: &[Slot]) -> Option<Self> {
        let (body, width) = (t.block(op.body()), t.width(op.body().argument(0))?);
        let carried =
            body.arguments[1..=initial.len()].iter().map(|slot| slot.last_use()).collect();
        let (label, initial, results) = (label(t, op, 0), initial.to_vec(), t.results(op));
        Some(Self { body, label, initial, carried, results, width })
    }

    /// The counter is exact, so the loop ends even where a last step would wrap.
    pub fn run<N: Number>(&self, m: &mut Machine, lower: N, upper: N, step: N) -> Step {
        require!(step.is_positive() || lower >= upper, "the step of a loop is not positive");
        m.assign(&self.carried, &self.initial);
        let mut counter = lower;
        while counter < upper {
            m.set_lane(self.body.arguments[0], Lane::new(m.pack(counter.clone(), self.width)));
            match run_labelled(m, &self.body, self.label)? {
                Ended::Yield => m.assign(&self.carried, &self.body.yields),
                Ended::Continue => {}
                Ended::Break => return Ok(()),
            }
            counter = counter + step.clone();
        }
        m.assign(&self.results, &self.carried);
        Ok(())
    }
}

fn for_loop<'c>(t: &mut Translator<'c>, op: Op<'c>, operands: &[Slot]) -> Option<Instruction> {
    fn with<N: Number>(
        counted: Counted,
        bounds: [Slot; 3],
        is_signed: bool,
    ) -> Option<Instruction> {
        instruction(move |m| {
            let [lower, upper, step] = bounds.map(|slot| {
                let bits = m.decide(m.lane(slot), "it bounds a loop")?;
                Ok(m.integer::<N>(bits, counted.width, is_signed))
            });
            counted.run(m, lower?, upper?, step?)
        })
    }
    let (&bounds, initial) = operands.split_first_chunk()?;
    let (counted, is_signed) = (Counted::new(t, op, initial)?, !op.has_attr("unsignedCmp"));
    match counted.width {
        ..=64 => with::<i128>(counted, bounds, is_signed),
        _ => with::<num_bigint::BigInt>(counted, bounds, is_signed),
    }
}

fn while_loop<'c>(
    t: &mut Translator<'c>,
    op: Op<'c>,
    initial: Vec<Slot>,
    results: Vec<Slot>,
) -> Option<Instruction> {
    let (test, body, label) = (t.block(op.body()), t.block(op.region(1).entry()), label(t, op, 1));
    instruction(move |m| {
        m.assign(&test.arguments, &initial);
        loop {
            test.run(m)?;
            if !m.condition(test.yields[0])? {
                m.assign(&results, &test.yields[1..]);
                return Ok(());
            }
            m.assign(&body.arguments[..results.len()], &test.yields[1..]);
            match run_labelled(m, &body, label)? {
                Ended::Yield => m.assign(&test.arguments, &body.yields),
                Ended::Continue => {}
                Ended::Break => return Ok(()),
            }
        }
    })
}
