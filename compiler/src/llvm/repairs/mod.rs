//! Rewrites the forms that LLVM's back ends get wrong, or never finish. Its optimizer makes these
//! forms too, so the repairs come after it. `docs/assumptions.md` names the test of each.

mod bf16_signs;
mod byte_abs;
mod byte_shuffles;
mod float_tests;
mod hvx_lanes;
mod mask_sums;
mod shift_amounts;
mod short_products;
mod single_lanes;

use super::Module;
use crate::Target;
use llvm_sys::prelude::LLVMModuleRef;

unsafe extern "C" {
    fn polyhexGuardHexagonLoops(module: LLVMModuleRef);
}

pub fn apply(module: &Module, target: &Target) {
    unsafe {
        if target.hvx_version.is_some_and(|version| version < byte_abs::FIRST_VERSION) {
            module.rewrite(|builder, call| byte_abs::expand(module, builder, call));
        }
        if target.is_hexagon() {
            polyhexGuardHexagonLoops(module.raw);
            let bits = 8 * target.vector_bytes as u32;
            module.rewrite(|builder, any| hvx_lanes::repair(module, builder, any, bits));
            module.rewrite(|builder, funnel| shift_amounts::expand_odd_funnel(builder, funnel));
            module.rewrite(|builder, shift| shift_amounts::pin(module, builder, shift));
            module.rewrite(|builder, test| float_tests::to_intrinsics(module, builder, test));
            return;
        }
        module.rewrite(|builder, shift| short_products::fence(module, builder, shift));
        module.rewrite(|builder, call| single_lanes::store_as_scalar(module, builder, call));
        module.rewrite(|builder, cast| bf16_signs::hide(builder, cast));
        if target.vector_bytes == 64 {
            module.rewrite(|builder, sum| mask_sums::to_select(builder, sum));
            module.rewrite(|builder, shuffle| byte_shuffles::split(module, builder, shuffle));
        }
    }
}
