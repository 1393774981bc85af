//! What a call should give, and how closely.

use super::harness::Output;
use polyhex_interpreter::{Mark, Printed};

pub struct Expected {
    /// The arguments after the call, and then the results.
    pub outputs: Vec<ExpectedOutput>,
    pub printed: Printed,
    /// The greatest mark that decided a branch or an address.
    pub path: Mark,
    /// Poison that reaches the caller. The elements without it are still compared.
    pub flaw: Option<String>,
}

impl Expected {
    /// Whether its outputs alone may be more than the harness carries.
    pub fn is_huge(&self) -> bool {
        self.outputs.iter().map(|output| output.marks.len()).sum::<usize>() >> 24 != 0
    }
}

pub struct ExpectedOutput {
    pub output: Output,
    /// One for each element.
    pub marks: Vec<Mark>,
}
