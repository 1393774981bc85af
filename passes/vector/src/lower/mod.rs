//! Lowers the `vector` ops that front ends write to those that the later stages know.

mod contractions;
mod transfers;

use polyhex_ir::Registrar;

/// The passes that run once no tensor is left.
pub const AFTER_TENSORS: &[&str] = &[
    "extend-contraction-factors",
    "lower-vector-contractions",
    "isolate-transfer-reads",
    // n-D transfers, and prints of vectors. Without unrolling it would make memrefs of vectors.
    "convert-vector-to-scf{full-unroll}",
];

/// The passes that run before the conversion to the LLVM dialect.
pub const BEFORE_LLVM: &[&str] = &["prepare-vectors-for-llvm"];

pub(crate) fn register(registrar: &mut Registrar) {
    registrar.add::<contractions::ExtendContractionFactors>();
    registrar.add::<transfers::IsolateTransferReads>();
}
