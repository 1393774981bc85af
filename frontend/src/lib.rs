//! C's way in: raises loop nests from clang's LLVM IR to MLIR, and puts their kernels back.
//!
//! ```text
//!                            if (no pointers overlap, no counter wraps, the loops are long enough)
//! for (...) { ... }    =>      kernel(...);       // the nest as an MLIR function on memrefs
//!                            else
//!                              for (...) { ... }  // still clang's
//! ```
//!
//! So each kernel may assume the usual case, and C's corner cases keep clang's own code. A function
//! in which no nest is taken is not changed, unless LLVM would [get it wrong](spare_wrapping_loops).
//!
//! | step | in |
//! | --- | --- |
//! | a copy of the function gets SSA form | `prepare`, `stages` |
//! | loops are tried from the outside in, neighbours together | `search`, `region` |
//! | counters, subscripts, arrays and the guard's tests are found | `analysis` |
//! | it is decided whether clang would do as well | `profit` |
//! | the region is written as MLIR, for the caller to compile | `emit` |
//! | the guard and the call are put before it | `splice` |
#![deny(unsafe_code)]

mod analysis;
mod emit;
mod flow;
mod lengths;
mod llvm;
mod prepare;
mod profit;
mod region;
mod search;
mod signature;
mod source_text;
mod splice;
mod stages;

pub use llvm::{Unit, spare_wrapping_loops};
pub use search::optimize;
pub use signature::{Parameter, Prototype, prototypes};
pub use source_text::{counter_name, loop_keyword};

use polyhex_analysis::Target;
use polyhex_ir::SourcePosition;

type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` for what suits each function's own CPU features.
    pub target: Option<Target>,
    /// Also take the nests that clang is expected to do as well.
    pub takes_all: bool,
    /// Give loops the names of their counters even without a script.
    pub names_loops: bool,
    /// Each start of a path on disk, with what the unit's source positions have in its place.
    pub prefix_maps: Vec<(String, String)>,
}

/// A region, as a module with one public function.
pub struct Nest {
    pub mlir: String,
    pub symbol: String,
    /// Of its first loop.
    pub position: Option<SourcePosition>,
    pub target: Target,
    /// As clang names them for the function round it.
    pub cpu: String,
    pub features: String,
    /// Whether it must be compiled even if that gains nothing.
    pub is_demanded: bool,
    /// Whether only vector code would be a gain.
    pub needs_lanes: bool,
    pub has_script: bool,
    /// Whether it may call the C library where the source does not.
    pub is_hosted: bool,
}

/// What became of one loop of the source.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub function: String,
    pub position: Option<SourcePosition>,
    /// The number of loops round it.
    pub depth: usize,
    pub fate: Fate,
}

#[derive(Clone, Debug)]
pub enum Fate {
    /// It is the first loop of a kernel, which runs if these hold.
    Starts { conditions: Vec<&'static str> },
    /// It is another loop of a kernel.
    Joins,
    /// Each of its iterations has its own copy of the loops in it.
    Unrolled,
    /// With `has_script`, the user asked for what cannot be done.
    Left { why: Refusal, has_script: bool },
}

/// Why a loop is left to clang.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub reason: String,
    /// What the user can change.
    pub advice: Option<&'static str>,
    /// Whether a value was taken not to wrap, and does.
    is_wrap: bool,
}

impl Refusal {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), advice: None, is_wrap: false }
    }

    /// `predicate` says what the instruction does.
    fn at(instruction: llvm::Value, predicate: impl AsRef<str>) -> Self {
        let subject = instruction.position().map_or("it".into(), |at| format!("line {}", at.line));
        Self::new(format!("{subject} {}", predicate.as_ref()))
    }

    fn with_advice(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }
}
