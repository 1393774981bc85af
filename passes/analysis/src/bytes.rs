//! An upper bound on the bytes that a value or a buffer takes, for the limits of the stack and the heap.

use polyhex_ir::{ComplexTypeExt, prelude::*};

/// A power of two that is at least the size and the alignment of a value in memory. It is the size
/// itself for `index`, and for integers and floats of up to 128 bits.
pub fn of_element(of: Type, index_bits: u32) -> u64 {
    let word = u64::from(index_bits / 8);
    let bytes = if let Some(part) = of.complex_part() {
        2 * of_element(part, index_bits)
    } else if of.is_vector() {
        let lanes =
            of.shape().into_iter().flatten().map(|lanes| (lanes as u64).next_power_of_two());
        lanes.fold(of_element(of.element(), index_bits), u64::saturating_mul)
    } else if of.is_memref() || of.is_unranked_memref() {
        word * (3 + 2 * of.rank() as u64)
    } else {
        of.bits().map_or(word, |bits| bits.div_ceil(8).into())
    };
    bytes.next_power_of_two()
}

/// An element's bytes times the static sizes of a memref.
pub fn of_static_part(of: Type, index_bits: u32) -> u64 {
    let sizes = of.shape().into_iter().flatten().map(|size| size as u64);
    sizes.fold(of_element(of.element(), index_bits), u64::saturating_mul)
}

pub fn index_bits(root: Op) -> u32 {
    crate::recorded_options(root).unwrap_or_default().target.index_bits
}
