//! Inlines the small private functions in which exporters wrap an activation or a normalization,
//! so that a graph does not end at each of them.

use polyhex_ir::prelude::*;
use std::collections::{HashMap, HashSet};

/// The most ops in a function that is inlined, with all that has been inlined into it.
const LARGEST_CALLEE: usize = 400;
/// So many levels of calls are inlined.
const DEEPEST: usize = 4;

pub fn inline_helpers(module: Op) {
    let functions: HashMap<_, _> =
        module.children().filter_map(Function::of).map(|it| (it.symbol(), it)).collect();
    let mut inlined = Vec::new();
    for _ in 0..DEEPEST {
        let helpers: HashMap<_, _> = functions.iter().filter(|it| is_helper(*it.1)).collect();
        let mut calls = module.descendants();
        calls.retain(|op| op.is("func.call") && !op.has_attr("no_inline"));
        let before = inlined.len();
        for call in calls {
            let Some(&&callee) = call.str_attr("callee").and_then(|it| helpers.get(&it)) else {
                continue;
            };
            let mut mapping = Mapping::default();
            mapping.insert_all(&callee.body().arguments(), &call.operands());
            call.replace(&Builder::before(call).copy_block(callee.body(), &mut mapping));
            inlined.push(callee);
        }
        if inlined.len() == before {
            break;
        }
    }
    if !inlined.is_empty() {
        let attrs = module.descendants().into_iter().flat_map(Op::attrs);
        let used: HashSet<_> =
            attrs.filter(|it| it.0 != "sym_name").filter_map(|it| it.1.as_str()).collect();
        for callee in inlined {
            if !used.contains(callee.symbol()) && !callee.is_erased() {
                callee.erase();
            }
        }
    }
}

/// Whether a function only computes tensors from tensors, with no loop, call or mark of its own.
fn is_helper(function: Function) -> bool {
    let is_plain = |op: Op| match op.dialect() {
        "linalg" => op.result_count() > 0 && op.is_effect_free(),
        dialect => matches!(dialect, "arith" | "math" | "tensor"),
    };
    let is_marked = function.has_attr("no_inline")
        || function.has_attr("arg_attrs")
        || !function.discardable_attrs().is_empty();
    let Some(body) =
        function.region(0).only_block().filter(|_| !function.is_public() && !is_marked)
    else {
        return false;
    };
    body.body_ops().all(is_plain)
        && body.body_ops().any(|op| op.is("linalg.generic"))
        && function.descendants().len() <= LARGEST_CALLEE
}
