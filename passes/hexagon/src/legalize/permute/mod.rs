//! Chooses the HVX instructions that rearrange bytes. Nothing here knows the IR.

mod network;
mod search;
#[cfg(test)]
mod tests;
mod tree;

pub use network::Network;
pub use search::{Byte, Planner};
pub use tree::{Half, LOOKUP_SEGMENT, Merge, PERMUTE, Permutation, Reorder, lookup_segments};
