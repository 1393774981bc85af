//! The slots of a buffer's descriptor, from its first. The Python extension includes this file too.

pub const ALLOCATED: usize = 0;
pub const ALIGNED: usize = ALLOCATED + 1;
pub const OFFSET: usize = ALIGNED + 1;
/// The sizes are followed by the strides.
pub const SIZES: usize = OFFSET + 1;
