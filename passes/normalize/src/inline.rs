//! `--inline-into-loops`: a call hides its effects, so a small helper would keep a loop scalar.
//!
//! ```text
//! for i { b[i] = call @square(a[i]) }    =>    for i { x = a[i]; b[i] = x * x }
//! ```
//!
//! A call is inlined with all the calls in it, or stays. The callee stays in the module.

use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// The most ops in a function that is inlined, with all that is inlined into it.
const LARGEST_CALLEE: usize = 200;

pub struct InlineIntoLoops;

impl Pass for InlineIntoLoops {
    const NAME: &str = "inline-into-loops";
    const SUMMARY: &str = "Inline small functions without loops at their calls inside loops";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        let functions: HashMap<_, _> = root
            .children()
            .filter_map(Function::of)
            .map(|function| (function.symbol(), function))
            .collect();
        let mut sizes = HashMap::new();
        let calls = root
            .descendants()
            .into_iter()
            .filter(|op| op.is("func.call") && op.ancestors().any(Op::is_loop));
        let mut pending: Vec<_> =
            calls.filter(|&call| inlined_size(call, &functions, &mut sizes).is_some()).collect();
        while let Some(call) = pending.pop() {
            let Some(body) = callee(call, &functions).map(|callee| callee.body()) else { continue };
            let (b, mut mapping) = (Builder::before(call), Mapping::default());
            mapping.insert_all(&body.arguments(), &call.operands());
            for op in body.body_ops() {
                let copies = b.copy(op, &mut mapping).subtree();
                pending.extend(copies.into_iter().filter(|op| op.is("func.call")));
            }
            call.replace(&mapping.get_all(&body.yielded()));
        }
        Ok(())
    }
}

fn callee<'c>(call: Op<'c>, functions: &HashMap<&str, Function<'c>>) -> Option<Function<'c>> {
    functions
        .get(call.str_attr("callee")?)
        .copied()
        .filter(|function| !call.has_attr("no_inline") && !function.has_attr("no_inline"))
}

/// `None` if the call stays: affine ops need their own function's symbols, and a stack buffer its frame.
fn inlined_size<'c>(
    call: Op<'c>,
    functions: &HashMap<&str, Function<'c>>,
    sizes: &mut HashMap<Function<'c>, Option<usize>>,
) -> Option<usize> {
    let function = callee(call, functions)?;
    if let Some(&known) = sizes.get(&function) {
        return known;
    }
    // A recursive call finds this entry.
    sizes.insert(function, None);
    function.region(0).only_block()?.terminator().filter(|last| last.is("func.return"))?;
    let size_of = |op: Op<'c>| match op.name() {
        "func.call" => polyhex_ir::deeper(|| inlined_size(op, functions, sizes)),
        "memref.alloca" | "llvm.alloca" => None,
        _ => (!op.is_loop() && op.dialect() != "affine").then_some(1),
    };
    let size = function
        .descendants()
        .into_iter()
        .map(size_of)
        .sum::<Option<usize>>()
        .filter(|&size| size <= LARGEST_CALLEE);
    sizes.insert(function, size);
    size
}
