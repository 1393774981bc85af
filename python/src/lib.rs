//! `polyhex._native`: calls compiled functions with NumPy arrays. It holds no LLVM.
//!
//! `compiler/src/binding/mod.rs` defines the description, the frame and the emulator's protocol.

mod arguments;
mod description;
#[path = "../../compiler/src/binding/descriptor.rs"]
mod descriptor;
mod emulated;
mod function;
mod library;
mod numpy;
mod requirements;
mod results;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{function::Function, library::Library};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
