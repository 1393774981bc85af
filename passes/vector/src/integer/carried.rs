//! Narrower types for the vectors that loops carry.

use polyhex_ir::prelude::*;

use super::import::{Import, integer_bits};

/// Gives each vector that an `scf.for` carries the narrowest lanes that hold it, with truncations
/// and extensions round it for a lowering to absorb. Returns whether anything changed.
pub fn narrow_carried_values<'c>(function: Op<'c>, import: &mut Import<'c>) -> bool {
    let mut narrowed = Vec::new();
    for for_op in function.descendants().into_iter().filter_map(For::of) {
        for (index, (carried, result)) in
            for_op.carried().into_iter().zip(for_op.results()).enumerate()
        {
            if carried.ty().is_vector()
                && integer_bits(carried.ty()).is_some()
                && let Some(int) = import.narrower_type(&[carried, result])
            {
                narrowed.push((for_op, index, int));
            }
        }
    }
    for &(for_op, index, int) in &narrowed {
        let narrow = for_op.result(index).ty().with_bits(int.bits);
        retype_carried(for_op, index, narrow, |builder, value, to| {
            builder.resize(value, to, int.signed)
        });
    }
    !narrowed.is_empty()
}

/// Makes a loop carry its value number `index` as type `new`. `convert` goes to that type and back.
pub fn retype_carried<'c>(
    for_op: For<'c>,
    index: usize,
    new: Type<'c>,
    convert: impl Fn(Builder<'c>, Value<'c>, Type<'c>) -> Value<'c>,
) {
    let (old, end) = (for_op.result(index).ty(), for_op.body().last().expect("a loop yields"));
    for value in [for_op.carried()[index], for_op.result(index)] {
        let uses = value.uses();
        value.set_type(new);
        let restored = convert(Builder::after_value(value), value, old);
        uses.into_iter().for_each(|found| found.user.set_operand(found.index, restored));
    }
    for (user, operand) in [(for_op.op(), index + 3), (end, index)] {
        user.set_operand(operand, convert(Builder::before(user), user.operand(operand), new));
    }
}
