//! Whether a kernel is likely to be faster than clang's code.
//!
//! A kernel costs a guard, a call, and time to compile. On a CPU it can gain on a nest with reuse, which LLVM
//! does not reorder, and on any loop that LLVM leaves scalar. On Hexagon, LLVM leaves all scalar.

use crate::{
    Refusal, Result,
    analysis::{Analysis, Atom, Monomial, Polynomial, Test},
    flow::{Flow, LoopId},
    llvm::{Function, Opcode::*, Value},
    region::Region,
};
use itertools::Itertools;
use llvm_sys::LLVMFastMathAllowReassoc;
use polyhex_analysis::Target;
use polyhex_ir::SourcePosition;
use std::{
    collections::{BTreeMap, HashMap},
    ffi::CStr,
    iter::zip,
};

const DATA_DEPENDENT_TRIPS: i128 = 8;
/// With more in its body, loads and stores too, a loop gains from polyhex's narrow lanes and reuse.
const STREAM_OPERATIONS: usize = 8;
/// In elements. Lanes that are further apart are loaded one by one.
const LONGEST_STEP: i128 = 16;
/// Of pairs of a store and another access to its array, which meet under a condition or at a run-time distance.
const MOST_CASES: usize = 200;

/// What of clang's `-O2` comes before its loop vectorizer and matters to it.
const TO_VECTORIZER: &CStr = c"instcombine<no-verify-fixpoint>,reassociate,\
    loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>),simplifycfg,\
    instcombine<no-verify-fixpoint>,loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),gvn,\
    correlated-propagation,loop-mssa(licm),adce,simplifycfg<hoist-common-insts;sink-common-insts>,\
    instcombine<no-verify-fixpoint>,loop-vectorize<interleave-forced-only>";

/// For each loop of a function that LLVM's optimizer keeps, whether it vectorizes it.
pub struct Forecast(BTreeMap<SourcePosition, bool>);

impl Forecast {
    /// Tries it on a copy.
    pub fn of(function: Function) -> Self {
        let mut loops = BTreeMap::new();
        if let Some(copy) = function.copy() {
            copy.run_for_target(TO_VECTORIZER);
            for flow in Flow::of(copy).iter() {
                for (looped, position) in
                    flow.loops().filter_map(|it| Some((it, flow.position(it)?)))
                {
                    *loops.entry(position).or_default() |=
                        flow.back_edge(looped).has_loop_property(c"llvm.loop.isvectorized");
                }
            }
            copy.erase();
        }
        Self(loops)
    }

    /// Refuses a region unless one of its innermost loops would stay a scalar loop.
    pub fn require_scalar(&self, region: &Region) -> Result<()> {
        let own = Vec::from_iter(
            region.innermost_loops().map(|it| self.0.get(&region.flow.position(it)?).copied()),
        );
        match own.contains(&Some(false)) {
            true => Ok(()),
            false if own.contains(&Some(true)) => Err(Refusal::new("clang vectorizes it")),
            false => Err(Refusal::new("clang unrolls it, or needs no loop for it")),
        }
    }
}

/// Whether the region has only single loops, on a target where LLVM may vectorize those.
pub fn competes_with_llvm(region: &Region, target: &Target) -> bool {
    !target.is_hexagon() && region.loops().all(|looped| region.loops_around(looped).len() == 1)
}

/// Whether a nest walks along rows with little to compute, and uses nothing twice. Then its order is
/// the best already, and memory bounds its speed as soon as it has any lanes.
pub fn only_streams(analysis: &Analysis) -> bool {
    let region = analysis.forms.region;
    let loops_of = |value| region.block_of(value).map(|it| region.loops_around(it));
    let walks = |(&access, (_, subscripts)): (&Value, &(usize, Vec<Polynomial>))| {
        let loops = loops_of(access).unwrap_or_default();
        let Some((&inner, outer)) = loops.split_last() else { return true };
        let (column, rows) = subscripts.split_last().expect("an array has a dimension");
        step(column, inner) == Some(1)
            && rows.iter().all(|it| !it.has_counter(inner))
            && outer.iter().all(|&looped| subscripts.iter().any(|it| it.has_counter(looped)))
    };
    let users = analysis.accesses.iter().map(|(&access, (buffer, _))| (*buffer, loops_of(access)));
    let computes =
        |it: &&Value| !matches!(it.opcode(), Some(LLVMICmp | LLVMSExt | LLVMZExt | LLVMTrunc));
    let operations = analysis.uses.values.keys().filter(computes).counts_by(|&it| loops_of(it));
    analysis.accesses.iter().all(walks)
        && users.unique().map(|it| it.0).all_unique()
        && operations.into_values().all(|count| count <= STREAM_OPERATIONS)
        && !analysis.uses.values.keys().copied().any(is_slow)
}

/// Whether it is a division or a math function.
fn is_slow(op: Value) -> bool {
    let is_cheap = |name: String| ["fmuladd", "fabs", "abs", "lifetime"].contains(&&name[..]);
    op.is(LLVMFDiv) || op.is(LLVMCall) && !op.intrinsic().is_some_and(is_cheap)
}

/// Refuses a single loop whose time goes on a chain of float operations that must keep their order.
pub fn require_free_order(region: &Region) -> Result<()> {
    let (flow, looped) = (region.flow, region.first_loop);
    let is_ordered = |op: &Value| {
        (matches!(op.opcode(), Some(LLVMFAdd | LLVMFSub | LLVMFMul))
            || op.intrinsic().as_deref() == Some("fmuladd"))
            && op.fast_math_flags() & LLVMFastMathAllowReassoc == 0
    };
    let mut phis = flow.nodes[looped].block.phis().into_iter();
    let chain = phis.find_map(|phi| {
        let mut inputs = flow.inputs(looped, [phi]).into_iter().filter(is_ordered);
        inputs.find(|&op| flow.inputs(looped, [op]).contains(&phi))
    });
    match chain.filter(|_| !region.instructions().any(is_slow)) {
        Some(op) => Err(Refusal::at(op, "needs its own last result, and floats keep their order")
            .with_advice("--fast-math or -ffast-math, if a sum may round differently")),
        None => Ok(()),
    }
}

/// Refuses a single loop whose lanes would have to be gathered from unknown distances, or all from afar.
pub fn require_short_strides(analysis: &Analysis) -> Result<()> {
    let looped = analysis.forms.region.first_loop;
    let (mut steps, mut is_unknown) = (Vec::new(), false);
    for (buffer, subscripts) in analysis.accesses.values() {
        let strides = analysis.buffers[*buffer].strides();
        let moving = zip(strides, subscripts).filter(|it| !it.1.is_invariant()).collect_vec();
        is_unknown |= moving.iter().any(|it| it.0.as_constant().is_none());
        let offset: Polynomial = moving.into_iter().map(|(stride, it)| stride * it.clone()).sum();
        steps.extend(offset.has_counter(looped).then(|| step(&offset, looped)));
    }
    let is_far = |step: &Option<i128>| step.is_some_and(|it| it.abs() > LONGEST_STEP);
    match is_unknown {
        true => Err(Refusal::new("it steps through an array by a stride that is not a constant")),
        false if !steps.is_empty() && steps.iter().all(is_far) => {
            Err(Refusal::new("it steps through each array by a long stride"))
        }
        false => Ok(()),
    }
}

fn step(subscript: &Polynomial, looped: LoopId) -> Option<i128> {
    let [first, second] = [0, 1].map(|at| subscript.with_counter(looped, &at.into()));
    (second - first).as_constant()
}

/// Refuses a nest whose dependences would use up isl's budget, after which nothing is reordered.
pub fn require_few_cases(analysis: &Analysis) -> Result<()> {
    let offsets = |subscripts: &[Polynomial]| {
        let is_offset = |it: &Monomial, _| !it.is_empty() && it.iter().all(Atom::is_invariant);
        subscripts.iter().map(|it| it.filter(is_offset)).collect_vec()
    };
    let region = analysis.forms.region;
    let is_open = |looped: &LoopId| !analysis.extents.contains_key(looped);
    let is_conditional = |op| {
        let block = region.block_of(op);
        block.is_some_and(|it| {
            !region.always_runs(it) || region.loops_around(it).iter().any(is_open)
        })
    };
    let all = analysis.accesses.iter().map(|(&op, it)| (op, it.0, offsets(&it.1))).collect_vec();
    let cases = all.iter().filter(|it| it.0.is(LLVMStore)).map(|(store, buffer, offsets)| {
        let is_conditional = is_conditional(*store);
        all.iter().filter(|it| it.1 == *buffer && (is_conditional || it.2 != *offsets)).count()
    });
    match cases.sum::<usize>() > MOST_CASES {
        true => Err(Refusal::new("its dependences fall into too many cases")),
        false => Ok(()),
    }
}

/// Returns whether the guard has to test that there is enough work.
pub fn require_work(analysis: &mut Analysis, target: &Target) -> Result<bool> {
    let region = analysis.forms.region;
    // The runs of a loop's body that repay a guard and a call.
    let fewest = if target.is_hexagon() { 32 } else { 512 };
    let trips: HashMap<_, _> =
        region.loops().map(|it| (it, likely_trips(analysis, it, fewest))).collect();
    let is_long = |looped| {
        let all = region
            .loops_around(looped)
            .into_iter()
            .map(|it| trips[&it].clone())
            .reduce(|a, b| a * b);
        Test::at_most(&fewest.into(), &all.unwrap_or_default())
    };
    let test = Test::Any(region.loops().map(is_long).collect());
    let outcome = test.outcome();
    analysis.tests.insert(test);
    match outcome {
        Some(false) => Err(Refusal::new("it is too short to repay a call")),
        _ => Ok(outcome.is_none()),
    }
}

/// How often a loop runs, up to `most`.
fn likely_trips(analysis: &mut Analysis, looped: LoopId, mut most: i128) -> Polynomial {
    let (region, extent) = (analysis.forms.region, analysis.extents.get(&looped).cloned());
    let mut searched = Vec::new();
    for &access in analysis.uses.accesses.keys() {
        let is_inside = region.block_of(access).is_some_and(|it| region.flow.holds(looped, it));
        match analysis.forms.declared_subscript(access).filter(|_| is_inside) {
            // A loop that walks along an array is no longer than that.
            Some((index, length)) if matches!(index.as_atom(), Some(Atom::Counter(it)) if it.number == looped) => {
                most = most.min(length.into())
            }
            Some((_, length)) => searched.push(i128::from(length)),
            None => {}
        }
    }
    // A loop that ends on data may search the longest array that it reads.
    let guess = searched.into_iter().fold(DATA_DEPENDENT_TRIPS, i128::max);
    Polynomial::min([extent.unwrap_or(guess.into()), most.into()])
}
