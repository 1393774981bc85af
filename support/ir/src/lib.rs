//! What melior lacks, made safe: rewriting, uses, remarks, and passes written in Rust.
//!
//! Types, attributes and locations are melior's, with more methods. Ops, values, blocks and
//! regions are `Copy` handles that live as long as one run of a pass. An erased op is kept until
//! that run ends, so no handle dangles.
//!
//! # Invariants
//!
//! Nearly every `unsafe` block here is one call of MLIR's C API, and relies on these alone. A block
//! that needs more says so.
//!
//! - A handle is not null, and leads to live IR. Only this crate makes one, from another handle or
//!   at the start of a session; `session.rs` has the rules that keep it alive.
//! - Each op and block has an owner at all times: the block or region that it is in. A new one is
//!   inserted at once, and an erased one moves to a region that its session frees.
//! - Types, attributes, locations and names live as long as their context, which outlives its IR.
//! - The C API checks nothing. So a position is checked against its count, a function for one kind
//!   of type or attribute follows a test for that kind, and a list is passed with its own length.
//! - MLIR copies the strings and lists that it is given, and keeps no callback beyond the call.
//!
//! Two rules are left to the caller, as in melior. All types, attributes and locations that go into
//! an op must come from that op's context. And upstream's code takes valid IR for granted: an op
//! must have the operands and attributes of its kind before it is asked for its effects or folded,
//! and the elements of a constant must be of its element type.

mod affine;
mod attribute;
mod block;
mod builder;
mod context;
mod data;
mod diagnostic;
mod dialect;
mod fold;
mod memrefs;
mod op;
mod pass;
mod session;
mod shaped;
mod sys;
mod types;
mod value;
mod views;

pub use affine::{AffineExpr, AffineMap, AffineOperator, IntegerSet};
pub use attribute::AttributeExt;
pub use block::{Block, Region};
pub use builder::{Builder, FloatTest, Layout, Mapping, NewOp, Predicate};
pub use context::Ctx;
pub use data::{borrow_constant_bytes, constant_bytes, constant_of_bytes, indexing_maps};
pub use diagnostic::{Failed, LocationExt, Result, SourcePosition};
pub use dialect::Fold;
pub use melior::{
    self,
    dialect::DialectHandle,
    ir::{Attribute, Location, Type},
};
pub use memrefs::{ComplexTypeExt, MemRefTypeExt};
pub use op::{Effect, EffectKind, Op};
pub use pass::{Pass, PassOption, PassOptions, Pipeline, Registrar};
pub use session::{deeper, with_module, with_module_and};
pub use shaped::{AttributeKey, ShapedExt};
pub use types::{DYNAMIC, Extent, TypeExt};
pub use value::{Use, Value};
pub use views::{Access, For, Function, If, While};

#[doc(hidden)]
pub mod hooks {
    pub use crate::dialect::{fold, verify};
    pub use mlir_sys::{MlirDialectHandle, MlirOperation, MlirRewriterBase};
}

/// What most passes need.
pub mod prelude {
    pub use crate::{
        Access, Attribute, AttributeExt, Block, Builder, Ctx, Failed, FloatTest, For, Function, If,
        Location, LocationExt, Mapping, Op, Pass, PassOption, PassOptions, Predicate, Region,
        Registrar, Result, Type, TypeExt, Value, While,
    };
}
