//! Analyses, attributes and options that polyhex's passes share.
#![forbid(unsafe_code)]

pub mod attributes;
pub mod flags;
pub mod layout;
pub mod lifetime;
pub mod limits;
mod linear;
pub mod memory;
mod options;
pub mod parallel;

pub use linear::Linear;
pub use options::{
    HVX_LENGTH_OPTION, TARGET_OPTION, TARGET_OPTIONS, options_of, record_options, recorded_options,
};
pub use polyhex_target::{Architecture, Options, Target};

/// Upstream's canonicalizer, without the patterns that change results.
pub const CANONICALIZE: &str = concat!(
    "canonicalize{disable-patterns={",
    // Wrong for an `scf.while` that forwards one result of an `scf.if` twice.
    "(anonymous namespace)::WhileMoveIfDown,",
    // Deletes a loop whose span overflows its counter's type.
    "(anonymous namespace)::SimplifyTrivialLoops,",
    // These drop the truncation in the middle.
    "(anonymous namespace)::IndexCastOfIndexCast,",
    "(anonymous namespace)::IndexCastUIOfIndexCastUI,",
    // These round once where the source rounds twice.
    "(anonymous namespace)::TruncFSIToFPToSIToFP,",
    "(anonymous namespace)::TruncFUIToFPToUIToFP}}",
);
