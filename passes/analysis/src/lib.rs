//! What passes ask about the IR: aliasing, ranges, linear forms, kinds of reduction, and the options.
//!
//! Nothing here changes an op. A form that was read can be computed again, with the caller's builder.
#![forbid(unsafe_code)]

mod access;
pub mod affine;
pub mod attributes;
pub mod bytes;
mod counted_loop;
pub mod flags;
mod index_width;
pub mod layout;
pub mod lifetime;
pub mod limits;
mod linear;
pub mod memory;
mod options;
mod range;
mod reduction;
pub mod symbols;
mod value_ranges;
pub mod view_ops;

pub use access::ElementAccess;
pub use counted_loop::CountedLoop;
pub use index_width::IndexWidth;
pub use linear::Linear;
pub use options::{HVX_LENGTH_OPTION, TARGET_OPTION, TARGET_OPTIONS, options_of, recorded_options};
pub use polyhex_target::{Architecture, Options, Target};
pub use range::{Int, Range};
pub use reduction::Combiner;
pub use value_ranges::Ranges;
