//! Recurrences of the form `x = (a ⊗ x) ⊕ t`, in as many steps as the lanes have bits.
//!
//! ```text
//! x = a * x + t            a recursive filter, or a polynomial hash
//! x = max(x + a, t)        a row of an alignment's table; likewise with min
//! ```
//!
//! Two such steps make one of the same form, so each lane composes its own with those before it. In
//! the second form an integer might wrap, so the result is only a guess, and is checked against the source.
//! Floats are computed again in order if they meet a NaN, or if the composed `a` is not finite.

use polyhex_ir::prelude::FloatTest;
use std::collections::HashMap;

use super::{Refusal, body::Widener, scan::independent_slice};
use crate::loops::model::{
    Block, Combiner, Graph, Id, Loop, Node, Opcode, Predicate, Rewriter, Ty,
};

#[derive(Clone, Copy, PartialEq)]
enum Semiring {
    SumOfProducts,
    MaximumOfSums,
    MinimumOfSums,
}

use Semiring::*;

/// `a` and `t`. Either may be missing.
type Step = [Option<Id>; 2];

#[derive(Clone)]
pub struct AffineScan {
    semiring: Semiring,
    /// The loads that the next value needs; it yields `a` and `t`.
    step: Block,
    /// Whether some iterations ignore the carried value.
    restarts: bool,
    next: Id,
}

impl Semiring {
    fn times(self, graph: &mut Graph, a: Id, b: Id) -> Id {
        let combiner = match (self, graph.ty(a).is_float()) {
            (SumOfProducts, is_float) => [Combiner::Mul, Combiner::MulF][usize::from(is_float)],
            (_, is_float) => [Combiner::Add, Combiner::AddF][usize::from(is_float)],
        };
        graph.binary(Opcode::Combine(combiner), a, b)
    }

    fn plus(self, graph: &mut Graph, a: Id, b: Id) -> Id {
        match (self, graph.ty(a).is_float()) {
            (SumOfProducts, _) => MaximumOfSums.times(graph, a, b),
            (_, true) => graph.pick_float(self == MaximumOfSums, a, b),
            (MaximumOfSums, false) => graph.binary(Opcode::MAX, a, b),
            (MinimumOfSums, false) => graph.binary(Opcode::MIN, a, b),
        }
    }

    fn one(self, graph: &mut Graph, ty: Ty) -> Id {
        number(graph, ty, if self == SumOfProducts { 1.0 } else { 0.0 })
    }

    /// An integer stands in for an infinity, with room to add two of them.
    fn zero(self, graph: &mut Graph, ty: Ty) -> Id {
        let far =
            if ty.is_float() { f64::INFINITY } else { 2f64.powi(graph.bits(ty) as i32 - 2) - 1.0 };
        number(graph, ty, [0.0, -far, far][self as usize])
    }

    /// Whether `id` is this semiring's sum, or its product, and of what.
    fn read(self, graph: &mut Graph, id: Id) -> Option<(bool, [Id; 2])> {
        use Combiner::*;
        let may_reorder = |graph: &Graph, id| matches!(graph.as_op(id), Some((Opcode::Foreign(op), _)) if op.reorders && op.steps.is_none());
        if let Some((sides, is_maximum)) = graph.float_extreme(id) {
            // `maximumf` and its kin have rules for NaN that a scan by comparisons would not keep.
            let is_free = matches!(graph.as_op(id), Some((Opcode::Select, &[test, ..])) if may_reorder(graph, test));
            return (is_free && self == [MinimumOfSums, MaximumOfSums][usize::from(is_maximum)])
                .then_some((true, sides));
        }
        let (opcode, &[a, b]) = graph.as_op(id)? else { return None };
        let (combiner, subtracts) = match *opcode {
            Opcode::Combine(combiner) => (combiner, false),
            Opcode::Sub => (Add, true),
            Opcode::Foreign(op) if may_reorder(graph, id) => (op.combiner?, op.subtracts),
            _ => return None,
        };
        let minus_one = number(graph, graph.ty(b), -1.0);
        let b = if subtracts { SumOfProducts.times(graph, b, minus_one) } else { b };
        match (self, combiner) {
            (SumOfProducts, Add | AddF)
            | (MaximumOfSums, MaxS | MaxU)
            | (MinimumOfSums, MinS | MinU) => Some((true, [a, b])),
            (SumOfProducts, Mul | MulF) | (MaximumOfSums | MinimumOfSums, Add | AddF) => {
                Some((false, [a, b]))
            }
            _ => None,
        }
    }
}

fn number(graph: &mut Graph, ty: Ty, value: f64) -> Id {
    if ty.is_float() {
        graph.intern(Node::Float(value.to_bits()), ty)
    } else {
        graph.int(value as i64, ty)
    }
}

/// Writes values as steps from the carried one.
struct Reader {
    semiring: Semiring,
    argument: Id,
    known: HashMap<Id, Step>,
    restarts: bool,
}

impl Reader {
    fn step(&mut self, graph: &mut Graph, id: Id) -> Option<Step> {
        let (ring, ty) = (self.semiring, graph.ty(id));
        if id == self.argument {
            return Some([Some(ring.one(graph, ty)), None]);
        } else if !graph.depends(&[id], &[self.argument].into()) {
            return Some([None, Some(id)]);
        } else if let Some(&known) = self.known.get(&id) {
            return Some(known);
        }
        let step = match (ring.read(graph, id), graph.as_op(id)?) {
            (Some((is_sum, sides)), _) => match (is_sum, self.steps(graph, sides)?) {
                (true, [x, y]) => [0, 1]
                    .map(|at| x[at].into_iter().chain(y[at]).reduce(|x, y| ring.plus(graph, x, y))),
                (false, [[None, Some(factor)], step] | [step, [None, Some(factor)]]) => {
                    step.map(|part| Some(ring.times(graph, part?, factor)))
                }
                _ => return None,
            },
            (None, (Opcode::Select, &[test, then, otherwise]))
                if !graph.depends(&[test], &[self.argument].into()) =>
            {
                let ([x, y], zero) = (self.steps(graph, [then, otherwise])?, ring.zero(graph, ty));
                self.restarts |= x[0].is_none() || y[0].is_none();
                [0, 1].map(|at| {
                    Some(graph.select(test, x[at].unwrap_or(zero), y[at].unwrap_or(zero)))
                })
            }
            _ => return None,
        };
        self.known.insert(id, step);
        Some(step)
    }

    fn steps(&mut self, graph: &mut Graph, [a, b]: [Id; 2]) -> Option<[Step; 2]> {
        polyhex_ir::deeper(|| Some([self.step(graph, a)?, self.step(graph, b)?]))
    }
}

impl AffineScan {
    pub fn of(graph: &mut Graph, nest: &Loop, at: usize) -> Option<AffineScan> {
        let (argument, next) = (nest.arguments[at], nest.body.yields[at]);
        let ty = graph.ty(argument);
        (ty != Ty::INDEX && graph.bits(ty) >= 16).then_some(())?;
        [SumOfProducts, MaximumOfSums, MinimumOfSums].into_iter().find_map(|semiring| {
            let mut reader = Reader { semiring, argument, known: HashMap::new(), restarts: false };
            let parts = reader
                .step(graph, next)
                // Without `a` it is a delay, and `0 * x + t` would lose the sign of a zero.
                .filter(|[a, _]| a.is_some())?
                .map(|part| part.unwrap_or_else(|| semiring.zero(graph, ty)));
            // A float that is multiplied by zero is not forgotten if it is infinite.
            (!(reader.restarts && ty.is_float())).then_some(())?;
            let step = independent_slice(graph, nest, parts.to_vec())?;
            let is_all = nest.body.slice(graph, vec![next]).stmts.len() == step.stmts.len();
            is_all.then_some(AffineScan { semiring, step, restarts: reader.restarts, next })
        })
    }

    /// Gives lanes to the carried value and to its next one. All lanes of `state` are its value so far.
    pub fn enter(
        &self,
        graph: &mut Graph,
        widener: &mut Widener,
        argument: Id,
        state: Id,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        let (ring, ty, lanes) = (self.semiring, graph.ty(state), i64::from(widener.lanes));
        let (mut probe, before) = (widener.probe(), graph.variable(ty));
        probe.bind(argument, before);
        let parts = out.append(probe.block(graph, &self.step, None)?);
        let (one, zero, live) =
            (ring.one(graph, ty), ring.zero(graph, ty), widener.live.mask(graph, widener.lanes));
        let where_live = |graph: &mut Graph, value, idle| {
            live.map_or(value, |live| graph.select(live, value, idle))
        };
        let shifted = |graph: &mut Graph, first, vector, by: i64| {
            graph.shuffle(first, vector, lanes - by..2 * lanes - by)
        };

        let term = where_live(graph, parts[1], zero);
        let (mut a, mut t) = (where_live(graph, parts[0], one), term);
        for by in std::iter::successors(Some(1), |by| Some(2 * by)).take_while(|&by| by < lanes) {
            let earlier = [shifted(graph, one, a, by), shifted(graph, zero, t, by)];
            let [product, carried] = earlier.map(|earlier| ring.times(graph, a, earlier));
            a = if self.restarts && ring != SumOfProducts {
                ring.plus(graph, product, zero)
            } else {
                product
            };
            t = ring.plus(graph, carried, t);
        }
        let carried = ring.times(graph, a, state);
        let mut after = ring.plus(graph, carried, t);

        if ring != SumOfProducts || ty.is_float() {
            let exact = probe.vector(graph, self.next)?;
            let exact = where_live(graph, exact, before);
            // If the first lanes of a guess are right, one more of this is.
            let improved = |graph: &mut Graph, guess: Id| {
                let mut rewriter = Rewriter::default();
                rewriter.bind(before, shifted(graph, state, guess, 1));
                rewriter.value(graph, exact)
            };
            let doubts = if ty.is_float() {
                let nought = number(graph, ty, 0.0);
                let nan_unless_finite = SumOfProducts.times(graph, a, nought);
                let [of_steps, of_values] = [[nan_unless_finite, term], [state, after]]
                    .map(|[x, y]| graph.compare_floats(FloatTest::Unordered, x, y));
                graph.binary(Opcode::Combine(Combiner::Or), of_steps, of_values)
            } else {
                let checked = improved(graph, after);
                graph.compare(Predicate::Ne, checked, after)
            };
            let is_wrong = graph.op(Opcode::Reduce(Combiner::Or), &[doubts], Ty::BOOL);
            let bounds = [0, lanes].map(|it| graph.index(it));
            let mut repair =
                Loop::new(graph, bounds[0], bounds[1], 1, vec![after], widener.nest.source);
            repair.body.yields = vec![improved(graph, repair.arguments[0])];
            repair.marks.usual_trips = Some(0);
            after = out.branch(graph, is_wrong, repair.into(), Block::yielding(vec![after]))[0];
        }
        widener.bind(argument, shifted(graph, state, after, 1));
        widener.bind(self.next, after);
        Ok(())
    }
}
