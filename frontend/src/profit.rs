//! Whether a kernel is likely to be faster than clang's code.
//!
//! LLVM vectorizes innermost loops well on CPUs, and not at all on Hexagon. A kernel costs a guard
//! and a call, and time to compile.

use crate::{
    Refusal, Result,
    analysis::{Analysis, Polynomial, Test},
    region::Region,
};
use polyhex_analysis::Target;

pub struct Loss {
    pub why: Refusal,
    /// Whether a loop in the region may be worth taking alone.
    pub parts_may_gain: bool,
}

/// The runs of innermost loop bodies that repay a guard and a call.
fn fewest_iterations(target: &Target) -> i128 {
    if target.is_hexagon() { 32 } else { 1024 }
}

/// The part of the decision that needs no analysis.
pub fn screen(region: &Region, target: &Target) -> Result<()> {
    let is_nest = region.blocks.iter().any(|&block| region.loops_around(block).len() > 1);
    match target.is_hexagon() || is_nest {
        true => Ok(()),
        false => Err(Refusal::new("clang is expected to do as well on a single loop")),
    }
}

/// Returns whether the guard has to test that there is enough work.
pub fn require_gain(analysis: &mut Analysis, target: &Target) -> Result<bool, Loss> {
    let region = analysis.forms.region;
    let iterations = |looped| {
        let around =
            region.loops_around(looped).into_iter().filter_map(|it| analysis.extents.get(&it));
        let most = Polynomial::from(fewest_iterations(target));
        around.fold(Polynomial::from(1), |product, it| {
            product * Polynomial::min([it.clone(), most.clone()])
        })
    };
    let is_long = |looped| Test::at_most(&fewest_iterations(target).into(), &iterations(looped));
    let test = Test::Any(region.loops().map(is_long).collect());
    let outcome = test.outcome();
    if outcome == Some(false) {
        let why = Refusal::new("it is too short to repay a call");
        return Err(Loss { why, parts_may_gain: false });
    }
    analysis.tests.insert(test);
    Ok(outcome.is_none())
}
