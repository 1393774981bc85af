//! `--polyhex-pipeline`: which passes run, and in what order.
//!
//! In a debug build, each stage is followed by a check of its [contract](crate::contracts).

use polyhex_analysis::Options;
use polyhex_ir::{PassOption, PassOptions, Pipeline};
use polyhex_normalize::configure;

pub struct Whole;

impl Pipeline for Whole {
    const NAME: &str = "polyhex-pipeline";
    const SUMMARY: &str = "Optimize for a target, and lower to the LLVM dialect";
    const OPTIONS: &[PassOption] = configure::OPTIONS;

    fn expand(given: &PassOptions) -> Result<String, String> {
        Ok(passes(&configure::parse(given)?).join(","))
    }
}

/// The whole pipeline as one element of `--pass-pipeline`.
pub fn pipeline_flag(options: &Options) -> String {
    format!("polyhex-pipeline{}", configure::spell(options))
}

/// The passes from the input to the LLVM dialect, in the syntax of `--pass-pipeline`.
pub fn passes(options: &Options) -> Vec<String> {
    stages(options).concat()
}

/// The same passes, stage by stage.
pub fn stages(options: &Options) -> Vec<Vec<String>> {
    let stages = [
        ("tensor", [import_passes(options.optimize), to_buffers(options.optimize)].concat()),
        ("normalize", normalize(options)),
        ("polyhedral", [schedule(options), vec!["outline-tasks"]].concat()),
        ("vector", [vectorize(options), select(options), legalize(options)].concat()),
    ];
    let mut stages = Vec::from(stages.map(|(stage, passes)| {
        let check = cfg!(debug_assertions).then(|| format!("check-contract{{stage={stage}}}"));
        Vec::from_iter(passes.into_iter().map(String::from).chain(check))
    }));
    stages[0].insert(0, configuration(options));
    stages.push(to_llvm(options).into_iter().map(String::from).collect());
    stages
}

/// The passes that make each scalar access of the input check its bounds. The pipeline can follow.
pub fn bounds_check_passes(options: &Options) -> Vec<String> {
    let steps =
        to_buffers(false).into_iter().chain(["poly-to-scf", "affine-to-scf", "check-bounds"]);
    let steps = import_passes(false).into_iter().chain(steps);
    [configuration(options)].into_iter().chain(steps.map(String::from)).collect()
}

/// `quant` and `tosa` become `linalg`. Without `optimize` they are lowered as upstream does, which is
/// what the interpreter runs.
pub fn import_passes(optimize: bool) -> Vec<&'static str> {
    let mut passes = vec!["lower-quant", "infer-tosa-shapes", "prepare-tosa"];
    passes.extend(optimize.then_some("narrow-rescales"));
    passes.extend(["lower-tosa", "expand-apply-scale", "finish-tosa"]);
    passes
}

fn configuration(options: &Options) -> String {
    format!("polyhex-configure{}", configure::spell(options))
}

/// Refuses what cannot be compiled. Tensors become buffers, and `linalg` and `ctl` become `scf`.
fn to_buffers(optimizes_graphs: bool) -> Vec<&'static str> {
    let mut passes = vec![
        "erase-unreachable-blocks",
        "check-types",
        "lower-index",
        "ctl-to-scf",
        "generalize-linalg",
        "check-tensors",
        "lower-affine-on-tensors",
        "decompose-tensors",
    ];
    passes.extend(optimizes_graphs.then_some("optimize-graphs"));
    passes.extend(["bufferize-tensors", "generic-to-loops"]);
    passes.extend(optimizes_graphs.then_some("finish-layers"));
    passes
}

/// The spellings of one computation get one form.
fn normalize(options: &Options) -> Vec<&'static str> {
    let mut passes = vec![
        "lower-vectors",
        "expand-ops",
        "expand-complex",
        "expand-small-floats",
        "pin-rounding",
    ];
    if options.optimize {
        // Only calls in loops are inlined, so branches become loops first.
        passes.extend(["structure-branches", "inline-into-loops"]);
        passes.extend(["promote-scalars", "simplify", "cse"]);
        passes.extend(["count-loops", "simplify"]);
        passes.extend(["fold-views", "cse"]);
        passes.extend(["normalize-reductions", "simplify", "drop-invariant-assumptions"]);
        passes.extend((!options.target.is_hexagon()).then_some("widen-half-products"));
    }
    passes
}

/// What runs when.
fn schedule(options: &Options) -> Vec<&'static str> {
    if options.optimize {
        vec![
            "affine-to-poly",
            "poly-delinearize",
            "poly-privatize",
            "poly-transform",
            "poly-schedule",
            "secure-loop-bounds",
            "poly-to-scf",
            "affine-to-scf",
            "split-searches",
            "simplify",
            "cse",
        ]
    } else {
        vec!["secure-loop-bounds", "poly-to-scf", "affine-to-scf"]
    }
}

/// Which lanes, and how wide.
fn vectorize(options: &Options) -> Vec<&'static str> {
    if options.optimize {
        vec!["hvx-histogram", "hvx-transpose", "vectorize-loops", "cse"]
    } else {
        vec![]
    }
}

/// Integer vectors get the narrowest lanes that their ranges allow, and on Hexagon their
/// instructions too.
fn select(options: &Options) -> Vec<&'static str> {
    match (options.optimize, options.target.is_hexagon()) {
        (false, _) => vec![],
        (true, false) => vec![
            "cpu-select-lookups",
            "cpu-select-dots",
            "narrow-integers",
            "inline-half-conversions",
            "cpu-inline-math",
            "cpu-split-carried",
            "cpu-prefetch",
        ],
        (true, true) => vec!["hvx-select-floats", "hvx-select", "cse"],
    }
}

/// Which instructions: only what the target can do is left.
fn legalize(options: &Options) -> Vec<&'static str> {
    let mut passes = vec!["hvx-expand{only-missing}", "legalize-vector-arguments"];
    if options.target.is_hexagon() {
        passes.extend(["split-vectors", "legalize-masked-memory", "legalize-shuffles", "cse"]);
        if options.optimize {
            passes.extend(["hvx-divide", "hoist-invariants", "hvx-prefetch", "hvx-fill-packets"]);
        }
        passes.push("hvx-order-stores");
    } else {
        passes.extend(["legalize-masked-memory", "legalize-shuffles"]);
    }
    passes
}

/// The last pass is the check of this stage, in every build.
fn to_llvm(options: &Options) -> Vec<&'static str> {
    let mut passes = vec!["free-library-names"];
    passes.extend((options.optimize && !options.target.is_hexagon()).then_some("cpu-loop-calls"));
    passes.extend([
        "define-conditions",
        "threads-to-omp",
        "math-to-libm-calls",
        "expand-powers",
        "prepare-vectors-for-llvm",
        "fill-splat-globals",
        "prepare-for-llvm",
        "order-signed-zeros",
    ]);
    // Hexagon's scalar floats are known only once its vectors have been split.
    passes.extend(options.target.is_hexagon().then_some("inline-half-conversions"));
    passes.extend([
        "limit-stack",
        "pass-results-in",
        "plan-scratch",
        "dispatch-tasks",
        "deal-chunks",
        "check-allocations",
        "lower-views",
        "affine-to-scf",
        "outline-long-blocks",
    ]);
    passes.extend((options.optimize && !options.target.is_hexagon()).then_some("keep-large-loops"));
    passes.extend([
        "mark-layers",
        "scf-to-cf",
        "export-c-abi",
        "hvx-to-llvm",
        "lower-to-llvm",
        "reconcile-unrealized-casts",
        "check-returned-descriptors",
        "attach-loop-annotations",
        "check-lowered",
    ]);
    passes
}
