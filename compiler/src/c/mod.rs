//! Compiles C. Clang reads it and makes the object; polyhex replaces loop nests in between.
//!
//! ```text
//! file.c → clang's front end → bitcode → nests become calls → clang's optimizer → object
//!                                          └ MLIR → the pipeline → assembly ┘
//! ```
//!
//! Each kernel joins the module as assembly. So it keeps the repairs and the options of our own code
//! generation, and clang's optimizer cannot undo them.

mod cc;
mod clang;
mod explain;
mod file;
mod halves;
mod kernel;

pub use cc::cc;
pub use explain::{explain, scripts};
pub use file::{CFile, build_program, compile};
pub use polyhex_frontend::counter_name;

pub(crate) use explain::open_nests;
pub(crate) use file::{Purpose, object_for};
