//! Executes MLIR as it is written: the reference for what compiled code must compute.
//!
//! It uses no pass and no folder. A [`Program`] is a module in which each op has become a closure
//! over numbered slots. A [`Machine`] holds the globals and the printed text, and calls functions.
//! Every [`Lane`] and every byte of a [`Buffer`] has a [`Mark`], which says whether it is poison.
//!
//! ```
//! use polyhex_interpreter::{Buffer, Fault, Machine, MemRef, Program, Value};
//!
//! /// Calls `@scale(%x: memref<?xi32>, %by: i32)` on the second and third of three words.
//! fn scale(program: &Program) -> Result<Vec<u8>, Fault> {
//!     let mut machine = Machine::new(program);
//!     let buffer = Buffer::new(vec![1; 12]);
//!     let arguments = vec![MemRef::new(&buffer, 4, &[2]).into(), Value::bits(3)];
//!     machine.call("scale", arguments, 1_000_000)?;
//!     machine.defined_bytes(&buffer)
//! }
//! ```

#![forbid(unsafe_code)]

mod affine;
mod code;
mod fault;
mod kernel;
mod last_use;
mod machine;
mod memory;
mod number;
mod ops;
mod print;
mod program;
mod shape;
mod translate;
mod value;

pub use fault::{Fault, FaultKind};
pub use machine::Machine;
pub use memory::{Buffer, Element, MemRef};
pub use number::Noise;
pub use print::{Printed, Vague};
pub use program::{Program, Semantics};
pub use value::{Array, Lane, Mark, Value};
