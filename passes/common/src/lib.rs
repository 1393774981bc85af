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
