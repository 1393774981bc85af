//! Lowers structured control flow: `ctl` and `affine` to `scf`, and that to branches.
#![forbid(unsafe_code)]

pub mod affine_to_scf;
mod ctl_to_scf;
mod induction;
mod invariants;
pub mod parallel;
pub mod promote;
pub mod runtime;
mod scf_to_cf;

use polyhex_ir::Registrar;

pub fn register(registrar: &mut Registrar) {
    registrar.add::<affine_to_scf::AffineToScf>();
    registrar.add::<ctl_to_scf::CtlToScf>();
    registrar.add::<invariants::HoistInvariants>();
    registrar.add::<scf_to_cf::ScfToCf>();
}
