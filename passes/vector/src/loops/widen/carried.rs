//! What becomes of the values that the vectorized loop carries.

use std::collections::HashSet;

use super::{
    Refusal,
    affine_scan::AffineScan,
    argmin::Follower,
    body::Widener,
    ramp,
    scan::{Scan, independent_slice},
};
use crate::loops::model::{Block, Combiner, Graph, Id, Live, Loop, Opcode, Rewriter, Stmt, Ty};

#[derive(Clone)]
pub enum Role {
    /// Each lane accumulates a share, and the shares are combined after the loop.
    Reduction(Combiner),
    /// The body never reads it, so the last iteration decides.
    Last,
    /// It grows by a constant.
    Induction(i64),
    /// Each iteration hands the next a value of its own, which this block yields.
    Delay(Block),
    Scan(Scan),
    AffineScan(AffineScan),
    /// With the position of the carried value that numbers its iteration.
    Follower(Follower, usize),
}

pub fn roles(graph: &mut Graph, nest: &Loop) -> Result<Vec<Role>, Refusal> {
    let used: HashSet<Id> = graph.postorder(&nest.body.roots(), |_| false).into_iter().collect();
    let followers: Vec<_> = (0..nest.inits.len()).map(|at| Follower::of(graph, nest, at)).collect();
    // The followers of a key are no use of it, as long as nothing else sees them.
    let mut body = nest.body.clone();
    let hidden = followers
        .iter()
        .zip(&nest.arguments)
        .map(|(follower, &argument)| follower.map(|_| argument));
    let (hidden, nothing): (Vec<_>, _) = (hidden.collect(), graph.index(0));
    body.yields.iter_mut().zip(&hidden).filter(|it| it.1.is_some()).for_each(|it| *it.0 = nothing);
    let are_hidden = !graph.depends(&body.roots(), &hidden.iter().flatten().copied().collect());
    let role = |(n, &argument): (usize, &Id)| {
        if !used.contains(&argument) {
            return Ok(Role::Last);
        }
        if let Some(step) = growth(graph, argument, nest.body.yields[n]) {
            return Ok(Role::Induction(step));
        }
        if let Some(follower) = followers[n].filter(|_| are_hidden) {
            let number = followers.iter().rposition(|&other| other == Some(follower));
            return Ok(Role::Follower(follower, number.unwrap_or(n)));
        }
        let mut flow = Flow::new(graph, argument);
        let reduction = flow.block(&body).and_then(|partial| {
            let only_own =
                partial.iter().enumerate().all(|(other, &partial)| partial == (other == n));
            flow.combiner.filter(|_| only_own).map(Role::Reduction).ok_or(Refusal::Recurrence)
        });
        match reduction {
            Err(Refusal::Recurrence) if followers.iter().all(Option::is_none) => {
                match increment(graph, nest, n) {
                    Ok(increment) => Scan::of(graph, nest, n, increment)
                        .map(Role::Scan)
                        .ok_or(Refusal::Recurrence),
                    Err(refusal) => {
                        let scan = AffineScan::of(graph, nest, n).map(Role::AffineScan);
                        scan.or_else(|| delay(graph, nest, n)).ok_or(refusal)
                    }
                }
            }
            other => other,
        }
    };
    nest.arguments.iter().enumerate().map(role).collect()
}

fn delay(graph: &mut Graph, nest: &Loop, at: usize) -> Option<Role> {
    let ty = graph.ty(nest.arguments[at]);
    (ty != Ty::INDEX && graph.bits(ty) >= 16).then_some(())?;
    independent_slice(graph, nest, vec![nest.body.yields[at]]).map(Role::Delay)
}

/// How carried value `at` is combined in each iteration, and with what.
pub fn increment(graph: &mut Graph, nest: &Loop, at: usize) -> Result<(Combiner, Id), Refusal> {
    let (argument, next) = (nest.arguments[at], nest.body.yields[at]);
    let mut flow = Flow::new(graph, argument);
    let follows = flow.values(&[next])?[0];
    let combiner = flow.combiner.filter(|_| follows).ok_or(Refusal::Recurrence)?;
    let mut rewriter = Rewriter::default();
    rewriter.bind(argument, graph.identity(combiner, graph.ty(argument)));
    Ok((combiner, rewriter.value(graph, next)))
}

/// Whether the carried values end the same in any order of the iterations.
pub fn only_reduces(graph: &mut Graph, nest: &Loop) -> bool {
    roles(graph, nest).is_ok_and(|all| all.iter().all(|role| matches!(role, Role::Reduction(_))))
}

fn growth(graph: &Graph, argument: Id, next: Id) -> Option<i64> {
    match graph.as_op(next) {
        Some((&Opcode::ADD, &[from, by])) if from == argument => graph.as_int(by),
        _ if graph.ty(next).is_float() => None,
        _ => graph.linear(next).offset_from(&graph.linear(argument)),
    }
}

/// Follows an accumulator through the body. It is a reduction if its partial results are only
/// combined with other values, chosen among, and passed on.
struct Flow<'a> {
    graph: &'a Graph,
    partial: HashSet<Id>,
    seen: HashSet<Id>,
    combiner: Option<Combiner>,
}

impl<'a> Flow<'a> {
    fn new(graph: &'a Graph, argument: Id) -> Self {
        Flow { graph, partial: HashSet::from([argument]), seen: HashSet::new(), combiner: None }
    }

    /// Returns which yields are partial results.
    fn block(&mut self, block: &Block) -> Result<Vec<bool>, Refusal> {
        for stmt in &block.stmts {
            let operands = self.values(&stmt.operands())?;
            let (plain, results) = match stmt {
                Stmt::For(inner) => {
                    self.mark(&inner.arguments, &operands[2..]);
                    let results = self.block(&inner.body)?;
                    (!operands[0] && !operands[1] && results == operands[2..], results)
                }
                Stmt::If(branch) => {
                    let results = self.block(&branch.then)?;
                    (!operands[0] && results == self.block(&branch.otherwise)?, results)
                }
                _ => (!operands.contains(&true), Vec::new()),
            };
            if !plain {
                return Err(Refusal::Recurrence);
            }
            self.mark(stmt.results(), &results);
        }
        self.values(&block.yields)
    }

    fn mark(&mut self, ids: &[Id], partial: &[bool]) {
        self.partial
            .extend(ids.iter().zip(partial).filter(|(_, partial)| **partial).map(|(id, _)| id));
    }

    fn values(&mut self, roots: &[Id]) -> Result<Vec<bool>, Refusal> {
        for id in self.graph.postorder(roots, |id| self.seen.contains(&id)) {
            self.seen.insert(id);
            let partial: Vec<bool> =
                self.graph.operands(id).iter().map(|id| self.partial.contains(id)).collect();
            if partial.contains(&true) {
                self.step(id, &partial)?;
                self.partial.insert(id);
            }
        }
        Ok(roots.iter().map(|id| self.partial.contains(id)).collect())
    }

    fn step(&mut self, id: Id, partial: &[bool]) -> Result<(), Refusal> {
        let combiner = match (self.graph.as_op(id).map(|op| op.0), partial) {
            (Some(Opcode::Select), [false, true, true]) => return Ok(()),
            (Some(&Opcode::Combine(combiner)), [a, b]) if a != b => combiner,
            (Some(Opcode::Sub), [true, false]) => Combiner::Add,
            (Some(Opcode::Foreign(op)), &[a, b]) if a != b && (a || !op.subtracts) => {
                match op.combiner {
                    Some(combiner) if op.reorders => combiner,
                    Some(_) => return Err(Refusal::FloatOrder),
                    None => return Err(Refusal::Recurrence),
                }
            }
            (None, _) => {
                let terms = self.graph.linear(id).terms.into_iter();
                let factors: Vec<i64> = terms
                    .filter(|term| self.partial.contains(&term.0))
                    .map(|term| term.1)
                    .collect();
                (factors == [1]).then_some(Combiner::Add).ok_or(Refusal::Recurrence)?
            }
            _ => return Err(Refusal::Recurrence),
        };
        (*self.combiner.get_or_insert(combiner) == combiner)
            .then_some(())
            .ok_or(Refusal::Recurrence)
    }
}

impl Role {
    pub fn is_scan(&self) -> bool {
        matches!(self, Role::Delay(_) | Role::Scan(_) | Role::AffineScan(_))
    }

    /// The state before the first vector.
    pub fn start(&self, graph: &mut Graph, init: Id, lanes: u32) -> Id {
        match *self {
            Role::Delay(_) | Role::Scan(_) | Role::AffineScan(_) | Role::Follower(..) => {
                graph.broadcast(init, lanes)
            }
            // Their identities need the full width of an integer, and are poison under some flags.
            Role::Reduction(combiner) if combiner.is_extreme() => graph.broadcast(init, lanes),
            Role::Reduction(combiner) => {
                graph.identity(combiner, graph.vector_of(graph.ty(init), lanes))
            }
            Role::Last | Role::Induction(_) => init,
        }
    }

    /// Gives `argument` its lanes. A partial vector reduces into an accumulator of its own, so
    /// that the real one is only ever added to.
    pub fn enter(
        &self,
        graph: &mut Graph,
        widener: &mut Widener,
        argument: Id,
        state: Id,
        out: &mut Block,
    ) -> Result<(), Refusal> {
        let mask = widener.live.mask(graph, widener.lanes);
        let lanes = match *self {
            Role::Scan(ref scan) => return scan.enter(graph, widener, argument, state, out),
            Role::AffineScan(ref scan) => return scan.enter(graph, widener, argument, state, out),
            Role::Delay(ref next) => {
                let next = out.append(widener.probe().block(graph, next, None)?)[0];
                let next = mask.map_or(next, |mask| graph.select(mask, next, state));
                let lanes = i64::from(widener.lanes);
                graph.shuffle(state, next, lanes - 1..2 * lanes - 1)
            }
            Role::Reduction(combiner) if mask.is_some() && !combiner.is_extreme() => {
                graph.identity(combiner, graph.ty(state))
            }
            Role::Reduction(_) | Role::Follower(..) => state,
            Role::Last => return Ok(()),
            Role::Induction(step) => {
                let first = advanced(graph, state, widener.live.start, step.wrapping_neg());
                ramp(graph, first, step, widener.lanes)
            }
        };
        widener.bind(argument, lanes);
        Ok(())
    }

    /// The state after a vector whose body yielded `next`.
    pub fn leave(
        &self,
        graph: &mut Graph,
        state: Id,
        next: Id,
        live: Live,
        mask: Option<Id>,
    ) -> Id {
        match (self, mask) {
            (Role::Reduction(_) | Role::Follower(..), None) => next,
            (Role::Follower(..), Some(mask)) => graph.select(mask, next, state),
            (Role::Scan(_) | Role::AffineScan(_), _) | (Role::Delay(_), None) => {
                let lanes = graph.ty(next).lanes;
                graph.shuffle(next, next, vec![i64::from(lanes) - 1; lanes as usize])
            }
            (&Role::Reduction(combiner), Some(mask)) if combiner.is_extreme() => {
                graph.select(mask, next, state)
            }
            (&Role::Reduction(combiner), Some(mask)) => {
                let identity = graph.identity(combiner, graph.ty(state));
                let share = graph.select(mask, next, identity);
                graph.binary(Opcode::Combine(combiner), state, share)
            }
            (Role::Delay(_), Some(_)) => {
                let lane = graph.offset(live.end, -1);
                let last = graph.op(Opcode::Extract, &[next, lane], graph.ty(next).with_lanes(0));
                graph.broadcast(last, graph.ty(next).lanes)
            }
            (Role::Last, _) => {
                let lane = graph.offset(live.end, -1);
                let last = graph.op(Opcode::Extract, &[next, lane], graph.ty(next).with_lanes(0));
                graph.cast(last, graph.ty(state))
            }
            (&Role::Induction(step), _) => {
                let count = graph.add_scaled(live.end, live.start, -1);
                advanced(graph, state, count, step)
            }
        }
    }

    /// The result of carried value `at`, from the last states of all.
    pub fn finish(&self, graph: &mut Graph, init: Id, states: &[Id], at: usize) -> Id {
        let state = states[at];
        let lane = match *self {
            Role::Reduction(combiner) => return Self::total(graph, combiner, init, state),
            Role::Last | Role::Induction(_) => return state,
            Role::Follower(follower, _) if follower.needs_no_number(graph, at) => {
                follower.best(graph, state)
            }
            Role::Follower(follower, number) => {
                follower.finish(graph, state, [states[follower.key], states[number]])
            }
            Role::Delay(_) | Role::Scan(_) | Role::AffineScan(_) => graph.lane(state, 0),
        };
        graph.cast(lane, graph.ty(init))
    }

    fn total(graph: &mut Graph, combiner: Combiner, init: Id, state: Id) -> Id {
        let total = graph.op(Opcode::Reduce(combiner), &[state], graph.ty(state).with_lanes(0));
        let total = graph.cast(total, graph.ty(init));
        if combiner.is_extreme() {
            total
        } else {
            graph.binary(Opcode::Combine(combiner), init, total)
        }
    }
}

/// `value + count * step`, in the type of `value`.
fn advanced(graph: &mut Graph, value: Id, count: Id, step: i64) -> Id {
    let ty: Ty = graph.ty(value);
    let count = graph.cast(count, ty);
    let growth = graph.with_constant(Opcode::MUL, count, step);
    graph.binary(Opcode::ADD, value, growth)
}
