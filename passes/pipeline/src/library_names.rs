//! `--free-library-names`. Later steps call the C library by name, and would get the module's own
//! `@exp` or `@free` in its place.

use crate::symbols;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

pub struct FreeLibraryNames;

impl Pass for FreeLibraryNames {
    const NAME: &str = "free-library-names";
    const SUMMARY: &str =
        "Rename private symbols, and refuse a public one that hides what an op calls";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        let (hidden, public): (Vec<_>, Vec<_>) =
            module.children().filter(|&op| is_definition(op)).partition(|&op| is_hidden(op));
        let public: HashMap<_, _> =
            public.into_iter().filter_map(|op| Some((op.str_attr("sym_name")?, op))).collect();
        for op in module.descendants() {
            if let Some(name) = called_by(op)
                && let Some(&own) = public.get(name.as_str())
                && !may_stand_in(own)
            {
                let needed = op.name();
                return Err(own.location().error(format!(
                    "@{name} hides the C library's function, which {needed} calls: rename it, or make it private"
                )));
            }
        }
        symbols::rename(module, hidden, "local");
        Ok(())
    }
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

/// A module may bring its own libm or allocator, whose functions take scalars and pointers.
fn may_stand_in(definition: Op) -> bool {
    Function::of(definition).is_some_and(|function| {
        let inputs = function.signature().0;
        !inputs.is_empty()
            && inputs.iter().all(|of| of.element() == *of && !of.is_unranked_memref())
    })
}

/// The function that `op` becomes a call of.
fn called_by(op: Op) -> Option<String> {
    const LIBM: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 \
                        log1p log2 sin sinh tan tanh";
    let stem = match op.name() {
        "memref.alloc" => return Some("aligned_alloc".into()),
        "memref.dealloc" => return Some("free".into()),
        "memref.copy" => return Some("memcpy".into()),
        "arith.remf" => "fmod",
        "math.powf" => "pow",
        name => {
            name.strip_prefix("math.").filter(|stem| LIBM.split(' ').any(|known| known == *stem))?
        }
    };
    let float = Some(op.result(0).ty().element()).filter(|of| of.is_float())?;
    Some(format!("{stem}{}", if float.bits() == Some(64) { "" } else { "f" }))
}
