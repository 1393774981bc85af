//! Limits that more than one pass keeps. `docs/limits.md` lists them with the others.

/// The most elements in a vector of the source. Each may become a scalar op.
pub const MAX_VECTOR_ELEMENTS: u32 = 4096;

/// The most iterations of one loop that the vectorizer runs together.
pub const MOST_INTERLEAVED: i64 = 32;
