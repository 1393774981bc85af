use crate::Target;

/// What to compile for, and how.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub target: Target,
    /// The number of OpenMP threads: 1 needs no runtime, and 0 means all cores.
    pub threads: u32,
    /// Whether floats may be reassociated and fused.
    pub fast_math: bool,
    /// `false` is `-O0`.
    pub optimize: bool,
}

impl Options {
    /// Optimized code for `target`, on one thread, with the same bits as the source.
    pub fn new(target: Target) -> Self {
        Self { target, threads: 1, fast_math: false, optimize: true }
    }

    /// Refuses what the target cannot do.
    pub fn check(&self) -> Result<(), String> {
        if !self.target.has_threads && self.threads != 1 {
            return Err(format!("threads need OpenMP, which {} lacks", self.target.name));
        }
        Ok(())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(Target::host())
    }
}
