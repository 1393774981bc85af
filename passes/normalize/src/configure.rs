//! `--polyhex-configure`: records the target and options on the module.
//!
//! ```text
//! module { ... }    =>    module attributes {polyhex.options = {...}, llvm.data_layout = "..."} { ... }
//! ```
//!
//! Every later pass reads them there, so each can be run alone on the IR that it was given.

use polyhex_analysis::{Options, Target, attributes};
use polyhex_ir::prelude::*;

pub const OPTIONS: &[PassOption] = &[
    PassOption {
        name: "target",
        default: "host",
        help: "host, x86-64-v2|v3|v4, aarch64[-dotprod|-i8mm], or hexagon-v60 to hexagon-v79",
    },
    PassOption {
        name: "hvx-length",
        default: "128",
        help: "The bytes in an HVX vector, 64 or 128",
    },
    PassOption {
        name: "threads",
        default: "1",
        help: "The number of OpenMP threads or Hexagon tasks, or 0 for all cores",
    },
    PassOption {
        name: "fast-math",
        default: "false",
        help: "Let floats be reassociated and fused",
    },
    PassOption {
        name: "optimize",
        default: "true",
        help: "Run the optimizing steps; false is -O0",
    },
    PassOption {
        name: "scratch",
        default: "false",
        help: "Add entries that take their memory from the caller",
    },
];

pub fn parse(given: &PassOptions) -> Result<Options, String> {
    let options = Options {
        target: Target::new(&given.parse::<String>("target")?, given.parse("hvx-length")?)?,
        threads: given.parse("threads")?,
        fast_math: given.parse("fast-math")?,
        optimize: given.parse("optimize")?,
        scratch: given.parse("scratch")?,
    };
    options.check().map(|()| options)
}

/// The text that [`parse`] reads, in braces.
pub fn spell(options: &Options) -> String {
    let Options { target, threads, fast_math, optimize, scratch } = options;
    let hvx_length = if target.is_hexagon() { target.vector_bytes } else { 128 };
    format!(
        "{{target={} hvx-length={hvx_length} threads={threads} fast-math={fast_math} optimize={optimize} scratch={scratch}}}",
        target.name
    )
}

pub struct Configure;

impl Pass for Configure {
    const NAME: &str = "polyhex-configure";
    const SUMMARY: &str = "Record the target and options on the module, for the passes that follow";
    const OPTIONS: &[PassOption] = OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        if !root.is("builtin.module") {
            return Err(root.error("is not a module, which polyhex-configure runs on"));
        }
        let options = parse(given).map_err(|error| root.location().error(error))?;
        record_options(root, &options);
        let ctx = root.ctx();
        describe_memory(root, &options.target);
        root.set_attr("llvm.target_triple", ctx.string_attr(options.target.triple()));
        if options.fast_math {
            let fast = ctx.parse_attr("#arith.fastmath<reassoc,contract,nsz,arcp>");
            let takes_flags = |op: &Op| {
                matches!(op.dialect(), "arith" | "math" | "vector") && op.has_attr("fastmath")
            };
            root.descendants()
                .into_iter()
                .filter(takes_flags)
                .for_each(|op| op.set_attr("fastmath", fast));
        }
        Ok(())
    }
}

/// MLIR's passes read the first attribute, and the translation to LLVM IR the second. With neither,
/// both take a pointer for 64 bits wide, and an `i64` for aligned to 32.
fn describe_memory(module: Op, target: &Target) {
    let (ctx, word) = (module.ctx(), target.index_bits);
    let integers = [64, 128].map(|bits| {
        format!("i{bits} = dense<{}> : vector<2xi64>", 8 * target.integer_alignment(bits))
    });
    let layout = format!(
        "#dlti.dl_spec<index = {word} : i32, !llvm.ptr = dense<{word}> : vector<4xi64>, {}>",
        integers.join(", ")
    );
    module.set_attr("dlti.dl_spec", ctx.parse_attr(&layout));
    module.set_attr("llvm.data_layout", ctx.string_attr(target.data_layout()));
}

fn record_options(module: Op, options: &Options) {
    let ctx = module.ctx();
    let mut entries = vec![
        ("target", ctx.string_attr(&options.target.name)),
        ("threads", ctx.i64_attr(options.threads.into())),
        ("fast_math", ctx.bool_attr(options.fast_math)),
        ("optimize", ctx.bool_attr(options.optimize)),
    ];
    if options.target.is_hexagon() {
        entries.push(("hvx_length", ctx.i64_attr(options.target.vector_bytes as i64)));
    }
    if options.scratch {
        entries.push(("scratch", ctx.bool_attr(true)));
    }
    module.set_attr(attributes::OPTIONS, ctx.dictionary_attr(&entries));
}
