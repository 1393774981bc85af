//! `--index-to-arith`: the `index` dialect repeats ops of `arith`, which all later passes read.
//!
//! ```text
//! index.divu %a, %b    =>    arith.divui %a, %b : index
//! ```

use crate::open_ops;
use polyhex_ir::prelude::*;

pub struct IndexToArith;

impl Pass for IndexToArith {
    const NAME: &str = "index-to-arith";
    const SUMMARY: &str = "Spell the ops of the index dialect in arith";

    fn run(root: Op, _: &PassOptions) -> Result<()> {
        for op in open_ops(root).into_iter().filter(|op| op.dialect() == "index") {
            if let Some(twin) = twin(op) {
                op.replace(&[twin]);
            }
        }
        Ok(())
    }
}

fn twin(op: Op<'_>) -> Option<Value<'_>> {
    use Predicate::*;
    let (b, of) = (Builder::before(op), op.result(0).ty());
    Some(match op.name().strip_prefix("index.")? {
        "constant" | "bool.constant" => b.constant(of, op.attr("value")?),
        name @ ("casts" | "castu") => {
            let is_signless = [of, op.operand(0).ty()].into_iter().all(crate::is_number);
            is_signless.then(|| b.resize(op.operand(0), of, name == "casts"))?
        }
        "cmp" => {
            let text = op.attr("pred")?.to_string();
            let is_named = |test: &Predicate| text.ends_with(&format!(" {test:?}>").to_lowercase());
            let test =
                [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge].into_iter().find(is_named)?;
            b.cmpi(test, op.operand(0), op.operand(1))
        }
        "sizeof" => return None,
        // Each of the rest has two operands, and a name that lacks only the last letter.
        name => b.binary(&format!("arith.{name}i"), op.operand(0), op.operand(1)),
    })
}
