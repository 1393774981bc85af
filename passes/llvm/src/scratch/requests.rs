//! What a function needs memory for.

use super::{
    Module, flow,
    known::Known,
    layout::Layout,
    lifetime::{Lifetime, Obstacle, Timeline},
    results::RESULT,
    slice::Slice,
};
use indexmap::IndexSet;
use polyhex_analysis::{attributes::TASKS, bytes};
use polyhex_ir::{deeper, prelude::*};

/// Stands for a run-time size where buffers are put in order.
const LIKELY_SIZE: u64 = 256;
/// A size that depends on data is reserved in full if it can be no more than this.
const LARGEST_BOUND: i128 = 1 << 16;
/// Unless the caller asks for it, no more bytes are reserved for an op that might not run.
const MOST_IN_VAIN: u64 = 64 << 20;

/// A function that has been planned, as its callers see it.
pub struct Callee {
    pub size_function: String,
    pub entry: String,
    pub likely_bytes: u64,
    /// Its size, if that is a constant.
    pub fixed_bytes: Option<i64>,
    /// For each argument, whether the size depends on it.
    pub decisive: Vec<bool>,
}

impl Callee {
    pub fn decisive_operands<'c>(&self, call: Op<'c>) -> impl Iterator<Item = Value<'c>> {
        let passed = call.operands().into_iter().zip(&self.decisive);
        passed.filter(|(_, decisive)| **decisive).map(|(value, _)| value)
    }
}

pub struct Request<'c> {
    pub op: Op<'c>,
    pub kind: Kind<'c>,
    /// The innermost parallel loop round it, each of whose threads needs this memory.
    pub team: Option<Op<'c>>,
    pub lifetime: Lifetime,
}

pub enum Kind<'c> {
    Buffer {
        /// One for each dynamic size.
        bounds: Vec<Bound<'c>>,
        /// Each may hold an earlier iteration's buffer, for which there must be room too.
        carriers: Vec<Value<'c>>,
    },
    Call,
    /// A parallel loop, which holds other requests.
    Team,
}

/// What a dynamic size is at most.
#[derive(Clone, Copy)]
pub enum Bound<'c> {
    Value(Value<'c>),
    Constant(i64),
}

pub struct Plan<'c> {
    pub function: Function<'c>,
    pub requests: Vec<Request<'c>>,
    /// The `memref.dealloc` ops that a request's buffer may reach.
    pub frees: IndexSet<Op<'c>>,
    /// The allocations that it returns as tensors.
    pub results: Vec<Op<'c>>,
    pub slice: Slice<'c>,
    pub layout: Layout,
}

impl<'c> Plan<'c> {
    pub fn of(function: Function<'c>, known: &Known<'c>, module: &Module<'c>) -> Result<Self> {
        let timeline = Timeline::of(function.op());
        let (mut requests, mut frees, mut teams) = (Vec::new(), IndexSet::new(), IndexSet::new());
        let (is_strict, mut results) = (module.options.scratch, Vec::new());
        for op in function.descendants() {
            let needs_memory = op.is("memref.alloc") || module.callee(op).is_some();
            if !needs_memory || !is_strict && !is_foreseeable(op, known, module) {
                continue;
            }
            let (kind, lifetime) = if op.is("memref.alloc") {
                let fate = match timeline.fate(op) {
                    Ok(fate) if is_strict || !fate.is_exposed => fate,
                    Err(Obstacle { user, .. }) if function.is_public() && is_returned(op, user) => {
                        results.push(op);
                        continue;
                    }
                    Err(obstacle) if is_strict => return Err(obstacle.report(op)),
                    _ => continue,
                };
                let bounds =
                    op.operands().into_iter().map(|size| bound_of(op, size, known, module));
                let bounds = bounds.collect::<Result<_>>()?;
                frees.extend(fate.frees);
                (Kind::Buffer { bounds, carriers: fate.carriers }, fate.lifetime)
            } else {
                (Kind::Call, vec![timeline.stretch(op)])
            };
            teams.extend(teams_round(op));
            requests.push(Request { op, kind, team: teams_round(op).next(), lifetime });
        }
        requests.extend(teams.into_iter().map(|op| {
            let lifetime = vec![timeline.stretch(op)];
            Request { op, kind: Kind::Team, team: teams_round(op).next(), lifetime }
        }));
        let (slice, layout) = (Slice::of(&requests, known, module), Layout::of(&requests, module));
        Ok(Self { function, requests, frees, results, slice, layout })
    }
}

/// Whether `user` returns a buffer that `--pass-results-in` has made for a result.
fn is_returned(alloc: Op, user: Op) -> bool {
    user.is("func.return") && alloc.has_attr(RESULT)
}

/// Whether an allocation or a call can have its room from the start, and nobody is the worse for it.
fn is_foreseeable<'c>(op: Op<'c>, known: &Known<'c>, module: &Module<'c>) -> bool {
    let callee = module.callee(op);
    let inputs = callee.map_or_else(|| op.operands(), |it| it.decisive_operands(op).collect());
    let runs_as_foreseen = |inner: Op<'c>| {
        let holder = inner.parent().filter(|&it| Function::of(it).is_none());
        inner.block() == inner.block().region().entry()
            && holder.is_none_or(|it| flow::is_branch(it) && known.contains(it.operand(0)))
    };
    let mut levels = op.ancestors().take_while(|&it| Function::of(it).is_none());
    let is_counted = |team: Op<'c>| {
        team.has_attr(TASKS)
            || team.operand_groups()[3].iter().all(|it| it.constant_int().is_some())
    };
    inputs.into_iter().all(|input| known.contains(input))
        && teams_round(op).all(is_counted)
        && (is_always_reserved(op, module) || levels.all(runs_as_foreseen))
}

/// Whether it gets its room even where it does not run, so that the workspace's size is a constant.
pub fn is_always_reserved<'c>(op: Op<'c>, module: &Module<'c>) -> bool {
    let fixed = match module.callee(op) {
        Some(callee) => callee.fixed_bytes.map(|bytes| bytes as u64),
        None if op.is("memref.alloc") && op.operand_count() == 0 => {
            Some(likely_bytes(op, module.index_bits))
        }
        None => None,
    };
    !module.options.scratch && fixed.is_some_and(|bytes| bytes <= MOST_IN_VAIN)
}

impl<'c> Module<'c> {
    /// What `op` calls, if that needs scratch memory.
    pub fn callee(&self, op: Op<'c>) -> Option<&Callee> {
        self.callees.get(op.str_attr("callee").filter(|_| op.is("func.call"))?)
    }
}

/// The parallel loops round `op`, from the inside out.
pub fn teams_round(op: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    op.ancestors().skip(1).filter(|outer| outer.is("omp.parallel") || outer.has_attr(TASKS))
}

/// A guess at a buffer's bytes, which is exact if its sizes are static.
pub fn likely_bytes(alloc: Op, index_bits: u32) -> u64 {
    let fixed = bytes::of_static_part(alloc.result(0).ty(), index_bits);
    fixed.saturating_mul(LIKELY_SIZE.saturating_pow(alloc.operand_count() as u32))
}

fn bound_of<'c>(
    alloc: Op<'c>,
    size: Value<'c>,
    known: &Known<'c>,
    module: &Module<'c>,
) -> Result<Bound<'c>> {
    bound(size, known, module).ok_or_else(|| {
        let cause = known.obstacle(size).unwrap_or(size).location();
        alloc.location().error_with_notes(
            "this buffer cannot lie in scratch memory: its size is not known before the call. Compute it from arguments, or bound it with arith.minsi",
            &[(cause, "its size depends on this".into())],
        )
    })
}

fn bound<'c>(size: Value<'c>, known: &Known<'c>, module: &Module<'c>) -> Option<Bound<'c>> {
    if known.contains(size) {
        return Some(Bound::Value(size));
    }
    let passes_bounds_on = |op: &Op| {
        matches!(op.name(), "arith.minsi" | "arith.minui" | "arith.index_cast" | "arith.extsi")
    };
    let operands = size.definer().filter(passes_bounds_on).map_or(vec![], Op::operands);
    let most = module.ranges.of(size).high;
    let by_operand = |operand: Value<'c>| match known.contains(operand) {
        true => Some((0, Bound::Value(operand))),
        false => Some((1, deeper(|| bound(operand, known, module))?)),
    };
    let found = operands.into_iter().filter_map(by_operand).min_by_key(|&(rank, _)| rank);
    found.map(|(_, it)| it).or((most <= LARGEST_BOUND).then(|| Bound::Constant(most.max(0) as i64)))
}
