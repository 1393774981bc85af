//! Which vectors a target keeps in its vector registers.

use super::lanes::count;
use polyhex_analysis::Target;
use polyhex_ir::prelude::*;

/// With so few lanes, scalar instructions beat the masked accesses that a padded register needs.
const FEW_LANES: usize = 4;

/// The element type of the registers that hold `element`, if any do. Masks have forms of their own.
pub fn register_element<'c>(target: &Target, element: Type<'c>) -> Option<Type<'c>> {
    let Some(bits) = element.bits() else {
        return element.is_index().then(|| element.ctx().int_type(target.index_bits));
    };
    let fits = match element.is_float() {
        true => target.float_lane_bits.contains(&bits),
        false => {
            element == element.ctx().int_type(bits) && target.integer_lane_bits.contains(&bits)
        }
    };
    fits.then_some(element)
}

/// Whether vectors of this type are usually kept in registers.
pub fn in_registers(target: &Target, of: Type) -> bool {
    let has_registers = is_mask(of) || register_element(target, of.element()).is_some();
    has_registers && count(of) > if target.has_short_vectors { 1 } else { FEW_LANES }
}

pub fn is_mask(of: Type) -> bool {
    of.is_vector() && of.element() == of.ctx().int_type(1)
}
