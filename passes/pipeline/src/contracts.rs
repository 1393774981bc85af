//! `--check-contract`: what each stage of the pipeline must not leave to the next.
//!
//! A pass that breaks a contract is then named by its stage, and not by a later pass's confusion.

use polyhex_analysis::{Target, recorded_options};
use polyhex_ir::prelude::*;

pub struct CheckContract;

impl Pass for CheckContract {
    const NAME: &str = "check-contract";
    const SUMMARY: &str =
        "Report an op that the pipeline should have removed by the end of a stage";
    const OPTIONS: &[PassOption] = &[PassOption {
        name: "stage",
        default: "tensor",
        help: "tensor, normalize, polyhedral or vector; the earlier ones are checked too",
    }];

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let failed = |message: String| root.location().error(message);
        let stage: String = given.parse("stage").map_err(failed)?;
        let last = CONTRACTS.iter().position(|contract| contract.0 == stage);
        let last = last.ok_or_else(|| failed(format!("there is no stage '{stage}'")))?;
        let target = recorded_options(root).map_err(failed)?.target;
        let is_broken = |op| CONTRACTS[..=last].iter().any(|(_, forbids)| forbids(op, &target));
        match root.descendants().into_iter().find(|&op| is_broken(op)) {
            Some(op) => Err(op.error(format!("is left after the {stage} stage"))),
            None => Ok(()),
        }
    }
}

/// Whether an op must be gone.
type Forbids = fn(Op, &Target) -> bool;

const CONTRACTS: [(&str, Forbids); 4] = [
    ("tensor", |op, _| matches!(op.dialect(), "linalg" | "ctl" | "index") || has_tensor(op)),
    ("normalize", |op, _| is_expanded_early(op)),
    ("polyhedral", |op, _| matches!(op.dialect(), "affine" | "poly")),
    ("vector", is_illegal),
];

fn has_tensor(op: Op) -> bool {
    op.operands().into_iter().chain(op.results()).any(|value| value.ty().is_tensor())
}

fn is_expanded_early(op: Op) -> bool {
    match op.name().split_once('.') {
        Some(("memref" | "affine", "realloc" | "dma_start" | "dma_wait")) => true,
        Some(("vector", "contract" | "outerproduct" | "multi_reduction" | "scan")) => true,
        _ => op.is_allocation() && !op.result(0).ty().has_identity_layout(),
    }
}

/// HVX has no masked or indexed access of the `vector` dialect's kind, and a CPU has no HVX.
fn is_illegal(op: Op, target: &Target) -> bool {
    match op.name().strip_prefix("vector.") {
        Some("maskedload" | "maskedstore" | "gather" | "scatter") => target.is_hexagon(),
        _ => op.dialect() == "hvx" && !target.is_hexagon(),
    }
}
