//! Chooses the HVX instructions that rearrange bytes. Nothing here knows the IR.

mod network;
mod plan;
mod search;
#[cfg(test)]
mod tests;

pub use network::Network;
pub use plan::{Half, LOOKUP_SEGMENT, Merge, PERMUTE, Plan, Reorder, lookup_segments};
pub use search::{Byte, Planner};
