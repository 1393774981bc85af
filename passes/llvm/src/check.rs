//! `--check-lowered`: the last step of the pipeline.
//!
//! Only ops of the `llvm` and `omp` dialects are left, or the input is refused at the op that stayed.
//! polyhex's own attributes are dropped, so that upstream's tools can read the result.

use polyhex_ir::prelude::*;

pub struct CheckLowered;

impl Pass for CheckLowered {
    const NAME: &str = "check-lowered";
    const SUMMARY: &str = "Report an op that no step lowered, and drop polyhex's own attributes";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for schedule in root.children().filter(|&op| is_transform_library(op)).collect::<Vec<_>>() {
            schedule.location().remark_missed("sequences of the transform dialect are not applied");
            schedule.erase();
        }
        let ops = root.descendants();
        let left = ops.iter().filter(|op| !matches!(op.dialect(), "llvm" | "omp"));
        // A cast is only the symptom of another op that was left.
        let is_cast = |op: &Op| op.is("builtin.unrealized_conversion_cast");
        if let Some(op) = left.min_by_key(|op| (is_cast(op), op.location().position().is_none())) {
            return Err(match op.name() {
                "builtin.module" => op.error("is nested in another module: compile it alone"),
                "builtin.unrealized_conversion_cast" => {
                    op.error("casts between types that differ once lowered")
                }
                _ => op.error("has no lowering in polyhex: rewrite it to core dialects first"),
            });
        }
        for op in ops {
            let ours =
                op.discardable_attrs().into_iter().filter(|(name, _)| name.starts_with("polyhex."));
            ours.for_each(|(name, _)| op.remove_attr(name));
        }
        // `llvm.data_layout` says the same, and `mlir-runner` does not know this one's dialect.
        root.remove_attr("dlti.dl_spec");
        Ok(())
    }
}

/// A nested module that holds nothing but schedules for upstream's `--transform-interpreter`.
fn is_transform_library(op: Op) -> bool {
    op.is("builtin.module")
        && op.has_attr("transform.with_named_sequence")
        && op.children().all(|child| child.dialect() == "transform")
}
