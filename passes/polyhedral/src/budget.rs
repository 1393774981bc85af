//! How many steps isl may take for each job on one scop. A million take about a tenth of a second.

/// Finding which loops of the source order are independent.
pub const FLAGS: u64 = 2_000_000;

/// Checking a tree that the user asked for.
pub const CHECK: u64 = 50_000_000;

/// Generating loops from a tree, for which the source order can stand in.
pub const GENERATE: u64 = 20_000_000;

/// Generating loops when nothing can stand in.
pub const LAST_RESORT: u64 = 300_000_000;

/// Finding the loops to which one array can be private.
pub const PRIVATIZE: u64 = 500_000;

/// Finding the rows and columns of one flat array.
pub const DELINEARIZE: u64 = 500_000;

/// Finding what to copy into the packed buffers of one scop.
pub const PACK: u64 = 3_000_000;
