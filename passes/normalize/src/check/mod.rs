//! Checks of the input: what is refused at once, and what is tested as the program runs.

pub mod bounds;
pub mod types;
