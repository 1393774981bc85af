//! `--lower-index`: the `index` dialect becomes `arith`, and constants take the target's width.
//!
//! ```text
//! index.sub %a, %b             =>    arith.subi %a, %b : index
//! index.constant 4294967295    =>    arith.constant -1 : index       with a 32-bit index
//! ```
//!
//! No op of the `index` dialect is left.

use crate::simplify::wrap_constant;
use polyhex_analysis::{IndexWidth, TARGET_OPTIONS, options_of};
use polyhex_ir::prelude::*;

pub struct LowerIndex;

impl Pass for LowerIndex {
    const NAME: &str = "lower-index";
    const SUMMARY: &str =
        "Rewrite the index dialect to arith, and cut constants to the target's index";
    const OPTIONS: &[PassOption] = TARGET_OPTIONS;

    fn run(root: Op, given: &PassOptions) -> Result<()> {
        let width = IndexWidth(options_of(root, given)?.target.index_bits);
        for op in root.descendants() {
            wrap_constant(op, width);
            if let Some(name) = op.name().strip_prefix("index.") {
                let value = lower(op, name, width).ok_or_else(|| op.error("has no lowering"))?;
                op.replace(&[value]);
            }
        }
        Ok(())
    }
}

fn lower<'c>(op: Op<'c>, name: &str, width: IndexWidth) -> Option<Value<'c>> {
    let (b, of) = (Builder::before(op), op.result(0).ty());
    Some(match name {
        "constant" => width.constant(b, of, op.int_attr("value")?),
        "bool.constant" => b.bool(op.attr("value")?.as_bool()?),
        "sizeof" => b.index(width.0.into()),
        "casts" | "castu" => cast(b, op.operand(0), of, name == "casts"),
        "cmp" => b.cmpi(predicate(op)?, op.operand(0), op.operand(1)),
        // The rest differ in name only: `add` is `addi`, and `divs` is `divsi`.
        _ => b.binary(&format!("arith.{name}i"), op.operand(0), op.operand(1)),
    })
}

fn predicate(compare: Op) -> Option<Predicate> {
    use Predicate::*;
    let text = compare.attr("pred")?.to_string();
    let name = text.trim_end_matches('>').rsplit(' ').next()?;
    let all = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];
    all.into_iter().find(|predicate| format!("{predicate:?}").eq_ignore_ascii_case(name))
}

/// These casts also take `si32` and `ui32`, which `arith` does not.
fn cast<'c>(b: Builder<'c>, value: Value<'c>, to: Type<'c>, signed: bool) -> Value<'c> {
    let signless = |of: Type<'c>| of.bits().map_or(of, |bits| of.with_bits(bits));
    let retype = |value: Value<'c>, to| match value.ty() == to {
        true => value,
        false => b.cast("builtin.unrealized_conversion_cast", value, to),
    };
    retype(b.resize(retype(value, signless(value.ty())), signless(to), signed), to)
}
