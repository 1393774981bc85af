//! Rewrites the forms that LLVM's back ends get wrong, or never finish. Its optimizer makes these
//! forms too, so the repairs come after it. `docs/assumptions.md` names the test of each.
//!
//! # Safety
//!
//! Every `unsafe fn` of this folder has one contract. Its values are live, and belong to the module
//! that it is given; its builder stands before the instruction that it is offered.
//!
//! In return a repair tests that instruction's opcode and types before it reads the operands, since
//! it is offered every instruction. It erases nothing, and returns `None` or a replacement of the same
//! type, which [`Module::rewrite`] puts in place.

mod bf16_rounding;
mod bf16_signs;
mod bf16_vectors;
mod bit_products;
mod byte_abs;
mod byte_permutes;
mod byte_shuffles;
mod copied_lines;
mod dynamic_frames;
mod float_tests;
mod hvx_lanes;
mod mask_casts;
mod mask_extensions;
mod mask_sums;
mod mask_tests;
mod packed_lanes;
mod qfloats;
mod scavenger_slots;
mod shift_amounts;
mod short_loads;
mod short_products;
mod single_lanes;
mod traps;
mod unaligned_stores;
mod wide_helpers;
mod zero_extremes;

use super::Module;
use crate::Target;
use llvm_sys::prelude::LLVMModuleRef;
use polyhex_target::Architecture;

unsafe extern "C" {
    fn polyhexGuardHexagonLoops(module: LLVMModuleRef);
    fn polyhexHideHexagonRows(module: LLVMModuleRef);
}

pub fn apply(module: &Module, target: &Target) {
    // SAFETY: each repair gets an instruction of the live module, and a builder that stands before it.
    unsafe {
        module.rewrite(|builder, any| bf16_rounding::round_once(module, builder, any));
        unpack_lanes(module, target.is_hexagon());
        match target.architecture {
            Architecture::Hexagon => repair_hexagon(module, target),
            Architecture::X86 => repair_x86(module, target),
            Architecture::Aarch64 => {
                module.rewrite(|builder, any| bf16_vectors::widen(builder, any));
                module.rewrite(|builder, select| zero_extremes::invert(builder, select));
            }
        }
    }
}

unsafe fn unpack_lanes(module: &Module, masks_too: bool) {
    unsafe {
        let is_odd =
            |any| packed_lanes::has_odd_lanes(any) || packed_lanes::loads_part_of_a_byte(any);
        let chosen = |any| (masks_too || is_odd(any)).then_some(any);
        module.rewrite(|builder, access| packed_lanes::split_aggregate(builder, access));
        if masks_too {
            module.rewrite(|builder, extract| packed_lanes::take_bit_from_byte(builder, extract));
        }
        module
            .rewrite(|builder, any| packed_lanes::access_as_integer(module, builder, chosen(any)?));
        module.rewrite(|builder, any| packed_lanes::cast_by_lanes(module, builder, chosen(any)?));
    }
}

unsafe fn repair_hexagon(module: &Module, target: &Target) {
    unsafe {
        if target.hvx_version < Some(byte_abs::FIRST_VERSION) {
            module.rewrite(|builder, call| byte_abs::expand(module, builder, call));
        }
        polyhexHideHexagonRows(module.raw);
        polyhexGuardHexagonLoops(module.raw);
        dynamic_frames::align(module, target.vector_bytes);
        qfloats::allow(module);
        scavenger_slots::reserve(module);
        module.rewrite(|builder, call| traps::to_assembly(builder, call));
        module.rewrite(|builder, product| bit_products::to_logic(builder, product));
        let bits = 8 * target.vector_bytes as u32;
        module.rewrite(|builder, load| short_loads::load_lines(module, builder, load, bits / 8));
        module.rewrite(|builder, insert| packed_lanes::insert_as_integer(builder, insert, bits));
        module.rewrite(|builder, any| hvx_lanes::repair(module, builder, any, bits));
        module.rewrite(|builder, funnel| shift_amounts::expand_odd_funnel(builder, funnel));
        module.rewrite(|builder, shift| shift_amounts::pin(module, builder, shift));
        module.rewrite(|builder, test| float_tests::to_intrinsics(module, builder, test));
        module.rewrite(|builder, branch| unaligned_stores::keep_branch(builder, branch, bits / 8));
        module.rewrite(|builder, op| wide_helpers::order(module, builder, op));
        module.rewrite(|builder, store| {
            copied_lines::hide_address(builder, store, target.vector_bytes as u64)
        });
    }
}

unsafe fn repair_x86(module: &Module, target: &Target) {
    unsafe {
        module.rewrite(|builder, shift| short_products::fence(module, builder, shift));
        module.rewrite(|builder, call| single_lanes::store_as_scalar(module, builder, call));
        module.rewrite(|builder, cast| mask_casts::test_bits(module, builder, cast));
        module.rewrite(|builder, cast| bf16_signs::hide(builder, cast));
        if target.vector_bytes == 64 {
            module.rewrite(|builder, sum| mask_sums::to_select(builder, sum));
            module.rewrite(|builder, test| mask_tests::pin(builder, test));
            module
                .rewrite(|builder, access| mask_extensions::widen_access(module, builder, access));
            module.rewrite(|builder, shuffle| mask_extensions::to_assembly(builder, shuffle));
            module.rewrite(|builder, shuffle| {
                byte_shuffles::split(module, builder, shuffle, target.has_byte_permutes)
            });
            module.rewrite(|builder, call| byte_permutes::to_assembly(builder, call));
        }
    }
}
