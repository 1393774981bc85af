//! What an op's `fastmath` and `overflow` flags allow.

use polyhex_ir::prelude::*;

/// Whether the op has a flag such as `reassoc` or `nsz`, by name or through `fast`.
pub fn has_fast_math(op: Op, flag: &str) -> bool {
    lists(op, "fastmath", flag) || lists(op, "fastmath", "fast")
}

/// Whether the op has `nsw` or `nuw`, as `flag` says.
pub fn has_overflow(op: Op, flag: &str) -> bool {
    lists(op, "overflowFlags", flag)
}

fn lists(op: Op, attribute: &str, flag: &str) -> bool {
    let text = op.attr(attribute).map(|flags| flags.to_string()).unwrap_or_default();
    text.split(['<', ',', ' ', '>']).any(|word| word == flag)
}
