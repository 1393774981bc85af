//! A loop nest as plain data, cheap to copy, so that several plans can be built and priced before
//! any IR changes.
//!
//! Pure values are hash-consed nodes of a [`Graph`] and have no position. Whatever touches memory,
//! may trap or has a body is a [`Stmt`] in a [`Block`], and binds variables of the graph. Every
//! transformation maps a block to a new block that yields the same values.

mod access;
mod facts;
mod float_order;
mod fold;
mod graph;
mod linear;
mod rewrite;
mod stmt;
mod wrapping;

pub use access::{Access, Live, Memory, MemoryId, Padding, Place, Spread};
pub use facts::Facts;
pub use float_order::FloatOrder;
pub use graph::{Foreign, Graph, Id, Node, Opcode, Predicate, Scalar, Source, Ty, Variable};
pub use linear::Linear;
pub use polyhex_analysis::Combiner;
pub use rewrite::{Rewriter, map_loops, map_stmts, redirect};
pub use stmt::{Block, Branch, Loop, Marks, Stmt};
