//! Whether a kernel is likely to be faster than clang's code.
//!
//! A kernel costs a guard, a call, and time to compile. On a CPU it can gain on a nest, which LLVM
//! does not reorder, and on a single loop that LLVM leaves scalar. On Hexagon, LLVM leaves all scalar.

use crate::{
    Refusal, Result,
    analysis::{Analysis, Polynomial, Test},
    flow::Flow,
    llvm::Function,
    region::Region,
};
use polyhex_analysis::Target;
use polyhex_ir::SourcePosition;
use std::collections::BTreeMap;

/// What of clang's `-O2` comes before its loop vectorizer and matters to it.
const TO_VECTORIZER: &std::ffi::CStr = c"instcombine<no-verify-fixpoint>,reassociate,\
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

    /// Refuses single loops unless one would stay a scalar loop.
    pub fn require_scalar(&self, region: &Region) -> Result<()> {
        let own = Vec::from_iter(
            region.loops().map(|it| self.0.get(&region.flow.position(it)?).copied()),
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

/// Returns whether the guard has to test that there is enough work.
pub fn require_work(analysis: &mut Analysis, target: &Target) -> Result<bool> {
    let (region, extents) = (analysis.forms.region, &analysis.extents);
    // The runs of a loop's body that repay a guard and a call.
    let fewest = Polynomial::from(if target.is_hexagon() { 32 } else { 512 });
    let is_long = |looped| {
        let trips = |it| {
            extents
                .get(&it)
                .map_or(fewest.clone(), |it| Polynomial::min([it.clone(), fewest.clone()]))
        };
        let all = region.loops_around(looped).into_iter().map(trips).reduce(|a, b| a * b);
        Test::at_most(&fewest, &all.unwrap_or_default())
    };
    let test = Test::Any(region.loops().map(is_long).collect());
    let outcome = test.outcome();
    analysis.tests.insert(test);
    match outcome {
        Some(false) => Err(Refusal::new("it is too short to repay a call")),
        _ => Ok(outcome.is_none()),
    }
}
