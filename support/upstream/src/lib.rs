//! Passes made of upstream rewrites that no upstream pass offers alone. See the C++ files.

use polyhex_ir::Registrar;

unsafe extern "C" {
    safe fn polyhexRegisterScalarPasses();
    safe fn polyhexRegisterTensorPasses();
    safe fn polyhexRegisterTosaPasses();
}

pub fn register(_registrar: &mut Registrar) {
    polyhexRegisterScalarPasses();
    polyhexRegisterTensorPasses();
    polyhexRegisterTosaPasses();
}
