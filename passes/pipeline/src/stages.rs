//! `--polyhex-pipeline`: which passes run, and in what order.

use polyhex_analysis::Options;
use polyhex_ir::{PassOption, PassOptions, Pipeline};
use polyhex_normalize::configure;
use polyhex_vector::lower;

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
    let stages = [
        to_loops(options),
        schedule(options),
        vectorize(options),
        select(options),
        legalize(options),
        to_llvm(),
    ];
    to_buffers(options).into_iter().chain(stages.concat().into_iter().map(String::from)).collect()
}

/// The passes that make each scalar access of the input check its bounds. The pipeline can follow.
pub fn bounds_check_passes(options: &Options) -> Vec<String> {
    let rest = ["poly-to-scf", "affine-to-scf", "check-bounds"].map(String::from);
    [to_buffers(options), rest.into()].concat()
}

/// No tensor, `linalg` or `ctl` op is left.
fn to_buffers(options: &Options) -> Vec<String> {
    let configure = format!("polyhex-configure{}", configure::spell(options));
    let first =
        [&configure, "erase-unreachable-blocks", "check-types", "lower-index", "ctl-to-scf"];
    [first.map(String::from).into(), polyhex_tensor::passes(options)].concat()
}

/// Whatever the front end produced becomes loops on memrefs.
fn to_loops(options: &Options) -> Vec<&'static str> {
    let expansions = ["expand-ops", "expand-complex", "expand-small-floats", "pin-rounding"];
    let mut passes = [lower::AFTER_TENSORS, &expansions].concat();
    if options.optimize {
        passes.extend([polyhex_normalize::STRUCTURE, "inline-into-loops"]);
        passes.extend(polyhex_normalize::PASSES);
        passes.push("drop-invariant-assumptions");
    }
    passes
}

/// What runs when. No `affine` or `poly` op is left.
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
            "simplify",
            "cse",
        ]
    } else {
        vec!["secure-loop-bounds", "poly-to-scf", "affine-to-scf"]
    }
}

/// Which lanes, and how wide.
fn vectorize(options: &Options) -> Vec<&'static str> {
    if options.optimize { vec!["hvx-transpose", "vectorize-loops", "cse"] } else { vec![] }
}

/// Integer vectors get the narrowest lanes that their ranges allow, and on Hexagon their
/// instructions too.
fn select(options: &Options) -> Vec<&'static str> {
    match (options.optimize, options.target.is_hexagon()) {
        (false, _) => vec![],
        (true, false) => vec!["narrow-integers"],
        (true, true) => vec!["hvx-select", "cse", "hvx-prepack"],
    }
}

/// Which instructions: only what the target can do is left.
fn legalize(options: &Options) -> Vec<&'static str> {
    let mut passes = vec!["hvx-expand{only-missing}"];
    if options.target.is_hexagon() {
        passes.push("legalize-vector-arguments");
        passes.extend(["split-vectors", "legalize-masked-memory", "legalize-shuffles", "cse"]);
        if options.optimize {
            passes.extend(["hoist-invariants", "hvx-fill-packets"]);
        }
        passes.push("hvx-order-stores");
    } else {
        passes.extend(["legalize-masked-memory", "legalize-shuffles"]);
    }
    passes
}

fn to_llvm() -> Vec<&'static str> {
    let calls = [
        "free-library-names",
        "define-conditions",
        "threads-to-omp",
        "math-to-libm-calls",
        "expand-powers",
    ];
    let conversions = [
        "prepare-for-llvm",
        "order-signed-zeros",
        "limit-stack",
        "check-allocations",
        "lower-views",
        "affine-to-scf",
        "outline-long-blocks",
        "scf-to-cf",
        "export-c-abi",
        "hvx-to-llvm",
        "lower-to-llvm",
        "reconcile-unrealized-casts",
        "check-returned-descriptors",
        "attach-loop-annotations",
        "check-lowered",
    ];
    [&calls, lower::BEFORE_LLVM, &conversions].concat()
}
