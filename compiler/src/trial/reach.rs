//! What a function, with all that it calls, is made of.

use indexmap::IndexSet;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// What decides how a function can be checked.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    /// The compiler may change the rounding of some float.
    pub is_inexact: bool,
    /// It may compute something else with another width of `index`.
    pub shows_index_width: bool,
    /// It reads the time or an address.
    pub is_unpredictable: bool,
}

/// The symbols of a module by name.
pub struct Symbols<'c>(HashMap<&'c str, Op<'c>>);

impl<'c> Symbols<'c> {
    pub fn of(module: Op<'c>) -> Self {
        Self(module.children().filter_map(|op| Some((op.str_attr("sym_name")?, op))).collect())
    }

    /// The symbol, and those that it names, directly or not.
    pub fn reached(&self, name: &str) -> IndexSet<Op<'c>> {
        let (mut reached, mut done): (IndexSet<_>, _) =
            (self.0.get(name).copied().into_iter().collect(), 0);
        while let Some(symbol) = reached.get_index(done) {
            let attrs = symbol.descendants().into_iter().flat_map(Op::attrs);
            reached.extend(attrs.filter_map(|(_, value)| self.0.get(value.as_str()?)));
            done += 1;
        }
        reached
    }

    pub fn traits(&self, function: &str) -> Traits {
        let ops: Vec<_> = self.reached(function).into_iter().flat_map(Op::descendants).collect();
        let any = |test: fn(Op) -> bool| ops.iter().copied().any(test);
        Traits {
            is_inexact: any(is_inexact),
            shows_index_width: any(shows_index_width),
            is_unpredictable: any(|op| {
                op.is("memref.extract_aligned_pointer_as_index")
                    || matches!(op.str_attr("callee"), Some("rtclock" | "nanoTime"))
            }),
        }
    }
}

/// Erases the functions that `function` does not reach.
pub fn keep_only(module: Op, function: &str) {
    let reached = Symbols::of(module).reached(function);
    module.children().filter(|op| op.is("func.func") && !reached.contains(op)).for_each(Op::erase);
}

fn is_inexact(op: Op) -> bool {
    op.attr("fastmath").is_some_and(|flags| !flags.to_string().ends_with("<none>"))
        || op.dialect() == "complex"
        || op.is("math.fpowi")
}

/// Sizes and subscripts are the same at every width. This looks for an `index` that is more: one
/// that is large, or that meets a wide or an unsigned integer.
fn shows_index_width(op: Op) -> bool {
    let types = || op.operands().into_iter().chain(op.results()).map(Value::ty);
    if !types().any(|of| of.element().is_index()) {
        return false;
    }
    match op.name() {
        "arith.constant" | "index.constant" => op
            .attr("value")
            .and_then(AttributeExt::as_int)
            .is_some_and(|value| value.unsigned_abs() >> 24 != 0),
        "arith.index_cast" | "index.casts" => types().any(|of| of.bits() > Some(32)),
        "arith.index_castui" | "index.castu" => types().any(|of| of.bits() >= Some(32)),
        "index.sizeof" | "vector.print" | "arith.shli" | "index.shl" | "math.ipowi" => true,
        _ => false,
    }
}
