//! Defining and renaming a module's symbols, and who uses its functions.

use indexmap::IndexMap;
pub use polyhex_analysis::symbols::Names;
pub use polyhex_control::runtime::declare;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// LLVM lets no module define a name that starts so.
pub const INTRINSIC_PREFIX: &str = "llvm.";

/// Defines a private variable of one integer, which starts as 0.
pub fn add_zeroed_word<'c>(b: Builder<'c>, name: &str, word: Type<'c>) {
    let ctx = b.ctx();
    b.op("memref.global")
        .attr("sym_name", ctx.string_attr(name))
        .attr("sym_visibility", ctx.string_attr("private"))
        .attr("type", ctx.type_attr(word.memref_of(&[])))
        .attr("initial_value", ctx.parse_attr(&format!("dense<0> : tensor<{word}>")))
        .build();
}

/// Gives each of `definitions` the name `NAME.suffix`, in all its uses too.
pub fn rename<'c>(module: Op<'c>, definitions: impl IntoIterator<Item = Op<'c>>, suffix: &str) {
    let (ctx, mut names, mut renamed) = (module.ctx(), Names::of(module), HashMap::new());
    for definition in definitions {
        let Some(old) = definition.str_attr("sym_name") else { continue };
        let escape = if old.starts_with(INTRINSIC_PREFIX) { "_" } else { "" };
        let new = names.fresh(&format!("{escape}{old}.{suffix}"));
        definition.set_attr("sym_name", ctx.string_attr(&new));
        renamed.insert(old, ctx.symbol_attr(&new));
    }
    for op in module.descendants() {
        for (key, value) in op.attrs() {
            if let Some((old, &new)) = value.as_str().and_then(|name| renamed.get_key_value(name))
                && value == ctx.symbol_attr(old)
            {
                op.set_attr(key, new);
            }
        }
    }
}

fn symbol_attribute(op: Op) -> Option<&'static str> {
    match op.name() {
        "func.call" => Some("callee"),
        "func.constant" => Some("value"),
        _ => None,
    }
}

/// The calls and function values in `module`, by the function that they name.
pub fn function_uses<'c>(module: Op<'c>) -> IndexMap<&'c str, Vec<Op<'c>>> {
    let mut uses = IndexMap::<_, Vec<_>>::new();
    for op in module.descendants() {
        if let Some(symbol) = symbol_attribute(op).and_then(|attribute| op.str_attr(attribute)) {
            uses.entry(symbol).or_default().push(op);
        }
    }
    uses
}

/// Makes one of [`function_uses`] name another function.
pub fn redirect(user: Op, to: &str) {
    if let Some(attribute) = symbol_attribute(user) {
        user.set_attr(attribute, user.ctx().symbol_attr(to));
    }
}
