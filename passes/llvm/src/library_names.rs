//! `--free-library-names`: keeps the module's own symbols from hiding those of the C library.
//!
//! ```text
//! func.func private @exp(...)    =>    func.func private @exp.local(...)
//! ```
//!
//! Later steps call the library by name, and would get the module's `@exp` or `@free` in its place. A
//! public symbol cannot be renamed, so it is refused unless it can stand in for the library's.

use crate::symbols;
use polyhex_analysis::{Architecture, Target, recorded_options};
use polyhex_ir::prelude::*;
use std::collections::{HashMap, HashSet};

pub struct FreeLibraryNames;

impl Pass for FreeLibraryNames {
    const NAME: &str = "free-library-names";
    const SUMMARY: &str =
        "Rename private symbols, and refuse a public one that hides what an op calls";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        let (hidden, public): (Vec<_>, Vec<_>) =
            module.children().filter(|&op| is_definition(op)).partition(|&op| is_hidden(op));
        for definition in &public {
            let name = definition.str_attr("sym_name").unwrap_or_default();
            if name.starts_with(symbols::INTRINSIC_PREFIX) {
                return Err(definition.location().error(format!(
                    "@{name} has a name that LLVM keeps for its intrinsics: rename it, or make it private"
                )));
            }
        }
        let public: HashMap<_, _> =
            public.into_iter().filter_map(|op| Some((op.str_attr("sym_name")?, op))).collect();
        let target = recorded_options(module).unwrap_or_default().target;
        // LLVM makes calls of these from loops.
        let always = ["memcpy", "memmove", "memset"].map(|name| (name.to_owned(), None));
        let called = module.descendants().into_iter().filter_map(|op| called_by(op, &target));
        let mut checked = HashSet::new();
        for (name, float) in always.into_iter().chain(called) {
            let Some(&own) = public.get(name.as_str()) else { continue };
            if !may_stand_in(own, float) || checked.insert(own) && needs(own, &name, &target) {
                return Err(own.location().error(hiding_message(&name)));
            }
        }
        symbols::rename(module, hidden, "local");
        Ok(())
    }
}

pub fn hiding_message(name: &str) -> String {
    format!(
        "@{name} hides the C library's function, which the object may call: rename it, or make it private"
    )
}

/// Whether `function`, or one that it calls, has an op that becomes a call of the library's `name`.
pub fn needs(function: Op, name: &str, target: &Target) -> bool {
    let (mut pending, mut seen) = (vec![function], HashSet::from([function]));
    while let Some(function) = pending.pop() {
        for op in function.descendants() {
            if called_by(op, target).is_some_and(|(called, _)| called == name) {
                return true;
            }
            let callee = op.str_attr("callee").and_then(|callee| op.look_up_symbol(callee));
            pending.extend(callee.filter(|&callee| seen.insert(callee)));
        }
    }
    false
}

/// The module's symbols that have the same names in the object.
pub fn kept_names(module: Op<'_>) -> HashSet<&str> {
    let kept = module.children().filter(|&op| !(is_definition(op) && is_hidden(op)));
    kept.filter_map(|op| op.str_attr("sym_name")).collect()
}

fn is_definition(op: Op) -> bool {
    Function::of(op)
        .map_or(op.is("memref.global") && op.has_attr("initial_value"), |it| !it.is_declaration())
}

fn is_hidden(op: Op) -> bool {
    op.str_attr("sym_visibility").is_some_and(|visibility| visibility != "public")
        && !op.has_attr("llvm.linkage")
        && !op.has_attr("llvm.emit_c_interface")
}

/// A module may bring its own function of libm, on `float`, or its own allocator or copy.
fn may_stand_in<'c>(definition: Op<'c>, float: Option<Type<'c>>) -> bool {
    let Some((inputs, results)) = Function::of(definition).map(Function::signature) else {
        return false;
    };
    match float {
        Some(float) => {
            !inputs.is_empty() && inputs.iter().all(|&of| of == float) && results == [float]
        }
        None => {
            inputs.iter().chain(&results).any(|&of| of == definition.ctx().parse_type("!llvm.ptr"))
        }
    }
}

/// The function that `op` becomes a call of, and for libm the type that it works on.
fn called_by<'c>(op: Op<'c>, target: &Target) -> Option<(String, Option<Type<'c>>)> {
    const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 log \
                           log10 log1p log2 sin sinh tan tanh";
    const INSTRUCTIONS_OF_CPUS: &str = "ceil floor round roundeven sqrt trunc";
    let lists = |list: &str, stem| list.split(' ').any(|known| known == stem);
    let has_fma = target.architecture != Architecture::X86 || target.vector_bytes > 16;
    let stem = match op.name().split_once('.')? {
        ("memref", "alloc") => return Some(("aligned_alloc".into(), None)),
        ("memref", "dealloc") => return Some(("free".into(), None)),
        ("arith", "remf") => "fmod",
        ("math", "powf") => "pow",
        ("math", "rsqrt") if target.is_hexagon() => "sqrt",
        ("math", "fma") if target.is_hexagon() || !has_fma => "fma",
        ("math", stem) if lists(INEXACT, stem) => stem,
        ("math", stem) if lists(INSTRUCTIONS_OF_CPUS, stem) && target.is_hexagon() => stem,
        _ => return None,
    };
    let (suffix, float) = match op.result(0).ty().bits() {
        Some(64) => ("", "f64"),
        _ => ("f", "f32"),
    };
    Some((format!("{stem}{suffix}"), Some(op.ctx().parse_type(float))))
}
