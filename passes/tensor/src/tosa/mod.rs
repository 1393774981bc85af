//! What goes before and after upstream's lowering of `tosa`, which is in `support/upstream`.

mod finish;
mod prepare;
mod rescale;

use polyhex_ir::{Registrar, constant_bytes, prelude::*};

pub fn register(registrar: &mut Registrar) {
    registrar.add::<prepare::PrepareTosa>();
    registrar.add::<rescale::NarrowRescales>();
    registrar.add::<finish::FinishTosa>();
}

fn tosa_ops(root: Op<'_>) -> impl DoubleEndedIterator<Item = Op<'_>> {
    root.descendants().into_iter().filter(|op| op.dialect() == "tosa")
}

/// The elements of a constant tensor of signed integers. A splat gives just one.
fn constant_ints(tensor: Value) -> Option<Vec<i64>> {
    let values = tensor.defined_by("tosa.const").and_then(|op| op.attr("values"));
    let bytes = constant_bytes(values.or(tensor.constant())?)?;
    let bits = tensor.ty().bits()?;
    let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | i64::from(byte));
    let signed = |bytes| number(bytes) << (64 - bits) >> (64 - bits);
    Some(bytes.chunks(bits.div_ceil(8) as usize).map(signed).collect())
}

/// Whether the op's attribute `name` is this case of its enumeration.
fn is_case(op: Op, name: &str, case: &str) -> bool {
    op.attr(name).is_some_and(|it| it.to_string().ends_with(&format!("<{case}>")))
}
