//! `--check-bounds`: ends the program at a scalar access outside its buffer.
//!
//! ```text
//! %m[i]    =>    if i >= dim(%m), unsigned { print the place; exit }; %m[i]
//! ```
//!
//! `polyhex check` uses it to tell a fault of the source from one of the compiler.

use polyhex_ir::prelude::*;

/// The status with which the program ends, after it has printed the access's place.
pub const EXIT_OUT_OF_BOUNDS: u8 = 96;

pub struct CheckBounds;

impl Pass for CheckBounds {
    const NAME: &str = "check-bounds";
    const SUMMARY: &str =
        "End the program, with a message, at a memref.load or memref.store outside its buffer";

    fn run(module: Op, _: &PassOptions) -> Result<()> {
        if !module.is("builtin.module") {
            return Err(module.error("is not a module, which check-bounds runs on"));
        }
        if let Some(scop) = module.descendants().into_iter().find(|op| op.is("poly.scop")) {
            return Err(scop.error("cannot hold a check of bounds: run --poly-to-scf first"));
        }
        let (ctx, status) = (module.ctx(), module.ctx().int_type(32));
        if module.children().filter_map(Function::of).all(|function| function.symbol() != "exit") {
            Builder::at_start(module.body(), module.location()).declare_function(
                "exit",
                &[status],
                &[],
            );
        }
        let accesses = module
            .descendants()
            .into_iter()
            .filter(|op| op.dialect() == "memref")
            .filter_map(Access::of);
        for access in accesses {
            let b = Builder::before(access.op);
            let outside = access.indices.iter().enumerate().map(|(dimension, &index)| {
                b.cmpi(Predicate::Uge, index, b.dim(access.memref, dimension))
            });
            let Some(outside) = outside.reduce(|any, next| b.ori(any, next)) else { continue };
            let place = access
                .op
                .location()
                .position()
                .map(|position| format!(" at {position}"))
                .unwrap_or_default();
            b.if_then(outside, |b| {
                let message =
                    ctx.string_attr(&format!("\nthe source goes outside a buffer{place}\n"));
                b.op("vector.print").attr("stringLiteral", message).build();
                b.call("exit", &[b.int(status, EXIT_OUT_OF_BOUNDS.into())], &[]);
            });
        }
        Ok(())
    }
}
